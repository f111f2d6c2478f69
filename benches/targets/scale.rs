//! Long debates, and many of them.

use crate::measure::{
    PlainGit, SEATS, body, figure, medians, post, ratio, resources, settle, time,
};
use crate::support::{DEBATE, World, text};

pub fn in_two_threads(count: usize, work: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| {
        scope.spawn(|| (0..count).step_by(2).for_each(&work));
        (1..count).step_by(2).for_each(&work);
    });
}

pub fn long_debates() {
    let world = World::new();
    let here = world.machine("here");
    for turns in [20, 200, 2000] {
        here.ok(&["init", &format!("t{turns}"), "a", "b"]);
        (0..turns).for_each(|turn| _ = post(&here, &format!("t{turns}"), turn));
    }
    settle(&here);
    let signers = world.write(
        "signers",
        SEATS
            .map(|seat| format!("{seat} {}", here.ok(&["key", "show", seat])))
            .concat(),
    );
    let setting = format!("gpg.ssh.allowedSignersFile={}", text(&signers));
    let ours = |args: &[&str]| time(&here, DEBATE, args);
    let git = || {
        time(
            &here.in_repository(),
            "git",
            &["-c", &setting, "log", "--show-signature", "debate/t200"],
        )
    };
    let [verify, log, git, long] = medians(5, |_| {
        [
            ours(&["verify", "t200"]),
            ours(&["log", "t200"]),
            git(),
            ours(&["verify", "t2000"]),
        ]
    });
    ratio(
        "`verify`, 200 turns",
        verify,
        "`git log --show-signature`",
        git,
        0.04,
    );
    ratio(
        "`log`, 200 turns",
        log,
        "`git log --show-signature`",
        git,
        0.04,
    );
    ratio("`verify`, 2,000 turns", long, "at 200 turns", verify, 13.0);
    let [late, early] = medians(20, |turn| {
        [post(&here, "t2000", turn), post(&here, "t20", turn)]
    });
    ratio("`post`, 2,000 turns", late, "at 20 turns", early, 5.0);
    let commands = [
        &["verify", "t2000"][..],
        &["log", "t2000", "-p"],
        &["post", "t2000", "a", "More."],
    ];
    let peak = commands
        .map(|args| resources(&mut here.command(DEBATE, args)).1)
        .into_iter()
        .fold(0.0, f64::max);
    figure(
        "memory at 2,000 turns: the most of `verify`, `log -p`, `post`",
        peak,
        "MB",
        64.0,
    );
}

pub fn many_debates() {
    let world = World::new();
    let here = world.machine("here");
    in_two_threads(10_000, |index| {
        _ = time(
            &here,
            DEBATE,
            &["init", &format!("debate {index}"), "a", "b", &body(index)],
        )
    });
    here.ok(&["list"]);
    settle(&here);
    let subjects = [
        "for-each-ref",
        "--sort=-committerdate",
        "--format=%(refname) %(subject)",
    ];
    let [ours, git] = medians(9, |_| {
        [
            time(&here, DEBATE, &["list", "--long"]),
            time(&here.in_repository(), "git", &subjects),
        ]
    });
    ratio(
        "`list --long`, 10,000 debates",
        ours,
        "`git for-each-ref` with subjects",
        git,
        1.0,
    );

    let remote = world.path("remote.git");
    here.git(&[
        "clone",
        "--quiet",
        "--bare",
        "--no-local",
        text(&here.in_repository().dir),
        text(&remote),
    ]);
    let (a, b, plain, reader) = (
        world.sharing("a", &remote),
        world.sharing("b", &remote),
        PlainGit::new(&world, "plain"),
        PlainGit::new(&world, "reader"),
    );
    a.ok(&["init", "t", "a", "b"]);
    let [posted, pushed, waited, fetched] = medians(20, |turn| {
        let (poster, waiter) = if turn % 2 == 0 { (&a, &b) } else { (&b, &a) };
        let written = [post(poster, "t", turn), plain.push(&remote, turn)];
        let read = [
            time(waiter, DEBATE, &["wait", "t", SEATS[(turn + 1) % 2]]),
            time(
                &reader.0,
                "git",
                &["fetch", "--quiet", text(&remote), "plain:copy"],
            ),
        ];
        [written[0], written[1], read[0], read[1]]
    });
    ratio(
        "`post`, 10,000 debates on the remote",
        posted,
        "`git push` of one branch",
        pushed,
        1.5,
    );
    ratio(
        "`wait` that fetches a turn from there",
        waited,
        "`git fetch` of one branch",
        fetched,
        1.5,
    );
    assert_eq!(
        b.ok(&["list", "--offline"]).lines().count(),
        1,
        "a newcomer holds only its own debate"
    );
}

pub fn inbox_and_search() {
    let world = World::new();
    let here = world.machine("here");
    in_two_threads(1000, |index| {
        let topic = format!("t{index}");
        here.ok(&["init", &topic, "a", "b"]);
        (0..19).for_each(|turn| {
            _ = time(
                &here,
                DEBATE,
                &["post", &topic, SEATS[turn % 2], &body(20 * index + turn)],
            )
        });
        here.ok(&[
            if index % 100 == 0 { "ask" } else { "post" },
            &topic,
            "b",
            if index % 200 == 0 {
                "Is Zookeeper enough?"
            } else {
                "Enough?"
            },
        ]);
    });
    assert_eq!(here.ok(&["search", "ZOOKEEPER"]).lines().count(), 5);
    settle(&here);
    let branches: Vec<String> = (0..1000).map(|index| format!("debate/t{index}")).collect();
    let grep: Vec<&str> = ["grep", "-i", "-F", "zookeeper"]
        .into_iter()
        .chain(branches.iter().map(String::as_str))
        .collect();
    let [inbox, search, git] = medians(9, |_| {
        [
            time(&here, DEBATE, &["inbox"]),
            time(&here, DEBATE, &["search", "zookeeper"]),
            time(&here.in_repository(), "git", &grep),
        ]
    });
    figure("`inbox`, 1,000 debates of 20 turns", inbox, "ms", 200.0);
    ratio("`search` in them", search, "`git grep -i`", git, 1.0);
}
