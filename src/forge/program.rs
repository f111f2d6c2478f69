//! Reaches a forge through its own program, `gh` or `glab`.

use std::path::Path;

use serde_json::Value;

use super::project::host_of;
use super::rest::RestReply;
use crate::config::Config;
use crate::protocol::frozen::markdown::one_line;
use crate::store::repo::git;
use crate::system::process::{self, Child, Output};

fn run(
    config: &Config,
    directory: &Path,
    program: &str,
    args: &[&str],
    input: Vec<u8>,
) -> Result<Output, String> {
    let mut command = process::helper(program);
    git::forget_repository(command.args(args).current_dir(directory));
    let child = Child::start(&mut command, input, true)
        .map_err(|error| format!("{program} did not start: {error}"))?;
    Ok(child.finish(config.network_timeout))
}

/// One request through the program's `api` command, to the host of the project at `url`.
pub fn api(
    config: &Config,
    directory: &Path,
    program: &str,
    url: &str,
    request: (&str, &str, Option<&Value>),
) -> Result<RestReply, String> {
    let (method, path, body) = request;
    // Neither takes a port here. Their own settings have it.
    let host = host_of(url).split(':').next().unwrap_or_default();
    let (host, method) = (format!("--hostname={host}"), format!("--method={method}"));
    let mut args = vec!["api", &host, &method, "--include"];
    if body.is_some() {
        args.extend(["--header=Content-Type: application/json", "--input=-"]);
    }
    args.push(path);
    let input = body.map(|body| body.to_string().into_bytes());
    let output = run(config, directory, program, &args, input.unwrap_or_default())?;
    // Both print the status line and the headers, and then the body, even where they exit with a failure.
    let printed = output.stdout_text().replace("\r\n", "\n");
    let (head, body) = printed.split_once("\n\n").unwrap_or((&printed, ""));
    let mut lines = head.lines();
    let status = lines
        .next()
        .filter(|line| line.starts_with("HTTP/"))
        .and_then(|line| line.split(' ').nth(1)?.parse().ok());
    let headers = lines.filter_map(|line| line.split_once(':'));
    let status: u16 =
        status.ok_or_else(|| format!("{program} said: {}", one_line(&output.stderr_text())))?;
    let json = serde_json::Deserializer::from_str(body)
        .into_iter()
        .next()
        .and_then(Result::ok);
    // Half a list of comments must not pass for none.
    if json.is_none() && status < 300 {
        return Err(format!("{program} gave only part of a reply"));
    }
    Ok(RestReply {
        status,
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
            .collect(),
        json: json.unwrap_or_default(),
    })
}

/// One field of each object in the JSON list that the program prints.
pub fn list(
    config: &Config,
    directory: &Path,
    program: &str,
    args: &[&str],
    field: &str,
) -> Option<Vec<String>> {
    let output = run(config, directory, program, args, Vec::new()).ok()?;
    let listed: Vec<Value> = serde_json::from_slice(&output.stdout).ok()?;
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
    let output = run(config, directory, program, args, Vec::new())?;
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
