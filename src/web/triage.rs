//! The form on each finding, which dismisses, defers or restores it.

use sha2::{Digest, Sha256};

use super::site::Site;
use super::typing::Fields;
use super::{forms, hints};
use crate::app::App;
use crate::app::people::guests;
use crate::app::people::triage::TriageFindings;
use crate::app::signing::sign::Written;
use crate::error::{Error, Notice, Result};
use crate::protocol::acts::Triage;
use crate::protocol::point::PointId;
use crate::protocol::{History, Kind};
use crate::report::PointReport;

/// A form that was sent, and not signed.
pub struct TriageRefusal {
    pub id: PointId,
    pub why: String,
    pub fields: Fields,
}

pub fn finding(fields: &Fields) -> Result<PointId> {
    let id = fields.get("finding").and_then(|id| PointId::parse(id));
    id.ok_or_else(|| forms::unreadable("finding"))
}

/// Signs on the commit that the page showed, so a finding that was reworded since is refused.
pub fn sign(app: &App, topic: &str, name: &str, id: PointId, fields: &Fields) -> Result<Written> {
    let is_chosen = |choice: &Triage| {
        fields
            .get("choice")
            .is_some_and(|word| word == choice.word())
    };
    let choice = [Triage::Dismiss, Triage::Defer, Triage::Restore]
        .into_iter()
        .find(is_chosen)
        .ok_or_else(|| forms::unreadable("choice"))?;
    TriageFindings {
        topic,
        choices: vec![(id, choice)],
        reason: forms::text(fields).as_deref(),
        signer: Some(name),
        on: Some(forms::required(fields, "shown")?),
        force: false,
    }
    .run(app)
}

/// Why this person could not sign any of these forms.
pub fn obstacle(app: &App, site: &Site, history: &History) -> Option<String> {
    let error = match site.signer() {
        Ok(name) if history.state.seat(name).is_some() => {
            Error::usage(format!("{name} is a seat, and only a person can"))
        }
        Ok(name) => guests::obstacle(app, &history.header, &history.state, name, Kind::Triage)?,
        Err(error) => error,
    };
    let why = Notice::from(&error).worded(hints::word);
    Some(format!("You cannot dismiss or defer a finding here: {why}"))
}

/// Names all that a reason is about, so it changes when the finding is reworded, set aside or restored.
pub fn identity(finding: &PointReport) -> String {
    let words = serde_json::json!([
        finding.point.title,
        finding.why,
        finding.fix,
        finding.gravity().word(),
        finding.stands(),
    ]);
    hex::encode(&Sha256::digest(words.to_string())[..6])
}
