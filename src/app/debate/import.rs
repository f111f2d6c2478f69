//! Imports: histories from elsewhere, which one seat vouches for.

use std::path::Path;
use std::time::Instant;

use super::destination;
use super::start::Joined;
use crate::app::names::{name_of, optional_name, slug_of};
use crate::app::signing::checks::check_secrets;
use crate::app::signing::{first_commit, sending};
use crate::app::unsigned::{in_file, parse_foreign, read_importable};
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, ErrorCategory, Remedy, Result};
use crate::import::Foreign;
use crate::protocol::{Attr, Block, Header, Kind, Rule, Slug, limits};
use crate::store::sync::delivery::{self, Delivery};
use crate::store::withheld::Audience;

/// Brings in a transcript or a log, signed by seat `name`. The file is only read.
pub struct Import<'a> {
    pub file: &'a Path,
    pub name: &'a str,
    pub topic: Option<&'a str>,
    /// A log's speakers. If there are none, its headings tell.
    pub seats: &'a [String],
    pub force: bool,
}

impl Import<'_> {
    pub fn run(self, app: &App) -> Result<Joined> {
        let file = self.file;
        let foreign = preview(file, Some(self.name), self.topic, self.seats, self.force)?;
        for warning in foreign.warnings {
            app.store.notice(format!("{}: {warning}", file.display()));
        }
        let (header, blocks) = (foreign.header, foreign.blocks);
        let in_place =
            file.canonicalize().ok() == app.store.views.path(&header.slug).canonicalize().ok();
        let delivery = claim_topic(app, &header.slug, in_place)
            .map_err(|error| error.hint(Remedy::ImportUnderOtherTopic))?;
        let name = name_of(self.name)?;
        vouch(app, delivery, header, &blocks, &name, Audience::Usual)
    }
}

/// What an [`Import`] would sign. It opens no store.
pub fn preview(
    file: &Path,
    name: Option<&str>,
    topic: Option<&str>,
    seats: &[String],
    force: bool,
) -> Result<Foreign> {
    let name = optional_name(name)?;
    let seats = seats.iter().map(|seat| Ok(name_of(seat)?.to_string()));
    let seats = seats.collect::<Result<Vec<_>>>()?;
    let text = read_importable(file)?;
    check_secrets(&text, force).map_err(|error| in_file(file, error))?;
    let mut foreign = parse_foreign(file, &text, &seats)?;
    let header = &mut foreign.header;
    header.slug = match topic {
        Some(topic) => slug_of(topic)?,
        None if header.slug.is_empty() => slug_of(&header.title)?,
        None => header.slug.clone(),
    };
    if let Some(name) = &name {
        if header.participants.len() == 1 && header.seat(name).is_none() {
            header.participants.push(name.to_string());
        }
        check_seats(header, name).map_err(|error| in_file(file, error))?;
        // A summary under review needs a seat to stand for it.
        for block in &mut foreign.blocks {
            if block.kind == Kind::Summary && block.author().is_none() {
                block.set(Attr::From, name);
            }
        }
    }
    Ok(foreign)
}

fn check_seats(header: &Header, name: &str) -> Result<()> {
    let seats = header.participants.join(", ");
    if !limits::SEATS.contains(&header.participants.len()) {
        let why = format!("a debate has 2 to 16 seats, and its speakers are {seats}");
        return Err(Error::refused(Rule::Header, why).hint(Remedy::NameImportedSeats));
    }
    if header.seat(name).is_none() {
        let why = format!("{name} is not one of its seats, which are {seats}");
        return Err(Error::refused(Rule::Outsider, why).hint(
            "an import must be signed by one of the log's own seats, so use one of those names",
        ));
    }
    Ok(())
}

/// Begins the delivery of a new debate, unless its topic is taken.
pub fn claim_topic(app: &App, slug: &Slug, allow_unsigned: bool) -> Result<Delivery> {
    claim(app, slug, allow_unsigned, app.fetch(slug))
}

/// The same for a local one, whose topic the remote must not hear.
pub fn claim_local_topic(app: &App, slug: &Slug) -> Result<Delivery> {
    claim(app, slug, false, Ok(()))
}

fn claim(app: &App, slug: &Slug, allow_unsigned: bool, fetched: Result<()>) -> Result<Delivery> {
    let is_taken = match &fetched {
        Err(error) if error.category == ErrorCategory::Invalid => true,
        _ => app
            .find(slug)?
            .is_some_and(|debate| !allow_unsigned || matches!(debate, Snapshot::Signed(_))),
    };
    if is_taken {
        return Err(Error::refused(
            Code::Exists,
            format!("the topic {slug} is taken"),
        ));
    }
    Ok(delivery::begin(&app.store, slug)?.fetched(fetched.is_ok().then(Instant::now)))
}

pub fn vouch(
    app: &App,
    delivery: Delivery,
    header: Header,
    blocks: &[Block],
    name: &str,
    audience: Audience,
) -> Result<Joined> {
    let slug = header.slug.clone();
    let id = first_commit::found_imported(app, header, blocks, name, audience)?;
    if app.store.remote.is_some() && app.store.is_local(&slug) {
        destination::tell(app, &slug, false);
    }
    let undelivered = sending::send(app, delivery).err();
    let debate = app.local(&slug)?;
    if id.as_ref() != Some(&debate.header().id) {
        return Err(Error::refused(
            Code::Exists,
            format!("another debate took the topic {slug} first"),
        )
        .hint("choose another topic"));
    }
    Ok(Joined {
        debate,
        created: true,
        undelivered,
    })
}
