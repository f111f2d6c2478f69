//! A log's header: its title, seats and mode, and what its front matter says of the blocks.

use crate::import::front_matter::FrontMatter;
use crate::import::{Foreign, NOBODY, seat_name};
use crate::protocol::block::attribute_value;
use crate::protocol::format::v1::template::deliberate::Argument;
use crate::protocol::frozen::markdown;
use crate::protocol::{Attr, Block, Format, Header, Kind, Mode, imported, limits, source};

/// Our own exports state their mode and their seats.
pub fn exported_mode(front: &FrontMatter) -> Option<Mode> {
    // Another tool's log may happen to use the name of a mode that format 1 lacks.
    let is_typed = front.get("debate_format").is_some();
    let mode = Mode::parse(front.get("mode")?)?;
    let has_seats = front.all("participants").len() >= 2;
    (has_seats && (is_typed || mode.spec().is_in_format_1())).then_some(mode)
}

/// Each name in the front matter, with its model.
pub fn participants(front: &FrontMatter) -> Vec<(String, String)> {
    let names = front.all("participants").iter();
    names
        .flat_map(|names| split_list(names))
        .map(split_label)
        .collect()
}

/// `seats` are those that whoever imports has named.
pub fn fill(foreign: &mut Foreign, front: &FrontMatter, title: Option<String>, seats: &[String]) {
    let header = &mut foreign.header;
    let question = front
        .get("topic")
        .map(str::to_owned)
        .or(title)
        .unwrap_or_default();
    header.title = markdown::one_line(&question);
    if header.title.chars().count() > limits::TITLE_CHARS
        && foreign.blocks.iter().all(|block| block.kind != Kind::Brief)
    {
        foreign.blocks.insert(0, Block::bare(Kind::Brief, question));
        foreign.lines.insert(0, 1);
    }
    let listed = participants(front);
    let spoke = foreign
        .blocks
        .iter()
        .filter(|block| block.kind == Kind::Post)
        .filter_map(Block::author)
        .map(str::to_owned);
    let named = listed.iter().map(|(name, _)| seat_name(name));
    let is_export = exported_mode(front).is_some();
    let mut names: Vec<String> = if is_export {
        named.collect()
    } else {
        spoke.collect()
    };
    names.extend_from_slice(seats);
    if names.iter().all(|name| *name == names[0]) {
        names.extend(listed.iter().map(|(name, _)| seat_name(name)));
    }
    for name in names {
        if header.seat(&name).is_none() && header.participants.len() <= *limits::SEATS.end() {
            header.participants.push(name);
        }
    }
    header.initiator = header.participants.first().cloned().unwrap_or_default();
    let date = front
        .get("date")
        .and_then(|date| chrono::NaiveDate::parse_from_str(date.get(..10)?, "%Y-%m-%d").ok());
    header.created = date
        .map(|date| format!("{date}T00:00:00Z"))
        .unwrap_or_default();
    for (name, model) in listed.iter().filter(|(_, model)| !model.is_empty()) {
        set_extra(header, &format!("model.{}", seat_name(name)), model);
    }
    let mut carry = |field: &str, spelt: &str| {
        if let Some(value) = front.get(spelt) {
            set_extra(header, field, value);
        }
    };
    for field in ["codex_thread_id", "project_context"] {
        carry(field, field);
    }
    for field in source::FIELDS {
        carry(field, &format!("debate_{field}"));
    }
    carry("imported_status", "status");
    let in_progress = front
        .get("status")
        .is_some_and(|status| status.eq_ignore_ascii_case("in progress"));
    for block in foreign
        .blocks
        .iter_mut()
        .filter(|block| block.kind != Kind::Brief && block.attr(Attr::Ts).is_none())
    {
        if block.kind == Kind::Decision && in_progress {
            // An unfinished log's summary is a draft, not a conclusion.
            block.kind = Kind::Summary;
        }
        // The tool that lists its participants has the first speaker write all that is no round.
        if block.author().is_none() && !listed.is_empty() && !is_export {
            match block.kind {
                Kind::Decision => block.set(Attr::By, &header.initiator),
                _ => block.set(Attr::From, &header.initiator),
            }
        }
        if !header.created.is_empty() {
            block.set(Attr::Ts, &header.created);
        }
        if let Some(model) = header.extra(&format!("model.{}", block.author().unwrap_or_default()))
            && block.kind == Kind::Post
        {
            block.set(Attr::Model, attribute_value(model));
        }
    }
    if let Some(brief) = foreign.blocks.first_mut()
        && brief.kind == Kind::Brief
        && brief.author().is_none()
        && listed.is_empty()
    {
        // A brief with no author is shown as the first speaker's, who in a review did not write it.
        brief.set(Attr::From, NOBODY);
    }
    choose_mode(foreign, exported_mode(front));
}

/// A log is a `deliberate` debate if every post fits that template.
fn choose_mode(foreign: &mut Foreign, stated: Option<Mode>) {
    let is_post = |block: &&Block| block.kind == Kind::Post;
    let mut posts = foreign.blocks.iter().filter(is_post);
    let fits = posts.all(|post| Argument::read(&post.body).is_ok());
    let mode = stated.unwrap_or(if fits { Mode::Deliberate } else { Mode::Free });
    foreign.header.mode = mode;
    if !mode.is_structured() || foreign.header.participants.is_empty() {
        return;
    }
    let is_uncounted =
        |block: &&mut Block| block.kind == Kind::Post && block.attr(Attr::Open).is_none();
    if foreign.header.format == Format::V1 {
        for post in foreign.blocks.iter_mut().filter(is_uncounted) {
            if let (Mode::Deliberate, Ok(turn)) = (mode, Argument::read(&post.body)) {
                post.set(Attr::Open, turn.open());
            }
        }
    }
    let rounds = imported::replay(&foreign.header, &foreign.blocks, 0)
        .state
        .seats
        .iter()
        .map(|seat| seat.posts)
        .max()
        .unwrap_or(0);
    foreign.header.rounds = mode.spec().default_rounds(false).max(rounds + 1);
}

fn set_extra(header: &mut Header, field: &str, value: &str) {
    if header.extra(field).is_none() {
        header.extra.push((
            field.to_owned(),
            markdown::one_line(value).replace('\0', ""),
        ));
    }
}

fn split_label(text: &str) -> (String, String) {
    let (name, label) = text
        .split_once(['(', '（', '[', '【'])
        .unwrap_or((text, ""));
    (
        name.trim().trim_end_matches(':').to_owned(),
        label
            .trim()
            .trim_end_matches([')', '）', ']', '】'])
            .to_owned(),
    )
}

/// `Claude (Opus, high), Codex` is two names.
fn split_list(names: &str) -> Vec<&str> {
    let mut depth = 0;
    let splits_here = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    names.split(splits_here).collect()
}
