//! Citations: looked up before they are signed, shown everywhere, and checked again by anyone.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::project::{self, checks, cite, citing, numbered_lines};
use crate::support::scripted::{agent, prompts, says, seat};
use crate::support::{Machine, World, text};

const INIT: [&str; 6] = ["init", "t", "a", "b", "--mode=deliberate", "--source=HEAD"];

/// A project with `src/a.rs` in its one commit, and the debate `t` on that.
fn pinned(machine: &Machine) -> Machine {
    let here = project::new(machine, &[]);
    project::write(&here, "src/a.rs", numbered_lines(300));
    project::commit(&here, "Start");
    here.ok(&INIT);
    here
}

#[test]
fn a_citation_is_corrected_or_refused_and_every_view_shows_its_check() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    // Neither the work tree nor the directory counts.
    project::write(&here, "src/a.rs", "launch();\n");
    let here = here.at(&here.home);
    let spoken = citing(&[
        cite("src/a.rs", 12, "let v12 = 12;"),
        cite("src/a.rs", 20, "v23 = 23"),
        cite("src/a.rs", 9999, "launch();"),
    ])
    .to_string();
    let refusal = here.json(&["speak", "t", "a", &spoken])["error"].take();
    assert_eq!(refusal["code"], "citation");
    assert_eq!(
        refusal["faults"],
        json!([{"path": "$.points[0].cites[2]", "point": null, "message":
            "\"src/a.rs\" line 9999 is not found: the quote is nowhere in that file, which has 300 lines"}])
    );
    assert!(here.blocks("t").is_empty() && here.drafts() == [spoken.as_str()]);
    here.ok(&["speak", "t", "a", &spoken, "--force"]);
    assert_eq!(here.json(&["speak", "t", "a", &spoken])["retry"], true);
    assert_eq!(checks(&here), "12 found, 23 found, 9999 not-found");

    let shows_them = |view: &[&str], line: &str| {
        let shown = here.with("COLUMNS", "200").ok(view);
        for part in [line, "let v23 = 23;", "(found)", "(NOT FOUND)"] {
            assert!(shown.contains(part), "{view:?} lacks {part}:\n{shown}");
        }
    };
    shows_them(&["prompt", "t", "b"], "src/a.rs:23");
    let reply = json!({"point": "1.1", "verdict": "dispute", "note": "No.", "cites": [cite("src/a.rs", 40, "v40")]});
    here.speak("b", json!({"move": "post", "replies": [reply]}))
        .exits(0);
    here.ok(&["ask", "t", "a", "--points"]);
    here.ok(&["answer", "t", "Stop."]);
    here.ok(&["decide", "t", "a", "Stop."]);
    for view in [
        &["points", "t"][..],
        &["log", "t", "-p"],
        &["doc", "t"],
        &["review", "t"],
        &["export", "t", "--format=html"],
    ] {
        shows_them(view, "let v40 = 40;");
    }
}

#[test]
fn only_regular_files_of_the_commit_are_read() {
    for options in [&[][..], &["--object-format=sha256"]] {
        let world = World::new();
        let here = project::new(&world.machine("here"), options);
        let outside = world.write("here/outside", "word");
        project::write(&here, "dir/in side", "word");
        project::write(&here, "binary", "word\0");
        symlink("word", here.dir.join("link")).unwrap();
        symlink("dir", here.dir.join("way")).unwrap();
        project::commit(&here, "Start");
        project::write(&here, "untracked", "word");
        here.at(&here.dir.join("dir")).ok(&INIT);
        let strays = [
            "../outside",
            text(&outside),
            "dir/../dir/in side",
            "link",
            "way/in side",
            "untracked",
            "binary",
            "dir",
            "in side",
            ".git/HEAD",
            "x\ndir/in side",
            "dir/in side/x",
        ];
        let cites: Vec<_> = strays
            .iter()
            .chain(&["dir/in side"])
            .map(|path| cite(path, 1, "word"))
            .collect();
        here.ok(&["speak", "t", "a", &citing(&cites).to_string(), "--force"]);
        assert_eq!(
            checks(&here),
            "1 not-found, ".repeat(strays.len()) + "1 found"
        );
    }
}

#[test]
fn a_citation_needs_its_parts_and_cannot_bring_its_own_check() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    let spoken = citing(&[
        json!({"path": "src/a.rs", "line": 1}),
        json!({"quote": "v1 ", "line": "1"}),
        json!({"path": "src/a.rs", "line": 1, "quote": "v1 ", "check": "found"}),
        cite("src/a.rs", 1, &"x".repeat(5000)),
        cite("src/b.rs", 1, "v1"),
    ]);
    here.speak("a", spoken)
        .exits(2)
        .says("has 6 faults")
        .says("cites[0].quote: a citation needs the code")
        .says("cites[1].line: it must be a line's number")
        .says("cites[1].path: a citation needs")
        .says("cites[2].check: unknown field")
        .says("cites[3].quote: a quote is at most 4 KiB")
        .says("cites[4]: \"src/b.rs\" line 1 is not found");
    here.speak("a", citing(&vec![cite("src/a.rs", 1, "v1"); 1001]))
        .exits(2)
        .says("at most 1,000 citations");
}

#[test]
fn a_machine_that_lacks_the_code_signs_unchecked() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = pinned(&world.sharing("here", &remote));
    here.git(&["config", "uploadpack.allowFilter", "true"]);
    here.speak("a", json!({"move": "post", "text": "Look."}))
        .exits(0);
    let there = world.sharing("there", &remote);
    let spoken = |line| citing(&[cite("src/a.rs", line, &format!("v{line} "))]);
    there
        .speak("b", spoken(1))
        .exits(0)
        .says("1 citation went unchecked");
    here.speak("a", spoken(2)).exits(0);
    let partial = project::clone(&there, &here, &["--filter=blob:none", "--no-checkout"]);
    partial.speak("b", spoken(3)).exits(0).says("unchecked");
    here.speak("a", spoken(4)).exits(0);
    partial.git(&["checkout", "--quiet", "main"]);
    partial.speak("b", spoken(5)).exits(0);
    assert_eq!(
        checks(&there),
        "1 unchecked, 2 found, 3 unchecked, 4 found, 5 found"
    );
}

#[test]
fn two_hundred_citations_cost_one_git_process() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    let cites: Vec<_> = (1..=200)
        .map(|n| cite("src/a.rs", n, &format!("v{n} ")))
        .collect();
    let trace = world.path("trace");
    here.with("GIT_TRACE", text(&trace))
        .speak("a", citing(&cites))
        .exits(0);
    let trace = std::fs::read_to_string(trace).unwrap();
    assert_eq!(trace.matches("built-in: git ").count(), 1, "{trace}");
    assert_eq!(checks(&here).matches(" found").count(), 200);
}

#[test]
fn an_agent_is_asked_again_once() {
    let invented = says(&citing(&[cite("src/a.rs", 7, "launch();")]).to_string());
    let mended = says(&citing(&[cite("src/a.rs", 7, "v7 ")]).to_string());
    let dropped = says(r#"{"move": "post", "text": "Retracted: It is wrong - I misread it."}"#);
    let silent = says(r#"{"move": "post", "position": "Fine."}"#);
    for (second, expected) in [
        (mended.as_str(), "7 found"),
        (&invented, "7 not-found"),
        (&dropped, ""),
        (&silent, "7 not-found"),
        ("exit 1", "7 not-found"),
    ] {
        let world = World::new();
        let here = pinned(&world.machine("here"));
        let agent = agent(&world, "a", &[&invented, second]);
        let _attending = here.start(&["attend", "t", "a", "--agent", &agent]);
        here.ok(&["wait", "t", "b"]);
        assert_eq!(checks(&here), expected);
        let prompts = prompts(&world, "a");
        assert!(prompts.len() == 2 && prompts[1].contains("the quote is nowhere in that file"));
    }
}

#[test]
fn mcp_sends_a_citation_back_once_in_each_turn() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    let mut client = Client::connect(&here, &["--as", "a"]);
    for line in [7, 8] {
        let mut spoken = citing(&[cite("src/a.rs", line, "launch();")]);
        spoken["topic"] = "t".into();
        client.call("debate_speak", spoken.clone(), true, "call the tool again");
        client.call("debate_speak", spoken, false, "Recorded");
        here.speak("b", json!({"move": "post", "text": format!("Not {line}.")}))
            .exits(0);
    }
    assert_eq!(checks(&here), "7 not-found, 8 not-found");
}

#[test]
fn an_amendment_keeps_its_citations_unless_it_gives_others() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    here.speak("a", citing(&[cite("src/a.rs", 1, "v1 ")]))
        .exits(0);
    for (amendment, expected) in [
        (json!({"amends": "1.1", "title": "It is slow"}), "1 found"),
        (
            json!({"amends": "1.1", "cites": [cite("src/a.rs", 2, "v2 ")]}),
            "2 found",
        ),
    ] {
        here.speak("b", json!({"move": "post", "text": expected}))
            .exits(0);
        here.speak("a", json!({"move": "post", "points": [amendment]}))
            .exits(0);
        assert_eq!(checks(&here), expected);
    }
}

#[test]
fn a_commit_is_pinned_only_where_citations_can_be_signed() {
    let world = World::new();
    let outside = world.machine("here");
    outside
        .run(&INIT)
        .exits(2)
        .says("cannot be read as a git repository");
    let here = pinned(&outside);
    let init = |options: &[&str]| here.run(&[&["init", "u", "a", "b"], options].concat());
    init(&["--source=HEAD"]).exits(2).says("--mode deliberate");
    init(&["--source=nope", "--mode=discuss"])
        .exits(2)
        .says("\"nope\" is not a commit");
    project::write(&here, "README.md", "It adds.");
    let pin = format!("\nsource: {}\n", project::commit(&here, "Explain"));
    here.run(&INIT).exits(2).says("about other code");

    let failing = seat(&world, "a", &["exit 1"]);
    for (index, (machine, mode, is_pinned)) in [
        (&here, "--mode=discuss", true),
        (&here, "--mode=free", false),
        (&outside, "--mode=discuss", false),
    ]
    .into_iter()
    .enumerate()
    {
        let topics = [format!("run{index}"), format!("init{index}")];
        machine
            .run(&[
                "run",
                "Why?",
                "--topic",
                &topics[0],
                &failing,
                "--against=b",
                "--context",
                mode,
            ])
            .exits(5);
        machine.ok(&["init", &topics[1], "a", "b", "--context", mode]);
        for topic in topics {
            assert_eq!(
                machine.ok(&["show", &topic]).contains(&pin),
                is_pinned,
                "{topic}"
            );
        }
    }
}

#[test]
fn anyone_with_a_clone_can_check_them_again() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = pinned(&world.sharing("here", &remote));
    here.speak("a", citing(&[cite("src/a.rs", 9, "v12 ")]))
        .exits(0);
    let auditor = world.sharing("auditor", &remote);
    let clone = project::clone(&auditor, &here, &["--bare"]);
    let verify = ["verify", "t", "--source", text(&clone.dir)];
    auditor
        .run(&verify)
        .exits(0)
        .prints("1 of 1 signed as found");

    let stranger = project::new(&world.sharing("stranger", &remote), &[]);
    stranger
        .run(&["verify", "t", "--source=."])
        .exits(2)
        .says("lacks commit");
    stranger
        .run(&["verify", "--source=."])
        .exits(0)
        .says("were not checked");
    stranger
        .run(&["verify", "t", "--source=.."])
        .exits(2)
        .says("git repository");

    // A seat can sign anything by hand. A verifier corrects no line.
    let liar = world.sharing("liar", &remote);
    let mut cites = [
        cite("src/a.rs", 11, "v12 ="),
        cite("../x", 1, "x"),
        cite("src/a.rs", 5, "v5 "),
    ];
    cites
        .iter_mut()
        .for_each(|cite| cite["check"] = "found".into());
    let act = json!({"act": "point", "severity": "major", "title": "Invented", "cites": cites});
    let block = format!(
        "\n<!--MSG from=b ts=2026-06-07T10:01:00Z open=1-->\nSee.\n<!--ACTS-->\n{act}\n<!--/MSG-->\n"
    );
    liar.git(&[
        "clone",
        "--quiet",
        "--branch=debate/t",
        text(&remote),
        "turn",
    ]);
    let turn = liar.at(&liar.home.join("turn"));
    project::write(&turn, "debate.md", here.ok(&["show", "t"]) + &block);
    let key = format!("user.signingkey={}", text(&liar.key("b")));
    turn.git(&[
        "-c",
        "gpg.format=ssh",
        "-c",
        &key,
        "commit",
        "-S",
        "-qam",
        "b: post",
    ]);
    turn.git(&["push", "--quiet"]);

    auditor.ok(&["verify", "t"]);
    for place in [&[][..], &["--repo", text(&remote)]] {
        auditor
            .run(&[&verify, place].concat())
            .exits(4)
            .prints("t: FAILED")
            .prints("2 of 4 signed as found")
            .says("block 2 by b claims that it found \"src/a.rs:11\", but the quote is at line 12, not 11")
            .says("it found \"../x:1\"");
    }
    let verified = auditor.json(&verify);
    let debate = &verified["debates"][0];
    assert!(
        verified["valid"] == false && debate["valid"] == false,
        "{verified}"
    );
    assert_eq!(debate["citations"][1]["now"], "not-found");
}

#[test]
fn a_corrected_minor_point_does_not_make_up_for_a_critical_one() {
    let world = World::new();
    let here = pinned(&world.machine("here"));
    let point = |severity, line, quote| json!({"severity": severity, "title": "Wrong", "cites": [cite("src/a.rs", line, quote)]});
    let post = |points: &[_]| says(&json!({"move": "post", "points": points}).to_string());
    let first = post(&[point("critical", 3, "v3 "), point("minor", 7, "launch();")]);
    let second = post(&[point("minor", 7, "v7 ")]);
    let _attending = here.start(&[
        "attend",
        "t",
        "a",
        "--agent",
        &agent(&world, "a", &[&first, &second]),
    ]);
    here.ok(&["wait", "t", "b"]);
    assert_eq!(checks(&here), "3 found, 7 not-found");
}

#[test]
fn a_verifier_names_an_unchecked_citation_that_is_not_there() {
    let world = World::new();
    let [here, there] = world.strangers();
    let here = pinned(&here);
    here.speak("a", json!({"move": "post", "text": "Look."}))
        .exits(0);
    let cites = [
        cite("src/a.rs", 3, "v3 "),
        cite("src/a.rs", 9999, "launch();"),
    ];
    there.speak("b", citing(&cites)).exits(0);
    here.run(&["verify", "t", "--source=."])
        .exits(0)
        .prints("1 of 2 signed as unchecked.\n  Block 2 by b cites src/a.rs:9999 unchecked, and ");
}
