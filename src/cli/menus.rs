//! Questions to the person at the terminal.

use std::io::{self, Write};
use std::time::Duration;

use super::ui::say;
use crate::app::people::resolve::{self, Resolution};
use crate::app::shown::Pin;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::History;
use crate::protocol::frozen::text::printable;
use crate::protocol::point::PointStatus;
use crate::protocol::ruling::Ruling;
use crate::render::terminal::look::Look;
use crate::render::terminal::points;
use crate::system::keyboard;

/// The next line, if one is typed within `patience`. The end of input is an error.
pub fn typed_within(patience: Duration) -> Result<Option<String>> {
    if !keyboard::has_input_within(patience) {
        return Ok(None);
    }
    let line = io::stdin().lines().next().and_then(Result::ok);
    line.map(|line| Some(line.trim().to_owned()))
        .ok_or_else(|| {
            Error::new(
                ErrorCategory::Interrupted,
                Code::Interrupted,
                "the input ended, so nothing was recorded",
            )
        })
}

pub fn show_prompt(prompt: &str) {
    let _ = write!(io::stderr(), "{} ", printable(prompt));
}

pub fn ask(prompt: &str) -> Result<String> {
    show_prompt(prompt);
    typed_within(Duration::MAX).map(Option::unwrap_or_default)
}

/// An empty line is a no.
pub fn confirm(prompt: &str) -> Result<bool> {
    Ok(["y", "yes"].contains(&ask(&format!("{prompt} [y/N]"))?.to_lowercase().as_str()))
}

pub fn choose<T: Clone>(choices: &[(String, T)]) -> Result<T> {
    choices
        .iter()
        .zip(1..)
        .for_each(|((label, _), number)| say(&format!("  {number}) {label}")));
    loop {
        let number = ask(&format!("Choose 1 to {}:", choices.len()))?
            .parse::<usize>()
            .ok();
        if let Some((_, value)) = number.and_then(|number| choices.get(number.checked_sub(1)?)) {
            return Ok(value.clone());
        }
    }
}

/// Takes the user through the open points.
pub fn resolution(history: &History, width: usize) -> Result<Resolution> {
    let (report, cycle) = (crate::report::Report::of(history), history.header.rounds);
    let mut resolution = Resolution {
        on: history.tip.as_ref().map(|tip| Pin::Commit(tip.to_string())),
        ..Resolution::default()
    };
    say("How do you want to go on?");
    if choose(&[
        ("Rule on each open point".to_owned(), false),
        (format!("Another full cycle of {cycle} rounds"), true),
    ])? {
        return Ok(Resolution {
            rounds: Some(cycle),
            ..resolution
        });
    }
    let seats = || history.state.active().map(|seat| seat.name.clone());
    let mut choices: Vec<(String, Option<Ruling>)> = seats()
        .map(|seat| (format!("Side with {seat}"), Some(Ruling::Side(seat))))
        .collect();
    choices
        .extend(seats().map(|seat| (format!("Leave it to {seat}"), Some(Ruling::Delegate(seat)))));
    choices.push((
        "One more round on this point alone".to_owned(),
        Some(Ruling::Discuss),
    ));
    let rulable = resolve::rulable(history);
    for point in rulable.into_iter().filter_map(|id| report.point(id)) {
        say(&format!(
            "\n{}",
            points::entry(
                &report,
                point,
                Look {
                    colour: false,
                    width
                }
            )
            .trim_end()
        ));
        let stands = point.point.status == PointStatus::Ruled;
        // A question is about the open points alone.
        if stands && history.state.question.is_some() {
            continue;
        }
        let leave = if stands {
            "Leave the ruling as it is"
        } else {
            "Leave it open"
        };
        let choices = [&choices[..], &[(leave.to_owned(), None)]].concat();
        resolution
            .rulings
            .extend(choose(&choices)?.map(|ruling| (point.point.id, ruling)));
    }
    let silence = (resolution.rulings.is_empty() && history.state.question.is_some())
        .then(|| "Leave the points open, and summarize.".to_owned());
    resolution.remark = Some(ask("\nAnything to add? (Enter for nothing)")?)
        .filter(|remark| !remark.is_empty())
        .or(silence);
    Ok(resolution)
}
