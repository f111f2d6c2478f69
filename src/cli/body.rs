//! Where a body comes from: an argument, `-m`, a file, standard input, or the editor.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;

use super::context::Context;
use super::environment;
use super::parsers::Bytes;
use crate::app::drafts;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::{Rule, limits};
use crate::system::{files, platform};

/// A body at the limit, in UTF-16 with CRLF, is no larger than this.
const MOST_INPUT_BYTES: usize = 4 * limits::BODY_BYTES + 64;

#[derive(Debug, Args)]
#[group(id = "text", multiple = false)]
pub struct BodyArgs {
    /// The text; `-` reads standard input
    #[arg(allow_negative_numbers = true)]
    body: Option<Bytes>,
    /// The text
    #[arg(short, long, value_name = "TEXT")]
    message: Option<Bytes>,
    /// Read the text from a file
    #[arg(short = 'F', long)]
    file: Option<PathBuf>,
}

impl BodyArgs {
    pub fn of(message: Option<Bytes>, file: Option<PathBuf>) -> Self {
        Self {
            body: None,
            message,
            file,
        }
    }

    pub fn is_from_a_file(&self) -> bool {
        self.file.is_some()
    }

    /// The body, if one was named. Standard input is read only when it is.
    pub fn optional(&self, context: &Context) -> Result<Option<String>> {
        let bytes = match (&self.body, &self.message, &self.file) {
            (Some(Bytes(dash)), ..) if dash == b"-" => standard_input()?,
            (Some(Bytes(text)), ..) | (_, Some(Bytes(text)), _) => text.clone(),
            (.., Some(file)) if file == Path::new("-") => standard_input()?,
            (.., Some(file)) => read_file(file).reading(file)?,
            _ => return Ok(None),
        };
        tidy(&bytes, context).map(Some)
    }

    pub fn required(&self, context: &Context) -> Result<String> {
        match self.optional(context)? {
            Some(text) => Ok(text),
            None if io::stdin().is_terminal() => tidy(&from_editor()?, context),
            None => tidy(&standard_input()?, context),
        }
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    files::read_up_to(File::open(path)?, MOST_INPUT_BYTES)
}

pub fn standard_input() -> Result<Vec<u8>> {
    files::read_up_to(io::stdin().lock(), MOST_INPUT_BYTES).reading(Path::new("standard input"))
}

pub fn tidy(bytes: &[u8], context: &Context) -> Result<String> {
    if bytes.len() > MOST_INPUT_BYTES {
        return Err(
            Error::refused(Rule::Limit, "the body is larger than the limit of 1 MiB")
                .hint("shorten it; so much is not read to its end, and no draft is kept"),
        );
    }
    drafts::decode(&context.config()?, bytes)
}

fn from_editor() -> Result<Vec<u8>> {
    let editor = environment::variable("VISUAL")
        .or(environment::variable("EDITOR"))
        .unwrap_or_else(|| platform::USUAL_EDITOR.to_owned());
    let file = tempfile::Builder::new()
        .prefix("debate-")
        .suffix(".md")
        .tempfile()
        .at(Path::new("a temporary file"))?;
    let path = file.into_temp_path();
    let succeeded = platform::shell(&editor)
        .arg(&path)
        .status()
        .is_ok_and(|status| status.success());
    let text = read_file(&path).at(&path)?;
    if succeeded {
        return Ok(text);
    }
    let message = format!("the editor `{editor}` failed, so nothing was sent");
    let mut error =
        Error::refused(Code::Editor, message).hint("set EDITOR, or give the text with -m or -F");
    if !text.is_empty()
        && let Ok(path) = path.keep()
    {
        error = error.hint(format!("your text is kept in {}", path.display()));
    }
    Err(error)
}
