//! One finding of a review, as a line of the list and as a card in the diff.

use super::card::colour;
use super::markdown::{markdown, phrase};
use super::overview::Side;
use super::thread;
use crate::protocol::acts::Citation;
use crate::protocol::frozen::markdown::{fenced_as, inline, literal, plain};
use crate::protocol::frozen::text::printable_line;
use crate::protocol::point::PointId;
use crate::render::markdown::{citations, point, proofs};
use crate::report::{Evidence, PointReport, Report};

pub struct FindingCard {
    pub id: PointId,
    /// As HTML.
    pub title: String,
    /// Without markup, for a link.
    pub plain_title: String,
    pub severity: &'static str,
    /// Such as `disputed`, `dismissed` or `fixed`.
    pub status: &'static str,
    pub stands: bool,
    /// Such as `src/a.py:12`.
    pub place: Option<String>,
    /// The diff that the page leads with shows its line.
    pub is_in_diff: bool,
    /// What a person last did to it, and the HTML of their reason.
    pub triage: Option<(String, String)>,
    pub proofs: Vec<ProofFold>,
    pub sides: Vec<Side>,
    /// Who found it, and all else that qualifies it, as HTML.
    pub notes: String,
    pub form: Option<FindingForm>,
    pub alert: Option<Alert>,
}

/// One proof: its result, and folded under that its script and output.
pub struct ProofFold {
    pub result: &'static str,
    pub in_short: String,
    pub headline: String,
    pub details: String,
    /// As HTML.
    pub listing: String,
}

impl ProofFold {
    fn of(evidence: &Evidence) -> Self {
        let listing = proofs::listing(evidence.proof.script, evidence.output, fenced_as);
        Self {
            result: evidence.result.word(),
            in_short: evidence.in_short(),
            headline: evidence.headline.clone(),
            details: evidence.details.clone(),
            listing: markdown(&listing.join("\n\n")),
        }
    }
}

/// Dismisses or defers a finding that stands, and restores one that is set aside.
pub struct FindingForm {
    pub action: String,
    /// Where the page hands over what is typed.
    pub keep: String,
    pub hidden: Vec<(&'static str, String)>,
    pub reason: String,
    /// What other tabs have typed here.
    pub other_reasons: Vec<String>,
    /// Names the finding's words, if they have changed since the reason was begun.
    pub changed_to: Option<String>,
}

/// What became of a form that was sent.
pub enum Alert {
    Signed { words: String, is_sound: bool },
    Refused(String),
}

impl FindingCard {
    /// `in_diff` is its citation, if the diff shows that.
    pub fn of(whole: &Report, report: &PointReport, in_diff: Option<&Citation>) -> Self {
        let place = match (
            in_diff.or(report.cites.first()),
            report.earlier_cites.first(),
        ) {
            (Some(cite), _) => Some(citations::place(cite)),
            (None, Some((number, cite))) => {
                Some(format!("{} in revision {number}", citations::place(cite)))
            }
            (None, None) => None,
        };
        Self {
            id: report.point.id,
            title: phrase(&report.point.title),
            plain_title: printable_line(&plain(&inline(&report.point.title))).into_owned(),
            severity: report.gravity().word(),
            status: match report.stands() {
                true => report.fate.word(),
                false => report.point.status.word(),
            },
            stands: report.stands(),
            place: place.map(|place| printable_line(&place).into_owned()),
            is_in_diff: in_diff.is_some(),
            triage: (report.triage()).map(|(what, reason)| (what, phrase(reason))),
            proofs: report.evidence.iter().map(ProofFold::of).collect(),
            sides: sides(whole, report, in_diff),
            notes: markdown(&notes(report).join("\n\n")),
            form: None,
            alert: None,
        }
    }

    /// One that no longer stands is folded, unless the person is at work on it.
    pub fn is_open(&self) -> bool {
        let has_reason = (self.form.as_ref()).is_some_and(|form| !form.reason.is_empty());
        self.stands || self.alert.is_some() || has_reason
    }
}

fn sides(whole: &Report, report: &PointReport, in_diff: Option<&Citation>) -> Vec<Side> {
    let side = |seat: &str, who: String, paragraphs: Vec<String>| Side {
        who,
        colour: colour(whole.history, seat),
        words: markdown(&paragraphs.join("\n\n")),
    };
    let labelled = |cite| (citations::label(cite), cite);
    let evidence = |(label, cite): (String, &Citation)| {
        let code = citations::code(cite).or_else(|| citations::quote(cite));
        format!("Cites {label}\n\n{}", code.unwrap_or_default())
    };
    let mut cites: Vec<_> = report.cites.iter().map(labelled).collect();
    if cites.is_empty() {
        let earlier = report.earlier_cites.iter();
        cites.extend(earlier.map(|earlier| (citations::earlier_label(earlier), &earlier.1)));
    }
    // The diff has those lines just above the card.
    cites.retain(|(_, cite)| Some(*cite) != in_diff);
    let mut case = point::case(report);
    case.extend(cites.into_iter().map(evidence));
    let author = format!("{} raised it", thread::author(report.point));
    let mut sides = vec![side(&report.point.by, author, case)];
    for comment in report.telling_comments() {
        let mut paragraphs = vec![comment.words.clone()];
        paragraphs.extend(comment.cites.iter().map(labelled).map(evidence));
        sides.push(side(&comment.seat, comment.who.clone(), paragraphs));
    }
    sides
}

fn notes(report: &PointReport) -> Vec<String> {
    let mut facts = vec![point::credit(report)];
    if let Some(revision) = report.worded_on {
        facts.push(format!("Its words are from revision {revision}."));
    }
    facts.extend(report.retreat.clone());
    if let Some(ruling) = &report.point.ruling {
        facts.push(format!("Ruling: {}.", ruling.describe()));
    }
    let mut notes = vec![literal(&facts.join(" "))];
    notes.extend(report.merged.iter().copied().map(point::merged_words));
    notes
}
