//! Input past each limit is refused cheaply. The bounds are on processor time and memory, and every
//! case needs only a fraction of them, so that a busy machine passes too.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::by_hand::{Clone, block};
use crate::support::usage::Usage;
use crate::support::{DEBATE, Machine, World, text};

/// Runs a shell line in which `$0` is the tool. With all its children it must stay within a second and 100 MB.
#[track_caller]
fn cheaply(machine: &Machine, line: &str, code: i32, says: &str) {
    let errors = machine.home.join("errors");
    let mut command = machine.command("sh", &["-c", line, DEBATE]);
    let used = Usage::of(
        command
            .stdout(Stdio::null())
            .stderr(fs::File::create(&errors).unwrap())
            .spawn()
            .unwrap(),
    );
    let said = fs::read_to_string(errors).unwrap();
    assert!(
        used.code == Some(code) && said.contains(says),
        "{line}: exit {:?}: {said}",
        used.code
    );
    let (seconds, megabytes) = (used.user_seconds, used.peak_megabytes);
    assert!(
        seconds < 1.0 && megabytes < 100.0,
        "{line}: {seconds} s, {megabytes} MB"
    );
}

#[test]
fn a_body_a_file_or_a_title_past_its_limit() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    cheaply(&here, "\"$0\" post t a < /dev/zero", 2, "1 MiB");
    cheaply(&here, "\"$0\" post t a -F /dev/zero", 2, "1 MiB");
    cheaply(
        &here,
        &format!("\"$0\" init {} a b", "x".repeat(100_000)),
        2,
        "200 characters",
    );
    cheaply(&here, "\"$0\" trust add b /dev/zero", 2, "larger than");
    fs::File::create(here.home.join("huge"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    cheaply(&here, "\"$0\" import huge --as a", 2, "larger than");
    here.feed(&["post", "t", "a"], &vec![b'x'; (1 << 20) + 1])
        .exits(2)
        .says("1 MiB")
        .says("drafts");
    here.feed(&["post", "t", "a"], &vec![b'x'; 1 << 20])
        .exits(0);
}

#[test]
fn an_import_of_too_many_blocks_or_too_large_a_turn() {
    let world = World::new();
    let here = world.machine("here");
    let (header, round) = (
        "# Debate: big\n\n<!--DEBATE\nparticipants: a,b\n-->\n",
        "## Round 1 — a\n",
    );
    let line = format!("{}\n", "Some words. ".repeat(20));
    for (start, repeated, says) in [
        (header.to_owned(), block("MSG from=a", "x"), "10,000 blocks"),
        (String::new(), format!("{round}x\n"), "10,000 blocks"),
        (
            round.to_owned(),
            "[Recovery: x]\n".to_owned(),
            "10,000 blocks",
        ),
        (
            format!("{header}<!--MSG from=a-->\n"),
            line.clone(),
            "line 6: ",
        ),
        (format!("\n{round}"), line, "line 2: "),
    ] {
        // In pieces, since a child's peak memory starts at this process's.
        let (mut file, piece) = (
            fs::File::create(here.home.join("big")).unwrap(),
            repeated.repeat(1000),
        );
        file.write_all(start.as_bytes()).unwrap();
        (0..(30 << 20) / piece.len()).for_each(|_| file.write_all(piece.as_bytes()).unwrap());
        cheaply(&here, "\"$0\" import big --as a", 2, says);
        cheaply(&here, "\"$0\" run --resume big", 2, says);
    }
    assert_eq!(here.json(&["list"]), serde_json::json!([]));
}

#[test]
fn a_small_object_that_inflates_hugely() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let clone = Clone::of(&world, &remote, "t");
    let old = clone.head();
    fs::File::options()
        .write(true)
        .open(clone.machine.dir.join("debate.md"))
        .unwrap()
        .set_len(300 << 20)
        .unwrap();
    clone
        .machine
        .git(&["-c", "core.bigFileThreshold=1m", "add", "--all"]);
    clone.signing(&a.key("a"), &["commit", "--quiet", "-S", "-m", "bomb"]);
    let line = format!(
        "echo {old} {} refs/heads/debate/t | \"$0\" hook pre-receive",
        clone.head()
    );
    cheaply(
        &clone.machine.at(&clone.machine.dir.join(".git")),
        &line,
        4,
        "`limit`",
    );

    // Kept packed, as a forge keeps it, so that the server's own git does not inflate it.
    a.at(&remote).git(&["config", "receive.unpackLimit", "1"]);
    clone.push().exits(0);
    cheaply(
        &b,
        &format!("\"$0\" verify --repo {}", text(&remote)),
        4,
        "`limit`",
    );
    cheaply(&b, "\"$0\" wait t b", 4, "`limit`");
    a.ok(&["init", "other", "a", "b"]);
    assert_eq!(b.run(&["list"]).exits(0).stdout.lines().count(), 2);
    b.ok(&["repair", "t"]);
    a.ok(&["post", "t", "a", "Third."]);
}

#[test]
fn a_padded_record() {
    let world = World::new();
    let here = world.machine("here");
    here.git(&["init", "--quiet", "project"]);
    let project = here.at(&here.home.join("project"));
    project.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    let record_of = |topic: &str, summary: &str| {
        here.ok(&["init", topic, "a", "b"]);
        here.feed(&["summarize", topic, "a"], summary.as_bytes())
            .exits(0);
        here.ok(&["accept", topic, "b"]);
        let file = project.json(&["propose", topic])["file"].take();
        project.git(&[
            "show",
            &format!("decision/{topic}:{}", file.as_str().unwrap()),
        ])
    };
    // The limit follows the debate, so a large record is no fault.
    let large = record_of("large", &"Some words.\n".repeat(40_000));
    world.write("here/record.md", large.replace('\n', " \n"));
    here.ok(&["verify", "--record", "record.md"]);
    let record = record_of("small", "Some words.");
    for padding in ["\n", "- x\n", "*a* "] {
        world.write(
            "here/record.md",
            record.clone() + &padding.repeat((6 << 20) / padding.len()),
        );
        cheaply(&here, "\"$0\" verify --record record.md", 4, "256 KiB");
    }
}
