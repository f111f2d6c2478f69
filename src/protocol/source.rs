//! The code that a debate is about: a commit named in its header, and a diff at the end of its brief. No rule reads either.

use super::frozen::markdown;
use super::header::DIFF_FIELD;
use super::{Header, names};

const COMMIT_FIELD: &str = "source";
pub const FIELDS: [&str; 2] = [COMMIT_FIELD, DIFF_FIELD];
const EMPTY: &str = "empty";
const LANGUAGE: &str = "diff";
const NARROWED: &str = "The diff is narrowed to ";

/// What citations are looked up in, before the diff is applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Base {
    Commit(String),
    /// The diff is a project's first commit.
    Empty,
}

impl Base {
    pub fn of(header: &Header) -> Option<Self> {
        match header.extra(COMMIT_FIELD)? {
            EMPTY => Some(Base::Empty),
            id if names::is_hex(id, 40) || names::is_hex(id, 64) => {
                Some(Base::Commit(id.to_owned()))
            }
            _ => None,
        }
    }

    pub fn word(&self) -> &str {
        match self {
            Base::Commit(id) => id,
            Base::Empty => EMPTY,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Base::Commit(id) => format!("commit {}", &id[..12]),
            Base::Empty => "an empty project".to_owned(),
        }
    }

    pub fn header_fields(&self, has_diff: bool) -> Vec<(String, String)> {
        let mut fields = vec![(COMMIT_FIELD.to_owned(), self.word().to_owned())];
        if has_diff {
            fields.push((DIFF_FIELD.to_owned(), "true".to_owned()));
        }
        fields
    }
}

/// The code that citations are checked against, in words.
pub fn describe(header: &Header) -> Option<String> {
    let base = Base::of(header)?.describe();
    Some(if header.has_diff() {
        format!("{base} with the diff applied")
    } else {
        base
    })
}

pub fn brief_with_diff(words: &str, diff: &str) -> String {
    format!("{words}\n\n{}", markdown::fenced_as(LANGUAGE, diff))
}

/// The words of a brief, and the diff that it ends with if the header says so.
pub fn split_brief<'a>(header: &Header, brief: &'a str) -> (&'a str, Option<&'a str>) {
    let split = || {
        let (before, fence) = brief.rsplit_once('\n')?;
        before.rsplit_once(&format!("\n\n{fence}{LANGUAGE}\n"))
    };
    match header.has_diff().then(split).flatten() {
        Some((words, diff)) => (words, Some(diff)),
        None => (brief, None),
    }
}

/// What stands last before a diff of only some paths.
pub fn narrowed_to(paths: &[String]) -> String {
    let paths: Vec<String> = paths.iter().map(|path| markdown::code_span(path)).collect();
    format!(
        "{NARROWED}{}. Any other file is cited as it was before the change.",
        paths.join(", ")
    )
}

pub fn narrowing<'a>(header: &Header, brief: &'a str) -> Option<&'a str> {
    let last = split_brief(header, brief).0.lines().next_back();
    last.filter(|line| line.starts_with(NARROWED))
}
