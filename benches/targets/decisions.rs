//! Many decisions: listing them, and recalling a few.

use std::ops::Range;

use crate::measure::{body, figure, medians, ratio, settle, time};
use crate::scale::in_two_threads;
use crate::support::{DEBATE, Machine, World};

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

pub fn listing_and_recall() {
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
