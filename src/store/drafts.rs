//! Text that is not in a debate: refused bodies, and sealed openings that wait to be revealed.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::repo::verify::Head;
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::state::Seal;
use crate::protocol::{Block, Format, block, transcript};
use crate::system::files;

pub struct HeldOpening {
    pub salt: String,
    /// Exactly what the seal covers.
    pub text: String,
}

impl HeldOpening {
    /// The post that `seal` stands for. What the seal says of its author, a stand-in for one, holds for the post too.
    pub fn post(&self, format: Format, seal: &Block) -> Result<Block> {
        Ok(Block {
            attrs: seal.attrs.clone(),
            ..transcript::parse_opening(&self.text, format)?
        })
    }
}

/// What this store has of the opening behind a seat's seal.
pub enum Held {
    /// No seal waits, or another machine made it.
    Nothing,
    Opening(HeldOpening),
    /// This file does not match the seal.
    Damaged(PathBuf),
}

pub struct Drafts {
    store_dir: PathBuf,
    reported: RefCell<HashSet<PathBuf>>,
}

impl Drafts {
    pub fn in_store(store_dir: &Path) -> Self {
        Self {
            store_dir: store_dir.to_owned(),
            reported: RefCell::default(),
        }
    }

    pub fn dir(&self) -> PathBuf {
        self.store_dir.join("drafts")
    }

    /// Saves a refused body, and adds to `error` where it is. One error keeps one text.
    pub fn keep(&self, label: &str, text: &[u8], error: Error) -> Error {
        let is_draft = |hint: &Hint| matches!(hint, Hint::Draft(_));
        if text.trim_ascii().is_empty() || error.hints.iter().any(is_draft) {
            return error;
        }
        match self.save(label, text) {
            Some(path) => error.hint(Hint::Draft(path)),
            None => error.hint("your text could not be kept as a draft, so keep your own copy"),
        }
    }

    /// A label as it stands in a file's name.
    pub(super) fn label(label: &str) -> String {
        label.replace(|c: char| !c.is_alphanumeric() && c != '.', "-")
    }

    /// The same text always gets the same file. A store that cannot be written falls back on the temporary directory.
    pub fn save(&self, label: &str, text: &[u8]) -> Option<PathBuf> {
        let label = Self::label(label);
        let name = format!(
            "{}-{}",
            &label[..label.floor_char_boundary(224)],
            hex::encode(&Sha256::digest(text)[..4])
        );
        let ending = if text.trim_ascii_start().starts_with(b"{") {
            ".json"
        } else {
            ".md"
        };
        let path = self.dir().join(format!("{name}{ending}"));
        if files::replace_durably(&path, text, files::PRIVATE).is_ok() {
            return Some(path);
        }
        let mut file = tempfile::Builder::new()
            .prefix(&format!("debate-{name}-"))
            .suffix(ending)
            .tempfile()
            .ok()?;
        file.write_all(text).ok()?;
        Some(file.keep().ok()?.1)
    }

    /// For a text whose only other copy is about to go.
    pub fn save_or_fail(&self, label: &str, text: &[u8]) -> Result<PathBuf> {
        self.save(label, text).ok_or_else(|| {
            Error::refused(
                Code::Io,
                format!("no draft can be written in {}", self.dir().display()),
            )
            .hint("free some disk space, then run the command again")
        })
    }

    /// The opening must be safe on disk before its seal is written.
    pub fn hold_opening(&self, seal: &str, opening: &HeldOpening) -> Result<()> {
        files::replace_durably(
            &self.held_path(seal),
            format!("{}\n{}", opening.salt, opening.text).as_bytes(),
            files::PRIVATE,
        )
    }

    pub fn held_opening(&self, seal: &str) -> Option<HeldOpening> {
        let content = fs::read_to_string(self.held_path(seal)).ok()?;
        content.split_once('\n').map(|(salt, text)| HeldOpening {
            salt: salt.to_owned(),
            text: text.to_owned(),
        })
    }

    pub fn held_for(&self, head: &Head, seat: usize) -> Held {
        let seat = &head.state.seats[seat];
        let Seal::Made(seal) = &seat.seal else {
            return Held::Nothing;
        };
        let path = self.held_path(seal);
        if head.state.has_ended() || fs::File::open(&path).is_err() {
            return Held::Nothing;
        }
        let fits = |held: &HeldOpening| {
            block::seal_of(&head.header.id, &seat.name, &held.salt, &held.text) == *seal
        };
        match self.held_opening(seal) {
            Some(held) if fits(&held) => Held::Opening(held),
            _ => Held::Damaged(path),
        }
    }

    /// True once for each file, so that a waiter does not name it at every look.
    pub fn is_news(&self, damaged: &Path) -> bool {
        self.reported.borrow_mut().insert(damaged.to_owned())
    }

    pub(super) fn held_dir(&self) -> PathBuf {
        self.store_dir.join("sealed")
    }

    fn held_path(&self, seal: &str) -> PathBuf {
        self.held_dir().join(seal)
    }
}
