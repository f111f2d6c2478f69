//! A change in the user's project, made fit to travel in a brief.

use std::collections::HashSet;
use std::path::Path;

use super::changed_files::{self, too_large};
use crate::error::{Code, Error, Hint, Notices, Remedy, Result};
use crate::moves::Secrets;
use crate::protocol::frozen::markdown::{inline, plain};
use crate::protocol::frozen::text::{cut, printable_line};
use crate::protocol::secrets;
use crate::protocol::source::{self, Base};
use crate::review::omissions::{self, Omission, Reason};
use crate::review::patch::FilePatch;
use crate::store::repo::changes::Changes;
use crate::store::repo::git::Git;
use crate::store::repo::range::CodeRange;
use crate::system::files;

/// A reviewer with no tools sees no other code.
const CONTEXT_LINES: usize = 10;
const TOLD_COMMITS: usize = 20;
const NAMED_FILES: usize = 5;

#[derive(Debug, Clone)]
pub struct CodeChange {
    /// For a debate that is given none.
    pub title: String,
    description: String,
    pub diff: String,
    /// False if all of it is left out, so that a seat would have nothing to read.
    pub shows_code: bool,
}

impl CodeChange {
    pub fn brief(&self, words: Option<&str>) -> String {
        let words = words
            .map(|words| format!("{words}\n\n## The change\n\n"))
            .unwrap_or_default();
        source::brief_with_diff(&format!("{words}{}", self.description), &self.diff)
    }

    pub fn omissions(&self) -> Vec<Omission> {
        omissions::in_diff(&self.diff)
    }

    pub fn require_code(&self) -> Result<()> {
        if self.shows_code {
            return Ok(());
        }
        let omitted = omissions::in_words(&self.omissions(), NAMED_FILES).join("; ");
        let why =
            format!("there is nothing to review, since all that changed is left out: {omitted}");
        Err(Error::refused(Code::EmptyDiff, why).terminal_hint(
            "`git add -N FILE` brings in an untracked file, and `linguist-generated=false` in the base commit's .gitattributes a generated one",
        ))
    }
}

pub struct ReadChange<'a> {
    pub directory: &'a Path,
    /// By default, the work tree against the default branch.
    pub range: Option<&'a str>,
    /// Git's pathspecs. With none, the whole project.
    pub paths: &'a [String],
    pub secrets: Secrets,
    /// Asks the user whether these untracked files belong to the change.
    pub includes_untracked: &'a dyn Fn(&[String]) -> Result<bool>,
}

impl ReadChange<'_> {
    pub fn run(&self, notices: &Notices) -> Result<(Base, CodeChange)> {
        let git = Git::around(self.directory)?;
        let top = git.path(&["--show-toplevel"])?;
        let range = CodeRange::resolve(&git, self.range)?;
        let mut paths: Vec<&str> = self.paths.iter().map(String::as_str).collect();
        if paths.is_empty() {
            paths.push(":/");
        }
        let mut changes = Changes::of(&git, &range)?;
        let mut untracked = changes.untracked(&paths)?;
        untracked.retain(|path| !files::receives_our_output(&top.join(path)));
        if !untracked.is_empty() && (self.includes_untracked)(&untracked)? {
            // A folder is listed only if it is a repository of its own, which no diff can show.
            let included: Vec<String> = untracked
                .extract_if(.., |path| !path.ends_with('/'))
                .collect();
            changes.bring_in(&Git::perhaps_around(&top), &included)?;
        }
        // An empty file holds no code to miss. `run | tee report.md` makes one.
        untracked.retain(|path| {
            !top.join(path)
                .symlink_metadata()
                .is_ok_and(|file| file.is_file() && file.len() == 0)
        });
        let files = changed_files::read(&top, &range, &changes, &paths)?;
        let outside = self.outside_paths(&changes, &paths)?;
        if files.is_empty()
            && untracked.is_empty()
            && (outside.is_empty() || !changes.base_has(&paths)?)
        {
            return Err(self.nothing_changed(&range));
        }
        let (shown, redacted) = self.shown(&files)?;
        let lines = [
            omissions::listed(Reason::Untracked, &untracked),
            omissions::listed(Reason::OutsidePaths, &outside),
            omissions::listed(Reason::Redacted, &redacted),
            shown,
        ];
        let change = CodeChange {
            title: format!("Review of {}", plain(&range.name)),
            description: self.description(&range, &range.subjects(&git, TOLD_COMMITS)),
            diff: lines.concat().join("\n"),
            shows_code: files.iter().any(|file| file.omitted.is_none()),
        };
        notices.tell(format!(
            "reviewing {}, since {}",
            plain(&range.name),
            range.base.describe()
        ));
        for omitted in omissions::in_words(&change.omissions(), NAMED_FILES) {
            notices.tell(format!("not shown to the seats: {omitted}"));
        }
        Ok((range.base, change))
    }

    /// The changed files that the user's paths leave out.
    fn outside_paths(&self, changes: &Changes, paths: &[&str]) -> Result<Vec<String>> {
        if self.paths.is_empty() {
            return Ok(Vec::new());
        }
        let within: HashSet<String> = changes.names(paths)?.into_iter().collect();
        let mut outside = changes.names(&[":/"])?;
        outside.retain(|path| !within.contains(path));
        Ok(outside)
    }

    fn nothing_changed(&self, range: &CodeRange) -> Error {
        let within = if self.paths.is_empty() {
            ""
        } else {
            ", in those paths"
        };
        let why = format!(
            "there is nothing to review in {}{within}: the diff is empty",
            plain(&range.name)
        );
        Error::refused(Code::EmptyDiff, why).hint(Remedy::DiffCommits)
    }

    /// Each file's part of the diff, and the files in which a value is redacted.
    fn shown(&self, files: &[FilePatch]) -> Result<(Vec<String>, Vec<String>)> {
        let (mut texts, mut redacted) = (Vec::new(), Vec::new());
        for file in files {
            let (text, is_redacted) = file.to_text(CONTEXT_LINES, self.secrets != Secrets::Allow);
            texts.push(text);
            if is_redacted {
                redacted.push(file.path().to_owned());
            }
        }
        let bytes = texts.iter().map(|text| text.len() + 1).sum::<usize>();
        if bytes > changed_files::LARGEST_DIFF {
            let mut sizes: Vec<_> = texts.iter().map(String::len).zip(files).collect();
            sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
            let sized = |(size, file): &(usize, &FilePatch)| {
                format!("{} ({} KiB)", file.path(), size.div_ceil(1024))
            };
            let largest: Vec<String> = sizes.iter().take(NAMED_FILES).map(sized).collect();
            return Err(
                too_large(&format!("{} KiB", bytes.div_ceil(1024))).hint(format!(
                    "the largest files are {}",
                    printable_line(&largest.join(", "))
                )),
            );
        }
        if let (Some(path), Secrets::Refuse) = (redacted.first(), self.secrets) {
            let path = printable_line(path);
            let why = format!(
                "the diff of {path} seems to hold a key or token, and this history is permanent and shared"
            );
            return Err(Error::refused(Code::Secret, why)
                .hint(Hint::RemoveSecret)
                .hint(Remedy::LeaveFileOut));
        }
        Ok((texts, redacted))
    }

    fn description(&self, range: &CodeRange, subjects: &[String]) -> String {
        let mut text = format!("Under review: {}.", range.name);
        if subjects.len() >= TOLD_COMMITS {
            text += " Its latest commits:\n";
        } else if !subjects.is_empty() {
            text += " Its commits:\n";
        }
        for subject in subjects {
            text += &format!("\n- {}", inline(&cut(&secrets::redact(subject), 200)));
        }
        if !self.paths.is_empty() {
            text += &format!("\n\n{}", source::narrowed_to(self.paths));
        }
        secrets::redact(&text).into_owned()
    }
}
