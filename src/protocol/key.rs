//! A public key of a type that the protocol allows.

use std::fmt;

use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;

use super::rule_error::{Rule, RuleError};

const LEAST_RSA_BITS: u32 = 2048;

/// Held as `TYPE BASE64`, so that equal keys are equal strings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(String);

impl PublicKey {
    /// Reads one OpenSSH public key line; a comment is dropped.
    pub fn parse(line: &str) -> Result<Self, RuleError> {
        let words: Vec<&str> = line.split_whitespace().take(2).collect();
        let key = ssh_key::PublicKey::from_openssh(&words.join(" "))
            .map_err(|_| Rule::Format.broken("that is not an OpenSSH public key (TYPE BASE64)"))?;
        Self::from_data(key.key_data())
    }

    pub fn from_data(data: &KeyData) -> Result<Self, RuleError> {
        let allowed = match data {
            KeyData::Ed25519(_) | KeyData::Ecdsa(_) => true,
            KeyData::SkEd25519(_) | KeyData::SkEcdsaSha2NistP256(_) => true,
            KeyData::Rsa(rsa) => rsa.key_size() >= LEAST_RSA_BITS,
            _ => false,
        };
        let line = ssh_key::PublicKey::from(data.clone()).to_openssh();
        match line {
            Ok(line) if allowed => Ok(Self(line.trim_end().to_owned())),
            _ => Err(Rule::Signature.broken(
                "a key must be Ed25519, ECDSA, an sk- form of those, or RSA of 2048 bits or more, and no certificate",
            )),
        }
    }

    /// Reads the `TYPE:BASE64` form that fits in a marker.
    pub fn from_attribute(value: &str) -> Result<Self, RuleError> {
        Self::parse(&value.replacen(':', " ", 1))
    }

    pub fn to_attribute(&self) -> String {
        self.0.replacen(' ', ":", 1)
    }

    /// The `SHA256:...` form that `ssh-keygen -l` prints.
    pub fn fingerprint(&self) -> String {
        ssh_key::PublicKey::from_openssh(&self.0).map_or_else(
            |_| self.0.clone(),
            |key| key.fingerprint(ssh_key::HashAlg::Sha256).to_string(),
        )
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
