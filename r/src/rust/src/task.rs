//! Work on other threads, so that R stays free to notice an interrupt.

use crate::answer::{Answer, Subject};
use crate::question::Question;
use crate::settings::{argument, parse};
use exact_hmm::{Error, ErrorKind, Monitor};
use savvy::{OwnedListSexp, OwnedStringSexp, Sexp, savvy};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

/// How long R waits between looks at its interrupts.
const POLL: Duration = Duration::from_millis(50);

// R runs one task at a time, and a fit keeps its monitor from one task to the next.
static CANCELLED: AtomicBool = AtomicBool::new(false);
static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Leaves a line for R to show.
pub fn tell(line: &str) {
    MESSAGES.lock().unwrap_or_else(PoisonError::into_inner).push(line.into());
}

pub fn monitor() -> Monitor {
    let flow = || {
        if CANCELLED.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    Monitor::new(move |_| flow()).announcing(tell)
}

/// A fit or a result, which later questions can be about.
#[savvy]
pub struct Handle(Subject);

/// A question that is being answered.
#[savvy]
pub struct Task {
    receiver: mpsc::Receiver<exact_hmm::Result<Answer>>,
    outcome: Option<exact_hmm::Result<Answer>>,
}

impl Task {
    /// Each task has threads of its own, so a forked R process never waits for those of its parent.
    fn about(question: &str, subject: Option<Subject>) -> savvy::Result<Self> {
        let (question, (sender, receiver)) = (question.to_owned(), mpsc::sync_channel(1));
        CANCELLED.store(false, Ordering::Relaxed);
        // A panic drops the sender, which `wait` reports.
        let threads = rayon::ThreadPoolBuilder::new().panic_handler(drop).build()?;
        threads.spawn(move || {
            drop(
                sender.send(
                    parse::<Question>(&question).and_then(|question| question.answer(subject)),
                ),
            )
        });
        Ok(Self { receiver, outcome: None })
    }
}

#[savvy]
impl Task {
    fn new(question: &str) -> savvy::Result<Self> {
        Self::about(question, None)
    }

    fn on(question: &str, handle: &Handle) -> savvy::Result<Self> {
        Self::about(question, Some(handle.0.clone()))
    }

    /// Whether it has ended, after a moment's wait.
    fn wait(&mut self) -> savvy::Result<Sexp> {
        let has_ended = match self.receiver.recv_timeout(POLL) {
            Ok(outcome) => {
                self.outcome = Some(outcome);
                true
            }
            Err(why) => why == mpsc::RecvTimeoutError::Disconnected,
        };
        has_ended.try_into()
    }

    /// The lines that the work has left since the last call.
    fn messages(&self) -> savvy::Result<Sexp> {
        let lines = std::mem::take(&mut *MESSAGES.lock().unwrap_or_else(PoisonError::into_inner));
        OwnedStringSexp::try_from_slice(lines)?.into()
    }

    /// Ends the work, if it is still going on.
    fn cancel(&self) -> savvy::Result<()> {
        CANCELLED.store(true, Ordering::Relaxed);
        drop(self.receiver.recv());
        MESSAGES.lock().unwrap_or_else(PoisonError::into_inner).clear();
        Ok(())
    }

    /// A list of the `text` and the `handle`, or else of the `error` and its `kind`.
    fn outcome(&mut self) -> savvy::Result<Sexp> {
        // Each value goes into the list as soon as it is made, which keeps it from R's garbage collector.
        let mut list = OwnedListSexp::new(2, true)?;
        let (name, text, kind) = match self.outcome.take() {
            Some(Ok(Answer { text, subject })) => {
                if let Some(subject) = subject {
                    list.set_name_and_value(1, "handle", Sexp::try_from(Handle(subject))?)?;
                }
                ("text", text, None)
            }
            Some(Err(error)) => ("error", error.worded(argument), Some(kind(&error))),
            None => ("error", "a bug in exacthmm: please report it".into(), Some("bug")),
        };
        list.set_name_and_value(0, name, Sexp::try_from(text)?)?;
        if let Some(kind) = kind {
            list.set_name_and_value(1, "kind", Sexp::try_from(kind)?)?;
        }
        list.into()
    }
}

/// The middle of the class of an error's condition.
fn kind(error: &Error) -> &'static str {
    match error.kind() {
        ErrorKind::Input { .. } => "input",
        ErrorKind::TooLarge(_) => "too_large",
        ErrorKind::Unavailable { .. } => "unavailable",
        _ => "argument",
    }
}
