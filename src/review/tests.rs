use std::collections::HashMap;

use super::citations::{CitedCode, Tracked};
use super::diff;
use crate::protocol::acts::{Check, Citation};

const DIFF: &str = "diff --git a/a b.py b/a b.py\nindex 1..2 100644\n--- a/a b.py\t\n+++ b/a b.py\t\n\
    @@ -1,0 +2,2 @@\n+first = 1\n++ b/sly\n@@ -3 +4,0 @@\n-gone()\n\
    diff --git \"a/t\\t\\303\\251\" \"b/t\\t\\303\\251\"\nnew file mode 100644\n@@ -0,0 +1 @@\n+new\n\\ No newline at end of file\n\
    diff --git a/old b/far/new\nsimilarity index 100%\nrename from old\nrename to far/new";

/// Where the quote is signed as found, and as what; or why it is not.
fn look_up(path: &str, line: Option<u32>, quote: &str) -> String {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let long = format!("x()\ny\nx()\n{}far()\nauth(\"{token}\")\n", "\n".repeat(20));
    let tracked = HashMap::from(
        [
            (
                "a b.py",
                "\u{feff}top\r\n\tif  ok:\r\ngone()\r\n\r\n    end\r\n",
            ),
            ("old", &long),
        ]
        .map(|(path, text)| (path.to_owned(), Tracked::of(path, text.as_bytes()))),
    );
    let diff = diff::parse(DIFF);
    let mut code = CitedCode::new(&diff, &tracked);
    let looked = code.look_up(&Citation {
        path: path.to_owned(),
        line,
        quote: Some(quote.to_owned()),
        check: None,
    });
    let signed = looked.citation;
    looked.why_not.unwrap_or_else(|| {
        assert_eq!(code.confirm(&signed).citation.check, Some(Check::Found));
        format!("{}:{}", signed.line.unwrap(), signed.quote.unwrap())
    })
}

#[test]
fn a_quote_is_found_in_the_file_as_the_diff_leaves_it() {
    for (path, line, quote, expected) in [
        ("a b.py", Some(1), "top", "1:top"),
        ("./a b.py", Some(9), "if ok", "4:\tif  ok:"),
        ("a b.py", Some(4), "ok:\nend", "4:\tif  ok:\n\n    end"),
        ("a b.py", Some(2), "+first = 1", "2:first = 1"),
        ("a b.py", None, "+ b/sly", "3:+ b/sly"),
        ("t\té", Some(0), "new", "1:new"),
        ("far/new", Some(4), "x()", "3:x()"),
        ("far/new", Some(14), "far()", "24:far()"),
        ("far/new", Some(25), "auth(", "25:auth(\"[redacted]\")"),
    ] {
        assert_eq!(look_up(path, line, quote), expected);
    }
}

#[test]
fn what_is_not_found_has_its_reason() {
    for (path, line, quote, reason) in [
        (
            "a b.py",
            Some(1),
            "top\nend",
            "nowhere in that file, which has 6 lines",
        ),
        ("far/new", Some(13), "far()", "at line 24, not 13"),
        (
            "far/new",
            Some(u32::MAX),
            "far()",
            "at line 24, not 4294967295",
        ),
        ("far/new", Some(2), "x()", "at lines 1, 3"),
        ("far/new", None, "x()", "at lines 1, 3"),
        ("old", Some(1), "x()", "renames that file"),
        ("far/../old", Some(1), "x()", "from the top of the project"),
        ("/old", Some(1), "x()", "from the top of the project"),
    ] {
        let told = look_up(path, line, quote);
        assert!(told.contains(reason), "{path} {quote}: {told}");
    }
}

#[test]
fn a_numbered_diff_has_the_lines_of_the_new_file() {
    let numbered = diff::numbered(DIFF);
    assert!(
        numbered.contains("   2 +first = 1\n   3 ++ b/sly\n@@ -3 +4,0 @@\n     -gone()\n"),
        "{numbered}"
    );
}
