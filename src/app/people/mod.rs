//! What a person does in a debate: answer, steer, rule on points, and review the conclusion.
//!
//! A person signs as a guest. `guests` decides who may be one, and `inbox` lists what waits for them.

pub mod answer;
pub mod guests;
pub mod inbox;
pub mod invite;
pub mod resolve;
pub mod review;
pub mod rulings;
pub mod steer;
pub mod triage;
