//! Where a project is on its forge, going by the address of its `origin`.

use std::cell::OnceCell;
use std::path::Path;

use super::api::ForgeKind;
use crate::config::Config;
use crate::store::repo::git::Git;
use crate::store::sync::url::{self, Address};
use crate::system::process;

pub struct Project {
    pub kind: ForgeKind,
    /// `https://host`, with any path that the site itself lives under.
    pub site: String,
    /// `owner/name`.
    pub name: String,
    resolved: OnceCell<String>,
}

impl Project {
    /// `None` for an origin on a local path. A host that names no forge is taken for a Gitea.
    pub fn at(origin: &str, kind: Option<ForgeKind>) -> Option<Self> {
        let (host, path) = match url::parse(origin) {
            Address::Web { scheme, host, path } => (format!("{scheme}://{host}"), path),
            Address::Ssh {
                destination, path, ..
            } => (format!("https://{}", destination.rsplit('@').next()?), path),
            Address::Local(_) | Address::Other => return None,
        };
        let named = ForgeKind::ALL
            .into_iter()
            .find(|kind| host.contains(kind.word()));
        let kind = kind.or(named).unwrap_or(ForgeKind::Gitea);
        let path = bare(path);
        // Only GitLab has nested groups. Elsewhere, the start of a longer path belongs to the site.
        let (site, name) = match path.rmatch_indices('/').nth(1) {
            Some((at, _)) if kind != ForgeKind::GitLab => {
                (format!("{host}/{}", &path[..at]), &path[at + 1..])
            }
            _ => (host, path),
        };
        Some(Self {
            kind,
            site,
            name: name.to_owned(),
            resolved: OnceCell::new(),
        })
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.site, self.name)
    }

    /// The address with `insteadOf` rules and SSH aliases resolved.
    ///
    /// `gh` and `glab` must be told the project, since in a fork they would choose its parent. They then resolve neither.
    pub fn resolved_url(&self, config: &Config, directory: &Path) -> &str {
        self.resolved
            .get_or_init(|| self.resolve(config, directory))
    }

    /// `owner/name` in that address.
    pub fn resolved_name(&self, config: &Config, directory: &Path) -> String {
        let resolved = Self::at(self.resolved_url(config, directory), Some(self.kind));
        resolved.map_or_else(|| self.name.clone(), |project| project.name)
    }

    fn resolve(&self, config: &Config, directory: &Path) -> String {
        let origin =
            Git::open(directory).and_then(|repo| repo.text(&["remote", "get-url", "origin"]));
        let origin = origin.unwrap_or_default();
        if let Address::Ssh {
            destination, path, ..
        } = url::parse(&origin)
            && let Some(host) = web_host(config, destination)
        {
            return format!("https://{host}/{}", bare(path));
        }
        Self::at(&origin, Some(self.kind))
            .as_ref()
            .unwrap_or(self)
            .url()
    }
}

/// The host of an address, or a bare host as it is.
pub fn host_of(url: &str) -> &str {
    url.split('/').nth(2).unwrap_or(url)
}

fn bare(path: &str) -> &str {
    let path = path.trim_matches('/');
    path.strip_suffix(".git").unwrap_or(path)
}

/// The site behind an SSH destination, which may be an alias. `ssh -G` only reads the user's settings.
fn web_host(config: &Config, destination: &str) -> Option<String> {
    let mut ssh = process::helper("ssh");
    let settings = process::run(ssh.args(["-G", "--", destination]), config.network_timeout);
    let settings = settings.ok()?.stdout_text();
    let host = settings
        .lines()
        .find_map(|line| line.strip_prefix("hostname "))?;
    // These two only serve SSH on port 443.
    let site = match host {
        "ssh.github.com" => "github.com",
        "altssh.gitlab.com" => "gitlab.com",
        other => other,
    };
    Some(site.to_owned())
}
