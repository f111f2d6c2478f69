//! What it costs to look citations up.

use crate::measure::{medians, ratio, time};
use crate::support::project::{self, cite, citing, numbered_lines};
use crate::support::{DEBATE, World, text};

const FILES: usize = 20;
const LINES: usize = 300;

/// The cost is what a move takes, less what the same move takes in a debate that pins nothing.
pub fn lookups() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    let path = |file: usize| format!("src/part{}/file{file}.rs", file % 4);
    for added in ["", "    changed();\n"] {
        for file in 0..FILES {
            let lines =
                numbered_lines(LINES).replace("    let v150 ", &format!("{added}    let v150 "));
            project::write(&here, &path(file), format!("// File {file}.\n{lines}"));
        }
        project::commit(&here, "Change every file");
    }
    // Each is a line or two off.
    let citation = |index: usize| {
        cite(
            &path(index % FILES),
            index + 50,
            &format!("let v{} =", index + 50),
        )
    };
    let cites: Vec<_> = (0..200).map(citation).collect();
    let spoken = world.write("move.json", citing(&cites).to_string());
    let [checked, unchecked, shown] = medians(30, |run| {
        let [checked, unchecked] =
            [("pinned", "--diff=HEAD^!"), ("plain", "--rounds=3")].map(|(name, option)| {
                let topic = format!("{name}{run}");
                here.ok(&["init", &topic, "a", "b", "--mode=deliberate", option]);
                time(&here, DEBATE, &["speak", &topic, "a", "-F", text(&spoken)])
            });
        [checked, unchecked, time(&here, "git", &["show"])]
    });
    assert_eq!(
        here.ok(&["show", "pinned0"])
            .matches(r#""check":"found""#)
            .count(),
        200
    );
    ratio(
        "what checking 200 citations in 20 changed files adds to `speak`",
        checked - unchecked,
        "`git show` of that change",
        shown,
        3.0,
    );
}
