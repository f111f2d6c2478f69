//! The topics that this store keeps apart from its remote.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::protocol::{Slug, names};
use crate::system::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Withheld {
    /// It is here, and is neither pushed nor fetched until it is published.
    Local,
    /// It was removed from here, and is not fetched until someone asks for it.
    Forgotten,
}

/// Who a new debate is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    /// The remote, unless the debate holds something that must be published on purpose.
    #[default]
    Usual,
    Local,
    Published,
}

/// An empty file for each topic, so that no damage can make one say anything else.
pub struct WithheldFiles {
    store_dir: PathBuf,
}

impl WithheldFiles {
    pub fn in_store(store_dir: &Path) -> Self {
        Self {
            store_dir: store_dir.to_owned(),
        }
    }

    fn dir(&self, how: Withheld) -> PathBuf {
        self.store_dir.join(<&str>::from(how))
    }

    pub fn is(&self, how: Withheld, slug: &Slug) -> bool {
        self.dir(how).join(slug).exists()
    }

    pub fn all(&self, how: Withheld) -> Result<Vec<Slug>> {
        let mut slugs = files::names_in(&self.dir(how))?;
        slugs.retain(|slug| names::is_slug(slug));
        Ok(slugs.into_iter().map(Slug::new).collect())
    }

    pub fn mark(&self, how: Withheld, slug: &Slug) -> Result<()> {
        files::replace_durably(&self.dir(how).join(slug), b"", files::ORDINARY)
    }

    pub fn clear(&self, how: Withheld, slug: &Slug) -> Result<()> {
        files::remove(&self.dir(how).join(slug))
    }
}
