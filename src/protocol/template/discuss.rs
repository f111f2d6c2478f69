//! The `discuss` mode's findings, replies and concrete agreements.

use std::fmt;

use serde::Serialize;

use super::Misfit;
use super::sections::{after_label, unfenced, without_list_marker};
use crate::protocol::markdown::{self, Source};
use crate::protocol::names::decimal;
use crate::protocol::violation::quoted;

pub const FIELDS: [&str; 5] = ["What exactly", "How much / how often", "When", "Conditions", "Signal it's working"];
const NOTHING_FURTHER: &str = "no further observations";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    Major,
    Minor,
    Suggestion,
}

impl Severity {
    pub const ALL: [Severity; 4] = [Severity::Critical, Severity::Major, Severity::Minor, Severity::Suggestion];

    pub fn word(self) -> &'static str {
        match self {
            Severity::Critical => "critical",
            Severity::Major => "major",
            Severity::Minor => "minor",
            Severity::Suggestion => "suggestion",
        }
    }

    fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|severity| severity.word().eq_ignore_ascii_case(word.trim()))
    }

    pub fn is_argued(self) -> bool {
        self <= Severity::Major
    }
}

/// `3.2`: block 3's second point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointId {
    pub block: u32,
    pub index: u32,
}

impl PointId {
    pub fn parse(text: &str) -> Option<Self> {
        let (block, index) = text.split_once('.')?;
        Some(Self { block: decimal(block)?, index: decimal(index)? })
    }

    /// The id that `text` starts with, and what follows it.
    pub fn at_start(text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start_matches(['#', '[', '(']);
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        Some((Self::parse(text[..end].trim_end_matches('.'))?, &text[end..]))
    }
}

impl fmt::Display for PointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.block, self.index)
    }
}

impl Serialize for PointId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Agree,
    Dispute,
    Withdraw,
    Ask,
}

#[derive(Debug)]
pub struct Reply {
    pub to: PointId,
    pub verdict: Verdict,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Critique {
    pub findings: Vec<(Severity, String)>,
    pub replies: Vec<Reply>,
    /// Agrees with all that stands, and withdraws what was disputed.
    pub nothing_further: bool,
    pub warnings: Vec<String>,
}

impl Critique {
    pub fn read(body: &str) -> Result<Self, Misfit> {
        let source = Source::new(unfenced(body));
        let mut critique = Self::default();
        let (mut said_nothing_further, mut has_other_text, mut stray_bullets) = (false, false, 0);
        let mut section_severity = None;
        let mut continues = Continues::Nothing;
        for (line, is_quoted) in source.lines() {
            let trimmed = line.trim();
            let unlisted = without_list_marker(trimmed.trim_start_matches('#').trim_start());
            let is_bullet = without_list_marker(trimmed).len() < trimmed.len();
            let is_nested = line.starts_with("  ");
            let text = markdown::one_line(&unlisted.replace("**", ""));
            let text = text.trim_start_matches(['*', '_']);
            if text.chars().all(|c| c == '-') {
                continues = Continues::Nothing;
            } else if is_quoted {
                has_other_text = true;
            } else if text.trim_end_matches(['.', '*', '_']).eq_ignore_ascii_case(NOTHING_FURTHER) && !is_nested {
                said_nothing_further = true;
            } else if let Some(severity) = severity_heading(text) {
                (section_severity, continues) = (Some(severity), Continues::Nothing);
            } else if let Some(finding) = finding(text, is_bullet && !is_nested)? {
                critique.findings.push(finding);
                continues = Continues::Finding;
            } else if let Some(reply) = reply(text, is_bullet && !is_nested)? {
                critique.replies.push(reply);
                continues = Continues::Reply;
            } else if trimmed.starts_with('#') {
                has_other_text |= text.split_whitespace().count() > 2;
                (section_severity, continues) = (None, Continues::Nothing);
            } else if is_bullet && !is_nested {
                match section_severity.filter(|_| !text.trim_end_matches('.').eq_ignore_ascii_case("none")) {
                    Some(severity) => critique.findings.push((severity, text.to_owned())),
                    None => (stray_bullets, has_other_text) = (stray_bullets + 1, true),
                }
                continues = if section_severity.is_some() { Continues::Finding } else { Continues::Nothing };
            } else {
                let continued = match continues {
                    Continues::Finding => critique.findings.last_mut().map(|(_, text)| text),
                    Continues::Reply => critique.replies.last_mut().map(|reply| &mut reply.reason),
                    Continues::Nothing => None,
                };
                continued.into_iter().for_each(|earlier| earlier.extend([" ", text]));
                has_other_text |= !is_nested;
            }
        }
        let disputes = critique.replies.iter().any(|reply| matches!(reply.verdict, Verdict::Dispute | Verdict::Ask));
        critique.nothing_further = said_nothing_further && !has_other_text && !disputes && critique.findings.is_empty();
        if critique.findings.is_empty() && critique.replies.is_empty() && !critique.nothing_further {
            return Err(Misfit("it has no finding and no reply, and is not just `No further observations.`".into()));
        }
        if said_nothing_further && !critique.nothing_further {
            critique.warnings.push("`No further observations.` does not stand alone, so it agrees with nothing".into());
        }
        if stray_bullets > 0 {
            critique
                .warnings
                .push(format!("{stray_bullets} bullet(s) are neither a finding nor a reply, and count as text"));
        }
        Ok(critique)
    }
}

/// What a wrapped line belongs to.
#[derive(Clone, Copy)]
enum Continues {
    Nothing,
    Finding,
    Reply,
}

/// `Critical`, `Major findings:` or `Suggestions`, standing above bullets.
fn severity_heading(text: &str) -> Option<Severity> {
    let words: Vec<&str> = text.trim_end_matches(':').split(' ').collect();
    match words[..] {
        [word] => Severity::parse(word.trim_end_matches(['s', 'S'])),
        [word, noun] if ["findings", "issues"].contains(&noun.to_lowercase().as_str()) => Severity::parse(word),
        _ => None,
    }
}

fn finding(text: &str, is_top_bullet: bool) -> Result<Option<(Severity, String)>, Misfit> {
    let text = text.trim_start_matches('`');
    let bracketed = text.strip_prefix(['[', '(']).and_then(|rest| rest.split_once([']', ')']));
    let Some((tag, rest)) = bracketed.or_else(|| text.split_once(':')) else { return Ok(None) };
    if let Some(severity) = Severity::parse(tag) {
        return Ok(Some((severity, rest.trim_start_matches(['`', '*', '_', ':', ' ']).to_owned())));
    }
    let is_tag = text.starts_with('[') && !rest.starts_with('(') && tag.len() > 1 && PointId::parse(tag).is_none();
    if is_top_bullet && is_tag {
        return Err(Misfit(format!("{} is not critical, major, minor or suggestion", quoted(tag))));
    }
    Ok(None)
}

fn reply(text: &str, is_top_bullet: bool) -> Result<Option<Reply>, Misfit> {
    let Some((to, rest)) = PointId::at_start(text) else { return Ok(None) };
    let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
    let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
    let after = after.trim_start_matches(['*', '_', '`', ']', ' ']);
    let verdict = match word.to_lowercase().as_str() {
        "agree" | "agreed" => Some(Verdict::Agree),
        "dispute" | "disputed" => Some(Verdict::Dispute),
        "withdraw" | "withdrawn" => Some(Verdict::Withdraw),
        "ask" => Some(Verdict::Ask),
        _ => None,
    };
    // "3.2 agree only if ..." and "3.2 agree?" are not verdicts.
    let reason = if after.is_empty() { Some("") } else { after.strip_prefix([':', '：', '.', '—', '–', '-']) };
    match (verdict, reason) {
        (Some(verdict), Some(reason)) => Ok(Some(Reply { to, verdict, reason: reason.trim().to_owned() })),
        _ if is_top_bullet => {
            Err(Misfit(format!("the reply to {to} must go on with agree:, dispute:, withdraw: or ask:")))
        }
        _ => Ok(None),
    }
}

/// Checks that a summary holds a concrete agreement for each of the `agreed` findings.
pub fn check_summary(body: &str, agreed: &[PointId]) -> Result<(), Misfit> {
    let source = Source::new(unfenced(body));
    let lines: Vec<&str> =
        source.lines().into_iter().filter(|(_, is_quoted)| !is_quoted).map(|(line, _)| line).collect();
    for field in FIELDS {
        let is_column =
            |line: &&&str| line.contains('|') && line.split('|').any(|cell| after_label(cell, field).is_some());
        let table = lines.iter().skip_while(|line| !is_column(line)).take_while(|line| line.contains('|'));
        let given = lines.iter().filter(|line| after_label(line, field).is_some()).count() + table.skip(2).count();
        if given < agreed.len() {
            let ids: Vec<String> = agreed.iter().map(PointId::to_string).collect();
            return Err(Misfit(format!(
                "each agreed finding ({}) needs a concrete agreement, but `{field}` is given {given} time(s)",
                ids.join(", ")
            )));
        }
    }
    Ok(())
}
