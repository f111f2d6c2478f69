//! The decision records in one commit of a project.

use crate::error::{Code, Error, Result};
use crate::import::front_matter::FrontMatter;
use crate::protocol::{Slug, body};
use crate::store::repo::git::Git;

pub struct RecordFile {
    /// From the project's root.
    pub path: String,
    pub bytes: Vec<u8>,
    /// With its line ends and encoding made plain.
    pub text: String,
}

pub struct RecordFiles<'a> {
    pub repo: &'a Git,
    /// Or a tree.
    pub commit: &'a str,
    /// Where records are looked for.
    pub folders: &'a [&'a str],
}

impl RecordFiles<'_> {
    pub fn at(&self, path: &str) -> Option<RecordFile> {
        let name = format!("{}:{path}", self.commit);
        let bytes = self
            .repo
            .run(&["cat-file", "blob", &name], b"")
            .ok()?
            .stdout;
        Some(RecordFile {
            path: path.to_owned(),
            text: body::decode(bytes.as_slice()).unwrap_or_default(),
            bytes,
        })
    }

    /// A record is known by its debate's id, since a team may have renamed the file.
    pub fn of(&self, slug: &Slug, id: &str) -> Option<RecordFile> {
        let folders: Vec<String> = (self.folders.iter())
            .map(|folder| format!(":(top,literal){folder}"))
            .collect();
        let listed = |command: &[&str]| {
            let mut args = [command, &[self.commit, "--"]].concat();
            args.extend(folders.iter().map(String::as_str));
            self.repo.text(&args).unwrap_or_default()
        };
        let holding = listed(&["grep", "-l", "-z", "--full-name", "-F", "-e", id]);
        let holding = holding
            .split('\0')
            .filter_map(|line| Some(line.split_once(':')?.1));
        // Git cannot look into a file that was saved as UTF-16.
        let all = listed(&["ls-tree", "-r", "-z", "--name-only", "--full-tree"]);
        let named = all
            .split('\0')
            .filter(|path| path.ends_with(&format!("-{slug}.md")));
        let mut files = holding.chain(named).filter_map(|path| self.at(path));
        files.find(|file| file.debate_id().as_deref() == Some(id))
    }

    /// The tree with each of these files written.
    pub fn with(&self, files: &[(String, Vec<u8>)]) -> Result<String> {
        let mut tree = self.commit.to_owned();
        for (path, bytes) in files {
            let hash = ["hash-object", "-w", "--no-filters", "--stdin"];
            let blob = self.repo.run(&hash, bytes)?.stdout_text();
            tree = with_file(self.repo, Some(&tree), path, Some(&blob))?;
        }
        Ok(tree)
    }

    /// The tree without that file.
    pub fn without(&self, path: &str) -> Result<String> {
        with_file(self.repo, Some(self.commit), path, None)
    }
}

impl RecordFile {
    /// With its own line ends and byte order mark, where an edit can keep those.
    pub fn exact_text(&self) -> &str {
        let exact = std::str::from_utf8(&self.bytes).ok();
        let exact = exact.filter(|text| !text.contains('\0') && text.contains('\n'));
        exact.unwrap_or(&self.text)
    }

    pub fn debate_id(&self) -> Option<String> {
        let (front, _) = FrontMatter::split(&self.text).ok()?;
        front.get("debate-id").map(str::to_owned)
    }
}

/// The tree that is `tree` with `blob` at `path`, or with nothing there.
fn with_file(repo: &Git, tree: Option<&str>, path: &str, blob: Option<&str>) -> Result<String> {
    let listing = match tree {
        Some(tree) => {
            repo.run(&["ls-tree", "--full-tree", "-z", tree], b"")?
                .stdout
        }
        None => Vec::new(),
    };
    let (name, below) = match path.split_once('/') {
        Some((name, below)) => (name, Some(below)),
        None => (path, None),
    };
    let ending = format!("\t{name}\0");
    let is_ours = |entry: &&[u8]| {
        entry
            .iter()
            .position(|&byte| byte == b'\t')
            .is_some_and(|tab| entry[tab..] == *ending.as_bytes())
    };
    let (ours, others): (Vec<&[u8]>, Vec<&[u8]>) = listing
        .split_inclusive(|&byte| byte == 0)
        .partition(is_ours);
    let entry = if let Some(below) = below {
        let old = ours.first().map(|entry| String::from_utf8_lossy(entry));
        let subtree = old.as_deref().map(|old| {
            let id = old.strip_prefix("040000 tree ");
            id.and_then(|id| id.strip_suffix(&ending)).ok_or_else(|| {
                let why = format!("`{name}` in the project is not a directory");
                Error::refused(Code::FileInTheWay, why)
                    .hint("the setting `records` in debate.toml names the folder of the records")
            })
        });
        let subtree = with_file(repo, subtree.transpose()?, below, blob)?;
        format!("040000 tree {subtree}{ending}")
    } else {
        blob.map_or(String::new(), |blob| format!("100644 blob {blob}{ending}"))
    };
    let input = [&others.concat(), entry.as_bytes()].concat();
    Ok(repo
        .run(&["mktree", "-z", "--missing"], &input)?
        .stdout_text())
}
