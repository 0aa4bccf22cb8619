//! Exact Bayesian estimates for hidden Markov models on short sequences.

mod data;
mod error;
#[cfg(feature = "read")]
pub mod read;

pub use data::{Data, MAX_STEPS, Sequence};
pub use error::{Error, Result};
