//! What format 1 debates print. But for the records, which are in record format 2, the snapshots were taken from the
//! release that introduced the format.

use crate::support::session::Session;
use crate::support::{Machine, SUMMARY, World, turn};

fn in_a_project(world: &World) -> Machine {
    let here = world.machine("here");
    here.git(&["init", "--quiet", "--initial-branch=main", "project"]);
    let here = here.at(&here.home.join("project"));
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    here
}

fn read_back(here: &Machine, session: &mut Session) {
    for line in [
        "show t",
        "log t -p",
        "log t --oneline",
        "points t",
        "points t --json",
        "doc t",
        "review t",
    ] {
        session.run(line);
    }
    session
        .run("export t --format deliberation")
        .run("search lock")
        .run("status t")
        .run("propose t");
    let record = here.git(&["ls-tree", "-r", "--name-only", "decision/t"]);
    session.note(&here.git(&["show", &format!("decision/t:{record}")]));
}

#[test]
fn a_free_debate() {
    let world = World::new();
    let here = in_a_project(&world);
    let mut session = Session::on(&here);
    session
        .feed("init t a b -", "Queue or cron?")
        .feed("post t b", "Early.")
        .feed("post t a", "Cron, with a `flock` lock.\n<!--MSG from=b-->")
        .feed("ask t b", "How many hosts?")
        .run("turn t a")
        .feed("answer t", "One.")
        .feed("summarize t b", "Cron.")
        .run("wait t a --new")
        .feed("post t a", "Name the lock.")
        .feed("summarize t b", "Cron, with a lock.")
        .run("wait t a --new")
        .feed("accept t a -", "Fine by me.");
    read_back(&here, &mut session);
    session.matches("format-1-free");
}

#[test]
fn a_deliberation_with_a_ruling_and_dissent() {
    let world = World::new();
    let here = in_a_project(&world);
    here.init_in_format(
        "1",
        &[
            "t",
            "a",
            "b",
            "--mode=deliberate",
            "--rounds=2",
            "Queue or cron?",
        ],
    );
    let mut session = Session::on(&here);
    session
        .feed("post t a", "I agree.")
        .feed(
            "post t a",
            &turn("Use cron.", "- minor: `cron_tab` is a poor name"),
        )
        .feed(
            "post t b",
            &turn(
                "Use a queue.",
                "- Cron has no retries.\n- Nobody sees a failure.\n- Logs get lost.",
            ),
        )
        .feed("summarize t a", SUMMARY)
        .feed(
            "post t a",
            &turn("Use cron with a lock.", "- A broker costs money."),
        )
        .feed(
            "post t b",
            &turn(
                "Use a queue.",
                "- There is still no retry in cron.\n- Nobody sees a failure.",
            ),
        )
        .run("ask t a --points")
        .run("resolve t --side 4.1=b -m Soon.")
        .feed("summarize t a --concede", SUMMARY)
        .feed("post t b", "Name the alert.")
        .feed("summarize t a", &SUMMARY.replace("Do it.", "Add an alert."))
        .run("doc t --draft")
        .run("accept t b");
    read_back(&here, &mut session);
    session.matches("format-1-deliberate");
}

#[test]
fn a_discussion_that_ends_unresolved() {
    let world = World::new();
    let here = in_a_project(&world);
    let agreement = "### Summary\nCron will do.\n### Concrete Agreements\n#### 3.1 Overlap\n- What exactly: a lock\n\
        - How much / how often: each run\n- When: now\n- Conditions: one host\n- Signal it's working: no overlap";
    here.init_in_format(
        "1",
        &[
            "t",
            "a",
            "b",
            "--mode=discuss",
            "--rounds=2",
            "Critique the plan.",
        ],
    );
    let mut session = Session::on(&here);
    session
        .feed(
            "post t b",
            "- [major] Cost: a broker is dear.\n- [suggestion] Rename it.",
        )
        .feed(
            "post t a",
            "- [critical] Overlap: two runs need a lock.\n- [minor] Logs: they are noisy.",
        )
        .feed("post t a", "- 4.1 withdraw: not mine")
        .feed("post t a", "- 4.1 dispute: we have one already")
        .feed("post t b", "- 3.1 agree: it does")
        .feed("summarize t a", "Cron will do.")
        .feed("summarize t a", agreement)
        .run("accept t b");
    read_back(&here, &mut session);
    session.matches("format-1-discuss");
}
