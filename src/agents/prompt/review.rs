//! What a prompt tells of a review that takes revisions: the code as it is now, and each finding by what it needs.

use std::borrow::Cow;

use super::briefing::Channel;
use super::scene::{ListKind, PointGroup, Recall, Scene};
use crate::protocol::History;
use crate::protocol::point::PointStatus;
use crate::render::markdown::citations;
use crate::report::{PointReport, Report};
use crate::review::interdiff::Interdiff;
use crate::review::{diff, omissions, team_rules};

/// More findings than a model could answer.
const LISTED: usize = 200;

impl Scene {
    /// Takes the brief and the diff of the latest revision, and what has changed since the seat last posted.
    pub(super) fn take_revision(&mut self, history: &History, recall: Recall) {
        let (Some(first), Some(latest)) = (history.revision_at(0), history.revision()) else {
            return;
        };
        if history.state.standing_conclusion().is_some() {
            self.verdict = Report::of(history).summary.map(|summary| summary.statement);
        }
        if self.verdict.is_some() && !matches!(recall, Recall::Nothing) {
            (self.brief, self.diff, self.omitted) = (None, None, Vec::new());
            (self.new, self.guidance) = (Vec::new(), Vec::new());
            return;
        }
        let seen = history
            .state
            .seat(&self.seat)
            .and_then(|seat| history.state.calls()?.seen(seat));
        self.is_revised = latest.n > seen.unwrap_or(0);
        let words = latest.words_after(&first);
        let is_new_to_it = match recall {
            Recall::Nothing => true,
            Recall::OwnMoves => seen.is_none() || self.is_revised,
            Recall::UpTo(n) => latest.n > n || self.brief.is_some(),
        };
        self.brief = is_new_to_it.then(|| {
            let words = match self.is_first {
                true => words.as_str().into(),
                false => self.without_known_rules(history, &words, seen),
            };
            format!("{}\n\n{words}", history.header.title)
        });
        if latest.n == 0 || !is_new_to_it {
            return;
        }
        let whole = latest.diff.unwrap_or_default();
        let before = history
            .revision_at(seen.unwrap_or(0))
            .filter(|_| self.is_revised);
        let changes = before.map(
            |before| match Interdiff::between(&before, &latest).to_text() {
                text if text.is_empty() => "No line that the diff shows is different.".to_owned(),
                text => text,
            },
        );
        // A change that was written anew is better read whole.
        self.changes = changes.filter(|changes| changes.len() <= whole.len().max(4 << 10));
        let needs_whole =
            matches!(recall, Recall::Nothing) || seen.is_none() || self.changes.is_none();
        self.diff = needs_whole.then(|| diff::numbered(whole));
        self.omitted = omissions::in_diff(whole);
    }

    /// The team's rules can be long, and a revision seldom changes them.
    fn without_known_rules<'a>(
        &self,
        history: &History,
        words: &'a str,
        seen: Option<u32>,
    ) -> Cow<'a, str> {
        let known = history.revision_at(seen.unwrap_or(0));
        if known.is_none_or(|known| team_rules::within(known.words) != team_rules::within(words)) {
            return words.into();
        }
        team_rules::without(
            "The team's rules, which you were given earlier, still hold.",
            words,
        )
    }

    pub(super) fn findings(&self, history: &History) -> Vec<ListKind> {
        let (Some(typed), Some(seat), false) = (
            &history.state.typed,
            history.state.seat(&self.seat),
            self.options.moves.is_empty(),
        ) else {
            return Vec::new();
        };
        let groups = [
            PointGroup::Waiting,
            PointGroup::Retreats,
            PointGroup::Own,
            PointGroup::Standing,
            PointGroup::Settled,
        ];
        let mut lists = groups.map(|group| ListKind {
            group,
            points: Vec::new(),
            left_out: 0,
        });
        for (place, finding) in Report::of(history).points.iter().enumerate() {
            let (point, waits) = (finding.point, typed.wants_verdict(place, seat));
            let group = match point.status {
                _ if waits && typed.tally.holds(place, seat) => PointGroup::Retreats,
                _ if waits => PointGroup::Waiting,
                PointStatus::Fixed if !self.is_revised => continue,
                status if status.is_settled() => PointGroup::Settled,
                _ if !finding.stands() => continue,
                _ if point.by == self.seat => PointGroup::Own,
                _ => PointGroup::Standing,
            };
            let list = lists
                .iter_mut()
                .find(|list| list.group == group)
                .expect("each group has a list");
            if list.points.len() == LISTED {
                list.left_out += 1;
                continue;
            }
            let mark = &typed.tally.marks()[place];
            let returned_from = mark
                .merge
                .filter(|_| mark.status.is_live() && mark.is_by(seat))
                .map(|merge| &typed.tally.marks()[merge.into as usize]);
            let mut notes = notes(finding, self.is_revised);
            let reworded_in = mark.titled.block;
            if waits && reworded_in != point.id.block && !self.is_revised {
                notes.push(format!(
                    "Its author reworded it in block {reworded_in}. One reply, to {}, is enough.",
                    point.id
                ));
            }
            notes.extend(
                returned_from
                    .filter(|other| other.status.is_live())
                    .map(|other| text!("returned", other = other.id)),
            );
            list.points.push((point.clone(), notes));
        }
        lists.into()
    }
}

/// What a seat must know of a finding beside its title. After a revision, that is all of it.
fn notes(finding: &PointReport, is_revised: bool) -> Vec<String> {
    let mut notes = Vec::from_iter(finding.retreat.clone());
    notes.extend(
        finding
            .triage()
            .map(|(what, reason)| format!("{what}: {reason}")),
    );
    if finding.point.status == PointStatus::Fixed && !finding.stands() {
        notes.push("Fixed.".to_owned());
    }
    if !is_revised || !finding.stands() {
        return notes;
    }
    notes.extend(finding.why.map(|why| format!("Why: {why}")));
    notes.extend(finding.fix.map(|fix| format!("Fix: {fix}")));
    notes.extend(
        finding
            .cites
            .iter()
            .map(|cite| format!("Cites {}", citations::in_a_line(cite))),
    );
    for (revision, cite) in &finding.earlier_cites {
        notes.push(format!(
            "In revision {revision} it cited {}, where the code may now be different: {}",
            citations::place(cite),
            cite.quote.as_deref().unwrap_or_default()
        ));
    }
    notes.extend(finding.telling_comments().map(|comment| comment.sentence()));
    notes
}

/// What the seat is asked to do.
pub fn task(scene: &Scene, channel: Channel) -> Vec<String> {
    let has = |group| scene.lists_any(group);
    let mut sentences = Vec::new();
    if !scene.has_posted {
        let is_sealed = scene
            .state
            .seat(&scene.seat)
            .is_some_and(|seat| scene.state.must_seal(seat));
        sentences.push(if is_sealed {
            text!("open-sealed")
        } else {
            "Write your opening.".to_owned()
        });
    } else if scene.is_revised {
        sentences.push(text!("revised"));
        if matches!(channel, Channel::Shell | Channel::Mcp) {
            sentences.push(
                "A checkout of your own may not have this revision; the diff is what counts."
                    .to_owned(),
            );
        }
    } else {
        sentences.push("It is your turn.".to_owned());
    }
    let revised_at = scene
        .state
        .typed
        .as_ref()
        .map_or(0, |typed| typed.tally.revised_at);
    let waiting = || {
        scene
            .lists
            .iter()
            .filter(|list| list.group == PointGroup::Waiting)
            .flat_map(|list| &list.points)
    };
    let has_older = waiting().any(|(point, _)| scene.is_revised && point.id.block < revised_at);
    let has_new = waiting().any(|(point, _)| !scene.is_revised || point.id.block > revised_at);
    let advice = [
        (has_older, text!("recheck")),
        (
            has_new,
            text!("test-findings", which = if has_older { "new " } else { "" }),
        ),
        (
            has(PointGroup::Waiting) && has(PointGroup::Own) && !scene.is_revised,
            text!("merge-findings"),
        ),
        (has(PointGroup::Retreats), text!("retreats")),
        (
            scene.has_posted
                && !scene.is_revised
                && !scene.new.is_empty()
                && !has(PointGroup::Waiting)
                && !has(PointGroup::Retreats),
            text!("answer-remarks"),
        ),
        (has(PointGroup::Settled), text!("settled")),
    ];
    sentences.extend(
        advice
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence)),
    );
    sentences.push(text!("no-summary"));
    if scene.has_posted && !scene.is_revised {
        sentences.push("Your earlier `text` stays in it, so do not repeat that.".to_owned());
    }
    sentences
}
