//! What an act must look like, whatever the state of the debate.

use super::turn::{ActError, Turn};
use crate::protocol::Kind;
use crate::protocol::acts::{Act, Choice, Reply, Summary, Wording};
use crate::protocol::format::v3::draft;
use crate::protocol::modes::Part;
use crate::protocol::point::Verdict;
use crate::protocol::rule_error::quoted;

pub fn is_carried(act: &Act, turn: &Turn) -> bool {
    let is_in_round = turn.kind == Kind::Post && !turn.role.objection;
    match act {
        Act::Position { .. } => is_in_round,
        Act::Point(_) => turn.kind == Kind::Post,
        Act::Restate { .. } | Act::Lapse { .. } => is_in_round && turn.in_markdown,
        Act::Reply(_) | Act::Run { .. } => {
            matches!(turn.kind, Kind::Post | Kind::Summary | Kind::Acceptance)
        }
        Act::Summary(_) => matches!(turn.kind, Kind::Summary | Kind::Decision) && !turn.in_markdown,
        Act::Ruling { .. } => matches!(turn.kind, Kind::Answer | Kind::Steer),
        Act::Triage { .. } => turn.kind == Kind::Triage,
    }
}

pub fn faults(act: &Act, turn: &Turn) -> Vec<ActError> {
    match act {
        Act::Position { text } if text.trim().is_empty() => {
            vec![ActError::new("", None, "a position cannot be blank")]
        }
        Act::Point(wording) => of_wording(wording, turn),
        Act::Reply(reply) => of_reply(reply, turn),
        Act::Summary(summary) => of_summary(summary, turn),
        Act::Ruling { point, .. } if turn.header.is_revisable() => {
            let message =
                format!("a review takes no ruling on {point}; a person can dismiss or defer it");
            vec![ActError::on("point", *point, message)]
        }
        Act::Ruling {
            point,
            choice,
            seat,
        } => {
            let fits = match seat {
                Some(name) => *choice != Choice::Discuss && turn.header.seat(name).is_some(),
                None => *choice == Choice::Discuss,
            };
            let message = format!(
                "the ruling on {point} must name a seat to side with or delegate to, and only then"
            );
            Vec::from_iter((!fits).then(|| ActError::on("seat", *point, message)))
        }
        Act::Position { .. }
        | Act::Restate { .. }
        | Act::Lapse { .. }
        | Act::Triage { .. }
        | Act::Run { .. } => Vec::new(),
    }
}

fn is_blank(text: &Option<String>) -> bool {
    text.as_ref().is_none_or(|text| text.trim().is_empty())
}

fn of_wording(wording: &Wording, turn: &Turn) -> Vec<ActError> {
    let mut faults = Vec::new();
    if is_blank(&wording.title) && (wording.amends.is_none() || wording.title.is_some()) {
        faults.push(ActError::new(
            "title",
            wording.amends,
            "a point needs a title",
        ));
    }
    let changes_nothing = wording.severity.is_none()
        && wording.cites.is_empty()
        && wording.proof.is_none()
        && [&wording.title, &wording.why, &wording.fix] == [&None; 3];
    match wording.amends {
        None if wording.severity.is_none() && !turn.in_markdown => {
            faults.push(ActError::new(
                "severity",
                None,
                "a point needs one of critical, major, minor and suggestion",
            ));
        }
        Some(id) if changes_nothing => {
            faults.push(ActError::on(
                "amends",
                id,
                format!("an amendment of {id} needs new words or a new severity"),
            ));
        }
        _ => {}
    }
    faults
}

fn of_reply(reply: &Reply, turn: &Turn) -> Vec<ActError> {
    let (id, verdict) = (reply.point, reply.verdict.word());
    let mut faults = Vec::new();
    if reply.verdict == Verdict::Fixed && !turn.header.is_revisable() {
        let message =
            format!("`fixed` on {id} needs a revision, and only a code review in format 3 has any");
        faults.push(ActError::on("verdict", id, message));
    }
    // In Markdown the reason may stand anywhere in the body.
    if !reply.verdict.closes() && is_blank(&reply.note) && !turn.in_markdown {
        faults.push(ActError::on(
            "note",
            id,
            format!("`{verdict}` on {id} needs a note that gives the reason"),
        ));
    }
    match (reply.verdict, reply.of) {
        (Verdict::Duplicate, None) => {
            faults.push(ActError::on(
                "of",
                id,
                format!("`duplicate` needs the point that {id} repeats"),
            ));
        }
        (Verdict::Duplicate, Some(_)) | (_, None) => {}
        (_, Some(_)) => {
            faults.push(ActError::on(
                "of",
                id,
                format!("only `duplicate` takes it, and {id} has `{verdict}`"),
            ));
        }
    }
    faults
}

fn of_summary(summary: &Summary, turn: &Turn) -> Vec<ActError> {
    let mode = turn.header.mode;
    let mut faults = Vec::new();
    let mut require = |text: &str, field: String, what: &str| {
        if text.trim().is_empty() {
            faults.push(ActError::new(field, None, what));
        }
    };
    require(
        &summary.decision,
        "decision".to_owned(),
        "a summary needs its decision, in one sentence",
    );
    for (index, rejected) in summary.rejected.iter().enumerate() {
        require(
            &rejected.option,
            format!("rejected[{index}].option"),
            "name the option that was rejected",
        );
    }
    for (index, agreement) in summary.agreements.iter().enumerate() {
        require(
            &agreement.what,
            format!("agreements[{index}].what"),
            "an agreement says what will be done",
        );
    }
    for (index, agreement) in summary.agreements.iter().enumerate() {
        if agreement.points().is_none() {
            let message = format!(
                "{} is not an id such as \"3.1\", or several with commas",
                quoted(&agreement.point)
            );
            faults.push(ActError::new(
                format!("agreements[{index}].point"),
                None,
                message,
            ));
        }
    }
    faults.extend(draft::fault(summary, turn));
    for part in Part::ALL {
        if summary.has(part) && !mode.spec().summary_parts().contains(&part) {
            faults.push(ActError::new(
                part.field(),
                None,
                format!("a summary in the {} mode has none", mode.word()),
            ));
        }
    }
    faults
}
