use pulldown_cmark::{Options, Parser, html};

use super::compare::difference;
use crate::protocol::frozen::markdown::one_line;

const FRONT: &str = r#"---
title: "T"
status: accepted
decision-makers: ["a", "b"]
consulted: []
debate-id: "1"
---
"#;

const BODY: &str = r#"
# T

Use *a* [queue](https://example.com/x), not cron, at \$5 or 6\$ and `rm a`.

Keep &lt;b> and <ann@example.com>.

### Rejected

- Do not:
  - drop it
- \[x\] done

0. days
1. weeks

> \[!NOTE\]
> They said so.

| | yes | no |
|-|-|-|
| cron | x | |

```
if a:
    b
```
"#;

fn signed() -> String {
    format!("{FRONT}{BODY}")
}

#[track_caller]
fn edited(edits: &[(&str, &str)]) -> Option<String> {
    let mut text = signed();
    for (old, new) in edits {
        assert!(text.contains(old), "{old}");
        text = text.replacen(old, new, 1);
    }
    difference(&text, &signed())
}

#[test]
fn layout_may_change_piece_by_piece_and_all_at_once() {
    let edits = [
        ("title: \"T\"", "title: T"),
        (
            "status: accepted",
            "status: superseded\ntags: [x]\nby: {a: b}",
        ),
        ("[\"a\", \"b\"]", "\n  - a\n  - 'b'"),
        ("# T\n", "T\n=\n"),
        ("*a* ", "_a_\n"),
        (", not cron", ",   not  \ncron"),
        ("(https://example.com/x)", "[q]"),
        (
            "### Rejected",
            "[q]: https://example.com/x\n### Rejected ###",
        ),
        ("&lt;b>", "\\<b\\>"),
        (
            "<ann@example.com>",
            "[ann@example.com](mailto:ann@example.com)",
        ),
        (
            "- Do not:\n  - drop it\n- ",
            "* Do not:\n\n    + drop it\n\n* ",
        ),
        ("1. weeks", "0. weeks"),
        ("|-|-|-|", "| :--- | --- | --- |"),
        ("```\nif a:\n    b\n```", "    if a:  \n        b"),
    ];
    let (link, definition) = (edits[6], edits[7]);
    for edit in edits
        .into_iter()
        .filter(|edit| ![link, definition].contains(edit))
    {
        assert_eq!(edited(&[edit]), None, "{edit:?}");
    }
    assert_eq!(edited(&edits), None);
}

#[test]
fn the_page_may_not() {
    for (old, new, says) in [
        ("not cron", "or cron", "or cron"),
        ("not cron", "~~not~~ cron", "it reads"),
        ("not cron", "<!-- not --> cron", "it reads"),
        ("not cron", "[](<not>) cron", "it reads"),
        ("*a*", "**a**", "+ Use **a**"),
        ("*a* ", "*a*", "+ Use *a*["),
        (".com/x)", ".co \"m/x\")", ".co \"m/x"),
        ("[queue]", "![queue]", "![queue]"),
        ("`rm a`", "rm a", "it reads"),
        ("&lt;b>", "<b>", "it reads"),
        (
            "<ann@example.com>",
            "[ann@example.com](ann@example.com)",
            "(ann@example.com)",
        ),
        (
            "### Rejected",
            "##### Rejected",
            "- ### Rejected\n  + ##### Rejected",
        ),
        ("### Rejected", "Rejected", "+ Rejected"),
        ("### Rejected", "***\n### Rejected", "+ ***"),
        ("\n\nKeep", "\nKeep", "it reads"),
        ("  - drop", "- drop", "+ - drop"),
        ("0. days\n1. weeks", "+ days\n+ weeks", "+ + days"),
        ("0. days", "9. days", "+ 9. days"),
        ("| x | |", "| | x |", "+ | cron | | x |"),
        ("    b", "b", "it reads"),
        ("```\nif", "```mermaid\nif", "mermaid"),
        (
            "\n```\nif",
            "\nDrop the table.\n\n```\nif",
            "Drop the table",
        ),
        ("not cron", "not\u{1680}cron", "it reads"),
        ("not cron", "not\u{2028}cron", "line 11"),
        // Only a forge shows these differently.
        ("\\$5 or 6\\$", "$5 or 6$", "it reads"),
        ("\\[x\\]", "[x]", "[x]"),
        ("\\[!NOTE\\]", "[!NOTE]", "[!NOTE]"),
        // Only the file shows these.
        ("| x | |", "| x | | but never |", "but never"),
        (
            "### Rejected",
            "[//]: # (Use cron)\n### Rejected",
            "Use cron",
        ),
    ] {
        let said = edited(&[(old, new)]).unwrap_or_default();
        assert!(said.contains(says), "{new}: {said}");
    }
    let as_footnote = [
        ("(https://example.com/x)", "[^1]"),
        (
            "### Rejected",
            "[^1]: https://example.com/x\n\n### Rejected",
        ),
    ];
    assert!(edited(&as_footnote).is_some());
}

#[test]
fn nor_may_the_front_matter() {
    for (old, new, says) in [
        ("---\n", "\n---\n", "first line"),
        ("---\n", " ---\n", "first line"),
        ("---\n", "---\u{a0}\n", "first line"),
        ("\n---\n", "\n...\n", "must end"),
        ("\n---\n", "\n--- x\n---\n", "must end"),
        ("status", "# Use cron\nstatus", "# Use cron"),
        ("accepted", "|\n  <!--", "<!--"),
        ("accepted", "accepted # <div hidden>", "<div hidden>"),
        ("accepted", "|\n  ```", "```"),
        ("accepted", "|\n\n  [x]: y", "[x]: y"),
        ("title: \"T\"", "title: U", "`title`"),
        ("title:", "Title:", "`title`"),
        ("title: \"T\"", "title: {T: ~}", "`title`"),
        ("\"b\"]", "[\"b\"]]", "`decision-makers`"),
        ("\"a\", \"b\"]", "&x a, b, *x]", "an alias"),
        ("\"b\"]", "!!binary b]", "a tag"),
        ("consulted: []", "consulted: [cto]", "`consulted`"),
        ("\"a\", \"b\"]", "a]\ndecision-makers: [b]", "twice"),
        (
            "status",
            "Decision_Makers: [cto]\nstatus",
            "Decision_Makers",
        ),
        ("status", "c\u{43e}nsulted: [cto]\nstatus", "taken for"),
        ("status", "debate-approved: cto\nstatus", "taken for"),
        ("consulted: []", "<<: {consulted: [cto]}", "taken for"),
    ] {
        let said = edited(&[(old, new)]).unwrap_or_default();
        assert!(said.contains(says), "{new}: {said}");
    }
}

#[test]
fn what_was_signed_may_stay_however_odd() {
    let odd = signed().replace("\"T\"", "\"<b> ![x](y)\"") + "\n[unused]: there\n";
    assert_eq!(difference(&odd.replace("*a*", "_a_"), &odd), None);
}

#[test]
fn a_marker_too_deep_to_parse_is_not_taken_for_an_escaped_one() {
    let deep = |marker: &str| format!("{FRONT}{}{marker} x\n", "> ".repeat(32));
    assert!(difference(&deep("-"), &deep("\\-")).is_some());
}

#[test]
fn the_limit_is_exact() {
    let most = signed().len() * 2 + (256 << 10);
    let padded = |bytes: usize| signed() + &"\n".repeat(bytes - signed().len());
    assert_eq!(difference(&padded(most), &signed()), None);
    let said = difference(&padded(most + 1), &signed());
    assert!(said.unwrap().contains("the limit"));
}

/// The parser's own HTML, without what is layout.
fn as_html(markdown: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut page = String::new();
    html::push_html(&mut page, Parser::new_ext(markdown, options));
    for layout in ["<p>", "</p>", "<br />"] {
        page = page.replace(layout, " ");
    }
    for side in ["left", "right", "center"] {
        page = page.replace(&format!(" style=\"text-align: {side}\""), "");
    }
    one_line(&page).replace("> ", ">").replace(" <", "<")
}

#[test]
fn no_random_edit_that_changes_the_html_passes() {
    const SIGNS: [&str; 24] = [
        " ", "\n", "\n\n", "    ", "#", "*", "_", "`", "~~", "\\", "<", ">", "[", "]", "(", ")",
        "!", "\"", "|", "- ", "1. ", ":", "<!--", "[](<x>)",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let (page, mut passed) = (as_html(BODY), 0);
    for _ in 0..10_000 {
        let mut body = BODY.to_owned();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..body.len());
            let sign = if random.u8(..4) == 0 {
                ""
            } else {
                SIGNS[random.usize(..SIGNS.len())]
            };
            body.replace_range(at..at + random.usize(..2), sign);
        }
        if difference(&format!("{FRONT}{body}"), &signed()).is_none() {
            assert_eq!(as_html(&body), page, "{body}");
            passed += 1;
        }
    }
    assert!(passed > 100, "only {passed} edits were layout");
}
