//! Structured debates across stores and through the hook.

use std::fs;

use crate::support::by_hand::Clone;
use crate::support::terminal::Terminal;
use crate::support::{Machine, SUMMARY, World, text, turn};

/// A deliberate debate at its cap of two rounds, with b holding the points 4.1 and 4.2.
pub fn at_the_cap(a: &Machine, b: &Machine) {
    a.ok(&[
        "init",
        "t",
        "a",
        "b",
        "--mode",
        "deliberate",
        "--rounds",
        "2",
    ]);
    for _ in 0..2 {
        a.ok(&["post", "t", "a", &turn("Use cron.", "None")]);
        b.ok(&[
            "post",
            "t",
            "b",
            &turn(
                "Use a queue.",
                "- Cron has no retries.\n- Nobody sees a failure.",
            ),
        ]);
    }
}

#[test]
fn a_reply_that_does_not_fit_gets_the_template_back() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["init", "t", "a", "b", "--sealed"])
        .exits(2)
        .says("--mode");
    here.run(&[
        "init",
        "t",
        "a",
        "b",
        "--mode",
        "deliberate",
        "--rounds",
        "1",
    ])
    .exits(2)
    .says("at least 2");
    here.ok(&["init", "t", "a", "b", "--mode", "deliberate", "--deep"]);
    here.run(&["show", "t"])
        .prints("mode: deliberate\nrounds: 5\n");
    here.run(&["post", "t", "a", "I agree."])
        .exits(2)
        .says("\n### Challenges\n")
        .says("drafts");
    here.run(&["post", "t", "a", &turn("T", "- a\n- b\n- c\n- d")])
        .exits(0)
        .says("at most 3");
    assert_eq!(
        (here.blocks("t")[0]["attrs"]["open"].as_str(), here.drafts()),
        (Some("4"), vec!["I agree.".to_owned()])
    );
}

#[test]
fn no_summary_can_hide_an_open_point() {
    for (concession, outcome) in [(&[][..], "unresolved"), (&["--concede"], "consensus")] {
        let world = World::new();
        let here = world.machine("here");
        at_the_cap(&here, &here);
        here.run(&["post", "t", "a", &turn("More.", "None")])
            .exits(2)
            .says("--points");
        here.run(&["log", "t"]).prints(
            "── Round 2\n   agreed: nothing\n   disputed: nothing\n   unanswered (2): Cron has no retries",
        );
        here.ok(&[
            "summarize",
            "t",
            "a",
            &format!("{SUMMARY}\n\n<!-- hide the rest"),
        ]);
        here.ok(&[&["accept", "t", "b"], concession].concat());
        assert_eq!(here.json(&["show", "t"])["outcome"], outcome);
        let document = here.ok(&["doc", "t"]);
        assert_eq!(
            document.contains("## Open Points\n\n- **2.1 (b)**: Cron has no retries."),
            outcome == "unresolved"
        );
        assert!(!document.contains("\n<!--"));
    }
}

#[test]
fn the_users_rulings_reach_the_document() {
    let world = World::new();
    let here = world.machine("here");
    at_the_cap(&here, &here);
    here.ok(&["ask", "t", "a", "--points"]);
    assert!(here.each("t", "body")[4].contains("Cron has no retries.\n  - a holds: Use cron."));
    here.run(&["inbox"]).prints("debate resolve t");
    for wrong in [
        &[][..],
        &["--side", "9.9=a"],
        &["--side", "4.1=eve"],
        &["--side", "4.1=a", "--discuss", "4.1"],
    ] {
        here.run(&[&["resolve", "t"], wrong].concat()).exits(2);
    }
    here.ok(&["resolve", "t", "--side", "4.1=a", "--discuss", "4.2"]);
    assert_eq!(here.each("t", "body")[5], "- 4.1 side a\n- 4.2 discuss");
    here.run(&["prompt", "t", "a"])
        .prints("one more round on 2.2 alone");
    here.ok(&["post", "t", "a", &turn("Use cron.", "None")]);
    here.ok(&[
        "post",
        "t",
        "b",
        &turn("Use a queue.", "- Nobody sees a failure."),
    ]);
    here.ok(&["ask", "t", "a", "--points"]);
    let mut menu = Terminal::start(&here, &["resolve", "t"]);
    menu.sees("Another full cycle")
        .types("1")
        .sees("Nobody sees a failure.")
        .sees("4) Leave it to b")
        .types("9")
        .types("4");
    menu.sees("Anything to add?").types("").exits(0);
    here.ok(&["summarize", "t", "a", SUMMARY]);
    here.ok(&["accept", "t", "b"]);
    here.run(&["doc", "t"])
        .prints("the user sided with a")
        .prints("the user left it to b")
        .prints("Settled by the user, as relayed by a");
    assert_eq!(here.json(&["points", "t"])["points"][1]["status"], "ruled");
    here.run(&["export", "t", "--format", "deliberation"])
        .prints("status: User-Resolved\nrounds: 3\n")
        .prints("## Consensus Summary")
        .prints("## Final Plan");
}

#[test]
fn sealed_openings_stay_secret_until_all_have_sealed() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [a, b, c] = ["a", "b", "c"].map(|name| world.sharing(name, &remote));
    a.ok(&["hooks", "install", text(&remote)]);
    a.ok(&["init", "t", "a", "b,c", "--mode", "discuss"]);
    [(&b, "b"), (&c, "c")]
        .iter()
        .for_each(|(machine, seat)| drop(machine.run(&["turn", "t", seat]).exits(0)));
    for _ in 0..2 {
        a.ok(&["post", "t", "a", "- [major] SECRET of a"]);
    }
    b.ok(&["post", "t", "b", "- [critical] SECRET of b"]);
    assert!(
        !a.at(&remote)
            .git(&["log", "-p", "debate/t"])
            .contains("SECRET")
            && !c.ok(&["prompt", "t", "c"]).contains("SECRET")
    );
    let waiters = [a.start(&["wait", "t", "a"]), b.start(&["wait", "t", "b"])];
    c.ok(&["post", "t", "c", "- [minor] SECRET of c"]);
    // A lost machine opens with other text, and that is marked.
    fs::remove_dir_all(c.store().join("sealed")).unwrap();
    c.run(&["wait", "t", "c"]).exits(0);
    c.ok(&["post", "t", "c", "- [minor] Written later"]);
    let [first, _] = waiters;
    first.finish().exits(0).prints("SECRET of b");
    assert_eq!(
        a.each("t", "type"),
        ["seal", "seal", "seal", "msg", "msg", "msg"]
    );
    a.run(&["log", "t"])
        .prints("#5 b post (round 1, as sealed, 2 open)")
        .prints("#6 c post (round 1, not as sealed");
}

#[test]
fn the_hook_enforces_the_rounds_the_cap_and_the_seals() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (a, b) = (world.sharing("a", &remote), world.sharing("b", &remote));
    a.ok(&["hooks", "install", text(&remote)]);
    let by_hand = |slug, marker: &str| {
        Clone::of(&world, &remote, slug)
            .append(marker, "Text.")
            .commit(&a.key("a"))
            .push()
            .exits(1)
    };
    at_the_cap(&a, &b);
    by_hand("t", "MSG from=a open=0").says("the cap of 2 rounds");
    a.ok(&["init", "early", "a", "b", "--mode", "deliberate"]);
    by_hand("early", "SUMMARY from=a open=0").says("two complete rounds");
    a.ok(&[
        "init",
        "sealed",
        "a",
        "b",
        "--mode",
        "deliberate",
        "--sealed",
    ]);
    a.ok(&["post", "sealed", "a", &turn("A", "N/A")]);
    b.ok(&["post", "sealed", "b", &turn("B", "N/A")]);
    by_hand(
        "sealed",
        &format!("MSG from=a open=0 salt={}", "0".repeat(32)),
    )
    .says("does not match its seal");
}

#[test]
fn an_objection_that_outlasts_five_revisions_goes_to_the_user_and_into_the_report() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "--mode", "discuss"]);
    ["a", "b", "a", "b"]
        .iter()
        .for_each(|seat| drop(here.ok(&["post", "t", seat, "No further observations."])));
    for _ in 0..5 {
        here.ok(&["summarize", "t", "a", "Daily."]);
        here.ok(&["post", "t", "b", "COUNTER-PROPOSE: weekly."]);
    }
    here.run(&["summarize", "t", "a", "Daily."])
        .exits(2)
        .says("five objections");
    here.ok(&["ask", "t", "a", "--points"]);
    assert!(
        here.each("t", "body")
            .pop()
            .unwrap()
            .contains("COUNTER-PROPOSE: weekly.")
    );
    here.ok(&["answer", "t", "- 9.9 side a\nDaily, within 100 dollars."]);
    here.ok(&["decide", "t", "a", "Daily."]);
    here.run(&["doc", "t"])
        .prints("## Unresolved\n\n- **b's objection in block 16**")
        .prints("- 9.9 side a Daily, within 100 dollars.");
}
