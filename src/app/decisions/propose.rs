//! From a conclusion to a pull request on the project.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::branch::{self, DecisionBranch};
use super::record_edits::{EditChoice, RecordEdit};
use crate::app::App;
use crate::error::{Code, Error, Remedy, Result};
use crate::forge::{self, ForgeAccess, PullRequest};

pub struct Propose<'a> {
    pub topic: &'a str,
    /// Anywhere in the project.
    pub directory: &'a Path,
    pub base: Option<&'a str>,
    pub push: bool,
    /// It implies the push.
    pub pull_request: bool,
    pub forge: ForgeAccess,
    /// Asks the user what is to become of an edit to the earlier record.
    pub on_edit: &'a dyn Fn(&RecordEdit) -> Result<EditChoice>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Proposal {
    #[serde(flatten)]
    pub branch: DecisionBranch,
    pub pushed: bool,
    /// Where a pull request can be opened, if the project is on a forge.
    pub compare: Option<String>,
    pub pull_request: Option<String>,
}

impl Propose<'_> {
    pub fn run(self, app: &App) -> Result<Proposal> {
        let forge = forge::detect(self.directory, &self.forge);
        let pushed = self.push || self.pull_request;
        if pushed && app.offline {
            return Err(Error::usage("--push and --pr need the network").hint(Remedy::GoOnline));
        }
        if self.pull_request && forge.is_none() {
            let why = "this project's origin is not on a forge, so no pull request can be opened";
            return Err(Error::refused(Code::Forge, why).hint(Remedy::PushOnly));
        }
        let branch = branch::write(
            app,
            self.topic,
            self.directory,
            self.base,
            pushed,
            self.on_edit,
        )?;
        let config = &app.store.config;
        if pushed {
            forge::push(config, self.directory, &branch.branch)?;
        }
        let request = PullRequest {
            title: &branch.title,
            description: &branch.description,
            branch: &branch.branch,
            base: &branch.base,
        };
        let pull_request = match &forge {
            Some(forge) if self.pull_request => Some(forge.open_pull_request(config, &request)?),
            _ => None,
        };
        let compare = forge.map(|forge| forge.compare_link(&request));
        Ok(Proposal {
            branch,
            pushed,
            compare,
            pull_request,
        })
    }
}
