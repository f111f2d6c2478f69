//! Starting a debate, or joining the one that is there.

use std::path::PathBuf;
use std::time::Instant;

use super::brief_additions::{Additions, Background, NewDebate};
use super::{destination, roles};
use crate::app::admin::sync;
use crate::app::code::change::CodeChange;
use crate::app::code::pinning::PinnedCode;
use crate::app::code::revise::{self, Revise};
use crate::app::drafts::keeping;
use crate::app::names::{name_of, slug_of, title_of};
use crate::app::signing::checks::{check_body_within, check_secrets};
use crate::app::signing::first_commit;
use crate::app::signing::request::Move;
use crate::app::signing::sending::{self, not_delivered};
use crate::app::signing::sign::sign;
use crate::app::{App, Snapshot};
use crate::config::project;
use crate::error::{Code, Error, ErrorCategory, Hint, Notice, Remedy, Result};
use crate::protocol::format::v3::draft;
use crate::protocol::frozen::{lineage, text};
use crate::protocol::header::{PARALLEL, STARTED_BY};
use crate::protocol::source::Base;
use crate::protocol::{Block, Format, Header, History, Kind, Mode, PublicKey, SeatName, Slug};
use crate::store::sync::delivery;
use crate::store::withheld::Audience;
use crate::store::{projects, write};
use crate::system;

#[derive(Debug, Clone, Default)]
pub struct Start {
    pub topic: String,
    /// When the title is not the topic.
    pub title: Option<String>,
    pub me: String,
    pub peers: Vec<String>,
    pub brief: Option<String>,
    pub mode: Option<Mode>,
    pub rounds: Option<u32>,
    pub deep: bool,
    pub sealed: bool,
    pub parallel: bool,
    /// The brief is a text that the conclusion must rewrite.
    pub revises_brief: bool,
    /// Each a seat, and the name or the text of its role.
    pub roles: Vec<(String, String)>,
    pub user: Option<String>,
    pub force: bool,
    pub audience: Audience,
    /// The caller attends every seat itself, so none is on another machine.
    pub attends_all: bool,
    /// The seats that will sign on this machine, besides `me`.
    pub attended: Vec<SeatName>,
    /// A directory of the project that it is about. By default the one that the command runs in.
    pub project: Option<PathBuf>,
    /// The brief is a question to be answered now, so a debate that has ended on another is not joined.
    pub needs_its_answer: bool,
    pub extra: Vec<(String, String)>,
    pub code: Option<PinnedCode>,
    pub background: Background,
}

#[derive(Debug)]
pub struct Joined {
    pub debate: Snapshot,
    pub created: bool,
    pub undelivered: Option<Error>,
}

impl Start {
    pub fn run(mut self, app: &App) -> Result<Joined> {
        self.brief.take_if(|brief| brief.trim().is_empty());
        let brief = self.brief.clone();
        keeping(&app.store.config, brief.as_deref(), || self.check_names())?;
        // A revision may have taken back all the code that a finding was about.
        let is_revisable = |known: Snapshot| self.continues(known.header());
        let is_continued = slug_of(&self.topic)
            .and_then(|slug| app.find(&slug))
            .is_ok_and(|known| known.is_some_and(is_revisable));
        if let Some(change) = self.change().filter(|_| !is_continued) {
            keeping(&app.store.config, brief.as_deref(), || {
                change.require_code()
            })?;
        }
        // A draft holds only what was typed.
        let typed = self.brief_move();
        self.complete_brief(app)
            .and_then(|added| join(app, &self, brief.as_deref(), &added))
            .map_err(|error| typed.keep(&app.store.drafts, &self.topic, error))
    }

    /// Puts the background and the diff after what was typed, and notes in the header where that ends.
    fn complete_brief(&mut self, app: &App) -> Result<Additions> {
        let (slug, typed) = (slug_of(&self.topic)?, self.brief.clone());
        let title = self.title.as_deref().unwrap_or(&self.topic);
        let change = self.code.as_ref().and_then(|code| code.change.as_ref());
        let new_debate = NewDebate {
            slug: &slug,
            question: &format!("{title}\n{}", typed.as_deref().unwrap_or_default()),
            diff: change.map(|change| change.diff.as_str()),
            is_local: self.is_withheld()
                || app.store.is_local(&slug) && self.audience != Audience::Published,
            project: &self.project(app),
            is_review: self.is_review(),
        };
        if self.background.recall || !self.background.supersedes.is_empty() {
            app.learn_of_merges();
        }
        let added = self.background.gather(app, &new_debate)?;
        let parts: Vec<&str> = typed
            .iter()
            .chain(&added.sections)
            .map(String::as_str)
            .collect();
        self.brief = (!parts.is_empty()).then(|| parts.join("\n\n"));
        if let Some(change) = change {
            self.brief = Some(change.brief(self.brief.as_deref()));
            self.mode.get_or_insert(Mode::CodeReview);
        }
        self.extra.extend(added.fields.clone());
        if self.brief != typed {
            let lines = typed.map_or(0, |typed| typed.lines().count());
            self.extra
                .push((lineage::BRIEF_LINES.to_owned(), lines.to_string()));
        }
        Ok(added)
    }

    fn is_review(&self) -> bool {
        self.mode
            .unwrap_or_default()
            .makes_a_review(self.change().is_some())
    }

    fn change(&self) -> Option<&CodeChange> {
        self.code.as_ref()?.change.as_ref()
    }

    /// Whether a debate that this starts stays on this machine.
    fn is_withheld(&self) -> bool {
        self.audience == Audience::Local || self.audience == Audience::Usual && self.is_review()
    }

    fn project(&self, app: &App) -> PathBuf {
        project::identity(
            self.project
                .as_ref()
                .unwrap_or(&app.store.config.working_dir),
        )
    }

    fn check_names(&mut self) -> Result<()> {
        for name in [&mut self.me]
            .into_iter()
            .chain(&mut self.peers)
            .chain(&mut self.user)
        {
            *name = name_of(name)?.to_string();
        }
        Ok(())
    }

    /// Makes the key of each seat that signs here, since a name with a key here is never pinned to another. One that
    /// would be refused is found now, before anything is written or paid for.
    ///
    /// Returns those that the team's list gives. They are pinned, so that no teammate's seat of that name comes first.
    fn prepare_keys(&self, app: &App) -> Result<Vec<(String, PublicKey)>> {
        let (store, mut listed) = (&app.store, Vec::new());
        let attended = self.attended.iter().map(SeatName::as_str);
        for name in [self.me.as_str()].into_iter().chain(attended) {
            let key = store.keys.current(name)?.public;
            write::require_admitted(store, name, &key)?;
            if store.remote.is_some() && !self.is_withheld() {
                let accepted = store.require_team_accepts(name, &key, !app.offline);
                accepted.map_err(|error| match self.audience {
                    Audience::Usual => error.hint(Remedy::StartLocal),
                    _ => error,
                })?;
            }
            if store.trust.has_team() && store.trust.trusts(name, &key) {
                listed.push((name.to_owned(), key));
            }
        }
        Ok(listed)
    }

    fn header(&self, app: &App, slug: &Slug) -> Result<Header> {
        let mode = self.mode.unwrap_or_default();
        let title = self.title.as_deref().unwrap_or(title_of(&self.topic));
        if title.contains(['\n', '\t']) || title.contains(text::is_unprintable) {
            return Err(Error::refused(
                Code::Topic,
                "a title is one line, with no control characters",
            )
            .hint("put the rest in the brief"));
        }
        if !mode.is_structured() && (self.rounds.is_some() || self.deep || self.sealed) {
            return Err(
                Error::usage("the free mode has no rounds and no sealed openings")
                    .hint(Hint::ChooseStructuredMode),
            );
        }
        let format = Format::usual(mode);
        if self.parallel {
            require_parallel_format(format)?;
        }
        let participants: Vec<String> =
            [&self.me].into_iter().chain(&self.peers).cloned().collect();
        let mut extra = self.extra.clone();
        extra.extend(roles::header_fields(&self.roles, &participants)?);
        if self.parallel && mode != Mode::CodeReview {
            extra.push((PARALLEL.0.to_owned(), PARALLEL.1.to_owned()));
        }
        if self.revises_brief {
            extra.push((draft::REVISE.0.to_owned(), draft::REVISE.1.to_owned()));
        }
        if let Some(person) = app.store.config.user()? {
            extra.push((STARTED_BY.to_owned(), person));
        }
        if let Some(code) = &self.code {
            extra.extend(code.header_fields(mode)?);
        }
        Ok(Header {
            format,
            title: title.to_owned(),
            participants,
            initiator: self.me.clone(),
            created: system::timestamp(),
            slug: slug.to_owned(),
            mode,
            rounds: self.rounds.unwrap_or(mode.spec().default_rounds(self.deep)),
            sealed: self.sealed || mode.spec().always_seals_openings(),
            user: self.user.clone(),
            extra,
            ..Header::default()
        })
    }

    fn check_joins(&self, debate: &Snapshot, recorded_brief: Option<&str>) -> Result<()> {
        let (header, slug) = (debate.header(), debate.slug());
        let is_continued = self.continues(header);
        if self.needs_its_answer
            && !is_continued
            && debate.state().has_ended()
            && self.brief.as_deref() != recorded_brief
        {
            return Err(Error::refused(
                Code::Exists,
                format!("{slug} has ended already, on another question"),
            )
            .hint("choose another topic to start a new debate")
            .hint(Remedy::SeeHowItEnded(slug.clone())));
        }
        let refuse = |why: String| {
            let peers = header
                .participants
                .iter()
                .filter(|name| **name != self.me)
                .cloned()
                .collect();
            let error = Error::refused(Code::Exists, format!("{slug} exists already, {why}"))
                .hint("choose another topic to start a new debate");
            Err(match header.seat(&self.me) {
                Some(_) => error.hint(Hint::Join {
                    slug: slug.to_owned(),
                    me: self.me.clone(),
                    peers,
                }),
                None => error,
            })
        };
        let (mut ours, mut theirs) = (
            [&self.me]
                .into_iter()
                .chain(&self.peers)
                .collect::<Vec<_>>(),
            Vec::from_iter(&header.participants),
        );
        ours.sort_unstable();
        theirs.sort_unstable();
        if ours != theirs {
            return refuse(format!("with the seats {}", header.participants.join(", ")));
        }
        if self.mode.is_some_and(|mode| mode != header.mode) {
            return refuse(format!("in the {} mode", header.mode.word()));
        }
        if self.revises_brief
            && (!draft::is_required(header) || self.brief.as_deref() != recorded_brief)
        {
            return refuse("and does not revise this text".to_owned());
        }
        if is_continued {
            return Ok(());
        }
        if self
            .code
            .as_ref()
            .is_some_and(|code| code.differs_from(header, recorded_brief))
        {
            return refuse("about other code".to_owned());
        }
        if !header.is_called(title_of(&self.topic))
            && self.brief.is_some()
            && self.brief.as_deref() != recorded_brief
        {
            return refuse(format!("under the title \"{}\"", header.title));
        }
        Ok(())
    }

    /// Whether this is a change for a review that takes revisions.
    fn continues(&self, header: &Header) -> bool {
        self.change().is_some() && header.is_revisable() && header.has_diff()
    }

    /// Adds the change to the review, unless this only joins it. Returns why the revision is not delivered, if it is not.
    fn revise(&self, app: &App, history: &History, typed: Option<&str>) -> Result<Option<Error>> {
        let (Some(code), Some(change)) = (&self.code, self.change()) else {
            return Ok(None);
        };
        let (header, state) = (&history.header, &history.state);
        revise::require_same_scope(app, history, change)?;
        // Whoever joins may have an older checkout, which must not replace the change under review.
        let has_signed = state
            .binding(&self.me)
            .is_some_and(|binding| binding.has_signed);
        let was_started_here = projects::find(app.store.dir(), &header.id).is_some();
        if !(has_signed && (was_started_here || self.needs_its_answer)
            || was_started_here && state.has_openings())
        {
            if !revise::has_it(history, change) {
                app.store.notice(format!("you joined {}, which is about the change as its diff has it; your checkout differs", header.slug));
            }
            return Ok(None);
        }
        let revise = Revise {
            name: &self.me,
            base: &code.base,
            change,
            words: typed,
            may_publish: self.audience == Audience::Published,
        };
        let written = revise.run(app, history)?;
        remember_code(app, header, code)?;
        if written.is_none() {
            app.store.notice(format!(
                "nothing has changed since {} last saw this code",
                header.slug
            ));
        }
        Ok(written.and_then(|written| written.undelivered))
    }

    fn brief_move(&self) -> Move {
        Move {
            force: self.force,
            ..Move::new(
                Kind::Brief,
                &self.me,
                self.brief.clone().unwrap_or_default(),
            )
        }
    }
}

/// Format 1 does not record how much of the debate a move had seen.
pub fn require_parallel_format(format: Format) -> Result<()> {
    match format {
        Format::V1 => Err(Error::usage(
            "seats can think at once only in a structured mode, and not in format 1",
        )
        .hint(Remedy::RunInTurn)),
        _ => Ok(()),
    }
}

fn join(app: &App, start: &Start, typed: Option<&str>, added: &Additions) -> Result<Joined> {
    let (slug, format) = (
        slug_of(&start.topic)?,
        Format::usual(start.mode.unwrap_or_default()),
    );
    start.brief.iter().try_for_each(|brief| {
        check_body_within(brief, Kind::Brief.body_limit(format), start.force)
    })?;
    check_secrets(&start.topic, start.force).map_err(|error| error.hint("it is in the topic"))?;
    if start.audience == Audience::Published && app.store.remote.is_none() {
        return Err(sync::no_remote_to_publish_on(app));
    }
    if start.audience == Audience::Published && app.store.is_local(&slug) {
        app.require_online()?;
        sync::publish(app, &slug)?;
    }
    // A fetch would tell the remote the topic of a local debate. A list of its branches does not.
    let is_on_the_remote = || {
        let remote = app.store.remote_for(&slug).filter(|_| !app.offline);
        remote.is_some_and(|remote| {
            app.store
                .refs_on(remote, &slug)
                .is_ok_and(|refs| !refs.is_empty())
        })
    };
    let may_join = !start.is_withheld()
        || start.audience == Audience::Usual && !start.attends_all && is_on_the_remote();
    let fetched = if may_join { app.fetch(&slug) } else { Ok(()) };
    let unreached = match fetched {
        Err(error) if error.category == ErrorCategory::Invalid => return Err(error),
        fetched => fetched.err(),
    };
    let fetched_at = unreached.is_none().then(Instant::now);
    let known = app.find(&slug)?;
    if start.audience == Audience::Local && known.is_some() && !app.store.is_local(&slug) {
        let why = format!("{slug} exists already, and is not local");
        return Err(
            Error::refused(Code::Exists, why).hint("choose another topic to start a new debate")
        );
    }
    let is_pending = known.as_ref().is_none_or(Snapshot::is_undelivered);
    let begin = || delivery::begin(&app.store, &slug).map(|delivery| delivery.fetched(fetched_at));
    let (mut founded, mut undelivered) = (None, None);
    if known.is_none() {
        let mut header = start.header(app, &slug)?;
        header.keys = start.prepare_keys(app)?;
        let delivery = begin()?;
        let brief = start
            .brief
            .iter()
            .map(|brief| Block::bare(Kind::Brief, brief));
        founded = first_commit::found(app, header, &brief.collect::<Vec<_>>(), start.audience)?;
        undelivered = sending::send(app, delivery).err();
    } else if is_pending {
        let delivery = begin().map_err(|error| not_delivered(&slug, error));
        undelivered = delivery
            .and_then(|delivery| sending::send(app, delivery))
            .err();
    }
    if let Some(error) = unreached
        && !is_pending
    {
        app.store
            .notice(format!("answering from the local copy: {error}"));
    }
    // Another first commit may have won the race, and then we join that.
    let debate = app.local(&slug)?;
    let created = founded.as_ref() == Some(&debate.header().id);
    if created {
        projects::remember(app.store.dir(), &debate.header().id, &start.project(app))?;
        added.news.iter().for_each(|news| app.store.notice(news));
        start
            .code
            .iter()
            .try_for_each(|code| remember_code(app, debate.header(), code))?;
    } else if start.continues(debate.header()) {
        start.check_joins(&debate, None)?;
        note_ignored_settings(app, start, debate.header());
        app.store.keys.current(&start.me)?;
        undelivered = start
            .revise(app, &debate.history(&app.store)?, typed)?
            .or(undelivered);
    } else {
        let history = debate.history(&app.store)?;
        added.check_joins(debate.header())?;
        // The project and its decisions may have moved on since, and the question is still the same.
        let change = start.change();
        let asked = history
            .brief_text()
            .map(|brief| lineage::own_words(debate.header(), brief));
        let is_same = start.brief.is_some()
            && asked == Some(typed.unwrap_or_default().trim_end())
            && history.diff() == change.map(|change| change.diff.as_str());
        let recorded = if is_same {
            start.brief.as_deref()
        } else {
            history.brief_text()
        };
        start.check_joins(&debate, recorded)?;
        note_ignored_settings(app, start, debate.header());
        app.store.keys.current(&start.me)?;
        if start.brief.is_some() && start.brief.as_deref() != recorded {
            match sign(app, &slug, &start.brief_move()) {
                Ok(written) => undelivered = written.undelivered,
                Err(error) => app.store.notice(Notice::about(
                    "joined, but your brief was not recorded: ",
                    &error,
                )),
            }
        }
    }
    if let (Some(code), Some(Base::Commit(commit))) = (&start.code, Base::of(debate.header()))
        && code.base.word() == commit
        && !created
    {
        projects::remember(app.store.dir(), &commit, &code.directory)?;
    }
    destination::tell(app, &slug, !start.attends_all);
    Ok(Joined {
        debate: app.local(&slug)?,
        created,
        undelivered,
    })
}

/// So that citations can be checked, and a verdict compared with the code, from any directory.
fn remember_code(app: &App, header: &Header, code: &PinnedCode) -> Result<()> {
    if let Base::Commit(commit) = &code.base {
        projects::remember(app.store.dir(), commit, &code.directory)?;
    }
    let work_tree = code.change.as_ref().map(|change| &change.top);
    work_tree.map_or(Ok(()), |top| {
        projects::remember(app.store.dir(), &projects::work_tree_key(&header.id), top)
    })
}

fn note_ignored_settings(app: &App, start: &Start, header: &Header) {
    let differs = start.rounds.is_some_and(|rounds| rounds != header.rounds)
        || start.deep && header.rounds != header.mode.spec().default_rounds(true)
        || start.sealed && !header.sealed
        || start.user.is_some() && start.user != header.user;
    if differs {
        app.store.notice("you joined an existing debate, so its rounds, sealed openings and user stay as they were set when it started");
    }
    let roles = roles::header_fields(&start.roles, &header.participants);
    let has_them =
        roles.is_ok_and(|fields| fields.iter().all(|field| header.extra.contains(field)));
    if !has_them || start.parallel && !header.is_parallel() && !header.is_revisable() {
        app.store.notice(
            "you joined an existing debate, so it is too late to assign roles or make it parallel",
        );
    }
}
