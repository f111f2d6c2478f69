//! An attended debate on the terminal: turns in their speakers' boxes, spinners, and questions for the user.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::menus;
use super::typing::{Steering, Typing};
use super::ui::{self, Ui};
use crate::agents::backends::Agent;
use crate::agents::backends::error::{AgentError, RecoveryChoice};
use crate::agents::seating::seat::Occupant;
use crate::agents::session::host::Host;
use crate::agents::session::on_failure;
use crate::app::debate::wait;
use crate::app::people::answer::Answer;
use crate::app::people::resolve::Resolve;
use crate::app::shown::Pin;
use crate::app::{App, Snapshot};
use crate::error::{Error, ErrorCategory, Result};
use crate::identity::TrustList;
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::history::Signed;
use crate::protocol::state::Binding;
use crate::protocol::{History, secrets};
use crate::render::terminal::log::{Detail, Log};
use crate::render::terminal::{points, wrap};
use crate::report::Report;
use crate::system::locked;

const SLOW_CALL: Duration = Duration::from_secs(90);
/// How often a log, which has no spinner, is told that a call is still running.
const SIGN_OF_LIFE: Duration = Duration::from_secs(60);
const STREAMED_LINES: usize = 6;
const LOOK_FOR_ANSWER: Duration = Duration::from_secs(2);

pub struct Live<'a> {
    ui: &'a Ui,
    trust: TrustList,
    spinners: MultiProgress,
    state: Mutex<Shown>,
    /// Who signs what the person at the terminal types.
    user: Option<String>,
    /// While it waits for the network, git may ask for a password, which must never be taken for a steer.
    types_while_waiting: bool,
}

#[derive(Default)]
struct Shown {
    /// The last block that was shown.
    blocks: u32,
    /// The commits of the blocks, since one that is taken back gives up its number.
    commits: Vec<Option<Signed>>,
    /// Each spinner, with the text streamed so far.
    busy: HashMap<String, (ProgressBar, String)>,
    /// For each call with no spinner: the characters that have come, and how often that has been said.
    unwatched: HashMap<String, (usize, u32)>,
    /// The seat whose slow call the user is being asked about.
    slow: Option<String>,
    typing: Option<Typing>,
}

impl Shown {
    /// Returns how many blocks of `history` were shown already.
    fn advance_to(&mut self, history: &History) -> usize {
        let commits: Vec<_> = history
            .entries
            .iter()
            .map(|entry| entry.signed.clone())
            .collect();
        let replaced = self
            .commits
            .iter()
            .zip(&commits)
            .position(|(old, new)| old != new);
        self.commits = commits;
        let shown = std::mem::replace(&mut self.blocks, history.state.blocks);
        replaced.unwrap_or(shown as usize)
    }
}

impl<'a> Live<'a> {
    /// Blocks up to `shown` are history, and are not shown again.
    pub fn new(ui: &'a Ui, trust: TrustList, shown: u32) -> Self {
        let spinners = MultiProgress::with_draw_target(if ui.json {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        });
        Self {
            ui,
            trust,
            spinners,
            state: Mutex::new(Shown {
                blocks: shown,
                ..Shown::default()
            }),
            user: None,
            types_while_waiting: false,
        }
    }

    /// Lets the person at the terminal answer as themselves, and steer.
    pub fn with_person(mut self, app: &App, debate: &Snapshot) -> Result<Self> {
        if !self.ui.is_interactive() {
            return Ok(self);
        }
        self.user = app.store.config.user()?;
        self.types_while_waiting = !app.is_online();
        locked(&self.state).typing = Some(Typing::new(Steering {
            config: app.store.config.clone(),
            offline: app.offline,
            slug: debate.slug().to_owned(),
            signer: self.user.clone(),
        }));
        Ok(self)
    }

    fn give_sign_of_life(&self, seat: &str, elapsed: Duration) {
        let mut state = locked(&self.state);
        let (characters, told) = state.unwatched.entry(seat.to_owned()).or_default();
        if elapsed < SIGN_OF_LIFE * (*told + 1) {
            return;
        }
        *told += 1;
        let mut text = format!("{seat} is still thinking, after {} s", elapsed.as_secs());
        if *characters > 0 {
            text += &format!(", and has written {characters} characters");
        }
        self.notice(&text);
    }

    fn ask_question(&self, app: &App, history: &History) -> Result<()> {
        let (slug, question) = (&history.header.slug, history.open_question());
        if question.is_some_and(|question| question.block.asks_for_rulings()) {
            let resolution = menus::resolution(history, self.ui.look.width)?;
            let resolve = Resolve {
                topic: slug,
                resolution,
                signer: self.user.as_deref(),
                force: false,
            };
            return resolve.run(app).map(drop);
        }
        menus::show_prompt("Your answer:");
        loop {
            match menus::typed_within(LOOK_FOR_ANSWER)? {
                Some(body) if body.is_empty() => menus::show_prompt("Your answer:"),
                Some(body) => {
                    return Answer {
                        topic: slug,
                        text: Some(&body),
                        signer: self.user.as_deref(),
                        on: history.tip.as_ref().map(|tip| Pin::Commit(tip.to_string())),
                        ..Answer::default()
                    }
                    .run(app)
                    .map(drop);
                }
                None if wait::glance(app, slug)?.state().question != history.state.question => {
                    ui::say("(answered elsewhere)");
                    return Ok(());
                }
                None => {}
            }
        }
    }
}

impl Host for Live<'_> {
    fn show(&self, history: &History) {
        let shown = locked(&self.state).advance_to(history);
        let new = history.entries.get(shown..).unwrap_or_default();
        if self.ui.json || new.is_empty() {
            return;
        }
        let (look, report) = (self.ui.look, Report::of(history));
        let log = Log {
            look,
            trust: &self.trust,
            detail: Detail::Full,
        };
        let mut text = String::new();
        for entry in new {
            text += &log.boxed(history, entry);
            if let Some(round) = report.rounds.iter().find(|round| round.after == entry.n) {
                text += &(points::round(round, look) + "\n");
            }
        }
        // The debate goes on whether or not anyone reads along.
        let _ = self.spinners.suspend(|| self.ui.progress(&text));
    }

    fn notice(&self, text: &str) {
        self.spinners.suspend(|| ui::notice(text));
    }

    fn warn(&self, error: &Error) {
        self.spinners.suspend(|| ui::notice(error));
    }

    fn is_watching(&self) -> bool {
        !self.spinners.is_hidden()
    }

    fn busy(&self, key: &str, doing: Option<&str>) {
        let mut state = locked(&self.state);
        state.slow.take_if(|seat| seat == key);
        state.unwatched.remove(key);
        if let Some((spinner, _)) = state.busy.remove(key) {
            spinner.finish_and_clear();
            self.spinners.remove(&spinner);
        }
        if let Some(doing) = doing
            && self.is_watching()
        {
            let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed}){msg}")
                .expect("the template is valid");
            let spinner = ProgressBar::new_spinner()
                .with_style(style)
                .with_prefix(printable(doing).into_owned());
            let spinner = self.spinners.insert(state.busy.len(), spinner);
            spinner.enable_steady_tick(Duration::from_millis(200));
            state.busy.insert(key.to_owned(), (spinner, String::new()));
        }
        let may_type = state
            .busy
            .keys()
            .any(|key| !key.is_empty() || self.types_while_waiting);
        match &mut state.typing {
            Some(typing) if may_type => typing.start(&self.spinners),
            Some(typing) => typing.stop(),
            None => {}
        }
    }

    fn partial(&self, key: &str, text: &str) {
        let mut state = locked(&self.state);
        if text.is_empty() {
            return;
        }
        if !self.is_watching() {
            state.unwatched.entry(key.to_owned()).or_default().0 += text.chars().count();
        }
        let is_alone = state.busy.len() == 1;
        let Some((spinner, streamed)) = state.busy.get_mut(key) else {
            return;
        };
        streamed.push_str(text);
        // An unfinished word may be the start of a token that could not be recognised yet.
        let whole_words = &streamed[..streamed.rfind(char::is_whitespace).unwrap_or(0)];
        let redacted = secrets::redact(whole_words);
        let end = &redacted[redacted.ceil_char_boundary(redacted.len().saturating_sub(2000))..];
        let mut look = self.ui.look;
        look.colour = false;
        let lines = wrap::wrapped(vec![(anstyle::Style::new(), end.to_owned())], look, 4);
        if !is_alone {
            let room = look.width.saturating_sub(spinner.prefix().len() + 12);
            let latest = lines.last().map(|line| format!(" ┆ {}", cut(line, room)));
            return spinner.set_message(latest.unwrap_or_default());
        }
        spinner.set_message(
            lines[lines.len().saturating_sub(STREAMED_LINES)..]
                .iter()
                .map(|line| format!("\n┆ {}", cut(line, look.width - 3)))
                .collect::<String>(),
        );
    }

    fn still_running(&self, seat: &Occupant, elapsed: Duration) -> RecoveryChoice {
        if !self.is_watching() {
            self.give_sign_of_life(&seat.name, elapsed);
        }
        if elapsed < SLOW_CALL || !self.ui.is_interactive() {
            return RecoveryChoice::Wait;
        }
        let mut state = locked(&self.state);
        let Shown { slow, typing, .. } = &mut *state;
        let take_letter = || typing.as_ref()?.take_letter();
        let asked = slow.get_or_insert_with(|| {
            take_letter();
            self.notice(&format!("{} is slow, and is being waited for. Or type a letter and Enter: r retries, g goes on without it, s stops.", seat.name));
            seat.name.to_string()
        });
        if *asked != *seat.name {
            return RecoveryChoice::Wait;
        }
        match take_letter().as_deref() {
            Some("r") => RecoveryChoice::Retry,
            Some("g") => RecoveryChoice::Drop,
            Some("s") => RecoveryChoice::Stop,
            _ => RecoveryChoice::Wait,
        }
    }

    fn after_failure(&self, seat: &Occupant, agent_error: &AgentError) -> Option<RecoveryChoice> {
        self.ui.is_interactive().then(|| {
            ui::report(&on_failure::failure(seat, agent_error));
            let without = format!("Go on without {}", seat.name);
            let choices = [
                ("Wait a while, then retry", RecoveryChoice::Wait),
                ("Retry now", RecoveryChoice::Retry),
                (&without, RecoveryChoice::Drop),
                ("Stop", RecoveryChoice::Stop),
            ];
            menus::choose(&choices.map(|(label, choice)| (label.to_owned(), choice)))
                .unwrap_or(RecoveryChoice::Stop)
        })
    }

    fn offer_stand_in(&self, seat: &Occupant, agent_error: &AgentError) -> Option<Agent> {
        if !self.ui.is_interactive() {
            return None;
        }
        let agent = Agent::installed()
            .into_iter()
            .find(|agent| *agent != seat.agent)?;
        let remedy = seat.agent.remedy(agent_error).unwrap_or_default();
        ui::say(&format!(
            "{} is not available: {}. To fix that, {remedy}.",
            seat.agent.label(),
            agent_error.cause
        ));
        let offer = format!(
            "Let {} stand in and argue the opposing view?",
            agent.label()
        );
        menus::confirm(&offer).ok()?.then_some(agent)
    }

    fn get_answer(&self, app: &App, history: &History) -> Result<bool> {
        let user = history.header.user.as_ref();
        let user = user.and_then(|user| history.state.binding(user));
        let is_elsewhere = |user: &Binding| {
            app.store.keys.find(&user.name, &user.key).is_none()
                || self.user.as_ref().is_some_and(|name| *name != user.name)
        };
        if !self.ui.is_interactive() || user.is_some_and(is_elsewhere) {
            return Ok(false);
        }
        match self.ask_question(app, history) {
            Err(error) if error.category == ErrorCategory::Refused => ui::report(&error),
            result => result?,
        }
        Ok(true)
    }
}
