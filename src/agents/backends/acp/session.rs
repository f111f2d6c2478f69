//! One turn in the protocol: a greeting, a new or resumed session, its settings, and the prompt.

use std::path::Path;

use serde_json::{Value, json};

use super::connection::{Connection, RpcError};
use super::{login, read_only, truncation};
use crate::agents::backends::call::Call;
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::backends::json::{items, string};
use crate::agents::backends::usage::Usage;

const PROTOCOL_VERSION: u64 = 1;
/// How often a program that stops at a denial is told to go on.
const MOST_NUDGES: usize = 5;
const NUDGE: &str = "That was denied, as is anything that needs permission: this seat is read-only. \
                     Go on without it, and send your reply.";

struct Session<'a, 'c> {
    agent: &'a mut Connection<'c>,
    id: String,
    /// Its `configOptions`.
    settings: Value,
    /// Its `modes`, which are the protocol's earlier form of one setting.
    modes: Value,
}

/// Leaves the reply in `agent.heard`. Returns the session's id, if the program can resume it.
///
/// `outside` is an empty directory.
pub fn take_turn(
    call: &Call,
    outside: &Path,
    agent: &mut Connection,
) -> Result<Option<String>, AgentError> {
    let greeting = greet(agent)?;
    let (mut dir, mut prompt) = (call.dir, call.prompt.to_owned());
    if call.permissions.dir.is_some() && read_only::trusts_its_folder(&greeting) {
        dir = outside;
        prompt += &read_only::way_to_project(call);
    }
    let mut session = Session::open(call, dir, agent, &greeting)?;
    session.set_read_only()?;
    if let Some(model) = call.model {
        session.set_model(model)?;
    }
    if let Some(effort) = call.effort
        && !session.set("thought_level", "effort", effort)?
        && call.session.is_none()
    {
        (call.notice)(&format!(
            "{}'s program has no setting for effort, so that has no effect",
            call.seat
        ));
    }
    let model = session.setting("model");
    session.agent.heard.usage.model = model.and_then(|model| string(&model["currentValue"]));
    prompt += &truncation::instruction(call);
    for _ in 0..=MOST_NUDGES {
        let denied_before = session.agent.heard.usage.denied.len();
        session.prompt(&prompt)?;
        // OpenCode ends its turn at a denial.
        let heard = &session.agent.heard;
        if !heard.reply.trim().is_empty() || heard.usage.denied.len() == denied_before {
            break;
        }
        prompt = NUDGE.to_owned();
    }
    if session.agent.heard.reply.trim().is_empty() && session.agent.heard.has_reasoned {
        return Err(AgentError::only_reasoning());
    }
    Ok(resume_method(&greeting).map(|_| session.id))
}

/// Offers it no files and no terminal. Returns what it says of itself.
fn greet(agent: &mut Connection) -> Result<Value, AgentError> {
    let greeting = json!({
        "protocolVersion": PROTOCOL_VERSION,
        "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
        "clientInfo": {"name": "debate", "version": env!("CARGO_PKG_VERSION")},
    });
    let answer = agent.request("initialize", greeting)?;
    if answer["protocolVersion"] != PROTOCOL_VERSION {
        return Err(AgentError::other("it does not speak version 1 of ACP"));
    }
    Ok(answer)
}

fn resume_method(greeting: &Value) -> Option<&'static str> {
    let capabilities = &greeting["agentCapabilities"];
    if capabilities["sessionCapabilities"]["resume"].is_object() {
        return Some("session/resume");
    }
    (capabilities["loadSession"] == true).then_some("session/load")
}

impl<'a, 'c> Session<'a, 'c> {
    /// Resumes the call's session, or starts one if it has none.
    fn open(
        call: &Call,
        dir: &Path,
        agent: &'a mut Connection<'c>,
        greeting: &Value,
    ) -> Result<Self, AgentError> {
        let dir = dir.to_str().ok_or_else(|| {
            AgentError::other("ACP cannot name its directory, whose path is not UTF-8")
        })?;
        let options = read_only::session_options(call.permissions.web);
        let mut params = json!({"cwd": dir, "mcpServers": [], "_meta": options});
        let opened = match call.session {
            Some(id) => {
                params["sessionId"] = json!(id);
                let resume = resume_method(greeting).unwrap_or("session/load");
                login::request(agent, greeting, resume, params)?.map_err(not_resumed)?
            }
            None => login::request(agent, greeting, "session/new", params)?
                .map_err(RpcError::into_error)?,
        };
        let id = call.session.or(opened["sessionId"].as_str());
        let id = id.ok_or_else(|| AgentError::other("it gave its session no id"))?;
        Ok(Self {
            agent,
            id: id.to_owned(),
            settings: opened["configOptions"].clone(),
            modes: opened["modes"].clone(),
        })
    }

    fn setting(&self, category: &str) -> Option<&Value> {
        items(&self.settings)
            .iter()
            .find(|setting| setting["type"] == "select" && setting["category"] == category)
    }

    /// Says whether the program has such a setting. `name` is what the user calls it.
    fn set(&mut self, category: &str, name: &str, value: &str) -> Result<bool, AgentError> {
        let Some(setting) = self.setting(category) else {
            return Ok(false);
        };
        let mut choices = choices_of(setting);
        if !choices.contains(&value) {
            // The nearest come first, because a long list is cut where it is shown.
            choices.sort_by_cached_key(|choice| strsim::levenshtein(choice, value));
            let cause = format!("it has no {name} {value}, only {}", choices.join(", "));
            return Err(
                AgentError::other(cause).with_remedy(format!("give one of those with `--{name}`"))
            );
        }
        let change = json!({"sessionId": self.id, "configId": setting["id"], "value": value});
        self.settings =
            self.agent.request("session/set_config_option", change)?["configOptions"].clone();
        Ok(true)
    }

    /// On every call, since a resumed session starts in the program's usual mode again.
    fn set_read_only(&mut self) -> Result<(), AgentError> {
        if let Some(setting) = self.setting("mode") {
            if let Some(mode) =
                read_only::safer_mode(&choices_of(setting), &setting["currentValue"])
            {
                self.set("mode", "mode", mode)?;
            }
            return Ok(());
        }
        let offered = items(&self.modes["availableModes"]).iter();
        let offered: Vec<&str> = offered.filter_map(|mode| mode["id"].as_str()).collect();
        if let Some(mode) = read_only::safer_mode(&offered, &self.modes["currentModeId"]) {
            let change = json!({"sessionId": self.id, "modeId": mode});
            self.agent.request("session/set_mode", change)?;
        }
        Ok(())
    }

    fn set_model(&mut self, model: &str) -> Result<(), AgentError> {
        if self.set("model", "model", model)? {
            return Ok(());
        }
        // The protocol's earlier way, which is still Gemini's.
        let change = json!({"sessionId": self.id, "modelId": model});
        match self.agent.try_request("session/set_model", change)? {
            Ok(_) => Ok(()),
            Err(refusal) if refusal.is_unknown_method() => Err(AgentError::other(
                "its program offers no choice of model",
            )
            .with_remedy("leave out `--model`, and put the program's own flag in its `acp:` line")),
            Err(refusal) => Err(refusal.into_error()),
        }
    }

    fn prompt(&mut self, text: &str) -> Result<(), AgentError> {
        self.agent.heard.listen_to(&self.id);
        let prompt = json!({"sessionId": self.id, "prompt": [{"type": "text", "text": text}]});
        let ended = self.agent.request("session/prompt", prompt)?;
        let (heard, usage) = (&mut self.agent.heard, usage_of(&ended));
        heard.usage.add(&usage);
        let is_silent =
            heard.reply.is_empty() && !heard.has_reasoned && usage.tokens_out.unwrap_or(0) == 0;
        Err(match ended["stopReason"].as_str().unwrap_or_default() {
            "end_turn" => return Ok(()),
            // After a denial, at which it stopped or was stopped.
            "cancelled" if heard.reply.is_empty() => return Ok(()),
            "max_tokens" if is_silent => AgentError::new(
                AgentErrorKind::TooLong,
                "the prompt does not fit its model's context",
            ),
            "max_tokens" => AgentError::cut_off("the output limit"),
            "max_turn_requests" => AgentError::cut_off("its program's limit on steps or loops"),
            "refusal" => AgentError::new(AgentErrorKind::Refusal, "the model refused to go on"),
            "cancelled" => AgentError::cut_off("its program"),
            _ => AgentError::other(format!(
                "it stopped for an unknown reason: {}",
                ended["stopReason"]
            )),
        })
    }
}

fn choices_of(setting: &Value) -> Vec<&str> {
    // An option may be a group, with options of its own.
    items(&setting["options"])
        .iter()
        .flat_map(|option| items(&option["options"]).iter().chain([option]))
        .filter_map(|option| option["value"].as_str())
        .collect()
}

/// No program says plainly that it has lost a session. If the cause is another, it shows again in a new session.
fn not_resumed(refusal: RpcError) -> AgentError {
    match refusal.into_error() {
        error if error.kind == AgentErrorKind::NotLoggedIn => error,
        error => AgentError::new(AgentErrorKind::Expired, &error.cause),
    }
}

fn usage_of(ended: &Value) -> Usage {
    // Gemini names its models only here.
    let main = items(&ended["_meta"]["quota"]["model_usage"])
        .iter()
        .max_by_key(|used| used["token_count"]["output_tokens"].as_u64());
    Usage {
        model: main.and_then(|used| string(&used["model"])),
        ..Usage::of_tokens(&ended["usage"], "inputTokens", "outputTokens")
    }
}
