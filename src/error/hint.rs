//! The next step after an error, as data. `cli/hints.rs`, `mcp/hints.rs` and `web/hints.rs` word it.

use std::path::PathBuf;

use super::remedy::Remedy;
use crate::protocol::Slug;

/// A door's words for a hint. `None` if that step cannot be taken there.
pub type Wording = fn(&Hint) -> Option<String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hint {
    /// The same at every door. It may name a command to run in a terminal, but no flag.
    Plain(String),
    /// Only of use in a terminal, such as a command of git's.
    Terminal(String),
    Remedy(Remedy),
    /// The refused text is in this file.
    Draft(PathBuf),
    GiveText,
    GiveReviewText,
    RemoveSecret,
    MendCitations,
    MendProofs,
    Reopen,
    NameSigner,
    ChooseRuling,
    ChooseStructuredMode,
    FindWritableStore,
    /// The JSON is not a move at all.
    LookUpFields,
    FindOrStart {
        has_remote: bool,
    },
    Join {
        slug: Slug,
        me: String,
        peers: Vec<String>,
    },
    Invite {
        slug: Slug,
        guest: String,
    },
    Deliver {
        slug: Slug,
    },
    ReadLog {
        slug: Slug,
    },
    ReadDraft {
        slug: Slug,
    },
    ListPoints {
        slug: Slug,
    },
    /// A person wants a say in a debate that has ended.
    RequestChanges {
        slug: Slug,
    },
    HavePointsAsked {
        slug: Slug,
    },
    /// Something else stands in the place of what was shown, and `pin` names it.
    Replaced {
        changes: String,
        pin: String,
    },
    /// What someone in the debate can do in place of a refused move. `is_typed` is how that move was sent.
    Seat {
        step: SeatStep,
        slug: Slug,
        name: String,
        is_typed: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SeatStep {
    Wait,
    ReadNews,
    ReadUnseen,
    ReadConclusion,
    ReadQuestion,
    ReadReview,
    SeeOptions,
    SeeFields,
    SendTyped,
    SendMarkdown,
    RelayQuestion,
    AskFirst,
    Post,
    PostOrSummarize,
    SummarizeOrAsk,
    AcceptOrObject,
    Decide,
    Close,
}

impl Hint {
    pub fn all_worded(hints: &[Hint], wording: Wording) -> Option<String> {
        let lines: Vec<String> = hints.iter().filter_map(wording).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl SeatStep {
    pub fn for_seat(self, slug: &Slug, name: &str, is_typed: bool) -> Hint {
        Hint::Seat {
            step: self,
            slug: slug.to_owned(),
            name: name.to_owned(),
            is_typed,
        }
    }
}

impl From<Remedy> for Hint {
    fn from(remedy: Remedy) -> Self {
        Hint::Remedy(remedy)
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        Hint::Plain(text.to_owned())
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Hint::Plain(text)
    }
}
