//! The files that a review names and does not show: lock files, and generated or vendored ones.
//!
//! A change can never exempt its own files, so every mark is read from the base commit.

use super::omissions::Reason;

const LOCK_FILES: &str = ".terraform.lock.hcl Cargo.lock Cartfile.resolved Gemfile.lock Package.resolved Pipfile.lock \
    Podfile.lock bun.lock composer.lock conan.lock deno.lock flake.lock go.sum go.work.sum gradle.lockfile mix.lock \
    npm-shrinkwrap.json package-lock.json packages.lock.json pdm.lock pixi.lock pnpm-lock.yaml poetry.lock \
    pubspec.lock renv.lock uv.lock yarn.lock";
/// Any change can give a new file such a name, so these count only for a file that the base has.
const LOCK_ENDINGS: [&str; 2] = [".lock", ".lockfile"];
const GENERATED_ENDINGS: [&str; 6] = [
    ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py",
];
/// A generator says so this near the top.
const MARKED_LINES: usize = 5;

/// What the base commit's attributes say of a path. `Some(false)` has the file shown, whatever its name.
#[derive(Debug, Clone, Copy, Default)]
pub struct BaseAttributes {
    pub generated: Option<bool>,
    pub vendored: Option<bool>,
}

/// Why the change to `path` need not be read. `in_base` is the start of the file, if the base has it.
pub fn exemption(path: &str, attributes: BaseAttributes, in_base: Option<&[u8]>) -> Option<Reason> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_old =
        |endings: &[&str]| in_base.is_some() && endings.iter().any(|ending| name.ends_with(ending));
    let is_marked = || {
        let start = String::from_utf8_lossy(in_base.unwrap_or_default());
        start.lines().take(MARKED_LINES).any(is_a_generators_mark)
    };
    if attributes.generated == Some(false) {
        None
    } else if LOCK_FILES.split(' ').any(|known| known == name) || is_old(&LOCK_ENDINGS) {
        Some(Reason::Lock)
    } else if attributes.generated == Some(true) || is_old(&GENERATED_ENDINGS) || is_marked() {
        Some(Reason::Generated)
    } else {
        (attributes.vendored == Some(true)).then_some(Reason::Vendored)
    }
}

fn is_a_generators_mark(line: &str) -> bool {
    let line = line.to_lowercase();
    line.contains("@generated") || line.contains("generated") && line.contains("do not edit")
}
