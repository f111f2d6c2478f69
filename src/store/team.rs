//! Keeps up with the team's trust list, and keeps from the remote what that list would refuse.

use std::time::{Duration, Instant};

use super::settings::Settings;
use super::{Head, Store};
use crate::error::{Error, Remedy, Result};
use crate::identity::TrustList;
use crate::protocol::{PublicKey, Rule};

/// A waiter may meet the same unlisted key on every poll.
const BETWEEN_FETCHES: Duration = Duration::from_secs(10);

impl Store {
    /// If the team's remote is unshown now, the store stays without a remote until the user has chosen one.
    pub fn keep_waiting_for_setup(&self) -> Result<()> {
        if self.unshown_remote.is_none() {
            return Ok(());
        }
        let mut settings = Settings::read(self.dir())?;
        settings.awaited_remote.clone_from(&self.unshown_remote);
        settings.write(self.dir())
    }

    /// If origin is out of reach, what was known before goes on counting.
    pub fn fetch_default_branch(&self) {
        let last = self.team_fetched_at.get();
        if last.is_none_or(|at| at.elapsed() >= BETWEEN_FETCHES) {
            let _ = self.config.fetch_default_branch();
            self.team_fetched_at.set(Some(Instant::now()));
        }
    }

    /// Fails if the team has moved its debates elsewhere since this clone last fetched, as it may to keep them private.
    pub fn require_remote_is_current(&self) -> Result<()> {
        self.fetch_default_branch();
        let settings = Settings::read(self.dir())?;
        let named = self.config.team()?.and_then(|team| team.remote);
        if named.is_none_or(|url| settings.knows(&url)) {
            return Ok(());
        }
        let why = "debate.toml now names a repository for debates that you have not been shown, so nothing was sent";
        Err(Error::usage(why)
            .hint("`debate setup` shows it, and starts using it; then run this again"))
    }

    /// Takes in the keys that the default branch has gained, as when a member has just joined.
    ///
    /// Returns the list as it is now. If origin is out of reach, that is what was known before.
    pub fn catch_up_with_team(&self) -> Result<TrustList> {
        self.fetch_default_branch();
        let now = self.config.trust()?;
        self.trust.learn_from(&now);
        Ok(now)
    }

    /// Fails if teammates would stop reading at a block that `name` signs with `key`.
    ///
    /// A key that is merged costs no fetch. Of any other, only the newest list can tell.
    pub fn require_team_accepts(&self, name: &str, key: &PublicKey, may_fetch: bool) -> Result<()> {
        let mut is_refused = self.trust.stops_the_team(name, key);
        if may_fetch && self.trust.has_team() && !self.trust.team_gives(name, key) {
            is_refused = self.catch_up_with_team()?.stops_the_team(name, key);
        }
        if !is_refused {
            return Ok(());
        }
        let why = format!(
            "your teammates would refuse this machine's key for {name}, which is not on the team's trust list on the default branch"
        );
        Err(Error::refused(Rule::Untrusted, why).hint(Remedy::JoinTeam))
    }

    /// The same, for each of this machine's keys that has signed in the debate.
    pub(super) fn require_team_can_read(&self, head: &Head) -> Result<()> {
        if !self.trust.has_team() {
            return Ok(());
        }
        for bound in head.state.keys.iter().filter(|bound| bound.has_signed) {
            if self.keys.find(&bound.name, &bound.key).is_some() {
                self.require_team_accepts(&bound.name, &bound.key, true)?;
            }
        }
        Ok(())
    }
}
