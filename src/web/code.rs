//! A review's diff on the served pages: which one is asked for, and the forms and receipts on its findings.

use super::site::Site;
use super::triage::{self, TriageRefusal};
use super::typing::{self, Fields, Kept, KeptForms};
use crate::app::App;
use crate::error::{Error, Result};
use crate::protocol::acts::Act;
use crate::protocol::point::PointId;
use crate::render::html::{Alert, Card, FindingForm, ReviewView};
use crate::report::{PointReport, Report};

const REVISION: &str = "revision";
const SINCE: &str = "since";
const LAST: &str = "last";

#[derive(Default)]
pub struct CodeRequest {
    /// `None` for the latest.
    revision: Option<usize>,
    /// Only what changed since the revision before.
    is_since_last: bool,
    pub refusal: Option<TriageRefusal>,
}

impl CodeRequest {
    pub fn of(fields: &Fields) -> Self {
        Self {
            revision: fields.get(REVISION).and_then(|number| number.parse().ok()),
            is_since_last: fields.get(SINCE).is_some_and(|since| since == LAST),
            refusal: None,
        }
    }

    fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = Vec::from_iter(self.revision.map(|number| (REVISION, number.to_string())));
        if self.is_since_last {
            fields.push((SINCE, LAST.to_owned()));
        }
        fields
    }

    /// What to add to a page's query, for the same diff.
    pub fn query(&self) -> String {
        let pair = |(name, value)| format!("&{name}={value}");
        self.fields().into_iter().map(pair).collect()
    }
}

pub struct CodePage<'a> {
    pub app: &'a App,
    pub site: &'a Site,
    pub report: &'a Report<'a>,
    /// The debate's path.
    pub base: String,
}

impl CodePage<'_> {
    fn address(&self, revision: Option<usize>, is_since_last: bool) -> String {
        let request = CodeRequest {
            revision,
            is_since_last,
            refusal: None,
        };
        let (base, token) = (&self.base, &self.site.token);
        format!("{base}/review?token={token}{}#changes", request.query())
    }

    /// A block's diff is on the other tab.
    pub fn link_diffs(&self, cards: &mut [Card]) {
        for link in cards.iter_mut().filter_map(|card| card.diff.as_mut()) {
            link.address = self.address(Some(link.revision), false);
        }
    }

    /// `None` if the debate has no diff. `signed` is the block that the person has just signed, whether it is
    /// delivered, and its receipt.
    pub fn review(
        &self,
        request: &CodeRequest,
        signed: Option<(u32, bool, &str)>,
    ) -> Result<Option<ReviewView>> {
        let Some(mut review) = ReviewView::with_revision(
            self.report,
            request.revision,
            request.is_since_last,
            |revision, is_since_last| self.address(revision, is_since_last),
        ) else {
            // Nothing here could show the refusal, so it gets a page of its own.
            return match &request.refusal {
                Some(refusal) => Err(Error::usage(refusal.why.clone())),
                None => Ok(None),
            };
        };
        self.add_forms(&mut review, request)?;
        if let Some(refusal) = &request.refusal {
            add_alert(&mut review, refusal.id, Alert::Refused(refusal.why.clone()));
        }
        if let Some((n, is_sound, words)) = signed
            && let Some(id) = self.triaged_in(n)
        {
            let words = words.to_owned();
            add_alert(&mut review, id, Alert::Signed { words, is_sound });
        }
        Ok(Some(review))
    }

    fn triaged_in(&self, n: u32) -> Option<PointId> {
        let acts = &self.report.history.entry(n)?.block.acts;
        acts.iter().find_map(|act| match act {
            Act::Triage { point, .. } => Some(*point),
            _ => None,
        })
    }

    fn add_forms(&self, review: &mut ReviewView, request: &CodeRequest) -> Result<()> {
        let history = self.report.history;
        if !history.header.is_revisable() || review.findings.is_empty() {
            return Ok(());
        }
        review.obstacle = triage::obstacle(self.app, self.site, history);
        if review.obstacle.is_some() {
            return Ok(());
        }
        let (config, slug) = (&self.app.store.config, &history.header.slug);
        let kept = KeptForms::of(config, self.site, slug)?;
        for card in &mut review.findings {
            let mut typed = kept.get(card.id);
            if let Some(refusal) = request
                .refusal
                .as_ref()
                .filter(|refusal| refusal.id == card.id)
            {
                typed.fields.clone_from(&refusal.fields);
            }
            card.form = (self.report.point(card.id))
                .filter(|finding| finding.stands() || finding.point.status.is_set_aside())
                .map(|finding| self.form(finding, &typed, request));
        }
        Ok(())
    }

    fn form(&self, finding: &PointReport, kept: &Kept, request: &CodeRequest) -> FindingForm {
        let typed = &kept.fields;
        let (base, token) = (&self.base, &self.site.token);
        let shown = self.report.history.tip.as_deref().unwrap_or_default();
        let about = triage::identity(finding);
        let reason = typed.get("text").cloned().unwrap_or_default();
        // A live update moves the form's commit on, so the person must be told that the words have moved too.
        let has_moved = typed
            .get("about")
            .is_some_and(|begun_on| *begun_on != about);
        let has_changed = typing::has_input(typed) && (has_moved || typed.contains_key("carried"));
        let mut hidden = request.fields();
        hidden.extend([
            ("finding", finding.point.id.to_string()),
            ("shown", shown.to_owned()),
            ("about", about.clone()),
            ("visit", self.site.visit.clone()),
            (
                typing::SOURCE,
                typed.get(typing::SOURCE).cloned().unwrap_or_default(),
            ),
        ]);
        FindingForm {
            action: format!("{base}/triage?token={token}"),
            keep: format!("{base}/triage/typing?token={token}"),
            hidden,
            reason,
            other_reasons: kept.others.iter().map(typing::as_text).collect(),
            changed_to: has_changed.then_some(about),
        }
    }
}

fn add_alert(review: &mut ReviewView, id: PointId, alert: Alert) {
    match review.findings.iter_mut().find(|card| card.id == id) {
        Some(card) => card.alert = Some(alert),
        None => review.alert = Some(alert),
    }
}
