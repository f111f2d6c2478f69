//! What a mode must say of itself.

/// All that one mode does differently from another.
pub trait ModeSpec {
    /// `None` for a mode with no rounds and no points.
    fn layout(&self) -> Option<Layout>;

    /// The cap on rounds when the user gives none; 0 is no cap.
    fn default_rounds(&self, deep: bool) -> u32;

    /// Format 1 is frozen, so no later mode is.
    fn is_in_format_1(&self) -> bool {
        false
    }

    fn always_seals_openings(&self) -> bool {
        false
    }

    /// What a typed summary may have beside its decision, its reasons and the options rejected.
    fn summary_parts(&self) -> &'static [Part];

    /// Whether a seat holds an open point. What it holds is its block's `open`, and what it gives up by conceding.
    fn holds(&self, point: Relation) -> bool;

    /// What a seat is told before its first turn.
    fn opening_advice(&self) -> Option<&'static str> {
        None
    }

    /// What it is told before each later post.
    fn reply_advice(&self) -> Option<&'static str> {
        None
    }
}

/// How a mode's turns are written in Markdown, and how its document is laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A thesis with challenges, and a plan at the end.
    Plan,
    /// Findings by severity, and a report at the end.
    Report,
    /// Findings by severity, and at the end a verdict on a change, for its author.
    Findings,
}

/// How a seat stands to an open point.
#[derive(Debug, Clone, Copy)]
pub enum Relation {
    Author {
        /// The seat's latest block worded it, or nobody could read it.
        is_untested: bool,
        is_disputed: bool,
    },
    Agrees,
    Disputes,
    Silent,
}

/// A field of a summary that belongs to a mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    Assumptions,
    Milestones,
    SuccessCriteria,
    Risks,
    NextSteps,
    /// A summary with this part needs an agreement for each agreed critical or major point.
    Agreements,
    Caveats,
}

impl Part {
    pub const ALL: [Part; 7] = [
        Part::Assumptions,
        Part::Milestones,
        Part::SuccessCriteria,
        Part::Risks,
        Part::NextSteps,
        Part::Agreements,
        Part::Caveats,
    ];

    pub fn field(self) -> &'static str {
        self.into()
    }

    pub fn heading(self) -> &'static str {
        match self {
            Part::Assumptions => "Assumptions",
            Part::Milestones => "Milestones",
            Part::SuccessCriteria => "Success Criteria",
            Part::Risks => "Risks",
            Part::NextSteps => "Next Steps",
            Part::Agreements => "Concrete Agreements",
            Part::Caveats => "Caveats",
        }
    }
}
