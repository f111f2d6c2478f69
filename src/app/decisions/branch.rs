//! Puts a decision record on a branch of the project, with no index, HEAD or work tree involved.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::base::{caught_up, find_base, find_parent};
use super::folder::RecordFolder;
use super::merged::remember_folder;
use super::project_files::Checkout;
use super::record_edits::{EditChoice, RecordEdit};
use super::record_files::RecordFiles;
use super::record_links::{self, superseded_status};
use super::record_name::Placing;
use super::standing::Position;
use super::supersession::{self, Catalog};
use crate::app::people::review::Review;
use crate::app::{App, Freshness, Snapshot};
use crate::config::project::{self, USUAL_RECORDS};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::Slug;
use crate::protocol::action::Judgement;
use crate::protocol::frozen::lineage::{self, Earlier};
use crate::protocol::frozen::text::printable;
use crate::record::{editable, links, v2};
use crate::render::markdown::pull_request;
use crate::store::repo::git::{self, Git};
use crate::store::repo::refs::DEFAULT_PREFIX;
use crate::system::process::Child;

/// A passphrase may have to be typed.
const SIGNING_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct DecisionBranch {
    pub title: String,
    pub branch: String,
    pub base: String,
    pub file: String,
    pub commit: String,
    /// False when the branch already held this very record.
    pub changed: bool,
    /// The record's own, such as `proposed` or `accepted`.
    pub status: String,
    /// The people who have not approved it yet. A merged record waits for nobody.
    pub awaited: Vec<String>,
    /// The earlier records that this commit marks as superseded.
    pub superseded: Vec<String>,
    #[serde(skip)]
    pub description: String,
}

pub fn write(
    app: &App,
    topic: &str,
    directory: &Path,
    base: Option<&str>,
    is_pushed: bool,
    on_edit: &dyn Fn(&RecordEdit) -> Result<EditChoice>,
) -> Result<DecisionBranch> {
    let debate = app.open(topic, Freshness::Fetched)?;
    let slug = debate.slug();
    debate.require_undamaged()?;
    if debate.header().is_revisable() {
        let why = format!("{slug} is a code review, which has findings and no decision to record");
        return Err(
            Error::refused(Code::Mode, why).hint(format!("`debate doc {slug}` prints its report"))
        );
    }
    let history = debate.concluded_history(&app.store)?;
    if debate.state().standing_conclusion().is_none() || matches!(debate, Snapshot::Unsigned { .. })
    {
        return Err(Error::refused(
            Code::NoConclusion,
            format!("{slug} has no signed conclusion that still stands"),
        )
        .hint(format!("`debate log {slug}` shows where it stands")));
    }
    if app.store.is_local(slug) {
        let error = Error::usage(format!("{slug} is local, so nobody else can verify its record, and a push would publish its decision")).hint(Remedy::Publish(slug.clone()));
        if is_pushed {
            return Err(error);
        }
        app.store.notice(&error);
    } else if app.store.remote.is_some() && app.store.sharing.get(slug).is_none()
        || debate.is_undelivered()
    {
        app.store.notice(format!(
            "others can verify the record only once the remote has the debate: `debate sync {slug}`"
        ));
    }
    let prefix = app
        .store
        .remote
        .as_ref()
        .map_or(DEFAULT_PREFIX, |remote| &remote.prefix);
    let signed = v2::render(&history, &format!("{prefix}{slug}"));

    let repo = Git::open(directory)
        .map_err(|error| error.hint("run `debate propose` inside the project"))?;
    let (base, mut base_commit) = find_base(&repo, base)?;
    let branch = format!("decision/{slug}");
    let reference = format!("refs/heads/{branch}");
    if repo
        .text(&["worktree", "list", "--porcelain"])?
        .lines()
        .any(|line| line.strip_prefix("branch ") == Some(&reference))
    {
        return Err(Error::refused(
            Code::CheckedOut,
            format!("{branch} is checked out, and moving it would change that work tree"),
        )
        .hint("switch to another branch there, then propose again"));
    }
    if is_pushed {
        crate::forge::fetch(&app.store.config, directory, &base)?;
        base_commit = find_base(&repo, Some(&base))?.1;
    }
    let local = repo.reference(&reference);
    let parent = find_parent(&repo, &branch, local.as_deref(), &base_commit, is_pushed)?;
    let root = project::root_of(directory).unwrap_or(directory);
    let project = Checkout::at(root, repo.clone(), Some(base_commit.clone()));
    let folder = project.records_folder(directory)?;
    let merged_folder = project.merged_folder(directory);
    let mut folders = vec![folder.as_str(), USUAL_RECORDS];
    folders.extend(merged_folder.as_deref());
    let on_branch = RecordFiles {
        repo: &repo,
        commit: &parent,
        folders: &folders,
    };
    let mut debates = lineage::superseded(&history.header);
    debates.push(Earlier::of(&history.header));
    let old_files = record_links::old_files(app, &folders, &history.header);
    let merged = caught_up(&on_branch, &base_commit, &debates, &old_files)?;
    let records = RecordFiles {
        commit: merged.as_deref().unwrap_or(&parent),
        ..on_branch
    };
    let placing = Placing {
        project: &project,
        records: &records,
        base: &base_commit,
    };
    let (file, before) = placing.place(&history)?;
    let former = before
        .as_ref()
        .map(|earlier| &earlier.path)
        .filter(|path| **path != file);
    let earlier = before.as_ref().map(|earlier| earlier.text.as_str());
    let mut text = editable::file(&signed, earlier);
    supersession::fetched(app, slug)?;
    if let Some(status) = superseded_status(app, slug, None)? {
        text = editable::with_status(&text, &status);
    }
    let old = record_links::retire(app, &records, &history.header, &old_files, &file, former)?;
    for path in &old.paths {
        text = links::with_note(&text, &format!("Supersedes {}.", links::link(&file, path)));
    }
    let mut files = old.changed;
    let superseded = files.iter().map(|(path, _)| path.clone()).collect();
    let status = editable::status(&text).unwrap_or_default();
    if earlier != Some(&text) || former.is_some() {
        if let Some(edit) =
            earlier.and_then(|earlier| RecordEdit::find(app, &history, &file, earlier, &signed))
        {
            match on_edit(&edit)? {
                EditChoice::KeepInNotes => text += &edit.for_the_notes(),
                EditChoice::SendToSeats => return Err(send_to_seats(app, slug, &edit)?),
                EditChoice::Stop => return Err(edit.refusal(app, slug)),
            }
        }
        files.push((file.clone(), text.into_bytes()));
    }
    let changed = !files.is_empty();
    let title = format!("Decision: {}", printable(&v2::title(&history)));
    let commit = if changed {
        let mut tree = records.with(&files)?;
        if let Some(former) = former {
            tree = RecordFiles {
                commit: &tree,
                ..records
            }
            .without(former)?;
            app.store.notice(format!(
                "{base} has given the number of {} to another record, so this one takes the next",
                printable(former)
            ));
        }
        let mut parents = vec![parent.as_str()];
        if merged.is_some() {
            parents.push(base_commit.as_str());
        }
        let revised = if before.is_some() { " (revised)" } else { "" };
        let message = format!("{title}{revised}\n\nCheck it with: debate verify --record {file}\n");
        commit_tree(app, &repo, &tree, &parents, &message)?
    } else {
        parent
    };
    repo.text(&[
        "update-ref",
        "-m",
        "debate propose",
        &reference,
        &commit,
        local.as_deref().unwrap_or_default(),
    ])?;
    remember_folder(&app.store, &project.root, &folder)?;
    // A record that is merged needs no second approval.
    let catalog = Catalog::of(&app.store, RecordFolder::here(&app.store))?;
    let awaited = match catalog.position_of(slug).is_some_and(Position::is_merged) {
        true => Vec::new(),
        false => v2::awaited(&history),
    };
    let description = pull_request::description(&history, &file);
    Ok(DecisionBranch {
        title,
        branch,
        base,
        file,
        commit,
        changed,
        status,
        awaited: awaited.into_iter().map(str::to_owned).collect(),
        superseded,
        description,
    })
}

/// Requests changes in the user's name, and returns the error that says why no record is written now.
fn send_to_seats(app: &App, slug: &Slug, edit: &RecordEdit) -> Result<Error> {
    let nobody = || {
        Error::usage("a request for changes must say whose it is")
            .hint("`debate config user NAME` sets your name")
    };
    let review = Review {
        topic: slug,
        name: &app.store.config.user()?.ok_or_else(nobody)?,
        judgement: Judgement::Changes,
        text: Some(&edit.for_the_seats()),
        line: None,
        on: None,
        force: false,
    };
    review.run(app)?.delivered()?;
    let why = format!(
        "the edit was sent to the seats, so {slug} is open again and no record was written"
    );
    Ok(Error::refused(Code::Reopened, why).hint(Remedy::ReviseThenPropose(slug.clone())))
}

/// By the user, signed if they sign their commits; by the tool if git does not know who they are.
fn commit_tree(
    app: &App,
    repo: &Git,
    tree: &str,
    parents: &[&str],
    message: &str,
) -> Result<String> {
    let is_known = repo.text(&["var", "GIT_COMMITTER_IDENT"]).is_ok();
    let commit = |signing: &str| {
        let mut git = repo.command();
        if !is_known {
            git.args([
                "-c",
                "user.name=debate",
                "-c",
                "user.email=debate@debate.invalid",
            ]);
        }
        git.args(["commit-tree", signing, tree]);
        git.args(parents.iter().flat_map(|parent| ["-p", parent]));
        let child = Child::start(&mut git, message.into(), false).map_err(git::not_started)?;
        let output = child.finish(SIGNING_PATIENCE);
        if output.succeeded() {
            return Ok(output.stdout_text());
        }
        let why = format!("git could not make the commit: {}", output.stderr_text());
        Err(Error::refused(Code::Git, why)
            .hint("make `git commit` work in the project, then propose again"))
    };
    // `commit-tree` does not read this setting itself.
    let signs = repo.text(&["config", "--type=bool", "commit.gpgsign"]);
    if !signs.is_ok_and(|value| value == "true") {
        return commit("--no-gpg-sign");
    }
    match commit("--gpg-sign") {
        // With no key named, git looks for one, and there may be none on this machine.
        Err(error) if repo.config("user.signingkey").is_none() => {
            app.store.notice(format!(
                "commit.gpgsign is set, but the record's commit is not signed, since user.signingkey names no key and {error}"
            ));
            commit("--no-gpg-sign")
        }
        signed => signed,
    }
}
