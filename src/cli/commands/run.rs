//! `debate run`: starts or continues a debate, and fills its seats.

use clap::Args;

use super::attend::{attend_live, require_programs, warn_if_unprovable};
use super::code::CodeArgs;
use super::decisions::MemoryArgs;
use super::fail_on::FailOn;
use super::pulls::{PullArgs, PullRun};
use super::seats::Calling;
use super::settings::user_or_offer;
use super::speaking::Shape;
use crate::agents::backends::Agent;
use crate::agents::prompt::project_context as project;
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::panel::{Roster, Seating};
use crate::agents::seating::seat::Occupant;
use crate::agents::seating::start;
use crate::agents::session::plan::Plan;
use crate::app::code::change::CodeChange;
use crate::app::code::pinning::PinnedCode;
use crate::app::code::{branch_review, revise};
use crate::app::debate::destination;
use crate::app::debate::start::Start;
use crate::app::drafts::keeping;
use crate::app::names::{name_of, slug_of};
use crate::app::people::guests;
use crate::app::signing::request::Move;
use crate::app::signing::sign::sign;
use crate::app::{App, Snapshot};
use crate::cli::body::BodyArgs;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::{environment, json, menus, parsers, ui};
use crate::config::project::root_of;
use crate::error::{Error, Result};
use crate::moves::Secrets;
use crate::protocol::{Attr, Header, History, Kind, Mode, SeatName, Slug, secrets};
use crate::render::markdown::document;
use crate::review::gate;
use crate::store::withheld::Audience;

const SHARP_QUESTION_WORDS: usize = 8;

#[derive(Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    question: BodyArgs,
    /// The topic; by default a short unique one
    #[arg(long, value_parser = parsers::text)]
    topic: Option<String>,
    /// A seat and its agent, such as critic=codex; may be repeated
    #[arg(long_help = format!("A seat and its agent ({}, or one from config.toml); may be repeated. By default your default panel, or else the installed programs", Agent::forms()))]
    #[arg(long, value_name = "[NAME=]AGENT")]
    seat: Vec<String>,
    /// The seats and roles of this panel, from debate.toml or config.toml
    #[arg(long, value_name = "NAME")]
    panel: Option<String>,
    /// A seat left to a live agent or another machine; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    against: Vec<String>,
    /// End with the text rewritten as the seats agree; your file is not touched
    #[arg(long, conflicts_with_all = ["diff", "pr", "resume"])]
    revise: bool,
    /// Go on with an interrupted debate, or another tool's log
    #[arg(long, value_name = "TOPIC|FILE", conflicts_with_all = ["text", "topic", "mode", "rounds", "deep", "sealed", "user", "source", "diff", "panel", "role", "supersedes", "recall", "local", "publish"])]
    resume: Option<String>,
    #[command(flatten)]
    shape: Shape,
    #[command(flatten)]
    fail_on: FailOn,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    pull: PullArgs,
    #[command(flatten)]
    memory: MemoryArgs,
    #[command(flatten)]
    calling: Calling,
}

impl RunArgs {
    pub fn run(mut self, context: &Context) -> Exit {
        if self.revise && self.calling.has_attachments() && !self.question.is_from_a_file() {
            return Err(
                Error::usage("--revise rewrites the question, and not an attached file")
                    .hint("give the text to rewrite with -F FILE"),
            );
        }
        let app = context.app()?;
        let roster = Roster::read(&app.store.config)?;
        if !self.pull.is_given() {
            return self.hold(&app, &roster, None, context);
        }
        let (directory, access) = (self.calling.project()?, environment::forge_access(None)?);
        let pull = self
            .pull
            .open(&app, root_of(&directory).unwrap_or(&directory), &access)?;
        if self.topic.is_none() {
            let is_published = self.memory.audience() == Audience::Published;
            self.topic = Some(pull.fetched.topic(&app, is_published)?);
        }
        self.code.pull = Some(pull.fetched.pull.clone());
        self.hold(&app, &roster, Some(&pull), context)
    }

    fn hold(
        mut self,
        app: &App,
        roster: &Roster,
        pull: Option<&PullRun>,
        context: &Context,
    ) -> Exit {
        let stated = self
            .seat
            .iter()
            .map(|spec| roster.occupant(spec))
            .collect::<Result<Vec<_>>>()?;
        let against = self
            .against
            .iter()
            .map(|name| name_of(name))
            .collect::<Result<Vec<_>>>()?;
        let (debate, plan) = match &self.resume {
            Some(source) => {
                let debate = start::find_resumed(app, source, &stated)?;
                let (seats, permissions) = start::resumed_seats(app, &debate, stated, &against)?;
                destination::tell(
                    app,
                    debate.slug(),
                    seats.len() < debate.header().participants.len(),
                );
                let plan = self
                    .calling
                    .plan(seats, permissions, debate.header().has_diff())?;
                (debate, plan)
            }
            None => {
                let has_own_seats = !stated.is_empty() || self.panel.is_some();
                let seating = self.seating(roster, stated, &against)?;
                let question = if self.code.has_diff() {
                    self.question.optional(context)?.unwrap_or_default()
                } else {
                    self.sharpened(self.question.required(context)?, context)?
                };
                let (new_debate, plan) =
                    keeping(&app.store.config, Some(&secrets::redact(&question)), || {
                        self.prepare(app, &question, seating, has_own_seats, context)
                    })?;
                let change = new_debate
                    .code
                    .as_ref()
                    .and_then(|code| code.change.as_ref());
                // A review that exists has findings, which must not pass for want of code.
                if let Some(change) = change.filter(|change| !change.shows_code)
                    && self.is_new(app, &slug_of(&new_debate.topic)?)?
                {
                    let ending = self.end_with_no_call(change, context)?;
                    pull.map(|pull| pull.post_nothing_to_review(&change.omissions()))
                        .transpose()?;
                    return Ok(ending);
                }
                let joined = new_debate.run(app)?;
                joined.undelivered.iter().for_each(ui::notice);
                (joined.debate, plan)
            }
        };
        self.fail_on.require_points(debate.header())?;
        warn_if_unprovable(&self.calling, &debate);
        user_or_offer(context)?;
        let resume = match pull {
            // `--resume` would not post.
            Some(_) => environment::command_line(),
            None => format!(
                "debate run --resume {}{}{}",
                debate.slug(),
                self.fail_on.as_typed(),
                self.calling.limits_as_typed()
            ),
        };
        let plan = Plan {
            resume,
            parallel: self.resume.is_some() && self.shape.parallel == Some(true),
            ..plan
        };
        pull.map(|pull| pull.begin(&debate, &plan.seats[0].name))
            .transpose()?;
        let attended = attend_live(app, &debate, &plan, context)?;
        let posted = pull
            .filter(|_| attended.undelivered.is_none() && attended.history.state.has_ended())
            .map(|pull| pull.post(&attended.history));
        if let Some(error) = attended.undelivered.or(posted.and_then(Result::err)) {
            ui::report(&error);
            return Ok(Ending::Remote);
        }
        if attended.history.state.has_ended() && attended.turns > 0 && context.ui.is_interactive() {
            ask_for_feedback(app, debate.slug(), &plan.seats[0].name)?;
        }
        if self.fail_on.is_given() && attended.history.state.has_ended() {
            // A debate that was only closed has passed nothing.
            app.local(debate.slug())?.concluded_history(&app.store)?;
        }
        Ok(if attended.history.state.has_ended() {
            self.fail_on.ending(&attended.history)
        } else {
            Ending::UserNeeded
        })
    }

    /// A published review may so far be only on the remote.
    fn is_new(&self, app: &App, slug: &Slug) -> Result<bool> {
        if self.memory.audience() == Audience::Published {
            app.fetch(slug)?;
        }
        Ok(app.find(slug)?.is_none())
    }

    /// For a change that holds nothing for a seat to read, such as a new lock file.
    fn end_with_no_call(&self, change: &CodeChange, context: &Context) -> Exit {
        let omissions = change.omissions();
        let unread = gate::unread(&omissions);
        if unread.is_some() && !self.fail_on.is_given() {
            change.require_code()?;
        }
        let markdown = document::of_nothing(&change.title, &omissions);
        let value = || json::RunResult::NothingToReview {
            not_reviewed: omissions.clone(),
            markdown: markdown.clone(),
        };
        context
            .ui
            .answer(value, || context.ui.exact(markdown.clone()))?;
        Ok(self
            .fail_on
            .ending_for(&omissions, |_| Vec::from_iter(unread)))
    }

    /// The seats that the flags and the settings give. It takes the settings' defaults and roles too.
    fn seating(
        &mut self,
        roster: &Roster,
        stated: Vec<Occupant>,
        against: &[SeatName],
    ) -> Result<Seating> {
        let defaults = roster.defaults();
        let usual = defaults.panel.clone().filter(|_| stated.is_empty());
        let mut seating = match self.panel.clone().or(usual.map(|name| name.0)) {
            Some(panel) => roster.panel(&panel)?.with(stated, against),
            None if stated.is_empty() => {
                let programs = start::default_seats(against);
                let own = |seat: &Occupant| roster.seated(&seat.name, &seat.name);
                Seating::default().with(programs.iter().map(own).collect::<Result<_>>()?, against)
            }
            None => Seating::default().with(stated, against),
        };
        if seating.attended.is_empty() {
            return Err(Error::usage("no seat is left to an agent on this machine")
                .terminal_hint("add `--seat NAME=AGENT`, or start the debate with `debate init`"));
        }
        if self.code.has_diff() {
            // The settings' mode is for questions.
            self.shape.mode.get_or_insert(Mode::CodeReview);
        }
        if self.revise && *self.shape.mode.get_or_insert(Mode::Discuss) != Mode::Discuss {
            return Err(Error::usage("--revise holds a debate in the discuss mode")
                .hint("leave out --mode"));
        }
        self.shape
            .fill_in(&defaults, std::mem::take(&mut seating.roles));
        Ok(seating)
    }

    fn sharpened(&self, question: String, context: &Context) -> Result<String> {
        if question.trim().is_empty() {
            return Err(Error::usage("there is no question")
                .hint("give it as an argument, with -F FILE, or on standard input"));
        }
        if question.split_whitespace().count() >= SHARP_QUESTION_WORDS
            || self.revise
            || !context.ui.is_interactive()
        {
            return Ok(question);
        }
        let detail = menus::ask(
            "That is a short question. Sharpen it with goals, constraints or options, or press Enter:",
        )?;
        Ok(if detail.is_empty() {
            question
        } else {
            format!("{question}\n\n{detail}")
        })
    }

    /// The words on the project for a question's brief, if the user wants them.
    fn about_project(&mut self, context: &Context) -> Result<Option<String>> {
        let is_offered = !self.calling.context && context.ui.is_interactive();
        if !self.calling.context && !is_offered {
            return Ok(None);
        }
        let about = project::gather(&self.calling.project()?);
        if is_offered && about.is_some() {
            self.calling.context = menus::confirm(
                "Add up to 500 words on this project to the brief, and let the agents read it?",
            )?;
        } else if self.calling.context && about.is_none() {
            ui::notice(
                "git tracks no CLAUDE.md, AGENTS.md, README or manifest here, so the brief gets no context",
            );
        }
        Ok(about.filter(|_| self.calling.context))
    }

    /// The review on this machine that the change goes into. `stated` has the seats, if the user named any.
    fn continued_review(
        &self,
        app: &App,
        code: Option<&PinnedCode>,
        stated: Option<&Seating>,
    ) -> Result<Option<Snapshot>> {
        let Some(PinnedCode {
            base,
            change: Some(change),
            ..
        }) = code.filter(|_| self.shape.mode == Some(Mode::CodeReview))
        else {
            return Ok(None);
        };
        let has_the_seats = |header: &Header| {
            stated.is_none_or(|stated| stated.names.iter().all(|name| header.seat(name).is_some()))
        };
        if let Some(topic) = &self.topic {
            let known = app.find(&slug_of(topic)?)?;
            return Ok(known
                .filter(|known| known.header().is_revisable() && has_the_seats(known.header())));
        }
        let fits = |history: &History| {
            let is_local_enough = self.memory.audience() != Audience::Local
                || app.store.is_local(&history.header.slug);
            has_the_seats(&history.header)
                && is_local_enough
                && guests::host(app, &history.header, &history.state).is_some()
        };
        branch_review::continued_by(app, base, change, &environment::forge_access(None)?, fits)
    }

    fn prepare(
        &mut self,
        app: &App,
        question: &str,
        mut seating: Seating,
        has_own_seats: bool,
        context: &Context,
    ) -> Result<(Start, Plan)> {
        // A review has the team's rules instead.
        let about = if self.code.has_diff() {
            None
        } else {
            self.about_project(context)?
        };
        let code = self.code.pin(
            || self.calling.project(),
            self.calling.context,
            Secrets::Redact,
            context,
        )?;
        if code.is_none() && self.calling.prove.is_asked_for() {
            return Err(Error::usage(
                "a proof needs code to run on, and this debate would pin none",
            )
            .hint("add `--diff` for a review, or `--context` or `--source REV` for a question"));
        }
        let change = code.as_ref().and_then(|code| code.change.as_ref());
        let (mut topic, mut permissions, mut needs_programs) =
            (self.topic.clone(), Permissions::default(), true);
        if let Some(review) =
            self.continued_review(app, code.as_ref(), has_own_seats.then_some(&seating))?
        {
            let stated = if has_own_seats {
                seating.attended
            } else {
                Vec::new()
            };
            let against: Vec<SeatName> = self
                .against
                .iter()
                .map(|name| name_of(name))
                .collect::<Result<_>>()?;
            (seating.attended, permissions) = start::resumed_seats(app, &review, stated, &against)?;
            // The first name signs the revision.
            seating.names = review
                .header()
                .participants
                .iter()
                .map(SeatName::new)
                .collect();
            seating
                .names
                .sort_by_key(|name| *name != seating.attended[0].name);
            topic = Some(review.slug().to_string());
            let history = review.history(&app.store)?;
            needs_programs = !history.state.has_ended()
                || change.is_some_and(|change| !revise::has_it(&history, change));
        } else if change.is_some() && !self.calling.context && context.ui.is_interactive() {
            self.calling.context =
                menus::confirm("Let the agents read a copy of this project's tracked files?")?;
        }
        let mut plan = self
            .calling
            .plan(seating.attended, permissions, change.is_some())?;
        if needs_programs {
            require_programs(&mut plan, context)?;
        }
        let attends_all = plan.seats.len() == seating.names.len();
        // What the seats say of a private decision would be posted with their findings.
        let recalls = self.calling.context && !self.pull.posts();
        let asked = start::NewQuestion {
            question,
            topic,
            names: seating.names,
        };
        let new_debate = asked.start(
            Start {
                code,
                audience: self.memory.audience(),
                attends_all,
                revises_brief: self.revise,
                attended: plan.seats.iter().map(|seat| seat.name.clone()).collect(),
                project: Some(self.calling.project()?),
                background: self.memory.background(recalls, about),
                ..self.shape.start()
            },
            &context.config()?.notices,
        )?;
        Ok((new_debate, plan))
    }
}

fn ask_for_feedback(app: &App, slug: &Slug, seat: &str) -> Result<()> {
    let answer =
        menus::ask("\nWas this debate useful? (Your answer is kept in it as a note; Enter skips)")
            .unwrap_or_default();
    if answer.is_empty() {
        return Ok(());
    }
    let note = Move::new(
        Kind::Note,
        seat,
        format!("Asked whether the debate was useful, the user said: {answer}"),
    )
    .with(Attr::Kind, "feedback");
    sign(app, slug, &note)?.delivered().map(drop)
}
