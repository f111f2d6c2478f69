//! After a lost race: our undelivered blocks are judged again on the remote's tip.

use std::collections::HashMap;

use super::{DebateLock, Head, Store, drafts};
use crate::error::{Error, Result};
use crate::protocol::{Entry, Kind, Record};

impl Store {
    /// Moves the branch from `ours` to `theirs`, with those of `our_commits` that still belong there on top.
    pub(super) fn rebase(
        &self,
        lock: &DebateLock,
        ours: &Head,
        theirs: &Head,
        our_commits: &[String],
        their_commits: &[String],
    ) -> Result<()> {
        let (our_record, their_record) = (self.record(ours)?, self.record(theirs)?);
        let arrived = entries_of(&their_record, their_commits);
        let mut replay = Replay {
            head: theirs.clone(),
            // With another first commit, everything on the remote is news.
            is_other_debate: ours.header.id != theirs.header.id,
            fits: ours.header.participants.len() == theirs.header.participants.len()
                && ours.header.participants.iter().all(|name| theirs.header.seat(name).is_some())
                && (ours.header.mode, &ours.header.title) == (theirs.header.mode, &theirs.header.title),
            overtaken: arrived.iter().any(|entry| !entry.kind().is_aside()),
            renumbered: HashMap::new(),
        };
        let mut dropped_any = false;
        for entry in entries_of(&our_record, our_commits) {
            if let Some(twin) = arrived.iter().find(|other| other.block.digest() == entry.block.digest()) {
                replay.renumbered.insert(entry.n, Some(twin.n));
            } else if let Err(why) = self.replay(&mut replay, &our_record, entry) {
                replay.renumbered.insert(entry.n, None);
                replay.overtaken |= !entry.kind().is_aside();
                self.keep_as_draft(ours.slug(), entry, &why);
                dropped_any = true;
            }
        }
        if dropped_any {
            self.keep(lock, ours.slug(), &ours.commit)?;
        }
        self.move_branch(lock, &replay.head, false, None)
    }

    fn replay(&self, replay: &mut Replay, record: &Record, entry: &Entry) -> Result<()> {
        let lost = |why: &str| Err(Error::refused("race", why));
        if entry.imported || replay.is_other_debate && (!replay.fits || entry.kind() == Kind::Seal) {
            return lost("another debate took this topic first");
        }
        if replay.overtaken && entry.kind().is_reply() {
            return lost("another move reached the remote first");
        }
        let mut block = entry.block.clone();
        let n = replay.head.state.blocks + 1;
        let reference = match block.kind {
            Kind::Answer => Some(("to", "q")),
            Kind::Acceptance => Some(("summary", "")),
            Kind::Review => Some(("on", "")),
            _ => None,
        };
        if let Some((attribute, prefix)) = reference {
            let target = block.attr(attribute).and_then(|value| value.strip_prefix(prefix)?.parse().ok());
            match target.and_then(|old| replay.renumbered.get(&old)) {
                Some(Some(new)) => block.set(attribute, format!("{prefix}{new}")),
                Some(None) => return lost("the block that it refers to did not get there"),
                None => {}
            }
        }
        if block.kind == Kind::Question {
            block.set("id", format!("q{n}"));
        }
        let name = record.signer(entry);
        // Only what this machine signed may be signed again.
        if entry.signed.as_ref().and_then(|signed| self.keys.find(name, &signed.key)).is_none() {
            return lost("its key is not on this machine");
        }
        replay.head = self.commit_block(&replay.head, &block, &self.signer(&replay.head, name)?)?;
        replay.renumbered.insert(entry.n, Some(n));
        Ok(())
    }

    fn keep_as_draft(&self, slug: &str, entry: &Entry, why: &Error) {
        let opening = (entry.kind() == Kind::Seal).then(|| self.held_opening(&entry.block.body)).flatten();
        let text = opening.map_or_else(|| entry.block.body.clone(), |opening| opening.text);
        let (author, noun) = (entry.author(), entry.kind().noun());
        let place = match drafts::save(self.dir(), &format!("{slug}-{author}-{noun}"), text.as_bytes()) {
            Some(path) => path.display().to_string(),
            None => format!("the store's repository, under refs/kept/{slug}"),
        };
        if *self.in_flight.borrow() != Some(entry.block.digest()) {
            self.notice(format!("{author}'s undelivered {noun} is not in {slug} ({why}); its text is kept in {place}"));
        }
    }
}

struct Replay {
    head: Head,
    is_other_debate: bool,
    fits: bool,
    /// A move that our blocks' authors had not seen now comes before them.
    overtaken: bool,
    /// Our blocks' new numbers; `None` for one that was dropped.
    renumbered: HashMap<u32, Option<u32>>,
}

fn entries_of<'a>(record: &'a Record, commits: &[String]) -> Vec<&'a Entry> {
    let commits: std::collections::HashSet<&String> = commits.iter().collect();
    record
        .in_order()
        .filter(|entry| entry.signed.as_ref().is_some_and(|signed| commits.contains(&signed.commit)))
        .collect()
}
