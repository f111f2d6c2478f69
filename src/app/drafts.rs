//! Text that was read, and then refused before it became a move.

use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::protocol::body;
use crate::store::drafts::Drafts;

/// A mistyped name or a broken setting must not cost the text that was read.
pub fn keeping<T>(
    config: &Config,
    text: Option<&str>,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let text = text.unwrap_or_default().as_bytes();
    work().map_err(|error| Drafts::in_store(&config.store_dir).keep("unsent", text, error))
}

/// A body from its bytes. What is not text is kept as it came.
pub fn decode(config: &Config, bytes: &[u8]) -> Result<String> {
    body::tidy(bytes).map_err(|why| {
        let error =
            Error::refused(Code::Encoding, format!("in the body, {why}")).hint("save it as UTF-8");
        Drafts::in_store(&config.store_dir).keep("not-utf-8", bytes, error)
    })
}
