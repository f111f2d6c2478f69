//! Checks a decision record against the signed debate that it names.

use std::path::Path;

use serde::Serialize;

use crate::app::admin::verify::{debate_refs, missing_branch};
use crate::app::unsigned::in_file;
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, Hint, Remedy, Result};
use crate::identity::TrustList;
use crate::import::front_matter::FrontMatter;
use crate::protocol::rule_error::quoted;
use crate::protocol::{CommitId, History, Slug, limits, names};
use crate::record::{compare, editable, v1, v2};
use crate::store::repo::git::Git;
use crate::store::repo::objects::{Objects, short};
use crate::store::repo::verify;
use crate::system::files;

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct CheckedRecord {
    pub slug: Slug,
    pub commit: CommitId,
    pub outcome: &'static str,
    /// Guests on the trust list who approved this revision.
    pub approvals: Vec<String>,
}

struct Claim<'a> {
    text: &'a str,
    format: &'a str,
    id: &'a str,
    branch: &'a str,
    slug: &'a Slug,
    commit: &'a CommitId,
}

/// The history comes from `repo`, else from the store, else from the repository that holds the file.
pub fn check_record(
    app: &App,
    file: &Path,
    repo: Option<&Path>,
    least_approvals: usize,
    trust: &TrustList,
) -> Result<CheckedRecord> {
    let text = files::read_text(file, limits::TRANSCRIPT_BYTES)?;
    let differs = |why: &str| Error::invalid(Code::Record, format!("{}: {why}", file.display()));
    let (front, _) = FrontMatter::split(&text).map_err(|error| differs(&error.message))?;
    let field = |name: &str| {
        front.get(name).ok_or_else(|| {
            differs(&format!("its front matter has no `{name}`"))
                .hint("`debate propose TOPIC` writes a record")
        })
    };
    let format = field("debate-record")?;
    if ![v1::FORMAT, v2::FORMAT].contains(&format) {
        return Err(differs("written by a newer debate, please upgrade"));
    }
    let claim = Claim {
        text: &text,
        format,
        id: field("debate-id")?,
        branch: field("debate-branch")?,
        slug: &Slug::new(field("debate-slug")?),
        commit: &CommitId::new(field("debate-commit")?),
    };
    let slug = claim.slug;
    let is_commit = names::is_hex(claim.commit, 40) || names::is_hex(claim.commit, 64);
    let prefix = claim
        .branch
        .strip_suffix(slug.as_str())
        .filter(|_| names::is_slug(slug) && is_commit)
        .ok_or_else(|| differs("its front matter does not name a debate's branch and commit"))?;

    let verdict = if repo.is_none()
        && let Ok(debate @ Snapshot::Signed(_)) = app.fetch_and_find(slug)
        && debate.header().id == claim.id
    {
        debate.require_undamaged()?;
        if debate.has_undelivered_end() {
            let why = "its conclusion has not reached the remote, so it does not count yet";
            return Err(differs(why).hint(Hint::Deliver { slug: slug.clone() }));
        }
        let counted = debate.counted_head(&app.store)?.map(|head| head.commit);
        let tip = counted.or(debate.commit().cloned());
        judge(&app.store.repo.objects()?, &claim, tip.as_slice(), trust)
    } else {
        let absolute = std::path::absolute(file).unwrap_or_default();
        let directory = repo.or(absolute.parent()).unwrap_or(Path::new(""));
        let project = repo
            .map_or_else(|| Git::around(directory), Git::open)
            .map_err(|_| missing_branch(slug, directory))?;
        let tips: Vec<CommitId> = debate_refs(&project, prefix)?
            .into_iter()
            .filter(|(other, ..)| other == slug)
            .map(|(.., tip)| tip)
            .collect();
        if tips.is_empty() {
            return Err(missing_branch(slug, directory).hint(Remedy::NameRepository));
        }
        judge(&project.objects()?, &claim, &tips, trust)
    };
    let verdict = verdict.map_err(|error| in_file(file, error))?;
    if verdict.approvals.len() < least_approvals {
        let why = format!(
            "{}: {} guest(s) on the trust list approved this revision, and it needs {least_approvals}",
            file.display(),
            verdict.approvals.len()
        );
        return Err(Error::invalid(Code::Approvals, why).hint(Remedy::GetApproval(slug.clone())));
    }
    Ok(verdict)
}

fn judge(
    objects: &dyn Objects,
    claim: &Claim,
    tips: &[CommitId],
    trust: &TrustList,
) -> Result<CheckedRecord> {
    let slug = claim.slug;
    let verified = |tip: &CommitId| {
        let (head, damage) = verify::check(objects, slug, tip, None, trust).into_valid(slug)?;
        damage.map_or(Ok(head), |damage| Err(damage.to_error(slug)))
    };
    let heads = tips.iter().map(verified).collect::<Result<Vec<_>>>()?;
    let latest = heads
        .iter()
        .max_by_key(|head| head.state.bytes)
        .map(|head| head.history(objects))
        .transpose()?;
    let holds_commit = |history: &History| {
        let mut signed = history.in_order().flat_map(|entry| &entry.signed);
        signed.any(|signed| signed.commit == *claim.commit)
    };
    let latest = latest.filter(|latest| latest.header.id == claim.id && holds_commit(latest)).ok_or_else(|| {
        Error::invalid(
            Code::Record,
            format!("{} does not hold debate {} with commit {}", claim.branch, quoted(claim.id), short(claim.commit)),
        )
        .hint("fetch the branch again; if the commit is still missing, the branch was rewritten or the record is false")
    })?;
    let named = verified(claim.commit)?.history(objects)?;
    let conclusion = named.state.standing_conclusion().ok_or_else(|| {
        Error::invalid(
            Code::Record,
            "the debate had no conclusion at the commit that the record names",
        )
    })?;
    let difference = if claim.format == v1::FORMAT {
        match v1::render(&named, claim.branch) {
            Some(signed) => compare::difference(claim.text, &signed),
            None => Some(
                "it claims record format 1, which was never written for such a debate".to_owned(),
            ),
        }
    } else {
        let (signed, title) = (v2::render(&named, claim.branch), v2::title(&named));
        editable::difference(claim.text, &signed, &title, v2::awaited(&latest).is_empty())
    };
    if let Some(difference) = difference {
        let own = if claim.format == v1::FORMAT {
            ""
        } else {
            ", but for its `## Notes`"
        };
        return Err(Error::invalid(Code::Record, format!("it differs from the signed debate: {difference}")).hint(
            format!(
                "a record is not edited by hand{own}: request changes in the debate, then `debate propose {slug}` again"
            ),
        ));
    }
    let standing = latest
        .state
        .standing_conclusion()
        .filter(|standing| standing.n == conclusion.n)
        .ok_or_else(|| {
            Error::invalid(Code::Reopened, "the debate was reopened since").hint(format!(
                "once it has a new conclusion, `debate propose {slug}` revises the record"
            ))
        })?;
    let signed_with_listed_key = |guest: &&String| {
        latest
            .approvals()
            .rfind(|entry| entry.author() == *guest)
            .and_then(|entry| entry.signed.as_ref())
            .is_some_and(|signed| {
                trust.trusts(guest, &signed.key) && !trust.is_a_seats(guest, &signed.key)
            })
    };
    let approvals = standing
        .approved_by
        .iter()
        .filter(signed_with_listed_key)
        .cloned()
        .collect();
    Ok(CheckedRecord {
        slug: slug.to_owned(),
        commit: claim.commit.to_owned(),
        outcome: conclusion.outcome.word(),
        approvals,
    })
}
