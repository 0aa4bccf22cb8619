//! The pieces that records and JSON documents are made of.

use crate::fit::Fit;
use serde::Serialize;
use serde_json::{Value, json};

/// How a fit was found: its method, order and status.
pub fn about(fit: &Fit) -> Value {
    json!({"method": fit.method(), "order": fit.order(), "status": fit.status()})
}

/// A JSON document of rows.
#[derive(Serialize)]
pub struct Rows<'a, R> {
    /// The fields before the rows.
    #[serde(flatten)]
    pub about: Value,
    /// The rows.
    pub rows: R,
    /// What a reader must know to use them.
    pub notes: &'a [String],
}

/// A list that is written as it is made, so that a long one takes no memory.
pub struct Lazily<F>(pub F);

impl<I: IntoIterator<Item: Serialize>, F: Fn() -> I> Serialize for Lazily<F> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

/// A row with more fields before and after it.
pub fn widened(before: Value, row: &impl Serialize, after: Value) -> Value {
    let fields = [before, serde_json::json!(row), after]
        .into_iter()
        .filter_map(|part| if let Value::Object(map) = part { Some(map) } else { None });
    Value::Object(fields.flatten().collect())
}

/// Turns the lists by state of a record into maps by name, where the states have names.
pub(super) fn name_states(record: &mut Value, lists: &[&str], names: Option<&Vec<String>>) {
    for (list, names) in lists.iter().flat_map(|list| std::iter::repeat(list).zip(names)) {
        if let Some(by_state) = record.pointer_mut(list).filter(|list| list.is_array()) {
            *by_state =
                names.iter().zip(0..).map(|(name, state)| (name, by_state[state].take())).collect();
        }
    }
}
