//! What the latest revision of a change did to its review's findings.

use super::point::PointReport;
use crate::protocol::History;
use crate::protocol::point::PointId;

#[derive(Default)]
pub struct Progress {
    /// The number of the latest revision, which is at least 2.
    pub revision: usize,
    pub fixed: Vec<PointId>,
    pub still_there: Vec<PointId>,
    pub new: Vec<PointId>,
}

impl Progress {
    /// `None` until the change is revised.
    pub(super) fn of(history: &History, points: &[PointReport]) -> Option<Self> {
        let revised_at = *history.revision_blocks().last()?;
        let mut progress = Self {
            revision: history.revision_number(revised_at),
            ..Self::default()
        };
        for report in points {
            let point = report.point;
            let is_just_fixed = report.fixed_in(history) == Some(progress.revision);
            match report.stands() {
                true if point.id.block < revised_at => progress.still_there.push(point.id),
                true => progress.new.push(point.id),
                false if is_just_fixed => progress.fixed.push(point.id),
                false => {}
            }
        }
        Some(progress)
    }

    /// Such as `2 fixed (3.1, 3.2), 1 still there (4.1), none new`.
    pub fn in_words(&self) -> String {
        let groups = [
            ("fixed", &self.fixed),
            ("still there", &self.still_there),
            ("new", &self.new),
        ];
        let told = groups.map(|(what, ids)| match ids.len() {
            0 => format!("none {what}"),
            number => format!("{number} {what} ({})", PointId::list(ids.iter().copied())),
        });
        told.join(", ")
    }
}
