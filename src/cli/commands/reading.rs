//! Reading one debate.

use clap::{Args, ValueEnum};

use super::fail_on::FailOn;
use crate::agents::session::memory;
use crate::app::code::drift;
use crate::app::debate::document::ReadDocument;
use crate::app::debate::draft;
use crate::app::debate::list;
use crate::app::debate::points::{ReadPoints, require_structured};
use crate::app::decisions::supersession;
use crate::app::{App, Freshness, Snapshot, shown};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::{self, AnyTopic, Topic, TopicOrNewest};
use crate::cli::{json, ui};
use crate::error::Result;
use crate::protocol::{Entry, History, Kind};
use crate::render;
use crate::render::terminal::log::{Detail, Selection, Sort};
use crate::report::Report;

const RECENT_BLOCKS: usize = 20;

pub fn status(topic: &str, context: &Context) -> Exit {
    let app = context.app()?;
    let debate = app.open(topic, Freshness::Fetched)?;
    let status = json::DebateStatus::of(&debate, debate.path(&app.store)?.display().to_string());
    let text = context.ui.line(format_args!(
        "status={} turn={} last_msg_from={} open_ask={} file={}",
        status.status.word(),
        status.turn.as_deref().unwrap_or_default(),
        status.last_msg_from.as_deref().unwrap_or_default(),
        status.open_ask.as_deref().unwrap_or("none"),
        status.file
    ));
    context.ui.answer(|| status, || text)
}

pub fn path(topic: &str, context: &Context) -> Exit {
    let app = context.app()?;
    let path = app
        .open(topic, Freshness::Fetched)?
        .path(&app.store)?
        .display()
        .to_string();
    context.ui.answer(
        || json::TranscriptPath { path: path.clone() },
        || context.ui.line(&path),
    )
}

pub fn show(topic: &str, context: &Context) -> Exit {
    let app = context.app()?;
    print_debate(&app, &shown::look(&app, topic, shown::ALL)?, context)
}

pub fn print_debate(app: &App, debate: &Snapshot, context: &Context) -> Exit {
    if context.ui.json {
        context.ui.print_json(&json::Debate::of(
            &debate.history(&app.store)?,
            &app.store.trust,
            |_| true,
        ))?;
    } else {
        context
            .ui
            .print(&context.ui.exact(debate.transcript(&app.store)?))?;
    }
    Ok(Ending::Done)
}

pub fn points(topic: &TopicOrNewest, context: &Context) -> Exit {
    let app = context.app()?;
    let history = ReadPoints {
        topic: &topic.resolve(&app)?,
    }
    .run(&app)?;
    let report = Report::of(&history);
    let text = || {
        let listed = render::terminal::points::all(&report, context.ui.look);
        next_step(&report)
            .into_iter()
            .fold(listed, |listed, step| format!("{listed}\n{step}\n"))
    };
    let ending = context.ui.page(|| json::PointList::of(&report), text);
    // To free each of a great many points would take a fifth of the command's time.
    std::mem::forget(report);
    std::mem::forget(history);
    ending
}

fn next_step(
    Report {
        history, ledger, ..
    }: &Report,
) -> Option<String> {
    let slug = &history.header.slug;
    if history.header.is_revisable() {
        return None;
    }
    if history.state.question.is_some() {
        return Some(format!(
            "A question is open: `debate resolve {slug}{}` rules on the points.",
            render::replaced::pin_option(history.tip.as_ref())
        ));
    }
    let seat = history.state.turn()?;
    ledger.open_points().next()?;
    let why = if ledger.is_stalled() {
        "This is a stall"
    } else if history.state.is_at_cap() {
        "The cap is reached"
    } else {
        return None;
    };
    Some(format!(
        "{why}: `debate ask {slug} {seat} --points` puts the open points to the user."
    ))
}

#[derive(Debug, Args)]
pub struct LogArgs {
    #[command(flatten)]
    topic: AnyTopic,
    /// One line for each block
    #[arg(long, conflicts_with = "full")]
    oneline: bool,
    /// Show whole bodies
    #[arg(short = 'p', long)]
    full: bool,
    /// Only this speaker's blocks; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', aliases = ["speaker", "author"])]
    from: Vec<String>,
    /// Only blocks of this kind, such as post, objection or summary; may be repeated
    #[arg(long, value_delimiter = ',', alias = "type", value_parser = kind)]
    kind: Vec<Sort>,
}

fn kind(typed: &str) -> Result<Sort, String> {
    if typed.eq_ignore_ascii_case("objection") {
        return Ok(Sort::Objection);
    }
    let kind = Kind::ALL.into_iter().find(|kind| {
        [kind.noun(), kind.word()]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(typed))
    });
    kind.map(Sort::Of).ok_or_else(|| {
        format!(
            "expected one of {}, objection",
            Kind::ALL.map(Kind::noun).join(", ")
        )
    })
}

impl LogArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let trust = &app.store.trust;
        let selection = Selection {
            speakers: self.from.iter().map(|name| name.to_lowercase()).collect(),
            kinds: self.kind,
        };
        let detail = if self.oneline {
            Detail::OneLine
        } else if self.full {
            Detail::Full
        } else {
            Detail::Preview
        };
        let log = render::terminal::log::Log {
            look: context.ui.look,
            trust,
            detail,
        };
        let Some(topic) = &self.topic.topic else {
            let records = list::recent(&app, RECENT_BLOCKS)?;
            if records.is_empty() {
                ui::notice(
                    "there are no debates yet; `debate run \"QUESTION\"` or `debate init TOPIC ME PEER` starts one",
                );
            }
            let with_slug = |(history, entry): (&History, &Entry)| json::RecentBlock {
                block: json::DebateBlock::of(history, entry, trust),
                slug: history.header.slug.clone(),
            };
            let value = || {
                render::terminal::log::latest(&records, &selection, RECENT_BLOCKS)
                    .into_iter()
                    .map(with_slug)
                    .collect::<Vec<_>>()
            };
            return context
                .ui
                .page(value, || log.activity(&records, &selection, RECENT_BLOCKS));
        };
        let is_whole = (self.full || context.ui.json)
            && selection.speakers.is_empty()
            && selection.kinds.is_empty();
        let debate = shown::look(&app, topic, if is_whole { shown::ALL } else { &[] })?;
        let history = drift::checked(&app, debate.history(&app.store)?);
        // As in `points`, it is left for the end of the process to free.
        let history = std::mem::ManuallyDrop::new(history);
        context.ui.page(
            || json::Debate::of(&history, trust, |entry| selection.admits(entry)),
            || log.debate(&history, &selection),
        )
    }
}

#[derive(Debug, Args)]
pub struct DocArgs {
    #[command(flatten)]
    topic: TopicOrNewest,
    /// Print the summary under review, marked as a draft
    #[arg(long)]
    draft: bool,
    /// Print only the decision, the outcome and the titles of the points
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    fail_on: FailOn,
}

impl DocArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        // A script whose variable is unset must not pass on the strength of some other debate.
        let topic = match self.fail_on.is_given() {
            true => operands::require_topic(self.topic.topic.as_deref(), &app, true)?,
            false => self.topic.resolve(&app)?,
        };
        let read = ReadDocument {
            topic: &topic,
            draft: self.draft,
            brief: self.brief,
        };
        let document = read.run(&app)?;
        self.fail_on.require_points(&document.history.header)?;
        context.ui.answer(
            || json::Doc::of(&document),
            || context.ui.exact(document.markdown.clone()),
        )?;
        Ok(self.fail_on.ending(&document.history))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Transcript,
    Json,
    Deliberation,
    Html,
    Sarif,
    Draft,
}

#[derive(Debug, Args)]
pub struct ExportArgs {
    #[command(flatten)]
    topic: Topic,
    /// What to print
    #[arg(long, value_enum, default_value = "transcript")]
    format: Format,
}

impl ExportArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let (topic, trust) = (&self.topic.topic, &app.store.trust);
        let look = |subjects| -> Result<_> {
            let debate = shown::look(&app, topic, subjects)?;
            let history = drift::checked(&app, debate.history(&app.store)?);
            Ok((debate, history))
        };
        let (slug, text) = match self.format {
            Format::Json => {
                let debate = json::Debate::of(&look(shown::ALL)?.1, trust, |_| true);
                return context.ui.print_json(&debate).map(|()| Ending::Done);
            }
            Format::Sarif => {
                let (_, history) = look(shown::POINTS)?;
                require_structured(&history.header)?;
                let log = json::Sarif::of(&Report::of(&history));
                return context.ui.print_json(&log).map(|()| Ending::Done);
            }
            Format::Transcript => {
                let (_, history) = look(shown::ALL)?;
                (history.header.slug.clone(), history.transcript.clone())
            }
            Format::Deliberation => {
                let (_, history) = look(shown::ALL)?;
                let thread = memory::codex_thread(app.store.dir(), &history.header);
                let log = render::markdown::round_log::render(&history, thread.as_deref());
                (history.header.slug.clone(), log)
            }
            Format::Html => {
                let (debate, history) = look(shown::ALL)?;
                let successors = supersession::of_opened(&app, &debate)?;
                (
                    debate.slug().clone(),
                    render::html::page(&history, trust, successors),
                )
            }
            Format::Draft => draft::accepted(&app, topic)?,
        };
        context.ui.answer(
            || json::Exported {
                slug,
                text: text.clone(),
            },
            || context.ui.exact(text.clone()),
        )
    }
}
