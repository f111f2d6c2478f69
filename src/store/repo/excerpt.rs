//! Single blocks of a format 2 debate, read without the rest of it.

use std::collections::{BTreeMap, BTreeSet};

use super::objects::Objects;
use super::repository::Repository;
use super::verify::unreadable;
use crate::error::Result;
use crate::protocol::{Entry, Rule, RuleError, limits, transcript};
use crate::store::Head;

/// The blocks with these numbers, 0 being the brief. They come with no commit and no key.
pub fn blocks(
    repo: &Repository,
    head: &Head,
    wanted: &BTreeSet<u32>,
) -> Result<BTreeMap<u32, Entry>> {
    read(&repo.objects()?, head, wanted).map_err(|violation| unreadable(head, violation))
}

fn read(
    objects: &dyn Objects,
    head: &Head,
    wanted: &BTreeSet<u32>,
) -> Result<BTreeMap<u32, Entry>, RuleError> {
    let Some(typed) = &head.state.typed else {
        return Ok(BTreeMap::new());
    };
    let (mut entries, mut open_page) = (BTreeMap::new(), (usize::MAX, Vec::new()));
    for &n in wanted {
        let place = n.checked_sub(1).map_or(typed.brief.as_ref(), |index| {
            typed.places.get(index as usize)
        });
        let Some(place) = place else { continue };
        let (page, page_start) = head.page_at(place.start);
        if open_page.0 != page {
            open_page = (
                page,
                objects.read(&head.pages[page], "blob", limits::TRANSCRIPT_BYTES)?,
            );
        }
        let text = open_page
            .1
            .get(place.start - page_start..place.end - page_start);
        let text =
            text.ok_or_else(|| Rule::Incomplete.broken(format!("block {n} is not on its page")))?;
        let block = transcript::parse_block(transcript::as_text(text)?, head.header.format)?;
        entries.insert(
            n,
            Entry {
                n,
                is_assigned: head.header.is_assigned(&block),
                block,
                signed: None,
                imported: n > 0 && n <= typed.imported,
                role: place.role,
            },
        );
    }
    Ok(entries)
}
