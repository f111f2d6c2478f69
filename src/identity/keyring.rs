//! This machine's keys: one current key for each name, and every key that it replaced.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::Signer;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::PublicKey;
use crate::system::{self, files, platform};

#[derive(Debug, Clone)]
pub struct Keyring {
    config_dir: PathBuf,
    may_prompt: bool,
}

impl Keyring {
    pub fn new(config_dir: &Path, may_prompt: bool) -> Self {
        Self {
            config_dir: config_dir.to_owned(),
            may_prompt,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.config_dir.join("keys").join(name)
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = files::names_in(&self.config_dir.join("keys"))?;
        names.retain(|name| crate::protocol::names::is_name(name));
        Ok(names)
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    /// The name's current key, made now if it has none.
    pub fn current(&self, name: &str) -> Result<Signer> {
        if !self.has_key(name) {
            self.generate(name)?;
        }
        self.load(name, &self.path(name))
    }

    /// The current or replaced key of `name` whose public half is `wanted`.
    pub fn find(&self, name: &str, wanted: &PublicKey) -> Option<Signer> {
        let matching = |path: PathBuf| {
            self.load(name, &path)
                .ok()
                .filter(|signer| signer.public == *wanted)
        };
        matching(self.path(name)).or_else(|| {
            let retired = self.retired_dir(name);
            files::names_in(&retired)
                .ok()?
                .into_iter()
                .find_map(|file| matching(retired.join(file)))
        })
    }

    /// Makes a new key the current one, and keeps the old.
    pub fn renew(&self, name: &str) -> Result<Signer> {
        self.retire(name)?;
        self.current(name)
    }

    /// Makes the person's own key the current one. The key stays where it is, behind a link.
    pub fn adopt(&self, name: &str, file: &Path, email: Option<&str>) -> Result<Signer> {
        let file = fs::canonicalize(file).reading(file)?;
        Signer::load(name, &file, self.may_prompt)?.sign(b"a trial signature")?;
        let path = self.path(name);
        if fs::canonicalize(&path).ok().as_ref() != Some(&file) {
            self.retire(name)?;
            self.make_private_dir(&path)?;
            // One of our own keys may be moved when it is replaced, so a link to it would not last.
            let is_ours = self
                .config_dir
                .canonicalize()
                .is_ok_and(|ours| file.starts_with(ours));
            if is_ours {
                fs::hard_link(&file, &path)
            } else {
                platform::link(&file, &path)
            }
            .at(&path)?;
        }
        if let Some(email) = email {
            files::replace(&self.email_path(name), email.as_bytes(), files::ORDINARY)?;
        }
        self.current(name)
    }

    fn load(&self, name: &str, path: &Path) -> Result<Signer> {
        let mut signer = Signer::load(name, path, self.may_prompt)?;
        if let Ok(email) = fs::read_to_string(self.email_path(name)) {
            signer.email = email
                .chars()
                .filter(|c| !c.is_control() && !"<> ".contains(*c))
                .collect();
        }
        Ok(signer)
    }

    fn generate(&self, name: &str) -> Result<()> {
        let mut seed = [0; 32];
        system::fill_random(&mut seed);
        let text = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), name)
            .and_then(|key| key.to_openssh(LineEnding::LF))
            .map_err(|error| {
                Error::refused(Code::Key, format!("cannot make a key for {name}: {error}"))
            })?;
        let path = self.path(name);
        let directory = self.make_private_dir(&path)?;
        let file = files::staged(&path, text.as_bytes(), files::PRIVATE).at(&path)?;
        file.as_file().sync_all().at(&path)?;
        match file.persist_noclobber(&path) {
            // Of two first uses at once, both sign with the key that got there first.
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error).at(&path),
            _ => platform::sync_directory(directory).at(directory),
        }
    }

    fn retire(&self, name: &str) -> Result<()> {
        let kept = self.retired_dir(name).join(system::random_hex(8));
        let directory = self.make_private_dir(&kept)?;
        files::if_present(fs::rename(self.path(name), &kept)).at(&kept)?;
        platform::sync_directory(directory).at(directory)
    }

    fn make_private_dir<'a>(&self, file: &'a Path) -> Result<&'a Path> {
        let directory = file.parent().unwrap_or(file);
        fs::create_dir_all(directory)
            .and_then(|()| platform::set_mode(directory, 0o700))
            .at(directory)?;
        Ok(directory)
    }

    fn retired_dir(&self, name: &str) -> PathBuf {
        self.config_dir.join("replaced-keys").join(name)
    }

    fn email_path(&self, name: &str) -> PathBuf {
        self.config_dir.join("emails").join(name)
    }
}
