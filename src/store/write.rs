//! Writing signed commits. The objects are durable before the branch moves, so a block is all there or not at all.

use std::path::Path;
use std::thread;

use git2::{ObjectType, Repository};

use super::repo::loose;
use super::repo::objects::{hash, tree_of};
use super::repo::verify::unreadable;
use super::{DebateLock, Head, Store, maintenance};
use crate::error::{Error, Result};
use crate::identity::{Signer, commit};
use crate::protocol::frozen::markdown;
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::{Block, CommitId, Header, PublicKey, Rule, State, rules, transcript};
use crate::system::windows;

/// The store is a SHA-1 repository.
pub(super) const ID_DIGITS: usize = 40;
const SUBJECT_CHARS: usize = 56;

/// The key that `name` must sign with: the one that the debate expects, or else its current one.
pub fn signer(store: &Store, head: &Head, name: &str) -> Result<Signer> {
    let Some(binding) = head.state.binding(name) else {
        return store.keys.current(name);
    };
    store.keys.find(name, &binding.key).ok_or_else(|| {
        let (slug, key) = (head.slug(), binding.key.fingerprint());
        Error::refused(Rule::WrongKey, format!("in {slug}, {name} signs with the key {key}, which is not on this machine")).hint(
            format!("write from the machine that has it, or `debate key use {name} FILE`; if it is lost, `debate fork {slug} NEW-TOPIC {name}`"),
        )
    })
}

/// Fails if this store would itself refuse to read what `name` signs with `key`.
pub fn require_admitted(store: &Store, name: &str, key: &PublicKey) -> Result<()> {
    store.trust.admit(name, key).map_err(|violation| {
        Error::from(violation).hint(format!(
            "list this machine's key too: `debate key show {name} | debate trust add {name} -`"
        ))
    })
}

/// Starts a debate.
pub fn create(
    store: &Store,
    lock: &DebateLock,
    header: &Header,
    blocks: &[Block],
    signer: &Signer,
) -> Result<Head> {
    header.check()?;
    let mut text = header.to_text();
    text.extend(blocks.iter().map(Block::to_text));
    // Judged as any reader will see it.
    let (header, blocks) = transcript::parse(&text)?;
    let state = rules::begin(&header, &blocks, text.len(), &signer.public)?;
    let message = first_message(&header);
    let head = commit(
        store,
        None,
        &header,
        state,
        text.as_bytes(),
        &message,
        signer,
    )?;
    store.mark_for_delivery(&header, true)?;
    store.move_branch(lock, &head, false, None)?;
    if windows::reserves(&header.slug) {
        store.notice(format!(
            "Windows keeps the name {} for a device, so nobody can read this debate there",
            header.slug
        ));
    }
    Ok(head)
}

/// Appends one block to the branch, if the rules allow it.
pub fn append(
    store: &Store,
    lock: &DebateLock,
    head: &Head,
    block: &Block,
    signer: &Signer,
) -> Result<Head> {
    let next = commit_block(store, head, block, signer)?;
    store.mark_for_delivery(&head.header, false)?;
    store.move_branch(lock, &next, true, Some(&block.to_text()))?;
    maintenance::pack_now_and_then(store, &next.commit);
    Ok(next)
}

/// Writes the commit for `block` and moves no ref.
pub(super) fn commit_block(
    store: &Store,
    head: &Head,
    block: &Block,
    signer: &Signer,
) -> Result<Head> {
    let text = block.to_text();
    // Judged as any reader will see it.
    let as_read = transcript::parse_block(&text, head.header.format)?;
    let state = rules::apply(&head.header, &head.state, &as_read, &signer.public)?;
    let mut page = head
        .open_page(&store.repo.objects()?)
        .map_err(|violation| unreadable(head, violation))?;
    page.extend_from_slice(text.as_bytes());
    let (header, message) = (&head.header, message(&signer.name, block));
    commit(store, Some(head), header, state, &page, &message, signer)
}

fn commit(
    store: &Store,
    parent: Option<&Head>,
    header: &Header,
    state: State,
    page: &[u8],
    message: &str,
    signer: &Signer,
) -> Result<Head> {
    require_admitted(store, &signer.name, &signer.public)?;
    let objects = store.repo.objects()?;
    let mut pages = parent.map(Head::full_pages).unwrap_or_default().to_vec();
    pages.push(hash("blob", page, ID_DIGITS));
    let (tree, time) = (tree_of(&pages), chrono::Utc::now().timestamp());
    let tree_id = hash("tree", &tree, ID_DIGITS);
    for id in pages.last().into_iter().chain([&tree_id]) {
        loose::set_aside_if_corrupt(&store.repo, id)?;
    }
    // Each object is synced to disk twice. Written side by side, they share the file system's flushes.
    let git_dir = &store.repo.git_dir();
    let commit = thread::scope(|scope| {
        let writers = [(ObjectType::Blob, page), (ObjectType::Tree, &tree)]
            .map(|(kind, content)| scope.spawn(move || write_apart(git_dir, kind, content)));
        let parent = parent.map(|parent| parent.commit.as_str());
        let raw = commit::signed(&tree_id, parent, message, time, signer)?;
        loose::set_aside_if_corrupt(&store.repo, &hash("commit", &raw, ID_DIGITS))?;
        let commit = objects.write(ObjectType::Commit, &raw)?;
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().expect("writing an object does not panic"))?;
        Ok::<_, Error>(CommitId::new(commit.to_string()))
    })?;
    Ok(Head::after(
        parent,
        commit,
        time,
        header.clone(),
        state,
        pages,
    ))
}

/// libgit2 holds a database's lock all through a write and its syncs, so each thread opens its own.
fn write_apart(git_dir: &Path, kind: ObjectType, content: &[u8]) -> Result<(), git2::Error> {
    Repository::open_bare(git_dir)?
        .odb()?
        .write(kind, content)
        .map(drop)
}

pub(super) fn first_message(header: &Header) -> String {
    let action = if header.importer.is_some() {
        "import"
    } else {
        "open"
    };
    subject(header.founder(), action, &header.title)
}

pub(super) fn message(name: &str, block: &Block) -> String {
    subject(name, block.kind.noun(), &block.body)
}

/// `codex: post: <first words>`, with nothing in it that could act on a terminal.
fn subject(name: &str, action: &str, text: &str) -> String {
    let words = markdown::plain(&text[..text.floor_char_boundary(8 * SUBJECT_CHARS)]);
    let words = cut(&printable(&words), SUBJECT_CHARS);
    format!("{name}: {action}: {words}").trim_end().to_owned()
}
