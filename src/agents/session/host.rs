//! Whoever watches an attended debate: what they are shown, and what they may be asked.

use std::time::Duration;

use crate::agents::backends::Agent;
use crate::agents::backends::error::{AgentError, RecoveryChoice};
use crate::agents::backends::usage::Usage;
use crate::agents::seating::seat::Occupant;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::protocol::History;

pub trait Host: Sync {
    /// Shows whatever in the history has not been shown yet.
    fn show(&self, history: &History);
    fn notice(&self, text: &str);
    /// Tells of a failure that does not stop the debate.
    fn warn(&self, error: &Error);
    /// Whether partial text would be seen.
    fn is_watching(&self) -> bool;
    /// Something has begun that takes time: a seat's call, or a wait. `None` ends it.
    fn busy(&self, key: &str, doing: Option<&str>);
    fn partial(&self, key: &str, text: &str);
    /// A call has been running for `elapsed`. This must not block while it returns `Wait`.
    fn still_running(&self, seat: &Occupant, elapsed: Duration) -> RecoveryChoice;
    /// `None` when there is nobody to ask.
    fn after_failure(&self, seat: &Occupant, agent_error: &AgentError) -> Option<RecoveryChoice>;
    fn offer_stand_in(&self, seat: &Occupant, agent_error: &AgentError) -> Option<Agent>;
    /// Puts the open question to the user. False when there is nobody to ask.
    fn get_answer(&self, app: &App, history: &History) -> Result<bool>;
    /// Why no more may be spent, for a host that keeps its own account.
    fn exhausted(&self) -> Option<(Code, String)> {
        None
    }
    fn before_call(&self) {}
    fn after_call(&self, _result: Result<&Usage, &AgentError>) {}
}
