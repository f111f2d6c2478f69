//! What the sandbox costs a proof, and that proofs share the cores and run once.

use serde_json::Value;

use crate::measure::{medians, ratio, time};
use crate::support::project::{self, numbered_lines};
use crate::support::reviewing::{nothing, proved, raises};
use crate::support::{DEBATE, World, text};

const FILES: usize = 5_000;

/// A cost is what `speak --prove` takes, less what the same move takes without the flag.
pub fn sandbox() {
    let world = World::new();
    let here = project::new(&world.machine("here").with_real_path(), &[]);
    for file in 0..FILES {
        let lines = format!("// File {file}.\n{}", numbered_lines(100));
        project::write(
            &here,
            &format!("src/part{}/file{file}.rs", file % 100),
            lines,
        );
    }
    project::commit(&here, "Start");
    here.git(&["gc", "--quiet"]);
    let opened = |topic: &str| {
        here.ok(&[
            "init",
            topic,
            "a",
            "b",
            "--mode=deliberate",
            "--source=HEAD",
        ])
    };
    let speak = |topic: &str, seat: &str, flag: &str, spoken: &Value| {
        time(
            &here,
            DEBATE,
            &["speak", topic, seat, flag, &spoken.to_string()],
        )
    };
    let cost = |topic: &str, scripts: &[String]| {
        let spoken = raises(&Vec::from_iter(
            scripts.iter().map(|script| proved("It is wrong", script)),
        ));
        let [with, without] = [
            (topic.to_owned(), "--prove"),
            (format!("plain-{topic}"), "--prove=false"),
        ]
        .map(|(topic, flag)| {
            opened(&topic);
            speak(&topic, "a", flag, &spoken)
        });
        assert_eq!(
            here.ok(&["show", topic])
                .matches(r#""result":"shown""#)
                .count(),
            scripts.len()
        );
        with - without
    };
    let [one, bare] = medians(9, |run| {
        let copy = world.path(&format!("copy{run}"));
        let bare =
            time(&here, "sh", &["-c", "true"]) + time(&here, "cp", &["-R", "src", text(&copy)]);
        [cost(&format!("one{run}"), &["exit 10".to_owned()]), bare]
    });
    ratio(
        "what running a proof adds to `speak`, in a project of 5,000 files",
        one,
        "`sh -c true`, and `cp -R` of the files",
        bare,
        5.0,
    );

    let cores = std::thread::available_parallelism().unwrap().get().min(50);
    let slow: Vec<String> = (0..cores)
        .map(|core| format!("sleep 2; exit 10 # {core}"))
        .collect();
    let [alone, together, again] = medians(3, |run| {
        let topic = format!("together{run}");
        [
            cost(&format!("alone{run}"), &slow[..1]),
            cost(&topic, &slow),
            speak(&topic, "b", "--prove", &nothing()),
        ]
    });
    ratio(
        &format!("{cores} proofs of 2 s, one for each core"),
        together,
        "one of them",
        alone,
        1.5,
    );
    ratio(
        "the next seat's `speak --prove` on that machine, which signs the same runs",
        again,
        "one of them",
        alone,
        0.1,
    );
}
