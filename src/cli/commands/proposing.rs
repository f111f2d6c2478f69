//! From a conclusion to a pull request.

use clap::Args;

use crate::app::decisions::propose::Propose;
use crate::app::decisions::record_edits::{EditChoice, RecordEdit};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::Topic;
use crate::cli::{environment, menus, parsers, ui};
use crate::error::Result;
use crate::forge::ForgeKind;
use crate::protocol::frozen::text::printable;
use crate::store::repo::objects::short;

#[derive(Debug, Args)]
pub struct ProposeArgs {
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
    /// The kind of forge, where its host's name does not tell; `gitea` also lets GITEA_TOKEN go to origin's site
    #[arg(long, value_parser = parsers::one_of(ForgeKind::ALL, ForgeKind::word))]
    forge: Option<ForgeKind>,
}

impl ProposeArgs {
    pub fn run(self, context: &Context) -> Exit {
        let directory = environment::current_dir()?;
        let forge = environment::forge_access(self.forge)?;
        let propose = Propose {
            topic: &self.topic.topic,
            directory: &directory,
            base: self.base.as_deref(),
            push: self.push,
            pull_request: self.pr,
            forge,
            on_edit: &|edit| match context.ui.is_interactive() {
                true => ask_about(edit),
                false => Ok(EditChoice::Stop),
            },
        };
        let proposal = propose.run(&context.app()?)?;
        let branch = &proposal.branch;
        let verb = if branch.changed {
            "now holds"
        } else {
            "already holds"
        };
        let mut lines = vec![format!(
            "{} {verb} {} ({})",
            branch.branch,
            branch.file,
            short(&branch.commit)
        )];
        lines.extend(
            (branch.superseded.iter()).map(|file| format!("It marks {file} as superseded.")),
        );
        if branch.status == "proposed" && !branch.awaited.is_empty() {
            lines.push(format!(
                "Its status is `proposed`. Once {} approved, propose again.",
                match &branch.awaited[..] {
                    [one] => format!("{one} has"),
                    many => format!("{} have", many.join(", ")),
                }
            ));
        }
        if proposal.pushed && proposal.pull_request.is_none() && proposal.compare.is_none() {
            lines.push("It is pushed. Next, get that branch merged.".to_owned());
        }
        if !proposal.pushed {
            lines.push(format!(
                "Push it with `git push origin {}`, or propose again with --push or --pr.",
                branch.branch
            ));
        }
        lines.extend(proposal.pull_request.clone().or(proposal.compare.clone()));
        context.ui.answer(
            || proposal,
            || context.ui.line(printable(&lines.join("\n"))),
        )
    }
}

fn ask_about(edit: &RecordEdit) -> Result<EditChoice> {
    ui::say(&format!(
        "{} was edited by hand, outside its Notes:\n{}",
        edit.file, edit.diff
    ));
    let choices = [
        (
            "Send the edit to the seats, which reopens the debate",
            EditChoice::SendToSeats,
        ),
        (
            "Keep it in the record's Notes, unsigned",
            EditChoice::KeepInNotes,
        ),
        ("Stop", EditChoice::Stop),
    ];
    menus::choose(&choices.map(|(label, choice)| (label.to_owned(), choice)))
}
