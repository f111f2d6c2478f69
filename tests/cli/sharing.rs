//! Machines that have only a remote in common.

use std::fs;

use crate::support::by_hand::Clone;
use crate::support::{Machine, Ran, World, text};

fn at_once(commands: &[(&Machine, Vec<&str>)]) -> Vec<Ran> {
    let started: Vec<_> = commands
        .iter()
        .map(|(machine, args)| machine.start(args))
        .collect();
    started
        .into_iter()
        .map(|running| running.finish())
        .collect()
}

#[test]
fn git_accepts_every_commit_and_the_tool_accepts_a_turn_made_by_hand() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let waiter = b.start(&["wait", "t", "b"]);
    Clone::of(&world, &remote, "t")
        .append("SUMMARY from=a", "By hand.")
        .commit(&a.key("a"))
        .push()
        .exits(0);
    waiter.finish().exits(40).prints("By hand.");
    b.ok(&["accept", "t", "b"]);
    a.run(&["verify", "t"]).exits(0).prints("valid, 4 blocks");

    let signers = world.write(
        "signers",
        format!(
            "a {}b {}",
            a.ok(&["key", "show", "a"]),
            b.ok(&["key", "show", "b"])
        ),
    );
    let server = a.at(&remote);
    let commits = server.git(&["rev-list", "debate/t"]);
    assert_eq!(commits.lines().count(), 5);
    for commit in commits.lines() {
        server.git(&[
            "-c",
            &format!("gpg.ssh.allowedSignersFile={}", text(&signers)),
            "verify-commit",
            commit,
        ]);
    }
    server.git(&["fsck", "--strict"]);
    assert_eq!(
        server.git(&["log", "-1", "--format=%s", "debate/t~2"]),
        "b: post: Second."
    );
    assert_eq!(a.ok(&["show", "t"]), b.ok(&["show", "t"]));
}

#[test]
fn of_racing_writers_exactly_one_wins_and_the_others_keep_their_text() {
    for is_shared in [false, true] {
        let world = World::new();
        let remote = world.remote("remote.git");
        let machines: Vec<Machine> = (0..4)
            .map(|index| {
                if is_shared {
                    world.sharing(&format!("m{index}"), &remote)
                } else {
                    world.machine("one")
                }
            })
            .collect();
        // One seat's key on every machine, as with one person's laptops.
        let machines: Vec<Machine> = machines
            .iter()
            .map(|machine| machine.with("XDG_CONFIG_HOME", text(&world.path("keys"))))
            .collect();
        machines[0].ok(&["init", "t", "a", "b"]);
        for (round, seat) in ["a", "b", "a"].into_iter().enumerate() {
            machines
                .iter()
                .for_each(|machine| drop(machine.ok(&["sync", "t"])));
            let bodies: Vec<String> = (0..4)
                .map(|index| format!("round {round} by {index}"))
                .collect();
            let results = at_once(
                &machines
                    .iter()
                    .zip(&bodies)
                    .map(|(machine, body)| (machine, vec!["post", "t", seat, body]))
                    .collect::<Vec<_>>(),
            );
            assert_eq!(
                results.iter().filter(|ran| ran.code == 0).count(),
                1,
                "{results:#?}"
            );
            for ((ran, machine), body) in results.iter().zip(&machines).zip(&bodies) {
                assert_eq!(
                    machine.each("t", "body")[round..] == [body.clone()],
                    ran.code == 0
                );
                assert!(
                    ran.code == 0 || ran.code == 2 && machine.drafts().contains(body),
                    "{ran:#?}"
                );
            }
        }
    }
}

#[test]
fn two_first_commits_end_as_one_debate() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (a, b) = (world.sharing("a", &remote), world.sharing("b", &remote));
    for topic in ["t1", "t2", "t3"] {
        at_once(&[
            (&a, vec!["init", topic, "a", "b"]),
            (
                &b,
                vec!["init", &topic.to_uppercase(), "b", "a", "The brief."],
            ),
        ])
        .into_iter()
        .for_each(|ran| drop(ran.exits(0)));
        assert_eq!(a.ok(&["show", topic]), b.ok(&["show", topic]));
        assert_eq!(a.json(&["show", topic])["brief"], "The brief.");
        a.run(&["turn", topic, "b"]).exits(0);
    }
}

#[test]
fn a_reply_moves_past_asides_but_not_past_a_move_it_has_not_seen() {
    let world = World::new();
    let (a, b, _) = world.pair();
    b.ok(&["review", "t", "--as", "b", "--request", "ann"]);
    a.ok(&["post", "t", "a", "Past the aside."]);
    b.ok(&["sync"]);
    a.ok(&["ask", "t", "a", "Sure?"]);
    a.ok(&["answer", "t", "No."]);
    b.run(&["post", "t", "b", "Stale."])
        .exits(2)
        .says("first")
        .says("drafts");
    b.ok(&["post", "t", "b", "Fresh."]);
    assert_eq!(a.ok(&["ask", "t", "a", "Renumbered?"]), "q8\n");
    assert_eq!(
        b.each("t", "type"),
        ["msg", "msg", "invite", "msg", "ask", "answer", "msg", "ask"]
    );
}

#[test]
fn a_write_costs_one_push_and_a_newcomer_fetches_one_debate() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.ok(&["init", "other", "a", "b"]);
    let trace = world.path("trace");
    a.with("GIT_TRACE", text(&trace))
        .ok(&["post", "t", "a", "Third."]);
    let trace = fs::read_to_string(trace).unwrap();
    assert_eq!(
        (
            trace.matches("built-in: git push").count(),
            trace.matches("built-in: git fetch").count()
        ),
        (1, 0)
    );
    let newcomer = world.sharing("new", &remote);
    newcomer.ok(&["status", "t"]);
    assert_eq!(newcomer.ok(&["list", "--offline"]).lines().count(), 1);
    assert_eq!(newcomer.ok(&["list"]).lines().count(), 2);
}

#[test]
fn setting_a_remote_publishes_nothing() {
    let world = World::new();
    let (here, remote) = (world.machine("here"), world.remote("remote.git"));
    ["one", "two", "three"]
        .iter()
        .for_each(|topic| drop(here.ok(&["init", topic, "a", "b"])));
    here.ok(&["remote", "../remote.git", "--prefix", "team/talk"]);
    assert_eq!(here.ok(&["remote"]).trim(), text(&remote));
    let branches = || {
        here.at(&remote)
            .git(&["for-each-ref", "--format=%(refname:short)"])
    };
    here.ok(&["sync"]);
    assert_eq!(branches(), "");
    here.ok(&["post", "one", "a", "x"]);
    here.ok(&["sync", "two"]);
    assert_eq!(branches(), "team/talk/one\nteam/talk/two");
}

#[test]
fn setup_gives_all_worktrees_one_store_and_leaves_the_project_alone() {
    let world = World::new();
    let (here, remote) = (world.machine("here"), world.remote("remote.git"));
    here.run(&["setup"]).exits(2).says("inside a project");
    here.git(&["clone", "--quiet", text(&remote), "project"]);
    let project = here.at(&here.home.join("project"));
    project.git(&["commit", "--allow-empty", "-m", "start"]);
    project.git(&["worktree", "add", "--quiet", "../tree"]);
    let store = project.ok(&["setup"]);
    assert_eq!(store.trim(), text(&project.dir.join(".debate")));
    assert!(
        here.at(&here.home.join("tree"))
            .ok(&["init", "t", "a", "b"])
            .starts_with(store.trim())
    );
    project.run(&["turn", "t", "a"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(
        here.at(&remote)
            .git(&["branch", "--format=%(refname:short)"]),
        "debate/t"
    );
}

#[test]
fn an_answer_is_not_mistaken_for_the_same_words_on_another_question() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.run(&["ask", "t", "a", "Postgres?", "--offline"]).exits(3);
    a.run(&["answer", "t", "Yes.", "--offline"]).exits(3);
    b.ok(&["ask", "t", "b", "Windows?"]);
    b.ok(&["answer", "t", "Yes."]);
    a.ok(&["sync"]);
    assert_eq!(
        b.each("t", "body")[2..],
        ["Windows?", "Yes.", "Postgres?", "Yes."]
    );

    // A block that lands under a lower number, because those before it were dropped, is still recorded.
    a.run(&["ask", "t", "a", "More?", "--offline"]).exits(3);
    a.run(&["answer", "t", "No.", "--offline"]).exits(3);
    b.ok(&["ask", "t", "b", "First?"]);
    assert_eq!(a.json(&["close", "t", "a"])["n"], 8);
}

#[test]
fn a_nested_branch_that_came_and_went_blocks_no_debate() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.at(&remote).git(&["branch", "debate/x/y", "debate/t"]);
    b.ok(&["list"]);
    a.at(&remote).git(&["branch", "-D", "debate/x/y"]);
    a.ok(&["init", "x", "a", "b"]);
    b.ok(&["status", "x"]);
}
