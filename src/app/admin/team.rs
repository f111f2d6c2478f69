//! Joining a team: this machine's keys go on the project's trust list, which is started if there is none.

use std::fs;
use std::path::Path;

use super::settings::{self, Owner};
use super::trust;
use crate::app::{App, rows};
use crate::config::file::SettingsFile;
use crate::config::project::{self, ProjectSettings};
use crate::config::team::{Team, USUAL_LIST};
use crate::config::{Config, shown_keys};
use crate::error::{AtPath, Code, Error, Remedy, Result};
use crate::identity::trust::{ADMITTED, SEAT_OF};
use crate::identity::{TeamList, TrustList};
use crate::protocol::{PublicKey, SeatName};
use crate::store::repo::git::Git;
use crate::store::sync::fetch;
use crate::system::files;

/// Listed even where they are not installed, so that installing one later takes no second merge.
const USUAL_SEATS: [&str; 3] = ["claude", "codex", "gemini"];

type NamedKey = (String, PublicKey);

/// Whether the others accept this machine.
pub struct Membership {
    /// The member, and then the seats.
    pub names: Vec<String>,
    /// Those whose key here is on no version of the list.
    pub unlisted: Vec<String>,
    /// Those whose key here is on the work tree's list alone.
    pub unmerged: Vec<String>,
}

pub struct Enrolled {
    /// From the project's root, as are the files to commit.
    pub list: String,
    pub added: Vec<String>,
    pub to_commit: Vec<String>,
    pub membership: Membership,
}

/// Can be run again at any time, and adds only what is missing. `config` has the store of the project in `root`.
pub fn join(config: &Config, root: &Path, member: &SeatName, offline: bool) -> Result<Enrolled> {
    let _editing = trust::lock(config)?;
    let team = config.team_at(root)?;
    let old_list = started_list(config, &team)?;
    let is_started = old_list.is_some();
    let known = old_list.unwrap_or_default();
    let settings = settings_to_use(&team)?;
    let seats = seats(&team, &known, member)?;
    if seats.iter().any(|seat| seat == member.as_str()) || known.is_a_seat(member) {
        let why = format!("{member} is the name of one of the team's seats");
        return Err(Error::refused(Code::Name, why).hint(Remedy::NameMember));
    }
    let missing = missing_keys(config, &known, member, &seats)?;
    let mut lines: Vec<String> = (missing.iter())
        .map(|(name, key)| match name == member.as_str() {
            true => format!("{name} {key}"),
            false => format!("{name} {key} {SEAT_OF} {member}"),
        })
        .collect();
    let mut first_listed = missing.clone();
    first_listed.retain(|(name, _)| !known.lists(name));
    if !first_listed.is_empty() {
        let as_it_was = Config {
            store_owner: config.store_owner.clone().filter(|_| is_started),
            ..config.clone()
        };
        let earlier = earlier_keys(&App::new(as_it_was, offline)?, &first_listed, member)?;
        lines.extend(
            earlier
                .iter()
                .map(|(name, key)| format!("{ADMITTED}{name} {key}")),
        );
    }
    let list = ProjectSettings::trust_in(&settings.text);
    let list = list.unwrap_or(team.merged_list_path().unwrap_or(USUAL_LIST).to_owned());
    let git = Git::around(root)?;
    // With nothing to add, an older branch gets no new files, which would be in the way of a checkout.
    if !lines.is_empty() {
        // A file of that name may be there for another purpose. If it is no trust list, nothing is changed.
        TrustList::read_if_there(&team.in_root(&list))?;
        name_list(config, &settings, &list)?;
        trust::append_for_team(&team.in_root(&list), lines)?;
        merge_by_union(&git, root, &list)?;
    }
    set_user(config, member)?;
    let team = config.team_at(root)?;
    let now = started_list(config, &team)?.unwrap_or_default();
    Ok(Enrolled {
        to_commit: uncommitted(&git, [project::FILE_NAME, &list, &attributes_beside(&list)])?,
        list,
        added: missing.into_iter().map(|(name, _)| name).collect(),
        membership: membership(config, &team, &now)?,
    })
}

/// Shows the keys that only the work tree's list has, which count on this machine from now on.
pub fn accept_unmerged_keys(config: &Config, root: &Path) -> Result<()> {
    let team = config.team_at(root)?;
    let Some(list) = started_list(config, &team)? else {
        return Ok(());
    };
    config.trust_with(Some(&team))?;
    let mut entries = list.additions.clone();
    let unaccepted = team.unaccepted(list)?;
    let heading = "these keys are not on the default branch, and now count here wherever the work tree lists them";
    if let Some(news) = shown_keys::describe(heading, &unaccepted, &config.keyring()) {
        config.notices.tell(news);
    }
    entries.extend(unaccepted);
    config.shown_keys().accept(&entries)
}

/// `None` also where `debate.toml` names a list that is not written yet.
fn started_list(config: &Config, team: &Team) -> Result<Option<TeamList>> {
    let is_there = |path: &String| team.in_root(path).exists();
    if team.merged_list_path().is_none() && !team.list_path.iter().any(is_there) {
        return Ok(None);
    }
    team.list(&config.shown_keys())
}

fn set_user(config: &Config, member: &str) -> Result<()> {
    let old = config.user()?;
    if old.as_deref() == Some(member) {
        return Ok(());
    }
    settings::set(config, Owner::User, "user", Some(member))?;
    if let Some(old) = old {
        let change = format!("your name is now {member} in every project, in place of {old}");
        config.notices.tell(change);
    }
    Ok(())
}

fn name_list(config: &Config, settings: &SettingsFile, list: &str) -> Result<()> {
    if !settings.path.exists() && !settings.text.is_empty() {
        files::replace_through_links(&settings.path, settings.text.as_bytes())?;
    }
    if ProjectSettings::trust_in(&settings.text).is_none() {
        settings::set(config, Owner::Project, "trust", Some(list))?;
    }
    Ok(())
}

fn uncommitted(git: &Git, files: [&str; 3]) -> Result<Vec<String>> {
    let status = "--literal-pathspecs status --porcelain --ignored --untracked-files=all --";
    let mut changed = Vec::new();
    for file in files {
        let args: Vec<&str> = status.split(' ').chain([file]).collect();
        if !git.text(&args)?.is_empty() {
            changed.push(file.to_owned());
        }
    }
    Ok(changed)
}

/// On a branch from before the team's settings, a copy of them, since git merges two files that are the same.
fn settings_to_use(team: &Team) -> Result<SettingsFile> {
    let mut file = SettingsFile::read(&team.in_root(project::FILE_NAME))?;
    if let Some(merged) = team
        .merged_settings
        .as_ref()
        .filter(|_| !file.path.exists())
    {
        file.text.clone_from(merged);
    }
    Ok(file)
}

/// A panel's seat with no agent may be a person, in whose name nobody else must sign.
fn seats(team: &Team, list: &TeamList, member: &str) -> Result<Vec<String>> {
    let file = settings_to_use(team)?;
    let own = ProjectSettings::of(&file)?;
    // The default branch may have newer panels, or settings that this version cannot read.
    let merged = team
        .merged_settings
        .clone()
        .map(|text| SettingsFile { text, ..file });
    let merged = merged.and_then(|file| ProjectSettings::of(&file).ok());
    let panels = own
        .panels
        .values()
        .chain(merged.iter().flat_map(|settings| settings.panels.values()));
    let mut names = USUAL_SEATS.map(str::to_owned).to_vec();
    for seat in panels.flat_map(|panel| panel.seats.get_ref()) {
        let name = &seat.name.get_ref().0;
        let is_a_person = seat.agent.is_none() && (name == member || list.is_a_member(name));
        if !is_a_person && !names.contains(name) {
            names.push(name.clone());
        }
    }
    Ok(names)
}

/// This machine's keys that the list lacks. They are made if need be.
fn missing_keys(
    config: &Config,
    known: &TeamList,
    member: &str,
    seats: &[String],
) -> Result<Vec<NamedKey>> {
    let (keyring, mut missing) = (config.keyring(), Vec::new());
    for name in [member].into_iter().chain(seats.iter().map(String::as_str)) {
        let key = keyring.current(name)?.public;
        if known.has(name, &key) {
            continue;
        }
        // Other projects rely on the key too, so one project's list does not get to replace it.
        if known.has_revoked(name, &key) {
            let why = format!("the team has revoked this machine's key for {name}");
            return Err(Error::refused(Code::Key, why).terminal_hint(format!(
                "make another with `ssh-keygen -t ed25519 -f FILE`, take it with `debate key use {name} FILE`, and run this again"
            )));
        }
        if name == member && known.is_a_member(name) {
            let why = format!("the list has another key for {name}, and both will speak as {name}");
            let notice = Error::usage(why).hint("if that is someone else, do not commit this");
            config.notices.tell(&notice);
        }
        missing.push((name.to_owned(), key));
    }
    Ok(missing)
}

/// The other keys that have those names in the team's debates. Listing a name would make those debates invalid.
fn earlier_keys(app: &App, first_listed: &[NamedKey], member: &str) -> Result<Vec<NamedKey>> {
    let (store, mut earlier) = (&app.store, Vec::new());
    if app.is_online()
        && let Err(error) = fetch::pull_all(store, true)
    {
        // A member's own earlier keys signed here. Those of the others' seats may be known only to the remote.
        if first_listed.iter().any(|(name, _)| name != member) {
            return Err(error
                .hint("its debates are read first, so that the new list keeps them valid")
                .hint(Remedy::JoinOffline));
        }
        store.notice(format!("going by this machine's debates: {error}"));
    }
    let rows = [rows::all(store, false)?.0, rows::all(store, true)?.0];
    for row in rows
        .iter()
        .flatten()
        .filter(|row| !store.is_local(&row.slug))
    {
        let Some(debate) = store.load(&row.slug)? else {
            continue;
        };
        for bound in debate.head.state.keys {
            let named = (bound.name, bound.key);
            let is_shut_out = |(name, key): &NamedKey| *name == named.0 && *key != named.1;
            if first_listed.iter().any(is_shut_out) && !earlier.contains(&named) {
                earlier.push(named);
            }
        }
    }
    Ok(earlier)
}

fn attributes_beside(list: &str) -> String {
    let name = list.rsplit('/').next().unwrap_or(list);
    format!("{}.gitattributes", &list[..list.len() - name.len()])
}

/// Has git keep both sides' lines when two members join at once.
fn merge_by_union(git: &Git, root: &Path, list: &str) -> Result<()> {
    let path = root.join(attributes_beside(list));
    let rule = git.text(&["check-attr", "merge", "--", list])?;
    // Git follows no link to such a file, and one that came with a clone may lead anywhere.
    if !rule.ends_with(": unspecified") || path.is_symlink() {
        return Ok(());
    }
    let old = files::if_present(fs::read(&path)).at(&path)?;
    let mut text = old.unwrap_or_default();
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    let name = list.rsplit('/').next().unwrap_or(list);
    let pattern = name.replace([' ', '[', '*', '\\'], "?");
    text.extend(format!("/{pattern} merge=union\n").bytes());
    files::replace_through_links(&path, &text)
}

/// It makes no key.
pub fn membership(config: &Config, team: &Team, list: &TeamList) -> Result<Membership> {
    let (user, keyring) = (config.user()?, config.keyring());
    let mut names = Vec::from_iter(user.clone());
    names.extend(seats(team, list, user.as_deref().unwrap_or_default())?);
    let (mut unlisted, mut unmerged) = (Vec::new(), Vec::new());
    for name in &names {
        let signer = keyring.has_key(name).then(|| keyring.current(name));
        match signer.transpose()?.map(|signer| signer.public) {
            Some(key) if list.is_merged(name, &key) => {}
            Some(key) if list.has(name, &key) => unmerged.push(name.clone()),
            _ => unlisted.push(name.clone()),
        }
    }
    Ok(Membership {
        names,
        unlisted,
        unmerged,
    })
}
