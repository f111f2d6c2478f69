//! What a call has used, as far as the agent reports it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub model: Option<String>,
    pub tokens_in: Option<u64>,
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

    pub fn add(&mut self, more: &Usage) {
        let sum =
            |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        self.model = more.model.clone().or(self.model.take());
        self.tokens_in = sum(self.tokens_in, more.tokens_in);
        self.tokens_out = sum(self.tokens_out, more.tokens_out);
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|a, b| a + b);
        self.denied.extend(more.denied.iter().cloned());
    }
}
