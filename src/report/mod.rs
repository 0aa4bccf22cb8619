//! Each result as text, as JSON, as tidy rows and as a figure. An interface only picks the form.
//!
//! ```
//! use exact_hmm::report::{Report, States};
//! use exact_hmm::{Data, Request};
//!
//! let fit = Request::default().fit(&Data::from_values([0, 0, 0, 1, 1, 1]))?;
//! let states = States::new(&fit)?;
//! assert!(states.to_string().starts_with("Exact posterior"));
//! assert_eq!(states.rows().last().unwrap()["state"], 1);
//! # Ok::<(), exact_hmm::Error>(())
//! ```

mod comparisons;
mod estimates;
mod held;
mod json;
mod measures;
mod outlook;
mod scores;
mod simulation;
mod states;
mod table;

pub use estimates::{Estimates, SeparateFits};
pub use held::{Form, Held};
pub use json::{Lazily, Rows, about, widened};
pub use measures::Measures;
pub use outlook::Outlook;
pub use scores::Scores;
pub use simulation::Simulations;
pub use states::{Paths, States};
pub use table::{Cells, by_column, cells, column_names, under};

use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::plot::{Figure, Kind};
use crate::text;
use serde::Serialize;
use serde_json::Value;
use std::fmt::{self, Display, Formatter};

/// A result. It displays as text and serialises as JSON.
pub trait Report: Display + Serialize {
    /// Its main table, with a record for each row.
    fn rows(&self) -> impl Iterator<Item = Value>;

    /// A further table: `differences` of a fit, `distribution` of a forecast, or `predictive` of a check.
    fn table(&self, _name: &str) -> Option<Vec<Value>> {
        None
    }

    /// What a reader of the rows must know. The text and the JSON already say it.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// One of its figures, or else its main one.
    ///
    /// # Errors
    /// If it has no such figure, or the work is interrupted.
    fn figure(&self, _kind: Option<Kind>) -> Result<Figure> {
        Err(Error::unavailable("draw this result", "it has no figure"))
    }
}

/// Writes a table between the description of its fit and some notes.
fn headed(f: &mut Formatter, fit: &Fit, body: impl Display, notes: &[String]) -> fmt::Result {
    write!(f, "{}\n{body}", text::heading(fit))?;
    notes.iter().try_for_each(|note| writeln!(f, "\n{}", text::paragraph(note)))
}
