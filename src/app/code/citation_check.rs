//! Looking a debate's citations up again, and having its proofs repeated, in anyone's clone of the project.

use std::collections::HashMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::app::App;
use crate::app::admin::verify::Audit;
use crate::app::proofs::Prover;
use crate::app::proofs::repeat::{Repeated, repeat};
use crate::error::{Code, Error, Result};
use crate::protocol::acts::{Check, Citation};
use crate::protocol::rule_error::quoted;
use crate::protocol::source::Base;
use crate::protocol::{Entry, History, Kind, Slug};
use crate::render::markdown::citations::place;
use crate::review::citations::{self, CitedCode};
use crate::review::diff;
use crate::store::repo::git::Git;
use crate::store::repo::tracked::{self, Fetching};
use crate::store::repo::verify::unreadable;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Rechecked {
    /// The block that holds it.
    pub n: u32,
    pub by: String,
    /// As it was signed.
    #[serde(flatten)]
    pub citation: Citation,
    /// What this check got.
    pub now: Check,
    pub why: Option<String>,
}

impl Rechecked {
    pub fn is_false(&self) -> bool {
        self.citation.check == Some(Check::Found) && self.now == Check::NotFound
    }

    fn problem(&self, slug: &Slug) -> Option<Error> {
        if self.citation.check != Some(Check::Found) || self.now == Check::Found {
            return None;
        }
        let (n, by, place) = (self.n, &self.by, quoted(&place(&self.citation)));
        let claim = format!("{slug}: block {n} by {by} claims that it found {place}");
        Some(match &self.why {
            Some(why) => Error::invalid(Code::Citation, format!("{claim}, but {why}"))
                .hint("do not trust the point that cites it"),
            None => Error::refused(
                Code::Revision,
                format!("{claim}, and this clone cannot read that file"),
            )
            .hint("check it in a full clone"),
        })
    }
}

/// The evidence of one debate. Each kind is `None` unless it was checked again.
#[derive(Debug, Clone, Default)]
pub struct Rechecks {
    pub citations: Option<Vec<Rechecked>>,
    pub proofs: Option<Vec<Repeated>>,
}

impl Rechecks {
    /// Which kind has a claim that is false, if any has.
    pub fn false_kind(&self) -> Option<&'static str> {
        if self.citations.iter().flatten().any(Rechecked::is_false) {
            return Some("citations");
        }
        self.proofs
            .iter()
            .flatten()
            .any(Repeated::is_false)
            .then_some("proofs")
    }
}

pub struct CheckCitations<'a> {
    /// A clone of the project.
    pub source: &'a Path,
    /// Where the debates are, if not in the store.
    pub repo: Option<&'a Path>,
    /// One debate was asked for. Of all those in a store, some may be about other projects.
    pub is_named: bool,
    /// With one, the proofs are run again too.
    pub prover: Option<&'a Prover>,
}

impl CheckCitations<'_> {
    /// The evidence of each audited debate, and the problems.
    pub fn run(self, app: &App, audits: &[Audit]) -> Result<(Vec<Rechecks>, Vec<Error>)> {
        let project = Git::open(self.source)?;
        let elsewhere = self
            .repo
            .map(|repo| Git::open(repo)?.objects())
            .transpose()?;
        let fetching = if app.offline {
            Fetching::Never
        } else {
            Fetching::Allowed
        };
        let mut problems = Vec::new();
        let mut checked = vec![Rechecks::default(); audits.len()];
        for (audit, checked) in audits.iter().zip(&mut checked) {
            let Some(head) = &audit.head else { continue };
            let history = match &elsewhere {
                Some(objects) => head
                    .history(objects)
                    .map_err(|violation| unreadable(head, violation))?,
                None => app.store.repo.history(head)?,
            };
            let mut recheck = || {
                let cites = checked
                    .citations
                    .insert(self.recheck(&history, &project, fetching)?);
                problems.extend(cites.iter().filter_map(|cite| cite.problem(&audit.slug)));
                if let Some(prover) = self.prover {
                    let proofs =
                        checked
                            .proofs
                            .insert(repeat(prover, &history, &app.store.config.notices)?);
                    problems.extend(proofs.iter().filter_map(|proof| proof.problem(&audit.slug)));
                }
                Ok::<_, Error>(())
            };
            match recheck() {
                Ok(()) => {}
                Err(error) if self.is_named => problems.push(error),
                Err(error) => app.store.notice(error.message),
            }
        }
        Ok((checked, problems))
    }

    fn recheck(
        &self,
        history: &History,
        project: &Git,
        fetching: Fetching,
    ) -> Result<Vec<Rechecked>> {
        let mut rechecked = Vec::new();
        for entries in history
            .entries
            .chunk_by(|_, next| next.kind() != Kind::Revision)
        {
            rechecked.extend(self.recheck_revision(history, entries, project, fetching)?);
        }
        Ok(rechecked)
    }

    /// A citation belongs to the revision that it was made on, which is the same for all of `entries`.
    fn recheck_revision(
        &self,
        history: &History,
        entries: &[Entry],
        project: &Git,
        fetching: Fetching,
    ) -> Result<Vec<Rechecked>> {
        let revision = history.revision_at(entries.first().map_or(0, |first| first.n));
        let (entries, cites): (Vec<&Entry>, Vec<&Citation>) = entries
            .iter()
            .flat_map(|entry| entry.block.acts.citations().map(move |cite| (entry, cite)))
            .unzip();
        let diff = diff::parse(
            revision
                .as_ref()
                .and_then(|revision| revision.diff)
                .unwrap_or_default(),
        );
        let base = revision.map(|revision| revision.base);
        let tracked = match &base {
            Some(base @ Base::Commit(commit)) => {
                let paths = citations::needed_paths(&diff, &cites);
                let tracked = tracked::read(project, commit, &paths, fetching)?;
                tracked.ok_or_else(|| self.lacks(base, &history.header.slug))?
            }
            Some(Base::Empty) | None => HashMap::new(),
        };
        let mut code = CitedCode::new(&diff, &tracked);
        let recheck = |(entry, cite): (&Entry, &Citation)| {
            let (now, why) = match (&base, cite.check) {
                (Some(_), _) => {
                    let looked = code.confirm(cite);
                    (looked.citation.check, looked.why_not)
                }
                (None, Some(Check::Found)) => (
                    Some(Check::NotFound),
                    Some("the debate pins no commit".to_owned()),
                ),
                (None, _) => (None, None),
            };
            Rechecked {
                n: entry.n,
                by: history.signer(entry).to_owned(),
                citation: cite.clone(),
                now: now.unwrap_or(Check::Unchecked),
                why,
            }
        };
        Ok(entries.into_iter().zip(cites).map(recheck).collect())
    }

    fn lacks(&self, base: &Base, slug: &Slug) -> Error {
        let (source, commit) = (self.source.display(), base.describe());
        Error::refused(
            Code::Revision,
            format!("the citations of {slug} were not checked, since {source} lacks {commit}"),
        )
        .hint(format!(
            "fetch it there, with `git fetch origin {}`",
            base.word()
        ))
    }
}
