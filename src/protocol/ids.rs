//! The strings that name things, each as a type of its own, so that one cannot be passed for another.
//!
//! Each reads as a `&str`, and is stored and printed as one. Making one checks nothing: what a user typed is checked in
//! `app::names`, and what git holds by the rules.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, other: &str) -> bool {
                self.0 == other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id! {
    /// A debate's name in branches and files. A topic, as a user types it, may also be a title or a path.
    Slug
}

id! {
    /// A commit's full id, in hex.
    CommitId
}

/// The store names a debate's files after it.
impl AsRef<Path> for Slug {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

id! {
    /// The name under which a seat or a guest signs, in lower case. A name as someone typed it is still a `&str`.
    SeatName
}
