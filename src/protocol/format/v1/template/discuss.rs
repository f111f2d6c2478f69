//! The `discuss` mode's findings, replies and concrete agreements.

use std::collections::HashMap;

use super::TemplateError;
use crate::protocol::frozen::markdown::{self, Source};
use crate::protocol::frozen::sections::{after_label, unfenced, without_list_marker};
use crate::protocol::point::{PointId, Severity, Verdict};
use crate::protocol::rule_error::quoted;

pub const FIELDS: [&str; 5] = [
    "What exactly",
    "How much / how often",
    "When",
    "Conditions",
    "Signal it's working",
];
const NOTHING_FURTHER: &str = "no further observations";

#[derive(Debug)]
pub struct Rejoinder {
    pub to: PointId,
    pub verdict: Verdict,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Critique {
    pub findings: Vec<(Severity, String)>,
    pub replies: Vec<Rejoinder>,
    /// Agrees with all that stands, and withdraws what was disputed.
    pub nothing_further: bool,
    pub warnings: Vec<String>,
}

impl Critique {
    pub fn read(body: &str) -> Result<Self, TemplateError> {
        let mut reader = Reader::default();
        for (line, is_quoted) in Source::new(unfenced(body)).lines() {
            reader.take(line, is_quoted)?;
        }
        reader.finish()
    }
}

/// What a wrapped line belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Continues {
    #[default]
    Nothing,
    Judgement,
    /// A finding that is a heading: all under it is its text.
    Section,
    Reply,
}

#[derive(Default)]
struct Reader {
    critique: Critique,
    continues: Continues,
    /// The severity that a heading gave to what follows it, and that heading's level.
    section: Option<(Severity, usize)>,
    said_nothing_further: bool,
    has_other_text: bool,
    stray_bullets: usize,
}

impl Reader {
    fn take(&mut self, line: &str, is_quoted: bool) -> Result<(), TemplateError> {
        let trimmed = line.trim();
        let level = trimmed.len() - trimmed.trim_start_matches('#').len();
        let is_bullet = without_list_marker(trimmed).len() < trimmed.len();
        // An indented line is part of the item above it, if there is one.
        let is_nested = line.starts_with([' ', '\t'])
            && !line[1..].starts_with(['-', '*'])
            && self.continues != Continues::Nothing;
        let is_item = is_bullet && !is_nested;
        let text = markdown::one_line(
            &without_list_marker(trimmed[level..].trim_start()).replace("**", ""),
        );
        let text = text.trim_start_matches(['*', '_']);
        if text.chars().all(|c| "-|: ".contains(c)) {
            if self.continues != Continues::Section {
                self.continues = Continues::Nothing;
            }
        } else if is_quoted {
            self.has_other_text = true;
        } else if text
            .trim_end_matches(['.', '*', '_'])
            .eq_ignore_ascii_case(NOTHING_FURTHER)
            && !is_nested
        {
            self.said_nothing_further = true;
        } else if let Some(severity) = severity_heading(text) {
            (self.section, self.continues) = (Some((severity, level)), Continues::Nothing);
        } else if let Some(reply) =
            reply(text, is_item)?.filter(|reply| !is_nested || !reply.verdict.closes())
        {
            self.critique.replies.push(reply);
            self.continues = Continues::Reply;
        } else if let Some(finding) = finding(text, is_bullet)? {
            self.raise(finding, level);
        } else {
            self.take_text(text, level, is_item, is_nested);
        }
        Ok(())
    }

    fn raise(&mut self, finding: (Severity, String), level: usize) {
        self.critique.findings.push(finding);
        self.continues = if level > 0 {
            Continues::Section
        } else {
            Continues::Judgement
        };
    }

    fn take_text(&mut self, text: &str, level: usize, is_item: bool, is_nested: bool) {
        let word = text.trim_end_matches(['.', ':']).to_lowercase();
        if level > 0
            && self
                .section
                .is_none_or(|(_, above)| level <= above || above == 0)
            || is_plain_label(&word)
        {
            self.has_other_text |= !is_plain_label(&word);
            (self.section, self.continues) = (None, Continues::Nothing);
            return;
        }
        let starts_anew = level > 0
            || self.continues == Continues::Nothing
            || is_item && self.continues != Continues::Section;
        match (starts_anew, self.section) {
            (true, Some(_)) if ["none", "n/a"].contains(&word.as_str()) => {}
            (true, Some((severity, _))) => self.raise((severity, text.to_owned()), level),
            (true, None) => {
                self.stray_bullets += usize::from(is_item);
                (self.has_other_text, self.continues) = (true, Continues::Nothing);
            }
            (false, _) => {
                let continued = match self.continues {
                    Continues::Reply => self
                        .critique
                        .replies
                        .last_mut()
                        .map(|reply| &mut reply.reason),
                    _ => self.critique.findings.last_mut().map(|(_, text)| text),
                };
                continued
                    .into_iter()
                    .for_each(|earlier| earlier.extend([" ", text]));
                self.has_other_text |= !is_nested || self.said_nothing_further;
            }
        }
    }

    fn finish(self) -> Result<Critique, TemplateError> {
        let mut critique = self.critique;
        let mut closes = HashMap::new();
        if let Some(reply) = critique.replies.iter().find(|reply| {
            *closes.entry(reply.to).or_insert(reply.verdict.closes()) != reply.verdict.closes()
        }) {
            return Err(TemplateError(format!(
                "it gives {} two different verdicts",
                reply.to
            )));
        }
        let disputes = critique.replies.iter().any(|reply| !reply.verdict.closes());
        critique.nothing_further = self.said_nothing_further
            && !self.has_other_text
            && !disputes
            && critique.findings.is_empty();
        if critique.findings.is_empty() && critique.replies.is_empty() && !critique.nothing_further
        {
            return Err(TemplateError(
                "it has no finding and no reply, and is not just `No further observations.`".into(),
            ));
        }
        if self.said_nothing_further && !critique.nothing_further {
            critique.warnings.push(
                "`No further observations.` does not stand alone, so it agrees with nothing".into(),
            );
        }
        if self.stray_bullets > 0 {
            critique.warnings.push(format!(
                "{} bullet(s) are neither a finding nor a reply, and count as text",
                self.stray_bullets
            ));
        }
        Ok(critique)
    }
}

/// `Findings`, `Replies to earlier findings` or `Round 2`: a label that says nothing itself.
pub fn is_plain_label(text: &str) -> bool {
    const WORDS: [&str; 10] = [
        "new",
        "findings",
        "replies",
        "responses",
        "to",
        "earlier",
        "observations",
        "round",
        "my",
        "and",
    ];
    text.split(' ')
        .all(|word| WORDS.contains(&word) || word.parse::<u32>().is_ok())
        && text.contains(char::is_alphabetic)
}

/// `Critical`, `Major findings:` or `Suggestions`, standing above bullets.
fn severity_heading(text: &str) -> Option<Severity> {
    let words: Vec<&str> = text.trim_end_matches(':').split(' ').collect();
    match words[..] {
        [word] => Severity::parse(word.trim_end_matches(['s', 'S'])),
        [word, noun] if ["findings", "issues"].contains(&noun.to_lowercase().as_str()) => {
            Severity::parse(word)
        }
        _ => None,
    }
}

/// A severity as a tag at the start, as a table's cell, or in square brackets anywhere in a bullet.
fn finding(text: &str, is_bullet: bool) -> Result<Option<(Severity, String)>, TemplateError> {
    const SEPARATORS: [char; 9] = ['`', '*', '_', ':', '—', '–', '-', '|', ' '];
    let found =
        |severity, words: &str| Ok(Some((severity, words.trim_matches(SEPARATORS).to_owned())));
    if text.starts_with('|') {
        let rating = |cell: &str| Severity::parse(cell.trim_matches(['[', ']', ' ']));
        let others: Vec<&str> = text
            .split('|')
            .filter(|cell| rating(cell).is_none())
            .collect();
        return text
            .split('|')
            .find_map(rating)
            .map_or(Ok(None), |severity| found(severity, &others.join("|")));
    }
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"[(".contains(c));
    let bracketed = text
        .strip_prefix(['[', '('])
        .and_then(|rest| rest.split_once([']', ')']));
    let tags = [
        bracketed,
        text.split_once([':', '—', '–']),
        text.split_once(" - "),
    ];
    if let Some((severity, rest)) = tags
        .into_iter()
        .flatten()
        .find_map(|(tag, rest)| Some((Severity::parse(tag)?, rest)))
    {
        return found(severity, rest);
    }
    let lower = text.to_ascii_lowercase();
    let inside = Severity::ALL
        .into_iter()
        .find(|severity| is_bullet && lower.contains(&format!("[{}]", severity.word())));
    match (inside, bracketed) {
        (Some(severity), _) => found(severity, text),
        (_, Some((tag, rest)))
            if is_bullet
                && text.starts_with('[')
                && !rest.starts_with('(')
                && tag.len() > 1
                && tag.chars().all(char::is_alphabetic) =>
        {
            Err(TemplateError(format!(
                "{} is not critical, major, minor or suggestion",
                quoted(tag)
            )))
        }
        _ => Ok(None),
    }
}

fn reply(text: &str, is_top_bullet: bool) -> Result<Option<Rejoinder>, TemplateError> {
    let Some((to, rest)) = PointId::at_start(text) else {
        return Ok(None);
    };
    let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
    let (word, after) = rest.split_at(
        rest.find(|c: char| !c.is_alphabetic())
            .unwrap_or(rest.len()),
    );
    let after = after.trim_start_matches(['*', '_', '`', ']', ' ']);
    let verdict = match word.to_lowercase().as_str() {
        "agree" | "agreed" => Some(Verdict::Agree),
        "dispute" | "disputed" => Some(Verdict::Dispute),
        "withdraw" | "withdrawn" => Some(Verdict::Withdraw),
        "ask" => Some(Verdict::Ask),
        _ => None,
    };
    // "3.2 agree only if ..." and "3.2 agree?" are not verdicts.
    let reason = if after.is_empty() {
        Some("")
    } else {
        after
            .strip_prefix([':', '：', '.', '—', '–'])
            .or(after.strip_prefix("- "))
    };
    match (verdict, reason) {
        (Some(verdict), Some(reason)) => Ok(Some(Rejoinder {
            to,
            verdict,
            reason: reason.trim().to_owned(),
        })),
        _ if is_top_bullet => Err(TemplateError(format!(
            "the reply to {to} must go on with agree:, dispute:, withdraw: or ask:"
        ))),
        _ => Ok(None),
    }
}

/// Checks that a summary holds a concrete agreement for each of the `agreed` findings.
pub fn check_summary(body: &str, agreed: &[PointId]) -> Result<(), TemplateError> {
    let source = Source::new(unfenced(body));
    let lines: Vec<&str> = source
        .lines()
        .into_iter()
        .filter(|(_, is_quoted)| !is_quoted)
        .map(|(line, _)| line)
        .collect();
    for field in FIELDS {
        let is_column = |line: &&&str| {
            line.contains('|')
                && line
                    .split('|')
                    .any(|cell| after_label(cell, field).is_some())
        };
        let table = lines
            .iter()
            .skip_while(|line| !is_column(line))
            .take_while(|line| line.contains('|'));
        // The value follows its label, or stands on the next line.
        let is_filled = |&at: &usize| {
            let is_value = |line: &&&str| {
                FIELDS
                    .iter()
                    .all(|other| after_label(line, other).is_none())
                    && !line.starts_with('#')
            };
            let below = || {
                lines[at + 1..]
                    .iter()
                    .find(|line| !line.trim().is_empty())
                    .filter(is_value)
                    .is_some()
            };
            after_label(lines[at], field).is_some_and(|value| !value.trim().is_empty() || below())
        };
        let given = (0..lines.len()).filter(is_filled).count() + table.skip(2).count();
        if given < agreed.len() {
            let ids: Vec<String> = agreed.iter().map(PointId::to_string).collect();
            return Err(TemplateError(format!(
                "each agreed finding ({}) needs a concrete agreement, but `{field}` is given {given} time(s)",
                ids.join(", ")
            )));
        }
    }
    Ok(())
}
