//! Figures of results, each a complete SVG document. They need no system fonts, and their colours
//! are Okabe and Ito's, which are safe for colour-blind readers.
//!
//! ```
//! use exact_hmm::{Data, Fit, Model, Options, Spec, plot};
//!
//! let data = Data::from_values([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1]);
//! let fit = Fit::new(&Model::new(&Spec::default(), &data)?, &data, &Options::default())?;
//! assert!(plot::fit(&fit)?.starts_with("<svg"));
//! assert!(plot::decode(&fit.decode()?)?.contains("state 1"));
//! # Ok::<(), exact_hmm::Error>(())
//! ```

mod check;
mod decode;
mod draw;
mod estimator;
mod fit;
mod forecast;
mod intervals;
mod parameters;
mod study;
mod timeline;

pub use check::check;
pub use decode::decode;
pub use fit::fit;
pub use forecast::forecast;
pub use intervals::comparison;
pub use study::study;
