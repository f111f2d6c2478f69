//! `debate attend`, and what `run` and `listen` share with it: calling agents while a person may watch.

use clap::Args;

use super::seats::Calling;
use crate::agents::backends::Agent;
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::panel::Roster;
use crate::agents::seating::seat::Occupant;
use crate::agents::session::attend::{self, Attended};
use crate::agents::session::host::Host;
use crate::agents::session::on_failure;
use crate::agents::session::plan::Plan;
use crate::app::code::drift;
use crate::app::debate::turn::ReadTurn;
use crate::app::names::name_of;
use crate::app::proofs::Prover;
use crate::app::{App, Snapshot, shown};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::live::Live;
use crate::cli::operands::Seated;
use crate::cli::{environment, json, ui};
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::identity::TrustList;
use crate::render::terminal::session;
use crate::system::{keyboard, platform, process};

#[derive(Debug, Args)]
pub struct AttendArgs {
    #[command(flatten)]
    seat: Seated,
    #[arg(long, help = format!("One of {}, or one from config.toml; by default the seat's name", Agent::forms()))]
    agent: Option<String>,
    /// Keep the seat after the end, to revise when a reviewer requests changes
    #[arg(long)]
    stay: bool,
    /// Compose each round and review without waiting for the turn, even if the debate was not started so
    #[arg(long)]
    parallel: bool,
    #[command(flatten)]
    calling: Calling,
}

impl AttendArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (app, name) = (context.app()?, name_of(&self.seat.me)?);
        let seat = Roster::read(&app.store.config)?
            .seated(&name, self.agent.as_deref().unwrap_or(&name))
            .map_err(|error| error.hint("--agent says who takes the seat"))?;
        let debate = ReadTurn {
            topic: &self.seat.topic,
            name: &name,
        }
        .run(&app)?
        .debate;
        let plan = self.calling.plan(
            vec![seat],
            Permissions::default(),
            debate.header().has_diff(),
        )?;
        warn_if_unprovable(&self.calling, &debate);
        let plan = Plan {
            stay: self.stay,
            parallel: self.parallel,
            waits_for_answers: true,
            resume: environment::command_line(),
            ..plan
        };
        attend_live(&app, &debate, &plan, context).map(|_| Ending::Done)
    }
}

pub fn warn_if_unprovable(calling: &Calling, debate: &Snapshot) {
    if calling.prove.is_asked_for() && !Prover::fits(debate.header()) {
        ui::notice("no proof will be run, since this debate pins no code in format 3");
    }
}

/// Finds a missing program before a debate is started or a call is paid for.
pub fn require_programs(plan: &mut Plan, context: &Context) -> Result<()> {
    for seat in &plan.seats {
        let Some(program) = seat.agent.missing_program() else {
            continue;
        };
        let agent_error = AgentError::new(
            AgentErrorKind::NotInstalled,
            &format!("{program} is not installed"),
        );
        let offered =
            || Live::new(context.ui, TrustList::default(), 0).offer_stand_in(seat, &agent_error);
        plan.stand_in = Some(plan.stand_in.clone().filter(Agent::is_installed).or_else(offered).ok_or_else(|| {
            on_failure::failure(seat, &agent_error).hint(
                "`debate doctor` shows which agents are ready, and `--seat NAME=cmd:PROGRAM` seats any other program",
            )
        })?);
    }
    Ok(())
}

pub fn end_on_interrupt(resume: &str, is_json: bool) -> Result<()> {
    let resume = resume.to_owned();
    let on_interrupt = move || {
        process::end_all_children();
        keyboard::restore();
        // The terminal has echoed ^C.
        ui::say("");
        let error = Error::new(
            ErrorCategory::Interrupted,
            Code::Interrupted,
            "every finished turn is kept, and the rest was interrupted",
        )
        .hint(format!("`{resume}` goes on from here"));
        std::process::exit(ui::Ui::new(is_json).fail(&error) as i32);
    };
    platform::on_interrupt(on_interrupt)
        .map_err(|error| Error::refused(Code::Io, format!("Ctrl-C cannot be handled: {error}")))
}

pub fn attend_live(
    app: &App,
    debate: &Snapshot,
    plan: &Plan,
    context: &Context,
) -> Result<Attended> {
    let ui = context.ui;
    end_on_interrupt(&plan.resume, ui.json)?;
    if !ui.json {
        ui.progress(&session::banner(
            debate.header(),
            debate.state(),
            &plan
                .seats
                .iter()
                .map(Occupant::describe)
                .collect::<Vec<_>>(),
            &debate.path(&app.store)?,
            ui.look,
        ))?;
    }
    // An open question is shown again, since the user is about to be asked it.
    let shown = debate
        .state()
        .question
        .as_ref()
        .map_or(debate.state().blocks, |question| question.n - 1);
    let live = Live::new(ui, app.store.trust.clone(), shown).with_person(app, debate)?;
    let mut attended = attend::attend(app, debate.slug(), plan, &live)?;
    drop(live);
    attended.history = drift::checked(app, attended.history);
    let history = &attended.history;
    let value = || {
        json::RunResult::Attended(Box::new(json::AttendedDebate::of(
            &attended,
            &app.store.trust,
        )))
    };
    if let Some(commit) = &history.tip {
        shown::note_commit(app, debate.slug(), commit, shown::ALL);
    }
    ui.answer(value, || session::report(history, ui.is_terminal, ui.look))?;
    if !ui.json {
        ui.progress(&session::ending(history, ui.look))?;
    }
    if let Some(question) = history.open_question() {
        let verb = if question.block.asks_for_rulings() {
            "resolve"
        } else {
            "answer"
        };
        ui::say(&format!(
            "[debate] a question for the user is open: `debate {verb} {}{}`, then `{}`",
            history.header.slug,
            crate::render::replaced::pin_option(history.tip.as_ref()),
            plan.resume
        ));
    }
    Ok(attended)
}
