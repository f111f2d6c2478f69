//! Seats that think at once, and a seat that only listens.

use std::fs;
use std::time::Duration;

use crate::measure::{body, figure, medians, quietly, ratio, time, verdict};
use crate::scale::in_two_threads;
use crate::support::{DEBATE, World, procfs, text};

const ROUNDS: usize = 3;

pub fn at_once() {
    let world = World::new();
    let here = world.machine("here");
    let post = serde_json::json!({"move": "post", "position": "Cron.", "text": body(0)});
    // It goes by the moves that its prompt offers, and posts for as long as it may.
    let lines = format!(
        r#"prompt=$(cat); sleep 1
case $prompt in
*'{{"move":"accept"'*) echo '{{"move": "accept"}}' ;;
*'{{"move":"post"'*) cat {} ;;
*) echo '{{"move": "summarize", "summary": {{"decision": "Cron."}}}}' ;;
esac"#,
        text(&world.write("post", post.to_string()))
    );
    let agent = world.script("agent", &lines);
    for size in [4, 8] {
        let seats: Vec<String> = (0..size)
            .map(|seat| format!("--seat=s{seat}=cmd:{}", text(&agent)))
            .collect();
        let [whole, call] = medians(5, |run| {
            let (topic, rounds) = (format!("t{size}-{run}"), format!("--rounds={ROUNDS}"));
            let mut args = vec!["run", "Cron?", "--parallel", "--topic", &topic, &rounds];
            args.extend(seats.iter().map(String::as_str));
            let figures = [time(&here, DEBATE, &args), time(&here, text(&agent), &[])];
            assert_eq!(here.blocks(&topic).len(), (ROUNDS + 1) * size);
            figures
        });
        let work = format!("`run --parallel`, {size} seats and {ROUNDS} rounds");
        ratio(
            &work,
            whole,
            "five calls in a row",
            call * (ROUNDS + 2) as f64,
            1.15,
        );
    }
}

pub fn idle_listener() {
    const POLL: Duration = Duration::from_secs(1);
    const POLLS: u32 = 20;
    let world = World::new();
    let (here, remote, trace) = (
        world.machine("here"),
        world.path("remote.git"),
        world.path("trace"),
    );
    in_two_threads(1000, |index| {
        _ = time(
            &here,
            DEBATE,
            &["init", &format!("debate {index}"), "a", "b", &body(index)],
        )
    });
    here.git(&[
        "clone",
        "--quiet",
        "--bare",
        "--no-local",
        text(&here.in_repository().dir),
        text(&remote),
    ]);
    let server = world
        .sharing("server", &remote)
        .with("AGENT_DEBATE_INTERVAL", "1");
    server.trust("a", &here);
    server.ok(&["sync"]);
    let listen = ["listen", "b", "--agent", "cmd:cat"];
    let mut listener = quietly(
        &mut server
            .with("GIT_TRACE", text(&trace))
            .command(DEBATE, &listen),
    );
    let look = |after: Duration| {
        std::thread::sleep(after);
        let trace = fs::read_to_string(&trace).unwrap();
        let requests = trace.matches("built-in: git upload-pack").count();
        (requests, procfs::resident_megabytes(listener.id()))
    };
    let ((requests_before, early), (requests, late)) = (look(POLL * 5), look(POLL * POLLS));
    listener.kill().and_then(|()| listener.wait()).unwrap();
    assert!(requests > requests_before, "the listener made no request");
    // Jitter shortens a gap by up to a fifth.
    figure(
        "requests by an idle `listen` that polls each second, 1,000 debates",
        (requests - requests_before) as f64 / f64::from(POLLS),
        "a second",
        1.25,
    );
    println!(
        "| its memory after those polls | {late:.1} MB | before them | {early:.1} MB | {:.2} | under 1.1{} |",
        late / early,
        verdict(late / early < 1.1)
    );
}
