//! How often the default 95% interval of a well-separated state covers a fixed truth.
//!
//!     cargo run --release --example default_priors -- [DATA SETS]
//!
//! Each series is in a usual state, but for one spell in another. The priors are scaled to each
//! series, and the table gives the coverage of the second state's parameters.

use exact_hmm::{Data, Fit, Hmm, Method, Model, Options, Result, Sequence, Spec};
use rayon::prelude::*;

/// The length of the series, and of the spell.
const DESIGNS: [(usize, usize); 4] = [(20, 3), (100, 3), (500, 3), (100, 50)];

struct Scenario {
    family: &'static str,
    /// The trials or exposure at each step.
    size: Option<f64>,
    usual: &'static [f64],
    other: &'static [f64],
}

const fn scenario(
    family: &'static str,
    size: Option<f64>,
    usual: &'static [f64],
    other: &'static [f64],
) -> Scenario {
    Scenario { family, size, usual, other }
}

const SCENARIOS: [Scenario; 11] = [
    scenario("poisson", None, &[0.2], &[30.0]),
    scenario("poisson", None, &[1000.0], &[1500.0]),
    scenario("poisson", None, &[40.0], &[2.0]),
    scenario("poisson", Some(1e6), &[1e-6], &[2e-5]),
    scenario("binomial", Some(1000.0), &[0.0005], &[0.02]),
    scenario("binomial", Some(30.0), &[0.1], &[0.7]),
    scenario("binomial", Some(1000.0), &[0.999], &[0.97]),
    scenario("normal", None, &[0.0, 1.0], &[10.0, 1.0]),
    scenario("normal", None, &[0.0, 1.0], &[1000.0, 30.0]),
    scenario("normal", None, &[0.0, 10.0], &[100.0, 0.2]),
    scenario("normal", None, &[5e-6, 1e-8], &[5.2e-6, 2e-8]),
];

impl Scenario {
    fn simulate(&self, parameters: &[f64], length: usize, seed: u64) -> Result<Sequence> {
        let spec = Spec::from_toml(&format!("family = '{}'\nstates = 1", self.family))?;
        let hmm =
            Hmm::new(&Model::new(&spec, &Data::default())?, &[&[1.0, 1.0], parameters].concat())?;
        Ok(hmm.simulate(&[length], self.size, seed)?.data.sequences.remove(0))
    }

    /// Whether the interval of each parameter of the second state covers its truth.
    fn covers(&self, (length, spell): (usize, usize), seed: u64) -> Result<Vec<bool>> {
        let mut series = self.simulate(self.usual, length, 2 * seed)?;
        series.values[length / 3..][..spell]
            .copy_from_slice(&self.simulate(self.other, spell, 2 * seed + 1)?.values);
        let data = Data::from_sequences([series]);
        let model = Model::new(&Spec::from_toml(&format!("family = '{}'", self.family))?, &data)?;
        // Counting gives the same intervals, but takes longer at 500 steps.
        let fit = Fit::new(&model, &data, &Options::using(Method::Sample))?;
        let state = usize::from(self.other[0] > self.usual[0]);
        let rows =
            fit.summary()?.parameters[6..].chunks(self.other.len()).nth(state).unwrap_or_default();
        Ok(rows
            .iter()
            .zip(self.other)
            .map(|(row, &truth)| row.lower <= Some(truth) && Some(truth) <= row.upper)
            .collect())
    }

    /// The share of data sets that cover, for each parameter.
    fn coverage(&self, design: (usize, usize), sets: u64) -> Result<Vec<f64>> {
        let hits: Vec<Vec<bool>> = (0..sets)
            .into_par_iter()
            .map(|seed| self.covers(design, seed))
            .collect::<Result<_>>()?;
        let share = |at: usize| hits.iter().filter(|own| own[at]).count() as f64 / sets as f64;
        Ok((0..self.other.len()).map(share).collect())
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let sets = std::env::args().nth(1).map_or(Ok(400), |sets| sets.parse())?;
    let listed = |items: Vec<String>| items.join(", ");
    let designs = DESIGNS.map(|(length, spell)| format!("{spell} of {length}"));
    println!("| family | size | usual | other | {} |\n|{}", designs.join(" | "), "---|".repeat(8));
    for own in &SCENARIOS {
        let [usual, other] = [own.usual, own.other]
            .map(|values| listed(values.iter().map(|x| format!("{x:?}")).collect()));
        print!(
            "| {} | {} | {usual} | {other} |",
            own.family,
            own.size.map_or(String::new(), |size| size.to_string())
        );
        for design in DESIGNS {
            let shares = own.coverage(design, sets)?;
            print!(
                " {} |",
                listed(shares.iter().map(|share| format!("{:.0}", 100.0 * share)).collect())
            );
        }
        println!();
    }
    Ok(())
}

#[test]
fn a_state_seen_three_times_is_covered() {
    let shares: Vec<f64> =
        SCENARIOS.iter().flat_map(|own| own.coverage((20, 3), 16).unwrap()).collect();
    assert!(shares.iter().sum::<f64>() / shares.len() as f64 >= 0.9, "{shares:?}");
}
