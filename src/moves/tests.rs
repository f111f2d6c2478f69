use serde_json::{Value, json};

use super::{ReadMove, Secrets, schema};
use crate::protocol::Mode;

/// The paths of the faults that a move has by itself.
fn faults(mode: Mode, spoken: Value) -> Vec<String> {
    let read = ReadMove::of_value(spoken, Secrets::Refuse).unwrap();
    read.faults(mode, None, Vec::new())
        .into_iter()
        .map(|fault| fault.path)
        .collect()
}

#[test]
fn absent_null_and_empty_are_the_same() {
    let empty_summary =
        json!({"decision": "", "because": [""], "rejected": [{"option": "", "why": null}]});
    for nothing in [json!(null), json!(""), json!([]), json!({})] {
        let spoken = json!({"move": "Accept", "text": nothing, "position": nothing, "points": nothing, "replies": nothing, "summary": empty_summary, "seen": nothing});
        assert_eq!(
            faults(Mode::Deliberate, spoken.clone()),
            Vec::<String>::new()
        );
        assert!(
            ReadMove::of_value(spoken, Secrets::Refuse)
                .unwrap()
                .acts
                .is_empty()
        );
    }
}

#[test]
fn each_fault_has_its_path() {
    for (mode, spoken, paths) in [
        (Mode::Deliberate, json!({}), &["$.move"][..]),
        (Mode::Deliberate, json!({"move": "post"}), &["$.text"]),
        (
            Mode::Deliberate,
            json!({"move": "accept|object", "txet": "x"}),
            &["$.move", "$.txet"],
        ),
        (
            Mode::Deliberate,
            json!({"move": "summarize", "text": "x"}),
            &["$.summary.decision"],
        ),
        (
            Mode::Deliberate,
            json!({"move": "object", "text": "x", "position": "y"}),
            &["$.move", "$.position"],
        ),
        (
            Mode::Deliberate,
            json!({"move": "ask", "text": "x\0", "seen": -1}),
            &["$.text", "$.seen"],
        ),
        (
            Mode::Deliberate,
            json!({"move": "post", "replies": ["x", {"point": "one"}]}),
            &["$.replies[0]", "$.replies[1].verdict", "$.replies[1].point"],
        ),
        (
            Mode::Free,
            json!({"move": "post", "text": "x", "points": [{"title": "y"}]}),
            &["$.points"],
        ),
        (Mode::Free, json!({"move": "summarize", "text": "x"}), &[]),
    ] {
        assert_eq!(faults(mode, spoken.clone()), paths, "{spoken}");
    }
}

#[test]
fn json_that_could_mean_two_things_is_refused() {
    for (text, cause) in [
        (r#"{"move":"accept","move":"object"}"#, "given twice"),
        (r#"{"move":"accept"} {"move":"object"}"#, "follows it"),
        (r#"[{"move":"accept"}]"#, "one JSON object"),
        (r#"{"move":"post","text":"cut"#, "cut off"),
        (&format!(r#"{{"text":{}"#, "[".repeat(100_000)), "16 levels"),
    ] {
        assert!(
            ReadMove::parse(text, Secrets::Refuse)
                .unwrap_err()
                .message
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_secret_is_found_in_any_string() {
    let spoken = json!({"move": "post", "points": [{"title": "t", "fix": format!("use ghp_{}", "a1B2c3".repeat(6))}]});
    assert!(
        ReadMove::of_value(spoken.clone(), Secrets::Refuse)
            .unwrap_err()
            .message
            .starts_with("$.points[0].fix ")
    );
    assert!(
        ReadMove::of_value(spoken, Secrets::Redact)
            .unwrap()
            .acts
            .lines()
            .contains("use [redacted]")
    );
}

#[test]
fn every_object_in_the_schema_is_closed_and_complete() {
    fn check(node: &Value) {
        if let Some(properties) = node["properties"].as_object() {
            assert_eq!(
                node["required"],
                json!(properties.keys().collect::<Vec<_>>())
            );
            assert_eq!(node["additionalProperties"], false);
            properties.values().for_each(check);
        }
        node.get("items").into_iter().for_each(check);
        assert!(node.get("type").is_some(), "{node}");
    }
    Mode::ALL
        .map(Some)
        .into_iter()
        .chain([None])
        .for_each(|mode| check(&schema::strict(mode)));
    assert_eq!(
        schema::strict(Some(Mode::Free))["required"],
        json!(["move", "text"])
    );
}

#[test]
fn a_models_schema_has_proofs_only_where_they_would_be_run() {
    let has_proofs = |schema: &Value| {
        ["points", "replies"].map(|list| {
            let required = schema["properties"][list]["items"]["required"].as_array();
            required.unwrap().contains(&"proof".into())
        })
    };
    let mut schema = schema::for_a_model(Mode::CodeReview);
    assert_eq!(has_proofs(&schema), [false, false]);
    schema::allow_proofs(&mut schema);
    assert_eq!(has_proofs(&schema), [true, true]);
    let field = &schema["properties"]["points"]["items"]["properties"]["proof"];
    assert_eq!(field["type"], json!(["string", "null"]));
}
