//! A weighted mixture of multivariate t distributions in free coordinates.

use super::cover::Cover;
use super::student::{FREEDOM, Student};
use crate::model::Model;
use crate::numeric::{Matrix, Random, Vectors, dot, exponentiate, ln_mean_exp, ln_shifted, pick};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// A clustering reassigns its points so many times.
const REASSIGNMENTS: usize = 6;

/// Over the root of the dimension, the best step on a normal target (Roberts, Gelman and Gilks, 1997).
const STEP_SIZE: f64 = 2.38;

#[derive(Clone)]
pub struct StudentMixture {
    components: Vec<Student>,
    /// They sum to 1.
    weights: Vec<f64>,
    /// One product standardises a point for every component: their matrices side by side, and what each makes of its centre.
    standardisers: Matrix,
    offsets: Vec<f64>,
    /// The log of each weight times the component's density at its centre.
    ln_heights: Vec<f64>,
    ln_prior_constant: f64,
}

impl StudentMixture {
    /// Of at least one component, each with a weight on any scale.
    pub fn new(model: &Model, weighted: impl IntoIterator<Item = (Student, f64)>) -> Self {
        let (components, weights): (Vec<Student>, Vec<f64>) = weighted.into_iter().unzip();
        let (size, total) = (model.free_parameters(), weights.iter().sum::<f64>());
        let weights = Vec::from_iter(weights.iter().map(|weight| weight / total));
        Self {
            standardisers: Matrix::new(size, size * components.len(), |row, column| {
                components[column / size].inverse[row][column % size]
            }),
            offsets: components.iter().flat_map(Student::standardised_origin).collect(),
            ln_heights: components
                .iter()
                .zip(&weights)
                .map(|(component, weight)| component.ln_height + weight.ln())
                .collect(),
            ln_prior_constant: model.ln_prior_constant(),
            components,
            weights,
        }
    }

    /// Fits up to so many components by stochastic EM. `None` if the points are too few for any.
    ///
    /// Draws of a slow chain that are near in time are near in space, so stretches of the points are the first clusters.
    pub fn fitted(
        model: &Model,
        points: &[Vec<f64>],
        most: usize,
        random: &mut Random,
    ) -> Option<Self> {
        let of_clusters = |clusters: Vec<Vec<&[f64]>>| {
            let fitted = Vec::from_iter(
                clusters
                    .iter()
                    .filter_map(|points| Some((Student::of_points(points)?, points.len() as f64))),
            );
            (!fitted.is_empty()).then(|| Self::new(model, fitted))
        };
        let stretches = points.chunks(points.len().div_ceil(most).max(1));
        let mut mixture = of_clusters(
            stretches.map(|stretch| stretch.iter().map(Vec::as_slice).collect()).collect(),
        )?;
        for _ in (0..REASSIGNMENTS).filter(|_| most > 1) {
            let mut clusters = vec![Vec::new(); mixture.components.len()];
            for point in points {
                let mut shares = mixture.ln_terms(point);
                let top = shares.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                shares.iter_mut().for_each(|share| *share -= top);
                exponentiate(&mut shares);
                clusters[pick(&shares, random.random())].push(point.as_slice());
            }
            mixture = of_clusters(clusters).unwrap_or(mixture);
        }
        Some(mixture)
    }

    /// For each component, `ln(height) - (ν + d) / 2 × ln(1 + |z|² / ν)`, where `z` is the point standardised.
    fn ln_terms(&self, free: &[f64]) -> Vec<f64> {
        let mut standard = self.offsets.clone();
        self.standardisers.add_product(free, &mut standard);
        let each =
            (0..self.components.len()).map(|index| &standard[index * free.len()..][..free.len()]);
        let mut terms = Vec::from_iter(each.map(|z| 1.0 + dot(z, z) / FREEDOM));
        let power = 0.5 * (FREEDOM + free.len() as f64);
        Vectors::run_if_any(
            #[inline(always)]
            || {
                for (term, ln_height) in terms.iter_mut().zip(&self.ln_heights) {
                    *term = if term.is_finite() {
                        ln_height - power * ln_shifted(*term, 0.0)
                    } else {
                        f64::NEG_INFINITY
                    };
                }
            },
        );
        terms
    }

    pub fn ln_density(&self, free: &[f64]) -> f64 {
        ln_mean_exp(&self.ln_terms(free)) + (self.components.len() as f64).ln()
    }

    /// The components, with weights that sum to `total`.
    pub fn into_weighted(self, total: f64) -> impl Iterator<Item = (Student, f64)> {
        self.components.into_iter().zip(self.weights.into_iter().map(move |weight| total * weight))
    }

    /// A symmetric random step, in the shape of any one component.
    pub fn step(&self, from: Vec<f64>, random: &mut Random) -> Vec<f64> {
        let size = STEP_SIZE / (from.len() as f64).sqrt();
        self.components.choose(random).expect("there is a component").moved(from, size, random)
    }

    pub fn draw_free(&self, random: &mut Random) -> Vec<f64> {
        self.components[pick(&self.weights, random.random())].draw(random)
    }
}

impl Cover for StudentMixture {
    /// Its own components are not equal, so it counts as one.
    fn len(&self) -> usize {
        1
    }

    /// A draw that rounds to a limit is lost, since it has no density in free coordinates.
    fn draw(&self, model: &Model, _: usize, random: &mut Random) -> Option<Vec<f64>> {
        let mut values = model.of_free(&self.draw_free(random));
        (model.complete(&mut values) && model.ln_prior(&values).is_finite()).then_some(values)
    }

    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        self.ln_density(&model.to_free(values)) - model.ln_prior(values) - self.ln_prior_constant
    }
}
