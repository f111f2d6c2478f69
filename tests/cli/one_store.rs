//! Processes that share one store with a remote, each caught at the moment that is worst for the other.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};

use crate::support::sandbox::Sandbox;
use crate::support::{Machine, Ran, Running, World, eventually, text};

/// Whoever waits for a push to end has this open.
const PUSH_LOCK: &str = "locks/deliver.t";

/// Starts b's acceptance, and returns once its push has arrived. The remote then runs `verdict` when `go` exists.
fn held_acceptance(world: &World, verdict: &str) -> (Machine, Running) {
    let (a, b, _) = world.pair();
    a.ok(&["summarize", "t", "a", "Cron."]);
    let (arrived, go) = (world.path("arrived"), world.path("go"));
    let hold = format!(
        "echo > {0}; while [ -e {0} ] && [ ! -e {1} ]; do sleep 0.02; done",
        text(&arrived),
        text(&go)
    );
    world.script(
        "remote.git/hooks/pre-receive",
        &format!("{hold}; {verdict}"),
    );
    let b = b.with("AGENT_DEBATE_NETWORK_TIMEOUT", "100");
    let writer = b.start(&["accept", "t", "b"]);
    eventually("the push arrived", || arrived.exists());
    (b, writer)
}

/// Runs `args`, and a whole `sync` just before its `nth` look at the delivery record with no lock held.
/// `None` if it looks fewer times before it replaces the record.
fn overtaken_by_sync(world: &World, machine: &Machine, args: &[&str], nth: usize) -> Option<Ran> {
    let record = machine.store().join("sharing/t");
    let content = fs::read(&record).unwrap();
    // Each look gets a pipe of its own, which holds the process until the test has filled it.
    let lay_pipe = |look: usize| {
        let pipe = world.path(&format!("look-{look}"));
        machine
            .with_real_path()
            .tool("mkfifo", &[text(&pipe)])
            .exits(0);
        fs::remove_file(&record).unwrap();
        symlink(&pipe, &record).unwrap();
        pipe
    };
    let is_free = |lock| {
        fs::File::open(machine.store().join("locks").join(lock))
            .unwrap()
            .try_lock_shared()
            .is_ok()
    };
    let (mut path, mut unlocked_looks) = (lay_pipe(0), 0);
    let process = machine.start(args);
    for look in 1.. {
        let mut opened = None;
        eventually("it looked or ended", || {
            opened = fs::File::options()
                .write(true)
                .custom_flags(libc::O_NONBLOCK)
                .open(&path)
                .ok();
            opened.is_some() || !process.is_running()
        });
        let mut pipe = opened?;
        unlocked_looks += usize::from(is_free("write.t") && is_free("fetch.t"));
        if unlocked_looks == nth {
            fs::remove_file(&record).unwrap();
            fs::write(&record, &content).unwrap();
            machine.ok(&["sync", "t"]);
            pipe.write_all(&fs::read(&record).unwrap()).unwrap();
            break;
        }
        path = lay_pipe(look);
        pipe.write_all(&content).unwrap();
    }
    Some(process.finish())
}

/// Calls `check` with 1, 2, 3 and so on, for as long as it finds such a moment.
fn at_every_moment(check: impl Fn(usize) -> Option<()>) {
    let moments = (1..).map_while(check).count();
    assert!(moments >= 2, "only {moments} moments were tried");
}

#[test]
fn a_writer_whose_block_another_process_delivers_reports_where_it_landed() {
    at_every_moment(|nth| {
        let world = World::new();
        let (a, b, _) = world.pair();
        b.ok(&["review", "t", "--as", "b", "--request", "ann"]);
        let written = overtaken_by_sync(&world, &a, &["post", "t", "a", "Third.", "--json"], nth)?
            .exits(0)
            .json();
        assert_eq!(b.each("t", "body")[3..], ["Third."]);
        assert_eq!(
            (&written["n"], a.drafts()),
            (&4.into(), Vec::new()),
            "moment {nth}"
        );
        Some(())
    });
}

#[test]
fn a_retry_whose_block_another_process_finds_lost_is_no_success() {
    at_every_moment(|nth| {
        let world = World::new();
        let (a, b, _) = world.pair();
        a.run(&["post", "t", "a", "Third.", "--offline"]).exits(3);
        b.ok(&["ask", "t", "b", "Which host?"]);
        overtaken_by_sync(&world, &a, &["post", "t", "a", "Third."], nth)?.exits(2);
        assert_eq!(b.each("t", "type")[2..], ["ask"]);
        assert!(
            a.drafts().iter().any(|draft| draft.contains("Third.")),
            "moment {nth}"
        );
        Some(())
    });
}

#[test]
fn readers_wait_for_a_push_that_is_under_way_and_report_its_result() {
    for (verdict, writer_code, codes) in [("exit 0", 0, [0, 30, 0]), ("exit 1", 3, [3, 1, 0])] {
        let world = World::new();
        let (b, writer) = held_acceptance(&world, verdict);
        let readers = [
            &["doc", "t"][..],
            &["turn", "t", "b"],
            &["status", "t", "--json"],
        ]
        .map(|args| b.start(args));
        let (doctor, archiver) = (b.start(&["doctor"]), b.start(&["archive", "--dry-run"]));
        readers
            .iter()
            .chain([&doctor, &archiver])
            .for_each(|reader| reader.waits_on(PUSH_LOCK));
        b.run(&["doc", "t", "--offline"]).exits(3);
        world.write("go", "");
        writer.finish().exits(writer_code);
        let answers = readers.map(Running::finish);
        assert_eq!(
            answers.each_ref().map(|ran| ran.code),
            codes,
            "{answers:#?}"
        );
        assert_eq!(answers[2].json()["undelivered"], writer_code == 3);
        archiver.finish().exits(writer_code);
        assert_eq!(
            doctor.finish().stdout.contains("undelivered"),
            writer_code == 3
        );
    }
}

#[test]
fn a_reader_that_cannot_write_to_the_store_waits_for_a_push_too() {
    let world = World::new();
    let (b, writer) = held_acceptance(&world, "exit 0");
    let sandbox = Sandbox::around(&world, &b);
    let reader = sandbox.start(&["doc", "t"]);
    eventually("it gave up fetching", || {
        reader.stderr().contains("answering from the local copy")
    });
    reader.waits_on(PUSH_LOCK);
    drop(sandbox);
    world.write("go", "");
    writer.finish().exits(0);
    reader.finish().exits(0).prints("Cron.");
}

#[test]
fn nobody_waits_for_a_writer_that_was_killed() {
    let world = World::new();
    let (b, writer) = held_acceptance(&world, "exit 1");
    let reader = b
        .with("AGENT_DEBATE_NETWORK_TIMEOUT", "9999")
        .start(&["doc", "t"]);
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

#[test]
fn a_block_whose_push_is_under_way_cannot_be_withdrawn() {
    let world = World::new();
    let (b, writer) = held_acceptance(&world, "exit 0");
    let withdrawal = b.start(&["sync", "t", "--withdraw"]);
    withdrawal.waits_on(PUSH_LOCK);
    world.write("go", "");
    writer.finish().exits(0);
    withdrawal.finish().exits(0);
    b.run(&["wait", "t", "b"]).exits(30);
    assert_eq!(
        (
            world.machine("a").each("t", "type").pop().unwrap(),
            b.drafts()
        ),
        ("accept".to_owned(), Vec::new())
    );
}

#[test]
fn a_store_that_fell_behind_its_own_record_catches_up_and_never_rewinds_the_remote() {
    for (args, blocks) in [
        (&["sync"][..], 3),
        (&["wait", "t", "b"], 3),
        (&["ask", "t", "a", "Well?"], 4),
    ] {
        let world = World::new();
        let (a, b, _) = world.pair();
        a.ok(&["post", "t", "a", "Third."]);
        a.in_repository()
            .git(&["update-ref", "refs/heads/debate/t", "debate/t~1"]);
        a.ok(args);
        assert_eq!(
            (b.each("t", "body")[2].as_str(), b.blocks("t").len()),
            ("Third.", blocks)
        );
        assert_eq!(a.ok(&["show", "t", "--offline"]), b.ok(&["show", "t"]));
    }
}

#[test]
fn a_ref_that_another_push_holds_is_waited_for_and_is_no_policy() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let lock = world.write("remote.git/refs/heads/debate/t.lock", "");
    let hasty = a.with("AGENT_DEBATE_NETWORK_TIMEOUT", "4");
    let error = hasty
        .run(&["post", "t", "a", "Third.", "--json"])
        .exits(3)
        .json()["error"]
        .take();
    assert!(
        error["code"] == "remote-busy" && error["message"].as_str().unwrap().contains("t.lock"),
        "{error}"
    );
    let trace = world.write("trace", "");
    let waiter = a.with("GIT_TRACE", text(&trace)).start(&["wait", "t", "b"]);
    eventually("it pushed again", || {
        fs::read_to_string(&trace)
            .unwrap()
            .matches("built-in: git push")
            .count()
            > 1
    });
    fs::remove_file(lock).unwrap();
    waiter.finish().exits(0);
    a.ok(&["sync"]);
    assert_eq!(b.blocks("t").len(), 3);
}
