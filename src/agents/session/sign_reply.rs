//! From a reply that was paid for to a signed turn. A reply that will not do is asked for again, once.

use super::conversation::{Conversation, RetryRequest};
use super::host::Host;
use super::memory::{Memory, Pending, moment};
use super::read_reply;
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::backends::usage::Usage;
use crate::app::signing::build_block::BuiltBlock;
use crate::app::signing::request::Move;
use crate::app::signing::sign::{rehearse, sign};
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, ErrorCategory, FieldError, Result};
use crate::moves::proofs::is_refuted;
use crate::prose::stated;
use crate::protocol::acts::{Act, Check};
use crate::protocol::frozen::text::count;
use crate::protocol::point::PointId;
use crate::protocol::{Attr, History, Kind, Rule, Slug, secrets};

const SHOWN_BYTES: usize = 4000;

pub struct Signing<'a> {
    pub app: &'a App,
    pub debate: &'a Snapshot,
    /// The debate now. In a parallel round, the conversation's history is an earlier one.
    pub latest: &'a History,
    pub conversation: &'a Conversation<'a>,
    pub memory: &'a mut Memory,
    /// Of the whole session.
    pub usage: &'a mut Usage,
}

enum Tried {
    Signed,
    /// The debate has moved on, so the reply no longer fits.
    Overtaken,
    Refused(String),
}

impl Signing<'_> {
    /// Returns whether a turn was signed, or how the agent failed to give one.
    pub fn sign_pending(&mut self) -> Result<Result<bool, AgentError>> {
        let Some(mut pending) = self.memory.pending.clone() else {
            return Ok(Ok(false));
        };
        self.tell_of_restart()?;
        if !pending.is_second {
            let retry = match self.shortfall(&pending) {
                Some(retry) => retry,
                None => match self.try_to_sign(&pending.text, &pending)? {
                    Tried::Refused(why) => RetryRequest {
                        why,
                        keeps_first: false,
                    },
                    tried => return self.finish(tried),
                },
            };
            if !pending.is_an_echo() {
                self.memory.note_stated(&pending.text);
            }
            match self.conversation.ask(self.memory, Some(&retry)) {
                Ok(usage) => self.usage.add(&usage),
                Err(agent_error)
                    if retry.keeps_first
                        && !matches!(agent_error.kind, AgentErrorKind::Abandoned(_)) =>
                {
                    self.notice(&format!(
                        "{}'s first reply stands, since the second call failed: {}",
                        self.name(),
                        agent_error.cause
                    ));
                    self.usage.add(&agent_error.usage);
                    pending.usage.add(&agent_error.usage);
                    return self.finish(self.try_to_sign(&pending.text, &pending)?);
                }
                Err(agent_error) => {
                    self.memory.unrecorded.add(&pending.usage);
                    return self.forget_pending().map(|()| Err(agent_error));
                }
            }
            pending = self.memory.pending.clone().unwrap_or_default();
            self.tell_of_restart()?;
        }
        let first = pending
            .first
            .as_ref()
            .filter(|first| self.is_worse_than(first, &pending));
        if first.is_some() {
            self.notice(&format!(
                "{}'s first reply stands, since the second was worse",
                self.name()
            ));
        }
        self.finish(self.try_to_sign(first.unwrap_or(&pending.text), &pending)?)
    }

    fn name(&self) -> &str {
        &self.memory.seat.name
    }

    fn notice(&self, text: &str) {
        self.conversation.host.notice(text);
    }

    /// What signing a reply would do. `None` if it would be refused.
    fn rehearse(&self, text: &str, pending: &Pending) -> Option<BuiltBlock> {
        let Snapshot::Signed(local) = self.debate else {
            return None;
        };
        rehearse(self.app, &local.head, &self.read(text, pending).ok()?).ok()
    }

    fn read(&self, text: &str, pending: &Pending) -> Result<Move> {
        let spoken = read_reply::read(text, pending, &self.memory.seat, self.conversation.history)?;
        self.require_stated_points(text, &spoken)?;
        if spoken.kind == Kind::Question && !self.conversation.may_ask {
            let why = "nobody is there to answer a question; make your move on what you know, and say what you assumed";
            return Err(Error::refused(Code::Move, why));
        }
        Ok(Move {
            moves_read: Some(self.latest.state.moves),
            project: self.memory.permissions.dir.clone(),
            prover: self.conversation.limits.prover.clone(),
            ..spoken
        })
    }

    /// The complaint about a typed reply that could be signed, but passes over a point, or has evidence that fails.
    fn shortfall(&self, pending: &Pending) -> Option<RetryRequest> {
        read_reply::verb(pending)?;
        let built = self.rehearse(&pending.text, pending)?;
        let (mut causes, mut why) = (Vec::new(), Vec::new());
        if !built.unanswered.is_empty() {
            let ids = PointId::list(built.unanswered);
            causes.push(format!("gives no verdict on {ids}"));
            why.push(format!(
                "it gives no verdict on {ids}; add one for each to `replies`, and keep the rest of the move"
            ));
        }
        if !built.unfound.is_empty() {
            causes.push(format!(
                "has {} not found",
                count(built.unfound.len(), "citation")
            ));
            why.push(format!(
                "{}\nCorrect each citation. If the code is not as you thought, take back what rested on it",
                FieldError::refusal(built.unfound)
            ));
        }
        if !built.unproved.is_empty() {
            causes.push(format!(
                "has {} that failed",
                count(built.unproved.len(), "proof")
            ));
            why.push(format!(
                "{}\nIf the script is at fault, correct it. If the code is not as you thought, take back what rested on it. \
                 Keep the proof of any point or verdict that you keep: its next result is signed, whatever it is",
                FieldError::refusal(built.unproved)
            ));
        }
        if causes.is_empty() {
            return None;
        }
        let (name, causes) = (self.name(), causes.join(" and "));
        self.notice(&format!("{name} is asked again, since its reply {causes}"));
        Some(RetryRequest {
            why: why.join("\n"),
            keeps_first: true,
        })
    }

    /// A second reply is worse if it cannot be signed, leaves more unanswered, or loses a point that the first raised.
    fn is_worse_than(&self, first: &str, second: &Pending) -> bool {
        let Some(first) = self.rehearse(first, second) else {
            return false;
        };
        let Some(second) = self.rehearse(&second.text, second) else {
            return true;
        };
        // A lesser point that rested on code that is not there, or that its own proof refuted, may well be dropped.
        let is_founded = |act: &&Act| {
            !is_refuted(act)
                && act
                    .cites()
                    .iter()
                    .all(|cite| cite.check != Some(Check::NotFound))
        };
        let [had, has] =
            [&first, &second].map(|built| built.block.acts.iter().filter(|act| act.takes_an_id()));
        let retracted = crate::protocol::block::retractions(&second.block.body).count();
        second.unanswered.len() > first.unanswered.len()
            || has.count() + retracted < had.filter(is_founded).count()
            || hides_a_refutation(&first.block.acts, &second.block.acts)
    }

    /// Refuses a reply that drops a grave point which the seat has stated, and does not retract it.
    fn require_stated_points(&self, text: &str, spoken: &Move) -> Result<()> {
        let lost = stated::not_kept(
            &self.memory.stated,
            &stated::grave_points(text),
            &spoken.body,
        );
        if lost.is_empty() {
            return Ok(());
        }
        let why = format!(
            "it neither keeps nor retracts what an earlier reply stated: {}",
            stated::list(&lost)
        );
        Err(Error::refused(Code::Move, why))
    }

    fn try_to_sign(&self, text: &str, pending: &Pending) -> Result<Tried> {
        let (name, history) = (self.name(), self.latest);
        let spoken = match &pending.unfinished {
            Some(why) => Err(Error::refused(Rule::Format, why)),
            None => self.read(text, pending),
        };
        match spoken.and_then(|spoken| sign(self.app, &history.header.slug, &spoken)) {
            Ok(written) if written.retry => Ok(Tried::Refused(
                "it only repeats the debate's last block".to_owned(),
            )),
            Ok(written) => {
                if let Some(error) = &written.undelivered {
                    self.notice(&format!(
                        "{name}'s turn is safe here, and not delivered yet: {error}"
                    ));
                }
                if !pending.usage.denied.is_empty() {
                    self.notice(&format!(
                        "{name} was denied these tools: {}",
                        pending.usage.denied.join(", ")
                    ));
                }
                Ok(Tried::Signed)
            }
            Err(error)
                if error.category == ErrorCategory::Refused && has_moved_on(self.app, history) =>
            {
                self.notice(&overtaken(name));
                Ok(Tried::Overtaken)
            }
            Err(error) if is_the_replys_fault(error.code) => {
                let shown = secrets::redact(text);
                let quoted: String = shown[..shown.floor_char_boundary(SHOWN_BYTES)]
                    .lines()
                    .map(|line| format!("\n  │ {line}"))
                    .collect();
                self.notice(&format!(
                    "{name}'s reply was not recorded, since {error}{}{quoted}",
                    if quoted.is_empty() { "" } else { ":" }
                ));
                Ok(Tried::Refused(error.message))
            }
            Err(error) => Err(error),
        }
    }

    fn finish(&mut self, tried: Tried) -> Result<Result<bool, AgentError>> {
        match (&tried, self.memory.pending.clone()) {
            (Tried::Signed, _) => self.memory.note_signed(),
            (Tried::Overtaken, Some(reply)) => self.memory.set_aside(reply),
            (Tried::Refused(_), Some(reply)) => {
                self.memory.unrecorded.add(&reply.usage);
                if !reply.is_an_echo() {
                    self.memory.note_stated(&reply.text);
                }
            }
            _ => {}
        }
        self.forget_pending()?;
        Ok(match tried {
            Tried::Signed => Ok(true),
            Tried::Overtaken => Ok(false),
            Tried::Refused(why) => Err(AgentError::new(
                AgentErrorKind::Malformed,
                &format!("two replies were refused: {why}"),
            )),
        })
    }

    fn forget_pending(&mut self) -> Result<()> {
        self.memory.pending = None;
        self.memory.save(self.app.store.dir(), self.debate.slug())
    }

    fn tell_of_restart(&mut self) -> Result<()> {
        if self.memory.restarted {
            let text = format!(
                "{}'s conversation had expired, so it started again from a compressed history.",
                self.name()
            );
            let restart = Move::new(Kind::Note, self.name(), text).with(Attr::Kind, "recovery");
            note(
                self.app,
                self.conversation.host,
                self.debate.slug(),
                restart,
            )?;
            self.memory.restarted = false;
        }
        Ok(())
    }
}

/// The second reply keeps a point or a verdict, and leaves out the proof that spoke against it.
fn hides_a_refutation(first: &[Act], second: &[Act]) -> bool {
    let is_kept_bare = |refuted: &Act| {
        let mut bare = second.iter().filter(|act| act.proof().is_none());
        bare.any(|kept| match (refuted, kept) {
            (Act::Point(refuted), Act::Point(kept)) => {
                (&kept.title, kept.amends) == (&refuted.title, refuted.amends)
            }
            (Act::Reply(refuted), Act::Reply(kept)) => {
                (kept.point, kept.verdict) == (refuted.point, refuted.verdict)
            }
            _ => false,
        })
    };
    first.iter().filter(|act| is_refuted(act)).any(is_kept_bare)
}

pub fn overtaken(name: &str) -> String {
    format!(
        "the debate moved on before {name}'s reply was signed; it is kept, and its next prompt quotes it"
    )
}

pub fn has_moved_on(app: &App, history: &History) -> bool {
    let now = app
        .local(&history.header.slug)
        .and_then(|debate| debate.history(&app.store));
    now.is_ok_and(|now| {
        moment(&now) != moment(history) || now.state.question != history.state.question
    })
}

/// Notes let the other side see why a seat is silent or different.
pub fn note(app: &App, host: &dyn Host, slug: &Slug, note: Move) -> Result<()> {
    let written = sign(
        app,
        slug,
        &Move {
            force: true,
            ..note
        },
    )?;
    written
        .undelivered
        .iter()
        .for_each(|error| host.warn(error));
    Ok(())
}

/// Whether a better reply would not meet this refusal.
fn is_the_replys_fault(code: Code) -> bool {
    use Rule::{Acceptance, Acts, Decision, Format, Limit, Rounds, Seal, Summary};
    match code {
        Code::Rule(rule) => matches!(
            rule,
            Acts | Format | Limit | Summary | Decision | Acceptance | Rounds | Seal
        ),
        _ => matches!(
            code,
            Code::Template | Code::Unclear | Code::Move | Code::Format1
        ),
    }
}
