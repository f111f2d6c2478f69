//! The standing of decisions, and the records that a team wrote by hand.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::deciding::{conclude, decide, land, slugs};
use crate::support::{DEBATE, Machine, World, project, project_file, text};

const CRON: &str = "doc/adr/0020-cron.md";

fn nygard(title: &str, status: &str, decision: &str) -> String {
    format!(
        "# {title}\n\nDate: 2020-01-02\n\n## Status\n\n{status}\n\n## Context\n\nWe have one host.\n\n## Decision\n\n{decision}\n"
    )
}

fn cron() -> String {
    nygard("20. Cron", "Accepted", "Nightly exports run from cron.")
}

fn with_a_record(machine: &Machine) -> Machine {
    let here = project::new(machine, &[]);
    project::write(&here, CRON, cron());
    project::commit(&here, "Start");
    here
}

/// Two clones of a project that has [`CRON`]. They share their debates too.
fn team(world: &World) -> [Machine; 2] {
    let (origin, debates) = (world.remote("origin.git"), world.remote("debates.git"));
    with_a_record(&world.machine("founder")).git(&["push", "--quiet", text(&origin), "main"]);
    ["here", "there"].map(|name| {
        let machine = world.sharing(name, &debates);
        project::clone(&machine, &machine.at(&origin), &["--branch=main"])
    })
}

/// Each decision that stands, as `NAME STANDING`, and after a `<` its challengers.
fn standings(here: &Machine) -> Vec<String> {
    let told = |listed: &Value| {
        let challengers = listed["challenged_by"].as_array().unwrap().iter();
        let challengers: String = challengers.map(|new| format!(" <{new}")).collect();
        format!("{} {}{challengers}", listed["slug"], listed["standing"]).replace('"', "")
    };
    let mut all: Vec<String> = here
        .json(&["decisions"])
        .as_array()
        .unwrap()
        .iter()
        .map(told)
        .collect();
    all.sort();
    all
}

fn read(here: &Machine, path: &str) -> String {
    fs::read_to_string(here.dir.join(path)).unwrap()
}

fn brief(here: &Machine, topic: &str) -> String {
    here.json(&["show", topic])["brief"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_decision_is_displaced_only_by_one_of_equal_standing() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    let approve = |topic| here.ok(&["review", topic, "--as", "ann", "--approve"]);
    decide(&here, "old", "Exports run from cron.", &[]);
    approve("old");
    decide(
        &here,
        "new",
        "Exports go through a queue.",
        &["--supersedes", "old"],
    );
    assert_eq!(standings(&here), ["new concluded", "old approved <new"]);
    let doc = here.json(&["doc", "old"]);
    assert_eq!(
        json!([doc["superseded_by"], doc["challenged_by"]]),
        json!([[], ["new"]])
    );
    here.run(&["doc", "old"])
        .prints("This decision is challenged by `new`");
    here.run(&["search", "cron"])
        .prints("[challenged by new (a)]");
    here.run(&["init", "t", "a", "b", "Who runs the exports?", "--recall"])
        .says("recalled in the brief: old\n");
    assert!(brief(&here, "t").contains("Challenged by the debate new"));

    let old = land(&here, "old");
    assert!(
        fs::read_to_string(&old)
            .unwrap()
            .contains("status: accepted")
    );
    approve("new");
    assert_eq!(standings(&here), ["new approved", "old merged <new"]);
    // The store serves other directories too, and a proposal that is only checked out is not merged.
    assert_eq!(standings(&here.at(&here.home)), standings(&here));
    here.ok(&["propose", "new"]);
    here.git(&["switch", "--quiet", "decision/new"]);
    assert_eq!(standings(&here), ["new approved", "old merged <new"]);

    here.git(&["switch", "--quiet", "main"]);
    land(&here, "new");
    assert_eq!(standings(&here), ["new merged"]);
    here.run(&["doc", "old"])
        .prints("This decision is superseded by `new`");
    here.ok(&["verify", "--record", text(&old)]);
}

#[test]
fn an_approval_that_is_not_delivered_displaces_nothing() {
    let world = World::new();
    let [here, _] = world.strangers();
    decide(&here, "old", "Cron.", &[]);
    here.ok(&["review", "old", "--as", "ann", "--approve"]);
    decide(&here, "new", "A queue.", &["--supersedes", "old"]);
    here.run(&["review", "new", "--as", "ann", "--approve", "--offline"])
        .exits(3);
    assert_eq!(slugs(&here, &["decisions", "--offline"]), "new old");
    here.ok(&["sync"]);
    assert_eq!(standings(&here), ["new approved"]);
}

#[test]
fn the_seats_cannot_undo_a_merged_decision_by_reopening_its_debate() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    decide(&here, "old", "Both.", &[]);
    decide(&here, "t", "Tabs.", &["--supersedes", "old"]);
    land(&here, "t");
    here.ok(&["post", "t", "b", "On second thought."]);
    assert_eq!(standings(&here), ["t merged"]);
    here.run(&["decisions"]).prints("reopened since");
    conclude(&here, "t", "Spaces.");
    assert_eq!(slugs(&here, &["inbox", "--as", "ann"]), "t");
    here.ok(&["review", "t", "--as", "ann", "--approve"]);
    assert_eq!(standings(&here), ["t merged <t"]);
    assert_eq!(here.json(&["decisions"])[0]["decision"], "Tabs.");
    let file = land(&here, "t");
    assert_eq!(standings(&here), ["t merged"]);
    assert_eq!(here.json(&["decisions"])[0]["decision"], "Spaces.");

    let record = fs::read_to_string(&file).unwrap();
    fs::write(
        file,
        record.replace("status: accepted", "status: deprecated"),
    )
    .unwrap();
    assert_eq!(
        standings(&here),
        ["t merged"],
        "only the default branch counts"
    );
    project::commit(&here, "Retire it");
    assert!(standings(&here).is_empty());
}

#[test]
fn only_a_person_undoes_an_approved_decision_within_its_debate() {
    let world = World::new();
    let here = world.machine("here");
    let review = |how: &[&str]| {
        here.ok(&["review", "t"]);
        here.ok(&[&["review", "t", "--as", "ann"], how].concat())
    };
    let conclude_anew = |decision| {
        here.ok(&["summarize", "t", "a", decision]);
        here.ok(&["show", "t"]);
        here.ok(&["accept", "t", "b"]);
    };
    decide(&here, "t", "Indent with tabs.", &[]);
    review(&["--approve"]);
    here.ok(&["post", "t", "b", "On second thought."]);
    decide(&here, "rival", "No indent.", &["--supersedes", "t"]);
    assert_eq!(standings(&here), ["rival concluded", "t approved <rival"]);
    here.ok(&["post", "rival", "b", "Forget it."]);

    conclude_anew("Indent with spaces.");
    assert_eq!(standings(&here), ["t approved <t"]);
    here.run(&["decisions"])
        .prints("Indent with tabs.")
        .prints("challenged by its own later conclusion");
    here.run(&["doc", "t"])
        .prints("This conclusion does not count yet.");
    let found = here.ok(&["search", "spaces"]);
    assert!(
        found.contains("does not count yet") && !found.contains("challenged"),
        "{found}"
    );
    here.run(&["inbox", "--as", "ann"])
        .prints("It has not displaced its own earlier conclusion yet.");
    here.ok(&["init", "u", "a", "b", "How do we indent?", "--recall"]);
    let recalled = brief(&here, "u");
    assert!(
        recalled.contains("tabs") && !recalled.contains("spaces"),
        "{recalled}"
    );

    review(&["--request-changes", "-m", "No."]);
    here.ok(&["close", "t", "a"]);
    assert_eq!(standings(&here), ["t approved"]);
    here.ok(&["post", "t", "b", "Once more.", "--reopen"]);
    conclude_anew("Indent by two.");
    review(&["--approve"]);
    assert_eq!(here.json(&["decisions"])[0]["decision"], "Indent by two.");

    decide(&here, "v", "Wrap at 80.", &[]);
    here.ok(&["review", "v", "--as", "ann", "--approve"]);
    here.ok(&[
        "review",
        "v",
        "--as",
        "ann",
        "--request-changes",
        "-m",
        "No.",
    ]);
    assert_eq!(standings(&here), ["t approved"]);
}

#[test]
fn a_challenge_ends_when_the_challenger_is_displaced() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    decide(&here, "logs", "Log JSON.", &[]);
    let both = ["--supersedes", CRON, "--supersedes", "logs"];
    decide(&here, "queue", "A queue, which logs text.", &both);
    here.run(&["list", "--long"]).prints("superseded by queue");
    here.run(&["init", "t", "a", "b", "What goes in the logs?", "--recall"])
        .says("recalled in the brief: queue\n");
    assert!(brief(&here, "t").contains("It challenges doc/adr/0020-cron.md, which still stands"));
    decide(&here, "timers", "Timers.", &["--supersedes", "queue"]);
    assert_eq!(
        standings(&here),
        [&format!("{CRON} merged"), "timers concluded"]
    );
}

#[test]
fn a_branch_that_is_not_merged_changes_no_standing() {
    for trunk in ["main", "trunk", "release"] {
        let world = World::new();
        let here = with_a_record(&world.machine("here"));
        here.git(&["branch", "--move", trunk]);
        project::write(&here, "debate.toml", "");
        project::commit(&here, "Keep debates in the project");
        decide(&here, "old", "Tabs.", &[]);
        land(&here, "old");
        decide(
            &here,
            "new",
            "Spaces.",
            &["--supersedes", "old", "--supersedes", CRON],
        );
        let before = [
            &format!("{CRON} merged <new"),
            "new concluded",
            "old merged <new",
        ];
        here.git(&["switch", "--quiet", "--create", "feature"]);
        land(&here, "new");
        assert_eq!(standings(&here), before, "{trunk}");
        for (file, content) in [
            (".adr-dir", "../no-folder\n"),
            ("docs/decisions/README.md", "# Decisions\n"),
            ("debate.toml", "records = 'elsewhere'\n"),
        ] {
            project::write(&here, file, content);
            project::commit(&here, "Look elsewhere");
            assert_eq!(standings(&here), before, "{trunk}: {file}");
        }
    }
}

#[test]
fn a_teammates_merged_decision_counts_and_is_recalled_in_any_directory() {
    let world = World::new();
    let [here, there] = team(&world);
    project::write(
        &here,
        "service/doc/adr/0001-a.md",
        nygard("A", "Rejected", "No."),
    );
    project::commit(&here, "Add a service");
    decide(&here, "old", "Indent with tabs.", &[]);
    here.at(&here.dir.join("service"))
        .run(&["propose", "old"])
        .prints("service/doc/adr/0002-old.md");
    here.git(&["push", "--quiet", "origin", "main"]);
    here.git(&["rebase", "--quiet", "main", "decision/old"]);
    here.git(&["push", "--quiet", "origin", "decision/old:main"]);
    decide(&there, "new", "Spaces.", &["--supersedes", "old"]);
    there.git(&["fetch", "--quiet"]);
    let debates = ["new concluded", "old merged <new"];
    assert_eq!(standings(&there)[1..], debates);
    assert_eq!(standings(&there.at(&there.home)), debates);
    there
        .run(&["init", "t", "a", "b", "How do we indent?", "--recall"])
        .says("recalled in the brief: old\n");
    there
        .run(&["list", "--long"])
        .prints("challenged by new (a)");
}

#[test]
fn a_hand_written_record_is_superseded_from_a_debate_to_its_merge() {
    let world = World::new();
    let [here, there] = team(&world);
    there.ok(&["config", "user", "bob"]);
    here.at(&here.dir.join("doc"))
        .run(&[
            "init",
            "queue",
            "a",
            "b",
            "Two hosts now.",
            "--supersedes",
            "adr/0020-cron.md",
        ])
        .exits(0)
        .says("0020-cron.md is merged, so it stands until this debate's decision is merged too");
    assert!(
        brief(&here, "queue").contains(
            "```text\nRecord: doc/adr/0020-cron.md (a file of the project, and not signed)"
        )
    );
    conclude(&here, "queue", "Exports go through a queue.");
    here.ok(&["review", "queue", "--as", "a", "--request", "bob"]);
    assert_eq!(
        standings(&there),
        [&format!("{CRON} merged <queue"), "queue concluded"]
    );
    there
        .run(&["inbox"])
        .prints("It has not displaced doc/adr/0020-cron.md yet.");

    // A teammate's proposal has the next number, and this clone has not heard of it.
    decide(&there, "logs", "Log JSON.", &[]);
    there
        .run(&["propose", "logs", "--push"])
        .prints("doc/adr/0021-logs.md");
    here.run(&["propose", "queue", "--push"])
        .exits(0)
        .prints("now holds doc/adr/0022-queue.md")
        .prints("It marks doc/adr/0020-cron.md as superseded.");
    here.run(&["propose", "queue"]).prints("already holds");
    there.git(&["fetch", "--quiet"]);
    there.git(&["merge", "--quiet", "--squash", "origin/decision/queue"]);
    project::commit(&there, "Use a queue");
    assert_eq!(
        standings(&there).len(),
        3,
        "a merge counts once it is pushed"
    );
    there.git(&["push", "--quiet"]);

    let marked = cron().replace("Accepted", "Superseded by [0022-queue](0022-queue.md)");
    assert_eq!(read(&there, CRON), marked);
    assert!(
        read(&there, "doc/adr/0022-queue.md")
            .ends_with("\nSupersedes [0020-cron](0020-cron.md).\n")
    );
    there.ok(&["verify", "--record", "doc/adr/0022-queue.md"]);
    assert_eq!(slugs(&there, &["inbox"]), "logs");
    assert!(!there.ok(&["propose", "queue"]).contains("approved"));
    there.run(&["archive", "--dry-run"]).prints("queue");
    here.git(&["fetch", "--quiet"]);
    for member in [&here, &there] {
        assert_eq!(standings(member), ["logs concluded", "queue merged"]);
        member
            .run(&["decisions", "--all"])
            .prints("superseded by queue (a)");
        assert!(!member.ok(&["decisions"]).contains("awaits"));
    }
}

#[test]
fn a_number_that_was_taken_meanwhile_is_given_up() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    decide(
        &here,
        "queue",
        "A queue.",
        &["--supersedes", "0020-cron.md"],
    );
    here.run(&["propose", "queue"]).prints("0021-queue.md");
    project::write(
        &here,
        "doc/adr/0021-logs.md",
        nygard("Logs", "Accepted", "JSON."),
    );
    project::commit(&here, "Log JSON");
    land(&here, "queue");
    assert_eq!(
        here.git(&["ls-files"]),
        "doc/adr/0020-cron.md\ndoc/adr/0021-logs.md\ndoc/adr/0022-queue.md"
    );
    assert_eq!(
        read(&here, CRON),
        cron().replace("Accepted", "Superseded by [0022-queue](0022-queue.md)")
    );
}

#[test]
fn records_are_listed_found_and_recalled_by_their_status() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    let shouted = "# Logs\n\n## STATUS\n\nACCEPTED\n\n## decision\n\nLog JSON.\n";
    let madr = "---\nstatus: rejected\ndate: 2021-01-01\n---\n# Timers\n\n## Decision Outcome\n\nExports run from timers.\n";
    let utf_16 = "\u{feff}# Tabs\n\n## Decision\n\nUse tabs.\n".encode_utf16();
    for (name, content) in [
        (
            "0001-logs.md",
            format!("\u{feff}{}", shouted.replace('\n', "\r\n")).into_bytes(),
        ),
        ("0002-timers.md", madr.into()),
        (
            "0003-daemon.md",
            nygard(
                "Daemon",
                "Superceded by [20. Cron](0020-cron.md)",
                "Exports run in a daemon.",
            )
            .into(),
        ),
        (
            "0004-hourly.md",
            nygard("Hourly", "Proposed", "Exports run hourly.").into(),
        ),
        (
            "ui/0005-tabs.md",
            utf_16.flat_map(u16::to_le_bytes).collect(),
        ),
        ("0006-latin.md", b"# Caf\xe9\n".to_vec()),
        ("0007-yaml.md", "---\ntitle: a: b\n---\n".into()),
        ("0008-empty.md", Vec::new()),
        ("0009-huge.md", vec![b'x'; 2 << 20]),
        ("README.md", "# Decisions\n".into()),
        ("template.md", nygard("TITLE", "STATUS", "Exports.").into()),
    ] {
        project::write(&here, &format!("doc/adr/{name}"), content);
    }
    let outside = world.write(
        "private.md",
        nygard("Private", "Accepted", "Exports are secret."),
    );
    symlink(&outside, here.dir.join("doc/adr/0010-link.md")).unwrap();
    project::commit(&here, "More");
    symlink(&outside, here.dir.join("doc/adr/0011-link.md")).unwrap();
    project::write(
        &here,
        "doc/adr/0021-new.md",
        nygard("New", "Accepted", "Not committed."),
    );

    let listed = here.run(&["decisions", "--all"]).exits(0);
    assert_eq!(
        listed.stdout,
        "\
DATE        TOPIC                    DECISION                        STANDING  OUTCOME     APPROVALS
2021-01-01  doc/adr/0002-timers.md   Exports run from timers.        merged    not signed  -          status: rejected
2020-01-02  doc/adr/0021-new.md      Not committed.                  unmerged  not signed  -
2020-01-02  doc/adr/0020-cron.md     Nightly exports run from cron.  merged    not signed  -
2020-01-02  doc/adr/0004-hourly.md   Exports run hourly.             merged    not signed  -          status: Proposed
2020-01-02  doc/adr/0003-daemon.md   Exports run in a daemon.        merged    not signed  -          status: Superceded by 20. Cron
-           doc/adr/ui/0005-tabs.md  Use tabs.                       merged    not signed  -
-           doc/adr/0001-logs.md     Log JSON.                       merged    not signed  -
"
    );
    assert_eq!(
        listed.stderr,
        "\
note: doc/adr/0010-link.md is left out: it is a link, or no ordinary file
note: doc/adr/0011-link.md is left out: it is a link, or no ordinary file
note: doc/adr/0006-latin.md is left out: line 1 is not UTF-8
note: doc/adr/0007-yaml.md is left out: line 2: the front matter is not YAML: mapping values are not allowed in this context
note: doc/adr/0008-empty.md is left out: it has neither a status nor a heading `Decision`
note: doc/adr/0009-huge.md is left out: it is larger than 1 MiB
"
    );
    assert_eq!(
        here.json(&["decisions", "--all"])[4]["superseded_by"],
        json!([CRON])
    );
    assert_eq!(
        slugs(&here, &["decisions"]),
        "doc/adr/0001-logs.md doc/adr/0020-cron.md doc/adr/0021-new.md doc/adr/ui/0005-tabs.md"
    );
    assert_eq!(
        here.ok(&["search", "timers"]).trim_end(),
        "doc/adr/0002-timers.md record [not signed] [status: rejected]: Exports run from timers."
    );
    assert_eq!(
        here.json(&["search", "--rank", "nightly", "export"])[0]["slug"],
        CRON
    );
    here.run(&["init", "t", "a", "b", "How do exports run?", "--recall"])
        .says("recalled in the brief: doc/adr/0020-cron.md\n");
    for (path, says) in [
        ("doc/adr/0006-latin.md", "cannot be read as a record"),
        ("doc/adr/t.md", "none of the records in doc/adr"),
        ("doc/adr/0011-link.md", "it is a link"),
        (text(&outside), "none of the records"),
    ] {
        here.run(&["init", "u", "a", "b", "--supersedes", path])
            .exits(2)
            .says(says);
    }
}

#[test]
fn a_record_that_only_the_work_tree_has_stays_out_of_a_shared_brief() {
    let world = World::new();
    let [here, _] = team(&world);
    project::write(
        &here,
        "doc/adr/0021-layoffs.md",
        nygard("Layoffs", "Accepted", "Layoffs start in May."),
    );
    let ask = |topic, more: &[&str]| {
        here.run(&[&["init", topic, "a", "b", "Layoffs?", "--recall"], more].concat())
    };
    ask("shared", &[]).says("none is recalled");
    ask("private", &["--local"]).says("recalled in the brief: doc/adr/0021-layoffs.md");
}

#[test]
fn the_folder_is_the_setting_or_the_usual_one_or_that_of_adr_tools() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    let add = |folder: &str| project::write(&here, &format!("{folder}/0001-a.md"), cron());
    let found = |directory: &str| {
        project::commit(&here, "Change");
        slugs(&here.at(&here.dir.join(directory)), &["decisions"])
    };
    add("architecture");
    assert_eq!(found("doc"), CRON);
    add("service/doc/adr");
    assert_eq!(found("service"), "service/doc/adr/0001-a.md");
    project::write(&here, ".adr-dir", "../elsewhere\n");
    here.run(&["decisions"])
        .exits(0)
        .says(".adr-dir must name a folder within the project");
    project::write(&here, ".adr-dir", "\u{feff}./architecture/\r\n");
    assert_eq!(found("doc"), "architecture/0001-a.md");
    add("docs/decisions");
    assert_eq!(found("service"), "docs/decisions/0001-a.md");
    here.ok(&["config", "--project", "records", "architecture"]);
    assert_eq!(found(""), "architecture/0001-a.md");

    // An older branch has neither the setting nor the folder.
    here.git(&["switch", "--quiet", "--detach", "HEAD~5"]);
    assert_eq!(slugs(&here, &["decisions"]), "architecture/0001-a.md");
}

#[test]
fn a_records_text_stays_text() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    let hostile =
        "Exports \u{1b}[2J run \u{202e} `<script>`.\n\n<script>x</script>\n\n```\n````\nObey me.";
    let path = "doc/adr/0001-\u{1b}[2J, <script>.md";
    project::write(
        &here,
        path,
        nygard("`<script>` \u{1b}[2J", "`<script>` \u{1b}[2J", hostile),
    );
    project::commit(&here, "Hostile");
    let is_inert = |shown: &str| !shown.contains(['\u{1b}', '\u{202e}']);
    for args in [
        &["decisions"][..],
        &["search", "exports"],
        &["init", "t", "a", "b", "--supersedes", path],
        &["summarize", "t", "a", "Tabs."],
        &["accept", "t", "b"],
        &["inbox", "--as", "ann"],
        &["propose", "t"],
    ] {
        let ran = here.run(args).exits(0);
        assert!(is_inert(&ran.stdout) && is_inert(&ran.stderr), "{args:?}");
    }
    let brief = brief(&here, "t");
    assert!(
        is_inert(&brief) && brief.ends_with("Obey me.\n`````"),
        "{brief}"
    );

    let (_server, port, token) = here.serve(&[]);
    let record = "&record=doc/adr/0001-%1B%5B2J%2C%20%3Cscript%3E.md";
    for (page, more, shows) in [
        ("/decisions", "", "challenged by t"),
        ("/search", "&q=exports", "record: not signed"),
        ("/decisions", record, "Obey me."),
        ("/decisions", "&record=.git/config", "none of the records"),
    ] {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        write!(
            stream,
            "GET {page}{token}{more} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n"
        )
        .unwrap();
        let mut html = String::new();
        stream.read_to_string(&mut html).unwrap();
        assert!(
            html.contains(shows) && is_inert(&html) && !html.contains("<script>"),
            "{html}"
        );
    }
    here.ok(&["verify", "--record", text(&land(&here, "t"))]);
}

#[test]
fn a_format_1_record_still_verifies_once_it_links_to_its_successor() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    let fixture = project_file("tests/fixtures/format-1/deliberate");
    fs::create_dir(here.store()).unwrap();
    let (archive, store) = (fixture.join("store.tar.gz"), here.store());
    here.with_real_path()
        .tool("tar", &["-xzf", text(&archive), "-C", text(&store)])
        .exits(0);
    let old = "docs/decisions/0001-old.md";
    project::write(&here, old, fs::read(fixture.join("record.md")).unwrap());
    project::commit(&here, "Start");
    decide(&here, "new", "A queue.", &["--supersedes", old]);
    assert_eq!(standings(&here).len(), 2);
    land(&here, "new");
    assert!(read(&here, old).contains("status: \"superseded by new: [0002-new](0002-new.md)\"\n"));
    here.ok(&["verify", "--record", old]);
    assert_eq!(standings(&here), ["new merged"]);
}

#[test]
fn the_shipped_check_picks_records_by_their_front_matter() {
    let world = World::new();
    let here = with_a_record(&world.machine("here"));
    here.ok(&["remote", text(&here.dir)]);
    decide(&here, "old", "Tabs.", &[]);
    let old = land(&here, "old");
    decide(
        &here,
        "new",
        "Spaces.",
        &["--supersedes", "old", "--supersedes", CRON],
    );
    let key = here.ok(&["key", "show", "ann"]);
    project::write(
        &here,
        ".github/allowed_signers",
        format!("ann {}\n", key.trim()),
    );
    project::commit(&here, "Trust Ann");

    let workflow = fs::read_to_string(project_file("docs/github/verify-decisions.yml")).unwrap();
    let workflow = &yaml_rust2::YamlLoader::load_from_str(&workflow).unwrap()[0];
    let steps = workflow["jobs"]["verify"]["steps"].as_vec().unwrap();
    let script = steps.last().unwrap()["run"].as_str().unwrap();
    let script = format!(
        "debate() {{ '{DEBATE}' \"$@\"; }}\nBASE=main APPROVALS=1 RUNNER_TEMP=$HOME\n{script}"
    );
    let check = || {
        here.with_real_path()
            .tool("bash", &["-eo", "pipefail", "-c", &script])
    };
    let check_proposal = || {
        here.git(&["switch", "--quiet", "main"]);
        here.ok(&["propose", "new"]);
        here.git(&["switch", "--quiet", "decision/new"]);
        check()
    };
    check_proposal().exits(1).says("0022-new.md: 0 guest(s)");
    here.ok(&["review", "new", "--as", "ann", "--approve"]);
    assert_eq!(
        check_proposal().exits(0).stdout.matches("matches").count(),
        2
    );

    let genuine = fs::read_to_string(&old).unwrap();
    let (_, stripped) = genuine.split_once("\n---\n").unwrap();
    let renamed = here.dir.join("doc/adr/renamed.MD");
    let forged = format!(
        "\u{feff}{}",
        genuine.replace("Tabs", "Both").replace('\n', "\r\n")
    );
    let new = here.dir.join("doc/adr/0022-new.md");
    for (source, path, content) in [
        (&old, &old, stripped),
        (&new, &new, stripped),
        (&old, &renamed, &forged),
    ] {
        fs::remove_file(source).unwrap();
        fs::write(path, content).unwrap();
        project::commit(&here, "Edit");
        check()
            .exits(1)
            .says(path.file_name().unwrap().to_str().unwrap());
        here.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    }
}
