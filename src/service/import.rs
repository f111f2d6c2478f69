//! Histories that one seat vouches for: imports, forks, and the shell tool's files in the store.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::join::Joined;
use super::topic::title_of;
use super::{Debate, Service, slug_of};
use crate::error::{Code, Error, Failure, Result};
use crate::formats::{self, Foreign};
use crate::protocol::{Block, Header, Record, Rule, limits, names, transcript};
use crate::store::replicator::delivery::{self, Delivery};
use crate::store::views;
use crate::system::{self, files};

impl Service {
    /// Brings in a transcript or a log, signed by seat `name`. The file is only read.
    pub fn import(&self, file: &Path, name: &str, topic: Option<&str>, force: bool) -> Result<Joined> {
        let text = read_importable(file)?;
        super::speak::check_secrets(&text, force).map_err(|error| in_file(file, error))?;
        let Foreign { mut header, blocks, warnings } = parse_foreign(file, &text)?;
        warnings.iter().for_each(|warning| self.store.notice(format!("{}: {warning}", file.display())));
        if header.participants.len() == 1 && header.seat(name).is_none() {
            header.participants.push(name.to_owned());
        }
        header.slug = match topic {
            Some(topic) => slug_of(topic)?,
            None if header.slug.is_empty() => slug_of(&header.title)?,
            None => header.slug,
        };
        let in_place = file.canonicalize().ok() == self.store.views.path(&header.slug).canonicalize().ok();
        let delivery = self
            .claim_topic(&header.slug, in_place)
            .map_err(|error| error.flag_hint("`--topic NEW` imports it under another topic"))?;
        self.vouch(delivery, header, &blocks, name)
    }

    /// Goes on under a new topic, from the last commit that this reader accepts.
    pub fn fork(&self, topic: &str, new_topic: &str, name: &str) -> Result<Joined> {
        let record = self.read_record(topic)?;
        let old = &record.header;
        let mut header = Header { title: title_of(new_topic).to_owned(), slug: slug_of(new_topic)?, ..old.clone() };
        (header.created, header.rounds) = (system::timestamp(), record.state.cap);
        header.keys =
            old.user.iter().filter_map(|user| Some((user.clone(), record.state.binding(user)?.key.clone()))).collect();
        header.extra.retain(|(field, _)| field != "continues");
        header.extra.extend(record.tip.as_ref().map(|tip| ("continues".to_owned(), format!("{} {tip}", old.id))));
        self.vouch(self.claim_topic(&header.slug, false)?, header, &blocks_of(&record)?, name)
    }

    /// Begins the delivery of a new debate, unless its topic is taken.
    fn claim_topic(&self, slug: &str, allow_unsigned: bool) -> Result<Delivery> {
        let fetched = self.fetch(slug);
        let is_taken = match &fetched {
            Err(error) if error.failure == Failure::Invalid => true,
            _ => self.find(slug)?.is_some_and(|debate| !allow_unsigned || matches!(debate, Debate::Signed(_))),
        };
        if is_taken {
            return Err(Error::refused(Code::Exists, format!("the topic {slug} is taken")));
        }
        Ok(delivery::begin(&self.store, slug)?.fetched(fetched.is_ok().then(Instant::now)))
    }

    fn vouch(&self, delivery: Delivery, header: Header, blocks: &[Block], name: &str) -> Result<Joined> {
        let slug = header.slug.clone();
        let id = self.found_imported(header, blocks, name)?;
        let undelivered = self.deliver(delivery).err();
        let debate = self.local(&slug)?;
        if id.as_ref() != Some(&debate.header().id) {
            return Err(Error::refused(Code::Exists, format!("another debate took the topic {slug} first"))
                .hint("choose another topic"));
        }
        Ok(Joined { debate, created: true, undelivered })
    }

    fn found_imported(&self, mut header: Header, blocks: &[Block], name: &str) -> Result<Option<String>> {
        if header.seat(name).is_none() {
            return Err(Error::refused(
                Rule::Outsider,
                format!("{name} is not one of its seats, which are {}", header.participants.join(", ")),
            )
            .hint("a history is signed by one of its own seats: use one of those names"));
        }
        if header.created.is_empty() {
            header.created = system::timestamp();
        }
        (header.importer, header.sealed) = (Some(name.to_owned()), false);
        self.found(header, blocks)
    }

    /// The first write to one of the shell tool's transcripts imports it.
    pub(super) fn adopt_unsigned(&self, record: &Record, name: &str) -> Result<()> {
        let foreign = formats::read(&record.transcript)?;
        foreign.warnings.iter().for_each(|warning| self.store.notice(format!("{}: {warning}", record.header.slug)));
        self.found_imported(record.header.clone(), &foreign.blocks, name).map(drop)
    }

    pub(super) fn find_unsigned(&self, slug: &str) -> Result<Option<Debate>> {
        let direct = self.store.views.path(slug);
        if direct.is_file() {
            return read_unsigned(direct);
        }
        // The shell tool's file names are not always our slugs.
        for name in files::names_in(self.store.dir())?
            .iter()
            .filter(|name| name.strip_suffix(".md").is_some_and(|stem| !names::is_slug(stem)))
        {
            if let Ok(Some(debate)) = read_unsigned(self.store.dir().join(name))
                && debate.slug() == slug
            {
                return Ok(Some(debate));
            }
        }
        Ok(None)
    }
}

/// `None` for a file that is no transcript.
pub(super) fn read_unsigned(path: PathBuf) -> Result<Option<Debate>> {
    let start = std::fs::File::open(&path).and_then(|file| files::read_up_to(file, 4096));
    if !start.is_ok_and(|bytes| views::looks_like_transcript(&bytes)) {
        return Ok(None);
    }
    let text = files::read_text(&path, limits::TRANSCRIPT_BYTES)?;
    let Foreign { mut header, blocks, .. } = parse_foreign(&path, &text)?;
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md"));
    header.slug = stem.and_then(names::slugify).map_or_else(|| slug_of(&header.title), Ok)?;
    Ok(Some(Debate::Unsigned { path, record: Box::new(Record::unsigned(header, blocks, text)) }))
}

pub fn read_foreign(file: &Path) -> Result<Foreign> {
    parse_foreign(file, &read_importable(file)?)
}

fn read_importable(file: &Path) -> Result<String> {
    let text = files::read_text(file, limits::TRANSCRIPT_BYTES)?;
    formats::size::check(&text).map_err(|error| in_file(file, error))?;
    Ok(text)
}

fn parse_foreign(file: &Path, text: &str) -> Result<Foreign> {
    let mut foreign = formats::read(text).map_err(|error| in_file(file, error))?;
    if foreign.header.title.is_empty() {
        foreign.header.title = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(foreign)
}

fn in_file(file: &Path, error: Error) -> Error {
    Error { message: format!("{}: {error}", file.display()), ..error }
}

fn blocks_of(record: &Record) -> Result<Vec<Block>> {
    match record.tip {
        Some(_) => Ok(transcript::parse(&record.transcript)?.1),
        None => Ok(formats::read(&record.transcript)?.blocks),
    }
}
