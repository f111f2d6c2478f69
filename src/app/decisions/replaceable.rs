//! The decision that a new debate is to supersede: an earlier debate's, or a record's.

use std::path::Path;

use super::folder::RecordFolder;
use super::recall::{Precedent, PrecedentSource};
use super::supersession::Catalog;
use crate::app::{App, Freshness, Snapshot, shown};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::Slug;
use crate::protocol::frozen::text::printable_line;
use crate::record::naming;
use crate::render::terminal::decisions::{DecisionStanding, superseded};

/// The debate that is about to start.
pub struct NewDebate<'a> {
    pub slug: &'a Slug,
    pub question: &'a str,
    pub diff: Option<&'a str>,
    pub is_local: bool,
    pub is_review: bool,
    pub project: &'a Path,
}

/// The decision that a topic or a record's path names.
pub fn find(app: &App, named: &str, new: &NewDebate) -> Result<Precedent> {
    let folder = RecordFolder::of_project(&app.store, new.project);
    let place = folder.find(named, &app.store.config.working_dir)?;
    if place.is_some() && new.is_review {
        return Err(reviews_decide_nothing());
    }
    let Some(place) = place else {
        let old = app.open(named, Freshness::Fetched).map_err(|error| {
            match error.code == Code::NotFound && naming::is_markdown(named) {
                true => folder.no_such_record(named),
                false => error,
            }
        })?;
        let catalog = Catalog::of(&app.store, folder)?;
        let source = of_debate(app, &catalog, &old, new)?;
        return Ok(weighed(app, &catalog, source, new));
    };
    app.fetch_all(true);
    let catalog = Catalog::of(&app.store, folder)?;
    let record = &catalog.folder.records[place];
    let path = &record.file.path;
    let its_debate = catalog.debates.iter().find(|(_, position)| {
        position.is_recorded_here && position.record.iter().any(|own| own.file.path == *path)
    });
    // An archived debate's topic may have been used again.
    let its_debate = its_debate.and_then(|(row, _)| {
        (app.local(&row.slug).ok()).filter(|debate| debate.header().id == row.id)
    });
    let source = match its_debate {
        Some(debate) => of_debate(app, &catalog, &debate, new)?,
        None => {
            let text = catalog.folder.text(record);
            let text = text.ok_or_else(|| catalog.folder.no_such_record(path))?;
            PrecedentSource::Record(Box::new(record.clone()), text)
        }
    };
    Ok(weighed(app, &catalog, source, new))
}

/// Tells the user what the new debate is up against.
fn weighed(app: &App, catalog: &Catalog, source: PrecedentSource, new: &NewDebate) -> Precedent {
    let old = Precedent {
        source,
        challengers: Vec::new(),
        challenges: Vec::new(),
    };
    let Some(position) = catalog.position_of(old.name()) else {
        return old;
    };
    let tell = |words: String| {
        app.store
            .notice(printable_line(&format!("{} {words}", old.name())))
    };
    let mut others = position.successors.clone();
    others.retain(|other| other.slug != *new.slug && !other.is_own);
    if let Some(words) = superseded(&others) {
        tell(format!(
            "is already {words}, which will stand beside this one"
        ));
    } else if let Some(status) = position.notable_status().filter(|_| !position.stands()) {
        tell(format!("is not in force: its status is \"{status}\""));
    }
    if position.stands() && position.standing > DecisionStanding::Concluded {
        let standing = position.standing.word();
        tell(format!(
            "is {standing}, so it stands until this debate's decision is {standing} too"
        ));
    }
    for earlier in &position.challenges {
        tell(format!(
            "has not displaced {earlier}; to replace that too, name it as well"
        ));
    }
    old
}

fn reviews_decide_nothing() -> Error {
    Error::usage(
        "a code review decides no question, so it neither supersedes a debate nor is superseded",
    )
    .hint("to change a decision, start a debate on that question")
}

fn of_debate(
    app: &App,
    catalog: &Catalog,
    old: &Snapshot,
    new: &NewDebate,
) -> Result<PrecedentSource> {
    let slug = old.slug();
    if slug == new.slug {
        let why = format!("{slug} cannot supersede itself");
        return Err(
            Error::refused(Code::Exists, why).hint("give the new debate a topic of its own")
        );
    }
    if new.is_review || old.header().is_review() {
        return Err(reviews_decide_nothing());
    }
    // One that was purged from the remote would get back there in the new brief.
    old.require_undamaged()?;
    let held = catalog
        .position_of(slug)
        .filter(|position| position.is_reopened());
    let held_at = held.and_then(|position| position.conclusion.as_ref()?.commits.last());
    let history = match held_at.and_then(|commit| shown::history_at(app, slug, commit)) {
        Some(earlier) => earlier,
        None => old.concluded_history(&app.store)?,
    };
    if history.state.standing_conclusion().is_none() || matches!(old, Snapshot::Unsigned { .. }) {
        let why = format!("{slug} has no signed conclusion that still stands");
        return Err(Error::refused(Code::NoConclusion, why)
            .hint(format!("`debate log {slug}` shows where it stands")));
    }
    let is_unpublished = app.store.remote.is_some() && app.store.sharing.get(slug).is_none();
    if (app.store.is_local(slug) || is_unpublished) && !new.is_local {
        let why = format!("{slug} is not published, and the new brief would publish its decision");
        return Err(Error::usage(why).hint(Remedy::StayLocalOrPublish(slug.clone())));
    }
    Ok(PrecedentSource::Debate(Box::new(history)))
}
