//! `export --format sarif`, against the published schema.

use std::fs;

use serde_json::{Value, json};

use crate::support::project::{self, cite, citing};
use crate::support::{World, project_file};

#[test]
fn the_export_fits_the_published_schema() {
    let published = fs::read(project_file("target/real/sarif/sarif-2.1.0-rtm.5.json"));
    let published = published.expect("tests/real/install installs the schema");
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    compiler
        .add_resource("urn:sarif", serde_json::from_slice(&published).unwrap())
        .unwrap();
    let schema = compiler.compile("urn:sarif", &mut schemas).unwrap();

    let world = World::new();
    let remote = world.remote("remote.git");
    let here = project::new(&world.sharing("here", &remote), &[]);
    let path = "né/a: b#1%.rs";
    project::write(&here, path, project::numbered_lines(9));
    project::commit(&here, "Start");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "--mode=code-review",
        "--source=HEAD",
        "--publish",
    ]);
    let export = || -> Value {
        let log = here.run(&["export", "t", "--format=sarif"]).exits(0).json();
        schemas
            .validate(&log, schema)
            .unwrap_or_else(|fault| panic!("{fault:#}\n{log}"));
        log
    };
    assert_eq!(export()["runs"][0]["results"], json!([]));

    let point = |severity: &str, cites: &[Value]| json!({"severity": severity, "title": "Wrong", "cites": cites, "proof": "exit 10"});
    let points = [
        point(
            "critical",
            &[
                cite(path, 1, "= 1;\nlet v2"),
                cite(path, 4, "v4"),
                cite(path, 5, "v5"),
            ],
        ),
        point("minor", &[cite(path, 99, "invented")]),
        point("suggestion", &[]),
    ];
    here.ok(&[
        "speak",
        "t",
        "a",
        &json!({"move": "post", "points": points}).to_string(),
        "--force",
    ]);
    // With no clone, nothing corrects these.
    let unchecked = citing(&[
        cite(path, 0, "v1"),
        cite("../x", 1, "v1"),
        json!({"path": "x", "quote": "v1"}),
    ]);
    let there = world.sharing("there", &remote);
    there.speak("b", unchecked).exits(0);
    here.run(&["turn", "t", "a"]).exits(1);
    there.run(&["turn", "t", "b"]).exits(1);
    let mut log = export();
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 4);
    log["runs"][0]["results"][0]["level"] = "critical".into();
    assert!(schemas.validate(&log, schema).is_err());
}
