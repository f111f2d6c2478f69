//! Installing the hooks, and what they let through.

use std::fs;

use crate::support::by_hand::Clone;
use crate::support::{World, text};

#[test]
fn the_server_refuses_rewinds_deletions_and_copies_and_leaves_other_branches_alone() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.run(&["hooks", "install", text(&remote)])
        .exits(0)
        .prints("pre-receive");
    let clone = Clone::of(&world, &remote, "t").machine;
    let push = |refspec: &str| clone.try_git(&["push", "--force", "origin", refspec]);
    push("HEAD~1:refs/heads/debate/t")
        .exits(1)
        .says("`rewound`");
    push(":refs/heads/debate/t").exits(1).says("`deleted`");
    push("HEAD:refs/tags/refs/archive/debate/t").exits(0);
    push(":refs/heads/debate/t").exits(1).says("`deleted`");
    push(":refs/tags/refs/archive/debate/t").exits(0);
    push("HEAD:refs/heads/debate/copy")
        .exits(1)
        .says("`header`");
    push("HEAD:refs/archive/debate/t")
        .exits(1)
        .says("only an ended debate");
    for refspec in [
        "HEAD:refs/heads/feature",
        "HEAD~1:refs/heads/feature",
        ":refs/heads/feature",
    ] {
        push(refspec).exits(0);
    }
    a.ok(&["post", "t", "a", "Through the hook."]);

    // An administrator's removal does not pass through the hook, and frees the topic.
    a.at(&remote)
        .git(&["update-ref", "-d", "refs/heads/debate/t"]);
    world.sharing("c", &remote).ok(&["init", "t", "c", "d"]);
}

#[test]
fn a_trust_list_keeps_out_other_keys() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let list = world.write("it's a list", format!("a {}", a.ok(&["key", "show", "a"])));
    a.ok(&["hooks", "install", text(&remote), "--trust", text(&list)]);
    a.ok(&["post", "t", "a", "Listed."]);
    b.run(&["post", "t", "b", "Not listed."])
        .exits(3)
        .says("`untrusted`");
    b.run(&["sync"]).exits(3).says("--withdraw");
    b.run(&["sync", "t", "--withdraw"])
        .exits(0)
        .prints("1 block");
    assert_eq!(
        (b.blocks("t").len(), b.drafts()),
        (3, vec!["Not listed.".to_owned()])
    );
    b.run(&["init", "mine", "b", "a"]).exits(3);
    b.ok(&["sync", "mine", "--withdraw"]);
    b.run(&["post", "t", "b", "Listed soon."]).exits(3);
    fs::write(&list, format!("b {}", b.ok(&["key", "show", "b"]))).unwrap();
    b.ok(&["sync"]);
    assert_eq!(a.blocks("t").len(), 4);
}

#[test]
fn without_the_binary_only_debate_pushes_are_refused() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let moved = crate::support::Machine {
        program: world.path("debate-copy"),
        ..a.clone()
    };
    a.tool("cp", &[text(&a.program), text(&moved.program)])
        .exits(0);
    moved.ok(&["hooks", "install", text(&remote)]);
    fs::remove_file(&moved.program).unwrap();
    a.run(&["post", "t", "a", "x"])
        .exits(3)
        .says("the debate program is missing");
    Clone::of(&world, &remote, "t")
        .machine
        .git(&["push", "origin", "HEAD:refs/heads/main"]);
}

#[test]
fn an_existing_hook_runs_throughout_and_comes_back_byte_for_byte() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.at(&remote)
        .git(&["config", "core.hooksPath", text(&world.path("own-hooks"))]);
    let log = world.path("log");
    let hook = world.script(
        "own-hooks/pre-receive",
        &format!(
            "[ \"${{0##*/}}\" = pre-receive ] && [ -e \"${{0%/*}}/helper\" ] && cat >> {}",
            text(&log)
        ),
    );
    world.write("own-hooks/helper", "");
    let original = fs::read(&hook).unwrap();
    for (index, verb) in ["install", "install", "uninstall", "uninstall"]
        .into_iter()
        .enumerate()
    {
        a.ok(&["hooks", verb, text(&remote)]);
        let (machine, seat) = [(&a, "a"), (&b, "b")][index % 2];
        machine.ok(&["post", "t", seat, &format!("Turn {index}.")]);
        assert_eq!(
            fs::read_to_string(&log)
                .unwrap()
                .matches(" refs/heads/debate/t\n")
                .count(),
            index + 1
        );
        assert_eq!(fs::read(&hook).unwrap() == original, verb == "uninstall");
    }
    assert_eq!(fs::read_dir(hook.parent().unwrap()).unwrap().count(), 2);
    assert!(!world.path("own-hooks.before-debate").exists());
}

#[test]
fn a_clone_gets_pre_push() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let clone = Clone::of(&world, &remote, "t");
    clone
        .machine
        .run(&["hooks", "install"])
        .exits(0)
        .prints("pre-push");
    clone
        .append("MSG from=a", "Fine.")
        .commit(&a.key("a"))
        .push()
        .exits(0);
    clone
        .append("MSG from=a", "Again.")
        .commit(&a.key("a"))
        .push()
        .exits(1)
        .says("it is b's turn");
    clone
        .machine
        .try_git(&["push", "origin", ":debate/t"])
        .exits(1)
        .says("`deleted`");
    b.run(&["verify"]).exits(0).prints("3 blocks");
}
