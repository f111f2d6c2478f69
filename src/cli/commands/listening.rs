//! `debate listen`.

use clap::Args;

use super::attend::{end_on_interrupt, require_programs};
use super::seats::{Calling, dollars};
use crate::agents::backends::Agent;
use crate::agents::listen::budget::{Budget, BudgetLimit};
use crate::agents::listen::{Listener, ListenerEvent};
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::panel::Roster;
use crate::app::App;
use crate::app::names::name_of;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::{environment, hints, json, ui};
use crate::error::Hint;
use crate::protocol::frozen::text::printable;

const CALLS_IN_A_DEBATE: u32 = 30;

#[derive(Debug, Args)]
#[command(
    mut_arg("max_turns", |arg| arg.help(format!("The most calls of the agent in one debate [default: {CALLS_IN_A_DEBATE}]"))),
    mut_arg("max_cost", |arg| arg.help("The most dollars in one debate, as far as the program reports cost"))
)]
pub struct ListenArgs {
    /// The seat to keep, in every debate that has it
    name: String,
    #[arg(long, help = format!("One of {}, or one from config.toml; by default the seat's name", Agent::forms()))]
    agent: Option<String>,
    /// How many debates to serve at a time
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// The most calls of the agent in a day, in UTC
    #[arg(long, value_name = "N", default_value_t = 200)]
    daily_turns: u32,
    /// The most dollars in a day, as far as the program reports cost
    #[arg(long, value_name = "USD", value_parser = dollars)]
    daily_cost: Option<f64>,
    #[command(flatten)]
    calling: Calling,
}

impl ListenArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (config, name, ui) = (context.store_config()?, name_of(&self.name)?, context.ui);
        let seat = Roster::read(&config)?
            .seated(&name, self.agent.as_deref().unwrap_or(&name))
            .map_err(|error| error.hint("--agent says who takes the seat"))?;
        if self.daily_cost.is_some() && !seat.agent.abilities().reports_cost {
            ui::notice(format!(
                "{} reports no cost, so --daily-cost has no effect; --daily-turns does",
                seat.agent.label()
            ));
        }
        let mut plan = self
            .calling
            .plan(vec![seat], Permissions::default(), false)?;
        require_programs(&mut plan, context)?;
        let per_debate = BudgetLimit {
            calls: plan.limits.max_turns.take().unwrap_or(CALLS_IN_A_DEBATE),
            cost: plan.limits.max_cost.take(),
        };
        let per_day = BudgetLimit {
            calls: self.daily_turns,
            cost: self.daily_cost,
        };
        plan.leaves_when_idle = true;
        end_on_interrupt(&environment::command_line(), ui.json)?;
        let tell = |bulletin: ListenerEvent| {
            let event = json::ListenEvent {
                event: bulletin.happening,
                slug: bulletin.slug,
                text: bulletin.text,
                hint: Hint::all_worded(&bulletin.hints, hints::word),
            };
            let mut said = event.text.clone();
            if let Some(hint) = &event.hint {
                said += &format!("\n{hint}");
            }
            let (kind, said) = (<&str>::from(event.event), said.replace('\n', "\n    "));
            let line = format!("{}: {kind}: {}\n", event.slug, printable(&said));
            // The seat is kept whether or not anyone reads along.
            let _ = ui.answer(|| event, || line);
        };
        let listener = Listener {
            budget: Budget::new(&config.store_dir, &name, per_debate, per_day),
            config,
            offline: context.offline,
            plan,
            jobs: self.jobs.into(),
            tell: &tell,
        };
        listener
            .run(|app| announce(app, &name))
            .map(|()| Ending::Done)
    }
}

fn announce(app: &App, name: &str) {
    let place = match app.store.remote.as_ref().filter(|_| app.is_online()) {
        Some(remote) => remote.shown(),
        None => app.store.dir().display().to_string(),
    };
    ui::say(&format!("Listening as {name} on {place}. Ctrl-C stops."));
    if app.store.trust.entries.is_empty() {
        ui::notice(
            "the trust list is empty, so every debate is skipped; `debate trust add NAME FILE` lists whoever may start one",
        );
    }
}
