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

    fn authorization(&self, request: &PullRequest) -> Result<String> {
        // Any origin that is not recognised passes for a Gitea, and anyone can put `gitea` in a host's name.
        if self.access.gitea_site.is_none() && self.access.kind != Some(ForgeKind::Gitea) {
            let site = &self.project.site;
            let why =
                format!("GITEA_TOKEN goes only to a site that you name, and {site} is not named");
            return Err(request
                .not_opened(self, &why)
                .hint(Remedy::NameForge(site.clone())));
        }
        let is_token = |token: &str| {
            !token.is_empty()
                && token
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        match &self.access.gitea_token {
            Some(token) if is_token(token) => Ok(format!("token {token}")),
            _ => Err(request.not_opened(self, "GITEA_TOKEN does not hold an access token")),
        }
    }
}

impl Forge for Gitea<'_> {
    fn compare_link(&self, request: &PullRequest) -> String {
        format!("{}/compare/{}", self.project.url(), request.range())
    }

    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String> {
        let (site, authorization) = (&self.project.site, self.authorization(request)?);
        let client = http::client(site, self.access.proxy.as_ref(), config.network_timeout);
        let pulls = format!("{site}/api/v1/repos/{}/pulls", self.project.name);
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
