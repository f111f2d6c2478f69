//! A project of the user's, in a repository of its own.

use std::fs;

use serde_json::{Value, json};

use super::{Machine, text};

/// An empty repository on `main`, and the machine as it is in there.
pub fn new(machine: &Machine, options: &[&str]) -> Machine {
    let directory = machine.home.join("project");
    let init = ["init", "--quiet", "--initial-branch=main", text(&directory)];
    machine.git(&[&init, options].concat());
    machine.at(&directory)
}

pub fn clone(machine: &Machine, origin: &Machine, options: &[&str]) -> Machine {
    let directory = machine.home.join("project");
    let url = format!("file://{}", text(&origin.dir));
    machine.git(&[&["clone", "--quiet", &url, text(&directory)], options].concat());
    machine.at(&directory)
}

pub fn write(project: &Machine, path: &str, content: impl AsRef<[u8]>) {
    let path = project.dir.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Commits all that is there, and returns the commit.
pub fn commit(project: &Machine, subject: &str) -> String {
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "-m", subject]);
    project.git(&["rev-parse", "HEAD"])
}

/// `let v1 = 1;` and so on, a line for each number.
pub fn numbered_lines(lines: usize) -> String {
    (1..=lines)
        .map(|n| format!("    let v{n} = {n};\n"))
        .collect()
}

pub fn cite(path: &str, line: usize, quote: &str) -> Value {
    json!({"path": path, "line": line, "quote": quote})
}

/// A post with one major point.
pub fn citing(cites: &[Value]) -> Value {
    json!({"move": "post", "points": [{"severity": "major", "title": "It is wrong", "cites": cites}]})
}

/// The line and the check of each citation in the points of the debate `t`.
pub fn checks(machine: &Machine) -> String {
    let points = machine.json(&["points", "t"])["points"].take();
    let points = points.as_array().unwrap().iter();
    let cites = points.flat_map(|point| point["cites"].as_array().unwrap());
    let told = cites.map(|cite| format!("{} {}", cite["line"], cite["check"].as_str().unwrap()));
    told.collect::<Vec<_>>().join(", ")
}
