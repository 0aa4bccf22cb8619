//! A path's likelihood integrated against the prior, under an order that labels the states.
//!
//! Each row of probabilities gives a Beta integral, `∫ x^a (1 - x)^b dx = B(a + 1, b + 1) = a! b! / m!`,
//! where `m = a + b + 1`. Swapping the labels changes no probability of the data, so an order keeps to
//! the half where one parameter is below another:
//!
//! ```text
//! ∫∫ x^a (1 - x)^b y^c (1 - y)^d [x < y] dx dy
//!     = B(a + 1, b + 1) Σ C(m, j) B(c + j + 1, d + m - j + 1),   j = a + 1 ... m
//! ```
//!
//! The evidence sums such integrals over the statistics, each times its [`count`](crate::count) of
//! paths. A posterior mean is the same sum with one exponent raised by 1, over the evidence.
//!
//! ```
//! use exact_hmm::Order;
//! use exact_hmm::integral::{Exponents, binary};
//!
//! // State 1 emits a single 1, so this is the integral of y over x < y.
//! let exponents = Exponents { transitions: [[0, 0], [0, 0]], emissions: [[0, 0], [0, 1]] };
//! assert_eq!(binary(exponents, Order::Emission)?.to_string(), "1/3");
//! # Ok::<(), exact_hmm::Error>(())
//! ```
//!
//! In any model the likelihood is a transition factor times an emission factor, and an order
//! restricts only one. So each is integrated alone, over its own list of statistics, by
//! `FactorIntegral::integrate` in `factor.rs`. That takes the integral above as a product:
//!
//! | part | where |
//! |---|---|
//! | the Beta integrals with no order | `weights.rs` |
//! | `P(X < Y)`, for the Beta variables that those exponents give | `pair.rs` |
//! | the same for three states or more | `grid.rs` |
//! | both as true fractions | `fractions/` |

mod binary;
mod curve;
mod factor;
mod fractions;
mod grid;
mod marginal;
mod mixture;
mod moments;
mod pair;
mod ranked;
mod tabulated;
mod variable;
mod weights;

pub use binary::{Exponents, binary};
pub(crate) use factor::{FactorIntegral, Integrated, check_order, prior_probability};
pub use fractions::Fractions;
pub(crate) use fractions::{fraction_bits, fractions};
pub(crate) use grid::GRID_ERROR;
pub(crate) use marginal::{LONGEST_ROW, Marginal};
pub(crate) use tabulated::MOST_DISTRIBUTIONS;
