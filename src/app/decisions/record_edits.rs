//! What people wrote into a decision record by hand. Proposing again must lose none of it.

use similar::{ChangeTag, TextDiff};

use crate::app::{App, shown};
use crate::error::{Code, Error, Remedy};
use crate::import::front_matter::FrontMatter;
use crate::protocol::frozen::markdown::{fenced_as, one_line};
use crate::protocol::frozen::text::printable;
use crate::protocol::{History, Kind, Slug};
use crate::record::{compare, editable, v1, v2};

/// The lines of a record, outside its Notes, that differ from what the debate signed.
#[derive(Debug)]
pub struct RecordEdit {
    pub file: String,
    /// One to a line, each after its `+` or `-`, and safe to print.
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditChoice {
    SendToSeats,
    KeepInNotes,
    Stop,
}

impl RecordEdit {
    /// The edits in `text` that are neither in its Notes nor sent to the seats. `fresh` is the record as it would be now.
    pub fn find(app: &App, history: &History, file: &str, text: &str, fresh: &str) -> Option<Self> {
        let signed = as_signed(app, &history.header.slug, text).unwrap_or_else(|| fresh.to_owned());
        let (body, notes) = editable::body_and_notes(text);
        let (signed_body, _) = editable::body_and_notes(&signed);
        compare::body_difference(body, signed_body)?;
        let sent = history
            .entries
            .iter()
            .filter(|entry| matches!(entry.kind(), Kind::Review | Kind::Steer));
        let kept: Vec<&str> = sent
            .map(|entry| entry.block.body.as_str())
            .chain([notes])
            .collect();
        let kept = one_line(&kept.join("\n"));
        let [signed_words, words] = [signed_body, body].map(one_line);
        let mut lines = Vec::new();
        for change in TextDiff::from_lines(signed_body, body).iter_all_changes() {
            let line = one_line(change.value());
            // A line that was only wrapped anew is still in the other text.
            let other = if change.tag() == ChangeTag::Insert {
                &signed_words
            } else {
                &words
            };
            let bare = line.trim_start_matches(['-', '*', '+', ' ']);
            if change.tag() != ChangeTag::Equal && !other.contains(bare) && !kept.contains(bare) {
                lines.push(format!("{} {}", change.tag(), change.value().trim_end()));
            }
        }
        (!lines.is_empty()).then(|| Self {
            file: file.to_owned(),
            diff: printable(&lines.join("\n")).into_owned(),
        })
    }

    /// The text of a request for changes.
    pub fn for_the_seats(&self) -> String {
        format!(
            "A reviewer edited the record. Take this into the conclusion:\n\n{}",
            fenced_as("diff", &self.diff)
        )
    }

    pub fn for_the_notes(&self) -> String {
        format!(
            "\nA reviewer's edit to the text above:\n\n{}\n",
            fenced_as("diff", &self.diff)
        )
    }

    pub fn refusal(&self, app: &App, slug: &Slug) -> Error {
        let why = format!(
            "{} was edited by hand, and a new record would drop that edit, so nothing was written",
            self.file
        );
        let marked: Vec<String> = self.diff.lines().map(|line| format!("│{line}")).collect();
        let draft = app.store.drafts.save(
            &format!("{slug}-record-edit"),
            self.for_the_seats().as_bytes(),
        );
        let text = draft.map_or("-m TEXT".to_owned(), |path| {
            format!("-F {}", path.display())
        });
        Error::refused(Code::Record, why)
            .hint(marked.join("\n"))
            .hint(Remedy::SendEditToSeats { slug: slug.clone(), text: text.to_string() })
            .hint("to keep it as an unsigned note: move it under `## Notes` on the branch, and propose again; on a terminal, `propose` offers both")
    }
}

/// The record as it was written from the commit that it names.
fn as_signed(app: &App, slug: &Slug, text: &str) -> Option<String> {
    let (front, _) = FrontMatter::split(text).ok()?;
    let then = shown::history_at(app, slug, front.get("debate-commit")?)?;
    let branch = front.get("debate-branch")?;
    match front.get("debate-record")? {
        v1::FORMAT => v1::render(&then, branch),
        _ => Some(v2::render(&then, branch)),
    }
}
