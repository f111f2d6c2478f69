//! Gitea, through its API.

use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use super::api::{Forge, ForgeAccess, ForgeKind, PullRequest};
use super::project::Project;
use crate::config::Config;
use crate::error::{Remedy, Result};
use crate::system::http::{self, escaped_path};

pub struct Gitea<'a> {
    project: Project,
    access: &'a ForgeAccess,
}

impl<'a> Gitea<'a> {
    pub fn new(mut project: Project, access: &'a ForgeAccess) -> Self {
        if let Some(site) = &access.gitea_site {
            project.site = site.trim_end_matches('/').to_owned();
        }
        Self { project, access }
    }

    /// Any origin that is not recognised passes for a Gitea, and anyone can put `gitea` in a host's name.
    fn is_named(&self) -> bool {
        self.access.gitea_site.is_some() || self.access.kind == Some(ForgeKind::Gitea)
    }

    /// The value of the header that carries the token.
    fn token(&self) -> Option<String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let token = self.access.gitea_token.as_ref()?;
        (self.is_named() && !token.is_empty() && token.chars().all(is_plain))
            .then(|| format!("token {token}"))
    }

    fn pulls(&self) -> String {
        format!(
            "{}/api/v1/repos/{}/pulls",
            self.project.site, self.project.name
        )
    }

    fn authorization(&self, request: &PullRequest) -> Result<String> {
        if !self.is_named() {
            let site = &self.project.site;
            let why =
                format!("GITEA_TOKEN goes only to a site that you name, and {site} is not named");
            return Err(request
                .not_opened(self, &why)
                .hint(Remedy::NameForge(site.clone())));
        }
        self.token()
            .ok_or_else(|| request.not_opened(self, "GITEA_TOKEN does not hold an access token"))
    }
}

impl Forge for Gitea<'_> {
    fn compare_link(&self, request: &PullRequest) -> String {
        format!("{}/compare/{}", self.project.url(), request.range())
    }

    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>> {
        let client = http::client(
            &self.project.site,
            self.access.proxy.as_ref(),
            config.network_timeout,
        );
        let asking = client.get(format!(
            "{}/{}/{}",
            self.pulls(),
            escaped_path(base),
            escaped_path(branch)
        ));
        let mut response = asking.header("Authorization", &self.token()?).call().ok()?;
        let pull: Value = serde_json::from_slice(&response.body_mut().read_to_vec().ok()?).ok()?;
        let head = pull["head"]["sha"]
            .as_str()
            .filter(|_| pull["merged"] == true);
        Some(Vec::from_iter(head.map(str::to_owned)))
    }

    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String> {
        let (site, authorization) = (&self.project.site, self.authorization(request)?);
        let client = http::client(site, self.access.proxy.as_ref(), config.network_timeout);
        let pulls = self.pulls();
        let read = |sent: Result<Response<Body>, ureq::Error>| {
            let no_reply = |cause: String| {
                request.not_opened(self, &format!("{site} gave no Gitea reply. {cause}"))
            };
            let bytes = sent.and_then(|mut response| response.body_mut().read_to_vec());
            let bytes = bytes.map_err(|error| no_reply(error.to_string()))?;
            serde_json::from_slice::<Value>(&bytes).map_err(|error| no_reply(error.to_string()))
        };
        let new = json!({"title": request.title, "head": request.branch, "base": request.base, "body": request.description});
        let posting = client
            .post(&pulls)
            .header("Authorization", &authorization)
            .content_type("application/json");
        let mut reply = read(posting.send(new.to_string()))?;
        let message = reply["message"].as_str().unwrap_or_default().to_owned();
        if message.contains("already exists") {
            let (base, branch) = (escaped_path(request.base), escaped_path(request.branch));
            let asking = client.get(format!("{pulls}/{base}/{branch}"));
            reply = read(asking.header("Authorization", &authorization).call())?;
        }
        let link = reply["html_url"].as_str().map(str::to_owned);
        link.ok_or_else(|| request.not_opened(self, &format!("Gitea said: {message}")))
    }
}
