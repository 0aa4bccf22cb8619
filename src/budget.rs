//! What a job may use, and how it is watched and cancelled.

use crate::advice::Advice;
use crate::error::{Error, ErrorKind, Limit, MEBIBYTE, Result, ensure};
use crate::parallel;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Methods other than counting may always use this much, so that a tiny limit still lets them run.
const LEAST_WORKING_BYTES: u64 = 16 << 20;
/// Nobody is advised to allow more than a terabyte.
const MOST_ADVISED_BYTES: f64 = 1e12;
/// What a parameter takes in the copies of a model and in a summary, as measured.
const BYTES_FOR_EACH_PARAMETER: f64 = 900.0;

/// The resources that a job may use.
#[derive(Debug, Clone)]
pub struct Budget {
    /// The most memory, in bytes, beyond the data and the model. Jobs that run side by side share it.
    pub memory: u64,
    /// The most nominal seconds of exact work before [`Method::Auto`](crate::Method::Auto) samples.
    /// They are predicted from the data, never read from a clock.
    pub seconds: f64,
    /// Where progress is reported.
    pub monitor: Monitor,
}

impl Default for Budget {
    /// 2 GiB and half a minute.
    fn default() -> Self {
        Self { memory: 2 << 30, seconds: 30.0, monitor: Monitor::default() }
    }
}

impl Budget {
    /// Refuses counting that needs more than the memory.
    pub(crate) fn admit(&self, work: &str, bytes: f64) -> Result<()> {
        ensure!(
            bytes <= self.memory as f64,
            self.refusal(work, bytes).advise("fewer steps, states or symbols need less")
        );
        Ok(())
    }

    /// The same for a table that has not reached its full size.
    pub(crate) fn admit_growing(&self, work: &'static str, bytes: f64) -> Result<()> {
        ensure!(
            bytes <= self.memory as f64,
            Error::from(Limit::Outgrown { work, allowed: self.memory })
                .advise("raise `max-memory`")
        );
        Ok(())
    }

    fn refusal(&self, work: &str, needed: f64) -> Error {
        let enough =
            Advice::with("it would fit with `max-memory={}MiB`", (needed / MEBIBYTE).ceil());
        Error::from(Limit::Memory { work: work.into(), needed, allowed: self.memory })
            .advise_if(needed < MOST_ADVISED_BYTES, enough)
    }

    fn working_bytes(&self) -> f64 {
        self.memory.max(LEAST_WORKING_BYTES) as f64
    }

    /// Refuses work other than counting that needs more than the memory.
    pub(crate) fn admit_work(&self, work: &str, bytes: f64) -> Result<()> {
        ensure!(bytes <= self.working_bytes(), self.refusal(work, bytes));
        Ok(())
    }

    /// Refuses work that holds a model of `width` parameters, and so many *sets*: lists of a value
    /// for each parameter, such as draws or starting points.
    pub(crate) fn admit_sets(&self, work: &str, sets: usize, width: usize) -> Result<()> {
        self.admit_work(work, width as f64 * (BYTES_FOR_EACH_PARAMETER + 8.0 * sets as f64))
    }

    /// The most sets that [`admit_sets`](Self::admit_sets) allows.
    pub(crate) fn sets(&self, width: usize) -> usize {
        ((self.working_bytes() / width as f64 - BYTES_FOR_EACH_PARAMETER) / 8.0) as usize
    }

    /// How many passes over the data, of so many bytes each, can run at once. Refuses if none can.
    /// Several leave half the memory to the rest of the work.
    pub(crate) fn workers(&self, bytes: f64) -> Result<usize> {
        self.admit_work("one pass over the data", bytes)?;
        Ok(((0.5 * self.working_bytes() / bytes) as usize).max(1))
    }

    /// Runs numbered jobs side by side, as many at a time as fit the memory together.
    pub(crate) fn share<T: Send>(
        &self,
        task: &str,
        memory: &[f64],
        job: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (mut results, done) = (Vec::new(), AtomicUsize::new(0));
        let run = |index| {
            self.monitor.report(task, done.load(Ordering::Relaxed) as f64 / memory.len() as f64)?;
            let result = job(index);
            done.fetch_add(1, Ordering::Relaxed);
            result
        };
        while results.len() < memory.len() {
            let sums = memory[results.len()..].iter().scan(0.0, |sum, bytes| {
                *sum += bytes;
                Some(*sum)
            });
            let fitting = sums.take_while(|&sum| sum <= self.memory as f64).count().max(1);
            results.extend(parallel::try_map(results.len()..results.len() + fitting, 1, run)?);
        }
        Ok(results)
    }
}

type Callback = dyn Fn(Option<(&str, f64)>) -> ControlFlow<()> + Send + Sync;

type Listener = dyn Fn(&str) + Send + Sync;

/// A callback that long work calls often, from any thread. The default does nothing.
#[derive(Clone, Default)]
pub struct Monitor {
    callback: Option<Arc<Callback>>,
    listener: Option<Arc<Listener>>,
    muted: bool,
}

impl Monitor {
    /// The callback gets the current task and the share of it that is done, where that is known.
    /// If it breaks, the work ends with [`ErrorKind::Interrupted`].
    pub fn new(
        callback: impl Fn(Option<(&str, f64)>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { callback: Some(Arc::new(callback)), ..Self::default() }
    }

    /// This monitor, with a function that gets a line of text for each early result, such as a candidate of a selection.
    pub fn announcing(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    pub(crate) fn announce(&self, line: &str) {
        if let Some(listener) = &self.listener {
            listener(line);
        }
    }

    /// For one part of a larger task: it can be cancelled, but shows no progress of its own.
    pub(crate) fn muted(&self) -> Self {
        Self { muted: true, ..self.clone() }
    }

    pub(crate) fn report(&self, task: &str, done: f64) -> Result<()> {
        self.call((!self.muted).then_some((task, done)))
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.call(None)
    }

    fn call(&self, progress: Option<(&str, f64)>) -> Result<()> {
        match &self.callback {
            Some(callback) if callback(progress).is_break() => Err(ErrorKind::Interrupted.into()),
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Monitor")
    }
}
