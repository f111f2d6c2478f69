//! What calls have used.

use schemars::JsonSchema;
use serde::Serialize;

use crate::protocol::spending::Spending;
use crate::report::bill::{Bill, SeatBill};

/// A figure is null if no call reported it.
#[derive(Serialize, JsonSchema)]
pub struct Used {
    pub calls: u64,
    /// The cached ones included.
    pub tokens_in: Option<u64>,
    pub tokens_cached: Option<u64>,
    pub tokens_out: Option<u64>,
    /// In dollars.
    pub cost: Option<f64>,
}

impl Used {
    pub fn of(spending: &Spending) -> Self {
        Self {
            calls: spending.calls,
            tokens_in: spending.tokens_in,
            tokens_cached: spending.tokens_cached,
            tokens_out: spending.tokens_out,
            cost: spending.dollars(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct BillJson {
    #[serde(flatten)]
    pub total: Used,
    pub seats: Vec<SeatBillJson>,
    /// Each set of seats that are one model.
    pub same_model: Vec<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub struct SeatBillJson {
    pub seat: String,
    pub model: Option<String>,
    #[serde(flatten)]
    pub used: Used,
    /// The ids of the points that count and that no other seat raised.
    pub raised_alone: Vec<String>,
}

impl BillJson {
    pub fn of(bill: &Bill) -> Self {
        let of_seat = |seat: &SeatBill| SeatBillJson {
            seat: seat.seat.to_owned(),
            model: seat.model.map(str::to_owned),
            used: Used::of(&seat.spending),
            raised_alone: seat.raised_alone.iter().map(ToString::to_string).collect(),
        };
        let names = |same: Vec<&SeatBill>| same.iter().map(|seat| seat.seat.to_owned()).collect();
        Self {
            total: Used::of(&bill.total),
            seats: bill.seats.iter().map(of_seat).collect(),
            same_model: bill.same_models().into_iter().map(names).collect(),
        }
    }
}
