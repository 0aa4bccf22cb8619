//! A sampler's draws in a kept file: few enough, and in four bytes each, to keep it small.

use crate::error::{Error, Result, ensure};

use crate::model::Model;
use crate::numeric::quantile;
use crate::sample::{DRAW_MULTIPLE, MOST_KEPT_DRAWS, Sampled, column, kept_count};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

/// Each free value is kept as its logarithm, or as itself if it can be negative, less a centre. That
/// leaves single precision good to about seven digits of the posterior's own spread.
#[derive(Serialize, Deserialize)]
pub(super) struct KeptDraws {
    count: usize,
    /// One for each free value.
    centres: Vec<f64>,
    /// Base64 of little-endian 32-bit floats: all draws of one value, then all of the next.
    deviations: String,
}

/// Each free value's place, and whether it can be negative.
fn free_values(model: &Model) -> Vec<(usize, bool)> {
    let blocks = model.blocks().iter();
    blocks
        .flat_map(|block| {
            block.free().map(|entry| (block.values.start + entry, block.domain(entry).is_signed()))
        })
        .collect()
}

impl KeptDraws {
    /// Evenly spaced draws, the same number from each chain.
    pub fn new(model: &Model, sampled: &Sampled) -> Self {
        let (free, available) = (free_values(model), sampled.diagnostics.draws);
        let count = kept_count(model, available);
        let (mut centres, mut bytes) = (Vec::new(), Vec::new());
        for (at, is_signed) in free {
            let all = column(model, &sampled.draws, at);
            let scaled =
                |value: f64| if is_signed { value } else { value.max(f64::MIN_POSITIVE).ln() };
            let kept: Vec<f64> =
                (0..count).map(|draw| scaled(all[draw * available / count])).collect();
            let centre = quantile(&kept, 0.5);
            bytes.extend(kept.iter().flat_map(|value| ((value - centre) as f32).to_le_bytes()));
            centres.push(centre);
        }
        Self { count, centres, deviations: BASE64_STANDARD.encode(bytes) }
    }

    /// All values of each draw, one draw after another.
    pub fn values(&self, model: &Model) -> Result<Vec<f64>> {
        let (free, width) = (free_values(model), model.value_count());
        let bytes = BASE64_STANDARD
            .decode(&self.deviations)
            .map_err(|error| Error::input("draws", error))?;
        ensure!(
            (1..=MOST_KEPT_DRAWS).contains(&self.count)
                && self.count.is_multiple_of(DRAW_MULTIPLE)
                && self.centres.len() == free.len()
                && bytes.len() == 4 * self.count * free.len(),
            Error::input("draws", "they do not suit the model")
        );
        let mut draws = vec![0.0; self.count * width];
        let columns = bytes.as_chunks::<4>().0.chunks(self.count).zip(&self.centres);
        for ((at, is_signed), (deviations, centre)) in free.into_iter().zip(columns) {
            for (draw, &deviation) in draws.chunks_mut(width).zip(deviations) {
                let scaled = centre + f64::from(f32::from_le_bytes(deviation));
                draw[at] = if is_signed { scaled } else { scaled.exp() };
            }
        }
        for draw in draws.chunks_mut(width) {
            for block in model.blocks() {
                let block_values = &mut draw[block.values.clone()];
                if block.is_row() {
                    block.normalise(block_values)
                } else {
                    block.impose_fixed(block_values)
                }
            }
            model.copy_ties(draw);
        }
        ensure!(
            draws.iter().all(|value| value.is_finite()),
            Error::input("draws", "they are out of range")
        );
        Ok(draws)
    }
}
