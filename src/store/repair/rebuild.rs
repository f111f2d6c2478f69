//! Making lost objects again from a debate's text, and finding where a lost branch stood.
//!
//! Pages and trees follow from the text, and an Ed25519 signature from what it signs. An object that is made again
//! counts only if something in the store already names its id, so a wrong text can add nothing.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use git2::ObjectType;

use crate::error::Result;
use crate::identity::TrustList;
use crate::identity::commit::{self, Commit};
use crate::protocol::{Attr, CommitId, Header, Slug, limits, transcript};
use crate::store::repo::objects::{self, Objects, hash, tree_of};
use crate::store::repo::refs::{self, KEPT};
use crate::store::repo::{loose, verify};
use crate::store::{Head, Store, write};
use crate::system::files;

/// How long after its text was stamped a commit may have been signed.
const SIGNING_SECONDS: i64 = 120;

/// All that is left of one debate.
pub struct Remains<'a> {
    store: &'a Store,
    slug: &'a Slug,
    /// Every commit in the store that can be read, whether or not a ref leads to it.
    commits: HashMap<CommitId, Commit>,
    /// Where the branch, the cache and the remote are known to have stood, with the surest first.
    marks: Vec<CommitId>,
    /// When the cached head was signed.
    cached_time: Option<i64>,
    delivered: Option<CommitId>,
    /// Each copy of the transcript, with the longest first.
    texts: Vec<String>,
}

impl<'a> Remains<'a> {
    pub fn gather(store: &'a Store, slug: &'a Slug) -> Result<Self> {
        let objects = store.repo.objects()?;
        let ids = objects::all_ids(&objects)?;
        let ids = ids.iter().map(|id| CommitId::new(id.to_string()));
        let readable = |id: CommitId| objects.commit(&id).ok().map(|commit| (id, commit));
        let cached = store.views.cached(slug).map(|cached| cached.head);
        let cached_time = cached.as_ref().map(|head| head.time);
        let delivered = store.sharing.get(slug).and_then(|known| known.delivered);
        let marks = [
            store.repo.tip(slug).ok().flatten(),
            cached.as_ref().map(|head| head.commit.clone()),
            delivered.clone(),
        ];
        let marks: Vec<CommitId> = marks.into_iter().flatten().collect();
        let mut texts = Vec::from_iter(view_text(store, slug));
        texts.extend(cached.and_then(|head| head.text_from(&objects, 0).ok()));
        texts.extend(marks.first().and_then(|tip| text_at(&objects, tip)));
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts.dedup();
        Ok(Self {
            store,
            slug,
            commits: ids.filter_map(readable).collect(),
            marks,
            cached_time,
            delivered,
            texts,
        })
    }

    pub fn last_known_tip(&self) -> Option<&CommitId> {
        self.marks.first()
    }

    pub fn text(&self) -> &str {
        self.texts.first().map_or("", String::as_str)
    }

    pub fn commit_starting(&self, start: &str) -> Option<&CommitId> {
        self.commits.keys().find(|id| id.starts_with(start))
    }

    /// Writes each lost object that one of the texts gives.
    pub fn rebuild_objects(&self) -> Result<()> {
        self.texts.iter().try_for_each(|text| self.replay(text))
    }

    /// Goes through the text as its writers did, a commit at a time, until one is neither here nor can be made.
    fn replay(&self, text: &str) -> Result<()> {
        let mut by_content = HashMap::new();
        for (id, commit) in &self.commits {
            let parent = commit.parents.first().map(CommitId::as_str);
            by_content.insert((parent, &*commit.tree), id);
        }
        let lost = self.lost_commits();
        let (mut full_pages, mut page_start) = (Vec::new(), 0);
        let (mut parent, mut parent_end, mut header) = (None::<String>, 0, None);
        for end in piece_ends(text) {
            let page = &text.as_bytes()[page_start..end];
            let pages = [&full_pages[..], &[hash("blob", page, write::ID_DIGITS)]].concat();
            let tree = tree_of(&pages);
            let tree_id = hash("tree", &tree, write::ID_DIGITS);
            let place = Place {
                tree: &tree_id,
                parent: parent.as_deref(),
                added: &text[parent_end..end],
            };
            let id = match by_content.get(&(place.parent, place.tree)) {
                Some(id) => Some(id.to_string()),
                None => self.sign_again(&place, header.as_ref(), &lost)?,
            };
            match id {
                Some(id) => parent = Some(id),
                // A first commit may hold many blocks.
                None if parent.is_none() => continue,
                None => break,
            }
            let objects = self.store.repo.objects()?;
            objects.write(ObjectType::Blob, page)?;
            objects.write(ObjectType::Tree, &tree)?;
            header = header.or_else(|| Some(transcript::parse(&text[..end]).ok()?.0));
            parent_end = end;
            if page.len() >= limits::FULL_PAGE_BYTES {
                (full_pages, page_start) = (pages, end);
            }
        }
        Ok(())
    }

    /// The commits that are named and not here, each with a time at which, or just before which, it may be signed.
    fn lost_commits(&self) -> HashMap<&str, Option<i64>> {
        let marked = self.marks.iter().map(|id| (id.as_str(), self.cached_time));
        let parents = self
            .commits
            .values()
            .filter_map(|child| Some((child.parents.first()?.as_str(), Some(child.time))));
        let named = parents.chain(marked);
        named
            .filter(|(id, _)| !self.commits.contains_key(*id))
            .collect()
    }

    /// Writes the lost commit that belongs at `place`, if a key on this machine gives the very same id.
    fn sign_again(
        &self,
        place: &Place,
        header: Option<&Header>,
        lost: &HashMap<&str, Option<i64>>,
    ) -> Result<Option<String>> {
        let Some((name, message, stamp)) = authorship(place.added, header) else {
            return Ok(None);
        };
        let stamped = chrono::DateTime::parse_from_rfc3339(&stamp).map(|time| time.timestamp());
        let after_stamp = stamped
            .iter()
            .flat_map(|time| *time..time + SIGNING_SECONDS);
        let hinted = lost.values().flatten().flat_map(|time| time - 1..=*time);
        let times: Vec<i64> = after_stamp.chain(hinted).collect();
        let keys = self.store.keys.all(&name);
        for signer in keys.filter(|signer| signer.signs_in_process()) {
            for &time in &times {
                let raw = commit::signed(place.tree, place.parent, &message, time, &signer)?;
                let id = hash("commit", &raw, write::ID_DIGITS);
                if lost.contains_key(id.as_str()) {
                    self.store.repo.objects()?.write(ObjectType::Commit, &raw)?;
                    return Ok(Some(id));
                }
            }
        }
        Ok(None)
    }

    /// The whole history that is most like what this store last held. `remote_tips` come back by a fetch anyway.
    pub fn best_head(&self, remote_tips: &[CommitId]) -> Result<Option<Head>> {
        let objects = self.store.repo.objects()?;
        let check =
            |tip: &CommitId| verify::check(&objects, self.slug, tip, None, &TrustList::default());
        let kept = loose::ref_names(&self.store.repo, &format!("{KEPT}{}/", self.slug))?;
        let was_taken_back = |id: &CommitId| kept.contains(&refs::kept(self.slug, id));
        let parents: HashSet<&CommitId> = self.commits.values().flat_map(|c| &c.parents).collect();
        let leaves = self.commits.keys().filter(|id| !parents.contains(id));
        let mut heads: Vec<Head> = leaves
            .filter_map(|id| check(id).head)
            .filter(|head| !was_taken_back(&head.commit))
            .collect();
        heads.extend(self.marks.iter().filter_map(|id| check(id).head));
        Ok(heads.into_iter().max_by_key(|head| {
            let text = head.text_from(&objects, 0).unwrap_or_default();
            let agrees = text.starts_with(self.text()) || self.text().starts_with(&text);
            let walked = verify::walk(&objects, &head.commit, self.delivered.as_ref());
            (
                agrees.then_some(text.len().min(self.text().len())),
                walked.is_ok_and(|(_, holds_delivered)| holds_delivered),
                !remote_tips.contains(&head.commit),
                (text.len(), head.time),
            )
        }))
    }
}

/// What the text tells of one commit.
struct Place<'a> {
    tree: &'a str,
    parent: Option<&'a str>,
    added: &'a str,
}

/// Who signed the commit that added this text, its message, and the time in the text. The first has no header yet.
fn authorship(added: &str, header: Option<&Header>) -> Option<(String, String, String)> {
    let Some(header) = header else {
        // An import can end at any of thousands of blocks, which is too many to try.
        if piece_ends(added).nth(2).is_some() {
            return None;
        }
        let (header, _) = transcript::parse(added).ok()?;
        let message = write::first_message(&header);
        return Some((header.founder().to_owned(), message, header.created));
    };
    let block = transcript::parse_block(added, header.format).ok()?;
    let name = block.signer().ok()?;
    let stamp = block.attr(Attr::Ts).unwrap_or(&header.created);
    Some((
        name.to_owned(),
        write::message(name, &block),
        stamp.to_owned(),
    ))
}

/// Where the header ends, and each block. No line of a body can start as a marker does.
fn piece_ends(text: &str) -> impl Iterator<Item = usize> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        (line == "-->\n" || line.starts_with("<!--/")).then_some(end)
    })
}

fn view_text(store: &Store, slug: &Slug) -> Option<String> {
    let file = File::open(store.views.path(slug)).ok()?;
    let bytes = files::read_up_to(file, limits::TRANSCRIPT_BYTES).ok()?;
    Some(bytes.utf8_chunks().next()?.valid().to_owned())
}

fn text_at(objects: &dyn Objects, commit: &CommitId) -> Option<String> {
    let mut text = Vec::new();
    for page in objects::pages_of(objects, commit).ok()? {
        text.extend(objects.read(&page, "blob", limits::TRANSCRIPT_BYTES).ok()?);
    }
    String::from_utf8(text).ok()
}
