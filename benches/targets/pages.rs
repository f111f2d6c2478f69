//! A review's page in Chromium.

use serde_json::json;

use crate::measure::{figure, medians};
use crate::support::reviewing::{branched, nothing, raises};
use crate::support::{Machine, World, http, project, project_file, text};

/// With the files' headers, this is just under the limit of 1 MiB.
const DIFF_BYTES: usize = 1_005_000;

pub fn largest_diff() {
    let world = World::new();
    for (files, work) in [(100, "in 100 files"), (1, "in one file")] {
        let here = reviewed(&world.machine(&format!("of-{files}")), files);
        // A new server has highlighted nothing yet.
        let [first] = medians(5, |_| {
            let (_server, port, token) = here.serve(&["--as=ann"]);
            [time_to_open(&here, port, &token)]
        });
        let work = format!("opening a review of 1 MiB of Rust {work}, in Chromium");
        figure(&work, first, "ms", 2000.0);
        let (_server, port, token) = here.serve(&["--as=ann"]);
        let request = format!("GET /d/t/review{token}");
        while http::send(port, &request, &[], "")
            .2
            .contains("partly-plain")
        {}
        let [later] = medians(5, |_| [time_to_open(&here, port, &token)]);
        figure("the same, once it is all highlighted", later, "ms", 2000.0);
    }
}

/// The review `t`, with a finding on the last line of its diff.
fn reviewed(machine: &Machine, files: usize) -> Machine {
    let here = branched(machine, &[]);
    let mut last = json!(null);
    for file in 0..files {
        let (mut code, mut lines) = (String::new(), 0);
        while code.len() + lines < DIFF_BYTES / files {
            let function = format!(
                "/// Adds up the orders of shop {lines}.\npub fn total_{file}_{lines}(orders: &[Order]) -> Result<u64, Error> {{\n    let mut sum = 0;\n    for order in orders {{\n        sum += order.price(\"EUR\")? * {lines};\n    }}\n    Ok(sum)\n}}\n\n"
            );
            lines += function.lines().count();
            code += &function;
        }
        let path = format!("src/shop_{file:03}.rs");
        project::write(&here, &path, code + "fn last() {}\n");
        last = project::cite(&path, lines + 1, "fn last()");
    }
    project::commit(&here, "Add up");
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let finding = json!({"severity": "major", "title": "It does nothing", "cites": [last]});
    here.speak("a", raises(&[finding])).exits(0);
    here.speak("b", nothing()).exits(0);
    here
}

fn time_to_open(here: &Machine, port: u16, token: &str) -> f64 {
    let chromium = which::which("chromium").unwrap();
    let driver = here.with_real_path().with("CHROMIUM", text(&chromium));
    let script = project_file("tests/real/browser/time_to_open.mjs");
    let address = format!("http://127.0.0.1:{port}/d/t/review{token}");
    let mut node = driver.command("node", &[text(&script), &address]);
    let output = node.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse()
        .unwrap()
}
