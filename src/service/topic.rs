//! From what a user typed to a debate.

use std::path::Path;

use super::Service;
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::names;
use crate::protocol::violation::quoted;

const LEAST_LIKENESS: f64 = 0.75;

/// The title in a topic that is a title, a slug, `slug.md`, or a transcript's path.
pub fn title_of(topic: &str) -> &str {
    let topic = topic.trim();
    let path = Path::new(topic);
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md"));
    let is_path = path.is_absolute() || topic.starts_with("~/") || path.components().count() > 1 && path.is_file();
    stem.filter(|stem| is_path || names::is_slug(stem) && stem.len() + 3 == topic.len()).unwrap_or(topic)
}

pub fn slug_of(topic: &str) -> Result<String> {
    names::slugify(title_of(topic)).ok_or_else(|| {
        Error::refused(Code::Topic, format!("the topic {} has no letter or digit", quoted(topic)))
            .hint("give a short title, such as \"Queue or cron\"")
    })
}

impl Service {
    /// A debate's slug need not come from its title.
    pub fn slug_by_title(&self, title: &str) -> Option<String> {
        let rows = self.rows(false).ok()?.0;
        rows.into_iter().find(|row| row.title == title.trim()).map(|row| row.slug)
    }

    pub(super) fn not_found(&self, slug: &str) -> Error {
        let mut known: Vec<String> =
            self.rows(false).map(|(rows, _)| rows.into_iter().map(|row| row.slug).collect()).unwrap_or_default();
        if let Some(remote) = self.store.remote.as_ref().filter(|_| !self.offline) {
            known.extend(remote.list(&remote.branch("")).into_iter().flatten().map(|(slug, _)| slug));
        }
        let likeness =
            |other: &String| strsim::jaro_winkler(slug, other).max(if other.contains(slug) { 0.9 } else { 0.0 });
        let nearest = known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        let remote =
            self.store.remote.as_ref().filter(|_| !self.offline).map(|remote| format!(" or on {}", remote.shown()));
        let error = Error::refused(
            Code::NotFound,
            format!("there is no debate {slug} in {}{}", self.store.dir().display(), remote.unwrap_or_default()),
        );
        match nearest.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS) {
            Some((_, nearest)) => error.hint(format!("did you mean {nearest}?")),
            None => error.hint(Hint::FindOrStart { has_remote: self.store.remote.is_some() }),
        }
    }
}
