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
    example("examples/lasting-review.sh")
        .prints("Blocked by 3 findings")
        .prints("Out of date: the work tree has changed")
        .prints("**Since revision 1:** 1 fixed (3.1), 2 still there (3.2, 4.2), none new.")
        .prints("**Dismissed by alice:**")
        .prints("**Verdict:** Nothing blocks this change");
    example("examples/panel.sh")
        .prints("3.1 (ops, in its role, major)")
        .says("converged (consensus)")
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
}

#[test]
fn the_help_is_short_and_says_where_the_rest_is() {
    let world = World::new();
    let here = world.machine("here");
    let is_a_command = |line: &&str| line.starts_with("  ") && !line.starts_with("  debate ");
    let short = here.ok(&["--help"]);
    assert_eq!(short.lines().filter(is_a_command).count(), 15, "{short}");
    assert!(short.contains("`debate help` lists all commands"));
    here.run(&[]).exits(2).says("Start here:");
    here.run(&["help"])
        .exits(0)
        .prints("Check and recover:\n  verify")
        .prints("  speak ")
        .prints("Exit codes:");
    let short = here.with("COLUMNS", "80").ok(&["run", "-h"]);
    assert!(
        short.lines().count() <= 24 && short.contains("--diff"),
        "{short}"
    );
    here.run(&["run", "--help"])
        .exits(0)
        .prints("--call-timeout")
        .prints("Examples:");
}

#[test]
fn doc_and_points_take_the_newest_debate_unless_a_gate_depends_on_it() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["doc"]).exits(2).says("there is no debate");
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    here.speak(
        "a",
        serde_json::json!({"move": "post", "points": [{"severity": "major", "title": "Slow"}]}),
    )
    .exits(0);
    here.run(&["points"])
        .exits(0)
        .prints("Slow")
        .says("the newest debate, t");
    crate::support::deciding::decide(&here, "u", "Use cron.", &[]);
    assert_eq!(here.ok(&["doc"]), here.ok(&["doc", "u"]));
    here.run(&["doc", "--fail-on=major"])
        .exits(2)
        .says("needs a topic");
}
