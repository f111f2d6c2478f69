//! `--fail-on` passes only what every seat has read, to the end.

use std::fs;

use serde_json::{Value, json};

use crate::support::scripted::{prompts, says, seat};
use crate::support::terminal::Terminal;
use crate::support::{DEBATE, Machine, Ran, World, project, text};

fn started(world: &World, files: &[(&str, &[u8])]) -> Machine {
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "app.py", "main()\n");
    files
        .iter()
        .for_each(|(path, content)| project::write(&here, path, content));
    project::commit(&here, "Start");
    here
}

/// Seats that find nothing, whatever they are asked.
fn content_seats(world: &World) -> [String; 2] {
    let reply = |spoken: Value| says(&spoken.to_string());
    let step = format!(
        "p=$(cat \"$0.$n\"); case $p in *'Review summary'*) {};; *'is the verdict'*) {};; *) printf '{{\"move\": \"post\", \"text\": \"Nothing, %s.\"}}' $n;; esac",
        reply(json!({"move": "accept"})),
        reply(json!({"move": "summarize", "summary": {"decision": "Merge."}})),
    );
    ["a", "b"].map(|name| seat(world, name, &[&step]))
}

fn gate(world: &World, here: &Machine, options: &[&str]) -> Ran {
    let [a, b] = content_seats(world);
    here.run(
        &[
            &["run", &a, &b, "--topic=t", "--fail-on=major", "--diff"],
            options,
        ]
        .concat(),
    )
}

fn submodule(here: &Machine, path: &str) -> Machine {
    here.git(&["init", "--quiet", path]);
    let inner = here.at(&here.dir.join(path));
    project::write(&inner, "lib.py", "one()\n");
    project::commit(&inner, "Start");
    inner
}

#[test]
fn every_changed_file_is_in_the_prompt_or_named_in_the_report() {
    for seed in 0..8 {
        let (world, mut random) = (World::new(), fastrand::Rng::with_seed(seed));
        let here = started(&world, &[]);
        let kinds: Vec<u8> = (0..12).map(|_| random.u8(0..14)).collect();
        let folders: Vec<&str> = kinds
            .iter()
            .map(|_| ["", "src/", "né ü/", ".hidden/"][random.usize(..4)])
            .collect();
        let path = |n: usize| {
            format!(
                "{}file{n}.{}",
                folders[n],
                if kinds[n] == 5 { "png" } else { "py" }
            )
        };
        for (n, kind) in kinds.iter().enumerate() {
            match kind {
                0..=5 => {}
                12 | 13 => drop(submodule(&here, &path(n))),
                _ => project::write(&here, &path(n), format!("before{n}()\n")),
            }
        }
        project::write(&here, "app.py", "older()\n");
        project::commit(&here, "Base");
        project::write(&here, "app.py", "newer()\n");
        let (mut attributes, mut must_block) = (String::new(), false);
        for (n, kind) in kinds.iter().enumerate() {
            let (path, code) = (path(n), format!("marker{n}()\n"));
            let content = match kind {
                2 => format!("# @generated\n{code}").into_bytes(),
                3 => [0xff, 0xfe]
                    .into_iter()
                    .chain(code.encode_utf16().flat_map(u16::to_le_bytes))
                    .collect(),
                4 => format!(
                    "# -----BEGIN {0}-----\n# {1}\n{code}# -----END {0}-----\n",
                    "PRIVATE KEY",
                    "a1B2".repeat(8)
                )
                .into_bytes(),
                5 | 6 => [0]
                    .into_iter()
                    .chain((0..500).map(|_| random.u8(..)))
                    .collect(),
                7 => format!("# \0\n{code}").into_bytes(),
                8 => [b"# \xe4\xe0\n", code.as_bytes()].concat(),
                _ => code.clone().into_bytes(),
            };
            match kind {
                9 => attributes += &format!("file{n}.py -diff\n"),
                10 => {
                    attributes +=
                        &format!("file{n}.py linguist-generated linguist-vendored binary\n")
                }
                _ => {}
            }
            let inner = here.at(&here.dir.join(&path));
            match kind {
                12 | 13 => project::write(&inner, "lib.py", content),
                _ => project::write(&here, &path, content),
            }
            match kind {
                0 | 12 => {}
                13 => drop(project::commit(&inner, "Move")),
                _ => drop(here.git(&["add", &path])),
            }
            must_block |= [0, 6, 12, 13].contains(kind);
        }
        project::write(&here, ".gitattributes", attributes);
        here.git(&["add", ".gitattributes"]);
        gate(&world, &here, &["HEAD"]).exits(if must_block { 6 } else { 0 });
        let (prompt, report) = (&prompts(&world, "a")[0], here.ok(&["doc", "t"]));
        for (n, kind) in kinds.iter().enumerate() {
            let is_shown = prompt.contains(&format!("+marker{n}()"));
            assert_eq!(
                is_shown,
                ![0, 5, 6, 12, 13].contains(kind),
                "seed {seed}, kind {kind}:\n{prompt}"
            );
            assert!(
                is_shown || report.contains(&path(n)) && prompt.contains(&path(n)),
                "seed {seed}, kind {kind}:\n{report}"
            );
        }
    }
}

#[test]
fn what_the_base_or_the_user_leaves_out_is_named_and_passes_with_no_call() {
    let world = World::new();
    let marks = b"made/** linguist-generated\nvendor/** linguist-vendored\n";
    let here = started(
        &world,
        &[
            (".gitattributes", marks),
            ("api.go", b"// @generated\n"),
            ("docs/a.md", b"A\n"),
        ],
    );
    for (path, content) in [
        ("Cargo.lock", &b"new\n"[..]),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
        ("made/a.c", b"new\n"),
        ("vendor/b.c", b"new\n"),
        ("api.go", b"// @generated\nnew\n"),
        ("docs/a.md", b"B\n"),
    ] {
        project::write(&here, path, content);
    }
    project::commit(&here, "Change");
    let ran = gate(&world, &here, &["HEAD^!", "--diff-path=:!docs"]).exits(0);
    for path in [
        "Cargo.lock",
        "logo.png",
        "made/a.c",
        "vendor/b.c",
        "api.go",
        "docs/a.md",
    ] {
        assert!(ran.stdout.contains(path), "{}", ran.stdout);
    }
    assert!(prompts(&world, "a").is_empty());
    gate(&world, &here, &["HEAD^!", "--diff-path=typo"]).exits(2);

    // Neither a new name nor a move exempts code.
    here.git(&["mv", "app.py", "vendor/app.py"]);
    for path in ["new.lock", "new.min.js"] {
        project::write(&here, path, "sly()\n");
    }
    project::commit(&here, "Hide");
    gate(&world, &here, &["HEAD^!"]).exits(0);
    let prompt = &prompts(&world, "a")[0];
    assert!(
        prompt.matches("+sly()").count() == 2 && !prompt.contains("Left out"),
        "{prompt}"
    );
}

#[test]
fn an_untracked_file_blocks_unless_it_is_our_output_or_out_of_scope_or_included() {
    let world = World::new();
    let here = started(&world, &[]);
    project::write(&here, "lib/billing.py", "charge()\n");
    gate(&world, &here, &[]).exits(6).prints("lib/billing.py");
    project::write(&here, "app.py", "import billing\n");
    gate(&world, &here, &[])
        .exits(6)
        .says("no seat was shown `lib/billing.py`");
    here.run(&["doc", "t", "--brief", "--fail-on=critical"])
        .exits(6)
        .prints("lib/billing.py");
    let log = here.run(&["export", "t", "--format=sarif"]).json();
    assert_eq!(
        log["runs"][0]["properties"]["notReviewed"],
        json!(["lib/billing.py"])
    );
    assert!(!here.ok(&["show", "t"]).contains("charge()"));

    let [a, b] = content_seats(&world);
    here.ok(&[
        "run",
        &a,
        &b,
        "--fail-on=major",
        "--diff",
        "--diff-path=app.py",
    ]);
    let before = here.git(&["status", "--porcelain"]);
    Terminal::start(&here, &["init", "asked", "a", "b", "--diff"])
        .sees("lib/billing.py")
        .sees("[y/N]")
        .types("y")
        .exits(0);
    assert!(
        here.ok(&["show", "asked"]).contains("+charge()")
            && here.git(&["status", "--porcelain"]) == before
    );
    here.git(&["add", "--all"]);
    here.tool(
        "sh",
        &[
            "-c",
            "\"$@\" >report.md 2>log",
            "sh",
            DEBATE,
            "run",
            &a,
            &b,
            "--fail-on=major",
            "--diff",
        ],
    )
    .exits(0);
}

#[test]
fn lines_that_differ_look_different() {
    let world = World::new();
    let here = started(&world, &[("ru.txt", b"\xe4\xe0\n"), ("run.sh", b"go\n")]);
    project::write(&here, "ru.txt", b"\xed\xee\n");
    project::write(&here, "run.sh", b"go\r\n");
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.run(&["show", "t"])
        .prints("-\\xE4\\xE0\n+\\xED\\xEE\n")
        .prints("line endings change from LF to CRLF");
}

#[test]
fn the_base_leaves_other_peoples_merged_work_out() {
    let world = World::new();
    let upstream = started(&world, &[]);
    let fork = project::clone(&world.machine("fork"), &upstream, &[]);
    let here = project::clone(&world.machine("mine"), &fork, &[]);
    project::write(&upstream, "theirs.py", "theirs()\n");
    project::commit(&upstream, "Theirs");
    here.git(&["remote", "add", "--fetch", "parent", text(&upstream.dir)]);
    here.git(&["checkout", "--quiet", "-b", "feature", "parent/main"]);
    project::write(&here, "mine.py", "mine()\n");
    project::commit(&here, "Mine");
    here.git(&["branch", "--set-upstream-to=parent/main", "main"]);
    for (topic, option) in [
        ("a", "--diff"),
        ("b", "--diff=main"),
        ("c", "--diff=main..feature"),
    ] {
        here.run(&["init", topic, "a", "b", option])
            .exits(0)
            .says("since commit");
        let brief = here.ok(&["show", topic]);
        assert!(
            brief.contains("+mine()") && !brief.contains("theirs"),
            "{brief}"
        );
    }
}

fn reply(point: &str, verdict: &str) -> Value {
    json!({"move": "post", "replies": [{"point": point, "verdict": verdict, "note": "So."}]})
}

fn raise(severity: &str, title: &str) -> Value {
    json!({"move": "post", "points": [{"severity": severity, "title": title}]})
}

fn amend(id: &str, severity: &str, title: &str) -> Value {
    json!({"move": "post", "points": [{"amends": id, "severity": severity, "title": title}]})
}

/// A deliberation in which `a` and `b` make these moves in turn.
fn argued(world: &World, moves: &[Value]) -> Machine {
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Safe?",
        "--mode=deliberate",
        "--rounds=9",
    ]);
    for (spoken, seat) in moves.iter().zip(["a", "b"].into_iter().cycle()) {
        here.speak(seat, spoken.clone()).exits(0);
    }
    here
}

fn conclude(here: &Machine) {
    here.speak(
        "a",
        json!({"move": "summarize", "summary": {"decision": "Go."}}),
    )
    .exits(0);
    here.speak("b", json!({"move": "accept"})).exits(0);
}

#[test]
fn a_finding_counts_at_the_gravest_rating_that_a_seat_still_holds() {
    let lowered = amend("1.1", "minor", "Data is lost");
    for (retreat, answer, code) in [
        (&lowered, reply("3.1", "dispute"), 6),
        (&lowered, reply("3.1", "comment"), 6),
        (&lowered, reply("3.1", "agree"), 0),
        (&reply("1.1", "withdraw"), reply("1.1", "dispute"), 6),
        (&reply("1.1", "withdraw"), reply("1.1", "comment"), 0),
    ] {
        let world = World::new();
        let here = argued(
            &world,
            &[
                raise("critical", "Data is lost"),
                reply("1.1", "agree"),
                retreat.clone(),
                answer,
            ],
        );
        conclude(&here);
        let ran = here.run(&["doc", "t", "--fail-on=critical"]).exits(code);
        let log = here.ok(&["export", "t", "--format=sarif"]);
        assert_eq!(
            log.contains("b had agreed to it as critical"),
            code == 6,
            "{log}\n{}",
            ran.stdout
        );
    }
}

#[test]
fn a_merged_finding_outlives_a_point_that_is_retitled_and_overruled() {
    let world = World::new();
    let merge =
        json!({"move": "post", "replies": [{"point": "2.1", "verdict": "duplicate", "of": "1.1"}]});
    let here = argued(
        &world,
        &[
            raise("critical", "Data is lost"),
            raise("critical", "Rows vanish"),
            reply("2.1", "comment"),
            merge,
            amend("1.1", "critical", "The name is odd"),
            reply("5.1", "dispute"),
        ],
    );
    here.ok(&["resolve", "t", "--side=5.1=b"]);
    conclude(&here);
    here.run(&["doc", "t", "--fail-on=critical"])
        .exits(6)
        .says("2.1 (critical");
}

#[test]
fn a_review_that_is_unfinished_or_lacks_a_seat_does_not_pass() {
    let world = World::new();
    let here = started(&world, &[]);
    project::write(&here, "app.py", "changed()\n");
    gate(&world, &here, &[]).exits(0);
    here.ok(&[
        "review",
        "t",
        "--as=alice",
        "--request-changes",
        "-m",
        "Look again.",
    ]);
    here.run(&["doc", "t", "--fail-on=critical"])
        .exits(6)
        .says("reopened");

    fs::remove_dir_all(here.store()).unwrap();
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.speak("b", raise("critical", "Data is lost")).exits(0);
    here.ok(&["ask", "t", "a", "Go on without b?"]);
    here.ok(&["answer", "t", "--drop=b"]);
    here.speak("a", json!({"move": "post", "text": "Nothing."}))
        .exits(0);
    // Its sealed opening had not seen the answer.
    here.speak("a", json!({"move": "post", "text": "Still nothing."}))
        .exits(0);
    here.run(&["doc", "t", "--fail-on=critical"])
        .exits(6)
        .prints("b was dropped");
}

#[test]
fn removed_code_can_be_cited() {
    let world = World::new();
    let here = started(
        &world,
        &[
            (
                "auth.py",
                b"def delete(user):\n    require_admin(user)\n    drop()\n",
            ),
            ("old.py", b"check()\n"),
        ],
    );
    project::write(&here, "auth.py", "def delete(user):\n    drop()\n");
    here.git(&["rm", "--quiet", "old.py"]);
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let cites = [
        project::cite("auth.py", 2, "require_admin(user)"),
        project::cite("old.py", 1, "-check()"),
    ];
    here.speak("a", project::citing(&cites)).exits(0);
    here.speak(
        "b",
        project::citing(&[project::cite("auth.py", 2, "require_root(user)")]),
    )
    .exits(2);
    here.speak("b", json!({"move": "post", "text": "Nothing."}))
        .exits(0);
    assert_eq!(
        here.ok(&["points", "t"]).matches("as removed code").count(),
        2
    );
    here.run(&["verify", "t", "--source=."])
        .exits(0)
        .prints("2 of 2 signed as found");
}
