//! A change in the user's project, made fit to travel in a brief.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::base_settings;
use super::changed_files::{self, LARGEST_DIFF, too_large};
use crate::error::{Code, Error, Hint, Notices, Remedy, Result};
use crate::forge::{self, Pull};
use crate::moves::Secrets;
use crate::protocol::frozen::markdown::{inline, plain};
use crate::protocol::frozen::text::{cut, printable_line};
use crate::protocol::secrets;
use crate::protocol::source::{self, Base, DESCRIPTION, HEADING, Identity};
use crate::review::authors_words;
use crate::review::omissions::{self, Omission, Reason};
use crate::review::patch::FilePatch;
use crate::review::pathspecs;
use crate::store::projects;
use crate::store::repo::changes::Changes;
use crate::store::repo::git::Git;
use crate::store::repo::range::CodeRange;

/// The lines of context, and how large the diff may be with them. A reviewer with no tools sees no other code, so it
/// gets the first that fits.
const CONTEXTS: [(usize, usize); 4] = [
    (10, 256 << 10),
    (3, 512 << 10),
    (1, LARGEST_DIFF),
    (0, LARGEST_DIFF),
];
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
    pub identity: Identity,
    /// The user's pathspecs, from the top of the project.
    pub paths: Vec<String>,
    /// The top of the work tree.
    pub top: PathBuf,
}

/// `paths` as git takes them, where none means the whole project.
pub fn or_everything(paths: &[String]) -> Vec<&str> {
    match paths {
        [] => vec![":/"],
        _ => paths.iter().map(String::as_str).collect(),
    }
}

/// Whether `commit` has exactly the change from `base` whose digest is `content`.
pub fn is_all_in(git: &Git, base: &Base, commit: &str, paths: &[String], content: &str) -> bool {
    let committed = Changes::of(git, base, Some(commit))
        .and_then(|changes| changes.digest(&or_everything(paths)));
    committed.is_ok_and(|committed| committed == content)
}

/// Whether an untracked file may hold code. An empty one has none to miss, and `run | tee report.md` makes one.
pub fn may_hold_code(store_dir: &Path, file: &Path) -> bool {
    let is_empty = || {
        file.symlink_metadata()
            .is_ok_and(|file| file.is_file() && file.len() == 0)
    };
    !projects::is_own_output(store_dir, file) && !is_empty()
}

impl CodeChange {
    pub fn brief(&self, words: Option<&str>) -> String {
        let words = words
            .map(|words| format!("{words}{HEADING}"))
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
    /// It takes the place of `range`, and has been fetched.
    pub pull: Option<&'a Pull>,
    pub secrets: Secrets,
    pub store_dir: &'a Path,
    /// Asks the user whether these untracked files belong to the change.
    pub includes_untracked: &'a dyn Fn(&[String]) -> Result<bool>,
}

impl ReadChange<'_> {
    pub fn run(&self, notices: &Notices) -> Result<(Base, CodeChange)> {
        let within = Git::around(self.directory)?;
        let top = within.path(&["--show-toplevel"])?;
        let git = Git::perhaps_around(&top);
        let range = match self.pull {
            Some(pull) => CodeRange {
                name: format!("pull request {}", pull.number),
                against: Some(pull.base_branch.clone()),
                ..CodeRange::resolve(&git, Some(&forge::pull_refs(pull.number).join("...")))?
            },
            None => CodeRange::resolve(&git, self.range)?,
        };
        let asked = match self.paths {
            [] => Vec::new(),
            typed => pathspecs::from_the_top(&within.text(&["rev-parse", "--show-prefix"])?, typed),
        };
        let exclusions = base_settings::exclusions(&git, &range.base, notices);
        let asked_paths = or_everything(&asked);
        let mut paths = asked_paths.clone();
        paths.extend(exclusions.iter().map(String::as_str));
        let mut changes = Changes::of(&git, &range.base, range.end.as_deref())?;
        let mut untracked = changes.untracked(&paths)?;
        untracked.retain(|path| may_hold_code(self.store_dir, &top.join(path)));
        if !untracked.is_empty() && (self.includes_untracked)(&untracked)? {
            // A folder is listed only if it is a repository of its own, which no diff can show.
            let included: Vec<String> = untracked
                .extract_if(.., |path| !path.ends_with('/'))
                .collect();
            changes.bring_in(&git, &included)?;
        }
        // It is taken first, so that an edit made while the files are read leaves the review out of date.
        let content = changes.digest(&asked_paths)?;
        let files = changed_files::read(&top, &range, &changes, &paths)?;
        let outside = left_out(&changes, &[":/"], &asked_paths)?;
        let excluded = left_out(&changes, &asked_paths, &paths)?;
        if files.is_empty()
            && untracked.is_empty()
            && excluded.is_empty()
            && (outside.is_empty() || !changes.base_has(&asked_paths)?)
        {
            return Err(self.nothing_changed(&range));
        }
        let (shown, redacted) = self.shown(&files)?;
        let lines = [
            omissions::listed(Reason::Untracked, &untracked),
            omissions::listed(Reason::Excluded, &excluded),
            omissions::listed(Reason::OutsidePaths, &outside),
            omissions::listed(Reason::Redacted, &redacted),
            shown,
        ];
        let rules = base_settings::rules(
            &git,
            &range.base,
            files.iter().flat_map(FilePatch::paths),
            notices,
        )?;
        let authors_section = |pull: &Pull| authors_words::section(&pull.title, &pull.description);
        let rules = self.pull.map(authors_section).unwrap_or_default() + &rules;
        let own_commit = range
            .head
            .as_deref()
            .filter(|head| range.end.is_none() && *head != range.base.word());
        let mut name = range.name.clone();
        if own_commit.is_some_and(|head| !is_all_in(&git, &range.base, head, &asked, &content)) {
            name += ", with uncommitted changes";
        }
        let change = CodeChange {
            title: format!("Review of {}", plain(&range.name)),
            description: description(&name, &range.subjects(&git, TOLD_COMMITS), &rules, &asked),
            diff: lines.concat().join("\n"),
            shows_code: files.iter().any(|file| file.omitted.is_none()),
            identity: Identity {
                content,
                head: range.head.clone(),
                reference: range.reference.clone(),
                against: range.against.clone(),
                is_work_tree: range.end.is_none(),
            },
            paths: asked.clone(),
            top,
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
        let (mut texts, mut redacted, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (context, most_bytes) in CONTEXTS {
            (texts, redacted) = (Vec::new(), Vec::new());
            for file in files {
                let (text, is_redacted) = file.to_text(context, self.secrets != Secrets::Allow);
                texts.push(text);
                if is_redacted {
                    redacted.push(file.path().to_owned());
                }
            }
            bytes = texts.iter().map(|text| text.len() + 1).sum();
            if bytes <= most_bytes {
                break;
            }
        }
        if bytes > LARGEST_DIFF {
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
}

/// The changed files that match `wider` and not `narrower`.
fn left_out(changes: &Changes, wider: &[&str], narrower: &[&str]) -> Result<Vec<String>> {
    if wider == narrower {
        return Ok(Vec::new());
    }
    let within: HashSet<String> = changes.names(narrower)?.into_iter().collect();
    let mut outside = changes.names(wider)?;
    outside.retain(|path| !within.contains(path));
    Ok(outside)
}

fn description(name: &str, subjects: &[String], rules: &str, paths: &[String]) -> String {
    let mut text = format!("{DESCRIPTION}{name}.");
    if subjects.len() >= TOLD_COMMITS {
        text += " The subjects of its latest commits:\n";
    } else if !subjects.is_empty() {
        text += " The subjects of its commits:\n";
    }
    for subject in subjects {
        text += &format!("\n- {}", inline(&cut(&secrets::redact(subject), 200)));
    }
    text += rules;
    if !paths.is_empty() {
        text += &format!("\n\n{}", source::narrowed_to(paths));
    }
    secrets::redact(&text).into_owned()
}
