//! Git's pathspecs, rewritten so that they mean the same from the top of the project.

/// The words of a pathspec's magic, in their long form, and its pattern.
fn split(pathspec: &str) -> (Vec<&str>, &str) {
    let Some(rest) = pathspec.strip_prefix(':') else {
        return (Vec::new(), pathspec);
    };
    if let Some((magic, pattern)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        return (
            magic.split(',').filter(|word| !word.is_empty()).collect(),
            pattern,
        );
    }
    let pattern = rest.trim_start_matches(['/', '!', '^']);
    let signs = rest[..rest.len() - pattern.len()].chars();
    let magic = signs.map(|sign| if sign == '/' { "top" } else { "exclude" });
    (
        magic.collect(),
        pattern.strip_prefix(':').unwrap_or(pattern),
    )
}

fn join(magic: &[&str], pattern: &str) -> String {
    match magic {
        [] if !pattern.starts_with(':') => pattern.to_owned(),
        ["exclude"] if !pattern.starts_with([':', '/', '!', '^']) => format!(":!{pattern}"),
        _ => format!(":({}){pattern}", magic.join(",")),
    }
}

/// `typed` in the folder `prefix`, as one sorted list, so that two spellings of the same paths are equal.
pub fn from_the_top(prefix: &str, typed: &[String]) -> Vec<String> {
    let rewritten = |pathspec: &String| {
        let (mut magic, pattern) = split(pathspec);
        let start = if magic.contains(&"top") { "" } else { prefix };
        magic.retain(|word| *word != "top");
        // Git itself says what is wrong with a path that leaves the project.
        match super::rule_imports::beside(start, &format!("./{pattern}"))
            .filter(|_| !pattern.starts_with('/'))
        {
            Some(path) => join(&magic, if path.is_empty() { "." } else { &path }),
            None => join(&magic, pattern),
        }
    };
    let mut paths: Vec<String> = typed.iter().map(rewritten).collect();
    paths.sort();
    paths.dedup();
    paths
}

/// What leaves out the files that `pathspec` matches. `None` if it is itself a way to leave some out.
pub fn negated(pathspec: &str) -> Option<String> {
    let (mut magic, pattern) = split(pathspec);
    if magic.contains(&"exclude") || pattern.is_empty() {
        return None;
    }
    magic.push("exclude");
    Some(join(&magic, pattern.trim_start_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pathspec_means_the_same_from_the_top() {
        for (prefix, typed, expected) in [
            ("", "./src/", "src"),
            ("src/", "a.rs", "src/a.rs"),
            ("src/", ".", "src"),
            ("src/", "../docs", "docs"),
            ("src/", ":/docs", "docs"),
            ("src/", ":^gen", ":!src/gen"),
            ("src/", ":(top,glob)**/*.rs", ":(glob)**/*.rs"),
            ("", "../out", "../out"),
        ] {
            assert_eq!(from_the_top(prefix, &[typed.to_owned()]), [expected]);
        }
        assert_eq!(
            negated(":(glob)a/**").as_deref(),
            Some(":(glob,exclude)a/**")
        );
        assert_eq!(negated(":!a"), None);
    }
}
