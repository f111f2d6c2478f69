//! Looking over all debates.

use std::process::Command;
use std::time::Duration;

use anstyle::Style;
use clap::Args;

use crate::app::debate::list::{self, List};
use crate::app::debate::search::{Hit, Search};
use crate::app::debate::wait;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::app::rows;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::{json, parsers, ui};
use crate::error::{Code, Error, Result};
use crate::protocol::frozen::text::printable;
use crate::protocol::{Mode, Status};
use crate::render::terminal::decisions::superseded;
use crate::render::terminal::listing;
use crate::render::terminal::look::{BOLD, CAUTION, DIM, GOOD, Look};
use crate::system::process::Child;

const NOTIFIER_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Args)]
pub struct ListArgs {
    /// A table with state, seats, turn, date, who started it, tokens and cost
    #[arg(short, long)]
    long: bool,
    /// Only debates in this state
    #[arg(long, alias = "state", value_parser = parsers::one_of(Status::ALL, Status::word))]
    status: Option<Status>,
    /// Only debates in this mode
    #[arg(long, value_parser = parsers::one_of(Mode::ALL, Mode::word))]
    mode: Option<Mode>,
    /// Only debates with this seat
    #[arg(long, value_name = "NAME")]
    seat: Option<String>,
    /// Only debates in which this seat must act
    #[arg(long, value_name = "NAME")]
    turn: Option<String>,
    /// Only debates started on or after this date (2026-03-01, in UTC), or within this span (12h, 30d, 2w)
    #[arg(long, value_name = "DATE|SPAN", value_parser = parsers::past_time)]
    since: Option<chrono::DateTime<chrono::Utc>>,
    /// The archived debates instead
    #[arg(long)]
    archived: bool,
}

impl ListArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let list = List {
            status: self.status,
            mode: self.mode,
            seat: self.seat.as_deref(),
            turn: self.turn.as_deref(),
            since: self.since,
            archived: self.archived,
        };
        let found = list.run(&app)?;
        let as_json = |row| json::DebateRow::of(&app.store, row);
        let value = || found.iter().map(as_json).collect::<Vec<_>>();
        if self.long {
            let now = chrono::Utc::now().timestamp_micros();
            return context
                .ui
                .page(value, || listing::debates(&found, now, context.ui.look));
        }
        let path = |row| context.ui.line(rows::path_of(&app.store, row).display());
        context
            .ui
            .answer(value, || found.iter().map(path).collect())
    }
}

pub fn latest(context: &Context) -> Exit {
    let app = context.app()?;
    let row = &list::newest(&app)?;
    context.ui.answer(
        || json::DebateRow::of(&app.store, row),
        || context.ui.line(rows::path_of(&app.store, row).display()),
    )
}

#[derive(Debug, Args)]
pub struct SearchArgs {
    /// A block must hold all of these, in any letter case
    #[arg(required = true, value_parser = parsers::text)]
    words: Vec<String>,
    /// The most results to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
    /// The most relevant first; a block then needs only one of the words, in any of its forms
    #[arg(long)]
    rank: bool,
}

impl SearchArgs {
    pub fn run(self, context: &Context) -> Exit {
        let query = self.words.join(" ");
        let search = Search {
            query: &query,
            limit: self.limit,
        };
        let found = match self.rank {
            true => search.run_ranked(&context.app()?)?,
            false => search.run(&context.app()?)?,
        };
        let line = |found| hit(found, context.ui.look);
        let text = || found.hits.iter().map(line).collect();
        context.ui.page(|| found.hits.clone(), text)?;
        if found.more {
            ui::notice("there are more; add a word, or raise --limit");
        } else if found.hits.is_empty() {
            ui::notice(if self.rank {
                "no block holds any of those words"
            } else {
                "no block holds all those words"
            });
        }
        Ok(Ending::Done)
    }
}

#[derive(Debug, Args)]
pub struct InboxArgs {
    /// Only what this person can act on; by default you
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Keep running, and print each item as it arrives
    #[arg(long)]
    watch: bool,
    /// Run this for each item, with its text on standard input; split like a shell line, but run with no shell
    #[arg(long, value_name = "CMD")]
    exec: Option<String>,
}

impl InboxArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let ui = context.ui;
        let inbox = ReadInbox {
            name: self.name.as_deref(),
        };
        let split = |line: &String| {
            shlex::split(line)
                .filter(|words| !words.is_empty())
                .ok_or_else(|| Error::usage("--exec needs a program, with every quote closed"))
        };
        let notifier = self.exec.as_ref().map(split).transpose()?;
        let notified = |item: &Item| match &notifier {
            Some(notifier) => notify(notifier, item).inspect_err(ui::report).is_ok(),
            None => true,
        };
        if !self.watch {
            let items = inbox.run(&app)?;
            let failures = items.iter().filter(|item| !notified(item)).count();
            let text = if items.is_empty() {
                "Nothing waits for you.\n".to_owned()
            } else {
                items.iter().map(|item| inbox_item(item, ui.look)).collect()
            };
            ui.answer(|| items, || text)?;
            return Ok(if failures == 0 {
                Ending::Done
            } else {
                Ending::Refused
            });
        }
        let mut known: Vec<Item> = Vec::new();
        let followed = wait::follow_all(&app, || {
            let items = inbox.run_quietly(&app)?;
            for item in items
                .iter()
                .rev()
                .filter(|item| !known.iter().any(|old| old.is_same(item)))
            {
                ui.answer(|| item.clone(), || inbox_item(item, ui.look))?;
                notified(item);
            }
            known = items;
            if ui.is_closed() {
                Err(Error::usage("the output was closed"))
            } else {
                Ok(())
            }
        });
        if ui.is_closed() {
            Ok(Ending::Done)
        } else {
            followed.map(|()| Ending::Done)
        }
    }
}

fn notify(words: &[String], item: &Item) -> Result<()> {
    let text = printable(&format!(
        "{} in {}: {}\n{}\nnext: {}\n",
        item.kind, item.slug, item.title, item.text, item.next
    ))
    .into_owned();
    let failed = |cause: String| {
        Error::refused(
            Code::Notifier,
            format!("the notifier {} failed: {cause}", words[0]),
        )
        .hint("it gets each item's text on standard input")
    };
    let child = Child::start(Command::new(&words[0]).args(&words[1..]), text.into(), true)
        .map_err(|error| failed(error.to_string()))?;
    let output = child.finish(NOTIFIER_PATIENCE);
    if !output.stdout.is_empty() {
        ui::say(&output.stdout_text());
    }
    match output.status {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(failed(format!("{} ({status})", output.stderr_text()))),
        None => Err(failed("it took too long".to_owned())),
    }
}

fn inbox_item(item: &Item, look: Look) -> String {
    let (kind, slug, title) = (
        look.paint(CAUTION, item.kind),
        look.paint(BOLD, &item.slug),
        look.paint(DIM, &item.title),
    );
    format!(
        "{kind}  {slug}  {title}\n  │ {}\n  next: {}\n",
        look.paint(Style::new(), &item.text),
        look.paint(Style::new(), &item.next)
    )
}

fn hit(hit: &Hit, look: Look) -> String {
    let mut line = look.paint(BOLD, &hit.slug);
    if hit.n > 0 {
        line += &format!(" #{}", hit.n);
    }
    let stand_in = if hit.stand_in { " (stand-in)" } else { "" };
    let imported = if hit.imported { " [imported]" } else { "" };
    let what = match hit.caveat {
        Some(caveat) => format!("{} [{caveat}]", hit.kind),
        None => format!("{}{stand_in} {}{imported}", hit.from, hit.kind),
    };
    line += &format!(" {}", look.paint(DIM, &what));
    if hit.conclusion {
        line += &look.paint(GOOD, " [conclusion]");
    }
    for words in superseded(&hit.successors).into_iter().chain(hit.remark()) {
        line += &look.paint(CAUTION, &format!(" [{words}]"));
    }
    format!("{line}: {}\n", look.paint(Style::new(), &hit.excerpt))
}
