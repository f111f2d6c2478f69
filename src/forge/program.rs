//! Opens a pull request with a forge's own program, `gh` or `glab`.

use std::path::Path;
use std::process::Command;

use crate::config::Config;
use crate::store::repo::git;
use crate::system::process::Child;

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
    let mut command = Command::new(program);
    git::forget_repository(command.args(args).current_dir(directory));
    let child = Child::start(&mut command, Vec::new(), true)
        .map_err(|error| format!("{program} did not start: {error}"))?;
    let output = child.finish(config.network_timeout);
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
