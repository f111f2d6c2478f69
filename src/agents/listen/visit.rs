//! One debate as a listener serves it: nobody watches and nobody can be asked, so it reports, and keeps the account.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use serde::Serialize;

use super::budget::Budget;
use crate::agents::backends::Agent;
use crate::agents::backends::error::{AgentError, AgentErrorKind, RecoveryChoice};
use crate::agents::backends::usage::Usage;
use crate::agents::seating::seat::Occupant;
use crate::agents::session::host::Host;
use crate::app::App;
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::{History, Rule, Slug};
use crate::report::words;

#[derive(Debug, Clone, Copy, Serialize, schemars::JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ListenerEventKind {
    Signed,
    Skipped,
    /// A limit is reached.
    Stopped,
    Failed,
    Note,
}

pub struct ListenerEvent {
    pub slug: Slug,
    pub happening: ListenerEventKind,
    pub text: String,
    pub hints: Vec<Hint>,
}

impl ListenerEvent {
    pub fn new(slug: &Slug, happening: ListenerEventKind, text: String) -> Self {
        Self {
            slug: slug.to_owned(),
            happening,
            text,
            hints: Vec::new(),
        }
    }

    pub fn of_error(slug: &Slug, error: &Error) -> Self {
        let happening = match error.code {
            Code::MaxTurns | Code::MaxCost => ListenerEventKind::Stopped,
            _ => ListenerEventKind::Failed,
        };
        Self {
            hints: error.hints.clone(),
            ..Self::new(slug, happening, error.message.clone())
        }
    }
}

pub struct Visit<'a> {
    tell: &'a (dyn Fn(ListenerEvent) + Sync),
    budget: &'a Budget,
    seat: &'a str,
    slug: &'a Slug,
    id: String,
    /// The last block that needs no report.
    reported: AtomicU32,
    /// The next call is counted already.
    has_reserved: AtomicBool,
    /// A fetch has put another debate under this topic.
    is_replaced: AtomicBool,
}

impl<'a> Visit<'a> {
    pub fn new(
        tell: &'a (dyn Fn(ListenerEvent) + Sync),
        budget: &'a Budget,
        app: &App,
        seat: &'a str,
        slug: &'a Slug,
    ) -> Result<Self> {
        let debate = app.local(slug)?;
        let (header, trust) = (debate.header(), &app.store.trust);
        // The list may have changed while the debate was in the queue.
        if !(header.pinned(header.founder())).is_some_and(|key| trust.trusts(header.founder(), key))
        {
            return Err(Error::refused(
                Rule::Untrusted,
                "whoever started it is not on the trust list",
            ));
        }
        Ok(Self {
            tell,
            budget,
            seat,
            slug,
            id: header.id.clone(),
            reported: debate.state().blocks.into(),
            has_reserved: false.into(),
            is_replaced: false.into(),
        })
    }

    fn report(&self, happening: ListenerEventKind, text: String) {
        (self.tell)(ListenerEvent::new(self.slug, happening, text));
    }

    fn charge(&self, calls: i32, cost: f64) {
        if let Err(error) = self.budget.charge((self.slug, &self.id), calls, cost) {
            self.warn(&error);
        }
    }
}

impl Host for Visit<'_> {
    fn show(&self, history: &History) {
        self.is_replaced
            .store(history.header.id != self.id, Ordering::Relaxed);
        let reported = self.reported.swap(history.state.blocks, Ordering::Relaxed);
        let new = history.entries.iter().skip(reported as usize);
        for entry in new.filter(|entry| entry.author() == self.seat) {
            let text = format!("block {}, {}", entry.n, words::action(entry));
            self.report(ListenerEventKind::Signed, text);
        }
    }

    fn notice(&self, text: &str) {
        self.report(ListenerEventKind::Note, text.to_owned());
    }

    fn warn(&self, error: &Error) {
        self.notice(&error.message);
    }

    fn exhausted(&self) -> Option<(Code, String)> {
        if self.is_replaced.load(Ordering::Relaxed) {
            return Some((Code::Race, "another debate has taken this topic".to_owned()));
        }
        let reserved = self.budget.reserve((self.slug, &self.id));
        let refusal = reserved.unwrap_or_else(|error| {
            self.warn(&error);
            Some((error.code, "what it spends cannot be counted".to_owned()))
        });
        self.has_reserved
            .store(refusal.is_none(), Ordering::Relaxed);
        refusal
    }

    fn before_call(&self) {
        if !self.has_reserved.swap(false, Ordering::Relaxed) {
            self.charge(1, 0.0);
        }
    }

    fn after_call(&self, result: Result<&Usage, &AgentError>) {
        let reached_no_model = result.is_err_and(|AgentError { kind, .. }| {
            kind.is_transient()
                || matches!(
                    kind,
                    AgentErrorKind::NotInstalled | AgentErrorKind::NotLoggedIn
                )
        });
        let cost = result.unwrap_or_else(|agent_error| &agent_error.usage).cost;
        if reached_no_model || cost.is_some() {
            self.charge(-i32::from(reached_no_model), cost.unwrap_or(0.0));
        }
    }

    fn is_watching(&self) -> bool {
        false
    }

    fn busy(&self, _key: &str, _doing: Option<&str>) {}

    fn partial(&self, _key: &str, _text: &str) {}

    fn still_running(&self, _seat: &Occupant, _elapsed: Duration) -> RecoveryChoice {
        RecoveryChoice::Wait
    }

    fn after_failure(&self, _seat: &Occupant, _fault: &AgentError) -> Option<RecoveryChoice> {
        None
    }

    fn offer_stand_in(&self, _seat: &Occupant, _fault: &AgentError) -> Option<Agent> {
        None
    }

    fn get_answer(&self, _app: &App, _history: &History) -> Result<bool> {
        Ok(false)
    }
}
