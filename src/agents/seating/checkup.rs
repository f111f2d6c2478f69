//! For `doctor`: whether a named agent can be reached and knows its model. No model is called.

use super::seat::Occupant;
use crate::agents::sandbox::credentials::Credentials;
use crate::app::admin::doctor::Diagnosis;
use crate::error::Result;

const CHECK: &str = "agent";

/// An agent that is not ready gets a warning, as a program that is not installed does: the others still work.
pub fn examine(seat: &Occupant, credentials: Result<Credentials>, offline: bool) -> Diagnosis {
    let (name, agent) = (&seat.name, &seat.agent);
    let credentials = match credentials {
        Ok(credentials) => credentials,
        Err(error) => return Diagnosis::warn_of(CHECK, error),
    };
    if let Some(program) = agent.missing_program() {
        let detail = format!("{name} needs {program}, which is not installed");
        return Diagnosis::warn(
            CHECK,
            detail,
            "install it, or correct the agent in config.toml",
        );
    }
    if let Some(program) = agent.backend().program() {
        let rest = match seat.model() {
            Some(model) => format!("; only a call can show whether it knows {model}"),
            None => String::new(),
        };
        return Diagnosis::ok(
            CHECK,
            format!("{name} runs {program}, which is installed{rest}"),
        );
    }
    let route = seat.route(&credentials);
    let found = if offline {
        None
    } else {
        agent.backend().look_up(&route, seat.model())
    };
    match found {
        None => Diagnosis::warn(
            CHECK,
            format!("{name} was not checked"),
            "leave out --offline",
        ),
        Some(Ok(detail)) => Diagnosis::ok(CHECK, format!("{name} is ready: {detail}")),
        Some(Err(error)) => Diagnosis::warn(
            CHECK,
            format!("{name} is not ready: {}", error.cause),
            agent
                .remedy(&error)
                .unwrap_or("check that its server is running".to_owned()),
        ),
    }
}
