//! The real `glab`, against a stand-in for a GitLab whose host does not name it.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{body_of, clone_behind_proxy, review, three_findings};
use crate::support::reviewing::{nothing, raises, seats, verdicts};
use crate::support::{World, http};

const HOST: &str = "code.localhost";

#[test]
fn a_merge_request_gets_its_notes_and_they_are_kept_up_to_date() {
    let world = World::new();
    let state = Arc::new(Mutex::new((String::new(), Vec::<Value>::new())));
    let served = Arc::clone(&state);
    let port = http::serve(move |request| {
        let (head, notes) = &mut *served.lock().unwrap();
        let mut body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let words: Vec<&str> = request.head.split(' ').collect();
        let path = words[1]
            .replace(&format!("http://{HOST}/api/v4"), "")
            .replace("/projects/o%2Fr/merge_requests/", "");
        let json = match (words[0], path.as_str()) {
            ("GET", "/user") => json!({"id": 1}),
            ("GET", "7") => {
                let refs = json!({"base_sha": "base", "start_sha": "start", "head_sha": head});
                json!({"state": "opened", "title": "Drop", "target_branch": "main", "sha": head, "diff_refs": refs})
            }
            ("GET", "7/notes?per_page=100&page=1") => json!(notes),
            ("GET", "7/notes?per_page=100&page=2") => json!([]),
            ("POST", "7/notes" | "7/discussions") => {
                body["id"] = notes.len().into();
                body["author"] = json!({"id": 1});
                notes.push(body.clone());
                body
            }
            ("PUT", "7/notes/0" | "7/notes/1") => {
                notes[usize::from(path.ends_with('1'))]["body"] = body["body"].clone();
                body
            }
            _ => return (404, String::new(), json!({"message": path}).to_string()),
        };
        (
            200,
            "Content-Type: application/json\r\n".to_owned(),
            json.to_string(),
        )
    });
    let (here, head) = clone_behind_proxy(&world, HOST, "refs/merge-requests/7/head", port);
    state.lock().unwrap().0.clone_from(&head);
    let here = here
        .with("GLAB_SEND_TELEMETRY", "false")
        .with("GLAB_CHECK_UPDATE", "false")
        .with("GITLAB_TOKEN", "of-the-test");
    here.tool(
        "glab",
        &["config", "set", "api_protocol", "http", "--host", HOST],
    )
    .exits(0);
    let here = here.with("GITLAB_HOST", HOST);
    let seats = seats(
        &world,
        [
            &[raises(&three_findings())],
            &[nothing(), verdicts("3.1=agree 3.2=agree 3.3=agree")],
        ],
    );
    review(&here, &seats, &["!7", "--post"]).exits(6);
    here.ok(&[
        "resolve",
        "r-pr-7",
        "--as=ann",
        "--dismiss=3.1",
        "-m",
        "It is meant.",
    ]);
    review(&here, &seats, &["7", "--post"]).exits(6);

    let notes = state.lock().unwrap().1.clone();
    let [summary, added, unchanged] = &notes[..] else {
        panic!("{notes:?}")
    };
    assert!(
        body_of(summary).contains("The end is odd") && body_of(added).contains("It is meant."),
        "{notes:?}"
    );
    let mut position = json!({
        "position_type": "text", "base_sha": "base", "start_sha": "start", "head_sha": head,
        "old_path": "app.py", "new_path": "app.py", "new_line": 21,
    });
    assert_eq!(added["position"], position);
    (position["old_line"], position["new_line"]) = (21.into(), 22.into());
    assert_eq!(unchanged["position"], position);
}
