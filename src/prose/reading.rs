//! What a reader of Markdown knows, and what it gathers.

use std::collections::HashSet;
use std::sync::Arc;

use crate::protocol::acts::{Act, Acts, Reply};
use crate::protocol::format::v2;
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::format::v2::turn::ActError;
use crate::protocol::format::v2::typed::Typed;
use crate::protocol::point::{PointId, Verdict};
use crate::protocol::{Attr, Block, Header, State};

pub struct Situation<'a> {
    pub header: &'a Header,
    pub state: &'a State,
    pub tally: &'a Tally,
    /// The titles of these points, in order.
    pub titles: &'a dyn Fn(&[&Mark]) -> Vec<String>,
    /// The block is an opening that is being sealed, so it has seen nothing.
    pub is_sealed: bool,
}

impl Situation<'_> {
    pub(super) fn seat(&self, block: &Block) -> usize {
        block
            .author()
            .and_then(|name| self.header.seat(name))
            .unwrap_or(0)
    }

    pub(super) fn knows(&self, id: PointId) -> bool {
        self.tally.find(id).is_some()
    }

    /// Whether there is such a point, and it passes the `test`.
    pub(super) fn point_is(&self, id: PointId, test: impl FnOnce(&Mark) -> bool) -> bool {
        self.tally.find(id).is_some_and(test)
    }
}

#[derive(Debug, Default)]
pub struct Reading {
    pub acts: Vec<Act>,
    pub warnings: Vec<String>,
    /// What could not be told. A person is warned of these, and an agent is asked again.
    pub doubts: Vec<String>,
}

impl Reading {
    /// How things would stand after the acts so far.
    pub(super) fn rehearse(
        &self,
        context: &Situation,
        block: &Block,
    ) -> Option<(Arc<Typed>, Vec<ActError>)> {
        let mut trial = block.clone();
        trial.read_as(Acts::of(self.acts.clone()));
        v2::rehearse(context.header, context.state, &trial)
    }

    /// Takes out each act that the rules would refuse, and returns why.
    pub(super) fn drop_refused(&mut self, context: &Situation, block: &Block) -> Vec<ActError> {
        let Some((_, faults)) = self.rehearse(context, block) else {
            return Vec::new();
        };
        let refused: HashSet<usize> = faults.iter().map(|fault| fault.act).collect();
        let mut places = 0..;
        self.acts
            .retain(|_| places.next().is_some_and(|place| !refused.contains(&place)));
        faults
    }

    pub(super) fn ignore(&mut self, fault: &ActError) {
        self.doubts
            .push(format!("a verdict does not count: {}", fault.message));
    }

    /// The seat withdraws the points of its own that it holds, and agrees to the others.
    pub(super) fn concede(&mut self, context: &Situation, block: &Block) {
        let Some((after, _)) = self.rehearse(context, block) else {
            return;
        };
        let (seat, n) = (context.seat(block), context.state.blocks + 1);
        let seen = block.number(Attr::Seen).unwrap_or(n);
        let decided = self.answered(context.tally, |verdict| !verdict.is_remark());
        let held = after.tally.held_by(context.header.mode, seat, n);
        for mark in held.filter(|mark| !decided.contains(&mark.id)) {
            let reply = |verdict| Act::Reply(Reply::bare(mark.id, verdict));
            if mark.is_by(seat) {
                self.acts.push(reply(Verdict::Withdraw));
            } else if mark.id.block <= seen {
                self.acts.push(reply(Verdict::Agree));
            }
        }
    }

    /// The present ids of the points that have had such a reply.
    pub(super) fn answered(
        &self,
        tally: &Tally,
        counts: impl Fn(Verdict) -> bool,
    ) -> HashSet<PointId> {
        let id = |act: &Act| match act {
            Act::Reply(reply) if counts(reply.verdict) => {
                tally.find(reply.point).map(|mark| mark.id)
            }
            _ => None,
        };
        self.acts.iter().filter_map(id).collect()
    }
}
