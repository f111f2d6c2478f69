//! `cmd:` agents that follow a script.

use std::fs;

use super::{World, text};

/// An agent that runs its `steps` in turn, one for each call, and then the last one again. It keeps each prompt.
pub fn agent(world: &World, name: &str, steps: &[&str]) -> String {
    let cases: String = steps
        .iter()
        .enumerate()
        .map(|(index, step)| {
            format!(
                "{}) {step} ;;\n",
                if index + 1 == steps.len() {
                    "*".to_owned()
                } else {
                    index.to_string()
                }
            )
        })
        .collect();
    let lines = format!(
        "n=0; while [ -e \"$0.$n\" ]; do n=$((n + 1)); done; cat > \"$0.$n\"\ncase $n in\n{cases}esac"
    );
    format!(
        "cmd:{}",
        text(&world.script(&format!("agents/{name}"), &lines))
    )
}

pub fn seat(world: &World, name: &str, steps: &[&str]) -> String {
    format!("--seat={name}={}", agent(world, name, steps))
}

pub fn says(reply: &str) -> String {
    format!("printf '%s' {}", shlex::try_quote(reply).unwrap())
}

pub fn prompts(world: &World, name: &str) -> Vec<String> {
    (0..)
        .map_while(|call| fs::read_to_string(world.path(&format!("agents/{name}.{call}"))).ok())
        .collect()
}
