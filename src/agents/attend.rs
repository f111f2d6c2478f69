//! The loop behind `attend` and `run`: wait, prompt, call, check, record, until the debate ends.

use std::thread;

use super::conversation::Conversation;
use super::fault::{Fault, Recourse, Trouble};
use super::host::Host;
use super::memory::Memory;
use super::options::Options;
use super::plan::Plan;
use super::seat::Occupant;
use super::signing::{self, Signing};
use super::usage::Usage;
use crate::app::answer::Answer;
use crate::app::import::Import;
use crate::app::points::AskPoints;
use crate::app::signing::sign::sign;
use crate::app::signing::spoken::Move;
use crate::app::turn::ReadTurn;
use crate::app::{App, Snapshot, shown, wait};
use crate::error::{Code, Error, Failure, Result};
use crate::moves::Verb;
use crate::protocol::{Attr, History, Kind, Rule, Standing};
use crate::store::write;
use crate::system::files::Lock;

/// A free debate has no cap on rounds, so its loop needs one.
pub const FREE_TURNS_PER_SEAT: u32 = 10;

pub struct Attended {
    pub history: History,
    pub turns: u32,
    pub usage: Usage,
}

pub fn attend(app: &App, topic: &str, plan: &Plan, host: &dyn Host) -> Result<Attended> {
    let debate = signed_debate(app, topic, &plan.seats[0].name)?;
    let _locks = plan
        .seats
        .iter()
        .map(|seat| claim(app, &debate, &seat.name))
        .collect::<Result<Vec<_>>>()?;
    let recall = |seat| Memory::recall(app.store.dir(), debate.header(), seat, &plan.reach);
    let memories: Vec<Memory> = plan.seats.iter().map(recall).collect();
    memories
        .iter()
        .try_for_each(|memory| memory.save(app.store.dir(), debate.slug()))?;
    let default_turns = (!debate.header().mode.is_structured())
        .then_some(FREE_TURNS_PER_SEAT * plan.seats.len() as u32);
    let max_turns = plan.limits.max_turns.or(default_turns);
    let mut session = Session {
        app,
        plan,
        host,
        slug: debate.slug().to_owned(),
        memories,
        max_turns,
        turns: 0,
        usage: Usage::default(),
    };
    let history = session.run(debate)?;
    Ok(Attended {
        history,
        turns: session.turns,
        usage: session.usage,
    })
}

/// A transcript of the shell tool is imported first, since a seat's memory goes by the debate's id.
fn signed_debate(app: &App, topic: &str, name: &str) -> Result<Snapshot> {
    let outlook = ReadTurn { topic, name }.run(app)?;
    match outlook.debate {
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
            format!("{name} is a guest in {slug}, and only a seat can be attended"),
        ));
    }
    if let Snapshot::Signed(local) = debate {
        write::signer(&app.store, &local.head, name)?;
    }
    app.store.locks.attendance(slug, name)?.ok_or_else(|| {
        Error::refused(
            Code::Busy,
            format!("{name} in {slug} is attended already, by another process on this store"),
        )
        .hint("let that one go on, or end it first")
    })
}

struct Session<'a> {
    app: &'a App,
    plan: &'a Plan,
    host: &'a dyn Host,
    slug: String,
    memories: Vec<Memory>,
    max_turns: Option<u32>,
    turns: u32,
    usage: Usage,
}

impl Session<'_> {
    fn run(&mut self, mut debate: Snapshot) -> Result<History> {
        loop {
            let history = debate.history(&self.app.store)?;
            self.host.show(&history);
            shown::note(self.app, &debate);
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
            let acted = match standings[0] {
                Standing::Converged if !self.plan.stay => return Ok(history),
                Standing::UserNeeded if self.host.get_answer(self.app, &history)? => true,
                Standing::UserNeeded if !self.plan.waits_for_answers => return Ok(history),
                _ if due.is_empty() => false,
                _ => {
                    debate.require_undamaged()?;
                    self.take_turns(&debate, &history, &due).map(|()| true)?
                }
            };
            debate = if acted {
                self.app.local(&self.slug)?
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
        let waited = wait::until(self.app, &self.slug, has_changed);
        self.host.busy("", None);
        waited
    }

    /// Several seats are due only while openings are sealed, and then they are called at once.
    fn take_turns(&mut self, debate: &Snapshot, history: &History, due: &[usize]) -> Result<()> {
        let name = self.memories[due[0]].seat.name.clone();
        let (options, _) = Options::with_ledger(history, &name);
        let is_forced = options.moves == [Verb::Ask];
        if let Some(why) = options.tie
            && (is_forced || !self.plan.no_tie_break)
        {
            let asked = AskPoints {
                topic: &self.slug,
                name: &name,
                preface: Some(why),
                force: false,
            }
            .run(self.app);
            return asked.map(drop).or_else(|error| {
                if signing::has_moved_on(self.app, history) {
                    Ok(())
                } else {
                    Err(error)
                }
            });
        }
        self.memories.iter_mut().for_each(|memory| {
            drop(
                memory
                    .pending
                    .take_if(|pending| !pending.still_fits(history)),
            )
        });
        let unpaid: Vec<usize> = due
            .iter()
            .copied()
            .filter(|&seat| self.memories[seat].pending.is_none())
            .collect();
        if !unpaid.is_empty() {
            self.check_budget(&name)?;
        }
        let conversation = self.conversation(history);
        let results: Vec<_> = thread::scope(|scope| {
            let asked = self
                .memories
                .iter_mut()
                .enumerate()
                .filter(|(seat, _)| unpaid.contains(seat));
            let calls: Vec<_> = asked
                .map(|(seat, memory)| (seat, scope.spawn(|| conversation.ask(memory, None))))
                .collect();
            calls
                .into_iter()
                .map(|(seat, call)| (seat, call.join().expect("a call does not panic")))
                .collect()
        });
        let mut faults = Vec::new();
        for (seat, result) in results {
            result.map_or_else(
                |fault| faults.push((seat, fault)),
                |usage| self.usage.add(&usage),
            );
        }
        for &seat in due {
            let mut signing = Signing {
                app: self.app,
                debate,
                conversation: &conversation,
                memory: &mut self.memories[seat],
                usage: &mut self.usage,
            };
            match signing.sign_pending()? {
                Ok(is_signed) => self.turns += u32::from(is_signed),
                Err(fault) => faults.push((seat, fault)),
            }
        }
        faults
            .iter()
            .for_each(|(_, fault)| self.usage.add(&fault.usage));
        faults
            .into_iter()
            .try_for_each(|(seat, fault)| self.handle(seat, &fault))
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
            few_turns_left,
        }
    }

    fn check_budget(&self, name: &str) -> Result<()> {
        let spent = self.usage.cost.unwrap_or(0.0);
        let (code, why) = match (self.max_turns, self.plan.limits.max_cost) {
            (Some(most), _) if self.turns >= most => (
                Code::MaxTurns,
                format!("the limit of {most} turns is reached"),
            ),
            (_, Some(most)) if spent >= most => (
                Code::MaxCost,
                format!("${spent:.2} is spent, and the limit is ${most:.2}"),
            ),
            _ => return Ok(()),
        };
        self.note(name, "stopped", &format!("{name} has stopped: {why}."))?;
        Err(Error::new(Failure::Agent, code, why).flag_hint(format!(
            "`{}` goes on with a fresh allowance; --{code} sets it",
            self.plan.resume
        )))
    }

    fn handle(&mut self, index: usize, fault: &Fault) -> Result<()> {
        let seat = self.memories[index].seat.clone();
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
                let memory = &mut self.memories[index];
                memory.forget_session();
                (memory.seat, memory.pending) = (seat.with_stand_in(agent), None);
                return memory.save(self.app.store.dir(), &self.slug);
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
                Err(failure(&seat, fault).hint(format!("`{}` goes on from here", self.plan.resume)))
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
            &self.slug,
            &Move {
                force: true,
                ..Move::new(Kind::Question, name, question)
            },
        )?;
        Answer {
            topic: &self.slug,
            drop: Some(name),
            shown: asked.commit,
            ..Answer::default()
        }
        .run(self.app)
        .map(drop)
    }

    fn note(&self, name: &str, kind: &str, text: &str) -> Result<()> {
        signing::note(
            self.app,
            self.host,
            &self.slug,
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
