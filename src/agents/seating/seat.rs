//! Who sits in a seat.

use serde::{Deserialize, Serialize};

use crate::agents::backends::call::Route;
use crate::agents::backends::{Agent, check_model};
use crate::agents::sandbox::credentials::{Credentials, key_variable};
use crate::app::names::name_of;
use crate::error::{Error, Remedy, Result};
use crate::protocol::SeatName;
use crate::protocol::rule_error::quoted;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occupant {
    pub name: SeatName,
    pub agent: Agent,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The variable that holds its key, if not the one that the seat's name implies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_env: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// The program that this agent stands in for.
    pub stands_in_for: Option<String>,
}

impl Occupant {
    pub fn new(name: &str, agent: Agent) -> Self {
        Self {
            name: SeatName::new(name),
            agent,
            model: None,
            effort: None,
            key_env: None,
            base_url: None,
            max_tokens: None,
            stands_in_for: None,
        }
    }

    /// `NAME=AGENT`, or a program's name for both.
    pub fn parse(spec: &str) -> Result<Self> {
        let (name, agent) = spec.split_once('=').unwrap_or((spec, spec));
        // No name has a colon, so the whole of it is an agent.
        if name.contains(':') {
            let agent = Agent::parse(spec)?;
            return Err(Error::usage(format!(
                "a `{}:` agent needs a name for its seat",
                agent.label()
            ))
            .hint(Remedy::NameTheSeat(agent.form().to_string())));
        }
        let agent = Agent::parse(agent)?;
        Ok(Self::new(&name_of(name)?, agent))
    }

    pub fn set_model(&mut self, model: &str) -> Result<()> {
        check_model(model)?;
        self.model = Some(model.to_owned());
        Ok(())
    }

    pub fn set_effort(&mut self, effort: &str) -> Result<()> {
        let efforts = self.agent.backend().efforts();
        if !efforts.contains(&effort) {
            let message = format!(
                "{} is not an effort that {} takes",
                quoted(effort),
                self.name
            );
            return Err(Error::usage(message).hint(format!("use one of {}", efforts.join(", "))));
        }
        self.effort = Some(effort.to_owned());
        Ok(())
    }

    /// The model that is asked for. One that the agent names itself, as `ollama:MODEL` does, comes first.
    pub fn model(&self) -> Option<&str> {
        self.agent.backend().model().or(self.model.as_deref())
    }

    /// Where its key may be, the first choice first. A seat's own key is for its own server, so a stand-in gets none.
    pub fn key_variables(&self) -> Vec<String> {
        let usual = self.agent.backend().key_variables();
        match &self.key_env {
            Some(variable) => vec![variable.clone()],
            None if usual.is_empty() && self.stands_in_for.is_none() => {
                vec![key_variable(&self.name)]
            }
            None => usual.iter().map(|name| name.to_string()).collect(),
        }
    }

    pub fn route<'a>(&'a self, credentials: &'a Credentials) -> Route<'a> {
        let variables = self.key_variables();
        let is_set = |name: &&String| credentials.keys.contains_key(*name);
        let variable = variables.iter().find(is_set).or(variables.first());
        Route {
            base_url: self.base_url.as_deref(),
            key: variable.and_then(|name| credentials.keys.get(name)),
            key_variable: variable.cloned(),
            credentials,
        }
    }

    /// The seat's name, and who takes it.
    pub fn describe(&self) -> (String, String) {
        let stand_in = self
            .stands_in_for
            .as_ref()
            .map(|absent| format!("a stand-in for {absent}"));
        let model = self.model().map(str::to_owned);
        let parts = [
            Some(self.agent.label().to_owned()),
            model,
            self.effort.clone(),
            stand_in,
        ];
        (
            self.name.to_string(),
            parts.into_iter().flatten().collect::<Vec<_>>().join(", "),
        )
    }

    /// A stand-in takes over the seat's model only if it has none of its own.
    pub fn with_stand_in(&self, agent: Agent) -> Self {
        let model = if agent.abilities().needs_model {
            self.model.clone()
        } else {
            None
        };
        Self {
            model,
            stands_in_for: Some(self.agent.label().to_owned()),
            ..Self::new(&self.name, agent)
        }
    }
}
