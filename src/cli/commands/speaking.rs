//! The moves of a seat.

use clap::Args;

use super::code::CodeArgs;
use super::decisions::MemoryArgs;
use crate::agents::prompt::project_context as project;
use crate::app::App;
use crate::app::debate::points::AskPoints;
use crate::app::debate::roles::NAMED_ROLES;
use crate::app::debate::speak::{Speak, Words, bare_text};
use crate::app::debate::start::{Joined, Start};
use crate::app::drafts::keeping;
use crate::app::shown::Pin;
use crate::app::signing::sign::Written;
use crate::cli::body::BodyArgs;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::{Pinned, Seated};
use crate::cli::{environment, json, parsers};
use crate::config::panels::Defaults;
use crate::error::Error;
use crate::moves::Secrets;
use crate::protocol::{Kind, Mode};

#[derive(Debug, Args)]
pub struct InitArgs {
    /// A short title; it names the debate
    #[arg(value_parser = parsers::text)]
    topic: String,
    /// Your name
    me: String,
    /// The other seat, or several with commas between
    peer: String,
    #[command(flatten)]
    brief: BodyArgs,
    #[command(flatten)]
    shape: Shape,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
    /// Add up to 500 words on this project to the brief, and check citations against its commit
    #[arg(long)]
    context: bool,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

#[derive(Debug, Args)]
pub struct Shape {
    /// How the debate is structured
    #[arg(long, value_parser = parsers::one_of(Mode::ALL, Mode::word))]
    pub mode: Option<Mode>,
    /// The cap on rounds, at least 2
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// Allow 5 rounds of deliberation or code review instead of 3
    #[arg(long)]
    deep: bool,
    /// Let no seat see another's opening before it has written its own
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    sealed: Option<bool>,
    /// Have attended seats compose each round and each review at once, from the same history
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub parallel: Option<bool>,
    #[arg(help = format!("Assign a seat a part: a sentence, or one of {}; may be repeated", NAMED_ROLES.map(|(name, _)| name).join(", ")))]
    #[arg(long, value_name = "SEAT=TEXT", value_parser = seat_and_role)]
    role: Vec<(String, String)>,
    /// The only person who may answer questions
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

fn seat_and_role(typed: &str) -> Result<(String, String), &'static str> {
    let (seat, role) = typed
        .split_once('=')
        .ok_or("expected a seat and its role, such as codex=security")?;
    Ok((seat.to_owned(), role.to_owned()))
}

impl Shape {
    /// Fills in what no flag gave. The free mode has no rounds, so it takes none of their defaults.
    pub fn fill_in(&mut self, defaults: &Defaults, roles: Vec<(String, String)>) {
        self.mode = self.mode.or(defaults.mode.map(|named| named.0));
        self.role.splice(..0, roles);
        if self.mode.is_none_or(Mode::is_structured) {
            self.rounds = self.rounds.or(defaults
                .rounds
                .filter(|_| !self.deep)
                .map(|rounds| rounds.0));
            self.sealed = self.sealed.or(defaults.sealed);
            self.parallel = self.parallel.or(defaults.parallel);
        }
    }

    pub fn start(&self) -> Start {
        Start {
            mode: self.mode,
            rounds: self.rounds,
            deep: self.deep,
            sealed: self.sealed == Some(true),
            parallel: self.parallel == Some(true),
            roles: self.role.clone(),
            user: self.user.clone(),
            ..Start::default()
        }
    }
}

impl InitArgs {
    pub fn run(self, context: &Context) -> Exit {
        let brief = self.brief.optional(context)?;
        if brief.as_ref().is_some_and(|brief| brief.trim().is_empty())
            && self.brief.is_from_a_file()
            && !self.code.has_diff()
        {
            return Err(
                Error::usage("there is no question, since that file is empty")
                    .hint("write it, or leave the file out"),
            );
        }
        let app = context.app_for(brief.as_deref())?;
        let code = keeping(&app.store.config, brief.as_deref(), || {
            let secrets = if self.force {
                Secrets::Allow
            } else {
                Secrets::Refuse
            };
            self.code
                .pin(environment::current_dir, self.context, secrets, context)
        })?;
        // A review has the team's rules instead.
        let about = match self.context && !self.code.has_diff() {
            true => project::gather(&environment::current_dir()?),
            false => None,
        };
        let peers = self.peer.split(',').map(str::to_owned).collect();
        let start = Start {
            topic: self.topic,
            me: self.me,
            peers,
            brief,
            code,
            force: self.force,
            audience: self.memory.audience(),
            background: self.memory.background(self.context, about),
            ..self.shape.start()
        };
        print_joined(start.run(&app)?, &app, context)
    }
}

pub fn print_joined(joined: Joined, app: &App, context: &Context) -> Exit {
    let debate = &joined.debate;
    let path = debate.path(&app.store)?.display().to_string();
    let text = context.ui.line(&path);
    let started = json::Started {
        path,
        slug: debate.slug().to_owned(),
        created: joined.created,
        status: debate.state().status(),
        turn: debate.state().turn().map(str::to_owned),
    };
    print_then_fail(started, text, joined.undelivered, context)
}

/// What is safe here is printed even when it was not delivered. JSON has room for one value, and the error gets it.
fn print_then_fail(
    value: impl json::Output,
    text: String,
    undelivered: Option<Error>,
    context: &Context,
) -> Exit {
    if !context.ui.json || undelivered.is_none() {
        context.ui.answer(|| value, || text)?;
    }
    undelivered.map_or(Ok(Ending::Done), Err)
}

pub fn print_written(written: Written, context: &Context) -> Exit {
    let text = written
        .question_id()
        .map(|id| context.ui.line(id))
        .unwrap_or_default();
    print_then_fail(
        json::WrittenBlock::of(&written),
        text,
        written.undelivered,
        context,
    )
}

#[derive(Debug, Args)]
pub struct PlainArgs {
    #[command(flatten)]
    seat: Seated,
    #[command(flatten)]
    body: BodyArgs,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl PlainArgs {
    pub fn run(self, kind: Kind, context: &Context) -> Exit {
        self.send(kind, Extras::default(), context)
    }

    fn send(self, kind: Kind, extras: Extras, context: &Context) -> Exit {
        let text = match bare_text(kind) {
            Some(_) => self.body.optional(context)?,
            None => Some(self.body.required(context)?),
        };
        let speak = Speak {
            prover: None,
            topic: &self.seat.topic,
            name: &self.seat.me,
            words: Words::Markdown {
                kind,
                text: text.as_deref(),
                concede: extras.concede,
            },
            reopen: extras.reopen,
            force: self.force,
            shown: None,
            on: extras.on,
        };
        print_written(speak.run(&context.app_for(text.as_deref())?)?, context)
    }
}

/// The flags that only some moves have.
#[derive(Default)]
struct Extras {
    concede: bool,
    reopen: bool,
    on: Option<Pin>,
}

#[derive(Debug, Args)]
pub struct PostArgs {
    #[command(flatten)]
    plain: PlainArgs,
    /// Reopen a debate that was closed, or with words that you have posted before
    #[arg(long)]
    reopen: bool,
}

impl PostArgs {
    pub fn run(self, context: &Context) -> Exit {
        self.plain.send(
            Kind::Post,
            Extras {
                reopen: self.reopen,
                ..Extras::default()
            },
            context,
        )
    }
}

#[derive(Debug, Args)]
pub struct ConcludingArgs {
    #[command(flatten)]
    plain: PlainArgs,
    /// Give up the points that you still hold
    #[arg(long)]
    concede: bool,
}

impl ConcludingArgs {
    pub fn summarize(self, context: &Context) -> Exit {
        self.send(Kind::Summary, None, context)
    }

    fn send(self, kind: Kind, on: Option<Pin>, context: &Context) -> Exit {
        let extras = Extras {
            concede: self.concede,
            reopen: false,
            on,
        };
        self.plain.send(kind, extras, context)
    }
}

#[derive(Debug, Args)]
pub struct AcceptArgs {
    #[command(flatten)]
    concluding: ConcludingArgs,
    #[command(flatten)]
    pinned: Pinned,
}

impl AcceptArgs {
    pub fn run(self, context: &Context) -> Exit {
        self.concluding
            .send(Kind::Acceptance, self.pinned.on, context)
    }
}

#[derive(Debug, Args)]
pub struct AskArgs {
    #[command(flatten)]
    plain: PlainArgs,
    /// Ask about the open points, with both sides of each
    #[arg(long)]
    points: bool,
}

impl AskArgs {
    pub fn run(self, context: &Context) -> Exit {
        if !self.points {
            return self.plain.run(Kind::Question, context);
        }
        let PlainArgs { seat, body, force } = self.plain;
        let preface = body.optional(context)?;
        let ask = AskPoints {
            topic: &seat.topic,
            name: &seat.me,
            preface: preface.as_deref(),
            force,
        };
        print_written(ask.run(&context.app_for(preface.as_deref())?)?, context)
    }
}
