//! Murakami and Taylor's table, for two states and one sequence of bits.

use super::{PathCount, PathCounter};
use crate::budget::Budget;
use crate::data::Data;
use crate::error::Result;
use crate::model::{Model, Spec};
use num_bigint::BigUint;
use std::collections::BTreeMap;

/// All that the likelihood needs to know of a hidden path `X` behind the bits `Y`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statistic {
    /// The steps in state 1.
    pub k1: u32,
    /// The steps from state 1 to state 1.
    pub k11: u32,
    /// The steps in state 1 that emit a 1.
    pub l11: u32,
    /// The first state.
    pub x1: u32,
    /// The last state.
    pub xn: u32,
}

impl From<&PathCount> for Statistic {
    /// For a count of two states and two symbols.
    fn from(count: &PathCount) -> Self {
        Self {
            k1: count.visits(1),
            k11: count.transitions[1][1],
            l11: count.emissions[1][1] as u32,
            x1: count.starts[1],
            xn: count.last as u32,
        }
    }
}

/// `h(k1, k11, l11, X1, Xn)`: the number of hidden paths behind some bits, for each statistic that
/// has any. The map has O(n³) entries, so use a [`PathCounter`] past a few hundred bits.
///
/// # Errors
/// If a value is not 0 or 1, or if the counting would pass the default [`Budget`].
pub fn binary(bits: &[u8]) -> Result<BTreeMap<Statistic, BigUint>> {
    let data = Data::from_values(bits.iter().copied());
    let spec = Spec { symbols: Some(vec!["0".into(), "1".into()]), ..Spec::default() };
    let counter = PathCounter::new(&Model::new(&spec, &data)?, &data, &Budget::default())?;
    let mut counts = BTreeMap::new();
    counter.for_each(|count| drop(counts.insert(count.into(), count.paths.clone())))?;
    Ok(counts)
}
