//! One block of a transcript: its kind, its marker's attributes, and its body.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::acts::{self, Acts};
use super::rule_error::{Rule, RuleError, quoted};
use super::{Attr, Format, body, limits, names};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Brief,
    Post,
    Question,
    Answer,
    Summary,
    Acceptance,
    Decision,
    Closing,
    Seal,
    Invitation,
    Review,
    KeyChange,
    Note,
    /// A person's guidance.
    Steer,
    /// The change under review, as it is now.
    Revision,
    /// A person dismisses, defers or restores findings.
    Triage,
}

impl Kind {
    pub const ALL: [Kind; 16] = [
        Kind::Brief,
        Kind::Post,
        Kind::Question,
        Kind::Answer,
        Kind::Summary,
        Kind::Acceptance,
        Kind::Decision,
        Kind::Closing,
        Kind::Seal,
        Kind::Invitation,
        Kind::Review,
        Kind::KeyChange,
        Kind::Note,
        Kind::Steer,
        Kind::Revision,
        Kind::Triage,
    ];

    /// Whether a debate in `format` can have this kind of block.
    pub fn is_in(self, format: Format) -> bool {
        match self {
            Kind::Steer => format >= Format::V2,
            Kind::Revision | Kind::Triage => format >= Format::V3,
            _ => true,
        }
    }

    pub fn body_limit(self, format: Format) -> usize {
        match self {
            Kind::Brief | Kind::Revision if format >= Format::V3 => limits::BODY_WITH_DIFF_BYTES,
            _ => limits::BODY_BYTES,
        }
    }

    /// The word in the marker.
    pub fn word(self) -> &'static str {
        self.words().0
    }

    pub fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.word() == word)
    }

    /// What people call it.
    pub fn noun(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Kind::Brief => ("BRIEF", "brief"),
            Kind::Post => ("MSG", "post"),
            Kind::Question => ("ASK", "question"),
            Kind::Answer => ("ANSWER", "answer"),
            Kind::Summary => ("SUMMARY", "summary"),
            Kind::Acceptance => ("ACCEPT", "acceptance"),
            Kind::Decision => ("DECISION", "decision"),
            Kind::Closing => ("CLOSE", "closing"),
            Kind::Seal => ("SEAL", "seal"),
            Kind::Invitation => ("INVITE", "invitation"),
            Kind::Review => ("REVIEW", "review"),
            Kind::KeyChange => ("KEY", "key-change"),
            Kind::Note => ("NOTE", "note"),
            Kind::Steer => ("STEER", "steer"),
            Kind::Revision => ("REVISION", "revision"),
            Kind::Triage => ("TRIAGE", "triage"),
        }
    }

    /// Asides are invisible to every rule about order.
    pub fn is_aside(self) -> bool {
        matches!(
            self,
            Kind::Note | Kind::KeyChange | Kind::Invitation | Kind::Triage
        )
    }

    /// These reply to what their author had read, so they may not slip past a newer move.
    pub fn is_reply(self) -> bool {
        matches!(
            self,
            Kind::Post | Kind::Summary | Kind::Acceptance | Kind::Decision
        )
    }

    /// The attribute that names whose key signs the block.
    fn signer_attribute(self) -> Attr {
        match self {
            Kind::Decision => Attr::By,
            Kind::Answer | Kind::Steer => Attr::Via,
            _ => Attr::From,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub kind: Kind,
    pub attrs: Vec<(String, String)>,
    pub body: String,
    /// Always empty in format 1.
    pub acts: Acts,
}

/// The `kind` of the note that stands for a steer in format 1.
pub const STEER_NOTE: &str = "steer";

/// `read=markdown` says that the acts were read from the body, so that they add no words to it.
const READ: (Attr, &str) = (Attr::Read, "markdown");

impl Block {
    /// A block with no attributes, as the first commit's brief is.
    pub fn bare(kind: Kind, body: impl Into<String>) -> Self {
        Self {
            kind,
            attrs: Vec::new(),
            body: body.into(),
            acts: Acts::default(),
        }
    }

    /// A block that `signer` will sign. A question's `id` and an answer's `to` are left to the caller.
    pub fn new(kind: Kind, signer: &str, ts: &str, body: impl Into<String>) -> Self {
        let block = Self::bare(kind, body);
        match kind {
            Kind::Question => block
                .with(Attr::From, signer)
                .with(Attr::To, names::USER)
                .with(Attr::Id, "")
                .with(Attr::Ts, ts),
            Kind::Answer => block
                .with(Attr::To, "")
                .with(Attr::From, names::USER)
                .with(Attr::Ts, ts)
                .with(Attr::Via, signer),
            Kind::Steer => block
                .with(Attr::From, names::USER)
                .with(Attr::Ts, ts)
                .with(Attr::Via, signer),
            _ => block
                .with(kind.signer_attribute(), signer)
                .with(Attr::Ts, ts),
        }
    }

    pub fn with(mut self, name: Attr, value: impl ToString) -> Self {
        self.set(name, value);
        self
    }

    pub fn set(&mut self, name: Attr, value: impl ToString) {
        self.set_named(name.word(), value);
    }

    /// For copying whatever attributes another block has.
    pub fn set_named(&mut self, name: &str, value: impl ToString) {
        match self.attrs.iter_mut().find(|(known, _)| known == name) {
            Some((_, slot)) => *slot = value.to_string(),
            None => self.attrs.push((name.to_owned(), value.to_string())),
        }
    }

    pub fn attr(&self, name: Attr) -> Option<&str> {
        self.attrs
            .iter()
            .find(|(known, _)| known == name.word())
            .map(|(_, value)| value.as_str())
    }

    pub fn required(&self, name: Attr) -> Result<&str, RuleError> {
        self.attr(name).ok_or_else(|| {
            Rule::Format.broken(format!(
                "the {} has no `{name}` attribute",
                self.kind.noun()
            ))
        })
    }

    pub fn required_number(&self, name: Attr) -> Result<u32, RuleError> {
        let value = self.required(name)?;
        names::decimal(value).ok_or_else(|| {
            Rule::Format.broken(format!(
                "`{name}` must be a plain decimal, not {}",
                quoted(value)
            ))
        })
    }

    pub fn number(&self, name: Attr) -> Option<u32> {
        self.attr(name).and_then(names::decimal)
    }

    pub fn signer(&self) -> Result<&str, RuleError> {
        self.required(self.kind.signer_attribute())
    }

    /// Whose words these are. Only imported blocks and the first brief can lack an author.
    pub fn author(&self) -> Option<&str> {
        match self.kind {
            Kind::Answer | Kind::Steer => Some(names::USER),
            _ => self
                .attr(self.kind.signer_attribute())
                .or(self.attr(Attr::From)),
        }
    }

    pub fn is_read_from_markdown(&self) -> bool {
        self.attr(READ.0) == Some(READ.1)
    }

    /// Gives the block the acts that its body was read as.
    pub fn read_as(&mut self, acts: Acts) {
        if !acts.is_empty() {
            self.set(READ.0, READ.1);
        }
        self.acts = acts;
    }

    /// The acts that say something which the body does not.
    pub fn typed_acts(&self) -> Option<&Acts> {
        let says_something = self.acts.iter().any(|act| !act.is_a_run());
        (says_something && !self.is_read_from_markdown()).then_some(&self.acts)
    }

    /// An answer that neither drops a seat nor raises the cap.
    pub fn is_plain_answer(&self) -> bool {
        self.kind == Kind::Answer
            && self.attr(Attr::Drop).is_none()
            && self.attr(Attr::Rounds).is_none()
    }

    /// The attribute that names the block which this one is about, what stands before the number, and the number.
    pub fn target(&self) -> Option<(Attr, &'static str, Option<u32>)> {
        let (attribute, prefix) = match self.kind {
            Kind::Answer => (Attr::To, "q"),
            Kind::Acceptance => (Attr::Summary, ""),
            Kind::Review => (Attr::On, ""),
            _ => return None,
        };
        Some((
            attribute,
            prefix,
            self.attr(attribute)
                .and_then(|value| names::decimal(value.strip_prefix(prefix)?)),
        ))
    }

    /// A question that puts open points to the user.
    pub fn asks_for_rulings(&self) -> bool {
        self.kind == Kind::Question && self.number(Attr::Points) > Some(0)
    }

    /// What follows `Retracted:` on each line of the body that starts so.
    pub fn retractions(&self) -> impl Iterator<Item = &str> {
        retractions(&self.body)
    }

    pub fn requests_changes(&self) -> bool {
        self.kind == Kind::Review && self.attr(Attr::Verdict) == Some("changes")
    }

    /// Equal for a block and its retry: same author, kind, body and typed acts, and the same ruling.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        let rulings = [
            Attr::Verdict,
            Attr::Line,
            Attr::Drop,
            Attr::Rounds,
            Attr::Guest,
            Attr::Kind,
            Attr::Concede,
        ]
        .map(|name| self.attr(name));
        for part in [Some(self.kind.word()), self.author()]
            .into_iter()
            .chain(rulings)
        {
            hash.update(part.unwrap_or_default());
            hash.update("\n");
        }
        hash.update(&self.body);
        if self.kind == Kind::Revision {
            // The same diff may stand for other code: after a rebase, or where a file that it leaves out has changed.
            for name in [Attr::Base, Attr::Content] {
                hash.update(self.attr(name).unwrap_or_default());
            }
        }
        if let Some(acts) = self.typed_acts() {
            // No body has a NUL.
            hash.update("\0");
            hash.update(acts.lines_as_sent().as_bytes());
        }
        hex::encode(hash.finalize())
    }

    /// The stored form, from the empty line to the closing marker.
    pub fn to_text(&self) -> String {
        let word = self.kind.word();
        let mut text = format!("\n<!--{word}");
        for (name, value) in &self.attrs {
            text.extend([" ", name, "=", value]);
        }
        text.push_str("-->\n");
        self.push_content(&mut text);
        text.extend(["<!--/", word, "-->\n"]);
        text
    }

    /// The stored lines between the opening and the closing marker.
    pub fn content(&self) -> String {
        let mut text = String::new();
        self.push_content(&mut text);
        text
    }

    fn push_content(&self, text: &mut String) {
        body::escape_into(text, &self.body);
        if !self.acts.is_empty() {
            text.extend([acts::MARKER, "\n", self.acts.lines()]);
        }
    }

    /// What a seal covers: from format 2 on, the acts too.
    pub fn sealed_text(&self, format: Format) -> String {
        match format {
            Format::V1 => self.body.clone(),
            Format::V2 | Format::V3 => self.content(),
        }
    }

    /// Reads an opening marker; the body is left empty.
    pub fn from_marker(line: &str) -> Result<Self, RuleError> {
        Rule::Limit.require(
            line.len() <= limits::MARKER_BYTES,
            || "a marker is longer than 8 KiB",
        )?;
        let inside = line
            .strip_prefix("<!--")
            .and_then(|rest| rest.strip_suffix("-->"))
            .filter(|inside| !inside.contains("-->") && !inside.contains(['\0', '\r', '\t']))
            .ok_or_else(|| {
                Rule::Format.broken(format!(
                    "expected an opening marker, found {}",
                    quoted(line)
                ))
            })?;
        let mut words = inside.split(' ');
        let word = words.next().unwrap_or_default();
        let kind = Kind::from_word(word)
            .ok_or_else(|| Rule::Format.broken(format!("unknown block type {}", quoted(word))))?;
        let mut block = Self::bare(kind, "");
        let mut seen = HashSet::new();
        for attribute in words {
            let (name, value) = attribute
                .split_once('=')
                .filter(|(name, _)| !name.is_empty())
                .ok_or_else(|| {
                    Rule::Format.broken(format!("{} is not name=value", quoted(attribute)))
                })?;
            Rule::Format.require(seen.insert(name), || {
                format!("the attribute {} is repeated", quoted(name))
            })?;
            block.attrs.push((name.to_owned(), value.to_owned()));
        }
        Ok(block)
    }
}

/// The body of a seal: it commits `name` to an opening without showing it.
pub fn seal_of(debate_id: &str, name: &str, salt: &str, opening: &str) -> String {
    hex::encode(Sha256::digest([debate_id, name, salt, opening].join("\n")))
}

/// Makes any text fit as an attribute's value.
pub fn attribute_value(text: &str) -> String {
    let kept = |c: char| c.is_alphanumeric() || "._-:/+@".contains(c);
    text.trim()
        .chars()
        .take(120)
        .map(|c| if kept(c) { c } else { '_' })
        .collect()
}

/// See [`Block::retractions`].
pub fn retractions(body: &str) -> impl Iterator<Item = &str> {
    body.lines().filter_map(|line| {
        let (label, words) = line.split_once(':')?;
        let is_one = label
            .trim_matches(['-', '*', '_', ' '])
            .eq_ignore_ascii_case("retracted");
        is_one.then(|| words.trim_start_matches(['*', '_', ' ']))
    })
}
