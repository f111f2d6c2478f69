//! An ordinary clone, in which turns and forgeries are made with a text editor and `git commit -S`.

use std::fs;
use std::path::Path;

use super::{Machine, Ran, Running, World, text};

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

impl Machine {
    /// Starts a debate as `init` does, but in that format. `args` begin with its slug and the seat that starts it.
    ///
    /// The tool starts a structured debate only in the newest format, so an older one is done by signing its first commit again.
    #[track_caller]
    pub fn init_in_format(&self, format: &str, args: &[&str]) {
        if format == "3" {
            self.ok(&[&["init"], args].concat());
            return;
        }
        let started = self.run(&[&["--offline", "init"], args].concat());
        let has_remote = started.code == 3;
        let (branch, store) = (
            format!("refs/heads/debate/{}", args[0]),
            self.in_repository(),
        );
        let page = store
            .try_git(&["show", &format!("{branch}:debate.md")])
            .exits(0)
            .stdout;
        let piped = |args: &[&str], input: &str| {
            let ran = Running::start(&mut store.command("git", args), input.as_bytes()).finish();
            ran.exits(0).stdout.trim_end().to_owned()
        };
        let is_older = |line: &&str| !line.starts_with("diff-");
        let page: String = page.split_inclusive('\n').filter(is_older).collect();
        let page = page.replacen("\nversion: 3\n", &format!("\nversion: {format}\n"), 1);
        let blob = piped(&["hash-object", "-w", "--stdin"], &page);
        let tree = piped(&["mktree"], &format!("100644 blob {blob}\tdebate.md\n"));
        let key = format!("-S{}", text(&self.key(args[1])));
        let commit = store.git(&[
            "-c",
            "gpg.format=ssh",
            "commit-tree",
            &key,
            "-m",
            "open",
            &tree,
        ]);
        store.git(&["update-ref", &branch, &commit]);
        fs::remove_file(self.store().join(format!("{}.md", args[0]))).unwrap();
        self.ok(&[if has_remote { "sync" } else { "path" }, args[0]]);
    }
}
