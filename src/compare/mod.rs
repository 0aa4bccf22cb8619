//! Fits set against each other: the mode against the mean, model against model, and a model
//! against its data.

mod check;
mod select;
mod side_by_side;
mod study;

pub use check::{Check, Checked, HoldOut, Residual, ResidualSummary, Score};
pub use select::{Candidate, Selection};
pub use side_by_side::Comparison;
pub use study::{Accuracy, Design, Pair, Replicate, Study, StudyCell, Truth};
