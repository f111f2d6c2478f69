//! Many decisions: listing them, and recalling a few.

use std::ops::Range;

use crate::measure::{body, figure, medians, ratio, settle, time};
use crate::scale::in_two_threads;
use crate::support::{DEBATE, Machine, World, project};

/// Every tenth supersedes another, which the same thread has concluded before.
fn decide(here: &Machine, range: Range<usize>) {
    in_two_threads(range.len(), |offset| {
        let index = range.start + offset;
        let (topic, brief) = (format!("d{index}"), body(2 * index));
        let old = format!("d{}", index.saturating_sub(2));
        let mut init = vec!["init", &topic, "a", "b", &brief];
        if index % 10 == 9 {
            init.extend(["--supersedes", &old]);
        }
        time(here, DEBATE, &init);
        let words = body(2 * index + 1);
        let decision = format!("{}.\n\n{}", &words[..80], &words[80..]);
        time(here, DEBATE, &["summarize", &topic, "a", &decision]);
        time(here, DEBATE, &["accept", &topic, "b"]);
    });
    settle(here);
}

/// Half in Nygard's shape and half in MADR's, of 3 kB each, merged in a project that has a debate of its own.
fn hand_written_records() {
    let world = World::new();
    let [with, without] = ["with", "without"].map(|name| project::new(&world.machine(name), &[]));
    for number in 1..=1000 {
        let (context, decision) = (body(2 * number), body(2 * number + 1));
        let record = match number % 2 {
            0 => format!(
                "# {number}. Record\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n\n## Context\n\n{context}\n\n## Decision\n\n{decision}\n"
            ),
            _ => format!(
                "---\nstatus: accepted\ndate: 2020-01-01\n---\n# Record\n\n## Context and Problem Statement\n\n{context}\n\n## Decision Outcome\n\n{decision}\n"
            ),
        };
        project::write(&with, &format!("doc/adr/{number:04}-record.md"), record);
    }
    for here in [&with, &without] {
        project::write(here, "README.md", "A project.\n");
        project::commit(here, "Start");
        decide(here, 0..1);
    }
    assert_eq!(with.ok(&["decisions"]).lines().count(), 1 + 1 + 1000);
    let question = &body(14)[..300];
    with.run(&["init", "first", "a", "b", question, "--recall"])
        .exits(0)
        .says("doc/adr/");
    let added = |work: &str, is_cached: bool, args: &dyn Fn(usize) -> Vec<String>| {
        let [with, without] = medians(9, |run| {
            let args = args(run);
            let args: Vec<&str> = args.iter().map(String::as_str).collect();
            [&with, &without].map(|here| {
                if !is_cached {
                    std::fs::remove_dir_all(here.store().join("cache")).unwrap();
                }
                time(here, DEBATE, &args)
            })
        });
        let work = format!("what 1,000 records add to {work}");
        match is_cached {
            true => figure(&work, with - without, "ms", 100.0),
            false => println!(
                "| {work}, the first time | {:.1} ms | | | | |",
                with - without
            ),
        }
    };
    for is_cached in [true, false] {
        added("`decisions`", is_cached, &|_| vec!["decisions".to_owned()]);
        added("`--recall`", is_cached, &|run| {
            let topic = format!("{is_cached}{run}");
            ["init", &topic, "a", "b", question, "--recall"]
                .map(str::to_owned)
                .to_vec()
        });
    }
}

pub fn listing_and_recall() {
    hand_written_records();
    let world = World::new();
    let here = world.machine("here");
    decide(&here, 0..1000);
    let question = &body(14)[..300];
    let first = ["init", "first", "a", "b", question, "--recall"];
    here.run(&first).exits(0).says("recalled in the brief");
    let [with, without] = medians(9, |run| {
        let (one, other) = (format!("with{run}"), format!("without{run}"));
        [
            time(
                &here,
                DEBATE,
                &["init", &one, "a", "b", question, "--recall"],
            ),
            time(&here, DEBATE, &["init", &other, "a", "b", question]),
        ]
    });
    figure(
        "what `--recall` adds, 1,000 decisions",
        with - without,
        "ms",
        300.0,
    );

    decide(&here, 1000..10_000);
    assert_eq!(here.ok(&["decisions"]).lines().count(), 1 + 9000);
    let [decisions, list] = medians(9, |_| {
        [
            time(&here, DEBATE, &["decisions"]),
            time(&here, DEBATE, &["list", "--long"]),
        ]
    });
    ratio(
        "`decisions`, 10,000 debates",
        decisions,
        "`list --long`",
        list,
        1.5,
    );
}
