//! Pushes a proposal, and opens its pull request on GitHub, GitLab or Gitea.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use super::decision_branch::DecisionBranch;
use crate::config::Config;
use crate::error::{Code, Error, Failure, Result};
use crate::store::replicator::url::{self, Address, percent_encoded};
use crate::store::repo::git::{self, Git};
use crate::system::http;
use crate::system::process::{Child, Output};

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
                    format!("--base={base}"),
                    format!("--head={branch}"),
                    format!("--body={description}"),
                ],
            ),
            ForgeKind::GitLab => (
                "glab",
                vec![
                    "mr".into(),
                    "create".into(),
                    "--yes".into(),
                    format!("--target-branch={base}"),
                    format!("--source-branch={branch}"),
                    format!("--description={description}"),
                ],
            ),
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
        let link = said.split_whitespace().find(|word| {
            word.starts_with("http")
                && (word.contains("/pull/") || word.contains("/merge_requests/"))
        });
        match link {
            Some(link) if output.succeeded() || said.contains("already exists") => {
                Ok(link.to_owned())
            }
            _ if said.contains("already exists") => Ok(self.compare_link(proposal)),
            _ => Err(self.failed(proposal, &format!("{program} said: {}", said.trim()))),
        }
    }

    fn open_on_gitea(
        &self,
        config: &Config,
        proposal: &DecisionBranch,
        access: &ForgeAccess,
    ) -> Result<String> {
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
            Failure::Remote,
            Code::Forge,
            format!(
                "{} is pushed, but no pull request was opened: {cause}",
                proposal.branch
            ),
        )
        .hint(format!("open it at {}", self.compare_link(proposal)))
    }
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
        Failure::Remote,
        Code::Remote,
        format!(
            "{} is made, but was not pushed: {}",
            proposal.branch,
            crate::store::replicator::remote::explanation(&output)
        ),
    )
    .hint(format!("try `git push origin {}`", proposal.branch)))
}
