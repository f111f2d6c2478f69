//! Some programs use their saved login or key only after `authenticate`.
//!
//! The protocol does not say which methods need a person. Some open a browser, and Gemini deletes its saved login when
//! it is given another method. So `authenticate` is sent only when the program asks, and only with a method that is
//! known to be silent, or the only one that it has.

use std::env;

use serde_json::Value;

use super::connection::{Connection, RpcError};
use crate::agents::backends::error::AgentError;
use crate::agents::backends::json::items;

/// Makes a request, and makes it again after `authenticate` if the program asks for that.
pub fn request(
    agent: &mut Connection,
    greeting: &Value,
    method: &str,
    params: Value,
) -> Result<Result<Value, RpcError>, AgentError> {
    let answer = agent.try_request(method, params.clone())?;
    match (&answer, choose(items(&greeting["authMethods"]))) {
        (Err(refusal), Some(login)) if refusal.asks_for_login() => {
            agent.authenticate(&login["id"])?;
            agent.try_request(method, params)
        }
        _ => Ok(answer),
    }
}

fn choose(methods: &[Value]) -> Option<&Value> {
    match methods {
        // A `_meta` asks for more than the plain request, such as a terminal or a key.
        [only]
            if only["type"].as_str().is_none_or(|kind| kind == "agent")
                && only["_meta"].is_null() =>
        {
            Some(only)
        }
        _ => methods.iter().find(|method| is_silent(method)),
    }
}

fn is_silent(method: &Value) -> bool {
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    match method["type"].as_str().unwrap_or("agent") {
        "env_var" => items(&method["vars"]).iter().all(|variable| {
            variable["optional"] == true || variable["name"].as_str().is_some_and(is_set)
        }),
        "agent" if method["id"] == "cached_token" => true,
        // Codex saves the key as its login, so one that may be meant for other programs is not enough.
        "agent" if method["_meta"]["api-key"]["provider"] == "openai" => is_set("CODEX_API_KEY"),
        _ => false,
    }
}
