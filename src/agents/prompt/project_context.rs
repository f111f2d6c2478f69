//! A few words on the project for the brief, and warnings about where agents start.

use std::path::{Path, PathBuf};

use super::boilerplate::without_boilerplate;
use crate::protocol::{body, secrets};
use crate::review::rule_imports::{self, is_secret_file};
use crate::store::repo::git::Git;
use crate::system::files;

const MOST_WORDS: usize = 500;
const MOST_BYTES_PER_WORD: usize = 20;
const MOST_FILE_BYTES: usize = 256 << 10;
const README_LINES: usize = 60;
const HEADING: &str = "## Project context";
const GUIDES: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];
const READMES: [&str; 4] = ["README.md", "README", "README.rst", "README.txt"];
const MANIFESTS: [&str; 5] = [
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "go.mod",
    "requirements.txt",
];

/// The files that git tracks, as they are staged. An ignored file or an unsaved thought may be private.
struct StagedFiles {
    git: Git,
    top: PathBuf,
    /// The directory's path from the top, with a `/` at its end unless it is the top.
    prefix: String,
}

impl StagedFiles {
    fn around(directory: &Path) -> Option<Self> {
        let git = Git::perhaps_around(directory);
        Some(Self {
            top: files::canonical(&git.path(&["--show-toplevel"]).ok()?).ok()?,
            prefix: git.text(&["rev-parse", "--show-prefix"]).ok()?,
            git,
        })
    }

    /// `path` goes from the top. A link counts as the file that it leads to, if that is in the project.
    fn read(&self, path: &str) -> Option<String> {
        let real = files::canonical(&self.top.join(path))
            .ok()
            .filter(|real| !is_secret_file(real))?;
        let name = format!(
            ":0:{}",
            real.strip_prefix(&self.top)
                .ok()?
                .to_str()?
                .replace('\\', "/")
        );
        let mut bytes = self.git.run(&["cat-file", "blob", &name], b"").ok()?.stdout;
        bytes.truncate(MOST_FILE_BYTES);
        let text = body::decode(bytes.as_slice())
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).replace('\r', ""));
        Some(secrets::redact(&text.replace('\0', "")).into_owned())
    }

    fn first_of(&self, names: &[&'static str]) -> Option<(&'static str, String)> {
        names
            .iter()
            .find_map(|name| Some((*name, self.read(&format!("{}{name}", self.prefix))?)))
    }

    fn guide(&self) -> Option<(&'static str, String)> {
        let (name, text) = self.first_of(&GUIDES)?;
        let files = rule_imports::with_imports(&format!("{}{name}", self.prefix), text, &|path| {
            self.read(path)
        });
        let texts: Vec<String> = files
            .iter()
            .map(|(_, text)| without_boilerplate(text))
            .collect();
        Some((name, texts.join("\n\n")))
    }
}

/// At most 500 words, headings included; `None` if the directory has none of the files.
pub fn gather(directory: &Path) -> Option<String> {
    let staged = StagedFiles::around(directory)?;
    let guide = staged.guide();
    let readme = staged.first_of(&READMES).map(|(name, text)| {
        (
            name,
            without_boilerplate(&text)
                .lines()
                .take(README_LINES)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    });
    let manifest = staged
        .first_of(&MANIFESTS)
        .map(|(name, text)| (name, dependencies(name, &text).join(", ")));
    let mut sources: Vec<(&str, String)> = [guide, readme, manifest]
        .into_iter()
        .flatten()
        .filter(|(_, text)| !text.trim().is_empty())
        .collect();
    // The shortest takes what it needs of an equal share, and the others split the rest.
    let mut by_length: Vec<&mut (&str, String)> = sources.iter_mut().collect();
    by_length.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
    let mut left = MOST_WORDS - HEADING.split(' ').count() - 2 * by_length.len();
    while let Some((_, text)) = by_length.pop() {
        *text = first_words(text, left / (by_length.len() + 1));
        left -= text.split_whitespace().count();
    }
    let sections: String = sources
        .iter()
        .map(|(name, text)| format!("\n\n### {name}\n{text}"))
        .collect();
    (!sections.is_empty()).then(|| format!("{HEADING}{sections}"))
}

fn first_words(text: &str, most: usize) -> String {
    let text = &text[..text.floor_char_boundary(most * MOST_BYTES_PER_WORD)];
    let mut words = 0;
    let fits = |piece: &&str| {
        words += usize::from(!piece.trim().is_empty());
        words <= most
    };
    text.split_inclusive(char::is_whitespace)
        .take_while(fits)
        .collect::<String>()
        .trim()
        .to_owned()
}

/// Names only: a version's place can hold a URL with a password.
fn dependencies(manifest: &str, text: &str) -> Vec<String> {
    let name = |line: &str| {
        line.trim()
            .trim_start_matches(['"', '\''])
            .split(|c: char| !c.is_alphanumeric() && !"-_./@".contains(c))
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let mut names: Vec<String> = match manifest {
        "package.json" => {
            let json: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            ["dependencies", "devDependencies"]
                .iter()
                .filter_map(|table| json[table].as_object())
                .flat_map(|table| table.keys().cloned())
                .collect()
        }
        "go.mod" => text
            .lines()
            .map(|line| line.trim_start_matches("require"))
            .filter(|line| line.contains(" v"))
            .map(name)
            .collect(),
        "requirements.txt" => text.lines().map(name).collect(),
        _ => {
            let (mut in_table, mut in_array, mut names) = (false, false, Vec::new());
            for line in text.lines().map(str::trim) {
                if line.starts_with('[') {
                    in_table = line.trim_end_matches(']').ends_with("dependencies");
                    names.extend(
                        line.split_once("dependencies.")
                            .map(|(_, dependency)| name(dependency)),
                    );
                } else if in_array || line.starts_with("dependencies") && line.contains('[') {
                    names.extend(line.split('"').skip(1).step_by(2).map(name));
                    in_array = !line.ends_with(']');
                } else if in_table && line.contains('=') {
                    names.push(name(line).trim_end_matches(".workspace").to_owned());
                }
            }
            names
        }
    };
    names.retain(|name| !name.is_empty());
    names
}

/// Why it is unwise to let agents read this directory.
pub fn warnings(directory: &Path, home: Option<&Path>) -> Vec<String> {
    let home = home.and_then(|home| home.canonicalize().ok());
    let mut warnings = Vec::new();
    if home.is_some_and(|home| home.starts_with(directory)) {
        warnings.push(format!(
            "agents can read {}, which is or holds your home directory",
            directory.display()
        ));
    }
    let mut secret_files = files::names_in(directory).unwrap_or_default();
    secret_files.retain(|name| is_secret_file(&PathBuf::from(name)));
    if !secret_files.is_empty() {
        warnings.push(format!(
            "agents can read {} in {}, which may hold secrets",
            secret_files.join(", "),
            directory.display()
        ));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_are_named_in_each_kind_of_manifest() {
        for (manifest, text, expected) in [
            (
                "Cargo.toml",
                "[package]\nname = \"x\"\n[dependencies]\nserde = \"1\"\nhex.workspace = true\n[dependencies.tokio]\nversion = \"1\"",
                "serde hex tokio",
            ),
            (
                "package.json",
                r#"{"dependencies": {"@a/b": "https://u:pw@h"}, "scripts": {"c": "d"}}"#,
                "@a/b",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = [\n \"flask>=2\",\n \"rich[x]\",\n]\nname = \"y\"",
                "flask rich",
            ),
            (
                "go.mod",
                "module m\nrequire (\n\tgithub.com/a/b v1.0.0\n)\nrequire c.io/d v2.0.0",
                "github.com/a/b c.io/d",
            ),
        ] {
            assert_eq!(dependencies(manifest, text).join(" "), expected);
        }
    }
}
