//! What the hooks check: the same rules as every reader, on each pushed debate ref.

use std::path::Path;

use crate::error::{Error, Result};
use crate::identity::TrustList;
use crate::protocol::{CommitId, Rule, Slug, names};
use crate::store::repo::git::Git;
use crate::store::repo::objects::Objects;
use crate::store::repo::refs::{archive_start, branches_start};
use crate::store::repo::{cache, verify};
use crate::store::{Damage, Head};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Hook {
    PreReceive,
    PrePush,
}

impl Hook {
    pub const ALL: [Hook; 2] = [Hook::PreReceive, Hook::PrePush];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

struct Gate<'a> {
    repo: Git,
    objects: &'a dyn Objects,
    prefix: &'a str,
    trust: &'a TrustList,
    /// Holds the last head verified for each debate, so that a push costs only its own commits.
    cache_dir: Option<&'a Path>,
}

/// Judges the lines that git gives a hook, and returns a refusal for each update that may not happen.
pub fn judge(hook: Hook, input: &str, prefix: &str, trust: &TrustList) -> Result<Vec<Error>> {
    // Git starts a receiving hook in the repository's own directory.
    let cache_dir = (hook == Hook::PreReceive).then_some(Path::new("debate-cache"));
    let repo = Git::of_this_hook();
    // Reading in process saves two git processes a push, where libgit2 knows the repository's format.
    let in_process = cache_dir.and_then(|_| crate::store::repo::repository::of_this_hook());
    let objects: Box<dyn Objects> = match in_process.as_ref().map(git2::Repository::odb) {
        Some(Ok(objects)) => Box::new(objects),
        _ => Box::new(repo.objects()?),
    };
    let gate = Gate {
        repo,
        objects: objects.as_ref(),
        prefix,
        trust,
        cache_dir,
    };
    let mut refusals = Vec::new();
    for line in input.lines().filter(|line| !line.is_empty()) {
        let (old, new, name) = match (hook, &line.split(' ').collect::<Vec<_>>()[..]) {
            (Hook::PreReceive, &[old, new, name]) | (Hook::PrePush, &[.., new, name, old]) => {
                (old, new, name)
            }
            _ => {
                return Err(Error::usage(format!(
                    "this is not what git gives a {} hook: {line:?}",
                    hook.name()
                )));
            }
        };
        let id = |id| Some(id).filter(|id: &&str| id.bytes().any(|digit| digit != b'0'));
        if let Err(damage) = gate.judge_update(name, id(old), id(new)) {
            refusals.push(Error::invalid(
                damage.violation.rule,
                format!("refused {name}: {damage}"),
            ));
        }
    }
    Ok(refusals)
}

impl Gate<'_> {
    fn judge_update(&self, name: &str, old: Option<&str>, new: Option<&str>) -> Result<(), Damage> {
        let (branches, archive) = (branches_start(self.prefix), archive_start(self.prefix));
        let in_archive = name.strip_prefix(&archive);
        let Some(slug) = name.strip_prefix(&branches).or(in_archive) else {
            return Ok(());
        };
        let slug = &Slug::new(slug);
        let tip_under = |start: &str| self.repo.reference(&format!("{start}{slug}"));
        let refuse = |rule: Rule, why: &str| Err(Damage::from(rule.broken(why)));
        let Some(new) = new else {
            if in_archive.is_none() && old.is_some() && tip_under(&archive).as_deref() == old {
                return Ok(());
            }
            let why = "a debate cannot be deleted; `debate archive` moves an ended one";
            return refuse(Rule::Deleted, why);
        };
        if !names::is_slug(slug) {
            let why = "the last part of a debate's branch must be its slug";
            return refuse(Rule::Header, why);
        }
        if old.is_some_and(|old| self.objects.header(old).is_none()) {
            let why = "the remote has commits that are not here; fetch first";
            return refuse(Rule::Rewound, why);
        }
        // A new branch must go on from the archived debate of that name, and an archived copy from the branch.
        let base = match in_archive {
            Some(_) => tip_under(&branches).or(old.map(str::to_owned)),
            None => old.map(str::to_owned).or_else(|| tip_under(&archive)),
        };
        let known = match base {
            Some(base) => self.last_valid(slug, &CommitId::new(base))?,
            None => None,
        };
        let new = CommitId::new(new);
        let checked = verify::check(self.objects, slug, &new, known.as_ref(), self.trust);
        if let Some(damage) = checked.damage {
            return Err(damage);
        }
        if known.is_some() && !checked.extends_known {
            return refuse(Rule::Rewound, "the push would remove valid turns");
        }
        let Some(head) = checked.head else {
            return Ok(());
        };
        if in_archive.is_some() && !head.state.has_ended() {
            return refuse(Rule::Deleted, "only an ended debate can be archived");
        }
        if let Some(directory) = self.cache_dir {
            cache::write(&directory.join(slug), &head);
        }
        Ok(())
    }

    /// Junk from before the hook was installed may be removed, and valid commits never.
    fn last_valid(&self, slug: &Slug, tip: &CommitId) -> Result<Option<Head>, Damage> {
        let cached: Option<Head> = self
            .cache_dir
            .and_then(|directory| cache::read(&directory.join(slug)));
        let anyone = TrustList::default();
        let checked = verify::check(self.objects, slug, tip, cached.as_ref(), &anyone);
        match checked.damage {
            Some(damage) if matches!(damage.violation.rule, Rule::Newer | Rule::Incomplete) => {
                Err(damage)
            }
            _ => Ok(checked.head),
        }
    }
}
