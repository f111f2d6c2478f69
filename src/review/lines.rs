//! Code as a debate can hold it. A file and a diff both go through here, so their lines agree.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

/// Only LF ends a line, as for git. No body can hold a CR or a NUL, so one inside a line becomes a sign.
///
/// A byte that is not UTF-8 is written like `\xE4`, so that lines which differ still do.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = match (str::from_utf8(bytes), utf_16(bytes)) {
        (Ok(text), _) => Cow::Borrowed(text),
        (_, Some(text)) => text,
        _ => Cow::Owned(escaped(bytes)),
    };
    if !text.contains('\r') && !text.contains('\0') {
        return text;
    }
    let text = text.replace("\r\n", "\n");
    Cow::Owned(text.replace('\r', "␍").replace('\0', "␀"))
}

/// The text of a file that starts with the byte order mark of UTF-16.
pub fn utf_16(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (encoding, mark) = Encoding::for_bom(bytes).filter(|(encoding, _)| *encoding != UTF_8)?;
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])
}

fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}
