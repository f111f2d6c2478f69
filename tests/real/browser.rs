//! The pages in headless Chromium. `browser.mjs` drives them, and leaves screenshots in `target/real/screenshots`.

use crate::support::{DEBATE, World, project_file, text};

fn turn(thesis: &str, position: &str, agreements: &str, challenges: &str) -> String {
    format!(
        "**Thesis:** {thesis}\n\n### Position\n{position}\n\n### Agrees With\n{agreements}\n\n### Challenges\n{challenges}"
    )
}

fn summary(alert: &str) -> String {
    format!(
        "### Agreed Points\n- Run the export from cron, under `flock`.\n- {alert}\n### Unresolved Disagreements\n- Retries: the user sided with claude.\n\
         ### Assumptions\n- One host, and a day's delay is harmless.\n### Milestones\n1. Add the lock, then the alert.\n### Success Criteria\n- No overlap in a month.\n\
         ### Risks\n- A hung export holds the lock.\n### Next Steps\n- Set a 2-hour timeout."
    )
}

#[test]
fn a_person_follows_answers_and_reviews_in_the_browser() {
    let world = World::new();
    let (remote, topic) = (world.remote("remote.git"), "queue-or-cron");
    let (agents, ann) = (
        world.sharing("agents", &remote),
        world.sharing("ann", &remote),
    );
    ["claude", "codex"]
        .iter()
        .for_each(|seat| ann.trust(seat, &agents));
    [&agents, &ann]
        .iter()
        .for_each(|machine| machine.trust("ann", &ann));
    agents.ok(&[
        "init",
        "Queue or cron",
        "claude",
        "codex",
        "--mode=deliberate",
        "--user=ann",
        "Nightly exports take 40 minutes and sometimes overlap. Pick a scheduler.",
    ]);
    let (retries, unseen) = (
        "- Cron never retries a failed export.",
        "- Nobody notices when a run fails.",
    );
    for (seat, body) in [
        (
            "claude",
            turn(
                "Use cron with a lock.",
                "`flock` ends the overlap and needs no new service.",
                "N/A",
                "N/A",
            ),
        ),
        (
            "codex",
            turn(
                "Use a queue.",
                "One worker gives order, retries and a history.",
                "- Overlap is the real problem.",
                &format!("{retries}\n{unseen}\n- A lock file can go stale."),
            ),
        ),
        (
            "claude",
            turn(
                "Cron, with an alert.",
                "The kernel drops a `flock` with its process.",
                "- Failures must be visible.",
                "- A broker is one more service to keep alive.",
            ),
        ),
        (
            "codex",
            turn(
                "A queue, for the retries.",
                "The lock is sound.",
                "- `flock` cannot go stale.",
                &format!("{retries}\n{unseen}"),
            ),
        ),
        (
            "claude",
            turn(
                "Cron, with an alert on failure.",
                "A failed run pages us, and runs again the next night.",
                "- An alert on failure.",
                "None",
            ),
        ),
        (
            "codex",
            turn(
                "Cron will do, if it retries.",
                "The alert answers my second point.",
                "- Cron under a lock.",
                retries,
            ),
        ),
    ] {
        agents.ok(&["post", topic, seat, &body]);
    }
    agents.ok(&["ask", topic, "claude", "--points"]);
    agents.ok(&[
        "init",
        "Hostile <b>title</b>",
        "claude",
        "codex",
        "--user=ann",
    ]);
    let (_server, port, token) = ann.serve(&["--as", "ann"]);
    let driver = agents
        .with_real_path()
        .with("FIRST_SUMMARY", &summary("A failed run sends an email."))
        .with(
            "SECOND_SUMMARY",
            &summary("A failed run pages the on-call engineer."),
        );
    let (script, screenshots) = (
        project_file("tests/real/browser.mjs"),
        project_file("target/real/screenshots"),
    );
    driver
        .tool(
            "node",
            &[
                text(&script),
                &format!("http://127.0.0.1:{port}/{token}"),
                DEBATE,
                text(&which::which("chromium").unwrap()),
                text(&screenshots),
            ],
        )
        .exits(0);
    agents
        .run(&["doc", topic])
        .prints("the user sided with claude")
        .prints("on-call")
        .prints("Approved by ann");
    agents.run(&["verify"]).exits(0).prints("ann     trusted");
}
