//! What the calls behind some blocks have used. Each figure is only its signer's claim, and no rule reads it.

use serde::{Deserialize, Serialize};

use super::{Attr, Block, Entry};

const MILLIONTHS: f64 = 1e6;

/// A figure is `None` if no call reported it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spending {
    pub calls: u64,
    /// The calls that reported their tokens.
    pub counted_calls: u64,
    /// The calls that reported their cost.
    pub priced_calls: u64,
    /// The cached ones included.
    pub tokens_in: Option<u64>,
    pub tokens_cached: Option<u64>,
    pub tokens_out: Option<u64>,
    /// In millionths of a dollar, so that sums are exact.
    cost: Option<u64>,
}

impl Spending {
    pub fn of<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Self {
        blocks.into_iter().map(Self::of_block).sum()
    }

    /// A block that was imported, as in a fork, was paid for in another debate.
    pub fn of_entries<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let own = entries.into_iter().filter(|entry| !entry.imported);
        Self::of(own.map(|entry| &entry.block))
    }

    fn of_block(block: &Block) -> Self {
        // A sealed opening's call is recorded on its seal, and repeated here.
        if block.attr(Attr::Salt).is_some() {
            return Self::default();
        }
        let number = |name| block.attr(name)?.parse::<u64>().ok();
        let calls = number(Attr::Calls).unwrap_or(block.attr(Attr::Agent).is_some().into());
        let dollars = block.attr(Attr::Cost).and_then(|cost| cost.parse().ok());
        let cost = dollars
            .filter(|dollars: &f64| dollars.is_finite() && *dollars >= 0.0)
            .map(|dollars| (dollars * MILLIONTHS).round() as u64);
        let tokens_in = number(Attr::TokensIn);
        Self {
            calls,
            counted_calls: tokens_in.map_or(0, |_| calls),
            priced_calls: cost.map_or(0, |_| calls),
            tokens_in,
            tokens_cached: number(Attr::TokensCached),
            tokens_out: number(Attr::TokensOut),
            cost,
        }
    }

    pub fn tokens(&self) -> Option<u64> {
        sum(self.tokens_in, self.tokens_out)
    }

    pub fn dollars(&self) -> Option<f64> {
        self.cost.map(|cost| cost as f64 / MILLIONTHS)
    }
}

impl std::iter::Sum for Spending {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |total, more| Self {
            calls: total.calls.saturating_add(more.calls),
            counted_calls: total.counted_calls.saturating_add(more.counted_calls),
            priced_calls: total.priced_calls.saturating_add(more.priced_calls),
            tokens_in: sum(total.tokens_in, more.tokens_in),
            tokens_cached: sum(total.tokens_cached, more.tokens_cached),
            tokens_out: sum(total.tokens_out, more.tokens_out),
            cost: sum(total.cost, more.cost),
        })
    }
}

fn sum(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).reduce(u64::saturating_add)
}
