//! Decision records in the project's repository.

use std::fs;
use std::path::PathBuf;

use crate::support::{Machine, World, text};

fn project(machine: &Machine, name: &str, options: &[&str]) -> Machine {
    machine.git(&[&["init", "--quiet", "--initial-branch=main", name], options].concat());
    let project = machine.at(&machine.home.join(name));
    fs::create_dir(project.dir.join("docs")).unwrap();
    for content in ["old", "new"] {
        fs::write(project.dir.join("docs/guide.md"), content).unwrap();
        project.git(&["add", "--all"]);
        project.git(&["commit", "--quiet", "-m", content]);
    }
    project
}

/// Proposes, and returns a copy of the record.
fn proposed(project: &Machine, topic: &str) -> PathBuf {
    let proposal = project.json(&["propose", topic]);
    let (branch, file, copy) = (
        proposal["branch"].as_str().unwrap(),
        proposal["file"].as_str().unwrap(),
        project.home.join("record.md"),
    );
    fs::write(
        &copy,
        project.git(&["show", &format!("{branch}:{file}")]) + "\n",
    )
    .unwrap();
    copy
}

#[test]
fn a_proposal_touches_no_index_head_or_work_tree_in_any_kind_of_repository() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["summarize", "t", "a", "Cron."]);
    let plain = project(&here, "plain", &[]);
    plain.run(&["propose", "t"]).exits(2).says("no conclusion");
    here.ok(&["accept", "t", "b"]);
    plain.git(&["worktree", "add", "--quiet", "../tree"]);
    here.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", text(&plain.dir)),
        "shallow",
    ]);
    let elsewhere = ["tree/docs", "shallow"].map(|name| here.at(&here.home.join(name)));
    for project in
        elsewhere
            .into_iter()
            .chain([project(&here, "sha256", &["--object-format=sha256"])])
    {
        fs::write(project.dir.join("staged"), "x").unwrap();
        project.git(&["add", "staged"]);
        let state = || {
            [
                project.git(&["status", "--porcelain=v2", "--branch"]),
                project.git(&["ls-files", "--stage"]),
            ]
        };
        let before = state();
        let record = proposed(&project, "t");
        assert_eq!(state(), before);
        let changes = project.git(&["diff", "--name-status", "main", "decision/t"]);
        assert!(
            changes.starts_with("A\tdocs/decisions/20")
                && changes.ends_with("-t.md")
                && changes.lines().count() == 1,
            "{changes}"
        );
        here.ok(&["verify", "--record", text(&record)]);
    }
}

#[test]
fn a_record_verifies_only_while_it_is_true() {
    let world = World::new();
    let (here, title) = (world.machine("here"), "t\" ---: #\\");
    let project = project(&here, "project", &[]);
    here.ok(&["init", title, "a", "b", "---\ndebate-commit: 0"]);
    here.ok(&[
        "summarize",
        "t",
        "a",
        "Use **cron**, with a lock.\n\n- Nightly.",
    ]);
    here.ok(&["accept", "t", "b"]);
    here.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    let record = proposed(&project, "t");
    let (genuine, check) = (fs::read_to_string(&record).unwrap(), |extra: &[&str]| {
        here.run(&[&["verify", "--record", text(&record)], extra].concat())
    });
    assert!(
        genuine.starts_with("---\ntitle: \"t\\\" ---: #\\\\\"\n"),
        "{genuine}"
    );
    for (old, new, code) in [
        ("\n", "\r\n", 0),
        ("**cron**, with", "__cron__,\nwith", 0),
        ("- Nightly", "* Nightly", 0),
        ("cron", "a queue", 4),
        ("accepted by b", "accepted by ann", 4),
        ("debate-id: \"", "debate-id: \"0", 4),
    ] {
        fs::write(&record, genuine.replace(old, new)).unwrap();
        check(&[]).exits(code);
    }
    fs::write(&record, &genuine).unwrap();
    here.ok(&["review", "t", "--as", "ann", "--approve"]);
    check(&["--approvals", "1"])
        .exits(4)
        .says("0 guest(s) on the trust list");
    here.trust("ann", &here);
    check(&["--approvals", "1"])
        .exits(0)
        .prints("approved by ann");

    here.ok(&[
        "review",
        "t",
        "--as",
        "ann",
        "--request-changes",
        "-m",
        "Hourly.",
    ]);
    check(&[]).exits(4).says("reopened");
    project.run(&["propose", "t"]).exits(2);
    here.ok(&["summarize", "t", "a", "Use cron, hourly."]);
    here.ok(&["accept", "t", "b"]);
    check(&[]).exits(4).says("reopened");
    proposed(&project, "t");
    project.run(&["propose", "t"]).prints("already holds");
    assert_eq!(
        project.git(&["rev-list", "--count", "main..decision/t"]),
        "2"
    );
    check(&[]).exits(0);
    check(&["--approvals", "1"]).exits(4);
}

#[test]
fn the_pull_request_goes_through_the_forges_own_program() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "--help; $(x)", "a", "b"]);
    here.ok(&["summarize", "help-x", "a", "Cron."]);
    here.ok(&["accept", "help-x", "b"]);
    for (host, program, compare, link) in [
        ("github", "gh", "/compare/", "/pull/1"),
        ("gitlab", "glab", "/-/compare/", "/-/merge_requests/1"),
    ] {
        let (project, remote, site) = (
            project(&here, host, &[]),
            world.remote(&format!("{host}.git")),
            format!("https://{host}.invalid/o/r"),
        );
        project.git(&[
            "remote",
            "add",
            "origin",
            &format!("git@{host}.invalid:o/r.git"),
        ]);
        project.git(&[
            "config",
            &format!("url.{}.insteadOf", text(&remote)),
            &format!("git@{host}.invalid:o/r.git"),
        ]);
        project
            .run(&["propose", "help-x", "--push"])
            .exits(0)
            .prints(&format!("{site}{compare}main...decision/help-x\n"));
        here.at(&remote).git(&["rev-parse", "decision/help-x"]);
        project
            .run(&["propose", "help-x", "--pr"])
            .exits(3)
            .says(&format!("{program} did not start"))
            .says(compare);
        world.script(
            &format!("bin/{program}"),
            &format!("printf '%s\\n' \"$@\" > \"$HOME/args\"; echo {site}{link}"),
        );
        project
            .run(&["propose", "help-x", "--pr"])
            .exits(0)
            .prints(link);
        assert!(
            fs::read_to_string(here.home.join("args"))
                .unwrap()
                .contains("\n--title=Decision: --help; $(x)\n")
        );
    }
}
