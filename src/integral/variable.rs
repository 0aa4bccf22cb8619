//! A probability or a rate, as a random variable whose distribution depends on a statistic.

use crate::numeric::BetaOrGamma;

/// How the Beta or Gamma distribution of a value follows from a statistic.
#[derive(Debug, Clone)]
pub(super) struct Shape {
    pub prior: BetaOrGamma,
    /// The coordinate that adds to `a`, and those that add to `b`, with their units.
    pub events_column: usize,
    pub others: Vec<usize>,
    pub units: [f64; 2],
}

impl Shape {
    #[inline(always)]
    pub fn counts(&self, statistic: &[u32]) -> [u64; 2] {
        let others = match self.others[..] {
            [other] => statistic[other].into(),
            _ => self.others.iter().map(|&other| u64::from(statistic[other])).sum(),
        };
        [statistic[self.events_column].into(), others]
    }

    #[inline(always)]
    pub fn after(&self, [a, b]: [u64; 2]) -> BetaOrGamma {
        let (a, b) = (a as i64 as f64 * self.units[0], b as i64 as f64 * self.units[1]);
        BetaOrGamma { a: self.prior.a + a, b: self.prior.b + b, ..self.prior }
    }

    #[inline(always)]
    pub fn distribution(&self, statistic: &[u32]) -> BetaOrGamma {
        self.after(self.counts(statistic))
    }
}

/// One of the values that an order compares.
#[derive(Debug, Clone)]
pub(super) enum Variable {
    Free(Shape),
    Fixed(f64),
}

impl Variable {
    pub fn shape(&self) -> Option<&Shape> {
        if let Self::Free(shape) = self { Some(shape) } else { None }
    }

    /// The values of those that are fixed.
    pub fn cuts(variables: &[Self]) -> Vec<f64> {
        variables
            .iter()
            .filter_map(
                |variable| if let Self::Fixed(value) = variable { Some(*value) } else { None },
            )
            .collect()
    }
}
