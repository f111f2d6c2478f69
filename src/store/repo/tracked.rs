//! The files that a commit of the user's project tracks, through one git process. The work tree is never read.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdout, Stdio};
use std::thread;

use super::git::{Git, not_started};
use crate::error::Result;
use crate::review::binary::SNIFFED_BYTES;
use crate::review::citations::Tracked;

const LARGEST_OBJECT: u64 = 16 << 20;

/// Whether a partial clone may ask its remote for what it lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fetching {
    Allowed,
    Never,
}

/// Those of `paths` that are regular files at `commit`. `None` if the repository lacks it, or is no repository.
pub fn read(
    git: &Git,
    commit: &str,
    paths: &BTreeSet<&str>,
    fetching: Fetching,
) -> Result<Option<HashMap<String, Tracked>>> {
    read_as(git, commit, paths, fetching, |path, blob| match blob {
        Some(Blob::Whole(bytes)) => Tracked::of(path, &bytes),
        _ => Tracked::Unread,
    })
}

/// The first bytes of those of `paths` that are regular files at `commit`.
pub fn starts(git: &Git, commit: &str, paths: &BTreeSet<&str>) -> Result<HashMap<String, Vec<u8>>> {
    let start = |_: &str, blob| match blob {
        Some(Blob::Whole(bytes) | Blob::Start(bytes)) => {
            bytes[..bytes.len().min(SNIFFED_BYTES)].to_vec()
        }
        None => Vec::new(),
    };
    Ok(read_as(git, commit, paths, Fetching::Allowed, start)?.unwrap_or_default())
}

/// Hands `take` each regular file of `commit` that is not too large to read.
pub fn each(git: &Git, commit: &str, take: impl Fn(&str, Vec<u8>) -> Result<()>) -> Result<()> {
    let listed = git.text(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit])?;
    let paths = listed.split_terminator('\0').collect();
    let taken = read_as(
        git,
        commit,
        &paths,
        Fetching::Allowed,
        |path, blob| match blob {
            Some(Blob::Whole(bytes)) => take(path, bytes),
            _ => Ok(()),
        },
    )?;
    taken.into_iter().flat_map(HashMap::into_values).collect()
}

/// Those of `paths` that `commit` has, as a file or a link. `top` is the top of the project.
pub fn existing(top: &Git, commit: &str, paths: &[String]) -> Result<BTreeSet<String>> {
    const AT_ONCE: usize = 200;
    let mut found = BTreeSet::new();
    for paths in paths.chunks(AT_ONCE) {
        let mut args = vec![
            "--literal-pathspecs",
            "ls-tree",
            "-z",
            "--name-only",
            commit,
            "--",
        ];
        args.extend(paths.iter().map(String::as_str));
        found.extend(top.text(&args)?.split_terminator('\0').map(str::to_owned));
    }
    Ok(found)
}

/// One file of `commit`. A link counts as the file that it leads to, if the commit has that.
pub fn through_links(git: &Git, commit: &str, path: &str) -> Option<Vec<u8>> {
    let request = (!path.contains('\n')).then(|| format!("{commit}:{path}\n"))?;
    let output = git
        .run(
            &["cat-file", "--batch", "--follow-symlinks"],
            request.as_bytes(),
        )
        .ok()?;
    let (Blob::Whole(bytes) | Blob::Start(bytes)) =
        next_object(&mut output.stdout.as_slice(), "blob")?;
    Some(bytes)
}

enum Blob {
    Whole(Vec<u8>),
    /// Of one that is too large to read.
    Start(Vec<u8>),
}

fn read_as<T>(
    git: &Git,
    commit: &str,
    paths: &BTreeSet<&str>,
    fetching: Fetching,
    convert: impl Fn(&str, Option<Blob>) -> T,
) -> Result<Option<HashMap<String, T>>> {
    // Git reads one name from each line.
    let paths = &paths
        .iter()
        .copied()
        .filter(|path| !path.contains('\n'))
        .collect::<BTreeSet<_>>();
    // Only a tree tells a file from a link, so each folder on the way is read too. A folder sorts before what it holds.
    let folders: BTreeSet<&str> = paths
        .iter()
        .flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]))
        .chain([""])
        .collect();
    let names = folders.iter().chain(paths);
    let requests: String = names.map(|path| format!("{commit}:{path}\n")).collect();
    in_one_batch(git, requests, fetching, |mut replies| {
        sort_out(&mut replies, &folders, paths, commit.len() / 2, convert)
    })
}

/// The whole content of each of these objects. `None` unless all are files that the repository has.
pub fn blobs(git: &Git, ids: &[&str]) -> Result<Option<Vec<Vec<u8>>>> {
    let requests = ids.iter().flat_map(|id| [id, "\n"]).collect();
    in_one_batch(git, requests, Fetching::Allowed, |mut replies| {
        let next = |_| match next_within(&mut replies, "blob", u64::MAX)? {
            Blob::Whole(bytes) | Blob::Start(bytes) => Some(bytes),
        };
        ids.iter().map(next).collect()
    })
}

fn in_one_batch<T>(
    git: &Git,
    requests: String,
    fetching: Fetching,
    read: impl FnOnce(BufReader<ChildStdout>) -> Option<T>,
) -> Result<Option<T>> {
    let mut command = git.command();
    if fetching == Fetching::Never {
        command.env("GIT_NO_LAZY_FETCH", "1");
    }
    command.args(["cat-file", "--batch", "--buffer"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().map_err(not_started)?;
    let (mut input, output) = (child.stdin.take(), child.stdout.take());
    let files = thread::scope(|scope| {
        scope.spawn(move || {
            input
                .as_mut()
                .map(|input| input.write_all(requests.as_bytes()))
        });
        read(BufReader::with_capacity(64 << 10, output?))
    });
    let _ = child.wait();
    Ok(files)
}

fn sort_out<T>(
    replies: &mut impl BufRead,
    folders: &BTreeSet<&str>,
    paths: &BTreeSet<&str>,
    id_bytes: usize,
    convert: impl Fn(&str, Option<Blob>) -> T,
) -> Option<HashMap<String, T>> {
    // A folder that the commit has, with its tree if this clone has that.
    let mut trees: HashMap<&str, Option<Vec<u8>>> = HashMap::new();
    let is_listed = |trees: &HashMap<&str, Option<Vec<u8>>>, path: &str, mode: &[u8]| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        trees.get(folder).is_some_and(|tree| {
            tree.as_ref().is_none_or(|tree| {
                mode_in(tree, name, id_bytes).is_some_and(|found| found.starts_with(mode))
            })
        })
    };
    trees.insert("", Some(next_tree(replies)?));
    for folder in folders.iter().skip(1) {
        let tree = next_tree(replies);
        if is_listed(&trees, folder, b"40") {
            trees.insert(folder, tree);
        }
    }
    let mut files = HashMap::new();
    for path in paths {
        let blob = next_object(replies, "blob");
        if is_listed(&trees, path, b"100") {
            files.insert((*path).to_owned(), convert(path, blob));
        }
    }
    Some(files)
}

fn next_tree(replies: &mut impl BufRead) -> Option<Vec<u8>> {
    match next_object(replies, "tree")? {
        Blob::Whole(tree) => Some(tree),
        Blob::Start(_) => None,
    }
}

/// Reads one reply. `None` if the object is missing, or of another kind.
fn next_object(replies: &mut impl BufRead, wanted: &str) -> Option<Blob> {
    next_within(replies, wanted, LARGEST_OBJECT)
}

fn next_within(replies: &mut impl BufRead, wanted: &str, most_bytes: u64) -> Option<Blob> {
    let mut line = String::new();
    replies.read_line(&mut line).ok()?;
    let (start, size) = line.trim_end().rsplit_once(' ')?;
    let size: u64 = size.parse().ok()?;
    let mut content = replies.take(size + 1);
    let is_whole = size <= most_bytes;
    let mut bytes = vec![
        0;
        if is_whole {
            size as usize
        } else {
            SNIFFED_BYTES
        }
    ];
    content.read_exact(&mut bytes).ok()?;
    io::copy(&mut content, &mut io::sink()).ok()?;
    let blob = if is_whole {
        Blob::Whole(bytes)
    } else {
        Blob::Start(bytes)
    };
    start.ends_with(wanted).then_some(blob)
}

/// A tree is a run of entries: a mode, a space, a name, a NUL and an id.
fn mode_in<'a>(mut tree: &'a [u8], name: &str, id_bytes: usize) -> Option<&'a [u8]> {
    loop {
        let space = tree.iter().position(|byte| *byte == b' ')?;
        let end = space + tree[space..].iter().position(|byte| *byte == 0)?;
        if &tree[space + 1..end] == name.as_bytes() {
            return Some(&tree[..space]);
        }
        tree = tree.get(end + 1 + id_bytes..)?;
    }
}
