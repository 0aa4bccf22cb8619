//! Long series of measurements, and their forecasts.

mod common;

use common::*;
use exact_hmm::{Data, Fit, Method, Options, Quantiles};
use std::f64::consts::{SQRT_2, TAU};

const TWO_LEVELS: &str = "family = 'normal'\n[fixed]\nstart = [0.5, 0.5]\ntransition = [[0.9, 0.1], [0.2, 0.8]]\nmean = [0, 3]\nsd = [1, 2]";

/// The forward algorithm for [`TWO_LEVELS`], rescaled at each step.
fn ln_likelihood(values: &[f64]) -> f64 {
    let (mut predicted, mut sum) = ([0.5, 0.5], 0.0);
    for &value in values {
        let density = |mean: f64, sd: f64| {
            if value.is_nan() {
                1.0
            } else {
                (-0.5 * ((value - mean) / sd).powi(2)).exp() / (sd * TAU.sqrt())
            }
        };
        let [low, high] = [predicted[0] * density(0.0, 1.0), predicted[1] * density(3.0, 2.0)];
        sum += (low + high).ln();
        predicted = [0.9 * low + 0.2 * high, 0.1 * low + 0.8 * high].map(|p| p / (low + high));
    }
    sum
}

#[test]
fn gaps_repeats_and_errors_are_found_among_thousands_of_distinct_values() {
    let hmm = hmm(TWO_LEVELS);
    let mut values = hmm.simulate(&[6000], None, 1).unwrap().data.sequences.remove(0).values;
    for (step, value) in
        [(7, 2.0), (9, NA), (4000, NA), (4001, NA), (4002, 2.0), (5000, 2.0), (5999, NA)]
    {
        values[step] = value;
    }
    assert_close(
        hmm.log_likelihood(&Data::from_values(values.clone())).unwrap(),
        ln_likelihood(&values),
        1e-12,
    );

    values[5500] = 1e40;
    let refusal = hmm.log_likelihood(&Data::from_values(values)).unwrap_err().to_string();
    assert!(refusal.contains("step 5500") && refusal.contains("1e40"), "{refusal}");
}

#[test]
fn the_errors_of_forecast_quantiles_are_those_around_students_t() {
    // These make the next value 1 + √(2 × 1.25) × t on 6 degrees of freedom, whose 97.5% point is 2.446912.
    let data = Data::from_values([-1.0, 1.0, 3.0]);
    let model = model("family = 'normal'\nstates = 1\nprior-normal = [1, 1, 1.5, 2]", &data);
    let upper = 1.0 + 2.446_912 * 2.5f64.sqrt();
    let z = |seed: u64| {
        let fit =
            Fit::new(&model, &data, &Options { seed, ..Options::using(Method::Sample) }).unwrap();
        let steps = fit.forecast(4, &[]).unwrap().steps;
        // With one state every step is alike, whether its quantiles are sought afresh or from the last.
        assert_close(steps[3].quantiles.unwrap().upper, steps[0].quantiles.unwrap().upper, 1e-9);
        (steps[3].quantiles.unwrap().upper - upper)
            / steps[3].mc_error.as_ref().unwrap().quantiles.unwrap().upper
    };
    // The mean square of 30 standard normal numbers is outside this range about one time in 700.
    let mean_square = (0..30).map(|seed| z(seed).powi(2)).sum::<f64>() / 30.0;
    assert!((0.38..2.05).contains(&mean_square), "{mean_square}");
}

#[test]
fn quantiles_ahead_lie_within_states_that_are_narrow_for_their_distance() {
    let narrow = "family = 'normal'\n[fixed]\nstart = [0.5, 0.5]\nmean = [0, 1e6]\nsd = [1, 1]";
    let data = Data::from_values([0.3, -1.0, 1e6, 1e6 + 1.0, 0.5, 1e6]);
    let step = fit(narrow, &data, Method::Sample).forecast(2, &[]).unwrap().steps.remove(1);
    // The distribution is a mixture of two known normal ones, with the forecast's own weights.
    let Quantiles { lower, upper, .. } = step.quantiles.unwrap();
    let beyond = |z: f64| 0.5 * libm::erfc(z / SQRT_2);
    assert_close(step.states[0] * beyond(-lower), 0.025, 1e-9);
    assert_close(step.states[1] * beyond(upper - 1e6), 0.025, 1e-9);
}
