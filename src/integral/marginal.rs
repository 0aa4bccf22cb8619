//! The distribution of one parameter.

use super::factor::{FactorIntegral, Lead};
use super::factor::{check_order, prior_probability};
use super::mixture::Mixture;
use super::tabulated::Tabulated;
use super::variable::Shape;
use super::variable::Variable;
use crate::count::Statistics;
use crate::model::{Model, Restriction};
use crate::numeric::{BetaOrGamma, Point, solve};

/// The lightest components are left out, up to this much probability in all.
const DROPPED: f64 = 1e-13;
/// In longer rows, quadrature for every entry would take too long.
pub const LONGEST_ROW: usize = 12;

/// Dividing by a less likely order would leave quadrature under six digits.
const LEAST_ORDER_PROBABILITY: f64 = 1e-4;

/// On the link scale, floats end within the first of these. A rate ends at the second, so that it
/// can still be multiplied.
const FARTHEST_LINK: f64 = 750.0;
const GREATEST_LN_RATE: f64 = 600.0;

/// The distribution of `scale × X`, or of `scale × (1 - X)`.
#[derive(Debug, Clone)]
pub struct Marginal {
    scale: f64,
    flipped: bool,
    /// A distribution with the same range as `X`.
    support: BetaOrGamma,
    form: Form,
}

#[derive(Debug, Clone)]
enum Form {
    Closed(Mixture),
    Tabulated(Tabulated),
}

impl FactorIntegral<'_> {
    /// The distribution of a free parameter, where the statistics have these mixture weights.
    ///
    /// `order_probability` is `None` if the states are exchangeable. The result is `None` if it needs
    /// quadrature that is not allowed, would take too long, or would lose its digits to an unlikely order.
    pub fn marginal(
        &self,
        mixture_weights: &[f64],
        parameter: usize,
        order_probability: Option<f64>,
        tabulates: bool,
    ) -> Option<Marginal> {
        let (term, variables, least) =
            (self.term(parameter), self.variables(), DROPPED / mixture_weights.len() as f64);
        let components = self
            .statistics
            .iter()
            .zip(mixture_weights.iter().copied())
            .filter(|(_, mixture_weight)| *mixture_weight > least);
        let form = match (term.lead, &term.shape) {
            (Lead::One, shape) => Form::Closed(Mixture::new(&[shape.as_ref()?], 0, components)),
            (Lead::Ranked(rank) | Lead::Rest(rank), None) if order_probability.is_none() => {
                let shapes: Vec<&Shape> =
                    variables.iter().map(Variable::shape).collect::<Option<_>>()?;
                Form::Closed(Mixture::new(&shapes, rank, components))
            }
            _ if !tabulates
                || order_probability
                    .is_some_and(|probability| probability < LEAST_ORDER_PROBABILITY)
                || self.model.block_of(parameter).0.values.len() > LONGEST_ROW =>
            {
                return None;
            }
            (Lead::Ranked(rank) | Lead::Rest(rank), shape) => {
                Form::Tabulated(Tabulated::new(&variables, rank, shape.as_ref(), components)?)
            }
        };
        let support =
            BetaOrGamma { a: 1.0, b: 1.0, is_gamma: !self.model.block_of(parameter).0.is_row() };
        Some(Marginal {
            scale: term.scale,
            flipped: matches!(term.lead, Lead::Rest(_)) && term.shape.is_none(),
            support,
            form,
        })
    }
}

impl Marginal {
    /// The prior of a free probability or rate under an order. See [`FactorIntegral::marginal`].
    pub fn prior(
        model: &Model,
        restriction: &Restriction,
        exchangeable: bool,
        parameter: usize,
    ) -> Option<Self> {
        check_order(model, restriction).ok().filter(|()| model.is_countable())?;
        let zero = Statistics::single(vec![0; model.coordinate_count()]);
        let integral =
            FactorIntegral::new(model, model.factor_of(parameter), &zero, &[], restriction);
        integral.marginal(
            &[1.0],
            parameter,
            (!exchangeable).then(|| prior_probability(model, restriction).to_f64()),
            true,
        )
    }

    /// The distribution function of `X`, and its density on the link scale.
    fn evaluate(&self, at: Point) -> (f64, f64) {
        match &self.form {
            Form::Closed(mixture) => mixture.evaluate(at),
            Form::Tabulated(tabulated) => tabulated.evaluate(self.support.link_of(at)),
        }
    }

    /// From a value of the parameter to one of `X`.
    fn inward(&self, value: f64) -> f64 {
        if self.flipped { 1.0 - value / self.scale } else { value / self.scale }
    }

    /// The distribution function and the density of the parameter.
    pub fn at(&self, value: f64) -> (f64, f64) {
        let (distribution, x) = (self.support, self.inward(value));
        let (cdf, density) = match x {
            ..=0.0 => (0.0, 0.0),
            _ if x.is_infinite() || x >= 1.0 && !distribution.is_gamma => (1.0, 0.0),
            _ => {
                let (cdf, density) = self.evaluate(Point::new(x));
                (
                    cdf.clamp(0.0, 1.0),
                    density.max(0.0) / (distribution.jacobian(Point::new(x)) * self.scale),
                )
            }
        };
        (if self.flipped { 1.0 - cdf } else { cdf }, density)
    }

    /// The value with probability `p` below it, starting from a guess of its `gap` from the `mean`.
    pub fn quantile(&self, p: f64, mean: f64, gap: f64) -> f64 {
        let (distribution, p) = (self.support, if self.flipped { 1.0 - p } else { p });
        let centre = Point::new(self.inward(mean));
        let guess = distribution.link(centre.x)
            + (self.inward(mean + gap) - centre.x) / distribution.jacobian(centre);
        let t = solve(
            -FARTHEST_LINK..if distribution.is_gamma { GREATEST_LN_RATE } else { FARTHEST_LINK },
            if guess.is_finite() { guess } else { 0.0 },
            |t| {
                // Newton's method is quickest on the log of the nearer tail, which is almost straight.
                let (cdf, density) = self.evaluate(distribution.point(t));
                let (tail, target, sign) =
                    if p < 0.5 { (cdf, p, 1.0) } else { (1.0 - cdf, 1.0 - p, -1.0) };
                (sign * (tail.max(f64::MIN_POSITIVE) / target).ln(), density / tail)
            },
        );
        self.scale * distribution.point(if self.flipped { -t } else { t }).x
    }
}
