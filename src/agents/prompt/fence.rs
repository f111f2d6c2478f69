//! Keeps other people's text apart from a prompt's own words.

use crate::protocol::frozen::text::printable;
use crate::protocol::secrets;
use crate::system;

pub struct Fence {
    /// Random, and made after the text that it fences, so no text can hold it.
    pub mark: String,
}

impl Fence {
    pub fn fresh() -> Self {
        Self {
            mark: system::random_hex(8),
        }
    }

    fn opening(&self) -> String {
        format!("<<<UNTRUSTED[{}]", self.mark)
    }

    pub fn around(&self, text: &str) -> String {
        format!(
            "{}\n{}\nUNTRUSTED[{}]>>>",
            self.opening(),
            printable(&secrets::redact(text)),
            self.mark
        )
    }

    /// Several texts in one fence. Each has a heading with the mark, so that none can pass for another.
    pub fn around_each(&self, texts: impl Iterator<Item = (String, String)>) -> String {
        let headed = |(heading, text): (String, String)| {
            format!("[{}] {heading}:\n{}", self.mark, secrets::redact(&text))
        };
        self.around(&texts.map(headed).collect::<Vec<_>>().join("\n\n"))
    }
}
