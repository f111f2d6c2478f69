//! Marks the records that a proposal supersedes, in the proposal's own commit.

use super::record_files::{RecordFile, RecordFiles};
use super::supersession;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::protocol::frozen::lineage;
use crate::protocol::frozen::text::printable_line;
use crate::protocol::{Header, Slug};
use crate::record::adr::Adr;
use crate::record::{links, naming};

/// The records that a debate supersedes.
#[derive(Default)]
pub struct OldRecords {
    pub paths: Vec<String>,
    /// Those that did not say so yet, each with its new content.
    pub changed: Vec<(String, Vec<u8>)>,
}

/// The paths that the header names. It is someone else's, so it can have no file changed but a record in these folders.
pub fn old_files(app: &App, folders: &[&str], header: &Header) -> Vec<String> {
    let mut paths = links::superseded_files(header);
    paths.retain(|path| {
        let inside = |folder: &&str| path.strip_prefix(*folder)?.strip_prefix('/');
        let is_a_record = folders
            .iter()
            .filter_map(inside)
            .any(naming::may_be_a_record);
        if !is_a_record {
            let why = format!(
                "{path} is no record in {}, so it is not marked as superseded",
                folders[0]
            );
            app.store.notice(printable_line(&why));
        }
        is_a_record
    });
    paths
}

/// The status of a record whose debate is superseded, by others or by `own`. It names none of the others that is local.
pub fn superseded_status(app: &App, slug: &Slug, own: Option<&Slug>) -> Result<Option<String>> {
    let successors = supersession::known(app, slug)?.into_iter();
    let displacing = successors.filter(|new| !new.is_challenger && !app.store.is_local(&new.slug));
    let mut named: Vec<Slug> = displacing.map(|new| new.slug).chain(own.cloned()).collect();
    named.sort();
    named.dedup();
    Ok((!named.is_empty()).then(|| format!("superseded by {}", named.join(", "))))
}

/// Gives each old record a status that retires it, and a link to `new_path`. `former` is what that was called before.
pub fn retire(
    app: &App,
    records: &RecordFiles,
    header: &Header,
    old_files: &[String],
    new_path: &str,
    former: Option<&String>,
) -> Result<OldRecords> {
    let mut old_records = OldRecords::default();
    if header.is_review() {
        return Ok(old_records);
    }
    let by_us = format!("superseded by {}", header.slug);
    let mut found: Vec<(String, Option<RecordFile>, String)> = Vec::new();
    for old in lineage::superseded(header) {
        let status = match app.find(&old.slug) {
            Ok(Some(here)) if here.header().id == old.id => {
                superseded_status(app, &old.slug, Some(&header.slug))?
            }
            _ => None,
        };
        let file = records.of(&old.slug, &old.id);
        found.push((old.slug.to_string(), file, status.unwrap_or(by_us.clone())));
    }
    found.extend((old_files.iter()).map(|path| (path.clone(), records.at(path), by_us.clone())));
    for (name, file, status) in found {
        let Some(file) = file else {
            let why = format!(
                "{name} has no record to mark as superseded; if one is merged later, propose again"
            );
            app.store.notice(printable_line(&why));
            continue;
        };
        if old_records.paths.contains(&file.path) || file.path == new_path {
            continue;
        }
        let link = links::link(&file.path, new_path);
        let mut text = file.exact_text().to_owned();
        if let Some(former) = former {
            text = text.replace(&links::link(&file.path, former), &link);
        }
        let marked = match Adr::read(&file.text) {
            Ok(Some(adr)) if adr.debate.is_some() => {
                Ok(links::signed_as_superseded(&text, &status, &link))
            }
            Ok(Some(_)) => links::written_as_superseded(&text, &link),
            Ok(None) => Err("it cannot be read as a record".to_owned()),
            Err(why) => Err(why),
        };
        let marked = marked.map_err(|why| {
            let why = format!(
                "{} cannot be marked as superseded, so nothing was written: {why}",
                file.path
            );
            Error::refused(Code::Record, printable_line(&why))
                .hint("correct that file on the default branch, then propose again")
        })?;
        old_records.paths.push(file.path.clone());
        if marked != file.exact_text() {
            old_records.changed.push((file.path, marked.into_bytes()));
        }
    }
    Ok(old_records)
}
