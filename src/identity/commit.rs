//! A commit object, read from its own bytes, so that grafts and replacements cannot change it.

use ssh_key::SshSig;

use super::{NAMESPACE, Signer};
use crate::error::Result;
use crate::protocol::{CommitId, PublicKey, Rule, RuleError, names};

#[derive(Debug)]
pub struct Commit {
    pub tree: String,
    pub parents: Vec<CommitId>,
    /// The committer's claim, in seconds. Only the order of listings depends on it.
    pub time: i64,
    signatures: Vec<Vec<u8>>,
    /// All but the signature: what was signed.
    payload: Vec<u8>,
}

impl Commit {
    /// `id_digits` is 40 in a SHA-1 repository and 64 in a SHA-256 one.
    pub fn parse(raw: &[u8], id_digits: usize) -> Result<Self, RuleError> {
        let signature_field: &[u8] = if id_digits == 64 {
            b"gpgsig-sha256 "
        } else {
            b"gpgsig "
        };
        let malformed = || Rule::Parents.broken("the commit object is malformed");
        let id = |value: &[u8]| {
            let id = str::from_utf8(value)
                .ok()
                .and_then(|line| line.strip_suffix('\n'));
            id.filter(|id| names::is_hex(id, id_digits))
                .map(str::to_ascii_lowercase)
                .ok_or_else(malformed)
        };
        let mut lines = raw.split_inclusive(|&byte| byte == b'\n');
        let first = lines.next().ok_or_else(malformed)?;
        let tree = id(first.strip_prefix(b"tree ").ok_or_else(malformed)?)?;
        let mut commit = Self {
            tree,
            parents: Vec::new(),
            time: 0,
            signatures: Vec::new(),
            payload: first.to_vec(),
        };
        let (mut in_signature, mut past_parents) = (false, false);
        for line in lines.by_ref() {
            if in_signature
                && let Some(more) = line.strip_prefix(b" ")
                && let Some(signature) = commit.signatures.last_mut()
            {
                signature.extend_from_slice(more);
                continue;
            }
            match line.strip_prefix(b"parent ") {
                // Git would not follow a parent that stands further down.
                Some(_) if past_parents => return Err(malformed()),
                Some(parent) => commit.parents.push(CommitId::new(id(parent)?)),
                None => past_parents = true,
            }
            in_signature = line.starts_with(signature_field);
            if in_signature {
                commit
                    .signatures
                    .push(line[signature_field.len()..].to_vec());
                continue;
            }
            commit.payload.extend_from_slice(line);
            if line.starts_with(b"committer ") {
                commit.time = String::from_utf8_lossy(line)
                    .rsplit(' ')
                    .nth(1)
                    .and_then(|time| time.parse().ok())
                    .unwrap_or(0);
            } else if line == b"\n" {
                break;
            }
        }
        lines.for_each(|line| commit.payload.extend_from_slice(line));
        Ok(commit)
    }

    /// The key that really signed the commit.
    pub fn verify(&self) -> Result<PublicKey, RuleError> {
        let signature = self.signature()?;
        let key = PublicKey::from_data(signature.public_key())?;
        let named = ssh_key::PublicKey::from(signature.public_key().clone());
        let why = if signature.version() != SshSig::VERSION {
            "the signature has an unknown version"
        } else if signature.namespace() != NAMESPACE {
            "the signature is not in the namespace `git`"
        } else if named.verify(NAMESPACE, &self.payload, &signature).is_err() {
            "the signature does not match the commit"
        } else {
            return Ok(key);
        };
        Err(Rule::Signature.broken(why))
    }

    /// The key that the signature names. Only for commits that were verified on arrival.
    pub fn claimed_key(&self) -> Result<PublicKey, RuleError> {
        PublicKey::from_data(self.signature()?.public_key())
    }

    fn signature(&self) -> Result<SshSig, RuleError> {
        match &self.signatures[..] {
            [] => Err(Rule::Signature.broken("the commit is not signed")),
            [armored] => SshSig::from_pem(armored)
                .map_err(|_| Rule::Signature.broken("the signature is not an SSH signature")),
            _ => Err(Rule::Signature.broken("the commit has more than one signature")),
        }
    }
}

/// The bytes of a signed commit in a SHA-1 repository.
pub fn signed(
    tree: &str,
    parent: Option<&str>,
    message: &str,
    time: i64,
    signer: &Signer,
) -> Result<Vec<u8>> {
    let person = format!("{} <{}> {time} +0000", signer.name, signer.email);
    let parent = parent.map_or(String::new(), |parent| format!("parent {parent}\n"));
    let fields = format!("tree {tree}\n{parent}author {person}\ncommitter {person}\n");
    let signature = signer.sign(format!("{fields}\n{message}\n").as_bytes())?;
    Ok(format!(
        "{fields}gpgsig {}\n\n{message}\n",
        signature.trim_end().replace('\n', "\n ")
    )
    .into_bytes())
}
