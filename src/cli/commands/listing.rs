//! Looking over all debates.

use std::process::Command;
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use crate::cli::{Context, Exit, typed, ui};
use crate::error::{Code, Error, Result};
use crate::protocol::text::printable;
use crate::protocol::{Mode, Status};
use crate::render::listing;
use crate::service::inbox::Item;
use crate::service::listing::Filter;
use crate::service::{Service, name_of};
use crate::store::index::Row;
use crate::system::process::Child;

const NOTIFIER_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Args)]
pub struct List {
    /// A table with state, seats, turn and age
    #[arg(short, long)]
    long: bool,
    /// Only debates in this state
    #[arg(long, alias = "state", value_parser = typed::one_of(Status::ALL, Status::word))]
    status: Option<Status>,
    /// Only debates in this mode
    #[arg(long, value_parser = typed::one_of(Mode::ALL, Mode::word))]
    mode: Option<Mode>,
    /// Only debates with this seat
    #[arg(long, value_name = "NAME")]
    seat: Option<String>,
    /// Only debates in which this seat must act
    #[arg(long, value_name = "NAME")]
    turn: Option<String>,
    /// The archived debates instead
    #[arg(long)]
    archived: bool,
}

fn row_json(service: &Service, row: &Row) -> Value {
    let active = chrono::DateTime::from_timestamp_micros(row.active_us)
        .map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true));
    json!({
        "slug": row.slug, "title": row.title, "path": service.path_of(row).display().to_string(), "status": row.status, "outcome": row.outcome,
        "mode": row.mode, "participants": row.seats, "stand_ins": row.stand_ins, "turn": row.turn, "blocks": row.blocks, "commit": row.commit, "active": active,
    })
}

impl List {
    pub fn run(self, context: &Context) -> Exit {
        let (service, name) = (context.service()?, |name: Option<String>| name.as_deref().map(name_of).transpose());
        let rows = service.list(&Filter {
            status: self.status,
            mode: self.mode,
            seat: name(self.seat)?,
            turn: name(self.turn)?,
            archived: self.archived,
        })?;
        let value = || rows.iter().map(|row| row_json(&service, row)).collect();
        match self.long {
            true => context
                .ui
                .page(value, || listing::debates(&rows, chrono::Utc::now().timestamp_micros(), context.ui.look)),
            false => context
                .ui
                .answer(value, || rows.iter().map(|row| context.ui.line(service.path_of(row).display())).collect()),
        }
    }
}

pub fn latest(context: &Context) -> Exit {
    let service = context.service()?;
    let rows = service.list(&Filter::default())?;
    let row = rows.first().ok_or_else(|| {
        Error::refused(Code::NotFound, format!("there is no debate in {}", service.store.dir().display()))
            .hint("`debate init TOPIC ME PEER` starts one")
    })?;
    context.ui.answer(|| row_json(&service, row), || context.ui.line(service.path_of(row).display()))
}

#[derive(Debug, Args)]
pub struct Search {
    /// A block must hold all of these, in any letter case
    #[arg(required = true, value_parser = typed::text)]
    words: Vec<String>,
    /// The most results to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

impl Search {
    pub fn run(self, context: &Context) -> Exit {
        let found = context.service()?.search(&self.words.join(" "), self.limit, true)?;
        context
            .ui
            .page(|| json!(found.hits), || found.hits.iter().map(|hit| listing::hit(hit, context.ui.look)).collect())?;
        if found.more {
            ui::notice("there are more; add a word, or raise --limit");
        } else if found.hits.is_empty() {
            ui::notice("no block holds all those words");
        }
        Ok(0)
    }
}

#[derive(Debug, Args)]
pub struct Inbox {
    /// Leave out reviews that wait for someone else
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Keep running, and print each item as it arrives
    #[arg(long)]
    watch: bool,
    /// Run this for each item, with its text on standard input; split like a shell line, but run with no shell
    #[arg(long, value_name = "CMD")]
    exec: Option<String>,
}

impl Inbox {
    pub fn run(self, context: &Context) -> Exit {
        let (service, name, ui) = (context.service()?, self.name.as_deref().map(name_of).transpose()?, context.ui);
        let split = |line: &String| {
            shlex::split(line)
                .filter(|words| !words.is_empty())
                .ok_or_else(|| Error::usage("--exec needs a program, with every quote closed"))
        };
        let notifier = self.exec.as_ref().map(split).transpose()?;
        if !self.watch {
            let items = service.inbox(name.as_deref())?;
            let text = || {
                if items.is_empty() {
                    "Nothing waits for you.\n".to_owned()
                } else {
                    items.iter().map(|item| listing::inbox_item(item, ui.look)).collect()
                }
            };
            let problems: Vec<Error> = notifier
                .iter()
                .flat_map(|notifier| items.iter().filter_map(|item| notify(notifier, item).err()))
                .collect();
            problems.iter().for_each(ui::report);
            return ui
                .answer(|| json!(items), text)
                .map(|_| problems.first().map_or(0, |problem| problem.failure.exit_code()));
        }
        let mut known: Vec<Item> = Vec::new();
        let followed = service.follow_all(|| {
            let items = service.inbox_here(name.as_deref())?;
            for item in items.iter().rev().filter(|item| !known.iter().any(|old| old.is_same(item))) {
                ui.answer(|| json!(item), || listing::inbox_item(item, ui.look))?;
                notifier
                    .iter()
                    .filter_map(|notifier| notify(notifier, item).err())
                    .for_each(|error| ui::report(&error));
            }
            known = items;
            if ui.is_closed() { Err(Error::usage("the output was closed")) } else { Ok(()) }
        });
        if ui.is_closed() { Ok(0) } else { followed.map(|()| 0) }
    }
}

fn notify(words: &[String], item: &Item) -> Result<()> {
    let text =
        printable(&format!("{} in {}: {}\n{}\nnext: {}\n", item.kind, item.slug, item.title, item.text, item.next))
            .into_owned();
    let failed = |cause: String| {
        Error::refused(Code::Notifier, format!("the notifier {} failed: {cause}", words[0]))
            .hint("it gets each item's text on standard input")
    };
    let child = Child::start(Command::new(&words[0]).args(&words[1..]), text.into(), true)
        .map_err(|error| failed(error.to_string()))?;
    let output = child.finish(NOTIFIER_PATIENCE);
    if !output.stdout.is_empty() {
        ui::say(&output.stdout_text());
    }
    if output.succeeded() {
        Ok(())
    } else {
        Err(failed(
            output
                .status
                .map_or("it took too long".to_owned(), |status| format!("{} ({status})", output.stderr_text())),
        ))
    }
}
