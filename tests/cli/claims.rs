//! No view claims more than the history holds.

use std::fs;

use crate::support::by_hand::Clone;
use crate::support::team::Team;
use crate::support::{Machine, World, text};

fn in_a_project(machine: &Machine) -> Machine {
    machine.git(&["init", "--quiet", "--initial-branch=main", "project"]);
    let machine = machine.at(&machine.home.join("project"));
    machine.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    machine
}

/// Proposes `t`, and returns the record, which is also left in `record.md`.
fn propose(machine: &Machine) -> String {
    let file = machine.json(&["propose", "t"])["file"].take();
    let record = machine.git(&["show", &format!("decision/t:{}", file.as_str().unwrap())]);
    fs::write(machine.dir.join("record.md"), &record).unwrap();
    record
}

#[test]
fn an_answer_settles_nothing_once_the_user_has_sent_its_decision_back() {
    for (format, mode) in [("1", "free"), ("1", "deliberate"), ("2", "deliberate")] {
        let world = World::new();
        let here = world.machine("here");
        here.init_in_format(format, &["t", "a", "b", "--user", "alice", "--mode", mode]);
        here.ok(&["ask", "t", "a", "Which?"]);
        here.ok(&["answer", "t", "A queue."]);
        here.ok(&["decide", "t", "a", "Cron."]);
        here.ok(&[
            "review",
            "t",
            "--as",
            "alice",
            "--request-changes",
            "-m",
            "I said a queue.",
        ]);
        assert!(!here.ok(&["prompt", "t", "a"]).contains("decide"));
        here.run(&["decide", "t", "a", "Cron."])
            .exits(2)
            .says("answer");

        here.ok(&["ask", "t", "a", "A queue, then?"]);
        here.ok(&["answer", "t", "Yes.", "--on=q5"]);
        here.ok(&["decide", "t", "a", "A queue."]);
        here.run(&["doc", "t"]).prints("Settled by the user");
    }
}

#[test]
fn a_history_that_has_such_a_decision_is_valid_and_is_told_truly() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = in_a_project(&world.sharing("here", &remote));
    here.ok(&["init", "t", "a", "b", "--user", "alice"]);
    here.ok(&["ask", "t", "a", "Which?"]);
    here.ok(&["answer", "t", "A queue."]);
    here.ok(&["decide", "t", "a", "Cron."]);
    here.ok(&[
        "review",
        "t",
        "--as",
        "alice",
        "--request-changes",
        "-m",
        "I said a queue.",
    ]);
    let by_hand = Clone::of(&world, &remote, "t");
    by_hand
        .append("DECISION by=a", "Cron.")
        .commit(&here.key("a"))
        .push()
        .exits(0);

    here.ok(&["verify", "t"]);
    let doc = here.json(&["doc", "t"]);
    assert_eq!(doc["conclusion"]["outcome"], "decided");
    assert!(!doc.to_string().contains("Settled"), "{doc}");
    here.run(&["doc", "t"])
        .prints("The debate was reopened after the user's last answer.");
    let record = propose(&here);
    assert!(
        record.contains("debate-outcome: decided") && !record.contains("Settled"),
        "{record}"
    );
}

#[test]
fn an_approval_counts_nowhere_until_it_is_delivered() {
    for format in ["1", "2"] {
        let team = Team::agreeing(format);
        team.summarize("Keep the backups.");
        team.b.ok(&["accept", "t", "b"]);
        let alice = in_a_project(&team.alice);
        alice.trust("alice", &alice);
        alice.ok(&["sync"]);
        alice
            .run(&["--offline", "review", "t", "--as", "alice", "--approve"])
            .exits(3);

        let uncounted = "not yet delivered, and so not counted";
        alice.run(&["propose", "t"]).exits(0).says(uncounted);
        assert!(!propose(&alice).contains("Approved by"));
        let check = ["verify", "--record", "record.md", "--approvals", "1"];
        alice
            .run(&check)
            .exits(4)
            .says(uncounted)
            .says("0 guest(s)");
        assert_eq!(
            alice.run(&["doc", "t"]).says(uncounted).stdout,
            team.a.ok(&["doc", "t"])
        );
        for view in [
            &["review", "t"][..],
            &["review", "t", "--json"],
            &["log", "t"],
            &["export", "t", "--format=html"],
        ] {
            let shown = alice.ok(view).replace('\n', " ");
            assert!(
                !shown.contains("Approved by") && shown.contains("does not count yet"),
                "{shown}"
            );
        }

        alice.ok(&["sync"]);
        alice.ok(&check);
        assert!(propose(&alice).contains("Approved by alice."));
    }
}

#[test]
fn an_acceptance_concludes_nothing_until_it_is_delivered() {
    let team = Team::agreeing("2");
    team.summarize("Keep the backups.");
    team.b.ok(&["sync"]);
    team.b.run(&["--offline", "accept", "t", "b"]).exits(3);
    team.b
        .run(&["review", "t"])
        .prints("Conclusion, not yet delivered");
    team.b.run(&["doc", "t"]).exits(3);
}

#[test]
fn a_record_in_format_1_cannot_stand_for_a_debate_with_typed_dissent() {
    let world = World::new();
    let here = in_a_project(&world.machine("here"));
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    here.ok(&["ask", "t", "a", "Which?"]);
    here.ok(&["answer", "t", "A queue."]);
    here.ok(&["decide", "t", "a", "Cron."]);
    let record = propose(&here).replace("debate-record: 2", "debate-record: 1");
    fs::write(here.dir.join("record.md"), record).unwrap();
    here.run(&["verify", "--record", "record.md"])
        .exits(4)
        .says("never written for such a debate");
}

const FINDING: &str = "- [critical] Data loss: nothing is backed up";
const NOTHING: &str = "No further observations.";

#[test]
fn a_copy_of_a_debate_has_its_points() {
    for format in ["1", "2"] {
        let world = World::new();
        let here = world.machine("here");
        here.init_in_format(format, &["t", "a", "b", "--mode=discuss"]);
        here.ok(&["post", "t", "a", "-m", FINDING]);
        here.ok(&["post", "t", "b", NOTHING]);
        here.ok(&["fork", "t", "fork", "a"]);
        here.ok(&["fork", "fork", "again", "b"]);
        let exported = world.write("exported.md", here.ok(&["export", "t"]));
        here.ok(&["import", text(&exported), "--as", "a", "--topic", "import"]);
        for topic in ["t", "fork", "again", "import"] {
            assert_eq!(here.statuses(topic), "3.1 open", "{topic}");
            here.ok(&["post", topic, "a", "-m", "- [minor] Typo: in the name"]);
            here.ok(&["post", topic, "b", NOTHING]);
            assert!(here.statuses(topic).starts_with("3.1 agreed"), "{topic}");
        }
    }
}

#[test]
fn the_seats_are_not_said_to_disagree_once_the_last_point_is_conceded() {
    for (format, outcome) in [("1", "unresolved"), ("2", "consensus")] {
        let world = World::new();
        let here = world.machine("here");
        here.init_in_format(format, &["t", "a", "b", "--mode=discuss", "--rounds=2"]);
        for (seat, words) in [
            ("a", FINDING),
            ("b", NOTHING),
            ("a", "- [minor] Typo: in the name"),
            ("b", "- 3.1 dispute: the host does it"),
        ] {
            here.ok(&["post", "t", seat, "-m", words]);
        }
        here.ok(&[
            "summarize",
            "t",
            "a",
            "### Summary\nBack up.\n### Caveats\nNone.",
        ]);
        here.ok(&["accept", "t", "b", "--concede"]);
        assert_eq!(here.json(&["doc", "t"])["conclusion"]["outcome"], outcome);
        for view in ["doc", "review", "log"] {
            let shown = here.ok(&[view, "t"]).replace('\n', " ");
            assert!(!shown.contains("where they disagree"), "{shown}");
            assert_eq!(
                shown.contains("No point is open."),
                format == "1",
                "{shown}"
            );
        }
    }
}
