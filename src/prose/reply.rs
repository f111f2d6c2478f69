//! What an agent printed, as a typed move or as Markdown with its move named. In doubt it is neither.

use serde_json::Value;

use super::line::own_lines;
use super::terminal;
use super::words::is_in;
use crate::moves::{ReadMove, Verb};
use crate::protocol::frozen::markdown::Source;
use crate::protocol::frozen::sections::{unfenced, without_list_marker};
use crate::protocol::frozen::wording::BARE_ACCEPTANCE;
use crate::protocol::rule_error::quoted;
use crate::protocol::{Kind, secrets};

const REASONING_TAGS: [&str; 5] = ["think", "thinking", "thought", "reasoning", "scratchpad"];
/// How `ollama run` sets reasoning apart.
const THINKING: [&str; 2] = ["Thinking...\n", "...done thinking."];

#[derive(Debug, PartialEq)]
pub enum Understood {
    Typed(Value),
    Markdown {
        kind: Kind,
        concede: bool,
        body: String,
    },
}

pub struct Asked<'a> {
    /// Pieces of the prompt that no reply has a reason to repeat.
    pub tells: &'a [String],
    pub is_review: bool,
    /// The prompt asked for a JSON move, so other JSON is a failed try at one.
    pub needs_json: bool,
}

/// The error says what could not be told, for the agent to read.
pub fn read(output: &str, asked: &Asked) -> Result<Understood, String> {
    let shown = terminal::shown(output)
        .ok_or("it has terminal codes that move the cursor between lines")?;
    let text = without_reasoning(shown.trim_start_matches(['\u{feff}', '\n']))?;
    if asked.tells.iter().any(|tell| text.contains(tell)) {
        return Err("it repeats the prompt; send only your move".to_owned());
    }
    if text.trim().is_empty() {
        return Err("it holds no reply, once reasoning and terminal codes are left out".to_owned());
    }
    match typed(text)? {
        Some(value) => Ok(Understood::Typed(value)),
        None if asked.needs_json && is_json(text) => Err(
            "it is JSON in a shape of its own; send one of the objects that are shown, with `move`, and put each finding in `points`".to_owned(),
        ),
        None => markdown(&secrets::redact(text), asked),
    }
}

pub(super) fn without_reasoning(mut text: &str) -> Result<&str, String> {
    const UNFINISHED: &str = "it ends inside its reasoning, with no reply";
    loop {
        let start = text.trim_start();
        // Lower case keeps every offset, since it changes only ASCII.
        let lower = start.to_ascii_lowercase();
        let opened = REASONING_TAGS
            .into_iter()
            .find(|tag| lower.starts_with(&format!("<{tag}>")));
        let closing = match opened {
            Some(tag) => format!("</{tag}>"),
            None if start.starts_with(THINKING[0]) => THINKING[1].to_owned(),
            None => break,
        };
        text = start[lower.find(&closing).ok_or(UNFINISHED)? + closing.len()..]
            .trim_start_matches([' ', '\n']);
    }
    // A tag in a typed move, or in code, is only talked about.
    if text.trim_start().starts_with('{') {
        return Ok(text);
    }
    let lower = text.to_ascii_lowercase();
    for tag in REASONING_TAGS
        .into_iter()
        .flat_map(|tag| [format!("</{tag}>"), format!("<{tag}>")])
    {
        let is_in_code = |at: usize| lower[..at].matches('`').count() % 2 == 1;
        let Some((at, _)) = lower
            .match_indices(&tag)
            .take(100)
            .find(|(at, _)| !is_in_code(*at))
        else {
            continue;
        };
        // Some templates open the tag themselves, so that the reply only closes it.
        let after = text[at + tag.len()..].trim_start();
        let names_its_move =
            after.starts_with('{') || after.lines().next().and_then(move_line).is_some();
        return match tag.starts_with("</")
            && names_its_move
            && !lower[..at].contains(&tag.replace('/', ""))
        {
            true => without_reasoning(after),
            false => Err(format!(
                "it has {tag} in it, so its reasoning cannot be told from its reply"
            )),
        };
    }
    Ok(text)
}

/// The JSON move that the reply is, with no more than a courtesy before or after it.
fn typed(text: &str) -> Result<Option<Value>, String> {
    let mut rest = text.trim();
    if let Some((_, after)) = rest
        .split_once('\n')
        .filter(|(first, _)| is_an_introduction(first))
    {
        rest = after.trim_start();
    }
    let fence = rest.split_once('\n').filter(|(first, _)| {
        ["```", "```json", "```jsonc"].contains(&first.trim().to_lowercase().as_str())
    });
    let json = fence.map_or(rest, |(_, inside)| inside.trim_start());
    if !json.starts_with('{') {
        return Ok(None);
    }
    let fields = ["move", "text", "points", "replies", "position", "summary"];
    let has_field = |field| json.contains(&format!("\"{field}\""));
    if json.len() >= 12 && !fields.into_iter().any(has_field) {
        // Some other JSON, or braces in prose.
        return Ok(None);
    }
    let (value, after) = ReadMove::parse_start(json).map_err(|error| error.message)?;
    let after = after.trim().trim_start_matches('`').trim();
    if !after.is_empty() && !is_a_courtesy(after) {
        return Err(format!(
            "{} follows the JSON; put all that you mean inside the one object",
            quoted(after)
        ));
    }
    if any_string(&value, |text| text.trim() == "…") {
        return Err("it copies the example's `…`; fill in each field, or leave it out".to_owned());
    }
    Ok(Some(value))
}

fn is_json(text: &str) -> bool {
    let bare = text.trim().trim_start_matches("```json").trim_matches('`');
    serde_json::from_str::<Value>(bare).is_ok_and(|value| value.is_object() || value.is_array())
}

/// Whether some string in `value`, however deep, passes the `test`.
pub fn any_string(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_string(field, test)),
        _ => false,
    }
}

fn is_an_introduction(line: &str) -> bool {
    let lower = line.trim().to_lowercase().replace('’', "'");
    let words: Vec<&str> = lower
        .split([' ', ',', '.', '!', ':'])
        .filter(|word| !word.is_empty())
        .collect();
    let usual = "sure ok okay certainly here here's is my the move reply response turn json as in format object typed corrected";
    !words.is_empty() && words.iter().all(|word| is_in(usual, word))
}

fn is_a_courtesy(text: &str) -> bool {
    let lower = text.to_lowercase();
    let is_one_sentence = text.len() < 120
        && !text
            .trim_end_matches(['.', '!'])
            .contains(['.', '!', '\n', ';', '{']);
    is_one_sentence
        && [
            "let me know",
            "hope this helps",
            "i hope this helps",
            "feel free",
        ]
        .iter()
        .any(|start| lower.starts_with(start))
}

/// The words after `MOVE:`, if the line names a move.
pub fn move_line(line: &str) -> Option<String> {
    let bare = without_list_marker(line.trim().trim_start_matches('#').trim_start());
    let plain = bare.replace(['*', '`', '_'], "").to_lowercase();
    let words = plain.trim().strip_prefix("move:")?;
    Some(words.trim().trim_end_matches('.').to_owned())
}

fn markdown(text: &str, asked: &Asked) -> Result<Understood, String> {
    let inside = unfenced(text).trim_start_matches(['\n', ' ']);
    let (first, rest) = inside.split_once('\n').unwrap_or((inside, ""));
    let (named, body) = match move_line(first) {
        Some(words) => (Some(words), rest),
        None => (None, text),
    };
    let body = body.trim_start_matches('\n').trim_end();
    check_body(body, named.is_some(), asked)?;
    let words = named.unwrap_or_else(|| "post".to_owned());
    let (verb, concede) = match words.strip_suffix("concede") {
        Some(verb) => (verb.trim_end_matches([' ', ',']), true),
        None => (words.as_str(), false),
    };
    let verb = Verb::parse(verb).filter(|verb| match verb {
        Verb::Summarize | Verb::Accept => true,
        Verb::Object => asked.is_review && !concede,
        _ => !concede,
    });
    let kind = verb.map(Verb::kind).ok_or_else(|| {
        format!(
            "{} is not a move: the first line is MOVE: and then only post, ask, summarize, accept or decide",
            quoted(&words)
        )
    })?;
    let body = match body {
        "" if kind == Kind::Acceptance => BARE_ACCEPTANCE,
        "" => return Err("there is no text after the MOVE line".to_owned()),
        body => body,
    };
    Ok(Understood::Markdown {
        kind,
        concede,
        body: body.to_owned(),
    })
}

/// Refuses a body that seems to name a move of its own, or to be unfinished.
fn check_body(body: &str, is_named: bool, asked: &Asked) -> Result<(), String> {
    let source = Source::new(unfenced(body));
    let own_lines: Vec<&str> = own_lines(&source).collect();
    let names_a_move =
        |words: &String| Verb::parse(words.split([' ', ',']).next().unwrap_or_default()).is_some();
    let mut later = own_lines.iter().filter_map(|line| {
        let start = line.find("MOVE:").filter(|at| {
            line[..*at]
                .trim_end_matches(['*', ' '])
                .ends_with(['.', '!', ':'])
        });
        move_line(&line[start.unwrap_or(0)..])
    });
    if let Some(words) = later.find(names_a_move) {
        return Err(format!(
            "it names the move {} after its first line; name one move, at the very start",
            quoted(&words)
        ));
    }
    if !is_named && body.contains("\"move\"") && body.contains('{') {
        return Err("it has a JSON move among other text; send the JSON alone".to_owned());
    }
    if !is_named && asked.is_review && own_lines.iter().any(|line| sounds_like_acceptance(line)) {
        return Err(
            "it names no move, so it is not clear whether it accepts the summary or objects to it"
                .to_owned(),
        );
    }
    let last = body.lines().next_back().unwrap_or_default().trim();
    let fences = body
        .lines()
        .filter(|line| line.trim_start().starts_with("```"))
        .count();
    let is_in_a_fence = fences % 2 == 1
        && Source::new(&format!("{body}\n\nx"))
            .lines()
            .last()
            .is_some_and(|(_, quoted)| *quoted);
    if ["-", "*", "+", "•"].contains(&last) || is_in_a_fence {
        return Err("it seems to be cut off; send it whole, and shorter".to_owned());
    }
    Ok(())
}

fn sounds_like_acceptance(line: &str) -> bool {
    let lower = line
        .to_lowercase()
        .replace('’', "'")
        .replace("looks good", "lgtm")
        .replace("no objection", "lgtm ");
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_alphabetic() && c != '\'')
        .filter(|word| !word.is_empty())
        .collect();
    let is_assent = |word| {
        is_in(
            "accept accepted agree agreed approve approved lgtm fair ok",
            word,
        )
    };
    let is_denial = |word: &&str| {
        ["not", "cannot", "never", "before", "until"].contains(word) || word.ends_with("n't")
    };
    (0..words.len())
        .any(|at| is_assent(words[at]) && !words[at.saturating_sub(3)..at].iter().any(is_denial))
}
