//! The real programs, with typed moves: in a whole debate, against the published schema, and through MCP.

use serde_json::{Value, json};

use crate::model::{PROGRAMS, Rig, Step, say};
use crate::support::{DEBATE, Machine, Running, World, project, text};

/// Gives every field that `typed` leaves out the empty value that a strict API would make a model send.
fn in_full(typed: &Value, schema: &Value) -> Value {
    match typed {
        Value::Null if schema["type"] == "array" => json!([]),
        Value::Array(items) => items
            .iter()
            .map(|item| in_full(item, &schema["items"]))
            .collect(),
        Value::Object(_) => {
            let fields = schema["properties"].as_object().unwrap();
            Value::Object(
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), in_full(&typed[name], field)))
                    .collect(),
            )
        }
        _ => typed.clone(),
    }
}

fn published_schema(machine: &Machine, mode: &str) -> Value {
    machine
        .run(&["schema", "move", "--mode", mode])
        .exits(0)
        .json()
}

/// The tool fills in `seen` itself, and asks for no proof that it would not run.
fn as_agents_get_it(mut schema: Value) -> Value {
    for (place, field) in [
        ("", "seen"),
        ("/properties/points/items", "proof"),
        ("/properties/replies/items", "proof"),
    ] {
        let object = schema.pointer_mut(place).unwrap();
        object["properties"]
            .as_object_mut()
            .unwrap()
            .shift_remove(field);
        object["required"]
            .as_array_mut()
            .unwrap()
            .retain(|name| name != field);
    }
    schema
}

/// The schema in each request that a program's model has had.
fn schemas_heard(rig: &Rig, program: &str) -> Vec<Value> {
    let schema = |request: Value| match program {
        "claude" => {
            let mut tools = request["tools"].as_array().into_iter().flatten();
            tools
                .find(|tool| tool["name"] == "StructuredOutput")
                .map_or(Value::Null, |tool| tool["input_schema"].clone())
        }
        "codex" => request["text"]["format"]["schema"].clone(),
        _ => request["generationConfig"]["responseJsonSchema"].clone(),
    };
    rig.model(program)
        .heard()
        .iter()
        .map(|request| schema(serde_json::from_str(request).unwrap()))
        .collect()
}

fn raising(title: &str) -> Value {
    json!([{"severity": "major", "title": title, "why": "It has happened.", "fix": "Guard against it."}])
}

fn reply(point: &str, verdict: &str) -> Value {
    json!({"point": point, "verdict": verdict, "note": (verdict == "dispute").then_some("We run one host.")})
}

/// A block's acts, a few words for each.
fn acts(block: &Value) -> String {
    let words = |act: &Value| {
        let parts =
            ["act", "point", "verdict", "title", "decision"].map(|field| act[field].as_str());
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    block["acts"]
        .as_array()
        .into_iter()
        .flatten()
        .map(words)
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn all_three_play_a_typed_debate_to_its_end() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let schema = as_agents_get_it(published_schema(&rig.machine, "deliberate"));
    let summary = json!({
        "decision": "Cron, with a lock.",
        "because": ["One host."],
        "rejected": [{"option": "A queue", "why": "One more service."}],
        "next_steps": ["Add flock."],
    });
    let scripts = [
        [
            json!({"move": "post", "position": "A queue.", "points": raising("Runs overlap")}),
            json!({"move": "post", "position": "Cron.", "replies": [reply("2.1", "agree"), reply("3.1", "dispute")]}),
            json!({"move": "summarize", "summary": summary}),
        ],
        [
            json!({"move": "post", "position": "Cron.", "points": raising("No alert"), "replies": [reply("1.1", "agree")]}),
            json!({"move": "post", "replies": [reply("3.1", "dispute")]}),
            json!({"move": "accept"}),
        ],
        [
            json!({"move": "post", "points": raising("Hosts race"), "replies": [reply("1.1", "agree"), reply("2.1", "agree")]}),
            json!({"move": "post", "position": "Cron.", "replies": [reply("3.1", "withdraw")]}),
            json!({"move": "accept", "text": "Look again at two hosts."}),
        ],
    ];
    for (program, script) in PROGRAMS.iter().zip(&scripts) {
        rig.model(program).will(
            script
                .iter()
                .map(|typed| Step::Move(in_full(typed, &schema))),
        );
    }
    let question = "Should the nightly exports use a queue, or cron with a lock?";
    let ran = rig
        .machine
        .run(&["run", question, "--topic=t", "--mode=deliberate"])
        .exits(0);
    assert!(
        !ran.stderr.contains("not recorded") && !ran.stderr.contains("asked again"),
        "{}",
        ran.stderr
    );

    let blocks = rig.machine.blocks("t");
    assert_eq!(
        blocks.iter().map(acts).collect::<Vec<_>>(),
        [
            "position; point Runs overlap",
            "position; reply 1.1 agree; point No alert",
            "reply 1.1 agree; reply 2.1 agree; point Hosts race",
            "position; reply 2.1 agree; reply 3.1 dispute",
            "reply 3.1 dispute",
            "position; reply 3.1 withdraw",
            "summary Cron, with a lock.",
            "",
            "",
        ]
    );
    for (before, block) in blocks.iter().enumerate() {
        assert!(
            block["attrs"]["seen"] == before.to_string().as_str()
                && block["attrs"]["agent"] == PROGRAMS[before % 3],
            "{block}"
        );
    }
    let points = rig.machine.json(&["points", "t"]);
    let statuses: Vec<&Value> = points["points"]
        .as_array()
        .unwrap()
        .iter()
        .map(|point| &point["status"])
        .collect();
    assert_eq!(statuses, ["agreed", "agreed", "withdrawn"]);
    assert_eq!(rig.machine.json(&["show", "t"])["outcome"], "consensus");
    rig.machine
        .run(&["doc", "t"])
        .exits(0)
        .prints("Cron, with a lock.")
        .prints("Look again at two hosts.");
    rig.machine.ok(&["verify", "t"]);

    for program in ["claude", "codex"] {
        assert_eq!(
            schemas_heard(&rig, program),
            [&schema; 3].map(Value::clone),
            "{program}"
        );
    }
    let prompts = rig.gemini.heard();
    assert!(
        prompts.len() == 3
            && prompts
                .iter()
                .all(|prompt| prompt.contains("Reply with one of these JSON objects"))
    );
}

#[test]
fn claude_and_codex_take_the_published_schema_of_every_mode() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let agreed = json!({"decision": "Cron.", "agreements": [{"point": "3.1", "what": "Lock."}]});
    for (mode, typed) in [
        ("free", json!({"move": "post", "text": "Cron."})),
        (
            "deliberate",
            json!({"move": "post", "points": raising("Overlap"), "replies": [reply("1.1", "agree")], "seen": 1}),
        ),
        (
            "code-review",
            project::citing(&[project::cite("src/a.py", 12, "lock.acquire()")]),
        ),
        ("discuss", json!({"move": "summarize", "summary": agreed})),
    ] {
        let schema = published_schema(&rig.machine, mode);
        let (typed, file) = (
            in_full(&typed, &schema),
            world.write("schema.json", schema.to_string()),
        );
        [&rig.claude, &rig.codex]
            .iter()
            .for_each(|model| model.will([Step::Move(typed.clone())]));
        let options = [
            "-p",
            "Your turn.",
            "--output-format",
            "json",
            "--json-schema",
            &schema.to_string(),
        ];
        assert_eq!(
            rig.machine.tool("claude", &options).exits(0).json()["structured_output"],
            typed,
            "{mode}"
        );
        let options = [
            "exec",
            "--skip-git-repo-check",
            "--output-schema",
            text(&file),
            "Your turn.",
        ];
        assert_eq!(
            rig.machine.tool("codex", &options).exits(0).json(),
            typed,
            "{mode}"
        );
        for program in ["claude", "codex"] {
            assert_eq!(
                schemas_heard(&rig, program),
                std::slice::from_ref(&schema),
                "{program} in {mode}"
            );
        }
    }
}

#[test]
fn codex_and_claude_speak_typed_moves_through_mcp() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    rig.machine.ok(&[
        "init",
        "t",
        "codex",
        "claude",
        "Queue or cron?",
        "--mode=deliberate",
    ]);
    rig.machine
        .tool(
            "codex",
            &["mcp", "add", "debate", "--", DEBATE, "mcp", "--as", "codex"],
        )
        .exits(0);
    rig.machine
        .tool(
            "claude",
            &[
                "mcp", "add", "-s", "user", "debate", "--", DEBATE, "mcp", "--as", "claude",
            ],
        )
        .exits(0);

    let opening = json!({"topic": "t", "move": "post", "position": "A queue.", "points": raising("Runs overlap")});
    let call = json!({
        "type": "function_call", "call_id": "speak", "namespace": "mcp__debate", "name": "debate_speak",
        "arguments": opening.to_string(),
    });
    rig.codex.will([Step::Item(call), say("Done.")]);
    let mut codex = rig
        .machine
        .command("codex", &["exec", "--json", "--skip-git-repo-check", "-"]);
    Running::start(&mut codex, b"Take your turn.")
        .finish()
        .exits(0);

    let answer = json!({"topic": "t", "move": "post", "replies": [reply("1.1", "dispute")]});
    rig.claude.will([
        Step::Use(
            "ToolSearch",
            json!({"query": "select:mcp__debate__debate_wait,mcp__debate__debate_speak"}),
        ),
        Step::Use("mcp__debate__debate_wait", json!({"topic": "t"})),
        Step::Use("mcp__debate__debate_speak", answer),
        say("Done."),
    ]);
    rig.machine
        .tool(
            "claude",
            &["-p", "Take your turn.", "--allowedTools", "mcp__debate"],
        )
        .exits(0);

    let blocks = rig.machine.blocks("t");
    assert_eq!(
        blocks.iter().map(acts).collect::<Vec<_>>(),
        ["position; point Runs overlap", "reply 1.1 dispute"]
    );
    assert_eq!(blocks[1]["attrs"]["seen"], "1");
    // A program may simplify a tool's schema before its model sees it.
    for model in [&rig.codex, &rig.claude] {
        let request = model.heard().pop().unwrap();
        assert!(
            ["\"suggestion\"", "\"duplicate\"", "\"next_steps\""]
                .iter()
                .all(|word| request.contains(word)),
            "{request}"
        );
    }
    rig.machine.ok(&["verify", "t"]);
}
