//! The option that `run` and `doc` share: an exit code for grave findings.

use clap::Args;

use crate::app::debate::points::require_structured;
use crate::cli::exit::Ending;
use crate::cli::{parsers, ui};
use crate::error::Result;
use crate::protocol::point::Severity;
use crate::protocol::{Header, History};
use crate::review::gate;
use crate::review::omissions::{self, Omission, Reason};

#[derive(Debug, Args)]
pub struct FailOn {
    /// Exit 6 on a finding this grave, or an incomplete review
    #[arg(long, value_name = "SEVERITY", value_parser = parsers::one_of(Severity::ALL, Severity::word))]
    fail_on: Option<Severity>,
}

impl FailOn {
    pub fn is_given(&self) -> bool {
        self.fail_on.is_some()
    }

    /// A debate with no points would pass whatever was said in it.
    pub fn require_points(&self, header: &Header) -> Result<()> {
        self.fail_on.map_or(Ok(()), |_| require_structured(header))
    }

    pub fn as_typed(&self) -> String {
        self.fail_on.map_or(String::new(), |least| {
            format!(" --fail-on {}", least.word())
        })
    }

    pub fn ending(&self, history: &History) -> Ending {
        let omitted = omissions::in_diff(history.diff().unwrap_or_default());
        let ending = self.ending_for(&omitted, |least| gate::failures(history, least));
        if self.is_given() && history.drift.is_some() {
            ui::notice(
                "if the code here is what should merge, send it with the `run --diff` or `init --diff` that started the review",
            );
        }
        ending
    }

    pub fn ending_for(
        &self,
        omitted: &[Omission],
        failures: impl FnOnce(Severity) -> Vec<String>,
    ) -> Ending {
        let failures = self.fail_on.map(failures).unwrap_or_default();
        if failures.is_empty() {
            return Ending::Done;
        }
        for why in &failures {
            ui::notice(format!("the gate does not pass: {why}"));
        }
        if omitted.iter().any(|file| file.reason == Reason::Untracked) {
            ui::notice(
                "`git add -N FILE` brings a file into the next review; to leave it out, move it or have git ignore it",
            );
        }
        Ending::Findings
    }
}
