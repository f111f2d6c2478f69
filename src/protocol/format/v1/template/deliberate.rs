//! The `deliberate` mode's turns and summaries.

use pulldown_cmark::{Event, Tag};

use super::TemplateError;
use crate::protocol::frozen::markdown::{self, Source};
use crate::protocol::frozen::sections::{Sections, without_list_marker};

pub const CHALLENGES: &str = "Challenges";
pub const TURN: [&str; 5] = ["Thesis", "Position", "Agrees With", CHALLENGES, "Delta"];
pub const CONSENSUS: [&str; 2] = ["Agreed Points", "Unresolved Disagreements"];
pub const PLAN: [&str; 5] = [
    "Assumptions",
    "Milestones",
    "Success Criteria",
    "Risks",
    "Next Steps",
];
const POSITION_WORDS: usize = 120;
const BULLETS: usize = 3;
const DELTA_SENTENCES: usize = 2;

#[derive(Debug)]
pub struct Argument {
    pub thesis: String,
    pub agreements: Vec<String>,
    pub challenges: Vec<Challenge>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Challenge {
    pub text: String,
    pub minor: bool,
}

impl Argument {
    pub fn read(body: &str) -> Result<Self, TemplateError> {
        let sections = Sections::read(body, &TURN, Some(CHALLENGES));
        if let Some(missing) = sections.missing(&TURN[..4]) {
            return Err(TemplateError(missing));
        }
        let text = |name| sections.get(name).unwrap_or_default();
        let challenge = |text: String| Challenge {
            minor: is_minor(&text),
            text,
        };
        let thesis = markdown::plain(text("Thesis"));
        let agreements = statements(text("Agrees With"));
        let challenges: Vec<Challenge> = statements(text(CHALLENGES))
            .into_iter()
            .map(challenge)
            .collect();
        let sizes = [
            ("Thesis", sentences(&thesis), 1, "sentences"),
            (
                "Position",
                text("Position").split_whitespace().count(),
                POSITION_WORDS,
                "words",
            ),
            ("Agrees With", agreements.len(), BULLETS, "bullets"),
            (CHALLENGES, challenges.len(), BULLETS, "bullets"),
            (
                "Delta",
                sentences(text("Delta")),
                DELTA_SENTENCES,
                "sentences",
            ),
        ];
        let warnings = sizes
            .into_iter()
            .filter(|(_, size, limit, _)| size > limit)
            .map(|(name, size, limit, unit)| {
                format!("{name} has {size} {unit}; the template asks for at most {limit}")
            })
            .collect();
        Ok(Self {
            thesis,
            agreements,
            challenges,
            warnings,
        })
    }

    pub fn open(&self) -> u32 {
        self.challenges
            .iter()
            .filter(|challenge| !challenge.minor)
            .count() as u32
    }
}

/// The sections of a summary. `Consensus Summary` and `Final Plan` may stand above them.
pub fn read_summary(body: &str) -> Result<Sections, TemplateError> {
    let required = [&CONSENSUS[..], &PLAN].concat();
    let sections = Sections::read(
        body,
        &[&required[..], &["Consensus Summary", "Final Plan"]].concat(),
        None,
    );
    sections
        .missing(&required)
        .map_or(Ok(sections), |missing| Err(TemplateError(missing)))
}

fn is_minor(text: &str) -> bool {
    text.get(..6)
        .is_some_and(|start| start.eq_ignore_ascii_case("minor:"))
}

fn is_nothing(text: &str) -> bool {
    let word = text.trim_matches(['.', '!', '(', ')', ' ']);
    ["", "none", "n/a"]
        .iter()
        .any(|nothing| word.eq_ignore_ascii_case(nothing))
}

fn sentences(text: &str) -> usize {
    let words: Vec<&str> = text.split_whitespace().collect();
    let breaks = words.windows(2).filter(|pair| {
        pair[0].ends_with(['.', '!', '?']) && pair[1].starts_with(char::is_uppercase)
    });
    usize::from(!words.is_empty()) + breaks.count()
}

#[derive(PartialEq, Clone, Copy)]
enum Piece {
    Item,
    Heading,
    Prose,
    Quoted,
}

/// A section's statements: its bullets, or its subheadings, or else its prose as one.
fn statements(section: &str) -> Vec<String> {
    statements_as_typed(section)
        .into_iter()
        .map(|(plain, _)| plain)
        .collect()
}

/// Each statement as plain text, and a bullet also as it was typed.
pub fn statements_as_typed(section: &str) -> Vec<(String, Option<String>)> {
    let mut statements: Vec<(String, Option<String>)> = Vec::new();
    let mut loose = Vec::new();
    let mut under_heading = false;
    for (piece, text, typed) in pieces(section) {
        match (piece, statements.last_mut()) {
            // Text under a subheading belongs to it, unless that would hide it behind `minor:`.
            (Piece::Item | Piece::Prose | Piece::Quoted, Some((last, _))) if under_heading => {
                last.extend([" ", &text])
            }
            (Piece::Quoted, _) => loose.push(text),
            _ if is_nothing(&text) => under_heading = false,
            (Piece::Prose, _) if !is_minor(&text) => loose.push(text),
            _ => {
                under_heading = piece == Piece::Heading && !is_minor(&text);
                statements.push((text, typed));
            }
        }
    }
    if !statements.is_empty() {
        loose.retain(|text| !text.ends_with(':'));
    }
    if !loose.is_empty() && statements.iter().all(|(text, _)| is_minor(text)) {
        statements.push((loose.join(" "), None));
    }
    statements
}

/// The top-level blocks of a section as plain text, with a list taken item by item.
fn pieces(section: &str) -> Vec<(Piece, String, Option<String>)> {
    // A rule right under a line would make a heading of it, and `•` is no Markdown bullet.
    let mut after_minor = false;
    let tidy = |line: &str| {
        let (text, item) = (line.trim(), without_list_marker(line.trim()));
        // A new sentence under a minor bullet is not part of it, and `[x]: y` is no link definition.
        let gap = if after_minor && line.starts_with(char::is_uppercase) {
            "\n"
        } else {
            ""
        };
        after_minor = is_minor(item.trim_start_matches('*'));
        match text {
            _ if text.len() >= 3 && text.chars().all(|c| c == '-' || c == '=') => "\n".to_owned(),
            _ if text.starts_with('•') => format!("- {item}\n"),
            _ if item.starts_with('[') && item.contains("]:") => {
                format!("{}\n", line.replacen('[', "\\[", 1))
            }
            _ => [gap, line, "\n"].concat(),
        }
    };
    let section: String = section.lines().map(tidy).collect();
    let source = Source::new(&section);
    let mut pieces: Vec<(Piece, String, Option<String>)> = Vec::new();
    let (mut depth, mut in_list) = (0, false);
    for (event, range) in source.events().into_offset_iter() {
        if let Event::Start(tag) = &event {
            match (depth, tag) {
                (0, Tag::List(_)) => {}
                (0, Tag::Heading { .. }) => pieces.push((Piece::Heading, String::new(), None)),
                (0, Tag::Paragraph) => pieces.push((Piece::Prose, String::new(), None)),
                (0, _) => pieces.push((Piece::Quoted, String::new(), None)),
                (1, Tag::Item) => pieces.push((
                    Piece::Item,
                    String::new(),
                    Some(source.text()[range].to_owned()),
                )),
                _ => {}
            }
            in_list = matches!(tag, Tag::List(_)) && depth == 0 || in_list && depth > 0;
            depth += 1;
        } else if let Event::End(_) = event {
            depth -= 1;
        }
        if let Some((piece, text, _)) = pieces.last_mut() {
            // A bullet that only quotes a verdict gives none.
            if in_list
                && text.trim().is_empty()
                && matches!(event, Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)))
            {
                text.push('>');
            }
            // Each line of prose stands alone, so that `minor:` covers only its own.
            if *piece == Piece::Prose && event == Event::SoftBreak && is_minor(text.trim()) {
                pieces.push((Piece::Prose, String::new(), None));
            } else {
                markdown::push_plain(text, &event);
            }
        }
    }
    pieces
        .into_iter()
        .map(|(piece, text, typed)| (piece, markdown::one_line(&text), typed))
        .collect()
}
