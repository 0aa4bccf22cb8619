//! The conjugate prior of a multivariate normal state:
//!
//! ```text
//! Σ ~ inverse-Wishart(ν, Ψ)        μ | Σ ~ N(centre, Σ / κ)
//! ```
//!
//! After `n` vectors whose deviations from the centre have the sum `s` and the products `Q`,
//!
//! ```text
//! centre' = centre + s / κ'     κ' = κ + n     ν' = ν + n     Ψ' = Ψ + Q - s sᵀ / κ'
//! ```
//!
//! Each of `d` columns has a normal-inverse-gamma marginal, with `ν = 2 shape + d - 1` and `Ψᵢᵢ = 2 scale`.

use super::{Domain, LARGEST};
use crate::error::{Error, Result, ensure};
use crate::numeric::correlation::pairs;
use crate::numeric::{Gaussian, Matrix, Moments, Random, dot, ln_gamma};
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use std::f64::consts::{LN_2, PI, TAU};

#[derive(Debug, Clone, PartialEq)]
pub struct WishartPrior {
    pub centre: Vec<f64>,
    /// `κ`, `ν` and `Ψ`.
    weight: f64,
    freedom: f64,
    scatter: Matrix,
}

impl WishartPrior {
    /// From the mean, weight, shape and scale of each column.
    pub fn new(columns: &[[f64; 4]]) -> Result<Self> {
        let ([_, weight, shape, _], size) = (columns[0], columns.len());
        let is_valid = |&[centre, own_weight, own_shape, scale]: &[f64; 4]| {
            let is_positive = [weight, shape - 1.0, scale]
                .iter()
                .all(|number| (LARGEST.recip()..LARGEST).contains(number));
            is_positive && centre.abs() < LARGEST && (own_weight, own_shape) == (weight, shape)
        };
        ensure!(
            columns.iter().all(is_valid),
            Error::input(
                "prior-normal",
                "the columns need one positive weight, one shape above 1, and positive scales"
            )
        );
        let scatter =
            Matrix::new(size, size, |i, j| if i == j { 2.0 * columns[i][3] } else { 0.0 });
        Ok(Self {
            centre: columns.iter().map(|column| column[0]).collect(),
            weight,
            freedom: 2.0 * shape + size as f64 - 1.0,
            scatter,
        })
    }

    pub fn size(&self) -> usize {
        self.centre.len()
    }

    pub fn domain(&self, entry: usize) -> Domain {
        [Domain::Real, Domain::Positive, Domain::Correlation][(entry / self.size()).min(2)]
    }

    /// Whether the correlations among some values are possible together.
    pub fn is_valid(&self, values: &[f64]) -> bool {
        Gaussian::of_values(values, self.size()).covariance.cholesky().is_some()
    }

    /// Multiplies the weight of the prior by a factor, and keeps the prior means.
    pub fn strengthen(&mut self, factor: f64) {
        let (size, least) = (self.size(), self.size() as f64 + 1.0);
        (self.weight, self.freedom) =
            (self.weight * factor, least + (self.freedom - least) * factor);
        self.scatter = Matrix::new(size, size, |i, j| self.scatter[i][j] * factor);
    }

    /// How far a mean lies from the centre.
    pub fn offset(&self, values: &[f64]) -> Vec<f64> {
        self.centre.iter().zip(values).map(|(centre, mean)| mean - centre).collect()
    }

    fn updated(&self, statistic: &[f64]) -> Self {
        let (size, Moments { count, sums, products }) =
            (self.size(), Moments::of_statistic(statistic, self.size()));
        let weight = self.weight + count;
        Self {
            centre: self
                .centre
                .iter()
                .zip(&sums)
                .map(|(centre, sum)| centre + sum / weight)
                .collect(),
            weight,
            freedom: self.freedom + count,
            scatter: Matrix::new(size, size, |i, j| {
                self.scatter[i][j] + products[i][j] - sums[i] * sums[j] / weight
            }),
        }
    }

    /// The centre, with `Ψ` over a number as the covariance.
    fn over(&self, divisor: f64) -> Gaussian {
        Gaussian {
            mean: self.centre.clone(),
            covariance: Matrix::new(self.size(), self.size(), |i, j| self.scatter[i][j] / divisor),
        }
    }

    /// `ln |Ψ|^(ν/2) - ln Γ_d(ν/2)`.
    fn ln_normaliser(&self) -> f64 {
        let size = self.size() as f64;
        let ln_gammas: f64 =
            (0..self.size()).map(|i| ln_gamma(0.5 * (self.freedom - i as f64))).sum();
        self.freedom * self.over(1.0).root().ln_diagonal()
            - ln_gammas
            - 0.25 * size * (size - 1.0) * PI.ln()
    }

    /// The log of a statistic's likelihood, averaged over the prior.
    pub fn ln_evidence(&self, statistic: &[f64]) -> f64 {
        let posterior = self.updated(statistic);
        let of_each_column = (self.weight / posterior.weight).ln() - statistic[0] * PI.ln();
        0.5 * self.size() as f64 * of_each_column + self.ln_normaliser() - posterior.ln_normaliser()
    }

    /// The numbers whose dot product with a statistic is its log-likelihood.
    pub fn natural(&self, values: &[f64]) -> Vec<f64> {
        let (size, state, offset) =
            (self.size(), Gaussian::of_values(values, self.size()), self.offset(values));
        let precision = state.precision();
        let pull = Vec::from_iter((0..size).map(|i| dot(&precision[i], &offset)));
        let constant =
            -0.5 * (size as f64 * TAU.ln() + dot(&pull, &offset)) - state.root().ln_diagonal();
        let of_products = (0..size)
            .map(|i| -0.5 * precision[i][i])
            .chain(pairs(size).map(|(i, j)| -precision[i][j]));
        [constant].into_iter().chain(pull).chain(of_products).collect()
    }

    /// Values in the middle of their posterior after a statistic.
    pub fn typical(&self, statistic: &[f64]) -> Vec<f64> {
        let posterior = self.updated(statistic);
        posterior.over(posterior.freedom).values()
    }

    /// Draws from that posterior. Unless it `owns_covariance`, only the mean is drawn.
    pub fn draw(
        &self,
        statistic: &[f64],
        owns_covariance: bool,
        values: &mut [f64],
        random: &mut Random,
    ) {
        let (size, posterior) = (self.size(), self.updated(statistic));
        let covariance = if owns_covariance {
            posterior.draw_covariance(random)
        } else {
            Gaussian::of_values(values, size).covariance
        };
        let mut state = Gaussian { mean: posterior.centre, covariance };
        state.mean = state.draw(posterior.weight.sqrt().recip(), random);
        let drawn = if owns_covariance { values.len() } else { size };
        values[..drawn].copy_from_slice(&state.values()[..drawn]);
    }

    /// By Bartlett's decomposition: `A Aᵀ` is a standard Wishart matrix, and `Σ = C (A Aᵀ)⁻¹ Cᵀ` for `Ψ = C Cᵀ`.
    fn draw_covariance(&self, random: &mut Random) -> Matrix {
        let mut bartlett = Matrix::identity(self.size());
        for i in 0..self.size() {
            bartlett[i][..i].fill_with(|| random.sample(StandardNormal));
            bartlett[i][i] = random
                .sample(ChiSquared::new(self.freedom - i as f64).expect("ν is above d"))
                .sqrt();
        }
        let factor = bartlett.solve_lower(self.over(1.0).root().transposed());
        factor.transposed().times(&factor)
    }

    /// The prior as imagined data about the mean. The Jacobian of the free coordinates is `2^d |Σ|^((d + 1) / 2)`,
    /// so the covariance weighs as `ν` vectors, and the mean as one.
    fn imagined(&self, values: &[f64], owns_covariance: bool) -> Moments {
        let (offset, share) = (self.offset(values), f64::from(owns_covariance));
        let product =
            |i: usize, j: usize| self.weight * offset[i] * offset[j] + share * self.scatter[i][j];
        let sums = offset.iter().map(|offset| -self.weight * offset).collect();
        Moments {
            count: 1.0 + share * self.freedom,
            sums,
            products: Matrix::new(self.size(), self.size(), product),
        }
    }

    /// The log density in free coordinates, less [`ln_constant`](Self::ln_constant).
    pub fn ln_density(&self, values: &[f64], owns_covariance: bool) -> f64 {
        let (state, imagined) =
            (Gaussian::of_values(values, self.size()), self.imagined(values, owns_covariance));
        let precision = state.precision();
        let trace: f64 = (0..self.size()).map(|i| dot(&precision[i], &imagined.products[i])).sum();
        -imagined.count * state.root().ln_diagonal() - 0.5 * trace
    }

    pub fn ln_constant(&self, owns_covariance: bool) -> f64 {
        let size = self.size() as f64;
        let of_covariance = self.ln_normaliser() + size * (1.0 - 0.5 * self.freedom) * LN_2;
        0.5 * size * (self.weight / TAU).ln() + f64::from(owns_covariance) * of_covariance
    }

    pub fn add_score(&self, values: &[f64], owns_covariance: bool, score: &mut [f64]) {
        Gaussian::of_values(values, self.size())
            .add_score(&self.imagined(values, owns_covariance), score);
    }
}
