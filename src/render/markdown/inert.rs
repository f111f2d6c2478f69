//! Other people's words for a comment on a forge, where Markdown can notify a person, link an issue or run a command.
//!
//! Code stays code, in which a forge looks for none of that. All else is made literal text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::protocol::frozen::markdown::{fenced_as, one_line};
use crate::protocol::frozen::text::printable;

/// It shows as nothing, and parts a sign from the name or number after it.
const BREAK: char = '\u{200b}';

pub fn line(words: &str) -> String {
    let words = printable(&one_line(words)).into_owned();
    // A fence cannot open in the middle of a line, and then its end would open one.
    let mut spans = code_in(&words);
    spans.retain(|(_, code)| !code.contains('\n'));
    around_code(&words, spans)
}

/// It must start at the start of a line, outside any list or quote.
pub fn paragraphs(words: &str) -> String {
    let words = printable(words);
    around_code(&words, code_in(&words))
}

fn around_code(words: &str, pieces: Vec<(Range<usize>, String)>) -> String {
    let (mut inert, mut done) = (String::new(), 0);
    for (range, code) in pieces {
        push_literal(&mut inert, &words[done..range.start.max(done)]);
        inert += &code;
        done = range.end;
    }
    push_literal(&mut inert, &words[done..]);
    inert.trim().to_owned()
}

/// Each code span on one line, and each block written anew so that it is closed.
fn code_in(words: &str) -> Vec<(Range<usize>, String)> {
    let (mut found, mut block) = (Vec::new(), None);
    for (event, range) in Parser::new(words).into_offset_iter() {
        match (event, &mut block) {
            (Event::Code(_), _) => found.push((range.clone(), words[range].replace('\n', " "))),
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                block = Some((language, String::new()))
            }
            (Event::Text(text), Some((_, code))) => *code += &text,
            (Event::End(TagEnd::CodeBlock), _) => {
                found.extend(block.take().map(|(language, code)| {
                    (range, format!("\n\n{}\n\n", self::code(&language, &code)))
                }));
            }
            _ => {}
        }
    }
    found
}

/// A block of code that no forge draws, or offers to commit.
pub fn code(language: &str, code: &str) -> String {
    const ACTIVE: [&str; 9] = [
        "suggestion",
        "mermaid",
        "math",
        "geojson",
        "topojson",
        "stl",
        "plantuml",
        "kroki",
        "glql",
    ];
    let language = language.to_lowercase();
    let is_plain = !language.is_empty()
        && language.chars().all(|c| c.is_ascii_alphanumeric())
        && !ACTIVE.contains(&language.as_str());
    // GitLab runs a line such as `/merge`, and has not always known where a block ends.
    let is_a_command = |line: &str| {
        line.strip_prefix('/').is_some_and(|rest| {
            rest.split(' ').next().is_some_and(|word| {
                !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            })
        })
    };
    let code = printable(code);
    let lines: Vec<String> = code
        .lines()
        .map(|line| {
            if is_a_command(line) {
                format!(" {line}")
            } else {
                line.to_owned()
            }
        })
        .collect();
    fenced_as(if is_plain { &language } else { "text" }, &lines.join("\n"))
}

fn push_literal(inert: &mut String, text: &str) {
    for (at, c) in text.char_indices() {
        let starts_a_line = inert.is_empty() || inert.ends_with('\n');
        if starts_a_line && (c == ' ' || c == '\t') {
            continue;
        }
        if "\\`*_[]<>#|~$&!".contains(c) || starts_a_line && "/=-:".contains(c) {
            inert.push('\\');
        }
        inert.push(c);
        let (so_far, next) = text.split_at(at + c.len_utf8());
        let ends_with = |end: &str| {
            so_far.len() >= end.len()
                && so_far.as_bytes()[so_far.len() - end.len()..]
                    .eq_ignore_ascii_case(end.as_bytes())
        };
        let starts_a_link = match c {
            '@' | '#' | '!' | '&' | '%' | '$' | '~' => {
                next.starts_with(|c: char| !c.is_whitespace())
            }
            '-' => ends_with("gh-") || ends_with("gl-"),
            ':' => next.starts_with("//"),
            '.' => ends_with("www."),
            _ => false,
        };
        if starts_a_link {
            inert.push(BREAK);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_opens_no_block() {
        assert_eq!(line("``` a\nb"), "\\`\\`\\` a b");
        assert_eq!(line("~~~ a").replace(BREAK, ""), "\\~\\~\\~ a");
    }

    #[test]
    fn words_do_nothing_and_code_stays_code() {
        for (words, expected) in [
            (
                "Ask @ann about #12, !3 or GH-4.",
                "Ask @·ann about \\#·12, \\!·3 or GH-·4.",
            ),
            (
                "See https://x.invalid/o/r/issues/1",
                "See https:·//x.invalid/o/r/issues/1",
            ),
            (
                "![a](b) <img src=x> &#64;ann",
                "\\!·\\[a\\](b) \\<img src=x\\> \\&·\\#·64;ann",
            ),
            ("So.\n  /merge", "So.\n\\/merge"),
            (
                "Use `@cache` on __init__",
                "Use `@cache` on \\_\\_init\\_\\_",
            ),
            (
                "```suggestion\n@a #1\n/close",
                "```text\n@a #1\n /close\n```",
            ),
            (
                "It starts with ` X` or ``a\n`b``",
                "It starts with ` X` or ``a `b``",
            ),
            ("`open @ann", "\\`open @·ann"),
        ] {
            assert_eq!(paragraphs(words).replace(BREAK, "·"), expected);
        }
    }
}
