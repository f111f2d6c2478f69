//! Looking a move's citations up, before it is judged.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::request::Move;
use crate::app::App;
use crate::error::Result;
use crate::protocol::acts::{Check, Citation};
use crate::protocol::frozen::text::count;
use crate::protocol::source::{Base, Revision};
use crate::protocol::{Block, Header};
use crate::review::citations::{self, CitedCode, Looked, Tracked};
use crate::review::diff;
use crate::store::repo::excerpt;
use crate::store::repo::git::Git;
use crate::store::repo::tracked::{self, Fetching};
use crate::store::{Head, projects};

/// The move, with the result of each citation's check in its acts.
pub fn checked<'a>(app: &App, head: &Head, spoken: &'a Move) -> Result<Cow<'a, Move>> {
    let Some((read, _)) = &spoken.typed else {
        return Ok(Cow::Borrowed(spoken));
    };
    let cites: Vec<&Citation> = read.acts.citations().collect();
    if cites.is_empty() {
        return Ok(Cow::Borrowed(spoken));
    }
    let looked = match look_up(app, head, spoken, &cites)? {
        Some(looked) => looked,
        None => cites.into_iter().map(Looked::unchecked).collect(),
    };
    let mut spoken = spoken.clone();
    if let Some((read, _)) = &mut spoken.typed {
        read.take_checks(
            looked
                .into_iter()
                .map(|looked| (looked.citation, looked.why_not)),
        );
    }
    Ok(Cow::Owned(spoken))
}

/// `None` if no commit is pinned, or this machine lacks it.
fn look_up(
    app: &App,
    head: &Head,
    spoken: &Move,
    cites: &[&Citation],
) -> Result<Option<Vec<Looked>>> {
    let latest = head
        .state
        .typed
        .as_ref()
        .map_or(0, |typed| typed.tally.revised_at);
    let blocks = excerpt::blocks(
        &app.store.repo,
        head,
        &BTreeSet::from_iter(head.header.has_diff().then_some(latest)),
    )?;
    let revision = match blocks.get(&latest) {
        Some(entry) if latest > 0 => Revision::of_block(latest, &entry.block),
        brief => Revision::first(&head.header, brief.map_or("", |brief| &brief.block.body)),
    };
    let Some(Revision { base, diff, .. }) = revision else {
        return Ok(None);
    };
    let diff = diff::parse(diff.unwrap_or_default());
    let Some(tracked) = files(app, &base, spoken, &citations::needed_paths(&diff, cites))? else {
        return Ok(None);
    };
    let mut code = CitedCode::new(&diff, &tracked);
    Ok(Some(cites.iter().map(|cite| code.look_up(cite)).collect()))
}

/// From the first repository that has the commit. Its id fixes the files, so any will do.
fn files(
    app: &App,
    base: &Base,
    spoken: &Move,
    paths: &BTreeSet<&str>,
) -> Result<Option<HashMap<String, Tracked>>> {
    let Base::Commit(commit) = base else {
        return Ok(Some(HashMap::new()));
    };
    let places = [
        projects::find(app.store.dir(), commit),
        spoken.project.clone(),
        app.store.config.project_dir.clone(),
    ];
    for directory in places.into_iter().flatten() {
        let git = Git::perhaps_around(&directory);
        if let Some(files) = tracked::read(&git, commit, paths, Fetching::Never)? {
            return Ok(Some(files));
        }
    }
    Ok(None)
}

/// What the writer should know of the citations in a block that is being signed.
pub fn warning(header: &Header, block: &Block) -> Option<String> {
    let is_unchecked = |cite: &&Citation| cite.check == Some(Check::Unchecked);
    let unchecked = block.acts.citations().filter(is_unchecked).count();
    if unchecked == 0 {
        return None;
    }
    let why = match Base::of(header) {
                Some(_) if header.is_revisable() => {
            "this machine could not read the files at the change's base commit; work in a clone that has it".to_owned()
        }
Some(base) => format!(
            "this machine could not read the files at {}; work in a clone that has it",
            base.describe()
        ),
        None => "this debate pins no commit".to_owned(),
    };
    let unchecked = count(unchecked, "citation");
    Some(format!("{unchecked} went unchecked, since {why}"))
}
