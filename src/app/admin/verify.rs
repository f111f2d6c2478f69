//! Verification from the first commit, with no cache: in the store, or in any repository.

use std::collections::BTreeSet;
use std::path::Path;

use crate::app::names::slug_of;
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::identity::TrustList;
use crate::protocol::{CommitId, Rule, Slug};
use crate::store::repo::git::Git;
use crate::store::repo::objects::Objects;
use crate::store::repo::refs::{self, Purpose, archive_start, branches_start};
use crate::store::repo::{loose, verify};
use crate::store::{Damage, Head};

#[derive(Debug)]
pub struct Audit {
    pub slug: Slug,
    /// The ref, in a repository other than the store.
    pub reference: Option<String>,
    /// The last valid commit.
    pub head: Option<Head>,
    pub damage: Option<Damage>,
}

impl Audit {
    pub fn problem(&self) -> Option<Error> {
        Some(self.damage.as_ref()?.to_error(&self.slug))
    }
}

fn audit(objects: &dyn Objects, slug: &Slug, tip: &CommitId, trust: &TrustList) -> Audit {
    let checked = verify::check(objects, slug, tip, None, trust);
    Audit {
        slug: slug.to_owned(),
        reference: None,
        head: checked.head,
        damage: checked.damage,
    }
}

/// Each debate ref in a clone or a bare repository, as `(slug, ref, tip)`. Refs at the same commit count once.
pub fn debate_refs(repo: &Git, prefix: &str) -> Result<Vec<(Slug, String, CommitId)>> {
    let (branches, archive) = (branches_start(prefix), archive_start(prefix));
    let mut seen = BTreeSet::new();
    let debate = |(name, tip): (String, String)| {
        let tracking = || {
            let (_, branch) = name.strip_prefix("refs/remotes/")?.split_once('/')?;
            branch.strip_prefix(prefix)
        };
        let slug = name
            .strip_prefix(&branches)
            .or(name.strip_prefix(&archive))
            .or_else(tracking)?;
        let (slug, tip) = (Slug::new(slug), CommitId::new(tip));
        seen.insert((slug.clone(), tip.clone()))
            .then_some((slug, name, tip))
    };
    Ok(repo.refs()?.into_iter().filter_map(debate).collect())
}

pub fn missing_branch(what: &str, directory: &Path) -> Error {
    Error::invalid(Rule::Incomplete, format!("history incomplete: {} has no branch for {what}", directory.display())).hint(
        "a shallow or single-branch clone lacks them: `git fetch origin '+refs/heads/*:refs/remotes/origin/*' '+refs/archive/*:refs/archive/*'`",
    )
}

pub fn audit_repository(
    directory: &Path,
    prefix: &str,
    topic: Option<&str>,
    trust: &TrustList,
) -> Result<Vec<Audit>> {
    let repo = Git::open(directory)?;
    let mut refs = debate_refs(&repo, prefix)?;
    if let Some(topic) = topic {
        let wanted = slug_of(topic)?;
        refs.retain(|(slug, ..)| *slug == wanted);
        if refs.is_empty() {
            return Err(missing_branch(&wanted, directory));
        }
    } else {
        let fetched = repo
            .text(&["config", "--get-regexp", r"^remote\..*\.fetch$"])
            .unwrap_or_default();
        let is_shallow = repo.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        if is_shallow || !fetched.is_empty() && !fetched.contains('*') {
            return Err(missing_branch(
                "every debate, or not all of their commits",
                directory,
            ));
        }
    }
    let objects = repo.objects()?;
    Ok(refs
        .into_iter()
        .map(|(slug, name, tip)| Audit {
            reference: Some(name),
            ..audit(&objects, &slug, &tip, trust)
        })
        .collect())
}

/// What is wrong on the remote counts too, since that is what everyone else reads.
pub fn audit_store(
    app: &App,
    topic: Option<&str>,
    trust: &TrustList,
) -> Result<(Vec<Audit>, Vec<Error>)> {
    let mut problems = Vec::new();
    let slugs = match topic.map(|topic| app.fetch_and_find(topic)).transpose()? {
        Some(Snapshot::Signed(local)) => vec![local.head.header.slug],
        Some(Snapshot::Unsigned { path, .. }) => {
            let why = format!(
                "{} is not signed, so there is nothing to verify",
                path.display()
            );
            return Err(
                Error::invalid(Code::Unsigned, why).hint("the first write to it imports it")
            );
        }
        None => {
            problems = app.fetch_all_problems(true);
            let names = loose::ref_names(&app.store.repo, "refs/")?;
            let own = names.iter().filter_map(|name| match refs::parse(name)? {
                (Purpose::Own, slug) => Some(slug),
                _ => None,
            });
            let mut slugs: Vec<Slug> = BTreeSet::from_iter(own).into_iter().collect();
            slugs.sort_by_cached_key(|slug| app.store.repo.is_archived(slug).unwrap_or(false));
            slugs
        }
    };
    let mut audits = Vec::new();
    for slug in slugs {
        let tip = match app.store.repo.tip(&slug) {
            Ok(Some(tip)) => tip,
            Err(error) if error.category != ErrorCategory::Invalid => return Err(error),
            Err(error) if problems.iter().all(|known| known.message != error.message) => {
                problems.push(error);
                continue;
            }
            Ok(None) | Err(_) => continue,
        };
        let mut checked = audit(&app.store.repo.objects()?, &slug, &tip, trust);
        checked.damage = checked.damage.or_else(|| app.store.sharing.damage(&slug));
        audits.push(checked);
    }
    let reported: Vec<Error> = audits.iter().filter_map(Audit::problem).collect();
    problems.retain(|problem| {
        problem.category == ErrorCategory::Invalid
            && reported
                .iter()
                .all(|known| known.message != problem.message)
    });
    Ok((audits, problems))
}
