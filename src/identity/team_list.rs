//! A team's trust list, which has one version on the project's default branch and another in the work tree.

use super::trust::{TrustEntry, TrustList, revoke};
use crate::protocol::PublicKey;

#[derive(Debug, Clone, Default)]
pub struct TeamList {
    /// The default branch's entries, if it has a list.
    pub merged: Option<Vec<TrustEntry>>,
    /// The entries that only the work tree has, and that count.
    pub additions: Vec<TrustEntry>,
    /// Those that do not count, since anyone may have written the branch that is checked out.
    pub held_back: Vec<TrustEntry>,
    revoked: Vec<TrustEntry>,
}

impl TeamList {
    /// `counts` is asked of each entry that only the work tree has.
    pub fn new(
        merged: Option<TrustList>,
        in_work_tree: TrustList,
        counts: impl Fn(&TrustEntry) -> bool,
    ) -> Self {
        let mut additions = [in_work_tree.entries, in_work_tree.admitted].concat();
        let mut revoked = in_work_tree.revoked;
        let merged = merged.map(|list| {
            revoke(&mut additions, &list.revoked);
            revoked.extend(list.revoked);
            [list.entries, list.admitted].concat()
        });
        additions.retain(|entry| !merged.iter().flatten().any(|other| is_same(entry, other)));
        let (additions, held_back) = additions.into_iter().partition(counts);
        Self {
            merged,
            additions,
            held_back,
            revoked,
        }
    }

    /// The default branch has taken these out, so they are not offered where the work tree still has them.
    pub fn drop_removed(&mut self, removed: &TrustList) {
        revoke(&mut self.held_back, &removed.entries);
        revoke(&mut self.held_back, &removed.admitted);
    }

    /// All that count on this machine.
    pub fn entries(&self) -> impl Iterator<Item = &TrustEntry> {
        self.merged.iter().flatten().chain(&self.additions)
    }

    /// What the others go by: the default branch's list, or the work tree's once that is merged as the first.
    pub fn as_others_see_it(&self) -> &[TrustEntry] {
        self.merged.as_ref().unwrap_or(&self.additions)
    }

    /// Whether either version trusts that key.
    pub fn has(&self, name: &str, key: &PublicKey) -> bool {
        self.listed().any(|entry| entry.gives(name, key))
    }

    pub fn lists(&self, name: &str) -> bool {
        self.listed().any(|entry| entry.lists(name))
    }

    pub fn is_merged(&self, name: &str, key: &PublicKey) -> bool {
        let mut merged = self.merged.iter().flatten();
        merged.any(|entry| !entry.is_only_admitted && entry.gives(name, key))
    }

    pub fn has_revoked(&self, name: &str, key: &PublicKey) -> bool {
        self.revoked.iter().any(|entry| entry.gives(name, key))
    }

    pub fn is_a_member(&self, name: &str) -> bool {
        self.named(name).any(|entry| entry.seat_of.is_none())
    }

    pub fn is_a_seat(&self, name: &str) -> bool {
        self.named(name).any(|entry| entry.seat_of.is_some())
    }

    fn listed(&self) -> impl Iterator<Item = &TrustEntry> {
        (self.entries().chain(&self.held_back)).filter(|entry| !entry.is_only_admitted)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &TrustEntry> {
        self.listed()
            .filter(move |entry| entry.principals.iter().any(|listed| listed == name))
    }
}

fn is_same(one: &TrustEntry, other: &TrustEntry) -> bool {
    (&one.principals, &one.key, one.is_only_admitted)
        == (&other.principals, &other.key, other.is_only_admitted)
}
