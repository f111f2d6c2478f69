//! Pull requests on GitHub, GitLab and Gitea.
//!
//! [`Forge`] is what the rest of the tool sees, and each forge has a file that implements it. [`detect`] picks one
//! from the address of the project's `origin`, which [`Project`] takes apart. GitHub and GitLab are reached through
//! their own programs (`program.rs`), so that the user's login is never seen here. Gitea is reached through its API.
//!
//! To add a forge, write its file, and give it a [`ForgeKind`] and a line in [`detect`].

mod api;
mod gitea;
mod github;
mod gitlab;
mod program;
mod project;
mod push;

use std::path::Path;

use self::project::Project;
pub use self::push::{fetch, push};
use crate::store::repo::git::Git;

pub use self::api::{Forge, ForgeAccess, ForgeKind, PullRequest};

/// The forge of the project in `directory`. `None` if it has no `origin`, or that is a local path.
pub fn detect<'a>(directory: &'a Path, access: &'a ForgeAccess) -> Option<Box<dyn Forge + 'a>> {
    let origin = Git::open(directory).ok()?.config("remote.origin.url")?;
    let project = Project::at(&origin, access.kind)?;
    Some(match project.kind {
        ForgeKind::GitHub => Box::new(github::GitHub { project, directory }),
        ForgeKind::GitLab => Box::new(gitlab::GitLab { project, directory }),
        ForgeKind::Gitea => Box::new(gitea::Gitea::new(project, access)),
    })
}
