//! The options that `run`, `attend` and `listen` share: how agents are called, and what they may read.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::proving::ProveArgs;
use crate::agents::backends::Agent;
use crate::agents::prompt::project_context;
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::preflight;
use crate::agents::seating::seat::Occupant;
use crate::agents::session::plan::{Limits, Plan};
use crate::cli::{context, environment, parsers, ui};
use crate::error::{AtPath, Error, Result};

#[derive(Debug, Args)]
#[command(next_help_heading = "How agents are called")]
pub struct Calling {
    /// The model, for one seat or for all; by default the program's own setting. An api: agent needs one
    #[arg(long, value_name = "[SEAT=]MODEL", allow_hyphen_values = true)]
    model: Vec<String>,
    /// low, medium, high, xhigh or max, for one seat or for all. All but claude also take none and minimal
    #[arg(long, value_name = "[SEAT=]EFFORT")]
    effort: Vec<String>,
    /// Let agents search the web, to check facts
    #[arg(long)]
    web: bool,
    /// Start agents here, where they can read; by default in an empty directory
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Let the agents read this project
    ///
    /// In a review they read a private copy of the tracked files under review. For a question, `run` also adds up to 500 words about the project to the brief, and checks citations against its commit
    #[arg(long)]
    pub context: bool,
    /// Give agents this file's path, or its text if they cannot open it (256 KiB in all); may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Have the kernel keep every program from writing outside its own state, and from reading keys and sealed openings; needs Linux 6.2
    #[arg(long)]
    confine: bool,
    /// Let confined programs keep their state in this folder too; may be repeated
    #[arg(long, value_name = "DIR")]
    state_dir: Vec<PathBuf>,
    #[command(flatten)]
    pub prove: ProveArgs,
    /// Who argues the opposing view for a program that is not installed or not logged in
    #[arg(long, value_name = "AGENT")]
    stand_in: Option<String>,
    /// Never wait for the user: seats cannot ask, and a tie ends unresolved
    #[arg(long)]
    no_tie_break: bool,
    /// How often to try again after a rate limit or a server's error
    #[arg(long, value_name = "N", default_value_t = 3)]
    retries: usize,
    /// The seconds to pause before each of those tries
    #[arg(long, value_name = "S", value_delimiter = ',', default_value = "5,15,30", value_parser = parsers::seconds)]
    retry_after: Vec<Duration>,
    /// End a program's call after this many seconds, and a server's once it has been silent for as long
    #[arg(long, value_name = "S", default_value = "600", value_parser = parsers::seconds)]
    call_timeout: Duration,
    /// Stop after this many turns; in the free mode, 10 a seat by default
    #[arg(long, value_name = "N")]
    max_turns: Option<u32>,
    /// Stop once this many dollars are spent, as far as the programs report cost
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
}

pub fn dollars(typed: &str) -> Result<f64, &'static str> {
    typed
        .trim_start_matches('$')
        .parse()
        .ok()
        .filter(|dollars: &f64| dollars.is_finite() && *dollars > 0.0)
        .ok_or("expected an amount above 0")
}

impl Calling {
    /// The directory that `--context` is about.
    pub fn project(&self) -> Result<PathBuf> {
        let directory = self.dir.clone().map_or_else(environment::current_dir, Ok)?;
        std::fs::read_dir(&directory)
            .and_then(|_| directory.canonicalize())
            .reading(&directory)
    }

    pub fn has_attachments(&self) -> bool {
        !self.attach.is_empty()
    }

    /// The limits that a resume does not remember by itself.
    pub fn limits_as_typed(&self) -> String {
        let flags = [
            self.prove.as_typed(),
            self.no_tie_break.then(|| " --no-tie-break".to_owned()),
            self.max_turns.map(|turns| format!(" --max-turns {turns}")),
            self.max_cost
                .map(|dollars| format!(" --max-cost {dollars}")),
        ];
        flags.into_iter().flatten().collect()
    }

    /// Checks everything that can be checked before a process starts. `earlier` is what a resumed run could read.
    pub fn plan(
        &self,
        mut seats: Vec<Occupant>,
        earlier: Permissions,
        has_diff: bool,
    ) -> Result<Plan> {
        assign(&mut seats, &self.model, Occupant::set_model)?;
        assign(&mut seats, &self.effort, Occupant::set_effort)?;
        let attached = self
            .attach
            .iter()
            .map(|file| file.canonicalize().reading(file))
            .collect::<Result<Vec<_>>>()?;
        let state_dirs = self
            .state_dir
            .iter()
            .map(|folder| folder.canonicalize().reading(folder))
            .collect::<Result<Vec<_>>>()?;
        let dir = (self.context || self.dir.is_some())
            .then(|| self.project())
            .transpose()?
            .or(earlier.dir);
        let permissions = Permissions {
            web: self.web || earlier.web,
            copies_reviewed_code: self.context
                || self.dir.is_none() && earlier.copies_reviewed_code,
            dir,
            attachments: if attached.is_empty() {
                earlier.attachments
            } else {
                attached
            },
            confined: self.confine || earlier.confined,
            state_dirs: if state_dirs.is_empty() {
                earlier.state_dirs
            } else {
                state_dirs
            },
        };
        let stand_in = self.stand_in.as_deref().map(Agent::parse).transpose()?;
        let mut callable = seats.clone();
        if let Some((seat, agent)) = seats.first().zip(stand_in.clone()) {
            callable.push(seat.with_stand_in(agent));
        }
        let access = environment::access(&callable)?;
        preflight::check(&seats, stand_in.as_ref(), &permissions, &access)?;
        let sandbox_paths = environment::sandbox_paths(permissions.dir.as_deref())?;
        preflight::check_confinement(&seats, stand_in.as_ref(), &permissions, &sandbox_paths)?;
        let mut folders: Vec<_> = seats
            .iter()
            .flat_map(|seat| seat.agent.backend().opened_folders(&permissions))
            .collect();
        folders.sort_unstable();
        folders.dedup();
        let read_in_place = permissions
            .dir
            .as_deref()
            .filter(|_| !(has_diff && permissions.copies_reviewed_code));
        for directory in read_in_place.into_iter().chain(folders) {
            project_context::warnings(directory, environment::home().ok().as_deref())
                .iter()
                .for_each(|warning| ui::say(&format!("warning: {warning}")));
        }
        for notice in preflight::notices(&seats, &permissions, self.max_cost.is_some()) {
            ui::notice(&notice);
        }
        let limits = Limits {
            retries: self.retries,
            pauses: self.retry_after.clone(),
            call_timeout: self.call_timeout,
            max_turns: self.max_turns,
            max_cost: self.max_cost,
            private_root: sandbox_paths.private_root.clone(),
            access,
            sandbox_paths,
            prover: self
                .prove
                .prover(&context::config()?, permissions.dir.as_deref())?,
        };
        Ok(Plan {
            seats,
            permissions,
            limits,
            stand_in,
            stay: false,
            leaves_when_idle: false,
            parallel: false,
            waits_for_answers: false,
            no_tie_break: self.no_tie_break,
            resume: String::new(),
        })
    }
}

fn assign(
    seats: &mut [Occupant],
    settings: &[String],
    set: fn(&mut Occupant, &str) -> Result<()>,
) -> Result<()> {
    for setting in settings {
        let (name, value) = setting
            .split_once('=')
            .map_or((None, setting.as_str()), |(name, value)| {
                (Some(name.to_lowercase()), value)
            });
        let mut chosen = seats
            .iter_mut()
            .filter(|seat| name.as_ref().is_none_or(|name| seat.name == **name))
            .peekable();
        if chosen.peek().is_none() {
            return Err(
                Error::usage(format!("{setting:?} names no seat that is attended here"))
                    .hint("write VALUE for all seats, or SEAT=VALUE for one"),
            );
        }
        chosen.try_for_each(|seat| set(seat, value))?;
    }
    Ok(())
}
