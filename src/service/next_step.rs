//! What to do after a refusal.

use crate::error::Error;
use crate::protocol::{Header, Kind, Rule, Standing, State, Violation};

pub fn explain(violation: Violation, header: &Header, state: &State, name: &str, kind: Kind) -> Error {
    let slug = &header.slug;
    let wait = format!("`debate wait {slug} {name}` returns when it is your turn");
    let hint = match (violation.rule, state.standing(name)) {
        (Rule::Limit, _) => format!("`debate close {slug} {name}` ends this debate; go on under a new topic"),
        (Rule::WrongKey, _) => {
            "each name needs a key of its own; `debate key show NAME` prints this machine's".to_owned()
        }
        (Rule::Dropped, _) => "a dropped seat can post again once the debate has ended".to_owned(),
        (Rule::Ended, _) => {
            format!("`debate doc {slug}` prints the conclusion, if there is one; a post reopens the debate")
        }
        (Rule::Answer, _) if header.user.is_some() || state.question.is_some() => {
            format!("`debate status {slug}` shows the open question")
        }
        (Rule::Answer, _) => format!("a seat asks with `debate ask {slug} NAME`"),
        (Rule::Review, _) if !state.has_ended() => format!("the debate is {}", crate::render::state_in_words(state)),
        (Rule::Review | Rule::Invitation | Rule::Outsider, _) => {
            format!("`debate review {slug}` shows the conclusion, the seats and the guests")
        }
        (_, Standing::UserNeeded) => format!("put the question to the user, then `debate answer {slug} TEXT`"),
        (_, Standing::ReviewSummary) => {
            format!("`debate accept {slug} {name}` accepts the summary, and `debate post {slug} {name}` objects to it")
        }
        (_, Standing::PeerTurn | Standing::Converged) => wait,
        (_, Standing::YourTurn) if state.is_alone() => format!("end with `debate decide {slug} {name}`"),
        (Rule::Rounds, _) if kind == Kind::Post => {
            format!(
                "`debate summarize {slug} {name}`, or put the open points to the user with `debate ask {slug} {name} --points`"
            )
        }
        (Rule::Summary | Rule::Decision, _) if header.mode.is_structured() => {
            format!(
                "`debate prompt {slug} {name}` says what is possible now; `debate ask {slug} {name} --points` asks the user"
            )
        }
        (Rule::Decision, _) => format!("post first, or propose the conclusion with `debate summarize {slug} {name}`"),
        _ => format!("it is your turn: `debate post {slug} {name}`"),
    };
    Error::from(violation).hint(hint)
}
