//! This machine's keys: one current key for each name, and every key that it replaced.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::Signer;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::PublicKey;
use crate::system::{self, files, platform, windows};

const TRIAL: &[u8] = b"a trial signature";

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

    /// Every current and replaced key's file. Some are links to keys of the person's own.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = inside(self.config_dir.join("keys"));
        let folders = inside(self.config_dir.join("replaced-keys"));
        files.extend(folders.into_iter().flat_map(inside));
        files
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    /// The name's current key, made now if it has none.
    pub fn current(&self, name: &str) -> Result<Signer> {
        check_file_name(name)?;
        if !self.has_key(name) {
            self.generate(name)?;
        }
        self.load(name, &self.path(name))
    }

    /// The current or replaced key of `name` whose public half is `wanted`.
    pub fn find(&self, name: &str, wanted: &PublicKey) -> Option<Signer> {
        self.all(name).find(|signer| signer.public == *wanted)
    }

    /// The current key of `name`, and then each that it replaced. None is made.
    pub fn all(&self, name: &str) -> impl Iterator<Item = Signer> {
        let retired = std::iter::once(self.retired_dir(name)).flat_map(inside);
        std::iter::once(self.path(name))
            .chain(retired)
            .filter_map(move |path| self.load(name, &path).ok())
    }

    /// Makes a new key the current one, and keeps the old.
    pub fn renew(&self, name: &str) -> Result<Signer> {
        self.retire(name)?;
        self.current(name)
    }

    /// Makes the person's own key the current one. The key stays where it is, behind a link.
    pub fn adopt(
        &self,
        name: &str,
        file: &Path,
        email: Option<&str>,
        program: Option<String>,
    ) -> Result<Signer> {
        check_file_name(name)?;
        let file = files::canonical(file).reading(file)?;
        self.choose_program(Signer::load(name, &file, self.may_prompt)?, program)?;
        let path = self.path(name);
        if files::canonical(&path).ok().as_ref() != Some(&file) {
            self.retire(name)?;
            make_private_dir(&path)?;
            // One of our own keys may be moved when it is replaced, so a link to it would not last.
            let is_ours =
                files::canonical(&self.config_dir).is_ok_and(|ours| file.starts_with(ours));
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

    /// Makes a trial signature, and remembers `program` if it was that which made it.
    fn choose_program(&self, mut signer: Signer, program: Option<String>) -> Result<()> {
        let record = self.program_path(&signer.public);
        let mut first_failure = None;
        if let Some(program) = program
            && !signer.signs_in_process()
        {
            signer.program = Some(program.clone());
            match signer.sign(TRIAL) {
                Ok(_) => {
                    return files::replace_durably(&record, program.as_bytes(), files::PRIVATE);
                }
                // The program may hold only the user's other keys.
                Err(error) => (signer.program, first_failure) = (None, Some(error)),
            }
        }
        match (signer.sign(TRIAL), first_failure) {
            (Ok(_), _) => files::remove(&record),
            (Err(error), None) => Err(error),
            (Err(error), Some(mut first)) => {
                first.hints.extend(error.hints);
                Err(first)
            }
        }
    }

    fn load(&self, name: &str, path: &Path) -> Result<Signer> {
        let mut signer = Signer::load(name, path, self.may_prompt)?;
        if !signer.signs_in_process() {
            signer.program = fs::read_to_string(self.program_path(&signer.public)).ok();
        }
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
        let directory = make_private_dir(&path)?;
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
        let directory = make_private_dir(&kept)?;
        files::if_present(fs::rename(self.path(name), &kept)).at(&kept)?;
        platform::sync_directory(directory).at(directory)
    }

    fn retired_dir(&self, name: &str) -> PathBuf {
        self.config_dir.join("replaced-keys").join(name)
    }

    fn email_path(&self, name: &str) -> PathBuf {
        self.config_dir.join("emails").join(name)
    }

    /// By key, so that a replaced one still signs as it did.
    fn program_path(&self, key: &PublicKey) -> PathBuf {
        let name = hex::encode(&Sha256::digest(key.to_string())[..16]);
        self.config_dir.join("signing-programs").join(name)
    }
}

fn inside(folder: PathBuf) -> Vec<PathBuf> {
    let names = files::names_in(&folder).unwrap_or_default();
    names.iter().map(|name| folder.join(name)).collect()
}

fn make_private_dir(file: &Path) -> Result<&Path> {
    let directory = file.parent().unwrap_or(file);
    fs::create_dir_all(directory)
        .and_then(|()| platform::set_mode(directory, 0o700))
        .at(directory)?;
    Ok(directory)
}

fn check_file_name(name: &str) -> Result<()> {
    if platform::RESERVES_NAMES && windows::reserves(name) {
        let why = format!("Windows allows no file named {name}, so that name can have no key here");
        return Err(Error::refused(Code::Name, why).hint("take part under another name"));
    }
    Ok(())
}
