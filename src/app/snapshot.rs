//! What a read gives.

use std::path::PathBuf;

use crate::error::{Code, Error, ErrorCategory, Hint, Result};
use crate::protocol::frozen::text::count;
use crate::protocol::{CommitId, Header, History, Rule, Slug, Standing, State, Status};
use crate::store::repo::verify;
use crate::store::{Damage, Head, Local, Store};

/// A debate as it was at one moment: in the store, or a transcript of the shell tool that is read where it lies.
#[derive(Debug, Clone)]
pub enum Snapshot {
    Signed(Box<Local>),
    Unsigned {
        path: PathBuf,
        history: Box<History>,
    },
}

impl Snapshot {
    pub fn header(&self) -> &Header {
        match self {
            Snapshot::Signed(local) => &local.head.header,
            Snapshot::Unsigned { history, .. } => &history.header,
        }
    }

    pub fn state(&self) -> &State {
        match self {
            Snapshot::Signed(local) => &local.head.state,
            Snapshot::Unsigned { history, .. } => &history.state,
        }
    }

    pub fn slug(&self) -> &Slug {
        &self.header().slug
    }

    pub fn commit(&self) -> Option<&CommitId> {
        let Snapshot::Signed(local) = self else {
            return None;
        };
        Some(&local.head.commit)
    }

    pub fn is_undelivered(&self) -> bool {
        matches!(self, Snapshot::Signed(local) if local.is_undelivered())
    }

    /// Why this reader is not following the branch, here or on the remote.
    pub fn damage(&self) -> Option<&Damage> {
        let Snapshot::Signed(local) = self else {
            return None;
        };
        local.damage()
    }

    pub fn require_undamaged(&self) -> Result<()> {
        self.damage()
            .map_or(Ok(()), |damage| Err(damage.to_error(self.slug())))
    }

    pub fn require_member(&self, name: &str) -> Result<()> {
        if self.state().knows(name) {
            return Ok(());
        }
        Err(Self::outsider(self.header(), name))
    }

    pub fn outsider(header: &Header, name: &str) -> Error {
        let (slug, seats) = (&header.slug, header.participants.join(", "));
        let why = format!("{name} is not in {slug}, whose seats are {seats}");
        Error::refused(Rule::Outsider, why).hint(Hint::Invite {
            slug: slug.clone(),
            guest: name.to_owned(),
        })
    }

    /// An end that the remote has not accepted may yet lose a race, so it is not reported.
    pub fn has_undelivered_end(&self) -> bool {
        let state = self.state();
        let last_move = state.last_move.as_ref().map_or(0, |last| last.n);
        state.has_ended()
            && self.is_block_undelivered(
                state
                    .standing_conclusion()
                    .map_or(last_move, |done| done.reached_at),
            )
    }

    pub fn standing(&self, name: &str) -> Standing {
        if self.has_undelivered_end() {
            Standing::PeerTurn
        } else {
            self.state().standing(name)
        }
    }

    pub fn history(&self, store: &Store) -> Result<History> {
        match self {
            Snapshot::Signed(local) => Ok(store
                .repo
                .history(&local.head)?
                .with_undelivered(self.undelivered_commits())),
            Snapshot::Unsigned { history, .. } => Ok(History::clone(history)),
        }
    }

    /// The history of a debate whose latest conclusion the remote has accepted.
    pub fn concluded_history(&self, store: &Store) -> Result<History> {
        let (slug, state) = (self.slug(), self.state());
        if state.conclusion.is_none() {
            let error = Error::refused(
                Code::NoConclusion,
                format!(
                    "{slug} has no conclusion: it is {}",
                    crate::render::state_in_words(state)
                ),
            );
            return Err(match state.review() {
                Some(_) => error.hint(Hint::ReadDraft {
                    slug: slug.to_owned(),
                }),
                None => error.hint(Hint::ReadLog {
                    slug: slug.to_owned(),
                }),
            });
        }
        if state
            .conclusion
            .as_ref()
            .is_some_and(|done| self.is_block_undelivered(done.reached_at))
        {
            return Err(Error::new(
                ErrorCategory::Remote,
                Code::Undelivered,
                format!(
                    "the conclusion of {slug} has not reached the remote, so it does not count yet"
                ),
            )
            .hint(format!("`debate sync {slug}` delivers it")));
        }
        match self.counted_head(store)? {
            Some(head) => store.repo.history(&head),
            None => self.history(store),
        }
    }

    /// The head that a standing conclusion is judged by, if that is not this one: undelivered blocks add nothing to it.
    pub fn counted_head(&self, store: &Store) -> Result<Option<Head>> {
        let (Snapshot::Signed(local), Some(_)) = (self, self.state().standing_conclusion()) else {
            return Ok(None);
        };
        let Some(commit) = local.delivered().filter(|_| local.is_undelivered()) else {
            return Ok(None);
        };
        let slug = self.slug();
        store.notice(format!(
            "{} of {slug} not yet delivered, and so not counted; `debate sync {slug}` delivers what is left",
            count(local.undelivered_commits as usize, "block")
        ));
        let checked = verify::check(&store.repo.objects()?, slug, commit, None, &store.trust);
        Ok(Some(checked.into_valid(slug)?.0))
    }

    pub fn transcript(&self, store: &Store) -> Result<String> {
        match self {
            Snapshot::Signed(local) => store.repo.transcript(&local.head),
            Snapshot::Unsigned { history, .. } => Ok(history.transcript.clone()),
        }
    }

    pub fn path(&self, store: &Store) -> Result<PathBuf> {
        match self {
            Snapshot::Signed(local) => store.views.current_path(&local.head),
            Snapshot::Unsigned { path, .. } => Ok(path.clone()),
        }
    }

    /// How many of its last commits the remote has not accepted.
    fn undelivered_commits(&self) -> u32 {
        match self {
            Snapshot::Signed(local) => local.undelivered_commits,
            Snapshot::Unsigned { .. } => 0,
        }
    }

    fn is_block_undelivered(&self, n: u32) -> bool {
        self.is_undelivered() && n + self.undelivered_commits() > self.state().blocks
    }

    /// An end that the remote has not accepted is no end yet.
    pub fn delivered_status(&self) -> Status {
        if self.has_undelivered_end() {
            Status::Open
        } else {
            self.state().status()
        }
    }
}
