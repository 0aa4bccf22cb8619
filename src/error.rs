//! The one error type.

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words that can be shown to a user as they are.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Data or a file that cannot be used.
    #[error("{place}: {problem}")]
    Input {
        /// The file, row and column, or the sequence and step.
        place: String,
        /// What was found there, and what was expected.
        problem: String,
    },
    /// A model, prior or option that makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A job that cannot be done exactly, or not within the memory limit.
    #[error("{0}")]
    TooLarge(String),
    /// The work was cancelled.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An [`Error::Input`].
    pub fn input(place: impl ToString, problem: impl ToString) -> Self {
        Self::Input { place: place.to_string(), problem: problem.to_string() }
    }
}

/// Returns an [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
