//! What every page knows.

use crate::app::App;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::error::{Error, Result};
use crate::protocol::frozen::text::printable;

pub struct Site {
    pub token: String,
    pub name: Option<String>,
    pub version: u64,
    pub offline: bool,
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
