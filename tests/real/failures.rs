//! What each real program says when its server or its login fails, and what is made of that.

use serde_json::json;

use crate::model::{PROGRAMS, Rig, Step, play};
use crate::support::World;
use crate::support::terminal::Terminal;

#[test]
fn a_servers_error_is_waited_out() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        let failures = [500, 502, 503, 529].map(|status| Step::Fail(status, "Oops."));
        rig.model(program)
            .will(failures.into_iter().chain([play("decide", "Cron.")]));
        rig.one_turn(program, "A queue.", &["--retries=4"])
            .exits(0)
            .says("a server error");
        assert_eq!(rig.machine.each("t", "body"), ["A queue.", "Cron."]);
    }
}

#[test]
fn the_pause_is_as_long_as_the_server_asks() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.model(program).will([
            Step::Fail(503, "Please retry in 0.75s."),
            play("decide", "Cron."),
        ]);
        rig.one_turn(program, "A queue.", &[])
            .exits(0)
            .says("tried again in 0.75 s");
    }
}

#[test]
fn gemini_does_not_take_the_prompt_for_an_answer_about_its_login() {
    let world = World::new();
    let mut rig = Rig::new(&world, "here");
    // It asks only where it expects a desktop.
    rig.machine = rig.machine.with("DISPLAY", "none");
    let settings = json!({
        "security": {"auth": {"selectedType": "oauth-personal"}},
        "privacy": {"usageStatisticsEnabled": false},
    });
    world.write("here/.gemini/settings.json", settings.to_string());
    rig.one_turn("gemini", "A queue.", &[])
        .exits(5)
        .says("log in with `gemini`");
    assert_eq!(rig.machine.each("t", "type"), ["msg", "note"]);
}

#[test]
fn other_prose_in_place_of_geminis_json_is_shown_and_never_signed() {
    for status in [0, 1] {
        let world = World::new();
        let here = world.machine("here");
        let lines = format!("echo Loaded settings. >&2; echo Accept the new terms.; exit {status}");
        world.script("bin/gemini", &lines);
        here.ok(&["init", "t", "gemini", "peer"]);
        here.run(&["attend", "t", "gemini"])
            .exits(5)
            .says("Accept the new terms.");
        assert_eq!(here.each("t", "type"), ["note"]);
    }
}

#[test]
fn a_reply_that_gemini_stops_as_a_loop_is_never_signed() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let looping = Step::Loop("Cron is what we should use, and the reason is this. ");
    rig.gemini.will(vec![looping; 16]);
    rig.one_turn("gemini", "A queue.", &[])
        .exits(5)
        .says("kept repeating itself");
    // On a terminal its output is streamed, and the warning has another shape.
    Terminal::start(&rig.machine, &["attend", "t", "gemini"])
        .sees("kept repeating itself")
        .sees("Choose 1 to 4")
        .types("4")
        .exits(5);
    let kinds = rig.machine.each("t", "type");
    assert!(kinds[1..].iter().all(|kind| kind == "note"), "{kinds:?}");
}
