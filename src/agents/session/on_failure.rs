//! What is done when a seat's agent fails or must stop, and how the other seats are told.

use std::thread;

use super::host::Host;
use super::memory::Memory;
use super::plan::Plan;
use super::sign_reply;
use crate::agents::backends::error::{AgentError, AgentErrorKind, RecoveryChoice};
use crate::agents::seating::seat::Occupant;
use crate::app::App;
use crate::app::people::answer::Answer;
use crate::app::signing::request::Move;
use crate::app::signing::sign::sign;
use crate::error::{Code, Error, ErrorCategory, Remedy, Result};
use crate::protocol::{Attr, Kind, Slug};

pub struct FailureHandler<'a> {
    pub app: &'a App,
    pub plan: &'a Plan,
    pub host: &'a dyn Host,
    pub slug: &'a Slug,
}

impl FailureHandler<'_> {
    pub fn handle(&self, memory: &mut Memory, agent_error: &AgentError) -> Result<()> {
        let seat = memory.seat.clone();
        memory.unrecorded.add(&agent_error.usage);
        if matches!(
            agent_error.kind,
            AgentErrorKind::NotInstalled | AgentErrorKind::NotLoggedIn
        ) {
            let planned = self
                .plan
                .stand_in
                .clone()
                .filter(|agent| *agent != seat.agent);
            if let Some(agent) = planned.or_else(|| self.host.offer_stand_in(&seat, agent_error)) {
                let text = format!(
                    "{} is not available ({}). A stand-in, {}, argues the opposing view in its place.",
                    seat.agent.label(),
                    agent_error.cause,
                    agent.label()
                );
                self.note(&seat.name, "stand-in", &text)?;
                memory.forget_session();
                (memory.seat, memory.pending) = (seat.with_stand_in(agent), None);
                return memory.save(self.app.store.dir(), self.slug);
            }
        }
        let choice = if let AgentErrorKind::Abandoned(choice) = agent_error.kind {
            Some(choice)
        } else {
            self.host.after_failure(&seat, agent_error)
        };
        match choice {
            Some(RecoveryChoice::Retry) => Ok(()),
            Some(RecoveryChoice::Wait) => {
                thread::sleep(self.plan.limits.pauses.last().copied().unwrap_or_default() * 2);
                Ok(())
            }
            Some(RecoveryChoice::Drop) => self.go_on_without(memory, agent_error),
            Some(RecoveryChoice::Stop) | None => {
                let text = format!(
                    "{} is silent because its agent failed: {}",
                    seat.name, agent_error.cause
                );
                if !self.has_said(&seat.name, "failure")? {
                    let note = Move::new(Kind::Note, &seat.name, text).with(Attr::Kind, "failure");
                    sign_reply::note(self.app, self.host, self.slug, with_usage(note, memory))?;
                }
                memory.save(self.app.store.dir(), self.slug)?;
                let resume = (!self.plan.leaves_when_idle)
                    .then(|| format!("`{}` goes on from here", self.plan.resume));
                let mut error = failure(&seat, agent_error);
                if agent_error.kind == AgentErrorKind::TooLong
                    && self.app.local(self.slug)?.header().has_diff()
                {
                    error.message += &format!("; the diff is too large for {}'s model", seat.name);
                    error = error.hint(Remedy::ReviewInParts);
                }
                Err(resume.into_iter().fold(error, Error::hint))
            }
        }
    }

    fn go_on_without(&self, memory: &mut Memory, agent_error: &AgentError) -> Result<()> {
        let name = &memory.seat.name.clone();
        let question = format!(
            "{name}'s agent failed: {}\n\nShould the debate go on without it?",
            agent_error.cause
        );
        let asked = sign(
            self.app,
            self.slug,
            &Move {
                force: true,
                ..with_usage(Move::new(Kind::Question, name, question), memory)
            },
        )?;
        memory.save(self.app.store.dir(), self.slug)?;
        Answer {
            topic: self.slug,
            drop: Some(name),
            shown: asked.commit,
            ..Answer::default()
        }
        .run(self.app)
        .map(drop)
    }

    /// A caller that tries again and again must not say the same each time.
    fn has_said(&self, name: &str, kind: &str) -> Result<bool> {
        if !self.plan.leaves_when_idle {
            return Ok(false);
        }
        let history = self.app.local(self.slug)?.history(&self.app.store)?;
        let latest = history.entries.iter().rev();
        Ok(latest
            .take_while(|entry| entry.kind().is_aside())
            .any(|entry| entry.author() == name && entry.block.attr(Attr::Kind) == Some(kind)))
    }

    pub fn note(&self, name: &str, kind: &str, text: &str) -> Result<()> {
        if self.has_said(name, kind)? {
            return Ok(());
        }
        sign_reply::note(
            self.app,
            self.host,
            self.slug,
            Move::new(Kind::Note, name, text).with(Attr::Kind, kind),
        )
    }
}

/// A call that failed is on the bill too.
fn with_usage(mut block: Move, memory: &mut Memory) -> Move {
    let usage = std::mem::take(&mut memory.unrecorded);
    block.attrs.extend(usage.attributes(false));
    block
}

pub fn failure(seat: &Occupant, agent_error: &AgentError) -> Error {
    let error = Error::new(
        ErrorCategory::Agent,
        Code::Agent,
        format!(
            "the agent in {}'s seat failed: {}",
            seat.name, agent_error.cause
        ),
    );
    let error = seat
        .agent
        .remedy(agent_error)
        .into_iter()
        .fold(error, Error::terminal_hint);
    match agent_error.kind {
        AgentErrorKind::NotInstalled | AgentErrorKind::NotLoggedIn => {
            error.hint(Remedy::UseStandIn)
        }
        AgentErrorKind::TimedOut => error.hint(Remedy::AllowMoreTime),
        _ => error,
    }
}
