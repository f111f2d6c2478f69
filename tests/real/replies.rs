//! What each real program makes of a typed move, of plain words, and of a reply that was cut off.

use std::{env, fs};

use serde_json::{Value, json};

use crate::model::{Ending, Rig, Step, say};
use crate::support::direct::{Direct, schema};
use crate::support::{Running, World, text};

const ORDER: &str = "DEBATE_TEST_ORDER";

/// A backend's program inherits the environment. So a test makes each call in a copy of itself, with the rig's.
struct Caller {
    test: &'static str,
    rig: Rig,
    world: World,
}

impl Caller {
    /// In the copy, this makes the call and gives `None`.
    fn new(test: &'static str) -> Option<Self> {
        let Ok(path) = env::var(ORDER) else {
            let world = World::new();
            return Some(Self { test, rig: Rig::new(&world, "here"), world });
        };
        let order: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let mut direct = Direct::new(order["program"].as_str().unwrap());
        direct.session = order["session"].as_str().map(str::to_owned);
        direct.streams = order["streams"] == true;
        let result = match direct.call("Take your turn.") {
            Ok(answer) => json!({"text": answer.text, "session": answer.session}),
            Err(fault) => {
                json!({"trouble": format!("{:?}", fault.trouble), "cause": fault.cause, "paid": fault.usage.tokens_out})
            }
        };
        fs::write(path, result.to_string()).unwrap();
        None
    }

    fn call(&self, order: Value, steps: impl IntoIterator<Item = Step>) -> Value {
        self.rig.model(order["program"].as_str().unwrap()).will(steps);
        let path = self.world.write("order.json", order.to_string());
        let machine = self.rig.machine.with(ORDER, text(&path));
        let mut copy = machine.command(env::current_exe().unwrap(), &["--exact", &format!("replies::{}", self.test)]);
        Running::start(&mut copy, b"").finish().exits(0).prints("1 passed");
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    }
}

fn typed() -> Value {
    json!({"move": "post", "text": "Cron.", "points": [{"title": "No retries", "why": null}]})
}

#[test]
fn a_typed_move_and_plain_words_both_come_through() {
    let Some(caller) = Caller::new("a_typed_move_and_plain_words_both_come_through") else { return };
    for program in ["claude", "codex", "gemini"] {
        let mut session = Value::Null;
        for (step, expected) in
            [(say("MOVE: accept"), "MOVE: accept".to_owned()), (Step::Move(typed()), typed().to_string())]
        {
            let answer = caller.call(json!({"program": program, "session": session}), [step]);
            assert_eq!(answer["text"], expected, "{program}: {answer}");
            assert!(answer["session"].is_string(), "{program}: {answer}");
            session = answer["session"].clone();
            let has_schema = caller.rig.model(program).heard()[0].contains(&schema()["required"].to_string());
            assert_eq!(has_schema, program != "gemini", "{program}");
        }
    }
    // Claude Code gives up on a move that lacks its null fields, which is a good move all the same.
    let answer = caller.call(json!({"program": "claude"}), vec![Step::Move(json!({"move": "accept"})); 9]);
    assert_eq!(answer["text"], r#"{"move":"accept"}"#, "{answer}");
}

#[test]
fn a_reply_that_was_cut_off_is_a_fault() {
    let Some(caller) = Caller::new("a_reply_that_was_cut_off_is_a_fault") else { return };
    for program in ["claude", "codex", "gemini"] {
        for (ending, streams) in [(Ending::OutputLimit, false), (Ending::Filter, true)] {
            let steps = [Step::Cut("The first half", ending), say("and the second.")];
            let fault = caller.call(json!({"program": program, "streams": streams}), steps);
            assert_eq!(fault["trouble"], "CutOff", "{program}: {fault}");
            // Codex reports no usage for a turn that failed.
            assert_eq!(fault["paid"].is_u64(), program != "codex", "{program}: {fault}");
        }
        let fault = caller.call(json!({"program": program}), vec![Step::TooLong; 5]);
        assert_eq!(fault["trouble"], "TooLong", "{program}: {fault}");
    }
}

#[test]
fn a_claude_that_lacks_structured_output_goes_by_the_prompt() {
    let Some(mut caller) = Caller::new("a_claude_that_lacks_structured_output_goes_by_the_prompt") else { return };
    let lines = "case \"$*\" in *--json-schema*) echo \"error: unknown option '--json-schema'\" >&2; exit 1 ;; esac
        echo '{\"is_error\":false,\"result\":\"MOVE: accept\"}'";
    caller.world.script("bin/claude", lines);
    caller.rig.machine = caller.world.machine("older");
    assert_eq!(caller.call(json!({"program": "claude"}), [])["text"], "MOVE: accept");
}

#[test]
fn claude_gives_a_whole_move_or_none() {
    let Some(caller) = Caller::new("claude_gives_a_whole_move_or_none") else { return };
    let claude = |steps: Vec<Step>| caller.call(json!({"program": "claude"}), steps);
    let cut = Step::CutMove(r#"{"move": "post", "points": null, "text": "The first ha"#);
    let answer = claude(vec![cut.clone(), Step::Move(typed())]);
    assert_eq!(answer["text"], typed().to_string(), "{answer}");
    for steps in [vec![cut.clone(); 9], vec![cut, say("lf."), say("Done.")]] {
        let fault = claude(steps);
        assert_eq!(fault["trouble"], "CutOff", "{fault}");
    }
    let fault = claude(vec![Step::Cut("Well", Ending::Filter); 3]);
    assert_eq!(fault["trouble"], "Refusal", "{fault}");
}
