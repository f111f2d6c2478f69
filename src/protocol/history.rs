//! A whole debate, read: every block with its commit, its key and the part that it played.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::format::v2::typed::RoundEnd;
use super::frozen::wording;
use super::ledger::Ledger;
use super::role::{Opening, Role};
use super::rule_error::{Rule, RuleError};
use super::source::{self, Revision};
use super::{Attr, Block, Conclusion, Header, Kind, PublicKey, State, imported, rules, transcript};
use crate::protocol::CommitId;

#[derive(Debug, Clone)]
pub struct History {
    pub header: Header,
    pub state: State,
    /// The stored text: the pages joined.
    pub transcript: String,
    pub brief: Option<Entry>,
    /// Block `n` is at index `n - 1`.
    pub entries: Vec<Entry>,
    /// How many numbered blocks came before the brief.
    pub brief_position: usize,
    first: Option<Signed>,
    pub tip: Option<CommitId>,
    /// Format 2 only.
    pub round_ends: Vec<RoundEnd>,
    /// Each conclusion that no longer stands, with the block that reopened or closed the debate. An imported one is not among them.
    pub lapsed: Vec<(Conclusion, u32)>,
    /// How many of its last commits the remote has not accepted, as far as the reader knows.
    pub undelivered: u32,
    /// How the code here differs from what was reviewed, as a clause in Markdown, if the reader can tell that it does.
    pub drift: Option<String>,
    /// For a commit that an earlier revision is on, the files that differ in the latest one's base, if the reader can tell.
    pub base_changes: HashMap<String, HashSet<String>>,
    pub(super) ledger: OnceLock<Ledger>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// 0 for the brief.
    pub n: u32,
    pub block: Block,
    /// Absent in a transcript that was never signed.
    pub signed: Option<Signed>,
    pub imported: bool,
    pub role: Role,
    /// Its author argues a part that the header assigns.
    pub is_assigned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signed {
    pub commit: CommitId,
    pub key: PublicKey,
}

impl Entry {
    pub fn author(&self) -> &str {
        self.block.author().unwrap_or("unknown")
    }

    pub fn kind(&self) -> Kind {
        self.block.kind
    }

    pub fn ts(&self) -> &str {
        self.block.attr(Attr::Ts).unwrap_or_default()
    }
}

impl History {
    /// Replays a verified transcript, given its commits from the first on.
    pub fn replay(transcript: String, commits: Vec<Signed>) -> Result<Self, RuleError> {
        let (header, mut blocks) = transcript::parse(&transcript)?;
        let mismatch = || Rule::AppendOnly.broken("the blocks and the commits do not pair up");
        let (first, later) = commits.split_first().ok_or_else(mismatch)?;
        let appended =
            blocks.split_off(blocks.len().checked_sub(later.len()).ok_or_else(mismatch)?);
        let first_bytes = transcript.len()
            - appended
                .iter()
                .map(|block| block.to_text().len())
                .sum::<usize>();
        let mut state = rules::begin(&header, &blocks, first_bytes, &first.key)?;
        let mut history = Self::founded(header, blocks, transcript, Some(first));
        for (block, signed) in appended.into_iter().zip(later) {
            let role = state.role_of(&history.header, &block);
            let stood = state.standing_conclusion().cloned();
            state = rules::advance(&history.header, state, &block, &signed.key)?;
            if state.standing_conclusion().is_none() {
                history.lapsed.extend(stood.map(|old| (old, state.blocks)));
            }
            history
                .round_ends
                .extend(state.round_just_ended(&block).cloned());
            history.push(block, Some(signed), false, role);
        }
        history.state = state;
        Ok(history)
    }

    /// A transcript from before signing, read where it lies.
    pub fn unsigned(header: Header, blocks: Vec<Block>, transcript: String) -> Self {
        Self::founded(header, blocks, transcript, None)
    }

    fn founded(
        header: Header,
        blocks: Vec<Block>,
        transcript: String,
        signed: Option<&Signed>,
    ) -> Self {
        let imported = header.importer.is_some() || signed.is_none();
        let imported::Replayed {
            state,
            roles,
            round_ends,
            ..
        } = imported::replay(&header, &blocks, 0);
        let tip = signed.map(|signed| signed.commit.clone());
        let mut history = Self {
            header,
            state,
            transcript,
            brief: None,
            entries: Vec::new(),
            brief_position: 0,
            first: signed.cloned(),
            tip,
            round_ends,
            lapsed: Vec::new(),
            undelivered: 0,
            drift: None,
            base_changes: HashMap::new(),
            ledger: OnceLock::new(),
        };
        for (mut block, role) in blocks.into_iter().zip(roles) {
            if block.kind == Kind::Brief && block.author().is_none() {
                block = block
                    .with(Attr::From, &history.header.initiator)
                    .with(Attr::Ts, &history.header.created);
            }
            history.push(block, signed, imported, role);
        }
        history
    }

    fn push(&mut self, block: Block, signed: Option<&Signed>, imported: bool, role: Role) {
        self.tip = signed.map(|signed| signed.commit.clone());
        let entry = Entry {
            n: 0,
            is_assigned: self.header.is_assigned(&block),
            block,
            signed: signed.cloned(),
            imported,
            role,
        };
        if entry.kind() != Kind::Brief {
            self.entries.push(Entry {
                n: self.entries.len() as u32 + 1,
                ..entry
            });
        } else if self.brief.is_none() {
            self.brief_position = self.entries.len();
            self.brief = Some(entry);
        }
    }

    /// The debate as it was after block `n`, which must end a commit, and not come before the brief.
    pub fn until(&self, n: usize) -> Result<Self, RuleError> {
        let later: usize = (self.entries[n..].iter())
            .map(|entry| entry.block.to_text().len())
            .sum();
        let kept = self.in_order().take_while(|entry| entry.n as usize <= n);
        let mut commits: Vec<Signed> = self
            .first
            .iter()
            .chain(kept.filter_map(|entry| entry.signed.as_ref()))
            .cloned()
            .collect();
        commits.dedup();
        Self::replay(
            self.transcript[..self.transcript.len() - later].to_owned(),
            commits,
        )
    }

    /// An approval counts only once it is delivered.
    pub fn with_undelivered(mut self, commits: u32) -> Self {
        self.undelivered = commits;
        let delivered = |entry: &&Entry| self.is_delivered(entry.n);
        let approvers: Vec<String> = self
            .approvals()
            .filter(delivered)
            .map(|entry| entry.author().to_owned())
            .collect();
        if let Some(conclusion) = &mut self.state.conclusion {
            conclusion
                .approved_by
                .retain(|guest| approvers.contains(guest));
        }
        self
    }

    pub fn is_delivered(&self, n: u32) -> bool {
        n + self.undelivered <= self.state.blocks
    }

    /// Of the latest conclusion, delivered or not.
    pub fn approvals(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let on = self
            .state
            .conclusion
            .as_ref()
            .map(|conclusion| conclusion.n);
        self.entries.iter().filter(move |entry| {
            entry.kind() == Kind::Review
                && entry.block.attr(Attr::Verdict) == Some("approve")
                && entry.block.number(Attr::On) == on
        })
    }

    pub fn entry(&self, n: u32) -> Option<&Entry> {
        self.entries.get((n as usize).checked_sub(1)?)
    }

    /// The brief and the numbered blocks, in transcript order.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let (before, after) = self.entries.split_at(self.brief_position);
        before.iter().chain(&self.brief).chain(after)
    }

    pub fn brief_text(&self) -> Option<&str> {
        self.brief.as_ref().map(|brief| brief.block.body.as_str())
    }

    /// The change that the debate is about, in its latest revision.
    pub fn diff(&self) -> Option<&str> {
        match self.revision() {
            Some(revision) => revision.diff,
            None => source::split_brief(&self.header, self.brief_text()?).1,
        }
    }

    /// The blocks that hold a revision, in order.
    pub fn revision_blocks(&self) -> &[u32] {
        self.state
            .typed
            .as_ref()
            .map_or(&[], |typed| &typed.sight.revisions)
    }

    /// The pinned code as it is now. `None` if there is none.
    pub fn revision(&self) -> Option<Revision<'_>> {
        self.revision_at(u32::MAX)
    }

    /// The pinned code as it was when block `n` had been written.
    pub fn revision_at(&self, n: u32) -> Option<Revision<'_>> {
        let earlier = self.revision_blocks()[..self.revision_number(n) - 1]
            .iter()
            .rev();
        let mut blocks = earlier.filter_map(|&n| Revision::of_block(n, &self.entry(n)?.block));
        blocks
            .next()
            .or_else(|| Revision::first(&self.header, self.brief_text().unwrap_or_default()))
    }

    /// Which revision block `n` belongs to. The brief has the first.
    pub fn revision_number(&self, n: u32) -> usize {
        1 + self.revision_blocks().partition_point(|&block| block <= n)
    }

    pub fn latest_revision_number(&self) -> usize {
        1 + self.revision_blocks().len()
    }

    /// The latest conclusion, standing or not, with the block that holds its text.
    pub fn conclusion(&self) -> Option<(&Conclusion, &Entry)> {
        let conclusion = self.state.conclusion.as_ref()?;
        Some((conclusion, self.entry(conclusion.n)?))
    }

    pub fn open_question(&self) -> Option<&Entry> {
        self.entry(self.state.question.as_ref()?.n)
    }

    pub fn summary_under_review(&self) -> Option<&Entry> {
        self.entry(self.state.review()?.summary)
    }

    /// The objection to the latest summary, if there is one.
    pub fn standing_objection(&self) -> Option<&Entry> {
        let mut since_summary = self
            .entries
            .iter()
            .rev()
            .take_while(|entry| entry.kind() != Kind::Summary);
        since_summary.find(|entry| entry.role.objection)
    }

    /// What those who accepted `summary` said of it. Format 1 counts only a text that is marked as a reservation.
    pub fn reservations(&self, summary: &Entry) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| {
            let is_meant =
                self.state.typed.is_some() || entry.block.attr(Attr::Reservation).is_some();
            let accepts_it = entry.kind() == Kind::Acceptance
                && entry.block.number(Attr::Summary) == Some(summary.n);
            accepts_it && is_meant && wording::own_text(&entry.block).is_some()
        })
    }

    /// The name whose key signed `entry`.
    pub fn signer<'a>(&'a self, entry: &'a Entry) -> &'a str {
        match entry.block.signer() {
            Ok(name) if !entry.imported => name,
            _ => self.header.founder(),
        }
    }

    /// Whether `entry` says what `other` says in another history, and about the same question or conclusion.
    pub fn is_same_move(&self, entry: &Entry, there: &History, other: &Entry) -> bool {
        let target = |history: &History, entry: &Entry| {
            let n = entry.block.target().and_then(|(.., n)| n);
            n.and_then(|n| history.entry(n))
                .map(|target| target.block.digest())
        };
        // A block that was moved names the same points by other numbers.
        let unnumbered = |block: &Block| {
            Block {
                acts: block.acts.renumbered(|_| 0),
                ..block.clone()
            }
            .digest()
        };
        let is_moved = entry.n != other.n
            && entry.ts() == other.ts()
            && unnumbered(&entry.block) == unnumbered(&other.block);
        (entry.block.digest() == other.block.digest() || is_moved)
            && target(self, entry) == target(there, other)
    }

    /// The blocks since `name`'s own last one.
    pub fn new_to(&self, name: &str) -> Vec<&Entry> {
        // Asides and sealed openings are written without reading, so they hide nothing that came before.
        let is_own = |entry: &Entry| {
            let unseeing = entry.kind().is_aside() || entry.kind() == Kind::Seal;
            entry.author() == name && !unseeing && entry.role.opening != Some(Opening::AsSealed)
        };
        let mut new: Vec<&Entry> = self
            .in_order()
            .rev()
            .take_while(|entry| !is_own(entry))
            .collect();
        new.reverse();
        new
    }
}
