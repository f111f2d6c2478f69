//! Real output against the schemas that `debate schema` prints.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Machine, World, eventually};

/// Each schema's name, and a command that prints it. They run in this order, in a project with a remote.
const COMMANDS: &str = r#"
setup setup
remote remote
config-key config user ann
config config
started init t a b Why? --mode=deliberate --rounds=2
written speak t a '{"move":"post","position":"A queue.","points":[{"severity":"major","title":"Overlap"}]}'
written-prompt speak t b --wait --timeout=0.01 '{"move":"post","replies":[{"point":"1.1","verdict":"dispute","note":"No."}]}'
prompt prompt t a
turn turn t a
written ask t a --points
written steer t Hurry.
inbox inbox
written resolve t --side 1.1=a
written speak t a '{"move":"decide","summary":{"decision":"A queue."}}'
written review t --as ann --approve
debate show t
debate wait t a
attended attend t a --agent cmd:cat
status status t
path path t
points points t
doc doc t
review review t
export export t
sarif export t --format=sarif
activity log
list list
decisions decisions
latest latest
search search queue
propose propose t
import-dry-run import ../log.md --dry-run
sync sync
sync-topic sync t
sync-withdraw sync t --withdraw
verify verify
repair repair t
archive archive t
started init gone a b --local
forget forget gone --yes
doctor doctor
key key show a
trust-add trust add a ../.config/debate/keys/a.pub
trust-list trust list
trust-remove trust remove a
hooks-install hooks install
hooks-uninstall hooks uninstall
hooks-show hooks show pre-push
skill skill install
text man
man-dir man --dir pages
help --help
schemas schema
schema schema doc
error speak t a '{"move":"post","colour":1}'
"#;

fn fits(here: &Machine, name: &str, value: &Value) -> Result<(), String> {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler
        .add_resource("urn:schema", here.json(&["schema", name]))
        .unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas
        .validate(value, schema)
        .map_err(|fault| format!("{name}: {fault:#}\n{value}"))
}

#[test]
fn every_output_fits_its_schema() {
    let world = World::new();
    let here = world.machine("here");
    here.git(&[
        "clone",
        "--quiet",
        crate::support::text(&world.remote("remote.git")),
        "project",
    ]);
    let here = here.at(&here.home.join("project"));
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    world.write(
        "here/.config/debate/keys/a.pub",
        here.ok(&["key", "show", "a"]),
    );
    world.write("here/log.md", "## Round 1 — a\nCron.\n## Decision\nCron.");
    let mut printed = Vec::new();
    for (name, command) in COMMANDS.lines().filter_map(|line| line.split_once(' ')) {
        let words = shlex::split(command).unwrap();
        let value = here.json(&words.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(
            value.as_array().is_none_or(|items| !items.is_empty()),
            "{command} prints nothing to check"
        );
        printed.push((name, value));
    }
    let value_of = |wanted| {
        printed
            .iter()
            .find(|(name, _)| *name == wanted)
            .unwrap()
            .1
            .clone()
    };
    let (file, item, listed) = (
        value_of("propose")["file"].take(),
        value_of("inbox")[0].take(),
        value_of("schemas"),
    );
    here.git(&["merge", "--quiet", "decision/t"]);
    printed.push((
        "verify-record",
        here.json(&["verify", "--record", file.as_str().unwrap()]),
    ));
    printed.push(("inbox-item", item));
    let server = here.start(&["serve", "--json"]);
    eventually("the server printed its address", || {
        server.stdout().ends_with('\n')
    });
    printed.push(("serve", serde_json::from_str(&server.stdout()).unwrap()));
    here.ok(&["init", "u", "a", "b"]);
    let listener = here.start(&["listen", "a", "--agent", "cmd:cat", "--json"]);
    eventually("the listener reported", || {
        listener.stdout().ends_with('\n')
    });
    printed.push((
        "listen-event",
        serde_json::from_str(&listener.stdout()).unwrap(),
    ));

    for (name, value) in &printed {
        fits(&here, name, value).unwrap_or_else(|fault| panic!("{fault}"));
        let stranger = if value.is_array() {
            serde_json::json!([{}])
        } else {
            serde_json::json!({})
        };
        assert!(
            *name == "schema" || fits(&here, name, &stranger).is_err(),
            "{name} requires nothing"
        );
    }
    let listed: BTreeSet<&str> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        printed
            .iter()
            .map(|(name, _)| *name)
            .chain(["move"])
            .collect::<BTreeSet<_>>(),
        listed
    );
}
