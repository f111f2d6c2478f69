//! What the team has said about reviews. It is read from the base commit, so that a change cannot write its own rules.

use std::path::Path;

use crate::config::project::{self, ReviewSettings};
use crate::error::{Notices, Result};
use crate::protocol::frozen::markdown::plain;
use crate::protocol::rule_error::quoted;
use crate::protocol::source::Base;
use crate::protocol::{body, secrets};
use crate::review::{lines, pathspecs, rule_imports, team_rules};
use crate::store::repo::git::Git;
use crate::store::repo::tracked;

fn text_in(top: &Git, commit: &str, path: &str) -> Option<String> {
    let bytes = tracked::through_links(top, commit, path)?;
    Some(
        lines::as_text(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}

/// The pathspecs that leave out what `[review] exclude` names. One that cannot be read leaves nothing out.
pub fn exclusions(top: &Git, base: &Base, notices: &Notices) -> Vec<String> {
    let Base::Commit(commit) = base else {
        return Vec::new();
    };
    let bytes = tracked::through_links(top, commit, project::FILE_NAME).unwrap_or_default();
    let text =
        body::decode(bytes.as_slice()).unwrap_or_else(|_| lines::as_text(&bytes).into_owned());
    let settings = ReviewSettings::in_file(&text).unwrap_or_else(|error| {
        notices.tell(format!(
            "no file is excluded, since the base commit's debate.toml cannot be read: {}",
            error.message()
        ));
        ReviewSettings::default()
    });
    let negated = |pathspec: &String| {
        let is_taken_by_git = |negated: &String| {
            top.text(&["ls-files", "--", ":(literal)debate.toml", negated])
                .is_ok()
        };
        let negated = pathspecs::negated(pathspec).filter(is_taken_by_git);
        if negated.is_none() {
            notices.tell(format!("{} under `exclude` in the base commit's debate.toml is ignored: give a pathspec within the project, with no `:!`", quoted(pathspec)));
        }
        negated
    };
    settings.exclude.iter().filter_map(negated).collect()
}

/// The section of a brief with the rules for a change to these paths. It is empty if there are none.
pub fn rules<'a>(
    top: &Git,
    base: &Base,
    changed: impl Iterator<Item = &'a str>,
    notices: &Notices,
) -> Result<String> {
    let Base::Commit(commit) = base else {
        return Ok(String::new());
    };
    let read = |path: &str| {
        let text = (!rule_imports::is_secret_file(Path::new(path)))
            .then(|| text_in(top, commit, path))??;
        Some(secrets::redact(&text).into_owned())
    };
    let places = team_rules::places(changed);
    let existing = tracked::existing(top, commit, &places)?;
    let mut files: Vec<(String, String)> = Vec::new();
    for path in places.iter().filter(|path| existing.contains(*path)) {
        let Some(text) = read(path) else { continue };
        for (path, text) in rule_imports::with_imports(path, text, &read) {
            // One file is often a link to another beside it, or imports it.
            let folder = |path: &str| Path::new(path).parent().map(Path::to_owned);
            let is_given = |(other, known): &(String, String)| {
                *known == text && folder(other) == folder(&path)
            };
            if !files.iter().any(is_given) {
                files.push((path, text));
            }
        }
    }
    let (section, cut) = team_rules::section(&files);
    if !cut.is_empty() {
        notices.tell(plain(&team_rules::announcement(&cut)));
    }
    Ok(section)
}
