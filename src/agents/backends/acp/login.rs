//! Some programs use their saved login or key only after `authenticate`.
//!
//! The protocol does not say which methods need a person. Some open a browser, and Gemini deletes its saved login when
//! it is given another method. So only a method that is known to be silent is sent, and only when the program asks.

use std::env;

use serde_json::{Value, json};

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
    let silent = items(&greeting["authMethods"])
        .iter()
        .find(|it| is_silent(it));
    match (&answer, silent) {
        (Err(refusal), Some(login)) if refusal.asks_for_login() => {
            match agent.try_request("authenticate", json!({"methodId": login["id"]}))? {
                Ok(_) => agent.try_request(method, params),
                Err(failure) => Err(failure.into_failed_login()),
            }
        }
        _ => Ok(answer),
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
