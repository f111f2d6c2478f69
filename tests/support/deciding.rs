//! Debates that have reached a decision, and their records.

use std::path::PathBuf;

use serde_json::Value;

use super::Machine;

/// A free debate between `a` and `b`. `options` go to `init`.
#[track_caller]
pub fn decide(here: &Machine, topic: &str, decision: &str, options: &[&str]) {
    here.ok(&[&["init", topic, "a", "b"], options].concat());
    conclude(here, topic, decision);
}

#[track_caller]
pub fn conclude(here: &Machine, topic: &str, decision: &str) {
    here.ok(&["summarize", topic, "a", decision]);
    here.ok(&["accept", topic, "b"]);
}

/// The slugs in a command's JSON array, sorted, with spaces between.
#[track_caller]
pub fn slugs(here: &Machine, args: &[&str]) -> String {
    let rows = here.json(args);
    let slug = |row: &Value| row["slug"].as_str().unwrap().to_owned();
    let mut slugs: Vec<String> = rows.as_array().unwrap().iter().map(slug).collect();
    slugs.sort();
    slugs.join(" ")
}

/// Proposes the record, merges it, and returns its file.
#[track_caller]
pub fn land(project: &Machine, topic: &str) -> PathBuf {
    let proposal = project.run(&["propose", topic, "--json"]).exits(0).json();
    project.git(&["merge", "--quiet", &format!("decision/{topic}")]);
    project.dir.join(proposal["file"].as_str().unwrap())
}
