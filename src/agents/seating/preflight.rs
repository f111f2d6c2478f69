//! Whether the seats' agents can do what the options ask, found out before anything starts.

use super::seat::Occupant;
use crate::agents::backends::Agent;
use crate::agents::sandbox::confinement::SandboxPaths;
use crate::agents::sandbox::credentials::{Credentials, key_variable};
use crate::agents::sandbox::permissions::Permissions;
use crate::error::{Error, Remedy, Result};
use crate::system::platform;

/// Refuses what could only fail later.
pub fn check(
    seats: &[Occupant],
    stand_in: Option<&Agent>,
    permissions: &Permissions,
    access: &Credentials,
) -> Result<()> {
    for seat in seats {
        if seat.agent.abilities().needs_model && seat.model.is_none() {
            return Err(Error::usage(format!(
                "{}'s `{}:` agent needs a model",
                seat.name,
                seat.agent.label()
            ))
            .hint(Remedy::GiveModel(seat.name.clone())));
        }
    }
    if stand_in.is_some_and(|agent| agent.abilities().needs_model)
        && seats.iter().all(|seat| seat.model.is_none())
    {
        return Err(Error::usage("that stand-in needs a model").hint(Remedy::GiveStandInModel));
    }
    check_keys(seats, access)?;
    if stand_in.is_none() {
        seats
            .iter()
            .try_for_each(|seat| require_providers_key(seat, access))?;
    }
    let mut agents = seats.iter().map(|seat| &seat.agent).chain(stand_in);
    if agents.any(|agent| !agent.backend().opens_attachments(permissions)) {
        permissions.attached_texts()?;
    }
    Ok(())
}

/// Refuses a confinement that would not hold.
pub fn check_confinement(
    seats: &[Occupant],
    stand_in: Option<&Agent>,
    permissions: &Permissions,
    sandbox_paths: &SandboxPaths,
) -> Result<()> {
    let agents = seats.iter().map(|seat| &seat.agent).chain(stand_in);
    for program in agents.filter_map(|agent| agent.confined_program(permissions)) {
        if let Some(why) = platform::why_not_confining() {
            return Err(
                Error::usage(format!("{program} cannot be confined here: {why}"))
                    .hint(Remedy::RunUnconfined),
            );
        }
        sandbox_paths.writable(program, permissions)?;
    }
    Ok(())
}

fn check_keys(seats: &[Occupant], access: &Credentials) -> Result<()> {
    for seat in seats.iter().filter(|seat| seat.agent.abilities().takes_key) {
        let variable = key_variable(&seat.name);
        if let Some(other) = seats
            .iter()
            .find(|other| other.name != seat.name && key_variable(&other.name) == variable)
        {
            return Err(Error::usage(format!(
                "{} and {} would share the key in {variable}",
                seat.name, other.name
            ))
            .hint("give the seats names that differ in a letter or a digit"));
        }
    }
    for seat in seats
        .iter()
        .filter(|seat| seat.agent.backend().program().is_none())
    {
        let route = seat.route(access);
        if let Some((key, variable)) = route.key.zip(route.key_variable)
            && !key.fits_a_header()
        {
            return Err(Error::usage(format!(
                "{variable} holds a character that cannot be part of an API key"
            ))
            .hint("set it again, to the key alone"));
        }
    }
    Ok(())
}

/// A server at another address may need no key.
fn require_providers_key(seat: &Occupant, access: &Credentials) -> Result<()> {
    let route = seat.route(access);
    if !seat.agent.is_a_providers_model() || route.key.is_some() || route.base_url.is_some() {
        return Ok(());
    }
    let variable = route.key_variable.unwrap_or_default();
    Err(Error::usage(format!(
        "{variable} is not set, and {}'s agent takes its key from it",
        seat.name
    ))
    .hint(format!("set {variable} to your API key")))
}

/// The options that will have no effect on some seat.
pub fn notices(seats: &[Occupant], permissions: &Permissions, limits_cost: bool) -> Vec<String> {
    let mut notices = Vec::new();
    for seat in seats {
        let (name, label, abilities) = (&seat.name, seat.agent.label(), seat.agent.abilities());
        if seat.effort.is_some() && !abilities.takes_effort {
            notices.push(format!(
                "{label} has no setting for effort, so {name}'s has no effect"
            ));
        }
        if seat.model.is_some() && seat.model.as_deref() != seat.model() {
            notices.push(format!(
                "{name}'s agent names its own model, so --model has no effect on it"
            ));
        }
        if seat.agent.backend().is_confined_unasked()
            && let Some(why) = platform::why_not_confining()
        {
            notices.push(format!(
                "{name} is not confined, as {why}; nothing stops what its program does without asking"
            ));
        }
        if abilities.has_tools
            && permissions.dir.is_some()
            && !seat.agent.backend().reads_files(permissions)
        {
            notices.push(format!(
                "confined, {label} can read no files, so --dir does not reach {name}; --attach gives it a file's text"
            ));
        }
        if !abilities.has_tools && (permissions.web || permissions.dir.is_some()) {
            notices.push(format!(
                "{name} has no tools, so --dir and --web do not reach it; --attach gives it a file's text"
            ));
        }
    }
    let is_confined = |seat: &Occupant| seat.agent.confined_program(permissions).is_some();
    if !permissions.state_dirs.is_empty() && !seats.iter().any(is_confined) {
        notices.push("no seat is confined, so --state-dir has no effect; add --confine".to_owned());
    }
    if limits_cost
        && seats
            .iter()
            .any(|seat| !seat.agent.abilities().reports_cost)
    {
        let reporting = Agent::programs()
            .into_iter()
            .filter(|agent| agent.abilities().reports_cost);
        let names = reporting
            .map(|agent| agent.label())
            .collect::<Vec<_>>()
            .join(" or ");
        notices
            .push(format!("only {names} always reports its cost, so --max-cost may not count the others; --max-turns does"));
    }
    notices
}
