//! The `code-review` mode: findings on a change, made apart and then tested against each other.

use super::discuss::Discuss;
use super::{Layout, ModeSpec, Part, Relation};

pub struct CodeReview;

impl ModeSpec for CodeReview {
    fn layout(&self) -> Option<Layout> {
        Some(Layout::Findings)
    }

    fn default_rounds(&self, deep: bool) -> u32 {
        if deep { 5 } else { 3 }
    }

    fn always_seals_openings(&self) -> bool {
        true
    }

    fn summary_parts(&self) -> &'static [Part] {
        &[Part::Caveats]
    }

    fn holds(&self, point: Relation) -> bool {
        Discuss.holds(point)
    }

    fn opening_advice(&self) -> Option<&'static str> {
        Some(
            "Review the change for its author. Look for what it breaks or leaves out: wrong results, edge cases, errors, \
             security, races, compatibility and missing tests. Give one point for each defect, with the case that shows it \
             in `why` and what to change in `fix`. Critical is lost data, a security hole or a broken main path; major must \
             be fixed before a merge; minor can wait; a suggestion is optional. A defect that the change causes in other code, such as \
             a caller that it breaks, counts. Raise no praise, and no old defect that the change has nothing to do with. \
             If you find nothing, say so, with no points.",
        )
    }

    fn reply_advice(&self) -> Option<&'static str> {
        Some(
            "Test each of the others' findings against the code, minor ones too, and give it a verdict. Where one is the \
             same as yours, merge yours into it as a `duplicate` instead of agreeing, so that it is reported once; if yours \
             is graver, agree, and leave the merge to its author. Agreeing means that the defect is real, not that it is fixed.",
        )
    }
}
