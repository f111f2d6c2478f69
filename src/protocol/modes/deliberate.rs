//! The `deliberate` mode: a few short rounds to a decision and a plan.

use super::{Layout, ModeSpec, Part, Relation};

pub struct Deliberate;

impl ModeSpec for Deliberate {
    fn layout(&self) -> Option<Layout> {
        Some(Layout::Plan)
    }

    fn default_rounds(&self, deep: bool) -> u32 {
        if deep { 5 } else { 3 }
    }

    fn is_in_format_1(&self) -> bool {
        true
    }

    fn summary_parts(&self) -> &'static [Part] {
        &[
            Part::Assumptions,
            Part::Milestones,
            Part::SuccessCriteria,
            Part::Risks,
            Part::NextSteps,
        ]
    }

    fn holds(&self, point: Relation) -> bool {
        matches!(point, Relation::Author { .. } | Relation::Disputes)
    }
}
