//! Child processes that cannot deadlock, hang for ever, or outlive us.

use std::io::{self, ErrorKind, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::{locked, platform};

/// Output past this is read and thrown away.
const KEPT_BYTES: usize = 32 << 20;
/// A grandchild can hold the pipes open after the child has gone. After this, only what waits in them is read.
const LAST_OUTPUT: Duration = Duration::from_millis(250);
/// No pipe holds more, so a grandchild that never stops writing cannot keep us.
const LARGEST_PIPE: usize = 1 << 20;
const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(500);

/// The variables in which users keep their keys for the providers of models.
pub const ANTHROPIC_KEYS: &[&str] = &["ANTHROPIC_API_KEY"];
pub const OPENAI_KEYS: &[&str] = &["OPENAI_API_KEY"];
pub const GOOGLE_KEYS: &[&str] = &["GEMINI_API_KEY", "GOOGLE_API_KEY"];

/// Further variables in which the user's settings say that a provider's key is.
static OTHER_KEYS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static RUNNING: Mutex<Vec<(u32, bool)>> = Mutex::new(Vec::new());

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    PipeClosed,
    Exited(io::Result<ExitStatus>),
}

#[derive(Debug, Default)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// `None` while it runs, and when it was ended for taking too long.
    pub status: Option<ExitStatus>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn is_stdout_full(&self) -> bool {
        self.stdout.len() == KEPT_BYTES
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end().to_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).trim().to_owned()
    }
}

pub struct Child {
    pid: u32,
    isolated: bool,
    events: Receiver<Event>,
    open_pipes: u8,
    exited_at: Option<Instant>,
    pub output: Output,
}

impl Child {
    /// Starts `command` and feeds it `input`. An `isolated` child has no terminal to prompt on.
    pub fn start(command: &mut Command, input: Vec<u8>, isolated: bool) -> io::Result<Self> {
        let input = (!input.is_empty()).then_some([input]);
        Self::spawn(command, input, isolated)
    }

    /// Starts an isolated child, whose input is whatever is sent, for as long as the sender lasts.
    pub fn converse(command: &mut Command) -> io::Result<(Self, Sender<Vec<u8>>)> {
        let (sender, input) = mpsc::channel();
        Ok((Self::spawn(command, Some(input), true)?, sender))
    }

    fn spawn(
        command: &mut Command,
        input: Option<impl IntoIterator<Item = Vec<u8>> + Send + 'static>,
        isolated: bool,
    ) -> io::Result<Self> {
        if isolated {
            platform::isolate(command, true);
        }
        let stdin = match input {
            Some(_) => Stdio::piped(),
            None => Stdio::null(),
        };
        let mut child = command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pid = child.id();
        locked(&RUNNING).push((pid, isolated));
        let (sender, events) = mpsc::sync_channel(64);
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A child that exits without reading is reported by its status.
            thread::spawn(move || {
                input
                    .into_iter()
                    .try_for_each(|bytes| stdin.write_all(&bytes))
            });
        }
        let gone_at = Arc::new(OnceLock::new());
        forward(child.stdout.take(), &gone_at, &sender, Event::Stdout);
        forward(child.stderr.take(), &gone_at, &sender, Event::Stderr);
        thread::spawn(move || {
            let status = child.wait();
            gone_at.get_or_init(Instant::now);
            sender.send(Event::Exited(status))
        });
        Ok(Self {
            pid,
            isolated,
            events,
            open_pipes: 2,
            exited_at: None,
            output: Output::default(),
        })
    }

    pub fn id(&self) -> u32 {
        self.pid
    }

    /// Waits up to `patience` for the child to do anything, and says whether it did.
    pub fn pump(&mut self, patience: Duration) -> bool {
        let patience = if self.exited_at.is_some() {
            patience.min(LAST_OUTPUT)
        } else {
            patience
        };
        let keep = |kept: &mut Vec<u8>, bytes: Vec<u8>| {
            kept.extend(bytes.iter().take(KEPT_BYTES - kept.len()))
        };
        match self.events.recv_timeout(patience) {
            Ok(Event::Stdout(bytes)) => keep(&mut self.output.stdout, bytes),
            Ok(Event::Stderr(bytes)) => keep(&mut self.output.stderr, bytes),
            Ok(Event::PipeClosed) => self.open_pipes -= 1,
            Ok(Event::Exited(status)) => {
                (self.output.status, self.exited_at) = (status.ok(), Some(Instant::now()))
            }
            Err(_) => return false,
        }
        true
    }

    /// It has exited, and all that it wrote is in the output.
    pub fn is_done(&self) -> bool {
        self.exited_at.is_some_and(|at| {
            self.open_pipes == 0 || at.elapsed() >= platform::LONGEST_BLOCKED_READ
        })
    }

    /// Runs to the end, unless the child is silent for `patience` or takes twenty times as long in all.
    pub fn finish(mut self, patience: Duration) -> Output {
        let started = Instant::now();
        while !self.is_done() && started.elapsed() / 20 < patience {
            if !self.pump(patience) && self.exited_at.is_none() {
                break;
            }
        }
        std::mem::take(&mut self.output)
    }

    /// Ends whatever the child left running behind it.
    pub fn end_descendants(&self) {
        if self.isolated {
            platform::terminate(self.pid, true, true);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.exited_at.is_none() {
            let strays = strays(self.pid, self.isolated);
            platform::terminate(self.pid, self.isolated, false);
            let asked = Instant::now();
            while self.exited_at.is_none() && asked.elapsed() < TIME_TO_CLEAN_UP {
                self.pump(TIME_TO_CLEAN_UP);
            }
            if self.isolated || self.exited_at.is_none() {
                platform::terminate(self.pid, self.isolated, true);
            }
            end_strays(&strays);
        }
        locked(&RUNNING).retain(|(pid, _)| *pid != self.pid);
    }
}

pub fn withhold_from_helpers(key_variable: &str) {
    locked(&OTHER_KEYS).push(key_variable.to_owned());
}

/// A program that the tool runs for its own work, such as git. It has no use for a model's key, and gets none.
pub fn helper(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let (mut command, others) = (Command::new(program), locked(&OTHER_KEYS));
    let usual = [ANTHROPIC_KEYS, OPENAI_KEYS, GOOGLE_KEYS].concat();
    for variable in usual.into_iter().chain(others.iter().map(String::as_str)) {
        command.env_remove(variable);
    }
    command
}

/// Runs an isolated child with no input.
pub fn run(command: &mut Command, patience: Duration) -> io::Result<Output> {
    Ok(Child::start(command, Vec::new(), true)?.finish(patience))
}

/// For Ctrl-C, which isolated children do not see. No child can start afterwards.
pub fn end_all_children() {
    let children = locked(&RUNNING);
    let strays: Vec<u32> = children
        .iter()
        .flat_map(|&(pid, isolated)| strays(pid, isolated))
        .collect();
    for force in [false, true] {
        for &(pid, isolated) in children.iter() {
            platform::terminate(pid, isolated, force);
        }
        if !force && !children.is_empty() {
            thread::sleep(TIME_TO_CLEAN_UP / 2);
        }
    }
    end_strays(&strays);
    std::mem::forget(children);
}

/// Whatever may have left an isolated child's group. Only while the child lives can they be told from strangers.
fn strays(pid: u32, isolated: bool) -> Vec<u32> {
    if isolated {
        platform::descendants(pid)
    } else {
        Vec::new()
    }
}

fn end_strays(strays: &[u32]) {
    for &pid in strays {
        // If it leads a group, that has whatever it has started since.
        platform::terminate(pid, true, true);
        platform::terminate(pid, false, true);
    }
}

fn forward(
    pipe: Option<impl platform::Pipe + Send + 'static>,
    gone_at: &Arc<OnceLock<Instant>>,
    sender: &SyncSender<Event>,
    wrap: fn(Vec<u8>) -> Event,
) {
    let mut pipe = pipe.expect("the child's output is piped");
    let (gone_at, sender) = (Arc::clone(gone_at), sender.clone());
    thread::spawn(move || {
        let (mut buffer, mut read_late) = ([0; 16 << 10], 0);
        while read_late < LARGEST_PIPE {
            // Asked before the read, so that an empty pipe then proves that nothing of the child's is left.
            let is_late = gone_at.get().is_some_and(|at| at.elapsed() >= LAST_OUTPUT);
            let patience = if is_late {
                Duration::ZERO
            } else {
                LAST_OUTPUT / 2
            };
            match platform::read_within(&mut pipe, &mut buffer, patience) {
                Ok(Some(length @ 1..)) => {
                    read_late += if is_late { length } else { 0 };
                    sender.send(wrap(buffer[..length].to_vec()))?;
                }
                Ok(None) if !is_late => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        sender.send(Event::PipeClosed)
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(100);

    fn start(line: &str) -> Child {
        Child::start(Command::new("sh").args(["-c", line]), Vec::new(), true).unwrap()
    }

    #[test]
    fn a_slow_reader_still_gets_all_the_output() {
        let mut child = start("head -c 2000000 /dev/zero");
        while child.output.status.is_none() {
            thread::sleep(Duration::from_millis(2));
            child.pump(PATIENCE);
        }
        thread::sleep(2 * LAST_OUTPUT);
        assert_eq!(child.finish(PATIENCE).stdout.len(), 2_000_000);
    }

    #[test]
    fn a_grandchild_that_holds_the_pipes_is_not_waited_for() {
        for grandchild in ["sleep 600", "yes >&2"] {
            let (mut child, started) =
                (start(&format!("{grandchild} & echo done")), Instant::now());
            while !child.is_done() && started.elapsed() < PATIENCE {
                child.pump(PATIENCE);
            }
            let was_done = child.is_done();
            child.end_descendants();
            assert!(was_done && child.output.stdout == b"done\n", "{grandchild}");
        }
    }
}
