//! The one error type.

use crate::advice::{Advice, Note, Spelling, plain_spelling, spell};
use std::fmt::{self, Display};

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and what might mend it.
///
/// ```
/// use exact_hmm::{Data, ErrorKind, Model, Spec};
///
/// let error = Model::new(&Spec::default(), &Data::from_values([3, 1, 4])).unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::Input { .. }));
/// assert!(error.to_string().contains("choose `family = categorical`"));
/// assert!(error.worded(|name, _| name.to_uppercase()).contains("choose FAMILY"));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    kind: Box<ErrorKind>,
    advice: Vec<Advice>,
}

/// The cause of an [`Error`]. A setting is written `name` or `name=value`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's own comment explains its fields")]
pub enum ErrorKind {
    /// Data or a file that cannot be used. The place is a file, row and column, or a sequence and step.
    Input { place: String, problem: String },
    /// A quantity, such as the number of states, is not among those allowed.
    OutOfRange { quantity: String, allowed: String, found: String },
    /// A setting was given without another that it needs.
    Needs { setting: &'static str, needed: &'static str },
    /// Two settings exclude each other.
    Conflict { setting: &'static str, other: &'static str },
    /// A setting does not apply to the emission family.
    WrongFamily { setting: &'static str, family: String },
    /// A prior, fixed value or starting value, given by the name of its parameter, cannot be used.
    Parameter { name: String, problem: String },
    /// The order that should label the states cannot be used.
    Order { order: String, problem: String },
    /// This model or fit cannot do a task, such as a mode that is asked for posterior draws.
    Unavailable { task: &'static str, reason: String },
    /// A job is past a limit, though another method might do it.
    TooLarge(Limit),
    /// The work was cancelled.
    Interrupted,
}

/// What a job is too large for.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's own comment explains its fields")]
pub enum Limit {
    /// Some work needs more bytes than are allowed.
    Memory { work: String, needed: f64, allowed: u64 },
    /// Some work outgrew the bytes that are allowed, though it was forecast to fit.
    Outgrown { work: &'static str, allowed: u64 },
    /// Some work would take so many nominal seconds, which is more than are allowed.
    Time { work: &'static str, seconds: f64 },
    /// Some work would not converge within so many nominal seconds.
    Unconverged { work: &'static str, seconds: f64 },
    /// No memory or time would let a method do it.
    Reach { task: &'static str, reason: String },
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// What might mend it.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }

    /// Whether the cause is [`ErrorKind::TooLarge`].
    pub fn is_too_large(&self) -> bool {
        matches!(self.kind(), ErrorKind::TooLarge(_))
    }

    /// The whole message, in the terms of one interface.
    pub fn worded(&self, spelling: Spelling) -> String {
        Note { text: self.kind.worded(spelling), advice: self.advice.clone() }.worded(spelling)
    }

    /// An [`ErrorKind::Input`].
    pub fn input(place: impl Display, problem: impl Display) -> Self {
        ErrorKind::Input { place: place.to_string(), problem: problem.to_string() }.into()
    }

    pub(crate) fn range(
        quantity: impl Display,
        allowed: impl Display,
        found: impl Display,
    ) -> Self {
        let (quantity, allowed, found) =
            (quantity.to_string(), allowed.to_string(), found.to_string());
        ErrorKind::OutOfRange { quantity, allowed, found }.into()
    }

    pub(crate) fn needs(setting: &'static str, needed: &'static str) -> Self {
        ErrorKind::Needs { setting, needed }.into()
    }

    pub(crate) fn conflict(setting: &'static str, other: &'static str) -> Self {
        ErrorKind::Conflict { setting, other }.into()
    }

    pub(crate) fn wrong_family(setting: &'static str, family: &str) -> Self {
        ErrorKind::WrongFamily { setting, family: family.into() }.into()
    }

    pub(crate) fn parameter(name: impl Display, problem: impl Display) -> Self {
        ErrorKind::Parameter { name: name.to_string(), problem: problem.to_string() }.into()
    }

    pub(crate) fn order(order: impl Display, problem: impl Display) -> Self {
        ErrorKind::Order { order: order.to_string(), problem: problem.to_string() }.into()
    }

    pub(crate) fn unavailable(task: &'static str, reason: impl Display) -> Self {
        ErrorKind::Unavailable { task, reason: reason.to_string() }.into()
    }

    pub(crate) fn out_of_reach(task: &'static str, reason: impl Display) -> Self {
        Limit::Reach { task, reason: reason.to_string() }.into()
    }

    pub(crate) fn advise(self, advice: impl Into<Advice>) -> Self {
        self.advise_if(true, advice)
    }

    /// Adds advice only where it could help.
    pub(crate) fn advise_if(mut self, could_help: bool, advice: impl Into<Advice>) -> Self {
        self.advice.extend(could_help.then(|| advice.into()));
        self
    }

    /// The same problem and advice, as a fault of the input at some place.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self { advice: self.advice, ..Self::input(place, self.kind.worded(plain_spelling)) }
    }
}

impl ErrorKind {
    fn worded(&self, spelling: Spelling) -> String {
        let named = |setting: &str| spell(setting, spelling);
        match self {
            Self::Input { place, problem } => format!("{place}: {problem}"),
            Self::OutOfRange { quantity, allowed, found } => {
                format!("{quantity} must be {allowed}, not {found}")
            }
            Self::Needs { setting, needed } => {
                format!("{} needs {}", named(setting), named(needed))
            }
            Self::Conflict { setting, other } => {
                format!("give {} or {}, not both", named(setting), named(other))
            }
            Self::WrongFamily { setting, family } => {
                format!("{} does not apply to the {family} family", named(setting))
            }
            Self::Parameter { name, problem } => format!("{name} {problem}"),
            Self::Order { order, problem } => format!("the order {order} {problem}"),
            Self::Unavailable { task, reason } | Self::TooLarge(Limit::Reach { task, reason }) => {
                format!("cannot {task}: {reason}")
            }
            Self::TooLarge(Limit::Memory { work, needed, allowed }) => {
                format!(
                    "{work} would take up to {} of memory, over the limit of {}",
                    size(*needed),
                    size(*allowed as f64)
                )
            }
            Self::TooLarge(Limit::Outgrown { work, allowed }) => {
                format!("{work} outgrew the memory limit of {}", size(*allowed as f64))
            }
            Self::TooLarge(Limit::Time { work, seconds }) => {
                format!("{work} would take about {seconds:.0} s")
            }
            Self::TooLarge(Limit::Unconverged { work, seconds }) => {
                format!("{work} would not converge within {seconds} s")
            }
            Self::Interrupted => "interrupted".into(),
        }
    }
}

pub(crate) const MEBIBYTE: f64 = 1024.0 * 1024.0;

fn size(bytes: f64) -> String {
    match bytes / MEBIBYTE {
        mebibytes @ ..10.0 => format!("{mebibytes:.3} MiB"),
        mebibytes @ ..1000.0 => format!("{mebibytes:.1} MiB"),
        mebibytes @ ..1e7 => format!("{:.1} GiB", mebibytes / 1024.0),
        _ => format!("{bytes:.0e} bytes"),
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind: kind.into(), advice: Vec::new() }
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        ErrorKind::TooLarge(limit).into()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(plain_spelling))
    }
}

impl std::error::Error for Error {}

/// Returns the error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        let holds: bool = $condition;
        if !holds {
            return Err($error);
        }
    };
}
pub(crate) use ensure;

/// Refuses a count outside `1..=most`.
pub(crate) fn check_count(quantity: &str, count: usize, most: usize) -> Result<()> {
    ensure!(
        (1..=most).contains(&count),
        Error::range(quantity, format!("from 1 to {most}"), count)
    );
    Ok(())
}
