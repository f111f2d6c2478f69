//! A diff in git's form: which files it touches, and what it makes of their lines.

pub const FILE_START: &str = "diff --git ";
/// Stands in the place of a file's hunks, before the reason.
pub const LEFT_OUT: &str = "Left out: ";
/// The reason of a file for which git itself gave no hunks.
pub const BINARY_TO_GIT: &str = "binary to git";

#[derive(Debug, Default)]
pub struct FileDiff<'a> {
    /// `None` for a file that is added.
    pub old: Option<String>,
    /// `None` for a file that is deleted.
    pub new: Option<String>,
    /// The lines before the first hunk.
    pub head: Vec<&'a str>,
    pub hunks: Vec<Hunk<'a>>,
    /// Why its change is not shown, such as `a lock file`.
    pub left_out: Option<&'a str>,
    /// It is a symbolic link or a submodule afterwards.
    pub is_link: bool,
    pub is_submodule: bool,
}

#[derive(Debug)]
pub struct Hunk<'a> {
    pub heading: &'a str,
    /// How many lines come before it, in the old file and in the new.
    pub old_before: usize,
    pub new_before: usize,
    /// Each with its sign.
    pub lines: Vec<&'a str>,
}

/// A line of the new file that a forge shows in its diff, and so takes a comment on.
pub struct DiffLine {
    pub path: String,
    pub old_path: String,
    pub line: usize,
    /// `None` for a line that is added.
    pub old_line: Option<usize>,
}

/// A hunk whose lines know their numbers.
pub struct NumberedHunk<'a> {
    pub heading: &'a str,
    pub lines: Vec<NumberedLine<'a>>,
}

pub struct NumberedLine<'a> {
    /// A space, `+`, `-`, or `\` for git's remark on a missing line break.
    pub sign: char,
    /// Its number, from 1, in each version that has it.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: &'a str,
}

pub fn parse(diff: &str) -> Vec<FileDiff<'_>> {
    let mut files: Vec<FileDiff> = Vec::new();
    for line in diff.split_terminator('\n') {
        if line.starts_with(FILE_START) {
            files.push(FileDiff::default());
        }
        let Some(file) = files.last_mut() else {
            continue;
        };
        match (Hunk::starting_at(line), file.hunks.last_mut()) {
            (Some(hunk), _) => file.hunks.push(hunk),
            (None, Some(hunk)) => hunk.lines.push(line),
            (None, None) => file.take_head(line),
        }
    }
    files
}

impl<'a> Hunk<'a> {
    fn numbered(&self) -> NumberedHunk<'a> {
        let (mut old, mut new) = (self.old_before + 1.., self.new_before + 1..);
        let numbered = |line: &&'a str| {
            let mut characters = line.chars();
            let sign = characters.next().unwrap_or(' ');
            NumberedLine {
                sign,
                old: if matches!(sign, '+' | '\\') {
                    None
                } else {
                    old.next()
                },
                new: if matches!(sign, '-' | '\\') {
                    None
                } else {
                    new.next()
                },
                text: characters.as_str(),
            }
        };
        NumberedHunk {
            heading: self.heading,
            lines: self.lines.iter().map(numbered).collect(),
        }
    }

    /// Its lines without their signs, but for those that have this sign.
    fn without(&self, sign: char) -> impl Iterator<Item = &'a str> {
        let kept = self
            .lines
            .iter()
            .filter(move |line| !line.starts_with([sign, '\\']));
        kept.map(|line| line.get(1..).unwrap_or_default())
    }

    fn starting_at(heading: &'a str) -> Option<Self> {
        let (old, rest) = heading.strip_prefix("@@ -")?.split_once(" +")?;
        let before = |range: &str| {
            let (start, length) = range.split_once(',').unwrap_or((range, "1"));
            let start = start.parse::<u32>().ok()? as usize;
            // An empty range names the line before it.
            start.checked_sub(usize::from(length != "0"))
        };
        Some(Self {
            heading,
            old_before: before(old)?,
            new_before: before(rest.split_once(" @@")?.0)?,
            lines: Vec::new(),
        })
    }
}

impl<'a> FileDiff<'a> {
    fn take_head(&mut self, line: &'a str) {
        self.head.push(line);
        if let Some(names) = line.strip_prefix(FILE_START) {
            // The two are the same but for their prefixes, unless `rename` lines follow.
            let first = unquoted(&names[..names.floor_char_boundary(names.len() / 2)]);
            self.old = first.strip_prefix("a/").map(str::to_owned);
            self.new = self.old.clone();
        } else if let Some(name) = line.strip_prefix("rename from ") {
            self.old = Some(unquoted(name));
        } else if let Some(name) = line.strip_prefix("rename to ") {
            self.new = Some(unquoted(name));
        } else if line.starts_with("new file mode ") {
            self.old = None;
        } else if line.starts_with("deleted file mode ") {
            self.new = None;
        } else if line.starts_with("Binary files ") {
            self.left_out = Some(BINARY_TO_GIT);
        } else if let Some(why) = line.strip_prefix(LEFT_OUT) {
            self.left_out = Some(why);
        }
        let gives_new_mode = ["index ", "new mode ", "new file mode "]
            .iter()
            .any(|start| line.starts_with(start));
        self.is_submodule |= gives_new_mode && line.ends_with(" 160000");
        self.is_link |= self.is_submodule || gives_new_mode && line.ends_with(" 120000");
    }

    /// Its path after the change, or the one that it had.
    pub fn path(&self) -> &str {
        self.new
            .as_ref()
            .or(self.old.as_ref())
            .map_or("", |path| path)
    }

    /// How many lines have this sign.
    pub fn count(&self, sign: char) -> usize {
        let lines = self.hunks.iter().flat_map(|hunk| &hunk.lines);
        lines.filter(|line| line.starts_with(sign)).count()
    }

    /// The places in the old file, from 0, of the lines that the change removes.
    pub fn removed_lines(&self) -> std::collections::HashSet<usize> {
        let mut removed = std::collections::HashSet::new();
        for hunk in &self.hunks {
            let old_lines = hunk
                .lines
                .iter()
                .filter(|line| !line.starts_with(['+', '\\']));
            let numbered = old_lines.zip(hunk.old_before..);
            removed.extend(
                numbered
                    .filter(|(line, _)| line.starts_with('-'))
                    .map(|(_, place)| place),
            );
        }
        removed
    }

    /// `None` unless that line of the new file is added, or within three lines of a change, as on a forge.
    pub fn near_a_change(&self, line: usize) -> Option<DiffLine> {
        const CONTEXT: usize = 3;
        let path = self.new.clone()?;
        let hunk = self.hunks.iter().rfind(|hunk| hunk.new_before < line)?;
        let mut rows = hunk.numbered().lines;
        rows.retain(|row| row.sign != '\\');
        let at = rows.iter().position(|row| row.new == Some(line))?;
        let around = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
        around
            .iter()
            .any(|row| matches!(row.sign, '+' | '-'))
            .then(|| DiffLine {
                old_path: self.old.clone().unwrap_or(path.clone()),
                path,
                line,
                old_line: rows[at].old,
            })
    }

    /// The start of the id that the file had in the base.
    pub fn old_blob(&self) -> Option<&'a str> {
        let ids = self
            .head
            .iter()
            .find_map(|line| line.strip_prefix("index "))?;
        Some(ids.split_once("..")?.0)
    }

    /// The lines of the old file that the hunks show, each with its place from 0.
    pub fn old_lines(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.hunks
            .iter()
            .flat_map(|hunk| (hunk.old_before..).zip(hunk.without('+')))
    }

    /// The same for the new file.
    pub fn new_lines(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.hunks
            .iter()
            .flat_map(|hunk| (hunk.new_before..).zip(hunk.without('-')))
    }

    pub fn numbered_hunks(&self) -> Vec<NumberedHunk<'a>> {
        self.hunks.iter().map(Hunk::numbered).collect()
    }

    /// The file's lines after the change, where `added` makes a line of a text. `None` if the hunks do not fit the old ones.
    pub fn apply<T: Copy>(&self, old: &[T], added: impl Fn(&'a str) -> T) -> Option<Vec<T>> {
        let (mut new, mut used) = (Vec::with_capacity(old.len()), 0);
        for hunk in &self.hunks {
            new.extend(old.get(used..hunk.old_before)?);
            used = hunk.old_before;
            for line in &hunk.lines {
                match line.as_bytes().first() {
                    Some(b'+') => new.push(added(&line[1..])),
                    Some(b'-') => used += 1,
                    Some(b'\\') => {}
                    // The commit's own line, since the diff's may be redacted, or false.
                    _ => {
                        new.push(*old.get(used)?);
                        used += 1;
                    }
                }
            }
        }
        new.extend(old.get(used..)?);
        Some(new)
    }
}

/// Hunks for a reader who must cite them: each line that the new file has comes after its number there.
pub fn hunks_to_text(hunks: &[NumberedHunk]) -> String {
    let mut text = String::new();
    for hunk in hunks {
        text.extend([hunk.heading, "\n"]);
        for line in &hunk.lines {
            let number = line.new.map(|new| new.to_string()).unwrap_or_default();
            text += &format!("{number:>4} {}{}\n", line.sign, line.text);
        }
    }
    text
}

/// The diff for a reader who must cite it.
pub fn numbered(diff: &str) -> String {
    let mut text = String::new();
    for file in parse(diff) {
        let is_told = |line: &&&str| {
            !["index ", "--- ", "+++ "]
                .iter()
                .any(|start| line.starts_with(start))
        };
        text.extend(
            file.head
                .iter()
                .filter(is_told)
                .flat_map(|line| [*line, "\n"]),
        );
        text += &hunks_to_text(&file.numbered_hunks());
    }
    text.pop();
    text
}

/// A path as git prints it, which is in C's quotes if it has an unusual character.
fn unquoted(name: &str) -> String {
    let Some(inner) = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return name.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), inner.bytes());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.extend(rest.next().map(|escaped| match escaped {
            b'0'..=b'3' => {
                let digits = rest.by_ref().take(2);
                digits.fold(escaped & 7, |value, digit| value << 3 | digit & 7)
            }
            _ => match b"abtnvfr".iter().position(|letter| *letter == escaped) {
                Some(place) => 7 + place as u8,
                None => escaped,
            },
        }));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
