//! Pull requests on GitHub, GitLab and Gitea.
//!
//! [`Forge`] is what the rest of the tool sees, and each forge has a file that implements it. [`detect`] picks one
//! from the address of the project's `origin`, which [`Project`] takes apart. GitHub and GitLab are reached through
//! their own programs (`program.rs`), so that the user's login is never seen here. Gitea is reached directly.
//! All three speak REST, and `rest.rs` has the paging and the rate limits that they share.
//!
//! To add a forge, write its file, and give it a [`ForgeKind`] and a line in [`detect`].

mod api;
mod gitea;
mod github;
mod gitlab;
mod program;
mod project;
mod push;
mod rest;

use std::path::Path;

use self::project::{Project, host_of};
pub use self::push::{fetch, fetch_pull, pull_refs, push};
use crate::store::repo::git::Git;

pub use self::api::{Forge, ForgeAccess, ForgeKind, PostedComment, Pull, PullRequest};

/// The forge of the project in `directory`. `None` if it has no `origin`, or that is a local path.
pub fn detect<'a>(directory: &'a Path, access: &'a ForgeAccess) -> Option<Box<dyn Forge + 'a>> {
    let origin = Git::open(directory).ok()?.config("remote.origin.url")?;
    let site = Project::at(&origin, None)?.site;
    let mut own_hosts = access.own_hosts.iter();
    let own = own_hosts.find(|(_, host)| host_of(host).eq_ignore_ascii_case(host_of(&site)));
    let project = Project::at(&origin, access.kind.or(own.map(|(kind, _)| *kind)))?;
    Some(match project.kind {
        ForgeKind::GitHub => Box::new(github::GitHub { project, directory }),
        ForgeKind::GitLab => Box::new(gitlab::GitLab { project, directory }),
        ForgeKind::Gitea => Box::new(gitea::Gitea::new(project, access)),
    })
}
