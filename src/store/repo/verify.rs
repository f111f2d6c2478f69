//! Checks a branch commit by commit, and keeps what is valid up to the first commit that is not.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::objects::{self, Objects, TREE_BYTES, short};
use crate::error::{Error, Result};
use crate::identity::TrustList;
use crate::identity::commit::Commit;
use crate::protocol::history::Signed;
use crate::protocol::rule_error::quoted;
use crate::protocol::{
    CommitId, Header, History, Rule, RuleError, Slug, State, limits, rules, transcript,
};

/// A commit over the limit is still read up to this size, to find the valid commits beneath it.
const OVERSIZED_COMMIT_BYTES: usize = 8 << 20;
/// Twice the longest valid history: past it, no time is spent looking for a valid start.
const LONGEST_WALK: usize = 2 * limits::BLOCKS as usize;

/// A verified commit, with all that is needed to verify or write the next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub commit: CommitId,
    pub time: i64,
    pub header: Header,
    pub state: State,
    /// Blob ids.
    pub pages: Vec<String>,
    /// The byte of the transcript at which each page ends.
    page_ends: Vec<usize>,
}

/// Why a reader stops.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub commit: Option<CommitId>,
    pub violation: RuleError,
}

/// For a fault of the branch as a whole.
impl From<RuleError> for Damage {
    fn from(violation: RuleError) -> Self {
        Self {
            commit: None,
            violation,
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, detail) = (self.violation.rule.word(), &self.violation.detail);
        match &self.commit {
            Some(commit) => write!(
                f,
                "commit {} breaks the rule `{rule}`: {detail}",
                short(commit)
            ),
            None => write!(f, "{detail} (`{rule}`)"),
        }
    }
}

#[derive(Debug)]
pub struct Checked {
    /// The last valid commit, if even the first is.
    pub head: Option<Head>,
    pub damage: Option<Damage>,
    /// The branch contains the known head, so only what follows it was checked.
    pub extends_known: bool,
}

/// Verifies the history of `tip` as the debate `slug`, going on from `known` if the history contains it.
pub fn check(
    objects: &dyn Objects,
    slug: &Slug,
    tip: &CommitId,
    known: Option<&Head>,
    trust: &TrustList,
) -> Checked {
    let (commits, extends_known, mut damage) =
        match walk(objects, tip, known.map(|head| &head.commit)) {
            Ok((commits, is_met)) => (commits, is_met, None),
            Err(damage) => (Vec::new(), false, Some(damage)),
        };
    let mut verifier = Verifier {
        objects,
        slug,
        trust,
        tip: (commits.len() > 2).then_some(tip),
        last_page: None,
        final_page: None,
    };
    let mut head = if extends_known { known.cloned() } else { None };
    for id in commits {
        match verifier.step(head.as_ref(), &id) {
            Ok(next) => head = Some(next),
            Err(violation) => {
                damage = Some(Damage::at(&id, violation));
                break;
            }
        }
    }
    Checked {
        head,
        damage,
        extends_known,
    }
}

/// The commits after `stop` up to `tip`, oldest first, and whether `stop` was met.
pub fn walk(
    objects: &dyn Objects,
    tip: &CommitId,
    stop: Option<&CommitId>,
) -> Result<(Vec<CommitId>, bool), Damage> {
    let mut commits = Vec::new();
    let mut next = Some(tip.to_owned());
    while let Some(id) = next.take_if(|id| Some(&*id) != stop) {
        if commits.len() >= LONGEST_WALK {
            let violation = Rule::Limit.broken("the branch has far more than 10,000 commits");
            return Err(Damage::at(&id, violation));
        }
        let commit = objects
            .read(&id, "commit", OVERSIZED_COMMIT_BYTES)
            .and_then(|raw| Commit::parse(&raw, id.len()))
            .map_err(|violation| Damage::at(&id, violation))?;
        next = commit.parents.into_iter().next();
        commits.push(id);
    }
    commits.reverse();
    Ok((commits, next.is_some()))
}

struct Verifier<'a> {
    objects: &'a dyn Objects,
    slug: &'a Slug,
    trust: &'a TrustList,
    /// The previous commit's last page, once it has been read.
    last_page: Option<Vec<u8>>,
    /// Where whole pages can be read ahead, if enough commits are checked for that to pay.
    tip: Option<&'a CommitId>,
    /// The name of the page that is being filled, and its text at the tip.
    final_page: Option<(String, Vec<u8>)>,
}

impl Verifier<'_> {
    /// Each version of a page starts its final version. Where the hash shows that, it need not be inflated.
    fn read_page(&mut self, name: &str, id: &str, limit: usize) -> Result<Vec<u8>, RuleError> {
        let objects = self.objects;
        if let Some(tip) = self.tip
            && self
                .final_page
                .as_ref()
                .is_none_or(|(known, _)| known != name)
        {
            let tree = objects.tree_at(tip).unwrap_or_default();
            let longest = limits::FULL_PAGE_BYTES + limits::STORED_BLOCK_BYTES;
            let text = objects::find_in_tree(&tree, name, id.len())
                .and_then(|last| objects.read(&last, "blob", longest).ok());
            self.final_page = Some((name.to_owned(), text.unwrap_or_default()));
        }
        let start = self.final_page.as_ref().and_then(|(_, text)| {
            let (_, size) = objects
                .header(id)
                .filter(|(kind, size)| kind == "blob" && *size <= limit)?;
            text.get(..size)
                .filter(|start| objects::hash("blob", start, id.len()) == id)
        });
        start.map_or_else(
            || objects.read(id, "blob", limit),
            |start| Ok(start.to_vec()),
        )
    }

    fn step(&mut self, parent: Option<&Head>, id: &CommitId) -> Result<Head, RuleError> {
        let commit = self.objects.commit(id)?;
        Rule::Parents.require(commit.parents.len() <= 1, || "a debate has no merges")?;
        let tree = self.objects.read(&commit.tree, "tree", TREE_BYTES)?;
        let mut pages = parent.map(Head::full_pages).unwrap_or_default().to_vec();
        let name = transcript::page_name(pages.len() + 1);
        let page_id = objects::find_in_tree(&tree, &name, id.len()).ok_or_else(|| {
            Rule::Tree.broken(format!(
                "the next block belongs in {name}, which the tree lacks"
            ))
        })?;
        pages.push(page_id.clone());
        let check_tree = || {
            Rule::Tree.require(tree == objects::tree_of(&pages), || {
                format!("the tree must hold only the pages, with mode 100644, and only {name} may change")
            })
        };
        let (header, state, page) = match parent {
            None => {
                // The version is read before anything else is judged, since a later one may have other rules.
                let page = self
                    .objects
                    .read(&page_id, "blob", limits::TRANSCRIPT_BYTES);
                if page
                    .as_ref()
                    .is_err_and(|violation| violation.rule == Rule::Incomplete)
                {
                    // No fetch brings what a submodule's entry names, and that is the commit's fault.
                    check_tree()?;
                }
                let page = page?;
                let (header, blocks) = transcript::parse(transcript::as_text(&page)?)?;
                let key = commit.verify()?;
                check_tree()?;
                Rule::Header.require(header.slug == *self.slug, || {
                    format!(
                        "the header's slug is {}, but the branch is named {}",
                        quoted(&header.slug),
                        quoted(self.slug)
                    )
                })?;
                let state = rules::begin(&header, &blocks, page.len(), &key)?;
                self.trust.admit(header.founder(), &key)?;
                (header, state, page)
            }
            Some(parent) => {
                check_tree()?;
                let before = match self.last_page.take() {
                    Some(page) if !parent.last_page_is_full() => page,
                    _ => parent.open_page(self.objects)?,
                };
                let page =
                    self.read_page(&name, &page_id, before.len() + limits::STORED_BLOCK_BYTES)?;
                let key = commit.verify()?;
                let appended = page
                    .strip_prefix(&before[..])
                    .ok_or_else(|| Rule::AppendOnly.broken("the commit changes earlier text"))?;
                Rule::AppendOnly.require(!appended.is_empty(), || "the commit appends no block")?;
                let block =
                    transcript::parse_block(transcript::as_text(appended)?, parent.header.format)?;
                let state = rules::apply(&parent.header, &parent.state, &block, &key)?;
                self.trust.admit(block.signer()?, &key)?;
                (parent.header.clone(), state, page)
            }
        };
        self.last_page = Some(page);
        Ok(Head::after(
            parent,
            id.to_owned(),
            commit.time,
            header,
            state,
            pages,
        ))
    }
}

impl Head {
    pub fn after(
        parent: Option<&Head>,
        commit: CommitId,
        time: i64,
        header: Header,
        state: State,
        pages: Vec<String>,
    ) -> Self {
        let mut page_ends = parent.map_or(Vec::new(), |parent| {
            parent.page_ends[..pages.len() - 1].to_vec()
        });
        page_ends.push(state.bytes);
        Self {
            commit,
            time,
            header,
            state,
            pages,
            page_ends,
        }
    }

    /// The page that holds this byte of the transcript, and the byte at which that page starts.
    pub(super) fn page_at(&self, byte: usize) -> (usize, usize) {
        let before_last = &self.page_ends[..self.pages.len() - 1];
        let page = before_last.partition_point(|end| *end <= byte);
        (page, before_last[..page].last().copied().unwrap_or(0))
    }

    pub fn slug(&self) -> &Slug {
        &self.header.slug
    }

    fn last_page_is_full(&self) -> bool {
        self.state.bytes - self.page_at(self.state.bytes).1 >= limits::FULL_PAGE_BYTES
    }

    /// The pages that the next commit leaves alone.
    pub fn full_pages(&self) -> &[String] {
        &self.pages[..self.pages.len() - usize::from(!self.last_page_is_full())]
    }

    /// The text that the next block is appended to: the last page, or nothing if that is full.
    pub fn open_page(&self, objects: &dyn Objects) -> Result<Vec<u8>, RuleError> {
        match self.pages.get(self.full_pages().len()) {
            Some(id) => objects.read(id, "blob", limits::FULL_PAGE_BYTES),
            None => Ok(Vec::new()),
        }
    }

    /// The transcript from byte `start` on. Only the pages that hold it are read.
    pub fn text_from(&self, objects: &dyn Objects, start: usize) -> Result<String, RuleError> {
        let wanted = self.state.bytes.saturating_sub(start);
        let (mut pages, mut length) = (Vec::new(), 0);
        for id in self.pages.iter().rev() {
            if length >= wanted {
                break;
            }
            let page = objects.read(id, "blob", limits::TRANSCRIPT_BYTES)?;
            length += page.len();
            pages.push(page);
        }
        pages.reverse();
        Ok(transcript::as_text(&pages.concat()[length.saturating_sub(wanted)..])?.to_owned())
    }

    /// The whole debate. Signatures are not checked again.
    pub fn history(&self, objects: &dyn Objects) -> Result<History, RuleError> {
        let mut commits = Vec::new();
        let mut next = Some(self.commit.clone());
        while let Some(id) = next {
            let commit = objects.commit(&id)?;
            commits.push(Signed {
                commit: id,
                key: commit.claimed_key()?,
            });
            next = commit.parents.into_iter().next();
        }
        commits.reverse();
        History::replay(self.text_from(objects, 0)?, commits)
    }
}

impl Checked {
    /// Git fetches a history whole, so an object that the store lacks was lost here, and is no fault of the remote's.
    pub fn in_store(self, slug: &Slug) -> Result<Self> {
        match &self.damage {
            Some(damage) if damage.violation.rule == Rule::Incomplete => {
                Err(damaged_copy(slug, &damage.violation))
            }
            _ => Ok(self),
        }
    }

    /// Fails if not even the first commit is valid.
    pub fn into_valid(self, slug: &Slug) -> Result<(Head, Option<Damage>)> {
        let (rule, why) = match (self.head, self.damage) {
            (Some(head), damage) => return Ok((head, damage)),
            (None, Some(damage)) => match damage.violation.rule {
                Rule::Newer | Rule::Untrusted => return Err(damage.to_error(slug)),
                rule => (rule, damage.to_string()),
            },
            (None, None) => (Rule::Incomplete, String::new()),
        };
        let error = Error::invalid(rule, format!("{slug} has no valid history: {why}"));
        Err(error
            .hint("use another topic, or run `debate repair` on a machine that holds a valid copy"))
    }
}

impl Damage {
    fn at(commit: &CommitId, violation: RuleError) -> Self {
        Self {
            commit: Some(commit.clone()),
            violation,
        }
    }

    pub fn to_error(&self, slug: &Slug) -> Error {
        let fork = format!("`debate fork {slug} NEW-TOPIC NAME` goes on under a new topic");
        let error = Error::invalid(self.violation.rule, format!("{slug}: {self}"));
        match self.violation.rule {
            Rule::Newer => error.hint("install a newer `debate`"),
            Rule::Untrusted => error.hint(format!(
                "if your project has a trust list, the key's owner must get it merged there, and `debate setup` takes in keys that only your branch has; otherwise, if the key is genuine, `debate trust add NAME PUBKEY_FILE`; if not, {fork}"
            )),
            Rule::Conflict => error.hint(fork),
            // Someone may have purged what must not be published, and no reader can tell that from an accident.
            Rule::Deleted | Rule::Rewound => {
                let mut forget = format!("if that was meant, `debate forget {slug}` removes this machine's copy too");
                if self.violation.rule == Rule::Rewound {
                    forget += &format!(", and `debate sync {slug}` then fetches what is left");
                }
                error.hint(forget).hint(format!(
                    "if it was not, `debate repair {slug}` publishes this machine's copy again; where force pushes are forbidden, {fork}"
                ))
            }
            Rule::Incomplete => error
                .terminal_hint("in a clone, fetch the whole history (`git fetch --unshallow`), then try again")
                .hint(format!("in the store, `debate repair {slug}` mends it")),
            _ => error.hint(format!(
                "`debate repair {slug}` restores the branch; where force pushes are forbidden, {fork}"
            )),
        }
    }
}

pub fn unreadable(head: &Head, violation: RuleError) -> Error {
    Error {
        code: violation.rule.into(),
        ..damaged_copy(head.slug(), &violation)
    }
}

pub fn damaged_copy(slug: &Slug, what: &dyn fmt::Display) -> Error {
    Error::invalid(
        Rule::Incomplete,
        format!("the store's copy of {slug} is damaged: {what}"),
    )
    .hint(format!("`debate repair {slug}` mends it"))
}
