//! Remote addresses, as git reads them.

use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq, Eq)]
pub enum Address<'a> {
    Local(PathBuf),
    Ssh {
        destination: &'a str,
        port: Option<&'a str>,
        path: &'a str,
    },
    Web {
        scheme: &'a str,
        host: &'a str,
        path: &'a str,
    },
    Other,
}

pub fn parse(url: &str) -> Address<'_> {
    if url
        .split_once("::")
        .is_some_and(|(helper, _)| helper.chars().all(char::is_alphanumeric))
    {
        return Address::Other;
    }
    if let Some((scheme, rest)) = url.split_once("://") {
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        return match scheme {
            "file" => Address::Local(PathBuf::from(path)),
            "http" | "https" => Address::Web {
                scheme,
                host: authority.rsplit('@').next().unwrap_or(authority),
                path,
            },
            "ssh" | "git+ssh" | "ssh+git" => {
                let with_port = authority
                    .rsplit_once(':')
                    .filter(|(_, port)| port.parse::<u16>().is_ok());
                let path = path
                    .strip_prefix('/')
                    .filter(|rest| rest.starts_with('~'))
                    .unwrap_or(path);
                let (destination, port) =
                    with_port.map_or((authority, None), |(host, port)| (host, Some(port)));
                Address::Ssh {
                    destination,
                    port,
                    path,
                }
            }
            _ => Address::Other,
        };
    }
    match url.split_once(':') {
        Some((destination, path))
            if !destination.contains('/') && !Path::new(url).is_absolute() =>
        {
            Address::Ssh {
                destination,
                port: None,
                path,
            }
        }
        _ => Address::Local(PathBuf::from(url)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_git_reads_them() {
        assert_eq!(
            parse("git@host:a/b.git"),
            Address::Ssh {
                destination: "git@host",
                port: None,
                path: "a/b.git"
            }
        );
        assert_eq!(
            parse("ssh://me@host:22/~/r"),
            Address::Ssh {
                destination: "me@host",
                port: Some("22"),
                path: "~/r"
            }
        );
        assert_eq!(
            parse("https://u:p@host:3000/o/r"),
            Address::Web {
                scheme: "https",
                host: "host:3000",
                path: "/o/r"
            }
        );
        assert_eq!(parse("./a:b"), Address::Local("./a:b".into()));
        assert_eq!(
            parse("file:///srv/r.git"),
            Address::Local("/srv/r.git".into())
        );
        assert_eq!(parse("ext::command"), Address::Other);
    }
}
