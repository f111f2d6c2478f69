//! Remote addresses, as git reads them.

use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq, Eq)]
pub enum Address<'a> {
    Local(PathBuf),
    Ssh { destination: &'a str, port: Option<&'a str>, path: &'a str },
    Web { scheme: &'a str, host: &'a str, path: &'a str },
    Other,
}

pub fn parse(url: &str) -> Address<'_> {
    if url.split_once("::").is_some_and(|(helper, _)| helper.chars().all(char::is_alphanumeric)) {
        return Address::Other;
    }
    if let Some((scheme, rest)) = url.split_once("://") {
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        return match scheme {
            "file" => Address::Local(PathBuf::from(path)),
            "http" | "https" => Address::Web { scheme, host: authority.rsplit('@').next().unwrap_or(authority), path },
            "ssh" | "git+ssh" | "ssh+git" => {
                let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
                let path = path.strip_prefix('/').filter(|rest| rest.starts_with('~')).unwrap_or(path);
                let (destination, port) = with_port.map_or((authority, None), |(host, port)| (host, Some(port)));
                Address::Ssh { destination, port, path }
            }
            _ => Address::Other,
        };
    }
    match url.split_once(':') {
        Some((destination, path)) if !destination.contains('/') && !Path::new(url).is_absolute() => {
            Address::Ssh { destination, port: None, path }
        }
        _ => Address::Local(PathBuf::from(url)),
    }
}

/// Hides the password, or a token given as the user, of every URL in `text`.
pub fn redact(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut redacted = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_web = redacted.ends_with("http") || redacted.ends_with("https");
        redacted.push_str("://");
        let url = &piece[..piece.find(char::is_whitespace).unwrap_or(piece.len())];
        // A password may hold a `/` that should have been escaped, so the last `@` counts.
        let user_end = url
            .rfind('@')
            .filter(|&at| url[..at].split('/').next().is_some_and(|start| start.contains(':') || start.len() == at));
        match user_end.map(|at| (piece[..at].split_once(':'), &piece[at..])) {
            Some((Some((user, _)), rest)) if !is_web => redacted.extend([user, ":***", rest]),
            Some((_, rest)) if is_web => redacted.extend(["***", rest]),
            _ => redacted.push_str(piece),
        }
    }
    redacted
}

pub fn percent_encoded(name: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-_.".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    name.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_plain_urls_are_not() {
        for (text, expected) in [
            ("https://bob:s3cret@host/r.git", "https://***@host/r.git"),
            ("https://ghp_token@host/r.git", "https://***@host/r.git"),
            ("https://token:x-oauth-basic@host/r", "https://***@host/r"),
            ("at 'http://a:p@ss/w@host/r' twice http://b:c@d", "at 'http://***@host/r' twice http://***@d"),
            ("ssh://git:pw@host/r", "ssh://git:***@host/r"),
            ("ssh://git@host:22/r", "ssh://git@host:22/r"),
            ("https://host/a@b", "https://host/a@b"),
            ("git@host:r.git", "git@host:r.git"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn addresses_are_read_as_git_reads_them() {
        assert_eq!(parse("git@host:a/b.git"), Address::Ssh { destination: "git@host", port: None, path: "a/b.git" });
        assert_eq!(
            parse("ssh://me@host:22/~/r"),
            Address::Ssh { destination: "me@host", port: Some("22"), path: "~/r" }
        );
        assert_eq!(
            parse("https://u:p@host:3000/o/r"),
            Address::Web { scheme: "https", host: "host:3000", path: "/o/r" }
        );
        assert_eq!(parse("./a:b"), Address::Local("./a:b".into()));
        assert_eq!(parse("file:///srv/r.git"), Address::Local("/srv/r.git".into()));
        assert_eq!(parse("ext::command"), Address::Other);
    }
}
