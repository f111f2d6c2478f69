//! One turn in the protocol: a greeting, a new or resumed session, its settings, and the prompt.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ContentBlock, Implementation, InitializeRequest, LoadSessionRequest,
    NewSessionRequest, PromptRequest, PromptResponse, ResumeSessionRequest, SessionConfigKind,
    SessionConfigOption, SessionConfigOptionCategory as Category, SessionConfigSelect,
    SessionConfigSelectOptions, SessionConfigValueId, SessionId, SetSessionConfigOptionRequest,
    StopReason,
};
use agent_client_protocol::{ErrorCode, JsonRpcRequest, UntypedMessage};
use serde_json::json;

use super::connection::{Agent, fault_of};
use super::notifications::{Notifications};
use super::{truncation};
use crate::agents::backends::call::{Call};
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::backends::usage::{Usage};

/// How often a program that stops at a denial is told to go on.
const MOST_NUDGES: usize = 5;
const NUDGE: &str = "That was denied, as is anything that needs permission: this seat is read-only. \
                     Go on without it, and send your reply.";

struct Session<'a> {
    agent: &'a Agent,
    id: SessionId,
    settings: Vec<SessionConfigOption>,
}

/// Leaves the reply in `hearing`. Returns the session's id, if the program can resume it.
pub async fn take_turn(
    call: &Call<'_>,
    agent: &Agent,
    notifications: &Notifications,
) -> Result<Option<String>, AgentError> {
    let can = greet(agent).await?;
    let mut session = match call.session {
        Some(id) => Session::resume(call, agent, &can, SessionId::new(id)).await?,
        None => Session::start(call, agent).await?,
    };
    if let Some(model) = call.model {
        session.set_model(model).await?;
    }
    if let Some(effort) = call.effort
        && !session
            .set(Category::ThoughtLevel, "effort", effort)
            .await?
        && call.session.is_none()
    {
        let seat = call.seat;
        (call.notice)(&format!(
            "{seat}'s program has no setting for effort, so that has no effect"
        ));
    }
    notifications.add_usage(&Usage {
        model: session
            .setting(&Category::Model)
            .map(|(_, model)| model.current_value.to_string()),
        ..Usage::default()
    });
    let mut prompt = format!("{}{}", call.prompt, truncation::instruction(call));
    for _ in 0..=MOST_NUDGES {
        let denied_before = notifications.usage().denied.len();
        session.prompt(prompt, notifications).await?;
        // OpenCode ends its turn at a denial.
        if !notifications.reply().trim().is_empty() || notifications.usage().denied.len() == denied_before {
            break;
        }
        prompt = NUDGE.to_owned();
    }
    if notifications.reply().trim().is_empty() && notifications.has_reasoned() {
        return Err(AgentError::only_reasoning());
    }
    let can_resume = can.load_session || can.session_capabilities.resume.is_some();
    Ok(can_resume.then(|| session.id.to_string()))
}

async fn ask<R: JsonRpcRequest>(agent: &Agent, request: R) -> Result<R::Response, AgentError> {
    let answer = agent.send_request(request).block_task().await;
    answer.map_err(|error| fault_of(&error))
}

/// Offers it no files and no terminal.
async fn greet(agent: &Agent) -> Result<AgentCapabilities, AgentError> {
    let us = Implementation::new("debate", env!("CARGO_PKG_VERSION"));
    let greeting = InitializeRequest::new(ProtocolVersion::V1).client_info(us);
    Ok(ask(agent, greeting).await?.agent_capabilities)
}

impl<'a> Session<'a> {
    async fn start(call: &Call<'_>, agent: &'a Agent) -> Result<Self, AgentError> {
        let started = ask(agent, NewSessionRequest::new(call.dir)).await?;
        Ok(Self {
            agent,
            id: started.session_id,
            settings: started.config_options.unwrap_or_default(),
        })
    }

    async fn resume(
        call: &Call<'_>,
        agent: &'a Agent,
        can: &AgentCapabilities,
        id: SessionId,
    ) -> Result<Self, AgentError> {
        let settings = if can.session_capabilities.resume.is_some() {
            let resumed = ask(agent, ResumeSessionRequest::new(id.clone(), call.dir)).await;
            resumed.map(|resumed| resumed.config_options)
        } else {
            let loaded = ask(agent, LoadSessionRequest::new(id.clone(), call.dir)).await;
            loaded.map(|loaded| loaded.config_options)
        };
        // No program says in so many words that it has lost a session. Any other trouble shows again in a new one.
        let settings = settings.map_err(|fault| match fault.kind {
            AgentErrorKind::NotLoggedIn => fault,
            _ => AgentError::new(AgentErrorKind::Expired, &fault.cause),
        })?;
        Ok(Self {
            agent,
            id,
            settings: settings.unwrap_or_default(),
        })
    }

    fn setting(&self, category: &Category) -> Option<(&SessionConfigOption, &SessionConfigSelect)> {
        self.settings
            .iter()
            .find_map(|setting| match &setting.kind {
                SessionConfigKind::Select(select)
                    if setting.category.as_ref() == Some(category) =>
                {
                    Some((setting, select))
                }
                _ => None,
            })
    }

    /// Says whether the program has such a setting. `name` is what the user calls it.
    async fn set(&mut self, category: Category, name: &str, value: &str) -> Result<bool, AgentError> {
        let Some((setting, select)) = self.setting(&category) else {
            return Ok(false);
        };
        let choices = choices(select);
        if !choices.iter().any(|choice| choice == value) {
            let cause = format!(
                "it has no {name} {value}, only {}",
                nearest_first(choices, value)
            );
            return Err(AgentError::new(AgentErrorKind::Other, &cause)
                .with_remedy(format!("give one of those with `--{name}`")));
        }
        let value = SessionConfigValueId::new(value);
        let request =
            SetSessionConfigOptionRequest::new(self.id.clone(), setting.id.clone(), value);
        self.settings = ask(self.agent, request).await?.config_options;
        Ok(true)
    }

    async fn set_model(&mut self, model: &str) -> Result<(), AgentError> {
        if self.set(Category::Model, "model", model).await? {
            return Ok(());
        }
        // The protocol's earlier way, which is still Gemini's.
        let request = UntypedMessage {
            method: "session/set_model".to_owned(),
            params: json!({"sessionId": self.id, "modelId": model}),
        };
        match self.agent.send_request(request).block_task().await {
            Ok(_) => Ok(()),
            Err(error) if error.code == ErrorCode::METHOD_NOT_FOUND => Err(AgentError::new(
                AgentErrorKind::Other,
                "its program offers no choice of model",
            )
            .with_remedy("leave out `--model`, and put the program's own flag in its `acp:` line")),
            Err(error) => Err(fault_of(&error)),
        }
    }

    async fn prompt(&self, text: String, notifications: &Notifications) -> Result<(), AgentError> {
        notifications.listen_to(&self.id);
        let request = PromptRequest::new(self.id.clone(), vec![ContentBlock::from(text)]);
        let ended = ask(self.agent, request).await?;
        let usage = usage_of(&ended);
        notifications.add_usage(&usage);
        let is_silent = notifications.reply().is_empty() && !notifications.has_reasoned();
        Err(match ended.stop_reason {
            StopReason::EndTurn => return Ok(()),
            // After a denial, at which it stopped or was stopped.
            StopReason::Cancelled if notifications.reply().is_empty() => return Ok(()),
            StopReason::MaxTokens if is_silent && usage.tokens_out.unwrap_or(0) == 0 => AgentError::new(
                AgentErrorKind::TooLong,
                "the prompt does not fit its model's context",
            ),
            StopReason::MaxTokens => AgentError::cut_off("the output limit"),
            StopReason::MaxTurnRequests => AgentError::cut_off("its program's limit on steps or loops"),
            StopReason::Refusal => AgentError::new(AgentErrorKind::Refusal, "the model refused to go on"),
            _ => AgentError::cut_off("its program"),
        })
    }
}

fn choices(select: &SessionConfigSelect) -> Vec<String> {
    let options: Vec<_> = match &select.options {
        SessionConfigSelectOptions::Ungrouped(options) => options.iter().collect(),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|group| &group.options).collect()
        }
        _ => Vec::new(),
    };
    options
        .iter()
        .map(|option| option.value.to_string())
        .collect()
}

/// A long list is cut where it is shown.
fn nearest_first(mut choices: Vec<String>, wanted: &str) -> String {
    choices.sort_by_cached_key(|choice| strsim::levenshtein(choice, wanted));
    choices.join(", ")
}

fn usage_of(ended: &PromptResponse) -> Usage {
    // Gemini names its models only here.
    let meta = json!(ended.meta);
    let models = meta["quota"]["model_usage"]
        .as_array()
        .into_iter()
        .flatten();
    let main = models.max_by_key(|used| used["token_count"]["output_tokens"].as_u64());
    Usage {
        model: main.and_then(|used| used["model"].as_str().map(str::to_owned)),
        tokens_in: ended.usage.as_ref().map(|used| used.input_tokens),
        tokens_out: ended.usage.as_ref().map(|used| used.output_tokens),
        ..Usage::default()
    }
}
