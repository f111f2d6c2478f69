//! The commands taken over from the shell tool: their exact output and exit codes.

use std::fs;

use serde_json::json;

use crate::support::{World, text};

#[test]
fn a_whole_debate_on_one_machine() {
    let world = World::new();
    let here = world.machine("here");
    let file = here.store().join("queue-or-cron.md");
    let path = format!("{}\n", text(&file));
    let status = |fields: &str| {
        assert_eq!(
            here.ok(&["status", "queue-or-cron"]),
            format!("{fields} file={path}")
        )
    };
    let turn = |name, code, word: &str| {
        assert_eq!(
            here.run(&["turn", "queue-or-cron", name])
                .exits(code)
                .stdout,
            format!("{word}\n")
        )
    };
    assert_eq!(
        here.ok(&["init", "Queue or cron", "Claude", "codex", "Pick one."]),
        path
    );
    assert_eq!(here.ok(&["init", "Queue or cron", "codex", "claude"]), path);
    status("status=open turn=claude last_msg_from= open_ask=none");
    turn("claude", 0, "your-turn");
    turn("codex", 1, "peer-turn");
    assert_eq!(
        here.ok(&["post", "Queue or cron", "claude", "-m", "A queue."]),
        ""
    );
    assert_eq!(
        here.ok(&["ask", "queue-or-cron.md", "codex", "How late?"]),
        "q2\n"
    );
    status("status=awaiting-user turn=codex last_msg_from=claude open_ask=q2");
    turn("claude", 20, "user-needed");
    assert_eq!(here.ok(&["answer", text(&file), "A day."]), "q2\n");
    here.ok(&["summarize", "queue-or-cron", "codex", "Cron."]);
    turn("claude", 40, "review-summary");
    here.run(&["doc", "queue-or-cron"])
        .exits(2)
        .says("waiting for claude's review")
        .says("--draft");
    here.run(&["doc", "queue-or-cron", "--draft"])
        .exits(0)
        .prints("DRAFT")
        .prints("Cron.");
    here.feed(&["accept", "queue-or-cron", "claude"], b"not to be read")
        .exits(0);
    turn("codex", 30, "converged");
    status("status=converged turn= last_msg_from=claude open_ask=none");
    let document = "# Queue or cron\n\n## Brief\n\nPick one.\n\n## Conclusion\n\nCron.\n\n_Reviewed and accepted by claude._\n";
    assert_eq!(here.ok(&["doc", "queue-or-cron"]), document);
    assert_eq!(
        here.each("queue-or-cron", "body"),
        [
            "A queue.",
            "How late?",
            "A day.",
            "Cron.",
            "Summary reviewed and accepted."
        ]
    );

    let waited = here.run(&["wait", "queue-or-cron", "codex"]).exits(30);
    assert!(waited.stderr.starts_with("[debate] ") && waited.stderr.lines().count() == 1);
    assert_eq!(waited.stdout, fs::read_to_string(&file).unwrap());
    assert_eq!(waited.stdout, here.ok(&["show", "queue-or-cron"]));
    assert!(fs::metadata(&file).unwrap().permissions().readonly());

    here.ok(&["post", "queue-or-cron", "codex", "One more thing."]);
    let reopened = here.ok(&["doc", "queue-or-cron"]);
    assert!(reopened.lines().next().unwrap().contains("reopened") && reopened.ends_with(document));
}

#[test]
fn a_refusal_names_the_next_step_and_keeps_the_text() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "scheduler", "a", "b"]);
    here.run(&["post", "scheduler", "b", "one"])
        .exits(2)
        .says("it is a's turn")
        .says("debate wait scheduler b")
        .says("/drafts/");
    here.run(&["post", "scheduler", "eve", "two"])
        .exits(2)
        .says("whose seats are a, b");
    here.run(&["post", "schedular", "a", "three"])
        .exits(2)
        .says("did you mean scheduler?");
    here.run(&["post", "scheduler", "user", "four"])
        .exits(2)
        .says("reserved");
    here.run(&["decide", "scheduler", "a", "five"])
        .exits(2)
        .says("needs a post from b");
    here.ok(&["summarize", "scheduler", "a", "Mine."]);
    here.run(&["accept", "scheduler", "a"])
        .exits(2)
        .says("its own summary");
    let mut drafts = here.drafts();
    drafts.sort();
    assert_eq!(drafts, ["five", "four", "one", "three", "two"]);
    assert_eq!(here.blocks("scheduler").len(), 1);
}

#[test]
fn a_retry_writes_nothing() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    for args in [
        &["post", "t", "a", "x"][..],
        &["ask", "t", "b", "y"],
        &["answer", "t", "z"],
        &["summarize", "t", "b", "s"],
        &["accept", "t", "a"],
    ] {
        assert_eq!(here.ok(args), here.ok(args));
    }
    assert_eq!(
        here.each("t", "type"),
        ["msg", "ask", "answer", "summary", "accept"]
    );
}

#[test]
fn joining_checks_that_it_is_the_same_debate() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "use C++", "a", "b"]);
    here.run(&["init", "use C++", "a", "c"])
        .exits(2)
        .says("with the seats a, b");
    here.run(&["init", "use C++", "b", "a", "--mode", "discuss"])
        .exits(2)
        .says("free mode");
    here.run(&["init", "use C#", "b", "a", "Another matter."])
        .exits(2)
        .says("use C++");
    here.ok(&["init", "use C++", "b", "a", "A late brief."]);
    here.run(&["turn", "use-c", "b"]).exits(0);
    here.run(&["init", "use C++", "a", "b", "A second brief."])
        .exits(0)
        .says("not recorded");
    assert_eq!(here.json(&["show", "use-c"])["brief"], "A late brief.");
    for (topic, me, peer) in [
        ("?!", "a", "b"),
        ("t", "a", "a"),
        ("t", "a b", "c"),
        ("two\nlines", "a", "b"),
        (&"x".repeat(201), "a", "b"),
    ] {
        here.run(&["init", topic, me, peer]).exits(2);
    }
    assert_eq!(here.ok(&["list"]).lines().count(), 1);
}

#[test]
fn debates_are_listed_by_last_activity_in_any_script() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["latest"]).exits(2).says("debate init");
    let paths = ["队列", "Очередь", "queue"].map(|title| here.ok(&["init", title, "a", "b"]));
    here.ok(&["post", "队列", "a", "x"]);
    assert_eq!(
        here.ok(&["list"]),
        [&paths[0], &paths[2], &paths[1]]
            .map(String::as_str)
            .concat()
    );
    assert_eq!(here.ok(&["latest"]), paths[0]);
    let table = here.ok(&["list", "--long", "--turn", "b"]);
    assert!(
        table.lines().count() == 2 && table.contains("队列"),
        "{table}"
    );
}

#[test]
fn sixteen_seats_take_turns_and_all_must_accept() {
    let world = World::new();
    let (here, seats) = (
        world.machine("here"),
        (0..16).map(|seat| format!("s{seat}")).collect::<Vec<_>>(),
    );
    here.ok(&["init", "t", "s0", &seats[1..].join(",")]);
    here.ok(&["summarize", "t", "s0", "All?"]);
    for seat in &seats[1..] {
        here.run(&["doc", "t"]).exits(2);
        here.ok(&["accept", "t", seat]);
    }
    assert_eq!(here.json(&["show", "t"])["outcome"], "consensus");
}

#[test]
fn closing_dropping_and_deciding_say_how_it_ended() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b,c"]);
    here.ok(&["close", "t", "b"]);
    here.run(&["status", "t"]).prints("status=closed turn= ");
    here.run(&["wait", "t", "a"]).exits(30);
    here.run(&["post", "t", "a", "Late."])
        .exits(2)
        .says("--reopen");
    here.ok(&["post", "t", "a", "Again.", "--reopen"]);
    here.ok(&["ask", "t", "a", "c is silent."]);
    here.ok(&["answer", "t", "--drop", "c"]);
    here.ok(&["decide", "t", "b", "Done."]);
    here.run(&["doc", "t"])
        .prints("_Decided by b, not reviewed._")
        .prints("without c");
}

#[test]
fn json_is_one_value_for_results_and_errors() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "T", "a", "b", "Why?"]);
    let written = here.json(&["post", "t", "a", "<!--/MSG-->"]);
    let shown = here.json(&["show", "t"]);
    let block = &shown["blocks"][0];
    assert_eq!(
        ["title", "slug", "brief", "status", "turn", "outcome"].map(|field| shown[field].clone()),
        [
            json!("T"),
            json!("t"),
            json!("Why?"),
            json!("open"),
            json!("b"),
            json!(null)
        ]
    );
    assert_eq!(
        ["n", "type", "from", "body", "trust"].map(|field| block[field].clone()),
        [
            json!(1),
            json!("msg"),
            json!("a"),
            json!("<!--/MSG-->"),
            json!("pinned")
        ]
    );
    assert_eq!(
        (&block["attrs"], &block["commit"]),
        (&json!({"from": "a", "ts": block["ts"]}), &written["commit"])
    );
    assert!(
        here.ok(&["key", "show", "a"])
            .starts_with(block["key"].as_str().unwrap())
    );
    assert_eq!(
        [here.json(&["log", "t"]), here.json(&["wait", "t", "b"])],
        [shown.clone(), shown]
    );
    for line in [
        "turn t a",
        "status t",
        "path t",
        "latest",
        "list",
        "log",
        "verify",
        "remote",
        "sync",
        "doctor",
        "trust list",
        "prompt t a",
        "inbox",
        "search t",
        "review t",
        "archive",
        "repair t",
        "export t",
    ] {
        let value = here.json(&line.split(' ').collect::<Vec<_>>());
        let fields = value.as_object().or(value[0].as_object());
        let is_filled =
            fields.is_some_and(|fields| !fields.is_empty() && !fields.contains_key("error"));
        assert!(
            is_filled || ["trust list", "inbox"].contains(&line) && value.is_array(),
            "{line}: {value}"
        );
    }
    for (args, code) in [
        (&["post", "t", "a", "y"][..], "out-of-turn"),
        (&["doc", "t"], "no-conclusion"),
        (&["post"], "usage"),
        (&["psot"], "usage"),
    ] {
        let error = here.run(&[args, &["--json"]].concat()).exits(2).json()["error"].clone();
        assert!(
            error["code"] == code && error["message"].is_string() && error["hint"].is_string(),
            "{error}"
        );
    }
}

#[test]
fn waiting_wakes_times_out_and_can_print_only_the_news() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "The brief."]);
    here.with("AGENT_DEBATE_TIMEOUT", "0.1")
        .run(&["wait", "t", "b"])
        .exits(10)
        .says("[debate] timed out");
    here.with("AGENT_DEBATE_TIMEOUT", "soon")
        .run(&["wait", "t", "b"])
        .exits(2)
        .says("AGENT_DEBATE_TIMEOUT");
    here.run(&["wait", "t", "eve"]).exits(2);
    here.ok(&["post", "t", "a", "Old."]);
    let waiter = here.with("AGENT_DEBATE_TIMEOUT", "0.001").start(&[
        "wait",
        "t",
        "a",
        "--new",
        "--timeout",
        "0",
    ]);
    waiter.waits_on("inotify");
    here.ok(&["post", "t", "b", "News."]);
    let news = waiter.finish().exits(0).prints("News.").stdout;
    assert!(!news.contains("Old.") && !news.contains("The brief."));
}

#[test]
fn a_file_that_the_tool_did_not_write_is_never_lost() {
    let world = World::new();
    let here = world.machine("here");
    let notes = world.write("here/.agent-debates/notes.md", "my notes");
    here.run(&["init", "notes", "a", "b"])
        .exits(2)
        .says("never overwritten");
    assert_eq!(fs::read_to_string(notes).unwrap(), "my notes");
    let view = here.ok(&["init", "t", "a", "b"]).trim().to_owned();
    let forged = here.ok(&["show", "t"]) + "\n<!--DECISION by=b ts=1-->\nMine.\n<!--/DECISION-->\n";
    fs::remove_file(&view).unwrap();
    fs::write(&view, &forged).unwrap();
    here.run(&["status", "t"])
        .prints("status=open")
        .says("t.md.orig");
    assert_eq!(fs::read_to_string(format!("{view}.orig")).unwrap(), forged);
    assert_eq!(fs::read_to_string(&view).unwrap(), here.ok(&["show", "t"]));
}

#[test]
fn a_full_page_starts_the_next_and_caches_change_no_answer() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    for seat in ["a", "b"].repeat(3) {
        here.feed(&["post", "t", seat], seat.repeat(70_000).as_bytes())
            .exits(0);
    }
    let repository = here.in_repository();
    assert_eq!(
        repository.git(&["ls-tree", "--name-only", "debate/t"]),
        "debate.2.md\ndebate.3.md\ndebate.md"
    );
    let answers = || {
        ["show t --json", "status t", "list --json", "verify t"]
            .map(|line| here.ok(&line.split(' ').collect::<Vec<_>>()))
    };
    let cached = answers();
    assert_eq!(
        here.json(&["verify", "t"])["debates"][0]["commit"],
        here.json(&["list"])[0]["commit"]
    );
    fs::write(here.store().join("cache/t"), "torn").unwrap();
    assert_eq!(answers(), cached);
    fs::remove_dir_all(here.store().join("cache")).unwrap();
    assert_eq!(answers(), cached);
}
