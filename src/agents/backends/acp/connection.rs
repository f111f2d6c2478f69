//! Runs the protocol over a child's pipes, on the caller's thread and within the call's limits.

use std::cell::OnceCell;
use std::io;
use std::pin::{Pin, pin};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::CancelNotification;
use agent_client_protocol::{self as acp, Client, ErrorCode, Lines, UntypedMessage};
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::task::{self, ArcWake};
use futures::{Sink, sink};

use super::notifications::{Notifications};
use crate::agents::backends::{program};
use crate::agents::backends::call::{Call, TICK};
use crate::agents::sandbox::confinement::{tells_of_denial};
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::system::process::{Child, Output};

pub type Agent = ConnectionTo<acp::Agent>;

/// After this long with no message, the program was most likely started without its flag.
const LONG_SILENCE: Duration = Duration::from_secs(30);
const NAME_THE_FLAG: &str =
    "give the flag that makes it speak ACP, as in `acp:gemini --acp` or `acp:opencode acp`";

/// Starts the program, has `talk` with it, and ends it with all that it started.
pub fn hold<T>(
    call: &Call,
    command: &mut Command,
    notifications: &Notifications,
    talk: impl AsyncFnOnce(Agent) -> Result<T, AgentError>,
) -> Result<T, AgentError> {
    let (child, input) = program::start(call, command, Child::converse)?;
    let (lines, incoming) = unbounded();
    let (on_update, on_request) = (notifications.clone(), notifications.clone());
    let connected = OnceCell::<Agent>::new();
    let connection = Client
        .v1()
        .on_receive_notification(
            async move |message: UntypedMessage, _| {
                on_update.hear(message);
                Ok(())
            },
            acp::on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: UntypedMessage, responder, _| {
                responder.respond_with_result(on_request.deny(request))
            },
            acp::on_receive_request!(),
        )
        .connect_with(
            Lines::new(outgoing(input.clone()), incoming),
            async |agent| Ok(talk(connected.get_or_init(|| agent).clone()).await),
        );
    let mut connection = pin!(connection);
    // Dropped before `input`: at the end of its input the program would exit, and its children could not be found.
    let mut wire = Wire {
        child,
        lines,
        passed: 0,
        searched: 0,
        has_spoken: false,
    };
    let (started, mut ticked, mut is_warned) = (Instant::now(), Instant::now(), false);
    loop {
        if let Some(ended) = run_until_stalled(connection.as_mut()) {
            return ended.unwrap_or_else(|error| Err(fault_of(&error)));
        }
        if wire.child.is_done() {
            wire.child.end_descendants();
            return Err(wire.explained(wire.early_end()));
        }
        program::pump(call, &mut wire.child, started).map_err(|fault| wire.explained(fault))?;
        wire.pass_lines();
        if let Some((agent, session)) = connected.get().zip(notifications.take_stuck()) {
            let sent = agent.send_notification(CancelNotification::new(session));
            sent.map_err(|error| fault_of(&error))?;
        }
        if ticked.elapsed() >= TICK {
            let text = notifications.take_unshown();
            (call.progress)(if call.streams { &text } else { "" })?;
            ticked = Instant::now();
        }
        if !wire.has_spoken && !is_warned && started.elapsed() >= LONG_SILENCE {
            let seat = call.seat;
            (call.notice)(&format!(
                "{seat} has not answered yet; if it never does, {NAME_THE_FLAG}"
            ));
            is_warned = true;
        }
    }
}

/// What an error in place of an answer means for the call.
pub fn fault_of(error: &acp::Error) -> AgentError {
    let mut complaint = error.message.clone();
    // Gemini gives its server's status as the code.
    if let status @ 400..600 = error.code.value() {
        complaint += &format!(" (status {status})");
    }
    if let Some(data) = &error.data {
        complaint += &format!(" {data}");
    }
    match error.code {
        ErrorCode::AUTH_REQUIRED => AgentError::new(AgentErrorKind::NotLoggedIn, &complaint),
        _ => AgentError::from_message(&complaint),
    }
}

fn outgoing(input: Sender<Vec<u8>>) -> impl Sink<String, Error = io::Error> + Send {
    sink::unfold(input, |input, line: String| async move {
        // A program that has gone is reported by its exit.
        let _ = input.send(format!("{line}\n").into_bytes());
        Ok(input)
    })
}

/// The program's output, on its way to the connection.
struct Wire {
    child: Child,
    lines: UnboundedSender<io::Result<String>>,
    /// How much of the output has been passed on, and how much has been searched for a line's end.
    passed: usize,
    searched: usize,
    has_spoken: bool,
}

impl Wire {
    /// Programs also print banners and warnings there, and those are no messages.
    fn pass_lines(&mut self) {
        let output = &self.child.output.stdout;
        let last_break = output[self.searched..]
            .iter()
            .rposition(|&byte| byte == b'\n');
        let end = last_break.map_or(self.passed, |at| self.searched + at + 1);
        for line in String::from_utf8_lossy(&output[self.passed..end]).lines() {
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.starts_with('{') && line.contains("\"jsonrpc\"") {
                self.has_spoken = true;
                // If the connection has ended, its result says why.
                let _ = self.lines.unbounded_send(Ok(line.to_owned()));
            }
        }
        (self.passed, self.searched) = (end, output.len());
    }

    fn early_end(&self) -> AgentError {
        let output = &self.child.output;
        // Its messages may hold the start of a reply, which must not be read as the cause.
        let fault = AgentError::from_output(&Output {
            stdout: if self.has_spoken {
                Vec::new()
            } else {
                output.stdout.clone()
            },
            stderr: output.stderr.clone(),
            status: output.status,
        });
        AgentError {
            cause: format!("it ended before it had replied: {}", fault.cause),
            ..fault
        }
    }

    fn explained(&self, fault: AgentError) -> AgentError {
        let is_unexplained = matches!(
            fault.kind,
            AgentErrorKind::Other | AgentErrorKind::TooOld | AgentErrorKind::TimedOut
        ) && !tells_of_denial(&fault.cause);
        if !self.has_spoken && is_unexplained {
            return fault.with_remedy(NAME_THE_FLAG);
        }
        fault
    }
}

struct Woken(AtomicBool);

impl ArcWake for Woken {
    fn wake_by_ref(woken: &Arc<Self>) {
        woken.0.store(true, Ordering::Relaxed);
    }
}

/// Polls until the future has ended, or can go no further without more output.
fn run_until_stalled<T>(mut future: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    let woken = Arc::new(Woken(AtomicBool::new(true)));
    let waker = task::waker(Arc::clone(&woken));
    while woken.0.swap(false, Ordering::Relaxed) {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(result);
        }
    }
    None
}
