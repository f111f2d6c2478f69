//! One point or finding, with all that any view tells of it.

use super::evidence::Evidence;
use super::places::Places;
use crate::protocol::acts::{Agreement, Check, Citation, Triage};
use crate::protocol::frozen::wording;
use crate::protocol::ledger::{Contribution, Point, Remark};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::proof::ProofResult;
use crate::protocol::{Entry, Format, History};
use crate::review::findings::{Fate, Finding};

/// Where a point is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Agreed,
    /// In a decision, also a grave point that still waits for a verdict.
    Disputed,
    Unconfirmed,
    /// Only in a decision. A review lists a finding that was ruled on by what the ruling made of it.
    Ruled,
    Dismissed,
    Deferred,
    Fixed,
    /// Withdrawn, merged into another, or in a review overruled.
    Dropped,
}

pub struct PointReport<'a> {
    /// The point as the rules see it.
    pub point: &'a Point,
    /// Its own, or else those of the points that were merged into it.
    pub why: Option<&'a str>,
    pub fix: Option<&'a str>,
    /// At their lines in the latest revision.
    pub cites: Vec<Citation>,
    /// Those whose code has changed since, or may have, each with the number of the revision that it was made on.
    pub earlier_cites: Vec<(usize, Citation)>,
    /// The revision that its words are from, if that is not the latest.
    pub worded_on: Option<usize>,
    /// In format 3, the points that were merged into it.
    pub merged: Vec<&'a Point>,
    pub section: Section,
    pub fate: Fate,
    /// The gravest rating that a seat still holds. `None` for a challenge in Markdown that nobody rated.
    pub severity: Option<Severity>,
    /// Why it counts although its author has backed away, or the seats call it fixed.
    pub retreat: Option<String>,
    /// One for each of its proofs. A view leads with the first.
    pub evidence: Vec<Evidence<'a>>,
    /// The ids of the points merged into it, and any earlier id of its own that the summary uses.
    pub other_ids: Vec<PointId>,
    /// Each seat that raised it, and those of them that did so without having seen another do it.
    pub finders: Vec<&'a str>,
    pub independent: Vec<&'a str>,
    /// Those of them that are a stand-in or have an assigned role, with the words that say so.
    pub marks: Vec<(&'a str, &'static str)>,
    pub comments: Vec<Comment>,
    /// The summary's agreement on it. One on several points is told with the first, and the others give its id.
    pub agreements: Vec<Result<Agreement, PointId>>,
}

/// One thing that a seat said of a point.
pub struct Comment {
    /// The block that has its words, where that is known.
    pub n: Option<u32>,
    pub seat: String,
    /// The seat and what it did, such as `codex, a stand-in, disputes`.
    pub who: String,
    /// It may be empty.
    pub words: String,
    pub cites: Vec<Citation>,
    /// It disputes the point, or calls it fixed.
    pub is_against: bool,
    /// It only says that the seat agrees.
    pub is_bare_agreement: bool,
}

pub(super) fn all<'a>(history: &'a History, summary: Option<&Entry>) -> Vec<PointReport<'a>> {
    let ledger = history.ledger();
    let mut places = Places::of(history);
    let report = |finding| PointReport::of(history, finding, &mut places);
    let mut reports: Vec<PointReport> = Finding::all(history).map(report).collect();
    let place_of = |id: PointId| {
        ledger
            .by_id
            .get(&ledger.survivor(ledger.find(id)?).id)
            .copied()
    };
    let summary_text = summary
        .map(|entry| wording::conclusion_text(&entry.block))
        .unwrap_or_default();
    let is_worth_telling = |id: &&PointId| {
        ledger.find(**id).is_some_and(|point| point.id == **id)
            || summary_text.contains(&id.to_string())
    };
    let is_another_id = |(id, place): &(&PointId, &usize)| {
        let point = &ledger.points[**place];
        point.id != **id || point.merged_into.is_some()
    };
    for id in ledger
        .by_id
        .iter()
        .filter(is_another_id)
        .map(|(id, _)| id)
        .filter(is_worth_telling)
    {
        if let Some(place) = place_of(*id).filter(|place| reports[*place].point.id != *id) {
            reports[place].other_ids.push(*id);
        }
    }
    // A merged point may give a case that the one it was merged into lacks.
    for merged in ledger.with_status(PointStatus::Merged) {
        let Some(place) = place_of(merged.id) else {
            continue;
        };
        let note = merged
            .remarks
            .iter()
            .rfind(|remark| remark.verdict == Verdict::Duplicate && !remark.note.is_empty());
        if let Some(remark) = note {
            let who = format!("{}, who raised it as {}, adds", merged.by, merged.id);
            let comments = &mut reports[place].comments;
            // Before whatever may answer it.
            let later = comments
                .iter()
                .position(|comment| comment.n > Some(remark.n));
            comments.insert(
                later.unwrap_or(comments.len()),
                Comment {
                    n: Some(remark.n),
                    seat: merged.by.clone(),
                    who,
                    words: remark.note.clone(),
                    cites: remark.cites.clone(),
                    is_against: false,
                    is_bare_agreement: false,
                },
            );
        }
    }
    let typed = summary.and_then(|entry| entry.block.acts.summary());
    for agreement in typed.iter().flat_map(|typed| &typed.agreements) {
        let mut places: Vec<usize> = agreement
            .points()
            .into_iter()
            .flatten()
            .filter_map(place_of)
            .collect();
        places.sort_by_key(|place| {
            (
                reports[*place].section as u8,
                reports[*place].gravity(),
                *place,
            )
        });
        places.dedup();
        let Some((&first, others)) = places.split_first() else {
            continue;
        };
        reports[first].agreements.push(Ok(agreement.clone()));
        for &other in others {
            let told_with = reports[first].point.id;
            reports[other].agreements.push(Err(told_with));
        }
    }
    reports
}

impl<'a> PointReport<'a> {
    /// The revision that fixed it. That is later than the seats said, if a proof went on showing it.
    pub fn fixed_in(&self, history: &History) -> Option<usize> {
        let course = self.point.course.as_ref();
        let course = course.filter(|_| self.section == Section::Fixed)?;
        let said_on = history.revision_number(course.status_at);
        let cleared_on = |evidence: &Evidence| {
            let mut since = said_on..=history.latest_revision_number();
            let result_on = |revision: &usize| evidence.proof.result_on(*revision);
            let shown_on = since
                .clone()
                .rfind(|on| result_on(on) == ProofResult::Shown)?;
            since.find(|on| *on > shown_on && result_on(on) != ProofResult::Unrun)
        };
        let cleared_on = self.evidence.iter().filter_map(cleared_on).max();
        Some(cleared_on.unwrap_or(said_on))
    }

    fn of(history: &'a History, finding: Finding<'a>, places: &mut Places) -> Self {
        let (point, fate) = (finding.point, finding.fate);
        let is_review = history.header.is_review();
        let section = match fate {
            _ if point.status == PointStatus::Ruled && !is_review => Section::Ruled,
            _ if point.status == PointStatus::Dismissed => Section::Dismissed,
            _ if point.status == PointStatus::Deferred => Section::Deferred,
            Fate::Dropped if point.status == PointStatus::Fixed => Section::Fixed,
            Fate::Agreed | Fate::Upheld => Section::Agreed,
            Fate::Disputed => Section::Disputed,
            Fate::Unconfirmed if !is_review && point.status != PointStatus::Noted => {
                Section::Disputed
            }
            Fate::Unconfirmed => Section::Unconfirmed,
            Fate::Dropped => Section::Dropped,
        };
        let (mut cites, mut earlier_cites) = (Vec::new(), Vec::new());
        for (n, cite) in finding.cites() {
            let present = match section {
                Section::Fixed => Err(history.revision_number(n)),
                _ => places.present(n, cite),
            };
            match present {
                Ok(cite) if cites.contains(&cite) => {}
                Ok(cite) => cites.push(cite),
                Err(revision) => earlier_cites.push((revision, cite.clone())),
            }
        }
        let comments = comments_on(history, point);
        if cites.is_empty() && !earlier_cites.is_empty() && fate != Fate::Dropped {
            // A seat that said that it is still there may have shown where.
            let said = comments.iter().rev().filter(|comment| !comment.is_against);
            let mut shown =
                said.flat_map(|comment| comment.cites.iter().map(|cite| (comment.n, cite)));
            cites.extend(shown.find_map(|(n, cite)| {
                places
                    .present(n?, cite)
                    .ok()
                    .filter(|cite| cite.check == Some(Check::Found))
            }));
        }
        let marked = |seat: &&'a str| Some((*seat, mark(history, seat)?));
        Self {
            point,
            why: finding.why(),
            fix: finding.fix(),
            cites,
            earlier_cites,
            worded_on: (point.course.as_ref())
                .map(|course| history.revision_number(course.worded_at))
                .filter(|number| *number < history.latest_revision_number()),
            merged: if history.header.format >= Format::V3 {
                finding.merged
            } else {
                Vec::new()
            },
            section,
            fate,
            severity: finding.severity,
            retreat: finding.retreat,
            evidence: Evidence::all(finding.proofs, point.id, history.latest_revision_number()),
            other_ids: Vec::new(),
            marks: finding.finders.iter().filter_map(marked).collect(),
            finders: finding.finders,
            independent: finding.independent,
            comments,
            agreements: Vec::new(),
        }
    }

    pub fn gravity(&self) -> Severity {
        self.severity.unwrap_or(Severity::Major)
    }

    /// Whether the gate counts it.
    pub fn stands(&self) -> bool {
        self.fate != Fate::Dropped
    }

    /// Critical and major findings block a change, as they do with `--fail-on major`.
    pub fn blocks(&self) -> bool {
        self.stands() && self.gravity().is_argued()
    }

    /// Such as `3.1 (codex, in its role, major)`.
    pub fn label(&self) -> String {
        let (point, severity) = (self.point, self.severity.map(Severity::word));
        let stand_in = if point.by_stand_in {
            ", a stand-in"
        } else {
            ""
        };
        let role = if point.by_role { ", in its role" } else { "" };
        let (comma, severity) = severity.map_or(("", ""), |word| (", ", word));
        format!(
            "{} ({}{stand_in}{role}{comma}{severity})",
            point.id, point.by
        )
    }

    /// The status, with what a reader must know beside it.
    pub fn status(&self) -> String {
        let point = &self.point;
        match (point.status, point.merged_into) {
            (_, Some(into)) => format!("merged into {into}"),
            (PointStatus::Fixed, _) if self.stands() => "called fixed, and still shown".to_owned(),
            (PointStatus::Withdrawn, _) if point.no_longer_raised => "no longer raised".to_owned(),
            (PointStatus::Agreed, _) if point.agreed_after_summary => {
                "agreed after the summary".to_owned()
            }
            (PointStatus::Noted, _) if point.is_disputed() => "noted, and disputed".to_owned(),
            (status, _) => status.word().to_owned(),
        }
    }

    /// What a person last did to it and why, such as `Dismissed by alice` and the reason.
    pub fn triage(&self) -> Option<(String, &'a str)> {
        let triage = self.point.course.as_ref()?.triage.as_ref()?;
        let what = match triage.choice {
            Triage::Dismiss => "Dismissed",
            Triage::Defer => "Deferred",
            Triage::Restore => "Restored",
        };
        Some((format!("{what} by {}", triage.by), &triage.reason))
    }

    /// The comments that add something. That the others agree goes without saying for an agreed point.
    pub fn telling_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments
            .iter()
            .filter(|comment| self.fate != Fate::Agreed || !comment.is_bare_agreement)
    }
}

impl Comment {
    /// As one sentence, without its citations.
    pub fn sentence(&self) -> String {
        match self.words.is_empty() {
            true => format!("{}.", self.who),
            false => format!("{}: {}", self.who, self.words),
        }
    }
}

/// What was said of a point, in order, and for an open one where each silent seat stands.
pub fn comments_on(history: &History, point: &Point) -> Vec<Comment> {
    let latest = history.latest_revision_number();
    let comment = |seat: &str, action: &str, words: &str| {
        let mark = mark(history, seat).map_or_else(String::new, |mark| format!(", {mark},"));
        Comment {
            n: None,
            seat: seat.to_owned(),
            who: format!("{seat}{mark} {action}"),
            words: words.to_owned(),
            cites: Vec::new(),
            is_against: false,
            is_bare_agreement: false,
        }
    };
    let course = point.course.as_deref();
    let holds_it = |seat: &str| {
        let held = course.and_then(|course| course.held.as_ref());
        held.is_some_and(|(_, seats)| seats.iter().any(|holder| holder == seat))
    };
    let said = |contribution| {
        let (seat, verdict, n, words, cites, mut action) = match contribution {
            Contribution::Stance(seat, stance) => {
                let action = match stance.verdict {
                    Verdict::Dispute if holds_it(seat) => "holds to the finding".to_owned(),
                    verdict if stance.on_earlier_wording => {
                        format!("{} its earlier wording", verb(verdict))
                    }
                    verdict => verb(verdict).to_owned(),
                };
                (
                    seat,
                    stance.verdict,
                    stance.said_in,
                    &stance.reason,
                    &stance.cites,
                    action,
                )
            }
            Contribution::Remark(remark) => {
                let action = verb(remark.verdict).to_owned();
                (
                    remark.by.as_str(),
                    remark.verdict,
                    Some(remark.n),
                    &remark.note,
                    &remark.cites,
                    action,
                )
            }
        };
        let is_recheck =
            n.is_some_and(|n| history.revision_number(n) > history.revision_number(point.id.block));
        if action == "agrees" && is_recheck {
            action = "says that it is still there".to_owned();
        }
        if let Some(revision) = n
            .map(|n| history.revision_number(n))
            .filter(|revision| *revision < latest)
        {
            action += &format!(", on revision {revision}");
        }
        Comment {
            n,
            cites: cites.clone(),
            is_against: matches!(verdict, Verdict::Dispute | Verdict::Fixed) && !holds_it(seat),
            is_bare_agreement: action == "agrees" && words.is_empty() && cites.is_empty(),
            ..comment(seat, &action, words)
        }
    };
    let mut comments: Vec<Comment> = point.exchange().into_iter().map(said).collect();
    let fixed_by = course.map_or(&[][..], |course| &course.fixed_by);
    for seat in fixed_by.iter().filter(|_| !point.status.is_settled()) {
        let has_said_why = |remark: &Remark| {
            remark.by == *seat
                && remark.verdict == Verdict::Fixed
                && history.revision_number(remark.n) == latest
        };
        if !point.remarks.iter().any(has_said_why) {
            comments.push(comment(seat, verb(Verdict::Fixed), ""));
        }
    }
    if point.status != PointStatus::Open {
        return comments;
    }
    let is_typed = history.state.typed.is_some();
    for seat in history
        .header
        .participants
        .iter()
        .filter(|seat| **seat != point.by && !fixed_by.contains(seat))
    {
        match history.ledger().positions.get(seat) {
            _ if is_typed && point.replies.contains_key(seat) => {}
            // A challenge in Markdown is answered by the other seats' theses.
            Some(held) if point.severity.is_none() => {
                comments.push(comment(seat, "holds", &held.last))
            }
            _ if is_typed => comments.push(comment(seat, "has given no verdict", "")),
            _ => {}
        }
    }
    comments
}

/// What a reader must know so as not to take a seat's words for its agent's own belief.
fn mark(history: &History, seat: &str) -> Option<&'static str> {
    if history.ledger().stand_ins.contains(seat) {
        return Some("a stand-in");
    }
    history.header.role(seat).map(|_| "in its role")
}

fn verb(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Agree => "agrees",
        Verdict::Dispute => "disputes",
        Verdict::Ask => "asks",
        Verdict::Comment => "comments",
        Verdict::Withdraw => "withdraws",
        Verdict::Duplicate => "merges it",
        Verdict::Fixed => "says that it is fixed",
    }
}
