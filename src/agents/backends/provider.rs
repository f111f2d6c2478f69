//! What the providers' own APIs share: a model by its name, a usual address, and a usual variable for the key.

use super::backend::{Abilities, Backend, check_model};
use super::call::{AgentReply, Call, Route};
use super::dialect::{ApiDialect, RefusedExtras};
use super::error::{AgentError, AgentErrorKind};
use super::http::{Headers, Server};
use super::http_errors::ErrorResponse;
use crate::error::Result;
use crate::system::http::escaped_path;

pub struct Provider {
    pub site: &'static str,
    /// The path of the API on that site. A `base-url` may have it or not.
    pub version: &'static str,
    /// The first that is set counts.
    pub key_variables: &'static [&'static str],
    pub headers: Headers,
    pub efforts: &'static [&'static str],
    pub dialect: ApiDialect,
}

struct HostedModel {
    provider: &'static Provider,
    model: String,
    refused: RefusedExtras,
}

pub fn read(model: &str) -> Result<Vec<String>> {
    check_model(model).map(|()| vec![model.to_owned()])
}

impl Provider {
    pub fn build(&'static self, words: &[String]) -> Option<Box<dyn Backend>> {
        Some(Box::new(HostedModel {
            provider: self,
            model: words.first()?.clone(),
            refused: RefusedExtras::default(),
        }))
    }

    fn base(&self, route: &Route) -> Result<String, AgentError> {
        if route.key.is_none() && route.base_url.is_none() {
            let variable = route.key_variable.as_deref().unwrap_or_default();
            return Err(AgentError::new(
                AgentErrorKind::NotLoggedIn,
                &format!("{variable} is not set"),
            )
            .with_remedy(format!("set {variable} to your key for {}", self.site)));
        }
        let site = route.base_url.unwrap_or(self.site).trim_end_matches('/');
        let has_version = site.rsplit_once('/').is_some_and(|(before, last)| {
            let mut letters = last.chars();
            !before.ends_with('/')
                && letters.next() == Some('v')
                && letters.next().is_some_and(|c| c.is_ascii_digit())
        });
        Ok(if has_version {
            site.to_owned()
        } else {
            format!("{site}{}", self.version)
        })
    }
}

/// Where an API describes one model. Google's own lists put `models/` before each name.
pub fn model_path(model: &str) -> String {
    format!(
        "/models/{}",
        escaped_path(model.trim_start_matches("models/"))
    )
}

impl HostedModel {
    fn find_model(&self, route: &Route) -> Result<String, AgentError> {
        let base = self.provider.base(route)?;
        let server = Server::for_look_up(route, &base, self.provider.headers);
        let response = server.get(&model_path(&self.model))?;
        if !response.is_success() || !response.json().is_object() {
            return Err(ErrorResponse::of(&response).to_error(&server));
        }
        Ok(format!("{base} serves {}", self.model))
    }
}

impl Backend for HostedModel {
    fn abilities(&self) -> Abilities {
        Abilities {
            enforces_schema: true,
            takes_effort: true,
            takes_output_limit: true,
            takes_base_url: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let base = self.provider.base(&call.route)?;
        let server = Server::for_call(call, &base, self.provider.headers);
        self.provider
            .dialect
            .call(call, &self.model, &server, &self.refused)
    }

    fn look_up(&self, route: &Route, _: Option<&str>) -> Option<Result<String, AgentError>> {
        Some(self.find_model(route))
    }

    fn efforts(&self) -> &'static [&'static str] {
        self.provider.efforts
    }

    fn key_variables(&self) -> &'static [&'static str] {
        self.provider.key_variables
    }

    fn model(&self) -> Option<&str> {
        Some(&self.model)
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| "check the network, and the agent's `base-url` if it has one".to_owned())
    }
}
