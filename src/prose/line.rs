//! One line of a critique, and what it can be taken for.

use super::words::{self, AROUND_A_TAG, Rating};
use crate::protocol::frozen::markdown::{Source, one_line};
use crate::protocol::frozen::sections::without_list_marker;
use crate::protocol::point::{PointId, Severity};
use crate::protocol::rule_error::quoted;

/// The lines that are neither quoted nor code.
pub fn own_lines<'a>(source: &'a Source) -> impl Iterator<Item = &'a str> {
    let lines = source.lines().into_iter();
    lines.filter_map(|(line, is_quoted)| (!is_quoted).then_some(line))
}

/// One line, without its colours, its list marker, its heading signs and its bold.
pub struct Line {
    pub text: String,
    /// 0 unless it is a heading.
    pub level: usize,
    pub is_bullet: bool,
    /// It is indented under something that goes on.
    pub is_nested: bool,
}

impl Line {
    pub fn of(line: &str, may_nest: bool) -> Self {
        let line = &anstream::adapter::strip_str(line).to_string();
        let unindented = line.trim();
        let unheaded = unindented.trim_start_matches('#');
        let is_indented = line
            .strip_prefix([' ', '\t'])
            .is_some_and(|rest| !rest.starts_with(['-', '*']));
        Self {
            text: one_line(&without_list_marker(unheaded.trim_start()).replace("**", "")),
            level: unindented.len() - unheaded.len(),
            is_bullet: without_list_marker(unindented) != unindented,
            is_nested: is_indented && may_nest,
        }
    }

    pub fn is_item(&self) -> bool {
        self.is_bullet && !self.is_nested
    }

    /// The text without the emphasis or the punctuation around it.
    pub fn bare(&self) -> &str {
        self.text
            .trim_start_matches(['*', '_'])
            .trim_end_matches(['*', '_', '.', ':'])
    }

    /// `Critical`, `Major findings:` or `Nits`, standing above what it rates.
    pub fn heading_rating(&self) -> Option<Rating> {
        let lower = self.bare().to_lowercase();
        let word = ["findings", "issues", "concerns"]
            .iter()
            .find_map(|noun| lower.strip_suffix(noun))
            .unwrap_or(&lower);
        let rate = |word: &str| words::rating(word, self.level > 0);
        // `[major]` alone is a finding whose words follow.
        (!word.starts_with(['[', '(', '|']))
            .then(|| rate(word.trim_end()).or_else(|| rate(word.strip_suffix('s')?)))?
    }

    /// `Severity: High`, and whatever follows it.
    pub fn field_rating(text: &str) -> Option<(Rating, &str)> {
        let (label, value) = text.split_once(':')?;
        let label = label.trim_matches(AROUND_A_TAG).to_lowercase();
        let value = ["severity", "priority"]
            .contains(&label.as_str())
            .then(|| value.trim_start_matches(AROUND_A_TAG))?;
        let end = value
            .find([' ', ',', '.', ';', ')', ']'])
            .unwrap_or(value.len());
        Some((
            words::rating(&value[..end], true)?,
            value[end..].trim_start_matches([' ', ',', '.', ';', '-', '—']),
        ))
    }

    /// A rating in a table's cell, at the start, or in brackets anywhere in a bullet or a heading.
    pub fn finding(&self) -> Option<(Rating, String)> {
        if self.text.starts_with('|') {
            let cells: Vec<&str> = self
                .text
                .split('|')
                .map(str::trim)
                .filter(|cell| !cell.is_empty())
                .collect();
            let ratings = cells
                .iter()
                .enumerate()
                .filter_map(|(at, cell)| Some((at, words::rating(cell, false)?)));
            let is_exact =
                |at: usize| Severity::parse(cells[at].trim_matches(['[', ']'])).is_some();
            let (at, rating) =
                ratings.min_by_key(|(at, rating)| (!is_exact(*at), rating.severity))?;
            return Some((
                rating,
                [&cells[..at], &cells[at + 1..]].concat().join(" | "),
            ));
        }
        if let Some((rating, rest)) = words::leading_rating(&self.text) {
            return Some((rating, rest.to_owned()));
        }
        if !self.is_bullet && self.level == 0 {
            return None;
        }
        let tags = self
            .text
            .split(['[', '('])
            .skip(1)
            .filter_map(|rest| rest.split_once([']', ')']));
        let is_tag = |(tag, after): &(&str, &str)| {
            self.text.contains(&format!("[{tag}]"))
                || !self.is_nested
                    && (after.trim_end_matches('.').is_empty() || after.starts_with(':'))
        };
        let rate = |(tag, _): (&str, &str)| {
            words::rating(tag, false).or_else(|| Some(Self::field_rating(tag)?.0))
        };
        let rating = tags
            .take(64)
            .filter(is_tag)
            .filter_map(rate)
            .min_by_key(|rating| rating.severity)?;
        Some((rating, self.text.clone()))
    }

    /// What looks like a finding or a reply, and cannot be read as one.
    pub fn unplaced(&self) -> Option<String> {
        let text = self.text.trim_start_matches(['*', '_']);
        if let Some((id, _)) = PointId::at_start(text)
            && self.is_item()
        {
            return Some(format!(
                "the reply to {id} must go on with agree:, dispute:, withdraw: or ask:"
            ));
        }
        let (tag, rest) = text.strip_prefix('[')?.split_once(']')?;
        let is_tag = self.is_bullet
            && !rest.starts_with('(')
            && tag.len() > 1
            && tag.chars().all(char::is_alphabetic);
        is_tag.then(|| {
            format!(
                "{} is not critical, major, minor or suggestion",
                quoted(tag)
            )
        })
    }
}
