//! The commands. One definition feeds the help, the man pages, the completions and the reference.

use clap::{Parser, Subcommand};

use super::commands::{
    agents, attend, checking, decisions, forgetting, importing, keys, listening, listing, people,
    plumbing, proposing, reading, run, schema, settings, setup, sharing, speaking, typed_moves,
    waiting,
};
use super::operands::{Seated, Topic, TopicOrNewest};

/// Coding agents and people argue a question to a signed, verifiable decision in git
#[derive(Debug, Parser)]
#[command(
    name = "debate",
    bin_name = "debate",
    version,
    max_term_width = 100,
    disable_help_subcommand = false
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value, for errors too
    #[arg(long, global = true, help_heading = "Options of every command")]
    pub json: bool,
    /// Do not use the network
    #[arg(long, global = true, help_heading = "Options of every command")]
    pub offline: bool,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have agents debate a question, or review a change
    Run(Box<run::RunArgs>),
    /// Have an agent take one seat in a debate until it ends
    Attend(attend::AttendArgs),
    /// Have an agent take a seat in every debate that names it, as a service
    Listen(listening::ListenArgs),
    /// Install or remove the skill that teaches live agents this tool
    #[command(subcommand)]
    Skill(agents::SkillArgs),
    /// Offer the moves as MCP tools on standard input and output
    Mcp(agents::McpArgs),

    /// Start a debate, or join it
    Init(Box<speaking::InitArgs>),
    /// Send one move as JSON
    Speak(typed_moves::SpeakArgs),
    /// Take your turn in Markdown, or object to a summary
    Post(speaking::PostArgs),
    /// Propose the conclusion, for the others to review
    Summarize(speaking::ConcludingArgs),
    /// Accept the summary under review
    Accept(speaking::AcceptArgs),
    /// Conclude with no review
    Decide(speaking::PlainArgs),
    /// Put a question to the user; everyone pauses
    Ask(speaking::AskArgs),
    /// End a debate with no conclusion
    Close(speaking::PlainArgs),
    /// Wait for your turn, then print the transcript
    Wait(waiting::WaitArgs),
    /// Say in one word what you should do
    Turn(Seated),
    /// Print what a seat should do now, for an agent to read
    Prompt(waiting::PromptArgs),
    /// Print the JSON Schema of a move or of an output, or list them
    Schema(schema::SchemaArgs),

    /// Show who said what, turn by turn
    Log(reading::LogArgs),
    /// Print the decision or the review, with its dissent
    Doc(reading::DocArgs),
    /// List each point, with what the seats said of it
    Points(TopicOrNewest),
    /// Print the state on one line
    Status(Topic),
    /// Print the transcript
    Show(Topic),
    /// Print the transcript's path
    Path(Topic),
    /// List the debates, newest first
    List(listing::ListArgs),
    /// List the decisions that stand
    Decisions(decisions::DecisionsArgs),
    /// Print the path of the newest debate
    Latest,
    /// Find earlier turns and decisions
    Search(listing::SearchArgs),

    /// List the questions and reviews that wait for you
    Inbox(listing::InboxArgs),
    /// Record the user's answer to the open question
    Answer(people::AnswerArgs),
    /// Give the seats your own guidance, at any time before the end
    Steer(people::SteerArgs),
    /// Rule on the open points
    Resolve(people::ResolveArgs),
    /// Read a conclusion, invite a reviewer, or sign a review
    Review(people::ReviewArgs),
    /// Add a decision to this project as a file, on a branch or in a pull request
    Propose(proposing::ProposeArgs),
    /// Read, answer and review in a browser
    Serve(people::ServeArgs),

    /// Show or set the git remote through which debates are shared
    Remote(sharing::RemoteArgs),
    /// Keep this project's debates with the project, and share them with its team
    Setup(setup::SetupArgs),
    /// Fetch and verify new turns, and push your own
    Sync(sharing::SyncArgs),
    /// Bring in a transcript or log from another tool
    Import(importing::ImportArgs),
    /// Print a debate in another format
    Export(reading::ExportArgs),
    /// Move ended debates out of the branch list
    Archive(sharing::ArchiveArgs),
    /// Remove a debate from this store, with all its traces
    Forget(forgetting::ForgetArgs),

    /// Check the signatures and rules of a debate, or check a decision record
    Verify(checking::VerifyArgs),
    /// Manage this machine's keys
    #[command(subcommand)]
    Key(keys::KeyArgs),
    /// Manage the list of other people's keys
    #[command(subcommand)]
    Trust(keys::TrustArgs),
    /// Make a repository refuse pushes that break the rules
    #[command(subcommand)]
    Hooks(checking::HooksArgs),
    /// Mend a debate after a bad push, or damage to the store
    Repair(Topic),
    /// Go on under a new topic, with the history imported
    Fork(sharing::ForkArgs),
    /// Check the set-up, and give the fix for each fault
    Doctor,

    /// List or change settings, such as your name
    Config(settings::ConfigArgs),
    /// Print the script that sets up shell completion
    Completions(plumbing::CompletionsArgs),
    /// Print the man page, or write all of them
    Man(plumbing::ManArgs),

    #[command(hide = true)]
    Hook(plumbing::HookArgs),
    #[command(hide = true, name = crate::store::maintenance::SUBCOMMAND)]
    Pack,
    #[command(hide = true, name = crate::store::sync::ssh::SUBCOMMAND)]
    WatchRefs(plumbing::WatchRefsArgs),
}
