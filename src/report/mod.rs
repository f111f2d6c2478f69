//! What a debate came to, worked out once. Pure.
//!
//! [`Report::of`] reads a history and settles every question that a view could answer differently: which summary is
//! shown, which section a point belongs in, what it counts as, and who said what of it. `doc`, `review`, `points`, the
//! pages, SARIF, JSON and a later debate's brief only print it, so they cannot disagree.
//!
//! A [`PointReport`] is one point or finding. The decision records do not use this, since their text is frozen.

pub mod bill;
pub mod change;
pub mod draft;
pub mod evidence;
mod places;
mod point;
mod progress;
pub mod rewrites;
mod rounds;
mod scope;
pub mod statement;
mod summary;
mod whole;
pub mod words;

pub use self::evidence::Evidence;
pub use self::point::{Comment, PointReport, Section, comments_on};
pub use self::rounds::{RoundReport, rounds};
pub use self::summary::{SummaryReport, SummaryStatus, subject};
pub use self::whole::{Report, ReportKind, SeatPosition};
