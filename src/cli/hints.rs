//! Hints as commands and flags.

use crate::error::{Hint, SeatStep};
use crate::protocol::{Mode, Slug};

pub fn word(hint: &Hint) -> Option<String> {
    Some(match hint {
        Hint::Plain(text) | Hint::Terminal(text) => text.clone(),
Hint::Remedy(remedy) => super::remedies::word(remedy),
        Hint::Draft(path) => format!(
            "your text is kept in {}; send it again with `-F` and that path",
            path.display()
        ),
        Hint::GiveText => {
            "give UTF-8 text as an argument, with -m, with -F FILE, or on standard input".into()
        }
        Hint::GiveReviewText => "add `-m TEXT`".into(),
        Hint::RemoveSecret => "take it out, or add `--force` if it is no secret".into(),
        Hint::MendCitations => {
            "correct each or take it out, or add `--force` to have it recorded as not found".into()
        }
        Hint::MendProofs => {
            "correct the script or take back what rested on it, or add `--force` to have this result signed".into()
        }
        Hint::Reopen => "add `--reopen` if you mean to reopen it".into(),
        Hint::NameSigner => "add `--as NAME` with your seat's or guest's name, or set yours once with `debate config user NAME`".into(),
        Hint::ChooseRuling => "use --side, --delegate, --discuss or --rounds".into(),
        Hint::ChooseStructuredMode => {
            let flags: Vec<String> = Mode::structured()
                .map(|mode| format!("`--mode {}`", mode.word()))
                .collect();
            format!("add {}", flags.join(" or "))
        }
        Hint::FindWritableStore => {
            "in an agent's sandbox, write through the MCP server (`debate mcp`), \
            let `debate attend` keep the seat, or allow `debate` to run outside the sandbox; \
            elsewhere, set AGENT_DEBATE_DIR to a writable directory"
                .into()
        }
        Hint::LookUpFields => {
            "`debate schema move` prints the fields; Markdown goes with `debate post`".into()
        }
        Hint::FindOrStart { has_remote } => {
            let elsewhere = if *has_remote {
                "if another machine starts it, try again then"
            } else {
                "for one on another machine, `debate remote URL`"
            };
            format!(
                "`debate list` shows the debates, and `debate init TOPIC ME PEER` starts one; {elsewhere}"
            )
        }
        Hint::Join { slug, me, peers } => format!(
            "`debate init {slug} {me} {}` joins this one",
            peers.join(",")
        ),
        Hint::Invite { slug, guest } => format!(
            "an agent uses one of those names; a person needs an invitation, so ask someone whose machine \
             holds a seat to run `debate review {slug} --as SEAT --request {guest}`"
        ),
        Hint::Deliver { slug } => {
            format!(
                "what you wrote is safe here, and `debate sync {slug}` or `debate wait` delivers it"
            )
        }
        Hint::ReadLog { slug } => format!("`debate log {slug}` shows where it stands"),
        Hint::ReadDraft { slug } => {
            format!("`debate doc {slug} --draft` prints the summary under review")
        }
        Hint::ListPoints { slug } => format!("`debate points {slug}` lists the points"),
        Hint::RequestChanges { slug } => {
            format!("a conclusion is sent back with `debate review {slug} --request-changes -m TEXT`")
        }
        Hint::HavePointsAsked { slug } => {
            format!("a seat puts the open points to you with `debate ask {slug} SEAT --points`")
        }
        Hint::Replaced { changes, pin } => format!(
            "this is what stands now (+), and what it replaced (-):\n{changes}\n\
             once you have read it, and if you still mean it, send it again with `--on {pin}`"
        ),
        Hint::Seat {
            step,
            slug,
            name,
            is_typed,
        } => seat_step(*step, slug, name, *is_typed),
    })
}

fn seat_step(step: SeatStep, slug: &Slug, name: &str, is_typed: bool) -> String {
    // A move is advised in the way that the refused one was sent.
    let send = |verb: &str, command: &str| {
        if is_typed {
            format!("the move `{verb}`")
        } else {
            format!("`debate {command} {slug} {name}`")
        }
    };
    let summarize = send("summarize", "summarize");
    let prompt = format!("`debate prompt {slug} {name}`");
    let ask = format!("`debate ask {slug} {name} --points`");
    match step {
        SeatStep::Wait => {
            let flag = if is_typed { " --prompt" } else { "" };
            format!("`debate wait {slug} {name}{flag}` returns when it is your turn")
        }
        SeatStep::ReadNews => format!("read what is new with `debate wait {slug} {name} --new`"),
        SeatStep::ReadUnseen => format!("{prompt} shows what is new, and the `seen` to send"),
        SeatStep::ReadConclusion => {
            format!(
                "`debate doc {slug}` prints the conclusion, if there is one; to go on, `debate post {slug} {name} --reopen` reopens the debate"
            )
        }
        SeatStep::ReadQuestion => format!("`debate status {slug}` shows the open question"),
        SeatStep::ReadReview => {
            format!("`debate review {slug}` shows the conclusion, the seats and the guests")
        }
        SeatStep::SeeOptions => format!("{prompt} says what is possible now; {ask} asks the user"),
        SeatStep::SeeFields => {
            format!("`debate schema move` prints the fields, and {prompt} what is possible now")
        }
        SeatStep::SendTyped => format!("send a typed move with `debate speak {slug} {name}`"),
        SeatStep::SendMarkdown => {
            format!("{prompt} shows the template; send it with `post`, `summarize` or `accept`")
        }
        SeatStep::RelayQuestion => {
            format!("put the question to the user, then `debate answer {slug} TEXT`")
        }
        SeatStep::AskFirst => format!("a seat asks with `debate ask {slug} NAME`"),
        SeatStep::Post => format!("it is your turn: {}", send("post", "post")),
        SeatStep::PostOrSummarize => {
            format!("post first, or propose the conclusion with {summarize}")
        }
        SeatStep::SummarizeOrAsk => {
            format!("{summarize}, or put the open points to the user with {ask}")
        }
        SeatStep::AcceptOrObject => {
            format!(
                "{} accepts the summary, and {} objects to it",
                send("accept", "accept"),
                send("object", "post")
            )
        }
        SeatStep::Decide => format!("end with {}", send("decide", "decide")),
        SeatStep::Close => {
            format!("`debate close {slug} {name}` ends this debate; go on under a new topic")
        }
    }
}
