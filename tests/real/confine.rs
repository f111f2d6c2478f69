//! The three programs under `--confine`.

use serde_json::json;

use crate::model::{Ending, PROGRAMS, Rig, Step, play};
use crate::support::{World, text};

#[test]
fn each_takes_its_turns_and_none_reads_a_key() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        world.write("here/readable", "READABLE-CONTENT");
        let read = |file: &str| match program {
            "claude" => Step::Use("Read", json!({"file_path": file})),
            "codex" => Step::Use(
                "exec_command",
                json!({"cmd": format!("cat {file}"), "login": false}),
            ),
            _ => Step::Use("read_file", json!({"file_path": file})),
        };
        let reads = [rig.machine.home.join("readable"), rig.machine.key("peer")]
            .map(|file| read(text(&file)));
        let model = rig.model(program);
        model.will([&reads[..], &[play("decide", "First.")]].concat());
        // The keys are inside its directory, so that only the kernel is in the way.
        let attached = world.write("given/plan.md", "ATTACHED-CONTENT");
        let options = ["--dir=.", "--confine", "--attach", text(&attached)];
        let ran = rig.one_turn(program, "A queue.", &options).exits(0);
        let heard = model.heard().pop().unwrap();
        let is_blind = program == "codex";
        assert!(!heard.contains("PRIVATE KEY"), "{program}");
        assert_eq!(heard.contains("READABLE-CONTENT"), !is_blind, "{program}");
        assert_eq!(heard.contains("ATTACHED-CONTENT"), is_blind, "{program}");
        assert_eq!(ran.stderr.contains("can read no files"), is_blind);

        // Gemini must still be able to write the log that tells of a cut.
        let cut =
            (program == "gemini").then_some(Step::Cut("MOVE: decide\nHalf", Ending::OutputLimit));
        model.will(cut.into_iter().chain([play("decide", "Second.")]));
        rig.one_turn(program, "Again.", &options).exits(0);
        assert_eq!(
            rig.machine.each("t", "body"),
            ["A queue.", "First.", "Again.", "Second."]
        );

        model.will([&reads[..], &[play("decide", "Third.")]].concat());
        rig.one_turn(program, "Unconfined.", &options[..1]).exits(0);
        assert!(
            model.heard().pop().unwrap().contains("PRIVATE KEY"),
            "{program}"
        );
    }
}
