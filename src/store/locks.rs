//! Locks between the processes that share a store. Each dies with its process.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::protocol::Slug;
use crate::system::files::{Access, Lock};

const WRITER_PATIENCE: Duration = Duration::from_secs(60);
/// Longer than anyone holds a lock just to see whether it is free.
const GLANCE: Duration = Duration::from_millis(200);

pub struct Locks {
    dir: PathBuf,
}

/// The right to move one debate's branch.
pub struct DebateLock {
    _debate: Lock,
    _refs: Lock,
}

impl Locks {
    pub fn in_store(store_dir: &Path) -> Self {
        Self {
            dir: store_dir.join("locks"),
        }
    }

    pub fn debate(&self, slug: &Slug) -> Result<DebateLock> {
        self.debate_within(slug, WRITER_PATIENCE)
    }

    pub fn debate_within(&self, slug: &Slug, patience: Duration) -> Result<DebateLock> {
        // Every process takes the two in this order.
        let _refs = self.hold(slug, "refs", Access::Shared, patience)?;
        let _debate = self.hold(slug, &format!("write.{slug}"), Access::Exclusive, patience)?;
        Ok(DebateLock { _debate, _refs })
    }

    /// Every push of a debate shares this lock. To hold it alone is to know that none is under way.
    pub fn delivery(&self, slug: &Slug, access: Access) -> Result<Lock> {
        self.hold(slug, &delivery_name(slug), access, WRITER_PATIENCE)
    }

    /// Waits for any push of the debate to end. It writes nothing, so it works in a sandbox.
    pub fn after_deliveries(&self, slug: &Slug, patience: Duration) -> Option<Lock> {
        // With no such file, nobody has ever delivered.
        Lock::if_there(
            &self.dir.join(delivery_name(slug)),
            Access::Exclusive,
            patience,
        )
    }

    /// The right to call a seat's agent. `None` if another process has it.
    pub fn attendance(&self, slug: &Slug, seat: &str) -> Result<Option<Lock>> {
        self.named(&attendance_name(slug, seat), Access::Exclusive, GLANCE)
    }

    pub fn is_attended(&self, slug: &Slug, seat: &str) -> bool {
        let path = self.dir.join(attendance_name(slug, seat));
        path.exists() && Lock::if_there(&path, Access::Shared, Duration::ZERO).is_none()
    }

    /// `None` if another process held it all through `patience`.
    pub fn named(&self, name: &str, access: Access, patience: Duration) -> Result<Option<Lock>> {
        Lock::acquire(&self.dir.join(name), access, patience)
    }

    /// Like [`Locks::named`], for work on `slug` that cannot go on without the lock.
    pub fn hold(
        &self,
        slug: &Slug,
        name: &str,
        access: Access,
        patience: Duration,
    ) -> Result<Lock> {
        self.named(name, access, patience)?.ok_or_else(|| {
            let why = format!("another process has been writing to {slug} for too long");
            Error::refused(Code::Busy, why).hint("end that process, or try again")
        })
    }
}

fn attendance_name(slug: &Slug, seat: &str) -> String {
    format!("attend.{slug}.{seat}")
}

fn delivery_name(slug: &Slug) -> String {
    format!("deliver.{slug}")
}
