//! Reading one debate.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::cli::args::{AnyTopic, Topic};
use crate::cli::{Context, Exit, ui};
use crate::error::{Error, Result};
use crate::protocol::ledger::Ledger;
use crate::protocol::{Entry, Kind, Record, Rule};
use crate::render::log::{Detail, Selection};
use crate::render::{self, decision, document, json as forms};
use crate::service::{Debate, Service};

const RECENT_BLOCKS: usize = 20;

pub fn status(topic: &str, context: &Context) -> Exit {
    let service = context.service()?;
    let debate = service.read(topic)?;
    let (state, file) = (debate.state(), service.path(&debate)?.display().to_string());
    let (turn, last, ask) =
        (state.turn(), state.last_poster.as_deref(), state.question.as_ref().map(|question| question.id.as_str()));
    let value = || json!({"status": state.status(), "turn": turn, "last_msg_from": last, "open_ask": ask, "file": file, "undelivered": debate.is_undelivered()});
    let (status, turn, last, ask) =
        (state.status().word(), turn.unwrap_or_default(), last.unwrap_or_default(), ask.unwrap_or("none"));
    context.ui.answer(value, || {
        context.ui.line(format_args!("status={status} turn={turn} last_msg_from={last} open_ask={ask} file={file}"))
    })
}

pub fn path(topic: &str, context: &Context) -> Exit {
    let service = context.service()?;
    let path = service.path(&service.read(topic)?)?.display().to_string();
    context.ui.answer(|| json!({"path": path}), || context.ui.line(&path))
}

pub fn show(topic: &str, context: &Context) -> Exit {
    let service = context.service()?;
    print_debate(&service, &service.read(topic)?, context)
}

pub fn print_debate(service: &Service, debate: &Debate, context: &Context) -> Exit {
    match context.ui.json {
        true => context.ui.print_json(&forms::debate(&service.record(debate)?, &service.store.trust, |_| true)),
        false => context.ui.print(&context.ui.exact(service.transcript(debate)?)),
    }
    .map(|()| 0)
}

pub fn points(topic: &str, context: &Context) -> Exit {
    let record = context.service()?.read_record(topic)?;
    crate::service::people::require_structured(&record)?;
    let ledger = Ledger::of(&record);
    context.ui.page(|| forms::points(&record, &ledger), || render::points::ledger(&record, &ledger, context.ui.look))
}

#[derive(Debug, Args)]
pub struct Log {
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
    /// Only blocks of this kind, such as post, question or summary; may be repeated
    #[arg(long, value_delimiter = ',', alias = "type", value_parser = kind)]
    kind: Vec<Kind>,
}

fn kind(typed: &str) -> Result<Kind, String> {
    let kind = Kind::ALL
        .into_iter()
        .find(|kind| [kind.noun(), kind.word()].iter().any(|name| name.eq_ignore_ascii_case(typed)));
    kind.ok_or_else(|| format!("expected one of {}", Kind::ALL.map(Kind::noun).join(", ")))
}

impl Log {
    pub fn run(self, context: &Context) -> Exit {
        let service = context.service()?;
        let (trust, selection) = (
            &service.store.trust,
            Selection { speakers: self.from.iter().map(|name| name.to_lowercase()).collect(), kinds: self.kind },
        );
        let detail = if self.oneline {
            Detail::OneLine
        } else if self.full {
            Detail::Full
        } else {
            Detail::Preview
        };
        let log = render::log::Log { look: context.ui.look, trust, detail };
        let Some(topic) = &self.topic.topic else {
            let records = service.recent(RECENT_BLOCKS)?;
            if records.is_empty() {
                ui::notice(
                    "there are no debates yet; `debate run \"QUESTION\"` or `debate init TOPIC ME PEER` starts one",
                );
            }
            let with_slug = |(record, entry): (&Record, &Entry)| {
                let mut block = forms::block(record, entry, trust);
                block["slug"] = record.header.slug.as_str().into();
                block
            };
            let value = || {
                render::log::latest(&records, &selection, RECENT_BLOCKS).into_iter().map(with_slug).collect::<Value>()
            };
            return context.ui.page(value, || log.activity(&records, &selection, RECENT_BLOCKS));
        };
        let debate = service.read(topic)?;
        let record = service.record(&debate)?;
        let undelivered = match &debate {
            Debate::Signed(local) => service.store.undelivered_commits(local),
            Debate::Unsigned { .. } => 0,
        };
        context.ui.page(
            || forms::debate(&record, trust, |entry| selection.admits(entry)),
            || log.debate(&record, &selection, undelivered),
        )
    }
}

#[derive(Debug, Args)]
pub struct Doc {
    #[command(flatten)]
    topic: Topic,
    /// Print the summary under review, marked as a draft
    #[arg(long)]
    draft: bool,
    /// Print only the decision, the outcome and what is open
    #[arg(long)]
    brief: bool,
}

impl Doc {
    pub fn run(self, context: &Context) -> Exit {
        let service = context.service()?;
        let debate = service.read(&self.topic.topic)?;
        let is_draft = self.draft && debate.state().review().is_some();
        let record = if is_draft { service.record(&debate)? } else { service.concluded_record(&debate)? };
        let text = match (record.summary_under_review().filter(|_| is_draft), record.conclusion()) {
            (Some(summary), _) | (None, Some((_, summary))) if self.brief => decision::brief(&record, summary),
            (Some(summary), _) => document::draft(&record, summary),
            (None, Some((conclusion, entry))) => document::conclusion(&record, conclusion, entry),
            (None, None) => return Err(Error::invalid(Rule::Incomplete, "the conclusion's block is missing")),
        };
        let conclusion = || if is_draft { Value::Null } else { forms::conclusion(&record) };
        let value = || json!({"title": record.header.title, "slug": record.header.slug, "brief": record.brief_text(), "draft": is_draft, "conclusion": conclusion(), "markdown": text});
        context.ui.answer(value, || context.ui.exact(text.clone()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Transcript,
    Json,
    Deliberation,
    Html,
}

#[derive(Debug, Args)]
pub struct Export {
    #[command(flatten)]
    topic: Topic,
    /// What to print
    #[arg(long, value_enum, default_value = "transcript")]
    format: Format,
}

impl Export {
    pub fn run(self, context: &Context) -> Exit {
        let service = context.service()?;
        let (record, trust) = (service.read_record(&self.topic.topic)?, &service.store.trust);
        let text = match self.format {
            Format::Json => return context.ui.print_json(&forms::debate(&record, trust, |_| true)).map(|()| 0),
            Format::Transcript => record.transcript.clone(),
            Format::Deliberation => render::deliberation::render(
                &record,
                crate::agents::memory::codex_thread(service.store.dir(), &record.header).as_deref(),
            ),
            Format::Html => render::html::page(&record, trust),
        };
        context.ui.answer(|| json!({"slug": record.header.slug, "text": text}), || context.ui.exact(text.clone()))
    }
}
