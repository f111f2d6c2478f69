//! Reading what git and a host said when they failed. Their words are all that tells one cause from another.

use crate::system::process::Output;

/// Room for a host that lists several findings. Links are kept even past it.
const MOST_LINES: usize = 40;
const MOST_LINKS: usize = 10;

const NOISE: [&str; 11] = [
    "hint:",
    "To ",
    "From ",
    "error: failed to push",
    "Please make sure",
    "and the repository exists",
    "fatal: Could not read from remote",
    "warning: ",
    "Enumerating objects",
    "Delta compression",
    "Total ",
];

/// What git and the remote said, without progress, advice or ornament.
pub fn explanation(output: &Output) -> String {
    let text = output.stderr_text();
    let said: Vec<&str> = text.split(['\n', '\r']).filter_map(substance).collect();
    if said.len() <= MOST_LINES {
        return said.join("; ");
    }
    // A banner comes before the cause, and advice after it.
    let (start, rest) = said.split_at(MOST_LINES / 2);
    let (middle, end) = rest.split_at(rest.len() - MOST_LINES / 2);
    let links = middle.iter().filter(|line| line.contains("://"));
    let links: Vec<&str> = links.take(MOST_LINKS).copied().collect();
    [start, &["…"], &links, end].concat().join("; ")
}

fn substance(line: &str) -> Option<&str> {
    let is_the_hosts = line.starts_with("remote:");
    let line = line.trim_start_matches("remote:").trim();
    // A host's own sentence may start as git's `To URL` does.
    let is_noise = |noise: &&str| line.starts_with(noise) && !(is_the_hosts && *noise == "To ");
    if !line.contains(char::is_alphanumeric) || line.contains("% (") || NOISE.iter().any(is_noise) {
        return None;
    }
    Some(line.trim_start_matches("fatal: ").trim_matches(['—', ' ']))
}

fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Why a host turned a push down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rejection {
    /// The same push may be taken later.
    Passing,
    OlderHook,
    OurHook,
    Secret,
    Email,
    Signature,
    Other,
}

impl Rejection {
    pub fn of(reason: &str) -> Self {
        // A branch is named after its topic, whose words must not pass for the host's.
        let words = reason.split(' ').filter(|word| !word.contains('/'));
        let words = words.collect::<Vec<_>>().join(" ");
        if reason.contains("debate: refused") && reason.contains("`newer`") {
            Self::OlderHook
        } else if reason.contains("debate: refused") {
            Self::OurHook
        } else if says(&words, &["push protection", "secrets"]) {
            Self::Secret
        } else if says(&words, &["email", "e-mail", "@debate.invalid"]) {
            Self::Email
        } else if says(
            &words,
            &["verified signature", "must be signed", "unverified commit"],
        ) {
            Self::Signature
        } else if is_passing(reason) {
            Self::Passing
        } else {
            Self::Other
        }
    }
}

fn is_passing(reason: &str) -> bool {
    let troubles = [
        "internal server error",
        "internal error",
        "internal api",
        "error in commit_refs",
        "[remote rejected] (failure)",
        "temporarily unavailable",
        "service unavailable",
        "bad gateway",
        "deadline exceeded",
        "timed out",
        "try again later",
        "no space left",
    ];
    let has_moved = reason.contains("cannot lock ref") && reason.contains("but expected");
    says(reason, &troubles) || has_moved || is_rate_limit(reason) || is_ref_locked(reason)
}

fn is_rate_limit(cause: &str) -> bool {
    says(cause, &["rate limit", "too many requests", "error: 429"])
}

/// Whether a push failed only because another holds the ref just now, as files and reftables word it.
pub fn is_ref_locked(reason: &str) -> bool {
    says(reason, &[".lock': file exists", "cannot lock references"])
}

/// Whether the ref was not where we last saw it, or another push held it.
pub fn is_race(summary: &str) -> bool {
    let races = [
        "stale info",
        "fetch first",
        "failed to update ref",
        "failed to lock",
        "cannot lock ref",
        "incorrect old value",
        "reference already exists",
    ];
    says(summary, &races)
}

/// Whether a fetch got its objects, and failed only because another process moved or held the ref that it writes.
pub fn is_local_ref_race(said: &str) -> bool {
    let races = [
        "cannot lock ref",
        "cannot update ref",
        "unable to update local ref",
        "couldn't set 'refs/",
    ];
    (says(said, &races) || is_race(said)) && !is_of_damage(said)
}

/// Whether the host does not know us, or will not let us do this. Some answer a rate limit with 403 too.
pub fn is_login_refused(cause: &str) -> bool {
    let refusals = [
        "could not read username",
        "could not read password",
        "authentication failed",
        "too many authentication failures",
        "permission denied (",
        "host key verification",
        "error: 401",
        "error: 403",
        " denied to ",
        "marked as read only",
        "repository not found",
        "not allowed to push",
        "permission denied for writing",
        "you don't have permission",
    ];
    says(cause, &refusals) && !is_rate_limit(cause)
}

pub fn is_other_hash(cause: &str) -> bool {
    says(
        cause,
        &["hash algorithm", "mismatched algorithms", "object format"],
    )
}

/// Whether git tripped over an object or a ref. It does not say on which side.
pub fn is_of_damage(cause: &str) -> bool {
    let signs = [
        "object file ",
        "loose object",
        "bad object",
        "bad tree object",
        "missing blob",
        "unable to read",
        "failed to read delta",
        "failed to traverse",
        "unresolved delta",
        "all necessary objects",
        "reference broken",
        "invalid object",
        "could not parse commit",
    ];
    says(cause, &signs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejections_are_told_apart_in_the_words_of_each_forge() {
        use Rejection::*;
        for (reason, kind) in [
            ("[remote rejected] (Internal Server Error)", Passing),
            (
                "fatal error in commit_refs [remote rejected] (failure)",
                Passing,
            ),
            (
                "(cannot lock ref 'refs/heads/debate/email': is at 1 but expected 2)",
                Passing,
            ),
            (
                "GitLab: Internal API unreachable (pre-receive hook declined)",
                Passing,
            ),
            ("Too many requests (pre-receive hook declined)", Passing),
            (
                "cannot lock ref 'refs/heads/debate/t': 'refs/heads/debate' exists",
                Other,
            ),
            (
                "Not allowed to push to protected branch debate/secrets",
                Other,
            ),
            (
                "GitLab: Author 'a@debate.invalid' is not a member of team",
                Email,
            ),
            ("- Commit author email must end with @example.com", Email),
            ("hook: got one reviewer but expected two", Other),
            ("- Commits must have verified signatures.", Signature),
            (
                "GITHUB PUSH PROTECTION; - Push cannot contain secrets",
                Secret,
            ),
            ("debate: refused x: \"internal error\" is no name", OurHook),
        ] {
            assert_eq!(Rejection::of(reason), kind, "{reason}");
        }
    }

    #[test]
    fn a_refused_login_lasts_and_a_rate_limit_does_not() {
        for cause in [
            "git@host: Permission denied (publickey).",
            "ERROR: Permission to o/r.git denied to ann.",
            "ERROR: The key you are authenticating with has been marked as read only.",
            "ERROR: You are not allowed to push code to this project.",
        ] {
            assert!(is_login_refused(cause), "{cause}");
        }
        assert!(!is_login_refused(
            "Rate limit exceeded; returned error: 403"
        ));
    }

    #[test]
    fn a_long_message_keeps_its_start_its_links_and_its_end() {
        let filler = "remote: more\n".repeat(50);
        let output = Output {
            stderr: format!("first\n{filler}remote: https://h/allow\n{filler}last").into(),
            ..Output::default()
        };
        let said = explanation(&output);
        assert!(
            said.starts_with("first; ") && said.ends_with("; last"),
            "{said}"
        );
        assert!(
            said.contains("https://h/allow") && said.len() < 400,
            "{said}"
        );
    }
}
