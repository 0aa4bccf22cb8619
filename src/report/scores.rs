//! How well a fit predicts new sequences.

use super::{Lazily, Report, Rows, about, headed, widened};
use crate::data::{Data, Sequence};
use crate::error::Result;
use crate::fit::Fit;
use crate::numeric::ValueWithError;
use crate::text::{Table, logarithm};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// The log probability of each new sequence, and of all together.
pub struct Scores<'a> {
    fit: &'a Fit,
    each: Vec<(String, ValueWithError)>,
    together: ValueWithError,
}

impl<'a> Scores<'a> {
    /// # Errors
    /// As for [`Fit::score`].
    pub fn new(fit: &'a Fit, data: &Data) -> Result<Self> {
        let score = |(index, sequence): (usize, &Sequence)| {
            Ok((data.id(index), fit.score(&data.with_sequences([sequence.clone()]))?))
        };
        let each: Vec<_> = data.sequences.iter().enumerate().map(score).collect::<Result<_>>()?;
        let together = if let [(_, only)] = each[..] { only } else { fit.score(data)? };
        Ok(Self { fit, each, together })
    }
}

fn record(before: Value, score: ValueWithError) -> Value {
    widened(before, &json!({"log_score": score.value, "mc_error": score.mc_error}), Value::Null)
}

impl Display for Scores<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut table = Table::new(1, ["sequence", "log score"]);
        for (name, score) in self.each.iter().chain([&("all together".into(), self.together)]) {
            table.push([name.clone(), logarithm(score.value, score.mc_error)]);
        }
        headed(f, self.fit, table, &self.notes())
    }
}

impl Serialize for Scores<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let about = record(about(self.fit), self.together);
        Rows { about, rows: Lazily(|| self.rows()), notes: &self.notes() }.serialize(out)
    }
}

impl Report for Scores<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.each.iter().map(|(id, score)| record(json!({"sequence": id}), *score))
    }

    fn notes(&self) -> Vec<String> {
        self.fit.caveats()
    }
}
