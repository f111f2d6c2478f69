//! Imports: histories from elsewhere, which one seat vouches for.

use std::path::Path;
use std::time::Instant;

use super::names::{name_of, slug_of};
use super::signing::checks::check_secrets;
use super::signing::{founding, sending};
use super::start::Joined;
use super::unsigned::{in_file, parse_foreign, read_importable};
use super::{App, Snapshot};
use crate::error::{Code, Error, Failure, Result};
use crate::formats::Foreign;
use crate::protocol::{Block, Header};
use crate::store::replicator::delivery::{self, Delivery};

/// Brings in a transcript or a log, signed by seat `name`. The file is only read.
pub struct Import<'a> {
    pub file: &'a Path,
    pub name: &'a str,
    pub topic: Option<&'a str>,
    pub force: bool,
}

impl Import<'_> {
    pub fn run(self, app: &App) -> Result<Joined> {
        let Self {
            file,
            name,
            topic,
            force,
        } = self;
        let name = &name_of(name)?;
        let text = read_importable(file)?;
        check_secrets(&text, force).map_err(|error| in_file(file, error))?;
        let Foreign {
            mut header,
            blocks,
            warnings,
        } = parse_foreign(file, &text)?;
        warnings
            .iter()
            .for_each(|warning| app.store.notice(format!("{}: {warning}", file.display())));
        if header.participants.len() == 1 && header.seat(name).is_none() {
            header.participants.push(name.to_owned());
        }
        header.slug = match topic {
            Some(topic) => slug_of(topic)?,
            None if header.slug.is_empty() => slug_of(&header.title)?,
            None => header.slug,
        };
        let in_place =
            file.canonicalize().ok() == app.store.views.path(&header.slug).canonicalize().ok();
        let delivery = claim_topic(app, &header.slug, in_place)
            .map_err(|error| error.flag_hint("`--topic NEW` imports it under another topic"))?;
        vouch(app, delivery, header, &blocks, name)
    }
}

/// Begins the delivery of a new debate, unless its topic is taken.
pub(super) fn claim_topic(app: &App, slug: &str, allow_unsigned: bool) -> Result<Delivery> {
    let fetched = app.fetch(slug);
    let is_taken = match &fetched {
        Err(error) if error.failure == Failure::Invalid => true,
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

pub(super) fn vouch(
    app: &App,
    delivery: Delivery,
    header: Header,
    blocks: &[Block],
    name: &str,
) -> Result<Joined> {
    let slug = header.slug.clone();
    let id = founding::found_imported(app, header, blocks, name)?;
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
