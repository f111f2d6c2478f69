//! The stable word by which a program tells one error from another.

use std::fmt;

use crate::protocol::Rule;

/// Each prints as its name in kebab case, and programs depend on that word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    /// A rule of the protocol is broken. The word is the rule's.
    Rule(Rule),
    Agent,
    Approvals,
    Base,
    Busy,
    CheckedOut,
    Citation,
    Closed,
    Declined,
    DiskFull,
    Editor,
    EmptyDiff,
    Encoding,
    Exists,
    FileInTheWay,
    Forge,
    #[strum(serialize = "format-1")]
    Format1,
    Git,
    Interrupted,
    Io,
    Key,
    MaxCost,
    MaxTurns,
    Mcp,
    Mode,
    Move,
    Name,
    NoConclusion,
    NotARepository,
    NotEnded,
    NotFound,
    Notifier,
    Offline,
    Proof,
    Race,
    ReadOnly,
    Record,
    Remote,
    RemoteAuth,
    RemoteBusy,
    RemoteFormat,
    RemotePolicy,
    RemoteTimeout,
    RemoteUnreachable,
    Reopened,
    Repeat,
    Revision,
    Ruling,
    Sandbox,
    Secret,
    Serve,
    Settings,
    Signing,
    Template,
    TimedOut,
    Topic,
    TrustList,
    Unclear,
    Undelivered,
    Unsigned,
    Usage,
}

impl Code {
    pub fn word(self) -> &'static str {
        match self {
            Code::Rule(rule) => rule.word(),
            other => other.into(),
        }
    }

    /// No news from the remote could change the result.
    pub fn is_this_machines_fault(self) -> bool {
        matches!(
            self,
            Code::ReadOnly | Code::DiskFull | Code::Busy | Code::Signing | Code::Io
        )
    }
}

impl From<Rule> for Code {
    fn from(rule: Rule) -> Self {
        Code::Rule(rule)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}
