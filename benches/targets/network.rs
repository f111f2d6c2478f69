//! Remotes: on a path, over SSH, and on Gitea.

use std::time::{Duration, Instant};

use crate::measure::{
    PlainGit, SEATS, body, debate_hand_off, figure, medians, post, ratio, resources, time,
};
use crate::support::gitea::Gitea;
use crate::support::sshd::Sshd;
use crate::support::{DEBATE, Machine, World, text};

/// The tests look more often than the tool does by itself.
fn at_the_usual_pace(machine: &Machine) -> Machine {
    machine.with("AGENT_DEBATE_INTERVAL", "")
}

pub fn pushes() {
    let world = World::new();
    let (open, hooked) = (
        world.stock_remote("open.git"),
        world.stock_remote("hooked.git"),
    );
    let (here, guarded, plain) = (
        world.sharing("here", &open),
        world.sharing("guarded", &hooked),
        PlainGit::new(&world, "plain"),
    );
    guarded.ok(&["hooks", "install", text(&hooked)]);
    [&here, &guarded]
        .iter()
        .for_each(|machine| drop(machine.ok(&["init", "t", "a", "b"])));
    let [ours, git, added] = medians(100, |turn| {
        let (ours, git) = (post(&here, "t", turn), plain.push(&open, turn));
        [ours, git, post(&guarded, "t", turn) - ours]
    });
    ratio(
        "`post` to a remote on a local path",
        ours,
        "`git push`",
        git,
        1.5,
    );
    figure("what the hook adds to that", added, "ms", 10.0);
}

pub fn over_ssh() {
    let world = World::new();
    let (sshd, remote, plain) = (
        Sshd::start(&world, false),
        world.stock_remote("remote.git"),
        PlainGit::new(&world, "plain"),
    );
    let (far, url) = (
        at_the_usual_pace(&sshd.client(&world, "far", &remote)),
        format!("box:{}", text(&remote)),
    );
    let (waiter, plain) = (
        at_the_usual_pace(&sshd.client(&world, "waiter", &remote)),
        PlainGit(far.at(&plain.0.dir)),
    );
    far.ok(&["init", "t", "a", "b"]);
    let [handed, posted, pushed, fetched] = medians(9, |run| {
        let (handed, posted) = (
            debate_hand_off(&waiter, &far, 2 * run, Duration::from_secs(2)),
            post(&far, "t", 2 * run + 1),
        );
        [
            handed,
            posted,
            plain.push(url.as_ref(), run),
            time(
                &plain.0,
                "git",
                &["fetch", "--quiet", &url, "debate/t:copy"],
            ),
        ]
    });
    ratio("`post` over SSH", posted, "`git push`", pushed, 1.5);
    ratio(
        "from starting that `post` to `wait` returning, over SSH",
        handed,
        "one `git fetch`",
        fetched,
        3.0,
    );
}

pub fn idle_waits() {
    const SECONDS: f64 = 20.0;
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let spent = |seconds: f64| {
        resources(&mut here.command(
            DEBATE,
            &["wait", "t", "b", "--timeout", &seconds.to_string()],
        ))
        .0
    };
    figure(
        "processor time of an idle local `wait`, each second",
        (spent(SECONDS) - spent(0.01)).max(0.0) / SECONDS,
        "ms",
        1.0,
    );

    let (sshd, remote, trace) = (
        Sshd::start(&world, true),
        world.stock_remote("remote.git"),
        world.path("trace"),
    );
    let seats: Vec<Machine> = (0..16)
        .map(|seat| at_the_usual_pace(&sshd.client(&world, &format!("s{seat}"), &remote)))
        .collect();
    seats[0].ok(&["init", "t", "a", "b"]);
    let waiters: Vec<_> = seats
        .iter()
        .map(|seat| {
            seat.with("GIT_TRACE", text(&trace)).start(&[
                "wait",
                "t",
                "b",
                "--timeout",
                &SECONDS.to_string(),
            ])
        })
        .collect();
    waiters
        .into_iter()
        .for_each(|waiter| drop(waiter.finish().exits(10)));
    let fetches = std::fs::read_to_string(trace)
        .unwrap()
        .matches("built-in: git fetch")
        .count();
    figure(
        "fetches by 16 polling seats in their first 20 s",
        fetches as f64 / SECONDS,
        "a second",
        15.0,
    );
}

pub fn through_gitea() {
    const DEBATES: usize = 50;
    const TURNS: usize = 4;
    let world = World::new();
    let gitea = Gitea::start(&world);
    let url = gitea.repository("debates");
    let [a, b, reader] = ["a", "b", "reader"]
        .map(|name| at_the_usual_pace(&gitea.client(&world, name, &gitea.token)));
    [&a, &b, &reader]
        .iter()
        .for_each(|machine| drop(machine.ok(&["remote", &url])));
    let topics: Vec<String> = (0..DEBATES).map(|index| format!("t{index}")).collect();
    topics
        .iter()
        .for_each(|topic| drop(a.ok(&["init", topic, "a", "b"])));
    let take_turns = |topic: &str| {
        for turn in 0..TURNS {
            let (machine, seat) = ([&a, &b][turn % 2], SEATS[turn % 2]);
            machine.ok(&["wait", topic, seat]);
            while machine.run(&["post", topic, seat, &body(turn)]).code == 3 {}
        }
    };
    let started = Instant::now();
    std::thread::scope(|scope| {
        topics
            .iter()
            .for_each(|topic| drop(scope.spawn(|| take_turns(topic))))
    });
    let rate = (DEBATES * TURNS) as f64 / started.elapsed().as_secs_f64();
    let arrived: u64 = reader.json(&["verify"])["debates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|debate| debate["blocks"].as_u64().unwrap())
        .sum();
    let lost = (DEBATES * TURNS) as u64 - arrived;
    println!(
        "| 50 debates at once through Gitea | {rate:.1} turns a second, {lost} lost | | | | none lost{} |",
        crate::measure::verdict(lost == 0)
    );
}
