//! Windows' rules for names and paths. They are plain text functions, so that every platform tests them.

/// Each names a device in every directory, whatever its case or extension.
pub fn device_names() -> impl Iterator<Item = String> {
    let ports = |kind| "0123456789¹²³".chars().map(move |n| format!("{kind}{n}"));
    ["con", "prn", "aux", "nul"]
        .map(str::to_owned)
        .into_iter()
        .chain(["com", "lpt"].into_iter().flat_map(ports))
}

/// Whether no file can have this name there. A last dot is dropped, so that two names would share a file.
pub fn reserves(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    name.ends_with('.') || device_names().any(|device| stem.eq_ignore_ascii_case(&device))
}

/// A canonical path as git and ssh take it, without the `\\?\` that Windows puts before it.
pub fn without_verbatim_prefix(path: &str) -> String {
    if let Some(share) = path.strip_prefix(r"\\?\UNC\") {
        return format!(r"\\{share}");
    }
    match path.strip_prefix(r"\\?\") {
        Some(on_drive) if on_drive.get(1..3) == Some(r":\") => on_drive.to_owned(),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_are_reserved_with_any_extension() {
        for name in ["con", "NUL", "aux.md", "com1", "lpt9.a.b", "com²", "a."] {
            assert!(reserves(name), "{name}");
        }
        for name in ["console", "con-or-pro", "com", "com10", "write.con"] {
            assert!(!reserves(name), "{name}");
        }
    }

    #[test]
    fn drives_and_shares_lose_the_prefix_and_nothing_else_does() {
        for (canonical, plain) in [
            (r"\\?\C:\team\r.git", r"C:\team\r.git"),
            (r"\\?\UNC\host\share\r.git", r"\\host\share\r.git"),
            (r"\\?\Volume{1}\r.git", r"\\?\Volume{1}\r.git"),
            ("/srv/r.git", "/srv/r.git"),
        ] {
            assert_eq!(without_verbatim_prefix(canonical), plain);
        }
    }
}
