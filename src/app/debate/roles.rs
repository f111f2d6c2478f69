//! The parts that seats can be assigned. The header holds each one's whole text, so a reader needs no list of them.

use crate::app::names::name_of;
use crate::app::signing::checks::check_secrets;
use crate::error::{Code, Error, Result};
use crate::protocol::Rule;
use crate::protocol::frozen::{markdown, text};
use crate::protocol::header::ROLE_PREFIX;

const ROLE_CHARS: usize = 1000;

pub const NAMED_ROLES: [(&str, &str); 4] = [
    (
        "devils-advocate",
        "Argue against whatever the others favour, as strongly as the facts allow. Find the best alternative, and the likeliest way for the plan to fail.",
    ),
    (
        "security",
        "Judge each option by what an attacker or a mistake could do with it: what is exposed, who is trusted, and how far a breach would reach.",
    ),
    (
        "operations",
        "Speak for whoever runs this at night: deploying, monitoring, recovering, rolling back, and what it costs to keep going.",
    ),
    (
        "simplicity",
        "Argue for the least that would meet the need. Make every part, dependency and option earn its place.",
    ),
];

/// The header's fields for these roles, as seat and text. Of two for one seat, the later counts.
pub fn header_fields(
    roles: &[(String, String)],
    seats: &[String],
) -> Result<Vec<(String, String)>> {
    let mut fields: Vec<(String, String)> = Vec::new();
    for (seat, typed) in roles {
        let seat = name_of(seat)?;
        if !seats.iter().any(|own| seat == **own) {
            return Err(
                Error::usage(format!("{seat} is given a role, but has no seat"))
                    .hint(format!("the seats are {}", seats.join(", "))),
            );
        }
        let field = format!("{ROLE_PREFIX}{seat}");
        fields.retain(|(other, _)| *other != field);
        fields.push((field, whole_text(&seat, typed)?));
    }
    Ok(fields)
}

fn whole_text(seat: &str, typed: &str) -> Result<String> {
    let role = markdown::one_line(typed);
    let names = || NAMED_ROLES.map(|(name, _)| name).join(", ");
    if let Some((name, text)) = NAMED_ROLES
        .iter()
        .find(|(name, _)| role.eq_ignore_ascii_case(name))
    {
        return Ok(format!("{name}: {text}"));
    }
    let is_near = |name: &&str| strsim::jaro_winkler(name, &role.to_lowercase()) > 0.9;
    // A misspelt name would be signed for good, as the whole role.
    let nearest = NAMED_ROLES.map(|(name, _)| name).into_iter().find(is_near);
    if let Some(name) = nearest.filter(|_| !role.contains(' ')) {
        return Err(
            Error::usage(format!("no role is named {role}")).hint(format!("did you mean {name}?"))
        );
    }
    if role.is_empty() || role.contains(text::is_unprintable) || role.contains("-->") {
        return Err(Error::usage(format!(
            "{seat}'s role must be words, with no control character and no `-->`"
        ))
        .hint(format!("write a sentence, or one of {}", names())));
    }
    if role.chars().count() > ROLE_CHARS {
        return Err(Error::refused(
            Rule::Limit,
            format!("{seat}'s role is longer than 1,000 characters"),
        )
        .hint("put the rest in the brief"));
    }
    check_secrets(&role, false).map_err(|_| {
        Error::refused(
            Code::Secret,
            format!("{seat}'s role seems to hold a key or token"),
        )
        .hint("take it out")
    })?;
    Ok(role)
}
