//! Kills, full disks and faulty networks.

use std::fs;
use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use crate::support::{DEBATE, Machine, Running, World, text};

/// Kills `kills` writers at seeded moments. After each, the next command must just work.
fn kill_writers(machine: &Machine, kills: usize, seed: u64) -> Vec<String> {
    let (mut random, mut acknowledged, mut killed) =
        (fastrand::Rng::with_seed(seed), Vec::new(), 0);
    // The moments spread over however long a post takes on this machine just now.
    let mut span = Duration::from_millis(5);
    while killed < kills {
        let (seat, body) = (
            ["a", "b"][acknowledged.len() % 2],
            format!("turn {}", acknowledged.len()),
        );
        let writer = Running::start(
            machine
                .command(DEBATE, &["post", "t", seat, &body])
                .process_group(0),
            b"",
        );
        std::thread::sleep(span.mul_f64(random.f64()));
        writer.signal(libc::SIGKILL);
        let code = writer.finish().code;
        assert!(code == 0 || code == -1, "a writer exited {code}");
        (killed, span) = if code == 0 {
            (killed, span.mul_f64(0.8))
        } else {
            (killed + 1, span.mul_f64(1.04))
        };
        if code != 0 && random.bool() {
            continue;
        }
        if code != 0 {
            machine.ok(&["post", "t", seat, &body]);
        }
        acknowledged.push(body);
    }
    let (seat, body) = (
        ["a", "b"][acknowledged.len() % 2],
        format!("turn {}", acknowledged.len()),
    );
    machine.ok(&["post", "t", seat, &body]);
    acknowledged.push(body);
    acknowledged
}

#[test]
fn five_hundred_kills_lose_and_double_no_turn() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (alone, sharing) = (world.machine("alone"), world.sharing("sharing", &remote));
    for (machine, kills, reader) in [
        (&alone, 400, alone.clone()),
        (&sharing, 100, world.sharing("reader", &remote)),
    ] {
        machine.ok(&["init", "t", "a", "b"]);
        let acknowledged = kill_writers(machine, kills, 7);
        assert_eq!(reader.each("t", "body"), acknowledged);
        reader.ok(&["verify", "t"]);
        assert_eq!(
            fs::read_to_string(machine.store().join("t.md")).unwrap(),
            reader.ok(&["show", "t"])
        );
    }
}

#[test]
fn a_dead_writers_ref_locks_are_cleared() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.ok(&["post", "t", "a", "Third."]);
    for reference in ["heads/debate/t", "incoming/t"] {
        fs::write(
            b.in_repository().dir.join(format!("refs/{reference}.lock")),
            "",
        )
        .unwrap();
    }
    b.ok(&["post", "t", "b", "Fourth."]);
}

#[test]
fn a_write_that_does_not_fit_on_the_disk_leaves_the_debate_whole() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let mut random = fastrand::Rng::with_seed(1);
    let body = world.write(
        "body",
        (0..40_000)
            .map(|_| random.alphanumeric())
            .collect::<String>(),
    );
    here.tool(
        "sh",
        &[
            "-c",
            "trap '' XFSZ; ulimit -f 8; exec \"$0\" post t a -F \"$1\"",
            DEBATE,
            text(&body),
        ],
    )
    .exits(2)
    .says("free some disk space");
    assert_eq!(here.blocks("t").len(), 0);
    here.ok(&["post", "t", "a", "-F", text(&body)]);
    here.ok(&["verify"]);
}

/// Does what the skill teaches, until the debate ends.
fn keep_seat(machine: &Machine, topic: &str, seat: &str) {
    let started = Instant::now();
    loop {
        assert!(
            started.elapsed() < Duration::from_secs(600),
            "{seat} in {topic} never ended"
        );
        let waited = machine.run(&["wait", topic, seat, "--json", "--timeout", "20"]);
        let blocks = waited.json()["blocks"].as_array().map_or(0, Vec::len);
        let written = match waited.code {
            0 if blocks < 5 => machine.run(&["post", topic, seat, &format!("post {blocks}")]),
            0 => machine.run(&["summarize", topic, seat, "summary"]),
            40 => machine.run(&["accept", topic, seat]),
            30 => return,
            // A newcomer whose every fetch has failed gets 3.
            3 | 10 => continue,
            _ => panic!("{waited:#?}"),
        };
        assert!([0, 3].contains(&written.code), "{written:#?}");
    }
}

#[test]
fn eight_debates_of_four_seats_survive_a_faulty_network() {
    let world = World::new();
    let (remote, seats) = (world.remote("remote.git"), ["a", "b", "c", "d"]);
    let topics: Vec<String> = (0..8).map(|index| format!("t{index}")).collect();
    let machines = seats.map(|seat| world.sharing(seat, &remote));
    machines[0].ok(&["hooks", "install", text(&remote)]);
    topics
        .iter()
        .for_each(|topic| drop(machines[0].ok(&["init", topic, "a", "b,c,d"])));
    // Of every seven calls, one never arrives, one loses its reply, and one is slow.
    let (git, faults) = (which::which("git").unwrap(), world.path("faults"));
    let lines = "case \"$*\" in *' push '* | *' fetch '*) ;; *) exec GIT \"$@\" ;; esac
        echo >> LOG; n=0; while read -r _; do n=$((n + 1)); done < LOG
        case $((n % 7)) in 0) exit 128 ;; 2) GIT \"$@\" >/dev/null 2>&1; exit 128 ;; 4) sleep 0.2 ;; esac
        exec GIT \"$@\"";
    world.script(
        "faulty/git",
        &lines
            .replace("GIT", text(&git))
            .replace("LOG", text(&faults)),
    );
    let path = format!(
        "{}:{}",
        text(&world.path("faulty")),
        text(&world.path("bin"))
    );
    std::thread::scope(|scope| {
        for topic in &topics {
            for (machine, seat) in machines.iter().zip(seats) {
                let faulty = machine
                    .with("PATH", &path)
                    .with("AGENT_DEBATE_INTERVAL", "2");
                scope.spawn(move || keep_seat(&faulty, topic, seat));
            }
        }
    });
    assert!(fs::read(faults).unwrap().len() > 200);
    for topic in &topics {
        assert_eq!(
            machines[0].each(topic, "body")[..6],
            ["post 0", "post 1", "post 2", "post 3", "post 4", "summary"]
        );
        assert_eq!(machines[0].json(&["show", topic])["outcome"], "consensus");
        assert!(
            machines
                .iter()
                .all(|machine| machine.ok(&["show", topic, "--offline"])
                    == machines[0].ok(&["show", topic, "--offline"]))
        );
    }
    machines.iter().for_each(|machine| {
        assert_eq!(
            machine.ok(&["verify"]).matches("valid, 9 blocks").count(),
            8
        )
    });
}
