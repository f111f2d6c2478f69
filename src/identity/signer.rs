//! One key that can sign: in process, or through a program when it is encrypted, in an agent or on a token.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ssh_key::{HashAlg, LineEnding, PrivateKey, SshSig};

use super::NAMESPACE;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::PublicKey;
use crate::system::{files, process};

pub const KEY_FILE_BYTES: usize = 64 << 10;

pub struct Signer {
    pub name: String,
    pub email: String,
    pub public: PublicKey,
    pub path: PathBuf,
    /// What signs in place of `ssh-keygen`, called as git calls `gpg.ssh.program`.
    pub(super) program: Option<String>,
    private: Option<PrivateKey>,
    may_prompt: bool,
}

impl Signer {
    /// `path` is a private key, or the public half of one that lives in an ssh-agent.
    pub fn load(name: &str, path: &Path, may_prompt: bool) -> Result<Self> {
        let text = files::read_text(path, KEY_FILE_BYTES)?;
        let private = PrivateKey::from_openssh(text.trim()).ok();
        let public = match &private {
            Some(private) => PublicKey::from_data(private.public_key().key_data())?,
            None => public_key_of(path, &text)?,
        };
        Ok(Self {
            name: name.to_owned(),
            email: format!("{name}@debate.invalid"),
            public,
            path: path.to_owned(),
            program: None,
            private: private.filter(|private| private.key_data().is_ed25519()),
            may_prompt,
        })
    }

    /// Then it asks nobody, and the same payload always gets the same signature.
    pub fn signs_in_process(&self) -> bool {
        self.private.is_some()
    }

    /// An armored SSH signature over `payload`.
    pub fn sign(&self, payload: &[u8]) -> Result<String> {
        let Some(private) = &self.private else {
            return self.sign_with_program(payload);
        };
        let signature = private
            .sign(NAMESPACE, HashAlg::Sha512, payload)
            .and_then(|signed| signed.to_pem(LineEnding::LF));
        signature.map_err(|error| self.failed(&error.to_string()))
    }

    fn sign_with_program(&self, payload: &[u8]) -> Result<String> {
        let scratch = tempfile::tempdir().at(Path::new("a temporary directory"))?;
        let file = scratch.path().join("commit");
        fs::write(&file, payload).at(&file)?;
        let program = self.program.as_deref().unwrap_or("ssh-keygen");
        let mut command = process::helper(program);
        if self.program.is_none() {
            command.arg("-q");
        }
        command
            .args(["-Y", "sign", "-n", NAMESPACE, "-f"])
            .arg(files::canonical(&self.path).at(&self.path)?)
            .arg(&file);
        let complaint = if self.may_prompt {
            command
                .status()
                .map(|_| format!("{program} made no signature"))
        } else {
            command.env("SSH_ASKPASS_REQUIRE", "never");
            process::run(&mut command, Duration::from_secs(30)).map(|output| {
                match output.stderr_text() {
                    text if self.program.is_some() => {
                        format!("{program} made no signature ({text})")
                    }
                    text if text.contains("passphrase") => {
                        "the key needs a passphrase, and there is no terminal to ask on".into()
                    }
                    text => format!("no ssh-agent or token signed for it ({text})"),
                }
            })
        };
        let complaint =
            complaint.map_err(|error| self.failed(&format!("{program} did not start: {error}")))?;
        let armored =
            fs::read_to_string(file.with_extension("sig")).map_err(|_| self.failed(&complaint))?;
        let is_ours = SshSig::from_pem(&armored).is_ok_and(|signature| {
            let key = ssh_key::PublicKey::from(signature.public_key().clone());
            PublicKey::from_data(key.key_data()).is_ok_and(|key| key == self.public)
                && key.verify(NAMESPACE, payload, &signature).is_ok()
        });
        if is_ours {
            Ok(armored)
        } else {
            Err(self.failed(&format!("{program}'s signature is not by the expected key")))
        }
    }

    fn failed(&self, cause: &str) -> Error {
        let (name, path) = (&self.name, self.path.display());
        let error = Error::refused(
            Code::Signing,
            format!("cannot sign as {name} with {path}: {cause}"),
        );
        match self.program {
            Some(_) => error.hint(format!(
                "unlock that program; if git's gpg.ssh.program has changed, `debate key use {name} FILE` reads it again"
            )),
            None => error.hint(
                "add the key to an ssh-agent (`ssh-add`) and pass SSH_AUTH_SOCK on, or run this on a terminal",
            ),
        }
    }
}

/// A public key file, or a private key in a format that only OpenSSH reads, with its `.pub` beside it.
fn public_key_of(path: &Path, text: &str) -> Result<PublicKey> {
    if !text.contains("PRIVATE KEY") {
        return PublicKey::parse(text).map_err(|violation| {
            Error::refused(Code::Key, format!("{}: {violation}", path.display()))
                .hint("give an SSH private key, or its .pub file")
        });
    }
    let mut sibling = files::canonical(path).at(path)?.into_os_string();
    sibling.push(".pub");
    let line = files::read_text(Path::new(&sibling), KEY_FILE_BYTES).map_err(|_| {
        Error::refused(
            Code::Key,
            format!(
                "{} is damaged, or in an old format with no .pub file beside it",
                path.display()
            ),
        )
        .terminal_hint("`ssh-keygen -p -f FILE` rewrites an old key in today's format")
    })?;
    Ok(PublicKey::parse(&line)?)
}
