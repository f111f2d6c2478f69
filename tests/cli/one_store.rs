//! Processes that share one store with a remote, each caught at the moment that is worst for the other.

use std::fs;
use std::io::Write;
use std::time::Duration;

use crate::support::{Machine, Running, World, eventually, text};

/// Starts b's acceptance, and returns once its push has arrived. The remote then runs `verdict` when `go` exists.
fn held_acceptance(world: &World, verdict: &str) -> (Machine, Running) {
    let (a, b, _) = world.pair();
    a.ok(&["summarize", "t", "a", "Cron."]);
    let (arrived, go) = (world.path("arrived"), world.path("go"));
    let hold = format!("echo > {0}; while [ -e {0} ] && [ ! -e {1} ]; do sleep 0.02; done", text(&arrived), text(&go));
    world.script("remote.git/hooks/pre-receive", &format!("{hold}; {verdict}"));
    let b = b.with("AGENT_DEBATE_NETWORK_TIMEOUT", "100");
    let writer = b.start(&["accept", "t", "b"]);
    eventually("the push arrived", || arrived.exists());
    (b, writer)
}

#[test]
fn readers_wait_for_a_push_that_is_under_way_and_report_its_result() {
    for (verdict, writer_code, codes) in [("exit 0", 0, [0, 30, 0]), ("exit 1", 3, [3, 1, 0])] {
        let world = World::new();
        let (b, writer) = held_acceptance(&world, verdict);
        let readers = [&["doc", "t"][..], &["turn", "t", "b"], &["status", "t", "--json"]].map(|args| b.start(args));
        let doctor = b.start(&["doctor"]);
        // Time enough to answer wrongly. A right answer cannot come yet, however long this takes.
        std::thread::sleep(Duration::from_millis(700));
        assert!(readers.iter().all(Running::is_running));
        b.run(&["doc", "t", "--offline"]).exits(3);
        world.write("go", "");
        writer.finish().exits(writer_code);
        let answers = readers.map(Running::finish);
        assert_eq!(answers.each_ref().map(|ran| ran.code), codes, "{answers:#?}");
        assert_eq!(answers[2].json()["undelivered"], writer_code == 3);
        assert_eq!(doctor.finish().stdout.contains("undelivered"), writer_code == 3);
    }
}

#[test]
fn nobody_waits_for_a_writer_that_was_killed() {
    let world = World::new();
    let (b, writer) = held_acceptance(&world, "exit 1");
    let reader = b.with("AGENT_DEBATE_NETWORK_TIMEOUT", "9999").start(&["doc", "t"]);
    writer.signal(libc::SIGKILL);
    reader.finish().exits(3).says("debate sync t");
}

#[test]
fn a_reader_that_is_overtaken_does_not_take_its_old_tip_for_undelivered() {
    let world = World::new();
    let (a, _, _) = world.pair();
    a.ok(&["decide", "t", "a", "Cron."]);
    // A pipe in the place of the delivery record stops the reader just after it has read the branch.
    let (record, aside) = (a.store().join("sharing/t"), world.path("aside"));
    fs::rename(&record, &aside).unwrap();
    a.with_real_path().tool("mkfifo", &[text(&record)]).exits(0);
    let reader = a.start(&["doc", "t", "--offline"]);
    let mut pipe = fs::File::options().write(true).open(&record).unwrap();
    fs::rename(&aside, &record).unwrap();
    a.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    pipe.write_all(&fs::read(&record).unwrap()).unwrap();
    drop(pipe);
    reader.finish().exits(0).prints("Cron.");
}
