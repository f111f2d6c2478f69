//! From a conclusion to a pull request.

use clap::Args;
use serde_json::json;

use crate::cli::args::Topic;
use crate::cli::{Context, Exit, environment, typed};
use crate::error::{Code, Error};
use crate::service::forge::{self, Forge, Kind};
use crate::store::repo::objects::short;

#[derive(Debug, Args)]
pub struct Propose {
    #[command(flatten)]
    topic: Topic,
    /// The branch to build on; by default the project's default branch
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Push the branch to origin
    #[arg(long)]
    push: bool,
    /// Push it and open a pull request, through gh, glab, or Gitea's API with GITEA_TOKEN
    #[arg(long)]
    pr: bool,
    /// The kind of forge, where its host's name does not tell
    #[arg(long, value_parser = typed::one_of(Kind::ALL, Kind::word))]
    forge: Option<Kind>,
}

impl Propose {
    pub fn run(self, context: &Context) -> Exit {
        let (service, directory, pushes) = (context.service()?, environment::current_dir()?, self.push || self.pr);
        let forge = forge::origin(&directory)
            .and_then(|origin| Forge::of(&origin, self.forge, environment::variable("GITEA_URL").as_deref()));
        if pushes && context.offline {
            return Err(Error::usage("--push and --pr need the network").hint("leave out --offline"));
        }
        if self.pr && forge.is_none() {
            return Err(Error::refused(
                Code::Forge,
                "this project's origin is not on a forge, so no pull request can be opened",
            )
            .hint("use --push, and merge the branch with git"));
        }
        let (proposal, config) =
            (service.propose(&self.topic.topic, &directory, self.base.as_deref())?, &service.store.config);
        if pushes {
            forge::push(config, &directory, &proposal)?;
        }
        let open = |forge: &Forge| {
            forge.open_pull_request(config, &directory, &proposal, environment::variable("GITEA_TOKEN").as_deref())
        };
        let pull_request = forge.as_ref().filter(|_| self.pr).map(open).transpose()?;
        let compare = forge.map(|forge| forge.compare_link(&proposal));
        let verb = if proposal.changed { "now holds" } else { "already holds" };
        let mut lines = vec![format!("{} {verb} {} ({})", proposal.branch, proposal.file, short(&proposal.commit))];
        lines.extend((!pushes).then(|| {
            format!("Push it with `git push origin {}`, or propose again with --push or --pr.", proposal.branch)
        }));
        lines.extend(pull_request.as_ref().or(compare.as_ref()).cloned());
        let mut value = json!(proposal);
        (value["pushed"], value["compare"], value["pull_request"]) =
            (pushes.into(), compare.into(), pull_request.into());
        context.ui.answer(|| value, || context.ui.line(lines.join("\n")))
    }
}
