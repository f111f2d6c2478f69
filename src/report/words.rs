//! The phrases that every view shares, so that they all tell the same story.

use chrono::{DateTime, Utc};

use crate::identity::TrustList;
use crate::protocol::frozen::text::count;
use crate::protocol::ledger::Point;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::role::Opening;
use crate::protocol::{Attr, Conclusion, Entry, History, Kind, Outcome, Phase, State};

pub fn state_in_words(state: &State) -> String {
    let turn = state.turn().unwrap_or_default();
    match (&state.phase, &state.question, state.standing_conclusion()) {
        (_, _, Some(conclusion)) if conclusion.outcome == Outcome::Unresolved => {
            "over (unresolved)".to_owned()
        }
        (_, _, Some(conclusion)) => format!("converged ({})", conclusion.outcome.word()),
        (Phase::Closed, ..) => "closed".to_owned(),
        (_, Some(question), _) => format!("awaiting-user, with question {} open", question.id),
        (Phase::Review(review), ..) => format!(
            "open, with summary {} waiting for {turn}'s review",
            review.summary
        ),
        _ if state.is_sealing() => format!("open, waiting for {turn}'s sealed opening"),
        _ => format!("open, at {turn}'s turn"),
    }
}

/// How a conclusion came about, one sentence to a fact.
pub fn provenance(history: &History, conclusion: &Conclusion) -> Vec<String> {
    let author = &conclusion.author;
    let mut facts = vec![match &conclusion.accepted_by[..] {
        [] if history.header.is_revisable() => {
            let seats = history
                .header
                .participants
                .iter()
                .filter(|seat| !conclusion.without.contains(seat));
            let seats: Vec<&str> = seats.map(String::as_str).collect();
            format!(
                "Reviewed by {}. The tool worked the verdict out from their findings.",
                seats.join(", ")
            )
        }
        [] => format!("Decided by {author}, not reviewed."),
        seats => format!("Reviewed and accepted by {}.", seats.join(", ")),
    }];
    facts.extend(
        conclusion
            .relayed_by
            .iter()
            .map(|relay| users_part(history, relay)),
    );
    if conclusion.spent_answer_by.is_some() {
        facts.push("The debate was reopened after the user's last answer.".to_owned());
    }
    if !conclusion.without.is_empty() {
        facts.push(format!(
            "Reached without {}.",
            conclusion.without.join(", ")
        ));
    } else if conclusion.outcome == Outcome::Unresolved {
        facts.push(why_unresolved(history, conclusion).to_owned());
    }
    if conclusion.outcome == Outcome::Imported
        || history
            .entry(conclusion.n)
            .is_some_and(|entry| entry.imported)
    {
        facts.push(match history.tip {
            Some(_) => format!(
                "This was imported: {} vouches for it, and its authors did not sign it.",
                history.header.founder()
            ),
            None => {
                "This is imported from an unsigned transcript: nobody vouches for it.".to_owned()
            }
        });
    }
    let stated = if conclusion.outcome == Outcome::Imported {
        imported_status(history)
    } else {
        None
    };
    facts.extend(stated.map(|status| format!("The log gave its status as {status}.")));
    for seat in &history.header.participants {
        let spoke = |entry: &&Entry| entry.author() == seat && entry.n <= conclusion.reached_at;
        let agent = history.entries.iter().filter(spoke).find_map(stand_in);
        facts.extend(
            agent.map(|agent| format!("The seat {seat} was taken by a stand-in ({agent}).")),
        );
    }
    let assigned = history.header.roles();
    facts.extend(assigned.map(|(seat, _)| format!("The seat {seat} argued an assigned role.")));
    if !conclusion.approved_by.is_empty() {
        facts.push(format!(
            "Approved by {}.",
            conclusion.approved_by.join(", ")
        ));
    }
    let is_pending = |approval: &&Entry| {
        !history.is_delivered(approval.n)
            && !conclusion
                .approved_by
                .iter()
                .any(|guest| guest == approval.author())
    };
    facts.extend(history.approvals().filter(is_pending).map(|approval| {
        format!(
            "{}'s approval is not delivered, and does not count yet.",
            approval.author()
        )
    }));
    if !history.is_delivered(conclusion.reached_at) {
        facts.push("It is not delivered, and does not count yet.".to_owned());
    }
    facts
}

/// An answer lets the seats conclude, but it settles only the points that it rules on.
fn users_part(history: &History, relay: &str) -> String {
    let how = if history.state.is_guest(relay) {
        "signed"
    } else {
        "relayed"
    };
    let ledger = history.ledger();
    let ruled = PointId::list(ledger.with_status(PointStatus::Ruled).map(|point| point.id));
    let open = ledger.open_points().count();
    let left = format!("left {} open", count(open, "point"));
    match (open, ruled.is_empty()) {
        (0, _) => format!("Settled by the user, as {how} by {relay}."),
        (_, true) => {
            format!("The user answered, as {how} by {relay}, but ruled on no point, and {left}.")
        }
        (_, false) => format!("The user ruled on {ruled}, as {how} by {relay}, and {left}."),
    }
}

/// Whether the conclusion that stands leaves no dissent: only then is it shown as good news.
pub fn is_settled(history: &History) -> bool {
    let conclusion = history.state.standing_conclusion();
    conclusion.is_some_and(|conclusion| conclusion.outcome != Outcome::Unresolved)
        && history.ledger().open_points().next().is_none()
}

/// Format 1 counts each seat's points when it signs, and a later seat may give the last one up.
fn why_unresolved(history: &History, conclusion: &Conclusion) -> &'static str {
    let stands = history.state.standing_conclusion() == Some(conclusion);
    let ledger = history.ledger();
    // A challenge in Markdown has no severity, and is itself a word against the others.
    let is_unanswered = |point: &Point| point.severity.is_some() && !point.is_disputed();
    match (history.state.typed.is_some(), ledger.open_points().next()) {
        _ if history.header.is_revisable() => {
            "Unresolved: not every seat has agreed to every critical or major finding."
        }
        (false, None) if stands && history.header.mode.is_structured() => {
            "No point is open. It counts as unresolved only because the last one was conceded during the review."
        }
        (true, Some(_)) if stands && ledger.open_points().all(is_unanswered) => {
            "Unresolved: what is still open was neither agreed by all nor disputed."
        }
        _ => "Unresolved: the seats agree on where they disagree.",
    }
}

/// The agent that stood in for the seat's own.
fn stand_in(entry: &Entry) -> Option<String> {
    entry.block.attr(Attr::StandIn).map(|_| {
        crate::protocol::block::attribute_value(entry.block.attr(Attr::Agent).unwrap_or("unknown"))
    })
}

/// What the block is, with what it refers to.
pub fn action(entry: &Entry) -> String {
    let attr = |name| entry.block.attr(name).unwrap_or("?");
    match entry.kind() {
        Kind::Post if entry.role.objection => "objection".to_owned(),
        Kind::Question => format!("question {}", attr(Attr::Id)),
        Kind::Answer if entry.block.attr(Attr::To).is_some() => {
            format!("answer to {}", attr(Attr::To))
        }
        Kind::Acceptance if entry.block.attr(Attr::Summary).is_some() => {
            format!("acceptance of #{}", attr(Attr::Summary))
        }
        Kind::Invitation => format!("invitation of {}", attr(Attr::Guest)),
        Kind::Note => format!("note ({})", attr(Attr::Kind)),
        Kind::Review => {
            let verb = match attr(Attr::Verdict) {
                "approve" => "approval of",
                "changes" => "changes requested on",
                _ => "comment on",
            };
            let line = entry
                .block
                .number(Attr::Line)
                .map(|line| format!(", line {line}"))
                .unwrap_or_default();
            format!("{verb} #{}{line}", attr(Attr::On))
        }
        kind => kind.noun().to_owned(),
    }
}

/// What a reader must know to weigh the block.
pub fn marks(entry: &Entry) -> Vec<String> {
    let is_answer = matches!(entry.kind(), Kind::Answer | Kind::Steer);
    let valued = |name, words: &str| match entry.block.attr(name) {
        Some(value) if is_answer => Some(words.replace("{}", value)),
        _ => None,
    };
    let marks = [
        valued(Attr::Via, "via {}"),
        valued(Attr::Drop, "drops {}"),
        valued(Attr::Rounds, "{} more round(s)"),
        (entry.role.reopens && entry.kind() != Kind::Revision).then(|| "reopens".to_owned()),
        entry.role.opening.map(|opening| {
            if opening == Opening::AsSealed {
                "as sealed"
            } else {
                "not as sealed"
            }
            .to_owned()
        }),
        entry
            .block
            .number(Attr::Open)
            .filter(|&open| open > 0)
            .map(|open| format!("{open} open")),
        stand_in(entry).map(|agent| format!("stand-in: {agent}")),
        entry.is_assigned.then(|| "assigned role".to_owned()),
    ];
    marks.into_iter().flatten().collect()
}

/// `trusted`, `pinned`, `first-use` or `imported`.
pub fn trust_of(history: &History, entry: &Entry, trust: &TrustList) -> &'static str {
    let key = if entry.imported {
        None
    } else {
        entry.signed.as_ref().map(|signed| &signed.key)
    };
    let binding = history
        .state
        .keys
        .iter()
        .find(|binding| Some(&binding.key) == key);
    binding.map_or("imported", |binding| trust.status(binding).word())
}

/// The agent, model, tokens and cost that a turn recorded.
pub fn usage(entry: &Entry) -> Option<String> {
    let attr = |name| entry.block.attr(name);
    let tokens = attr(Attr::TokensIn)
        .zip(attr(Attr::TokensOut))
        .map(|(sent, got)| format!("{sent} tokens in, {got} out"));
    let denied = attr(Attr::Denied).map(|calls| format!("{calls} tool call(s) denied"));
    let parts = [
        attr(Attr::Agent).map(|agent| format!("agent: {agent}")),
        attr(Attr::Model).map(str::to_owned),
        tokens,
        attr(Attr::Cost).map(|cost| format!("${cost}")),
        denied,
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" · "))
}

pub fn time(ts: &str) -> Option<DateTime<Utc>> {
    DateTime::parse_from_rfc3339(ts)
        .ok()
        .map(|time| time.to_utc())
}

/// A marker's time, which is only its author's claim and may be anything.
pub fn when(ts: &str) -> String {
    time(ts).map_or_else(
        || crate::protocol::frozen::text::cut(ts, 20),
        |time| time.format("%Y-%m-%d %H:%M:%SZ").to_string(),
    )
}

/// `5m`, `3d`.
pub fn age(seconds: i64) -> String {
    let units = [(365 * 86_400, "y"), (86_400, "d"), (3_600, "h"), (60, "m")];
    let (size, unit) = units
        .into_iter()
        .find(|(size, _)| seconds >= *size)
        .unwrap_or((1, "s"));
    format!("{}{unit}", seconds.max(0) / size)
}

/// How an imported log says that it ended, where that was not by agreement.
pub fn imported_status(history: &History) -> Option<&'static str> {
    let stated = history.header.extra("imported_status")?;
    ["User-Resolved", "Unresolved"]
        .into_iter()
        .find(|status| stated.eq_ignore_ascii_case(status))
}
