//! Checks the set-up and gives the fix for each fault. It removes nothing.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::Serialize;

use super::hook_check::Hook;
use super::hooks::HookSite;
use super::settings::{self, Owner};
use super::team;
use crate::app::debate::destination;
use crate::app::{App, rows};
use crate::config::Config;
use crate::error::{AtPath, Code, Error, Hint, Remedy, Result};
use crate::identity::Keyring;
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

    /// A failure that the rest of the tool can do without.
    pub fn warn_of(check: &str, error: Error) -> Self {
        Self {
            health: Health::Warn,
            ..Self::fail(check, error)
        }
    }

    fn of(check: &str, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self::ok(check, detail),
            Err(error) => Self::fail(check, error),
        }
    }

    pub fn fail(check: &str, error: Error) -> Self {
        Self {
            health: Health::Fail,
            fix: error.hints,
            ..Self::ok(check, error.message)
        }
    }
}

pub fn examine(config: &Config, offline: bool) -> Vec<Diagnosis> {
    let mut findings = vec![
        Diagnosis::of("git", check_git(config)),
        Diagnosis::of("store", check_store(&config.store_dir)),
    ];
    findings.extend(or_failure("key", check_keys(config)));
    if let Err(error) = settings::list(config, &[Owner::User, Owner::Project]) {
        findings.push(Diagnosis::fail("config", error));
    }
    let fetched = match offline {
        true => Ok(()),
        false => config.fetch_default_branch(),
    };
    let app = match App::new(config.clone(), offline) {
        Ok(app) => app,
        Err(error) => {
            findings.push(Diagnosis::fail("settings", error));
            return findings;
        }
    };
    if let Err(error) = fetched {
        let fix = "check that `git fetch origin` works; until then, the last fetch counts";
        findings.push(Diagnosis::warn("team", error.message, fix));
    }
    findings.extend(check_app(&app));
    findings
}

/// The findings of a check, or the error that cut it short.
fn or_failure(check: &str, findings: Result<Vec<Diagnosis>>) -> Vec<Diagnosis> {
    findings.unwrap_or_else(|error| vec![Diagnosis::fail(check, error)])
}

fn check_app(app: &App) -> Vec<Diagnosis> {
    let config = &app.store.config;
    let listed = count(app.store.trust.entries.len(), "key");
    let mut trust = format!("{listed} listed in {}", config.trust_path().display());
    if let Ok(Some(teams)) = config.team_trust_path() {
        trust += &format!(" and {}", teams.display());
    }
    let mut findings = vec![Diagnosis::ok("trust", trust)];
    findings.extend(or_failure("team", check_team(app)));
    findings.extend(or_failure("remote", check_remote(app)));
    let files = or_failure("store", check_files(app));
    let debates = or_failure("debates", check_debates(app));
    // A debate that cannot be listed is named already, with each of its flaws.
    let is_new = |finding: &Diagnosis| {
        finding.fix.is_empty() || files.iter().all(|known| known.fix != finding.fix)
    };
    findings.extend(debates.into_iter().filter(is_new));
    findings.extend(files);
    findings
}

/// Whether the others will accept what this machine signs.
fn check_team(app: &App) -> Result<Vec<Diagnosis>> {
    let (config, store) = (&app.store.config, &app.store);
    let Some(team) = config.team()? else {
        // On a branch from before debate.toml, nothing has set the project up.
        let unjoined = config.project_dir.iter().filter(|root| {
            config
                .team_at(root)
                .is_ok_and(|team| team.merged_settings.is_some())
        });
        let detail =
            "the default branch has a debate.toml, and this clone is not using the project's store";
        let warning = |_| Diagnosis::warn("team", detail, "debate setup --team");
        return Ok(unjoined.map(warning).collect());
    };
    let (list, mut findings) = (team.list(&config.shown_keys())?, Vec::new());
    if let Some(error) = &team.unread {
        let fix = "until git can read the project, only the work tree's settings count";
        findings.push(Diagnosis::warn("team", &error.message, fix));
    }
    let Some(list) = list else {
        return Ok(findings);
    };
    let membership = team::membership(config, &team, &list)?;
    let is_shut = |name: &String| {
        list.as_others_see_it()
            .iter()
            .any(|entry| entry.lists(name))
    };
    let is_refused = |name: &String| {
        let signer = store.keys.all(name).next();
        // A key that is not made yet will be on no list.
        signer.map_or(is_shut(name), |signer| {
            store.trust.stops_the_team(name, &signer.public)
        })
    };
    for (names, place, remedy) in [
        (
            &membership.unlisted,
            "the team's trust list",
            Remedy::JoinTeam,
        ),
        (
            &membership.unmerged,
            "the default branch",
            Remedy::MergeKeys,
        ),
    ] {
        if names.is_empty() {
            continue;
        }
        let mut detail = format!("{place} lacks this machine's keys for {}", names.join(", "));
        let mut health = Health::Warn;
        if names.iter().any(is_refused) {
            detail += ", so your teammates would refuse its turns";
        }
        // Someone who only reads has no keys, and nothing to fix.
        if names
            .iter()
            .any(|name| is_refused(name) && store.keys.has_key(name))
        {
            health = Health::Fail;
        }
        findings.push(Diagnosis {
            health,
            fix: vec![remedy.into()],
            ..Diagnosis::ok("team", detail)
        });
    }
    if membership.unlisted.is_empty() && membership.unmerged.is_empty() {
        let names = membership.names.join(", ");
        let detail = format!("your teammates accept this machine's keys for {names}");
        findings.push(Diagnosis::ok("team", detail));
    }
    let unaccepted = team.unaccepted(list)?.len();
    if unaccepted > 0 {
        let keys = count(unaccepted, "key");
        let detail = format!("the work tree adds {keys} to the team's list, with no effect here");
        let fix = "if you trust this branch, `debate setup` shows what it adds, and takes that in";
        findings.push(Diagnosis::warn("team", detail, fix));
    }
    Ok(findings)
}

fn check_git(config: &Config) -> Result<String> {
    let output = process::run(git::command().arg("--version"), config.network_timeout);
    let version = output.map_err(git::not_started)?.stdout_text();
    let mut numbers = version.split([' ', '.']).flat_map(str::parse::<u32>);
    if numbers.next().zip(numbers.next()) < Some(LEAST_GIT) {
        let why = format!("{version} is too old");
        return Err(Error::refused(Code::Git, why).hint("install git 2.34 or later"));
    }
    Ok(version)
}

fn check_store(directory: &Path) -> Result<String> {
    let nearest = directory.ancestors().find(|ancestor| ancestor.exists());
    let nearest = nearest.unwrap_or(directory);
    tempfile::tempfile_in(nearest).at(nearest)?;
    Ok(match nearest == directory {
        true => directory.display().to_string(),
        false => format!("{} will be made at the first write", directory.display()),
    })
}

fn check_keys(config: &Config) -> Result<Vec<Diagnosis>> {
    let keyring = config.keyring();
    let names = keyring.names()?;
    if names.is_empty() {
        let detail = "none yet; each is made on first use";
        return Ok(vec![Diagnosis::ok("key", detail)]);
    }
    let check = |name: &String| Diagnosis::of("key", check_key(&keyring, name));
    Ok(names.iter().map(check).collect())
}

fn check_key(keyring: &Keyring, name: &str) -> Result<String> {
    let signer = keyring
        .current(name)
        .and_then(|signer| signer.sign(b"a trial signature").map(|_| signer))
        .map_err(|error| error.hint(format!("`debate key use {name} FILE` sets another key")))?;
    let path = keyring.path(name);
    if fs::read_to_string(&path).is_ok_and(|text| text.contains("PRIVATE KEY"))
        && let Some(mode) = fs::metadata(&path).ok().as_ref().and_then(platform::mode)
        && mode & 0o077 != 0
    {
        let why = format!("{name}'s key has mode {mode:04o}, so others can read it");
        return Err(Error::refused(Code::Key, why).hint(format!("chmod 600 {}", path.display())));
    }
    Ok(format!("{name} {}", signer.public.fingerprint()))
}

fn check_remote(app: &App) -> Result<Vec<Diagnosis>> {
    if let Some(paused) = destination::why_paused(app) {
        return Ok(vec![Diagnosis {
            health: Health::Warn,
            ..Diagnosis::fail("remote", paused)
        }]);
    }
    let Some(remote) = &app.store.remote else {
        let detail = "none, so debates stay on this machine";
        return Ok(vec![Diagnosis::ok("remote", detail)]);
    };
    let (shown, prefix) = (remote.shown(), &remote.prefix);
    if app.offline {
        let (detail, fix) = (format!("{shown} was not checked"), "leave out --offline");
        return Ok(vec![Diagnosis::warn("remote", detail, fix)]);
    }
    app.store.repo.open()?;
    let branches = Vec::from_iter(remote.list("refs/heads/")?.into_keys());
    remote.check_hash()?;
    let debates: HashSet<&str> = branches
        .iter()
        .filter_map(|name| name.strip_prefix(prefix))
        .collect();
    let holds = format!("{shown} holds {}", count(debates.len(), "debate"));
    let mut findings = vec![Diagnosis::ok("remote", holds)];
    if let Err(error) = notice_lost_branches(app, &debates) {
        findings.push(Diagnosis::fail("remote", error));
    }
    let blocks_debates = |name: &&String| prefix.starts_with(&format!("{name}/"));
    if let Some(name) = branches.iter().find(blocks_debates) {
        let why = format!("its branch `{name}` blocks every branch under {prefix}");
        let error = Error::refused(Code::Remote, why).hint(Remedy::UseOtherPrefix);
        findings.push(Diagnosis::fail("remote", error));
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
    if let many @ 4001.. = branches.len() {
        let detail = format!("it has {many} branches, and GitHub advises under 5,000");
        findings.push(Diagnosis::warn("remote", detail, "debate archive"));
    }
    findings.push(check_hooks(&remote.effective_url()));
    Ok(findings)
}

fn check_hooks(url: &str) -> Diagnosis {
    let anyway = |state: &str| format!("{state}; every reader verifies anyway");
    let Address::Local(path) = url::parse(url) else {
        return Diagnosis::ok("hooks", anyway("cannot be seen from here"));
    };
    match HookSite::of(&path) {
        Ok(site) if site.hook == Hook::PrePush => {
            Diagnosis::ok("hooks", anyway("none, as the remote is not bare"))
        }
        Ok(site) if site.is_installed() => Diagnosis::ok("hooks", site.path.display().to_string()),
        _ => {
            let fix = format!("debate hooks install {}", path.display());
            Diagnosis::warn("hooks", anyway("the remote takes any push"), fix)
        }
    }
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

fn check_debates(app: &App) -> Result<Vec<Diagnosis>> {
    let (rows, mut problems) = rows::all(&app.store, false)?;
    for row in &rows {
        let damage = app.store.sharing.damage(&row.slug);
        problems.extend(damage.map(|damage| damage.to_error(&row.slug)));
    }
    let listed = format!("{} in the store", rows.len());
    let mut findings = vec![Diagnosis::ok("debates", listed)];
    for problem in problems {
        findings.push(Diagnosis::fail("debates", problem));
    }
    for slug in app.store.undelivered()? {
        if let Ok(debate) = app.local(&slug)
            && let Ok(settled) = app.settled(debate, app.store.config.network_timeout)
            && settled.is_undelivered()
        {
            let detail = format!("{slug} has undelivered blocks");
            let fix = format!("debate sync {slug}");
            findings.push(Diagnosis::warn("debates", detail, fix));
        }
    }
    let drafts = app.store.drafts.dir();
    if let Ok(kept @ 1..) = files::names_in(&drafts).map(|names| names.len()) {
        let kept = count(kept, "refused text");
        let detail = format!("{kept} kept in {}", drafts.display());
        findings.push(Diagnosis::ok("drafts", detail));
    }
    Ok(findings)
}
