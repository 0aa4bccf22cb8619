//! The multivariate normal distribution, and its sufficient statistic.

use super::correlation::{pairs, symmetric};
use super::{Matrix, Random, add_scaled, dot};
use rand::RngExt;
use rand_distr::StandardNormal;
use std::f64::consts::TAU;

/// No component is narrower than this share of its standard deviation, given the others. That keeps every
/// correlation inside ±1 after rounding.
const NARROWEST: f64 = 1e-7;

#[derive(Debug, Clone)]
pub struct Gaussian {
    pub mean: Vec<f64>,
    pub covariance: Matrix,
}

impl Gaussian {
    /// From the means, then the standard deviations, then the [correlations](super::correlation).
    pub fn of_values(values: &[f64], size: usize) -> Self {
        let (sds, correlations) =
            (&values[size..2 * size], symmetric(&values[2 * size..], |_| 1.0));
        Self {
            mean: values[..size].to_vec(),
            covariance: Matrix::new(size, size, |i, j| correlations[i][j] * sds[i] * sds[j]),
        }
    }

    pub fn size(&self) -> usize {
        self.mean.len()
    }

    pub fn sd(&self, component: usize) -> f64 {
        self.covariance[component][component].max(0.0).sqrt()
    }

    /// The inverse of [`of_values`](Self::of_values).
    pub fn values(&self) -> Vec<f64> {
        let correlation = |(i, j): (usize, usize)| {
            self.covariance[i][j] / (self.sd(i) * self.sd(j)).max(f64::MIN_POSITIVE)
        };
        self.mean
            .iter()
            .copied()
            .chain((0..self.size()).map(|i| self.sd(i)))
            .chain(pairs(self.size()).map(correlation))
            .collect()
    }

    /// The Cholesky factor. Its diagonal has each standard deviation given the earlier components.
    pub fn root(&self) -> Matrix {
        self.root_above(|_| 0.0)
    }

    /// The same with floors on that diagonal.
    pub fn root_above(&self, floor: impl Fn(usize) -> f64) -> Matrix {
        self.covariance.cholesky_above(|i| floor(i).max(NARROWEST * self.sd(i)))
    }

    pub fn precision(&self) -> Matrix {
        let inverse = self.root().inverse_lower();
        inverse.transposed().times(&inverse)
    }

    /// The distribution of some of the components.
    pub fn marginal(&self, components: &[usize]) -> Self {
        let covariance = Matrix::new(components.len(), components.len(), |i, j| {
            self.covariance[components[i]][components[j]]
        });
        Self { mean: components.iter().map(|&i| self.mean[i]).collect(), covariance }
    }

    /// A draw, with its distance from the mean multiplied by `stretch`.
    pub fn draw(&self, stretch: f64, random: &mut Random) -> Vec<f64> {
        let (root, noise) = (
            self.root(),
            Vec::<f64>::from_iter((0..self.size()).map(|_| random.sample(StandardNormal))),
        );
        (0..self.size()).map(|i| self.mean[i] + stretch * dot(&root[i], &noise)).collect()
    }

    /// Adds the slope of a log-likelihood in each mean, log standard deviation and correlation. `about_mean` has
    /// the moments of the data about this mean. With `P` the precision and `S` their products, the slope
    /// in the covariance is `(P S P - n P) / 2`.
    pub fn add_score(&self, about_mean: &Moments, score: &mut [f64]) {
        let (size, precision) = (self.size(), self.precision());
        let mut twice = precision.times(&about_mean.products).times(&precision);
        for i in 0..size {
            add_scaled(&mut twice[i], -about_mean.count, &precision[i]);
            score[i] += dot(&precision[i], &about_mean.sums);
            score[size + i] += dot(&twice[i], &self.covariance[i]);
        }
        for (slope, (i, j)) in score[2 * size..].iter_mut().zip(pairs(size)) {
            *slope += twice[i][j] * self.sd(i) * self.sd(j);
        }
    }
}

/// A distribution, ready to give its density.
pub struct Whitener {
    mean: Vec<f64>,
    /// The inverse of the Cholesky factor `L`.
    inverse: Matrix,
    ln_constant: f64,
}

impl Whitener {
    pub fn new(state: Gaussian) -> Self {
        let inverse = state.root().inverse_lower();
        Self {
            ln_constant: inverse.ln_diagonal() - 0.5 * state.size() as f64 * TAU.ln(),
            mean: state.mean,
            inverse,
        }
    }

    /// `ln c - |L⁻¹ (y - μ)|² / 2`, for `N` vectors `y` side by side. It leaves `y - μ` in their place.
    #[inline(always)]
    pub fn ln_densities<const N: usize>(&self, components: &mut [[f64; N]]) -> [f64; N] {
        let mut logs = [self.ln_constant; N];
        for (row, mean) in self.mean.iter().enumerate() {
            let mut standard = [0.0; N];
            for value in &mut components[row] {
                *value -= mean;
            }
            for (weight, deviations) in self.inverse[row][..=row].iter().zip(&*components) {
                for lane in 0..N {
                    standard[lane] += weight * deviations[lane];
                }
            }
            for lane in 0..N {
                logs[lane] -= 0.5 * standard[lane] * standard[lane];
            }
        }
        logs
    }
}

/// A number of vectors, with the sums of their deviations from some point, and of the products of those.
#[derive(Debug, Clone)]
pub struct Moments {
    pub count: f64,
    pub sums: Vec<f64>,
    pub products: Matrix,
}

impl Moments {
    /// From the count, the sums, the squares and then the other products.
    pub fn of_statistic(statistic: &[f64], size: usize) -> Self {
        let products = symmetric(&statistic[1 + 2 * size..], |i| statistic[1 + size + i]);
        Self { count: statistic[0], sums: statistic[1..=size].to_vec(), products }
    }

    /// The same about the point that lies `shift` further on.
    pub fn shifted(&self, shift: &[f64]) -> Self {
        let sums = Vec::from_iter(
            self.sums.iter().zip(shift).map(|(sum, shift)| sum - self.count * shift),
        );
        let product =
            |i: usize, j: usize| self.products[i][j] - self.sums[i] * shift[j] - shift[i] * sums[j];
        Self { count: self.count, products: Matrix::new(shift.len(), shift.len(), product), sums }
    }
}
