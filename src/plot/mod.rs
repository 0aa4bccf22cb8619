//! Figures of results. Their colours are Okabe and Ito's, which are safe for colour-blind readers.
//!
//! ```
//! use exact_hmm::plot::{self, Labels};
//! use exact_hmm::{Data, Request};
//!
//! let fit = Request::default().fit(&Data::from_values([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1]))?;
//! assert!(plot::decode(&fit.decode()?)?.svg().contains("state 1"));
//! let labels = Labels { title: Some("Figure 2".into()), ..Labels::default() };
//! assert!(plot::transitions(&fit)?.labelled(&labels).svg().contains("Figure 2"));
//! # Ok::<(), exact_hmm::Error>(())
//! ```

mod check;
mod decode;
mod distribution;
mod draw;
mod effects;
mod estimator;
mod file;
mod fit;
mod forecast;
mod index;
mod intervals;
mod kind;
mod parameters;
mod predictive;
#[cfg(feature = "render")]
mod render;
mod study;
mod timeline;
mod transitions;

pub use check::check;
pub use decode::{decode, sequences, series};
pub use distribution::{fitted, forecast_distribution};
pub use draw::{Figure, Labels};
pub use effects::effects;
pub use file::{Format, save};
pub use fit::{fit, of_fit};
pub use forecast::forecast;
pub use index::index;
pub use intervals::{comparison, sensitivity};
pub use kind::Kind;
pub use predictive::predictive;
#[cfg(feature = "render")]
pub use render::pixels;
pub use study::study;
pub use transitions::transitions;
