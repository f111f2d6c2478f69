//! What a terminal would show of a program's output: its colours gone, and what it erased gone too.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

/// `None` if the output moves about the screen, so that its words cannot be told.
pub fn shown(output: &str) -> Option<String> {
    let output = output.replace("\r\n", "\n");
    if !output.contains(['\x1b', '\x08']) {
        // With no other code beside it, a carriage return ends a line.
        return Some(
            output
                .replace('\r', "\n")
                .replace(|c: char| c.is_control() && c != '\n' && c != '\t', ""),
        );
    }
    let (mut parser, mut screen) = (Parser::<DefaultCharAccumulator>::new(), Screen::default());
    output
        .bytes()
        .for_each(|byte| parser.advance(&mut screen, byte));
    screen.text.extend(&screen.line);
    (!screen.has_jumped).then_some(screen.text)
}

#[derive(Default)]
struct Screen {
    /// The lines that are finished.
    text: String,
    line: Vec<char>,
    column: usize,
    has_jumped: bool,
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        match self.line.get_mut(self.column) {
            _ if c.is_control() && c != '\t' => return,
            Some(cell) => *cell = c,
            None => self.line.push(c),
        }
        self.column = (self.column + 1).min(self.line.len());
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => {
                self.text.extend(self.line.drain(..).chain(['\n']));
                self.column = 0;
            }
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        let number = params
            .iter()
            .next()
            .and_then(|values| values.first())
            .map_or(0, |value| usize::from(*value));
        match (action, number) {
            (b'D', _) => self.column = self.column.saturating_sub(number.max(1)),
            (b'C', _) => self.column = (self.column + number.max(1)).min(self.line.len()),
            (b'G', _) => self.column = number.saturating_sub(1).min(self.line.len()),
            (b'K' | b'J', 0) => self.line.truncate(self.column),
            (b'K', _) => (self.line, self.column) = (Vec::new(), 0),
            // Colours and modes change no word.
            (b'm' | b'h' | b'l' | b'n' | b'q' | b'c', _) => {}
            _ => self.has_jumped |= !self.text.trim().is_empty() || !self.line.is_empty(),
        }
    }
}
