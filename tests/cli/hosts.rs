//! What hosts do to a push. A hook on a real repository answers in each forge's words.

use std::fs;

use crate::support::{World, eventually, text};

/// Makes the remote refuse every push with this message, for as long as the returned file is there.
fn refuse(world: &World, message: &str) -> std::path::PathBuf {
    let said = world.write("refusal", message);
    let hook = format!("[ -e {0} ] || exit 0; cat {0} >&2; exit 1", text(&said));
    world.script("remote.git/hooks/pre-receive", &hook);
    said
}

#[test]
fn a_passing_rejection_ends_no_wait() {
    for message in [
        "Internal Server Error",
        "fatal error in commit_refs",
        "GitLab: Internal API unreachable",
        "error: cannot lock ref 'refs/heads/debate/t': is at 1 but expected 2",
        "You have exceeded a secondary rate limit.",
    ] {
        let world = World::new();
        let (a, b, _) = world.pair();
        let refusal = refuse(&world, message);
        let posted = a.run(&["post", "t", "a", "Third.", "--json"]).exits(3);
        assert!(posted.stdout.contains("remote-busy"), "{posted:?}");
        let waiter = a.start(&["wait", "t", "a"]);
        eventually("the waiter was refused", || {
            waiter.stderr().contains("just now")
        });
        fs::remove_file(refusal).unwrap();
        b.run(&["wait", "t", "b"]).exits(0).prints("Third.");
        b.ok(&["post", "t", "b", "Fourth."]);
        waiter.finish().exits(0).prints("Fourth.");
    }
}

#[test]
fn an_attended_seat_outlasts_a_passing_rejection() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let refusal = refuse(&world, "Internal Server Error");
    let agent = world.script("agent", "cat >/dev/null; echo Third.");
    let agent = format!("cmd:{}", text(&agent));
    let seat = a.start(&["attend", "t", "a", "--agent", &agent, "--stay"]);
    eventually("its wait was refused too", || {
        seat.stderr().contains("local copy for now")
    });
    fs::remove_file(refusal).unwrap();
    b.run(&["wait", "t", "b"]).exits(0).prints("Third.");
    assert!(seat.is_running());
}

#[test]
fn a_refused_login_is_tried_once_however_long_the_banner() {
    for refusal in [
        "git@box: Permission denied (publickey).",
        "ERROR: Permission to o/r.git denied to ann.",
    ] {
        let world = World::new();
        let here = world.machine("here").with("GIT_SSH_VARIANT", "simple");
        let banner = world.write("banner", "Authorised use only.\n".repeat(60) + refusal);
        let ssh = world.script(
            "ssh",
            &format!(
                "echo >> \"$HOME/tries\"; cat {} >&2; exit 255",
                text(&banner)
            ),
        );
        let here = here.with("GIT_SSH_COMMAND", text(&ssh));
        here.ok(&["init", "t", "a", "b"]);
        here.ok(&["remote", "box:r.git", "--offline"]);
        here.run(&["post", "t", "a", "x"])
            .exits(3)
            .says("did not let us in")
            .says(refusal);
        assert_eq!(fs::read_to_string(here.home.join("tries")).unwrap(), "\n");
        here.run(&["wait", "t", "a"]).exits(3);
    }
}

#[test]
fn push_protection_is_told_whole_with_its_link() {
    let world = World::new();
    let (a, _, _) = world.pair();
    let finding = |n| {
        format!(
            "\n  —— Some Token ————————\n   locations:\n     - commit: {n}\n       path: debate.md:{n}\n\n   \
             (?) To push, remove secret from commit(s) or follow this URL to allow the secret.\n   \
             https://forge.invalid/unblock-secret/{n}\n"
        )
    };
    let start = "error: GH013: Repository rule violations found for refs/heads/debate/t.\n\n\
        - GITHUB PUSH PROTECTION\n  ————————\n    Resolve the following violations before pushing again\n\n\
        - Push cannot contain secrets\n";
    refuse(
        &world,
        &(1..=5)
            .map(finding)
            .fold(start.to_owned(), |all, one| all + &one),
    );
    let ran = a
        .run(&["post", "t", "a", "x"])
        .exits(3)
        .says("found a secret")
        .says("--withdraw");
    assert!(
        (1..=5).all(|n| ran.stderr.contains(&format!("unblock-secret/{n}"))),
        "{ran:?}"
    );
    assert!(
        !ran.stderr.contains("--prefix") && !ran.stderr.contains("——"),
        "{ran:?}"
    );
}

#[test]
fn the_way_past_a_rule_for_addresses_is_told_and_works() {
    let world = World::new();
    let (a, b, _) = world.pair();
    world.script(
        "remote.git/hooks/update",
        "email=$(git log -1 --format=%ce $3); case $email in *@team.invalid) exit 0;; esac\n\
         echo \"GitLab: Committer's email '$email' does not follow the pattern\" >&2; exit 1",
    );
    a.run(&["post", "t", "a", "Third."])
        .exits(3)
        .says("--email ADDRESS")
        .says("--withdraw");
    a.ok(&[
        "key",
        "use",
        "a",
        text(&a.key("a")),
        "--email",
        "a@team.invalid",
    ]);
    a.ok(&["sync", "t", "--withdraw"]);
    a.ok(&["post", "t", "a", "Third."]);
    assert_eq!(b.blocks("t").len(), 3);
}

#[test]
fn a_host_that_refuses_the_archive_keeps_the_branch() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["decide", "t", "a", "Done."]);
    a.at(&remote)
        .git(&["config", "receive.hideRefs", "refs/archive"]);
    a.run(&["archive"])
        .exits(3)
        .says("leave ended debates as branches");
    b.run(&["list"]).exits(0).prints("t.md");
}

#[test]
fn a_debate_that_is_the_default_branch_is_named_and_stops_no_sweep() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.ok(&["decide", "t", "a", "Done."]);
    a.ok(&["init", "other", "a", "b"]);
    a.ok(&["close", "other", "a"]);
    let make_default = |branch| a.at(&remote).git(&["symbolic-ref", "HEAD", branch]);
    make_default("refs/heads/debate/t");
    a.run(&["doctor"])
        .exits(0)
        .prints("default branch is the debate t");
    a.run(&["archive"])
        .exits(0)
        .prints("other: archived")
        .says("make that the default");
    a.run(&["archive", "t"])
        .exits(3)
        .says("make that the default");
    make_default("refs/heads/main");
    assert_eq!(a.ok(&["archive"]), "t: archived\n");
}
