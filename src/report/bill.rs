//! What a debate cost, and what each seat gave for its share.

use super::point::Section;
use super::whole::{Report, ReportKind};
use crate::protocol::frozen::text::{count, cut};
use crate::protocol::point::PointId;
use crate::protocol::spending::Spending;
use crate::protocol::{Attr, Entry};

const NAMED_POINTS: usize = 8;

pub struct Bill<'a> {
    pub total: Spending,
    pub seats: Vec<SeatBill<'a>>,
    /// What the debate calls a point. `None` if it has no points.
    noun: Option<&'static str>,
}

pub struct SeatBill<'a> {
    pub seat: &'a str,
    /// The one that wrote its last turn, if that is known.
    pub model: Option<&'a str>,
    pub spending: Spending,
    /// The points that no other seat raised, without those that were dropped or dismissed.
    pub raised_alone: Vec<PointId>,
}

impl<'a> Bill<'a> {
    /// `None` if the tool called no agent, as when live agents hold the seats.
    pub fn of(report: &Report<'a>) -> Option<Self> {
        let history = report.history;
        let of_seat = |seat: &'a String| {
            let is_own = |entry: &&Entry| entry.author() == seat;
            let entries = || history.entries.iter().filter(is_own);
            let alone = report.points.iter().filter(|point| {
                point.finders == [seat]
                    && !matches!(point.section, Section::Dropped | Section::Dismissed)
            });
            let last_turn = entries().rfind(|entry| entry.block.attr(Attr::Agent).is_some());
            SeatBill {
                seat,
                model: last_turn.and_then(|entry| entry.block.attr(Attr::Model)),
                spending: Spending::of_entries(entries()),
                raised_alone: alone.map(|point| point.point.id).collect(),
            }
        };
        let seats: Vec<SeatBill> = history.header.participants.iter().map(of_seat).collect();
        let total: Spending = seats.iter().map(|seat| seat.spending).sum();
        let noun = match report.kind {
            _ if report.points.is_empty() => None,
            ReportKind::Review => Some("finding"),
            _ => Some("point"),
        };
        (total.calls > 0).then_some(Self { total, seats, noun })
    }

    /// Each set of seats that are one model. A gateway puts the maker's name before the model's.
    pub fn same_models(&self) -> Vec<Vec<&SeatBill<'a>>> {
        let name = |seat: &SeatBill| Some(seat.model?.rsplit('/').next()?.to_lowercase());
        let mut seats: Vec<&SeatBill> = self.seats.iter().collect();
        seats.sort_by_key(|seat| name(seat));
        seats
            .chunk_by(|one, next| name(one).is_some() && name(one) == name(next))
            .filter(|same| same.len() > 1)
            .map(<[_]>::to_vec)
            .collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |same: Vec<&SeatBill>| {
            let names: Vec<&str> = same.iter().map(|seat| seat.seat).collect();
            format!(
                "{} are the same model, {}, so where they agree that is one opinion.",
                names.join(" and "),
                cut(same[0].model.unwrap_or_default(), 80)
            )
        };
        self.same_models().into_iter().map(warning).collect()
    }

    /// For each seat, who it is and a sentence on what it used and gave.
    pub fn lines(&self) -> Vec<(String, String)> {
        let line = |seat: &SeatBill| {
            let who = match seat.model {
                Some(model) => format!("{} ({})", seat.seat, cut(model, 80)),
                None => seat.seat.to_owned(),
            };
            let mut words = match seat.spending.calls {
                0 => "not called by the tool.".to_owned(),
                _ => in_words(&seat.spending),
            };
            if let Some(noun) = self.noun {
                words += &format!(" {}", contribution(&seat.raised_alone, noun));
            }
            (who, words)
        };
        self.seats.iter().map(line).collect()
    }
}

fn contribution(ids: &[PointId], noun: &str) -> String {
    match ids.len() {
        0 => format!("No {noun} that counts came from it alone."),
        number @ ..=NAMED_POINTS => format!(
            "It alone raised {}: {}.",
            count(number, noun),
            PointId::list(ids.to_vec())
        ),
        number => format!("It alone raised {}.", count(number, noun)),
    }
}

/// Such as `3 calls, 24,000 tokens in (15,000 of them cached) and 900 out, $0.12.`
pub fn in_words(spending: &Spending) -> String {
    let as_far_as = |reporting: u64| match reporting < spending.calls {
        true => format!(
            " for the {} that reported it",
            count(reporting as usize, "call")
        ),
        false => String::new(),
    };
    let mut parts = vec![count(spending.calls as usize, "call")];
    if let Some(sent) = spending.tokens_in {
        let mut tokens = format!("{} tokens in", with_commas(sent));
        if let Some(cached) = spending.tokens_cached {
            tokens += &format!(" ({} of them cached)", with_commas(cached));
        }
        if let Some(written) = spending.tokens_out {
            tokens += &format!(" and {} out", with_commas(written));
        }
        parts.push(tokens + &as_far_as(spending.counted_calls));
    }
    parts.push(match spending.dollars() {
        Some(cost) => dollars(cost) + &as_far_as(spending.priced_calls),
        None => "no cost reported".to_owned(),
    });
    parts.join(", ") + "."
}

pub fn with_commas(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}

/// A cheap model's debate costs less than a cent.
pub fn dollars(cost: f64) -> String {
    let places = if cost < 1.0 { 4 } else { 2 };
    format!("${cost:.places$}")
}
