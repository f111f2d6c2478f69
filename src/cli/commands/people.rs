//! What people do: answer, steer, rule on points, and review, in the terminal or the browser.

use std::path::PathBuf;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::settings::user_or_offer;
use super::speaking::print_written;
use crate::app::App;
use crate::app::code::drift;
use crate::app::decisions::supersession;
use crate::app::drafts::keeping;
use crate::app::names::optional_name;
use crate::app::people::answer::Answer;
use crate::app::people::invite::Invite;
use crate::app::people::resolve::{Resolution, Resolve, require_rulable};
use crate::app::people::review::Review;
use crate::app::people::steer::Steer;
use crate::app::people::triage::TriageFindings;
use crate::app::shown::{self, Pin};
use crate::cli::body::BodyArgs;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::{self, Pinned, Topic};
use crate::cli::parsers::{self, Bytes};
use crate::cli::{json, menus, ui};
use crate::error::{Error, Hint, Result};
use crate::protocol::Attr;
use crate::protocol::Slug;
use crate::protocol::action::Judgement;
use crate::protocol::acts::Triage;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;
use crate::render;
use crate::render::terminal::decisions::superseded;
use crate::report::Report;

/// Who signs: the one named, or else the person on this machine. A `text` is kept if that cannot be told.
fn person(named: Option<String>, text: Option<&str>, context: &Context) -> Result<Option<String>> {
    let config = context.config()?;
    named.map_or_else(
        || keeping(&config, text, || config.user()),
        |name| Ok(Some(name)),
    )
}

/// Away from a terminal it may be an agent that relays the user's words, and that signs as itself.
fn person_at_terminal(
    named: Option<String>,
    text: Option<&str>,
    context: &Context,
) -> Result<Option<String>> {
    match context.ui.is_interactive() {
        true => person(named, text, context),
        false => Ok(named),
    }
}

#[derive(Debug, Args)]
pub struct AnswerArgs {
    #[command(flatten)]
    topic: Topic,
    #[command(flatten)]
    body: BodyArgs,
    /// Who signs it; by default you on a terminal, and otherwise a seat whose key is on this machine
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Go on without this seat
    #[arg(long, value_name = "SEAT")]
    drop: Option<String>,
    /// Raise the cap by this many rounds
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    #[command(flatten)]
    pinned: Pinned,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl AnswerArgs {
    pub fn run(self, context: &Context) -> Exit {
        let text = if self.drop.is_some() || self.rounds.is_some() {
            self.body.optional(context)?
        } else {
            Some(self.body.required(context)?)
        };
        let name = person_at_terminal(self.name, text.as_deref(), context)?;
        let answer = Answer {
            topic: &self.topic.topic,
            text: text.as_deref(),
            signer: name.as_deref(),
            drop: self.drop.as_deref(),
            rounds: self.rounds,
            force: self.force,
            on: self.pinned.on,
            shown: None,
        };
        print_written(answer.run(&context.app_for(text.as_deref())?)?, context)
    }
}

#[derive(Debug, Args)]
pub struct SteerArgs {
    #[command(flatten)]
    topic: Topic,
    #[command(flatten)]
    body: BodyArgs,
    /// Who signs it; by default you. An agent that relays the user's words gives its seat
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl SteerArgs {
    pub fn run(self, context: &Context) -> Exit {
        let text = self.body.required(context)?;
        let name = person(self.name, Some(&text), context)?;
        let steer = Steer {
            topic: &self.topic.topic,
            text: &text,
            signer: name.as_deref(),
            force: self.force,
        };
        print_written(steer.run(&context.app_for(Some(&text))?)?, context)
    }
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("triage").multiple(true).conflicts_with_all(["side", "delegate", "discuss", "rounds"]))]
pub struct ResolveArgs {
    /// A title, a slug, or a transcript's path; by default this branch's review
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(operands::topics))]
    topic: Option<String>,
    /// In a review, say that a finding is wrong or does not matter; may be repeated
    #[arg(long, value_name = "ID", value_parser = point, value_delimiter = ',', group = "triage")]
    dismiss: Vec<PointId>,
    /// In a review, say that a finding is real, and will be dealt with elsewhere; may be repeated
    #[arg(long, value_name = "ID", value_parser = point, value_delimiter = ',', group = "triage")]
    defer: Vec<PointId>,
    /// Make a dismissed or deferred finding stand again; may be repeated
    #[arg(long, value_name = "ID", value_parser = point, value_delimiter = ',', group = "triage")]
    restore: Vec<PointId>,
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
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    #[command(flatten)]
    pinned: Pinned,
    /// The reason for --dismiss, --defer or --restore, or words to add to a ruling
    #[arg(short, long, value_name = "TEXT")]
    message: Option<Bytes>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
    /// Who signs it; by default you. Away from a terminal, a ruling is signed by a seat whose key is on this machine
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
}

fn point(typed: &str) -> Result<PointId, &'static str> {
    PointId::parse(typed).ok_or("expected a point such as 3.2")
}

fn point_and_seat(typed: &str) -> Result<(PointId, String), &'static str> {
    let (id, seat) = typed
        .split_once('=')
        .ok_or("expected a point and a seat, such as 3.2=codex")?;
    Ok((point(id)?, seat.to_lowercase()))
}

fn tell_verdict(app: &App, slug: &Slug) -> Result<()> {
    let history = drift::checked(app, app.local(slug)?.history(&app.store)?);
    if let Some(summary) = Report::of(&history)
        .summary
        .filter(|_| history.state.has_ended())
    {
        ui::notice(format!("the verdict is now: {}", summary.statement));
    }
    Ok(())
}

impl ResolveArgs {
    pub fn run(self, context: &Context) -> Exit {
        let remark = BodyArgs::of(self.message, None).optional(context)?;
        let app = context.app_for(remark.as_deref())?;
        let topic = &operands::require_topic(self.topic.as_deref(), &app, false)?;
        let choices = [
            (self.dismiss, Triage::Dismiss),
            (self.defer, Triage::Defer),
            (self.restore, Triage::Restore),
        ];
        let choices: Vec<_> = choices
            .into_iter()
            .flat_map(|(ids, choice)| ids.into_iter().map(move |id| (id, choice)))
            .collect();
        if !choices.is_empty() {
            let name = person(self.name, remark.as_deref(), context)?;
            let triage = TriageFindings {
                topic,
                choices,
                reason: remark.as_deref(),
                signer: name.as_deref(),
                on: self.pinned.on,
                force: self.force,
            };
            let written = triage.run(&app)?;
            tell_verdict(&app, &written.slug)?;
            return print_written(written, context);
        }
        let name = person_at_terminal(self.name, remark.as_deref(), context)?;
        let mut resolution = Resolution {
            rounds: self.rounds,
            remark,
            on: self.pinned.on,
            ..Resolution::default()
        };
        resolution.rulings.extend(
            self.side
                .into_iter()
                .map(|(id, seat)| (id, Ruling::Side(seat))),
        );
        resolution.rulings.extend(
            self.delegate
                .into_iter()
                .map(|(id, seat)| (id, Ruling::Delegate(seat))),
        );
        resolution
            .rulings
            .extend(self.discuss.into_iter().map(|id| (id, Ruling::Discuss)));
        if resolution.is_empty() && context.ui.is_interactive() {
            let history = shown::look(&app, topic, shown::POINTS)?.history(&app.store)?;
            require_rulable(&history)?;
            let question = history.open_question().map(|question| {
                render::terminal::wrap::markdown(&question.block.body, context.ui.look, 2)
            });
            context.ui.print(
                &question
                    .into_iter()
                    .flatten()
                    .map(|line| format!("│ {line}\n"))
                    .collect::<String>(),
            )?;
            resolution = menus::resolution(&history, context.ui.look.width)?;
        }
        let written = Resolve {
            topic,
            resolution,
            signer: name.as_deref(),
            force: self.force,
        }
        .run(&app)?;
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
#[command(group = clap::ArgGroup::new("action"))]
pub struct ReviewArgs {
    #[command(flatten)]
    topic: Topic,
    /// Who signs: by default you, and for --request a seat whose key is on this machine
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
    #[arg(
        long,
        value_name = "N",
        requires = "action",
        conflicts_with = "request"
    )]
    line: Option<usize>,
    /// The commit that you were shown, or the revision's number; refused if another stands by now
    #[arg(
        long,
        value_name = "COMMIT",
        requires = "action",
        conflicts_with = "request"
    )]
    on: Option<Pin>,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl ReviewArgs {
    pub fn run(self, context: &Context) -> Exit {
        let topic = &self.topic.topic;
        let body = BodyArgs::of(self.message, self.file);
        let flags = [
            (self.approve, Judgement::Approve),
            (self.request_changes, Judgement::Changes),
            (self.comment, Judgement::Comment),
        ];
        let judgement = flags
            .into_iter()
            .find(|(is_given, _)| *is_given)
            .map(|(_, judgement)| judgement);
        let written = match (&self.request, judgement) {
            (Some(guest), _) => {
                let text = body.optional(context)?;
                let text = text.as_deref();
                Invite {
                    topic,
                    seat: self.name.as_deref(),
                    guest,
                    text,
                }
                .run(&context.app_for(text)?)?
            }
            (_, Some(judgement)) => {
                let text = if judgement == Judgement::Approve || !context.ui.is_interactive() {
                    body.optional(context)?
                } else {
                    Some(body.required(context)?)
                };
                let text = text.as_deref();
                let nobody =
                    || Error::usage("a review must say whose it is").hint(Hint::NameSigner);
                let name = person(self.name, text, context)?;
                let review = Review {
                    topic,
                    name: &keeping(&context.config()?, text, || name.ok_or_else(nobody))?,
                    judgement,
                    text,
                    line: self.line,
                    on: self.on,
                    force: self.force,
                };
                review.run(&context.app_for(text)?)?
            }
            _ => {
                let app = context.app()?;
                let history = shown::look(&app, topic, shown::POINTS)?.history(&app.store)?;
                let history = drift::checked(&app, history);
                if let Some(summary) = crate::report::subject(&history) {
                    shown::note_summary(&app, &history, summary);
                }
                let slug = &history.header.slug;
                if history.state.conclusion.is_some()
                    && let Some(words) = superseded(&supersession::known(&app, slug)?)
                {
                    ui::notice(format!("{slug} is {words}"));
                }
                let (trust, name) = (&app.store.trust, person(self.name, None, context)?);
                return context.ui.page(
                    || json::Overview::of(&history, trust),
                    || {
                        render::terminal::review::render(
                            &history,
                            trust,
                            name.as_deref(),
                            context.ui.look,
                        )
                    },
                );
            }
        };
        if judgement == Some(Judgement::Approve) {
            let app = context.app()?;
            if let Some(drift) =
                drift::checked(&app, app.local(&written.slug)?.history(&app.store)?).drift
            {
                ui::notice(format!(
                    "your approval is of the code that was reviewed, and {drift}"
                ));
            }
        }
        if written.block.requests_changes() {
            ui::notice(format!(
                "the debate is reopened; if its seats are no longer attended, `debate run --resume {0}` or `debate attend {0} SEAT` revises it",
                written.slug
            ));
        }
        if let Some(on) = written.block.attr(Attr::On) {
            let what = if written.block.attr(Attr::Verdict) == Some("approve") {
                "approval"
            } else {
                "review"
            };
            ui::notice(format!(
                "your {what} of the conclusion in block {on} is signed, as block {}",
                written.n
            ));
        }
        print_written(written, context)
    }
}

#[derive(Debug, Args)]
pub struct ServeArgs {
    /// Who signs what the forms send; by default you. With no name at all, the pages only read
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
}

impl ServeArgs {
    pub fn run(self, context: &Context) -> Exit {
        let ready = |address: &str| {
            context.ui.answer(
                || json::Serving {
                    url: address.to_owned(),
                },
                || format!("{address}\n"),
            )?;
            ui::say(
                "Open that address in a browser. Anyone on this machine who has it can sign as you. Ctrl-C stops.",
            );
            Ok::<_, Error>(())
        };
        let name = match optional_name(self.name.as_deref())? {
            None => user_or_offer(context)?,
            named => named.map(|name| name.to_string()),
        };
        crate::web::serve(
            context.store_config()?,
            context.offline,
            name,
            self.port,
            ready,
        )
        .map(|()| Ending::Done)
    }
}
