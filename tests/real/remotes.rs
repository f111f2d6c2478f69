//! Whole debates over SSH and on other kinds of repository, and a disk that is really full.

use crate::support::by_hand::Clone;
use crate::support::sshd::Sshd;
use crate::support::{DEBATE, Machine, World, eventually, text};

/// Posts, a question, an objection and a revision, with each seat waiting while the other speaks.
pub fn whole_debate(a: &Machine, b: &Machine) {
    a.ok(&["init", "t", "a", "b", "Queue or cron?"]);
    b.ok(&["init", "t", "b", "a"]);
    let moves: [(&[&str], i32); 7] = [
        (&["post", "t", "a", "A queue."], 0),
        (&["ask", "t", "b", "How late?"], 20),
        (&["answer", "t", "A day."], 20),
        (&["post", "t", "b", "Cron."], 0),
        (&["summarize", "t", "a", "Cron."], 40),
        (&["post", "t", "b", "Add an alert."], 0),
        (&["summarize", "t", "a", "Cron, with an alert."], 40),
    ];
    for (index, (args, code)) in moves.into_iter().enumerate() {
        let (speaker, listener, seat) = if index % 2 == 0 {
            (a, b, "b")
        } else {
            (b, a, "a")
        };
        if args[0] == "answer" {
            listener.run(&["wait", "t", seat]).exits(code);
            speaker.ok(args);
            listener.run(&["wait", "t", seat]).exits(0);
            continue;
        }
        let waiter = listener.start(&["wait", "t", seat]);
        speaker.ok(args);
        waiter.finish().exits(code);
    }
    b.ok(&["accept", "t", "b"]);
    a.run(&["doc", "t"])
        .exits(0)
        .prints("Cron, with an alert.\n\n_Reviewed and accepted by b._");
    assert_eq!(a.ok(&["verify", "t"]), b.ok(&["verify", "t"]));
}

#[test]
fn over_ssh_with_the_hook() {
    let world = World::new();
    let (sshd, remote) = (Sshd::start(&world, false), world.remote("remote.git"));
    let (a, b) = (
        sshd.client(&world, "a", &remote),
        sshd.client(&world, "b", &remote),
    );
    a.ok(&["hooks", "install", text(&remote)]);
    whole_debate(&a, &b);
    let mut clone = Clone::of(&world, &remote, "t");
    clone.machine = a.at(&clone.machine.dir);
    clone.machine.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("box:{}", text(&remote)),
    ]);
    clone
        .append("MSG from=b", "Forged.")
        .commit(&a.key("a"))
        .push()
        .exits(1)
        .says("`wrong-key`");
}

#[test]
fn a_waiter_keeps_one_connection_and_is_woken_where_the_host_allows() {
    for only_git in [false, true] {
        let world = World::new();
        let (sshd, (a, _, remote)) = (Sshd::start(&world, only_git), world.pair());
        let trace = world.path("trace");
        let far = sshd
            .client(&world, "far", &remote)
            .with("GIT_TRACE", text(&trace));
        let fetches = || {
            std::fs::read_to_string(&trace)
                .unwrap_or_default()
                .matches("built-in: git fetch")
                .count()
        };
        // Setting the remote has asked it for its hash.
        let before = sshd.logins();
        let waiter = far
            .with(
                "AGENT_DEBATE_INTERVAL",
                if only_git { "0.1" } else { "600" },
            )
            .start(&["wait", "t", "b"]);
        eventually("the waiter fetched a few times", || {
            fetches() >= if only_git { 8 } else { 2 }
        });
        let ps = which::which("ps").unwrap();
        let is_watched = || {
            a.tool(text(&ps), &["-eww", "-o", "args="])
                .stdout
                .lines()
                .any(|line| line.starts_with(&format!("debate watch-refs -- {}", text(&remote))))
        };
        eventually("the host ran the watcher only if it may", || {
            is_watched() != only_git
        });
        a.ok(&["post", "t", "a", "Third."]);
        assert_eq!(waiter.finish().exits(0).stderr, "[debate] your turn, b\n");
        assert!(
            sshd.logins() - before <= 3,
            "{} logins for {} fetches",
            sshd.logins() - before,
            fetches()
        );
        eventually("the watcher ended with the waiter", || !is_watched());
    }
}

#[test]
fn reftable_remotes_and_projects_work() {
    let world = World::new();
    let (admin, remote) = (world.machine("admin"), world.path("remote.git"));
    admin.git(&[
        "init",
        "--quiet",
        "--bare",
        "--ref-format=reftable",
        text(&remote),
    ]);
    admin.ok(&["hooks", "install", text(&remote)]);
    let (a, b) = (world.sharing("a", &remote), world.sharing("b", &remote));
    whole_debate(&a, &b);
    admin
        .run(&["verify", "--repo", text(&remote)])
        .exits(0)
        .prints("valid, 8 blocks");
    Clone::of(&world, &remote, "t")
        .append("MSG from=b", "Forged.")
        .commit(&a.key("a"))
        .push()
        .exits(1)
        .says("`wrong-key`");

    a.git(&[
        "init",
        "--quiet",
        "--ref-format=reftable",
        "--initial-branch=main",
        "project",
    ]);
    let project = a.at(&a.home.join("project"));
    project.git(&["commit", "--allow-empty", "-m", "start"]);
    project.ok(&["propose", "t"]);
    assert!(
        project
            .git(&["diff", "--name-only", "main", "decision/t"])
            .ends_with("-t.md")
    );
}

#[test]
fn over_ssh_a_sha256_remote_and_an_unknown_key_are_refused_at_once() {
    let world = World::new();
    let sshd = Sshd::start(&world, true);
    let a = sshd.client(&world, "a", &world.remote("remote.git"));
    a.git(&[
        "init",
        "--quiet",
        "--bare",
        "--object-format=sha256",
        "new.git",
    ]);
    a.run(&["remote", &format!("box:{}", text(&a.home.join("new.git")))])
        .exits(3)
        .says("SHA-256")
        .says("--object-format=sha1");
    a.ok(&["init", "t", "a", "b"]);
    world.write("sshd/user.pub", "");
    a.run(&["wait", "t", "b"])
        .exits(3)
        .says("Permission denied (publickey");
}

#[test]
fn a_full_disk_leaves_the_debate_whole() {
    let world = World::new();
    let here = world.machine("here").with_real_path();
    let script = "set -e; mkdir .agent-debates; mount -t tmpfs -o size=1m none .agent-debates; \"$0\" init t a b
        cat /dev/zero > .agent-debates/filler || true
        for pages in 1 2 3 4 5 6 7 8; do
            \"$0\" post t a Tight. && echo posted || echo \"refused with $?\"
            \"$0\" verify t; truncate -s -4096 .agent-debates/filler
        done
        rm .agent-debates/filler; \"$0\" post t b Roomy.; \"$0\" verify t; \"$0\" show t | cmp - .agent-debates/t.md";
    let ran = here
        .tool(
            "unshare",
            &["--map-root-user", "--mount", "sh", "-c", script, DEBATE],
        )
        .exits(0);
    ran.says("free some disk space")
        .says("your text is kept")
        .prints("refused with 2")
        .prints("posted")
        .prints("valid, 2 blocks");
}
