//! A change in the user's project, made fit to travel in a brief.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::error::{Code, Error, Hint, Notices, Result};
use crate::evidence::diff::{self, FileDiff};
use crate::evidence::generated;
use crate::evidence::lookup::Tracked;
use crate::moves::Secrets;
use crate::protocol::markdown::{inline, plain};
use crate::protocol::source::{self, Base};
use crate::protocol::text::{cut, printable_line};
use crate::protocol::{Rule, secrets};
use crate::store::repo::changes;
use crate::store::repo::git::Git;
use crate::store::repo::range::CodeRange;
use crate::store::repo::tracked::{self, Fetching};

/// About 70,000 tokens, which every hosted model can read.
const LARGEST_DIFF: usize = 256 << 10;
const TOLD_COMMITS: usize = 20;
const NAMED_FILES: usize = 5;

#[derive(Debug, Clone)]
pub struct CodeChange {
    /// For a debate that is given none.
    pub title: String,
    description: String,
    pub diff: String,
}

impl CodeChange {
    pub fn brief(&self, words: Option<&str>) -> String {
        let words = words
            .map(|words| format!("{words}\n\n## The change\n\n"))
            .unwrap_or_default();
        source::brief_with_diff(&format!("{words}{}", self.description), &self.diff)
    }
}

pub struct ReadChange<'a> {
    pub directory: &'a Path,
    /// By default, the work tree against the default branch.
    pub range: Option<&'a str>,
    /// Git's pathspecs. With none, the whole project.
    pub paths: &'a [String],
    pub secrets: Secrets,
}

impl ReadChange<'_> {
    pub fn run(&self, notices: &Notices) -> Result<(Base, CodeChange)> {
        let git = Git::around(self.directory)?;
        let range = CodeRange::resolve(&git, self.range)?;
        let mut paths: Vec<&str> = self.paths.iter().map(String::as_str).collect();
        if paths.is_empty() {
            paths.push(":/");
        }
        let whole = changes::diff(&git, &range, &paths)?.ok_or_else(|| too_large("over 32 MiB"))?;
        if range.end.is_none() {
            tell_of_untracked(&changes::untracked(&git, &paths)?, notices);
        }
        let mut files = diff::parse(&whole);
        leave_out_generated(&git, &range.base, &mut files)?;
        self.require_something(&range, &files)?;
        let diff = self.joined(&files, notices)?;
        tell_of_left_out(&files, notices);
        let description = self.description(&range, &range.subjects(&git, TOLD_COMMITS));
        let change = CodeChange {
            title: format!("Review of {}", plain(&range.name)),
            description: secrets::redact(&description).into_owned(),
            diff,
        };
        Ok((range.base, change))
    }

    fn require_something(&self, range: &CodeRange, files: &[FileDiff]) -> Result<()> {
        if files.iter().any(|file| file.left_out.is_none()) {
            return Ok(());
        }
        let within = if self.paths.is_empty() {
            ""
        } else {
            ", in those paths"
        };
        let empty = |why: String| {
            let name = plain(&range.name);
            Error::refused(
                Code::EmptyDiff,
                format!("there is nothing to review in {name}{within}: {why}"),
            )
        };
        if files.is_empty() {
            return Err(empty("the diff is empty".to_owned())
                .flag_hint("`--diff A..B` takes commits, and `--diff 'HEAD^!'` the last one"));
        }
        let names = some_of(files.iter().map(|file| file.path().to_owned()));
        Err(empty(format!(
            "only binary, lock or generated files change ({names})"
        ))
        .hint("`linguist-generated=false` in .gitattributes has a text file included, unless an attribute there makes it binary"))
    }

    fn joined(&self, files: &[FileDiff], notices: &Notices) -> Result<String> {
        let mut texts: Vec<String> = files.iter().map(FileDiff::to_text).collect();
        let bytes = texts.iter().map(|text| text.len() + 1).sum::<usize>();
        if bytes > LARGEST_DIFF {
            let mut sizes: Vec<_> = texts.iter().map(String::len).zip(files).collect();
            sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
            let sized = |(size, file): &(usize, &FileDiff)| {
                format!("{} ({} KiB)", file.path(), size.div_ceil(1024))
            };
            return Err(
                too_large(&format!("{} KiB", bytes.div_ceil(1024))).hint(format!(
                    "the largest files are {}",
                    some_of(sizes.iter().map(sized))
                )),
            );
        }
        for (file, text) in files.iter().zip(&mut texts) {
            let redacted = file.to_redacted_text();
            let path = printable_line(file.path());
            match self.secrets {
                _ if redacted == *text => {}
                Secrets::Allow => {}
                Secrets::Redact => {
                    notices.tell(format!("a key or token in the diff of {path} was redacted"));
                    *text = redacted;
                }
                Secrets::Refuse => {
                    let message = format!(
                        "the diff of {path} seems to hold a key or token, and this history is permanent and shared"
                    );
                    return Err(Error::refused(Code::Secret, message)
                        .hint(Hint::RemoveSecret)
                        .flag_hint("`--diff-path ':!FILE'` leaves a file out"));
                }
            }
        }
        Ok(texts.join("\n"))
    }

    fn description(&self, range: &CodeRange, subjects: &[String]) -> String {
        let mut text = format!("Under review: {}.", range.name);
        if !subjects.is_empty() {
            text += if subjects.len() < TOLD_COMMITS {
                " Its commits:\n"
            } else {
                " Its latest commits:\n"
            };
        }
        let bullet =
            |subject: &String| format!("\n- {}", inline(&cut(&secrets::redact(subject), 200)));
        text.extend(subjects.iter().map(bullet));
        if !self.paths.is_empty() {
            text += &format!("\n\n{}", source::narrowed_to(self.paths));
        }
        text
    }
}

fn leave_out_generated(git: &Git, base: &Base, files: &mut [FileDiff]) -> Result<()> {
    let paths: Vec<&str> = files.iter().map(FileDiff::path).collect();
    let attributes = changes::attribute(git, "linguist-generated", &paths)?;
    let old_paths: BTreeSet<&str> = files
        .iter()
        .filter_map(|file| file.old.as_deref())
        .collect();
    let old_files = match base {
        Base::Commit(commit) => {
            tracked::read(git, commit, &old_paths, Fetching::Never)?.unwrap_or_default()
        }
        Base::Empty => HashMap::new(),
    };
    let changes_attributes = (files.iter()).any(|file| file.path().ends_with(".gitattributes"));
    for file in files.iter_mut().filter(|file| !file.hunks.is_empty()) {
        // An old file is judged as it was, so that a change cannot hide itself by adding a mark.
        let lines: Box<dyn Iterator<Item = &str>> =
            match file.old.as_ref().map(|path| old_files.get(path)) {
                None => Box::new(file.hunks[0].lines.iter().copied()),
                Some(Some(Tracked::Text(text))) => Box::new(text.lines()),
                Some(_) => Box::new(std::iter::empty()),
            };
        let attribute = match attributes.get(file.path()).map_or("", String::as_str) {
            "set" | "true" if changes_attributes && file.old.is_some() => "",
            attribute => attribute,
        };
        file.left_out = generated::kind_of(file.path(), attribute, lines);
    }
    Ok(())
}

fn tell_of_left_out(files: &[FileDiff], notices: &Notices) {
    let left_out = files.iter().filter(|file| file.left_out.is_some());
    let paths: Vec<String> = left_out.map(|file| file.path().to_owned()).collect();
    if !paths.is_empty() {
        notices.tell(format!(
            "binary, lock and generated files are not reviewed: {}",
            some_of(paths.into_iter())
        ));
    }
}

fn tell_of_untracked(paths: &[String], notices: &Notices) {
    if !paths.is_empty() {
        notices.tell(format!(
            "git does not track {}, so the diff leaves that out; `git add -N` brings a file in",
            some_of(paths.iter().cloned())
        ));
    }
}

fn too_large(size: &str) -> Error {
    let limit = LARGEST_DIFF >> 10;
    Error::refused(Rule::Limit, format!("the diff is {size}, and the limit is {limit} KiB"))
        .flag_hint("review it in parts: `--diff-path PATH` takes only that file or folder, and `--diff-path ':!PATH'` all but that")
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(NAMED_FILES);
    let mut text = names.take(NAMED_FILES).collect::<Vec<_>>().join(", ");
    if more > 0 {
        text += &format!(" and {more} more");
    }
    printable_line(&text).into_owned()
}
