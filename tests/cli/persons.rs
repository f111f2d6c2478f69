//! The person on a machine: who signs, and who needs an invitation.

use crate::support::terminal::Terminal;
use crate::support::{Machine, World};

fn concluded(machine: &Machine, topic: &str, options: &[&str]) {
    machine.ok(&[&["init", topic, "a", "b"], options].concat());
    machine.ok(&["summarize", topic, "a", "Cron."]);
    machine.ok(&["accept", topic, "b"]);
}

#[test]
fn the_owner_reviews_with_no_invitation_and_the_history_says_how() {
    let world = World::new();
    let [here, there] = world.strangers();
    concluded(&here, "t", &[]);
    here.run(&["review", "t", "--approve"])
        .exits(2)
        .says("debate config user NAME");
    here.ok(&["config", "user", "alice"]);
    here.run(&["review", "t"])
        .prints("debate review t --as alice --on ");
    here.run(&["review", "t", "--approve"])
        .exits(0)
        .says("alice is now a guest in t");
    assert_eq!(there.each("t", "from")[2..], ["a", "alice"]);
    assert_eq!(
        there.each("t", "body")[2],
        "alice joins as a guest, from the machine that holds a's key. The tool wrote this, and not a."
    );
    there.run(&["doc", "t"]).prints("Approved by alice.");
    there.run(&["verify", "t"]).exits(0).prints("pinned");

    // A key that merely has a seat's name opens nothing.
    there.key("a");
    let approve = ["review", "t", "--as", "bob", "--approve"];
    there.run(&approve).exits(2).says("--request bob");
    there
        .run(&["review", "t", "--request", "bob"])
        .exits(2)
        .says("no seat of t has its key");
    here.ok(&["review", "t", "--request", "bob"]);
    there.ok(&approve);
}

#[test]
fn what_is_refused_makes_no_guest_and_a_named_user_shuts_others_out() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["config", "user", "alice"]);
    here.ok(&["init", "t", "a", "b"]);
    here.run(&["review", "t", "--approve"])
        .exits(2)
        .says("no standing conclusion");
    here.run(&["answer", "t", "Yes.", "--as", "alice"])
        .exits(2)
        .says("no question");
    here.run(&["post", "t", "alice", "Hello."])
        .exits(2)
        .says("is not in t");
    here.run(&["close", "t", "alice"])
        .exits(2)
        .says("is not in t");
    assert_eq!(here.blocks("t").len(), 0);

    concluded(&here, "u", &["--user", "bob"]);
    here.run(&["review", "u", "--approve"])
        .exits(2)
        .says("alice is not in u");
    for format in ["1", "2"] {
        here.init_in_format(
            format,
            &[format, "a", "b", "--user=bob", "--mode=deliberate"],
        );
        here.ok(&["review", format, "--request", "alice"]);
        here.run(&["steer", format, "Mine."])
            .exits(2)
            .says("only bob may");
        here.ok(&["steer", format, "His.", "--as", "bob"]);
    }
}

#[test]
fn an_answer_is_the_persons_on_a_terminal_and_the_agents_elsewhere() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["config", "user", "alice"]);
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["ask", "t", "a", "Budget?"]);
    Terminal::start(&here, &["answer", "t", "None."]).exits(0);
    here.ok(&["ask", "t", "b", "Hosts?"]);
    here.ok(&["answer", "t", "One."]);
    here.run(&["show", "t"])
        .prints("via=alice-->\nNone.")
        .prints("via=b-->\nOne.");
}

#[test]
fn a_transcript_of_the_shell_tool_takes_its_owner_too() {
    let world = World::new();
    let here = world.machine("here");
    let old = "# Debate: old\n\n<!--DEBATE\nparticipants: a,b\ninitiator: a\ncreated: 2026-01-01T00:00:00Z\n-->\n\n\
        <!--ASK from=a to=user id=q1 ts=2026-01-01T00:00:00Z-->\nBudget?\n<!--/ASK-->\n";
    world.write("here/.agent-debates/old.md", old);
    here.ok(&["answer", "old", "None.", "--as", "alice"]);
    assert_eq!(here.each("old", "type"), ["ask", "invite", "answer"]);
    here.ok(&["verify", "old"]);
}
