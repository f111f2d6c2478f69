//! The `free` mode: turns in any form, with no rounds and no points.

use super::{Layout, ModeSpec, Part, Relation};

pub struct Free;

impl ModeSpec for Free {
    fn layout(&self) -> Option<Layout> {
        None
    }

    fn default_rounds(&self, _deep: bool) -> u32 {
        0
    }

    fn is_in_format_1(&self) -> bool {
        true
    }

    fn summary_parts(&self) -> &'static [Part] {
        &[]
    }

    fn holds(&self, _point: Relation) -> bool {
        false
    }
}
