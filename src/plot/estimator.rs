//! How each estimator and its intervals are named and drawn, alike in every figure.

use super::draw::{BLUE, Colour, Figure, Mark, PALETTE, Point, Shape, VERMILION};
use crate::data::Data;
use crate::fit::Method;
use crate::mle::Status;
use crate::model::{Model, Sizes};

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

    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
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

/// What a legend calls each state.
pub fn state_names(model: &Model) -> Vec<String> {
    (0..model.states())
        .map(|state| model.given_name(state).map_or(format!("state {state}"), Into::into))
        .collect()
}

/// The colour of a state or a symbol. The last stands for all that are left.
pub fn colour(index: usize) -> Colour {
    PALETTE[index.min(PALETTE.len() - 1)]
}

/// What an axis calls a response, which is drawn for one trial or unit of exposure.
pub fn response_label(model: &Model, data: &Data, margin: usize) -> String {
    let name = model.margins()[margin].spec.column.as_deref();
    match (model.has_sizes_in(margin, data).then(|| model.family_of(margin).sizes()), name) {
        (None, name) => name.unwrap_or("observed").into(),
        (Some(Sizes::Required), name) => {
            name.map_or("proportion".into(), |name| format!("{name} (proportion)"))
        }
        (Some(_), name) => name.map_or("rate".into(), |name| format!("{name} (rate)")),
    }
}
