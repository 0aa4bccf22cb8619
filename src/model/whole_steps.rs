//! The multivariate normal steps that have every component, laid out for vector lanes.

use super::Observation;
use super::families::steps;
use crate::numeric::{Gaussian, Vectors, Whitener};

/// The steps in a batch.
const LANES: usize = 16;
type Lanes = [f64; LANES];

#[derive(Debug, Clone)]
pub(crate) struct WholeSteps {
    /// The number of components.
    size: usize,
    /// For each step: the place of its first observation in the column, and its pattern.
    places: Vec<[u32; 2]>,
    /// For each batch, each component of its steps. Spare lanes hold 0.
    values: Vec<Lanes>,
}

impl WholeSteps {
    /// From the observations of one column, and the pattern of each.
    pub(super) fn new(observations: &[Observation], owners: &[u32], size: usize) -> Self {
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for (first, step) in steps(observations).filter(|(_, step)| step.len() == size) {
            let (batch, lane) = (places.len() / LANES, places.len() % LANES);
            values.resize((batch + 1) * size, [0.0; LANES]);
            values[batch * size..]
                .iter_mut()
                .zip(step)
                .for_each(|(lanes, at)| lanes[lane] = at.value);
            places.push([first as u32, owners[first]]);
        }
        Self { size, places, values }
    }

    /// How many observations they hold.
    pub fn observations(&self) -> usize {
        self.places.len() * self.size
    }

    #[inline(always)]
    fn batches(&self) -> impl Iterator<Item = (&[[u32; 2]], &[Lanes])> {
        self.places.chunks(LANES).zip(self.values.chunks_exact(self.size))
    }

    /// Calls `visit` with the pattern of each step, and its log density under one state's parameters.
    pub fn ln_densities(&self, parameters: &[f64], mut visit: impl FnMut(usize, f64)) {
        let whitener = Whitener::new(Gaussian::of_values(parameters, self.size));
        let mut components = vec![[0.0; LANES]; self.size];
        Vectors::run_if_any(
            #[inline(always)]
            || {
                for (places, values) in self.batches() {
                    components.copy_from_slice(values);
                    for (&[_, pattern], log) in
                        places.iter().zip(whitener.ln_densities(&mut components))
                    {
                        visit(pattern as usize, log);
                    }
                }
            },
        );
    }

    /// The weighted count, and the sums, squares and other products of the deviations from `centre`.
    /// `weight` gives that of the observation at a place.
    pub fn moments(
        &self,
        centre: &[f64],
        weight: impl Fn(usize) -> f64,
    ) -> impl Iterator<Item = f64> {
        let size = self.size;
        let mut totals = vec![[0.0; LANES]; 1 + size * (size + 3) / 2];
        let mut deviations = vec![[0.0; LANES]; size];
        Vectors::run_if_any(
            #[inline(always)]
            || {
                for (places, values) in self.batches() {
                    let (mut weights, mut products) = ([0.0; LANES], 1 + 2 * size..);
                    for (lane, &[first, _]) in weights.iter_mut().zip(places) {
                        *lane = weight(first as usize);
                    }
                    add_product(&mut totals[0], &weights, &[1.0; LANES]);
                    for i in 0..size {
                        let mut weighted = [0.0; LANES];
                        for lane in 0..LANES {
                            deviations[i][lane] = values[i][lane] - centre[i];
                        }
                        add_product(&mut weighted, &weights, &deviations[i]);
                        add_product(&mut totals[1 + i], &weights, &deviations[i]);
                        add_product(&mut totals[1 + size + i], &weighted, &deviations[i]);
                        for (earlier, place) in deviations[..i].iter().zip(&mut products) {
                            add_product(&mut totals[place], &weighted, earlier);
                        }
                    }
                }
            },
        );
        totals.into_iter().map(|lanes| lanes.iter().sum())
    }
}

/// The factors are copied, which tells the compiler that they do not overlap the total.
#[inline(always)]
fn add_product(total: &mut Lanes, &a: &Lanes, &b: &Lanes) {
    for lane in 0..LANES {
        total[lane] += a[lane] * b[lane];
    }
}
