//! Results on standard output; notes, errors and progress on standard error.

use crate::args::OutputArgs;
use exact_hmm::Monitor;
use exact_hmm::read::escape;
use exact_hmm::report::{Report, cells, column_names, under};
use exact_hmm::text::paragraph;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::Value;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Why a command stopped early.
pub enum Failure {
    /// Whoever read the output has had enough.
    ClosedPipe,
    Message(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub fn fail<T>(message: impl ToString) -> Outcome<T> {
    Err(Failure::Message(message.to_string()))
}

/// A setting as it is typed on the command line.
pub fn flag(name: &str, value: Option<&str>) -> String {
    value.map_or(format!("--{name}"), |value| format!("--{name} {value}"))
}

impl From<exact_hmm::Error> for Failure {
    fn from(error: exact_hmm::Error) -> Self {
        Self::Message(error.worded(flag))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot write the results: {error}")),
        }
    }
}

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Shows a bar on a terminal, once the work has taken half a second.
pub fn progress() -> Monitor {
    if !io::stderr().is_terminal() {
        return Monitor::default();
    }
    let start = Instant::now();
    Monitor::new(move |progress| {
        if let Some((task, done)) =
            progress.filter(|_| start.elapsed() > Duration::from_millis(500))
        {
            let style = || {
                ProgressStyle::with_template("{prefix:>20} {wide_bar} {percent:>3}%")
                    .expect("a valid template")
            };
            let bar = BAR.get_or_init(|| ProgressBar::new(1000).with_style(style()));
            if bar.is_finished() || bar.prefix() != task {
                bar.reset();
                bar.set_prefix(task.to_owned());
            }
            bar.set_position((1000.0 * done) as u64);
        }
        ControlFlow::Continue(())
    })
}

fn clear_bar() {
    BAR.get().map(ProgressBar::finish_and_clear);
}

pub fn note(text: &str) {
    clear_bar();
    writeln!(io::stderr(), "{}", paragraph(text)).ok();
}

pub fn complain(text: &str) {
    clear_bar();
    writeln!(io::stderr(), "{} {text}", console::style("error:").for_stderr().red().bold()).ok();
}

pub fn stdout() -> BufWriter<io::StdoutLock<'static>> {
    clear_bar();
    BufWriter::new(io::stdout().lock())
}

pub fn print(text: impl Display) -> Outcome {
    let mut out = stdout();
    write!(out, "{text}")?;
    Ok(out.flush()?)
}

pub fn print_json(value: &impl Serialize) -> Outcome {
    let mut out = stdout();
    serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Writes records of CSV to standard output.
pub struct Csv(csv::Writer<BufWriter<io::StdoutLock<'static>>>);

impl Csv {
    pub fn new<S: AsRef<str>>(header: impl IntoIterator<Item = S>) -> Outcome<Self> {
        let mut csv = Self(csv::Writer::from_writer(stdout()));
        csv.write(header.into_iter().map(|name| escape(name.as_ref()).into_owned()))?;
        Ok(csv)
    }

    pub fn write<S: AsRef<[u8]>>(&mut self, record: impl IntoIterator<Item = S>) -> Outcome {
        self.0.write_record(record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => Failure::Message(format!("cannot write the results: {other:?}")),
        })
    }

    pub fn flush(&mut self) -> Outcome {
        Ok(self.0.flush()?)
    }
}

/// Writes rows as CSV, with a column for everything that any of the first 10,000 has.
pub fn print_csv(rows: &mut dyn Iterator<Item = Value>) -> Outcome {
    let mut rows = rows.map(cells);
    let first = Vec::from_iter(rows.by_ref().take(10_000));
    let columns = column_names(&first);
    let mut csv = Csv::new(&columns)?;
    for row in first.into_iter().chain(rows) {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => escape(text).into(),
            plain => plain.to_string(),
        };
        csv.write(under(&columns, &row).map(text))?;
    }
    csv.flush()
}

impl OutputArgs {
    /// Prints a result in the form asked for. CSV has no place for notes, so they go beside it.
    pub fn show(&self, report: &impl Report) -> Outcome {
        if self.json {
            print_json(report)
        } else if self.csv {
            report.notes().iter().for_each(|text| note(text));
            print_csv(&mut report.rows())
        } else {
            print(report)
        }
    }
}
