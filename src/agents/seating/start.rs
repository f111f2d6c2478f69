//! From a question, or from a debate that was interrupted, to a topic and its seats.

use std::path::Path;

use super::seat::Occupant;
use crate::agents::backends::Agent;
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::session::memory::Memory;
use crate::app::debate::import::Import;
use crate::app::debate::start::Start;
use crate::app::unsigned::read_foreign;
use crate::app::{App, Freshness, Snapshot};
use crate::error::{Error, Notices, Remedy, Result};
use crate::protocol::frozen::{markdown, text};
use crate::protocol::{Mode, SeatName, Slug, limits, names, secrets};
use crate::system;

const TOPIC_WORDS: usize = 4;
const FILLER: [&str; 22] = [
    "a", "an", "the", "we", "i", "our", "my", "should", "shall", "is", "are", "it", "to", "do",
    "does", "how", "what", "which", "be", "of", "for", "use",
];

/// A question for `run`.
pub struct NewQuestion<'a> {
    pub question: &'a str,
    pub topic: Option<String>,

    /// Every seat, the one that opens first.
    pub names: Vec<SeatName>,
}

impl NewQuestion<'_> {
    /// The request that starts its debate. `shape` has the mode and the other settings.
    pub fn start(self, shape: Start, notices: &Notices) -> Result<Start> {
        let [me, _, ..] = &self.names[..] else {
            return Err(Error::usage("a debate needs at least two seats").hint(Remedy::AddSeat));
        };
        let change = shape.code.as_ref().and_then(|code| code.change.as_ref());
        let question = secrets::redact(self.question);
        if question != self.question {
            notices.tell("a key or token in the question was redacted");
        }
        let subject = change.map_or(&*question, |change| &change.title);
        Ok(Start {
            topic: self.topic.unwrap_or_else(|| topic_for(subject)),
            title: Some(title_of(subject)),
            me: me.to_string(),
            peers: self.names[1..].iter().map(SeatName::to_string).collect(),
            brief: Some(question.to_string()),
            mode: shape.mode.or(change.is_none().then_some(Mode::Deliberate)),
            force: true,
            needs_its_answer: true,
            ..shape
        })
    }
}

/// The question's first line, as a title.
fn title_of(question: &str) -> String {
    let line = question
        .lines()
        .map(|line| line.trim_start_matches(['#', ' ']))
        // A plan may begin with front matter.
        .find(|line| !line.trim().trim_matches('-').is_empty())
        .unwrap_or_default();
    let title = text::cut(
        &text::printable(&markdown::one_line(line)),
        limits::TITLE_CHARS,
    );
    title.chars().take(limits::TITLE_CHARS).collect()
}

/// A few words of the question, and a random ending so that no two runs meet.
fn topic_for(question: &str) -> String {
    let slug = names::slugify(&title_of(question)).unwrap_or_default();
    let words: Vec<&str> = slug
        .split('-')
        .filter(|word| !FILLER.contains(word))
        .take(TOPIC_WORDS)
        .collect();
    let start = names::slugify(&words.join("-").chars().take(32).collect::<String>())
        .unwrap_or_else(|| Slug::new("debate"));
    format!("{start}-{}", system::random_hex(2))
}

/// Every installed program; and, short of two seats, the usual ones that are missing, so that a stand-in can be offered.
pub fn default_seats(against: &[SeatName]) -> Vec<Occupant> {
    let is_free = |agent: &Agent| !against.iter().any(|name| name == agent.label());
    let (mut agents, missing): (Vec<Agent>, Vec<Agent>) = Agent::programs()
        .into_iter()
        .filter(is_free)
        .partition(Agent::is_installed);
    let least = 2_usize.saturating_sub(against.len()).max(1);
    agents.extend(missing.into_iter().take(least.saturating_sub(agents.len())));
    agents
        .into_iter()
        .map(|agent| Occupant::new(agent.label(), agent))
        .collect()
}

/// The debate that `source` names. A file from outside is imported, once.
pub fn find_resumed(app: &App, source: &str, stated: &[Occupant]) -> Result<Snapshot> {
    let file = Path::new(source);
    let in_store = file
        .canonicalize()
        .is_ok_and(|file| file.parent() == app.store.dir().canonicalize().ok().as_deref());
    if !file.is_file() || in_store {
        return app.open(source, Freshness::Fetched);
    }
    let foreign = read_foreign(file)?;
    let topic = if foreign.header.slug.is_empty() {
        foreign.header.title.as_str()
    } else {
        &foreign.header.slug
    };
    let holds_it = |debate: &Snapshot| {
        let bodies = |history: crate::protocol::History| {
            foreign.blocks.iter().all(|block| {
                history
                    .in_order()
                    .any(|entry| entry.block.body == block.body)
            })
        };
        debate.history(&app.store).is_ok_and(bodies)
    };
    if let Some(debate) = app.open(topic, Freshness::Fetched).ok().filter(holds_it) {
        return Ok(debate);
    }
    let by_name = foreign
        .header
        .participants
        .iter()
        .find(|name| Agent::parse(name).is_ok());
    let importer = stated
        .first()
        .map(|seat| seat.name.as_str())
        .or(by_name.map(String::as_str))
        .ok_or_else(|| no_seats(&foreign.header.participants))?;
    let imported = Import {
        file,
        name: importer,
        topic: None,
        seats: &[],
        force: false,
    }
    .run(app);
    Ok(imported
        .map_err(|error| {
            error.hint("`debate import` takes those options; then resume by its topic")
        })?
        .debate)
}

/// The seats that this machine kept last time, with `stated` in place of or beside them.
pub fn resumed_seats(
    app: &App,
    debate: &Snapshot,
    stated: Vec<Occupant>,
    against: &[SeatName],
) -> Result<(Vec<Occupant>, Permissions)> {
    let header = debate.header();
    let memories: Vec<Memory> = header
        .participants
        .iter()
        .filter_map(|name| Memory::find(app.store.dir(), header, name))
        .collect();
    let can_sign = |name: &str| {
        debate
            .state()
            .binding(name)
            .is_none_or(|binding| app.store.keys.find(name, &binding.key).is_some())
    };
    let by_name = header
        .participants
        .iter()
        .filter(|name| memories.is_empty() && can_sign(name))
        .filter_map(|name| Occupant::parse(name).ok());
    let mut seats = stated;
    for seat in memories
        .iter()
        .map(|memory| memory.seat.clone())
        .chain(by_name)
    {
        if seats.iter().all(|known| known.name != seat.name) && !against.contains(&seat.name) {
            seats.push(seat);
        }
    }
    if seats.is_empty() {
        return Err(no_seats(&header.participants));
    }
    let all_permissions = memories.into_iter().map(|memory| memory.permissions);
    Ok((
        seats,
        all_permissions
            .reduce(Permissions::held_as)
            .unwrap_or_default(),
    ))
}

fn no_seats(participants: &[String]) -> Error {
    Error::usage(format!(
        "this machine does not know which agents take its seats, which are {}",
        participants.join(", ")
    ))
    .hint(Remedy::AssignSeats)
}
