//! What any text must pass before it is signed.

use crate::error::{Code, Error, Hint, Result};
use crate::protocol::{body, limits, secrets};

pub fn check_body(text: &str, force: bool) -> Result<()> {
    check_body_within(text, limits::BODY_BYTES, force)
}

pub fn check_body_within(text: &str, most_bytes: usize, force: bool) -> Result<()> {
    body::check(text, most_bytes).map_err(|violation| {
        let is_long = text.len() > most_bytes;
        Error::from(violation).hint(if is_long {
            Hint::from("shorten it")
        } else {
            Hint::GiveText
        })
    })?;
    check_secrets(text, force)
}

pub fn check_secrets(text: &str, force: bool) -> Result<()> {
    if force {
        return Ok(());
    }
    match secrets::find(text).first() {
        None => Ok(()),
        Some(secret) => {
            let line = body::line_at(text.as_bytes(), secret.range.start);
            Err(Error::refused(
                Code::Secret,
                format!(
                    "line {line} seems to hold {}, and this history is permanent and shared",
                    secret.what
                ),
            )
            .hint(Hint::RemoveSecret))
        }
    }
}
