//! `api:` and `ollama:` seats, against scripted servers on loopback.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use git_debate::agents::fault::{Choice, Trouble};
use serde_json::{Value, json};

use crate::support::direct::{Direct, schema};
use crate::support::http::{self, Reply};
use crate::support::{Machine, Ran, World, text};

const KEY: &str = "k3y/of-no-known-shape";
const DECIDE: &str = "MOVE: decide\nCron.";

/// Gives its replies to POST requests in turn, and then the last one again.
struct Server {
    port: u16,
    posts: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Server {
    fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<VecDeque<_>>());
        let posts = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&posts);
        let port = http::serve(move |request| {
            if !request.head.starts_with("POST") {
                return status(404, json!({}));
            }
            heard.lock().unwrap().push((request.head.clone(), serde_json::from_str(&request.body).unwrap()));
            let mut replies = replies.lock().unwrap();
            if replies.len() > 1 { replies.pop_front().unwrap() } else { replies[0].clone() }
        });
        Self { port, posts }
    }

    fn agent(&self) -> String {
        format!("api:http://127.0.0.1:{}/v1", self.port)
    }

    fn direct(&self) -> Direct {
        Direct::with_model(&self.agent(), "m")
    }

    fn as_ollama(&self) -> Direct {
        let mut direct = Direct::with_model("ollama:m", "m");
        direct.access.variables.insert("OLLAMA_HOST", format!(":{}", self.port));
        direct
    }

    fn heads(&self) -> String {
        self.posts.lock().unwrap().iter().map(|(head, _)| head.as_str()).collect()
    }

    fn bodies(&self) -> Vec<Value> {
        self.posts.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }
}

fn status(code: u16, body: Value) -> Reply {
    (code, String::new(), body.to_string())
}

fn ends(reason: &str, message: Value) -> Reply {
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 7});
    status(200, json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage}))
}

fn says(content: &str) -> Reply {
    ends("stop", json!({"content": content}))
}

/// Hands the free debate `t` to the seat `b`, whose key is set.
fn attend(world: &World, agent: &str, options: &[&str]) -> (Machine, Ran) {
    let here = world.machine("here").with("DEBATE_API_KEY_B", KEY);
    here.ok(&["init", "t", "a", "b", "Queue or cron?"]);
    here.ok(&["post", "t", "a", "A queue."]);
    let ran = here.run(&[&["attend", "t", "b", "--model=m", "--retry-after=0.01", "--agent", agent], options].concat());
    (here, ran)
}

fn all_text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| all_text_under(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
    }
}

#[test]
fn two_servers_hold_a_debate_and_each_gets_only_its_own_key() {
    let world = World::new();
    let (one, two) =
        (Server::start([says("A queue."), says("MOVE: accept")]), Server::start([says("MOVE: summarize\nCron.")]));
    let proxy = Server::start([says("From the proxy.")]);
    let here = world.machine("here").with("DEBATE_API_KEY_GPT_4_1", KEY);
    let here = here.with("ALL_PROXY", &format!("http://127.0.0.1:{}", proxy.port));
    let seats = [format!("--seat=gpt-4.1={}", one.agent()), format!("--seat=b={}/", two.agent())];
    let options = ["--model=org/model@2", "--model=b=llama3:8b", "--effort=b=low", "--max-turns=1"];
    here.run(&[&["run", "Q?", "--topic=t", "--mode=free", &seats[0], &seats[1]], &options[..]].concat()).exits(5);
    here.run(&["run", "--resume=t"]).exits(0).prints("accepted by gpt-4.1");
    assert_eq!(one.heads().matches(&format!("Bearer {KEY}\r\n")).count(), 2);
    assert!(two.heads().starts_with("POST /v1/chat/completions ") && !two.heads().contains("Bearer"));
    assert_eq!((&two.bodies()[0]["model"], &two.bodies()[0]["reasoning_effort"]), (&json!("llama3:8b"), &json!("low")));
    let attrs = &here.blocks("t")[0]["attrs"];
    assert_eq!(
        ["agent", "model", "tokens-in", "tokens-out"].map(|name| &attrs[name]),
        ["api", "org/model@2", "30", "7"]
    );
}

#[test]
fn an_unfinished_reply_is_a_fault_that_carries_its_usage() {
    for (reply, trouble) in [
        (ends("length", json!({"content": "{\"move\": \"accept\"}"})), Trouble::CutOff),
        (ends("content_filter", json!({"content": null})), Trouble::CutOff),
        (says("{\"move\": \"post\", \"text\": \"Half"), Trouble::CutOff),
        (says("```json\n{\"move\": \"post\","), Trouble::CutOff),
        (ends("stop", json!({"content": null, "reasoning_content": "Hm."})), Trouble::OnlyReasoning),
        (ends("stop", json!({"content": "", "reasoning": "Hm."})), Trouble::OnlyReasoning),
        (says("<think>Hm, and"), Trouble::OnlyReasoning),
        (ends("stop", json!({"content": null, "refusal": "No."})), Trouble::Refusal),
        (ends("stop", json!({"content": "Sorry.", "refusal": "No."})), Trouble::Refusal),
        (says(""), Trouble::Empty),
    ] {
        let fault = Server::start([reply.clone()]).direct().call("Go.").unwrap_err();
        assert_eq!((fault.trouble, fault.usage.tokens_out), (trouble, Some(7)), "{reply:?}");
    }
}

#[test]
fn the_answer_is_the_reply_without_reasoning_whether_or_not_it_fits_the_schema() {
    for reply in [
        says("Cron."),
        says("<think>Hm.</think>\nCron."),
        says("Hm.\n</think>\nCron."),
        ends("stop", json!({"content": "Cron.", "reasoning": "Hm.", "refusal": null})),
        ends("stop", json!({"content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Cron."}]})),
    ] {
        let server = Server::start([reply]);
        assert_eq!(server.direct().call("Go.").unwrap().text, "Cron.");
        assert_eq!(server.bodies()[0]["response_format"]["json_schema"]["schema"], schema());
    }
}

#[test]
fn a_server_that_takes_no_schema_is_asked_in_the_prompt_from_then_on() {
    let server = Server::start([status(400, json!({"error": "'response_format' is not supported"})), says("{}")]);
    let direct = server.direct();
    for _ in 0..2 {
        assert_eq!(direct.call("Go.").unwrap().text, "{}");
    }
    let bodies = server.bodies();
    assert_eq!(bodies.iter().map(|body| body["response_format"].is_object()).collect::<Vec<_>>(), [true, false, false]);
    assert!(bodies[2]["messages"][0]["content"].as_str().unwrap().ends_with(&schema().to_string()));
    assert!(direct.notices.take().concat().contains("400: 'response_format' is not supported"));
}

#[test]
fn a_failure_names_its_cause_and_the_next_step_and_is_not_retried() {
    let error = |code: &str, message: &str| json!({"error": {"code": code, "message": message}});
    for (reply, cause, remedy) in [
        (status(401, error("bad_key", "Who are you?")), "Who are you?", "set DEBATE_API_KEY_B"),
        (status(404, error("model_not_found", "No model m.")), "No model m.", "/v1/models lists the --model"),
        (status(429, error("insufficient_quota", "Spent.")), "Spent.", "add credit"),
        ((200, String::new(), "<html>A home page".to_owned()), "A home page", "is the server's address"),
        (ends("stop", json!({"refusal": "Not that."})), "refused: Not that.", "reword the question"),
        (says(&"x".repeat(33 << 20)), "32 MiB", "goes on from here"),
    ] {
        let (world, server) = (World::new(), Server::start([reply]));
        let (here, ran) = attend(&world, &server.agent(), &[]);
        ran.exits(5).says(cause).says(remedy);
        assert_eq!((here.each("t", "type").join(" "), server.bodies().len()), ("msg note".to_owned(), 1), "{cause}");
    }
    let absent = format!("api:http://127.0.0.1:{}/v1", http::free_port());
    attend(&World::new(), &absent, &[]).1.exits(5).says("no server answers").says("start the server");
}

#[test]
fn a_prompt_that_does_not_fit_is_told_from_other_failures() {
    let cut_by_ollama = json!({
        "system_fingerprint": "fp_ollama",
        "choices": [{"message": {"content": "Cron."}}],
        "usage": {"prompt_tokens": 4096},
    });
    for reply in [
        status(400, json!({"error": {"code": "context_length_exceeded", "message": "No."}})),
        status(400, json!({"message": "This model's maximum context length is 429 tokens."})),
        status(500, json!({"error": {"message": "the request exceeds the available context size"}})),
        status(413, json!({})),
        status(200, cut_by_ollama),
    ] {
        assert_eq!(Server::start([reply]).direct().call("Go.").unwrap_err().trouble, Trouble::TooLong);
    }
}

#[test]
fn a_rate_limit_and_a_servers_error_are_waited_out() {
    let limited = (429, "Retry-After: 1\r\n".to_owned(), "Slow down.".to_owned());
    let within_200 = status(200, json!({"error": {"code": 502, "message": "Upstream."}}));
    let server = Server::start([limited, status(503, json!({})), within_200, says(DECIDE)]);
    let (_, ran) = attend(&World::new(), &server.agent(), &[]);
    ran.exits(0).says("a rate limit, and is tried again in 1 s").says("a server error");
}

#[test]
fn a_slow_call_ends_at_the_timeout_or_when_the_user_says() {
    let port = http::serve(|_| {
        std::thread::sleep(Duration::from_secs(100));
        says("Late.")
    });
    let (agent, started) = (format!("api:http://127.0.0.1:{port}/v1"), Instant::now());
    attend(&World::new(), &agent, &["--call-timeout=0.5"]).1.exits(5).says("no reply within 0.5 s");
    let mut direct = Direct::with_model(&agent, "m");
    direct.gives_up = true;
    assert_eq!(direct.call("Go.").unwrap_err().trouble, Trouble::Abandoned(Choice::Stop));
    assert!(started.elapsed() < Duration::from_secs(90));
}

#[test]
fn a_key_that_the_server_echoes_is_kept_nowhere() {
    let escaped = format!("{{\"error\": \"{} is wrong\"}}", KEY.replace('/', "\\/"));
    let at_the_cut = format!("{} {KEY}", "x".repeat(360));
    for reply in [(401, String::new(), escaped), (400, String::new(), at_the_cut), says(&format!("{DECIDE} {KEY}"))] {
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
    let location = format!("Location: http://127.0.0.1:{}/v1/chat/completions\r\n", other.port);
    attend(&World::new(), &Server::start([(307, location, String::new())]).agent(), &[])
        .1
        .exits(5)
        .says("not followed");
    assert_eq!(other.heads(), "");

    let refusing = Server::start([status(401, json!({}))]);
    attend(&World::new(), &refusing.agent(), &["--stand-in", &other.agent()]).1.exits(0);
    assert!(refusing.heads().contains(KEY) && other.heads().starts_with("POST") && !other.heads().contains(KEY));

    let world = World::new();
    let program = world.script("program", "echo MOVE: decide; echo \"Key: ${DEBATE_API_KEY_B+set}.\"");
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
    let here =
        world.machine("here").with("HTTPS_PROXY", &format!("http://127.0.0.1:{port}")).with("DEBATE_API_KEY_A", KEY);
    here.ok(&["init", "t", "a", "b"]);
    here.run(&["attend", "t", "a", "--agent=api:https://models.invalid/v1", "--model=m"]).exits(5).says("NO_PROXY");
    let asked = asked.lock().unwrap();
    assert!(asked.starts_with("CONNECT models.invalid:443") && !asked.contains(KEY), "{asked}");
}

#[test]
fn what_cannot_work_is_refused_before_anything_starts() {
    let (world, server) = (World::new(), Server::start([says(DECIDE)]));
    let here = world.machine("here").with("DEBATE_API_KEY_ODD", "two\nlines");
    let seat = |name: &str| format!("--seat={name}={}", server.agent());
    let attach = |name: &str, content: &[u8]| format!("--attach={}", text(&world.write(name, content)));
    let half = vec![b'x'; 129 << 10];
    here.run(&["run", "Q?", &seat("a"), "--against=b"]).exits(2).says("--model a=MODEL");
    for (options, complaint) in [
        (vec![seat("a-1"), seat("a.1")], "share the key in DEBATE_API_KEY_A_1"),
        (vec![seat("odd")], "DEBATE_API_KEY_ODD holds"),
        (vec![format!("--seat={}", server.agent())], "NAME=api:BASE_URL"),
        (vec!["--seat=a=api:localhost:8080".to_owned()], "http or https"),
        (vec!["--seat=a=api:http://127.0.0.1:port".to_owned()], "http or https"),
        (vec!["--seat=a=api:http://me:hunter2@127.0.0.1:1/v1".to_owned()], "no user, password"),
        (vec!["--seat=a=ollama:".to_owned()], "not a model's name"),
        (vec![seat("a"), attach("one", &half), attach("two", &half)], "256 KiB in all"),
        (vec![seat("a"), attach("image", b"\x89PNG")], "not UTF-8"),
    ] {
        let mut line = vec!["run", "Q?", "--model=m", "--against=b"];
        line.extend(options.iter().map(String::as_str));
        assert!(!here.run(&line).exits(2).says(complaint).stderr.contains("hunter2"));
    }
    assert!(server.bodies().is_empty() && here.ok(&["list"]).is_empty());
    attend(&world, &server.agent(), &["--web"]).1.exits(0).says("--dir and --web do not reach it");
}

#[test]
fn a_program_is_given_the_schemas_file() {
    let world = World::new();
    let program = world.script("program", "cat \"$DEBATE_SCHEMA\"");
    assert_eq!(Direct::new(&format!("cmd:{}", text(&program))).call("Go.").unwrap().text, schema().to_string());
}

fn ollama_model(parameters: u64, context: u64) -> Reply {
    let facts =
        json!({"general.architecture": "x", "general.parameter_count": parameters, "x.context_length": context});
    status(200, json!({"model_info": facts}))
}

fn ollama_ends(reason: &str, prompt_tokens: u64) -> Reply {
    let start = json!({"message": {"content": "Cr", "thinking": "Hm."}, "done": false});
    let end =
        json!({"message": {"content": "on."}, "done": true, "done_reason": reason, "prompt_eval_count": prompt_tokens});
    (200, String::new(), format!("{start}\n{end}\n"))
}

#[test]
fn ollamas_context_grows_until_the_prompt_fits() {
    let too_long = status(400, json!({"error": "the input length exceeds the context length"}));
    // The second answer is an older Ollama's, which cuts the prompt whatever it is told.
    let server = Server::start([
        ollama_model(8 << 30, 30_000),
        too_long,
        ollama_ends("stop", 16_384),
        ollama_ends("stop", 17_000),
    ]);
    assert_eq!(server.as_ollama().call("Go.").unwrap().text, "Cron.");
    let chats = &server.bodies()[1..];
    assert_eq!(chats.iter().map(|chat| &chat["options"]["num_ctx"]).collect::<Vec<_>>(), [8192, 16_384, 30_000]);
    assert!(chats.iter().all(|chat| chat["truncate"] == false && chat["shift"] == false && chat["format"] == schema()));
}

#[test]
fn ollama_bounds_a_small_model_and_never_passes_a_fragment() {
    let unended = (200, String::new(), json!({"message": {"content": "Cr"}, "done": false}).to_string());
    for (reply, trouble) in [
        (ollama_ends("length", 100), Trouble::CutOff),
        (unended, Trouble::CutOff),
        (ollama_ends("length", 8100), Trouble::TooLong),
    ] {
        let server = Server::start([ollama_model(360 << 20, 8192), reply]);
        assert_eq!(server.as_ollama().call("Go.").unwrap_err().trouble, trouble);
        let fields = &server.bodies()[1]["format"]["properties"];
        assert!(fields["text"]["pattern"].is_string() && fields["move"]["pattern"].is_null(), "{fields}");
        assert_eq!(fields["points"]["anyOf"][0]["maxItems"], 3);
    }
    let world = World::new();
    let here = world.machine("here").with("OLLAMA_HOST", &format!("127.0.0.1:{}", http::free_port()));
    here.ok(&["init", "t", "a", "b"]);
    here.run(&["attend", "t", "a", "--agent=ollama:llama3:8b"]).exits(5).says("ollama serve");
}
