//! What people do: answer, rule on points, and review, in the terminal or the browser.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::speaking::{keeping, print_written};
use crate::cli::args::Topic;
use crate::cli::body::BodyArgs;
use crate::cli::typed::Bytes;
use crate::cli::{Context, Exit, menus, ui};
use crate::error::{Error, Result};
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;
use crate::render;
use crate::service::name_of;
use crate::service::people::{self, Resolution, Verdict};

fn checked(name: &Option<String>) -> Result<Option<String>> {
    name.as_deref().map(name_of).transpose()
}

#[derive(Debug, Args)]
pub struct Answer {
    #[command(flatten)]
    topic: Topic,
    #[command(flatten)]
    body: BodyArgs,
    /// Who signs it; by default someone in the debate whose key is on this machine
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Go on without this seat
    #[arg(long, value_name = "SEAT")]
    drop: Option<String>,
    /// Raise the cap by this many rounds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: Option<u32>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl Answer {
    pub fn run(self, context: &Context) -> Exit {
        let implied = self
            .drop
            .as_ref()
            .map(|seat| format!("Go on without {seat}."))
            .or(self.rounds.map(|more| format!("Go on for {more} more round(s).")));
        let body = match implied {
            Some(implied) => self.body.optional(context)?.unwrap_or(implied),
            None => self.body.required(context)?,
        };
        let (service, via, drop) =
            keeping(&body, context, || Ok((context.service()?, checked(&self.name)?, checked(&self.drop)?)))?;
        print_written(
            service.answer(
                &self.topic.topic,
                &people::Answer { body, via, drop, rounds: self.rounds, force: self.force, to: None },
            )?,
            context,
        )
    }
}

#[derive(Debug, Args)]
pub struct Resolve {
    #[command(flatten)]
    topic: Topic,
    /// Side with a seat on a point; may be repeated
    #[arg(long, value_name = "POINT=SEAT", value_parser = point_and_seat)]
    side: Vec<(PointId, String)>,
    /// Leave a point to a seat; may be repeated
    #[arg(long, value_name = "POINT=SEAT", value_parser = point_and_seat)]
    delegate: Vec<(PointId, String)>,
    /// Ask for one more round on a point; may be repeated
    #[arg(long, value_name = "POINT", value_parser = point)]
    discuss: Vec<PointId>,
    /// Ask for this many more rounds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: Option<u32>,
    /// Words to add to the answer
    #[arg(short, long, value_name = "TEXT")]
    message: Option<Bytes>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
    /// Who signs it
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
}

fn point(typed: &str) -> Result<PointId, &'static str> {
    PointId::parse(typed).ok_or("expected a point such as 3.2")
}

fn point_and_seat(typed: &str) -> Result<(PointId, String), &'static str> {
    let (id, seat) = typed.split_once('=').ok_or("expected a point and a seat, such as 3.2=codex")?;
    Ok((point(id)?, seat.to_lowercase()))
}

impl Resolve {
    pub fn run(self, context: &Context) -> Exit {
        let (service, topic) = (context.service()?, &self.topic.topic);
        let mut rulings: Vec<(PointId, Ruling)> =
            self.side.into_iter().map(|(id, seat)| (id, Ruling::Side(seat))).collect();
        rulings.extend(self.delegate.into_iter().map(|(id, seat)| (id, Ruling::Delegate(seat))));
        rulings.extend(self.discuss.into_iter().map(|id| (id, Ruling::Discuss)));
        rulings.sort_by_key(|(id, _)| *id);
        let mut resolution = Resolution {
            rulings,
            rounds: self.rounds,
            remark: BodyArgs::of(self.message, None).optional(context)?,
            ..Resolution::default()
        };
        if resolution.rulings.is_empty()
            && resolution.rounds.is_none()
            && resolution.remark.is_none()
            && context.ui.is_interactive()
        {
            let record = service.read_record(topic)?;
            people::require_question(&record)?;
            let question = record
                .open_question()
                .map(|question| render::terminal::markdown(&question.block.body, context.ui.look, 2));
            context.ui.print(&question.into_iter().flatten().map(|line| format!("│ {line}\n")).collect::<String>())?;
            resolution = menus::resolution(&record, context.ui.look.width)?;
        }
        let written =
            service.resolve(topic, &Resolution { via: checked(&self.name)?, force: self.force, ..resolution })?;
        if context.ui.is_interactive() {
            ui::say(&format!(
                "Recorded:\n{}\nIf `debate run` stopped for this, `debate run --resume {}` goes on.",
                written.block.body, written.slug
            ));
        }
        print_written(written, context)
    }
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("action").requires("name"))]
pub struct Review {
    #[command(flatten)]
    topic: Topic,
    /// Who signs: a seat for --request, a guest for a verdict
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Invite this person to review
    #[arg(long, value_name = "NAME", group = "action")]
    request: Option<String>,
    /// Approve the conclusion
    #[arg(short, long, group = "action")]
    approve: bool,
    /// Send the conclusion back; this reopens the debate
    #[arg(short, long, group = "action")]
    request_changes: bool,
    /// Comment, with no verdict
    #[arg(short, long, group = "action")]
    comment: bool,
    /// The text
    #[arg(short, long, value_name = "TEXT", requires = "action")]
    message: Option<Bytes>,
    /// Read the text from a file; `-` is standard input
    #[arg(short = 'F', long, requires = "action", conflicts_with = "message")]
    file: Option<PathBuf>,
    /// Tie it to this line of the conclusion
    #[arg(long, value_name = "N", requires = "action", conflicts_with = "request")]
    line: Option<usize>,
    /// The number of the revision that you read; refused if another stands by now
    #[arg(long, value_name = "N", requires = "action", conflicts_with = "request")]
    on: Option<u32>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl Review {
    pub fn run(self, context: &Context) -> Exit {
        let (service, topic, text) = (context.service()?, &self.topic.topic, BodyArgs::of(self.message, self.file));
        let verdicts = [
            (self.approve, Verdict::Approve),
            (self.request_changes, Verdict::Changes),
            (self.comment, Verdict::Comment),
        ];
        let written = match (self.name, self.request, verdicts.into_iter().find(|(is_chosen, _)| *is_chosen)) {
            (Some(seat), Some(guest), _) => {
                service.invite(topic, &name_of(&seat)?, &name_of(&guest)?, text.optional(context)?)?
            }
            (Some(name), _, Some((_, verdict))) => {
                let body = if verdict == Verdict::Approve || !context.ui.is_interactive() {
                    text.optional(context)?
                } else {
                    Some(text.required(context)?)
                };
                let name = keeping(body.as_deref().unwrap_or_default(), context, || name_of(&name))?;
                service.review(
                    topic,
                    &people::Review { name, verdict, body, line: self.line, on: self.on, force: self.force },
                )?
            }
            _ => {
                let (record, trust) = (service.read_record(topic)?, &service.store.trust);
                return context.ui.page(
                    || render::review::to_json(&record, trust),
                    || render::review::render(&record, trust, context.ui.look),
                );
            }
        };
        if written.block.requests_changes() {
            ui::notice(format!(
                "the debate is reopened; if its seats are no longer attended, `debate run --resume {0}` or `debate attend {0} SEAT` revises it",
                written.slug
            ));
        }
        if let Some(on) = written.block.attr("on").filter(|_| context.ui.is_interactive()) {
            ui::say(&format!("Signed as block {}, on revision #{on}.", written.n));
        }
        print_written(written, context)
    }
}

#[derive(Debug, Args)]
pub struct Serve {
    /// Who signs answers and reviews; without it the pages only read
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
}

impl Serve {
    pub fn run(self, context: &Context) -> Exit {
        let ready = |address: &str| {
            context.ui.answer(|| json!({"url": address}), || format!("{address}\n"))?;
            ui::say("Open that address in a browser. Anyone on this machine who has it can sign as you. Ctrl-C stops.");
            Ok::<_, Error>(())
        };
        crate::web::serve(context.config()?, context.offline, checked(&self.name)?, self.port, ready).map(|()| 0)
    }
}
