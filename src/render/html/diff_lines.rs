//! The lines of one hunk: which have a finding, which are folded away, and what is to be highlighted.

use std::ops::Range;

use super::highlight::{CodePassage, Highlighted, escaped};
use crate::protocol::acts::Citation;
use crate::protocol::frozen::text::printable;
use crate::review::diff::{NumberedHunk, NumberedLine};

/// The lines that stay in sight on each side of a change or a finding.
const CONTEXT: usize = 3;
/// Fewer lines take no more room than the fold would.
const LEAST_FOLDED: usize = 4;
/// A browser lays out only the runs that are near the screen. `diff.css` guesses their height from this.
const LONGEST_RUN: usize = 50;
/// A long hunk is highlighted in parts, so that its start does not wait for its end.
const LONGEST_PASSAGE: usize = 2_000;
/// Lines that share a row cannot wrap, so each must fit a desktop's width.
const LONGEST_JOINED: usize = 100;

pub struct HunkView {
    pub heading: String,
    pub lines: Vec<LineView>,
}

pub struct LineView {
    sign: char,
    old: Option<usize>,
    new: Option<usize>,
    text: String,
    highlighted: Option<String>,
    is_cited: bool,
    /// Those that stand under it, by their place in the page's list.
    findings: Vec<usize>,
}

/// Lines that are shown or folded together. Only the last can have findings.
pub struct Run<'a> {
    pub lines: &'a [LineView],
    pub is_folded: bool,
}

/// One element of the page: a line, or several of one kind.
pub struct DiffRow<'a>(&'a [LineView]);

impl DiffRow<'_> {
    pub fn class(&self) -> &'static str {
        self.0[0].class()
    }

    /// The numbers, one to a line.
    pub fn old_numbers(&self) -> Option<String> {
        self.column(|line| Some(line.old?.to_string()))
    }

    pub fn new_numbers(&self) -> Option<String> {
        self.column(|line| Some(line.new?.to_string()))
    }

    /// `None` for a single line, whose sign is in the style sheet.
    pub fn signs(&self) -> Option<String> {
        if self.0.len() == 1 {
            return None;
        }
        self.column(|line| Some(line.sign.to_string().replace('-', "−")))
    }

    pub fn html(&self) -> String {
        self.column(|line| Some(line.html())).unwrap_or_default()
    }

    fn column(&self, cell: impl Fn(&LineView) -> Option<String>) -> Option<String> {
        let cells: Option<Vec<String>> = self.0.iter().map(cell).collect();
        Some(cells?.join("\n"))
    }
}

impl Run<'_> {
    /// A browser's time goes by the number of elements, so a long diff joins its lines.
    pub fn rows(&self, is_long: bool) -> Vec<DiffRow<'_>> {
        let is_joined = |one: &LineView, next: &LineView| {
            is_long
                && one.class() == next.class()
                && one.text.len().max(next.text.len()) <= LONGEST_JOINED
        };
        self.lines.chunk_by(is_joined).map(DiffRow).collect()
    }

    pub fn findings(&self) -> &[usize] {
        self.lines.last().map_or(&[], |line| &line.findings)
    }
}

impl LineView {
    fn of(line: &NumberedLine) -> Self {
        Self {
            sign: line.sign,
            old: line.old,
            new: line.new,
            text: printable(line.text).into_owned(),
            highlighted: None,
            is_cited: false,
            findings: Vec::new(),
        }
    }

    fn class(&self) -> &'static str {
        match (self.sign, self.is_cited) {
            ('+', false) => "add",
            ('+', true) => "add cited",
            ('-', false) => "del",
            ('-', true) => "del cited",
            ('\\', _) => "remark",
            (_, false) => "same",
            (_, true) => "same cited",
        }
    }

    fn html(&self) -> String {
        (self.highlighted.clone()).unwrap_or_else(|| escaped(&self.text))
    }
}

impl HunkView {
    pub fn of(hunk: &NumberedHunk) -> Self {
        // A hunk between two revisions has no ranges in its heading.
        let heading = match hunk.lines.iter().find_map(|line| line.new) {
            Some(first) if hunk.heading == "@@" => format!("From line {first}"),
            _ => printable(hunk.heading).into_owned(),
        };
        Self {
            heading,
            lines: hunk.lines.iter().map(LineView::of).collect(),
        }
    }

    pub fn count(&self, sign: char) -> usize {
        self.lines.iter().filter(|line| line.sign == sign).count()
    }

    /// Puts a finding under the last line that it cites. Gives whether the hunk has any of them.
    pub fn place(&mut self, finding: usize, cite: &Citation) -> bool {
        let cited = self.cited(cite);
        for &at in &cited {
            self.lines[at].is_cited = true;
        }
        if let Some(&last) = cited.last() {
            self.lines[last].findings.push(finding);
        }
        !cited.is_empty()
    }

    fn cited(&self, cite: &Citation) -> Vec<usize> {
        let quote = printable(cite.quote.as_deref().unwrap_or_default());
        let all = 0..self.lines.len();
        if let Some(first) = cite.line.map(|line| line as usize) {
            let numbers = first..first + quote.lines().count().max(1);
            let is_cited = |at: &usize| self.lines[*at].new.is_some_and(|n| numbers.contains(&n));
            return all.filter(is_cited).collect();
        }
        if !cite.is_of_removed_code() {
            return Vec::new();
        }
        // Removed code is signed with no line, so only its words can find it.
        let quoted: Vec<&str> = quote.lines().map(str::trim).collect();
        let old: Vec<usize> = all.filter(|at| self.lines[*at].old.is_some()).collect();
        let is_it = |places: &&[usize]| {
            let lines = || places.iter().map(|at| &self.lines[*at]);
            (lines().zip(&quoted)).all(|(line, words)| line.text.trim() == *words)
                && lines().any(|line| line.sign == '-')
        };
        let mut windows = old.windows(quoted.len().max(1));
        windows.find(is_it).unwrap_or_default().to_vec()
    }

    pub fn runs(&self) -> Vec<Run<'_>> {
        let mut is_far = vec![true; self.lines.len()];
        for (at, line) in self.lines.iter().enumerate() {
            if line.sign != ' ' || line.is_cited {
                let end = self.lines.len().min(at + 1 + CONTEXT);
                is_far[at.saturating_sub(CONTEXT)..end].fill(false);
            }
        }
        let (mut runs, mut start, mut shown_from) = (Vec::new(), 0, 0);
        for stretch in is_far.chunk_by(|one, next| one == next) {
            let end = start + stretch.len();
            if stretch[0] && stretch.len() >= LEAST_FOLDED {
                runs.extend(self.shown(shown_from..start));
                runs.push(Run {
                    lines: &self.lines[start..end],
                    is_folded: true,
                });
                shown_from = end;
            }
            start = end;
        }
        runs.extend(self.shown(shown_from..start));
        runs
    }

    fn shown(&self, places: Range<usize>) -> impl Iterator<Item = Run<'_>> {
        self.lines[places]
            .split_inclusive(|line| !line.findings.is_empty())
            .flat_map(|lines| lines.chunks(LONGEST_RUN))
            .map(|lines| Run {
                lines,
                is_folded: false,
            })
    }

    /// Each with the places of its lines. A grammar must read each version by itself.
    pub fn passages(&self, path: &str) -> Vec<(Vec<usize>, CodePassage)> {
        let version = |has: fn(&LineView) -> bool| -> Vec<usize> {
            let all = 0..self.lines.len();
            all.filter(|at| has(&self.lines[*at])).collect()
        };
        let mut versions = Vec::new();
        if self.count('-') > 0 {
            versions.push(version(|line| line.old.is_some()));
        }
        versions.push(version(|line| line.new.is_some()));
        let passage = |places: &[usize]| {
            let lines = places.iter().flat_map(|at| [&self.lines[*at].text, "\n"]);
            let (path, text) = (path.to_owned(), lines.collect());
            (places.to_vec(), CodePassage { path, text })
        };
        let parts = versions.iter().flat_map(|all| all.chunks(LONGEST_PASSAGE));
        parts.map(passage).collect()
    }

    pub fn has_cited(&self, places: &[usize]) -> bool {
        places.iter().any(|at| self.lines[*at].is_cited)
    }

    pub fn take_colours(&mut self, places: &[usize], highlighted: &Highlighted) {
        for (at, html) in places.iter().zip(highlighted.iter()) {
            self.lines[*at].highlighted = Some(html.clone());
        }
    }
}
