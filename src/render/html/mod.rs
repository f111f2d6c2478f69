//! A debate as HTML. Templates escape everything; the only markup let through is made here, from Markdown and
//! from code.

mod body;
mod card;
mod code_review;
mod diff;
mod diff_lines;
mod finding;
mod highlight;
mod markdown;
mod overview;
mod thread;
mod view;

use askama::Template;

pub use self::card::Card;
pub use self::code_review::ReviewView;
pub use self::finding::{Alert, FindingForm};
pub use self::markdown::markdown;
pub use self::overview::Dispute;
pub use self::view::View;
use crate::identity::TrustList;
use crate::protocol::frozen::text::printable;
use crate::protocol::{History, Kind};
use crate::store::index::Successor;

pub const STYLE: &str = concat!(
    include_str!("../../../templates/style.css"),
    include_str!("../../../templates/diff.css")
);

#[derive(Template)]
#[template(path = "export.html")]
struct Export<'a> {
    debate: &'a View,
    code: Option<ReviewView>,
    successors: Vec<Successor>,
    style: &'a str,
    nonce: String,
}

/// One page that needs nothing else.
pub fn page(history: &History, trust: &TrustList, successors: Vec<Successor>) -> String {
    // No text of the debate can know the hash of the transcript that holds it.
    let nonce = crate::protocol::Block::bare(Kind::Note, &history.transcript).digest();
    let report = crate::report::Report::of(history);
    to_text(&Export {
        debate: &View::of(&report, trust),
        code: ReviewView::with_every_revision(&report),
        successors: printable_titles(successors),
        style: STYLE,
        nonce,
    })
}

pub fn printable_titles(successors: Vec<Successor>) -> Vec<Successor> {
    let titled = |new: Successor| Successor {
        title: printable(&new.title).into_owned(),
        ..new
    };
    successors.into_iter().map(titled).collect()
}

pub fn to_text(template: &impl Template) -> String {
    template.render().expect("writing to a string cannot fail") + "\n"
}
