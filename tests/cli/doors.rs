//! The same request has the same outcome at every door that offers it.

use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::{Machine, World, http};

struct Request {
    /// What happens first, after the cap is reached with 4.1 open.
    before: &'static [&'static [&'static str]],
    command: &'static [&'static str],
    tool: Option<(&'static str, Value)>,
    /// The form's path, and its fields.
    form: Option<(&'static str, &'static str)>,
    /// The error's code, or the new block's type and its `rounds`.
    outcome: &'static str,
}

const ASKED: &[&[&str]] = &[&["ask", "t", "a", "--points"]];
const CLOSED: &[&[&str]] = &[&["close", "t", "a"]];
const TOKEN: &str = concat!("ghp_", "0123456789abcdefghijklmnopqrstuvwxyzAB");

fn requests() -> Vec<Request> {
    let answer = |text: &str, rounds: Option<u32>| {
        Some(("debate_answer", json!({"text": text, "rounds": rounds})))
    };
    let speak = |arguments: Value| Some(("debate_speak", arguments));
    let request = |before, command, tool, form, outcome| Request {
        before,
        command,
        tool,
        form,
        outcome,
    };
    vec![
        request(
            ASKED,
            &["answer", "t", "Cron."],
            answer("Cron.", None),
            Some(("answer", "to=q5&text=Cron.")),
            "answer",
        ),
        request(
            ASKED,
            &["resolve", "t", "--discuss", "4.1"],
            answer("- 4.1 discuss", None),
            Some(("resolve", "to=q5&point-4.1=discuss")),
            "answer 1",
        ),
        request(
            ASKED,
            &["answer", "t", "- 4.1 discuss"],
            answer("- 4.1 discuss", None),
            Some(("answer", "to=q5&text=-+4.1+discuss")),
            "answer 1",
        ),
        request(
            ASKED,
            &["resolve", "t", "--side", "4.1=b"],
            answer("- 4.1 side b", None),
            Some(("resolve", "to=q5&point-4.1=side+b")),
            "answer",
        ),
        request(
            ASKED,
            &["resolve", "t", "--rounds=2"],
            answer("Go on for 2 more rounds.", Some(2)),
            Some(("resolve", "to=q5&rounds=2")),
            "answer 2",
        ),
        request(
            ASKED,
            &["answer", "t", "Cron.", "--rounds=0"],
            answer("Cron.", Some(0)),
            Some(("resolve", "to=q5&rounds=0&text=Cron.")),
            "usage",
        ),
        request(
            ASKED,
            &["resolve", "t"],
            None,
            Some(("resolve", "to=q5")),
            "ruling",
        ),
        request(
            ASKED,
            &["answer", "t", TOKEN],
            answer(TOKEN, None),
            Some((
                "answer",
                concat!("to=q5&text=ghp_", "0123456789abcdefghijklmnopqrstuvwxyzAB"),
            )),
            "secret",
        ),
        request(
            &[],
            &["answer", "t", "Cron."],
            answer("Cron.", None),
            Some(("answer", "to=q5&text=Cron.")),
            "answer-refused",
        ),
        request(
            &[],
            &["review", "t", "--as=a", "--comment"],
            None,
            Some(("review", "on=4&verdict=comment")),
            "usage",
        ),
        request(
            &[],
            &["ask", "t", "a", "--points"],
            speak(json!({"move": "ask_points"})),
            None,
            "ask",
        ),
        request(
            &[],
            &["close", "t", "a"],
            speak(json!({"move": "close"})),
            None,
            "close",
        ),
        request(
            &[],
            &[
                "speak",
                "t",
                "a",
                r#"{"move": "post", "position": "More."}"#,
            ],
            speak(json!({"move": "post", "position": "More."})),
            None,
            "rounds",
        ),
        request(
            &[],
            &["speak", "t", "a", r#"{"move": "accept", "position": "x"}"#],
            speak(json!({"move": "accept", "position": "x"})),
            None,
            "move",
        ),
        request(
            CLOSED,
            &[
                "speak",
                "t",
                "a",
                r#"{"move": "post", "position": "Late."}"#,
            ],
            speak(json!({"move": "post", "position": "Late."})),
            None,
            "closed",
        ),
        request(
            CLOSED,
            &["doc", "t"],
            Some(("debate_read", json!({"view": "doc"}))),
            None,
            "no-conclusion",
        ),
        request(
            &[],
            &["init", "t", "a", "c"],
            Some(("debate_start", json!({"peers": ["c"]}))),
            None,
            "exists",
        ),
    ]
}

/// What a door said if it refused, and all that the store then holds of the request.
fn send(
    request: &Request,
    door: impl FnOnce(&Machine) -> Option<String>,
) -> (Option<String>, Value) {
    let world = World::new();
    let here = world.machine("here");
    crate::modes::at_the_cap(&here, &here);
    request
        .before
        .iter()
        .for_each(|command| drop(here.ok(command)));
    let known = here.blocks("t").len();
    let refusal = door(&here);
    let new = here.blocks("t").get(known).map(|block| {
        json!([
            block["type"],
            block["attrs"]["rounds"],
            block["body"],
            block["acts"]
        ])
    });
    (
        refusal,
        json!({"block": new, "points": here.statuses("t"), "drafts": here.drafts().len()}),
    )
}

fn names_a_flag(text: &str) -> bool {
    text.split([' ', '`']).any(|word| {
        word.starts_with('-')
            && word
                .trim_start_matches('-')
                .starts_with(char::is_alphabetic)
    })
}

#[test]
fn every_door_gives_the_same_outcome_and_only_the_command_line_advises_flags() {
    for request in requests() {
        let name = format!("{:?}", request.command);
        let (code, stored) = send(&request, |here| {
            here.json(request.command)["error"]["code"]
                .as_str()
                .map(str::to_owned)
        });
        let outcome = match code.as_deref() {
            Some("answer") => "answer-refused".to_owned(),
            Some(code) => code.to_owned(),
            None => [0, 1]
                .map(|at| stored["block"][at].as_str().unwrap_or_default())
                .join(" "),
        };
        assert_eq!(outcome.trim(), request.outcome, "{name}");

        if let Some((tool, mut arguments)) = request.tool.clone() {
            arguments["topic"] = "t".into();
            let (refusal, by_mcp) = send(&request, |here| {
                Client::connect(here, &["--as", "a"])
                    .result(tool, arguments)
                    .err()
            });
            assert_eq!(
                (
                    refusal.as_ref().and_then(|text| text.split(':').next()),
                    &by_mcp
                ),
                (code.as_deref(), &stored),
                "{name}"
            );
            assert!(!refusal.as_deref().is_some_and(names_a_flag), "{refusal:?}");
        }
        if let Some((path, fields)) = request.form {
            let (refusal, by_form) = send(&request, |here| {
                let (_server, port, token) = here.serve(&["--as", "a"]);
                let headers = [
                    &format!("Origin: http://127.0.0.1:{port}"),
                    "Content-Type: application/x-www-form-urlencoded",
                ];
                let (status, _, page) =
                    http::send(port, &format!("POST /d/t/{path}{token}"), &headers, fields);
                (status != 303).then_some(page)
            });
            assert_eq!(
                (refusal.is_some(), &by_form),
                (code.is_some(), &stored),
                "{name}"
            );
            assert!(!refusal.as_deref().is_some_and(names_a_flag), "{refusal:?}");
        }
    }
}
