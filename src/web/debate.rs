//! A debate's two pages, made from the local copy.

use std::time::Duration;

use crate::report::{self, Report};
use askama::Template;

use super::code::{CodePage, CodeRequest};
use super::hints;
use super::offers::{Offers, Refusal};
use super::overtaken::{self, Overtaken};
use super::site::Site;
use super::typing::FormKind;
use crate::app::code::drift;
use crate::app::decisions::supersession;
use crate::app::names::slug_of;
use crate::app::{App, Snapshot, shown};
use crate::error::{Notice, Result};
use crate::protocol::frozen::text::printable;
use crate::protocol::frozen::wording;
use crate::protocol::point::PointStatus;
use crate::protocol::{Attr, Entry, History, Slug};
use crate::render::html::{Card, Dispute, ReviewView, View, markdown, printable_titles, to_text};
use crate::render::terminal::review;
use crate::store::index::Successor;
use crate::system::http::escaped_path;

/// An ordinary push ends within this, so no warning flashes up for it.
const PUSH_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Conversation,
    Review,
}

impl Tab {
    pub fn of(kind: FormKind) -> Self {
        match kind {
            FormKind::Review => Tab::Review,
            FormKind::Answer | FormKind::Resolve | FormKind::Steer => Tab::Conversation,
        }
    }

    pub fn path(self, slug: &Slug) -> String {
        let base = format!("/d/{}", escaped_path(slug).replace('/', "%2F"));
        match self {
            Tab::Conversation => base,
            Tab::Review => base + "/review",
        }
    }
}

pub struct PageRequest {
    pub tab: Tab,
    /// The commit that the person has just signed.
    pub signed: Option<String>,
    /// The conclusion that a page first showed, when that page asks to be brought up to date.
    pub read: Option<String>,
    pub refusal: Option<Refusal>,
    pub code: CodeRequest,
}

/// What the templates of both tabs share.
struct Frame<'a> {
    site: &'a Site,
    debate: View,
    base: String,
    /// Where the page finds its own next state.
    address: String,
    /// The commit that the page shows.
    shown: String,
    warning: Option<String>,
    successors: Vec<Successor>,
    offers: Offers,
    receipt: Option<Receipt>,
    overtaken: Vec<Overtaken>,
}

/// What became of the block that the person has just signed.
struct Receipt {
    /// `None` if it lost a race before it was delivered.
    n: Option<u32>,
    is_sound: bool,
    words: String,
}

struct Question {
    id: String,
    card: Card,
    /// Of a question about the open points, all but those points, which the form has.
    lead: Option<String>,
}

#[derive(Template)]
#[template(path = "conversation.html")]
struct ConversationPage<'a> {
    site: &'a Site,
    page: Frame<'a>,
    question: Option<Question>,
    /// The points that are not open, and can still be ruled on.
    settled: Vec<Dispute>,
}

struct Line {
    number: usize,
    text: String,
    comments: Vec<Card>,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    site: &'a Site,
    page: Frame<'a>,
    code: Option<ReviewView>,
    /// The block under review.
    on: u32,
    lines: Vec<Line>,
    /// The person is at work on the lines.
    shows_source: bool,
    /// All but those that stand beside a revision.
    reviews: Vec<Card>,
}

pub fn page(app: &App, site: &Site, slug: &Slug, request: PageRequest) -> Result<String> {
    let debate = app.settled(app.local(&slug_of(slug)?)?, PUSH_PATIENCE)?;
    // The question is on the other tab.
    let subjects = if request.tab == Tab::Review {
        shown::SUMMARY
    } else {
        shown::ALL
    };
    shown::note(app, &debate, subjects);
    let (history, slug) = (
        drift::checked(app, debate.history(&app.store)?),
        debate.slug(),
    );
    let mut offers = Offers::of(app, site, &history, request.refusal.as_ref())?;
    let mut address = format!("{}?token={}", request.tab.path(slug), site.token);
    if let Some(commit) = &request.signed {
        address += &format!("&signed={}", escaped_path(commit));
    }
    // An approval needs no text, so even an empty form must tell that it is on another conclusion.
    let read = request.read.as_ref().unwrap_or(&offers.review.about);
    if request.tab == Tab::Review && !read.is_empty() {
        address += &format!("&read={}", escaped_path(read));
        offers.review.is_carried |= *read != offers.review.about;
    }
    address += &request.code.query();
    let report = Report::of(&history);
    let mut page = Frame {
        site,
        debate: View::of(&report, &app.store.trust),
        base: Tab::Conversation.path(slug),
        address,
        shown: history.tip.as_deref().unwrap_or_default().to_owned(),
        warning: warning(site, &debate),
        successors: successors(app, &debate)?,
        offers,
        receipt: request
            .signed
            .and_then(|commit| receipt(app, site, &history, &commit)),
        overtaken: match &site.name {
            Some(name) => overtaken::in_debate(app, name, slug)?,
            None => Vec::new(),
        },
    };
    let code = CodePage {
        app,
        site,
        report: &report,
        base: page.base.clone(),
    };
    code.link_diffs(&mut page.debate.turns);
    Ok(match request.tab {
        Tab::Conversation => to_text(&conversation(app, &report, page)),
        Tab::Review => {
            let signed = (page.receipt.as_ref())
                .and_then(|receipt| Some((receipt.n?, receipt.is_sound, receipt.words.as_str())));
            let code = code.review(&request.code, signed)?;
            to_text(&review(app, &history, page, code))
        }
    })
}

/// A debate that has never concluded has none, so its page, which changes often, reads no list.
fn successors(app: &App, debate: &Snapshot) -> Result<Vec<Successor>> {
    if debate.state().conclusion.is_none() {
        return Ok(Vec::new());
    }
    supersession::known(app, debate.slug()).map(printable_titles)
}

fn how_it_is_delivered(site: &Site, slug: &Slug) -> String {
    if site.offline {
        format!("This server is offline, so run `debate sync {slug}`.")
    } else {
        format!("This server keeps trying, and `debate sync {slug}` says what is in the way.")
    }
}

fn warning(site: &Site, debate: &Snapshot) -> Option<String> {
    let slug = debate.slug();
    if let Some(damage) = debate.damage() {
        return Some(Notice::from(&damage.to_error(slug)).worded(hints::word));
    }
    debate.is_undelivered().then(|| {
        let how = how_it_is_delivered(site, slug);
        format!("The latest blocks have not reached the remote, so they do not count yet. {how}")
    })
}

fn receipt(app: &App, site: &Site, history: &History, commit: &str) -> Option<Receipt> {
    let (name, slug) = (site.name.as_deref()?, &history.header.slug);
    let is_it = |entry: &&Entry| {
        entry
            .signed
            .as_ref()
            .is_some_and(|signed| signed.commit == *commit)
    };
    let entry = match history.entries.iter().rfind(is_it) {
        Some(entry) => entry,
        None => {
            let then = shown::history_at(app, slug, commit)?;
            let signed = then.entries.last()?;
            let Some(moved) = shown::place_now(&then, signed, history) else {
                let (noun, text) = (signed.kind().noun(), printable(&signed.block.body));
                let words = format!(
                    "Your {noun} was overtaken or taken back before it reached the remote, and does not count. It said:\n\n{text}"
                );
                return Some(Receipt {
                    n: None,
                    is_sound: false,
                    words,
                });
            };
            moved
        }
    };
    if history.signer(entry) != name {
        return None;
    }
    let is_sound = history.is_delivered(entry.n);
    let words = match (is_sound, &app.store.remote) {
        (true, Some(_)) => format!("Signed as {name}, and delivered."),
        (true, None) => format!("Signed as {name}."),
        (false, _) => format!(
            "Signed as {name}, and not delivered yet. {}",
            how_it_is_delivered(site, slug)
        ),
    };
    Some(Receipt {
        n: Some(entry.n),
        is_sound,
        words,
    })
}

impl Frame<'_> {
    fn receipt_for(&self, card: &Card) -> Option<&Receipt> {
        self.receipt
            .as_ref()
            .filter(|receipt| receipt.n == Some(card.n))
    }

    fn may_rule_on(&self, point: &Dispute) -> bool {
        let mut rulable = self.offers.rulable.iter();
        self.offers.resolve.is_open() && rulable.any(|id| id.to_string() == point.id)
    }
}

fn conversation<'a>(app: &App, report: &Report, page: Frame<'a>) -> ConversationPage<'a> {
    let history = report.history;
    let open = history.state.question.as_ref().zip(history.open_question());
    let question = open.map(|(open, entry)| Question {
        id: open.id.clone(),
        card: Card::of(history, entry, &app.store.trust),
        lead: match entry.block.body.split_once("\n\n### Agreed\n") {
            Some((lead, _)) if !page.offers.answer.is_due => Some(markdown(lead)),
            _ => None,
        },
    });
    let settled = page
        .offers
        .rulable
        .iter()
        .filter_map(|id| report.point(*id));
    let settled = settled
        .filter(|point| point.point.status != PointStatus::Open)
        .map(|point| Dispute::of(report, point))
        .collect();
    ConversationPage {
        site: page.site,
        page,
        question,
        settled,
    }
}

fn review<'a>(
    app: &App,
    history: &History,
    page: Frame<'a>,
    code: Option<ReviewView>,
) -> ReviewPage<'a> {
    let subject = report::subject(history);
    let on = subject.map_or(0, |subject| subject.n);
    // A review's verdict is no text of that block, so it has no lines to comment on.
    let concluded = subject
        .filter(|_| !history.header.is_revisable())
        .map(|subject| wording::conclusion_text(&subject.block));
    let line = |(text, number): (&str, usize)| Line {
        number,
        text: printable(text).into_owned(),
        comments: Vec::new(),
    };
    let mut lines: Vec<Line> = concluded
        .unwrap_or_default()
        .lines()
        .zip(1..)
        .map(line)
        .collect();
    let mut shows_source = lines
        .iter()
        .any(|line| !page.offers.review.comment(line.number).trim().is_empty());
    let mut reviews = Vec::new();
    for entry in review::reviews(history) {
        let card = || Card::of(history, entry, &app.store.trust);
        let index = entry
            .block
            .number(Attr::Line)
            .and_then(|line| (line as usize).checked_sub(1));
        if entry.block.number(Attr::On) == Some(on)
            && let Some(line) = index.and_then(|index| lines.get_mut(index))
        {
            let comment = card();
            shows_source |= page.receipt_for(&comment).is_some();
            line.comments.push(comment);
        }
        let mut causes = page.debate.changes.iter().flat_map(|change| &change.causes);
        if !causes.any(|cause| cause.n == entry.n) {
            reviews.push(card());
        }
    }
    ReviewPage {
        site: page.site,
        page,
        code,
        on,
        lines,
        shows_source,
        reviews,
    }
}
