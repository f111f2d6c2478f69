//! Which commit of a project holds what is merged. What is checked out has no say in that.

use crate::config::default_branch::FETCHED;
use crate::error::Result;
use crate::store::repo::git::Git;

const ORIGIN: &str = "refs/remotes/origin/";
const LOCAL: &str = "refs/heads/";
const USUAL: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];
const LESS_USUAL: [&str; 2] = ["trunk", "develop"];

pub struct DefaultBranch {
    /// As this machine last fetched it. A new project has none.
    pub commit: Option<String>,
    /// Otherwise several branches might be it, and `commit` is what they all have.
    pub is_known: bool,
}

struct Branch {
    reference: String,
    commit: String,
}

pub fn find(repo: &Git) -> Result<DefaultBranch> {
    let known = |branch: Option<&Branch>| DefaultBranch {
        commit: branch.map(|branch| branch.commit.clone()),
        is_known: true,
    };
    let usual = branches(repo, &[&USUAL[..], &[FETCHED]].concat())?;
    let (tracked, fetched) = (
        first_of(&usual, USUAL.map(str::to_owned)),
        first_of(&usual, [FETCHED.to_owned()]),
    );
    // The tool's own fetch names the default branch for certain, but the user's may be the later one.
    let is_later = |tracked: &Branch, fetched: &Branch| {
        let is_ancestor = [
            "merge-base",
            "--is-ancestor",
            &tracked.commit,
            &fetched.commit,
        ];
        tracked.reference == USUAL[0]
            && (tracked.commit == fetched.commit || repo.text(&is_ancestor).is_err())
    };
    match (tracked, fetched) {
        (Some(tracked), Some(fetched)) if !is_later(tracked, fetched) => {
            return Ok(known(Some(fetched)));
        }
        (Some(branch), _) | (None, Some(branch)) => return Ok(known(Some(branch))),
        (None, None) => {}
    }
    let (mut place, mut all) = (ORIGIN, branches(repo, &[ORIGIN])?);
    if all.is_empty() {
        (place, all) = (LOCAL, branches(repo, &[LOCAL])?);
    }
    if all.len() < 2 {
        return Ok(known(all.first()));
    }
    let configured = repo.config("init.defaultBranch");
    let names = configured.as_deref().into_iter().chain(LESS_USUAL);
    if let Some(branch) = first_of(&all, names.map(|name| format!("{place}{name}"))) {
        return Ok(known(Some(branch)));
    }
    let mut common = vec!["merge-base", "--octopus"];
    common.extend(all.iter().map(|branch| branch.commit.as_str()));
    Ok(DefaultBranch {
        commit: repo.text(&common).ok(),
        is_known: false,
    })
}

fn first_of(branches: &[Branch], references: impl IntoIterator<Item = String>) -> Option<&Branch> {
    let named = |reference| branches.iter().find(|branch| branch.reference == reference);
    references.into_iter().find_map(named)
}

/// Without the tool's own, which are proposals and transcripts.
fn branches(repo: &Git, patterns: &[&str]) -> Result<Vec<Branch>> {
    let list = [
        "for-each-ref",
        "--format=%(objectname) %(refname) %(symref)",
    ];
    let listing = repo.text(&[&list, patterns].concat())?;
    let is_ours = |reference: &str| {
        let name = (reference.strip_prefix(ORIGIN)).or(reference.strip_prefix(LOCAL));
        name.is_some_and(|name| name.starts_with("decision/") || name.starts_with("debate/"))
    };
    let branch = |line: &str| {
        let mut words = line.split(' ');
        Some(Branch {
            commit: words.next()?.to_owned(),
            reference: words.next()?.to_owned(),
        })
    };
    let theirs = listing.lines().filter(|line| !line.split(' ').any(is_ours));
    Ok(theirs.filter_map(branch).collect())
}
