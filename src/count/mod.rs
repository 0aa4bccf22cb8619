//! The number of hidden paths for each sufficient statistic, in big integers.
//!
//! With two states and two symbols, a path matters only through its [`Statistic`]
//! `(k1, k11, l11, X1, Xn)`. Each observation `y` takes every path on to state 0 and to state 1:
//!
//! ```text
//! h'(k1,     k11,      l11,     X1, 0) += h(k1, k11, l11, X1, Xn)
//! h'(k1 + 1, k11 + Xn, l11 + y, X1, 1) += h(k1, k11, l11, X1, Xn)
//! ```
//!
//! So the 2^n paths fall into O(n³) classes. `examples/plain.rs` is this loop and nothing more.
//!
//! ```
//! use exact_hmm::count::{Statistic, binary};
//!
//! let counts = binary(&[0, 1, 1, 0])?;
//! // The paths 0100 and 0010.
//! assert_eq!(counts[&Statistic { k1: 1, k11: 0, l11: 1, x1: 0, xn: 0 }], 2u32.into());
//! # Ok::<(), exact_hmm::Error>(())
//! ```
//!
//! [`PathCounter`] does the same for any countable model. There a statistic has two parts: the
//! starts and transitions of the chain, and what each state emitted. Counting knows no prior, and
//! nothing of a family but what an observation adds to the second part.
//!
//! [`binary`] is a thin layer over that engine. A fit uses the same engine, but unless fractions are
//! wanted it holds each count as one scaled float, which is exact to rounding.

mod binary;
mod contract;
mod cost;
mod dense;
mod draw;
mod exact;
mod limbs;
mod listing;
mod problem;
mod scaled;
mod sparse;
mod statistics;
mod table;

pub use binary::{Statistic, binary};
pub use cost::{Cost, Layout};
pub(crate) use limbs::Precision;
pub use listing::{PathCount, PathCounter};
pub(crate) use problem::{CountingProblem, decimal_scales};
pub(crate) use statistics::Statistics;
pub(crate) use table::Table;
