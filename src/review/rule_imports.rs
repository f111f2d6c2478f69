//! The `@path` imports in a file of instructions for agents, such as `CLAUDE.md`.

use std::collections::HashSet;

/// `text`, which is that of the file at `path`, followed by each file of the project that it imports, each once.
///
/// Paths go from the top of the project. `read` gives `None` for a file that must not be copied.
pub fn with_imports(
    path: &str,
    text: String,
    read: &dyn Fn(&str) -> Option<String>,
) -> Vec<(String, String)> {
    let mut known = HashSet::from([path.to_owned()]);
    let mut files = vec![(path.to_owned(), text)];
    let mut next = 0;
    while let Some((importer, text)) = files.get(next) {
        let imported = text
            .split_whitespace()
            .filter_map(|word| word.strip_prefix('@'));
        let paths = imported
            .filter_map(|name| beside(importer, name.trim_end_matches(['.', ',', ';', ':', ')'])));
        let paths: Vec<String> = paths.filter(|path| known.insert(path.clone())).collect();
        files.extend(
            paths
                .into_iter()
                .filter_map(|path| Some((read(&path)?, path)))
                .map(|(text, path)| (path, text)),
        );
        next += 1;
    }
    files
}

/// Where `name` leads from the folder of the file at `path`. `None` if that is outside the project.
pub fn beside(path: &str, name: &str) -> Option<String> {
    if name.is_empty() || name.starts_with(['/', '~']) {
        return None;
    }
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a file's name says that it holds secrets, so that it is never copied into a brief.
pub fn is_secret_file(path: &std::path::Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_env = (name == ".env" || name.starts_with(".env."))
        && !["example", "sample", "template"]
            .iter()
            .any(|ending| name.ends_with(ending));
    let is_key = name.starts_with("id_") && !name.contains('.')
        || [".pem", ".key", ".p12", ".pfx"]
            .iter()
            .any(|ending| name.ends_with(ending));
    is_env || is_key || [".netrc", "credentials.json"].contains(&name.as_ref())
}
