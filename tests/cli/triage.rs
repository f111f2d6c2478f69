//! A person dismisses, defers and restores findings.

use serde_json::json;

use crate::support::reviewing::{app, blocked, branched, finding, nothing, raises, verdicts};
use crate::support::{World, http, project};

#[test]
fn a_finding_that_is_set_aside_stays_so_and_every_view_says_by_whom_and_why() {
    for (option, status) in [("--dismiss", "dismissed"), ("--defer", "deferred")] {
        let world = World::new();
        let here = branched(&world.machine("here"), &[]);
        blocked(&here, &[]);
        here.ok(&["config", "user", "alice"]);
        here.run(&["resolve", option, "3.1", "-m", "It is a <b>cache</b>."])
            .exits(0)
            .says("the verdict is now: Nothing blocks");
        here.run(&["doc", "--fail-on=suggestion"]).exits(0);
        project::write(&here, "app.py", app("import os\n", "drop()\n"));
        here.ok(&["init", "t", "a", "b", "--diff"]);
        here.run(&["prompt", "t", "a"])
            .prints("## Settled findings")
            .prints("by alice: It is a");
        for seat in ["a", "b"] {
            here.speak(seat, verdicts("3.1=agree")).exits(0);
        }
        assert_eq!(here.statuses("t"), format!("3.1 {status}"));
        assert_eq!(
            here.json(&["doc", "--fail-on=suggestion"])["findings"],
            json!([])
        );
        let (_server, port, token) = here.serve(&[]);
        let mut views = vec![http::send(port, &format!("GET /d/t/review{token}"), &[], "").2];
        assert!(!views[0].contains("<b>cache"));
        for line in [
            "doc",
            "doc --brief",
            "points",
            "points --json",
            "review t",
            "log t",
            "export t --format=html",
            "export t --format=sarif",
        ] {
            views.push(here.ok(&line.split(' ').collect::<Vec<_>>()));
        }
        for view in views {
            assert!(
                [status, "alice", "cache", "3.1"]
                    .iter()
                    .all(|part| view.to_lowercase().contains(part)),
                "{view}"
            );
        }
        here.ok(&["resolve", "--restore=3.1", "-m", "It is not."]);
        here.run(&["doc", "--fail-on=major"])
            .exits(6)
            .prints("**Restored by alice:** It is not.");
        assert_eq!(here.json(&["status", "t"])["status"], "converged");
    }
}

#[test]
fn bad_input_signs_nothing() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    for (options, cause) in [
        ("--as=alice --dismiss=9.9 -m No.", "there is no point 9.9"),
        ("--as=alice --dismiss=3.1", "a reason is needed"),
        ("--as=a --dismiss=3.1 -m No.", "only a person"),
        ("--dismiss=3.1 -m No.", "does not know who you are"),
        (
            "--as=alice --restore=3.1 -m No.",
            "neither dismissed nor deferred",
        ),
        ("--as=alice --dismiss=3.1 --defer=3.1 -m No.", "named twice"),
        ("--as=alice --side=3.1=a", "--dismiss"),
    ] {
        here.run(&[vec!["resolve", "t"], options.split(' ').collect()].concat())
            .exits(2)
            .says(cause);
    }
    assert_eq!(here.blocks("t").len(), 5);
    here.ok(&["init", "q", "a", "b", "--mode=deliberate"]);
    here.run(&["resolve", "q", "--as=alice", "--dismiss=1.1", "-m", "No."])
        .exits(2)
        .says("only a code review");
}

#[test]
fn a_dismissal_from_another_store_leaves_a_reply_good_and_needs_the_present_wording() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (here, there) = (
        branched(&world.sharing("here", &remote), &[]),
        world.sharing("there", &remote),
    );
    here.ok(&["init", "t", "a", "b", "--diff", "--publish"]);
    here.speak(
        "a",
        raises(&[finding("major", "Data is lost"), finding("minor", "Slow")]),
    )
    .exits(0);
    here.speak("b", nothing()).exits(0);
    let dismiss = |id| there.run(&["resolve", "t", "--as=alice", "--dismiss", id, "-m", "No."]);
    dismiss("3.1").exits(2).says("alice is not in t");
    here.ok(&["review", "t", "--request=alice"]);
    dismiss("3.1").exits(0);
    there.ok(&["points", "t"]);
    // This store has not fetched the dismissal, so its push loses the race.
    here.speak("b", verdicts("3.1=dispute 3.2=dispute"))
        .exits(0);
    assert_eq!(here.statuses("t"), "3.1 dismissed, 3.2 noted");
    here.speak("a", json!({"move": "post", "points": [{"amends": "3.2", "severity": "critical", "title": "It hangs"}]})).exits(0);
    dismiss("3.2").exits(2).says("It hangs");
    dismiss("3.2").exits(0);
}
