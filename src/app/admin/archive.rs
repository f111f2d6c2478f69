//! Moving ended debates out of the branch list.

use super::sync::Batch;
use crate::app::debate::list::List;
use crate::app::decisions::folder::RecordFolder;
use crate::app::decisions::standing::Position;
use crate::app::decisions::supersession::Catalog;
use crate::app::{App, Freshness, Snapshot};
use crate::error::{Code, Error, Result};
use crate::store::index::Row;
use crate::store::repo::objects::Objects;
use crate::store::repo::verify::unreadable;
use crate::store::sync::archive;

/// Archives the named debates, or else every ended one that has been idle for `idle_days`.
pub fn archive(app: &App, topics: &[String], idle_days: u32, dry_run: bool) -> Result<Batch> {
    app.require_online()?;
    let mut batch = Batch::default();
    let debates: Vec<Result<Snapshot>> = if topics.is_empty() {
        let cutoff = chrono::Utc::now().timestamp_micros() - i64::from(idle_days) * 86_400_000_000;
        let mut rows = List::default().run(app)?;
        let catalog = Catalog::of(&app.store, RecordFolder::here(&app.store))?;
        let is_merged = |row: &Row| {
            catalog
                .position_of(&row.slug)
                .is_some_and(Position::is_merged)
        };
        rows.retain(|row| {
            row.turn.is_none()
                && (row.reviewers.is_empty() || is_merged(row))
                && row.commit.is_some()
                && row.active_us <= cutoff
        });
        rows.iter()
            .map(|row| app.settled(app.local(&row.slug)?, app.store.config.network_timeout))
            .collect()
    } else {
        let open = |topic: &String| app.open(topic, Freshness::Fetched);
        topics.iter().map(open).collect()
    };
    let mut heads = Vec::new();
    for debate in debates {
        match debate.and_then(|debate| archivable(app, debate)) {
            Ok(head) => heads.extend(head),
            Err(error) => batch.problems.push(error),
        }
    }
    let results = if dry_run {
        heads.iter().map(|_| Ok(())).collect()
    } else {
        archive::archive(&app.store, &heads)?
    };
    for (head, result) in heads.into_iter().zip(results) {
        match result {
            Ok(()) => batch.done.push(head.header.slug),
            // It would fail every sweep, though nobody asked for that debate.
            Err(error) if topics.is_empty() && is_default_branch(&error) => {
                app.store.notice(&error);
            }
            Err(error) => batch.problems.push(error),
        }
    }
    Ok(batch)
}

fn is_default_branch(error: &Error) -> bool {
    error.hints.contains(&archive::CHANGE_DEFAULT_BRANCH.into())
}

/// `None` if it is archived already.
fn archivable(app: &App, debate: Snapshot) -> Result<Option<crate::store::Head>> {
    let slug = debate.slug().to_owned();
    debate.require_undamaged()?;
    if debate.is_undelivered() {
        let why = format!("{slug} has undelivered blocks");
        return Err(
            Error::remote(Code::Undelivered, why).hint(format!("`debate sync {slug}` first"))
        );
    }
    match debate {
        Snapshot::Signed(local) if local.head.state.has_ended() => {
            // Debates are pushed together, and git would fail them all for one lost commit.
            let tip = app.store.repo.objects()?.commit(&local.head.commit);
            tip.map_err(|violation| unreadable(&local.head, violation))?;
            Ok((!app.store.repo.is_archived(&slug)?).then_some(local.head))
        }
        _ => Err(Error::refused(
            Code::NotEnded,
            format!("{slug} is not a signed debate that has ended"),
        )
        .hint(format!("`debate close {slug} NAME` ends it"))),
    }
}
