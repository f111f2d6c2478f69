//! `run --pr` and `--post`: on a real Gitea, and through the real `gh` and `glab` to stand-ins for their servers.

mod gitea;
mod github;
mod gitlab;

use serde_json::{Value, json};

use crate::support::project::{self, cite};
use crate::support::reviewing::{branched, finding};
use crate::support::{Machine, Ran, World, project_file, text};

/// Words that would notify a person and link an issue, if they went out bare.
const LOUD: &str = "Ask @team about #1";

/// A finding at line 21 of `app.py`, one at line 22, and one far from the change.
fn three_findings() -> [Value; 3] {
    let at = |mut finding: Value, line: usize, quote: &str| {
        finding["cites"] = json!([cite("app.py", line, quote)]);
        finding
    };
    [
        finding("major", LOUD),
        at(finding("major", "The next step fails"), 22, "step(21)"),
        at(finding("minor", "The end is odd"), 61, "step(60)"),
    ]
}

fn review(here: &Machine, seats: &[String; 2], options: &[&str]) -> Ran {
    here.run(
        &[
            &["run", &seats[0], &seats[1], "--fail-on=major", "--pr"],
            options,
        ]
        .concat(),
    )
}

/// A clone of `http://HOST/o/r`, where `pull_ref` has the pull request, and that pull request's commit.
///
/// Git goes to a folder instead, and the forge's program to the proxy on `port`.
fn clone_behind_proxy(world: &World, host: &str, pull_ref: &str, port: u16) -> (Machine, String) {
    let origin = branched(&world.machine("origin"), &[]);
    let head = origin.git(&["rev-parse", "HEAD"]);
    origin.git(&["update-ref", pull_ref, &head]);
    origin.git(&["switch", "--quiet", "main"]);
    origin.git(&["branch", "--quiet", "-D", "work"]);
    let here = project::clone(&world.machine("here"), &origin, &[]);
    let address = format!("http://{host}/o/r");
    here.git(&["remote", "set-url", "origin", &address]);
    here.git(&[
        "config",
        &format!("url.{}.insteadOf", text(&origin.dir)),
        &address,
    ]);
    let programs = project_file("target/real/forge-programs/bin");
    assert!(programs.exists(), "tests/real/run installs gh and glab");
    let here = here
        .with(
            "PATH",
            &format!("{}:{}", text(&programs), text(&world.path("bin"))),
        )
        .with("HTTP_PROXY", &format!("http://127.0.0.1:{port}"));
    (here, head)
}

fn body_of(comment: &Value) -> &str {
    comment["body"].as_str().unwrap()
}
