//! One seat's conversation with its agent: resumed by id, retried at a rate limit, and started again once it has expired.

use std::path::Path;
use std::thread;
use std::time::Instant;

use serde_json::Value;

use super::host::Host;
use super::memory::{self, Memory, Pending, moment};
use super::plan::Limits;
use super::{parallel, read_reply, workplace};
use crate::agents::backends::call::{AgentReply, Call};
use crate::agents::backends::error::{AgentError, AgentErrorKind, RecoveryChoice};
use crate::agents::backends::usage::Usage;
use crate::agents::prompt::proofs::Proving;
use crate::agents::prompt::{
    self, Again, Briefing, COMPRESSED_HISTORY_BYTES, Channel, Fence, Files, HISTORY_BYTES, Prompt,
    Recall, Scene,
};
use crate::app::proofs::Prover;
use crate::error::Notices;
use crate::moves::Verb;
use crate::moves::schema::{self, Moment};
use crate::protocol::format::v3::draft;
use crate::protocol::source::Base;
use crate::protocol::{Format, History, Standing};
use crate::review::diff;

/// With more live points than this, a schema does not list their ids.
const MOST_IDS_IN_A_SCHEMA: usize = 100;

/// More than any model writes in one reply. The grave points of a longer one are still listed.
const QUOTED_REPLY_BYTES: usize = 256 << 10;

pub struct Conversation<'a> {
    pub store_dir: &'a Path,
    pub history: &'a History,
    pub limits: &'a Limits,
    pub host: &'a dyn Host,
    pub notices: &'a Notices,
    pub few_turns_left: bool,
    pub is_parallel: bool,
    /// Somebody will answer a question to the user.
    pub may_ask: bool,
}

/// Why the agent is asked a second time.
pub struct RetryRequest {
    pub why: String,
    /// The first reply could be signed, should the second be worse.
    pub keeps_first: bool,
}

#[derive(Default)]
struct Schemas {
    strict: Option<Value>,
    /// Only the server knows how large its model is, so the backend chooses between the two.
    small: Option<Value>,
}

impl Conversation<'_> {
    /// Leaves a reply in `memory.pending`, on disk before this returns, so that no crash makes anyone pay for it twice.
    pub fn ask(
        &self,
        memory: &mut Memory,
        retry: Option<&RetryRequest>,
    ) -> Result<Usage, AgentError> {
        let (answer, tells, unfinished) = match self.call_with_patience(memory, retry) {
            Ok((answer, tells)) => {
                memory.shown = self.history.tip.clone();
                (memory.session, memory.overtaken) = (answer.session.clone(), None);
                (answer, tells, None)
            }
            Err(agent_error)
                if retry.is_none()
                    && matches!(
                        agent_error.kind,
                        AgentErrorKind::CutOff | AgentErrorKind::OnlyReasoning
                    ) =>
            {
                let why = format!(
                    "{}; send a shorter reply, and think less before it",
                    agent_error.cause
                );
                (
                    AgentReply {
                        usage: *agent_error.usage,
                        ..AgentReply::default()
                    },
                    Vec::new(),
                    Some(why),
                )
            }
            Err(agent_error) => return Err(agent_error),
        };
        // A refused reply was paid for too, and the turn that replaces it carries both.
        let before = match memory.pending.take() {
            Some(pending) if retry.is_some() => pending,
            _ => Default::default(),
        };
        let mut usage = before.usage;
        usage.add(&std::mem::take(&mut memory.unrecorded));
        usage.add(&answer.usage);
        let first = retry.filter(|retry| retry.keeps_first).map(|_| before.text);
        let (moment, is_second) = (moment(self.history), retry.is_some());
        memory.pending = Some(Pending {
            moment,
            text: answer.text,
            usage,
            tells,
            unfinished,
            is_second,
            first,
            signed_before: Some(memory::replies_of(self.history, &memory.seat.name).count()),
        });
        if let Err(error) = memory.save(self.store_dir, &self.history.header.slug) {
            self.host.notice(&format!(
                "{}'s reply could not be saved for a resume: {error}",
                memory.seat.name
            ));
        }
        Ok(answer.usage)
    }

    /// Tries again for as long as a fault has a cure of its own.
    fn call_with_patience(
        &self,
        memory: &mut Memory,
        retry: Option<&RetryRequest>,
    ) -> Result<(AgentReply, Vec<String>), AgentError> {
        let name = memory.seat.name.clone();
        let (mut retries, mut budgets) = (0, &HISTORY_BYTES[..]);
        // What the calls that failed have cost.
        let (mut spent, mut paid_failures) = (Usage::default(), 0);
        let fence = Fence::for_seat(self.store_dir, &self.history.header, &name);
        loop {
            if memory.restarted && budgets.len() > COMPRESSED_HISTORY_BYTES.len() {
                budgets = COMPRESSED_HISTORY_BYTES;
            }
            let scene = self.scene(memory);
            let prompt = prompt::build(&scene, &self.briefing(memory, retry, budgets[0])?, &fence);
            let mut schemas = self.schemas(memory, &scene, retry);
            if self.limits.prover.is_some() && Prover::fits(&self.history.header) {
                schemas.strict.iter_mut().for_each(schema::allow_proofs);
            }
            self.host.busy(&name, Some(&format!("{name} is thinking")));
            self.host.before_call();
            let result = self.call(memory, &prompt, &schemas);
            self.host
                .after_call(result.as_ref().map(|answer| &answer.usage));
            self.host.busy(&name, None);
            let agent_error = match result {
                Ok(mut answer) => {
                    spent.add(&answer.usage);
                    answer.usage = spent;
                    return Ok((answer, prompt.tells));
                }
                Err(agent_error) => agent_error,
            };
            // What broke a paid call, such as a gateway's time limit, is likely to break the next one too.
            paid_failures += usize::from(agent_error.was_paid_for);
            let may_retry = retries < self.limits.retries && paid_failures < 2;
            spent.add(&agent_error.usage);
            let history_bytes: usize = scene.earlier.iter().map(|shown| shown.text.len()).sum();
            let shorter = budgets
                .iter()
                .skip(1)
                .position(|budget| *budget < history_bytes);
            match (agent_error.kind, shorter) {
                (AgentErrorKind::Expired | AgentErrorKind::TooLong, _)
                    if memory.session.is_some() =>
                {
                    memory.forget_session();
                    memory.restarted = true;
                }
                (AgentErrorKind::TooLong, Some(next)) => {
                    self.host.notice(&format!(
                        "the prompt is too long for {name}'s model, so its history is shortened"
                    ));
                    budgets = &budgets[next + 1..];
                }
                (kind, _) if kind.is_transient() && may_retry => {
                    self.pause(&name, &agent_error, retries);
                    retries += 1;
                }
                _ => return Err(agent_error.with_usage(spent)),
            }
        }
    }

    fn scene(&self, memory: &Memory) -> Scene {
        let (name, recall) = (&memory.seat.name, memory.recall_of(self.history));
        let is_ahead = self.history.state.standing(name) == Standing::PeerTurn;
        let mut scene = match is_ahead {
            true => Scene::of_history(&parallel::as_if_due(self.history, name), name, recall),
            false => Scene::of_history(self.history, name, recall),
        };
        scene.options.moves.retain(|verb| match verb {
            // A conclusion must have seen every move before it, and this one is written before some of them.
            Verb::Summarize | Verb::Decide => !is_ahead,
            Verb::Ask => self.may_ask,
            _ => true,
        });
        scene
    }

    fn pause(&self, name: &str, agent_error: &AgentError, retries: usize) {
        let pause = self
            .limits
            .pauses
            .get(retries)
            .or(self.limits.pauses.last())
            .copied()
            .unwrap_or_default();
        let pause = pause.max(
            agent_error
                .retry_after
                .unwrap_or_default()
                .min(self.limits.call_timeout),
        );
        let what = if agent_error.kind == AgentErrorKind::RateLimit {
            "a rate limit"
        } else {
            "a server error"
        };
        self.host.notice(&format!(
            "{name} hit {what}, and is tried again in {} s",
            pause.as_secs_f64()
        ));
        thread::sleep(pause);
    }

    fn briefing(
        &self,
        memory: &Memory,
        retry: Option<&RetryRequest>,
        history_bytes: usize,
    ) -> Result<Briefing, AgentError> {
        let (can, permissions) = (memory.seat.agent.abilities(), &memory.permissions);
        let has_forgotten = matches!(memory.recall_of(self.history), Recall::Nothing);
        let backend = memory.seat.agent.backend();
        let files = match backend.opens_attachments(permissions) {
            true => Files::Paths(permissions.attachments.clone()),
            // Its session has their text already.
            false if !has_forgotten => Files::Texts(Vec::new()),
            false => Files::Texts(
                permissions
                    .attached_texts()
                    .map_err(|error| AgentError::new(AgentErrorKind::Other, &error.message))?,
            ),
        };
        let reply = memory
            .pending
            .as_ref()
            .filter(|pending| has_forgotten && !pending.text.is_empty());
        let quoted =
            |text: &String| text[..text.floor_char_boundary(QUOTED_REPLY_BYTES)].to_owned();
        let reply = reply
            .filter(|pending| !pending.is_an_echo())
            .map(|pending| quoted(&pending.text));
        Ok(Briefing {
            channel: Channel::Headless {
                has_tools: can.has_tools,
                enforces_schema: can.enforces_schema,
            },
            history_bytes,
            web: permissions.web,
            in_project: permissions.dir.is_some() && backend.reads_files(permissions),
            in_copy: permissions.copies_reviewed_code && self.history.header.has_diff(),
            stand_in: memory.seat.stands_in_for.is_some(),
            may_ask: self.may_ask,
            files,
            few_turns_left: self.few_turns_left,
            is_parallel: self.is_parallel && !self.history.header.is_revisable(),
            overtaken: memory.overtaken.as_ref().map(quoted),
            stated: memory.stated.clone(),
            proving: (self.limits.prover.as_ref()).and_then(|prover| {
                Proving::of(prover, self.history, &memory.seat.name, self.notices)
            }),
            again: retry.map(|retry| Again {
                why: retry.why.clone(),
                reply,
            }),
        })
    }

    /// The schema is the same on every call, since a server's cache begins with it. A small model's is only a grammar.
    fn schemas(&self, memory: &Memory, scene: &Scene, retry: Option<&RetryRequest>) -> Schemas {
        let (header, can) = (&self.history.header, memory.seat.agent.abilities());
        if header.format == Format::V1 && header.mode.is_structured() {
            return Schemas::default();
        }
        let seat = header.seat(&memory.seat.name).unwrap_or(0);
        let (mut live, mut waiting) = (Vec::new(), Vec::new());
        let mut revised_at = 0;
        if let Some(typed) = &self.history.state.typed {
            revised_at = typed.tally.revised_at;
            for (place, mark) in typed.tally.marks().iter().enumerate() {
                if typed.tally.stands(place) || mark.is_left_to(seat) || mark.status.is_set_aside()
                {
                    live.push(mark);
                }
                if typed.wants_verdict(place, seat) {
                    waiting.push(mark.id);
                }
            }
        }
        let strict = Some(schema::for_a_debate(header, self.may_ask));
        let is_too_wide = live.len() > MOST_IDS_IN_A_SCHEMA || draft::is_required(header);
        if can.remembers || !can.enforces_schema || is_too_wide {
            return Schemas {
                strict,
                small: None,
            };
        }
        // A second reply is held to a post or an objection that the first one chose. Any other move would lose the
        // points that came with it, and those may be what the model meant.
        let chosen = retry
            .and(memory.pending.as_ref())
            .and_then(read_reply::verb);
        let chosen = chosen
            .filter(|verb| scene.options.may(*verb) && matches!(verb, Verb::Post | Verb::Object));
        let verbs = chosen.map_or(scene.options.moves.clone(), |verb| vec![verb]);
        let files = Base::of(header).map(|_| self.changed_files());
        let moment = Moment {
            files: files.as_deref(),
            verbs: &verbs,
            seat,
            points: &live,
            waiting: &waiting,
            revised_at,
            merges_at_any_rating: header.format >= Format::V3,
        };
        Schemas {
            strict,
            small: Some(schema::for_a_small_model(header.mode, &moment)),
        }
    }

    fn changed_files(&self) -> Vec<String> {
        let files = diff::parse(self.history.diff().unwrap_or_default());
        let shown = files.into_iter().filter(|file| !file.hunks.is_empty());
        shown.filter_map(|file| file.new).collect()
    }

    fn call(
        &self,
        memory: &mut Memory,
        prompt: &Prompt,
        schemas: &Schemas,
    ) -> Result<AgentReply, AgentError> {
        let seat = &memory.seat;
        let started = Instant::now();
        let progress = |text: &str| {
            self.host.partial(&seat.name, text);
            match self.host.still_running(seat, started.elapsed()) {
                RecoveryChoice::Wait => Ok(()),
                choice => Err(AgentError::new(
                    AgentErrorKind::Abandoned(choice),
                    "the user ended a slow call",
                )),
            }
        };
        let (permissions, dir) = workplace::prepare(
            &self.limits.private_root,
            self.history,
            &seat.name,
            &memory.permissions,
        )
        .map_err(|error| {
            AgentError::new(
                AgentErrorKind::Other,
                &format!("its directory could not be prepared: {}", error.message),
            )
        })?;
        let cell = seat
            .agent
            .confined_program(&permissions)
            .map(|program| self.limits.sandbox_paths.cell(program, &permissions, &dir))
            .transpose()?;
        let call = Call {
            seat: &seat.name,
            model: seat.model(),
            effort: seat.effort.as_deref(),
            max_tokens: seat.max_tokens,
            route: seat.route(&self.limits.access),
            own_key_variables: seat.agent.programs_key_variables(),
            schema: schemas.strict.as_ref(),
            small_schema: schemas.small.as_ref(),
            permissions: &permissions,
            prompt: &prompt.text,
            stable_ends: &prompt.stable_ends,
            session: memory.session.as_deref(),
            dir: &dir,
            cell: cell.as_ref(),
            timeout: self.limits.call_timeout,
            streams: self.host.is_watching(),
            progress: &progress,
            notice: &|text| self.host.notice(text),
        };
        seat.agent.call(&call, &mut memory.totals)
    }
}
