//! From git's patch of whole files to the hunks that the seats read.
//!
//! Git is asked for every line of each changed file, because a secret can be recognised only in the whole of it: ten
//! lines from the middle of a private key look like any other base64.

use std::time::Duration;

use similar::TextDiff;

use super::diff::{self, FILE_START, LEFT_OUT};
use super::lines;
use super::omissions::Reason;
use crate::protocol::secrets;

const NO_NEWLINE: &str = "\\ No newline at end of file";
const LONGEST_HEADING: usize = 80;
const DIFF_TIME: Duration = Duration::from_secs(2);

/// One changed file, with all its lines.
#[derive(Debug, Default)]
pub struct FilePatch {
    /// `None` for a file that is added.
    pub old_path: Option<String>,
    /// `None` for a file that is deleted.
    pub new_path: Option<String>,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// Git gave no lines. It may be right, or the change may have fooled it.
    pub is_binary_to_git: bool,
    /// Why none of its lines is shown.
    pub omitted: Option<Reason>,
    head: Vec<String>,
    /// A space, `-` or `+` for each line.
    signs: Vec<u8>,
}

/// One line of a patch, with how many lines of each version come before it.
struct Row {
    sign: u8,
    old: usize,
    new: usize,
}

pub fn parse(patch: &[u8]) -> Vec<FilePatch> {
    let mut files: Vec<FilePatch> = Vec::new();
    let mut is_in_hunk = false;
    for line in patch.split_inclusive(|byte| *byte == b'\n') {
        if line.starts_with(FILE_START.as_bytes()) {
            files.push(FilePatch::default());
            is_in_hunk = false;
        }
        let Some(file) = files.last_mut() else {
            continue;
        };
        if line.starts_with(b"@@ ") {
            is_in_hunk = true;
        } else if is_in_hunk {
            file.take_line(line[0], &line[1..]);
        } else if line.starts_with(b"Binary files ") {
            file.is_binary_to_git = true;
        } else {
            file.head
                .push(lines::as_text(line).trim_end_matches('\n').to_owned());
        }
    }
    for file in &mut files {
        let head = file.head.join("\n");
        let named = diff::parse(&head).remove(0);
        // Git gives no mode for a submodule whose commit is the same, and whose files were edited.
        let is_edited_submodule =
            !head.contains("\nindex ") && file.new.starts_with(b"Subproject commit ");
        if named.is_submodule && named.new.is_some() || is_edited_submodule {
            file.omitted = Some(Reason::Submodule);
        }
        (file.old_path, file.new_path) = (named.old, named.new);
    }
    files
}

impl FilePatch {
    /// Its path after the change, or the one that it had.
    pub fn path(&self) -> &str {
        self.paths().last().unwrap_or_default()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.old_path
            .iter()
            .chain(&self.new_path)
            .map(String::as_str)
    }

    fn take_line(&mut self, sign: u8, content: &[u8]) {
        let is_end_mark = sign == b'\\';
        let sign = if is_end_mark {
            self.signs.last().copied().unwrap_or(b' ')
        } else {
            sign
        };
        for (version, other_sign) in [(&mut self.old, b'+'), (&mut self.new, b'-')] {
            if sign != other_sign && is_end_mark {
                version.pop();
            } else if sign != other_sign {
                version.extend(content);
            }
        }
        if !is_end_mark {
            self.signs.push(sign);
        }
    }

    /// Its part of the diff, with `context` lines around each change, and whether a value in that was redacted.
    pub fn to_text(&self, context: usize, redacts: bool) -> (String, bool) {
        let mut text = self.head.join("\n");
        if let Some(reason) = self.omitted {
            return (format!("{text}\n{LEFT_OUT}{}", reason.words()), false);
        }
        let [old_crlf, new_crlf] = [&self.old, &self.new].map(|bytes| crlf_share(bytes));
        if old_crlf != new_crlf && !self.old.is_empty() && !self.new.is_empty() {
            // The lines are shown without their endings, so such a change would look like none.
            text += &format!("\nline endings change from {old_crlf} to {new_crlf}");
        }
        let whole = [&self.old, &self.new].map(|bytes| lines::as_text(bytes));
        let rows = self.rows(&whole[0], &whole[1]);
        let redacted = whole.each_ref().map(|text| match redacts {
            true => secrets::redact(text),
            false => text.as_ref().into(),
        });
        let [old, new, shown_old, shown_new] = [&whole[0], &whole[1], &redacted[0], &redacted[1]]
            .map(|text| text.split_inclusive('\n').collect::<Vec<&str>>());
        let mut is_redacted = false;
        for hunk in hunks(&rows, context) {
            text += &heading(hunk, &shown_old);
            for row in hunk {
                // A line that stays may be part of a secret in only one of the two versions.
                let is_from_old =
                    row.sign == b'-' || row.sign == b' ' && shown_old[row.old] != old[row.old];
                let (line, real) = match is_from_old {
                    true => (shown_old[row.old], old[row.old]),
                    false => (shown_new[row.new], new[row.new]),
                };
                is_redacted |= line != real;
                text.extend(['\n', char::from(row.sign)]);
                match line.strip_suffix('\n') {
                    Some(line) => text += line,
                    None => text.extend([line, "\n", NO_NEWLINE]),
                }
            }
        }
        (text, is_redacted)
    }

    fn rows(&self, old_text: &str, new_text: &str) -> Vec<Row> {
        // Git splits UTF-16 in the middle of its characters, so such a file is compared again as text.
        let signs = if lines::utf_16(&self.old)
            .or(lines::utf_16(&self.new))
            .is_some()
        {
            let compared = TextDiff::configure()
                .timeout(DIFF_TIME)
                .diff_lines(old_text, new_text);
            let signs = compared
                .iter_all_changes()
                .map(|change| change.tag().to_string());
            signs.collect::<String>().into_bytes()
        } else {
            self.signs.clone()
        };
        let (mut old, mut new) = (0, 0);
        let row = |sign| {
            let row = Row { sign, old, new };
            old += usize::from(sign != b'+');
            new += usize::from(sign != b'-');
            row
        };
        signs.into_iter().map(row).collect()
    }
}

fn crlf_share(bytes: &[u8]) -> &'static str {
    let lines = bytes.iter().filter(|byte| **byte == b'\n').count();
    match bytes.windows(2).filter(|pair| pair == b"\r\n").count() {
        0 => "LF",
        crlf if crlf == lines => "CRLF",
        _ => "a mix of LF and CRLF",
    }
}

fn hunks(rows: &[Row], context: usize) -> Vec<&[Row]> {
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| row.sign != b' ') {
        let (start, end) = (at.saturating_sub(context), rows.len().min(at + 1 + context));
        match spans.last_mut() {
            Some(span) if start <= span.end => span.end = end,
            _ => spans.push(start..end),
        }
    }
    spans.into_iter().map(|span| &rows[span]).collect()
}

/// As in git, it ends with the nearest line above that starts in the first column, which tends to name the function.
fn heading(hunk: &[Row], old_lines: &[&str]) -> String {
    let range = |before: usize, other_sign: u8| match hunk
        .iter()
        .filter(|row| row.sign != other_sign)
        .count()
    {
        0 => format!("{before},0"),
        1 => format!("{}", before + 1),
        length => format!("{},{length}", before + 1),
    };
    let starts_a_definition =
        |line: &&&str| line.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c));
    let above = old_lines[..hunk[0].old].iter().rfind(starts_a_definition);
    let above = above.map_or("", |line| {
        &line[..line.floor_char_boundary(LONGEST_HEADING)]
    });
    let (old, new) = (range(hunk[0].old, b'+'), range(hunk[0].new, b'-'));
    format!("\n@@ -{old} +{new} @@ {above}")
        .trim_end()
        .to_owned()
}
