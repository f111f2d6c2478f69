//! Proofs, run by the real bubblewrap.

mod hostile;
mod reviews;

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::{Machine, World};

/// A machine that has bubblewrap.
pub fn proving(world: &World, name: &str) -> Machine {
    let (machine, link) = (world.machine(name), world.path("bin/bwrap"));
    if !link.exists() {
        symlink(which::which("bwrap").unwrap(), link).unwrap();
    }
    machine
}

/// The proof of each point of the debate `t`.
fn proofs(machine: &Machine) -> Vec<Value> {
    let points = machine.json(&["points", "t"])["points"].take();
    let points = points.as_array().unwrap().iter();
    points.map(|point| point["proof"].clone()).collect()
}
