//! What to do after a refusal.

use super::request::Move;
use crate::error::{Error, Hint, Remedy, SeatStep};
use crate::protocol::{Header, Kind, Rule, RuleError, Standing, State};
use crate::render::state_in_words;

pub fn explain(violation: RuleError, header: &Header, state: &State, spoken: &Move) -> Error {
    let hint = match violation.rule {
        Rule::WrongKey => Hint::from(
            "each name needs a key of its own; `debate key show NAME` prints this machine's",
        ),
        Rule::Ended | Rule::Dropped if header.is_revisable() && !spoken.is_a_steer() => {
            Remedy::ReviewAgain(header.slug.clone()).into()
        }
        Rule::Summary if header.is_revisable() => {
            Hint::from("post your verdicts on the findings that wait; the tool writes the report")
        }
        Rule::Review | Rule::Unseen
            if header.is_revisable()
                && spoken.kind == Kind::Review
                && state.has_ended()
                && state.is_guest(&spoken.name) =>
        {
            Hint::from(format!(
                "`debate review {}` shows the review as it is now",
                header.slug
            ))
        }
        Rule::Triage => Remedy::SignAsPerson.into(),
        Rule::Acts if spoken.kind == Kind::Triage => Hint::ListPoints {
            slug: header.slug.clone(),
        },
        Rule::Dropped => Hint::from("a dropped seat can post again once the debate has ended"),
        Rule::Ended if spoken.is_a_steer() => Hint::RequestChanges {
            slug: header.slug.clone(),
        },
        Rule::Answer if spoken.is_a_steer() => Hint::NameSigner,
        Rule::Review if !state.has_ended() => {
            Hint::from(format!("the debate is {}", state_in_words(state)))
        }
        rule => step(rule, header, state, spoken).for_seat(
            &header.slug,
            &spoken.name,
            spoken.typed.is_some(),
        ),
    };
    let mut error = Error::from(violation);
    if spoken.acts.len() == 1 {
        // Its author gave no list of acts, so their numbers mean nothing to them.
        error.message = error.message.trim_start_matches("act 1: ").to_owned();
    }
    error.hint(hint)
}

fn step(broken: Rule, header: &Header, state: &State, spoken: &Move) -> SeatStep {
    match (broken, state.standing(&spoken.name)) {
        (Rule::Limit, _) => SeatStep::Close,
        (Rule::Unseen, _) => SeatStep::ReadUnseen,
        (Rule::Ended, _) => SeatStep::ReadConclusion,
        (Rule::Answer, _) if header.user.is_some() || state.question.is_some() => {
            SeatStep::ReadQuestion
        }
        (Rule::Answer, _) => SeatStep::AskFirst,
        (Rule::Review | Rule::Invitation | Rule::Outsider, _) => SeatStep::ReadReview,
        (_, Standing::UserNeeded) => SeatStep::RelayQuestion,
        (_, Standing::ReviewSummary) => SeatStep::AcceptOrObject,
        (_, Standing::PeerTurn | Standing::Converged) => SeatStep::Wait,
        (_, Standing::YourTurn) if state.is_alone() => SeatStep::Decide,
        (Rule::Rounds, _) if spoken.kind == Kind::Post => SeatStep::SummarizeOrAsk,
        (Rule::Summary | Rule::Decision, _) if header.mode.is_structured() => SeatStep::SeeOptions,
        (Rule::Decision, _) => SeatStep::PostOrSummarize,
        _ => SeatStep::Post,
    }
}
