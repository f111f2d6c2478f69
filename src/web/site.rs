//! What every page knows.

use crate::app::App;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::error::{Error, Result};
use crate::protocol::frozen::text::printable;
use crate::protocol::names;

pub const VISIT_BYTES: usize = 8;

pub struct Site {
    pub token: String,
    pub name: Option<String>,
    pub version: u64,
    pub offline: bool,
    /// Nothing can be fetched just now.
    pub is_cut_off: bool,
    /// Names one loading of a page in one of the browser's tabs. It lasts through the page's live updates.
    pub visit: String,
    /// The open questions that this person can answer, in all debates.
    pub questions: Vec<Item>,
}

impl Site {
    pub fn signer(&self) -> Result<&str> {
        self.name.as_deref().ok_or_else(|| {
            Error::usage("this server only reads")
                .hint("name yourself with `debate config user NAME`, and start it again")
        })
    }

    /// A visit's name goes into a file's, so any that this server cannot have made is ignored.
    pub fn continue_visit(&mut self, visit: Option<&String>) {
        if let Some(visit) = visit
            && names::is_hex(visit, 2 * VISIT_BYTES)
        {
            self.visit.clone_from(visit);
        }
    }

    pub fn find_questions(&mut self, app: &App) -> Result<()> {
        let name = self.name.as_deref();
        self.questions = ReadInbox { name }.questions(app)?;
        for item in &mut self.questions {
            item.title = printable(&item.title).into_owned();
        }
        Ok(())
    }

    pub fn title_prefix(&self) -> String {
        match self.questions.len() {
            0 => String::new(),
            1 => "(1) Question · ".to_owned(),
            many => format!("({many}) Questions · "),
        }
    }
}
