//! The exit codes. The help lists them from here, and a test holds the manual to them.

use crate::error::{ErrorCategory, Result};
use crate::protocol::Standing;

pub type Exit = Result<Ending>;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray, strum::IntoStaticStr,
)]
pub enum Ending {
    #[strum(serialize = "done or your turn")]
    Done = 0,
    #[strum(serialize = "another's turn")]
    PeerTurn = 1,
    #[strum(serialize = "refused")]
    Refused = 2,
    #[strum(serialize = "remote not reached")]
    Remote = 3,
    #[strum(serialize = "verification failed")]
    Invalid = 4,
    #[strum(serialize = "an agent failed")]
    Agent = 5,
    #[strum(serialize = "the gate did not pass")]
    Findings = 6,
    #[strum(serialize = "timed out")]
    TimedOut = 10,
    #[strum(serialize = "the user is needed")]
    UserNeeded = 20,
    #[strum(serialize = "ended")]
    Ended = 30,
    #[strum(serialize = "review the summary")]
    ReviewSummary = 40,
    #[strum(serialize = "interrupted")]
    Interrupted = 130,
}

impl From<ErrorCategory> for Ending {
    fn from(failure: ErrorCategory) -> Self {
        match failure {
            ErrorCategory::Refused => Ending::Refused,
            ErrorCategory::Remote => Ending::Remote,
            ErrorCategory::Invalid => Ending::Invalid,
            ErrorCategory::Agent => Ending::Agent,
            ErrorCategory::TimedOut => Ending::TimedOut,
            ErrorCategory::Interrupted => Ending::Interrupted,
        }
    }
}

impl From<Standing> for Ending {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::YourTurn => Ending::Done,
            Standing::PeerTurn => Ending::PeerTurn,
            Standing::UserNeeded => Ending::UserNeeded,
            Standing::Converged => Ending::Ended,
            Standing::ReviewSummary => Ending::ReviewSummary,
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::Ending;

    #[test]
    fn the_manual_lists_every_code_and_no_other() {
        let first_cell = |line: &str| {
            line.strip_prefix("| ")?
                .split(' ')
                .next()?
                .parse::<u8>()
                .ok()
        };
        let listed: Vec<u8> = include_str!("../../docs/reference/command-line.md")
            .lines()
            .filter_map(first_cell)
            .collect();
        let codes: Vec<u8> = Ending::VARIANTS
            .iter()
            .map(|ending| *ending as u8)
            .collect();
        assert_eq!(listed, codes);
    }
}
