//! Checks the set-up and gives the fix for each fault. It removes nothing.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::Serialize;

use super::hook_check::Hook;
use super::hooks::HookSite;
use super::settings::{self, Owner};
use crate::app::{App, rows};
use crate::config::Config;
use crate::error::{AtPath, Code, Error, Hint, Remedy, Result};
use crate::protocol::Slug;
use crate::protocol::frozen::text::count;
use crate::store::repair::corruption::{self, Corruption};
use crate::store::repo::{git, loose};
use crate::store::sync::url::{self, Address};
use crate::store::sync::{archive, fetch};
use crate::system::{files, platform, process};

const LEAST_GIT: (u32, u32) = (2, 34);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warn,
    Fail,
}

#[derive(Debug)]
pub struct Diagnosis {
    pub check: String,
    pub health: Health,
    pub detail: String,
    pub fix: Vec<Hint>,
}

impl Diagnosis {
    pub fn ok(check: &str, detail: impl Into<String>) -> Self {
        Self {
            check: check.to_owned(),
            health: Health::Ok,
            detail: detail.into(),
            fix: Vec::new(),
        }
    }

    pub fn warn(check: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            health: Health::Warn,
            fix: vec![Hint::Terminal(fix.into())],
            ..Self::ok(check, detail)
        }
    }

    fn fail(check: &str, error: Error) -> Self {
        Self {
            health: Health::Fail,
            fix: error.hints,
            ..Self::ok(check, error.message)
        }
    }
}

pub fn examine(config: &Config, offline: bool) -> Vec<Diagnosis> {
    let mut findings = vec![check_git(config), check_store(&config.store_dir)];
    findings.extend(check_keys(config));
    let unread = settings::list(config, &[Owner::User, Owner::Project]).err();
    findings.extend(unread.map(|error| Diagnosis::fail("config", error)));
    match App::new(config.clone(), offline) {
        Ok(app) => {
            let listed = count(app.store.trust.entries.len(), "key");
            let teams = config.team_trust_path().ok().flatten();
            let teams = teams.map(|path| format!(" and {}", path.display()));
            findings.push(Diagnosis::ok(
                "trust",
                format!(
                    "{listed} listed in {}{}",
                    config.trust_path().display(),
                    teams.unwrap_or_default()
                ),
            ));
            findings.extend(check_remote(&app));
            let files = check_files(&app);
            let files = files.unwrap_or_else(|error| vec![Diagnosis::fail("store", error)]);
            let debates = check_debates(&app);
            // A debate that cannot be listed is named already, with each of its flaws.
            let is_new = |finding: &Diagnosis| {
                finding.fix.is_empty() || files.iter().all(|known| known.fix != finding.fix)
            };
            findings.extend(debates.into_iter().filter(is_new));
            findings.extend(files);
        }
        Err(error) => findings.push(Diagnosis::fail("settings", error)),
    }
    findings
}

fn check_git(config: &Config) -> Diagnosis {
    let version = match process::run(git::command().arg("--version"), config.network_timeout) {
        Ok(output) => output.stdout_text(),
        Err(error) => return Diagnosis::fail("git", git::not_started(error)),
    };
    let mut numbers = version
        .split([' ', '.'])
        .filter_map(|part| part.parse::<u32>().ok());
    if numbers
        .next()
        .zip(numbers.next())
        .is_some_and(|found| found >= LEAST_GIT)
    {
        return Diagnosis::ok("git", version);
    }
    Diagnosis::fail(
        "git",
        Error::refused(Code::Git, format!("{version} is too old"))
            .hint("install git 2.34 or later"),
    )
}

fn check_store(directory: &Path) -> Diagnosis {
    let nearest = directory
        .ancestors()
        .find(|ancestor| ancestor.exists())
        .unwrap_or(directory);
    match tempfile::tempfile_in(nearest).at(nearest) {
        Ok(_) if nearest == directory => Diagnosis::ok("store", directory.display().to_string()),
        Ok(_) => Diagnosis::ok(
            "store",
            format!("{} will be made at the first write", directory.display()),
        ),
        Err(error) => Diagnosis::fail("store", error),
    }
}

fn check_keys(config: &Config) -> Vec<Diagnosis> {
    let keyring = config.keyring();
    let check = |name: &String| {
        let path = keyring.path(name);
        let signer = match keyring
            .current(name)
            .and_then(|signer| signer.sign(b"a trial signature").map(|_| signer))
        {
            Ok(signer) => signer,
            Err(error) => {
                return Diagnosis::fail(
                    "key",
                    error.hint(format!("`debate key use {name} FILE` sets another key")),
                );
            }
        };
        let is_private = fs::read_to_string(&path).is_ok_and(|text| text.contains("PRIVATE KEY"));
        match fs::metadata(&path)
            .ok()
            .as_ref()
            .and_then(platform::mode)
            .filter(|mode| is_private && mode & 0o077 != 0)
        {
            Some(mode) => {
                let error = Error::refused(
                    Code::Key,
                    format!("{name}'s key has mode {mode:04o}, so others can read it"),
                );
                Diagnosis::fail("key", error.hint(format!("chmod 600 {}", path.display())))
            }
            None => Diagnosis::ok("key", format!("{name} {}", signer.public.fingerprint())),
        }
    };
    match keyring.names() {
        Ok(names) if names.is_empty() => {
            vec![Diagnosis::ok("key", "none yet; each is made on first use")]
        }
        Ok(names) => names.iter().map(check).collect(),
        Err(error) => vec![Diagnosis::fail("key", error)],
    }
}

fn check_remote(app: &App) -> Vec<Diagnosis> {
    let Some(remote) = &app.store.remote else {
        return vec![Diagnosis::ok(
            "remote",
            "none, so debates stay on this machine",
        )];
    };
    if app.offline {
        return vec![Diagnosis::warn(
            "remote",
            format!("{} was not checked", remote.shown()),
            "leave out --offline",
        )];
    }
    let branches = match app
        .store
        .repo
        .open()
        .and_then(|_| remote.list("refs/heads/"))
        .and_then(|branches| remote.check_hash().map(|()| branches))
    {
        Ok(branches) => branches,
        Err(error) => return vec![Diagnosis::fail("remote", error)],
    };
    let debates = branches
        .iter()
        .filter(|(name, _)| name.starts_with(&remote.prefix))
        .count();
    let mut findings = vec![Diagnosis::ok(
        "remote",
        format!("{} holds {}", remote.shown(), count(debates, "debate")),
    )];
    let listed = (branches.iter()).filter_map(|(name, _)| name.strip_prefix(&remote.prefix));
    let unnoticed = notice_lost_branches(app, &listed.collect()).err();
    findings.extend(unnoticed.map(|error| Diagnosis::fail("remote", error)));
    if let Some((name, _)) = branches
        .iter()
        .find(|(name, _)| remote.prefix.starts_with(&format!("{name}/")))
    {
        let error = Error::refused(
            Code::Remote,
            format!(
                "its branch `{name}` blocks every branch under {}",
                remote.prefix
            ),
        );
        findings.push(Diagnosis::fail(
            "remote",
            error.hint(Remedy::UseOtherPrefix),
        ));
    }
    if let Some(default) = remote.default_branch()
        && let Some(slug) = default.strip_prefix(&remote.branches_start())
    {
        findings.push(Diagnosis::warn(
            "remote",
            format!("its default branch is the debate {slug}, which therefore cannot be archived"),
            archive::CHANGE_DEFAULT_BRANCH,
        ));
    }
    if branches.len() > 4000 {
        findings.push(Diagnosis::warn(
            "remote",
            format!(
                "it has {} branches, and GitHub advises under 5,000",
                branches.len()
            ),
            "debate archive",
        ));
    }
    findings.push(match url::parse(&remote.effective_url()) {
        Address::Local(path) => match HookSite::of(&path) {
            Ok(site) if site.hook == Hook::PreReceive && site.is_installed() => {
                Diagnosis::ok("hooks", site.path.display().to_string())
            }
            Ok(site) if site.hook == Hook::PrePush => Diagnosis::ok(
                "hooks",
                "none, as the remote is not bare; every reader verifies anyway",
            ),
            _ => Diagnosis::warn(
                "hooks",
                "the remote takes any push; every reader verifies anyway",
                format!("debate hooks install {}", path.display()),
            ),
        },
        _ => Diagnosis::ok(
            "hooks",
            "cannot be seen from here; every reader verifies anyway",
        ),
    });
    findings
}

/// A fetch tells an archived debate from a deleted one, and leaves that for `check_debates` to find.
fn notice_lost_branches(app: &App, listed: &HashSet<&str>) -> Result<()> {
    let is_lost = |slug: &Slug| {
        let known = app.store.sharing.get(slug).unwrap_or_default();
        let was_there = known.delivered.is_some() && !known.archived && known.damage.is_none();
        was_there && !listed.contains(slug.as_str())
    };
    if app.store.sharing.slugs()?.iter().any(is_lost) {
        fetch::pull_all(&app.store, false)?;
    }
    Ok(())
}

fn check_files(app: &App) -> Result<Vec<Diagnosis>> {
    let (mut findings, mut caches, mut lacks_objects) = (Vec::new(), Vec::new(), false);
    for (slug, corruptions) in corruption::all(&app.store)? {
        for corruption in corruptions {
            lacks_objects |= matches!(corruption, Corruption::Object(..));
            match corruption {
                Corruption::Cache(_) => caches.push(corruption),
                _ => findings.push(Diagnosis::fail("debates", corruption.to_error(&slug))),
            }
        }
    }
    // After an upgrade that is true of every cache, so they share a line.
    if let Some((first, others)) = caches.split_first() {
        let detail = match others.len() {
            0 => first.to_string(),
            more => format!("{first}, nor can {more} more"),
        };
        let fix = "nothing to do: the cache is rebuilt when its debate is next read";
        findings.push(Diagnosis::warn("cache", detail, fix));
    }
    if !lacks_objects {
        for id in loose::corrupt_objects(&app.store.repo)? {
            let path = loose::object_path(&app.store.repo, &id);
            findings.push(Diagnosis::warn(
                "store",
                format!("{} is corrupt, though no branch needs it", path.display()),
                "`debate repair TOPIC`, with any topic, sets it aside",
            ));
        }
    }
    Ok(findings)
}

fn check_debates(app: &App) -> Vec<Diagnosis> {
    let listed =
        rows::all(&app.store, false).and_then(|listed| Ok((listed, app.store.undelivered()?)));
    let ((rows, mut problems), undelivered) = match listed {
        Ok(listed) => listed,
        Err(error) => return vec![Diagnosis::fail("debates", error)],
    };
    problems.extend(rows.iter().filter_map(|row| {
        Some(
            app.store
                .sharing
                .get(&row.slug)?
                .damage?
                .to_error(&row.slug),
        )
    }));
    let mut findings = vec![Diagnosis::ok(
        "debates",
        format!("{} in the store", rows.len()),
    )];
    findings.extend(
        problems
            .into_iter()
            .map(|problem| Diagnosis::fail("debates", problem)),
    );
    let is_stuck = |slug: &&Slug| {
        let settled = app
            .local(slug)
            .and_then(|debate| app.settled(debate, app.store.config.network_timeout));
        settled.is_ok_and(|debate| debate.is_undelivered())
    };
    findings.extend(undelivered.iter().filter(is_stuck).map(|slug| {
        Diagnosis::warn(
            "debates",
            format!("{slug} has undelivered blocks"),
            format!("debate sync {slug}"),
        )
    }));
    let drafts = app.store.dir().join("drafts");
    if let Ok(kept @ 1..) = files::names_in(&drafts).map(|names| names.len()) {
        findings.push(Diagnosis::ok(
            "drafts",
            format!(
                "{} kept in {}",
                count(kept, "refused text"),
                drafts.display()
            ),
        ));
    }
    findings
}
