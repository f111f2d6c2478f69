//! Round-by-round logs: `## Round N — Name`, with or without front matter.

use super::front_matter::FrontMatter;
use super::{Foreign, RENDERED, markers, seat_name};
use crate::error::{Error, Result};
use crate::protocol::block::attribute_value;
use crate::protocol::format::v1::template::deliberate::Argument;
use crate::protocol::markdown::{self, Source};
use crate::protocol::violation::quoted;
use crate::protocol::{Attr, Block, Format, Header, Kind, Mode, Rule, imported, limits, names};

const MOST_OPEN_FENCES: usize = 10;
const CONCLUSIONS: [&str; 5] = [
    "consensus summary",
    "final plan",
    "consensus report",
    "conclusion",
    "decision",
];

/// `None` if the text has no round and is no export of ours.
pub fn read(text: &str) -> Result<Option<Foreign>> {
    let (front, rest) = FrontMatter::split(text)?;
    let lines: Vec<&str> = rest.lines().collect();
    let mut log = Log {
        foreign: Foreign::default(),
        open: Block::bare(Kind::Brief, ""),
        round_level: 2,
        title: None,
    };
    let format = if exported_mode(&front).is_some() {
        front.get("debate_format")
    } else {
        None
    };
    let format = format
        .map_or(Some(Format::V1), Format::parse)
        .ok_or_else(|| Error::refused(Rule::Newer, "written by a newer debate, please upgrade"))?;
    log.foreign.header.format = format;
    // Our own exports wrap each body in its markers, so that it comes back exactly.
    let mut exact = if exported_mode(&front).is_some() {
        markers::pair_up(&lines, format)
    } else {
        Default::default()
    };
    let (mut index, mut loose_from) = (0, 0);
    while index < lines.len() {
        let rendered_end = (lines[index] == RENDERED[0])
            .then(|| lines[index..].iter().position(|line| *line == RENDERED[1]));
        let (block, end) = match (exact.remove(&index), rendered_end) {
            (Some((block, Some(closing))), _) => (
                Some(markers::fill(
                    block,
                    &lines[index + 1..closing],
                    Some(format),
                )?),
                closing,
            ),
            (_, Some(length)) => (
                None,
                length.map_or(lines.len() - 1, |length| index + length),
            ),
            _ => {
                index += 1;
                continue;
            }
        };
        // The last heading before a block only introduces it.
        let loose = &lines[loose_from..index];
        let introduced = loose
            .iter()
            .rposition(|line| !line.trim().is_empty())
            .filter(|&at| loose[at].starts_with("## "));
        log.read_loose(&loose[..introduced.unwrap_or(loose.len())]);
        log.start(Block::bare(Kind::Note, "").with(Attr::Kind, "text"));
        log.foreign.blocks.extend(block);
        (index, loose_from) = (end + 1, end + 1);
    }
    log.read_loose(&lines[loose_from..]);
    log.start(Block::bare(Kind::Note, ""));
    if exported_mode(&front).is_none()
        && !log
            .foreign
            .blocks
            .iter()
            .any(|block| block.kind == Kind::Post)
    {
        return Ok(None);
    }
    Ok(Some(log.finish(&front)))
}

/// Our own exports state their mode and their seats.
fn exported_mode(front: &FrontMatter) -> Option<Mode> {
    if front.all("participants").len() >= 2 {
        front.get("mode").and_then(Mode::parse)
    } else {
        None
    }
}

struct Log {
    foreign: Foreign,
    /// The block that loose lines go into.
    open: Block,
    round_level: usize,
    title: Option<String>,
}

impl Log {
    /// A code block that one turn left open ends at the next round, rather than swallow the rest.
    fn read_loose(&mut self, mut lines: &[&str]) {
        for fences in 0.. {
            // The heading at the end shows whether a code block is still open there.
            let text = format!("{}\n\n# end", lines.join("\n"));
            let source = Source::new(&text);
            let parsed = source.lines();
            let is_open =
                fences < MOST_OPEN_FENCES && parsed.last().is_some_and(|(_, quoted)| *quoted);
            let opening = parsed
                .iter()
                .rposition(|(line, quoted)| !quoted && !line.trim().is_empty())
                .map_or(0, |at| at + 1);
            let next = if is_open {
                (opening.max(1)..lines.len()).find(|&at| is_round(lines[at]))
            } else {
                None
            };
            let Some(next_round) = next else {
                return self.read_lines(lines, &parsed[..lines.len()]);
            };
            self.foreign.warnings.push(format!(
                "a code block is never closed, and is taken to end at {}",
                quoted(lines[next_round])
            ));
            self.read_lines(&lines[..next_round], &parsed[..next_round]);
            lines = &lines[next_round..];
        }
    }

    /// `parsed` holds each of `lines` as the parser saw it, and whether it is quoted.
    fn read_lines(&mut self, lines: &[&str], parsed: &[(&str, bool)]) {
        let last_round = parsed
            .iter()
            .rposition(|(line, quoted)| !quoted && is_round(line));
        for (index, (line, &(_, is_quoted))) in lines.iter().zip(parsed).enumerate() {
            let (level, text) = if is_quoted {
                Default::default()
            } else {
                heading(line).unwrap_or_default()
            };
            if let Some((name, label)) = speaker(&text) {
                self.round_level = level;
                let post = match name.eq_ignore_ascii_case(names::USER) {
                    true => Block::bare(Kind::Answer, "").with(Attr::From, names::USER),
                    false => Block::bare(Kind::Post, "").with(Attr::From, seat_name(&name)),
                };
                self.start(if label.is_empty() {
                    post
                } else {
                    post.with(Attr::Label, attribute_value(&label))
                });
                continue;
            } else if level == 1 && self.title.is_none() && self.open.kind == Kind::Brief {
                self.title = Some(
                    text.strip_prefix("Deliberation:")
                        .unwrap_or(&text)
                        .to_owned(),
                );
                continue;
            } else if !is_quoted && is_recovery(line) && self.open.kind != Kind::Decision {
                let finished = ends_with_rule(&self.open.body) || self.open.kind == Kind::Note;
                let note = Block::bare(Kind::Note, line.trim()).with(Attr::Kind, "recovery");
                if finished {
                    self.start(note);
                    continue;
                }
            } else if is_conclusion(&text)
                && level <= self.round_level
                && self.open.kind != Kind::Decision
                && last_round.is_none_or(|last| index > last)
            {
                self.start(Block::bare(Kind::Decision, ""));
            }
            self.open.body.extend(["\n", line]);
        }
    }

    /// Ends the open block, dropping the rule that separates it from the next.
    fn start(&mut self, next: Block) {
        let mut done = std::mem::replace(&mut self.open, next);
        let mut body = done.body.trim_end();
        if ends_with_rule(body) {
            body = body
                .rsplit_once('\n')
                .map_or("", |(text, _)| text.trim_end());
        }
        let first_word = body.len() - body.trim_start().len();
        done.body = body[body[..first_word].rfind('\n').map_or(0, |at| at + 1)..].to_owned();
        if done.kind == Kind::Post && done.body.is_empty() {
            self.foreign.warnings.push(format!(
                "an empty turn by {} is left out",
                done.author().unwrap_or_default()
            ));
        }
        self.foreign
            .blocks
            .extend((!done.body.is_empty()).then_some(done));
    }

    fn finish(self, front: &FrontMatter) -> Foreign {
        let Log {
            mut foreign, title, ..
        } = self;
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
        }
        let listed: Vec<(String, String)> = front
            .all("participants")
            .iter()
            .flat_map(|names| split_list(names))
            .map(split_label)
            .collect();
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
        for field in ["codex_thread_id", "project_context"] {
            front
                .get(field)
                .into_iter()
                .for_each(|value| set_extra(header, field, value));
        }
        front
            .get("status")
            .into_iter()
            .for_each(|status| set_extra(header, "imported_status", status));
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
            if block.author().is_none() {
                block.set(
                    if block.kind == Kind::Decision {
                        Attr::By
                    } else {
                        Attr::From
                    },
                    &header.initiator,
                );
            }
            if !header.created.is_empty() {
                block.set(Attr::Ts, &header.created);
            }
            if let Some(model) =
                header.extra(&format!("model.{}", block.author().unwrap_or_default()))
                && block.kind == Kind::Post
            {
                block.set(Attr::Model, attribute_value(model));
            }
        }
        choose_mode(&mut foreign, exported_mode(front));
        foreign
    }
}

/// A log is a `deliberate` debate if every post fits that template.
fn choose_mode(foreign: &mut Foreign, stated: Option<Mode>) {
    let posts = || {
        foreign
            .blocks
            .iter()
            .filter(|block| block.kind == Kind::Post)
    };
    let fits = posts().all(|post| Argument::read(&post.body).is_ok());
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
    foreign.header.rounds = mode.manner().default_rounds(false).max(rounds + 1);
}

fn set_extra(header: &mut Header, field: &str, value: &str) {
    if header.extra(field).is_none() {
        header.extra.push((
            field.to_owned(),
            markdown::one_line(value).replace('\0', ""),
        ));
    }
}

fn ends_with_rule(text: &str) -> bool {
    text.trim_end()
        .rsplit('\n')
        .next()
        .is_some_and(|line| ["---", "***", "___"].contains(&line.trim()))
}

pub(super) fn is_round(line: &str) -> bool {
    heading(line).is_some_and(|(_, text)| speaker(&text).is_some())
}

pub(super) fn may_start_other_block(line: &str) -> bool {
    is_recovery(line) || heading(line).is_some_and(|(_, text)| is_conclusion(&text))
}

fn is_recovery(line: &str) -> bool {
    line.trim_start().starts_with("[Recovery:")
}

fn is_conclusion(heading: &str) -> bool {
    CONCLUSIONS.contains(&heading.trim_end_matches(':').to_lowercase().as_str())
}

fn heading(line: &str) -> Option<(usize, String)> {
    let text = line.trim_start_matches(' ').trim_start_matches('#');
    let level = line.trim_start_matches(' ').len() - text.len();
    let is_heading = (1..=6).contains(&level) && text.starts_with(char::is_whitespace);
    is_heading.then(|| {
        (
            level,
            markdown::one_line(&text.trim().trim_end_matches(" #").replace("**", "")),
        )
    })
}

/// The name and the remark in `Round 2 — Codex (reply)`.
fn speaker(heading: &str) -> Option<(String, String)> {
    let rest = heading
        .get(..5)
        .filter(|word| word.eq_ignore_ascii_case("round"))
        .map(|_| heading[5..].trim_start())?;
    let unnumbered = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '/');
    let is_separator = |c: char| "-‐‑‒–—―−－:：|·".contains(c);
    if unnumbered.len() >= rest.len() {
        return None;
    }
    let named = unnumbered.trim_start().strip_prefix(is_separator)?;
    Some(split_label(named.trim_start_matches(is_separator))).filter(|(name, _)| !name.is_empty())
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
