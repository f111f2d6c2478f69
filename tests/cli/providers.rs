//! Streamed calls in each of the four APIs, their keys, and their settings.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::providers::{Answer, Api, KEY, Mock, error};
use crate::support::{Machine, Ran, World, http, scripted, text};

pub const DECIDE: &str = r#"{"move": "decide", "text": "Crön, with a lock."}"#;

/// Hands the free debate `t` to the mock's seat, `b`.
pub fn attend(world: &World, mock: &Mock, settings: &str, options: &[&str]) -> (Machine, Ran) {
    let here = mock.machine(world, settings);
    here.ok(&["init", "t", "a", "b", "Queue or cron?"]);
    here.ok(&["post", "t", "a", "A queue."]);
    let ran = here.run(&[&["attend", "t", "b", "--retry-after=0.01"], options].concat());
    (here, ran)
}

#[test]
fn each_api_streams_a_turn_with_its_own_key_schema_and_limit() {
    for (api, start, key_header) in [
        (Api::Chat, "/v1/chat/completions", "authorization: Bearer"),
        (Api::Anthropic, "/v1/messages", "x-api-key:"),
        (Api::OpenAi, "/v1/responses", "authorization: Bearer"),
        (
            Api::Google,
            "/v1beta/models/m:streamGenerateContent?alt=sse",
            "x-goog-api-key:",
        ),
    ] {
        let (world, mock) = (World::new(), Mock::start(api, [api.says(DECIDE)]));
        let (here, ran) = attend(&world, &mock, "max-tokens = 777\n", &[]);
        ran.exits(0);
        let block = &here.blocks("t")[1];
        assert_eq!(block["body"], "Crön, with a lock.");
        assert_eq!(
            ["agent", "model", "tokens-in", "tokens-cached", "tokens-out"]
                .map(|name| &block["attrs"][name]),
            [api.label(), "m", "1000", "600", "50"]
        );
        let ([head], [request]) = (&mock.heads()[..], &mock.requests()[..]) else {
            panic!("{api:?} was called more than once");
        };
        assert!(head.starts_with(&format!("POST {start} ")), "{head}");
        assert!(
            head.contains(&format!("{key_header} {KEY}\r\n")) && head.matches(KEY).count() == 1,
            "{head}"
        );
        assert!(
            api.schema(request)["properties"]["move"].is_object(),
            "{request}"
        );
        assert_eq!(api.output_limit(request), 777);
    }
}

#[test]
fn a_stream_that_breaks_is_never_signed_and_is_paid_for_twice_at_most() {
    let prose = "MOVE: decide\nCron, unless";
    for api in Api::ALL {
        let unfinished = api.unfinished(prose);
        let followed_by =
            |frame: &str| Answer::Stream([&unfinished[..], &[frame.to_owned()]].concat());
        let Answer::Stream(mut garbled) = api.says(prose) else {
            unreachable!()
        };
        garbled.insert(unfinished.len() - 1, "data: {\"cut\n\n".to_owned());
        for (answer, cause) in [
            (
                Answer::Stream(unfinished.clone()),
                "before the server said that it was whole",
            ),
            (
                Answer::Dropped(unfinished.clone()),
                "the connection was lost",
            ),
            (
                followed_by("data: [DONE]\n\n"),
                "before the server said that it was whole",
            ),
            (
                followed_by(
                    "event: error\ndata: {\"type\": \"error\", \"error\": {\"type\": \"overloaded_error\", \"message\": \"Overloaded\"}}\n\n",
                ),
                "Overloaded",
            ),
            (Answer::Stream(garbled), "one of its pieces was not JSON"),
        ] {
            let (world, mock) = (World::new(), Mock::start(api, [answer]));
            let (here, ran) = attend(&world, &mock, "", &[]);
            ran.exits(5).says(cause);
            assert_eq!(here.each("t", "type"), ["msg", "note"], "{api:?}: {cause}");
            assert_eq!(mock.requests().len(), 2, "{api:?}: {cause}");
            assert_eq!(here.json(&["list"])[0]["calls"], 2, "{api:?}: {cause}");
        }
    }
}

#[test]
fn a_reply_at_the_output_limit_is_not_signed_and_the_setting_is_named() {
    for api in Api::ALL {
        let cut = Answer::Stream(api.frames(&api.events(DECIDE, false)));
        let (world, mock) = (World::new(), Mock::start(api, [cut]));
        let (here, ran) = attend(&world, &mock, "", &[]);
        ran.exits(5)
            .says("cut off by the output limit")
            .says("`max-tokens`");
        assert_eq!(here.each("t", "type"), ["msg", "note"]);
        assert_eq!(here.json(&["list"])[0]["tokens_out"], 100);
    }
}

#[test]
fn the_time_limit_is_on_silence_and_a_reply_cannot_go_on_for_ever() {
    let api = Api::Chat;
    let Answer::Stream(frames) = api.says(DECIDE) else {
        unreachable!()
    };
    let lively = [vec![": still here\n\n".to_owned(); 60], frames.clone()].concat();
    let mock = Mock::start(api, [Answer::Slow(lively, Duration::from_millis(50))]);
    attend(&World::new(), &mock, "", &["--call-timeout=3"])
        .1
        .exits(0);

    let flood = api.unfinished(&"word ".repeat(20_000)).remove(0);
    let signs_of_life = Answer::Endless(": still here\n\n".to_owned(), Duration::from_millis(5));
    for (answer, timeout, cause) in [
        (
            Answer::Stalled(frames[..1].to_vec()),
            "1.5",
            "fell silent for 1.5 s",
        ),
        (signs_of_life, "0.5", "did not end within 5 s"),
        (
            Answer::Endless(flood, Duration::ZERO),
            "600",
            "stopped at the limit of 2 MiB",
        ),
    ] {
        let (world, mock) = (World::new(), Mock::start(api, [answer]));
        let (here, ran) = attend(&world, &mock, "", &["--call-timeout", timeout]);
        ran.exits(5).says(cause);
        assert_eq!(
            (here.each("t", "type").join(" "), mock.requests().len()),
            ("msg note".to_owned(), 1)
        );
    }
}

#[test]
fn what_a_server_does_not_take_is_left_out_from_then_on() {
    let refusal = |message: &str| error(400, json!({"error": {"message": message}}));
    let whole = |message: Value| {
        error(
            200,
            json!({"choices": [{"message": message, "finish_reason": "stop"}]}),
        )
    };
    let raw = json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": "{\"error\": {\"message\": \"Bad schema\"}}"}}});
    for (api, first, field) in [
        (
            Api::Chat,
            refusal(
                "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            ),
            "/max_tokens",
        ),
        (
            Api::Chat,
            refusal(
                "This model's maximum context length is 8192 tokens. However, you requested 32500 tokens (500 in the messages, 32000 in the completion).",
            ),
            "/max_tokens",
        ),
        (
            Api::Chat,
            error(
                413,
                json!({"error": {"message": "Request too large for model m on tokens per minute: Limit 8000, Requested 32979"}}),
            ),
            "/max_tokens",
        ),
        (
            Api::Chat,
            error(
                422,
                json!({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted", "input": "schema"}]}),
            ),
            "/stream_options",
        ),
        (
            Api::Chat,
            refusal("Request contains an invalid argument."),
            "/response_format",
        ),
        (
            Api::Chat,
            refusal("'type' must be a string"),
            "/response_format",
        ),
        (Api::Chat, error(200, raw), "/response_format"),
        (
            Api::Chat,
            whole(json!({"content": "", "reasoning_content": DECIDE})),
            "/response_format",
        ),
        (
            Api::Chat,
            whole(json!({"content": null})),
            "/response_format",
        ),
        (
            Api::Anthropic,
            refusal("'m' does not support output format."),
            "/output_config",
        ),
        (
            Api::OpenAi,
            refusal("prompt_cache_options is not supported on this model"),
            "/prompt_cache_options",
        ),
        (
            Api::OpenAi,
            refusal("Your organization must be verified to generate reasoning summaries."),
            "/reasoning",
        ),
        (
            Api::Google,
            refusal("Request contains an invalid argument."),
            "/generationConfig/responseJsonSchema",
        ),
    ] {
        let answers = [first, api.says(r#"{"move": "shrug"}"#), api.says(DECIDE)];
        let (world, mock) = (World::new(), Mock::start(api, answers));
        attend(&world, &mock, "", &[]).1.exits(0);
        let requests = mock.requests();
        let has_it: Vec<bool> = requests
            .iter()
            .map(|request| request.pointer(field).is_some())
            .collect();
        assert_eq!(has_it, [true, false, false], "{api:?} {field}");
        let names = |request: &Value| request.as_object().unwrap().len();
        assert!(
            names(&requests[1]) + 1 >= names(&requests[0]),
            "more than {field} was left out"
        );
    }
}

#[test]
fn what_was_left_out_in_vain_comes_back() {
    let api = Api::Chat;
    let no = error(400, json!({"error": {"message": "No."}}));
    let answers = [
        no.clone(),
        no,
        api.says(r#"{"move": "shrug"}"#),
        api.says(DECIDE),
    ];
    let mock = Mock::start(api, answers);
    attend(&World::new(), &mock, "", &[]).1.exits(0);
    let last = &mock.requests()[3];
    assert!(
        api.schema(last).is_object() && last["stream_options"].is_null(),
        "{last}"
    );
}

#[test]
fn a_remark_on_the_way_to_an_answer_is_no_answer() {
    let api = Api::OpenAi;
    let mut events = api.events("Let me look at the options first.", true);
    events[3]["response"]["output"][0]["phase"] = "commentary".into();
    let (world, mock) = (
        World::new(),
        Mock::start(api, [Answer::Stream(api.frames(&events))]),
    );
    let (here, ran) = attend(&world, &mock, "", &[]);
    ran.exits(5);
    assert_eq!(here.each("t", "type"), ["msg", "note"]);
}

#[test]
fn the_users_own_limit_is_never_left_out() {
    let refusal = error(
        400,
        json!({"error": {"message": "max_tokens: 99999 > 8192"}}),
    );
    let mock = Mock::start(Api::Anthropic, [refusal]);
    let (_, ran) = attend(&World::new(), &mock, "max-tokens = 99999\n", &[]);
    ran.exits(5).says("set a lower `max-tokens`");
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn a_providers_key_reaches_no_other_server_and_no_other_program() {
    let world = World::new();
    let post = r#"{"move": "post", "text": "A queue."}"#;
    let (anthropic, chat) = (
        Mock::start(Api::Anthropic, [Api::Anthropic.says(post)]),
        Mock::start(
            Api::Chat,
            [Api::Chat.says(r#"{"move": "post", "text": "Cron."}"#)],
        ),
    );
    let seen = world.path("seen");
    let tell = format!(
        "echo \"$0 ${{ANTHROPIC_API_KEY-none}} ${{SECOND_KEY-}}\" >> '{}'",
        text(&seen)
    );
    let program = scripted::seat(&world, "d", &[&format!("{tell}; echo Neither.")]);
    let git = which::which("git").unwrap();
    world.script("spy/git", &format!("{tell}; exec '{}' \"$@\"", text(&git)));
    let path = format!("{}:{}", text(&world.path("spy")), text(&world.path("bin")));
    let second = &(Api::OpenAi.agent("e", chat.port) + "key-env = \"SECOND_KEY\"\n");
    let here = anthropic
        .machine(&world, &(Api::Chat.agent("c", chat.port) + second))
        .with("SECOND_KEY", KEY)
        .with("DEBATE_API_KEY_B", "another-servers-key");
    here.ok(&["remote", text(&world.remote("remote.git"))]);
    here.with("PATH", &path)
        .run(&[
            "run",
            "Q?",
            "--mode=free",
            "--seat=b",
            "--seat=c",
            &program,
            "--seat=e",
            "--max-turns=3",
            "--publish",
        ])
        .exits(5)
        .says("the limit of 3 turns");
    let seen = std::fs::read_to_string(seen).unwrap();
    assert!(
        seen.contains("agents/d none") && seen.contains("git none") && !seen.contains(KEY),
        "{seen}"
    );
    assert!(anthropic.heads()[0].contains(KEY) && !anthropic.heads()[0].contains("another"));
    assert!(!chat.heads()[0].contains(KEY));
}

#[test]
fn a_missing_key_or_a_wrong_setting_is_refused_before_anything_starts() {
    let world = World::new();
    let here = world.machine("here");
    let run = |seat: &str| {
        here.run(&["run", "Q?", "--against=z", "--seat", seat])
            .exits(2)
    };
    run("a=anthropic:m").says("set ANTHROPIC_API_KEY");
    run("a=openai:m").says("set OPENAI_API_KEY");
    run("a=google:m").says("set GEMINI_API_KEY");
    run("a=api:https://x.openai.azure.com/openai/deployments/d?api-version=2024-10-21")
        .says("/openai/v1");
    for (settings, complaint) in [
        (
            "agent = \"claude\"\nbase-url = \"http://127.0.0.1:1\"",
            "`claude` takes no `base-url`",
        ),
        (
            "agent = \"claude\"\nmax-tokens = 5",
            "`claude` takes no `max-tokens`",
        ),
        ("agent = \"openai:m\"\nmax-tokens = 0", "nonzero"),
        (
            "agent = \"openai:m\"\nbase-url = \"http://me:hunter2@127.0.0.1:1\"",
            "no user, password",
        ),
    ] {
        world.write(
            "here/.config/debate/config.toml",
            format!("[agents.a]\n{settings}\n"),
        );
        assert!(
            !run("a")
                .says(complaint)
                .says("config.toml")
                .stderr
                .contains("hunter2")
        );
    }
    world.write("here/.config/debate/config.toml", "");
    here.git(&["init", "--quiet", "."]);
    for settings in [
        "[agents.a]\nagent = \"openai:m\"\nbase-url = \"http://127.0.0.1:1\"",
        "[panels.p]\nseats = [{name = \"a\", agent = \"claude\", base-url = \"http://127.0.0.1:1\"}]",
    ] {
        world.write("here/debate.toml", settings);
        run("claude").says("cannot run a program, pick a server");
    }
    assert!(!here.store().join("repo.git").exists());
}

#[test]
fn a_socks_proxy_is_used_and_one_that_cannot_be_read_is_not_bypassed() {
    use std::io::Read;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5h://{}", listener.local_addr().unwrap());
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let attend = [
        "attend",
        "t",
        "a",
        "--agent=api:https://models.invalid/api",
        "--model=m",
        "--retries=0",
    ];
    let attending = here.with("ALL_PROXY", &proxy).start(&attend);
    let mut version = [0];
    listener
        .accept()
        .unwrap()
        .0
        .read_exact(&mut version)
        .unwrap();
    assert_eq!(version, [5]);
    attending.finish().exits(5);
    here.with("ALL_PROXY", "gopher://127.0.0.1:1")
        .run(&attend)
        .exits(2)
        .says("ALL_PROXY is not the address of a proxy");
}

#[test]
fn json_of_the_models_own_shape_is_told_what_shape_to_take() {
    let api = Api::Chat;
    let own = json!({"findings": [{"issue": "Overlap", "level": "high"}]});
    let post = json!({"move": "post", "points": [{"severity": "major", "title": "Overlap"}]});
    let (world, mock) = (
        World::new(),
        Mock::start(api, [own, post].map(|reply| api.says(&reply.to_string()))),
    );
    let here = mock.machine(&world, "");
    here.run(&[
        "run",
        "Q?",
        "--topic=t",
        "--seat=b",
        "--seat=a=cmd:cat",
        "--max-turns=1",
    ])
    .exits(5)
    .says("the limit of 1 turn");
    let again = api.prompt(&mock.requests()[1]);
    assert!(
        again.contains("JSON in a shape of its own") && !again.contains("takes Markdown"),
        "{again}"
    );
}

#[test]
fn doctor_asks_each_named_agent_for_its_model_and_pays_for_nothing() {
    let world = World::new();
    let mock = Mock::start(Api::Chat, [Api::Chat.says(DECIDE)]);
    let agent = |api: Api, name: &str| api.agent(name, mock.port);
    let settings = [
        agent(Api::Anthropic, "c"),
        agent(Api::Google, "d").replace(":m\"", ":mm\""),
        agent(Api::OpenAi, "e"),
        agent(Api::Chat, "f").replace("\"m\"", "\"mm\"") + "key-env = \"DEBATE_API_KEY_B\"\n",
        Api::Chat.agent("g", http::free_port()),
        "[agents.h]\nagent = \"openai:m\"\n[agents.i]\nagent = \"cmd:absent\"\n".to_owned(),
    ];
    let here = mock
        .machine(&world, &settings.concat())
        .with("ANTHROPIC_API_KEY", KEY)
        .with("GOOGLE_API_KEY", KEY);
    let report = here.ok(&["doctor"]);
    let named: Vec<&str> = report
        .lines()
        .skip_while(|line| !line.contains(" b is "))
        .collect();
    insta::with_settings!({
        filters => vec![(r"127\.0\.0\.1:\d+", "HOST"), (r" \(io: .*", "")],
        snapshot_path => "../snapshots",
        prepend_module_to_snapshot => false,
    }, {
        insta::assert_snapshot!("doctor_named_agents", named.join("\n"));
    });
    assert!(mock.requests().is_empty());
    assert!(
        here.ok(&["doctor", "--offline"])
            .contains("c was not checked")
    );
}
