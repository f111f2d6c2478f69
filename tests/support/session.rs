//! Commands with all that they print, gathered for one snapshot, so that a change of wording is a diff to review.

use super::{Machine, text};

/// What differs from run to run, and what stands in for it.
const UNSTABLE: [(&str, &str); 11] = [
    (r"--on [0-9a-f]{16}", "--on COMMIT"),
    (r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\dZ)?", "DATE"),
    (r"SHA256:[A-Za-z0-9+/]{43}", "FINGERPRINT"),
    (r"ssh-ed25519[ :][A-Za-z0-9+/]+", "KEY"),
    (r"\b[0-9a-f]{64}\b", "HASH"),
    (r"\b[0-9a-f]{40}\b", "COMMIT"),
    (r"\b[0-9a-f]{32}\b", "ID"),
    (r"\b[0-9a-f]{16}\b", "MARK"),
    (r"commit [0-9a-f]{12}\b", "commit COMMIT"),
    (r"-[0-9a-f]{8}\.md", "-DRAFT.md"),
    (r"\b[0-9a-f]{7}\b", "SHORT"),
];

pub struct Session<'a> {
    machine: &'a Machine,
    shown: String,
}

impl<'a> Session<'a> {
    pub fn on(machine: &'a Machine) -> Self {
        Self {
            machine,
            shown: String::new(),
        }
    }

    /// `line` is split at spaces.
    pub fn run(&mut self, line: &str) -> &mut Self {
        self.feed(line, "")
    }

    pub fn feed(&mut self, line: &str, input: &str) -> &mut Self {
        let ran = self
            .machine
            .feed(&line.split(' ').collect::<Vec<_>>(), input.as_bytes());
        self.shown += &format!("$ debate {line}\n{}", ran.stdout);
        self.shown
            .extend(ran.stderr.lines().map(|line| format!("! {line}\n")));
        if ran.code != 0 {
            self.shown += &format!("[exit {}]\n", ran.code);
        }
        self
    }

    pub fn note(&mut self, text: &str) -> &mut Self {
        self.shown += &format!("{text}\n");
        self
    }

    #[track_caller]
    pub fn matches(&self, snapshot: &str) {
        let shown = self.shown.replace(text(&self.machine.home), "~");
        let mut settings = insta::Settings::new();
        settings.set_filters(UNSTABLE);
        settings.set_snapshot_path("../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(snapshot, shown));
    }
}
