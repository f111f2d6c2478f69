//! What a person can act on, in all debates.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::Serialize;

use super::guests;
use crate::app::debate::list::List;
use crate::app::decisions::folder::RecordFolder;
use crate::app::decisions::supersession::Catalog;
use crate::app::names::optional_name;
use crate::app::{App, Snapshot, rows};
use crate::error::Result;
use crate::protocol::{Format, Kind, PublicKey, Slug};
use crate::render::replaced::pin_option;
use crate::store::index::Row;
use crate::store::shown::Subject;

/// An ordinary push ends within this, so it is not reported as a failed one.
const PUSH_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Item {
    /// `question`, `tie`, `review`, `conclusion`, `unattended` or `undelivered`.
    pub kind: &'static str,
    pub slug: Slug,
    pub title: String,
    pub text: String,
    /// The command that deals with it.
    pub next: String,
    /// The question or conclusion that it is about, or else the last move.
    pub n: u32,
}

impl Item {
    /// An approval by one of two reviewers changes the text, and is no news to the other.
    pub fn is_same(&self, other: &Item) -> bool {
        (self.kind, &self.slug, self.n) == (other.kind, &other.slug, other.n)
    }

    fn of(row: &Row, kind: &'static str, text: String, next: String) -> Self {
        Self {
            kind,
            text,
            next,
            slug: row.slug.clone(),
            title: row.title.clone(),
            n: row.waits_on,
        }
    }
}

pub struct ReadInbox<'a> {
    /// By default the person on this machine. With no name at all, what waits for anyone.
    pub name: Option<&'a str>,
}

impl ReadInbox<'_> {
    pub fn run(&self, app: &App) -> Result<Vec<Item>> {
        app.learn_of_merges();
        self.among(app, List::default().run(app)?)
    }

    /// With no fetch and no notices, for callers that ask again and again.
    pub fn run_quietly(&self, app: &App) -> Result<Vec<Item>> {
        self.among(app, rows::all(&app.store, false)?.0)
    }

    /// The open questions, for a door that only says that they wait. They do not count as shown.
    pub fn questions(&self, app: &App) -> Result<Vec<Item>> {
        let (reader, rows) = (self.reader(app)?, rows::all(&app.store, false)?.0);
        let asking = rows.iter().filter(|row| row.question.is_some());
        Ok(asking.filter_map(|row| reader.question(row)).collect())
    }

    fn reader<'a>(&self, app: &'a App) -> Result<Reader<'a>> {
        let owner = app.store.config.user()?;
        Ok(Reader {
            app,
            name: optional_name(self.name.or(owner.as_deref()))?.map(|name| name.to_string()),
            owner,
            own_keys: HashMap::new(),
        })
    }

    fn among(&self, app: &App, rows: Vec<Row>) -> Result<Vec<Item>> {
        let mut reader = self.reader(app)?;
        let undelivered: HashSet<Slug> = app.store.undelivered()?.into_iter().collect();
        let mut items = Vec::new();
        for row in &rows {
            items.extend(reader.item(row));
            if undelivered.contains(&row.slug) {
                items.extend(reader.undelivered(row));
            }
        }
        drop_settled(app, &mut items)?;
        Ok(items)
    }
}

/// A decision that was merged or displaced needs nobody's review any more.
fn drop_settled(app: &App, items: &mut Vec<Item>) -> Result<()> {
    let asks_for_a_review = |item: &Item| ["review", "conclusion"].contains(&item.kind);
    if !items.iter().any(asks_for_a_review) {
        return Ok(());
    }
    let catalog = Catalog::of(&app.store, RecordFolder::here(&app.store))?;
    // An archived debate may have the slug of a later one.
    let positions: HashMap<&Slug, _> = (catalog.debates.iter().rev())
        .map(|(row, position)| (&row.slug, position))
        .collect();
    items.retain_mut(|item| {
        let Some(position) = positions
            .get(&item.slug)
            .filter(|_| asks_for_a_review(item))
        else {
            return true;
        };
        let mut ahead = position.challenges.clone();
        if position.is_reopened() {
            ahead.push("its own earlier conclusion".to_owned());
        }
        if !ahead.is_empty() {
            item.text += &format!(" It has not displaced {} yet.", ahead.join(", "));
        }
        position.stands() && !position.is_merged()
    });
    Ok(())
}

struct Reader<'a> {
    app: &'a App,
    name: Option<String>,
    /// The person on this machine.
    owner: Option<String>,
    own_keys: HashMap<String, Vec<PublicKey>>,
}

impl Reader<'_> {
    fn item(&mut self, row: &Row) -> Option<Item> {
        if row.question.is_some() || row.tied {
            let item = self.question(row)?;
            // An item has only the start of a question and none of the points, so it replaces no earlier reading.
            let shown = &self.app.store.shown;
            let has_read = shown
                .get(&row.slug, Subject::Question)
                .is_some_and(|last| last.was_shown);
            if let (Some(commit), Some(_), false) = (&row.commit, &row.question, has_read) {
                shown.note_shown(&row.slug, Subject::Question, commit);
            }
            Some(item)
        } else if row.reopened {
            self.unattended(row)
        } else {
            self.review(row).or_else(|| self.conclusion(row))
        }
    }

    /// The debate, if this reader could sign a block of that kind in it.
    fn open_to(&self, row: &Row, kind: Kind) -> Option<Snapshot> {
        let debate = self.app.local(&row.slug).ok()?;
        let is_barred = |name: &String| {
            guests::obstacle(self.app, debate.header(), debate.state(), name, kind).is_some()
        };
        (!self.name.iter().any(is_barred)).then_some(debate)
    }

    fn question(&self, row: &Row) -> Option<Item> {
        let debate = self.open_to(row, Kind::Answer)?;
        let (slug, pin) = (&row.slug, pin_option(row.commit.as_ref()));
        let Some(question) = row.question.clone() else {
            let next = match debate.header().format {
                Format::V1 => format!("debate points {slug}"),
                _ => format!("debate resolve {slug}"),
            };
            let text = "The last round is over, and points are still open.".to_owned();
            return Some(Item::of(row, "tie", text, next));
        };
        Some(match row.tied {
            true => Item::of(row, "tie", question, format!("debate resolve {slug}{pin}")),
            false => Item::of(
                row,
                "question",
                question,
                format!("debate answer {slug}{pin}"),
            ),
        })
    }

    fn review(&self, row: &Row) -> Option<Item> {
        let mut awaited = row.reviewers.clone();
        // A finished code review waits only for those who were asked, and not for its user or whoever dismissed a finding.
        if row.is_review && !awaited.is_empty() {
            let debate = self.app.local(&row.slug).ok()?;
            let has_signed = |guest: &str| {
                debate
                    .state()
                    .binding(guest)
                    .is_some_and(|own| own.has_signed)
            };
            awaited.retain(|guest| !has_signed(guest) && row.user.as_ref() != Some(guest));
        }
        let is_due = match &self.name {
            Some(name) => awaited.contains(name) && self.open_to(row, Kind::Review).is_some(),
            None => !awaited.is_empty(),
        };
        let text = format!("The conclusion waits for {}.", awaited.join(", "));
        is_due.then(|| Item::of(row, "review", text, format!("debate review {}", row.slug)))
    }

    /// A debate is theirs if it was started on their machine. A code review has told its verdict to whoever ran it.
    fn conclusion(&mut self, row: &Row) -> Option<Item> {
        let name = self.name.as_ref().filter(|_| !row.is_review)?;
        let is_their_machine = match &self.owner {
            Some(owner) => owner == name,
            // Whoever was asked to review is likelier to own it than a name that is only typed.
            None => row.reviewers.is_empty(),
        };
        if !row.unreviewed || !is_their_machine || row.user.is_some() || row.seats.contains(name) {
            return None;
        }
        let (founder, key) = row.founder.as_ref()?;
        let own = self.own_keys.entry(founder.clone()).or_insert_with(|| {
            let signers = self.app.store.keys.all(founder);
            signers.map(|signer| signer.public).collect()
        });
        let text = "Nobody has reviewed the conclusion.".to_owned();
        own.contains(key).then(|| {
            Item::of(
                row,
                "conclusion",
                text,
                format!("debate review {}", row.slug),
            )
        })
    }

    /// Whether a seat on another machine is attended cannot be told from here.
    fn unattended(&self, row: &Row) -> Option<Item> {
        let (slug, seat, store) = (&row.slug, row.turn.as_ref()?, &self.app.store);
        let debate = self.app.local(slug).ok()?;
        store.keys.find(seat, &debate.state().binding(seat)?.key)?;
        let text = format!("It was reopened, and no agent attends {seat}, whose turn it is.");
        (!store.locks.is_attended(slug, seat)).then(|| {
            Item::of(
                row,
                "unattended",
                text,
                format!("debate run --resume {slug}"),
            )
        })
    }

    fn undelivered(&self, row: &Row) -> Option<Item> {
        let local = self
            .app
            .store
            .load_settled(&row.slug, PUSH_PATIENCE)
            .ok()??;
        let text = "What was written last has not reached the remote, so it does not count yet.";
        local.is_undelivered().then(|| {
            Item::of(
                row,
                "undelivered",
                text.to_owned(),
                format!("debate sync {}", row.slug),
            )
        })
    }
}
