//! `run --revise`: a debate that ends with its brief rewritten.

use serde_json::{Value, json};

use crate::support::deciding::land;
use crate::support::reviewing::{raises, seats, verdicts};
use crate::support::scripted::prompts;
use crate::support::{Machine, World, project, text};

const PLAN: &str =
    "# Exports\n\nRun them from cron.\n\n```sh\nexport --all\n```\n\nTell <b>nobody</b>.\n";
const DRAFT: &str = "# Exports\n\nRun them from cron, under a lock.\n\n```sh\nexport --all\n```\n\nTell <b>nobody</b>.\n";

fn summary(draft: Option<&str>) -> Value {
    let agreements = json!([{"point": "3.1", "what": "Take a lock."}]);
    json!({"move": "summarize", "summary": {"decision": "Add a lock.", "agreements": agreements, "draft": draft}})
}

/// Starts the debate `t` on `plan`, in which `a` raises 3.1, `b` agrees, and these moves follow.
fn run(
    world: &World,
    plan: &[u8],
    a_ends: &[Value],
    b_ends: &[Value],
    options: &[&str],
) -> (Machine, i32) {
    let post = json!({"move": "post", "position": "Lock it."});
    let point = json!({"severity": "major", "title": "Runs overlap"});
    let a = [&[raises(&[point]), post.clone()], a_ends].concat();
    let b = [&[post, verdicts("3.1=agree")], b_ends].concat();
    let (seats, plan) = (seats(world, [&a, &b]), world.write("plan.md", plan));
    let here = world.machine("here");
    let ran = here.run(
        &[
            &["run", "-F", text(&plan), "--topic=t", &seats[0], &seats[1]],
            options,
        ]
        .concat(),
    );
    (here, ran.code)
}

#[test]
fn the_seats_sign_the_very_text_and_every_view_shows_its_changes() {
    let world = World::new();
    let saved = format!("\u{feff}{}", PLAN.replace('\n', "\r\n"));
    let lossy = summary(Some("# Exports\n\nRun them from cron, under a lock."));
    let b = [
        json!({"move": "object", "text": "The command is gone."}),
        json!({"move": "accept"}),
    ];
    let (here, code) = run(
        &world,
        saved.as_bytes(),
        &[summary(None), lossy, summary(Some(DRAFT))],
        &b,
        &["--revise"],
    );
    assert_eq!(code, 0);
    assert!(prompts(&world, "a")[3].contains("a summary needs `draft`"));
    let reviews = &prompts(&world, "b")[2..];
    assert!(
        reviews[0].contains("\n-export --all\n") && reviews[1].contains(DRAFT),
        "{reviews:#?}"
    );

    assert_eq!(here.ok(&["export", "t", "--format=draft"]), DRAFT);
    assert_eq!(
        here.json(&["doc", "t"])["conclusion"]["summary"]["draft"],
        DRAFT.trim_end()
    );
    let changes = "````diff\n@@ -1,6 +1,6 @@\n # Exports\n \n-Run them from cron.\n+Run them from cron, under a lock.\n \n ```sh\n export --all\n````";
    here.run(&["doc", "t"]).exits(0).prints(changes);
    let page = here.ok(&["export", "t", "--format=html"]);
    assert!(page.contains(
        "<del>-Run them from cron.\n</del><ins>+Run them from cron, under a lock.\n</ins>"
    ));
    assert!(!page.contains("<b>"));
    assert_eq!(
        std::fs::read_to_string(world.path("plan.md")).unwrap(),
        saved
    );
    here.ok(&["verify", "t"]);

    let project = project::new(&here, &[]);
    project.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    let record = land(&project, "t");
    assert!(std::fs::read_to_string(&record).unwrap().contains(DRAFT));
    project.ok(&["verify", "--record", text(&record)]);
    here.run(&["run", "Improve it.", "--revise", "--attach", text(&record)])
        .exits(2)
        .says("-F FILE");
}

#[test]
fn no_conclusion_of_any_kind_lacks_the_draft_and_none_is_exported_unaccepted() {
    let world = World::new();
    let (here, code) = run(
        &world,
        PLAN.as_bytes(),
        &[summary(None)],
        &[],
        &["--revise"],
    );
    assert_eq!(code, 5);
    here.run(&[
        "summarize",
        "t",
        "a",
        "## Agreements\n\n### 3.1\n- What exactly: Take a lock.",
    ])
    .exits(2);
    assert!(!here.each("t", "type").contains(&"summary".to_owned()));
    here.speak("a", summary(Some(DRAFT))).exits(0);
    assert_eq!(here.run(&["export", "t", "--format=draft"]).stdout, "");
    here.speak(
        "b",
        json!({"move": "accept", "text": "The lock needs a timeout."}),
    )
    .exits(0);
    here.run(&["export", "t", "--format=draft"])
        .exits(0)
        .says("with 1 reservation");
}

#[test]
fn a_draft_is_optional_in_discuss_and_refused_elsewhere() {
    let accept = [json!({"move": "accept"})];
    let world = World::new();
    let (here, _) = run(
        &world,
        PLAN.as_bytes(),
        &[summary(None)],
        &accept,
        &["--mode=discuss"],
    );
    assert!(!prompts(&world, "a")[2].contains("draft"));
    here.run(&["export", "t", "--format=draft"])
        .exits(2)
        .says("--revise");
    here.run(&[
        "run",
        PLAN,
        "--topic=t",
        "--revise",
        "--seat=a=cmd:sh",
        "--seat=b=cmd:sh",
    ])
    .exits(2)
    .says("does not revise this text");
    here.run(&[
        "run",
        PLAN,
        "--revise",
        "--mode=deliberate",
        "--seat=a=cmd:sh",
    ])
    .exits(2)
    .says("leave out --mode");

    let world = World::new();
    let (here, _) = run(
        &world,
        PLAN.as_bytes(),
        &[summary(Some(DRAFT))],
        &accept,
        &["--mode=discuss"],
    );
    assert_eq!(here.ok(&["export", "t", "--format=draft"]), DRAFT);

    here.ok(&["init", "d", "a", "b", "Q?", "--mode=deliberate"]);
    let speak =
        |seat: &str, spoken: Value| here.feed(&["speak", "d", seat], spoken.to_string().as_bytes());
    for seat in ["a", "b", "a", "b"] {
        speak(
            seat,
            json!({"move": "post", "text": format!("Cron, says {seat}.")}),
        )
        .exits(0);
    }
    speak(
        "a",
        json!({"move": "summarize", "summary": {"decision": "Cron.", "draft": DRAFT}}),
    )
    .exits(2)
    .says("only a `discuss` debate");
}
