//! Exact Bayesian estimates for hidden Markov models on short sequences.
//!
//! The hidden paths are counted by sufficient statistic, and each statistic is integrated against
//! the prior in closed form. The posterior is then a finite mixture, from which means, intervals,
//! evidence, state probabilities, forecasts and independent draws all follow. A sampler takes over
//! where the table would be too large, and Baum-Welch runs alongside for comparison.
//!
//! ```
//! use exact_hmm::{Data, Fit, Model, Options, Spec};
//!
//! let data = Data::from_values([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1]);
//! let model = Model::new(&Spec::default(), &data)?;
//! let fit = Fit::new(&model, &data, &Options::default())?;
//! for row in &fit.summary()?.parameters {
//!     println!("{} {:.3} {:.3?} {:.3?}", row.name, row.estimate, row.lower, row.upper);
//! }
//! assert!(fit.estimate("emission[0,1]") < fit.estimate("emission[1,1]"));
//! # Ok::<(), exact_hmm::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | hold sequences | [`Data`] |
//! | describe a model | [`Spec`], then [`Model`]; [`Family`] for emissions of your own |
//! | estimate, decode, forecast, draw, update, keep | [`Fit`], with [`Options`]; [`Stream`] |
//! | leave defaults and the method to the library, as every interface does | [`Request`], then `report` |
//! | work at given parameter values | [`Hmm`] |
//! | see the method, or use a part of it | [`count`], then [`integral`] |
//! | compare with Baum-Welch, choose and check | [`compare`] |

/// The Rust examples of the README and the manual.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/models.md")]
struct Manual;

mod advice;
mod atomic;
mod budget;
pub mod compare;
pub mod count;
mod data;
mod error;
mod fit;
mod inference;
pub mod integral;
mod mle;
mod model;
mod numeric;
mod parallel;
mod peaks;
#[cfg(feature = "report")]
pub mod plot;
mod posterior;
mod quadrature;
#[cfg(feature = "read")]
pub mod read;
#[cfg(feature = "report")]
pub mod report;
mod request;
mod sample;
#[cfg(feature = "report")]
pub mod text;

pub use advice::{Advice, Note, Spelling, plain_spelling};
pub use atomic::write_atomically;
pub use budget::{Budget, Monitor};
pub use data::{Data, MAX_STEPS, Position, Sequence, Time};
pub use error::{Error, ErrorKind, Limit, Result};
pub use fit::{
    DecodedStep, Decoding, Draws, Estimate, Fit, GroupEvidence, JointDraws, Method, Options,
    Sensitivity, Stream, Summary, UnderPrior, Unit, Update,
};
pub use inference::{Forecast, ForecastStep, Hmm, LongRun, Quantiles};

pub use mle::{Optimum, Search, Status, Winner};
pub use model::{
    Block, Covariance, Covariate, EmissionPrior, Family, FamilyName, Model, NewSteps, Observation,
    Order, Part, Setting, Simulation, Sizes, Spec, Start,
};
pub use numeric::{Random, ValueWithError};
pub use posterior::{Accuracy, Distribution};
pub use request::Request;
pub use sample::Diagnostics;
