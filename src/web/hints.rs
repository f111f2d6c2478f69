//! Hints as things to do on the pages.

use crate::error::Hint;

pub fn word(hint: &Hint) -> Option<String> {
    let words = match hint {
        Hint::Plain(text) => text,
        Hint::Draft(path) => return Some(format!("your text is kept in {}", path.display())),
        Hint::Deliver { slug } => {
            return Some(format!(
                "what you wrote is safe here, and `debate sync {slug}` delivers it"
            ));
        }
        Hint::Replaced { changes, .. } => {
            return Some(format!(
                "this is what stands now (+), and what it replaced (-):\n{changes}"
            ));
        }
        Hint::Invite { guest, .. } => return Some(format!("a seat must first invite {guest}")),
        Hint::GiveText | Hint::GiveReviewText => "write something in the box",
        Hint::RemoveSecret => "take it out, and send the form again",
        Hint::ChooseRuling => "rule on a point, ask for more rounds, or write something",
        Hint::FindWritableStore => "start the server where it can write to the store",
        Hint::FindOrStart { .. } => "the first page lists the debates",
        Hint::RequestChanges { .. } => "to send a conclusion back, request changes in its review",
        Hint::HavePointsAsked { .. } => "a seat must first put the open points to you",
        Hint::ReadLog { .. }
        | Hint::ReadDraft { .. }
        | Hint::ListPoints { .. }
        | Hint::Seat { .. } => "load the debate's page again, to see where it stands",
        // No page starts a debate or speaks for a seat.
        Hint::Terminal(_)
        | Hint::Remedy(_)
        | Hint::MendCitations
        | Hint::MendProofs
        | Hint::Reopen
        | Hint::NameSigner
        | Hint::ChooseStructuredMode
        | Hint::LookUpFields
        | Hint::Join { .. } => {
            return None;
        }
    };
    Some(words.to_owned())
}

/// Beside a form that still holds the text, on a page that shows where the debate stands.
pub fn word_beside_form(hint: &Hint) -> Option<String> {
    match hint {
        Hint::Draft(_)
        | Hint::ReadLog { .. }
        | Hint::ReadDraft { .. }
        | Hint::ListPoints { .. }
        | Hint::Seat { .. } => None,
        _ => word(hint),
    }
}
