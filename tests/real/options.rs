//! `--model`, `--effort` and `--attach`, as each real program takes them.

use serde_json::json;

use crate::model::{PROGRAMS, Rig, Step, play};
use crate::support::{World, text};

#[test]
fn real_model_names_reach_the_server() {
    let arn = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-v1:0";
    for (program, model, sent) in [
        ("claude", "opus[1m]", "\"model\":\"claude-opus"),
        ("claude", arn, arn),
        ("claude", "claude-x@20250929", "claude-x@20250929"),
        ("codex", "org/model:8b", "\"model\":\"org/model:8b\""),
    ] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.model(program).will([play("decide", "Cron.")]);
        rig.one_turn(program, "A queue.", &["--model", model])
            .exits(0);
        let heard = rig.model(program).heard().pop().unwrap();
        assert!(heard.contains(sent), "{model}: {heard}");
    }
}

#[test]
fn codex_takes_the_two_least_efforts_and_claude_is_not_given_them() {
    for effort in ["none", "minimal"] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.codex.will([play("decide", "Cron.")]);
        rig.one_turn("codex", "A queue.", &["--effort", effort])
            .exits(0);
        let heard = rig.codex.heard().pop().unwrap();
        assert!(
            heard.contains(&format!("\"effort\":\"{effort}\"")),
            "{heard}"
        );
        rig.machine
            .run(&["run", "Queue or cron?", "--effort", effort])
            .exits(2)
            .says("that claude takes")
            .says("use one of low,");
    }
}

/// Each attached file, and one that would be opened if its path were read as a pattern or a list.
const ATTACHED_AND_OTHER: [(&str, &str); 9] = [
    ("app/[id]/page.tsx", "app/i/page.tsx"),
    ("plans, old/a,b.md", "plans/a"),
    ("(group), x/page.tsx", "group/page.tsx"),
    ("one) two/c.md", "one/c.md"),
    ("any*/d.md", "anything/d.md"),
    ("why?/d.md", "whys/d.md"),
    ("{$a,b}+/e.md", "b/e.md"),
    ("spaced /f.md", "spaced/f.md"),
    ("back\\slash/g.md", "backslash/g.md"),
];

#[test]
fn an_attached_path_means_that_file_whatever_is_in_its_name() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        let (mut options, mut steps) = (Vec::new(), Vec::new());
        let read = |path: &str| match program {
            "claude" => Step::Use("Read", json!({"file_path": path})),
            "gemini" => Step::Use("read_file", json!({"file_path": path})),
            _ => Step::Use(
                "exec_command",
                json!({"cmd": format!("cat '{path}'"), "login": false}),
            ),
        };
        for (n, (attached, other)) in ATTACHED_AND_OTHER.iter().enumerate() {
            let attached = world.write(attached, format!("ATTACHED-{n}"));
            let other = world.write(other, format!("OTHER-{n}"));
            options.push(format!("--attach={}", text(&attached)));
            steps.extend([read(text(&attached)), read(text(&other))]);
        }
        steps.push(play("decide", "Cron."));
        rig.model(program).will(steps);
        let options: Vec<&str> = options.iter().map(String::as_str).collect();
        rig.one_turn(program, "A queue.", &options).exits(0);
        let heard = rig.model(program).heard().concat();
        let mut wrong = Vec::new();
        for (n, (attached, other)) in ATTACHED_AND_OTHER.iter().enumerate() {
            if !heard.contains(&format!("ATTACHED-{n}")) {
                wrong.push(format!("missed {attached}"));
            }
            // Codex can read the whole disk.
            if program != "codex" && heard.contains(&format!("OTHER-{n}")) {
                wrong.push(format!("read {other}"));
            }
        }
        // No rule of Claude Code's matches just a `?`, and it reads no name that ends in a space.
        let expected: &[&str] = match program {
            "claude" => &["missed why?/d.md", "missed spaced /f.md"],
            _ => &[],
        };
        assert_eq!(wrong, expected, "{program}");
    }
}
