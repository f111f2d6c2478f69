//! A block's marker, decoded once into what the rules judge.

use super::rule_error::{Rule, RuleError, quoted};
use super::{Attr, Block, Kind, PublicKey, names};

/// A block's `open`. Only some blocks need one, so a missing or unreadable one is a fault only when it is asked for.
pub type Open = Result<u32, RuleError>;

#[derive(Debug)]
pub enum Action<'a> {
    Brief,
    Post {
        open: Open,
        salt: Option<&'a str>,
    },
    Summary {
        open: Open,
    },
    Acceptance {
        summary: u32,
        open: Open,
    },
    Decision,
    Question {
        id: &'a str,
    },
    Answer {
        to: &'a str,
        more_rounds: u32,
        drop: Option<&'a str>,
    },
    Steer {
        more_rounds: u32,
    },
    Seal(&'a str),
    Closing,
    Invitation {
        guest: &'a str,
        key: Option<PublicKey>,
    },
    Review {
        on: u32,
        judgement: Judgement,
    },
    KeyChange(PublicKey),
    Revision,
    Triage,
    Note,
}

/// What a guest's review makes of the conclusion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Judgement {
    Approve,
    Changes,
    Comment,
}

impl<'a> Action<'a> {
    pub fn of(block: &'a Block) -> Result<Self, RuleError> {
        let open = || block.required_number(Attr::Open);
        Ok(match block.kind {
            Kind::Brief => Action::Brief,
            Kind::Post => Action::Post {
                open: open(),
                salt: block.attr(Attr::Salt),
            },
            Kind::Summary => Action::Summary { open: open() },
            Kind::Acceptance => Action::Acceptance {
                summary: block.required_number(Attr::Summary)?,
                open: open(),
            },
            Kind::Decision => Action::Decision,
            Kind::Question => {
                Rule::Question.require(
                    block.required(Attr::To)? == names::USER,
                    || "a question goes `to=user`",
                )?;
                Action::Question {
                    id: block.required(Attr::Id)?,
                }
            }
            Kind::Answer => {
                require_from_user(block)?;
                Action::Answer {
                    to: block.required(Attr::To)?,
                    more_rounds: more_rounds(block)?,
                    drop: block.attr(Attr::Drop),
                }
            }
            Kind::Steer => {
                require_from_user(block)?;
                Action::Steer {
                    more_rounds: more_rounds(block)?,
                }
            }
            Kind::Seal => Action::Seal(&block.body),
            Kind::Closing => Action::Closing,
            Kind::Revision => Action::Revision,
            Kind::Triage => Action::Triage,
            Kind::Invitation => {
                let guest = block.required(Attr::Guest)?;
                Rule::Invitation.require(names::is_name(guest), || {
                    format!("{} is not a valid name", quoted(guest))
                })?;
                Action::Invitation {
                    guest,
                    key: block
                        .attr(Attr::Key)
                        .map(PublicKey::from_attribute)
                        .transpose()?,
                }
            }
            Kind::Review => Action::Review {
                on: block.required_number(Attr::On)?,
                judgement: Judgement::of(block)?,
            },
            Kind::KeyChange => {
                Rule::Format.require(
                    !block.body.contains('\n'),
                    || "a key change holds one public key line",
                )?;
                Action::KeyChange(PublicKey::parse(&block.body)?)
            }
            Kind::Note => block.required(Attr::Kind).map(|_| Action::Note)?,
        })
    }
}

impl Judgement {
    fn of(review: &Block) -> Result<Self, RuleError> {
        let word = review.required(Attr::Verdict)?;
        word.parse()
            .map_err(|_| Rule::Review.broken("a verdict is approve, changes or comment"))
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

fn more_rounds(block: &Block) -> Result<u32, RuleError> {
    let given = block.attr(Attr::Rounds);
    given.map_or(Ok(0), |_| block.required_number(Attr::Rounds))
}

fn require_from_user(block: &Block) -> Result<(), RuleError> {
    Rule::Answer.require(
        block.required(Attr::From)? == names::USER,
        || "an answer or a steer is `from=user`",
    )
}
