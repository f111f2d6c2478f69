//! A guest's review of the conclusion.

use crate::app::drafts::keeping;
use crate::app::names::name_of;
use crate::app::shown::{self, Pin};
use crate::app::signing::request::{BARE_APPROVAL, Move};
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, Freshness};
use crate::error::{Error, Hint, Result};
use crate::identity::Signer;
use crate::protocol::Rule;
use crate::protocol::action::Judgement;
use crate::protocol::frozen::{markdown, text, wording};
use crate::protocol::{Attr, Entry, History, Kind};

const REPEATED_COLUMNS: usize = 400;

pub struct Review<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    pub judgement: Judgement,
    pub text: Option<&'a str>,
    pub line: Option<usize>,
    /// The revision that the person read; by default the one that this machine has.
    pub on: Option<Pin>,
    pub force: bool,
}

/// A request for changes with no text of its own stands on the guest's comments on the conclusion.
fn request_by_comments(history: &History, name: &str) -> Option<String> {
    let on = history.state.conclusion.as_ref()?.n;
    let is_comment = |entry: &&Entry| {
        entry.kind() == Kind::Review
            && entry.author() == name
            && entry.block.number(Attr::On) == Some(on)
            && entry.block.attr(Attr::Verdict) == Some(Judgement::Comment.word())
    };
    let bullet = |entry: &Entry| {
        let place = match entry.block.number(Attr::Line) {
            Some(line) => format!("Block {}, on line {line}", entry.n),
            None => format!("Block {}", entry.n),
        };
        let said = text::cut(&markdown::one_line(&entry.block.body), REPEATED_COLUMNS);
        format!("\n- {place}: {}", markdown::inline(&said))
    };
    let bullets: String = history
        .entries
        .iter()
        .filter(is_comment)
        .map(bullet)
        .collect();
    (!bullets.is_empty()).then(|| format!("See my comments.\n{bullets}"))
}

impl Review<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let name = keeping(&app.store.config, self.text, || name_of(self.name))?;
        let is_an_agent = |signer: Signer| app.store.trust.is_a_seats(&name, &signer.public);
        if self.judgement == Judgement::Approve && app.store.keys.all(&name).any(is_an_agent) {
            let why =
                format!("the team's trust list has {name} as a seat, and only a person approves");
            return Err(Error::refused(Rule::Review, why).hint("ask a person to review it"));
        }
        let body = match (self.text, self.judgement) {
            (Some(text), _) => Some(text.to_owned()),
            (None, Judgement::Approve) => Some(BARE_APPROVAL.to_owned()),
            (None, Judgement::Changes) => {
                let known = app.open(self.topic, Freshness::Known)?;
                request_by_comments(&known.history(&app.store)?, &name)
            }
            (None, Judgement::Comment) => None,
        };
        let body = body
            .ok_or_else(|| Error::usage("this review needs a text").hint(Hint::GiveReviewText))?;
        let loose = Move {
            force: self.force,
            pin: self.on.clone(),
            held: shown::held(app, self.topic),
            ..Move::new(Kind::Review, &name, body)
        };
        let pinned = self.pinned(
            app,
            loose.clone().with(Attr::Verdict, self.judgement.word()),
        );
        sign(
            app,
            self.topic,
            &pinned.map_err(|error| loose.keep(&app.store.drafts, self.topic, error))?,
        )
    }

    /// Ties it to the revision that this machine showed, so that a fetch cannot move it to one that nobody read.
    fn pinned(&self, app: &App, spoken: Move) -> Result<Move> {
        let mut known = app
            .open(self.topic, Freshness::Known)?
            .history(&app.store)?;
        let is_unknown = matches!(&self.on, Some(Pin::Commit(commit))
            if shown::history_at(app, &known.header.slug, commit).is_none());
        if known.state.conclusion.is_none() || is_unknown {
            known = app.read_history(self.topic)?;
        }
        let standing = known
            .state
            .conclusion
            .as_ref()
            .map(|conclusion| conclusion.n);
        let named = match &self.on {
            Some(Pin::Block(number)) => number.parse().ok(),
            _ => None,
        };
        let Some(on) = named.or(standing) else {
            return Ok(spoken);
        };
        let spoken = spoken.with(Attr::On, on);
        let (Some(line), Some(entry)) = (self.line, known.entry(on)) else {
            return Ok(spoken);
        };
        if known.header.is_revisable() {
            return Err(Error::usage(
                "a code review has no summary, and so no lines to comment on",
            )
            .hint("name the finding by its id in your text"));
        }
        let lines = wording::conclusion_text(&entry.block).lines().count();
        if !(1..=lines).contains(&line) {
            return Err(Error::usage(format!(
                "the conclusion has lines 1 to {lines}, and no line {line}"
            ))
            .hint(format!(
                "`debate review {}` shows it with line numbers",
                known.header.slug
            )));
        }
        Ok(spoken.with(Attr::Line, line))
    }
}
