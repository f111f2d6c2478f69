//! Stores and decision records as released versions made them. Every later version must open and verify them.

use std::fs;

use serde_json::Value;

use crate::support::{World, project_file, text, turn};

/// Whether `now` has all that `then` had. Later versions may add fields.
fn keeps(now: &Value, then: &Value) -> bool {
    match then {
        Value::Object(fields) => fields
            .iter()
            .all(|(name, value)| now.get(name).is_some_and(|now| keeps(now, value))),
        Value::Array(items) => now.as_array().is_some_and(|now| {
            now.len() == items.len() && now.iter().zip(items).all(|(now, then)| keeps(now, then))
        }),
        _ => now == then,
    }
}

#[test]
fn format_1_opens_verifies_and_goes_on() {
    for mode in ["free", "deliberate", "discuss"] {
        let world = World::new();
        let (here, fixture) = (world.machine("here"), |name: &str| {
            project_file(&format!("tests/fixtures/format-1/{mode}/{name}"))
        });
        fs::create_dir(here.store()).unwrap();
        here.with_real_path()
            .tool(
                "tar",
                &[
                    "-xzf",
                    text(&fixture("store.tar.gz")),
                    "-C",
                    text(&here.store()),
                ],
            )
            .exits(0);
        let then: Value =
            serde_json::from_slice(&fs::read(fixture("debate.json")).unwrap()).unwrap();
        let slug = then["slug"].as_str().unwrap();
        let now = here.json(&["show", slug]);
        assert!(now["mode"] == mode && keeps(&now, &then), "{now:#}");
        here.run(&["verify"]).exits(0).prints("valid");
        here.run(&["verify", "--record", text(&fixture("record.md"))])
            .exits(0)
            .prints("matches");
        here.ok(&["fork", slug, "later", "codex"]);
        assert_eq!(here.each("later", "body"), here.each(slug, "body"));

        // The fixtures hold no private key, so the history is cut back to before one seat had signed, and that seat writes.
        let blocks = then["blocks"].as_array().unwrap();
        let first_use = blocks
            .iter()
            .position(|block| block["trust"] == "first-use")
            .unwrap();
        let (commit, seat) = (
            &blocks[first_use]["commit"],
            blocks[first_use]["from"].as_str().unwrap(),
        );
        let parent = format!("{}~", commit.as_str().unwrap());
        here.in_repository()
            .git(&["update-ref", &format!("refs/heads/debate/{slug}"), &parent]);
        here.ok(&[
            "post",
            slug,
            seat,
            &turn("Cron.", "- [major] Runs overlap."),
        ]);
        let now = here.json(&["show", slug]);
        assert!(
            now["format"] == 1 && now["blocks"][first_use]["from"] == seat,
            "{now:#}"
        );
        assert!(keeps(
            &now["blocks"].as_array().unwrap()[..first_use].into(),
            &blocks[..first_use].into()
        ));
        here.run(&["verify", slug]).exits(0).prints("valid");
    }
}

#[test]
fn format_2_opens_verifies_and_goes_on() {
    let world = World::new();
    let (here, folder) = (
        world.machine("here"),
        project_file("tests/fixtures/format-2"),
    );
    fs::create_dir(here.store()).unwrap();
    let (archive, store) = (folder.join("store.tar.gz"), here.store());
    here.with_real_path()
        .tool("tar", &["-xzf", text(&archive), "-C", text(&store)])
        .exits(0);
    let read = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
    };
    here.run(&["verify"]).exits(0).prints("valid");
    let project = crate::support::project::new(&here, &[]);
    project.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    let mut landed = Vec::new();
    for slug in [
        "scheduler",
        "two-hosts",
        "four-day-week",
        "lock-file",
        "logs",
    ] {
        let (now, then) = (here.json(&["show", slug]), read(&format!("{slug}.json")));
        assert!(keeps(&now, &then), "{now:#}");
        let record = folder.join(format!("{slug}.md"));
        here.run(&["verify", "--record", text(&record)])
            .exits(0)
            .prints("matches");
        landed.push((crate::support::deciding::land(&project, slug), record));
    }
    // The check leaves layout out, and the linter that `.ci/run` has for these files does not.
    for (written, record) in landed {
        let written = fs::read_to_string(written).unwrap();
        // The release wrote no link to another record at the end of the Notes.
        let before_links = written.split("\nSupersede").next().unwrap();
        assert_eq!(before_links, fs::read_to_string(record).unwrap());
    }
    let (now, mut then) = (
        project.json(&["decisions", "--all"]),
        read("decisions.json"),
    );
    for then in then.as_array_mut().unwrap() {
        // They are merged, so they wait for nobody.
        then["awaited"] = Value::Array(Vec::new());
        assert!(
            now.as_array().unwrap().iter().any(|now| keeps(now, then)),
            "{then:#}\n{now:#}"
        );
    }

    // The fixtures hold no private key. This debate waits for a seat that has not signed yet.
    let agreeing = r#"{"move": "post", "replies": [{"point": "1.1", "verdict": "agree"}]}"#;
    here.ok(&["speak", "unfinished", "newcomer", agreeing]);
    assert_eq!(here.statuses("unfinished"), "1.1 agreed");
    here.run(&["verify", "unfinished"]).exits(0).prints("valid");
}

#[test]
fn a_branch_that_holds_a_format_1_record_is_revised_in_place() {
    let world = World::new();
    let here = crate::support::project::new(&world.machine("here"), &[]);
    let folder = project_file("tests/fixtures/format-1/deliberate");
    fs::create_dir(here.store()).unwrap();
    let (archive, store) = (folder.join("store.tar.gz"), here.store());
    here.with_real_path()
        .tool("tar", &["-xzf", text(&archive), "-C", text(&store)])
        .exits(0);
    let slug = here.json(&["decisions"])[0]["slug"]
        .as_str()
        .unwrap()
        .to_owned();
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    here.git(&["switch", "--quiet", "-c", &format!("decision/{slug}")]);
    let name = format!("docs/decisions/2020-01-01-{slug}.md");
    crate::support::project::write(&here, &name, fs::read(folder.join("record.md")).unwrap());
    crate::support::project::commit(&here, "Decide");
    here.git(&["switch", "--quiet", "main"]);
    let file = crate::support::deciding::land(&here, &slug);
    assert_eq!(file, here.dir.join(name));
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("debate-record: 2")
    );
    here.run(&["verify", "--record", text(&file)])
        .exits(0)
        .prints("matches");
}

#[test]
fn a_store_in_format_3_opens_with_the_same_findings() {
    let world = World::new();
    let (here, folder) = (
        world.machine("here"),
        project_file("tests/fixtures/format-3"),
    );
    fs::create_dir(here.store()).unwrap();
    let (archive, store) = (folder.join("store.tar.gz"), here.store());
    here.with_real_path()
        .tool("tar", &["-xzf", text(&archive), "-C", text(&store)])
        .exits(0);
    here.run(&["verify"]).exits(0).prints("valid");
    for slug in ["upload", "unfinished", "proved", "plan"] {
        for (command, ending) in [("show", "json"), ("points", "points.json")] {
            let then: Value =
                serde_json::from_slice(&fs::read(folder.join(format!("{slug}.{ending}"))).unwrap())
                    .unwrap();
            let now = here.json(&[command, slug]);
            assert!(keeps(&now, &then), "{now:#}");
        }
    }
    assert_eq!(
        here.statuses("upload"),
        "3.1 fixed, 3.2 agreed, 4.1 merged, 4.2 withdrawn, 4.3 dismissed"
    );
    assert_eq!(here.statuses("unfinished"), "4.1 open, 5.1 noted");
    assert_eq!(
        here.ok(&["export", "plan", "--format=draft"]),
        "# Exports\n\nRun them from cron, under a lock.\n"
    );
    assert_eq!(here.json(&["doc", "plan"])["bill"]["calls"], 6);
    here.run(&["doc", "upload", "--fail-on=major"])
        .exits(6)
        .says("3.2 (major, agreed), 4.2 (major, disputed)");
    here.run(&["doc", "proved", "--fail-on=major"])
        .exits(6)
        .says("1 finding at major or above: 3.1 (major, disputed)");
    for view in [
        "doc",
        "points",
        "export --format=html",
        "export --format=sarif",
    ] {
        here.run(&Vec::from_iter(view.split(' ').chain(["proved"])))
            .exits(0)
            .prints("Shown on 1 machine.")
            .prints("The base does not have it.")
            .prints("Not shown on 1 machine.");
    }
}
