//! Remotes that are down, slow, rewound or damaged.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::by_hand::Clone;
use crate::support::{World, eventually, text};

#[test]
fn with_the_remote_down_a_block_is_saved_and_later_delivered() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let (down, up) = (
        || fs::rename(&remote, world.path("away")).unwrap(),
        || fs::rename(world.path("away"), &remote).unwrap(),
    );
    down();
    for _ in 0..2 {
        a.run(&["summarize", "t", "a", "Saved."])
            .exits(3)
            .says("debate sync t");
    }
    a.run(&["status", "t"]).exits(0).says("local copy");
    a.run(&["doctor"])
        .exits(2)
        .prints("t has undelivered blocks")
        .prints("fix: debate sync t");
    let waiter = b.start(&["wait", "t", "b"]);
    eventually("the waiter noticed the outage", || {
        waiter.stderr().contains("local copy")
    });
    up();
    a.run(&["sync"]).exits(0).prints("t: delivered");
    waiter.finish().exits(40);

    down();
    b.run(&["accept", "t", "b"]).exits(3);
    b.run(&["turn", "t", "b"]).exits(1);
    b.run(&["doc", "t"]).exits(3).says("does not count yet");
    assert_eq!(
        b.run(&["wait", "t", "b", "--timeout", "0.2", "--json"])
            .exits(10)
            .json()["status"],
        "open"
    );
    up();
    b.run(&["wait", "t", "b"]).exits(30);
    assert_eq!(a.each("t", "type"), ["msg", "msg", "summary", "accept"]);
}

#[test]
fn a_push_whose_reply_was_lost_is_not_posted_twice() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let git = which::which("git").unwrap();
    world.script(
        "lossy/git",
        &format!("case \"$*\" in *' push '*) {0} \"$@\" >/dev/null 2>&1; exit 128;; esac; exec {0} \"$@\"", text(&git)),
    );
    a.with("PATH", text(&world.path("lossy")))
        .run(&["post", "t", "a", "Once."])
        .exits(3);
    b.ok(&["post", "t", "b", "Seen."]);
    a.ok(&["post", "t", "a", "Once."]);
    assert_eq!(a.each("t", "body"), ["First.", "Second.", "Once.", "Seen."]);
}

#[test]
fn a_newcomer_that_never_reaches_the_remote_is_told_why_and_what_to_do() {
    let world = World::new();
    let (_, _, remote) = world.pair();
    world.script("silent/git", "exit 128");
    let newcomer = world
        .sharing("new", &remote)
        .with("PATH", text(&world.path("silent")));
    for args in [
        &["wait", "t", "b", "--timeout", "5"][..],
        &["show", "t"],
        &["sync"],
    ] {
        newcomer
            .run(args)
            .exits(3)
            .says("git ended with exit status: 128")
            .says("hint: try again");
    }
}

#[test]
fn a_remote_that_hangs_times_out() {
    let world = World::new();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let here = world
        .machine("here")
        .with("AGENT_DEBATE_NETWORK_TIMEOUT", "0.5");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&[
        "remote",
        &format!("git://{}/r.git", silent.local_addr().unwrap()),
    ]);
    here.run(&["post", "t", "a", "x"])
        .exits(3)
        .says("did not answer in time");
    here.run(&["wait", "t", "a", "--timeout", "0.5"]).exits(10);
}

#[test]
fn after_a_rewind_or_a_deletion_readers_stay_put_and_repair_restores() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["init", "other", "a", "b"]);
    let (server, whole) = (a.at(&remote), a.ok(&["show", "t"]));
    for (harm, rule) in [
        (["refs/heads/debate/t", "debate/t~1"], "`rewound`"),
        (["-d", "refs/heads/debate/t"], "`deleted`"),
    ] {
        server.git(&[&["update-ref"], &harm[..]].concat());
        assert_eq!(a.run(&["show", "t"]).exits(0).says(rule).stdout, whole);
        a.run(&["post", "t", "a", "x"])
            .exits(4)
            .says("debate repair t");
        assert_eq!(
            b.run(&["list"]).exits(0).says(rule).stdout.lines().count(),
            2
        );
        b.run(&["sync"]).exits(4);
        b.run(&["doctor"]).exits(2).prints("debate repair t");
        b.run(&["repair", "t"]).exits(0).prints("Restored");
        a.ok(&["verify"]);
    }
    a.run(&["repair", "t"])
        .exits(0)
        .prints("Nothing needed repair");
}

#[test]
fn where_force_pushes_are_forbidden_a_fork_goes_on() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let (id, tip) = (
        a.json(&["show", "t"])["id"].clone(),
        a.each("t", "commit").pop().unwrap(),
    );
    Clone::of(&world, &remote, "t")
        .append("MSG from=eve", "Junk.")
        .commit(&a.key("eve"))
        .push()
        .exits(0);
    a.at(&remote)
        .git(&["config", "receive.denyNonFastForwards", "true"]);
    a.run(&["repair", "t"]).exits(3).says("debate fork t");
    a.run(&["fork", "t", "t", "a"]).exits(2);
    a.ok(&["fork", "t", "t again", "a"]);
    a.ok(&["post", "t-again", "a", "Third."]);
    b.run(&["show", "t-again"])
        .prints(&format!("continues: {} {tip}\n", id.as_str().unwrap()));
    assert_eq!(
        b.each("t-again", "trust"),
        ["imported", "imported", "pinned"]
    );
}

#[test]
fn a_newer_format_is_never_repaired_away() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let clone = Clone::of(&world, &remote, "t");
    clone
        .machine
        .git(&["checkout", "--quiet", "--orphan", "debate/next"]);
    clone
        .edit(|page| page.replace("version: 1", "version: 2"))
        .commit(&a.key("a"))
        .push()
        .exits(0);
    for command in ["show", "repair"] {
        a.run(&[command, "next"])
            .exits(4)
            .says("written by a newer debate, please upgrade");
    }
    assert_eq!(
        a.at(&remote).git(&["rev-parse", "debate/next"]),
        clone.head()
    );
}

#[test]
fn doctor_gives_the_fix_and_changes_nothing() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.run(&["doctor"])
        .exits(0)
        .prints(&format!("fix: debate hooks install {}", text(&remote)))
        .prints("npm install -g @openai/codex");
    fs::set_permissions(a.key("a"), fs::Permissions::from_mode(0o644)).unwrap();
    for _ in 0..2 {
        a.run(&["doctor"])
            .exits(2)
            .prints("mode 0644")
            .prints("fix: chmod 600");
    }
}
