//! Pushes a proposal, and opens its pull request on GitHub, GitLab or Gitea.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use crate::app::decisions::branch::DecisionBranch;
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::store::repo::git::{self, Git};
use crate::store::sync::git_errors;
use crate::store::sync::url::{self, Address, percent_encoded};
use crate::system::http;
use crate::system::process::{self, Child, Output};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
}

impl ForgeKind {
    pub const ALL: [ForgeKind; 3] = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea];

    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// What the user has said of the forge.
pub struct ForgeAccess {
    /// Where the host's name does not tell.
    pub kind: Option<ForgeKind>,
    pub gitea_site: Option<String>,
    pub gitea_token: Option<String>,
    pub proxy: Option<ureq::Proxy>,
}

/// The project's `origin`, as a site.
#[derive(Debug, PartialEq, Eq)]
pub struct Forge {
    kind: ForgeKind,
    /// `https://host`, with any path that the site itself lives under.
    site: String,
    /// `owner/name`.
    project: String,
}

impl Forge {
    /// `site` overrides the address that the origin's URL implies. `None` for an origin on a local path.
    pub fn of(origin: &str, kind: Option<ForgeKind>, site: Option<&str>) -> Option<Self> {
        let (implied, path) = match url::parse(origin) {
            Address::Web { scheme, host, path } => (format!("{scheme}://{host}"), path),
            Address::Ssh {
                destination, path, ..
            } => (format!("https://{}", destination.rsplit('@').next()?), path),
            Address::Local(_) | Address::Other => return None,
        };
        let named = ForgeKind::ALL
            .into_iter()
            .find(|kind| implied.contains(kind.word()));
        let kind = kind.or(named).unwrap_or(ForgeKind::Gitea);
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        // Only GitLab has nested groups; elsewhere a longer path is the site's own.
        let split = if kind == ForgeKind::GitLab {
            None
        } else {
            path.rmatch_indices('/').nth(1).map(|(at, _)| at)
        };
        let (implied, project) = split.map_or((implied.clone(), path), |at| {
            (format!("{implied}/{}", &path[..at]), &path[at + 1..])
        });
        let site = match site {
            Some(site) if kind == ForgeKind::Gitea => site.trim_end_matches('/').to_owned(),
            _ => implied,
        };
        Some(Self {
            kind,
            site,
            project: project.to_owned(),
        })
    }

    pub fn compare_link(&self, proposal: &DecisionBranch) -> String {
        let (base, branch) = (
            percent_encoded(&proposal.base),
            percent_encoded(&proposal.branch),
        );
        let separator = if self.kind == ForgeKind::GitLab {
            "/-"
        } else {
            ""
        };
        format!(
            "{}/{}{separator}/compare/{base}...{branch}",
            self.site, self.project
        )
    }

    /// Returns the pull request's address. One that is open already is fine.
    pub fn open_pull_request(
        &self,
        config: &Config,
        directory: &Path,
        proposal: &DecisionBranch,
        access: &ForgeAccess,
    ) -> Result<String> {
        let DecisionBranch {
            title,
            branch,
            base,
            description,
            ..
        } = proposal;
        let (program, args) = match self.kind {
            ForgeKind::Gitea => return self.open_on_gitea(config, proposal, access),
            ForgeKind::GitHub => (
                "gh",
                vec![
                    "pr".into(),
                    "create".into(),
                    format!("--repo={}", self.address(config, directory)),
                    format!("--base={base}"),
                    format!("--head={branch}"),
                    format!("--body={description}"),
                ],
            ),
            ForgeKind::GitLab => {
                let address = self.address(config, directory);
                let args = vec![
                    "mr".into(),
                    "create".into(),
                    "--yes".into(),
                    format!("--repo={address}"),
                    format!("--head={address}"),
                    format!("--target-branch={base}"),
                    format!("--source-branch={branch}"),
                    format!("--description={description}"),
                ];
                ("glab", args)
            }
        };
        let mut command = Command::new(program);
        git::forget_repository(
            command
                .args::<_, String>(args)
                .arg(format!("--title={title}"))
                .current_dir(directory),
        );
        let output = self.run(config, &mut command, Vec::new(), proposal)?;
        let said = format!("{}\n{}", output.stdout_text(), output.stderr_text());
        self.link_in(&said, output.succeeded(), proposal)
            .ok_or_else(|| self.failed(proposal, &format!("{program} said: {}", said.trim())))
    }

    /// The address of the pull request that `gh` or `glab` has opened, or has found open.
    fn link_in(&self, said: &str, succeeded: bool, proposal: &DecisionBranch) -> Option<String> {
        let words: Vec<&str> = said.split_whitespace().collect();
        // `glab` wraps its errors at any word.
        let exists = words.join(" ").to_lowercase().contains("already exists");
        if !succeeded && !exists {
            return None;
        }
        let is_link = |word: &&&str| {
            word.starts_with("http")
                && (word.contains("/pull/") || word.contains("/merge_requests/"))
        };
        if let Some(link) = words.iter().find(is_link) {
            return Some((*link).to_owned());
        }
        if !exists {
            return None;
        }
        // GitLab names the open one only by its number, as `!7`.
        let number = |word: &&str| {
            let digits = word
                .strip_prefix('!')?
                .trim_end_matches(|c: char| !c.is_ascii_digit());
            digits.parse::<u64>().ok()
        };
        Some(match words.iter().find_map(number) {
            Some(n) => format!("{}/{}/-/merge_requests/{n}", self.site, self.project),
            None => self.compare_link(proposal),
        })
    }

    /// The project for `gh` and `glab`, which in a fork would choose its parent.
    ///
    /// They see through `insteadOf` rules and SSH aliases only in a remote that they find themselves.
    fn address(&self, config: &Config, directory: &Path) -> String {
        let origin =
            Git::open(directory).and_then(|repo| repo.text(&["remote", "get-url", "origin"]));
        let origin = origin.unwrap_or_default();
        if let Address::Ssh {
            destination, path, ..
        } = url::parse(&origin)
            && let Some(host) = web_host(config, destination)
        {
            let path = path.trim_matches('/');
            return format!(
                "https://{host}/{}",
                path.strip_suffix(".git").unwrap_or(path)
            );
        }
        let expanded = Self::of(&origin, Some(self.kind), None);
        let Self { site, project, .. } = expanded.as_ref().unwrap_or(self);
        format!("{site}/{project}")
    }

    fn open_on_gitea(
        &self,
        config: &Config,
        proposal: &DecisionBranch,
        access: &ForgeAccess,
    ) -> Result<String> {
        // Any origin that is not recognised passes for a Gitea, and anyone can put `gitea` in a host's name.
        if access.gitea_site.is_none() && access.kind != Some(ForgeKind::Gitea) {
            let site = &self.site;
            let why =
                format!("GITEA_TOKEN goes only to a site that you name, and {site} is not named");
            return Err(self.failed(proposal, &why).flag_hint(format!(
                "or, if that is your Gitea, set GITEA_URL={site} or add `--forge gitea`; \
                 for another forge, add `--forge github` or `--forge gitlab`"
            )));
        }
        let token = access.gitea_token.as_deref().filter(|token| {
            !token.is_empty()
                && token
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        });
        let token = token
            .ok_or_else(|| self.failed(proposal, "GITEA_TOKEN does not hold an access token"))?;
        let client = http::client(&self.site, access.proxy.as_ref(), config.network_timeout);
        let pulls = format!("{}/api/v1/repos/{}/pulls", self.site, self.project);
        let authorization = format!("token {token}");
        let read = |sent: Result<Response<Body>, ureq::Error>| {
            let no_reply = |cause: String| {
                self.failed(
                    proposal,
                    &format!("{} gave no Gitea reply. {cause}", self.site),
                )
            };
            let bytes = sent.and_then(|mut response| response.body_mut().read_to_vec());
            let bytes = bytes.map_err(|error| no_reply(error.to_string()))?;
            serde_json::from_slice::<Value>(&bytes).map_err(|error| no_reply(error.to_string()))
        };
        let new = json!({"title": proposal.title, "head": proposal.branch, "base": proposal.base, "body": proposal.description});
        let request = client
            .post(&pulls)
            .header("Authorization", &authorization)
            .content_type("application/json");
        let reply = read(request.send(new.to_string()))?;
        let message = reply["message"].as_str().unwrap_or_default();
        let existing = message.contains("already exists").then(|| {
            let address = format!(
                "{pulls}/{}/{}",
                percent_encoded(&proposal.base),
                percent_encoded(&proposal.branch)
            );
            read(
                client
                    .get(address)
                    .header("Authorization", &authorization)
                    .call(),
            )
        });
        let link = existing.transpose()?.as_ref().unwrap_or(&reply)["html_url"]
            .as_str()
            .map(str::to_owned);
        link.ok_or_else(|| self.failed(proposal, &format!("Gitea said: {message}")))
    }

    fn run(
        &self,
        config: &Config,
        command: &mut Command,
        input: Vec<u8>,
        proposal: &DecisionBranch,
    ) -> Result<Output> {
        let child = Child::start(command, input, true);
        let child = child.map_err(|error| {
            self.failed(
                proposal,
                &format!("{} did not start: {error}", command.get_program().display()),
            )
        })?;
        Ok(child.finish(config.network_timeout))
    }

    fn failed(&self, proposal: &DecisionBranch, cause: &str) -> Error {
        Error::new(
            ErrorCategory::Remote,
            Code::Forge,
            format!(
                "{} is pushed, but no pull request was opened: {cause}",
                proposal.branch
            ),
        )
        .hint(format!("open it at {}", self.compare_link(proposal)))
    }
}

/// The site behind an SSH destination, which may be an alias. `ssh -G` only reads the user's settings.
fn web_host(config: &Config, destination: &str) -> Option<String> {
    let mut ssh = Command::new("ssh");
    let settings = process::run(ssh.args(["-G", "--", destination]), config.network_timeout);
    let settings = settings.ok()?.stdout_text();
    let host = settings
        .lines()
        .find_map(|line| line.strip_prefix("hostname "))?;
    // These serve SSH on port 443.
    let site = match host {
        "ssh.github.com" => "github.com",
        "altssh.gitlab.com" => "gitlab.com",
        other => other,
    };
    Some(site.to_owned())
}

pub fn origin(directory: &Path) -> Option<String> {
    Git::open(directory).ok()?.config("remote.origin.url")
}

/// An ordinary push from the project, with its own settings and hooks.
pub fn push(config: &Config, directory: &Path, proposal: &DecisionBranch) -> Result<()> {
    let mut git = Git::open(directory)?.command();
    git.args([
        "push",
        "--progress",
        "--no-follow-tags",
        "--",
        "origin",
        &format!("refs/heads/{0}:refs/heads/{0}", proposal.branch),
    ]);
    if !config.may_prompt {
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
    let output = Child::start(&mut git, Vec::new(), !config.may_prompt)
        .map_err(git::not_started)?
        .finish(config.network_timeout * 4);
    if output.succeeded() {
        return Ok(());
    }
    Err(Error::new(
        ErrorCategory::Remote,
        Code::Remote,
        format!(
            "{} is made, but was not pushed: {}",
            proposal.branch,
            git_errors::explanation(&output)
        ),
    )
    .hint(format!("try `git push origin {}`", proposal.branch)))
}
