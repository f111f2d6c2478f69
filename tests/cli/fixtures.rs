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
