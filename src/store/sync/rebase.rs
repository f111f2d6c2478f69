//! Undelivered blocks that cannot go as they are: judged again after a lost race.

use std::collections::HashMap;

use crate::error::{Code, Error, Result};
use crate::moves::TypedMove;
use crate::protocol::{Attr, Block, CommitId, Entry, Header, History, Kind, rules, ruling};
use crate::store::{DebateLock, Head, Store, write};

/// Moves the branch from `ours` to `theirs`, with those of `our_commits` that still belong there on top.
pub fn rebase(
    store: &Store,
    lock: &DebateLock,
    ours: &Head,
    theirs: &Head,
    our_commits: &[CommitId],
    their_commits: &[CommitId],
    own: Option<&Block>,
) -> Result<()> {
    let (our_history, their_history) = (store.repo.history(ours)?, store.repo.history(theirs)?);
    let arrived = entries_of(&their_history, their_commits);
    let mut replay = Replay {
        head: theirs.clone(),
        // With another first commit, everything on the remote is news.
        is_other_debate: ours.header.id != theirs.header.id,
        fits: ours.header.participants.len() == theirs.header.participants.len()
            && ours
                .header
                .participants
                .iter()
                .all(|name| theirs.header.seat(name).is_some())
            && (ours.header.mode, ours.header.format) == (theirs.header.mode, theirs.header.format)
            && theirs.header.is_called(&ours.header.title),
        overtaken: arrived.iter().any(|entry| !entry.kind().is_aside()),
        has_new_brief: their_history.brief_text().is_some()
            && their_history.brief_text() != our_history.brief_text(),
        renumbered: HashMap::new(),
    };
    let mut dropped_any = false;
    for entry in entries_of(&our_history, our_commits) {
        if let Some(twin) = arrived
            .iter()
            .find(|other| our_history.is_same_move(entry, &their_history, other))
        {
            replay.renumbered.insert(entry.n, Some(twin.n));
        } else if let Err(why) = sign_again(store, &mut replay, &our_history, entry) {
            replay.renumbered.insert(entry.n, None);
            replay.overtaken |= !entry.kind().is_aside();
            let notice = keep_as_draft(store, &ours.header, entry, &why);
            if own.is_none_or(|own| own.digest() != entry.block.digest()) {
                store.notice(notice);
            }
            dropped_any = true;
        }
    }
    if dropped_any {
        store.repo.keep(lock, ours.slug(), &ours.commit)?;
    }
    store.move_branch(lock, &replay.head, false, None)
}

fn sign_again(store: &Store, replay: &mut Replay, history: &History, entry: &Entry) -> Result<()> {
    let lost = |why: &str| Err(Error::refused(Code::Race, why));
    if entry.imported || replay.is_other_debate && (!replay.fits || entry.kind() == Kind::Seal) {
        return lost("another debate took this topic first");
    }
    if replay.overtaken && depends_on_every_move(&history.header, &entry.block) {
        return lost("another move reached the remote first");
    }
    if replay.has_new_brief && entry.kind() == Kind::Seal {
        return lost("a brief that it had not seen reached the remote first");
    }
    let mut block = entry.block.clone();
    let n = replay.head.state.blocks + 1;
    if let Some((attribute, prefix, target)) = block.target() {
        match target.and_then(|old| replay.renumbered.get(&old)) {
            Some(Some(new)) => block.set(attribute, format!("{prefix}{new}")),
            Some(None) => return lost("the block that it refers to did not get there"),
            None => {}
        }
    }
    let moved = |old: u32| {
        replay
            .renumbered
            .get(&old)
            .copied()
            .flatten()
            .unwrap_or(old)
    };
    block.acts = block.acts.renumbered(moved);
    if let Some(seen) = block.number(Attr::Seen) {
        // What was seen ends before the first block that did not get there.
        let last_kept = (1..=seen)
            .rev()
            .find(|old| replay.renumbered.get(old) != Some(&None));
        block.set(Attr::Seen, last_kept.map_or(0, moved).min(n - 1));
    }
    if block.kind == Kind::Question {
        block.set(Attr::Id, format!("q{n}"));
    }
    rules::check_as_writer(&replay.head.header, &replay.head.state, &block)?;
    let name = history.signer(entry);
    // Only what this machine signed may be signed again.
    if entry
        .signed
        .as_ref()
        .and_then(|signed| store.keys.find(name, &signed.key))
        .is_none()
    {
        return lost("its key is not on this machine");
    }
    replay.head = write::commit_block(
        store,
        &replay.head,
        &block,
        &write::signer(store, &replay.head, name)?,
    )?;
    replay.renumbered.insert(entry.n, Some(n));
    Ok(())
}

/// A reply, and whatever quotes points or rules on them, since any move may have changed them.
fn depends_on_every_move(header: &Header, block: &Block) -> bool {
    let has_rulings = matches!(block.kind, Kind::Answer | Kind::Steer)
        && !ruling::read(&block.body, &header.participants).is_empty();
    block.kind.is_reply() || block.attr(Attr::Points).is_some() || has_rulings
}

/// Returns the notice that says where the text is.
pub fn keep_as_draft(store: &Store, header: &Header, entry: &Entry, why: &Error) -> String {
    let slug = &header.slug;
    let held = (entry.kind() == Kind::Seal)
        .then(|| store.drafts.held_opening(&entry.block.body))
        .flatten();
    let opening = held.and_then(|held| held.post(header.format, &entry.block).ok());
    let block = opening.as_ref().unwrap_or(&entry.block);
    let text = match block.typed_acts() {
        Some(_) => format!(
            "{:#}",
            serde_json::json!(TypedMove::of_block(block, entry.role.objection))
        ),
        None => block.body.clone(),
    };
    let (author, noun) = (entry.author(), entry.kind().noun());
    let place = match store
        .drafts
        .save(&format!("{slug}-{author}-{noun}"), text.as_bytes())
    {
        Some(path) => path.display().to_string(),
        None => format!("the store's repository, under refs/kept/{slug}"),
    };
    format!("{author}'s undelivered {noun} is not in {slug} ({why}); its text is kept in {place}")
}

struct Replay {
    head: Head,
    is_other_debate: bool,
    fits: bool,
    /// A move that our blocks' authors had not seen now comes before them.
    overtaken: bool,
    has_new_brief: bool,
    /// Our blocks' new numbers; `None` for one that was dropped.
    renumbered: HashMap<u32, Option<u32>>,
}

pub fn entries_of<'a>(history: &'a History, commits: &[CommitId]) -> Vec<&'a Entry> {
    let commits: std::collections::HashSet<&CommitId> = commits.iter().collect();
    history
        .in_order()
        .filter(|entry| {
            entry
                .signed
                .as_ref()
                .is_some_and(|signed| commits.contains(&signed.commit))
        })
        .collect()
}
