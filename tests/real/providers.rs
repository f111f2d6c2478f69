//! The four HTTP APIs, held to the providers' own SDK types, and through the real LiteLLM gateway.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::providers::{Api, KEY, Mock, TOKENS_CACHED, error};
use crate::support::reviewing::{self, finding, nothing, raises, verdicts};
use crate::support::scripted::{says, seat};
use crate::support::{Running, World, http, project_file, require_isolation, text};

/// What is wrong with each of `values`, by the schema that `sdk_schemas.py` made of an SDK's type.
fn faults(api: Api, kind: &str, values: &[Value]) -> Vec<String> {
    let file = project_file(&format!(
        "target/real/sdk-schemas/{}-{kind}.json",
        api.label()
    ));
    let published = std::fs::read(file).expect("tests/real/install writes the schemas");
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("urn:sdk", serde_json::from_slice(&published).unwrap())
        .unwrap();
    let schema = compiler.compile("urn:sdk", &mut schemas).unwrap();
    let fault = |value| Some(format!("{:#}", schemas.validate(value, schema).err()?));
    values.iter().filter_map(fault).collect()
}

#[test]
fn every_request_and_every_mock_event_fits_the_providers_sdk() {
    for api in Api::ALL {
        let moves = [nothing(), verdicts("3.1=agree")].map(|spoken| api.says(&spoken.to_string()));
        // Each refusal takes one more optional part out of the request.
        let refusals = [
            "Use 'max_completion_tokens' instead.",
            "max_tokens is too large",
            "prompt_cache_key, cache_control, stream_options and include_thoughts are unknown",
            "No schema, no reasoning.summary and no prompt_cache_options",
        ];
        let refusals = refusals.map(|message| error(400, json!({"error": {"message": message}})));
        let unexplained = error(400, json!({"error": {"message": "No."}}));
        let mut requests = Vec::new();
        for (settings, answers, code) in [
            ("", moves.to_vec(), 0),
            ("effort = \"high\"\nmax-tokens = 900\n", moves.to_vec(), 0),
            ("", vec![refusals[0].clone()], 5),
            ("", refusals[1..].to_vec(), 5),
            ("", vec![unexplained], 5),
        ] {
            let (world, mock) = (World::new(), Mock::start(api, answers));
            let here = reviewing::branched(&mock.machine(&world, settings), &[]);
            let a = seat(
                &world,
                "a",
                &[&says(
                    &raises(&[finding("major", "Data is lost")]).to_string(),
                )],
            );
            here.run(&["run", &a, "--seat=b", "--diff"]).exits(code);
            requests.extend(mock.requests());
        }
        assert!(
            requests.len() >= 9,
            "{api:?} had {} requests",
            requests.len()
        );
        assert_eq!(faults(api, "request", &requests), [""; 0], "{api:?}");
        let events = [api.events("Cron.", true), api.events("Cr", false)].concat();
        assert_eq!(faults(api, "event", &events), [""; 0], "{api:?}");

        let mut misspelt = requests[0].clone();
        misspelt["max_token"] = 1.into();
        assert_eq!(faults(api, "request", &[misspelt]).len(), 1, "{api:?}");
    }
}

/// A gateway that serves `upstream`'s model as `m`, to whoever has `KEY`.
fn lite_llm(world: &World, upstream: &Mock) -> (Running, u16) {
    require_isolation();
    let base = format!("http://127.0.0.1:{}/v1", upstream.port);
    let model = json!({"model": "hosted_vllm/m", "api_base": base, "api_key": "upstream", "use_chat_completions_api": true});
    let settings = json!({
        "model_list": [{"model_name": "m", "litellm_params": model}],
        "general_settings": {"master_key": KEY},
        "router_settings": {"num_retries": 0},
    });
    // JSON is YAML too.
    let (settings, port) = (
        world.write("litellm.yaml", settings.to_string()),
        http::free_port(),
    );
    let arguments = [
        "--config",
        text(&settings),
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
    ];
    let machine = world
        .machine("gateway")
        .with("LITELLM_LOCAL_MODEL_COST_MAP", "True");
    let program = project_file("target/real/litellm/bin/litellm");
    let (gateway, started) = (
        Running::start(&mut machine.command(program, &arguments), b""),
        Instant::now(),
    );
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        let is_starting = gateway.is_running() && started.elapsed() < Duration::from_secs(600);
        assert!(is_starting, "{}{}", gateway.stdout(), gateway.stderr());
        std::thread::sleep(Duration::from_millis(200));
    }
    (gateway, port)
}

#[test]
fn four_seats_debate_through_litellm_each_in_another_api() {
    let post = |text: &str| json!({"move": "post", "text": text});
    let moves = [
        vec![post("A queue."), post("Cron."), post("Cron, with a lock.")],
        vec![json!({"move": "summarize", "text": "Use cron, with a lock."})],
        vec![json!({"move": "accept"}); 3],
    ];
    let answers = moves
        .concat()
        .into_iter()
        .map(|spoken| Api::Chat.says(&spoken.to_string()));
    let (world, upstream) = (World::new(), Mock::start(Api::Chat, answers));
    let (gateway, port) = lite_llm(&world, &upstream);
    let agent = |api: Api| api.agent(api.label(), port) + "key-env = \"GATEWAY_KEY\"\n";
    let unknown = agent(Api::Chat)
        .replace("agents.api", "agents.unknown")
        .replace("\"m\"", "\"absent\"");
    world.write(
        "here/.config/debate/config.toml",
        Api::ALL.map(agent).concat() + &unknown,
    );
    let here = world.machine("here").with("GATEWAY_KEY", KEY);
    here.run(&["doctor"])
        .prints("api is ready")
        .prints("does not list absent");

    let seats = Api::ALL.map(|api| format!("--seat={}", api.label()));
    let run = ["run", "Queue or cron?", "--topic=t", "--mode=free"];
    let ran = here.run(&[&run[..], &seats.each_ref().map(String::as_str)].concat());
    assert_eq!(ran.code, 0, "{}\n{}", ran.stderr, gateway.stderr());
    ran.prints("Use cron, with a lock.")
        .prints("7 calls")
        .prints("are the same model");
    here.ok(&["verify", "t"]);
    let requests = upstream.requests();
    assert!(requests.len() == 7 && requests.iter().all(|request| request["stream"] == true));
    assert!(
        requests
            .iter()
            .all(|request| Api::Chat.schema(request).is_object()),
        "{requests:#?}"
    );
    assert_eq!(
        here.blocks("t")[0]["attrs"]["tokens-cached"],
        TOKENS_CACHED.to_string()
    );

    here.run(&["run", "Q?", "--seat=unknown", "--against=z"])
        .exits(5)
        .says("does not know this model");
}
