//! What ships beside the commands: the examples, the skill, the plugins, completions and man pages.

use std::fs;

use crate::support::{DEBATE, World, project_file, text};

#[test]
fn the_examples_run() {
    let world = World::new();
    let example = |name: &str| {
        world
            .machine("here")
            .with("DEBATE", DEBATE)
            .tool(text(&project_file(name)), &[])
            .exits(0)
            .prints("scripted")
    };
    example("examples/two-machines.sh")
        .prints("codex objection")
        .prints("_Reviewed and accepted by codex._");
    example("examples/lasting-decision.sh")
        .prints("approved by alice")
        .prints("-scheduler.md:status: superseded by two-hosts")
        .prints("-two-hosts.md:status: accepted");
    example("examples/modes.sh")
        .prints("## Rulings")
        .prints("  - Agreement:");
    example("examples/panel.sh")
        .prints("3.1 (ops, in its role, major)")
        .prints("converged (consensus)")
        .prints("scheduler: signed: block 3, post");
}

#[test]
fn the_skill_installs_for_all_three_programs_and_spares_other_files() {
    let world = World::new();
    let here = world.machine("here");
    for _ in 0..2 {
        here.run(&["skill", "install"])
            .exits(0)
            .prints(".claude/skills/debate/SKILL.md")
            .prints(".agents/skills/debate/SKILL.md");
    }
    assert!(
        fs::read_to_string(here.home.join(".agents/skills/debate/SKILL.md"))
            .unwrap()
            .starts_with("---\nname: debate\ndescription: ")
    );
    let other = world.write("here/.claude/skills/other/SKILL.md", "mine");
    here.ok(&["skill", "uninstall"]);
    assert!(
        other.exists()
            && !here.home.join(".claude/skills/debate").exists()
            && !here.home.join(".agents").exists()
    );
    let own = world.write("project/.agents/skills/debate/SKILL.md", "mine");
    here.at(&world.path("project"))
        .run(&["skill", "install", "--project"])
        .exits(2)
        .says("never overwritten");
    here.at(&world.path("project"))
        .ok(&["skill", "uninstall", "--project"]);
    assert_eq!(fs::read_to_string(own).unwrap(), "mine");
}

#[test]
fn the_plugin_and_the_extension_have_this_version_and_one_server() {
    let read = |name: &str| -> serde_json::Value {
        serde_json::from_slice(&fs::read(project_file(name)).unwrap()).unwrap()
    };
    let plugin = &read(".claude-plugin/marketplace.json")["plugins"][0];
    let extension = read("gemini-extension.json");
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    for field in ["name", "version", "description", "mcpServers"] {
        assert_eq!(plugin[field], extension[field], "{field}");
    }
}

#[test]
fn completions_know_commands_flags_and_topics() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "Queue or cron", "a", "b"]);
    here.run(&["completions", "bash"]).prints("DEBATE_COMPLETE");
    let complete = |words: &[&str]| {
        here.with("DEBATE_COMPLETE", "fish")
            .run(&[&["--", "debate"], words].concat())
    };
    complete(&["summ"]).prints("summarize");
    complete(&["log", "qu"]).prints("queue-or-cron");
    complete(&["key", "rotate", "qu"]).prints("queue-or-cron");
    complete(&["wait", "t", "a", "--ti"]).prints("--timeout");
}

#[test]
fn man_pages_hold_options_and_examples() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["man", "--dir", "man1"]);
    let page = fs::read_to_string(here.home.join("man1/debate-hooks-install.1")).unwrap();
    assert!(
        page.contains("\\-\\-trust") && page.contains("/srv/debates.git"),
        "{page}"
    );
    here.run(&["--help"])
        .exits(0)
        .prints("Check and recover:\n  verify");
    here.run(&[]).exits(2).says("Take part:");
}
