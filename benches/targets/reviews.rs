//! A review's calls, and its report after many revisions.

use crate::measure::{medians, ratio, time};
use crate::support::reviewing::{app, blocked, branched, finding, nothing, raises, verdicts};
use crate::support::scripted::says;
use crate::support::{DEBATE, World, project, text};

pub fn calls_and_revisions() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let found = raises(&[finding("major", "Data is lost")]);
    let different = |seat: &str| {
        verdicts(if seat == "a" {
            "4.1=agree"
        } else {
            "3.1=agree"
        })
    };
    let merge = verdicts("3.1=duplicate:4.1");
    // Each case has the seats' openings and replies, and the calls that it takes in all and in a row.
    for (case, (work, openings, replies, calls, in_a_row, most)) in [
        (
            "a clean review",
            [nothing(), nothing()],
            [nothing(), nothing()],
            2,
            1,
            1.2,
        ),
        (
            "a review where one seat finds something",
            [found.clone(), nothing()],
            [nothing(), different("b")],
            3,
            2,
            1.15,
        ),
        (
            "a review where both find the same",
            [found.clone(), found.clone()],
            [merge, nothing()],
            3,
            2,
            1.15,
        ),
        (
            "a review where each finds something else",
            [found.clone(), found.clone()],
            [different("a"), different("b")],
            4,
            3,
            1.15,
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let agents = [0, 1].map(|seat| {
            let [opening, reply, fixed] = [&openings[seat], &replies[seat], &verdicts("3.1=fixed")].map(|spoken| says(&spoken.to_string()));
            let lines = format!("prompt=$(cat); sleep 1\ncase $prompt in *'Write your opening'*) {opening} ;; *'was revised'*) {fixed} ;; *) {reply} ;; esac");
            world.script(&format!("agent-{case}-{seat}"), &lines)
        });
        let [a, b] = [("a", &agents[0]), ("b", &agents[1])]
            .map(|(name, agent)| format!("--seat={name}=cmd:{}", text(agent)));
        let review = |run: usize, calls: usize, middle: &str| {
            let topic = format!("t{case}-{run}");
            project::write(&here, "app.py", app("", middle));
            let taken = time(&here, DEBATE, &["run", "--diff", "--topic", &topic, &a, &b]);
            let posts = here
                .each(&topic, "type")
                .into_iter()
                .filter(|kind| kind == "msg");
            assert_eq!(posts.count(), calls, "{work}");
            [taken, time(&here, text(&agents[0]), &[])]
        };
        let [whole, call] = medians(5, |run| review(run, calls, "drop()\n"));
        let baseline = ["one call", "two calls in a row", "three calls in a row"][in_a_row - 1];
        ratio(
            &format!("{work}: {calls} calls"),
            whole,
            baseline,
            call * in_a_row as f64,
            most,
        );
        if case == 1 {
            let [whole, call] = medians(5, |run| review(run, calls + 2, "keep()\n"));
            ratio(
                "a revision that fixes everything: 2 calls",
                whole,
                "one call",
                call,
                1.2,
            );
        }
    }
    report_after_revisions();
}

fn report_after_revisions() {
    let world = World::new();
    let [few, many] = [5, 50].map(|revisions| {
        let here = branched(&world.machine(&format!("after-{revisions}")), &[]);
        blocked(&here, &[]);
        for revision in 0..revisions {
            // About 8 kB of diff.
            let top = format!("step({revision})\n{}", project::numbered_lines(400));
            project::write(&here, "app.py", app(&top, "drop()\n"));
            here.ok(&["init", "t", "a", "b", "--diff"]);
            for seat in ["a", "b"] {
                here.speak(seat, verdicts("3.1=agree")).exits(0);
            }
        }
        here
    });
    let [many, few] = medians(30, |_| {
        [&many, &few].map(|here| time(here, DEBATE, &["doc", "t"]))
    });
    ratio("`doc` after 50 revisions", many, "after 5", few, 3.0);
}
