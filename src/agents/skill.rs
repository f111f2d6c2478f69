//! Installs the Agent Skill that teaches live agents the loop.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Code, Error, Result};
use crate::system::files;

pub const TEXT: &str = include_str!("../../skills/debate/SKILL.md");
const SIGNATURE: &str = "Installed by `debate skill install`";
/// Claude Code reads the first; Codex and Gemini read the second.
const FOLDERS: [&str; 2] = [".claude/skills/debate", ".agents/skills/debate"];

fn paths(root: &Path) -> [PathBuf; 2] {
    FOLDERS.map(|folder| root.join(folder).join("SKILL.md"))
}

/// `None` if there is no file.
fn is_ours(path: &Path) -> Result<Option<bool>> {
    Ok(files::if_present(fs::read(path))
        .at(path)?
        .map(|bytes| String::from_utf8_lossy(&bytes).contains(SIGNATURE)))
}

/// `root` is the home directory or a project.
pub fn install(root: &Path) -> Result<Vec<PathBuf>> {
    for path in paths(root) {
        if is_ours(&path)? == Some(false) {
            return Err(Error::refused(
                Code::FileInTheWay,
                format!(
                    "{} is another skill, and is never overwritten",
                    path.display()
                ),
            )
            .hint("move its folder away, then install again"));
        }
    }
    paths(root)
        .into_iter()
        .map(|path| files::replace(&path, TEXT.as_bytes(), files::ORDINARY).map(|()| path))
        .collect()
}

/// Returns the files that were removed.
pub fn uninstall(root: &Path) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for path in paths(root) {
        if is_ours(&path)? == Some(true) {
            files::remove(&path)?;
            // A folder that holds anything else stays.
            let _ = path
                .ancestors()
                .skip(1)
                .take(3)
                .try_for_each(fs::remove_dir);
            removed.push(path);
        }
    }
    Ok(removed)
}
