//! Gitea, through its API.

use serde_json::{Value, json};
use ureq::http::Request;

use super::api::{Forge, ForgeAccess, ForgeKind, PostedComment, Pull, PullRequest};
use super::project::Project;
use super::rest::{Rest, RestReply};
use crate::config::Config;
use crate::error::{Remedy, Result};
use crate::review::diff::DiffLine;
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

    fn path(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.project.name)
    }

    fn require_token(&self, request: &PullRequest) -> Result<()> {
        if !self.is_named() {
            let site = &self.project.site;
            let why =
                format!("GITEA_TOKEN goes only to a site that you name, and {site} is not named");
            return Err(request
                .not_opened(self, &why)
                .hint(Remedy::NameForge(site.clone())));
        }
        self.token()
            .map(drop)
            .ok_or_else(|| request.not_opened(self, "GITEA_TOKEN does not hold an access token"))
    }
}

impl Rest for Gitea<'_> {
    fn name(&self) -> &'static str {
        "Gitea"
    }

    fn how_to_log_in(&self) -> String {
        let site = &self.project.site;
        match self.is_named() {
            true => "set GITEA_TOKEN to an access token".to_owned(),
            false => format!(
                "if that is your Gitea, set GITEA_URL={site} and GITEA_TOKEN; for a GitHub or GitLab of your own, set GH_HOST or GITLAB_HOST"
            ),
        }
    }

    fn send(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<RestReply, String> {
        let site = &self.project.site;
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{site}/api/v1/{path}"))
            .header("Content-Type", "application/json");
        if let Some(token) = self.token() {
            request = request.header("Authorization", token);
        }
        let no_reply =
            |cause: &dyn std::fmt::Display| format!("{site} gave no Gitea reply. {cause}");
        let request = request
            .body(body.map(Value::to_string).unwrap_or_default())
            .map_err(|error| no_reply(&error))?;
        let client = http::client(site, self.access.proxy.as_ref(), config.network_timeout);
        let mut response = client.run(request).map_err(|error| no_reply(&error))?;
        let bytes = response
            .body_mut()
            .read_to_vec()
            .map_err(|error| no_reply(&error))?;
        let headers = response
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        Ok(RestReply {
            status: response.status().as_u16(),
            headers: headers.collect(),
            json: serde_json::from_slice(&bytes).map_err(|error| no_reply(&error))?,
        })
    }
}

impl Forge for Gitea<'_> {
    fn url(&self, _: &Config) -> String {
        self.project.url()
    }

    fn pull(&self, config: &Config, number: u64) -> Result<Pull> {
        let (path, what) = (
            self.path(&format!("pulls/{number}")),
            format!("read pull request {number}"),
        );
        Ok(Pull::of(
            number,
            &self.call(config, "GET", &path, None, &what)?,
        ))
    }

    fn own_comments(&self, config: &Config, pull: &Pull) -> Result<Vec<PostedComment>> {
        let user = self.call(config, "GET", "user", None, "tell who is logged in")?;
        let own = |path: &str| -> Result<Vec<Value>> {
            let mut listed = self.list(config, &self.path(path), "read the comments")?;
            listed.retain(|member| member["user"]["id"] == user["id"]);
            Ok(listed)
        };
        let (number, mut comments) = (pull.number, Vec::new());
        comments.extend(
            own(&format!("issues/{number}/comments"))?
                .iter()
                .map(|comment| PostedComment::of(comment, false)),
        );
        // An inline comment is always part of a review.
        for review in own(&format!("pulls/{number}/reviews"))? {
            let inline = own(&format!("pulls/{number}/reviews/{}/comments", review["id"]))?;
            comments.extend(
                inline
                    .iter()
                    .map(|comment| PostedComment::of(comment, true)),
            );
        }
        Ok(comments)
    }

    fn add_comment(&self, config: &Config, pull: &Pull, body: &str) -> Result<()> {
        let path = self.path(&format!("issues/{}/comments", pull.number));
        self.post_comment(config, &path, body)
    }

    fn add_inline_comment(
        &self,
        config: &Config,
        pull: &Pull,
        place: &DiffLine,
        body: &str,
    ) -> Result<bool> {
        let comment = json!({"path": place.path, "new_position": place.line, "body": body});
        let review = json!({"event": "COMMENT", "commit_id": pull.head, "comments": [comment]});
        self.post_at_line(
            config,
            &self.path(&format!("pulls/{}/reviews", pull.number)),
            &review,
            422,
        )
    }

    fn edit_comment(
        &self,
        config: &Config,
        _: &Pull,
        comment: &PostedComment,
        body: &str,
    ) -> Result<()> {
        let path = self.path(&format!("issues/comments/{}", comment.id));
        self.rewrite_comment(config, "PATCH", &path, body)
    }

    fn compare_link(&self, request: &PullRequest) -> String {
        format!("{}/compare/{}", self.project.url(), request.range())
    }

    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>> {
        let path = self.path(&format!(
            "pulls/{}/{}",
            escaped_path(base),
            escaped_path(branch)
        ));
        self.token()?;
        let pull = self.send(config, "GET", &path, None).ok()?.json;
        let head = pull["head"]["sha"]
            .as_str()
            .filter(|_| pull["merged"] == true);
        Some(Vec::from_iter(head.map(str::to_owned)))
    }

    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String> {
        self.require_token(request)?;
        let pulls = self.path("pulls");
        let ask = |method, path: &str, body| {
            let reply = self.send(config, method, path, body);
            reply
                .map(|reply| reply.json)
                .map_err(|cause| request.not_opened(self, &cause))
        };
        let new = json!({"title": request.title, "head": request.branch, "base": request.base, "body": request.description});
        let mut reply = ask("POST", &pulls, Some(&new))?;
        let message = reply["message"].as_str().unwrap_or_default().to_owned();
        if message.contains("already exists") {
            let (base, branch) = (escaped_path(request.base), escaped_path(request.branch));
            reply = ask("GET", &format!("{pulls}/{base}/{branch}"), None)?;
        }
        let link = reply["html_url"].as_str().map(str::to_owned);
        link.ok_or_else(|| request.not_opened(self, &format!("Gitea said: {message}")))
    }
}
