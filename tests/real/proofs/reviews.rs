//! Reviews whose findings have proofs, through each door.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::{proofs, proving};
use crate::support::by_hand::Clone;
use crate::support::mcp::Client;
use crate::support::reviewing::{
    app, branched, calls, finding, nothing, proved, raises, run, seats, verdicts,
};
use crate::support::scripted::{agent, prompts, says};
use crate::support::{DEBATE, Machine, Ran, World, eventually, project, project_file, text};

/// It prints something else on each run, so a second run shows.
const DROPS: &str = "cat /proc/sys/kernel/random/uuid\ngrep -q 'drop()' app.py && exit 10\nexit 0";

fn speak(machine: &Machine, seat: &str, spoken: Value) -> Ran {
    machine.run(&["speak", "t", seat, "--prove", &spoken.to_string()])
}

#[test]
fn the_example_runs() {
    let world = World::new();
    let here = proving(&world, "here").with("DEBATE", DEBATE);
    let ran = here
        .tool(text(&project_file("examples/proofs.sh")), &[])
        .exits(0);
    let (story, _) = ran.stdout.split_once("All of it is in").unwrap();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    for (varying, mark) in [
        (r"/tmp/\S+", "PATH"),
        (r"SHA256:\S+", "KEY"),
        (r"\b[0-9a-f]{7,64}\b", "ID"),
    ] {
        settings.add_filter(varying, mark);
    }
    settings.bind(|| insta::assert_snapshot!("proofs-example", story));
}

#[test]
fn a_failed_proof_is_sent_back_once_and_every_revision_runs_all_before_any_call() {
    let world = World::new();
    let here = branched(&proving(&world, "here"), &[]);
    let opening = |first: &str| {
        raises(&[
            proved("Data is lost", first),
            proved("It is old", "exit 10"),
            proved("It is false", "echo all is well"),
        ])
    };
    let fixed = verdicts("3.1=fixed 3.2=fixed 3.3=fixed");
    let seats = seats(
        &world,
        [
            &[
                opening("echo oops; exit 1"),
                opening(DROPS),
                fixed.clone(),
                nothing(),
            ],
            &[
                nothing(),
                verdicts("3.1=agree 3.2=agree 3.3=agree"),
                fixed,
                nothing(),
            ],
        ],
    );
    let review = || run(&here, &seats, &["--topic=t", "--prove"]);
    review()
        .exits(6)
        .says("a is asked again, since its reply has 2 proofs that failed")
        .prints("**Proofs:** 2 shown (3.1, 3.2), 1 not shown (3.3).")
        .prints("Data is lost\n\n**Shown on 1 machine.** The base does not have it.\n")
        .prints("It is old\n\n**Shown on 1 machine.** The base has it too.\n")
        .prints("It is false\n\n**Not shown on 1 machine.** The proof found that the code behaves rightly.\n");
    let (a, b) = (prompts(&world, "a"), prompts(&world, "b"));
    assert_eq!(calls(&world), 4);
    assert!(
        a[0].contains("It must exit 10 if the point is true")
            && a[0].contains("Its tools are sh, bash, python3"),
        "{}",
        a[0]
    );
    assert!(
        a[1].contains("│ oops\n    │ [it exited 1]") && a[1].contains("│ all is well"),
        "{}",
        a[1]
    );
    let output = proofs(&here)[0]["output"].as_str().unwrap().to_owned();
    assert!(
        b[1].contains(&format!(
            "3.1, by a's proof in block 3, is shown (on the base, not-shown):\n{output}"
        )),
        "{}",
        b[1]
    );
    // Two rehearsals, a signature, a prompt and the other seat's signature all had the one run.
    assert_eq!(here.ok(&["show", "t"]).matches(&output).count(), 2);

    project::write(&here, "app.py", app("", "if x: drop()\n"));
    review()
        .exits(6)
        .says("3.1 (major, disputed), 3.2 (major, disputed)")
        .prints("1 fixed (3.3), 2 still there (3.1, 3.2)")
        .prints("The seats call it fixed, but a proof still shows it, so it stands until a person dismisses or defers it.");
    assert!(prompts(&world, "a")[2].contains("3.1, by a's proof in block 3, is shown"));
    let triage = |choice: &str| {
        here.ok(&[
            "resolve",
            "t",
            "--as=ann",
            choice,
            "3.2",
            "-m",
            "It is old.",
        ])
    };
    triage("--defer");
    here.run(&["doc", "t", "--fail-on=major"])
        .exits(6)
        .says("1 finding at major or above: 3.1");
    triage("--restore");
    assert_eq!(here.statuses("t"), "3.1 fixed, 3.2 fixed, 3.3 fixed");
    triage("--dismiss");

    // To leave the flag out clears nothing that the seats' word could not.
    project::write(&here, "app.py", app("", "if y: drop()\n"));
    run(&here, &seats, &["--topic=t"])
        .exits(6)
        .prints("a proof showed it on revision 2 and has not been run since");
    project::write(&here, "app.py", app("", "keep()\n"));
    review()
        .exits(0)
        .prints("1 fixed (3.1), none still there")
        .prints("**No longer shown, on 1 machine.**");
    let runs = |revision: u32, result: &str| {
        ["a", "b"].map(|by| json!({"by": by, "revision": revision, "result": result}))
    };
    assert_eq!(
        proofs(&here)[0]["runs"],
        json!([runs(1, "shown"), runs(2, "shown"), runs(4, "not-shown")].concat())
    );
}

#[test]
fn a_second_reply_cannot_keep_a_point_and_hide_its_proof() {
    let world = World::new();
    let here = branched(&proving(&world, "here"), &[]);
    let first = raises(&[proved("It is false", "exit 0")]);
    // The other seat writes Markdown, and its machine's run is signed all the same.
    let [a, _] = seats(
        &world,
        [
            &[first, raises(&[finding("major", "It is false")])],
            &[nothing()],
        ],
    );
    let steps = [
        says(&nothing().to_string()),
        says("MOVE: post\n### Responses\n- 3.1: agree"),
    ];
    let b = format!("--seat=b={}", agent(&world, "b", &[&steps[0], &steps[1]]));
    run(&here, &[a, b], &["--topic=t", "--prove"])
        .exits(6)
        .says("a's first reply stands");
    let run = |by: &str| json!({"by": by, "revision": 1, "result": "not-shown"});
    assert_eq!(proofs(&here)[0]["runs"], json!([run("a"), run("b")]));
}

#[test]
fn a_seat_may_retract_what_its_proof_refutes_but_cannot_hide_a_proof_against_its_verdict() {
    let world = World::new();
    let here = branched(&proving(&world, "here"), &[]);
    let (lost, mut dispute) = (finding("major", "Data is lost"), verdicts("3.1=dispute"));
    let mut mended = raises(std::slice::from_ref(&lost));
    mended["text"] = "Retracted: It is false - its proof refutes it.".into();
    dispute["replies"][0]["proof"] = DROPS.into();
    let seats = seats(
        &world,
        [
            &[
                raises(&[lost, proved("It is false", "exit 0")]),
                mended,
                verdicts("3.1=withdraw"),
            ],
            &[nothing(), dispute, verdicts("3.1=dispute")],
        ],
    );
    run(&here, &seats, &["--topic=t", "--prove"])
        .exits(6)
        .says("b's first reply stands")
        .prints("It came with b's reply in block 5.")
        .prints("a withdrew it, but a proof still shows it");
    assert_eq!(here.statuses("t"), "3.1 withdrawn");
}

#[test]
fn a_listener_repeats_a_proof_from_mcp_on_the_exact_files_of_a_work_tree() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [here, there] = ["here", "there"].map(|name| {
        proving(&world, name);
        world.sharing(name, &remote)
    });
    let here = branched(
        &here,
        &[
            ("dos.txt", "one\r\ntwo\r\n"),
            ("old name", "same\n"),
            ("gone", "x\n"),
            ("AGENTS.md", "Rules.\n"),
        ],
    );
    let there = project::clone(&there, &here, &[]);
    there.trust("a", &here);
    project::write(&here, "dos.txt", "one\r\n2\r\n");
    project::write(&here, "bin/tool", "#!/bin/sh\necho no line break");
    std::fs::set_permissions(here.dir.join("bin/tool"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink("bin/tool", here.dir.join("link")).unwrap();
    here.git(&["mv", "old name", "new name"]);
    here.git(&["rm", "--quiet", "gone"]);
    here.git(&["add", "--all"]);
    here.ok(&["init", "t", "a", "b", "--diff", "--publish"]);
    let listing = "./link && ls && cat dos.txt bin/tool 'new name' | cksum";
    let expected = here
        .with_real_path()
        .with("LC_ALL", "C")
        .tool("sh", &["-c", listing])
        .exits(0)
        .stdout;

    let steps = [nothing(), verdicts("3.1=agree")].map(|spoken| says(&spoken.to_string()));
    let mut client = Client::connect(&here, &["--as=a", "--prove"]);
    client.call(
        "debate_wait",
        json!({"topic": "t"}),
        false,
        "It must exit 10 if the point is true",
    );
    let opening = |script: &str| json!({"topic": "t", "move": "post", "points": [proved("Data is lost", script)]});
    client.call("debate_speak", opening("echo why; exit 3"), true, "│ why");
    client.call(
        "debate_speak",
        opening(&format!("{listing} && exit 10")),
        false,
        "Recorded",
    );
    let listener = there.start(&[
        "listen",
        "b",
        "--prove",
        "--agent",
        &agent(&world, "b", &[&steps[0], &steps[1]]),
    ]);
    eventually("the review has ended", || {
        here.run(&["wait", "t", "a", "--timeout=1"]).code == 30
    });
    drop(listener);
    let proof = &proofs(&here)[0];
    assert_eq!(
        (&proof["machines"], &proof["before"]),
        (&json!(2), &json!("undecided")),
        "{proof:#}"
    );
    assert_eq!(
        here.ok(&["show", "t"])
            .matches(&json!(expected.trim_end()).to_string())
            .count(),
        2,
        "{proof:#}"
    );
}

#[test]
fn a_machine_that_cannot_make_the_reviewed_files_signs_no_result() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [here, there, bare] = ["here", "there", "bare"].map(|name| {
        proving(&world, name);
        world.sharing(name, &remote)
    });
    let here = branched(&here, &[("Cargo.lock", "old\n")]);
    let there = project::clone(&there, &here, &[]);
    project::write(&here, "Cargo.lock", "new\n");
    here.ok(&["init", "t", "a", "b,c", "--diff", "--publish"]);
    let opening = || raises(&[proved("Data is lost", "grep new Cargo.lock && exit 10")]);
    speak(&here, "a", opening()).exits(0);
    speak(&there, "b", opening())
        .exits(0)
        .says(
            "neither the signed diff nor this clone has \"Cargo.lock\" exactly as it was reviewed",
        )
        .says("recorded as unrun");
    speak(&bare, "c", opening())
        .exits(0)
        .says("no proof was run, since no clone here has commit");
    here.run(&["wait", "t", "a", "--timeout=0.1"]);
    there
        .run(&["verify", "t", "--source=.", "--prove"])
        .exits(2)
        .says("the proofs of t were not repeated");
    project::commit(&here, "Lock");
    there.git(&["fetch", "--quiet"]);
    there
        .run(&["verify", "t", "--source=.", "--prove"])
        .exits(0)
        .prints("The proof of 4.1 on revision 1 is shown here, as signed.");
}

#[test]
fn a_narrowed_review_is_proved_only_on_the_whole_commit() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [here, there] = ["here", "there"].map(|name| {
        proving(&world, name);
        world.sharing(name, &remote)
    });
    let here = branched(&here, &[]);
    let there = project::clone(&there, &here, &[]);
    project::write(&here, "helper.py", "drop = print\n");
    project::commit(&here, "Define it");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "--diff",
        "--diff-path=app.py",
        "--publish",
    ]);
    let opening = raises(&[proved("It is not defined", "test -f helper.py || exit 10")]);
    speak(&here, "a", opening.clone())
        .exits(2)
        .says("does not show the point");
    speak(&there, "b", opening)
        .exits(0)
        .says("the signed diff leaves out the change to \"helper.py\", and this clone lacks commit")
        .says("recorded as unrun");
}

#[test]
fn a_question_runs_to_its_decision_with_proofs_and_keeps_them_in_an_export() {
    let world = World::new();
    let here = branched(&proving(&world, "here"), &[]);
    let summary = json!({"move": "summarize", "summary": {"decision": "Keep the data."}});
    let mut seconded = verdicts("1.1=agree");
    seconded["replies"][0]["proof"] = "exit 10".into();
    let seats = seats(
        &world,
        [
            &[raises(&[proved("Data is lost", DROPS)]), nothing(), summary],
            &[verdicts("1.1=agree"), seconded, json!({"move": "accept"})],
        ],
    );
    let options = [
        "--topic=t",
        "--mode=deliberate",
        "--source=HEAD",
        "--sealed=false",
        "--prove",
    ];
    here.run(
        &[
            &["run", "Is the data safe?", &seats[0], &seats[1]],
            &options[..],
        ]
        .concat(),
    )
    .exits(0);
    here.run(&["doc", "t"])
        .prints("**Shown on 1 machine.**")
        .prints("grep -q 'drop()' app.py");
    // The summary was the only move left in which its seat could sign a run of the reply's proof.
    let point = &here.json(&["points", "t"])["points"][0];
    assert_eq!(point["other_proofs"][0]["runs"][1]["by"], "a", "{point:#}");
    let proved = proofs(&here);
    assert_eq!(
        (
            &proved[0]["before"],
            proved[0]["runs"].as_array().unwrap().len()
        ),
        (&Value::Null, 2)
    );
    let (export, there) = (
        world.write("export.md", here.ok(&["export", "t"])),
        world.machine("there"),
    );
    there.ok(&["import", text(&export), "--as=a"]);
    assert_eq!(proofs(&there), proved);
}

#[test]
fn verify_exposes_a_result_that_was_made_up() {
    let world = World::new();
    let remote = world.remote("remote.git");
    proving(&world, "here");
    let here = branched(&world.sharing("here", &remote), &[]);
    here.ok(&["init", "t", "a", "b", "--mode=deliberate", "--source=HEAD"]);
    let opening = raises(&[proved("Data is lost", DROPS)]);
    speak(&here, "a", opening.clone()).exits(0);
    let again = here.json(&["speak", "t", "a", "--prove", &opening.to_string()]);
    assert_eq!(again["retry"], true);
    let mut dispute = verdicts("1.1=dispute");
    dispute["replies"][0]["proof"] = "exit 10".into();
    let refusal = here.json(&["speak", "t", "b", "--prove", &dispute.to_string()]);
    assert_eq!(
        (
            &refusal["error"]["code"],
            &refusal["error"]["faults"][0]["path"]
        ),
        (&json!("proof"), &json!("$.replies[0].proof"))
    );
    here.run(&["verify", "t", "--source=.", "--prove"]).exits(0);

    let act = json!({"act": "point", "severity": "minor", "title": "T", "proof": {"script": "true", "run": {"result": "shown"}}});
    let clone = Clone::of(&world, &remote, "t");
    clone.append(
        "MSG from=b open=0 seen=1",
        &format!("By hand.\n<!--ACTS-->\n{act}"),
    );
    clone.commit(&here.key("b")).push().exits(0);
    here.run(&["verify", "t", "--source=."]).exits(0);
    here.run(&["verify", "t", "--source=.", "--prove"])
        .exits(4)
        .prints("FAILED in its proofs")
        .prints("The proof of 1.1 on revision 1 is shown here, as signed.")
        .says("t: b signed that a proof shows 2.1 on revision 1, but here it is not-shown");
    let verified = here.json(&["verify", "t", "--source=.", "--prove"]);
    assert_eq!(
        (
            &verified["valid"],
            &verified["debates"][0]["proofs"][1]["now"]
        ),
        (&json!(false), &json!("not-shown"))
    );
}

#[test]
fn a_regression_does_not_pass_for_an_old_defect_because_one_proof_is_too_wide() {
    let world = World::new();
    let here = branched(&proving(&world, "here"), &[]);
    let [wide, narrow] = ["exit 10", DROPS].map(|script| raises(&[proved("Data is lost", script)]));
    let seats = seats(&world, [&[narrow, verdicts("3.1=duplicate:4.1")], &[wide]]);
    run(&here, &seats, &["--prove"])
        .exits(6)
        .prints("The base has it too. Another proof shows a case that the base does not have.");
}
