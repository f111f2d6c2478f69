//! What a debate leaves behind, derived from its signed history alone. Pure.

pub mod record;
