//! The title and the `<!--DEBATE` header.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::block::STEER_NOTE;
use super::rule_error::{Rule, RuleError, quoted};
use super::{Attr, Block, Format, Kind, Mode, PublicKey, limits, names};
use crate::protocol::Slug;

pub const TITLE_PREFIX: &str = "# Debate: ";
pub const OPENING: &str = "<!--DEBATE";
/// It starts the name of the field with a seat's role.
pub const ROLE_PREFIX: &str = "role.";
pub const DIFF_FIELD: &str = "diff";
/// The field that asks whoever attends the seats to compose each round at once.
pub const PARALLEL: (&str, &str) = ("parallel", "true");
pub const STARTED_BY: &str = "started_by";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub format: Format,
    pub title: String,
    pub participants: Vec<String>,
    pub initiator: String,
    pub created: String,
    pub id: String,
    pub slug: Slug,
    pub keys: Vec<(String, PublicKey)>,
    pub mode: Mode,
    pub rounds: u32,
    pub sealed: bool,
    pub user: Option<String>,
    pub importer: Option<String>,
    /// Fields that no rule reads, such as `continues`.
    pub extra: Vec<(String, String)>,
}

impl Header {
    /// Who signs the first commit.
    pub fn founder(&self) -> &str {
        self.importer.as_deref().unwrap_or(&self.initiator)
    }

    /// The person on the machine where it began, as its founder says, or else that founder.
    pub fn started_by(&self) -> &str {
        let named = self
            .extra(STARTED_BY)
            .filter(|name| super::names::is_name(name));
        named.or(self.user.as_deref()).unwrap_or(self.founder())
    }

    /// Whether `topic` is this debate's slug, or its title in any case and spacing.
    pub fn is_called(&self, topic: &str) -> bool {
        let plain = |title: &str| crate::protocol::frozen::markdown::one_line(title).to_lowercase();
        self.slug == *topic || plain(topic) == plain(&self.title)
    }

    pub fn seat(&self, name: &str) -> Option<usize> {
        self.participants.iter().position(|seat| seat == name)
    }

    /// Whether `block` is the user's guidance, in either format.
    pub fn is_steer(&self, block: &Block) -> bool {
        let is_by_the_user = || self.user.is_none() || self.user.as_deref() == block.author();
        match block.kind {
            Kind::Note => block.attr(Attr::Kind) == Some(STEER_NOTE) && is_by_the_user(),
            kind => kind == Kind::Steer,
        }
    }

    /// Whether the debate judges code, in whichever mode. Any other decides a question.
    pub fn is_review(&self) -> bool {
        self.mode.makes_a_review(self.has_diff())
    }

    /// Whether it is a review that calls a seat only when it is due, ends by itself, and takes revisions.
    pub fn is_revisable(&self) -> bool {
        self.format >= Format::V3 && self.mode == Mode::CodeReview
    }

    /// Whether its brief ends with a diff.
    pub fn has_diff(&self) -> bool {
        self.extra(DIFF_FIELD) == Some("true")
    }

    pub fn pinned(&self, name: &str) -> Option<&PublicKey> {
        self.keys
            .iter()
            .find(|(owner, _)| owner == name)
            .map(|(_, key)| key)
    }

    pub fn extra(&self, field: &str) -> Option<&str> {
        self.extra
            .iter()
            .find(|(name, _)| name == field)
            .map(|(_, value)| value.as_str())
    }

    /// The part that a seat was assigned. No rule reads it.
    pub fn role(&self, seat: &str) -> Option<&str> {
        let is_its = |(name, _): &&(String, String)| name.strip_prefix(ROLE_PREFIX) == Some(seat);
        self.extra
            .iter()
            .find(is_its)
            .map(|(_, text)| text.as_str())
    }

    /// Each seat that has a role, with its text.
    pub fn roles(&self) -> impl Iterator<Item = (&str, &str)> {
        let seats = self.participants.iter();
        seats.filter_map(|seat| Some((seat.as_str(), self.role(seat)?)))
    }

    /// Whether `block` is a move by a seat that has a role.
    pub fn is_assigned(&self, block: &Block) -> bool {
        block.kind.is_reply() && block.author().is_some_and(|seat| self.role(seat).is_some())
    }

    pub fn is_parallel(&self) -> bool {
        self.extra(PARALLEL.0) == Some(PARALLEL.1) && !self.is_revisable()
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{TITLE_PREFIX}{}\n\n{OPENING}\n", self.title);
        let mut field = |name: &str, value: &str| text.extend([name, ": ", value, "\n"]);
        field("participants", &self.participants.join(","));
        field("initiator", &self.initiator);
        field("created", &self.created);
        field("version", self.format.word());
        field("id", &self.id);
        field("slug", &self.slug);
        if self.mode.is_structured() {
            field("mode", self.mode.word());
            field("rounds", &self.rounds.to_string());
        }
        if self.sealed {
            field("sealed", "true");
        }
        self.user.iter().for_each(|name| field("user", name));
        self.importer
            .iter()
            .for_each(|name| field("importer", name));
        self.extra
            .iter()
            .for_each(|(name, value)| field(name, value));
        self.keys
            .iter()
            .for_each(|(name, key)| field("key", &format!("{name} {key}")));
        text + "-->\n"
    }

    /// Reads the header at the start of `text`, and returns what follows it.
    pub fn parse(text: &str) -> Result<(Self, &str), RuleError> {
        let shape = || {
            Rule::Header.broken(
                "a transcript starts with `# Debate: TITLE`, an empty line and `<!--DEBATE`",
            )
        };
        let start = &text[..text.floor_char_boundary(limits::HEADER_BYTES)];
        let (head, _) = start.split_once("\n-->\n").ok_or_else(shape)?;
        // The version comes first, since a later one may change everything else.
        if let Some(version) = head.lines().find_map(|line| line.strip_prefix("version: ")) {
            Rule::Newer.require(Format::parse(version).is_some(), || {
                newer("version", version)
            })?;
        }
        Rule::Header.require(
            !head.contains(['\0', '\r']),
            || "the header has a NUL or CR character",
        )?;
        let mut lines = head.split('\n');
        let title = lines
            .next()
            .and_then(|line| line.strip_prefix(TITLE_PREFIX))
            .ok_or_else(shape)?;
        if lines.next() != Some("") || lines.next() != Some(OPENING) {
            return Err(shape());
        }
        let mut header = Self {
            title: title.to_owned(),
            ..Self::default()
        };
        let mut fields = Vec::new();
        let mut seen = HashSet::new();
        for line in lines {
            let (name, value) = line.split_once(": ").ok_or_else(|| {
                Rule::Header.broken(format!("{} is not `name: value`", quoted(line)))
            })?;
            Rule::Header.require(seen.insert(name) || name == "key", || {
                format!("{} is repeated", quoted(name))
            })?;
            fields.push((name, value));
        }
        fields.sort_by_key(|(name, _)| *name != "mode");
        fields
            .into_iter()
            .try_for_each(|(name, value)| header.read_field(name, value))?;
        for name in [
            "participants",
            "initiator",
            "created",
            "version",
            "id",
            "slug",
        ] {
            Rule::Header.require(seen.contains(name), || {
                format!("the header has no `{name}`")
            })?;
        }
        header.check()?;
        Ok((header, &text[head.len() + "\n-->\n".len()..]))
    }

    fn read_field(&mut self, name: &str, value: &str) -> Result<(), RuleError> {
        let unreadable = || Rule::Header.broken(format!("`{name}` cannot be {}", quoted(value)));
        match name {
            "participants" => self.participants = value.split(',').map(str::to_owned).collect(),
            "initiator" => self.initiator = value.to_owned(),
            "created" => self.created = value.to_owned(),
            "version" => self.format = Format::parse(value).ok_or_else(unreadable)?,
            "id" => self.id = value.to_owned(),
            "slug" => self.slug = Slug::new(value),
            "mode" => {
                self.mode =
                    Mode::parse(value).ok_or_else(|| Rule::Newer.broken(newer("mode", value)))?
            }
            "rounds" => self.rounds = names::decimal(value).ok_or_else(unreadable)?,
            "sealed" => self.sealed = value.parse().map_err(|_| unreadable())?,
            "user" => self.user = Some(value.to_owned()),
            "importer" => self.importer = Some(value.to_owned()),
            "key" => {
                let (owner, key) = value.split_once(' ').ok_or_else(unreadable)?;
                self.keys.push((owner.to_owned(), PublicKey::parse(key)?));
            }
            _ => self.extra.push((name.to_owned(), value.to_owned())),
        }
        Ok(())
    }

    pub fn check(&self) -> Result<(), RuleError> {
        let rule = Rule::Header;
        Rule::Limit.require(
            self.title.chars().count() <= limits::TITLE_CHARS,
            || "the title is longer than 200 characters",
        )?;
        rule.require(
            !self.title.trim().is_empty() && !self.title.contains('\n'),
            || "a title is one line of text",
        )?;
        rule.require(
            limits::SEATS.contains(&self.participants.len()),
            || "a debate has 2 to 16 seats",
        )?;
        let mut everyone = HashSet::new();
        for name in self.participants.iter().chain(&self.user) {
            rule.require(names::is_name(name), || {
                format!("{} is not a valid name", quoted(name))
            })?;
            rule.require(everyone.insert(name), || format!("{name} is named twice"))?;
        }
        for name in [&self.initiator].into_iter().chain(&self.importer) {
            rule.require(self.seat(name).is_some(), || {
                format!("{} is not a participant", quoted(name))
            })?;
        }
        rule.require(names::is_hex(&self.id, 32), || "`id` must be 32 hex digits")?;
        rule.require(names::is_slug(&self.slug), || {
            format!("{} is not a slug", quoted(&self.slug))
        })?;
        for (index, (name, key)) in self.keys.iter().enumerate() {
            rule.require(everyone.contains(name), || {
                format!("a key is pinned for the outsider {}", quoted(name))
            })?;
            let repeated = self.keys[..index]
                .iter()
                .any(|(other, other_key)| other == name || other_key == key);
            rule.require(!repeated, || {
                format!("{name} has two keys, or shares one with another name")
            })?;
        }
        for name in [self.founder()].into_iter().chain(self.user.as_deref()) {
            rule.require(self.pinned(name).is_some(), || {
                format!("the key of {name} is not pinned")
            })?;
        }
        if self.mode.is_structured() {
            rule.require(
                self.rounds >= limits::LEAST_ROUNDS,
                || "`rounds` must be at least 2",
            )?;
            Rule::Newer.require(
                self.format != Format::V1 || self.mode.spec().is_in_format_1(),
                || newer("mode", self.mode.word()),
            )?;
        } else {
            rule.require(
                self.rounds == 0 && !self.sealed,
                || "the free mode has no rounds and no seals",
            )?;
            // A later release may give it one.
            Rule::Newer.require(self.format == Format::V1, || {
                newer("the free mode in version", self.format.word())
            })?;
        }
        rule.require(
            !self.sealed || self.importer.is_none(),
            || "an imported debate cannot be sealed",
        )
    }
}

fn newer(field: &str, value: &str) -> String {
    format!(
        "written by a newer debate, please upgrade ({field} {})",
        quoted(value)
    )
}
