//! What to do after a refusal.

use super::spoken::Move;
use crate::error::Error;
use crate::protocol::{Header, Kind, Rule, Standing, State, Violation};

pub fn explain(violation: Violation, header: &Header, state: &State, spoken: &Move) -> Error {
    let (slug, name, kind) = (&header.slug, spoken.name.as_str(), spoken.kind);
    let is_typed = spoken.typed.is_some();
    // How to send a move, in the way that this one was sent.
    let send = |verb: &str, command: &str| match is_typed {
        true => format!("the move `{verb}`"),
        false => format!("`debate {command} {slug} {name}`"),
    };
    let summarize = send("summarize", "summarize");
    let wait =
        format!("`debate wait {slug} {name}{}` returns when it is your turn", if is_typed { " --prompt" } else { "" });
    let hint = match (violation.rule, state.standing(name)) {
        (Rule::Limit, _) => format!("`debate close {slug} {name}` ends this debate; go on under a new topic"),
        (Rule::Unseen, _) => format!("`debate prompt {slug} {name}` shows what is new, and the `seen` to send"),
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
            format!("{} accepts the summary, and {} objects to it", send("accept", "accept"), send("object", "post"))
        }
        (_, Standing::PeerTurn | Standing::Converged) => wait,
        (_, Standing::YourTurn) if state.is_alone() => format!("end with {}", send("decide", "decide")),
        (Rule::Rounds, _) if kind == Kind::Post => {
            format!("{summarize}, or put the open points to the user with `debate ask {slug} {name} --points`")
        }
        (Rule::Summary | Rule::Decision, _) if header.mode.is_structured() => {
            format!(
                "`debate prompt {slug} {name}` says what is possible now; `debate ask {slug} {name} --points` asks the user"
            )
        }
        (Rule::Decision, _) => format!("post first, or propose the conclusion with {summarize}"),
        _ => format!("it is your turn: {}", send("post", "post")),
    };
    Error::from(violation).hint(hint)
}
