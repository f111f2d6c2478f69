//! Installing and removing the hook scripts.

use std::fs;
use std::path::{Path, PathBuf};

use super::hook_check::Hook;
use crate::error::{AtPath, Code, Error, Result};
use crate::identity::TrustList;
use crate::store::repo::git::Git;
use crate::system::{files, platform};

const SIGNATURE: &str = "# Installed by `debate hooks install`";

pub struct HookSettings {
    pub program: PathBuf,
    pub prefix: String,
    pub trust: Option<PathBuf>,
}

/// Where a repository's hook belongs.
pub struct HookSite {
    pub hook: Hook,
    pub path: PathBuf,
}

pub fn script(hook: Hook, settings: &HookSettings) -> Result<String> {
    let text = match hook {
        Hook::PreReceive => include_str!("../../../hooks/pre-receive"),
        Hook::PrePush => include_str!("../../../hooks/pre-push"),
    };
    let mut trust = PathBuf::new();
    if let Some(file) = &settings.trust {
        TrustList::read(file)?;
        trust = std::path::absolute(file).reading(file)?;
    }
    let values = [
        ("program", settings.program.display().to_string()),
        ("prefix", settings.prefix.clone()),
        ("trust", trust.display().to_string()),
    ];
    let fill = |line: &str| match values
        .iter()
        .find(|(name, _)| line.starts_with(&format!("{name}='")))
    {
        Some((name, value)) => format!("{name}='{}'\n", value.replace('\'', r"'\''")),
        None => format!("{line}\n"),
    };
    Ok(text.lines().map(fill).collect())
}

impl HookSite {
    pub fn of(directory: &Path) -> Result<Self> {
        let repo = Git::open(directory)?;
        let hook = match repo.text(&["rev-parse", "--is-bare-repository"])?.as_str() {
            "true" => Hook::PreReceive,
            _ => Hook::PrePush,
        };
        let hooks = repo.path(&["--git-path", "hooks"])?;
        // Gitea rewrites its own hook, and runs whatever is in this directory.
        let chained = hooks.join(format!("{}.d", hook.name()));
        let path = if chained.join("gitea").exists() {
            chained.join("debate")
        } else {
            hooks.join(hook.name())
        };
        Ok(Self { hook, path })
    }

    pub fn is_installed(&self) -> bool {
        fs::read(&self.path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(SIGNATURE))
    }

    fn earlier(&self) -> PathBuf {
        self.path.with_added_extension("before-debate")
    }

    /// Returns where an existing hook is kept, if there is one.
    pub fn install(&self, settings: &HookSettings) -> Result<Option<PathBuf>> {
        let script = script(self.hook, settings)?;
        let staged =
            files::staged(&self.path, script.as_bytes(), files::EXECUTABLE).at(&self.path)?;
        let earlier = self.earlier();
        if self.path.symlink_metadata().is_ok() && !self.is_installed() {
            if earlier.symlink_metadata().is_ok() {
                return Err(Error::refused(
                    Code::FileInTheWay,
                    format!(
                        "both {} and {} hold hooks of yours",
                        self.path.display(),
                        earlier.display()
                    ),
                )
                .hint("merge them into the first, and remove the second"));
            }
            // Linked rather than moved, so that no push ever finds the repository without a hook.
            fs::hard_link(&self.path, &earlier)
                .or_else(|_| fs::rename(&self.path, &earlier))
                .at(&self.path)?;
        }
        staged
            .persist(&self.path)
            .map_err(std::io::Error::from)
            .at(&self.path)?;
        let kept = earlier.symlink_metadata().is_ok().then_some(earlier);
        if kept.is_some() {
            // Without the mirror the earlier hook still runs, under its changed name.
            let _ = self.mirror_earlier();
        }
        Ok(kept)
    }

    /// The hooks' directory, and the one beside it that mirrors it.
    fn directories(&self) -> std::io::Result<(PathBuf, PathBuf)> {
        let hooks = files::canonical(self.path.parent().unwrap_or(&self.path))?;
        Ok((hooks.clone(), hooks.with_added_extension("before-debate")))
    }

    /// Links that show the earlier hook its own name, its own neighbours and its own parent directory.
    fn mirror_earlier(&self) -> std::io::Result<()> {
        let (hooks, mirror) = self.directories()?;
        fs::create_dir_all(&mirror)?;
        let from_mirror = Path::new("..").join(hooks.file_name().unwrap_or_default());
        for entry in fs::read_dir(&hooks)?.flatten() {
            let name = entry.file_name();
            let link = match self.earlier().file_name() == Some(&name) {
                true => mirror.join(self.hook.name()),
                false => mirror.join(&name),
            };
            if name != self.hook.name() && !link.is_symlink() {
                platform::link(&from_mirror.join(name), &link)?;
            }
        }
        Ok(())
    }

    fn remove_mirror(&self) -> std::io::Result<()> {
        let (_, mirror) = self.directories()?;
        fs::read_dir(&mirror)?
            .flatten()
            .filter(|entry| entry.path().is_symlink())
            .try_for_each(|link| fs::remove_file(link.path()))?;
        fs::remove_dir(mirror)
    }

    /// Returns false if our hook was not there.
    pub fn uninstall(&self) -> Result<bool> {
        if !self.is_installed() {
            return Ok(false);
        }
        if files::if_present(fs::rename(self.earlier(), &self.path))
            .at(&self.path)?
            .is_none()
        {
            files::remove(&self.path)?;
        }
        // There may be none, or it may hold a file of someone else's.
        let _ = self.remove_mirror();
        Ok(true)
    }
}
