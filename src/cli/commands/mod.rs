//! Each command: its arguments, and how its result is printed.

pub mod agents;
pub mod attend;
pub mod checking;
mod code;
pub mod decisions;
mod fail_on;
pub mod forgetting;
pub mod importing;
pub mod keys;
pub mod listening;
pub mod listing;
pub mod people;
pub mod plumbing;
pub mod proposing;
mod proving;
mod pulls;
pub mod reading;
pub mod run;
pub mod schema;
pub mod seats;
pub mod settings;
pub mod setup;
pub mod sharing;
pub mod speaking;
pub mod typed_moves;
pub mod waiting;

use super::args::Command;
use super::context::Context;
use super::exit::{Ending, Exit};
use crate::protocol::Kind;
use crate::store::maintenance;

pub(super) fn dispatch(command: Command, context: &Context) -> Exit {
    match command {
        Command::Run(args) => args.run(context),
        Command::Attend(args) => args.run(context),
        Command::Listen(args) => args.run(context),
        Command::Skill(args) => args.run(context),
        Command::Mcp(args) => args.run(context),
        Command::Init(args) => args.run(context),
        Command::Speak(args) => args.run(context),
        Command::Schema(args) => args.run(context),
        Command::Post(args) => args.run(context),
        Command::Summarize(args) => args.summarize(context),
        Command::Accept(args) => args.run(context),
        Command::Decide(args) => args.run(Kind::Decision, context),
        Command::Ask(args) => args.run(context),
        Command::Close(args) => args.run(Kind::Closing, context),
        Command::Wait(args) => args.run(context),
        Command::Turn(args) => waiting::turn(&args, context),
        Command::Prompt(args) => args.run(context),
        Command::Log(args) => args.run(context),
        Command::Doc(args) => args.run(context),
        Command::Points(args) => reading::points(&args, context),
        Command::Status(args) => reading::status(&args.topic, context),
        Command::Show(args) => reading::show(&args.topic, context),
        Command::Path(args) => reading::path(&args.topic, context),
        Command::List(args) => args.run(context),
        Command::Decisions(args) => args.run(context),
        Command::Latest => listing::latest(context),
        Command::Search(args) => args.run(context),
        Command::Inbox(args) => args.run(context),
        Command::Config(args) => args.run(context),
        Command::Steer(args) => args.run(context),
        Command::Answer(args) => args.run(context),
        Command::Resolve(args) => args.run(context),
        Command::Review(args) => args.run(context),
        Command::Propose(args) => args.run(context),
        Command::Serve(args) => args.run(context),
        Command::Remote(args) => args.run(context),
        Command::Setup(args) => args.run(context),
        Command::Sync(args) => args.run(context),
        Command::Import(args) => args.run(context),
        Command::Export(args) => args.run(context),
        Command::Archive(args) => args.run(context),
        Command::Forget(args) => args.run(context),
        Command::Verify(args) => args.run(context),
        Command::Key(args) => args.run(context),
        Command::Trust(args) => args.run(context),
        Command::Hooks(args) => args.run(context),
        Command::Repair(args) => sharing::repair(&args.topic, context),
        Command::Fork(args) => args.run(context),
        Command::Doctor => checking::doctor(context),
        Command::Completions(args) => args.run(context),
        Command::Man(args) => args.run(context),
        Command::Hook(args) => args.run(),
        Command::Pack => maintenance::pack(&context.app()?.store).map(|_| Ending::Done),
        Command::WatchRefs(args) => args.run(context),
    }
}
