//! What a decision's branch is built on.

use super::record_files::RecordFiles;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::frozen::lineage::Earlier;
use crate::store::repo::git::Git;

/// The base's name on the forge, and its commit. What the origin has is preferred, so unpushed work stays out.
pub fn find_base(repo: &Git, stated: Option<&str>) -> Result<(String, String)> {
    let short_name = |reference| {
        repo.text(&["symbolic-ref", "--quiet", "--short", reference])
            .ok()
    };
    let names: Vec<String> = match stated {
        Some(base) => vec![base.to_owned()],
        None => {
            let mut names = Vec::from_iter(short_name("refs/remotes/origin/HEAD"));
            names.extend(["main".to_owned(), "master".to_owned()]);
            names.extend(short_name("HEAD"));
            names
        }
    };
    for name in &names {
        let name = name.strip_prefix("origin/").unwrap_or(name);
        let commit = repo
            .reference(&format!("refs/remotes/origin/{name}"))
            .or_else(|| repo.reference(&format!("refs/heads/{name}")))
            .or_else(|| repo.resolve(&format!("{name}^{{commit}}")));
        if let Some(commit) = commit {
            return Ok((name.to_owned(), commit));
        }
    }
    let names = names.join(" or ");
    let why = format!("the project has no branch {names} to build on");
    Err(Error::refused(Code::Base, why).hint(Remedy::NameBase))
}

/// The newest copy of the decision's branch, unless that has been merged.
pub fn find_parent(
    repo: &Git,
    branch: &str,
    local: Option<&str>,
    base: &str,
    is_pushed: bool,
) -> Result<String> {
    let contains = |later: &str, earlier: &str| {
        repo.text(&["merge-base", "--is-ancestor", earlier, later])
            .is_ok()
    };
    let pushed = repo.reference(&format!("refs/remotes/origin/{branch}"));
    if let (true, Some(pushed), Some(local)) = (is_pushed, &pushed, local)
        && !(contains(pushed, local) || contains(local, pushed) || contains(base, pushed))
    {
        let why = format!(
            "{branch} and origin/{branch} each have commits that the other lacks, so nothing was written"
        );
        return Err(Error::refused(Code::Base, why).terminal_hint(format!(
            "unless you edited your copy by hand, `git branch -f {branch} origin/{branch}` takes the origin's; then propose again"
        )));
    }
    let newest = pushed
        .as_deref()
        .filter(|pushed| local.is_none_or(|local| contains(pushed, local)))
        .or(local);
    let unmerged = newest.filter(|tip| !contains(base, tip));
    Ok(unmerged.unwrap_or(base).to_owned())
}

/// The tree of `branch` with `base` merged in, if the base has gained or changed a record of these debates, or
/// one at these paths, since they parted, as it has after a squash merge.
///
/// `None` also where only git or a person can merge them.
pub fn caught_up(
    branch: &RecordFiles,
    base: &str,
    debates: &[Earlier],
    paths: &[String],
) -> Result<Option<String>> {
    let repo = branch.repo;
    let Ok(fork) = repo.text(&["merge-base", branch.commit, base]) else {
        return Ok(None);
    };
    let [then, now] = [fork.as_str(), base].map(|commit| RecordFiles { commit, ..*branch });
    let has_changed = |debate: &Earlier| {
        let [then, now] = [&then, &now].map(|records| {
            let file = records.of(&debate.slug, &debate.id);
            file.map(|file| (file.path, file.bytes))
        });
        then != now
    };
    let differs =
        |path: &String| then.at(path).map(|file| file.bytes) != now.at(path).map(|file| file.bytes);
    if !debates.iter().any(has_changed) && !paths.iter().any(differs) {
        return Ok(None);
    }
    let changed = repo.text(&["diff-tree", "-r", "-z", "--name-only", &fork, branch.commit])?;
    let mut carried = Vec::new();
    for path in changed.split_terminator('\0') {
        let blob_in = |commit: &str| repo.resolve(&format!("{commit}:{path}"));
        let (Some(blob), Some(file)) = (blob_in(branch.commit), branch.at(path)) else {
            return Ok(None);
        };
        let (sought, since) = (format!("--find-object={blob}"), format!("{fork}..{base}"));
        if !repo
            .text(&["log", "-1", "--format=%H", &sought, &since, "--"])?
            .is_empty()
        {
            continue;
        }
        if !path.ends_with(".md") || blob_in(&fork) != blob_in(base) {
            return Ok(None);
        }
        carried.push((file.path, file.bytes));
    }
    let tree = now.with(&carried)?;
    Ok(repo.resolve(&format!("{tree}^{{tree}}")))
}
