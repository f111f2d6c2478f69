//! Colour and width: how text is shown on one terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::protocol::frozen::text::printable_line;
use crate::protocol::{Header, Status};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
const SEAT_COLOURS: [AnsiColor; 6] = [
    AnsiColor::Cyan,
    AnsiColor::Magenta,
    AnsiColor::Blue,
    AnsiColor::Green,
    AnsiColor::BrightCyan,
    AnsiColor::BrightMagenta,
];

#[derive(Debug, Clone, Copy, Default)]
pub struct Look {
    pub colour: bool,
    pub width: usize,
}

impl Look {
    pub const PLAIN: Look = Look {
        colour: false,
        width: 100,
    };

    /// One line of anyone's text, made printable and then styled.
    pub fn paint(self, style: Style, text: &str) -> String {
        let text = printable_line(text);
        if self.colour && !style.is_plain() && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.into_owned()
        }
    }

    /// Columns that line up. The last one is not padded.
    pub fn table(self, rows: &[Vec<(Style, String)>]) -> String {
        let mut widths = Vec::new();
        for row in rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, (_, cell)) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        let mut text = String::new();
        for row in rows {
            for ((style, cell), width) in row.iter().zip(&widths) {
                text.push_str(&self.paint(*style, cell));
                text.extend(std::iter::repeat_n(' ', width - cell.width() + 2));
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }
}

/// Each seat has a colour of its own, and people share one.
pub fn speaker(header: &Header, name: &str) -> Style {
    header.seat(name).map_or(CAUTION, |seat| {
        SEAT_COLOURS[seat % SEAT_COLOURS.len()].on_default()
    })
}

pub fn status(status: Status) -> Style {
    match status {
        Status::Open => Style::new(),
        Status::AwaitingUser => CAUTION,
        Status::Converged => GOOD,
        Status::Closed => DIM,
    }
}

/// A line for each seat that was assigned a part.
pub fn roles(header: &Header, look: Look) -> String {
    let line =
        |(seat, role)| look.paint(CAUTION, &format!("{seat}'s assigned role: {role}")) + "\n";
    header.roles().map(line).collect()
}

/// The style of a debate's state. A conclusion that leaves dissent is not shown as good news.
pub fn tone(history: &crate::protocol::History) -> Style {
    match history.state.standing_conclusion() {
        Some(_) if history.drift.is_some() => CAUTION,
        Some(_) if !crate::report::words::is_settled(history) => CAUTION,
        _ => status(history.state.status()),
    }
}
