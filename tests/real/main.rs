//! Tests against real servers, agent programs and a browser. `tests/real/run` installs them and starts this.

#[path = "../support/mod.rs"]
mod support;

mod acp;
mod agents;
mod browser;
mod confine;
mod connectors;
mod failures;
mod forge;
mod installed;
mod model;
mod options;
mod plugins;
mod proofs;
mod providers;
mod pulls;
mod read_only;
mod real_model;
mod remotes;
mod replies;
mod sarif;
mod typed;
mod wheel;
