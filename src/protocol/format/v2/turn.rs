//! The circumstances in which a block's acts are judged, and what can be wrong with one.

use std::fmt;

use crate::protocol::point::PointId;
use crate::protocol::role::{Opening, Role};
use crate::protocol::{Attr, Block, Header, Kind};

pub struct Turn<'a> {
    pub header: &'a Header,
    pub n: u32,
    pub kind: Kind,
    pub role: Role,
    /// `None` for a person's block.
    pub seat: Option<usize>,
    /// The last block that the author had been shown.
    pub seen: u32,
    /// The block's `open`.
    pub claimed: u32,
    pub in_markdown: bool,
    /// An answer or a steer that drops a seat or raises the cap.
    pub asks_for_more: bool,
}

impl<'a> Turn<'a> {
    pub fn of(header: &'a Header, n: u32, block: &Block, role: Role) -> Self {
        let seen = match role.opening {
            Some(Opening::AsSealed) => 0,
            _ => block.number(Attr::Seen).unwrap_or(n.saturating_sub(1)),
        };
        Self {
            header,
            n,
            kind: block.kind,
            role,
            seat: block.author().and_then(|name| header.seat(name)),
            seen,
            claimed: (block.number(Attr::Open).filter(|_| !header.is_revisable())).unwrap_or(0),
            in_markdown: block.is_read_from_markdown(),
            asks_for_more: match block.kind {
                Kind::Answer => !block.is_plain_answer(),
                Kind::Steer => block.attr(Attr::Rounds).is_some(),
                _ => false,
            },
        }
    }

    /// What people call this kind of block.
    pub fn noun(&self) -> &'static str {
        if self.role.objection {
            "objection"
        } else {
            self.kind.noun()
        }
    }
}

/// One thing that is wrong with one act.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ActError {
    /// The act's place in its block, from 0.
    pub act: usize,
    /// The path of the field within the act; empty for the act as a whole.
    pub field: String,
    pub point: Option<PointId>,
    pub message: String,
}

impl ActError {
    /// The tally fills in which act it was.
    pub fn new(
        field: impl Into<String>,
        point: Option<PointId>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            act: 0,
            field: field.into(),
            point,
            message: message.into(),
        }
    }

    pub fn on(field: &str, point: PointId, message: impl Into<String>) -> Self {
        Self::new(field, Some(point), message)
    }
}

impl fmt::Display for ActError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "act {}: {}", self.act + 1, self.message)
    }
}
