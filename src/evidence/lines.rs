//! Code as a debate can hold it. A file and a diff both go through here, so their lines agree.

use std::borrow::Cow;

use crate::protocol::secrets;

/// Only LF ends a line, as for git. No body can hold a CR or a NUL, so one inside a line becomes a sign.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    };
    if !text.contains('\r') && !text.contains('\0') {
        return text;
    }
    let text = text.replace("\r\n", "\n");
    Cow::Owned(text.replace('\r', "␍").replace('\0', "␀"))
}

/// Redacts keys and tokens, and leaves every line at its number.
pub fn redact(text: &str) -> String {
    let (mut redacted, mut copied) = (String::new(), 0);
    for secret in secrets::find(text) {
        let lines = text[secret.range.clone()].split('\n').count();
        redacted.push_str(&text[copied..secret.range.start]);
        redacted.push_str(&vec![secrets::REDACTED; lines].join("\n"));
        copied = secret.range.end;
    }
    redacted + &text[copied..]
}
