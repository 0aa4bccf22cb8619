//! Drawing cells of the table by their weight.

use super::Table;
use super::scaled::Scaled;
use crate::numeric::{ExtendedFloat, Random, sort_by};
use rand::RngExt;

impl Table {
    /// For each wanted emission statistic, a chain statistic drawn by its weight among the paths.
    pub fn draw_chains(
        &self,
        chain: &[ExtendedFloat],
        wanted: &[u32],
        random: &mut Random,
    ) -> Vec<u32> {
        let scaled = Scaled::new(chain, self.problem.most_bits());
        let (mut waiting, mut sources) = (vec![Vec::new(); self.emissions.len()], Vec::new());
        wanted.iter().enumerate().for_each(|(draw, &at)| waiting[at as usize].push(draw as u32));
        for (index, row) in self.rows().enumerate() {
            let wanted =
                self.rotations_of(0, row.emission).filter(|&(_, at)| !waiting[at].is_empty());
            sources.extend(wanted.map(|(base, at)| (at, base, index)));
        }
        sort_by(&mut sources, Ord::cmp);
        let (mut drawn, mut chains, mut weights, mut stretches) =
            (vec![0; wanted.len()], vec![], vec![], vec![]);
        for same in sources.chunk_by(|a, b| a.0 == b.0) {
            let mut top = ExtendedFloat::ZERO;
            for &(_, base, index) in same {
                scaled.stretches(&self.row(index), base, |counts, stretch_chains, exponent| {
                    let first = weights.len();
                    for (cell, count) in counts.iter().enumerate() {
                        let chain = base + stretch_chains.get(cell);
                        chains.push(chain as u32);
                        weights.push(count * scaled.values[chain]);
                    }
                    top += ExtendedFloat::scaled(weights[first..].iter().sum(), exponent);
                    stretches.push((first..weights.len(), exponent));
                });
            }
            let mut sum = 0.0;
            for (range, exponent) in stretches.drain(..) {
                let scale = ExtendedFloat::ONE.shifted((exponent - top.exponent()).min(1000));
                for weight in &mut weights[range] {
                    sum += *weight * scale;
                    *weight = sum;
                }
            }
            for &draw in &waiting[same[0].0] {
                let target = random.random::<f64>() * sum;
                drawn[draw as usize] = chains[weights.partition_point(|&below| below <= target)];
            }
            chains.clear();
            weights.clear();
        }
        drawn
    }
}
