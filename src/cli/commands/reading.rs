//! Reading one debate, and waiting for it.

use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::agents::prompt::{self, Briefing};
use crate::cli::args::{AnyTopic, Seated, Topic};
use crate::cli::{Context, Exit, environment, typed, ui};
use crate::error::{Error, Failure, Result};
use crate::protocol::ledger::Ledger;
use crate::protocol::{Block, Entry, Kind, Record, Standing, Status, markdown, text};
use crate::render::log::{Detail, Selection};
use crate::render::{self, document, json as forms, state_in_words};
use crate::service::{Debate, Service, name_of};

const RECENT_BLOCKS: usize = 20;

pub fn exit_code(standing: Standing) -> u8 {
    match standing {
        Standing::YourTurn => 0,
        Standing::PeerTurn => 1,
        Standing::UserNeeded => 20,
        Standing::Converged => 30,
        Standing::ReviewSummary => 40,
    }
}

pub fn turn(seat: &Seated, context: &Context) -> Exit {
    let (service, name) = (context.service()?, name_of(&seat.me)?);
    let debate = service.read_as(&seat.topic, &name)?;
    let standing = service.standing(&debate, &name);
    if service.has_undelivered_end(&debate) {
        ui::notice(&format!(
            "the end has not reached the remote, so it does not count yet; `debate sync {}` delivers it",
            debate.slug()
        ));
    }
    let value = || {
        as_delivered(
            json!({"standing": standing.word(), "status": debate.state().status(), "turn": debate.state().turn()}),
            &service,
            &debate,
        )
    };
    context.ui.answer(value, || format!("{}\n", standing.word())).map(|_| exit_code(standing))
}

/// An end that the remote has not accepted is no end yet.
fn as_delivered(mut value: Value, service: &Service, debate: &Debate) -> Value {
    if service.has_undelivered_end(debate) {
        value["status"] = json!(Status::Open);
        value.get_mut("outcome").map(Value::take);
    }
    value
}

#[derive(Debug, Args)]
pub struct Prompt {
    #[command(flatten)]
    seat: Seated,
    /// Add the earlier turns, for an agent that does not remember them
    #[arg(long)]
    full: bool,
}

impl Prompt {
    pub fn run(self, context: &Context) -> Exit {
        let (service, name) = (context.service()?, name_of(&self.seat.me)?);
        let debate = service.read_as(&self.seat.topic, &name)?;
        let text = prompt::build(
            &service.record(&debate)?,
            &name,
            &Briefing { with_history: self.full, ..Briefing::default() },
        );
        context
            .ui
            .answer(|| json!({"standing": service.standing(&debate, &name).word(), "prompt": text}), || text.clone())
    }
}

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

fn print_debate(service: &Service, debate: &Debate, context: &Context) -> Exit {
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
pub struct Wait {
    #[command(flatten)]
    seat: Seated,
    /// Give up after this many seconds, with exit 10; 0 is never. Overrides AGENT_DEBATE_TIMEOUT
    #[arg(long, value_name = "S", value_parser = typed::seconds)]
    timeout: Option<Duration>,
    /// Print only the blocks since your own last one
    #[arg(long)]
    new: bool,
}

impl Wait {
    pub fn run(self, context: &Context) -> Exit {
        let timeout =
            self.timeout.map_or_else(|| environment::seconds("AGENT_DEBATE_TIMEOUT"), |timeout| Ok(Some(timeout)))?;
        let (service, name) = (context.service()?, name_of(&self.seat.me)?);
        let waited = service.wait(&self.seat.topic, &name, timeout.filter(|timeout| !timeout.is_zero()))?;
        let (debate, slug) = (&waited.debate, waited.debate.slug());
        if self.new || context.ui.json {
            let record = service.record(debate)?;
            let shown = if self.new { record.new_to(&name) } else { record.in_order().collect() };
            let first = shown.iter().map(|entry| entry.n).find(|n| *n > 0).unwrap_or(u32::MAX);
            let value = || {
                as_delivered(forms::debate(&record, &service.store.trust, |entry| entry.n >= first), &service, debate)
            };
            let stored = |entry: &&Entry| {
                if entry.n == 0 { Block::bare(Kind::Brief, &entry.block.body).to_text() } else { entry.block.to_text() }
            };
            context
                .ui
                .answer(value, || context.ui.exact(shown.iter().filter(|_| !waited.timed_out).map(stored).collect()))?;
        } else if !waited.timed_out {
            print_debate(&service, debate, context)?;
        }
        let (standing, state) = (service.standing(debate, &name), debate.state());
        let next = match standing {
            Standing::PeerTurn => format!("timed out: {}", silence(&service, debate)?),
            Standing::YourTurn => format!("your turn, {name}"),
            Standing::UserNeeded => format!("a question for the user is open: relay it, then `debate answer {slug}`"),
            Standing::ReviewSummary => {
                format!("review the summary: `debate accept {slug} {name}`, or object with `debate post {slug} {name}`")
            }
            Standing::Converged if state.standing_conclusion().is_some() => {
                format!("{}: `debate doc {slug}` prints the conclusion", state_in_words(state))
            }
            Standing::Converged => "closed, with no conclusion".to_owned(),
        };
        ui::say(&format!("[debate] {next}"));
        Ok(if waited.timed_out { Failure::TimedOut.exit_code() } else { exit_code(standing) })
    }
}

/// Why nothing has happened, as far as that is known.
fn silence(service: &Service, debate: &Debate) -> Result<String> {
    if debate.is_undelivered() {
        return Ok(format!(
            "the latest blocks have not reached the remote; wait again, or `debate sync {}`",
            debate.slug()
        ));
    }
    let record = service.record(debate)?;
    let note = record.entries.last().filter(|entry| matches!(entry.block.attr("kind"), Some("failure" | "stopped")));
    let note = note
        .map(|note| format!("; {} noted {:?}", note.author(), text::cut(&markdown::one_line(&note.block.body), 200)));
    Ok(format!("the debate is {}{}", state_in_words(debate.state()), note.unwrap_or_default()))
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
}

impl Doc {
    pub fn run(self, context: &Context) -> Exit {
        let service = context.service()?;
        let debate = service.read(&self.topic.topic)?;
        let is_draft = self.draft && debate.state().review().is_some();
        let record = if is_draft { service.record(&debate)? } else { service.concluded_record(&debate)? };
        let text = match (record.summary_under_review().filter(|_| is_draft), record.conclusion()) {
            (Some(summary), _) => document::draft(&record, summary),
            (None, Some((conclusion, entry))) => document::conclusion(&record, conclusion, entry),
            (None, None) => return Err(Error::invalid("incomplete", "the conclusion's block is missing")),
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
                crate::agents::seat::codex_thread(service.store.dir(), &record.header).as_deref(),
            ),
            Format::Html => render::html::page(&record, trust),
        };
        context.ui.answer(|| json!({"slug": record.header.slug, "text": text}), || context.ui.exact(text.clone()))
    }
}
