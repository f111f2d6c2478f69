//! Puts a decision record on a branch of the project, with no index, HEAD or work tree involved.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::{App, Freshness, Snapshot};
use crate::documents::record::v1 as decision_record;
use crate::error::{Code, Error, Result};
use crate::render::pull_request;
use crate::store::repo::git::{self, Git};
use crate::store::repo::refs::DEFAULT_PREFIX;
use crate::system::process::Child;

const DIRECTORY: [&str; 2] = ["docs", "decisions"];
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
    #[serde(skip)]
    pub description: String,
}

pub fn write(
    app: &App,
    topic: &str,
    directory: &Path,
    base: Option<&str>,
) -> Result<DecisionBranch> {
    let debate = app.open(topic, Freshness::Fetched)?;
    let slug = debate.slug();
    debate.require_undamaged()?;
    let history = debate.concluded_history(&app.store)?;
    if debate.state().standing_conclusion().is_none() || matches!(debate, Snapshot::Unsigned { .. })
    {
        return Err(Error::refused(
            Code::NoConclusion,
            format!("{slug} has no signed conclusion that still stands"),
        )
        .hint(format!("`debate log {slug}` shows where it stands")));
    }
    if app.store.remote.is_some() && app.store.sharing.get(slug).is_none()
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
    let text = decision_record::render(&history, &format!("{prefix}{slug}"));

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
    let local = repo.reference(&reference);
    let parent = find_parent(&repo, &branch, local.clone(), base_commit);
    let name = existing_record(&repo, &parent, slug)
        .unwrap_or_else(|| format!("{}-{slug}.md", decision_record::date(&history)));
    let blob = repo
        .run(
            &["hash-object", "-w", "--no-filters", "--stdin"],
            text.as_bytes(),
        )?
        .stdout_text();
    let file = format!("{}/{name}", DIRECTORY.join("/"));
    let before = repo.resolve(&format!("{parent}:{file}"));
    let changed = before.as_ref() != Some(&blob);
    let title = format!(
        "Decision: {}",
        crate::protocol::text::printable(&history.header.title)
    );
    let commit = if changed {
        let tree = with_file(
            &repo,
            Some(&parent),
            &[DIRECTORY[0], DIRECTORY[1], &name],
            &blob,
        )?;
        let subject = if before.is_some() {
            format!("{title} (revised)")
        } else {
            title.clone()
        };
        commit_tree(
            app,
            &repo,
            &tree,
            &parent,
            &format!("{subject}\n\nCheck it with: debate verify --record {file}\n"),
        )?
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
        description,
    })
}

/// The base's name on the forge, and its commit. What the origin has is preferred, so unpushed work stays out.
fn find_base(repo: &Git, stated: Option<&str>) -> Result<(String, String)> {
    let short_name = |reference| {
        repo.text(&["symbolic-ref", "--quiet", "--short", reference])
            .ok()
    };
    let names: Vec<String> = match stated {
        Some(base) => vec![base.to_owned()],
        None => [
            short_name("refs/remotes/origin/HEAD"),
            Some("main".into()),
            Some("master".into()),
            short_name("HEAD"),
        ]
        .into_iter()
        .flatten()
        .collect(),
    };
    let found = names
        .iter()
        .map(|name| name.strip_prefix("origin/").unwrap_or(name))
        .find_map(|name| {
            let commit = repo
                .reference(&format!("refs/remotes/origin/{name}"))
                .or_else(|| repo.reference(&format!("refs/heads/{name}")))
                .or_else(|| repo.resolve(&format!("{name}^{{commit}}")))?;
            Some((name.to_owned(), commit))
        });
    found.ok_or_else(|| {
        Error::refused(
            Code::Base,
            format!(
                "the project has no branch {} to build on",
                names.join(" or ")
            ),
        )
        .flag_hint("name one with `--base BRANCH`")
    })
}

/// The newest copy of the decision's branch, unless that has been merged.
fn find_parent(repo: &Git, branch: &str, local: Option<String>, base: String) -> String {
    let contains = |later: &str, earlier: &str| {
        repo.text(&["merge-base", "--is-ancestor", earlier, later])
            .is_ok()
    };
    let pushed = repo.reference(&format!("refs/remotes/origin/{branch}"));
    let newest = pushed
        .filter(|pushed| local.as_ref().is_none_or(|local| contains(pushed, local)))
        .or(local);
    newest.filter(|tip| !contains(&base, tip)).unwrap_or(base)
}

/// A revision keeps the file of the first proposal, whatever today's date.
fn existing_record(repo: &Git, commit: &str, slug: &str) -> Option<String> {
    let names = repo
        .text(&[
            "ls-tree",
            "--full-tree",
            "--name-only",
            "-z",
            &format!("{commit}:{}", DIRECTORY.join("/")),
        ])
        .ok()?;
    let ending = format!("-{slug}.md");
    names
        .split('\0')
        .find(|name| {
            name.strip_suffix(&ending)
                .is_some_and(|date| date.len() == "YYYY-MM-DD".len())
        })
        .map(str::to_owned)
}

/// The tree that is `tree` with `blob` at `path`.
fn with_file(repo: &Git, tree: Option<&str>, path: &[&str], blob: &str) -> Result<String> {
    let listing = tree
        .map(|tree| repo.run(&["ls-tree", "--full-tree", "-z", tree], b""))
        .transpose()?
        .unwrap_or_default()
        .stdout;
    let ending = format!("\t{}\0", path[0]);
    let is_ours = |entry: &&[u8]| {
        entry
            .iter()
            .position(|&byte| byte == b'\t')
            .is_some_and(|tab| entry[tab..] == *ending.as_bytes())
    };
    let (ours, others): (Vec<&[u8]>, Vec<&[u8]>) = listing
        .split_inclusive(|&byte| byte == 0)
        .partition(is_ours);
    let entry = if path.len() == 1 {
        format!("100644 blob {blob}")
    } else {
        let old = ours
            .first()
            .map(|entry| String::from_utf8_lossy(entry).into_owned());
        let not_a_directory = || {
            Error::refused(
                Code::FileInTheWay,
                format!("`{}` in the project is not a directory", path[0]),
            )
            .hint("records go in docs/decisions/")
        };
        let subtree = old.as_deref().map(|old| {
            old.strip_prefix("040000 tree ")
                .and_then(|rest| rest.strip_suffix(&ending))
                .ok_or_else(not_a_directory)
        });
        format!(
            "040000 tree {}",
            with_file(repo, subtree.transpose()?, &path[1..], blob)?
        )
    };
    let input = [&others.concat(), entry.as_bytes(), ending.as_bytes()].concat();
    Ok(repo
        .run(&["mktree", "-z", "--missing"], &input)?
        .stdout_text())
}

/// By the user, signed if they sign their commits; by the tool if git does not know who they are.
fn commit_tree(app: &App, repo: &Git, tree: &str, parent: &str, message: &str) -> Result<String> {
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
        git.args(["commit-tree", signing, tree, "-p", parent]);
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
