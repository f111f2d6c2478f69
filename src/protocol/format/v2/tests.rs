mod properties;
mod rules;
pub mod script;
