//! One seat's conversation with its agent: resumed by id, retried at a rate limit, and started again once it has expired.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use super::attend::Limits;
use super::call::Call;
use super::fault::{Choice, Fault, Trouble};
use super::host::Host;
use super::prompt::{self, Briefing, Channel};
use super::seat::{Memory, Pending, moment};
use super::usage::Usage;
use crate::protocol::Record;
use crate::system::platform;

pub struct Conversation<'a> {
    pub store_dir: &'a Path,
    pub record: &'a Record,
    pub limits: &'a Limits,
    pub host: &'a dyn Host,
    pub few_turns_left: bool,
}

impl Conversation<'_> {
    /// Leaves a reply in `memory.pending`, on disk before this returns, so that no crash makes anyone pay for it twice.
    pub fn ask(&self, memory: &mut Memory, refusal: Option<&str>) -> Result<Usage, Fault> {
        let name = memory.seat.name.clone();
        let mut retries = 0;
        let answer = loop {
            self.host.busy(&name, Some(&format!("{name} is thinking")));
            let result = self.call(memory, refusal);
            self.host.busy(&name, None);
            match result {
                Ok(answer) => break answer,
                Err(fault) if fault.trouble == Trouble::Expired && memory.session.is_some() => {
                    (memory.session, memory.seen, memory.totals, memory.restarted) =
                        (None, None, Usage::default(), true);
                }
                Err(fault) if fault.trouble.is_transient() && retries < self.limits.retries => {
                    let pause =
                        self.limits.pauses.get(retries).or(self.limits.pauses.last()).copied().unwrap_or_default();
                    let pause = pause.max(fault.retry_after.unwrap_or_default().min(self.limits.call_timeout));
                    let what = if fault.trouble == Trouble::RateLimit { "a rate limit" } else { "a server error" };
                    self.host.notice(&format!("{name} hit {what}, and is tried again in {} s", pause.as_secs_f64()));
                    thread::sleep(pause);
                    retries += 1;
                }
                Err(fault) => return Err(fault),
            }
        };
        memory.seen = answer.session.as_ref().map(|_| self.record.state.blocks);
        memory.session = answer.session;
        // A refused reply was paid for too, and the turn that replaces it carries both.
        let mut usage =
            memory.pending.take().filter(|_| refusal.is_some()).map(|refused| refused.usage).unwrap_or_default();
        usage.add(&answer.usage);
        memory.pending = Some(Pending { moment: moment(self.record), text: answer.text, usage });
        if let Err(error) = memory.save(self.store_dir, &self.record.header.slug) {
            self.host.notice(&format!("{name}'s reply could not be saved for a resume: {error}"));
        }
        Ok(answer.usage)
    }

    fn call(&self, memory: &mut Memory, refusal: Option<&str>) -> Result<super::call::Answer, Fault> {
        let seat = &memory.seat;
        let briefing = Briefing {
            channel: Channel::Headless,
            seen: memory.seen,
            with_history: memory.seen.is_none(),
            web: memory.reach.web,
            stand_in: seat.stands_in_for.is_some(),
            attachments: memory.reach.attachments.clone(),
            few_turns_left: self.few_turns_left,
            refusal: refusal.map(str::to_owned),
        };
        let started = Instant::now();
        let progress = |text: &str| {
            self.host.partial(&seat.name, text);
            match self.host.still_running(seat, started.elapsed()) {
                Choice::Wait => Ok(()),
                choice => Err(Fault::new(Trouble::Abandoned(choice), "the user ended a slow call")),
            }
        };
        let call = Call {
            seat: &seat.name,
            model: seat.model(),
            effort: seat.effort.as_deref(),
            is_stand_in: seat.stands_in_for.is_some(),
            access: &self.limits.access,
            schema: None,
            reach: &memory.reach,
            prompt: &prompt::build(self.record, &seat.name, &briefing),
            session: memory.session.as_deref(),
            dir: &memory.reach.dir.clone().map_or_else(|| self.private_dir(&seat.name), Ok)?,
            timeout: self.limits.call_timeout,
            streams: self.host.is_watching(),
            progress: &progress,
            notice: &|text| self.host.notice(text),
        };
        seat.agent.call(&call, &mut memory.totals)
    }

    /// The same on every call, since Gemini resumes only from where it began; and outside any project, whose files agents look up to.
    fn private_dir(&self, name: &str) -> Result<PathBuf, Fault> {
        let dir = self.limits.private_root.join(format!("{}-{name}", self.record.header.id));
        let made = fs::create_dir_all(&dir).and_then(|()| platform::set_mode(&dir, 0o700));
        made.map(|()| dir.clone())
            .map_err(|error| Fault::new(Trouble::Other, &format!("its private directory could not be made: {error}")))
    }
}
