//! Whether a quote stands where a citation says that it does.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::diff::FileDiff;
use super::{binary, lines};
use crate::protocol::acts::{Check, Citation};
use crate::protocol::frozen::text::count;
use crate::protocol::{limits, secrets};

/// A quote that is at most this many lines off is corrected.
const NEAR: usize = 10;

/// A regular file of the pinned commit.
#[derive(Debug)]
pub enum Tracked {
    Text(String),
    Binary,
    /// Too large to read, or not in this clone.
    Unread,
}

impl Tracked {
    pub fn of(path: &str, bytes: &[u8]) -> Self {
        if binary::is_binary(path, bytes) {
            return Tracked::Binary;
        }
        Tracked::Text(lines::as_text(bytes).into_owned())
    }
}

/// A citation as it is signed, and why it was not found, if it was not.
#[derive(Debug, Clone)]
pub struct Looked {
    pub citation: Citation,
    pub why_not: Option<String>,
}

impl Looked {
    pub fn unchecked(citation: &Citation) -> Self {
        Self {
            citation: Citation {
                check: Some(Check::Unchecked),
                ..citation.clone()
            },
            why_not: None,
        }
    }
}

/// The path within the project, unless it could lead anywhere else.
pub fn inner_path(path: &str) -> Option<&str> {
    let path = path.strip_prefix("./").unwrap_or(path);
    let is_plain = path.split('/').all(|name| !["", ".", ".."].contains(&name));
    (is_plain && !path.contains(['\n', '\r', '\0'])).then_some(path)
}

/// The files of the pinned commit that these citations rest on.
pub fn needed_paths<'a>(diff: &'a [FileDiff], cites: &[&'a Citation]) -> BTreeSet<&'a str> {
    let cited: BTreeSet<&str> = cites
        .iter()
        .filter_map(|cite| inner_path(&cite.path))
        .collect();
    let before = |path: &'a str| match made_by(diff, path) {
        Some(file) => file.old.as_deref(),
        None => Some(path),
    };
    cited.into_iter().filter_map(before).collect()
}

fn made_by<'a, 'b>(diff: &'a [FileDiff<'b>], path: &str) -> Option<&'a FileDiff<'b>> {
    diff.iter().find(|file| file.new.as_deref() == Some(path))
}

#[derive(Clone)]
enum Miss {
    NotFound(String),
    Unchecked,
}

fn not_found<T>(why: impl Into<String>) -> Result<T, Miss> {
    Err(Miss::NotFound(why.into()))
}

struct CitedFile<'a> {
    lines: Vec<Cow<'a, str>>,
}

/// The pinned commit with the diff applied, as far as it is cited.
pub struct CitedCode<'a> {
    diff: &'a [FileDiff<'a>],
    tracked: &'a HashMap<String, Tracked>,
    files: HashMap<String, Result<CitedFile<'a>, Miss>>,
}

impl<'a> CitedCode<'a> {
    /// `tracked` has those of the [`needed_paths`] that are regular files.
    pub fn new(diff: &'a [FileDiff<'a>], tracked: &'a HashMap<String, Tracked>) -> Self {
        Self {
            diff,
            tracked,
            files: HashMap::new(),
        }
    }

    /// For a writer. A citation that is found gets its true line, and the file's own lines as its quote.
    pub fn look_up(&mut self, cite: &Citation) -> Looked {
        let found = self.file(&cite.path).and_then(|file| file.correct(cite));
        Self::looked(
            cite,
            found.or_else(|miss| self.among_removed(cite).ok_or(miss)),
        )
    }

    /// For a verifier, who corrects nothing.
    pub fn confirm(&mut self, cite: &Citation) -> Looked {
        let confirmed = self.file(&cite.path).and_then(|file| {
            let place = file.place(&Quote::of(cite.quote.as_deref()), cite.line, 0);
            place.map(|_| cite.clone())
        });
        let removed = || {
            self.among_removed(cite)
                .filter(|_| cite.line.is_none())
                .map(|_| cite.clone())
        };
        Self::looked(cite, confirmed.or_else(|miss| removed().ok_or(miss)))
    }

    /// The citation as one of code that the change removes, and does not put back elsewhere in the file.
    fn among_removed(&self, cite: &Citation) -> Option<Citation> {
        let path = inner_path(&cite.path)?;
        let is_it = |file: &&FileDiff| {
            [&file.old, &file.new]
                .iter()
                .any(|name| name.as_deref() == Some(path))
        };
        let file = self.diff.iter().find(is_it)?;
        let old = without_private_keys(self.old_lines(file.old.as_deref()?).ok()?);
        let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
        let added: Vec<Cow<str>> = lines
            .filter_map(|line| line.strip_prefix('+').map(Cow::Borrowed))
            .collect();
        let removed = file.removed_lines();
        let place_of = |quote: Quote| {
            let is_moved = (0..added.len()).any(|start| quote.at(&added, start).is_some());
            let mut places = (0..old.len()).filter_map(|start| quote.at(&old, start));
            places.find(|place| {
                !is_moved
                    && !quote.0.is_empty()
                    && place.clone().any(|line| removed.contains(&line))
            })
        };
        let quote = || Quote::of(cite.quote.as_deref());
        let place = place_of(quote()).or_else(|| place_of(quote().without_diff_signs()?))?;
        let real = old[place].join("\n");
        Some(Citation {
            path: path.to_owned(),
            line: None,
            quote: Some(
                secrets::redact(real[..real.floor_char_boundary(limits::QUOTE_BYTES)].trim_end())
                    .into_owned(),
            ),
            check: None,
        })
    }

    fn looked(cite: &Citation, result: Result<Citation, Miss>) -> Looked {
        let (citation, check, why_not) = match result {
            Ok(found) => (found, Check::Found, None),
            Err(Miss::NotFound(why)) => (cite.clone(), Check::NotFound, Some(why)),
            Err(Miss::Unchecked) => return Looked::unchecked(cite),
        };
        let citation = Citation {
            check: Some(check),
            ..citation
        };
        Looked { citation, why_not }
    }

    fn file(&mut self, path: &str) -> Result<&CitedFile<'a>, Miss> {
        let Some(path) = inner_path(path) else {
            return not_found("a path goes from the top of the project, with no `..`");
        };
        if !self.files.contains_key(path) {
            self.files.insert(path.to_owned(), self.read(path));
        }
        self.files[path].as_ref().map_err(Miss::clone)
    }

    fn read(&self, path: &str) -> Result<CitedFile<'a>, Miss> {
        let change = made_by(self.diff, path);
        let is_gone = |file: &&FileDiff| file.old.as_deref() == Some(path);
        let mut lines = match (change, self.diff.iter().find(is_gone)) {
            (None, None) => self.old_lines(path)?,
            (None, Some(gone)) if gone.new.is_some() => {
                return not_found("the change renames that file, so give its new path");
            }
            (None, Some(_)) => return not_found("the change deletes that file"),
            (Some(file), _) => self.new_lines(file)?,
        };
        if let Some(first) = lines.first_mut() {
            *first = first.trim_start_matches('\u{feff}');
        }
        Ok(CitedFile {
            lines: without_private_keys(lines),
        })
    }

    fn old_lines(&self, path: &str) -> Result<Vec<&'a str>, Miss> {
        match self.tracked.get(path) {
            Some(Tracked::Text(text)) => Ok(text.split_terminator('\n').collect()),
            Some(Tracked::Binary) => not_found("that file is not text"),
            Some(Tracked::Unread) => Err(Miss::Unchecked),
            None => {
                not_found("no regular file is tracked at that path, from the top of the project")
            }
        }
    }

    fn new_lines(&self, file: &'a FileDiff<'a>) -> Result<Vec<&'a str>, Miss> {
        if file.is_link {
            return not_found("that is a link, and no regular file");
        }
        if file.left_out.is_some() {
            return not_found("the diff does not show that file's change");
        }
        let old = file.old.as_deref().map(|path| self.old_lines(path));
        let old = old.transpose()?.unwrap_or_default();
        file.apply(&old, |line| line)
            .map_or_else(|| not_found("the diff does not fit that file"), Ok)
    }
}

/// The lines of a private key do not look secret one by one, so they are redacted before any is quoted.
fn without_private_keys(lines: Vec<&str>) -> Vec<Cow<'_, str>> {
    if !lines.iter().any(|line| line.contains("PRIVATE KEY")) {
        return lines.into_iter().map(Cow::Borrowed).collect();
    }
    let whole = lines.join("\n");
    secrets::redact(&whole)
        .split('\n')
        .map(|line| line.to_owned().into())
        .collect()
}

impl CitedFile<'_> {
    fn correct(&self, cite: &Citation) -> Result<Citation, Miss> {
        let mut quote = Quote::of(cite.quote.as_deref());
        let place = self.place(&quote, cite.line, NEAR).or_else(|miss| {
            quote = quote.without_diff_signs().ok_or_else(|| miss.clone())?;
            self.place(&quote, cite.line, NEAR).map_err(|_| miss)
        })?;
        let real = self.lines[place.clone()].join("\n");
        Ok(Citation {
            path: inner_path(&cite.path).unwrap_or_default().to_owned(),
            line: u32::try_from(place.start + 1).ok(),
            quote: if real.len() <= limits::QUOTE_BYTES {
                Some(secrets::redact(real.trim_end()).into_owned())
            } else {
                Some(quote.0.join("\n"))
            },
            check: None,
        })
    }

    /// The lines that hold the quote: the nearest within `slack` of `line`, or with no `line` the only ones.
    fn place(&self, quote: &Quote, line: Option<u32>, slack: usize) -> Result<Range<usize>, Miss> {
        let at = |number: usize| quote.at(&self.lines, number.checked_sub(1)?);
        if let Some(line) = line.map(|line| line as usize) {
            for distance in 0..=slack {
                let above = line.checked_sub(distance).and_then(at);
                let below = (distance > 0).then(|| at(line + distance)).flatten();
                match (above, below) {
                    (Some(place), None) | (None, Some(place)) => return Ok(place),
                    // Either could be meant.
                    (Some(_), Some(_)) => break,
                    (None, None) => {}
                }
            }
        }
        let places: Vec<Range<usize>> = (1..=self.lines.len()).filter_map(at).collect();
        let numbers = places
            .iter()
            .take(5)
            .map(|place| (place.start + 1).to_string());
        let numbers = numbers.collect::<Vec<_>>().join(", ");
        match (&places[..], line) {
            ([only], None) => Ok(only.clone()),
            ([], _) => not_found(format!(
                "the quote is nowhere in that file, which has {}",
                count(self.lines.len(), "line")
            )),
            ([_], Some(line)) => not_found(format!("the quote is at line {numbers}, not {line}")),
            _ => not_found(format!(
                "the quote is at lines {numbers}, and none of them is clearly the one meant"
            )),
        }
    }
}

/// The lines of a quote that are not blank, with their white space evened out.
struct Quote(Vec<String>);

impl Quote {
    fn of(text: Option<&str>) -> Self {
        let lines = text.unwrap_or_default().split('\n').map(evened);
        Self(lines.filter(|line| !line.is_empty()).collect())
    }

    /// A quote that was copied from the diff may have kept its signs.
    fn without_diff_signs(&self) -> Option<Self> {
        let bare = self
            .0
            .iter()
            .map(|line| line.strip_prefix(['+', '-']).unwrap_or(line));
        let bare = Self::of(Some(&bare.collect::<Vec<_>>().join("\n")));
        (!bare.0.is_empty() && bare.0 != self.0).then_some(bare)
    }

    /// The lines that it covers, if it starts in `lines[start]`. It may start and end inside a line.
    fn at(&self, lines: &[Cow<str>], start: usize) -> Option<Range<usize>> {
        lines.get(start)?;
        let mut rest = (start..)
            .zip(&lines[start..])
            .filter(|(number, line)| *number == start || !line.trim().is_empty());
        let mut end = start + 1;
        for (index, quoted) in self.0.iter().enumerate() {
            let (number, line) = rest.next()?;
            if !fits(&evened(line), quoted, index == 0, index + 1 == self.0.len()) {
                return None;
            }
            end = number + 1;
        }
        Some(start..end)
    }
}

/// Whether `line` has one line of a quote, where a quote's first line may start late and its last may end early.
///
/// What was redacted or could not be decoded matches anything, since the rules for both may have changed since.
fn fits(line: &str, quoted: &str, is_first: bool, is_last: bool) -> bool {
    let pieces = quoted
        .split(secrets::REDACTED)
        .flat_map(|piece| piece.split(char::REPLACEMENT_CHARACTER));
    let pieces: Vec<&str> = pieces.collect();
    if let [whole] = pieces[..]
        && !is_first
        && !is_last
    {
        return line == whole;
    }
    let mut rest = line;
    let is_in_order = pieces.iter().all(|piece| {
        let found = rest.split_once(piece);
        rest = found.map_or(rest, |(_, after)| after);
        found.is_some()
    });
    is_in_order
        && (is_first || line.starts_with(pieces[0]))
        && (is_last || line.ends_with(pieces[pieces.len() - 1]))
}

fn evened(line: &str) -> String {
    crate::protocol::frozen::markdown::one_line(line)
}
