//! Typed debates from short scripts, such as `a:post +major; b:post,seen=1 1.1=agree`.

use crate::protocol::acts::{Act, Acts, Agreement, Choice, Reply, Summary, Wording};
use crate::protocol::format::v2;
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::point::{PointId, Severity, Verdict};
use crate::protocol::proof::Proof;
use crate::protocol::testing::{Game, SALT};
use crate::protocol::{Attr, Block, Format, Header, Kind, Mode, PublicKey, RuleError, block};

/// `+major` raises a point, `1.1^minor` amends one, `1.1=agree` replies, `1.1>2.1` merges, `1.1!a` sides with a,
/// `1.1~dismiss` is a triage, `1.1*minor` re-rates a point and keeps its title,
/// and `plan` or `plan:1.1,2.1` is a summary with an agreement on those points.
/// `@shown` after a point or a reply gives it a proof with that result, and on its own is a run of that proof.
pub fn act(word: &str) -> Act {
    if let Some((word, result)) = word.split_once('@') {
        let mut proof = Proof::unrun("script".into());
        proof.run.result = serde_json::from_value(result.into()).unwrap();
        return match (!word.is_empty()).then(|| act(word)) {
            Some(Act::Point(point)) => Act::Point(Wording {
                proof: Some(proof),
                ..point
            }),
            Some(Act::Reply(reply)) => Act::Reply(Reply {
                proof: Some(proof),
                ..reply
            }),
            _ => Act::Run {
                proof: proof.id(),
                run: proof.run,
            },
        };
    }
    let id = |text: &str| PointId::parse(text).unwrap();
    let wording = |severity: &str, amends| {
        Act::Point(Wording {
            severity: Severity::parse(severity),
            title: Some(word.into()),
            amends,
            ..Wording::default()
        })
    };
    if let Some(points) = word.strip_prefix("plan") {
        let agreement = |points: &str| Agreement {
            point: points.into(),
            what: "Do it.".into(),
            ..Agreement::default()
        };
        let agreements = points
            .strip_prefix(':')
            .map(agreement)
            .into_iter()
            .collect();
        return Act::Summary(Box::new(Summary {
            decision: "Cron.".into(),
            agreements,
            ..Summary::default()
        }));
    }
    let at = word.find(['+', '^', '=', '>', '!', '~', '*']).unwrap();
    let (point, value) = (&word[..at], &word[at + 1..]);
    match &word[at..=at] {
        "+" => wording(value, None),
        "^" => wording(value, Some(id(point))),
        "*" => Act::Point(Wording {
            severity: Severity::parse(value),
            amends: Some(id(point)),
            ..Wording::default()
        }),
        "~" => Act::Triage {
            point: id(point),
            choice: serde_json::from_value(value.into()).unwrap(),
        },
        ">" => Act::Reply(Reply {
            of: Some(id(value)),
            ..Reply::bare(id(point), Verdict::Duplicate)
        }),
        "!" => Act::Ruling {
            point: id(point),
            choice: Choice::Side,
            seat: Some(value.into()),
        },
        _ => {
            let verdict = serde_json::from_value(value.into()).unwrap();
            Act::Reply(Reply {
                note: Some(value.into()),
                ..Reply::bare(id(point), verdict)
            })
        }
    }
}

impl Game {
    pub fn typed(seats: &str, mode: Mode, adjust: impl FnOnce(&mut Header)) -> Self {
        Self::new(seats, mode, |header| {
            header.format = Format::V2;
            adjust(header);
        })
    }

    pub fn tally(&self) -> &Tally {
        &self.state.typed.as_ref().unwrap().tally
    }

    /// The block for one step, with `open` counted as the tool counts it unless the step gives one.
    pub fn typed_block(&self, step: &str, body: &str) -> (Block, PublicKey) {
        let mut words = step.split_whitespace();
        let start = words.next().unwrap();
        let (mut block, key) = self.block(start, body);
        let acts = Acts::of(words.map(act).collect());
        if block.kind == Kind::Seal {
            let opening = Block {
                acts,
                ..Block::bare(Kind::Post, "text")
            };
            block.body = block::seal_of(
                &self.header.id,
                block.author().unwrap(),
                SALT,
                &opening.content(),
            );
            return (block, key);
        }
        block.acts = acts;
        let seat = block.author().and_then(|name| self.header.seat(name));
        if let Some(seat) = seat
            && block.attr(Attr::Open).is_some()
            && !start.contains("open=")
        {
            let (after, _) = v2::rehearse(&self.header, &self.state, &block).unwrap();
            block.set(
                Attr::Open,
                after
                    .tally
                    .held_by(self.header.mode, seat, self.state.blocks + 1)
                    .count(),
            );
        }
        (block, key)
    }

    pub fn act(&mut self, step: &str) -> Result<(), RuleError> {
        let (block, key) = self.typed_block(step, "text");
        self.sign(&block, key)
    }

    /// The points' statuses after steps with `;` between, and the outcome if there is one.
    /// If the last step breaks a rule, `!` and the rule. Every earlier step must be legal.
    pub fn run(&mut self, script: &str) -> String {
        let steps: Vec<&str> = script.split(';').collect();
        for (index, step) in steps.iter().enumerate() {
            match self.act(step) {
                Err(violation) if index + 1 == steps.len() => {
                    return format!("!{}", violation.rule.word());
                }
                result => {
                    result.unwrap_or_else(|violation| panic!("{step} in `{script}`: {violation}"))
                }
            }
        }
        let points = self
            .tally()
            .marks()
            .iter()
            .map(|mark| format!("{} {}", mark.id, mark.status.word()));
        points
            .chain(self.state.has_ended().then(|| self.standing()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
