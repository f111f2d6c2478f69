//! Syntax highlighting, as spans with classes.
//!
//! The grammars are regular expressions, and some code makes them very slow. So a thread of its own does the work, and
//! a page waits for it only so long. What the thread finishes is remembered, for that page's next load.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// After this, the thread starts no more of a page's passages.
const WORKING_TIME: Duration = Duration::from_secs(10);
/// The rest of a passage that takes longer stays plain for good, so that it holds up no other twice.
const PASSAGE_TIME: Duration = Duration::from_secs(3);
/// Time is checked only between lines, so a longer one stays plain.
const LONGEST_LINE: usize = 1_000;
const REMEMBERED_BYTES: usize = 32 << 20;

/// The class of each scope that starts so. The first that fits counts.
const CLASSES: [(&str, Option<&str>); 19] = [
    ("comment", Some("c")),
    ("string", Some("s")),
    ("markup.raw", Some("s")),
    ("constant", Some("n")),
    ("variable.language", Some("n")),
    ("support.constant", Some("n")),
    ("keyword.operator.word", Some("k")),
    ("keyword.operator", None),
    ("keyword", Some("k")),
    ("storage", Some("k")),
    ("entity.name.function", Some("f")),
    ("variable.function", Some("f")),
    ("support.function", Some("f")),
    ("entity", Some("t")),
    ("support", Some("t")),
    ("markup.heading", Some("t")),
    ("meta.mapping.key", Some("t")),
    ("meta.interpolation", None),
    ("meta.template.expression", None),
];

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static SCOPES: LazyLock<Vec<(Scope, Option<&str>)>> = LazyLock::new(|| {
    let scope = |(name, class)| (Scope::new(name).expect("it has few parts"), class);
    CLASSES.map(scope).into()
});
static REMEMBERED: LazyLock<Mutex<Remembered>> = LazyLock::new(Mutex::default);
/// Pages take turns, so that two loads of one page do its work once.
static WORKER: Mutex<()> = Mutex::new(());

/// Lines of one file that follow each other.
pub struct CodePassage {
    pub path: String,
    /// Each line ends with a line break.
    pub text: String,
}

/// The HTML of each line of a passage. It lacks those that took too long, and all if the language is unknown.
pub type Highlighted = Arc<[String]>;
type Key = [u8; 32];

#[derive(Default)]
struct Remembered {
    passages: HashMap<Key, Highlighted>,
    bytes: usize,
}

/// Works in the order given. A passage that was not done within `patience` gives `None`.
pub fn highlight(passages: Vec<CodePassage>, patience: Duration) -> Vec<Option<Highlighted>> {
    let keys: Vec<Key> = passages.iter().map(CodePassage::key).collect();
    let mut missing: Vec<(Key, CodePassage)> = keys.iter().copied().zip(passages).collect();
    missing.retain(|(key, _)| !remembered().passages.contains_key(key));
    if !missing.is_empty() {
        let (working, ended) = mpsc::channel::<()>();
        let deadline = Instant::now() + WORKING_TIME;
        // If no thread starts, or it panics, the channel closes too, and the code stays plain.
        let _ = std::thread::Builder::new().spawn(move || {
            work(missing, deadline);
            drop(working);
        });
        let _ = ended.recv_timeout(patience);
    }
    let remembered = remembered();
    let found = |key| remembered.passages.get(key).cloned();
    keys.iter().map(found).collect()
}

fn remembered() -> MutexGuard<'static, Remembered> {
    REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn work(passages: Vec<(Key, CodePassage)>, deadline: Instant) {
    let _turn = WORKER.lock().unwrap_or_else(PoisonError::into_inner);
    if remembered().bytes > REMEMBERED_BYTES {
        *remembered() = Remembered::default();
    }
    for (key, passage) in passages {
        if Instant::now() > deadline {
            return;
        }
        if remembered().passages.contains_key(&key) {
            continue;
        }
        let lines = passage.to_html(Instant::now() + PASSAGE_TIME);
        let size = |line: &String| size_of::<String>() + line.len();
        let mut remembered = remembered();
        remembered.bytes += size_of::<Key>() + lines.iter().map(size).sum::<usize>();
        remembered.passages.insert(key, lines.into());
    }
}

impl CodePassage {
    fn key(&self) -> Key {
        let digest = Sha256::new().chain_update(&self.path).chain_update([0]);
        digest.chain_update(&self.text).finalize().into()
    }

    fn grammar(&self) -> Option<&'static SyntaxReference> {
        let name = self.path.rsplit('/').next()?;
        // A passage may start in the middle of a file, and the usual grammar waits for `<?php`.
        if name.ends_with(".php") && !self.text.contains("<?") {
            return GRAMMARS.find_syntax_by_name("PHP Source");
        }
        GRAMMARS
            .find_syntax_by_extension(name)
            .or_else(|| GRAMMARS.find_syntax_by_extension(name.rsplit_once('.')?.1))
            .or_else(|| {
                let first = self.text.lines().next()?;
                let is_shebang = first.starts_with("#!") && first.len() <= LONGEST_LINE;
                is_shebang.then(|| GRAMMARS.find_syntax_by_first_line(first))?
            })
    }

    fn to_html(&self, deadline: Instant) -> Vec<String> {
        let Some(grammar) = self.grammar() else {
            return Vec::new();
        };
        let start = || (ParseState::new(grammar), ScopeStack::new());
        let (mut parser, mut scopes) = start();
        let mut lines = Vec::new();
        for line in self.text.split_inclusive('\n') {
            if Instant::now() > deadline {
                break;
            }
            lines.push(spans(line, &mut parser, &mut scopes).unwrap_or_else(|| {
                (parser, scopes) = start();
                escaped(line.trim_end_matches('\n'))
            }));
        }
        lines
    }
}

/// `None` if the line is too long, or the grammar fails on it.
fn spans(line: &str, parser: &mut ParseState, scopes: &mut ScopeStack) -> Option<String> {
    if line.len() > LONGEST_LINE {
        return None;
    }
    let steps = parser.parse_line(line, &GRAMMARS).ok()?;
    let (mut html, mut open) = (String::new(), None);
    for (range, step) in ScopeRangeIterator::new(&steps, line) {
        scopes.apply(step).ok()?;
        let text = line.get(range)?.trim_end_matches('\n');
        let class = class_of(scopes);
        // A space has no colour, so it needs no span of its own.
        if class != open && !text.trim().is_empty() {
            if open.is_some() {
                html += "</span>";
            }
            if let Some(class) = class {
                html.extend(["<span class=\"", class, "\">"]);
            }
            open = class;
        }
        html += &escaped(text);
    }
    if open.is_some() {
        html += "</span>";
    }
    Some(html)
}

/// That of the innermost scope that `CLASSES` names.
fn class_of(scopes: &ScopeStack) -> Option<&'static str> {
    let named = |scope: &Scope| SCOPES.iter().find(|(start, _)| start.is_prefix_of(*scope));
    scopes.as_slice().iter().rev().find_map(named)?.1
}

/// Code as the content of an element.
pub fn escaped(code: &str) -> String {
    let mut html = String::with_capacity(code.len());
    for character in code.chars() {
        match character {
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            '>' => html += "&gt;",
            other => html.push(other),
        }
    }
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(path: &str, text: &str) -> Vec<String> {
        let (path, text) = (path.to_owned(), text.to_owned());
        let deadline = Instant::now() + Duration::from_secs(600);
        CodePassage { path, text }.to_html(deadline)
    }

    #[test]
    fn each_line_closes_its_spans_and_keeps_its_text() {
        assert_eq!(
            html("a.rs", "/* <b>\n& */ 1\n"),
            [
                "<span class=\"c\">/* &lt;b&gt;</span>",
                "<span class=\"c\">&amp; */ </span><span class=\"n\">1</span>"
            ]
        );
    }

    #[test]
    fn a_language_is_known_by_a_name_an_ending_or_a_shebang() {
        for (path, text) in [
            ("x/Dockerfile", "FROM a\n"),
            ("a.b.ts", "let a = 1\n"),
            ("a.php", "return 1;\n"),
            ("run", "#!/bin/sh\n"),
        ] {
            assert!(html(path, text)[0].contains("<span"), "{path}");
        }
        assert!(html("a.unknown", "let a = 1\n").is_empty());
    }

    #[test]
    fn a_long_line_stays_plain_and_a_deadline_ends_the_work() {
        let lines = html("a.js", &format!("{}\n1\n", "<".repeat(LONGEST_LINE)));
        assert_eq!(lines[0], "&lt;".repeat(LONGEST_LINE));
        assert!(lines[1].contains("<span"));
        let (path, text) = ("a.js".to_owned(), "1\n".to_owned());
        let past = Instant::now() - Duration::from_millis(1);
        assert!(CodePassage { path, text }.to_html(past).is_empty());
    }
}
