//! The loop behind `attend` and `run`: wait, prompt, call, check, record, until the debate ends.

use std::thread;

use super::conversation::Conversation;
use super::host::Host;
use super::memory::Memory;
use super::on_failure::FailureHandler;
use super::parallel::{self, RoundStart};
use super::plan::Plan;
use super::sign_reply::{self, Signing};
use super::workplace;
use crate::agents::backends::error::AgentError;
use crate::agents::backends::usage::Usage;
use crate::agents::prompt::legal_moves::LegalMoves;
use crate::app::debate::import::Import;
use crate::app::debate::points::AskPoints;
use crate::app::debate::start::require_parallel_format;
use crate::app::debate::turn::ReadTurn;
use crate::app::debate::wait;
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, ErrorCategory, Remedy, Result};
use crate::moves::Verb;
use crate::protocol::frozen::text::count;
use crate::protocol::{History, Rule, Slug, Standing};
use crate::store::write;
use crate::system::files::Lock;

/// A free debate has no cap on rounds, so its loop needs one.
pub const FREE_TURNS_PER_SEAT: u32 = 10;

pub struct Attended {
    pub history: History,
    pub turns: u32,
    pub usage: Usage,
    /// The debate has ended here, but the remote could not be told.
    pub undelivered: Option<Error>,
}

pub fn attend(app: &App, topic: &str, plan: &Plan, host: &dyn Host) -> Result<Attended> {
    let debate = signed_debate(app, topic, &plan.seats[0].name)?;
    if plan.parallel {
        require_parallel_format(debate.header().format)?;
    }
    let _locks = plan
        .seats
        .iter()
        .map(|seat| claim(app, &debate, &seat.name))
        .collect::<Result<Vec<_>>>()?;
    let recall = |seat| Memory::recall(app.store.dir(), debate.header(), seat, &plan.permissions);
    let memories: Vec<Memory> = plan.seats.iter().map(recall).collect();
    memories
        .iter()
        .try_for_each(|memory| memory.save(app.store.dir(), debate.slug()))?;
    let default_turns = (!debate.header().mode.is_structured() && !plan.leaves_when_idle)
        .then_some(FREE_TURNS_PER_SEAT * plan.seats.len() as u32);
    let max_turns = plan.limits.max_turns.or(default_turns);
    let slug = debate.slug().to_owned();
    let mut session = Session {
        app,
        plan,
        host,
        slug: &slug,
        failures: FailureHandler {
            app,
            plan,
            host,
            slug: &slug,
        },
        memories,
        max_turns,
        // `parallel` knows which turns of a review are composed at once.
        is_parallel: plan.parallel
            || debate.header().is_parallel()
            || debate.header().is_revisable(),
        turns: 0,
        usage: Usage::default(),
    };
    let header = debate.header().clone();
    let history = session.run(debate);
    if plan.permissions.copies_reviewed_code {
        for seat in &plan.seats {
            workplace::remove_copy(&plan.limits.private_root, &header, &seat.name)?;
        }
    }
    let history = history?;
    let undelivered = (history.state.has_ended() && app.local(&slug)?.has_undelivered_end()).then(|| {
        let why = format!("{slug} has ended here, but the remote was not reached, so its conclusion does not count yet");
        Error::new(ErrorCategory::Remote, Code::Undelivered, why).hint(format!("`debate sync {slug}` delivers it"))
    });
    Ok(Attended {
        undelivered,
        history,
        turns: session.turns,
        usage: session.usage,
    })
}

/// A transcript of the shell tool is imported first, since a seat's memory goes by the debate's id.
fn signed_debate(app: &App, topic: &str, name: &str) -> Result<Snapshot> {
    let turn_info = ReadTurn { topic, name }.run(app)?;
    match turn_info.debate {
        Snapshot::Unsigned { path, history } => Ok(Import {
            file: &path,
            name,
            topic: Some(&history.header.slug),
            seats: &[],
            force: true,
        }
        .run(app)?
        .debate),
        signed => Ok(signed),
    }
}

/// Fails before any call is paid for if the seat is taken, or cannot be signed for.
fn claim(app: &App, debate: &Snapshot, name: &str) -> Result<Lock> {
    let slug = debate.slug();
    debate.require_member(name)?;
    if debate.header().seat(name).is_none() {
        return Err(Error::refused(
            Rule::Outsider,
            format!("{name} is a person in {slug}, and an agent can take only a seat"),
        ));
    }
    if let Snapshot::Signed(local) = debate {
        let key = write::signer(&app.store, &local.head, name)?.public;
        if app.store.remote_for(slug).is_some() {
            app.store.require_team_accepts(name, &key, !app.offline)?;
        }
    }
    app.store.locks.attendance(slug, name)?.ok_or_else(|| {
        Error::refused(
            Code::Busy,
            format!("another process on this machine already fills the seat {name} in {slug}"),
        )
        .hint("let that one go on, or end it first")
    })
}

struct Session<'a> {
    app: &'a App,
    plan: &'a Plan,
    host: &'a dyn Host,
    slug: &'a Slug,
    failures: FailureHandler<'a>,
    memories: Vec<Memory>,
    max_turns: Option<u32>,
    is_parallel: bool,
    turns: u32,
    usage: Usage,
}

impl Session<'_> {
    fn run(&mut self, mut debate: Snapshot) -> Result<History> {
        let mut round_start = RoundStart::default();
        loop {
            let history = debate.history(&self.app.store)?;
            self.host.show(&history);
            if debate.has_undelivered_end()
                && !self.plan.waits_for_answers
                && !self.plan.leaves_when_idle
            {
                // Nothing is left to pay for, so one more try is all that the user should wait for.
                debate = wait::glance(self.app, self.slug)?;
                if debate.has_undelivered_end() {
                    return debate.history(&self.app.store);
                }
                continue;
            }
            let standings: Vec<Standing> = self
                .memories
                .iter()
                .map(|memory| debate.standing(&memory.seat.name))
                .collect();
            let due: Vec<usize> = (0..standings.len())
                .filter(|&seat| {
                    matches!(
                        standings[seat],
                        Standing::YourTurn | Standing::ReviewSummary
                    )
                })
                .collect();
            let basis = match self.is_parallel {
                true => round_start.of(&history)?,
                false => &history,
            };
            self.catch_up(&history, basis)?;
            let ahead = self.seats_ahead(&history);
            let acted = match standings[0] {
                Standing::Converged if !self.plan.stay => return Ok(history),
                Standing::UserNeeded if self.host.get_answer(self.app, &history)? => true,
                Standing::UserNeeded if !self.plan.waits_for_answers => return Ok(history),
                _ if due.is_empty() && ahead.is_empty() => false,
                _ => {
                    debate.require_undamaged()?;
                    if !self.puts_tie_to_user(&history, &due)? {
                        let agent_errors = self.compose(basis, &due, &ahead)?;
                        self.sign_due(&debate, &history, basis, &due, agent_errors)?;
                    }
                    true
                }
            };
            debate = if acted {
                self.app.local(self.slug)?
            } else if self.plan.leaves_when_idle {
                return Ok(history);
            } else {
                self.wait_for_change(&debate, standings[0])?
            };
        }
    }

    fn wait_for_change(&self, known: &Snapshot, standing: Standing) -> Result<Snapshot> {
        let what = if standing == Standing::Converged {
            "staying, in case it is reopened"
        } else {
            "waiting"
        };
        self.host.busy(
            "",
            Some(&format!(
                "{what}: the debate is {}",
                crate::render::state_in_words(known.state())
            )),
        );
        let name = &self.memories[0].seat.name;
        let has_changed =
            |now: &Snapshot| now.state() != known.state() || now.standing(name) != standing;
        let waited = wait::until(self.app, self.slug, has_changed);
        self.host.busy("", None);
        waited
    }

    /// Finds out what became of each reply that was paid for.
    fn catch_up(&mut self, history: &History, basis: &History) -> Result<()> {
        for memory in &mut self.memories {
            if memory.catch_up(history, basis) {
                self.host.notice(&sign_reply::overtaken(&memory.seat.name));
                memory.save(self.app.store.dir(), self.slug)?;
            }
        }
        Ok(())
    }

    /// The seats that have no reply yet, and can compose one before their turn.
    fn seats_ahead(&self, history: &History) -> Vec<usize> {
        let is_ahead = |seat: &usize| {
            let memory = &self.memories[*seat];
            memory.pending.is_none() && parallel::may_think_ahead(&history.state, &memory.seat.name)
        };
        let mut ahead: Vec<usize> = (0..self.memories.len()).filter(is_ahead).collect();
        if !self.is_parallel
            || !ahead.is_empty() && !self.plan.no_tie_break && parallel::is_stalled(history)
        {
            ahead.clear();
        }
        // Those whose turns come first, as far as the limit on turns allows.
        let state = &history.state;
        let due = state.turn().and_then(|name| state.seat(name)).unwrap_or(0);
        let place = |seat: usize| state.seat(&self.memories[seat].seat.name);
        ahead.sort_by_key(|&seat| {
            state
                .order_from(due)
                .position(|other| Some(other) == place(seat))
        });
        let paid = self
            .memories
            .iter()
            .filter(|memory| memory.pending.is_some() || state.turn() == Some(&memory.seat.name));
        let used = self.turns as usize + paid.count();
        ahead.truncate(
            self.max_turns
                .map_or(usize::MAX, |most| (most as usize).saturating_sub(used)),
        );
        ahead
    }

    /// Returns whether the open points went to the user, in place of a call.
    fn puts_tie_to_user(&self, history: &History, due: &[usize]) -> Result<bool> {
        let Some(name) = due.first().map(|&seat| &self.memories[seat].seat.name) else {
            return Ok(false);
        };
        let options = LegalMoves::of(history, name);
        let is_forced = options.moves == [Verb::Ask];
        let Some(why) = options.tie.filter(|_| is_forced || !self.plan.no_tie_break) else {
            return Ok(false);
        };
        let asked = AskPoints {
            topic: self.slug,
            name,
            preface: Some(why),
            force: false,
        };
        match asked.run(self.app) {
            Err(error) if !sign_reply::has_moved_on(self.app, history) => Err(error),
            _ => Ok(true),
        }
    }

    /// Calls each of these seats that has no reply yet, all at once. Returns the calls that failed.
    fn compose(
        &mut self,
        basis: &History,
        due: &[usize],
        ahead: &[usize],
    ) -> Result<Vec<(usize, AgentError)>> {
        let seats = due.iter().chain(ahead).copied();
        let unpaid: Vec<usize> = seats
            .filter(|&seat| self.memories[seat].pending.is_none())
            .collect();
        if let Some(&first) = unpaid.first() {
            self.check_budget(&self.memories[first].seat.name)?;
        }
        let (conversation, host) = (self.conversation(basis), self.host);
        let ask = |memory: &mut Memory| {
            let (result, name) = (conversation.ask(memory, None), &memory.seat.name);
            if unpaid.len() > 1 && result.is_ok() {
                host.busy(
                    name,
                    Some(&format!("{name} has replied, and waits for the others")),
                );
            }
            result
        };
        let results: Vec<_> = thread::scope(|scope| {
            let asked = self
                .memories
                .iter_mut()
                .enumerate()
                .filter(|(seat, _)| unpaid.contains(seat));
            let calls: Vec<_> = asked
                .map(|(seat, memory)| (seat, scope.spawn(|| ask(memory))))
                .collect();
            calls
                .into_iter()
                .map(|(seat, call)| (seat, call.join().expect("a call does not panic")))
                .collect()
        });
        let mut agent_errors = Vec::new();
        for (seat, result) in results {
            host.busy(&self.memories[seat].seat.name, None);
            result.map_or_else(
                |agent_error| agent_errors.push((seat, agent_error)),
                |usage| self.usage.add(&usage),
            );
        }
        Ok(agent_errors)
    }

    /// Several seats are due only while openings are sealed. Then deals with `faults`, and any that this adds.
    fn sign_due(
        &mut self,
        debate: &Snapshot,
        latest: &History,
        basis: &History,
        due: &[usize],
        mut agent_errors: Vec<(usize, AgentError)>,
    ) -> Result<()> {
        let conversation = self.conversation(basis);
        for &seat in due {
            let mut signing = Signing {
                app: self.app,
                debate,
                latest,
                conversation: &conversation,
                memory: &mut self.memories[seat],
                usage: &mut self.usage,
            };
            match signing.sign_pending()? {
                Ok(is_signed) => self.turns += u32::from(is_signed),
                Err(agent_error) => agent_errors.push((seat, agent_error)),
            }
        }
        agent_errors
            .iter()
            .for_each(|(_, agent_error)| self.usage.add(&agent_error.usage));
        agent_errors
            .into_iter()
            .try_for_each(|(seat, agent_error)| {
                self.failures.handle(&mut self.memories[seat], &agent_error)
            })
    }

    fn conversation<'a>(&self, history: &'a History) -> Conversation<'a>
    where
        Self: 'a,
    {
        let few_turns_left = self
            .max_turns
            .is_some_and(|most| most.saturating_sub(self.turns) <= 2 * self.memories.len() as u32);
        Conversation {
            store_dir: self.app.store.dir(),
            history,
            limits: &self.plan.limits,
            host: self.host,
            notices: &self.app.store.config.notices,
            few_turns_left,
            is_parallel: self.is_parallel,
            may_ask: !self.plan.no_tie_break,
        }
    }

    fn check_budget(&self, name: &str) -> Result<()> {
        let spent = self.usage.cost.unwrap_or(0.0);
        let (code, why) = match (self.max_turns, self.plan.limits.max_cost) {
            (Some(most), _) if self.turns >= most => (
                Code::MaxTurns,
                format!("the limit of {} is reached", count(most as usize, "turn")),
            ),
            (_, Some(most)) if spent >= most => (
                Code::MaxCost,
                format!("${spent:.2} is spent, and the limit is ${most:.2}"),
            ),
            _ => {
                let Some((code, why)) = self.host.exhausted() else {
                    return Ok(());
                };
                self.failures
                    .note(name, "stopped", &format!("{name} has stopped: {why}."))?;
                return Err(Error::new(ErrorCategory::Agent, code, why));
            }
        };
        self.failures
            .note(name, "stopped", &format!("{name} has stopped: {why}."))?;
        Err(
            Error::new(ErrorCategory::Agent, code, why).hint(Remedy::RaiseLimit {
                resume: self.plan.resume.clone(),
                limit: code.to_string(),
            }),
        )
    }
}
