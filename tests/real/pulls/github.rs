//! The real `gh`, against a server that checks each request with GitHub's published description of its API.

use std::fs;
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Value, json};

use super::{body_of, clone_behind_proxy, review, three_findings};
use crate::support::http::{self, Reply, Request};
use crate::support::reviewing::{calls, finding, nothing, raises, seats, verdicts};
use crate::support::{Machine, World, project_file};

static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| {
    let published = fs::read(project_file("target/real/github/api.github.com.json"));
    serde_json::from_slice(&published.expect("tests/real/install installs it")).unwrap()
});

/// The operation's id, or how the request departs from the description.
fn operation(method: &str, path: &str, query: &str, body: &Value) -> Result<&'static str, String> {
    let fits = |template: &str| {
        let mut parts = template.split('/').zip(path.split('/'));
        let is_number = |part: &str| part.parse::<u64>().is_ok();
        template.split('/').count() == path.split('/').count()
            && parts.all(|(wanted, part)| {
                wanted == part
                    || ["{owner}", "{repo}"].contains(&wanted)
                    || wanted.starts_with('{') && is_number(part)
            })
    };
    let paths = DESCRIPTION["paths"].as_object().unwrap().iter();
    let mut operations = paths.filter(|(template, _)| fits(template));
    let operation = operations
        .find_map(|(_, methods)| methods.get(method.to_lowercase()))
        .ok_or("no such operation")?;
    let parameters = operation["parameters"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|parameter| match parameter["$ref"].as_str() {
            Some(pointer) => DESCRIPTION.pointer(&pointer[1..]).unwrap(),
            None => parameter,
        });
    let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
    let mut asked = query
        .split('&')
        .filter_map(|pair| Some(pair.split_once('=')?.0));
    let mut fields = body
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str());
    let unknown = asked.find(|name| {
        parameters
            .clone()
            .all(|parameter| parameter["name"] != *name)
    });
    if let Some(name) = unknown.or(fields.find(|name| schema["properties"][name].is_null())) {
        return Err(format!("it has no {name}"));
    }
    if !schema.is_null() {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler.add_resource("urn:body", schema.clone()).unwrap();
        let index = compiler.compile("urn:body", &mut schemas).unwrap();
        schemas
            .validate(body, index)
            .map_err(|fault| format!("{fault:#}"))?;
    }
    Ok(operation["operationId"].as_str().unwrap())
}

#[derive(Default)]
struct GitHub {
    head: String,
    /// Those with a `path` are in the diff.
    comments: Vec<Value>,
    writes: usize,
    cuts_lists: bool,
    /// For the next new comments in the diff, the last first: the status and the headers that refuse one.
    refusals: Vec<(u16, &'static str)>,
}

impl GitHub {
    /// The token is a workflow's, which is no user and writes as a bot.
    fn respond(&mut self, request: &Request) -> Reply {
        let words: Vec<&str> = request.head.split(' ').collect();
        let target = words[1]
            .strip_prefix("http://api.github.localhost")
            .unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let reply = |status, headers: &str, json: Value| {
            (
                status,
                format!("Content-Type: application/json\r\n{headers}"),
                json.to_string(),
            )
        };
        let refuse = |status, headers, why: &str| reply(status, headers, json!({"message": why}));
        let operation = match operation(words[0], path, query, &body) {
            Ok(operation) => operation,
            Err(fault) => return refuse(400, "", &format!("{target}: {fault}")),
        };
        let is_inline = operation.starts_with("pulls/");
        if operation == "pulls/create-review-comment" {
            assert!(
                body["commit_id"] == self.head.as_str() && body["side"] == "RIGHT",
                "{body}"
            );
            match self.refusals.pop() {
                Some((status, headers)) => return refuse(status, headers, "Not now"),
                None if body["line"] == 22 => return refuse(422, "", "Validation Failed"),
                None => {}
            }
        }
        if body["body"]
            .as_str()
            .is_some_and(|words| words.chars().count() > 65_536)
        {
            return refuse(422, "", "Body is too long");
        }
        self.writes += usize::from(words[0] != "GET");
        match operation {
            "users/get-authenticated" => refuse(403, "", "Resource not accessible by integration"),
            "pulls/get" => {
                let base = json!({"ref": "main", "sha": "0".repeat(40)});
                reply(
                    200,
                    "",
                    json!({"state": "open", "title": "Drop", "body": null, "html_url": "http://github.localhost/o/r/pull/7", "base": base, "head": {"sha": self.head}}),
                )
            }
            "issues/list-comments" if self.cuts_lists => (200, String::new(), "[{".to_owned()),
            "issues/list-comments" | "pulls/list-review-comments" => {
                let page: usize = query.rsplit_once("page=").unwrap().1.parse().unwrap();
                let listed = self
                    .comments
                    .iter()
                    .filter(|comment| comment["path"].is_string() == is_inline);
                reply(
                    200,
                    "",
                    listed.skip((page - 1) * 100).take(100).cloned().collect(),
                )
            }
            "issues/create-comment" | "pulls/create-review-comment" => {
                body["id"] = self.comments.len().into();
                body["user"] = json!({"id": 1, "type": "Bot"});
                self.comments.push(body.clone());
                reply(201, "", body)
            }
            "issues/update-comment" | "pulls/update-review-comment" => {
                let comment =
                    &mut self.comments[path.rsplit('/').next().unwrap().parse::<usize>().unwrap()];
                assert_eq!(comment["path"].is_string(), is_inline);
                comment["body"] = body["body"].take();
                reply(200, "", comment.clone())
            }
            other => refuse(400, "", other),
        }
    }
}

fn start(world: &World) -> (Machine, Arc<Mutex<GitHub>>) {
    let github = Arc::new(Mutex::new(GitHub::default()));
    let served = Arc::clone(&github);
    let port = http::serve(move |request| served.lock().unwrap().respond(request));
    let (here, head) = clone_behind_proxy(world, "github.localhost", "refs/pull/7/head", port);
    github.lock().unwrap().head = head;
    (here.with("GH_TOKEN", "of-the-test"), github)
}

#[test]
fn the_check_refuses_what_the_description_lacks() {
    let comments = "/repos/o/r/pulls/7/comments";
    assert_eq!(
        operation("GET", comments, "page=2", &Value::Null),
        Ok("pulls/list-review-comments")
    );
    assert!(operation("GET", comments, "limit=2", &Value::Null).is_err());
    assert!(operation("PUT", comments, "", &Value::Null).is_err());
    assert!(operation("POST", comments, "", &json!({"body": "With no commit."})).is_err());
}

#[test]
fn a_post_gets_past_pages_rate_limits_a_failure_and_a_rejected_line() {
    const OTHERS: usize = 120;
    let world = World::new();
    let (here, github) = start(&world);
    let seats = seats(
        &world,
        [
            &[raises(&three_findings())],
            &[nothing(), verdicts("3.1=agree 3.2=agree 3.3=agree")],
        ],
    );
    review(&here.with("GH_TOKEN", ""), &seats, &["7"])
        .exits(3)
        .says("gh auth login");
    assert_eq!(calls(&world), 0);

    let copied = |id| json!({"id": id, "body": "<!-- debate: summary -->", "user": {"id": 2, "type": "User"}});
    github
        .lock()
        .unwrap()
        .comments
        .extend((0..OTHERS).map(copied));
    let spent = "X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 99999999999\r\n";
    github.lock().unwrap().refusals = vec![(403, "Retry-After: 1\r\n"), (403, spent), (502, "")];
    let post = || review(&here, &seats, &["7", "--post"]);
    post()
        .exits(3)
        .says("502")
        .says("the review is safe as r-pr-7");
    post().exits(3).says("too many requests");
    post().exits(6).says("asked again in 1 s");
    assert_eq!(calls(&world), 3);

    let (comments, writes) = github
        .lock()
        .map(|github| (github.comments.clone(), github.writes))
        .unwrap();
    assert_eq!(comments[..OTHERS], Vec::from_iter((0..OTHERS).map(copied)));
    let [summary, inline] = &comments[OTHERS..] else {
        panic!("{:?}", &comments[OTHERS..])
    };
    assert!(
        inline["path"] == "app.py" && inline["line"] == 21,
        "{inline}"
    );
    // The rejected one and the one outside the diff are there in full.
    assert_eq!(body_of(summary).matches("**Fix:**").count(), 2, "{summary}");
    post().exits(6);
    assert_eq!(github.lock().unwrap().writes, writes);

    here.ok(&[
        "resolve",
        "r-pr-7",
        "--as=ann",
        "--defer=3.1",
        "-m",
        "After the release.",
    ]);
    post().exits(6);
    let deferred = github.lock().unwrap().comments[OTHERS + 1].clone();
    assert!(
        body_of(&deferred).contains("by ann:** After the release."),
        "{deferred}"
    );
}

#[test]
fn another_review_replaces_the_comments_and_recalls_nothing() {
    let world = World::new();
    let (here, github) = start(&world);
    let finds = [raises(&[finding("major", "Data is lost")])];
    let agrees = [
        nothing(),
        verdicts("3.1=agree"),
        nothing(),
        verdicts("3.1=agree"),
    ];
    let seats = seats(&world, [&finds, &agrees]);
    let first = review(&here, &seats, &["7", "--post", "--context"]).exits(6);
    assert!(!first.stderr.contains("recalled"), "{}", first.stderr);
    for _ in 0..2 {
        review(&here, &seats, &["7", "--post", "--topic=again"]).exits(6);
    }
    let comments = github.lock().unwrap().comments.clone();
    let replaced = comments
        .iter()
        .map(|comment| body_of(comment).matches("**Replaced:**").count());
    assert_eq!(Vec::from_iter(replaced), [0, 1, 0]);

    github.lock().unwrap().cuts_lists = true;
    review(&here, &seats, &["7", "--post"])
        .exits(3)
        .says("only part of a reply");
    assert_eq!(github.lock().unwrap().comments, comments);
}

#[test]
fn a_comment_leads_with_its_proof_and_folds_the_script_as_inert_code() {
    let world = World::new();
    crate::proofs::proving(&world, "here");
    let (here, github) = start(&world);
    let mut lost = finding("major", "Data is lost");
    lost["proof"] =
        "printf '```\\n/merge\\n@team\\n'\ngrep -q drop app.py && exit 10\nexit 0".into();
    let seats = seats(
        &world,
        [&[raises(&[lost])], &[nothing(), verdicts("3.1=agree")]],
    );
    review(&here, &seats, &["7", "--post", "--prove"]).exits(6);
    let comments = github.lock().unwrap().comments.clone();
    let (summary, inline) = (body_of(&comments[0]), body_of(&comments[1]));
    let title = "**3.1 Major:** Data is lost _(shown on 1 machine)_";
    assert!(summary.contains(title), "{summary}");
    for part in [
        &format!("{title}\n\nThe base does not have it.\n"),
        "<summary>The proof</summary>\n\n````sh\nprintf",
        "````text\n```\n /merge\n@team\n````\n\n</details>",
    ] {
        assert!(inline.contains(part), "{inline}");
    }
}

#[test]
fn a_long_report_is_shortened_with_the_gravest_first() {
    let world = World::new();
    let (here, github) = start(&world);
    let long = |n: usize| {
        let mut long = finding(
            if n == 60 { "critical" } else { "minor" },
            &format!("Fault {n}"),
        );
        long["why"] = "@a ".repeat(600).into();
        long["cites"] = json!([]);
        long
    };
    let all_agreed = Vec::from_iter((1..=60).map(|n| format!("3.{n}=agree"))).join(" ");
    let seats = seats(
        &world,
        [
            &[raises(&Vec::from_iter((1..=60).map(long)))],
            &[nothing(), verdicts(&all_agreed)],
        ],
    );
    review(&here, &seats, &["7", "--post"]).exits(6);
    let comments = github.lock().unwrap().comments.clone();
    let summary = body_of(&comments[0]);
    assert!(
        comments.len() == 1 && summary.contains("**This is shortened:**"),
        "{summary}"
    );
    assert!(
        summary.contains("### Findings\n\n**3.60 Critical:** Fault 60"),
        "{summary}"
    );
}
