//! What each real program makes of a typed move, of plain words, and of a reply that was cut off.

use serde_json::{Value, json};

use crate::model::{Ending, PROGRAMS, Rig, Step, play, say};
use crate::support::{World, http, project_file, require_isolation, text};

fn last_block(rig: &Rig) -> Value {
    rig.machine.blocks("t").pop().unwrap()
}

#[test]
fn a_typed_move_and_plain_words_both_come_through() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        for (step, body) in [
            (say("MOVE: decide\nIN WORDS."), "IN WORDS."),
            (play("decide", "Typed."), "Typed."),
        ] {
            rig.model(program).will([step]);
            rig.one_turn(program, &format!("Before: {}", body.to_lowercase()), &[])
                .exits(0);
            let block = last_block(&rig);
            assert!(
                block["type"] == "decision" && block["body"] == body,
                "{program}: {block}"
            );
        }
        let resumed = rig.model(program).heard().pop().unwrap();
        assert!(
            resumed.contains("MOVE: decide\\nIN WORDS."),
            "{program}: {resumed}"
        );
    }
}

#[test]
fn a_move_without_its_null_fields_is_signed_though_claude_gives_up_on_it() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    rig.machine.ok(&["init", "t", "peer", "claude"]);
    rig.machine.ok(&["post", "t", "peer", "A queue."]);
    rig.machine.ok(&["post", "t", "claude", "Cron."]);
    rig.machine.ok(&["summarize", "t", "peer", "Cron, then."]);
    rig.claude
        .will(vec![Step::Move(json!({"move": "accept"})); 9]);
    rig.machine
        .run(&["attend", "t", "claude"])
        .exits(0)
        .prints("accepted by claude");
}

#[test]
fn a_reply_that_was_cut_off_is_asked_for_again_and_never_signed() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        for (ending, text) in [(Ending::OutputLimit, "First."), (Ending::Filter, "Second.")] {
            // Claude Code goes on after a cut by itself, and its result then holds only the rest.
            let rest = if program == "claude" {
                vec![say("MOVE: decide\nThe second half.")]
            } else {
                Vec::new()
            };
            let cut = Step::Cut("MOVE: decide\nThe first half", ending);
            rig.model(program)
                .will([vec![cut], rest, vec![play("decide", "Whole.")]].concat());
            rig.one_turn(program, text, &[]).exits(0).says("cut off");
            assert!(
                rig.model(program)
                    .heard()
                    .pop()
                    .unwrap()
                    .contains("send a shorter reply"),
                "{program}"
            );
            let block = last_block(&rig);
            assert_eq!(block["body"], "Whole.", "{program}");
            // The turn carries what the cut reply cost. Codex reports no usage for a turn that failed.
            let tokens: u32 = block["attrs"]["tokens-out"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap();
            assert_eq!(tokens > 100, program != "codex", "{program}: {block}");
        }
        rig.model(program).will(vec![Step::TooLong; 20]);
        rig.one_turn(program, "Third.", &[])
            .exits(5)
            .says("a model with a larger context");
        assert_eq!(last_block(&rig)["type"], "note", "{program}");
    }
}

#[test]
fn a_claude_that_lacks_structured_output_goes_by_the_prompt() {
    let world = World::new();
    let here = world.machine("older");
    let lines = r#"case "$*" in *--json-schema*) echo "error: unknown option '--json-schema'" >&2; exit 1 ;; esac
        printf '%s\n' '{"is_error":false,"result":"MOVE: decide\nCron."}'"#;
    world.script("bin/claude", lines);
    here.ok(&["init", "t", "peer", "claude"]);
    here.ok(&["post", "t", "peer", "A queue."]);
    here.ok(&["attend", "t", "claude"]);
    assert_eq!(here.each("t", "body"), ["A queue.", "Cron."]);
}

#[test]
fn claude_gives_a_whole_move_or_none() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let cut = Step::CutMove(r#"{"move": "decide", "text": "The first ha"#);
    rig.claude.will([cut.clone(), play("decide", "Whole.")]);
    rig.one_turn("claude", "Queue or cron?", &[]).exits(0);
    rig.machine.ok(&["post", "t", "peer", "Again?", "--reopen"]);
    let in_words = [cut.clone(), say("lf.")];
    for (steps, cause) in [
        (vec![cut; 20], "cut off"),
        ([in_words.clone(), in_words].concat(), "cut off"),
        (
            vec![Step::Cut("Well", Ending::Filter); 3],
            "the model refused",
        ),
    ] {
        rig.claude.will(steps);
        rig.machine
            .run(&["attend", "t", "claude"])
            .exits(5)
            .says(cause);
    }
    assert_eq!(
        rig.machine.each("t", "type"),
        ["msg", "decision", "msg", "note", "note", "note"]
    );
    assert_eq!(rig.machine.each("t", "body")[1], "Whole.");
}

#[test]
fn the_cursor_codes_of_ollama_run_are_not_signed() {
    require_isolation();
    let words = "Cron is enough while every nightly export finishes within the hour. ".repeat(4);
    let reply = format!("MOVE: decide\n{words}");
    let port = http::serve(move |request| {
        let mut body = String::new();
        if request.head.starts_with("POST /api/generate ") {
            for c in reply.chars() {
                body += &format!("{}\n", json!({"response": c}));
            }
        }
        (
            200,
            String::new(),
            format!("{body}{}", json!({"done": true})),
        )
    });
    let world = World::new();
    let here = world
        .machine("here")
        .with("OLLAMA_HOST", &format!("127.0.0.1:{port}"));
    let ollama = project_file("target/real/ollama/bin/ollama");
    here.tool(text(&ollama), &["run", "scripted", "Hello."])
        .exits(0)
        .prints("\x1b[K");
    here.ok(&["init", "t", "peer", "b"]);
    here.ok(&["post", "t", "peer", "A queue."]);
    let agent = format!("cmd:'{}' run scripted", text(&ollama));
    here.ok(&["attend", "t", "b", "--agent", &agent]);
    let signed = here.each("t", "body").pop().unwrap();
    assert!(
        signed.split_whitespace().eq(words.split_whitespace()),
        "{signed:?}"
    );
}
