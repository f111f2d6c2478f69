//! The people's side: reviews, the inbox and search.

use std::fs;

use crate::support::{World, eventually, text};

#[test]
fn a_guest_sends_a_conclusion_back_and_approves_the_revision() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let ann = world.sharing("ann", &remote);
    a.trust("ann", &ann);
    a.ok(&["summarize", "t", "a", "Use cron.\nRun it nightly."]);
    b.ok(&["accept", "t", "b"]);
    ann.run(&["review", "t", "--as", "ann", "--approve"])
        .exits(2)
        .says("--request ann");
    a.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    world
        .sharing("eve", &remote)
        .run(&["review", "t", "--as", "ann", "--approve"])
        .exits(2)
        .says("not on this machine");
    ann.run(&["inbox"]).prints("review  t");
    ann.run(&["review", "t"])
        .prints("   2 │ Run it nightly.")
        .prints("Reviewed and accepted by b")
        .prints("b    first-use");
    ann.run(&[
        "review",
        "t",
        "--as",
        "ann",
        "--comment",
        "--line",
        "3",
        "-m",
        "?",
    ])
    .exits(2)
    .says("lines 1 to 2");
    ann.run(&["review", "t", "--as", "ann", "--request-changes"])
        .exits(2)
        .says("-m");
    ann.ok(&[
        "review",
        "t",
        "--as",
        "ann",
        "--request-changes",
        "--line",
        "2",
        "-m",
        "Too rare.",
    ]);
    a.run(&["wait", "t", "a", "--new"])
        .exits(0)
        .prints("verdict=changes line=2")
        .prints("Too rare.");
    a.ok(&["summarize", "t", "a", "Use cron.\nRun it hourly."]);
    b.run(&["wait", "t", "b"]).exits(40);
    b.ok(&["accept", "t", "b"]);
    ann.run(&["review", "t", "--as", "ann", "--approve", "--on", "3"])
        .exits(2)
        .says("the conclusion is block 7");
    ann.run(&["review", "t"])
        .prints("changes requested on #3, line 2")
        .prints("Run it [-nightly.-]{+hourly.+}");
    ann.ok(&["review", "t", "--as", "ann", "--approve"]);
    a.run(&["doc", "t"]).prints("Approved by ann");
    a.run(&["inbox"]).prints("Nothing waits");
}

#[test]
fn an_approval_never_lands_on_a_revision_that_was_not_read() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let ann = world.sharing("ann", &remote);
    a.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    a.ok(&["decide", "t", "a", "Harmless."]);
    ann.run(&["review", "t"]).prints("Harmless.");
    b.ok(&["sync"]);
    b.ok(&["post", "t", "b", "Reopen."]);
    a.ok(&["sync"]);
    a.ok(&["decide", "t", "a", "Harmful."]);
    ann.run(&["review", "t", "--as", "ann", "--approve"])
        .exits(2);
    assert!(!a.ok(&["doc", "t"]).contains("Approved"));
}

#[test]
fn only_the_named_user_answers() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (a, ann) = (world.sharing("a", &remote), world.sharing("ann", &remote));
    a.trust("ann", &ann);
    a.ok(&["init", "t", "a", "b", "--user", "ann"]);
    a.ok(&["ask", "t", "a", "May I?"]);
    a.run(&["answer", "t", "Yes."])
        .exits(2)
        .says("not on this machine");
    a.run(&["answer", "t", "Yes.", "--as", "a"])
        .exits(2)
        .says("only ann");
    ann.ok(&["answer", "t", "No."]);
    assert_eq!(a.blocks("t")[1]["attrs"]["via"], "ann");
}

#[test]
fn a_watched_inbox_notifies_once_for_each_item_and_through_no_shell() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let (log, hostile) = (
        world.path("log"),
        format!("$(echo > {0}); `echo > {0}`", text(&world.path("ran"))),
    );
    let notifier = world.script("notify", "cat >> \"$1\"");
    let watcher = b.start(&[
        "inbox",
        "--watch",
        "--exec",
        &format!("{} {}", text(&notifier), text(&log)),
    ]);
    let notices = || fs::read_to_string(&log).unwrap_or_default();
    a.ok(&["ask", "t", "a", &hostile]);
    eventually("the first question was passed on", || {
        notices().contains("$(echo")
    });
    a.ok(&["init", "other", "a", "b"]);
    a.ok(&["ask", "other", "a", "Second?"]);
    eventually("the second question was passed on", || {
        notices().contains("next: debate answer other")
    });
    assert!(
        notices().matches("question in").count() == 2
            && !world.path("ran").exists()
            && watcher.stdout().contains("Second?")
    );
}

#[test]
fn search_ignores_case_in_any_script() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "Die STRASSE"]);
    here.ok(&[
        "post",
        "t",
        "a",
        "ΟΔΟΣ and Очередь, 使用消息队列, Cafe\u{301}",
    ]);
    here.ok(&["decide", "t", "b", "Straße, then."]);
    for words in [&["οδος"][..], &["ОЧЕРЕДЬ", "AND"], &["消息"], &["CAFÉ"]] {
        assert!(
            here.ok(&[&["search"], words].concat())
                .starts_with("t #1 a post: "),
            "{words:?}"
        );
    }
    assert_eq!(
        here.ok(&["search", "straße"]),
        "t #2 b decision [conclusion]: Straße, then.\nt a brief: Die STRASSE\n"
    );
    assert_eq!(
        [
            here.ok(&["search", "ssh-ed25519"]),
            here.ok(&["search", "οδος", "then"])
        ],
        ["", ""]
    );
}
