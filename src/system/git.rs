//! Starting the git program.

use std::process::Command;

use super::process;
use crate::error::{Code, Error};

/// Set when we are called from a git hook; they would send our commands into the caller's repository.
const REPOSITORY_VARIABLES: [&str; 13] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_REPLACE_REF_BASE",
    "GIT_CONFIG",
];

/// `git`, with untranslated messages, in no repository.
pub fn command() -> Command {
    let mut git = command_in_hook();
    forget_repository(&mut git);
    git
}

pub fn forget_repository(command: &mut Command) {
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
}

pub fn command_in_hook() -> Command {
    let mut git = process::helper("git");
    git.env("LC_ALL", "C")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .args(["-c", "color.ui=false"]);
    git
}

pub fn forbid_prompts(git: &mut Command) {
    git.env("GIT_TERMINAL_PROMPT", "0")
        .env("GCM_INTERACTIVE", "never");
}

pub fn not_started(error: std::io::Error) -> Error {
    Error::refused(Code::Git, format!("the git program did not start: {error}"))
        .hint("install git, and put it on PATH")
}
