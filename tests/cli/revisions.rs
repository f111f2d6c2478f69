//! One change has one review, which calls a seat only when it is due and speaks only for the code that it saw.

use serde_json::{Value, json};

use crate::support::reviewing::{
    app, blocked, branched, calls, finding, nothing, raises, run, seats, verdicts,
};
use crate::support::scripted::prompts;
use crate::support::session::Session;
use crate::support::{DEBATE, Machine, World, http, project};

fn reviews(here: &Machine) -> usize {
    here.json(&["list"]).as_array().unwrap().len()
}

fn revision(here: &Machine, topic: &str) -> Value {
    here.json(&["doc", topic])["revision"].take()
}

#[test]
fn seats_are_called_only_when_something_waits() {
    let (one, other) = (
        raises(&[finding("major", "One")]),
        raises(&[finding("minor", "Other")]),
    );
    for (ours, theirs, expected, verdict) in [
        (
            vec![nothing()],
            vec![nothing()],
            2,
            "Nothing blocks this change",
        ),
        (
            vec![one.clone()],
            vec![nothing(), verdicts("3.1=agree")],
            3,
            "Blocked by 1 finding",
        ),
        (
            vec![one.clone(), verdicts("3.1=duplicate:4.1")],
            vec![one.clone()],
            3,
            "Blocked by 1 finding",
        ),
        (
            vec![one.clone(), verdicts("3.1=duplicate:4.1")],
            vec![other.clone()],
            3,
            "Nothing blocks this change",
        ),
        (
            vec![one.clone(), verdicts("4.1=agree")],
            vec![other.clone(), verdicts("3.1=agree")],
            4,
            "Blocked by 1 finding",
        ),
    ] {
        let world = World::new();
        let here = branched(&world.machine("here"), &[]);
        run(&here, &seats(&world, [&ours, &theirs]), &["--parallel"])
            .exits(if verdict.starts_with("Blocked") { 6 } else { 0 });
        assert_eq!(calls(&world), expected);
        assert_eq!(here.json(&["doc"])["conclusion"]["decision"], verdict);
    }
}

#[test]
fn running_it_again_continues_it_with_the_seats_that_it_had() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let mut second = verdicts("3.1=fixed 3.2=agree");
    second["position"] = json!("Better.");
    second["points"] = json!([{"severity": "minor", "title": "A new slip"}]);
    let at_the_end = json!({"severity": "major", "title": "The end is slow", "cites": [project::cite("app.py", 61, "step(60)")]});
    let ours = [
        raises(&[finding("critical", "Data is lost"), at_the_end]),
        second,
    ];
    let theirs = [
        nothing(),
        verdicts("3.1=agree 3.2=agree"),
        verdicts("3.1=fixed 3.2=agree"),
        verdicts("7.1=agree"),
    ];
    let seats = seats(&world, [&ours, &theirs]);
    run(&here, &seats, &["--topic=t"])
        .exits(6)
        .prints("Blocked by 2 findings");
    here.run(&["run", "--diff"])
        .exits(0)
        .says("nothing has changed")
        .prints("Blocked by 2 findings");
    assert_eq!(calls(&world), 3);

    project::write(&here, "app.py", app("import os\nimport sys\n", "keep()\n"));
    here.run(&["run", "--diff"])
        .exits(0)
        .says("revision 2 of t");
    assert_eq!((calls(&world), reviews(&here)), (6, 1));
    let prompt = &prompts(&world, "b")[2];
    for part in [
        "     -drop()\n  23 +keep()",
        "Why: It is gone.",
        "`app.py:63` (found)",
        "\"fixed|agree",
    ] {
        assert!(prompt.contains(part), "{part}: {prompt}");
    }
    assert!(
        !prompt.contains("A new slip"),
        "the seats compose that turn at once"
    );
    let findings = here.json(&["doc"])["findings"].take();
    assert_eq!(
        [
            &findings[0]["id"],
            &findings[0]["path"],
            &findings[0]["line"]
        ],
        [&json!("3.2"), &json!("app.py"), &json!(63)]
    );
    here.run(&["verify", "t", "--source=."])
        .exits(0)
        .prints("2 of 2 signed as found");
    Session::on(&here)
        .run("doc")
        .run("points")
        .run("log t --oneline")
        .matches("revised-review");

    // To commit what was reviewed changes nothing.
    project::commit(&here, "Keep");
    run(&here, &seats, &[]).exits(6).says("nothing has changed");
    assert_eq!(calls(&world), 6);
}

#[test]
fn a_rebase_is_a_revision_and_a_finding_keeps_its_place() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    here.git(&["switch", "--quiet", "main"]);
    project::write(&here, "app.py", app("import os\n", ""));
    project::commit(&here, "Import");
    here.git(&["rebase", "--quiet", "main", "work"]);
    here.run(&["doc", "--fail-on=critical"])
        .exits(6)
        .says("has changed since");
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let still = json!({"move": "post", "replies": [{"point": "3.1", "verdict": "agree", "cites": [project::cite("app.py", 22, "drop()")]}]});
    here.speak("a", still).exits(0);
    here.ok(&["post", "t", "b", "- 3.1 fixed"]);
    let doc = here.json(&["doc"]);
    assert_eq!(
        (&doc["findings"][0]["line"], &doc["stale"]),
        (&json!(22), &json!(false))
    );
    here.run(&["doc"])
        .prints("b says that it is fixed")
        .prints("Blocked by 1 finding");
    here.run(&["verify", "t", "--source=."])
        .exits(0)
        .prints("2 of 2 signed as found");

    project::write(&here, "app.py", app("import os\n", "drop(all)\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let standing = here.json(&["doc"])["findings"][0].take();
    assert_eq!(
        (&standing["path"], &standing["line"]),
        (&json!("app.py"), &Value::Null)
    );
    here.run(&["doc", "--fail-on=critical"])
        .exits(6)
        .prints("`app.py:21` (found) in revision 1");
}

#[test]
fn anything_but_the_same_unmerged_branch_starts_afresh() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    let mut edits = 0;
    let mut starts_afresh = |place: &Machine, options: &[&str]| {
        edits += 1;
        project::write(place, "app.py", app("", &format!("edit({edits})\n")));
        let before = reviews(&here);
        run(place, &seats, options).exits(0);
        reviews(&here) > before
    };
    assert!(starts_afresh(&here, &[]));
    assert!(!starts_afresh(&here, &[]) && !starts_afresh(&here, &["main"]));
    assert!(
        starts_afresh(&here, &["--diff-path=app.py"])
            && !starts_afresh(&here, &["--diff-path=./app.py"])
    );
    for range in ["HEAD", "HEAD^!"] {
        assert!(starts_afresh(&here, &[range]) && starts_afresh(&here, &[range]));
    }
    here.git(&["switch", "--quiet", "--detach"]);
    assert!(starts_afresh(&here, &[]) && starts_afresh(&here, &[]));
    here.git(&["switch", "--quiet", "work"]);
    assert!(!starts_afresh(&here, &[]));
    here.git(&["branch", "--force", "main", "work"]);
    assert!(starts_afresh(&here, &[]), "its commits are merged");
    assert!(!starts_afresh(&here, &[]), "it has no commits of its own");

    let other = project::new(&world.machine("other"), &[]);
    project::write(&other, "app.py", "other()\n");
    project::commit(&other, "Start another");
    other.git(&["switch", "--quiet", "--create", "work"]);
    assert!(starts_afresh(&here.at(&other.dir), &[]));
}

#[test]
fn a_revision_that_does_not_belong_is_refused_and_nothing_is_written() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.speak("a", raises(&[finding("major", "Data is lost")]))
        .exits(0);
    here.speak("b", nothing()).exits(0);
    here.speak("b", verdicts("3.1=fixed"))
        .exits(2)
        .says("has not been revised");
    here.speak(
        "b",
        json!({"move": "summarize", "summary": {"decision": "Merge."}}),
    )
    .exits(2)
    .says("no summary");
    here.run(&["ask", "t", "b", "--points"])
        .exits(2)
        .says("never stops for a tie");
    here.speak("b", verdicts("3.1=agree")).exits(0);
    here.speak("a", nothing()).exits(2).says("adds a revision");
    let init = ["init", "t", "a", "b", "--diff"];
    here.run(&[&init[..], &["--diff-path=app.py"]].concat())
        .exits(2)
        .says("cannot have other paths");
    project::write(&here, "app.py", app("", ""));
    here.run(&init).exits(2).says("the diff is empty");
    let other = project::new(&world.machine("other"), &[]);
    project::write(&other, "app.py", "other()\n");
    project::commit(&other, "Start another");
    project::write(&other, "app.py", "changed()\n");
    here.at(&other.dir)
        .run(&init)
        .exits(2)
        .says("another project");
    assert_eq!(here.blocks("t").len(), 5);
}

#[test]
fn unpushed_code_is_published_only_on_request_and_a_joiner_revises_nothing() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = branched(&world.sharing("here", &remote), &[]);
    let code = world.stock_remote("code.git");
    here.git(&["remote", "add", "origin", crate::support::text(&code)]);
    here.git(&["push", "--quiet", "origin", "main", "work"]);
    let there = project::clone(&world.sharing("there", &remote), &here, &[]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    run(&here, &seats, &["--topic=t", "--publish"]).exits(0);

    project::write(&here, "app.py", app("", "private()\n"));
    run(&here, &seats, &[])
        .exits(2)
        .says("not pushed")
        .says("--publish");
    project::commit(&here, "Private");
    run(&here, &seats, &["--topic=t"])
        .exits(2)
        .says("not pushed");
    assert_eq!(calls(&world), 2);
    here.git(&["push", "--quiet", "origin", "work"]);
    run(&here, &seats, &[]).exits(0).says("revision 2");
    project::write(&here, "app.py", app("", "more()\n"));
    run(&here, &seats, &["--publish"])
        .exits(0)
        .says("revision 3");

    there
        .run(&["init", "t", "b", "a", "--diff=origin/main", "--publish"])
        .exits(0)
        .says("your checkout differs");
    assert_eq!(revision(&there, "t"), 3);
    there
        .run(&["doc", "t", "--fail-on=major"])
        .exits(6)
        .says("on this machine is not the code that was last reviewed");
}

#[test]
fn every_view_says_that_the_code_has_changed() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[("Cargo.lock", "one\n")]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    run(&here, &seats, &["--topic=t"]).exits(0);
    run(&here, &seats, &["main..work", "--topic=commits"]).exits(0);
    let passes = |topic| here.run(&["doc", topic, "--fail-on=critical"]).code == 0;
    // A report is no change to the code.
    here.tool("sh", &["-ec", &format!("{DEBATE} doc t > report.md")])
        .exits(0);
    assert!(passes("t"));
    for (path, content) in [
        ("app.py", "x\n"),
        ("Cargo.lock", "two\n"),
        ("new.py", "x\n"),
    ] {
        project::write(&here, path, content);
        assert!(!passes("t") && passes("commits"), "{path}");
        here.git(&["stash", "--quiet", "--include-untracked"]);
        assert!(passes("t"), "{path}");
    }
    project::write(&here, "app.py", "x\n");
    project::commit(&here, "Later");
    here.git(&["switch", "--quiet", "main"]);
    assert!(!passes("t") && !passes("commits"));
    here.run(&["doc", "--fail-on=major"])
        .exits(2)
        .says("no branch with a review");
    let (_server, port, token) = here.serve(&[]);
    let mut views = vec![http::send(port, &format!("GET /d/t{token}"), &[], "").2];
    for line in [
        "doc t",
        "doc t --brief",
        "doc t --json",
        "points t",
        "review t",
        "log t",
        "export t --format=html",
        "export t --format=sarif",
    ] {
        views.push(here.at(&here.home).ok(&line.split(' ').collect::<Vec<_>>()));
    }
    for view in views {
        assert!(
            view.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .contains("has changed since it was reviewed"),
            "{view}"
        );
        assert!(!view.contains("Nothing blocks"), "{view}");
    }
}

#[test]
fn a_pipeline_is_never_asked_a_question() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let asking = [json!({"move": "ask", "text": "Is it meant?"}), nothing()];
    run(
        &here,
        &seats(&world, [&asking, &[nothing()]]),
        &["--no-tie-break"],
    )
    .exits(0)
    .says("nobody is there to answer");
    assert!(!prompts(&world, "a")[0].contains(r#"{"move":"ask""#));
}

#[test]
fn an_approval_is_on_the_end_that_was_shown() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    here.ok(&["doc", "t"]);
    project::write(&here, "app.py", app("", "keep()\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    for seat in ["a", "b"] {
        here.speak(seat, verdicts("3.1=fixed")).exits(0);
    }
    let approve = ["review", "t", "--as=alice", "--approve"];
    here.run(&approve)
        .exits(2)
        .says("has gone on since it was shown");
    here.run(&approve).exits(2);
    here.ok(&["review", "t"]);
    here.run(&approve).exits(0).says("in block 8");
}

#[test]
fn a_fork_and_an_export_keep_revisions_and_dismissals() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    project::write(&here, "app.py", app("import os\n", "drop()\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.speak(
        "a",
        json!({"move": "post", "points": [{"severity": "major", "title": "Later"}]}),
    )
    .exits(0);
    here.ok(&["resolve", "--as=alice", "--dismiss=7.1", "-m", "No."]);
    here.speak("b", verdicts("3.1=agree")).exits(0);
    here.ok(&["fork", "t", "forked", "a"]);
    for format in ["transcript", "deliberation"] {
        let file = world.write(
            &format!("{format}.md"),
            here.ok(&["export", "t", "--format", format]),
        );
        here.ok(&[
            "import",
            crate::support::text(&file),
            "--as=a",
            "--topic",
            format,
        ]);
    }
    for topic in ["forked", "transcript", "deliberation"] {
        let doc = here.json(&["doc", topic]);
        assert_eq!(here.statuses(topic), "3.1 agreed, 7.1 dismissed");
        assert_eq!(
            (&doc["findings"][0]["line"], &doc["conclusion"]["outcome"]),
            (&json!(22), &json!("imported")),
            "{topic}"
        );
    }
}

#[test]
fn a_squash_merge_is_learnt_from_the_forge() {
    for (host, program, field) in [("github", "gh", "headRefOid"), ("gitlab", "glab", "sha")] {
        let world = World::new();
        let here = branched(&world.machine("here"), &[]);
        let seats = seats(&world, [&[nothing()], &[nothing()]]);
        run(&here, &seats, &[]).exits(0);
        here.git(&[
            "remote",
            "add",
            "origin",
            &format!("https://{host}.invalid/o/r"),
        ]);
        let merged = json!([{field: here.git(&["rev-parse", "HEAD"])}]);
        let asked = world.path("asked");
        let stand_in = world.script(
            &format!("forge/{program}"),
            &format!("echo \"$@\" > {}; echo '{merged}'", asked.display()),
        );
        let path = format!(
            "{}:{}",
            stand_in.parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let here = here.with("PATH", &path);
        project::write(&here, "app.py", app("", "more()\n"));
        run(&here, &seats, &[]).exits(0).says("revision 2");
        assert!(!asked.exists(), "the branch was never pushed");
        here.git(&["config", "branch.work.merge", "refs/heads/work"]);
        project::write(&here, "app.py", app("", "later()\n"));
        run(&here, &seats, &[])
            .exits(0)
            .says("its change was merged");
        assert!(std::fs::read_to_string(asked).unwrap().contains("=work "));
    }
}

#[test]
fn the_hook_refuses_what_a_review_does_not_allow() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = branched(&world.sharing("here", &remote), &[]);
    here.ok(&["hooks", "install", crate::support::text(&remote)]);
    blocked(&here, &["--publish"]);
    let dismissal =
        "No.\n<!--ACTS-->\n{\"act\":\"triage\",\"point\":\"3.1\",\"choice\":\"dismiss\"}";
    let revision = format!("REVISION from=a base=empty content={:064}", 0);
    for (marker, body, refusal) in [
        ("TRIAGE from=a", dismissal, "only a person"),
        ("MSG from=a", "More.", "has ended"),
        (&revision, "No diff.", "a diff at the end"),
        (&revision, "Now.\n\n```diff\ndiff --git a/a b/a\n```", ""),
    ] {
        let clone = crate::support::by_hand::Clone::of(&world, &remote, "t");
        let pushed = clone.append(marker, body).commit(&here.key("a")).push();
        pushed.exits(i32::from(!refusal.is_empty())).says(refusal);
    }
    assert_eq!(here.json(&["status", "t"])["turn"], "a");
}

#[test]
fn a_seat_that_stays_is_told_the_verdict_once_and_then_waits_for_a_revision() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    let stay = |timeout| ["wait", "t", "b", "--prompt", "--stay", "--timeout", timeout];
    let told = here
        .run(&stay("600"))
        .exits(30)
        .prints("Its verdict is: Blocked by 1 finding.");
    assert!(!told.stdout.contains("## Brief"), "{}", told.stdout);
    here.run(&stay("0.2")).exits(30);
    let waiting = here.start(&stay("600"));
    project::write(&here, "app.py", app("", "keep()\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let report = here
        .run(&["doc", "t"])
        .prints("none yet, since the review goes on");
    assert!(!report.stdout.contains("still there"), "{}", report.stdout);
    here.speak("a", verdicts("3.1=fixed")).exits(0);
    waiting.finish().exits(0).prints("The change was revised");
    let fixed = json!({"move": "post", "replies": [{"point": "3.1", "verdict": "fixed", "note": "It is kept now."}]});
    here.speak("b", fixed).exits(0);
    here.run(&["doc", "t"])
        .prints("b says that it is fixed: It is kept now.");
}

#[test]
fn a_fixed_line_is_not_taken_for_its_twin_that_is_left() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    project::write(&here, "app.py", app("drop()\n", "drop()\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let cites = [1, 22].map(|line| project::cite("app.py", line, "drop()"));
    let points =
        cites.map(|cite| json!({"severity": "major", "title": "It is dropped", "cites": [cite]}));
    here.speak(
        "a",
        json!({"move": "post", "points": points, "text": "Read, and not run."}),
    )
    .exits(0);
    here.speak("b", nothing()).exits(0);
    here.speak("b", verdicts("3.1=agree 3.2=agree")).exits(0);
    here.run(&["doc"])
        .prints("a wrote:\n\n> Read, and not run.")
        .prints("`work` against `main`, with uncommitted changes");
    project::write(&here, "app.py", app("keep()\nmore()\n", "drop()\n"));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let partly = json!({"move": "post", "replies": [{"point": "3.2", "verdict": "agree", "note": "One is left."}]});
    here.speak("a", partly).exits(0);
    let doc = here.json(&["doc"]);
    assert_eq!(
        [0, 1].map(|place| doc["findings"][place]["line"].clone()),
        [Value::Null, json!(23)]
    );
    here.run(&["doc"])
        .prints("These words are from revision 1.")
        .prints("a says that it is still there: One is left.");
}

#[test]
fn a_blocked_review_is_not_passed_by_leaving_its_code_out() {
    let world = World::new();
    let here = branched(
        &world.machine("here"),
        &[("src/a.py", "a()\n"), ("yarn.lock", "one\n")],
    );
    let ours = [
        raises(&[finding("major", "Data is lost")]),
        verdicts("3.1=fixed"),
    ];
    let seats = seats(
        &world,
        [
            &ours,
            &[nothing(), verdicts("3.1=agree"), verdicts("3.1=fixed")],
        ],
    );
    run(&here, &seats, &["--topic=t"]).exits(6);
    here.run(&["decisions", "--mode=code-review"])
        .prints("Blocked by 1 finding");
    here.run(&["propose", "t"])
        .exits(2)
        .says("no decision to record");
    run(&here, &seats, &["--topic=t", "--diff-path=src"])
        .exits(2)
        .says("other paths");
    run(&here, &seats, &["--diff-path=src"]).says("it has 1 standing finding");

    project::write(&here, "notes.txt", "Mine.\n");
    run(&here, &seats, &[])
        .exits(6)
        .says("untracked file `notes.txt`");
    assert_eq!(calls(&world), 3);
    std::fs::remove_file(here.dir.join("notes.txt")).unwrap();

    // Only a lock file is left of the change, and the seats must still say that the finding is gone.
    project::write(&here, "app.py", app("", ""));
    project::write(&here, "yarn.lock", "two\n");
    run(&here, &seats, &[]).exits(0).prints("1 fixed (3.1)");
}

#[test]
fn a_gate_with_no_topic_needs_a_review_of_the_branchs_commits() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    project::write(&here, "app.py", app("more()\n", "drop()\n"));
    run(
        &here,
        &seats(&world, [&[nothing()], &[nothing()]]),
        &["HEAD"],
    )
    .exits(0);
    here.run(&["doc"]).exits(0);
    here.run(&["doc", "--fail-on=major"])
        .exits(2)
        .says("needs a topic");
}

#[test]
fn a_finding_in_a_file_that_no_diff_has_keeps_its_line_through_a_rebase() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[("caller.py", "one()\ncall()\n")]);
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.speak(
        "a",
        project::citing(&[project::cite("caller.py", 2, "call()")]),
    )
    .exits(0);
    here.speak("b", nothing()).exits(0);
    here.speak("b", verdicts("3.1=agree")).exits(0);
    for (path, line) in [("other.py", json!(2)), ("caller.py", Value::Null)] {
        here.git(&["switch", "--quiet", "main"]);
        project::write(&here, path, "new()\n");
        project::commit(&here, path);
        here.git(&["rebase", "--quiet", "main", "work"]);
        here.ok(&["init", "t", "a", "b", "--diff"]);
        assert_eq!(here.json(&["doc"])["findings"][0]["line"], line);
    }
}
