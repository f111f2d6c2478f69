//! The commands. One definition feeds the help, the man pages, the completions and the reference.

use clap::{Args, Parser, Subcommand};
use clap_complete::ArgValueCandidates;

use super::commands::{
    agents, checking, keys, listing, people, plumbing, proposing, reading, sharing, speaking, typed_moves, waiting,
};
use super::{help, typed};

/// Coding agents and people argue a question to a signed, verifiable decision in git
#[derive(Debug, Parser)]
#[command(name = "debate", bin_name = "debate", version, max_term_width = 100, disable_help_subcommand = false)]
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

#[derive(Debug, Args)]
pub struct Topic {
    /// A title, a slug, or a transcript's path
    #[arg(value_parser = typed::text, add = ArgValueCandidates::new(help::topics))]
    pub topic: String,
}

#[derive(Debug, Args)]
pub struct AnyTopic {
    /// A title, a slug, or a transcript's path; all debates if left out
    #[arg(value_parser = typed::text, add = ArgValueCandidates::new(help::topics))]
    pub topic: Option<String>,
}

#[derive(Debug, Args)]
pub struct Seated {
    /// A title, a slug, or a transcript's path
    #[arg(value_parser = typed::text, add = ArgValueCandidates::new(help::topics))]
    pub topic: String,
    /// Your name in the debate
    pub me: String,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a debate and attend its seats with agents
    Run(agents::Run),
    /// Keep one seat with an agent until the debate ends
    Attend(agents::Attend),
    /// Install or remove the skill that teaches live agents this tool
    #[command(subcommand)]
    Skill(agents::Skill),
    /// Offer the moves as MCP tools on standard input and output
    Mcp(agents::Mcp),

    /// Start a debate, or join it
    Init(speaking::Init),
    /// Send one move as JSON
    Speak(typed_moves::Speak),
    /// Take your turn in Markdown, or object to a summary
    Post(speaking::Post),
    /// Propose the conclusion, for the others to review
    Summarize(speaking::Concluding),
    /// Sign off the summary under review
    Accept(speaking::Concluding),
    /// Conclude with no review
    Decide(speaking::Plain),
    /// Put a question to the user; everyone pauses
    Ask(speaking::Ask),
    /// End a debate with no conclusion
    Close(speaking::Plain),
    /// Wait for your turn, then print the transcript
    Wait(waiting::Wait),
    /// Say in one word what you should do
    Turn(Seated),
    /// Print what a seat should do now, for an agent to read
    Prompt(waiting::Prompt),
    /// Print a JSON Schema
    #[command(subcommand)]
    Schema(typed_moves::Schema),

    /// Show the history, for people
    Log(reading::Log),
    /// Print the conclusion
    Doc(reading::Doc),
    /// Show the ledger of points
    Points(Topic),
    /// Print the state on one line
    Status(Topic),
    /// Print the transcript
    Show(Topic),
    /// Print the transcript's path
    Path(Topic),
    /// List the debates, newest first
    List(listing::List),
    /// Print the path of the newest debate
    Latest,
    /// Find earlier turns and decisions
    Search(listing::Search),

    /// List what waits for a person
    Inbox(listing::Inbox),
    /// Record the user's answer to the open question
    Answer(people::Answer),
    /// Rule on the open points
    Resolve(people::Resolve),
    /// Read a conclusion, invite a reviewer, or sign a review
    Review(people::Review),
    /// Put the decision record on a branch of this project
    Propose(proposing::Propose),
    /// Read, answer and review in a browser
    Serve(people::Serve),

    /// Show or set the store's remote
    Remote(sharing::Remote),
    /// Give this project a store of its own, with its origin as the remote
    Setup,
    /// Fetch, verify and deliver
    Sync(sharing::Sync),
    /// Bring in a transcript or log from another tool
    Import(sharing::Import),
    /// Print a debate in another format
    Export(reading::Export),
    /// Move ended debates out of the branch list
    Archive(sharing::Archive),

    /// Check histories from their first commit, or a decision record
    Verify(checking::Verify),
    /// Manage this machine's keys
    #[command(subcommand)]
    Key(keys::Key),
    /// Manage the list of other people's keys
    #[command(subcommand)]
    Trust(keys::Trust),
    /// Make a repository refuse pushes that break the rules
    #[command(subcommand)]
    Hooks(checking::Hooks),
    /// Restore a remote branch after a bad push
    Repair(Topic),
    /// Go on under a new topic, with the history imported
    Fork(sharing::Fork),
    /// Check the set-up, and give the fix for each fault
    Doctor,

    /// Print the script that sets up shell completion
    Completions(plumbing::Completions),
    /// Print the man page, or write all of them
    Man(plumbing::Man),

    #[command(hide = true)]
    Hook(plumbing::Hook),
    #[command(hide = true, name = crate::store::maintenance::SUBCOMMAND)]
    Pack,
    #[command(hide = true, name = crate::store::replicator::ssh::SUBCOMMAND)]
    WatchRefs(plumbing::WatchRefs),
}
