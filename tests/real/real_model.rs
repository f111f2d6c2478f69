//! A real model, in a real Ollama and a real llama.cpp. These assert on structure, since the model is too small to be wise.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::llama_cpp::LlamaCpp;
use crate::support::ollama::{MODEL, Ollama};
use crate::support::scripted::says;
use crate::support::{Machine, Running, World, project, text};

const BRIEF: &str = "Should the nightly exports use a queue, or cron? We have one host. Be brief.";
/// Several times what a debate takes on one core.
const PATIENCE: Duration = Duration::from_secs(1800);

/// So small a model may send two replies running that cannot be signed.
const MOST_RESTARTS: usize = 3;

/// Answers whatever the seats ask, and starts a seat again if it gave up, until both have left. No move comes from here.
fn play_the_user(user: &Machine, attend: impl Fn(usize) -> Running) {
    let (mut seats, mut restarts, started) =
        ([0, 1].map(|seat| Some(attend(seat))), 0, Instant::now());
    while seats.iter().any(Option::is_some) {
        assert!(
            started.elapsed() < PATIENCE,
            "the debate does not end:\n{}",
            user.ok(&["log", "t"])
        );
        for (seat, running) in seats.iter_mut().enumerate() {
            let Some(ran) = running
                .take_if(|running| !running.is_running())
                .map(Running::finish)
            else {
                continue;
            };
            eprint!("{}", ran.stderr);
            if ran.code != 0 {
                restarts += 1;
                assert!(ran.code == 5 && restarts <= MOST_RESTARTS, "{ran:#?}");
                *running = Some(attend(seat));
            }
        }
        if user.json(&["status", "t"])["open_ask"].is_string() {
            user.ok(&[
                "answer",
                "t",
                "Either would do. Please settle it between you.",
            ]);
        }
        std::thread::sleep(Duration::from_secs(1));
    }
}

#[test]
fn two_seats_of_the_real_model_debate_across_two_stores() {
    let world = World::new();
    let (ollama, remote) = (Ollama::start(&world), world.remote("remote.git"));
    let llama_cpp = LlamaCpp::start(&world);
    let (laptop, server) = (
        world.sharing("laptop", &remote),
        world.sharing("server", &remote),
    );
    laptop.ok(&[
        "init",
        "t",
        "ann",
        "bob",
        BRIEF,
        "--mode=deliberate",
        "--rounds=2",
    ]);
    let attend = |machine: &Machine, seat: &str, options: &[&str]| {
        machine
            .with("AGENT_DEBATE_INTERVAL", "1")
            .start(&[&["attend", "t", seat, "--no-tie-break"], options].concat())
    };
    play_the_user(&laptop, |seat| match seat {
        0 => attend(
            &laptop.with("OLLAMA_HOST", &ollama.host),
            "ann",
            &["--agent", &format!("ollama:{MODEL}")],
        ),
        _ => attend(
            &server,
            "bob",
            &["--agent", &llama_cpp.agent(), "--model", MODEL],
        ),
    });
    let (debate, log) = (laptop.json(&["show", "t"]), laptop.ok(&["log", "t"]));
    eprintln!("{log}");
    assert!(
        ["consensus", "unresolved", "user-resolved"]
            .iter()
            .any(|outcome| debate["outcome"] == *outcome),
        "{log}"
    );
    let blocks = laptop.blocks("t");
    for (seat, agent) in [("ann", "ollama"), ("bob", "api")] {
        let moves: Vec<&Value> = blocks
            .iter()
            .filter(|block| block["from"] == seat && block["attrs"]["agent"].is_string())
            .collect();
        let has_position = |block: &&Value| block["acts"][0]["act"] == "position";
        assert!(
            moves.iter().any(has_position),
            "{seat} took no position:\n{log}"
        );
        for block in moves {
            let attrs = &block["attrs"];
            assert!(
                attrs["agent"] == agent
                    && attrs["model"] == MODEL
                    && attrs["tokens-out"].is_string(),
                "{block}"
            );
            assert!(attrs["seen"].is_string(), "{block}");
        }
    }
    let mut acts = blocks
        .iter()
        .rev()
        .flat_map(|block| block["acts"].as_array().into_iter().flatten());
    assert!(
        acts.any(|act| act["act"] == "summary" && act["decision"].is_string()),
        "{log}"
    );
    laptop.run(&["doc", "t"]).exits(0).prints("## Conclusion");
    let bill = &laptop.json(&["doc", "t"])["bill"]["seats"][1];
    let [calls, sent, cached] =
        ["calls", "tokens_in", "tokens_cached"].map(|field| bill[field].as_u64().unwrap());
    let uncached = llama_cpp.uncached_prompt_tokens();
    eprintln!(
        "llama.cpp read {uncached} of the {sent} tokens in {calls} prompts, and reported {cached} as cached"
    );
    // The role, the brief and the rules alone are more than this, and every call but the first repeats them.
    let repeated = 200 * (calls - 1);
    assert!(
        calls >= 2 && cached >= repeated && uncached + repeated <= sent,
        "{bill}"
    );
    for machine in [&laptop, &server, &world.sharing("auditor", &remote)] {
        assert_eq!(machine.blocks("t"), blocks);
        assert_eq!(
            machine.json(&["points", "t"]),
            laptop.json(&["points", "t"])
        );
        machine.ok(&["verify", "t"]);
    }
    assert!(
        !ollama.log().contains("truncating input"),
        "{}",
        ollama.log()
    );
}

#[test]
fn the_real_model_reviews_a_change() {
    let world = World::new();
    let ollama = Ollama::start(&world);
    let here = project::new(&world.machine("here"), &[]).with("OLLAMA_HOST", &ollama.host);
    let before = "def mean(xs):\n    return sum(xs) / len(xs)\n";
    project::write(&here, "mean.py", before);
    project::commit(&here, "Start");
    let changed = "def mean(xs):\n    return sum(xs) / (len(xs) - 1)\n";
    project::write(&here, "mean.py", changed);
    here.ok(&["init", "t", "a", "b", "Be brief.", "--diff", "--rounds=2"]);
    // The model opens and replies. A script takes the other seat, which halves the time.
    let moves = [
        project::citing(&[project::cite("mean.py", 2, "len(xs) - 1")]),
        json!({"move": "post", "text": "A list of one divides by zero."}),
    ];
    let [opening, reply] = moves.map(|spoken| says(&spoken.to_string()));
    let script = format!("case $(cat) in *'Write your opening'*) {opening} ;; *) {reply} ;; esac");
    let agents = [
        format!("ollama:{MODEL}"),
        format!("cmd:{}", text(&world.script("peer", &script))),
    ];
    play_the_user(&here, |seat| {
        here.start(&[
            "attend",
            "t",
            ["a", "b"][seat],
            "--no-tie-break",
            "--agent",
            &agents[seat],
        ])
    });
    let report = here.ok(&["doc", "t"]);
    eprintln!("{}\n{report}", here.ok(&["log", "t", "-p"]));
    assert!(
        report.contains("**Verdict:** ") && report.contains("1 file, +1 -1"),
        "{report}"
    );
    // Whether it finds or cites anything is up to the model. What the tool signs of that must be true.
    let blocks = here.blocks("t");
    let acts = blocks
        .iter()
        .flat_map(|block| block["acts"].as_array().unwrap());
    for cite in acts.flat_map(|act| act["cites"].as_array().into_iter().flatten()) {
        let quote = cite["quote"].as_str();
        let is_there = match cite["line"].as_u64() {
            Some(line) => changed.lines().nth((line as usize).wrapping_sub(1)) == quote,
            // Removed code has no line.
            None => before.lines().any(|line| Some(line) == quote),
        };
        match cite["check"].as_str() {
            Some("found") => assert!(cite["path"] == "mean.py" && is_there, "{cite}"),
            check => assert_eq!(check, Some("not-found"), "{cite}"),
        }
    }
    let is_sealed =
        |block: &&Value| block["attrs"]["salt"].is_string() && block["attrs"]["model"] == MODEL;
    assert_eq!(blocks.iter().filter(is_sealed).count(), 1);
    here.ok(&["verify", "t", "--source=."]);
}

#[test]
fn a_prompt_that_is_too_long_is_never_cut() {
    let world = World::new();
    let ollama = Ollama::start(&world);
    let here = world.machine("here").with("OLLAMA_HOST", &ollama.host);
    here.ok(&["init", "t", "a", "b", &"Queue or cron? ".repeat(3000)]);
    let attend = |options: &[&str]| {
        here.run(&[&["attend", "t", "a", "--agent"], options].concat())
            .exits(5)
    };
    attend(&[&format!("ollama:{MODEL}")])
        .says("context of 8192 tokens")
        .says("a larger context");
    attend(&[&ollama.as_api(), "--model", MODEL])
        .says("context of 8192 tokens")
        .says("a larger context");
    attend(&["ollama:absent:8b"]).says("ollama pull absent:8b");
    assert_eq!(here.each("t", "type"), ["note"; 3]);
    assert!(
        !ollama.log().contains("truncating input"),
        "{}",
        ollama.log()
    );
}
