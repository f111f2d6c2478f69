//! The names of the files in a folder of records.

use std::collections::BTreeMap;

use chrono::NaiveDate;

const DASHED: &str = "%Y-%m-%d";
const COMPACT: &str = "%Y%m%d";

/// How a record's name starts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// `2026-06-07-topic.md`
    Dated,
    /// `20260607-topic.md`, as Log4brains has it.
    CompactlyDated,
    /// `0021-topic.md`, or `ADR-021_topic.md`
    Numbered {
        prefix: String,
        digits: usize,
        separator: char,
    },
}

impl Naming {
    /// The way in which most of these paths are named.
    pub fn usual_in<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut counts: BTreeMap<Self, usize> = BTreeMap::new();
        for (naming, _) in paths.filter_map(Self::of) {
            *counts.entry(naming).or_default() += 1;
        }
        let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
        commonest.map_or(Self::Dated, |(naming, _)| naming)
    }

    /// With the file's number, if it has one.
    fn of(path: &str) -> Option<(Self, Option<u32>)> {
        let name = file_name(path);
        if !is_markdown(name) {
            return None;
        }
        if date_at(name, 10, DASHED).is_some() {
            return Some((Self::Dated, None));
        }
        if date_at(name, 8, COMPACT).is_some() {
            return Some((Self::CompactlyDated, None));
        }
        let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let letters = prefix.trim_end_matches(['-', '_', ' ']);
        // `oauth2-flow.md` and `roadmap-2026.md` are not numbered.
        let is_a_prefix = prefix.is_empty()
            || letters.eq_ignore_ascii_case("adr")
            || letters.chars().all(|c| c.is_ascii_alphabetic()) && number.starts_with('0');
        let naming = Self::Numbered {
            prefix: prefix.to_owned(),
            digits: number.len(),
            separator: if rest.starts_with('_') { '_' } else { '-' },
        };
        (is_a_prefix && rest.starts_with(['-', '_', ' ', '.']))
            .then_some((naming, Some(number.parse().ok()?)))
    }

    /// The start of a new record's name, up to its topic. `date` is as `2026-06-07`.
    pub fn start<'a>(&self, date: &str, taken: impl Iterator<Item = &'a str>) -> String {
        match self {
            Self::Dated => format!("{date}-"),
            Self::CompactlyDated => format!("{}-", date.replace('-', "")),
            Self::Numbered {
                prefix,
                digits,
                separator,
            } => {
                let next = taken
                    .filter_map(number)
                    .max()
                    .map_or(1, |last| u64::from(last) + 1);
                format!("{prefix}{next:0digits$}{separator}")
            }
        }
    }
}

pub fn number(path: &str) -> Option<u32> {
    Naming::of(path)?.1
}

/// Its name starts with a number or a date, so someone meant it for a record.
pub fn is_named_as_a_record(path: &str) -> bool {
    Naming::of(path).is_some()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name without its extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, end)| end);
    ["md", "markdown"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a path from the folder is Markdown, and neither an index nor a template, which has a record's shape.
pub fn may_be_a_record(path: &str) -> bool {
    let lower = path.to_lowercase();
    let is_aside = |part: &str| part.starts_with('.') || ["template", "templates"].contains(&part);
    let words = stem(&lower).split(|c: char| !c.is_alphabetic());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    // `0012-template-engine.md` is a record.
    let has_its_own_start = is_named_as_a_record(path) && number(path) != Some(0);
    let is_a_template = words.contains(&"template") && !has_its_own_start;
    is_markdown(path)
        && !lower.split('/').any(is_aside)
        && !is_a_template
        && (has_its_own_start || !matches!(words[..], ["readme" | "index"]))
}

/// The day that a file's name starts with.
pub fn date_of(path: &str) -> Option<String> {
    let name = file_name(path);
    date_at(name, 10, DASHED).or_else(|| date_at(name, 8, COMPACT))
}

/// The first date in `words` that can be read in only one way.
pub fn date_in(words: &str) -> Option<String> {
    let mut starts = words.match_indices(|c: char| c.is_ascii_digit());
    let year_first =
        starts.find_map(|(at, _)| date_at(&words[at..].replace(['/', '.'], "-"), 10, DASHED));
    year_first.or_else(|| {
        let mut formats = ["%d %B %Y", "%B %d, %Y"].into_iter();
        formats.find_map(|format| date_at(words, words.len(), format))
    })
}

fn date_at(text: &str, length: usize, format: &str) -> Option<String> {
    let date = NaiveDate::parse_from_str(text.get(..length)?, format).ok()?;
    // `0001-10-12-factors.md` is the first record, and `00010203.md` no date either.
    Some(date.to_string()).filter(|date| date.starts_with("19") || date.starts_with("20"))
}
