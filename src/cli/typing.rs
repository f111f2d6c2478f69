//! A line that the user can type while agents think. It is drawn under their spinners, and is signed as a steer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::ui;
use crate::app::App;
use crate::app::people::steer::Steer;
use crate::config::Config;
use crate::error::Result;
use crate::protocol::Slug;
use crate::protocol::frozen::text::printable;
use crate::system::keyboard::Keyboard;
use crate::system::locked;

const POLL: Duration = Duration::from_millis(20);
/// A line this short is a reply to some prompt, or a slip.
const LONGEST_STRAY_LINE: usize = 3;
const INVITATION: &str = "Type to steer the debate. Enter signs it.";

/// Whom a typed line is signed as, and where.
pub struct Steering {
    pub config: Config,
    pub offline: bool,
    pub slug: Slug,
    pub signer: Option<String>,
}

/// It outlives each spell of typing, so that half a steer never becomes the answer to a question.
#[derive(Default)]
struct Typed {
    line: Line,
    /// The last line of one letter, which may be a choice that was offered.
    letter: Option<String>,
}

pub struct Typing {
    steering: Arc<Steering>,
    typed: Arc<Mutex<Typed>>,
    reader: Option<(Arc<AtomicBool>, JoinHandle<()>)>,
}

impl Typing {
    pub fn new(steering: Steering) -> Self {
        Self {
            steering: Arc::new(steering),
            typed: Arc::default(),
            reader: None,
        }
    }

    pub fn start(&mut self, spinners: &MultiProgress) {
        if self.reader.is_some() {
            return;
        }
        let stop = Arc::new(AtomicBool::new(false));
        let (steering, typed) = (Arc::clone(&self.steering), Arc::clone(&self.typed));
        let (spinners, stopped) = (spinners.clone(), Arc::clone(&stop));
        let read = move || {
            while let Some(text) = read_line(&typed, &spinners, &stopped) {
                // The terminal is as usual meanwhile, in case a passphrase is asked for.
                spinners.suspend(|| {
                    steering
                        .sign(&text)
                        .unwrap_or_else(|error| ui::report(&error))
                });
            }
        };
        self.reader = Some((stop, thread::spawn(read)));
    }

    /// Returns once the terminal is as usual, and a steer under way is signed.
    pub fn stop(&mut self) {
        if let Some((stop, reader)) = self.reader.take() {
            stop.store(true, Ordering::Relaxed);
            reader.join().expect("reading keys does not panic");
        }
    }

    pub fn take_letter(&self) -> Option<String> {
        locked(&self.typed).letter.take()
    }
}

impl Drop for Typing {
    fn drop(&mut self) {
        self.stop();
        let unsent = locked(&self.typed).line.text.clone();
        if !unsent.trim().is_empty() {
            ui::notice(format!("this was typed and not sent: {unsent}"));
        }
    }
}

impl Steering {
    fn sign(&self, text: &str) -> Result<()> {
        let steer = Steer {
            topic: &self.slug,
            text,
            signer: self.signer.as_deref(),
            force: false,
        };
        let written = steer.run(&App::new(self.config.clone(), self.offline)?)?;
        ui::say(&format!("Your steer is signed, as block {}.", written.n));
        written.delivered().map(drop)
    }
}

/// The next line that is worth signing. `None` once stopped.
fn read_line(typed: &Mutex<Typed>, spinners: &MultiProgress, stop: &AtomicBool) -> Option<String> {
    let keyboard = Keyboard::take()?;
    let style = ProgressStyle::with_template("> {msg}").expect("the template is valid");
    let bar = spinners.add(ProgressBar::no_length().with_style(style));
    let mut finished = None;
    while let Some(keys) = keyboard.read(POLL) {
        let mut typed = locked(typed);
        match typed.line.take(&keys) {
            Some(text) if text.chars().count() > LONGEST_STRAY_LINE => {
                finished = Some(text);
                break;
            }
            Some(text) => typed.letter = Some(text),
            None => {}
        }
        if stop.load(Ordering::Relaxed) {
            break;
        }
        let shown = match typed.line.text.as_str() {
            "" => INVITATION.into(),
            text => printable(text),
        };
        if bar.message() != shown {
            bar.set_message(shown.into_owned());
        }
    }
    bar.finish_and_clear();
    spinners.remove(&bar);
    finished
}

/// Takes backspace and Ctrl-U, and drops the codes of other keys.
#[derive(Default)]
struct Line {
    text: String,
    parser: anstyle_parse::Parser,
}

struct Edits<'a>(&'a mut String);

impl anstyle_parse::Perform for Edits<'_> {
    fn print(&mut self, typed: char) {
        match typed {
            '\x7f' => drop(self.0.pop()),
            _ => self.0.push(typed),
        }
    }

    fn execute(&mut self, code: u8) {
        match code {
            0x08 | 0x7f => drop(self.0.pop()),
            0x15 => self.0.clear(),
            b'\n' | b'\r' => self.0.push('\n'),
            b'\t' => self.0.push(' '),
            _ => {}
        }
    }
}

impl Line {
    /// The whole text, if `keys` end it. Lines that are pasted together are one text.
    fn take(&mut self, keys: &[u8]) -> Option<String> {
        // Escape on its own starts no code, and must not swallow the next key.
        for &key in if keys == [0x1b] { &[] } else { keys } {
            self.parser.advance(&mut Edits(&mut self.text), key);
        }
        (!keys.is_empty() && self.text.ends_with('\n'))
            .then(|| std::mem::take(&mut self.text).trim().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn a_line_is_edited_as_it_is_typed() {
        let mut line = Line::default();
        for keys in ["no\x15", "Zwei Hä", "\x1b[D", "\x1b", "x\x7f", "user"] {
            assert_eq!(line.take(keys.as_bytes()), None);
        }
        assert_eq!(line.take(b"\n").as_deref(), Some("Zwei Häuser"));
        assert_eq!(line.take(b"One.\nTwo.\n").as_deref(), Some("One.\nTwo."));
    }
}
