//! Calls an agent through the library, with no debate around it, to see exactly what its backend gives.

use std::cell::RefCell;
use std::time::Duration;

use git_debate::agents::access::Access;
use git_debate::agents::backends::Agent;
use git_debate::agents::call::{Answer, Call};
use git_debate::agents::fault::{Choice, Fault, Trouble};
use git_debate::agents::reach::Reach;
use git_debate::agents::usage::Usage;
use serde_json::{Value, json};

/// In the shape of a move: strict, with nullable fields, and objects in a list.
pub fn schema() -> Value {
    let object = |properties: Value| {
        let names: Vec<&String> = properties.as_object().unwrap().keys().collect();
        json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
    };
    let point = object(json!({"title": {"type": "string"}, "why": {"type": ["string", "null"]}}));
    object(json!({
        "move": {"type": "string", "enum": ["post", "accept"]},
        "text": {"type": ["string", "null"]},
        "points": {"anyOf": [{"type": "array", "items": point}, {"type": "null"}]},
    }))
}

pub struct Direct {
    agent: Agent,
    pub model: Option<String>,
    pub schema: Option<Value>,
    pub session: Option<String>,
    pub streams: bool,
    pub access: Access,
    /// The user ends the call at its first sign of life.
    pub gives_up: bool,
    pub notices: RefCell<Vec<String>>,
}

impl Direct {
    pub fn new(agent: &str) -> Self {
        Self {
            agent: Agent::parse(agent).unwrap(),
            model: None,
            schema: Some(schema()),
            session: None,
            streams: false,
            access: Access::default(),
            gives_up: false,
            notices: RefCell::default(),
        }
    }

    pub fn with_model(agent: &str, model: &str) -> Self {
        Self { model: Some(model.to_owned()), ..Self::new(agent) }
    }

    /// A program inherits this process's environment and directory.
    pub fn call(&self, prompt: &str) -> Result<Answer, Fault> {
        let progress = |_: &str| match self.gives_up {
            true => Err(Fault::new(Trouble::Abandoned(Choice::Stop), "given up")),
            false => Ok(()),
        };
        let call = Call {
            seat: "b",
            model: self.model.as_deref(),
            effort: None,
            is_stand_in: false,
            access: &self.access,
            reach: &Reach::default(),
            prompt,
            schema: self.schema.as_ref(),
            session: self.session.as_deref(),
            dir: &std::env::current_dir().unwrap(),
            timeout: Duration::from_secs(600),
            streams: self.streams,
            progress: &progress,
            notice: &|text| self.notices.borrow_mut().push(text.to_owned()),
        };
        self.agent.call(&call, &mut Usage::default())
    }
}
