//! The likelihood of each statistic, averaged over the unrestricted prior.

use super::factor::FactorIntegral;
use crate::model::Prior;
use crate::numeric::{ExtendedFloat, ln_stirling_error};
use std::f64::consts::TAU;

/// Factors of counts up to this are tabulated, and the rest come from Stirling's series.
const TABULATED: u64 = 1 << 16;

/// How many statistics take all their factors while they are in cache.
const CHUNK: usize = 256;

/// A function of one count: `base^n`, times or over the rising factorial of `from`.
#[derive(Clone, Copy)]
pub(super) struct Power {
    pub base: f64,
    /// `from`, and whether the rising factorial divides.
    pub rising: Option<(f64, bool)>,
}

/// A factor applied to the sum of some columns of a statistic.
pub(super) struct Column {
    pub factor: Power,
    pub columns: Vec<usize>,
    pub scale: f64,
    /// The index of its block in its factor.
    pub block: usize,
}

impl Column {
    #[inline(always)]
    pub fn count(&self, statistic: &[u32]) -> u64 {
        self.columns.iter().map(|&column| u64::from(statistic[column])).sum()
    }
}

fn gamma(z: f64) -> ExtendedFloat {
    ExtendedFloat::power(z, z - 0.5) * ExtendedFloat::exp(ln_stirling_error(z) - z) * TAU.sqrt()
}

impl Power {
    #[cold]
    fn at(self, n: f64) -> ExtendedFloat {
        ExtendedFloat::power(self.base, n)
            * match self.rising {
                None => ExtendedFloat::ONE,
                Some((from, false)) => gamma(from + n) / gamma(from),
                Some((from, true)) => gamma(from) / gamma(from + n),
            }
    }

    fn table(self, most: u64) -> Vec<ExtendedFloat> {
        let step = |n: f64| match self.rising {
            None => self.base,
            Some((from, false)) => self.base * (from + n),
            Some((from, true)) => self.base / (from + n),
        };
        (0..=most)
            .scan(ExtendedFloat::ONE, |value, n| {
                Some(std::mem::replace(value, *value * step(n as f64)))
            })
            .collect()
    }
}

impl FactorIntegral<'_> {
    /// Every factor of the weight but the exposure's part in a rate's.
    pub(super) fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        for (index, block) in self.blocks.iter().enumerate().filter(|(_, block)| !block.is_copy()) {
            let mut add = |entries: Vec<usize>, base, rising| {
                let scale = self.column(block, entries[0]).1;
                let at = entries.into_iter().map(|entry| self.column(block, entry).0).collect();
                columns.push(Column {
                    factor: Power { base, rising },
                    columns: at,
                    scale,
                    block: index,
                });
            };
            let weights = match &block.prior {
                Prior::Dirichlet(weights) => weights.as_slice(),
                Prior::Gamma { shape, .. } => std::slice::from_ref(shape),
                _ => unreachable!("only rows and rates are counted"),
            };
            for (entry, (fixed, &weight)) in block.fixed.iter().zip(weights).enumerate() {
                add(vec![entry], fixed.unwrap_or(1.0), fixed.is_none().then_some((weight, false)));
            }
            if block.is_row() && block.free().next().is_some() {
                add(
                    block.free().collect(),
                    block.remainder(),
                    Some((block.free().map(|e| weights[e]).sum(), true)),
                );
            }
        }
        columns
    }

    /// The weights without the order. Takes O(width) time for each statistic.
    pub fn weights(&self) -> Vec<ExtendedFloat> {
        let (maxima, mut columns) = (self.statistics.maxima(), self.columns());
        columns.retain(|column| column.count(&maxima) > 0);
        let table = |column: &Column| {
            column.factor.table(if column.scale == 1.0 {
                column.count(&maxima).min(TABULATED)
            } else {
                0
            })
        };
        let mut tables: Vec<(Vec<ExtendedFloat>, &Column)> =
            columns.iter().map(|column| (table(column), column)).collect();
        tables.retain(|(table, _)| {
            table.len() == 1 || table.iter().any(|&entry| entry != ExtendedFloat::ONE)
        });
        let mut weights = vec![ExtendedFloat::ONE; self.statistics.len()];
        for (weights, statistics) in weights.chunks_mut(CHUNK).zip(self.statistics.chunks(CHUNK)) {
            for tables in tables.chunks(ExtendedFloat::LOOSE_FACTORS) {
                for (table, column) in tables {
                    let (each, factor) =
                        (weights.iter_mut().zip(statistics.clone()), |count: u64| {
                            table
                                .get(count as usize)
                                .copied()
                                .unwrap_or_else(|| column.factor.at(count as f64 / column.scale))
                        });
                    match column.columns[..] {
                        [one] => each.for_each(|(weight, entry)| {
                            weight.scale_loosely(factor(entry[one].into()))
                        }),
                        [a, b] => each.for_each(|(weight, entry)| {
                            weight.scale_loosely(factor(u64::from(entry[a]) + u64::from(entry[b])))
                        }),
                        _ => each.for_each(|(weight, entry)| {
                            weight.scale_loosely(factor(column.count(entry)))
                        }),
                    }
                }
                weights.iter_mut().for_each(ExtendedFloat::tighten);
            }
        }
        for block in self.blocks.iter().filter(|block| !block.is_copy()) {
            let Prior::Gamma { shape, rate } = block.prior else { continue };
            let [(events, event_scale), (exposure, scale)] =
                [0, 1].map(|entry| self.column(block, entry));
            let unseen = |exposure: f64| match block.fixed[0] {
                Some(fixed) => ExtendedFloat::exp(-fixed * exposure),
                None => ExtendedFloat::exp(-shape * (exposure / rate).ln_1p()),
            };
            let listed = 0..=maxima[exposure].min(weights.len() as u32 / 2);
            let listed: Vec<ExtendedFloat> =
                listed.map(|count| unseen(f64::from(count) / scale)).collect();
            for (weight, statistic) in weights.iter_mut().zip(self.statistics.iter()) {
                let (count, events) =
                    (statistic[exposure], f64::from(statistic[events]) / event_scale);
                let exposure = f64::from(count) / scale;
                *weight *= listed.get(count as usize).copied().unwrap_or_else(|| unseen(exposure));
                if block.fixed[0].is_none() {
                    *weight *= ExtendedFloat::power(rate + exposure, -events);
                }
            }
        }
        weights
    }
}
