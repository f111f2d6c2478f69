//! A debate as HTML. Templates escape everything; the only markup let through is made here, from Markdown.

use askama::Template;
use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};
use similar::ChangeTag;

use super::{document, points, readable, review, revisions, words};
use crate::identity::TrustList;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::markdown::Source;
use crate::protocol::point::PointStatus;
use crate::protocol::text::printable;
use crate::protocol::{Entry, History, Kind};
use crate::store::repo::objects::short;

pub const STYLE: &str = include_str!("../../templates/style.css");
const SEAT_COLOURS: usize = 6;

/// Markdown as HTML: raw HTML shows as text, images are not fetched, and only http, https and mailto links are live.
pub fn markdown(text: &str) -> String {
    let source = Source::new(text);
    let is_live = |address: &str| {
        ["http://", "https://", "mailto:"].iter().any(|scheme| {
            address
                .get(..scheme.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        })
    };
    let shown = |text: &str| Event::Text(printable(text).into_owned().into());
    // A turn's headings stay below the page's own.
    let lowered = |level| {
        HeadingLevel::try_from((level as usize + 2).clamp(4, 6)).unwrap_or(HeadingLevel::H6)
    };
    let mut endings = Vec::new();
    let safe = source.events().map(|event| match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => shown(&text),
        Event::Code(code) => Event::Code(printable(&code).into_owned().into()),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"raw\">".into()),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::CodeBlock(_)) => Event::Html("<pre tabindex=\"0\"><code>".into()),
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![
                pulldown_cmark::Alignment::None;
                columns.len()
            ])),
        Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
            level: lowered(level),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lowered(level))),
        Event::Start(Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        }) if is_live(&dest_url) || link_type == pulldown_cmark::LinkType::Email => {
            endings.push(Event::End(TagEnd::Link));
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            })
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            endings.push(shown(&format!(" ({dest_url})")));
            shown("")
        }
        Event::Start(Tag::Image { dest_url, .. }) => {
            endings.push(shown(&format!(" ({dest_url})]")));
            shown("[image: ")
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop().unwrap_or(Event::SoftBreak),
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe);
    html
}

pub struct Card {
    pub n: u32,
    pub author: String,
    pub colour: String,
    pub action: String,
    /// Picks the card's look.
    pub kind: &'static str,
    pub marks: Vec<String>,
    pub when: String,
    pub commit: String,
    pub trust: &'static str,
    pub usage: Option<String>,
    pub html: String,
    /// The round that this block completed, with what was agreed and disputed.
    pub round: Option<(u32, Vec<String>)>,
}

impl Card {
    pub fn of(history: &History, entry: &Entry, trust: &TrustList) -> Self {
        let is_slight = entry.kind().is_aside() || entry.kind() == Kind::Seal;
        Self {
            n: entry.n,
            author: entry.author().to_owned(),
            colour: colour(history, entry.author()),
            action: printable(&words::action(entry)).into_owned(),
            kind: if is_slight {
                "slight"
            } else if entry.role.objection || entry.block.requests_changes() {
                "objection"
            } else {
                entry.kind().noun()
            },
            marks: words::marks(entry),
            when: words::when(entry.ts()),
            commit: entry
                .signed
                .as_ref()
                .map_or("", |signed| short(&signed.commit))
                .to_owned(),
            trust: words::trust_of(history, entry, trust),
            usage: words::usage(entry),
            html: markdown(&readable::block(entry)),
            round: None,
        }
    }
}

fn colour(history: &History, name: &str) -> String {
    history
        .header
        .seat(name)
        .map_or("person".to_owned(), |seat| {
            format!("seat{}", seat % SEAT_COLOURS)
        })
}

/// A point as a line from the round that raised it to the one that closed it.
pub struct Thread {
    pub id: String,
    pub by: String,
    pub colour: String,
    pub text: String,
    pub status: &'static str,
    pub span: String,
    pub ruling: Option<String>,
    /// The status in full, its fix, and what was said of it.
    pub notes: Vec<String>,
    /// In hundredths of the picture's width.
    pub from: u32,
    pub to: u32,
}

fn notes(history: &History, ledger: &Ledger, point: &Point) -> Vec<String> {
    if history.state.typed.is_none() {
        return Vec::new();
    }
    let status = Some(points::status_words(point)).filter(|words| words != point.status.word());
    let fix = point.fix.iter().map(|fix| format!("Fix: {fix}"));
    let sides = points::sides(history, ledger, point)
        .into_iter()
        .map(|(who, words)| points::side_line(&who, &words));
    status
        .into_iter()
        .chain(fix)
        .chain(sides)
        .map(|note| printable(&note).into_owned())
        .collect()
}

pub struct KeyRow {
    pub name: String,
    pub status: &'static str,
    pub fingerprint: String,
    pub replaced: bool,
}

pub struct Change {
    pub before: u32,
    pub after: u32,
    pub causes: Vec<Card>,
    /// `del`, `ins` or `same`, and the words.
    pub runs: Vec<(&'static str, String)>,
}

/// All that the pages show of one debate.
pub struct View {
    pub title: String,
    pub slug: String,
    pub mode: &'static str,
    pub status: &'static str,
    pub state: String,
    pub seats: Vec<(String, String)>,
    /// The heading and the HTML of the text that a reviewer reads.
    pub subject: Option<(String, String)>,
    pub provenance: Vec<String>,
    pub threads: Vec<Thread>,
    /// Whose position, and its words.
    pub positions: Vec<(String, String)>,
    pub reservations: Vec<Card>,
    /// Each round's number and place in the picture.
    pub ticks: Vec<(u32, u32)>,
    pub turns: Vec<Card>,
    pub changes: Vec<Change>,
    pub keys: Vec<KeyRow>,
}

impl View {
    pub fn of(history: &History, trust: &TrustList) -> Self {
        let (header, ledger) = (&history.header, Ledger::of(history));
        let rounds = ledger.last_round.max(1);
        let place = |round: u32| (2 * round.max(1) - 1) * 50 / rounds;
        let thread = |point: &Point| Thread {
            id: point.id.to_string(),
            by: format!(
                "{}{}",
                point.by,
                if point.by_stand_in { " (stand-in)" } else { "" }
            ),
            colour: colour(history, &point.by),
            text: printable(&point.text).into_owned(),
            status: point.status.word(),
            span: format!(
                "raised in round {}, {}",
                point.raised_in,
                point
                    .closed_in
                    .map_or("still open".to_owned(), |round| format!(
                        "{} in round {round}",
                        point.status.word()
                    ))
            ),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            notes: notes(history, &ledger, point),
            from: place(point.raised_in),
            to: point.closed_in.map_or(97, place),
        };
        let turn = |entry: &Entry| {
            let round = ledger
                .rounds
                .binary_search_by_key(&entry.n, |round| round.after)
                .ok()
                .map(|index| &ledger.rounds[index]);
            Card {
                round: round.map(|round| (round.round, points::round_words(round, 160))),
                ..Card::of(history, entry, trust)
            }
        };
        let key = |binding: &crate::protocol::state::Binding| KeyRow {
            name: binding.name.clone(),
            status: trust.status(binding).word(),
            fingerprint: binding.key.fingerprint(),
            replaced: history.state.binding(&binding.name) != Some(binding),
        };
        let is_typed = history.state.typed.is_some();
        let is_drawn =
            |point: &&Point| point.status != PointStatus::Noted || is_typed && point.is_disputed();
        let position = |(who, words): (String, &str)| (who, printable(words).into_owned());
        Self {
            title: printable(&header.title).into_owned(),
            slug: header.slug.clone(),
            mode: header.mode.word(),
            status: history.state.status().word(),
            state: words::state_in_words(&history.state),
            seats: header
                .participants
                .iter()
                .map(|name| (name.clone(), colour(history, name)))
                .collect(),
            subject: review::subject(history).map(|entry| {
                (
                    review::subject_heading(history, entry),
                    markdown(&document::summary_text(history, entry)),
                )
            }),
            provenance: history
                .state
                .standing_conclusion()
                .map(|conclusion| words::provenance(history, conclusion))
                .unwrap_or_default(),
            threads: ledger.points.iter().filter(is_drawn).map(thread).collect(),
            positions: if is_typed {
                points::positions(history, &ledger)
                    .into_iter()
                    .map(position)
                    .collect()
            } else {
                Vec::new()
            },
            reservations: review::subject(history)
                .into_iter()
                .flat_map(|subject| history.reservations(subject))
                .map(turn)
                .collect(),
            ticks: (1..=rounds)
                .step_by(rounds.div_ceil(10) as usize)
                .map(|round| (round, place(round)))
                .collect(),
            turns: history.in_order().map(turn).collect(),
            changes: revisions::of(history)
                .into_iter()
                .map(|revision| Change::of(history, revision, trust))
                .collect(),
            keys: history.state.keys.iter().map(key).collect(),
        }
    }
}

impl Change {
    fn of(history: &History, revision: revisions::Revision, trust: &TrustList) -> Self {
        let run = |(tag, text): (ChangeTag, String)| {
            let class = [(ChangeTag::Delete, "del"), (ChangeTag::Insert, "ins")]
                .into_iter()
                .find(|(known, _)| *known == tag);
            (
                class.map_or("same", |(_, class)| class),
                printable(&text).into_owned(),
            )
        };
        let causes = revision
            .causes
            .iter()
            .map(|cause| Card::of(history, cause, trust))
            .collect();
        Self {
            before: revision.before.n,
            after: revision.after.n,
            causes,
            runs: revision.changes.into_iter().map(run).collect(),
        }
    }
}

#[derive(Template)]
#[template(path = "export.html")]
struct Export<'a> {
    debate: &'a View,
    style: &'a str,
    nonce: String,
}

/// One page that needs nothing else.
pub fn page(history: &History, trust: &TrustList) -> String {
    // No text of the debate can know the hash of the transcript that holds it.
    let nonce = crate::protocol::Block::bare(Kind::Note, &history.transcript).digest();
    to_text(&Export {
        debate: &View::of(history, trust),
        style: STYLE,
        nonce,
    })
}

pub fn to_text(template: &impl Template) -> String {
    template.render().expect("writing to a string cannot fail") + "\n"
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn nothing_in_a_turn_becomes_active() {
        for (text, expected) in [
            (
                "<script>alert(1)</script>",
                "<p class=\"raw\">&lt;script&gt;alert(1)&lt;/script&gt;</p>\n",
            ),
            (
                "a <img src=x onerror=y>",
                "<p>a &lt;img src=x onerror=y&gt;</p>\n",
            ),
            (
                "[a](JaVaScRiPt:alert(1)) [b](//c) [d](/e)",
                "<p>a (JaVaScRiPt:alert(1)) b (//c) d (/e)</p>\n",
            ),
            (
                "![a](http://t/p.png)",
                "<p>[image: a (http://t/p.png)]</p>\n",
            ),
            (
                "[a](https://b/\"x) <c@d.e>",
                "<p><a href=\"https://b/%22x\">a</a> <a href=\"mailto:c@d.e\">c@d.e</a></p>\n",
            ),
            ("# Approved", "<h4>Approved</h4>\n"),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }
}
