//! Groups of parameters that share one prior.

use super::{Domain, NormalPrior, WishartPrior};
use crate::error::{Error, Result, ensure};
use std::ops::Range;
use std::sync::Arc;

/// Values and scales keep within this, and a prior mean within the second, so that their squares
/// and products stay finite.
pub const LARGEST: f64 = 1e100;
const LARGEST_PRIOR_MEAN: f64 = 1e150;

/// A row that a user typed may miss 1 by this much, as thirds to seven places do.
pub const ROW_SLACK: f64 = 1e-6;

/// The decimals of a probability that a float is sure to hold.
const DECIMALS: f64 = 1e15;

/// The prior of a [`Block`], which also settles what its values and its statistic are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Prior {
    /// Probabilities that sum to 1, with a count for each. Those not fixed share what is left.
    Dirichlet(Vec<f64>),
    /// A rate, with events and exposure.
    Gamma { shape: f64, rate: f64 },
    /// A mean and a standard deviation, with the number, sum and sum of squares of deviations from
    /// the prior's centre.
    Normal(NormalPrior),
    /// Means, standard deviations and correlations, with the number, sums and sums of products of
    /// deviations from the prior's centre.
    Wishart(Arc<WishartPrior>),
    /// The slopes of a regression on one covariate, each normal about 0 with this standard deviation.
    /// Those of a row are differences from a hidden reference, and all differences are alike.
    Slopes(f64),
    /// Values whose links are normal, each with this mean and standard deviation.
    Linked(Domain, Vec<[f64; 2]>),
    /// Values with no prior, which only maximum likelihood can fit.
    Absent(Domain),
}

/// Parameters with a joint prior, such as one row of probabilities, or with no prior.
///
/// A [`Family`](crate::Family) describes one state's parameters as a list of blocks. Their values
/// and the coordinates of their statistics are numbered through the list, from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub(crate) prior: Prior,
    pub(crate) fixed: Vec<Option<f64>>,
    /// The name of each value, with `{}` for the state. `None` hides the value from results.
    pub(crate) names: Arc<[Option<String>]>,
    /// Where the values and the statistic lie in those of the whole model.
    pub(crate) values: Range<usize>,
    pub(crate) statistic: Range<usize>,
    /// The unit, in free coordinates, of each value that can be any number. Empty for units of 1.
    pub(super) units: Vec<f64>,
    /// For each regressor, how far after its values their slopes lie.
    pub(super) slopes: Vec<usize>,
    /// The place of the value that each entry is tied to. Empty if none is.
    pub(super) sources: Vec<Option<usize>>,
    /// Whether its posterior given a hidden path follows from its statistic alone.
    pub(crate) is_conjugate: bool,
    /// Whether it is a row of a mixture, whose statistic shares each event equally among the lags. That is only a start.
    pub(crate) is_of_mixture: bool,
}

/// Prior weights outside this range leave too few digits for the data.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-9..=1e9;

impl Block {
    pub(crate) fn new(prior: Prior, names: Vec<Option<String>>) -> Self {
        let coordinates = match prior {
            Prior::Dirichlet(_) | Prior::Slopes(_) => names.len(),
            Prior::Wishart(_) => 1 + names.len(),
            Prior::Gamma { .. } => 2,
            Prior::Normal { .. } => 3,
            Prior::Linked(..) | Prior::Absent(_) => 0,
        };
        let fixed = vec![None; names.len()];
        Self {
            is_conjugate: !matches!(prior, Prior::Slopes(_) | Prior::Linked(..) | Prior::Absent(_)),
            prior,
            fixed,
            values: 0..names.len(),
            statistic: 0..coordinates,
            names: names.into(),
            units: Vec::new(),
            slopes: Vec::new(),
            sources: Vec::new(),
            is_of_mixture: false,
        }
    }

    /// Probabilities `name[state,label]` with a symmetric Dirichlet prior. Their likelihood is the
    /// product of each probability to the power of its coordinate of the statistic.
    pub fn dirichlet(name: &str, labels: &[String], weight: f64) -> Self {
        let names = labels.iter().map(|label| Some(format!("{name}[{{}},{label}]"))).collect();
        Self::new(Prior::Dirichlet(vec![weight; labels.len()]), names)
    }

    /// A probability `name[state]` with a Beta(a, b) prior. It has the two values `p` and `1 - p`,
    /// and the likelihood `p^s (1 - p)^f` for the statistic `(s, f)`.
    pub fn beta(name: &str, a: f64, b: f64) -> Self {
        Self::new(Prior::Dirichlet(vec![a, b]), vec![Some(format!("{name}[{{}}]")), None])
    }

    /// A rate `name[state]` with a Gamma prior. Its likelihood is `λ^s e^(-λu)` for the statistic
    /// `(s, u)`.
    pub fn gamma(name: &str, shape: f64, rate: f64) -> Self {
        Self::new(Prior::Gamma { shape, rate }, vec![Some(format!("{name}[{{}}]"))])
    }

    /// A parameter `name[state]` that can be any number, with no prior.
    pub fn real(name: &str) -> Self {
        Self::without_prior(name, Domain::Real)
    }

    /// A parameter `name[state]` above 0, with no prior.
    pub fn positive(name: &str) -> Self {
        Self::without_prior(name, Domain::Positive)
    }

    /// A parameter `name[state]` from 0 to 1, with no prior.
    pub fn probability(name: &str) -> Self {
        Self::without_prior(name, Domain::Probability)
    }

    fn without_prior(name: &str, domain: Domain) -> Self {
        Self::new(Prior::Absent(domain), vec![Some(format!("{name}[{{}}]"))])
    }

    pub(crate) fn has_prior(&self) -> bool {
        !matches!(self.prior, Prior::Absent(_))
    }

    pub(crate) fn domain(&self, entry: usize) -> Domain {
        match self.prior {
            Prior::Dirichlet(_) => Domain::Probability,
            Prior::Normal(_) if entry == 0 => Domain::Real,
            Prior::Normal(_) | Prior::Gamma { .. } => Domain::Positive,
            Prior::Wishart(ref prior) => prior.domain(entry),
            Prior::Slopes(_) => Domain::Real,
            Prior::Linked(domain, _) | Prior::Absent(domain) => domain,
        }
    }

    /// The block with a state in its names, and before them the name of one of several columns.
    pub(super) fn named_for(self, state: &str, column: Option<&str>) -> Self {
        let prefix = column.map_or(String::new(), |column| format!("{column}."));
        self.renamed(|name| prefix.clone() + &name.replacen("{}", state, 1))
    }

    /// The block with a group in its names, as in `rate[0|treated]`.
    pub(super) fn in_group(self, level: Option<&str>) -> Self {
        let Some(level) = level else { return self };
        self.renamed(|name| format!("{}|{level}]", name.strip_suffix(']').unwrap_or(name)))
    }

    fn renamed(mut self, change: impl Fn(&str) -> String) -> Self {
        self.names = self.names.iter().map(|name| name.as_deref().map(&change)).collect();
        self
    }

    /// The name of a value, or for a hidden one that of another in the block.
    pub(crate) fn name(&self, entry: usize) -> &str {
        self.names[entry]
            .as_deref()
            .or(self.named().next().map(|(_, name)| name))
            .unwrap_or_default()
    }

    /// The unit of a value in free coordinates.
    pub(crate) fn unit(&self, entry: usize) -> f64 {
        self.units.get(entry).copied().unwrap_or(1.0)
    }

    pub(crate) fn is_slopes(&self) -> bool {
        matches!(self.prior, Prior::Slopes(_))
    }

    /// The block placed after another, among the values and in the statistic.
    pub(super) fn after(mut self, earlier: Option<&Self>) -> Self {
        let (value, coordinate) =
            earlier.map_or((0, 0), |block| (block.values.end, block.statistic.end));
        self.values = value..value + self.values.len();
        self.statistic = coordinate..coordinate + self.statistic.len();
        self
    }

    pub(crate) fn is_row(&self) -> bool {
        matches!(self.prior, Prior::Dirichlet(_))
    }

    /// Each reported value's place in the block, and its name.
    pub(crate) fn named(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names.iter().enumerate().filter_map(|(entry, name)| Some((entry, name.as_deref()?)))
    }

    /// The values that are neither fixed nor copies, numbered within the block.
    pub(crate) fn free(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.fixed.len())
            .filter(|&entry| self.fixed[entry].is_none() && self.source(entry).is_none())
    }

    /// The probability that the fixed values of a row leave to the others.
    pub(crate) fn remainder(&self) -> f64 {
        1.0 - self.fixed.iter().flatten().sum::<f64>()
    }

    pub(crate) fn degrees_of_freedom(&self) -> usize {
        self.free().count().saturating_sub(usize::from(self.is_row()))
    }

    /// Checks the prior and the fixed values, and fixes the values that the others imply.
    pub(super) fn settle(&mut self) -> Result<()> {
        let name =
            |entry: usize| self.names[entry].clone().or(self.names[0].clone()).unwrap_or_default();
        let (weights, scale) = match self.prior {
            Prior::Dirichlet(ref weights) => (weights.clone(), 1.0),
            Prior::Gamma { shape, rate } => (vec![shape], rate),
            Prior::Normal(ref mut prior) => {
                self.fixed[1].into_iter().for_each(|sd| prior.fix_sd(sd));
                let (mean, [weight, shape, scale]) = (prior.centre, prior.given_numbers());
                ensure!(
                    mean.abs() < LARGEST_PRIOR_MEAN,
                    Error::range(format!("the prior mean of {}", name(0)), "within ±1e150", mean)
                );
                ensure!(
                    shape > 1.0,
                    Error::range(format!("the prior shape of {}", name(1)), "above 1", shape)
                );
                (vec![weight, shape], scale)
            }
            Prior::Slopes(sd) => (Vec::new(), sd),
            Prior::Linked(_, ref normals) => {
                ensure!(
                    normals.iter().all(|[mean, _]| mean.abs() < LARGEST),
                    Error::range(format!("the prior mean of {}", name(0)), "finite", normals[0][0])
                );
                let sds = normals.iter().map(|&[_, sd]| sd);
                (Vec::new(), sds.fold(f64::INFINITY, f64::min))
            }
            Prior::Wishart(ref prior) => {
                let fixed = Vec::from_iter(self.fixed.iter().flatten().copied());
                ensure!(
                    fixed.is_empty() || fixed.len() == self.fixed.len(),
                    Error::parameter(
                        name(0),
                        "is of a multivariate normal state, so fix all its parameters or none"
                    )
                );
                ensure!(
                    fixed.is_empty() || prior.is_valid(&fixed),
                    Error::parameter(name(0), "has impossible correlations")
                );
                (Vec::new(), 1.0)
            }
            Prior::Absent(_) => (Vec::new(), 1.0),
        };
        for (entry, weight) in weights.iter().enumerate() {
            ensure!(
                WEIGHTS.contains(weight),
                Error::range(
                    format!("the prior weight of {}", name(entry)),
                    "positive (from 1e-9 to 1e9)",
                    weight
                )
            );
        }
        ensure!(
            (LARGEST.recip()..LARGEST).contains(&scale),
            Error::range(
                format!("the prior rate or scale of {}", name(0)),
                "positive and finite",
                scale
            )
        );
        for (entry, value) in self.fixed.iter().enumerate() {
            if let Some(value) = *value {
                ensure!(
                    self.admits(entry, value),
                    Error::parameter(name(entry), format!("cannot be {value}"))
                );
            }
        }
        if self.is_row() {
            let (left, free) = (self.remainder(), self.free().count());
            ensure!(
                left > -ROW_SLACK && (free > 0 || left < ROW_SLACK),
                Error::parameter(
                    name(0),
                    format!(
                        "is in a row whose fixed probabilities sum to {:.6}, but a row sums to 1",
                        1.0 - left
                    )
                )
            );
            // Rounding undoes the error of the subtraction, so that 1 - 0.95 reads as 0.05.
            let left = (left.max(0.0) * DECIMALS).round() / DECIMALS;
            if free == 1 || left == 0.0 {
                self.fixed.iter_mut().for_each(|value| *value = value.or(Some(left)));
                let sum = 1.0 - self.remainder();
                if (sum - 1.0).abs() > 10.0 / DECIMALS {
                    self.fixed.iter_mut().flatten().for_each(|value| *value /= sum);
                }
            }
        }
        Ok(())
    }

    /// Whether a value lies in the range of its parameter.
    pub(crate) fn admits(&self, entry: usize, value: f64) -> bool {
        value.abs() <= LARGEST
            && match (self.domain(entry), &self.prior) {
                (Domain::Real, _) => true,
                (Domain::Probability, _) => (0.0..=1.0).contains(&value),
                (Domain::Correlation, _) => value.abs() < 1.0,
                (Domain::Positive, Prior::Gamma { .. }) => value >= 0.0,
                (Domain::Positive, Prior::Normal(_) | Prior::Wishart(_)) => {
                    value >= LARGEST.recip()
                }
                (Domain::Positive, _) => value > 0.0,
            }
    }
}
