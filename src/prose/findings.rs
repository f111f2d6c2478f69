//! A critique with findings and replies, as the `discuss` template has it.

use super::line::Line;
use super::reading::{Reading, Situation};
use super::verdicts::{self, Said};
use super::words::{self, Rating};
use crate::protocol::acts::{Act, Wording};
use crate::protocol::format::v1::template::TemplateError;
use crate::protocol::format::v1::template::discuss::{self, Critique};
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::frozen::markdown::{Source, one_line};
use crate::protocol::frozen::sections::unfenced;
use crate::protocol::point::{Severity, Verdict};
use crate::protocol::rule_error::quoted;
use crate::protocol::{Block, limits};

pub fn read(
    context: &Situation,
    block: &Block,
    reading: &mut Reading,
) -> Result<(), TemplateError> {
    let mut page = Page {
        is_revisable: context.header.is_revisable(),
        ..Page::default()
    };
    for (line, is_quoted) in Source::new(unfenced(&block.body)).lines() {
        let line = Line::of(line, page.open != Open::Nothing);
        if !is_quoted && !line.is_item() {
            page.doubts.extend(verdicts::hedged(&line.text, context));
        }
        page.take(&line, is_quoted);
        if page.findings.len() > limits::POINTS_IN_A_MOVE {
            return Err(TemplateError(
                "it raises more than 1,000 points, which is the most that a move holds".into(),
            ));
        }
    }
    // Scripts rely on `post`, so a text is refused only if format 1 refuses it too.
    let in_format_1 = Critique::read(&block.body);
    let is_alone = !page.has_other_text
        && page.findings.is_empty()
        && page.said.iter().all(|said| said.verdict.closes());
    let concedes = page.has_nothing_further && is_alone;
    if page.findings.is_empty() && page.said.is_empty() && !concedes {
        page.unplaced.push(
            "it has no finding and no reply, and is not just `No further observations.`".into(),
        );
    }
    if !context.is_sealed {
        for id in verdicts::add(page.said, context, context.seat(block), reading) {
            page.unplaced
                .push(format!("it gives {id} two different verdicts"));
        }
    }
    if let (Some(why), Err(_)) = (page.unplaced.first(), &in_format_1) {
        return Err(TemplateError(why.clone()));
    }
    for fault in reading.drop_refused(context, block) {
        let seat = context.seat(block);
        let is_refused_there = |reply: &discuss::Rejoinder| {
            let is_fine = |mark: &Mark| reply.verdict != Verdict::Withdraw || mark.is_by(seat);
            Some(reply.to) == fault.point && !context.point_is(reply.to, is_fine)
        };
        if in_format_1.as_ref().map_or(true, |critique| {
            critique.replies.iter().any(is_refused_there)
        }) {
            return Err(TemplateError(fault.message));
        }
        reading.ignore(&fault);
    }
    reading
        .doubts
        .extend(page.unplaced.into_iter().chain(page.doubts));
    if page.stray_bullets > 0 {
        reading.doubts.push(format!(
            "{} bullet(s) are neither a finding nor a reply, and count as text",
            page.stray_bullets
        ));
    }
    if page.has_nothing_further && !concedes {
        reading.warnings.push(
            "`No further observations.` does not stand alone, so it agrees with nothing".into(),
        );
    }
    if concedes && !context.is_sealed {
        reading.concede(context, block);
    }
    for (severity, title) in page.findings {
        let title = if title.is_empty() {
            format!("(a {} finding with no words)", severity.word())
        } else {
            title
        };
        reading.acts.push(Act::Point(Wording {
            severity: Some(severity),
            title: Some(title),
            ..Wording::default()
        }));
    }
    reading
        .drop_refused(context, block)
        .first()
        .map_or(Ok(()), |fault| Err(TemplateError(fault.message.clone())))
}

/// The rated findings in any text, even one that is no valid turn.
pub(super) fn rated(text: &str) -> Vec<(Severity, String)> {
    let mut page = Page::default();
    for (line, is_quoted) in Source::new(unfenced(text)).lines() {
        page.take(&Line::of(line, page.open != Open::Nothing), is_quoted);
    }
    page.findings
}

/// What the next line may go on with.
#[derive(Clone, Copy, Default, PartialEq)]
enum Open {
    #[default]
    Nothing,
    Finding,
    /// A finding that is a heading: all under it is its text.
    Chapter,
    Reply,
}

#[derive(Default)]
struct Page {
    is_revisable: bool,
    findings: Vec<(Severity, String)>,
    said: Vec<Said>,
    open: Open,
    /// The rating that a heading gave to what follows it, and that heading's level.
    section: Option<(Rating, usize)>,
    /// The latest bullet or heading, while a `Severity:` line could still make a finding of it.
    unrated: Option<(String, bool)>,
    in_legend: bool,
    has_nothing_further: bool,
    has_other_text: bool,
    stray_bullets: usize,
    unplaced: Vec<String>,
    doubts: Vec<String>,
}

impl Page {
    fn take(&mut self, line: &Line, is_quoted: bool) {
        let is_blank = line.text.chars().all(|c| "-|: *_".contains(c));
        self.in_legend &= if is_blank {
            line.text.contains('|')
        } else {
            line.is_bullet || line.text.starts_with('|')
        };
        if is_blank {
            if self.open != Open::Chapter {
                self.open = Open::Nothing;
            }
        } else if is_quoted || self.in_legend {
            self.has_other_text = true;
        } else if !line.is_nested && line.bare().eq_ignore_ascii_case("no further observations") {
            self.has_nothing_further = true;
        } else if !line.is_bullet && words::introduces_a_legend(&line.text) {
            self.doubts.push(format!(
                "the list under {} is read as a legend, and raises nothing",
                quoted(&line.text)
            ));
            (self.in_legend, self.has_other_text, self.open) = (true, true, Open::Nothing);
        } else if let Some(rating) = line.heading_rating() {
            (self.section, self.open, self.unrated) =
                (Some((rating, line.level)), Open::Nothing, None);
        } else if let Some(said) = verdicts::read(&line.text, self.is_revisable)
            .filter(|said| !line.is_nested || !said.verdict.closes())
        {
            self.said.push(said);
            (self.open, self.unrated) = (Open::Reply, None);
        } else if let Some((rating, rest)) = Line::field_rating(&line.text) {
            self.rate(rating, rest, line);
        } else if let Some((rating, title)) = line.finding() {
            self.raise(rating, title, line);
        } else {
            self.unplaced.extend(line.unplaced());
            self.take_text(line);
        }
    }

    fn raise(&mut self, rating: Rating, title: String, line: &Line) {
        self.unrated = None;
        if words::says_none(&title) {
            self.open = Open::Nothing;
            return;
        }
        self.doubts.extend(rating.doubt);
        self.doubts.extend(words::doubt_about_none(&title));
        self.findings.push((rating.severity, title));
        self.open = if line.level > 0 {
            Open::Chapter
        } else {
            Open::Finding
        };
    }

    /// A `Severity:` line rates what stands above it, or else starts a finding.
    fn rate(&mut self, rating: Rating, rest: &str, line: &Line) {
        let is_part_of_finding =
            self.open == Open::Chapter || self.open == Open::Finding && !line.is_item();
        if let Some((severity, _)) = self.findings.last_mut()
            && is_part_of_finding
        {
            *severity = rating.severity.min(*severity);
            return;
        }
        let (above, was_bullet) = self.unrated.take().unwrap_or_default();
        self.stray_bullets -= usize::from(was_bullet);
        let is_chapter = !above.is_empty() && !was_bullet;
        self.raise(rating, one_line(&format!("{above} {rest}")), line);
        if is_chapter {
            self.open = Open::Chapter;
        }
    }

    fn take_text(&mut self, line: &Line) {
        let is_label = discuss::is_plain_label(&line.bare().to_lowercase());
        let leaves_section = line.level > 0
            && self
                .section
                .as_ref()
                .is_none_or(|(_, above)| line.level <= *above || *above == 0);
        if is_label || leaves_section {
            self.has_other_text |= !is_label;
            (self.section, self.open) = (None, Open::Nothing);
            self.unrated = (!is_label).then(|| (line.text.clone(), false));
            return;
        }
        let goes_on = match self.open {
            Open::Nothing => false,
            Open::Chapter => line.level == 0,
            Open::Finding | Open::Reply => line.level == 0 && !line.is_item(),
        };
        if goes_on {
            let earlier = match self.open {
                Open::Reply => self.said.last_mut().map(|said| &mut said.note),
                _ => self.findings.last_mut().map(|(_, title)| title),
            };
            earlier.into_iter().for_each(|words| {
                words.extend([if words.is_empty() { "" } else { " " }, &line.text])
            });
            self.has_other_text |= !line.is_nested || self.has_nothing_further;
        } else if let Some((rating, _)) = self.section.clone() {
            if !words::says_none(&line.text) {
                self.raise(rating, line.text.clone(), line);
            }
        } else {
            self.take_unrated(line);
        }
    }

    fn take_unrated(&mut self, line: &Line) {
        (self.has_other_text, self.open) = (true, Open::Nothing);
        if line.is_item() {
            self.stray_bullets += 1;
            self.unrated = Some((line.text.clone(), true));
        } else if let Some((words, _)) = &mut self.unrated {
            words.extend([" ", &line.text]);
        }
    }
}
