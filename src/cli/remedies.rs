//! The words for the next steps that take a flag.

use crate::error::Remedy;
use crate::protocol::Mode;

pub fn word(remedy: &Remedy) -> String {
    match remedy {
Remedy::GiveModel(seat) => format!("add `--model {seat}=MODEL`"),
Remedy::GiveStandInModel => "a stand-in uses the model of the seat that it replaces: add `--model SEAT=MODEL`".into(),
Remedy::RunUnconfined => "run it on such a machine, or start a debate without `--confine`".into(),
Remedy::NameTheSeat(agent) => format!("write it as `--seat NAME={agent}`"),
Remedy::AddSeat => "add another `--seat NAME=AGENT`, or `--against NAME`".into(),
Remedy::AssignSeats => "say who takes each, with `--seat NAME=AGENT`".into(),
Remedy::RaiseLimit { resume, limit } => format!("`{resume}` goes on and counts from zero again; --{limit} changes the limit"),
Remedy::UseStandIn => "or add `--stand-in AGENT`: another agent then argues the opposing view, labelled as a stand-in".into(),
Remedy::AllowMoreTime => "--call-timeout allows more time".into(),
Remedy::UseOtherPrefix => "debate remote --prefix debates/".into(),
Remedy::ForgetOnlyHere => "leave out --remote".into(),
Remedy::ListSettings => "`debate config --help` lists the settings".into(),
Remedy::Publish(slug) => format!("`debate sync {slug} --publish` shares it"),
Remedy::SignByImport(path) => format!("its text is in {0}, and `debate import {0} --as SEAT` signs it", path.display()),
Remedy::PublishSourceFirst { source, slug } => format!(
            "if that may be shared too, first run `debate sync {source} --publish`; if not, {slug} must stay local"
        ),
Remedy::NameTeamTrustList => "in the project, `debate setup --team` starts one".into(),
Remedy::DiffCommits => "`--diff A..B` takes commits, and `--diff 'HEAD^!'` the last one".into(),
Remedy::LeaveFileOut => "`--diff-path ':!FILE'` leaves a file out".into(),
Remedy::StartRevision => "`debate run -F FILE --revise` holds a debate that ends with one".into(),
Remedy::ReviewInParts => "review it in parts: `--diff-path PATH` takes only that file or folder, and `--diff-path ':!PATH'` all but that".into(),
Remedy::StayLocalOrPublish(slug) => format!(
            "add --local, or first share it with `debate sync {slug} --publish`"
        ),
Remedy::ImportUnderOtherTopic => "`--topic NEW` imports it under another topic".into(),
Remedy::NameImportedSeats => "name each speaker with `debate import --seat NAME`; `--dry-run` shows who wrote what".into(),
Remedy::SeeModesWithPoints => {
let flags: Vec<String> = Mode::structured().map(|mode| format!("`--mode {}`", mode.word())).collect();
format!("a debate has points if it is started with one of {}", flags.join(", "))
}
Remedy::SeeHowItEnded(slug) => format!(
                "`debate run --resume {slug}` shows how that one ended"
            ),
Remedy::RunInTurn => "leave out --parallel".into(),
Remedy::NameBase => "name one with `--base BRANCH`".into(),
Remedy::NameRecordFolder => "correct it, or name the folder with `debate config --project records FOLDER`".into(),
Remedy::ListRecords => "`debate decisions --all` lists the records; `debate config --project records FOLDER` names their folder".into(),
Remedy::ReviseThenPropose(slug) => format!(
        "`debate run --resume {slug}` has them revise it; then propose again"
    ),
Remedy::GoOnline => "leave out --offline".into(),
Remedy::PushOnly => "use --push, and merge the branch with git".into(),
Remedy::NameRepository => "if the debates are kept in another repository, name a clone of it with `--repo DIR`".into(),
Remedy::GetApproval(slug) => format!("a guest approves with `debate review {slug} --as NAME --approve`, and `debate trust add` lists their key"),
Remedy::SendEditToSeats { slug, text } => format!("to send it to the seats: `debate review {slug} --request-changes {text}`"),
Remedy::SeeInitHelp => "`debate init --help` shows what a debate needs".into(),
Remedy::StartTeamTrustList => "if it is not there yet, `debate setup --team` starts it".into(),
Remedy::NameForge(site) => format!(
                "or, if that is your Gitea, set GITEA_URL={site} or add `--forge gitea`; \
                 for another forge, add `--forge github` or `--forge gitlab`"
            ),
Remedy::ImportWithoutSeats => "leave out --seat".into(),
Remedy::ImportInParts => "split the file, and import each part under a `--topic` of its own".into(),
Remedy::NameDiffBranch => "name the branch, as in `--diff develop`".into(),
Remedy::SetEmail => "`debate key use NAME ~/.config/debate/keys/NAME --email ADDRESS` gives it one; then withdraw the blocks, and send them again".into(),
Remedy::ChangePrefix(branch) => format!("if its policy allows only some branch names, or a branch named `{branch}` is in the way, choose another prefix: `debate remote --prefix PREFIX/`"),
Remedy::Withdraw(slug) => format!(
            "if it will never take these blocks, `debate sync {slug} --withdraw` turns them into drafts"
        ),
Remedy::FinishOpenings(slug) => format!("`debate run --resume {slug}` has the seats finish them; then send the change again"),
Remedy::PublishRevision => "push it first, or add --publish to share it through the review".into(),
Remedy::ReviewAgain(slug) => format!("`debate doc {slug}` prints the report; after a fix, the same `run --diff` or `init --diff` adds a revision"),
Remedy::TriageFindings(slug) => format!("`debate resolve {slug} --dismiss ID -m REASON`, or the same with --defer or --restore"),
Remedy::RuleOnPoints => "--side, --delegate and --discuss rule on its points".into(),
Remedy::GiveReason => "give it with `-m REASON`".into(),
Remedy::SignAsPerson => "the person runs this themselves, with `--as THEIR-NAME` or after `debate config user NAME`; an agent asks them to".into(),
Remedy::JoinTeam => "`debate setup --team` lists this machine's keys, and says what to commit and get merged".into(),
Remedy::JoinOffline => "if it has none that this machine lacks, add --offline".into(),
Remedy::MergeKeys => "commit the trust list, and get it merged into the default branch".into(),
Remedy::NameMember => "give your own name, as in `debate setup --team alice`".into(),
Remedy::StartLocal => "until then, --local keeps a debate on this machine".into(),
}
}
