//! A person dismisses, defers or restores findings of a review.

use crate::app::App;
use crate::app::names::name_of;
use crate::app::shown::{self, Pin};
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::Kind;
use crate::protocol::acts::{Act, Acts, Triage};
use crate::protocol::point::PointId;

pub struct TriageFindings<'a> {
    pub topic: &'a str,
    pub choices: Vec<(PointId, Triage)>,
    pub reason: Option<&'a str>,
    /// The person. No seat signs in their place.
    pub signer: Option<&'a str>,
    /// The commit at which they read the findings.
    pub on: Option<Pin>,
    pub force: bool,
}

impl TriageFindings<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        sign(app, self.topic, &self.to_move(app)?)
    }

    fn to_move(&self, app: &App) -> Result<Move> {
        let held = shown::held(app, self.topic);
        let history = app.read_history(self.topic)?;
        if !history.header.is_revisable() {
            let why = format!(
                "{} has no findings to dismiss, defer or restore: only a code review in format 3 has",
                history.header.slug
            );
            return Err(Error::refused(Code::Mode, why).hint(Remedy::RuleOnPoints));
        }
        let reason = self.reason.filter(|reason| !reason.trim().is_empty());
        let reason = reason.ok_or_else(|| {
            Error::usage("a reason is needed, since every view of the finding will show it")
                .hint(Remedy::GiveReason)
        })?;
        let name = self.signer.ok_or_else(|| {
            Error::usage("a person must sign this, and this machine does not know who you are")
                .hint(Remedy::SignAsPerson)
        })?;
        let mut named = std::collections::HashSet::new();
        for (id, _) in &self.choices {
            if !named.insert(history.ledger().find(*id).map_or(*id, |point| point.id)) {
                return Err(Error::usage(format!("{id} is named twice"))
                    .hint("give each finding one choice"));
            }
        }
        let acts = self
            .choices
            .iter()
            .map(|&(point, choice)| Act::Triage { point, choice });
        Ok(Move {
            acts: Acts::of(acts.collect()),
            pin: self.on.clone(),
            held,
            force: self.force,
            ..Move::new(Kind::Triage, &name_of(name)?, reason)
        })
    }
}
