//! The directory that a seat's agent starts in: an empty one, the user's project, or a copy of the code under review.

use std::fs;
use std::path::{Path, PathBuf};

use super::memory::private_dir;
use crate::agents::sandbox::permissions::Permissions;
use crate::app::code::copy;
use crate::error::{AtPath, Result};
use crate::protocol::{Header, History, source};
use crate::system::{files, platform};

/// What the agent may do, with `dir` set to what it reads, and the directory to start it in.
///
/// A private one is the same on every call, since Gemini resumes only from where it began. It is outside any project,
/// whose files agents would look up to.
pub fn prepare(
    root: &Path,
    history: &History,
    seat: &str,
    given: &Permissions,
) -> Result<(Permissions, PathBuf)> {
    let (private, mut permissions) = (private_dir(root, &history.header, seat), given.clone());
    let reviewed = history
        .revision()
        .filter(|revision| revision.diff.is_some() && given.copies_reviewed_code);
    match (&given.dir, reviewed) {
        (Some(project), Some(revision)) => {
            let (label, marker) = (revision.n.to_string(), marker_of(&private));
            let label = label
                + revision
                    .identity
                    .as_ref()
                    .map_or("", |identity| &identity.content);
            if fs::read_to_string(&marker).ok() != Some(label.clone()) {
                files::remove(&marker)?;
                copy::write(
                    project,
                    &revision,
                    &source::paths(&history.header),
                    &private,
                )?;
                fs::write(&marker, label).at(&marker)?;
            }
            permissions.dir = Some(private.clone());
        }
        (Some(project), None) => return Ok((permissions, project.clone())),
        (None, _) => fs::create_dir_all(&private)
            .and_then(|()| platform::set_mode(&private, 0o700))
            .at(&private)?,
    }
    Ok((permissions, private))
}

/// Says which revision the directory beside it holds.
fn marker_of(private: &Path) -> PathBuf {
    private.with_added_extension("revision")
}

/// A copy can be large, and is soon made again.
pub fn remove_copy(root: &Path, header: &Header, seat: &str) -> Result<()> {
    let private = private_dir(root, header, seat);
    if marker_of(&private).exists() {
        files::remove(&marker_of(&private))?;
        files::if_present(fs::remove_dir_all(&private)).at(&private)?;
    }
    Ok(())
}
