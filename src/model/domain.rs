//! The range of one parameter, and the scale on which it has no bounds.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Domain {
    /// Any number.
    Real,
    /// Above 0. Its logarithm has no bounds.
    Positive,
    /// From 0 to 1. Its logit has no bounds.
    Probability,
    /// Between -1 and 1. Its inverse hyperbolic tangent has no bounds.
    Correlation,
}

impl Domain {
    /// The least and the greatest value.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Real => [f64::MIN, f64::MAX],
            Self::Positive => [0.0, f64::MAX],
            Self::Probability => [0.0, 1.0],
            Self::Correlation => [-1.0, 1.0],
        }
    }

    pub fn is_signed(self) -> bool {
        self.ends()[0] < 0.0
    }

    /// The link function: from a value to the scale without bounds.
    pub fn link(self, value: f64) -> f64 {
        match self {
            Self::Real => value,
            Self::Positive => value.ln(),
            Self::Probability => value.ln() - (-value).ln_1p(),
            Self::Correlation => value.atanh(),
        }
    }

    /// The inverse of [`link`](Self::link).
    pub fn inverse_link(self, linked: f64) -> f64 {
        match self {
            Self::Real => linked,
            Self::Positive => linked.exp(),
            Self::Probability => 1.0 / (1.0 + (-linked).exp()),
            Self::Correlation => linked.tanh(),
        }
    }

    /// The derivative of a value with respect to its link.
    pub fn jacobian(self, value: f64) -> f64 {
        match self {
            Self::Real => 1.0,
            Self::Positive => value,
            Self::Probability => value * (1.0 - value),
            Self::Correlation => 1.0 - value * value,
        }
    }
}
