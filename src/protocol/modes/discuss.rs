//! The `discuss` mode: an exhaustive critique, from sealed openings to concrete agreements.

use super::{Layout, ModeSpec, Part, Relation};

pub struct Discuss;

impl ModeSpec for Discuss {
    fn layout(&self) -> Option<Layout> {
        Some(Layout::Report)
    }

    fn default_rounds(&self, _deep: bool) -> u32 {
        10
    }

    fn always_seals_openings(&self) -> bool {
        true
    }

    fn is_in_format_1(&self) -> bool {
        true
    }

    fn summary_parts(&self) -> &'static [Part] {
        &[Part::Agreements, Part::Caveats]
    }

    fn holds(&self, point: Relation) -> bool {
        match point {
            Relation::Author {
                is_untested,
                is_disputed,
            } => is_untested || is_disputed,
            Relation::Agrees => false,
            Relation::Disputes | Relation::Silent => true,
        }
    }

    fn opening_advice(&self) -> Option<&'static str> {
        Some(
            "Raise everything now, across nine angles: untested assumptions, trade-offs, risks, missing evidence, bias, \
             alternatives, coherence, time horizon, and scope creep. The simplest proposal that fits the evidence wins.",
        )
    }
}
