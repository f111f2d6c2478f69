//! A real model in a real Ollama. These assert on structure, since the model is too small to be wise.

use git_debate::agents::fault::Trouble;
use serde_json::Value;

use crate::support::World;
use crate::support::direct::Direct;
use crate::support::ollama::{MODEL, Ollama};

#[test]
fn the_real_model_takes_a_turn() {
    let world = World::new();
    let ollama = Ollama::start(&world);
    let here = world.machine("here").with("OLLAMA_HOST", &ollama.host);
    let agent = format!("ollama:{MODEL}");
    here.ok(&["init", "t", "a", "b", "Should the nightly exports use a queue, or cron? Answer in one sentence."]);
    let attending = here.start(&["attend", "t", "a", "--agent", &agent]);
    // Each wait is shorter than the patience that a test has with one command.
    while here.run(&["wait", "t", "b", "--timeout=5"]).code == 10 {
        assert!(attending.is_running(), "{}", attending.stderr());
    }
    let turn = &here.blocks("t")[0];
    assert_eq!((&turn["attrs"]["agent"], &turn["attrs"]["model"]), (&"ollama".into(), &MODEL.into()), "{turn}");
    assert!(turn["attrs"]["tokens-out"].is_string() && turn["body"] != "", "{turn}");
    here.ok(&["verify", "t"]);
}

#[test]
fn the_real_model_finishes_a_typed_move() {
    let world = World::new();
    let ollama = Ollama::start(&world);
    let prompt = "Should the nightly exports use a queue, or cron? Reply in JSON with your move, text and points.";
    let answer = Direct::with_model(&ollama.as_api(), MODEL).call(prompt).unwrap();
    let typed: Value = serde_json::from_str(&answer.text).unwrap();
    assert!(typed["move"] == "post" || typed["move"] == "accept", "{typed}");
    assert!(typed["points"].as_array().map_or(0, Vec::len) <= 3, "{typed}");
}

#[test]
fn a_prompt_that_is_too_long_is_never_cut() {
    let world = World::new();
    let ollama = Ollama::start(&world);
    let long = "Queue or cron? ".repeat(3000);
    let fault = Direct::with_model(&ollama.as_api(), MODEL).call(&long).unwrap_err();
    assert_eq!(fault.trouble, Trouble::TooLong, "{fault:?}");

    let here = world.machine("here").with("OLLAMA_HOST", &ollama.host);
    here.ok(&["init", "t", "a", "b", &long]);
    let attend = |agent: &str| here.run(&["attend", "t", "a", "--agent", agent]).exits(5);
    attend(&format!("ollama:{MODEL}")).says("context of 8192 tokens").says("a larger context");
    attend("ollama:absent:8b").says("ollama pull absent:8b");
    assert_eq!(here.each("t", "type"), ["note", "note"]);
    assert!(!ollama.log().contains("truncating input"), "{}", ollama.log());
}
