//! A pull request on a real Gitea.

use std::collections::VecDeque;
use std::fs;
use std::sync::Mutex;

use serde_json::{Value, json};
use yaml_rust2::YamlLoader;

use super::{LOUD, body_of, review, three_findings};
use crate::support::gitea::Gitea;
use crate::support::reviewing::{app, calls, nothing, raises, seats, verdicts};
use crate::support::{DEBATE, Machine, Ran, World, eventually, http, project, project_file, text};

const PROJECT: &str = "/repos/team/project";

fn clone(world: &World, gitea: &Gitea, name: &str) -> Machine {
    let machine = gitea.client(world, name, &gitea.token);
    machine.git(&[
        "clone",
        "--quiet",
        &format!("{}/team/project.git", gitea.site()),
        "project",
    ]);
    let here = machine.at(&machine.home.join("project"));
    here.with("GITEA_TOKEN", &gitea.token)
        .with("GITEA_URL", &gitea.site())
}

/// Pushes `base_files` to `main`, and opens pull request 1, which adds `drop()` as line 21 of `app.py`.
fn open_pull(world: &World, gitea: &Gitea, base_files: &[(&str, &str)]) -> Machine {
    gitea.repository("project");
    let author = clone(world, gitea, "author");
    project::write(&author, "app.py", app("", ""));
    for (path, content) in base_files {
        project::write(&author, path, content);
    }
    project::commit(&author, "Start");
    author.git(&["push", "--quiet"]);
    author.git(&["switch", "--quiet", "--create", "work"]);
    project::write(&author, "app.py", app("", "drop()\n"));
    project::commit(&author, "Drop");
    author.git(&["push", "--quiet", "origin", "work"]);
    let pull = json!({"title": "Drop the cache", "body": "It is not needed.", "head": "work", "base": "main"});
    gitea.api("POST", &format!("{PROJECT}/pulls"), &pull);
    author
}

/// Commits and pushes to the pull request, and returns the commit.
fn push(author: &Machine, subject: &str) -> String {
    let commit = project::commit(author, subject);
    author.git(&["push", "--quiet", "origin", "work"]);
    eventually("Gitea saw the push", || {
        author
            .git(&["ls-remote", "origin", "refs/pull/1/head"])
            .starts_with(&commit)
    });
    commit
}

/// The comments below the pull request, and those in its diff.
fn comments(gitea: &Gitea) -> (Vec<Value>, Vec<Value>) {
    let list = |path: &str| {
        gitea
            .api("GET", &format!("{PROJECT}/{path}"), &json!({}))
            .as_array()
            .unwrap()
            .clone()
    };
    let of_review = |review: Value| list(&format!("pulls/1/reviews/{}/comments", review["id"]));
    (
        list("issues/1/comments"),
        list("pulls/1/reviews")
            .into_iter()
            .flat_map(of_review)
            .collect(),
    )
}

/// The address of a model that makes these moves in order, and fails if it is called once more.
fn model(moves: Vec<Value>) -> String {
    let moves = Mutex::new(VecDeque::from(moves));
    let port = http::serve(move |request| {
        if !request.head.starts_with("POST") {
            return (404, String::new(), String::new());
        }
        let Some(spoken) = moves.lock().unwrap().pop_front() else {
            return (400, String::new(), "one call too many".to_owned());
        };
        let reply = json!({"choices": [{"finish_reason": "stop", "message": {"content": spoken.to_string()}}]});
        (
            200,
            "Content-Type: application/json\r\n".to_owned(),
            reply.to_string(),
        )
    });
    format!("http://127.0.0.1:{port}/v1")
}

/// Runs the steps of the shipped workflow, with `values` for its expressions, up to the last or the first that fails.
fn run_workflow(world: &World, runner: &Machine, values: &[(&str, &str)]) -> Ran {
    world.script("runner-bin/debate", &format!("exec '{DEBATE}' \"$@\""));
    world.script("runner-bin/gh", "");
    world.script("runner-bin/cargo", "");
    let path = format!(
        "{}:{}",
        text(&world.path("runner-bin")),
        text(&world.path("bin"))
    );
    let runner = runner
        .with("PATH", &path)
        .with("RUNNER_TEMP", text(&runner.home));
    let workflow = fs::read_to_string(project_file("docs/github/review-pull-request.yml")).unwrap();
    let job = &YamlLoader::load_from_str(&workflow).unwrap()[0]["jobs"]["review"];
    assert!(
        job["if"].is_badvalue(),
        "a skipped job would count as a pass"
    );
    let mut last = None;
    for step in job["steps"].as_vec().unwrap() {
        let Some(script) = step["run"].as_str() else {
            continue;
        };
        let machine = step["env"].as_hash().unwrap().iter().fold(
            runner.clone(),
            |machine, (name, expression)| {
                let given = values
                    .iter()
                    .find(|(name, _)| expression.as_str().unwrap().contains(name));
                machine.with(name.as_str().unwrap(), given.map_or("", |(_, value)| value))
            },
        );
        if last.insert(machine.tool("sh", &["-ec", script])).code != 0 {
            break;
        }
    }
    last.unwrap()
}

#[test]
fn the_workflow_takes_a_pull_request_through_a_fix_and_a_dismissal() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    let (keys, ann) = (world.machine("keys"), world.machine("ann"));
    let listed = [("first", &keys), ("second", &keys), ("ann", &ann)]
        .map(|(name, owner)| format!("{name} {}", owner.ok(&["key", "show", name])));
    let team = [
        ("debate.toml", "trust = \"signers\"\n"),
        ("signers", &listed.concat()),
    ];
    let author = open_pull(&world, &gitea, &team);
    let [first_key, second_key] =
        ["first", "second"].map(|name| fs::read_to_string(keys.key(name)).unwrap());
    let workflow = |runner: &str, moves: [Vec<Value>; 2]| {
        let [first, second] = moves.map(model);
        let values = [
            ("pull_request.number", "1"),
            ("vars.FIRST_URL", &first),
            ("vars.SECOND_URL", &second),
            ("_MODEL", "scripted"),
            ("secrets.FIRST_SIGNING_KEY", &first_key),
            ("secrets.SECOND_SIGNING_KEY", &second_key),
        ];
        let runner = clone(&world, &gitea, runner);
        let ran = run_workflow(&world, &runner, &values);
        assert_eq!(
            runner.git(&["status", "--porcelain", "--branch"]),
            "## main...origin/main"
        );
        ran
    };
    let of_a_fork = run_workflow(&world, &clone(&world, &gitea, "fork"), &[]);
    of_a_fork.exits(2).says("as for a fork");

    // This runner takes a sealed opening with it.
    workflow("runner-0", [vec![nothing()], vec![]])
        .exits(5)
        .says("`debate run --pr 1 --post");

    let second = vec![nothing(), verdicts("4.1=agree 4.2=dispute 4.3=agree")];
    let holds = json!({"move": "post", "text": "I hold to it."});
    workflow("runner-1", [vec![raises(&three_findings()), holds], second])
        .exits(6)
        .says("/team/project/pulls/1");
    let (below, inline) = comments(&gitea);
    let places: Vec<String> = inline
        .iter()
        .map(|comment| format!("{}:{}", comment["path"], comment["position"]))
        .collect();
    assert_eq!(places, ["\"app.py\":21", "\"app.py\":22"]);
    assert!(
        body_of(&inline[1]).contains("(disputed)")
            && body_of(&inline[1]).contains("It cannot happen.")
    );
    assert!(
        below.len() == 1 && body_of(&below[0]).contains("The end is odd"),
        "{below:?}"
    );
    assert!(
        body_of(&below[0]).contains("**first notes:** I hold to it."),
        "{below:?}"
    );
    let rendered = |words: &str| {
        let request = json!({"Text": words, "Mode": "comment", "Context": "/team/project"});
        gitea.send("POST", &format!("{PROJECT}/markup"), &request).1
    };
    assert_eq!(
        rendered(LOUD).matches("<a ").count(),
        2,
        "{}",
        rendered(LOUD)
    );
    for comment in below.iter().chain(&inline) {
        let html = rendered(body_of(comment));
        assert!(!html.contains("<a "), "{html}");
    }

    project::write(&author, "app.py", app("", "keep()\n"));
    let fix = push(&author, "Keep");
    let ann = clone(&world, &gitea, "ann");
    ann.ok(&["doc", "project-pr-1-2"]);
    ann.ok(&[
        "resolve",
        "project-pr-1-2",
        "--as=ann",
        "--dismiss=4.2",
        "-m",
        "It is retried.",
    ]);

    let after = || vec![verdicts("4.1=fixed 4.3=agree")];
    workflow("runner-2", [after(), after()])
        .exits(0)
        .says("revision 2");
    let (summaries, inline) = comments(&gitea);
    assert!(
        summaries.len() == 1 && summaries[0]["id"] == below[0]["id"],
        "{summaries:?}"
    );
    let summary = body_of(&summaries[0]);
    assert!(
        summary.contains(&fix[..12]) && !summary.contains("has not ended"),
        "{summary}"
    );
    assert!(
        !summary.contains("Not yet."),
        "that was said of the code before: {summary}"
    );
    let [fixed, dismissed] = &inline[..] else {
        panic!("{inline:?}")
    };
    assert!(
        body_of(fixed).contains("**Fixed** in revision 2."),
        "{fixed}"
    );
    assert!(
        body_of(dismissed).contains("by ann:** It is retried."),
        "{dismissed}"
    );

    workflow("runner-3", [vec![], vec![]]).exits(0);
    assert_eq!(comments(&gitea), (summaries, inline));

    // With no code left to show, the seats are still asked about the finding that stands.
    project::write(&author, "app.py", app("", ""));
    project::write(&author, "Cargo.lock", "version = 4\n");
    push(&author, "Take it back");
    let gone = || vec![verdicts("4.3=fixed")];
    workflow("runner-4", [gone(), gone()])
        .exits(0)
        .says("revision 3");
}

#[test]
fn what_would_stop_a_post_stops_the_review_before_any_call() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    open_pull(&world, &gitea, &[]);
    let (here, seats) = (
        clone(&world, &gitea, "here"),
        seats(&world, [&[nothing()], &[nothing()]]),
    );
    review(&here, &seats, &["9"])
        .exits(3)
        .says("404")
        .says("check the number");
    review(&here, &seats, &["soon"])
        .exits(2)
        .says("neither the number nor the address");
    review(
        &here,
        &seats,
        &[&format!("{}/other/project/pulls/1", gitea.site())],
    )
    .exits(2)
    .says("not one of this project's origin");
    review(&here.with("GITEA_TOKEN", ""), &seats, &["1"])
        .exits(3)
        .says("GITEA_TOKEN");
    let reader = gitea.token_for("read:user,read:repository,read:issue");
    review(&here.with("GITEA_TOKEN", &reader), &seats, &["1", "--post"])
        .exits(3)
        .says("write to its pull requests");
    let set = |state: &str| {
        gitea.api(
            "PATCH",
            &format!("{PROJECT}/pulls/1"),
            &json!({"state": state}),
        )
    };
    set("closed");
    review(&here, &seats, &["1"]).exits(2).says("is closed");
    assert_eq!(calls(&world), 0);

    set("open");
    review(
        &here,
        &seats,
        &[&format!("{}/team/project/pulls/1/files", gitea.site())],
    )
    .exits(0);
    let prompt = &crate::support::scripted::prompts(&world, "a")[0];
    assert!(
        ["Drop the cache", "It is not needed.", "+drop()"]
            .iter()
            .all(|part| prompt.contains(part)),
        "{prompt}"
    );
    assert_eq!(comments(&gitea), (vec![], vec![]));
}
