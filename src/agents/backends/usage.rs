//! What a call has used, as far as the agent reports it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::Attr;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub model: Option<String>,
    /// Those that the model worked on. One that the server refused costs nothing, and is not counted.
    pub calls: u32,
    /// The cached ones included.
    pub tokens_in: Option<u64>,
    /// The part of `tokens_in` that was read from a prompt cache.
    pub tokens_cached: Option<u64>,
    pub tokens_out: Option<u64>,
    pub cost: Option<f64>,
    /// The tools that the agent tried and was refused.
    pub denied: Vec<String>,
}

impl Usage {
    /// From the two fields of `counts` that have the tokens.
    pub fn of_tokens(counts: &Value, sent: &str, written: &str) -> Usage {
        Usage {
            tokens_in: counts[sent].as_u64(),
            tokens_out: counts[written].as_u64(),
            ..Usage::default()
        }
    }

    /// For an agent whose cost is a total over the session. One that went down was counted afresh.
    pub fn with_cost_since(self, before: &Usage) -> Usage {
        let before = before.cost.unwrap_or(0.0);
        let since = |now| if now >= before { now - before } else { now };
        Usage {
            cost: self.cost.map(since),
            ..self
        }
    }

    /// As a block records it. A turn that names its agent and no number of calls took one.
    pub fn attributes(&self, is_a_turn: bool) -> Vec<(Attr, String)> {
        let calls = Some(self.calls.into()).filter(|&calls| calls > u64::from(is_a_turn));
        let counts = [
            (Attr::Calls, calls),
            (Attr::TokensIn, self.tokens_in),
            (Attr::TokensCached, self.tokens_cached),
            (Attr::TokensOut, self.tokens_out),
        ];
        let counts = counts
            .into_iter()
            .filter_map(|(name, count)| Some((name, count?.to_string())));
        let cost = self.cost.map(|cost| (Attr::Cost, format!("{cost:.4}")));
        counts.chain(cost).collect()
    }

    pub fn add(&mut self, more: &Usage) {
        let sum =
            |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        self.model = more.model.clone().or(self.model.take());
        self.calls += more.calls;
        self.tokens_cached = sum(self.tokens_cached, more.tokens_cached);
        self.tokens_in = sum(self.tokens_in, more.tokens_in);
        self.tokens_out = sum(self.tokens_out, more.tokens_out);
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|a, b| a + b);
        self.denied.extend(more.denied.iter().cloned());
    }
}
