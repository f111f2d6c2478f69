//! Debates for unit tests, played from short scripts such as `a:post b:post a:summary,open=1`.

use ssh_key::private::Ed25519Keypair;

use super::history::Signed;
use super::{
    Attr, Block, Header, History, Kind, Mode, PublicKey, RuleError, State, block, rules, source,
};
use crate::protocol::{CommitId, Slug};

pub const SALT: &str = "000102030405060708090a0b0c0d0e0f";
const TS: &str = "2026-06-07T10:00:00Z";

/// The same key for the same name.
pub fn key_of(name: &str) -> PublicKey {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    PublicKey::from_data(&Ed25519Keypair::from_seed(&seed).public.into()).unwrap()
}

#[derive(Clone)]
pub struct Game {
    pub header: Header,
    pub state: State,
    transcript: String,
    commits: Vec<Signed>,
}

impl Game {
    /// Each letter of `seats` is a seat.
    pub fn new(seats: &str, mode: Mode, adjust: impl FnOnce(&mut Header)) -> Self {
        let participants: Vec<String> = seats.chars().map(String::from).collect();
        let (initiator, id) = (participants[0].clone(), SALT.to_owned());
        let (title, slug, created, rounds) = (
            "T".to_owned(),
            Slug::new("t"),
            TS.to_owned(),
            mode.spec().default_rounds(false),
        );
        let keys = vec![(initiator.clone(), key_of(&initiator))];
        let mut header = Header {
            title,
            participants,
            initiator,
            created,
            id,
            slug,
            keys,
            mode,
            rounds,
            ..Header::default()
        };
        adjust(&mut header);
        let (transcript, key) = (header.to_text(), key_of(&header.initiator));
        let state = rules::begin(&header, &[], transcript.len(), &key).unwrap();
        Self {
            header,
            state,
            transcript,
            commits: vec![Signed {
                commit: CommitId::new("0"),
                key,
            }],
        }
    }

    pub fn free(seats: &str) -> Self {
        Self::new(seats, Mode::Free, |_| {})
    }

    /// `name:noun,attribute=value,...`, with the attributes that follow from the state filled in. `signed=x` uses x's key.
    pub fn block(&self, step: &str, body: &str) -> (Block, PublicKey) {
        let (name, rest) = step.split_once(':').unwrap();
        let mut words = rest.split(',');
        let noun = words.next().unwrap();
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| kind.noun().starts_with(noun))
            .unwrap();
        let (state, mut key) = (&self.state, key_of(name));
        let mut block = Block::new(kind, name, TS, body);
        match kind {
            Kind::Question => block.set(Attr::Id, format!("q{}", state.blocks + 1)),
            Kind::Answer => block.set(
                Attr::To,
                state.question.as_ref().map_or("q0", |open| &open.id),
            ),
            Kind::Acceptance => block.set(
                Attr::Summary,
                state.review().map_or(0, |review| review.summary),
            ),
            Kind::Review => block.set(Attr::On, state.conclusion.as_ref().map_or(0, |done| done.n)),
            Kind::Seal => block.body = block::seal_of(&self.header.id, name, SALT, body),
            Kind::Note => block.set(Attr::Kind, "test"),
            Kind::Revision => {
                block.body = source::brief_with_diff(body, "diff --git a/a b/a");
                block = block
                    .with(Attr::Base, "empty")
                    .with(Attr::Content, format!("{:064}", state.blocks));
            }
            _ => {}
        }
        if self.header.mode.is_structured() && kind.is_reply() {
            block.set(Attr::Open, 0);
        }
        for (attribute, value) in words.map(|word| word.split_once('=').unwrap()) {
            match attribute {
                "signed" => key = key_of(value),
                "new" => block.body = key_of(value).to_string(),
                "body" => block.body = value.to_owned(),
                "key" => block.set(Attr::Key, key_of(value).to_attribute()),
                "salt" => block.set(Attr::Salt, SALT),
                "without" => block.attrs.retain(|(name, _)| name != value),
                _ => block.set_named(attribute, value),
            }
        }
        (block, key)
    }

    pub fn say(&mut self, step: &str, body: &str) -> Result<(), RuleError> {
        let (block, key) = self.block(step, body);
        self.sign(&block, key)
    }

    pub fn sign(&mut self, block: &Block, key: PublicKey) -> Result<(), RuleError> {
        self.state = rules::apply(&self.header, &self.state, block, &key)?;
        self.transcript.push_str(&block.to_text());
        self.commits.push(Signed {
            commit: CommitId::new(self.commits.len().to_string()),
            key,
        });
        Ok(())
    }

    /// Where the script leaves the debate, or the rule that its last step breaks. Every earlier step must be legal.
    pub fn play(&mut self, script: &str) -> String {
        let steps: Vec<&str> = script.split_whitespace().collect();
        for (index, step) in steps.iter().enumerate() {
            match self.say(step, "text") {
                Err(violation) if index + 1 == steps.len() => {
                    return format!("!{}", violation.rule.word());
                }
                result => {
                    result.unwrap_or_else(|violation| panic!("{step} in `{script}`: {violation}"))
                }
            }
        }
        self.standing()
    }

    /// Whose turn it is, or how it ended.
    pub fn standing(&self) -> String {
        let turn = self.state.turn().unwrap_or_default();
        match self.state.standing_conclusion() {
            Some(conclusion) => conclusion.outcome.word().to_owned(),
            None if self.state.has_ended() => "closed".to_owned(),
            None if self.state.question.is_some() => "user".to_owned(),
            None if self.state.review().is_some() => format!("{turn} reviews"),
            None => turn.to_owned(),
        }
    }

    pub fn history(&self) -> History {
        History::replay(self.transcript.clone(), self.commits.clone()).unwrap()
    }
}

/// A seeded runner, so that a failure can be repeated.
pub fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}
