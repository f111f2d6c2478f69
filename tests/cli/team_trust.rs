//! Trust lists in a team where two machines each have a `claude`.

use std::fs;
use std::path::Path;

use crate::support::{Machine, World, text};

fn cloned(world: &World, name: &str, origin: &Path) -> Machine {
    let machine = world.machine(name);
    machine.git(&["clone", "--quiet", text(origin), "project"]);
    machine.at(&machine.home.join("project"))
}

#[test]
fn adding_a_teammates_key_keeps_ones_own_history_valid() {
    let world = World::new();
    let (mine, hers) = (world.machine("mine"), world.machine("hers"));
    mine.ok(&["init", "t", "claude", "codex"]);
    mine.ok(&["key", "rotate", "t", "claude"]);
    mine.ok(&["post", "t", "claude", "Cron."]);
    let key = world.write("hers.pub", hers.ok(&["key", "show", "claude"]));
    mine.run(&["trust", "add", "claude", text(&key)])
        .exits(0)
        .says("its own key for claude")
        .says("listed too");
    assert_eq!(mine.json(&["trust", "list"]).as_array().unwrap().len(), 3);
    mine.ok(&["verify", "t", "--trusted"]);
    mine.ok(&["init", "u", "claude", "codex"]);
}

#[test]
fn a_fresh_clone_has_the_teams_debates_and_its_trust_list() {
    let world = World::new();
    let origin = world.stock_remote("origin.git");
    let mine = cloned(&world, "mine", &origin);
    mine.ok(&["config", "--project", "trust", "keys/signers"]);
    let key = mine.ok(&["key", "show", "claude"]);
    mine.feed(
        &["trust", "add", "claude", "-", "--project"],
        key.as_bytes(),
    )
    .exits(0)
    .says("has a debate.toml")
    .says("shared through");
    mine.git(&["add", "."]);
    mine.git(&["commit", "--quiet", "-m", "Debate here"]);
    assert_eq!(
        mine.git(&["ls-files"]).lines().collect::<Vec<_>>(),
        ["debate.toml", "keys/signers"]
    );
    mine.git(&["push", "--quiet", "origin", "HEAD"]);
    mine.ok(&["init", "t", "claude", "codex"]);
    mine.ok(&["post", "t", "claude", "Cron."]);

    let hers = cloned(&world, "hers", &origin);
    assert_eq!(
        hers.at(&hers.dir.join("keys")).each("t", "trust"),
        ["trusted"]
    );
    assert_eq!(hers.json(&["trust", "list"])[0]["project"], true);
    assert_eq!(hers.at(&hers.home).ok(&["trust", "list"]), "");
    let elsewhere = hers.with("AGENT_DEBATE_DIR", text(&hers.home.join("other")));
    assert_eq!(elsewhere.ok(&["trust", "list"]), "");

    // The team's list never makes her own history fail, and what it would refuse stays with her.
    hers.run(&["init", "u", "claude", "codex"])
        .exits(2)
        .says("teammates would refuse");
    hers.ok(&["init", "u", "claude", "codex", "--local"]);
    hers.ok(&["post", "u", "claude", "A queue."]);
    hers.ok(&["verify", "u"]);
    hers.git(&[
        "-C",
        ".debate/repo.git",
        "push",
        "--quiet",
        text(&origin),
        "debate/u",
    ]);
    mine.run(&["verify", "u"]).exits(4).says("trust list");
    let key = hers.ok(&["key", "show", "claude"]);
    mine.feed(
        &["trust", "add", "claude", "-", "--project"],
        key.as_bytes(),
    )
    .exits(0);
    mine.ok(&["verify", "u", "--trusted"]);
}

#[test]
fn a_projects_settings_reach_nothing_outside_it() {
    let world = World::new();
    let here = cloned(&world, "here", &world.stock_remote("origin.git"));
    let outside = world.write("here/secret", "Not a key.");
    std::os::unix::fs::symlink(&outside, here.dir.join("link")).unwrap();
    std::os::unix::fs::symlink(&here.home, here.dir.join("folder")).unwrap();
    let paths = [
        "../secret",
        text(&outside),
        "link",
        "folder/secret",
        "folder/new",
        ".git/config",
    ];
    let lines = paths.map(|path| (format!("trust = {path:?}"), "within the project"));
    let others = [
        ("user = \"mallory\"", "who you are"),
        ("trsut = \"x\"", "unknown setting `trsut`"),
    ];
    for (line, says) in lines
        .into_iter()
        .chain(others.map(|(line, says)| (line.to_owned(), says)))
    {
        fs::write(here.dir.join("debate.toml"), format!("# Ours.\n{line}\n")).unwrap();
        here.run(&["list"])
            .exits(2)
            .says("debate.toml, line 2: ")
            .says(says);
    }
    fs::write(here.dir.join("debate.toml"), "trust = \"gone\"\n").unwrap();
    here.run(&["list"])
        .exits(2)
        .says("debate.toml names that trust list");
}
