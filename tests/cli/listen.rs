//! A seat that is kept in every debate.

use std::fs;

use crate::support::scripted::{agent, prompts, says};
use crate::support::{Machine, Running, World, eventually, text};

fn listening(server: &Machine, agent: &str, options: &[&str]) -> Running {
    let quick = ["listen", "b", "--agent", agent, "--retry-after=0.05"];
    let listener = server.start(&[&quick[..], options].concat());
    eventually("it listens", || {
        listener.stderr().contains("Listening as b")
    });
    listener
}

#[track_caller]
fn reports(listener: &Running, part: &str) {
    eventually(part, || listener.stdout().contains(part));
}

/// Starts a free debate in which it is `b`'s turn.
fn opens(machine: &Machine, topic: &str) {
    machine.ok(&["init", topic, "a", "b"]);
    machine.ok(&["post", topic, "a", &format!("About {topic}.")]);
}

#[test]
fn it_serves_new_and_reopened_debates_of_trusted_initiators_alone() {
    let world = World::new();
    let [laptop, server] = world.strangers();
    let stranger = world.sharing("stranger", &world.path("remote.git"));
    server.trust("a", &laptop);
    opens(&laptop, "early");
    stranger.ok(&["init", "foreign", "x", "b"]);
    stranger.ok(&["post", "foreign", "x", "Spend."]);
    laptop.ok(&["init", "others", "a", "c"]);
    let script = agent(
        &world,
        "b",
        &["echo MOVE: decide; echo Decided in call $n."],
    );
    let listener = listening(&server, &script, &[]);
    reports(&listener, "early: signed: block 2, decision");
    reports(
        &listener,
        "foreign: skipped: x started it with the key SHA256:",
    );
    server
        .run(&["listen", "b", "--agent", &script])
        .exits(2)
        .says("listens for b already");

    opens(&laptop, "late");
    laptop.run(&["wait", "late", "a"]).exits(30);
    laptop.ok(&[
        "review",
        "early",
        "--as",
        "ann",
        "--request-changes",
        "-m",
        "Why?",
    ]);
    laptop.ok(&["ask", "early", "a", "Go on?"]);
    laptop.ok(&["answer", "early", "Yes."]);
    eventually("the reopened debate was served", || {
        listener.stdout().matches("early: signed").count() > 1
    });
    assert_eq!(listener.stdout().matches("foreign").count(), 1);
    assert!(
        !prompts(&world, "b").concat().contains("Spend.") && !listener.stdout().contains("others")
    );

    server.trust("x", &stranger);
    reports(&listener, "foreign: signed");
}

#[test]
fn it_takes_a_few_at_a_time_and_one_failure_stops_no_other() {
    let world = World::new();
    let [laptop, server] = world.strangers();
    server.trust("a", &laptop);
    opens(&laptop, "bad");
    let slots = text(&world.path("slots")).to_owned();
    fs::create_dir(&slots).unwrap();
    let lines = format!(
        "case $(cat) in *'About bad.'*) echo broken >&2; exit 1 ;; esac\n\
         mkdir {slots}/$$; until [ -e {slots}.open ]; do sleep 0.02; done; echo A reply."
    );
    let script = format!("cmd:{}", text(&world.script("gated", &lines)));
    let listener = listening(&server, &script, &["--jobs=2"]);
    reports(&listener, "bad: failed: the agent in b's seat failed");
    // Only now, since debates of the same second are served in any order, and two of these hold both workers.
    for topic in ["one", "two", "three"] {
        opens(&laptop, topic);
    }
    eventually("two calls are under way", || {
        fs::read_dir(&slots).unwrap().count() >= 2
    });
    // A third would have begun before this debate was even fetched.
    laptop.ok(&["init", "marker", "c", "b"]);
    reports(&listener, "marker: skipped");
    assert_eq!(fs::read_dir(&slots).unwrap().count(), 2);
    world.write("slots.open", "");
    for topic in ["one", "two", "three"] {
        laptop.run(&["wait", topic, "a"]).exits(0);
    }
    assert_eq!(laptop.each("bad", "type")[..2], ["msg", "note"]);
    assert_eq!(listener.stdout().matches("bad: failed").count(), 1);
}

#[test]
fn its_limits_outlast_a_restart() {
    let world = World::new();
    let [laptop, server] = world.strangers();
    server.trust("a", &laptop);
    let script = agent(&world, "b", &["echo Reply $n."]);
    let limits = ["--max-turns=1", "--daily-turns=2"];
    let listener = listening(&server, &script, &limits);
    opens(&laptop, "t");
    laptop.run(&["wait", "t", "a"]).exits(0);
    laptop.ok(&["post", "t", "a", "And more?"]);
    reports(
        &listener,
        "t: stopped: the limit of 1 call in one debate is reached",
    );
    listener.signal(libc::SIGTERM);
    listener.finish().exits(130);

    let listener = listening(&server, &script, &limits);
    reports(&listener, "t: stopped");
    opens(&laptop, "u");
    reports(&listener, "u: signed");
    opens(&laptop, "v");
    reports(
        &listener,
        "v: stopped: the limit of 2 calls a day is reached",
    );
    assert_eq!(prompts(&world, "b").len(), 2);
    assert_eq!(laptop.each("t", "type"), ["msg", "msg", "msg", "note"]);
}

#[test]
fn a_turn_that_was_signed_in_an_outage_is_delivered_after_it() {
    let world = World::new();
    let [laptop, server] = world.strangers();
    server.trust("a", &laptop);
    let (remote, away) = (world.path("remote.git"), world.path("away.git"));
    let breaking = format!("mv {} {}; {}", text(&remote), text(&away), says("A reply."));
    opens(&laptop, "t");
    let listener = listening(&server, &agent(&world, "b", &[&breaking]), &[]);
    reports(&listener, "t: failed");
    fs::rename(&away, &remote).unwrap();
    laptop.run(&["wait", "t", "a"]).exits(0).prints("A reply.");
    assert_eq!(prompts(&world, "b").len(), 1);
}
