//! Inference at given parameter values: likelihood, state probabilities, paths and forecasts.
//!
//! The algorithms in `passes` know no family. They see a trellis: a start, a transition matrix
//! and a table of densities.

mod batch;
mod expect;
mod forecast;
mod future;
mod given;
mod hmm;
mod long_run;
mod measurement_quantiles;
mod passes;
mod paths;
mod real;
mod residuals;
mod trellis;
mod underflow;
mod wanted;

pub use batch::last_positions;
pub use expect::EStep;
pub use forecast::{
    Forecast, ForecastStep, LEVEL_SLACK, Quantiles, as_map, check_last_sequence, future,
};
pub use future::{Ahead, forecast};
pub use given::{Given, Sequences, best_allowed_path};
pub use hmm::Hmm;
pub use long_run::LongRun;

pub use residuals::{brackets, leave_one_out, symbol_order};
pub use wanted::{TAIL, Wanted};
