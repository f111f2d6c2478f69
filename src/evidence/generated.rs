//! Files that a program wrote. A diff names them, and spends no reader's attention on them.

const LOCK_FILES: [&str; 6] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "packages.lock.json",
    "pnpm-lock.yaml",
    "go.sum",
    "Package.resolved",
];
const LOCK_ENDINGS: [&str; 3] = [".lock", ".lockfile", ".lock.hcl"];
const GENERATED_ENDINGS: [&str; 6] = [
    ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py",
];
/// A generator says so this near the top.
const MARKED_LINES: usize = 5;

/// What kind of file it is, if it is one to leave out.
///
/// `attribute` is its `linguist-generated`, as `git check-attr` prints it, and has the last word.
pub fn kind_of<'a>(
    path: &str,
    attribute: &str,
    lines: impl Iterator<Item = &'a str>,
) -> Option<&'static str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if matches!(attribute, "unset" | "false") {
        return None;
    }
    if LOCK_FILES.contains(&name) || ends_with_any(&LOCK_ENDINGS) {
        return Some("a lock file");
    }
    let is_generated = matches!(attribute, "set" | "true")
        || ends_with_any(&GENERATED_ENDINGS)
        || lines.take(MARKED_LINES).any(is_a_mark);
    is_generated.then_some("a generated file")
}

fn is_a_mark(line: &str) -> bool {
    let line = line.to_lowercase();
    line.contains("@generated") || line.contains("generated") && line.contains("do not edit")
}
