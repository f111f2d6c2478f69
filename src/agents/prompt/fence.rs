//! Keeps other people's text apart from a prompt's own words.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::protocol::frozen::text::printable;
use crate::protocol::{Header, secrets};
use crate::system::{self, files};

const MARK_BYTES: usize = 8;

pub struct Fence {
    /// No other seat can work it out, and a text that holds it all the same loses it.
    pub mark: String,
}

impl Fence {
    pub fn fresh() -> Self {
        Self {
            mark: system::random_hex(MARK_BYTES),
        }
    }

    /// The same for all of one seat's prompts in one debate, since a changed mark would empty a server's cache.
    pub fn for_seat(store_dir: &Path, header: &Header, seat: &str) -> Self {
        let path = store_dir.join("cache").join(".fence");
        // A store that cannot be written costs only that cache.
        let Ok(secret) = files::lasting_secret(&path, 32) else {
            return Self::fresh();
        };
        let digest =
            Sha256::new_with_prefix(secret).chain_update(format!("\n{}\n{seat}", header.id));
        Self {
            mark: hex::encode(&digest.finalize()[..MARK_BYTES]),
        }
    }

    /// A seat may give its mark away, and another could then close the fence with it.
    fn inert(&self, text: &str) -> String {
        printable(&secrets::redact(text)).replace(&self.mark, "(the mark)")
    }

    fn enclose(&self, inert: &str) -> String {
        format!("<<<UNTRUSTED[{0}]\n{inert}\nUNTRUSTED[{0}]>>>", self.mark)
    }

    pub fn around(&self, text: &str) -> String {
        self.enclose(&self.inert(text))
    }

    /// Several texts in one fence. Each has a heading with the mark, so that none can pass for another.
    pub fn around_each(&self, texts: impl Iterator<Item = (String, String)>) -> String {
        let headed = |(heading, text): (String, String)| {
            format!(
                "[{}] {}:\n{}",
                self.mark,
                self.inert(&heading),
                self.inert(&text)
            )
        };
        self.enclose(&texts.map(headed).collect::<Vec<_>>().join("\n\n"))
    }
}
