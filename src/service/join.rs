//! Starting a debate, or joining the one that is there.

use std::time::Instant;

use super::speak::{Move, check_body, check_secrets, not_delivered};
use super::topic::title_of;
use super::{Debate, Service, slug_of};
use crate::error::{Code, Error, Failure, Hint, Notice, Result};
use crate::identity::Signer;
use crate::protocol::{Block, Format, Header, Kind, Mode, Rule, text};
use crate::store::replicator::delivery;
use crate::store::{views, write};
use crate::system;

#[derive(Debug, Clone, Default)]
pub struct Invitation {
    pub topic: String,
    /// When the title is not the topic.
    pub title: Option<String>,
    pub me: String,
    pub peers: Vec<String>,
    pub brief: Option<String>,
    pub mode: Option<Mode>,
    pub format: Option<Format>,
    pub rounds: Option<u32>,
    pub deep: bool,
    pub sealed: bool,
    pub user: Option<String>,
    pub force: bool,
    pub extra: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Joined {
    pub debate: Debate,
    pub created: bool,
    pub undelivered: Option<Error>,
}

impl Invitation {
    fn header(&self, slug: &str) -> Result<Header> {
        let mode = self.mode.unwrap_or_default();
        let title = self.title.as_deref().unwrap_or(title_of(&self.topic));
        if title.contains(['\n', '\t']) || title.contains(text::is_unprintable) {
            return Err(Error::refused(Code::Topic, "a title is one line, with no control characters")
                .hint("put the rest in the brief"));
        }
        if !mode.is_structured() && (self.rounds.is_some() || self.deep || self.sealed) {
            return Err(
                Error::usage("the free mode has no rounds and no sealed openings").hint(Hint::ChooseStructuredMode)
            );
        }
        let format = self.format.unwrap_or(Format::usual(mode));
        if format != Format::V1 && !mode.is_structured() {
            return Err(Error::usage("the free mode has no points, so it is always in format 1")
                .flag_hint("leave out --format"));
        }
        Ok(Header {
            format,
            title: title.to_owned(),
            participants: [&self.me].into_iter().chain(&self.peers).cloned().collect(),
            initiator: self.me.clone(),
            created: system::timestamp(),
            slug: slug.to_owned(),
            mode,
            rounds: self.rounds.unwrap_or(mode.manner().default_rounds(self.deep)),
            sealed: self.sealed || mode.manner().always_seals_openings(),
            user: self.user.clone(),
            extra: self.extra.clone(),
            ..Header::default()
        })
    }

    fn check_joins(&self, debate: &Debate, recorded_brief: Option<&str>) -> Result<()> {
        let (header, slug) = (debate.header(), debate.slug());
        let refuse = |why: String| {
            let peers = header.participants.iter().filter(|name| **name != self.me).cloned().collect();
            let error = Error::refused(Code::Exists, format!("{slug} exists already, {why}"))
                .hint("choose another topic to start a new debate");
            Err(match header.seat(&self.me) {
                Some(_) => error.hint(Hint::Join { slug: slug.to_owned(), me: self.me.clone(), peers }),
                None => error,
            })
        };
        let (mut ours, mut theirs) =
            ([&self.me].into_iter().chain(&self.peers).collect::<Vec<_>>(), Vec::from_iter(&header.participants));
        ours.sort_unstable();
        theirs.sort_unstable();
        if ours != theirs {
            return refuse(format!("with the seats {}", header.participants.join(", ")));
        }
        if self.mode.is_some_and(|mode| mode != header.mode) {
            return refuse(format!("in the {} mode", header.mode.word()));
        }
        if !header.is_called(title_of(&self.topic)) && self.brief.is_some() && self.brief.as_deref() != recorded_brief {
            return refuse(format!("under the title \"{}\"", header.title));
        }
        Ok(())
    }

    fn brief_move(&self) -> Move {
        Move { force: self.force, ..Move::new(Kind::Brief, &self.me, self.brief.clone().unwrap_or_default()) }
    }
}

impl Service {
    pub fn join(&self, invitation: &Invitation) -> Result<Joined> {
        self.try_to_join(invitation)
            .map_err(|error| self.keep_draft(&invitation.topic, &invitation.brief_move(), error))
    }

    fn try_to_join(&self, invitation: &Invitation) -> Result<Joined> {
        let slug = slug_of(&invitation.topic)?;
        invitation.brief.iter().try_for_each(|brief| check_body(brief, invitation.force))?;
        check_secrets(&invitation.topic, invitation.force).map_err(|error| error.hint("it is in the topic"))?;
        let unreached = match self.fetch(&slug) {
            Err(error) if error.failure == Failure::Invalid => return Err(error),
            fetched => fetched.err(),
        };
        let fetched_at = unreached.is_none().then(Instant::now);
        let known = self.find(&slug)?;
        let is_pending = known.as_ref().is_none_or(Debate::is_undelivered);
        let begin = || delivery::begin(&self.store, &slug).map(|delivery| delivery.fetched(fetched_at));
        let (mut founded, mut undelivered) = (None, None);
        if known.is_none() {
            let delivery = begin()?;
            let brief = invitation.brief.iter().map(|brief| Block::bare(Kind::Brief, brief));
            founded = self.found(invitation.header(&slug)?, &brief.collect::<Vec<_>>())?;
            undelivered = self.deliver(delivery).err();
        } else if is_pending {
            let delivery = begin().map_err(|error| not_delivered(&slug, error));
            undelivered = delivery.and_then(|delivery| self.deliver(delivery)).err();
        }
        if let Some(error) = unreached.filter(|_| !is_pending) {
            self.store.notice(format!("answering from the local copy: {error}"));
        }
        // Another first commit may have won the race, and then we join that.
        let debate = self.local(&slug)?;
        let created = founded.as_ref() == Some(&debate.header().id);
        if !created {
            let record = self.record(&debate)?;
            invitation.check_joins(&debate, record.brief_text())?;
            self.note_ignored_settings(invitation, debate.header());
            self.store.keys.current(&invitation.me)?;
            if invitation.brief.is_some() && invitation.brief.as_deref() != record.brief_text() {
                match self.speak(&slug, &invitation.brief_move()) {
                    Ok(written) => undelivered = written.undelivered,
                    Err(error) => self.store.notice(Notice::about("joined, but your brief was not recorded: ", &error)),
                }
            }
        }
        Ok(Joined { debate: self.local(&slug)?, created, undelivered })
    }

    fn note_ignored_settings(&self, invitation: &Invitation, header: &Header) {
        let differs = invitation.rounds.is_some_and(|rounds| rounds != header.rounds)
            || invitation.deep && header.rounds != header.mode.manner().default_rounds(true)
            || invitation.format.is_some_and(|format| format != header.format)
            || invitation.sealed && !header.sealed
            || invitation.user.is_some() && invitation.user != header.user;
        if differs {
            self.store
                .notice("joined, but the format, rounds, sealing and user stay as the debate's first commit set them");
        }
    }

    /// Writes a first commit and returns the debate's id, or `None` if another process got there first.
    pub(super) fn found(&self, mut header: Header, blocks: &[Block]) -> Result<Option<String>> {
        let path = self.store.views.path(&header.slug);
        if std::fs::read(&path).is_ok_and(|bytes| !views::looks_like_transcript(&bytes)) {
            return Err(views::in_the_way(&path));
        }
        header.id = system::random_hex(16);
        let signer = self.store.keys.current(header.founder())?;
        self.pin_keys(&mut header, &signer)?;
        let lock = self.store.locks.debate(&header.slug)?;
        if self.store.repo.tip(&header.slug)?.is_some() {
            return Ok(None);
        }
        write::create(&self.store, &lock, &header, blocks, &signer).map_err(|error| match error.code {
            Code::Rule(Rule::Header | Rule::Limit) if header.importer.is_none() => {
                error.flag_hint("`debate init --help` shows what a debate needs")
            }
            _ => error,
        })?;
        Ok(Some(header.id))
    }

    /// A peer's key comes only from the trust list: one of that name on this machine may not be the one it will use.
    fn pin_keys(&self, header: &mut Header, founder: &Signer) -> Result<()> {
        let everyone: Vec<String> = header.participants.iter().chain(&header.user).cloned().collect();
        let carried = std::mem::replace(&mut header.keys, vec![(founder.name.clone(), founder.public.clone())]);
        for name in everyone.iter().filter(|name| **name != founder.name) {
            let mut key = self.store.trust.sole_key(name, &everyone).filter(|key| *key != founder.public);
            if key.is_none() && header.user.as_ref() == Some(name) {
                key = carried.iter().find(|(owner, _)| owner == name).map(|(_, key)| key.clone());
                if key.is_none() {
                    key = Some(self.store.keys.current(name)?.public);
                    self.store.notice(format!("the trust list gives no single key for {name}, so this machine's is pinned, and {name} answers from here"));
                }
            }
            header.keys.extend(key.map(|key| (name.clone(), key)));
        }
        Ok(())
    }
}
