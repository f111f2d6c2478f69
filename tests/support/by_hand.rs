//! An ordinary clone, in which turns and forgeries are made with a text editor and `git commit -S`.

use std::fs;
use std::path::Path;

use super::{Machine, Ran, World, text};

pub fn block(marker: &str, body: &str) -> String {
    let word = marker.split(' ').next().unwrap();
    format!("\n<!--{marker} ts=2026-06-07T10:00:00Z-->\n{body}\n<!--/{word}-->\n")
}

pub struct Clone {
    pub machine: Machine,
}

impl Clone {
    pub fn of(world: &World, remote: &Path, slug: &str) -> Self {
        let machine = world.machine(&format!("clone-{}", fastrand::u64(..)));
        machine.git(&[
            "clone",
            "--quiet",
            "--branch",
            &format!("debate/{slug}"),
            text(remote),
            "work",
        ]);
        Self {
            machine: machine.at(&machine.home.join("work")),
        }
    }

    pub fn edit(&self, change: impl FnOnce(String) -> String) -> &Self {
        let page = self.machine.dir.join("debate.md");
        fs::write(&page, change(fs::read_to_string(&page).unwrap())).unwrap();
        self
    }

    pub fn append(&self, marker: &str, body: &str) -> &Self {
        self.edit(|page| page + &block(marker, body))
    }

    /// Runs git with `key` as its signing key.
    pub fn signing(&self, key: &Path, args: &[&str]) -> String {
        self.machine.git(
            &[
                &[
                    "-c",
                    "gpg.format=ssh",
                    "-c",
                    &format!("user.signingkey={}", text(key)),
                ],
                args,
            ]
            .concat(),
        )
    }

    pub fn commit(&self, key: &Path) -> &Self {
        self.machine.git(&["add", "--all"]);
        self.signing(
            key,
            &["commit", "--quiet", "-S", "--allow-empty", "-m", "by hand"],
        );
        self
    }

    pub fn head(&self) -> String {
        self.machine.git(&["rev-parse", "HEAD"])
    }

    pub fn push(&self) -> Ran {
        self.machine.try_git(&["push", "--force", "origin", "HEAD"])
    }
}
