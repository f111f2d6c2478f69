//! `api:` and `ollama:` seats, against scripted servers on loopback.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::http::{self, Reply};
use crate::support::{Machine, Ran, World, eventually, scripted, text};

const KEY: &str = "k3y/of-no-known-shape";
const DECIDE: &str = "MOVE: decide\nCron.";

/// Gives its replies to POST requests in turn, and then the last one again.
struct Server {
    port: u16,
    posts: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Server {
    fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::with_model(status(404, json!({})), replies)
    }

    /// An Ollama whose model has so many parameters, and so much context.
    fn ollama(parameters: u64, context: u64, replies: impl IntoIterator<Item = Reply>) -> Self {
        let facts = json!({"general.architecture": "x", "general.parameter_count": parameters, "x.context_length": context});
        Self::with_model(status(200, json!({"model_info": facts})), replies)
    }

    fn with_model(model: Reply, replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<VecDeque<_>>());
        let posts = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&posts);
        let port = http::serve(move |request| {
            if !request.head.starts_with("POST") {
                return status(404, json!({}));
            }
            if request.head.starts_with("POST /api/show ") {
                return model.clone();
            }
            heard.lock().unwrap().push((
                request.head.clone(),
                serde_json::from_str(&request.body).unwrap(),
            ));
            let mut replies = replies.lock().unwrap();
            if replies.len() > 1 {
                replies.pop_front().unwrap()
            } else {
                replies[0].clone()
            }
        });
        Self { port, posts }
    }

    fn agent(&self) -> String {
        format!("api:http://127.0.0.1:{}/v1", self.port)
    }

    /// Has the seat `b` take one turn in `t`.
    fn take_turn(&self, here: &Machine, agent: &str) -> Ran {
        let here = here.with("OLLAMA_HOST", &format!(":{}", self.port));
        let model = if agent.starts_with("api:") {
            &["--model=m"][..]
        } else {
            &[]
        };
        let moves = || {
            here.each("t", "type")
                .iter()
                .filter(|kind| *kind != "note")
                .count()
        };
        let (before, attending) = (
            moves(),
            here.start(&[&["attend", "t", "b", "--agent", agent], model].concat()),
        );
        eventually("b moved or gave up", || {
            !attending.is_running() || moves() > before
        });
        if attending.is_running() {
            attending.signal(libc::SIGTERM);
        }
        attending.finish()
    }

    fn prompts(&self) -> Vec<String> {
        self.bodies()
            .iter()
            .map(|body| body["messages"][0]["content"].as_str().unwrap().to_owned())
            .collect()
    }

    fn schemas(&self) -> Vec<Value> {
        self.bodies()
            .iter()
            .map(|body| body["response_format"]["json_schema"]["schema"].clone())
            .collect()
    }

    fn heads(&self) -> String {
        self.posts
            .lock()
            .unwrap()
            .iter()
            .map(|(head, _)| head.as_str())
            .collect()
    }

    fn bodies(&self) -> Vec<Value> {
        self.posts
            .lock()
            .unwrap()
            .iter()
            .map(|(_, body)| body.clone())
            .collect()
    }
}

fn status(code: u16, body: Value) -> Reply {
    (code, String::new(), body.to_string())
}

fn ends(reason: &str, message: Value) -> Reply {
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 7});
    status(
        200,
        json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage}),
    )
}

fn says(content: &str) -> Reply {
    ends("stop", json!({"content": content}))
}

/// Hands the free debate `t` to the seat `b`, whose key is set.
fn attend(world: &World, agent: &str, options: &[&str]) -> (Machine, Ran) {
    let here = world.machine("here").with("DEBATE_API_KEY_B", KEY);
    here.ok(&["init", "t", "a", "b", "Queue or cron?"]);
    here.ok(&["post", "t", "a", "A queue."]);
    let ran = here.run(
        &[
            &[
                "attend",
                "t",
                "b",
                "--model=m",
                "--retry-after=0.01",
                "--agent",
                agent,
            ],
            options,
        ]
        .concat(),
    );
    (here, ran)
}

fn speak(here: &Machine, seat: &str, typed: Value) {
    here.feed(&["speak", "t", seat], typed.to_string().as_bytes())
        .exits(0);
}

fn raising(titles: &[&str]) -> Value {
    let points: Vec<Value> = titles
        .iter()
        .map(|title| json!({"severity": "major", "title": title}))
        .collect();
    json!({"move": "post", "position": "Mine.", "points": points})
}

/// The debate `t`, in which 1.1 and 1.2 wait for `b`.
fn deliberation(world: &World) -> Machine {
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Queue or cron?",
        "--mode=deliberate",
        "--rounds=2",
    ]);
    speak(&here, "a", raising(&["Overlap", "No retries"]));
    here
}

/// Every object within a JSON value.
fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => fields.values().flat_map(objects).chain([value]).collect(),
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The words that a schema allows in a field, wherever it has that field.
fn words(schema: &Value, field: &str) -> String {
    let lists = objects(schema)
        .into_iter()
        .filter_map(|node| node["properties"][field]["enum"].as_array());
    Vec::from_iter(
        lists
            .flatten()
            .filter_map(Value::as_str)
            .collect::<BTreeSet<_>>(),
    )
    .join(" ")
}

fn all_text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| all_text_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
    }
}

#[test]
fn two_servers_hold_a_debate_and_each_gets_only_its_own_key() {
    let world = World::new();
    let (one, two) = (
        Server::start([says("A queue."), says("MOVE: accept")]),
        Server::start([says("MOVE: summarize\nCron.")]),
    );
    let proxy = Server::start([says("From the proxy.")]);
    let here = world.machine("here").with("DEBATE_API_KEY_GPT_4_1", KEY);
    let here = here.with("ALL_PROXY", &format!("http://127.0.0.1:{}", proxy.port));
    let seats = [
        format!("--seat=gpt-4.1={}", one.agent()),
        format!("--seat=b={}/", two.agent()),
    ];
    let options = [
        "--model=org/model@2",
        "--model=b=llama3:8b",
        "--effort=b=low",
        "--max-turns=1",
    ];
    here.run(
        &[
            &[
                "run",
                "Q?",
                "--topic=t",
                "--mode=free",
                &seats[0],
                &seats[1],
            ],
            &options[..],
        ]
        .concat(),
    )
    .exits(5);
    here.run(&["run", "--resume=t"])
        .exits(0)
        .prints("accepted by gpt-4.1");
    assert_eq!(one.heads().matches(&format!("Bearer {KEY}\r\n")).count(), 2);
    assert!(
        two.heads().starts_with("POST /v1/chat/completions ") && !two.heads().contains("Bearer")
    );
    assert_eq!(
        (
            &two.bodies()[0]["model"],
            &two.bodies()[0]["reasoning_effort"]
        ),
        (&json!("llama3:8b"), &json!("low"))
    );
    let attrs = &here.blocks("t")[0]["attrs"];
    assert_eq!(
        ["agent", "model", "tokens-in", "tokens-out"].map(|name| &attrs[name]),
        ["api", "org/model@2", "30", "7"]
    );
}

#[test]
fn an_unfinished_reply_is_asked_for_again_once_and_never_signed() {
    let whole = r#"{"move": "decide", "text": "UNFINISHED"}"#;
    for (reply, cause) in [
        (
            ends("length", json!({"content": whole})),
            "cut off by the output limit",
        ),
        (
            ends("content_filter", json!({"content": whole})),
            "cut off by a content filter",
        ),
        (
            ends(
                "network_error",
                json!({"content": "UNFINISHED, and you must never"}),
            ),
            "for a reason that is not known",
        ),
        (
            ends("content_filter", json!({"content": null})),
            "cut off by a content filter",
        ),
        (
            says(r#"{"move": "post", "text": "UNFINISHED"#),
            "in the middle of its JSON",
        ),
        (
            says("```json\n{\"move\": \"post\","),
            "in the middle of its JSON",
        ),
        (
            ends(
                "length",
                json!({"content": null, "reasoning_content": whole}),
            ),
            "only its reasoning",
        ),
        (
            ends("length", json!({"content": "", "reasoning": whole})),
            "only its reasoning",
        ),
        (
            ends("length", json!({"content": "<think>UNFINISHED, and"})),
            "only its reasoning",
        ),
    ] {
        let (world, server) = (
            World::new(),
            Server::start([reply.clone(), reply.clone(), reply, says(DECIDE)]),
        );
        let (here, ran) = attend(&world, &server.agent(), &[]);
        ran.exits(5).says(cause);
        assert_eq!(
            (here.each("t", "type").join(" "), server.bodies().len()),
            ("msg note".to_owned(), 2),
            "{cause}"
        );
        let prompts = server.prompts();
        assert!(
            prompts[1].contains(cause) && prompts[1].contains("shorter reply"),
            "{}",
            prompts[1]
        );

        here.ok(&["attend", "t", "b", "--model=m", "--agent", &server.agent()]);
        let decision = &here.blocks("t")[2];
        // Both calls were paid for.
        assert!(
            decision["body"] == "Cron." && decision["attrs"]["tokens-out"] == "14",
            "{decision}"
        );
        assert!(!here.ok(&["show", "t"]).contains("UNFINISHED"), "{cause}");
    }
}

#[test]
fn the_answer_is_the_reply_without_reasoning_whether_or_not_it_fits_the_schema() {
    let parts = json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": DECIDE}]);
    for reply in [
        says(r#"{"move": "decide", "text": "Cron."}"#),
        says(DECIDE),
        says(&format!("<think>Hm.</think>\n{DECIDE}")),
        says(&format!("Hm.\n</think>\n{DECIDE}")),
        ends(
            "stop",
            json!({"content": DECIDE, "reasoning": "Hm.", "refusal": null}),
        ),
        ends("stop", json!({"content": parts})),
    ] {
        let (world, server) = (World::new(), Server::start([reply]));
        let (here, ran) = attend(&world, &server.agent(), &[]);
        ran.exits(0);
        assert_eq!(here.each("t", "body"), ["A queue.", "Cron."]);
        assert!(matches!(&server.schemas()[..], [only] if only.is_object()));
    }
}

#[test]
fn a_server_that_takes_no_schema_is_asked_in_the_prompt_from_then_on() {
    let refusal = status(400, json!({"error": "'response_format' is not supported"}));
    let (world, server) = (
        World::new(),
        Server::start([refusal, says(r#"{"move": "shrug"}"#), says(DECIDE)]),
    );
    let (here, ran) = attend(&world, &server.agent(), &[]);
    ran.exits(0).says("400: 'response_format' is not supported");
    let schemas = server.schemas();
    assert_eq!(
        schemas.iter().map(Value::is_object).collect::<Vec<_>>(),
        [true, false, false]
    );
    assert!(
        server.prompts()[1..]
            .iter()
            .all(|prompt| prompt.ends_with(&schemas[0].to_string()))
    );
    assert_eq!(here.each("t", "body")[1], "Cron.");
}

#[test]
fn the_schema_is_strict_and_the_same_on_every_call() {
    let world = World::new();
    let here = deliberation(&world);
    let agree = |point: &str| json!({"point": point, "verdict": "agree"});
    let mut first = raising(&["Cost"]);
    first["replies"] = json!([agree("1.1"), agree("1.2")]);
    let server = Server::start([
        says(&first.to_string()),
        says(r#"{"move": "post", "position": "Still."}"#),
    ]);
    server.take_turn(&here, &server.agent());
    speak(
        &here,
        "a",
        json!({"move": "post", "replies": [agree("2.1")]}),
    );
    server.take_turn(&here, &server.agent());
    let schemas = server.schemas();
    assert!(schemas.len() == 2 && schemas[0] == schemas[1]);
    assert!(
        server
            .bodies()
            .iter()
            .all(|body| body["response_format"]["json_schema"]["strict"] == true)
    );
    assert!(
        schemas
            .iter()
            .all(|schema| schema["type"] == "object" && schema["properties"]["seen"].is_null())
    );
    for node in schemas.iter().flat_map(objects) {
        assert!(node["prefixItems"].is_null(), "{node}");
        if let Some(fields) = node["properties"].as_object() {
            assert_eq!(
                node["required"],
                json!(fields.keys().collect::<Vec<_>>()),
                "{node}"
            );
            assert_eq!(node["additionalProperties"], false, "{node}");
        }
    }
}

#[test]
fn a_small_models_second_reply_is_held_to_a_post_but_never_to_an_acceptance() {
    let world = World::new();
    let here = deliberation(&world);
    let says = |reply: &str| ollama_ends(reply, "stop", 100);
    let post = says(r#"{"move": "post", "position": "Cron."}"#);
    let with_a_point =
        json!({"move": "accept", "points": [{"severity": "major", "title": "Cost"}]});
    let objection =
        json!({"move": "object", "text": "It costs too much.", "points": with_a_point["points"]});
    let objection = says(&objection.to_string());
    let replies = [
        post.clone(),
        post,
        says(&with_a_point.to_string()),
        objection,
    ];
    let server = Server::ollama(360 << 20, 8192, replies);
    server
        .take_turn(&here, "ollama:m")
        .says("no verdict on 1.1, 1.2");
    speak(&here, "a", raising(&[]));
    let agreed =
        json!([{"point": "1.1", "verdict": "agree"}, {"point": "1.2", "verdict": "agree"}]);
    speak(&here, "b", json!({"move": "post", "replies": agreed}));
    speak(
        &here,
        "a",
        json!({"move": "summarize", "summary": {"decision": "A queue."}}),
    );
    server
        .take_turn(&here, "ollama:m")
        .says("`accept` cannot carry it");
    let offered: Vec<String> = server
        .bodies()
        .iter()
        .map(|chat| words(&chat["format"], "move"))
        .collect();
    assert_eq!(
        offered,
        ["ask post", "post", "accept ask object", "accept ask object"]
    );
    assert_eq!(here.each("t", "body").pop().unwrap(), "It costs too much.");
}

#[test]
fn an_attached_files_text_is_in_the_request() {
    let (world, server) = (World::new(), Server::start([says(DECIDE)]));
    let plan = world.write("plan.md", "The export takes 41 minutes.\n");
    let (here, ran) = attend(&world, &server.agent(), &["--attach", text(&plan)]);
    ran.exits(0);
    let prompt = &server.prompts()[0];
    assert!(
        prompt.contains("plan.md") && prompt.contains("The export takes 41 minutes."),
        "{prompt}"
    );
    assert!(!here.ok(&["show", "t"]).contains("41 minutes"));
}

#[test]
fn a_failure_names_its_cause_and_the_next_step_and_is_not_retried() {
    let error = |code: &str, message: &str| json!({"error": {"code": code, "message": message}});
    for (reply, cause, remedy) in [
        (
            status(401, error("bad_key", "Who are you?")),
            "Who are you?",
            "set DEBATE_API_KEY_B",
        ),
        (
            status(404, error("model_not_found", "No model m.")),
            "No model m.",
            "/v1/models lists those",
        ),
        (
            status(429, error("insufficient_quota", "Spent.")),
            "Spent.",
            "add credit",
        ),
        (
            (200, String::new(), "<html>A home page".to_owned()),
            "A home page",
            "is the address of the server's API",
        ),
        (
            ends("stop", json!({"refusal": "Not that."})),
            "refused: Not that.",
            "reword the question",
        ),
        (
            ends("stop", json!({"content": DECIDE, "refusal": "No."})),
            "refused: No.",
            "reword the question",
        ),
        (says(&"x".repeat(33 << 20)), "32 MiB", "goes on from here"),
    ] {
        let (world, server) = (World::new(), Server::start([reply]));
        let (here, ran) = attend(&world, &server.agent(), &[]);
        ran.exits(5).says(cause).says(remedy);
        assert_eq!(
            (here.each("t", "type").join(" "), server.bodies().len()),
            ("msg note".to_owned(), 1),
            "{cause}"
        );
    }
    for (reply, cause) in [
        (says(""), "empty"),
        (says("<think>Hm."), "only its reasoning"),
    ] {
        let (world, server) = (World::new(), Server::start([reply]));
        let (here, ran) = attend(&world, &server.agent(), &[]);
        ran.exits(5).says(cause);
        assert!(server.schemas()[1].is_null() && here.each("t", "type") == ["msg", "note"]);
    }
    let absent = format!("api:http://127.0.0.1:{}/v1", http::free_port());
    attend(&World::new(), &absent, &[])
        .1
        .exits(5)
        .says("no server answers")
        .says("start the server");
}

#[test]
fn a_prompt_that_does_not_fit_is_told_from_other_failures() {
    let cut_by_ollama = json!({
        "system_fingerprint": "fp_ollama",
        "choices": [{"message": {"content": "Cron."}}],
        "usage": {"prompt_tokens": 4096},
    });
    for reply in [
        status(
            400,
            json!({"error": {"code": "context_length_exceeded", "message": "No."}}),
        ),
        status(
            400,
            json!({"message": "This model's maximum context length is 429 tokens."}),
        ),
        status(
            500,
            json!({"error": {"message": "the request exceeds the available context size"}}),
        ),
        status(413, json!({})),
        status(200, cut_by_ollama),
    ] {
        let (world, server) = (World::new(), Server::start([reply]));
        let (here, ran) = attend(&world, &server.agent(), &[]);
        let ran = ran.exits(5);
        assert!(
            ["a larger context", "OLLAMA_CONTEXT_LENGTH"]
                .iter()
                .any(|next| ran.stderr.contains(next)),
            "{ran:?}"
        );
        // With no history to leave out, only the output limit can go.
        assert!(here.each("t", "type") == ["msg", "note"] && server.bodies().len() <= 2);
    }
}

#[test]
fn a_prompt_that_is_too_long_gets_a_shorter_history_and_then_a_clear_error() {
    let too_long = status(
        400,
        json!({"error": {"code": "context_length_exceeded", "message": "Too many tokens."}}),
    );
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "Queue or cron?", "--mode=deliberate"]);
    for seat in ["a", "b", "a", "b"] {
        speak(
            &here,
            seat,
            json!({"move": "post", "text": "Words and words. ".repeat(200)}),
        );
    }
    speak(&here, "a", json!({"move": "post", "text": "THE LATEST."}));
    let server = Server::start(
        [
            vec![too_long; 8],
            vec![says(r#"{"move": "post", "text": "Cron."}"#)],
        ]
        .concat(),
    );
    server
        .take_turn(&here, &server.agent())
        .exits(5)
        .says("its history is shortened")
        .says("a larger context");
    // Each is also tried without the output limit.
    let prompts: Vec<String> = server.prompts().into_iter().step_by(2).collect();
    assert!(
        prompts.len() == 3 && prompts.is_sorted_by(|earlier, later| earlier.len() > later.len())
    );
    assert!(
        prompts
            .iter()
            .all(|prompt| prompt.contains("Queue or cron?") && prompt.contains("THE LATEST."))
    );
    assert!(
        prompts[1].contains("shortened") && prompts[2].contains("are left out"),
        "{prompts:#?}"
    );

    server
        .take_turn(&here, &server.agent())
        .says("its history is shortened");
    assert_eq!(here.each("t", "body").pop().unwrap(), "Cron.");
}

#[test]
fn a_rate_limit_and_a_servers_error_are_waited_out() {
    let limited = (
        429,
        "Retry-After: 1\r\n".to_owned(),
        "Slow down.".to_owned(),
    );
    let within_200 = status(200, json!({"error": {"code": 502, "message": "Upstream."}}));
    let server = Server::start([limited, status(503, json!({})), within_200, says(DECIDE)]);
    let (_, ran) = attend(&World::new(), &server.agent(), &[]);
    ran.exits(0)
        .says("a rate limit, and is tried again in 1 s")
        .says("a server error");
}

#[test]
fn ollama_and_a_program_are_waited_for_as_long_as_they_ask() {
    let busy = (503, "Retry-After: 0.25\r\n".to_owned(), "Busy.".to_owned());
    let done = json!({"message": {"content": DECIDE}, "done": true, "done_reason": "stop"});
    let server = Server::ollama(8 << 30, 8192, [busy, status(200, done)]);
    let failing = "printf 'HTTP/1.1 503 Service Unavailable\\nRetry-After: 0.25\\n' >&2; exit 1";
    for kind in ["ollama", "cmd"] {
        let world = World::new();
        let here = world
            .machine("here")
            .with("OLLAMA_HOST", &format!(":{}", server.port));
        let agent = match kind {
            "ollama" => "ollama:llama3:8b".to_owned(),
            _ => scripted::agent(&world, "b", &[failing, &scripted::says(DECIDE)]),
        };
        here.ok(&["init", "t", "a", "b"]);
        here.ok(&["post", "t", "a", "A queue."]);
        here.run(&["attend", "t", "b", "--retry-after=0.01", "--agent", &agent])
            .exits(0)
            .says("a server error, and is tried again in 0.25 s");
    }
    assert_eq!(server.bodies()[0]["model"], "llama3:8b");
}

#[test]
fn a_date_in_retry_after_counts_up_to_the_calls_timeout() {
    let date = "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n";
    let server = Server::start([(429, date.to_owned(), String::new()), says(DECIDE)]);
    let (_, ran) = attend(&World::new(), &server.agent(), &["--call-timeout=5"]);
    ran.exits(0).says("tried again in 5 s");
}

#[test]
fn a_models_name_and_the_least_effort_are_sent_as_given() {
    for model in [
        "org/model",
        "llama3:8b",
        "@cf/org/model",
        "~org/model-latest",
        "opus[1m]",
    ] {
        let server = Server::start([says(DECIDE)]);
        let options = ["--model", model, "--effort=none"];
        attend(&World::new(), &server.agent(), &options).1.exits(0);
        let body = &server.bodies()[0];
        assert!(
            body["model"] == model && body["reasoning_effort"] == "none",
            "{body}"
        );
    }
}

#[test]
fn a_slow_call_ends_at_the_timeout() {
    let port = http::serve(|_| {
        std::thread::sleep(Duration::from_secs(100));
        says("Late.")
    });
    let (agent, started) = (format!("api:http://127.0.0.1:{port}/v1"), Instant::now());
    attend(&World::new(), &agent, &["--call-timeout=0.5"])
        .1
        .exits(5)
        .says("no reply within 0.5 s");
    assert!(started.elapsed() < Duration::from_secs(90));
}

#[test]
fn a_key_that_the_server_echoes_is_kept_nowhere() {
    let escaped = format!("{{\"error\": \"{} is wrong\"}}", KEY.replace('/', "\\/"));
    let at_the_cut = format!("{} {KEY}", "x".repeat(360));
    for reply in [
        (401, String::new(), escaped),
        (400, String::new(), at_the_cut),
        says(&format!("{DECIDE} {KEY}")),
    ] {
        let world = World::new();
        let (here, ran) = attend(&world, &Server::start([reply]).agent(), &[]);
        let shown = here.ok(&["show", "t"]);
        assert!(shown.contains("[redacted]"), "{shown}");
        let everything = [ran.stdout, ran.stderr, shown, all_text_under(&here.home)].concat();
        assert!(!everything.contains("k3y"), "{everything}");
    }
}

#[test]
fn a_key_reaches_no_redirect_no_stand_in_and_no_program() {
    let other = Server::start([says(DECIDE)]);
    let location = format!(
        "Location: http://127.0.0.1:{}/v1/chat/completions\r\n",
        other.port
    );
    attend(
        &World::new(),
        &Server::start([(307, location, String::new())]).agent(),
        &[],
    )
    .1
    .exits(5)
    .says("not followed");
    assert_eq!(other.heads(), "");

    let refusing = Server::start([status(401, json!({}))]);
    attend(
        &World::new(),
        &refusing.agent(),
        &["--stand-in", &other.agent()],
    )
    .1
    .exits(0);
    assert!(
        refusing.heads().contains(KEY)
            && other.heads().starts_with("POST")
            && !other.heads().contains(KEY)
    );

    let world = World::new();
    let program = world.script(
        "program",
        "echo MOVE: decide; echo \"Key: ${DEBATE_API_KEY_B+set}.\"",
    );
    let (here, _) = attend(&world, &format!("cmd:{}", text(&program)), &[]);
    assert_eq!(here.each("t", "body")[1], "Key: .");
}

#[test]
fn a_server_elsewhere_is_reached_through_the_proxy() {
    let asked = Arc::new(Mutex::new(String::new()));
    let heard = Arc::clone(&asked);
    let port = http::serve(move |request| {
        heard.lock().unwrap().push_str(&request.head);
        status(403, json!({}))
    });
    let world = World::new();
    let here = world
        .machine("here")
        .with("HTTPS_PROXY", &format!("http://127.0.0.1:{port}"))
        .with("DEBATE_API_KEY_A", KEY);
    here.ok(&["init", "t", "a", "b"]);
    here.run(&[
        "attend",
        "t",
        "a",
        "--agent=api:https://models.invalid/v1",
        "--model=m",
    ])
    .exits(5)
    .says("NO_PROXY");
    let asked = asked.lock().unwrap();
    assert!(
        asked.starts_with("CONNECT models.invalid:443") && !asked.contains(KEY),
        "{asked}"
    );
}

#[test]
fn what_cannot_work_is_refused_before_anything_starts() {
    let (world, server) = (World::new(), Server::start([says(DECIDE)]));
    let here = world
        .machine("here")
        .with("DEBATE_API_KEY_ODD", "two\nlines");
    let seat = |name: &str| format!("--seat={name}={}", server.agent());
    let attach =
        |name: &str, content: &[u8]| format!("--attach={}", text(&world.write(name, content)));
    let half = vec![b'x'; 129 << 10];
    here.run(&["run", "Q?", &seat("a"), "--against=b"])
        .exits(2)
        .says("--model a=MODEL");
    for (options, complaint) in [
        (
            vec![seat("a-1"), seat("a.1")],
            "share the key in DEBATE_API_KEY_A_1",
        ),
        (vec![seat("odd")], "DEBATE_API_KEY_ODD holds"),
        (
            vec![format!("--seat={}", server.agent())],
            "NAME=api:BASE_URL",
        ),
        (
            vec!["--seat=a=api:localhost:8080".to_owned()],
            "http or https",
        ),
        (
            vec!["--seat=a=api:http://127.0.0.1:port".to_owned()],
            "http or https",
        ),
        (
            vec!["--seat=a=api:http://me:hunter2@127.0.0.1:1/v1".to_owned()],
            "no user, password",
        ),
        (vec!["--seat=a=ollama:".to_owned()], "not a model's name"),
        (
            vec![seat("a"), attach("one", &half), attach("two", &half)],
            "256 KiB in all",
        ),
        (vec![seat("a"), attach("image", b"\x89PNG")], "not UTF-8"),
    ] {
        let mut line = vec!["run", "Q?", "--model=m", "--against=b"];
        line.extend(options.iter().map(String::as_str));
        assert!(
            !here
                .run(&line)
                .exits(2)
                .says(complaint)
                .stderr
                .contains("hunter2")
        );
    }
    assert!(server.bodies().is_empty() && here.ok(&["list"]).is_empty());
    attend(&world, &server.agent(), &["--web"])
        .1
        .exits(0)
        .says("--dir and --web do not reach it");
}

#[test]
fn a_program_is_given_the_schemas_file() {
    let world = World::new();
    let copy = world.path("schema.json");
    let program = world.script(
        "program",
        &format!("cp \"$DEBATE_SCHEMA\" '{}'; echo '{DECIDE}'", text(&copy)),
    );
    let (here, ran) = attend(&world, &format!("cmd:{}", text(&program)), &[]);
    ran.exits(0);
    let given: Value = serde_json::from_slice(&fs::read(copy).unwrap()).unwrap();
    assert_eq!(given, here.run(&["schema", "move", "--mode=free"]).json());
}

/// A stream whose two pieces make up `reply`.
fn ollama_ends(reply: &str, reason: &str, prompt_tokens: u64) -> Reply {
    let (first, rest) = reply.split_at(reply.len() / 2);
    let start = json!({"message": {"content": first, "thinking": "Hm."}, "done": false});
    let end = json!({"message": {"content": rest}, "done": true, "done_reason": reason, "prompt_eval_count": prompt_tokens});
    (200, String::new(), format!("{start}\n{end}\n"))
}

fn free(world: &World) -> Machine {
    let here = world.machine("here");
    here.ok(&["init", "t", "b", "a", "Queue or cron?"]);
    here
}

#[test]
fn ollamas_context_grows_until_the_prompt_fits() {
    let too_long = status(
        400,
        json!({"error": "the input length exceeds the context length"}),
    );
    // The second answer is an older Ollama's, which cuts the prompt whatever it is told.
    let replies = [
        too_long,
        ollama_ends("From half.", "stop", 16_384),
        ollama_ends("Cron.", "stop", 17_000),
    ];
    let (world, server) = (World::new(), Server::ollama(8 << 30, 30_000, replies));
    let here = free(&world);
    server.take_turn(&here, "ollama:m");
    assert_eq!(here.each("t", "body"), ["Cron."]);
    let chats = server.bodies();
    assert_eq!(
        chats
            .iter()
            .map(|chat| &chat["options"]["num_ctx"])
            .collect::<Vec<_>>(),
        [8192, 16_384, 30_000]
    );
    assert!(
        chats
            .iter()
            .all(|chat| chat["truncate"] == false && chat["shift"] == false)
    );
    let field = &chats[0]["format"]["properties"]["text"];
    assert!(field.is_object() && field["pattern"].is_null(), "{field}");
}

#[test]
fn ollama_never_passes_a_fragment() {
    let unended = (
        200,
        String::new(),
        json!({"message": {"content": "Cr"}, "done": false}).to_string(),
    );
    for (reply, cause) in [
        (
            ollama_ends("Cron.", "length", 100),
            "cut off by the output limit",
        ),
        (unended, "cut off by Ollama"),
        (
            ollama_ends(
                r#"{"move": "post", "text": "One. Two. A lock, e.g."}"#,
                "stop",
                100,
            ),
            "a small model's sentences",
        ),
        (
            ollama_ends("Cron.", "length", 8100),
            "context of 8192 tokens",
        ),
    ] {
        let (world, server) = (World::new(), Server::ollama(360 << 20, 8192, [reply]));
        let here = free(&world);
        server.take_turn(&here, "ollama:m").exits(5).says(cause);
        assert_eq!(here.each("t", "type"), ["note"]);
    }
    let world = World::new();
    let here = free(&world).with("OLLAMA_HOST", &format!("127.0.0.1:{}", http::free_port()));
    here.run(&["attend", "t", "b", "--agent=ollama:llama3:8b"])
        .exits(5)
        .says("ollama serve");
}

#[test]
fn a_small_model_gets_a_bounded_shape_for_each_move_and_keeps_every_choice() {
    let world = World::new();
    let here = deliberation(&world);
    let reply =
        |point: &str, verdict: &str| json!({"point": point, "verdict": verdict, "note": "So."});
    let post = json!({"move": "post", "replies": [reply("1.1", "agree"), reply("1.2", "dispute")]});
    let accept = json!({"move": "accept"});
    let replies = [&post, &accept].map(|typed| ollama_ends(&typed.to_string(), "stop", 100));
    let server = Server::ollama(360 << 20, 8192, replies);
    server.take_turn(&here, "ollama:m");
    speak(&here, "a", raising(&[]));
    speak(&here, "b", raising(&[]));
    speak(
        &here,
        "a",
        json!({"move": "summarize", "summary": {"decision": "A lock."}}),
    );
    server.take_turn(&here, "ollama:m");

    let chats = server.bodies();
    let shape = |call: usize, verb: &str| {
        chats[call]["format"]["anyOf"]
            .as_array()
            .unwrap()
            .iter()
            .find(|shape| words(shape, "move") == verb)
            .unwrap()
    };
    assert_eq!(shape(0, "ask")["required"], json!(["move", "text"]));
    let fields = &shape(0, "post")["properties"];
    assert!(
        fields["text"]["pattern"].is_string() && fields["move"]["pattern"].is_null(),
        "{fields}"
    );
    let places = fields["replies"]["anyOf"][0]["prefixItems"]
        .as_array()
        .unwrap();
    assert_eq!(
        places
            .iter()
            .map(|place| words(place, "point"))
            .collect::<Vec<_>>(),
        ["1.1", "1.2"]
    );
    assert!(
        places
            .iter()
            .all(|place| words(place, "verdict") == "agree ask comment dispute")
    );
    let agreeing = &places[0]["anyOf"][0];
    assert_eq!(words(agreeing, "verdict"), "agree");
    assert_eq!(
        agreeing["properties"]["note"]["type"],
        json!(["string", "null"])
    );

    assert_eq!(
        shape(1, "accept")["required"],
        json!(["move", "text", "replies"])
    );
    assert_eq!(
        ["accept", "object"].map(|verb| words(shape(1, verb), "point")),
        ["1.2", "1.1 1.2"]
    );
}

#[test]
fn a_small_models_summary_has_a_place_for_each_agreed_point() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "b",
        "a",
        "Queue or cron?",
        "--mode=discuss",
        "--rounds=2",
    ]);
    speak(&here, "b", raising(&["Overlap", "No retries"]));
    speak(&here, "a", raising(&[]));
    speak(&here, "b", raising(&[]));
    let replies =
        json!([{"point": "3.1", "verdict": "agree"}, {"point": "3.2", "verdict": "agree"}]);
    speak(&here, "a", json!({"move": "post", "replies": replies}));
    let summary =
        json!({"decision": "A lock.", "agreements": [{"point": "3.1, 3.2", "what": "Lock."}]});
    let reply = ollama_ends(
        &json!({"move": "summarize", "summary": summary}).to_string(),
        "stop",
        100,
    );
    let server = Server::ollama(360 << 20, 8192, [reply]);
    server.take_turn(&here, "ollama:m");
    let summary = &server.bodies()[0]["format"]["anyOf"][0]["properties"]["summary"];
    let [only] = &summary["properties"]["agreements"]["anyOf"]
        .as_array()
        .unwrap()[..]
    else {
        panic!("{summary}")
    };
    let places = only["prefixItems"].as_array().unwrap();
    assert_eq!(
        places
            .iter()
            .map(|place| words(place, "point"))
            .collect::<Vec<_>>(),
        ["3.1", "3.2"]
    );
}

#[test]
fn a_small_model_cannot_amend_a_point_and_give_it_up_in_one_move() {
    let world = World::new();
    let here = deliberation(&world);
    speak(&here, "b", raising(&["Cost"]));
    speak(&here, "a", raising(&[]));
    let server = Server::ollama(
        360 << 20,
        8192,
        [ollama_ends(&raising(&[]).to_string(), "stop", 100)],
    );
    server.take_turn(&here, "ollama:m");
    let chats = server.bodies();
    let posts = chats[0]["format"]["anyOf"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|shape| words(shape, "move") == "post");
    assert_eq!(
        posts
            .map(|shape| [words(shape, "amends"), words(shape, "verdict")])
            .collect::<Vec<_>>(),
        [
            ["", "agree ask comment dispute duplicate withdraw"],
            ["2.1", "agree ask comment dispute"]
        ]
    );
}
