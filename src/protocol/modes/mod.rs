//! The modes of a debate. Each is one file that implements [`ModeSpec`], and one line in `modes!`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::spec::{Layout, ModeSpec, Part, Relation};

macro_rules! modes {
    ($($(#[$attribute:meta])* $file:ident::$mode:ident,)*) => {
        $(mod $file;)*

        /// Each is stored, typed and printed as its name in kebab case.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum Mode {
            $($(#[$attribute])* $mode,)*
        }

        impl Mode {
            pub const ALL: [Mode; [$(Mode::$mode),*].len()] = [$(Mode::$mode),*];

            pub fn spec(self) -> &'static dyn ModeSpec {
                match self {
                    $(Mode::$mode => &$file::$mode,)*
                }
            }
        }
    };
}

modes! {
    #[default]
    free::Free,
    deliberate::Deliberate,
    discuss::Discuss,
    code_review::CodeReview,
}

impl Mode {
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.word() == word)
    }

    pub fn structured() -> impl Iterator<Item = Mode> {
        Self::ALL.into_iter().filter(|mode| mode.is_structured())
    }

    /// It has rounds and points.
    /// Whether a debate in this mode judges code. This is the one place that says so.
    pub fn makes_a_review(self, has_diff: bool) -> bool {
        self == Mode::CodeReview || has_diff
    }

    pub fn is_structured(self) -> bool {
        self.spec().layout().is_some()
    }
}
pub mod spec;
