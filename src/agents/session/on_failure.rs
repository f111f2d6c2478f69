//! What is done when a seat's agent fails or must stop, and how the other seats are told.

use std::thread;

use super::host::Host;
use super::memory::Memory;
use super::plan::Plan;
use super::sign_reply;
use crate::agents::backends::error::{Fault, Recourse, Trouble};
use crate::agents::seating::seat::Occupant;
use crate::app::App;
use crate::app::people::answer::Answer;
use crate::app::signing::request::Move;
use crate::app::signing::sign::sign;
use crate::error::{Code, Error, Failure, Result};
use crate::protocol::{Attr, Kind};

pub struct Setbacks<'a> {
    pub app: &'a App,
    pub plan: &'a Plan,
    pub host: &'a dyn Host,
    pub slug: &'a str,
}

impl Setbacks<'_> {
    pub fn handle(&self, memory: &mut Memory, fault: &Fault) -> Result<()> {
        let seat = memory.seat.clone();
        if matches!(fault.trouble, Trouble::NotInstalled | Trouble::NotLoggedIn) {
            let planned = self
                .plan
                .stand_in
                .clone()
                .filter(|agent| *agent != seat.agent);
            if let Some(agent) = planned.or_else(|| self.host.offer_stand_in(&seat, fault)) {
                let text = format!(
                    "{} is not available ({}). A stand-in, {}, argues the opposing view in its place.",
                    seat.agent.label(),
                    fault.cause,
                    agent.label()
                );
                self.note(&seat.name, "stand-in", &text)?;
                memory.forget_session();
                (memory.seat, memory.pending) = (seat.with_stand_in(agent), None);
                return memory.save(self.app.store.dir(), self.slug);
            }
        }
        let choice = if let Trouble::Abandoned(choice) = fault.trouble {
            Some(choice)
        } else {
            self.host.after_failure(&seat, fault)
        };
        match choice {
            Some(Recourse::Retry) => Ok(()),
            Some(Recourse::Wait) => {
                thread::sleep(self.plan.limits.pauses.last().copied().unwrap_or_default() * 2);
                Ok(())
            }
            Some(Recourse::Drop) => self.go_on_without(&seat.name, fault),
            Some(Recourse::Stop) | None => {
                self.note(
                    &seat.name,
                    "failure",
                    &format!(
                        "{} is silent because its agent failed: {}",
                        seat.name, fault.cause
                    ),
                )?;
                let resume = (!self.plan.leaves_when_idle)
                    .then(|| format!("`{}` goes on from here", self.plan.resume));
                Err(resume.into_iter().fold(failure(&seat, fault), Error::hint))
            }
        }
    }

    fn go_on_without(&self, name: &str, fault: &Fault) -> Result<()> {
        let question = format!(
            "{name}'s agent failed: {}\n\nShould the debate go on without it?",
            fault.cause
        );
        let asked = sign(
            self.app,
            self.slug,
            &Move {
                force: true,
                ..Move::new(Kind::Question, name, question)
            },
        )?;
        Answer {
            topic: self.slug,
            drop: Some(name),
            shown: asked.commit,
            ..Answer::default()
        }
        .run(self.app)
        .map(drop)
    }

    pub fn note(&self, name: &str, kind: &str, text: &str) -> Result<()> {
        if self.plan.leaves_when_idle {
            // A caller that tries again and again must not say so each time.
            let history = self.app.local(self.slug)?.history(&self.app.store)?;
            let mut asides = history
                .entries
                .iter()
                .rev()
                .take_while(|entry| entry.kind().is_aside());
            if asides
                .any(|entry| entry.author() == name && entry.block.attr(Attr::Kind) == Some(kind))
            {
                return Ok(());
            }
        }
        sign_reply::note(
            self.app,
            self.host,
            self.slug,
            Move::new(Kind::Note, name, text).with(Attr::Kind, kind),
        )
    }
}

pub fn failure(seat: &Occupant, fault: &Fault) -> Error {
    let error = Error::new(
        Failure::Agent,
        Code::Agent,
        format!("the agent in {}'s seat failed: {}", seat.name, fault.cause),
    );
    let error = seat
        .agent
        .remedy(fault)
        .into_iter()
        .fold(error, Error::flag_hint);
    match fault.trouble {
        Trouble::NotInstalled | Trouble::NotLoggedIn => error.flag_hint(
            "or add `--stand-in AGENT`: another agent then argues the opposing view, labelled as a stand-in",
        ),
        Trouble::TimedOut => error.flag_hint("--call-timeout allows more time"),
        _ => error,
    }
}
