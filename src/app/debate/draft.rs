//! The revised text that a debate concluded on.

use crate::app::{App, Freshness};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::Slug;
use crate::report::{Report, SummaryStatus, words};

/// With the debate's slug. What qualifies the text is said in notices, so that the output can be saved as it is.
pub fn accepted(app: &App, topic: &str) -> Result<(Slug, String)> {
    let debate = app.open(topic, Freshness::Fetched)?;
    let (slug, history) = (debate.slug(), debate.concluded_history(&app.store)?);
    let report = Report::of_conclusion(&history);
    let summary = report.summary.as_ref();
    let Some(draft) = summary.and_then(|summary| summary.draft.as_ref()) else {
        return Err(Error::refused(
            Code::NotFound,
            format!("the conclusion of {slug} has no draft"),
        )
        .hint(Remedy::StartRevision));
    };
    if summary.is_some_and(|summary| summary.status == SummaryStatus::Reopened) {
        app.store.notice(format!(
            "{slug} was reopened after this draft, so it may still change"
        ));
    } else if !words::is_settled(&history) || !report.reservations().is_empty() {
        let outcome = report.outcome();
        app.store.notice(format!(
            "the outcome is {outcome}; `debate doc {slug}` has what the draft leaves out"
        ));
    }
    Ok((slug.clone(), format!("{}\n", draft.text)))
}
