//! Fits set against each other: the posterior mean against Baum-Welch, model against model, and a
//! model against its data.
//!
//! ```text
//! Baum-Welch:      argmax p(y | θ)
//! posterior mean:  ∫ θ p(y | θ) p(θ) dθ / ∫ p(y | θ) p(θ) dθ
//! ```
//!
//! The second has the least squared error, averaged over the prior. [`Comparison`] gives both for
//! one data set, and [`Study`] measures their errors on simulated ones.
//!
//! ```
//! use exact_hmm::compare::Comparison;
//! use exact_hmm::{Data, Model, Options, Spec};
//!
//! let data = Data::from_values([0, 0, 0, 1, 1, 1]);
//! let both = Comparison::new(&Model::new(&Spec::default(), &data)?, &data, &Options::default())?;
//! let [mean, mode] = [both.posterior, both.mode].map(|fit| fit.parameter("emission[1,1]").unwrap().estimate);
//! // Six steps are enough to make Baum-Welch certain.
//! assert!(mean < 0.9 && mode > 0.999);
//! # Ok::<(), exact_hmm::Error>(())
//! ```

mod averaged;
mod check;
mod design;
mod predictive;
mod residuals;
mod select;
mod side_by_side;
mod statistics;
mod study;

pub use averaged::Weighted;
pub use check::{Check, Checked, HoldOut, Score};
pub use design::{Design, Truth};
pub use predictive::Predictive;
pub use residuals::{Residual, ResidualSummary, ResponseResiduals, residuals};
pub use select::{Candidate, Choices, SampleSize, Selection};
pub use side_by_side::Comparison;
#[cfg(feature = "report")]
pub(crate) use statistics::comparable;
pub use study::{Pair, Performance, Recovery, Replicate, Study, StudyCell};
