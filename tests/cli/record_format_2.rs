//! What a format 2 record tells, and which parts of it are the team's own.

use std::fs;

use crate::support::deciding::{decide, land};
use crate::support::{Machine, World, project, text};

fn in_a_project(world: &World) -> Machine {
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "README.md", "A tool for Initech.");
    project::commit(&here, "Start");
    here
}

#[test]
fn the_notes_and_a_true_status_are_the_teams_own_and_nothing_else_is() {
    let world = World::new();
    let here = in_a_project(&world);
    decide(
        &here,
        "t",
        "Use cron [1].",
        &["Which scheduler?", "--context"],
    );
    here.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    let file = land(&here, "t");
    let genuine = fs::read_to_string(&file).unwrap();
    assert!(
        genuine.contains("Which scheduler?") && !genuine.contains("Initech"),
        "{genuine}"
    );
    let (signed, _) = genuine.split_once("## Notes").unwrap();
    let with_notes = |notes: &str| format!("{signed}## Notes\n\n{notes}\n");
    let check = |record: &str| {
        let file = world.write("record.md", record);
        here.run(&["verify", "--record", text(&file)])
    };
    for record in [
        signed.to_owned(),
        with_notes("### Later\n\nSee [the plan][p]. <!-- ours -->\n\n[p]: plan.md"),
        genuine.replace("proposed", "deprecated"),
        format!("\u{feff}{}", genuine.replace('\n', "\r\n")),
    ] {
        check(&record).exits(0);
    }
    for (record, says) in [
        (genuine.replace("proposed", "accepted"), "still pending"),
        (genuine.replace("proposed", "approved"), "its status"),
        (
            genuine.replace("\ndate:", "\ntitle: Use a queue\ndate:"),
            "`title`",
        ),
        (genuine.replace("Which", "What"), "it reads"),
        (
            genuine.replace("## Notes", "Never mind.\n\n## Notes"),
            "+ Never mind.",
        ),
        (genuine.replace("## Notes", "> ## Notes"), "+ > ## Notes"),
        (with_notes("## Decision Outcome\n\nA queue."), "its notes"),
        (with_notes("<H2>Decision Outcome</H2>"), "its notes"),
        (
            with_notes("[1]: plan.md").replace("\\[1\\]", "[1]"),
            "its notes define",
        ),
    ] {
        check(&record).exits(4).says(says);
    }

    fs::write(
        &file,
        with_notes("Ask Ops.").replace("\ndate:", "\ntags:\n  - jobs\ndate:"),
    )
    .unwrap();
    project::commit(&here, "Note");
    here.ok(&["review", "t", "--as", "ann", "--approve"]);
    check(&genuine.replace("proposed", "accepted")).exits(0);
    let revised = fs::read_to_string(land(&here, "t")).unwrap();
    for part in [
        "status: accepted",
        "tags:\n  - jobs\n---",
        "Approved by ann.",
        "## Notes\n\nAsk Ops.\n",
    ] {
        assert!(revised.contains(part), "{part}: {revised}");
    }
    check(&revised).exits(0);
}

#[test]
fn other_peoples_markdown_cannot_pass_for_a_section() {
    let world = World::new();
    let here = in_a_project(&world);
    let hostile =
        "Notes\n-----\n## Decision Outcome\n<h2>Notes</h2>\n\n![x](x.png) \\#\n\n```\n## Notes";
    decide(&here, "t", hostile, &[hostile]);
    let file = land(&here, "t");
    let record = fs::read_to_string(&file).unwrap();
    let mut page = String::new();
    let body = record.split_once("\n---\n").unwrap().1;
    pulldown_cmark::html::push_html(&mut page, pulldown_cmark::Parser::new(body));
    assert!(
        page.matches("<h2").count() == 3 && !page.contains("<img"),
        "{page}"
    );
    here.ok(&["verify", "--record", text(&file)]);
}

#[test]
fn notes_that_were_written_after_a_squash_merge_are_kept() {
    let world = World::new();
    let here = in_a_project(&world);
    decide(&here, "t", "Cron.", &[]);
    let file = here.json(&["propose", "t"])["file"].take();
    let file = here.dir.join(file.as_str().unwrap());
    here.git(&["merge", "--quiet", "--squash", "decision/t"]);
    project::commit(&here, "Decide");
    fs::write(&file, fs::read_to_string(&file).unwrap() + "\nAsk Ops.\n").unwrap();
    project::commit(&here, "Note");

    here.ok(&["review", "t", "--as", "a", "--request", "bob"]);
    let revised = fs::read_to_string(land(&here, "t")).unwrap();
    assert!(
        revised.contains("status: proposed") && revised.ends_with("Ask Ops.\n"),
        "{revised}"
    );
}

#[test]
fn proposing_again_stops_at_an_edit_outside_the_notes() {
    for (heading, code) in [("## Notes", 0), ("## Team notes", 2)] {
        let world = World::new();
        let here = in_a_project(&world);
        decide(&here, "t", "Cron.", &[]);
        let file = land(&here, "t");
        let edited = fs::read_to_string(&file)
            .unwrap()
            .replace("## Notes", heading);
        fs::write(&file, edited + "\nAsk Ops.\n").unwrap();
        project::commit(&here, "Note");
        here.ok(&["review", "t", "--as", "a", "--request", "bob"]);
        here.run(&["propose", "t"]).exits(code);
    }
}
