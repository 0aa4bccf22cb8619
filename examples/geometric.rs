//! A conjugate family of your own: the number of failures before a success.
//!
//! Counting, fractions, intervals, decoding, forecasts, the sampler and Baum-Welch all follow from
//! these five methods.

use exact_hmm::{Block, Data, Family, Fit, Model, Observation, Options, Random, Result, Spec};
use rand_distr::Distribution;

/// Waiting times, with a uniform prior on the probability of success.
#[derive(Debug)]
pub struct Geometric;

impl Family for Geometric {
    fn name(&self) -> &str {
        "geometric"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::beta("success", 1.0, 1.0)]
    }

    /// The probability of `y` is `p (1 - p)^y`: one success and `y` failures.
    fn statistic(&self, observation: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(0, 1.0);
        add(1, observation.value);
    }

    fn draw(&self, parameters: &[f64], _: Observation, random: &mut Random) -> f64 {
        rand_distr::Geometric::new(parameters[0]).expect("a probability").sample(random) as f64
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        let [success, failure] = [parameters[0], parameters[1]];
        (failure / success, failure / (success * success))
    }
}

fn fit(waits: &[u8], states: usize) -> Result<Fit> {
    let model = Model::with_family(&Spec { states: Some(states), ..Spec::default() }, Geometric)?;
    Fit::new(
        &model,
        &Data::from_values(waits.to_vec()),
        &Options { rational: true, ..Options::default() },
    )
}

fn main() -> Result<()> {
    println!("{}", fit(&[0, 1, 0, 0, 2, 0, 9, 14, 6, 11, 0, 1], 2)?.summary()?);
    Ok(())
}

#[test]
fn the_evidence_is_the_beta_integral() {
    let evidence =
        |waits, states| fit(waits, states).unwrap().fractions().unwrap().evidence.to_string();
    // B(3, 4) for one state.
    assert_eq!(evidence(&[1, 2], 1), "1/60");
    // The two steps share a state or do not, each with probability 1/2: (1/60 + 1/6 × 1/12) / 2.
    assert_eq!(evidence(&[1, 2], 2), "11/720");
    let fit = fit(&[0, 0, 0, 9, 14], 2).unwrap();
    assert_eq!(fit.decode().unwrap().path, [1, 1, 1, 0, 0]);
    assert!(fit.forecast(2, &[]).unwrap().steps[1].quantiles.is_some());
}
