//! The plugin and the Gemini extension, each installed by its program from a repository of these files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::model::{Rig, Step, play, say};
use crate::support::{DEBATE, World, project_file, text};

/// The address that users would give. The machine's git takes it to mean the local repository.
const ADDRESS: &str = "https://git.invalid/team/debate.git";
const DESCRIPTION: &str = "Argue a question with another agent";
const BODY: &str = "A debate is a signed, permanent, shared history.";

/// A machine with `debate` on its PATH, and a debate in which `program` is to open.
fn rig(world: &World, program: &str) -> Rig {
    let mut rig = Rig::new(world, "here");
    let folder = Path::new(DEBATE).parent().unwrap();
    let path = format!("{}:{}", text(folder), std::env::var("PATH").unwrap());
    rig.machine = rig.machine.with("PATH", &path);
    let rewrite = format!("url.file://{}.insteadOf", text(&repository(world)));
    rig.machine.git(&["config", "--global", &rewrite, ADDRESS]);
    rig.machine
        .ok(&["init", "t", program, "peer", "Queue or cron?"]);
    rig
}

/// The tracked files as they are now, since this checkout may be shallow or hold changes.
fn repository(world: &World) -> PathBuf {
    let (author, copy) = (world.machine("author"), world.path("repository"));
    let listing = ["-c", "safe.directory=*", "ls-files", "-z"];
    let files = author.at(&project_file("")).git(&listing);
    for file in files.split_terminator('\0') {
        world.write(
            &format!("repository/{file}"),
            fs::read(project_file(file)).unwrap(),
        );
    }
    let author = author.at(&copy);
    author.git(&["init", "--quiet"]);
    author.git(&["add", "--all"]);
    author.git(&["commit", "--quiet", "--message=Sources"]);
    copy
}

/// A seat that the tool calls must not be able to speak for another through the installed server.
fn assert_a_seat_has_no_server(rig: &Rig, program: &str) {
    rig.model(program).will([play("decide", "Cron.")]);
    rig.one_turn(program, "A queue.", &[]).exits(0);
    let heard = rig.model(program).heard().concat();
    assert!(
        heard.contains("A queue.") && !heard.contains("debate_speak"),
        "{heard}"
    );
}

#[test]
fn claude_installs_the_plugin_reads_the_skill_and_speaks() {
    let world = World::new();
    let rig = rig(&world, "claude");
    let claude = |args: &[&str]| rig.machine.tool("claude", args).exits(0);
    claude(&[
        "plugin",
        "validate",
        "--strict",
        text(&world.path("repository")),
    ]);
    claude(&["plugin", "marketplace", "add", ADDRESS]);
    claude(&["plugin", "install", "debate@git-debate"]);
    fs::remove_dir_all(world.path("repository")).unwrap();

    let opening = json!({"topic": "t", "name": "claude", "move": "post", "text": "By plugin."});
    rig.claude.will([
        Step::Use("Skill", json!({"skill": "debate:debate"})),
        Step::Use("mcp__plugin_debate_debate__debate_speak", opening),
        say("Done."),
    ]);
    claude(&[
        "-p",
        "Take your turn.",
        "--allowedTools",
        "Skill,mcp__plugin_debate_debate",
    ]);
    let heard = rig.claude.heard();
    assert!(heard[0].contains(DESCRIPTION), "{}", heard[0]);
    assert!(heard.concat().contains(BODY));
    assert_eq!(rig.machine.each("t", "body"), ["By plugin."]);
    assert_a_seat_has_no_server(&rig, "claude");
}

#[test]
fn codex_installs_the_same_plugin_sees_the_skill_and_speaks() {
    let world = World::new();
    let rig = rig(&world, "codex");
    let settings = fs::read_to_string(world.path("here/.codex/config.toml")).unwrap();
    world.write(
        "here/.codex/config.toml",
        settings.replace("plugins = false", "plugins = true"),
    );
    let codex = |args: &[&str]| rig.machine.tool("codex", args).exits(0);
    codex(&["plugin", "marketplace", "add", ADDRESS]);
    codex(&["plugin", "add", "debate@git-debate"]);
    fs::remove_dir_all(world.path("repository")).unwrap();

    let opening = json!({"topic": "t", "name": "codex", "move": "post", "text": "By plugin."});
    let call = json!({
        "type": "function_call", "call_id": "speak", "namespace": "mcp__debate", "name": "debate_speak",
        "arguments": opening.to_string(),
    });
    rig.codex.will([Step::Item(call), say("Done.")]);
    codex(&["exec", "--skip-git-repo-check", "Take your turn."]);
    let heard = rig.codex.heard();
    assert!(heard[0].contains("debate/SKILL.md"), "{}", heard[0]);
    assert_eq!(rig.machine.each("t", "body"), ["By plugin."]);
    assert_a_seat_has_no_server(&rig, "codex");
}

#[test]
fn gemini_installs_the_extension_reads_the_skill_and_speaks() {
    let world = World::new();
    let rig = rig(&world, "gemini");
    let gemini = |args: &[&str]| rig.machine.tool("gemini", args).exits(0);
    gemini(&["extensions", "install", ADDRESS, "--consent"]);
    fs::remove_dir_all(world.path("repository")).unwrap();

    let opening = json!({
        "topic": "t", "name": "gemini", "move": "post", "text": "By extension.",
        "wait_for_previous": true,
    });
    rig.gemini.will([
        Step::Use("activate_skill", json!({"name": "debate"})),
        Step::Use("mcp_debate_debate_speak", opening),
        say("Done."),
    ]);
    gemini(&["--approval-mode", "yolo", "-p", "Take your turn."]);
    let heard = rig.gemini.heard();
    assert!(heard[0].contains(DESCRIPTION), "{}", heard[0]);
    assert!(heard.concat().contains(BODY));
    assert_eq!(rig.machine.each("t", "body"), ["By extension."]);
    assert_a_seat_has_no_server(&rig, "gemini");
}
