//! Hidden states and forecasts.

use super::{Table, ends, notes, number, say};
use crate::fit::DecodedStep;
use crate::inference::{Forecast, ForecastStep};
use std::fmt::{Display, Formatter, Result};

/// A table of decoded steps, with what its columns mean.
pub fn decoded<'a>(
    steps: impl Iterator<Item = DecodedStep<'a>>,
    names: &[String],
    is_mode: bool,
) -> String {
    let by_state = |name: &'static str| names.iter().map(move |state| format!("{name}[{state}]"));
    let headings = ["sequence", "time", "observed", "state"]
        .map(String::from)
        .into_iter()
        .chain(by_state("smoothed"));
    let (mut table, mut errors) = (Table::new(3, headings.chain(by_state("filtered"))), [None; 2]);
    for step in steps {
        let labels = [
            step.sequence,
            step.time.to_string(),
            Vec::from_iter(
                [step.observed]
                    .into_iter()
                    .chain(step.responses.into_iter().map(|(_, label)| label))
                    .map(|label| label.unwrap_or("NA".into())),
            )
            .join(", "),
            step.state.map_or("-".into(), |state| names[state].clone()),
        ];
        table.push(
            labels.into_iter().chain(
                [step.probabilities, step.filtered]
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|p| format!("{p:.4}")),
            ),
        );
        for (most, errors) in errors.iter_mut().zip([step.mc_error, step.filtered_mc_error]) {
            *most = errors.into_iter().flatten().copied().chain(*most).reduce(f64::max);
        }
    }
    let meaning = match is_mode {
        true => {
            "state is the likeliest whole path (Viterbi). smoothed is each state's probability given all the data, and filtered given the data so far."
        }
        false => {
            "smoothed is each state's probability given all the data, with the parameters integrated out. filtered is that given the steps so far, with the parameters from all the data. state is the allowed path with the most expected correct states."
        }
    };
    let errors = errors.into_iter().zip(["smoothed", "filtered"]).filter_map(|(error, kind)| {
        Some(format!(" The largest Monte Carlo error of {kind} is {}.", number(error?)))
    });
    format!("{table}\n{}\n", super::paragraph(&(meaning.to_owned() + &String::from_iter(errors))))
}

impl Display for Forecast {
    fn fmt(&self, f: &mut Formatter) -> Result {
        forecast_tables(f, &self.steps, self)?;
        if !self.scenario.is_empty() {
            writeln!(f, "\nWith the hidden states held on the scenario:\n")?;
            forecast_tables(f, &self.scenario, self)?;
        }
        notes(f, &self.notes)
    }
}

/// The steps ahead of each response.
fn forecast_tables(f: &mut Formatter, steps: &[ForecastStep], forecast: &Forecast) -> Result {
    let Some(first) = steps.first().filter(|first| !first.responses.is_empty()) else {
        return forecast_table(f, &Vec::from_iter(steps), forecast);
    };
    for (index, (name, _)) in first.responses.iter().enumerate() {
        writeln!(
            f,
            "{}{}",
            if index > 0 { "\n" } else { "" },
            super::paragraph(&format!("{name}:"))
        )?;
        forecast_table(
            f,
            &Vec::from_iter(steps.iter().map(|step| &step.responses[index].1)),
            forecast,
        )?;
    }
    Ok(())
}

/// The steps ahead of one response.
fn forecast_table(f: &mut Formatter, steps: &[&ForecastStep], forecast: &Forecast) -> Result {
    let Some(first) = steps.first() else { return Ok(()) };
    let numeric = ["mean".into(), "median".into()]
        .into_iter()
        .chain(ends(forecast.level))
        .filter(|_| first.mean.is_some());
    let symbols = first.symbols().iter().map(|(symbol, _)| format!("P({symbol})"));
    let tails = first.at_least.iter().map(|(value, _)| format!("P(>={value})"));
    let states = (0..first.states.len()).map(|state| {
        forecast.state_names.as_ref().map_or(format!("state {state}"), |names| names[state].clone())
    });
    let labels = &["ahead", "time"][..1 + usize::from(first.time.is_some())];
    let mut table = Table::new(
        labels.len(),
        labels
            .iter()
            .map(ToString::to_string)
            .chain(numeric)
            .chain(symbols)
            .chain(tails)
            .chain(states)
            .chain(["MC error".into()]),
    );
    let main = |step: &ForecastStep| {
        step.mean
            .into_iter()
            .chain(step.symbols().iter().map(|(_, p)| *p))
            .reduce(f64::max)
            .unwrap_or(0.0)
    };
    for step in steps {
        let quantile = |value: f64| {
            if value.fract() == 0.0 && value < 1e15 { value.to_string() } else { number(value) }
        };
        let numeric = step.mean.map(number).into_iter().chain(
            step.quantiles.into_iter().flat_map(|q| [q.median, q.lower, q.upper]).map(quantile),
        );
        let shares = step
            .symbols()
            .iter()
            .chain(&step.at_least)
            .map(|(_, p)| p)
            .chain(&step.states)
            .map(|p| format!("{p:.4}"));
        let error = step.mc_error.as_deref().map_or("exact".into(), |error| number(main(error)));
        table.push(
            [step.horizon.to_string()]
                .into_iter()
                .chain(step.time.as_ref().map(ToString::to_string))
                .chain(numeric)
                .chain(shares)
                .chain([error]),
        );
    }
    write!(f, "{table}")?;
    if first.mean.is_some() && !first.probabilities.is_empty() {
        writeln!(f, "\nThe data of the result have the probability of each count.")?;
    }
    if steps.iter().any(|step| step.mc_error.is_some()) {
        writeln!(f)?;
        say(
            f,
            &format!(
                "MC error is that of the {}; the data of the result have every number's.",
                if first.mean.is_some() { "mean" } else { "least certain symbol" }
            ),
        )?;
    }
    Ok(())
}
