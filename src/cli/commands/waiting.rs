//! Whose turn it is, waiting for it, and what to do then.

use std::time::Duration;

use clap::Args;

use super::proving;
use super::reading::print_debate;
use crate::agents::prompt::proofs::Proving;
use crate::agents::prompt::{self, Briefing, Channel, Fence, Recall, Scene};
use crate::app::debate::turn::{ReadTurn, TurnInfo};
use crate::app::debate::wait::{Wait, Waited};
use crate::app::proofs::Prover;
use crate::app::{App, Snapshot};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::Seated;
use crate::cli::{environment, json, parsers, ui};
use crate::error::Result;
use crate::protocol::frozen::{markdown, text};
use crate::protocol::{Attr, Block, Entry, Kind, Standing};
use crate::render::replaced::pin_option;
use crate::render::state_in_words;

fn read_turn(seat: &Seated, app: &App) -> Result<TurnInfo> {
    let (topic, name) = (&seat.topic, &seat.me);
    ReadTurn { topic, name }.run(app)
}

pub fn turn(seat: &Seated, context: &Context) -> Exit {
    let TurnInfo {
        debate, standing, ..
    } = read_turn(seat, &context.app()?)?;
    if debate.has_undelivered_end() {
        ui::notice(format!(
            "the end has not reached the remote, so it does not count yet; `debate sync {}` delivers it",
            debate.slug()
        ));
    }
    let value = || json::SeatTurn {
        standing,
        status: debate.delivered_status(),
        turn: debate.state().turn().map(str::to_owned),
    };
    context
        .ui
        .answer(value, || format!("{}\n", standing.word()))?;
    Ok(standing.into())
}

#[derive(Debug, Args)]
pub struct PromptArgs {
    #[command(flatten)]
    seat: Seated,
    /// Add the earlier turns, for an agent that does not remember them
    #[arg(long)]
    full: bool,
}

impl PromptArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let recall = if self.full {
            Recall::Nothing
        } else {
            Recall::OwnMoves
        };
        let turn_info = read_turn(&self.seat, &app)?;
        let prover = proving::by_the_settings(&app.store.config, turn_info.debate.header())?;
        answer_with_prompt(
            &app,
            &turn_info,
            recall,
            prover.as_ref(),
            |next| next,
            context,
        )
    }
}

fn answer_with_prompt<T: json::Output>(
    app: &App,
    turn_info: &TurnInfo,
    recall: Recall,
    prover: Option<&Prover>,
    value: impl FnOnce(json::SeatPrompt) -> T,
    context: &Context,
) -> Exit {
    let scene = Scene::of(app, &turn_info.debate, &turn_info.name, recall)?;
    let fence = Fence::for_seat(app.store.dir(), &scene.header, &scene.seat);
    let briefing = Briefing {
        proving: Proving::for_a_turn(prover, app, &turn_info.debate, &turn_info.name)?,
        ..Briefing::over(Channel::Shell)
    };
    let text = prompt::build(&scene, &briefing, &fence).text;
    let next = json::SeatPrompt {
        standing: turn_info.standing,
        seen: Some(turn_info.debate.state().blocks),
        prompt: Some(text.clone()),
    };
    context.ui.answer(|| value(next), || text)
}

/// Prints the prompt that a wait has led to. `value` puts it in the command's JSON.
pub fn print_prompt<T: json::Output>(
    app: &App,
    waited: &Waited,
    prover: Option<&Prover>,
    value: impl FnOnce(json::SeatPrompt) -> T,
    context: &Context,
) -> Exit {
    let TurnInfo {
        debate,
        name,
        standing,
    } = &waited.turn_info;
    if waited.timed_out {
        let none = json::SeatPrompt {
            standing: *standing,
            seen: None,
            prompt: None,
        };
        context.ui.answer(|| value(none), String::new)?;
        let again = format!("`debate wait {} {name} --prompt` waits on", debate.slug());
        ui::say(&format!(
            "[debate] timed out: {}; {again}",
            silence(app, debate)?
        ));
        return Ok(Ending::TimedOut);
    }
    answer_with_prompt(
        app,
        &waited.turn_info,
        Recall::OwnMoves,
        prover,
        value,
        context,
    )?;
    Ok(Ending::from(*standing))
}

#[derive(Debug, Args)]
pub struct Patience {
    /// Give up after this many seconds, with exit 10; 0 is never. Overrides AGENT_DEBATE_TIMEOUT
    #[arg(long, value_name = "S", value_parser = parsers::seconds)]
    timeout: Option<Duration>,
    /// Also wait through an open question, and for a debate that does not exist yet
    ///
    /// With a timeout, it also waits for the next revision of a review whose end this store has shown, and exits 30 if none comes
    #[arg(long)]
    stay: bool,
}

impl Patience {
    /// `None` is for ever.
    pub fn timeout(&self) -> Result<Option<Duration>> {
        let timeout = self.timeout.map_or_else(
            || environment::seconds("AGENT_DEBATE_TIMEOUT"),
            |given| Ok(Some(given)),
        )?;
        Ok(timeout.filter(|timeout| !timeout.is_zero()))
    }

    pub fn wait(&self, app: &App, topic: &str, name: &str) -> Result<Waited> {
        Wait {
            topic,
            name,
            timeout: self.timeout()?,
            stay: self.stay,
            ..Wait::default()
        }
        .run(app)
    }
}

#[derive(Debug, Args)]
pub struct WaitArgs {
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

impl WaitArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let waited = self.patience.wait(&app, &self.seat.topic, &self.seat.me)?;
        if self.prompt {
            let prover =
                proving::by_the_settings(&app.store.config, waited.turn_info.debate.header())?;
            return print_prompt(&app, &waited, prover.as_ref(), |next| next, context);
        }
        let debate = &waited.turn_info.debate;
        if self.new || context.ui.json {
            self.print_blocks(&app, &waited, context)?;
        } else if !waited.timed_out {
            print_debate(&app, debate, context)?;
        }
        if waited.timed_out {
            ui::say(&format!("[debate] timed out: {}", silence(&app, debate)?));
            return Ok(Ending::TimedOut);
        }
        ui::say(&format!("[debate] {}", next_step(&waited.turn_info)));
        Ok(waited.turn_info.standing.into())
    }

    fn print_blocks(&self, app: &App, waited: &Waited, context: &Context) -> Exit {
        let debate = &waited.turn_info.debate;
        let history = debate.history(&app.store)?;
        let shown = if self.new {
            history.new_to(&waited.turn_info.name)
        } else {
            history.in_order().collect()
        };
        let first = shown
            .iter()
            .map(|entry| entry.n)
            .find(|n| *n > 0)
            .unwrap_or(u32::MAX);
        let value = || {
            let mut whole = json::Debate::of(&history, &app.store.trust, |entry| entry.n >= first);
            whole.status = debate.delivered_status();
            if debate.has_undelivered_end() {
                whole.outcome = None;
            }
            whole
        };
        let stored = |entry: &&Entry| match entry.n {
            0 => Block::bare(Kind::Brief, &entry.block.body).to_text(),
            _ => entry.block.to_text(),
        };
        let text = if waited.timed_out {
            String::new()
        } else {
            shown.iter().map(stored).collect()
        };
        context.ui.answer(value, || context.ui.exact(text))
    }
}

fn next_step(turn_info: &TurnInfo) -> String {
    let (debate, name) = (&turn_info.debate, &turn_info.name);
    let state = state_in_words(debate.state());
    let (slug, pin) = (debate.slug(), pin_option(debate.commit()));
    match turn_info.standing {
        Standing::PeerTurn => format!("the debate is {state}"),
        Standing::YourTurn => format!("your turn, {name}"),
        Standing::UserNeeded => {
            format!("a question for the user is open: relay it, then `debate answer {slug}{pin}`")
        }
        Standing::ReviewSummary => format!(
            "review the summary: `debate accept {slug} {name}{pin}`, \
     or object with `debate post {slug} {name}`"
        ),
        Standing::Converged if debate.state().standing_conclusion().is_some() => {
            format!("{state}: `debate doc {slug}` prints the conclusion")
        }
        Standing::Converged => "closed, with no conclusion".to_owned(),
    }
}

/// Why nothing has happened, as far as that is known.
fn silence(app: &App, debate: &Snapshot) -> Result<String> {
    if debate.is_undelivered() {
        return Ok(format!(
            "the latest blocks have not reached the remote; wait again, or `debate sync {}`",
            debate.slug()
        ));
    }
    let state = debate.state();
    let mut why = format!("the debate is {}", state_in_words(state));
    // A long debate is read only if its last block is an aside.
    if state.last_move.as_ref().map(|last| last.n) != Some(state.blocks)
        && let Some(note) = debate.history(&app.store)?.entries.pop()
        && matches!(note.block.attr(Attr::Kind), Some("failure" | "stopped"))
    {
        let words = text::cut(&markdown::one_line(&note.block.body), 200);
        why += &format!("; {} noted {words:?}", note.author());
    }
    Ok(why)
}
