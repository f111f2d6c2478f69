//! What a decision's branch is built on.

use crate::error::{Code, Error, Result};
use crate::store::repo::git::Git;

/// The base's name on the forge, and its commit. What the origin has is preferred, so unpushed work stays out.
pub fn find_base(repo: &Git, stated: Option<&str>) -> Result<(String, String)> {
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
pub fn find_parent(repo: &Git, branch: &str, local: Option<String>, base: String) -> String {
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
