//! Splits a reply at its labels, whatever their heading level, emphasis, case or punctuation.

use super::markdown::Source;

#[derive(Debug, Default)]
pub struct Sections {
    /// What came before the first label.
    pub preamble: String,
    found: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Heading,
    Bold,
    Bullet,
    Plain,
}

impl Sections {
    /// `guarded` is the section where points are made: only an unmistakable label ends it.
    pub fn read(body: &str, labels: &[&'static str], guarded: Option<&'static str>) -> Self {
        let source = Source::new(unfenced(body));
        let mut sections = Self::default();
        let mut current: Option<(usize, Style)> = None;
        for (line, is_quoted) in source.lines() {
            let candidate = if is_quoted { None } else { undecorated(line) };
            let label = candidate.and_then(|(style, text)| {
                labels
                    .iter()
                    .find_map(|name| Some((*name, (style, after_name(text, style, name)?))))
            });
            let label = label.filter(|(name, (style, _))| {
                let Some((index, current_style)) = current else {
                    return true;
                };
                let in_guarded = guarded == Some(sections.found[index].0);
                let doubtful =
                    *style != current_style && matches!(style, Style::Bullet | Style::Plain);
                let repeated = sections.get(name).is_some();
                guarded == Some(name) || !(in_guarded && (doubtful || repeated))
            });
            // `Challenges (continued)` and the like lead back into the guarded section.
            let resumed = guarded.filter(|name| !is_quoted && sections.get(name).is_some());
            let resumed = if line.starts_with('#') && label.is_none() {
                resumed
            } else {
                None
            };
            let resumed = resumed.and_then(|name| {
                Some((
                    name,
                    (
                        Style::Heading,
                        strip_words(line.trim_start_matches(['#', '*', ' ']), name)?,
                    ),
                ))
            });
            let label = label.or(resumed);
            let mut content = line;
            if let Some((name, (style, rest))) = label {
                let index = sections
                    .found
                    .iter()
                    .position(|(known, _)| *known == name)
                    .unwrap_or_else(|| {
                        sections.found.push((name, String::new()));
                        sections.found.len() - 1
                    });
                sections.found[index].1.push('\n');
                (current, content) = (Some((index, style)), rest);
            }
            let text = current.map_or(&mut sections.preamble, |(index, _)| {
                &mut sections.found[index].1
            });
            text.extend([content, "\n"]);
        }
        sections
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.found
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, text)| text.trim_matches('\n'))
    }

    /// The labels among `required` that the reply lacks, as a phrase.
    pub fn missing(&self, required: &[&str]) -> Option<String> {
        let missing: Vec<&str> = required
            .iter()
            .copied()
            .filter(|name| self.get(name).is_none())
            .collect();
        let plural = if missing.len() == 1 { "" } else { "s" };
        (!missing.is_empty())
            .then(|| format!("it lacks the section{plural} {}", missing.join(", ")))
    }
}

/// The text after `name`, if the line is that label.
pub fn after_label<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    undecorated(line.trim_start()).and_then(|(style, text)| after_name(text, style, name))
}

/// The line from where a label would start, and the markup that came before that.
fn undecorated(line: &str) -> Option<(Style, &str)> {
    let text = line.trim_start_matches(' ');
    if line.len() - text.len() > 3 {
        return None;
    }
    let unhashed = text.trim_start_matches('#').trim_start();
    let unlisted = without_list_marker(unhashed);
    let bare = unlisted.trim_start_matches(['*', '_']);
    let style = match () {
        _ if text.starts_with('#') => Style::Heading,
        _ if unlisted.len() < unhashed.len() => Style::Bullet,
        _ if bare.len() < unlisted.len() => Style::Bold,
        _ => Style::Plain,
    };
    Some((style, without_list_marker(bare)))
}

fn after_name<'a>(text: &'a str, style: Style, name: &str) -> Option<&'a str> {
    let mut rest = strip_words(text, name)?;
    let mut has_colon = false;
    loop {
        rest = rest.trim_start_matches([' ', '\t']);
        // Emphasis that touches a word opens the content; otherwise it closes the label.
        let unemphasised = rest.trim_start_matches(['*', '_']);
        if unemphasised.len() < rest.len()
            && !(has_colon && unemphasised.starts_with(char::is_alphanumeric))
        {
            rest = unemphasised;
        } else if let Some(after) = rest.strip_prefix([':', '：'])
            && !has_colon
        {
            (rest, has_colon) = (after, true);
        } else if let Some(after) = without_echoed_limit(rest) {
            rest = after;
        } else {
            break;
        }
    }
    let rest = if style == Style::Heading {
        rest.trim_end_matches(['#', ' '])
    } else {
        rest
    };
    let after_dash = if matches!(style, Style::Heading | Style::Bold) {
        rest.strip_prefix(['—', '–', '-'])
    } else {
        None
    };
    match after_dash {
        Some(content) if !has_colon => Some(content.trim_start()),
        _ => (has_colon || rest.trim().is_empty()).then_some(rest),
    }
}

/// Strips `words` in any case, with any spacing and either kind of apostrophe.
fn strip_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let mut rest = text;
    for wanted in words.chars().filter(|&c| c != ' ') {
        let same = |c: char| c.eq_ignore_ascii_case(&wanted) || (c, wanted) == ('’', '\'');
        rest = rest
            .trim_start_matches([' ', '\u{a0}'])
            .strip_prefix(same)?;
    }
    (!rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// Strips a limit such as `(≤120 words)` or `- max 3 bullets`.
fn without_echoed_limit(text: &str) -> Option<&str> {
    const UNITS: [&str; 6] = ["word", "bullet", "sentence", "point", "item", "optional"];
    const FILLERS: [&str; 12] = [
        "max", "maximum", "at", "most", "up", "to", "one", "two", "three", "or", "fewer", "less",
    ];
    let (echo, rest) = match text.strip_prefix(['(', '[', '（']) {
        Some(inside) => inside.split_once([')', ']', '）'])?,
        None => (text, ""),
    };
    let echo = echo.get(..echo.len().min(80))?.to_lowercase();
    let words: Vec<&str> = echo
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let is_limit_word =
        |word: &&str| FILLERS.contains(word) || UNITS.contains(&word.trim_end_matches('s'));
    let is_limit = if words.is_empty() {
        echo.contains(['≤', '<'])
    } else {
        words.iter().all(is_limit_word)
    };
    (is_limit && echo.len() < 80).then_some(rest)
}

/// Strips one `-`, `*`, `+`, `•`, `1.` or `1)` and the space after it.
pub fn without_list_marker(text: &str) -> &str {
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let marker = if unnumbered.len() < text.len() {
        unnumbered.strip_prefix(['.', ')'])
    } else {
        text.strip_prefix(['-', '*', '+', '•'])
    };
    marker
        .filter(|rest| rest.starts_with([' ', '\t']))
        .map_or(text, str::trim_start)
}

/// The reply without the one fence that a model put around all of it.
pub fn unfenced(body: &str) -> &str {
    let inner = || {
        let (first, rest) = body.trim().split_once('\n')?;
        let (inner, last) = rest.rsplit_once('\n')?;
        let language = first.trim_start_matches(['`', '~']);
        let fence = &first[..first.len() - language.len()];
        let is_prose =
            ["", "markdown", "md", "text"].contains(&language.trim().to_lowercase().as_str());
        // A bare fence inside would have closed this one: then the reply merely starts with a code block.
        let closes_early = inner
            .lines()
            .find(|line| line.starts_with(fence))
            .is_some_and(|line| line.trim() == fence);
        (fence.len() >= 3 && is_prose && last.trim() == fence && !closes_early).then_some(inner)
    };
    inner().unwrap_or(body)
}
