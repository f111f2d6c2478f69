//! Who is seated, and the limits within which they are called.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::agents::backends::Agent;
use crate::agents::sandbox::confinement::SandboxPaths;
use crate::agents::sandbox::credentials::Credentials;
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::seat::Occupant;
use crate::app::proofs::Prover;

#[derive(Debug, Clone)]
pub struct Limits {
    pub retries: usize,
    pub pauses: Vec<Duration>,
    pub call_timeout: Duration,
    pub max_turns: Option<u32>,
    pub max_cost: Option<f64>,
    /// Holds each seat's empty working directory.
    pub private_root: PathBuf,
    pub access: Credentials,
    pub sandbox_paths: SandboxPaths,
    /// With none, no proof is run.
    pub prover: Option<Arc<Prover>>,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub seats: Vec<Occupant>,
    pub permissions: Permissions,
    pub limits: Limits,
    pub stand_in: Option<Agent>,
    /// Keeps the seats after the end, in case the debate is reopened.
    pub stay: bool,
    /// Returns as soon as no seat has anything to do, for a caller that does the waiting.
    pub leaves_when_idle: bool,
    /// Seats think at once, even if the debate does not ask for that.
    pub parallel: bool,
    /// Whether a question with nobody here to answer it is waited out.
    pub waits_for_answers: bool,
    /// At a stall or the cap the seats go on to an unresolved end, and the user is not asked.
    pub no_tie_break: bool,
    /// The command that takes the debate up again.
    pub resume: String,
}
