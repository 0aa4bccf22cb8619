//! How each estimator and its intervals are named and drawn, alike in every figure.

use super::draw::{BLUE, Colour, Figure, Mark, Point, Shape, VERMILION};
use crate::fit::Method;
use crate::mle::Status;

/// A way to estimate, which looks the same in every figure.
#[derive(Clone, Copy)]
pub struct Estimator {
    pub name: &'static str,
    pub colour: Colour,
    shape: fn(f64) -> Shape,
}

pub const MEAN: Estimator = Estimator { name: "posterior mean", colour: BLUE, shape: Shape::Dots };
pub const MODE: Estimator = Estimator {
    name: "mode (maximum likelihood)",
    colour: VERMILION,
    shape: |radius| Shape::Diamonds(1.3 * radius),
};

impl Estimator {
    pub fn of(method: Method) -> Self {
        match method {
            Method::BaumWelch | Method::Direct => MODE,
            Method::Given => MODE.called("given values"),
            _ => MEAN,
        }
    }

    pub const fn called(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn points(self, radius: f64, points: impl IntoIterator<Item = Point>) -> Mark {
        Mark::new((self.shape)(radius), self.colour, points).named(self.name)
    }
}

/// A name such as `95% interval`.
pub fn interval(level: f64) -> String {
    format!("{}% interval", (level * 1e6).round() / 1e4)
}

/// Says how the results of a fit were found, and whether they can be trusted.
pub fn note_method(figure: &mut Figure, method: Method, status: Option<Status>) {
    figure.note(match method {
        Method::BaumWelch | Method::Direct => "The mode is a maximum of the likelihood.",
        Method::Given => "The parameters are given, not estimated.",
        Method::Sample => "The posterior is sampled.",
        Method::Quadrature => "The posterior is found by quadrature.",
        Method::Auto | Method::Exact => "The posterior is exact.",
    });
    if status.is_some_and(|status| status != Status::Converged) {
        let search = if method == Method::Sample { "sampler" } else { "search for the mode" };
        figure.note(format!("The {search} did not converge."));
    }
}
