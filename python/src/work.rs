//! Running the library without the GIL, so that Ctrl-C stops it and no panic escapes.
//!
//! Each Python thread has a pool of its own, and rayon's global pool is never used. So an interrupt
//! cancels no other thread's work, and a forked child can replace the threads that it lost.

use exact_hmm::{Error, Monitor, Result};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// How long the calling thread waits between looks at Python's signals.
const POLL: Duration = Duration::from_millis(50);

/// Up to so many steps times squared states, passes end too soon to need watching for Ctrl-C.
const BRIEF: usize = 4_000_000;

thread_local! {
    /// On a Python thread, its pool while that is idle.
    static IDLE: Cell<Option<Pool>> = const { Cell::new(None) };
    /// On a worker, whether the work of its pool is cancelled.
    static CANCELLED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Worker threads. Dropping them cancels their work, without waiting for it.
struct Pool {
    threads: Option<rayon::ThreadPool>,
    cancelled: Arc<AtomicBool>,
    process: u32,
}

impl Pool {
    fn new() -> PyResult<Self> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let shared = cancelled.clone();
        let threads = rayon::ThreadPoolBuilder::new()
            .start_handler(move |_| CANCELLED.with(|flag| drop(flag.set(shared.clone()))))
            .build()
            .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        Ok(Self { threads: Some(threads), cancelled, process: std::process::id() })
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        if self.is_inherited() {
            // The threads did not survive the fork, and may have held locks.
            std::mem::forget(self.threads.take());
        }
    }
}

/// Stops the work of whichever pool calls it, once that is cancelled.
pub fn monitor() -> Monitor {
    Monitor::new(|_| {
        match CANCELLED.with(|flag| flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    })
}

pub fn value_error(error: Error) -> PyErr {
    PyValueError::new_err(error.worded(crate::spelling::keyword))
}

/// Runs a brief job on this thread. It must not use rayon.
pub fn guarded<T>(job: impl FnOnce() -> Result<T>) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        PyRuntimeError::new_err(format!("a bug in exact-hmm, please report it: {text}"))
    })?;
    outcome.map_err(value_error)
}

/// Runs passes of so many steps times squared states, which must not use rayon. Brief ones stay on
/// this thread, since waking another would take longer.
pub fn run_passes<T: Send + 'static>(
    py: Python<'_>,
    work: usize,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    if work <= BRIEF { py.detach(|| guarded(job)) } else { run(py, job) }
}

/// Runs a job on the pool, while this thread watches for signals.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let pool = IDLE.take().filter(|pool| !pool.is_inherited()).map_or_else(Pool::new, Ok)?;
    py.detach(move || {
        let (sender, receiver) = mpsc::sync_channel(1);
        if let Some(threads) = &pool.threads {
            threads.spawn(move || drop(sender.send(guarded(job))));
        }
        loop {
            if let Ok(outcome) = receiver.recv_timeout(POLL) {
                IDLE.set(Some(pool));
                return outcome;
            }
            Python::try_attach(|py| py.check_signals()).transpose()?;
        }
    })
}
