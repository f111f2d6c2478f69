//! `--prove`, which six commands share.

use std::path::Path;
use std::sync::Arc;

use clap::Args;

use crate::app::proofs::Prover;
use crate::app::proofs::sandbox::{self, PrivatePaths};
use crate::cli::environment;
use crate::config::Config;
use crate::error::Result;
use crate::protocol::Header;

#[derive(Debug, Args)]
pub struct ProveArgs {
    /// Run the scripts that prove points, in a sandbox; needs bubblewrap
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    prove: Option<bool>,
}

impl ProveArgs {
    /// By the flag, and not only by the user's settings.
    pub fn is_asked_for(&self) -> bool {
        self.prove == Some(true)
    }

    /// `None` if proofs are off. `project` is a clone that the user has named.
    pub fn prover(&self, config: &Config, project: Option<&Path>) -> Result<Option<Arc<Prover>>> {
        if !self
            .prove
            .map_or_else(|| sandbox::is_the_default(config), Ok)?
        {
            return Ok(None);
        }
        let prover = Prover::new(config, &private_paths(config)?, project)
            .map_err(|error| error.terminal_hint("`--prove=false` goes on without proofs"))?;
        Ok(Some(Arc::new(prover)))
    }

    /// A resume does not remember it, since nothing may be run unasked.
    pub fn as_typed(&self) -> Option<String> {
        let flag = if self.prove? {
            " --prove"
        } else {
            " --prove=false"
        };
        Some(flag.to_owned())
    }
}

/// For a command that has no `--prove`, and so goes by the user's settings.
pub fn by_the_settings(config: &Config, header: &Header) -> Result<Option<Prover>> {
    if !Prover::fits(header) || !sandbox::is_the_default(config)? {
        return Ok(None);
    }
    let hint = "take `prove = true` out of config.toml to go on without proofs";
    let prover = Prover::new(config, &private_paths(config)?, None);
    prover.map(Some).map_err(|error| error.terminal_hint(hint))
}

pub fn private_paths(config: &Config) -> Result<PrivatePaths> {
    Ok(environment::sandbox_paths(config.project_dir.as_deref())?.private_to_proofs())
}
