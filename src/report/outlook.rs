//! What lies ahead.

use super::json::name_states;
use super::{Report, about, headed, widened};
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::{Forecast, ForecastStep};
use crate::model::NewSteps;
use crate::plot::{self, Figure, Kind};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// A forecast, with what it came from.
pub struct Outlook<'a> {
    /// The fit.
    pub fit: &'a Fit,
    /// What was said of the steps ahead.
    pub new: &'a NewSteps,
    /// What [`Fit::forecast_with`] gave.
    pub forecast: &'a Forecast,
}

impl Display for Outlook<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Forecast { sequence, after, .. } = self.forecast;
        headed(
            f,
            self.fit,
            format!("After sequence {sequence}, time {after}:\n\n{}", self.forecast),
            &[],
        )
    }
}

impl Serialize for Outlook<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        widened(about(self.fit), self.forecast, Value::Null).serialize(out)
    }
}

impl Outlook<'_> {
    /// Each step, after the fields that say which it is.
    fn steps(&self) -> impl Iterator<Item = (Value, &ForecastStep)> {
        let Forecast { sequence, after, steps, scenario, .. } = self.forecast;
        steps.iter().chain(scenario).enumerate().map(move |(index, step)| {
            let mut origin = json!({"sequence": sequence, "after": after});
            if !scenario.is_empty() {
                origin["scenario"] = (index >= steps.len()).into();
            }
            (origin, step)
        })
    }

    /// A record for each symbol or count at each step, with its probability.
    fn distribution(&self) -> impl Iterator<Item = Value> {
        self.steps().flat_map(|(origin, step)| {
            let responses = step.responses.iter().map(|(name, own)| (json!({"response": name}), own));
            let responses = responses.chain(step.responses.is_empty().then_some((Value::Null, step)));
            let origin = widened(origin, &json!({"horizon": step.horizon, "time": step.time}), Value::Null);
            Vec::from_iter(responses.flat_map(|(response, own)| {
                let (origin, errors) = (widened(origin.clone(), &response, Value::Null), own.mc_error.as_deref());
                own.probabilities.iter().enumerate().map(move |(at, (value, probability))| {
                    widened(origin.clone(), &json!({"value": value, "probability": probability, "mc_error": errors.map(|errors| errors.probabilities[at].1)}), Value::Null)
                })
            }))
        })
    }
}

/// A step without the probability of each count, which would take a column each.
fn without_counts(step: &ForecastStep) -> ForecastStep {
    ForecastStep {
        probabilities: step.symbols().into(),
        responses: step
            .responses
            .iter()
            .map(|(name, own)| (name.clone(), without_counts(own)))
            .collect(),
        mc_error: step.mc_error.as_deref().map(|errors| without_counts(errors).into()),
        ..step.clone()
    }
}

impl Report for Outlook<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.steps().map(|(origin, step)| {
            let mut record = widened(origin, &without_counts(step), about(self.fit));
            name_states(
                &mut record,
                &["/states", "/mc_error/states"],
                self.forecast.state_names.as_ref(),
            );
            record
        })
    }

    fn table(&self, name: &str) -> Option<Vec<Value>> {
        (name == "distribution").then(|| self.distribution().collect())
    }

    fn notes(&self) -> Vec<String> {
        self.forecast.notes.clone()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        match Kind::among(kind, Kind::OF_FORECAST)? {
            Some(Kind::Distribution) => {
                plot::forecast_distribution(self.fit, self.forecast, self.new)
            }
            _ => plot::forecast(self.fit, self.forecast),
        }
    }
}
