//! What the agents may read and write.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::protocol::{Rule, secrets};
use crate::system::files;

/// The most attached text, in all, that is put in a prompt.
pub const ATTACHED_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub web: bool,
    /// By default, an empty private directory.
    pub dir: Option<PathBuf>,
    /// In a review they start in a private copy of the code under review, which is taken from `dir`.
    pub copies_reviewed_code: bool,
    pub attachments: Vec<PathBuf>,
    /// Every program is held by the kernel, and not only those that always are.
    pub confined: bool,
    /// Where a confined program may write, besides the folders that are known to be its own.
    pub state_dirs: Vec<PathBuf>,
}

impl Permissions {
    /// Confined if either is, so that seats which are resumed together are none of them let out.
    pub fn held_as(mut self, other: Permissions) -> Permissions {
        if other.confined && !self.confined {
            (self.confined, self.state_dirs) = (true, other.state_dirs);
        }
        self
    }

    /// Each attached file's text, with keys and tokens redacted, for an agent that cannot read files itself.
    pub fn attached_texts(&self) -> Result<Vec<(PathBuf, String)>> {
        let why = format!(
            "an agent that cannot open the files is sent their text, up to {} KiB in all",
            ATTACHED_BYTES >> 10
        );
        let mut texts = Vec::new();
        let mut total = 0;
        for path in &self.attachments {
            let text =
                files::read_text(path, ATTACHED_BYTES).map_err(|error| error.hint(why.as_str()))?;
            if text.contains('\0') {
                return Err(Error::refused(
                    Code::Encoding,
                    format!("{} is not text", path.display()),
                )
                .hint(why));
            }
            total += text.len();
            if total > ATTACHED_BYTES {
                let message = format!("with {}, the attached files are too large", path.display());
                return Err(Error::refused(Rule::Limit, message).hint(why));
            }
            texts.push((path.clone(), secrets::redact(&text).into_owned()));
        }
        Ok(texts)
    }
}
