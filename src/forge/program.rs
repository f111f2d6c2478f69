//! Reaches a forge through its own program, `gh` or `glab`.

use std::path::Path;
use std::process::Command;

use crate::config::Config;
use crate::store::repo::git;
use crate::system::process::{Child, Output};

fn run(config: &Config, directory: &Path, program: &str, args: &[&str]) -> Result<Output, String> {
    let mut command = Command::new(program);
    git::forget_repository(command.args(args).current_dir(directory));
    let child = Child::start(&mut command, Vec::new(), true)
        .map_err(|error| format!("{program} did not start: {error}"))?;
    Ok(child.finish(config.network_timeout))
}

/// One field of each object in the JSON list that the program prints.
pub fn list(
    config: &Config,
    directory: &Path,
    program: &str,
    args: &[&str],
    field: &str,
) -> Option<Vec<String>> {
    let output = run(config, directory, program, args).ok()?;
    let listed: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).ok()?;
    Some(
        listed
            .iter()
            .filter_map(|one| Some(one[field].as_str()?.to_owned()))
            .collect(),
    )
}

/// Returns the pull request's address, or the cause in words.
///
/// If there is one already and the program gives no link to it, `existing` makes one from all that it said.
pub fn open(
    config: &Config,
    directory: &Path,
    program: &str,
    args: &[&str],
    existing: impl FnOnce(&str) -> String,
) -> Result<String, String> {
    let output = run(config, directory, program, args)?;
    let said = format!("{}\n{}", output.stdout_text(), output.stderr_text());
    let words: Vec<&str> = said.split_whitespace().collect();
    // `glab` wraps its errors at any word.
    let exists = words.join(" ").to_lowercase().contains("already exists");
    let is_link = |word: &&&str| {
        word.starts_with("http") && (word.contains("/pull/") || word.contains("/merge_requests/"))
    };
    match words.iter().find(is_link) {
        Some(link) if exists || output.succeeded() => Ok((*link).to_owned()),
        None if exists => Ok(existing(&said)),
        _ => Err(format!("{program} said: {}", said.trim())),
    }
}
