//! Whose turn it is, waiting for it, and what to do then.

use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use super::reading::print_debate;
use crate::agents::prompt::{self, Briefing, Channel, Recall, Scene};
use crate::cli::args::Seated;
use crate::cli::{Context, Exit, environment, typed, ui};
use crate::error::{Failure, Result};
use crate::protocol::{Block, Entry, Kind, Standing, Status, markdown, text};
use crate::render::{json as forms, state_in_words};
use crate::service::wait::Waited;
use crate::service::{Debate, Service, name_of};

pub fn exit_code(standing: Standing) -> u8 {
    match standing {
        Standing::YourTurn => 0,
        Standing::PeerTurn => 1,
        Standing::UserNeeded => 20,
        Standing::Converged => 30,
        Standing::ReviewSummary => 40,
    }
}

pub fn turn(seat: &Seated, context: &Context) -> Exit {
    let (service, name) = (context.service()?, name_of(&seat.me)?);
    let debate = service.read_as(&seat.topic, &name)?;
    let standing = service.standing(&debate, &name);
    if service.has_undelivered_end(&debate) {
        ui::notice(format!(
            "the end has not reached the remote, so it does not count yet; `debate sync {}` delivers it",
            debate.slug()
        ));
    }
    let value = || {
        as_delivered(
            json!({"standing": standing.word(), "status": debate.state().status(), "turn": debate.state().turn()}),
            &service,
            &debate,
        )
    };
    context.ui.answer(value, || format!("{}\n", standing.word())).map(|_| exit_code(standing))
}

/// An end that the remote has not accepted is no end yet.
fn as_delivered(mut value: Value, service: &Service, debate: &Debate) -> Value {
    if service.has_undelivered_end(debate) {
        value["status"] = json!(Status::Open);
        value.get_mut("outcome").map(Value::take);
    }
    value
}

#[derive(Debug, Args)]
pub struct Prompt {
    #[command(flatten)]
    seat: Seated,
    /// Add the earlier turns, for an agent that does not remember them
    #[arg(long)]
    full: bool,
}

impl Prompt {
    pub fn run(self, context: &Context) -> Exit {
        let (service, name) = (context.service()?, name_of(&self.seat.me)?);
        let debate = service.read_as(&self.seat.topic, &name)?;
        let text = prompt_text(&service, &debate, &name, if self.full { Recall::Nothing } else { Recall::OwnMoves })?;
        let standing = service.standing(&debate, &name).word();
        context
            .ui
            .answer(|| json!({"standing": standing, "seen": debate.state().blocks, "prompt": text}), || text.clone())
    }
}

fn prompt_text(service: &Service, debate: &Debate, name: &str, recall: Recall) -> Result<String> {
    Ok(prompt::build(&Scene::of(service, debate, name, recall)?, &Briefing::over(Channel::Shell)).text)
}

#[derive(Debug, Args)]
pub struct Patience {
    /// Give up after this many seconds, with exit 10; 0 is never. Overrides AGENT_DEBATE_TIMEOUT
    #[arg(long, value_name = "S", value_parser = typed::seconds)]
    timeout: Option<Duration>,
    /// Also wait through an open question, and for a debate that does not exist yet
    #[arg(long)]
    stay: bool,
}

impl Patience {
    /// `None` is for ever.
    pub fn timeout(&self) -> Result<Option<Duration>> {
        let timeout =
            self.timeout.map_or_else(|| environment::seconds("AGENT_DEBATE_TIMEOUT"), |given| Ok(Some(given)))?;
        Ok(timeout.filter(|timeout| !timeout.is_zero()))
    }

    fn wait(&self, service: &Service, topic: &str, name: &str) -> Result<Waited> {
        if self.stay { service.stay(topic, name, self.timeout()?) } else { service.wait(topic, name, self.timeout()?) }
    }

    /// Waits, and prints the prompt. The JSON has the fields of `value` too.
    pub fn then_prompt(&self, service: &Service, topic: &str, name: &str, mut value: Value, context: &Context) -> Exit {
        let waited = self.wait(service, topic, name)?;
        let (debate, standing) = (&waited.debate, service.standing(&waited.debate, name));
        let text = if waited.timed_out { None } else { Some(prompt_text(service, debate, name, Recall::OwnMoves)?) };
        value["standing"] = standing.word().into();
        value["seen"] = text.as_ref().map(|_| debate.state().blocks).into();
        value["prompt"] = text.clone().into();
        context.ui.answer(|| value, || text.unwrap_or_default())?;
        if waited.timed_out {
            let again = format!("`debate wait {} {name} --prompt` waits on", debate.slug());
            ui::say(&format!("[debate] timed out: {}; {again}", silence(service, debate)?));
            return Ok(Failure::TimedOut.exit_code());
        }
        Ok(exit_code(standing))
    }
}

#[derive(Debug, Args)]
pub struct Wait {
    #[command(flatten)]
    seat: Seated,
    #[command(flatten)]
    patience: Patience,
    /// Print only the blocks since your own last one
    #[arg(long)]
    new: bool,
    /// Print your next prompt instead of the transcript
    #[arg(long, conflicts_with = "new")]
    prompt: bool,
}

impl Wait {
    pub fn run(self, context: &Context) -> Exit {
        let (service, name) = (context.service()?, name_of(&self.seat.me)?);
        if self.prompt {
            return self.patience.then_prompt(&service, &self.seat.topic, &name, json!({}), context);
        }
        let waited = self.patience.wait(&service, &self.seat.topic, &name)?;
        let (debate, slug) = (&waited.debate, waited.debate.slug());
        if self.new || context.ui.json {
            let record = service.record(debate)?;
            let shown = if self.new { record.new_to(&name) } else { record.in_order().collect() };
            let first = shown.iter().map(|entry| entry.n).find(|n| *n > 0).unwrap_or(u32::MAX);
            let value = || {
                as_delivered(forms::debate(&record, &service.store.trust, |entry| entry.n >= first), &service, debate)
            };
            let stored = |entry: &&Entry| {
                if entry.n == 0 { Block::bare(Kind::Brief, &entry.block.body).to_text() } else { entry.block.to_text() }
            };
            context
                .ui
                .answer(value, || context.ui.exact(shown.iter().filter(|_| !waited.timed_out).map(stored).collect()))?;
        } else if !waited.timed_out {
            print_debate(&service, debate, context)?;
        }
        let (standing, state) = (service.standing(debate, &name), debate.state());
        let next = match standing {
            Standing::UserNeeded if waited.timed_out => format!("timed out: {}", silence(&service, debate)?),
            Standing::PeerTurn => format!("timed out: {}", silence(&service, debate)?),
            Standing::YourTurn => format!("your turn, {name}"),
            Standing::UserNeeded => format!("a question for the user is open: relay it, then `debate answer {slug}`"),
            Standing::ReviewSummary => {
                format!("review the summary: `debate accept {slug} {name}`, or object with `debate post {slug} {name}`")
            }
            Standing::Converged if state.standing_conclusion().is_some() => {
                format!("{}: `debate doc {slug}` prints the conclusion", state_in_words(state))
            }
            Standing::Converged => "closed, with no conclusion".to_owned(),
        };
        ui::say(&format!("[debate] {next}"));
        Ok(if waited.timed_out { Failure::TimedOut.exit_code() } else { exit_code(standing) })
    }
}

/// Why nothing has happened, as far as that is known.
fn silence(service: &Service, debate: &Debate) -> Result<String> {
    if debate.is_undelivered() {
        return Ok(format!(
            "the latest blocks have not reached the remote; wait again, or `debate sync {}`",
            debate.slug()
        ));
    }
    // A long debate is read only if its last block is an aside.
    let state = debate.state();
    let ends_in_a_move = state.last_move.as_ref().is_some_and(|last| last.n == state.blocks);
    let last = if ends_in_a_move { None } else { service.record(debate)?.entries.pop() };
    let note = last.filter(|entry| matches!(entry.block.attr("kind"), Some("failure" | "stopped")));
    let note = note
        .map(|note| format!("; {} noted {:?}", note.author(), text::cut(&markdown::one_line(&note.block.body), 200)));
    Ok(format!("the debate is {}{}", state_in_words(debate.state()), note.unwrap_or_default()))
}
