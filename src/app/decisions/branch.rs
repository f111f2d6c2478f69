//! Puts a decision record on a branch of the project, with no index, HEAD or work tree involved.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::base::{caught_up, find_base, find_parent};
use super::record_edits::{EditChoice, RecordEdit};
use super::record_files::{RecordFile, RecordFiles};
use super::supersession;
use crate::app::people::review::Review;
use crate::app::{App, Freshness, Snapshot};
use crate::config::project::USUAL_RECORDS;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::action::Judgement;
use crate::protocol::frozen::lineage::{self, Earlier};
use crate::protocol::frozen::text::printable;
use crate::protocol::{Header, History, Slug};
use crate::record::{editable, v1, v2};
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
    /// The people who have not approved it yet.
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
    let (base, base_commit) = find_base(&repo, base)?;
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
        crate::forge::fetch(&app.store.config, directory, &branch)?;
    }
    let local = repo.reference(&reference);
    let parent = find_parent(&repo, &branch, local.as_deref(), &base_commit, is_pushed)?;
    let folder = app.store.config.records_folder()?;
    let on_branch = RecordFiles {
        repo: &repo,
        commit: &parent,
        folders: &[&folder, USUAL_RECORDS],
    };
    let mut debates = lineage::superseded(&history.header);
    debates.push(Earlier::of(&history.header));
    let merged = caught_up(&on_branch, &base_commit, &debates)?;
    let records = RecordFiles {
        commit: merged.as_deref().unwrap_or(&parent),
        ..on_branch
    };
    let (file, before) = place(&records, &history);
    let earlier = before.as_ref().map(|earlier| earlier.text.as_str());
    let mut text = editable::file(&signed, earlier);
    supersession::fetched(app, slug)?;
    if let Some(status) = superseded_status(app, slug, slug)? {
        text = editable::with_status(&text, &status);
    }
    let mut files = retired_records(app, &records, &history.header)?;
    let superseded = files.iter().map(|(path, _)| path.clone()).collect();
    let status = editable::status(&text).unwrap_or_default();
    if earlier != Some(&text) {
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
        let tree = records.with(&files)?;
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
    let description = pull_request::description(&history, &file);
    Ok(DecisionBranch {
        title,
        branch,
        base,
        file,
        commit,
        changed,
        status,
        awaited: v2::awaited(&history)
            .into_iter()
            .map(str::to_owned)
            .collect(),
        superseded,
        description,
    })
}

/// A revision keeps the file of the first proposal, whatever today's date.
fn place(records: &RecordFiles, history: &History) -> (String, Option<RecordFile>) {
    let header = &history.header;
    if let Some(earlier) = records.of(&header.slug, &header.id) {
        return (earlier.path.clone(), Some(earlier));
    }
    let start = format!("{}/{}", records.folders[0], v1::date(history));
    let usual = format!("{start}-{}.md", header.slug);
    match records.at(&usual) {
        // Its topic was used again on the same day.
        Some(other) if other.debate_id().is_some() => (
            format!("{start}-{}-{}.md", &header.id[..8], header.slug),
            None,
        ),
        damaged => (usual, damaged),
    }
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

/// The status of a record whose debate is superseded. It names no debate that is kept off the remote, but `own`.
fn superseded_status(app: &App, slug: &Slug, own: &str) -> Result<Option<String>> {
    let successors = supersession::known(app, slug)?
        .into_iter()
        .map(|new| new.slug);
    let named: Vec<Slug> = successors
        .filter(|new| new == own || !app.store.is_local(new))
        .collect();
    Ok((!named.is_empty()).then(|| format!("superseded by {}", named.join(", "))))
}

/// The records of the debates that this one supersedes, where their status must change.
fn retired_records(
    app: &App,
    records: &RecordFiles,
    header: &Header,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for old in lineage::superseded(header)
        .into_iter()
        .filter(|_| !header.is_review())
    {
        let Some(file) = records.of(&old.slug, &old.id) else {
            app.store.notice(format!(
                "{} has no record to mark as superseded; if one is merged later, propose again",
                old.slug
            ));
            continue;
        };
        let known = match app.find(&old.slug) {
            Ok(Some(here)) if here.header().id == old.id => {
                superseded_status(app, &old.slug, &header.slug)?
            }
            _ => None,
        };
        let status = known.unwrap_or_else(|| format!("superseded by {}", header.slug));
        if editable::status(&file.text).as_ref() != Some(&status) {
            let exact = std::str::from_utf8(&file.bytes)
                .ok()
                .filter(|text| !text.contains('\0'));
            let text = editable::with_status(exact.unwrap_or(&file.text), &status);
            files.push((file.path, text.into_bytes()));
        }
    }
    Ok(files)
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
