//! The code that a debate is about: a commit named in its header, a diff at the end of its brief, and later revisions.

use super::frozen::markdown;
use super::header::DIFF_FIELD;
use super::{Attr, Block, Header, Kind, names};

const COMMIT_FIELD: &str = "source";
pub const FIELDS: [&str; 2] = [COMMIT_FIELD, DIFF_FIELD];
/// A first diff's identity is in the header, under the names of a revision's attributes with this before them.
const FIELD_PREFIX: &str = "diff-";
const PATHS_FIELD: &str = "diff-paths";
const EMPTY: &str = "empty";
const LANGUAGE: &str = "diff";
/// It stands between what was typed and the tool's own words on a change, which start with [`DESCRIPTION`].
pub const HEADING: &str = "\n\n## The change\n\n";
pub const DESCRIPTION: &str = "Under review: ";
const NARROWED: &str = "The diff is narrowed to ";

/// What citations are looked up in, before the diff is applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Base {
    Commit(String),
    /// The diff is a project's first commit.
    Empty,
}

impl Base {
    /// The one that the debate started with.
    pub fn of(header: &Header) -> Option<Self> {
        Self::parse(header.extra(COMMIT_FIELD)?)
    }

    fn parse(word: &str) -> Option<Self> {
        match word {
            EMPTY => Some(Base::Empty),
            id => is_commit(id).then(|| Base::Commit(id.to_owned())),
        }
    }

    pub fn word(&self) -> &str {
        match self {
            Base::Commit(id) => id,
            Base::Empty => EMPTY,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Base::Commit(id) => format!("commit {}", &id[..12]),
            Base::Empty => "an empty project".to_owned(),
        }
    }

    pub fn header_field(&self) -> (String, String) {
        (COMMIT_FIELD.to_owned(), self.word().to_owned())
    }
}

fn is_commit(id: &str) -> bool {
    names::is_hex(id, 40) || names::is_hex(id, 64)
}

/// What was reviewed, so that a reader with a clone can tell whether it has changed since.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identity {
    /// A digest of the base and of every changed file, shown or not.
    pub content: String,
    /// The change's last commit, or the one that the work tree had checked out.
    pub head: Option<String>,
    /// The full name of the branch or other ref that led to `head`. `None` for a commit that was given by its id.
    pub reference: Option<String>,
    /// The branch that it is to be merged into, without the name of any remote.
    pub against: Option<String>,
    /// Changes that were not committed count too.
    pub is_work_tree: bool,
}

impl Identity {
    fn read<'a>(value: impl Fn(Attr) -> Option<&'a str>) -> Option<Self> {
        let name =
            |attribute| value(attribute).map(|name| name.replace("%3E", ">").replace("%25", "%"));
        Some(Self {
            content: value(Attr::Content)
                .filter(|id| names::is_hex(id, 64))?
                .to_owned(),
            head: value(Attr::Head)
                .filter(|id| is_commit(id))
                .map(str::to_owned),
            reference: name(Attr::Ref).filter(|name| name.starts_with("refs/")),
            against: name(Attr::Against),
            is_work_tree: value(Attr::WorkTree) == Some("true"),
        })
    }

    pub fn attributes(&self) -> Vec<(Attr, String)> {
        // A ref's name has no spaces, but it could end a marker.
        let escaped = |name: &String| name.replace('%', "%25").replace('>', "%3E");
        let values = [
            (Attr::Content, Some(self.content.clone())),
            (Attr::Head, self.head.clone()),
            (Attr::Ref, self.reference.as_ref().map(escaped)),
            (Attr::Against, self.against.as_ref().map(escaped)),
            (Attr::WorkTree, self.is_work_tree.then(|| "true".to_owned())),
        ];
        values
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// That of the first diff.
    pub fn of(header: &Header) -> Option<Self> {
        Self::read(|name| header.extra(&format!("{FIELD_PREFIX}{name}")))
    }
}

/// The pinned code at one time: as the debate started, or as a revision block gives it.
#[derive(Debug, Clone)]
pub struct Revision<'a> {
    /// Its block. 0 is the brief.
    pub n: u32,
    pub base: Base,
    /// Only format 3 has it.
    pub identity: Option<Identity>,
    /// What stands before the diff.
    pub words: &'a str,
    pub diff: Option<&'a str>,
}

impl<'a> Revision<'a> {
    /// `None` if the debate pins no code.
    pub fn first(header: &'a Header, brief: &'a str) -> Option<Self> {
        let (words, diff) = split_brief(header, brief);
        Some(Self {
            n: 0,
            base: Base::of(header)?,
            identity: Identity::of(header),
            words,
            diff,
        })
    }

    /// `None` unless `block` is a revision with all that one needs.
    pub fn of_block(n: u32, block: &'a Block) -> Option<Self> {
        let (words, diff) = (block.kind == Kind::Revision).then(|| split_diff(&block.body))??;
        Some(Self {
            n,
            base: Base::parse(block.attr(Attr::Base)?)?,
            identity: Some(Identity::read(|name| block.attr(name))?),
            words,
            diff: Some(diff),
        })
    }

    /// Its words, after whatever was typed for the `first` and is not repeated here.
    pub fn words_after(&self, first: &Revision) -> String {
        match first.words.split_once(&format!("{HEADING}{DESCRIPTION}")) {
            Some((typed, _)) if !self.words.starts_with(typed) => {
                format!("{typed}\n\n{}", self.words)
            }
            _ => self.words.to_owned(),
        }
    }

    /// The sentence that names the paths, if the user gave any.
    pub fn narrowing(&self) -> Option<&'a str> {
        self.words
            .lines()
            .next_back()
            .filter(|line| line.starts_with(NARROWED))
    }
}

/// The header's fields for a first diff, beside its base.
pub fn diff_fields(identity: &Identity, paths: &[String]) -> Vec<(String, String)> {
    let mut fields = vec![(DIFF_FIELD.to_owned(), "true".to_owned())];
    let named = |(name, value)| (format!("{FIELD_PREFIX}{name}"), value);
    fields.extend(identity.attributes().into_iter().map(named));
    if !paths.is_empty() {
        fields.push((PATHS_FIELD.to_owned(), serde_json::json!(paths).to_string()));
    }
    fields
}

/// The pathspecs, from the top of the project, that every revision is narrowed to.
pub fn paths(header: &Header) -> Vec<String> {
    let listed = header
        .extra(PATHS_FIELD)
        .and_then(|json| serde_json::from_str(json).ok());
    listed.unwrap_or_default()
}

pub fn brief_with_diff(words: &str, diff: &str) -> String {
    format!("{words}\n\n{}", markdown::fenced_as(LANGUAGE, diff))
}

/// The words of a brief, and the diff that it ends with if the header says so.
pub fn split_brief<'a>(header: &Header, brief: &'a str) -> (&'a str, Option<&'a str>) {
    match header.has_diff().then(|| split_diff(brief)).flatten() {
        Some((words, diff)) => (words, Some(diff)),
        None => (brief, None),
    }
}

fn split_diff(text: &str) -> Option<(&str, &str)> {
    let (before, fence) = text.rsplit_once('\n')?;
    before.rsplit_once(&format!("\n\n{fence}{LANGUAGE}\n"))
}

/// What stands last before a diff of only some paths.
pub fn narrowed_to(paths: &[String]) -> String {
    let paths: Vec<String> = paths.iter().map(|path| markdown::code_span(path)).collect();
    format!(
        "{NARROWED}{}. Any other file is cited as it was before the change.",
        paths.join(", ")
    )
}
