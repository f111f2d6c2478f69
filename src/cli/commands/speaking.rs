//! The moves of a seat.

use clap::Args;
use serde_json::json;

use crate::cli::args::Seated;
use crate::cli::body::BodyArgs;
use crate::cli::{Context, Exit, typed};
use crate::error::{Error, Result};
use crate::protocol::{Format, Kind, Mode};
use crate::service::join::{Invitation, Joined};
use crate::service::speak::{BARE_ACCEPTANCE, BARE_CLOSING, Move, Written};
use crate::service::{Service, name_of};
use crate::store::drafts::Drafts;

#[derive(Debug, Args)]
pub struct Init {
    /// A short title; it names the debate
    #[arg(value_parser = typed::text)]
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
}

#[derive(Debug, Args)]
pub struct Shape {
    /// How the debate is structured
    #[arg(long, value_parser = typed::one_of(Mode::ALL, Mode::word))]
    pub mode: Option<Mode>,
    /// The cap on rounds, at least 2
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// Allow 5 rounds of deliberation instead of 3
    #[arg(long)]
    deep: bool,
    /// Let no seat see another's opening before it has written its own
    #[arg(long)]
    sealed: bool,
    /// The only person who may answer questions
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// 1 has no typed moves, and suits a team with an older release on some machine or in its hook
    #[arg(long, value_name = "N", value_parser = typed::one_of(Format::ALL, Format::word))]
    format: Option<Format>,
}

impl Shape {
    pub fn invitation(&self) -> Result<Invitation> {
        let user = self.user.as_deref().map(name_of).transpose()?;
        Ok(Invitation {
            mode: self.mode,
            format: self.format,
            rounds: self.rounds,
            deep: self.deep,
            sealed: self.sealed,
            user,
            ..Invitation::default()
        })
    }
}

/// A mistyped name or a broken setting must not cost the text that was read.
pub fn keeping<T>(text: &str, context: &Context, prepare: impl FnOnce() -> Result<T>) -> Result<T> {
    prepare()
        .or_else(|error| Err(Drafts::in_store(&context.config()?.store_dir).keep("unsent", text.as_bytes(), error)))
}

impl Init {
    pub fn run(self, context: &Context) -> Exit {
        let brief = self.brief.optional(context)?.filter(|brief| !brief.trim().is_empty());
        let (service, invitation) = keeping(brief.as_deref().unwrap_or_default(), context, || {
            let (me, peers) = (name_of(&self.me)?, self.peer.split(',').map(name_of).collect::<Result<_>>()?);
            let invitation = Invitation {
                topic: self.topic,
                me,
                peers,
                brief: brief.clone(),
                force: self.force,
                ..self.shape.invitation()?
            };
            Ok((context.service()?, invitation))
        })?;
        print_joined(service.join(&invitation)?, &service, context)
    }
}

pub fn print_joined(joined: Joined, service: &Service, context: &Context) -> Exit {
    let (debate, ui) = (&joined.debate, context.ui);
    let path = service.path(debate)?.display().to_string();
    let value = || json!({"path": path, "slug": debate.slug(), "created": joined.created, "status": debate.state().status(), "turn": debate.state().turn()});
    print_then_fail(value, ui.line(&path), joined.undelivered.clone(), context)
}

/// What is safe here is printed even when it was not delivered. JSON has room for one value, and the error gets it.
fn print_then_fail(
    value: impl FnOnce() -> serde_json::Value,
    text: String,
    undelivered: Option<Error>,
    context: &Context,
) -> Exit {
    if !context.ui.json || undelivered.is_none() {
        context.ui.answer(value, || text)?;
    }
    undelivered.map_or(Ok(0), Err)
}

pub fn print_written(written: Written, context: &Context) -> Exit {
    let text = written.question_id().map(|id| context.ui.line(id)).unwrap_or_default();
    print_then_fail(|| written_json(&written), text, written.undelivered.clone(), context)
}

pub fn written_json(written: &Written) -> serde_json::Value {
    let points: Vec<_> = written.block.acts.with_ids(written.n).map(|(id, _)| id).collect();
    json!({"slug": written.slug, "n": written.n, "type": written.block.kind.word().to_lowercase(), "id": written.question_id(), "commit": written.commit, "retry": written.retry, "points": points})
}

#[derive(Debug, Args)]
pub struct Plain {
    #[command(flatten)]
    seat: Seated,
    #[command(flatten)]
    body: BodyArgs,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl Plain {
    pub fn run(self, kind: Kind, context: &Context) -> Exit {
        self.send(kind, context, |spoken| spoken)
    }

    fn send(self, kind: Kind, context: &Context, adjust: impl FnOnce(Move) -> Move) -> Exit {
        let or_usual = |usual: &str| {
            Ok::<_, Error>(
                self.body.optional(context)?.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| usual.to_owned()),
            )
        };
        let body = match kind {
            Kind::Acceptance => or_usual(BARE_ACCEPTANCE),
            Kind::Closing => or_usual(BARE_CLOSING),
            _ => self.body.required(context),
        }?;
        let (service, name) = keeping(&body, context, || Ok((context.service()?, name_of(&self.seat.me)?)))?;
        print_written(
            service.speak(&self.seat.topic, &adjust(Move { force: self.force, ..Move::new(kind, &name, body) }))?,
            context,
        )
    }
}

#[derive(Debug, Args)]
pub struct Post {
    #[command(flatten)]
    plain: Plain,
    /// Reopen a debate that was closed
    #[arg(long)]
    reopen: bool,
}

impl Post {
    pub fn run(self, context: &Context) -> Exit {
        self.plain.send(Kind::Post, context, |spoken| Move { reopen: self.reopen, ..spoken })
    }
}

#[derive(Debug, Args)]
pub struct Concluding {
    #[command(flatten)]
    plain: Plain,
    /// Give up the points that you still hold
    #[arg(long)]
    concede: bool,
}

impl Concluding {
    pub fn run(self, kind: Kind, context: &Context) -> Exit {
        self.plain.send(kind, context, |spoken| Move { concede: self.concede, ..spoken })
    }
}

#[derive(Debug, Args)]
pub struct Ask {
    #[command(flatten)]
    plain: Plain,
    /// Ask about the open points, with both sides of each
    #[arg(long)]
    points: bool,
}

impl Ask {
    pub fn run(self, context: &Context) -> Exit {
        if !self.points {
            return self.plain.run(Kind::Question, context);
        }
        let (Plain { seat, body, .. }, service) = (&self.plain, context.service()?);
        let preface = body.optional(context)?;
        let ask = || service.ask_points(&seat.topic, &name_of(&seat.me)?, preface.as_deref(), self.plain.force);
        print_written(keeping(preface.as_deref().unwrap_or_default(), context, ask)?, context)
    }
}
