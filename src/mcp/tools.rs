//! From a tool's arguments to a request, and from its response to words.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};

use super::definitions::{Arguments, DebateView, Tool};
use crate::agents::prompt::proofs::Proving;
use crate::agents::prompt::{self, Briefing, Channel, Fence, Recall, Scene};
use crate::app::code::change::ReadChange;
use crate::app::code::pinning::PinnedCode;
use crate::app::debate::brief_additions::Background;
use crate::app::debate::document::ReadDocument;
use crate::app::debate::list::List;
use crate::app::debate::points::AskPoints;
use crate::app::debate::speak::{Speak, Words, bare_text};
use crate::app::debate::start::Start;
use crate::app::debate::turn::{ReadTurn, TurnInfo};
use crate::app::debate::wait::Wait;
use crate::app::decisions::list::ListDecisions;
use crate::app::decisions::typed_path::from_root;
use crate::app::names::name_of;
use crate::app::people::answer::Answer;
use crate::app::proofs::Prover;
use crate::app::signing::sign::Written;
use crate::app::{App, Snapshot, shown};
use crate::error::{Code, Error, Result};
use crate::moves::{Secrets, Verb};
use crate::protocol::{CommitId, Kind, Rule, SeatName, Slug, Standing, body};
use crate::render::state_in_words;
use crate::render::terminal::look::Look;
use crate::render::terminal::{decisions, listing, points};
use crate::store::sync::cancel::Cancel;
use crate::store::withheld::Audience;

/// Within a minute, which every client allows; and at most well within Codex's 300 s.
const USUAL_WAIT: f64 = 50.0;
const LONGEST_WAIT: f64 = 240.0;
const LISTED: usize = 30;
const LISTED_DECISIONS: usize = 100;

pub struct Tools {
    /// The only seat that this server speaks for.
    pub seat: Option<SeatName>,
    /// With none, no proof is run.
    prover: Option<Arc<Prover>>,
    /// By debate and seat, the commit that was shown last. A move uses it up.
    shown: Mutex<HashMap<(Slug, SeatName), CommitId>>,
    /// The debates and seats whose move was sent back for its citations or proofs, which happens once in a turn.
    sent_back: Mutex<HashSet<(String, String)>>,
}

fn missing(what: &str) -> Error {
    Error::usage(format!("`{what}` is missing")).hint("call the tool again with it")
}

fn tidy(text: &Option<String>) -> Option<String> {
    text.as_ref()
        .and_then(|text| body::tidy(text.as_bytes()).ok())
}

impl Tools {
    pub fn new(seat: Option<SeatName>, prover: Option<Arc<Prover>>) -> Self {
        Self {
            seat,
            prover,
            shown: Mutex::default(),
            sent_back: Mutex::default(),
        }
    }

    pub fn call(
        &self,
        app: &App,
        tool: &str,
        arguments: Map<String, Value>,
        cancel: Cancel,
    ) -> Result<String> {
        let tool: Tool = tool
            .parse()
            .map_err(|_| Error::usage(format!("there is no tool {tool:?}")))?;
        let arguments = &Arguments::read(tool, arguments)?;
        match tool {
            Tool::Start => self.start(app, arguments),
            Tool::Wait => self.wait(app, arguments, cancel),
            Tool::Speak => self.speak(app, arguments),
            Tool::Answer => self.answer(app, arguments),
            Tool::Read => self.read(app, arguments),
        }
    }

    fn topic_and_name<'a>(&'a self, arguments: &'a Arguments) -> Result<(&'a str, &'a str)> {
        let topic = arguments.topic.as_deref().ok_or_else(|| missing("topic"))?;
        match (&self.seat, &arguments.name) {
            (Some(seat), Some(other)) if *seat != name_of(other)? => Err(Error::refused(
                Rule::Outsider,
                format!("this server speaks only for {seat}"),
            )
            .hint("leave `name` out")),
            (Some(seat), _) => Ok((topic, seat)),
            (None, Some(name)) => Ok((topic, name)),
            (None, None) => Err(missing("name")),
        }
    }

    fn start(&self, app: &App, arguments: &Arguments) -> Result<String> {
        let (topic, me) = self.topic_and_name(arguments)?;
        let range = arguments.diff.as_deref().filter(|range| !range.is_empty());
        let start = Start {
            code: range.map(|range| pin_change(app, range)).transpose()?,
            topic: topic.to_owned(),
            me: me.to_owned(),
            peers: arguments.peers.clone(),
            brief: tidy(&arguments.brief),
            mode: arguments.mode,
            deep: arguments.deep,
            audience: if arguments.publish {
                Audience::Published
            } else {
                Audience::Usual
            },
            background: Background {
                supersedes: Vec::from_iter(
                    arguments.supersedes.clone().filter(|old| !old.is_empty()),
                ),
                ..Background::default()
            },
            ..Start::default()
        };
        let joined = start.run(app)?;
        match joined.undelivered {
            Some(error) => Err(error),
            None => self.next_step(
                app,
                &TurnInfo::of(joined.debate, name_of(me)?),
                Recall::OwnMoves,
            ),
        }
    }

    fn wait(&self, app: &App, arguments: &Arguments, cancel: Cancel) -> Result<String> {
        let (topic, name) = self.topic_and_name(arguments)?;
        let timeout = Duration::from_secs_f64(
            arguments
                .timeout
                .unwrap_or(USUAL_WAIT)
                .clamp(0.0, LONGEST_WAIT),
        );
        let waited = Wait {
            topic,
            name,
            timeout: Some(timeout),
            stay: false,
            cancel,
        }
        .run(app)?;
        if waited.timed_out {
            let state = state_in_words(waited.turn_info.debate.state());
            return Ok(format!(
                "timed-out: the debate is {state}. Call debate_wait again."
            ));
        }
        self.next_step(app, &waited.turn_info, Recall::OwnMoves)
    }

    fn speak(&self, app: &App, arguments: &Arguments) -> Result<String> {
        let (topic, name) = self.topic_and_name(arguments)?;
        let verb = arguments.verb.as_deref().ok_or_else(|| missing("move"))?;
        let text = tidy(&arguments.text);
        let text = text.as_deref();
        let seat = (topic.to_owned(), name.to_owned());
        let sent_back = || {
            self.sent_back
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let json;
        let words = if !arguments.typed.is_empty() || verb == Verb::Object.word() {
            json = typed_move(verb, arguments)?;
            if sent_back().contains(&seat) {
                Words::JsonAgain(&json)
            } else {
                Words::Json(&json)
            }
        } else if verb == "ask_points" {
            return self.recorded(
                AskPoints {
                    topic,
                    name,
                    preface: text,
                    force: false,
                }
                .run(app)?,
                name,
            );
        } else {
            markdown_move(verb, text, arguments.concede)?
        };
        let speak = Speak {
            topic,
            name,
            words,
            reopen: arguments.reopen,
            force: false,
            shown: self.shown_to(app, topic, name),
            on: None,
            prover: self.prover.clone(),
        };
        let written = speak.run(app);
        match &written {
            Ok(_) => sent_back().remove(&seat),
            Err(error) => {
                matches!(error.code, Code::Citation | Code::Proof) && sent_back().insert(seat)
            }
        };
        self.recorded(written?, name)
    }

    fn answer(&self, app: &App, arguments: &Arguments) -> Result<String> {
        let (topic, name) = self.topic_and_name(arguments)?;
        let text = tidy(&arguments.text);
        if text.is_none() && arguments.rounds.is_none() {
            return Err(missing("text"));
        }
        let answer = Answer {
            topic,
            text: text.as_deref(),
            signer: Some(name),
            rounds: arguments.rounds,
            shown: self.shown_to(app, topic, name),
            ..Answer::default()
        };
        self.recorded(answer.run(app)?, name)
    }

    fn read(&self, app: &App, arguments: &Arguments) -> Result<String> {
        let path = arguments.path.as_deref().filter(|path| !path.is_empty());
        if arguments.view == Some(DebateView::Decisions)
            || path.is_some() && arguments.view.is_none()
        {
            return standing_decisions(app, path);
        }
        let Some(topic) = &arguments.topic else {
            let mut found = List::default().run(app)?;
            found.truncate(LISTED);
            let now = chrono::Utc::now().timestamp_micros();
            return Ok(prompt::as_data(&listing::debates(&found, now, Look::PLAIN)));
        };
        let has_name = self.seat.is_some() || arguments.name.is_some();
        let usual = if has_name {
            DebateView::Prompt
        } else {
            DebateView::Transcript
        };
        let text = match arguments.view.unwrap_or(usual) {
            DebateView::Prompt => {
                let (topic, name) = self.topic_and_name(arguments)?;
                return self.next_step(app, &ReadTurn { topic, name }.run(app)?, Recall::Nothing);
            }
            DebateView::Doc => {
                ReadDocument {
                    topic,
                    ..ReadDocument::default()
                }
                .run(app)?
                .markdown
            }
            DebateView::Decisions => return standing_decisions(app, path),
            DebateView::Points => {
                let history = shown::look(app, topic, shown::POINTS)?.history(&app.store)?;
                points::all(&crate::report::Report::of(&history), Look::PLAIN)
            }
            DebateView::Transcript => {
                let debate = shown::look(app, topic, shown::TO_A_SEAT)?;
                if let Ok(name) = self
                    .topic_and_name(arguments)
                    .and_then(|(_, name)| name_of(name))
                {
                    self.note_shown(&debate, name);
                }
                debate.transcript(&app.store)?
            }
        };
        Ok(prompt::as_data(&text))
    }

    fn shown(&self) -> MutexGuard<'_, HashMap<(Slug, SeatName), CommitId>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn shown_to(&self, app: &App, topic: &str, name: &str) -> Option<CommitId> {
        let key = (shown::slug_here(app, topic)?, name_of(name).ok()?);
        self.shown().get(&key).cloned()
    }

    fn note_shown(&self, debate: &Snapshot, name: SeatName) {
        if let Some(commit) = debate.commit() {
            self.shown()
                .insert((debate.slug().to_owned(), name), commit.to_owned());
        }
    }

    /// The standing in one word, as `debate turn` prints it, and then the prompt.
    fn next_step(
        &self,
        app: &App,
        TurnInfo {
            debate,
            name,
            standing,
        }: &TurnInfo,
        recall: Recall,
    ) -> Result<String> {
        if *standing == Standing::PeerTurn {
            return Ok(format!(
                "{}: it is not your turn in {}. Call debate_wait.",
                standing.word(),
                debate.slug()
            ));
        }
        let prompt = prompt::build(
            &Scene::of(app, debate, name, recall)?,
            &Briefing {
                proving: Proving::for_a_turn(self.prover.as_deref(), app, debate, name)?,
                ..Briefing::over(Channel::Mcp)
            },
            &Fence::for_seat(app.store.dir(), debate.header(), name),
        );
        self.note_shown(debate, name.clone());
        Ok(format!("{}\n\n{}", standing.word(), prompt.text))
    }

    fn recorded(&self, written: Written, name: &str) -> Result<String> {
        self.shown().remove(&(written.slug.clone(), name_of(name)?));
        let Written { n, slug, block, .. } = written.delivered()?;
        Ok(format!(
            "Recorded as block {n} of {slug} ({}). Call debate_wait next.",
            block.kind.noun()
        ))
    }
}

fn standing_decisions(app: &App, path: Option<&str>) -> Result<String> {
    let root = app
        .store
        .config
        .project_dir
        .as_deref()
        .unwrap_or(Path::new("/"));
    let paths = Vec::from_iter(
        path.map(|path| from_root(Path::new(path), root, None))
            .transpose()?,
    );
    let list = ListDecisions {
        paths: &paths,
        ..ListDecisions::default()
    };
    let listed = list.run(app)?.listed;
    let (shown, older) = listed.split_at(listed.len().min(LISTED_DECISIONS));
    let table = prompt::as_data(&decisions::table(shown, Look::PLAIN));
    Ok(match (shown.len(), older.len()) {
        (0, _) if path.is_some() => "No standing decision cites or changed that.".to_owned(),
        (0, _) => "No decision stands.".to_owned(),
        (_, 0) => table,
        (_, more) => format!("{table}\n\n{more} older ones are left out; `path` narrows the list."),
    })
}

/// In the directory where the server was started.
fn pin_change(app: &App, range: &str) -> Result<PinnedCode> {
    let config = &app.store.config;
    let request = ReadChange {
        directory: config.project_dir.as_deref().ok_or_else(|| {
            Error::refused(
                Code::NotARepository,
                "this server was started outside any git repository",
            )
            .hint("ask the user to start it in the project")
        })?,
        range: Some(range),
        paths: &[],
        pull: None,
        store_dir: &config.store_dir,
        secrets: Secrets::Refuse,
        includes_untracked: &|_| Ok(false),
    };
    PinnedCode::of_change(&request, &config.notices)
}

fn markdown_move<'a>(verb: &str, text: Option<&'a str>, concede: bool) -> Result<Words<'a>> {
    let kind = match (verb, Verb::parse(verb)) {
        ("close", _) => Kind::Closing,
        (_, Some(verb)) => verb.kind(),
        (_, None) => {
            return Err(Error::usage(format!("{verb:?} is not a move"))
                .hint("use one from the tool's definition"));
        }
    };
    if text.is_none_or(str::is_empty) && bare_text(kind).is_none() {
        return Err(missing("text"));
    }
    Ok(Words::Markdown {
        kind,
        text,
        concede,
    })
}

fn typed_move(verb: &str, arguments: &Arguments) -> Result<String> {
    if arguments.concede {
        return Err(Error::usage("`concede` goes only with Markdown")
            .hint("give a verdict on each point in `replies`"));
    }
    let mut fields = Map::from_iter([
        ("move".to_owned(), verb.into()),
        ("text".to_owned(), arguments.text.clone().into()),
    ]);
    fields.extend(arguments.typed.clone());
    Ok(Value::from(fields).to_string())
}
