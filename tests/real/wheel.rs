//! The wheel that maturin built, installed where there is no Rust.

use std::fs;
use std::path::PathBuf;

use crate::model::{Rig, play};
use crate::remotes::whole_debate;
use crate::support::{Machine, World, project_file, text};

fn wheel() -> PathBuf {
    let wheels =
        fs::read_dir(project_file("target/wheels")).expect("tests/real/run builds the wheel");
    let wheels: Vec<PathBuf> = wheels.map(|file| file.unwrap().path()).collect();
    assert_eq!(wheels.len(), 1, "{wheels:?}");
    wheels[0].clone()
}

fn python_tool(name: &str) -> String {
    text(&project_file(&format!("target/real/python/bin/{name}"))).to_owned()
}

/// The machine finds `debate` in `folder`. Its PATH has only that, and the tools that a user must have.
fn with_installed(world: &World, machine: &Machine, folder: &str) -> Machine {
    let folders = [world.path(folder), world.path("bin")];
    let path = std::env::join_paths(folders).unwrap();
    for tool in ["cargo", "rustc"] {
        assert!(which::which_in(tool, Some(&path), &machine.dir).is_err());
    }
    Machine {
        program: "debate".into(),
        ..machine.with("PATH", path.to_str().unwrap())
    }
}

#[test]
fn a_pip_install_and_a_uv_install_hold_a_debate() {
    let (world, wheel) = (World::new(), wheel());
    let (python, wheel) = (python_tool("python"), text(&wheel));
    assert!(wheel.contains("-py3-none-manylinux"), "{wheel}");
    let (a, b) = (world.machine("a"), world.machine("b"));
    a.tool(&python, &["-m", "venv", "venv"]).exits(0);
    let a = with_installed(&world, &a, "a/venv/bin");
    a.tool("pip", &["install", "--no-index", wheel]).exits(0);
    let b = with_installed(&world, &b, "b/.local/bin");
    b.tool(
        &python_tool("uv"),
        &["tool", "install", "--offline", "--python", &python, wheel],
    )
    .exits(0);

    let remote = world.remote("remote.git");
    for machine in [&a, &b] {
        machine
            .run(&["--version"])
            .prints(env!("CARGO_PKG_VERSION"));
        machine.ok(&["remote", text(&remote)]);
    }
    a.ok(&["hooks", "install", text(&remote)]);
    whole_debate(&a, &b);
    b.run(&["skill", "install"]).exits(0).prints("SKILL.md");
}

#[test]
fn a_pip_install_runs_a_debate_between_real_programs() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    rig.machine
        .tool(&python_tool("python"), &["-m", "venv", "venv"])
        .exits(0);
    let here = with_installed(&world, &rig.machine, "here/venv/bin");
    here.tool("pip", &["install", "--no-index", text(&wheel())])
        .exits(0);
    for program in ["node", "claude", "codex"] {
        let link = world.path("bin").join(program);
        std::os::unix::fs::symlink(which::which(program).unwrap(), link).unwrap();
    }
    rig.claude
        .will([play("post", "A queue."), play("summarize", "Cron.")]);
    rig.codex.will([play("post", "Cron."), play("accept", "")]);
    here.run(&["run", "Queue or cron?", "--topic=t", "--mode=free"])
        .exits(0)
        .prints("_Reviewed and accepted by codex._");
    here.run(&["verify", "t"]).exits(0).prints("valid");
}
