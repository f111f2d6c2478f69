//! One store on one machine.

use std::time::Duration;

use crate::measure::{
    self, PlainGit, SEATS, body, debate_hand_off, figure, medians, post, ratio, time,
};
use crate::support::{DEBATE, World, require_isolation, text, turn};

const SETTLE: Duration = Duration::from_millis(100);

pub fn turns() {
    let world = World::new();
    let (here, plain) = (world.machine("here"), PlainGit::new(&world, "plain"));
    here.ok(&["init", "t", "a", "b"]);
    let [ours, git] = medians(60, |turn| [post(&here, "t", turn), plain.commit(turn)]);
    ratio("`post`, local store", ours, "`git commit -S`", git, 0.8);

    let here = world.machine("waking");
    here.ok(&["init", "t", "a", "b"]);
    // The lone post follows the same pause, since a processor that has idled starts slower.
    let after_a_pause = |turn| {
        std::thread::sleep(SETTLE);
        post(&here, "t", turn)
    };
    let [woken, alone] = medians(30, |run| {
        [
            debate_hand_off(&here, &here, 2 * run, SETTLE),
            after_a_pause(2 * run + 1),
        ]
    });
    ratio(
        "from starting `post` to `wait` returning",
        woken,
        "`post`",
        alone,
        2.0,
    );

    let read = |args: &[&str]| time(&here, DEBATE, args);
    let [turn, status, git] = medians(200, |_| {
        [
            read(&["turn", "t", "a"]),
            read(&["status", "t"]),
            time(&plain.0, "git", &["rev-parse", "HEAD"]),
        ]
    });
    ratio("`turn`", turn, "`git rev-parse`", git, 2.0);
    ratio("`status`", status, "`git rev-parse`", git, 2.0);
}

pub fn against_hcom() {
    let Ok(hcom) = std::env::var("HCOM") else {
        return println!("| the hand-off against hcom | not run: set HCOM to its path | | | | |");
    };
    require_isolation();
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.tool(&hcom, &["relay", "off"]);
    here.tool(&hcom, &["start", "--as", "luna"]).exits(0);
    let [ours, theirs] = medians(30, |turn| {
        let mut send = here.command(&hcom, &["send", "@luna", "--from", "a", "--", &body(turn)]);
        [
            debate_hand_off(&here, &here, turn, SETTLE),
            measure::hand_off(
                &mut here.command(&hcom, &["listen", "30", "--name", "luna"]),
                &mut send,
                SETTLE,
            ),
        ]
    });
    ratio(
        "the same hand-off",
        ours,
        here.tool(&hcom, &["--version"]).stdout.trim(),
        theirs,
        1.0,
    );
}

pub fn agents_and_markdown() {
    const TURNS: usize = 20;
    let world = World::new();
    let here = world.machine("here");
    let reply = world.write("reply", turn("Cron.", "None").replace("Because.", &body(0)));
    let agent = world.script("agent", &format!("cat > /dev/null; cat {}", text(&reply)));
    let seats = SEATS.map(|seat| format!("--seat={seat}=cmd:{}", text(&agent)));
    let [whole, call] = medians(5, |_| {
        let started = std::time::Instant::now();
        here.run(&[
            "run",
            "Q?",
            "--rounds=99",
            &format!("--max-turns={TURNS}"),
            &seats[0],
            &seats[1],
        ])
        .exits(5)
        .says("limit of 20 turns");
        [
            started.elapsed().as_secs_f64() * 1000.0,
            time(&here, text(&agent), &[]),
        ]
    });
    figure(
        "the tool's own time in a turn of `run`",
        whole / TURNS as f64 - call,
        "ms",
        50.0,
    );

    let stairs: String = (0..1000)
        .map(|depth| format!("{}- deeper\n", "  ".repeat(depth)))
        .collect();
    let slowest = |body: &String, format: &str| {
        let file = world.write("body", turn("T", body));
        let figures = medians(3, |_| {
            let topic = format!("t{}", fastrand::u64(..));
            here.init_in_format(format, &[&topic, "a", "b", "--mode=deliberate"]);
            let post = ["post", &topic, "a", "-F", text(&file)];
            [
                &post[..],
                &["points", &topic],
                &["prompt", &topic, "b"],
                &["log", &topic, "-p"],
            ]
            .map(|args| time(&here, DEBATE, args))
        });
        figures.into_iter().fold(0.0, f64::max)
    };
    let nested = [
        (stairs, "3"),
        (format!("{}x", "- ".repeat(500_000)), "3"),
        // More points than format 2 takes in one move.
        (format!("{}x\n", "- ".repeat(30)).repeat(16_000), "1"),
    ];
    figure(
        "1 MiB of deeply nested lists",
        nested
            .iter()
            .map(|(body, format)| slowest(body, format))
            .fold(0.0, f64::max),
        "ms",
        1000.0,
    );
    figure(
        "1 MiB of what nearly looks like tokens",
        slowest(&"token=".repeat(170_000), "3"),
        "ms",
        1000.0,
    );
    let bullets = "- x\n".repeat(260_000);
    figure(
        "1 MiB that raises 260,000 points, in format 1",
        slowest(&bullets, "1"),
        "ms",
        1000.0,
    );

    here.ok(&["init", "many", "a", "b", "--mode=deliberate"]);
    let [refusal] = medians(3, |_| {
        let started = std::time::Instant::now();
        here.feed(&["post", "many", "a"], turn("T", &bullets).as_bytes())
            .exits(2)
            .says("at most 1,000");
        [started.elapsed().as_secs_f64() * 1000.0]
    });
    figure("its refusal in format 3", refusal, "ms", 1000.0);
}
