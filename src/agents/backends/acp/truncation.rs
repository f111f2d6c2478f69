//! Programs report `end_turn` for a reply that an output limit cut off, so a reply must show by itself that it is whole.

use crate::agents::backends::call::Call;
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::backends::notice;
use crate::prose::reply::{self, Asked, Understood};

const FIRST_LINE: &str = "BEGIN REPLY";
const LAST_LINE: &str = "END REPLY";

/// What the prompt must add. A JSON move needs nothing, since only a whole one parses.
pub fn instruction(call: &Call) -> String {
    match call.schema {
        Some(_) => String::new(),
        None => format!(
            "\n\nPut your whole reply between a line `{FIRST_LINE}` and a line `{LAST_LINE}`."
        ),
    }
}

pub fn whole_reply(call: &Call, text: &str) -> Result<String, AgentError> {
    if let Some(reply) = between_the_lines(text) {
        return Ok(reply);
    }
    notice::check_is_a_reply(text)?;
    let asked = Asked {
        tells: &[],
        is_review: false,
        needs_json: false,
    };
    if let Ok(Understood::Typed(_)) = reply::read(text, &asked) {
        return Ok(text.to_owned());
    }
    let wanted = match call.schema {
        Some(_) => "one whole JSON move and nothing else".to_owned(),
        None => format!("between a line `{FIRST_LINE}` and a line `{LAST_LINE}`"),
    };
    let cause = format!("the reply may have been cut off, as it is not {wanted}");
    Err(AgentError::new(AgentErrorKind::CutOff, &cause))
}

fn between_the_lines(text: &str) -> Option<String> {
    let is = |line: &str, wanted| {
        line.trim()
            .trim_matches(['`', '*'])
            .eq_ignore_ascii_case(wanted)
    };
    let lines: Vec<&str> = text.trim().lines().collect();
    let [first, reply @ .., last] = &lines[..] else {
        return None;
    };
    (is(first, FIRST_LINE) && is(last, LAST_LINE)).then(|| reply.join("\n"))
}
