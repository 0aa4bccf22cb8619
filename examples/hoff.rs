//! Hoff's simulation studies of Baum-Welch and Viterbi, with the posterior mean alongside.
//!
//!     cargo run --release --example hoff -- 7.1.1|7.1.2|7.1.3|7.3.1|7.3.2|edge [REPLICATES]
//!
//! All but the first also give the Viterbi accuracies of his sections 7.2 and 7.4. `edge` is not his: it has a
//! truth near 0 and 1, where the mean loses.

use exact_hmm::compare::{Design, Study, Truth};
use exact_hmm::{Budget, Data, Fit, Hmm, Method, Model, Options, Search, Spec, Winner};

const HMM: &str = include_str!("models/hoff_hmm.toml");
const DOUBLE_CHAIN: &str = include_str!("models/hoff_double_chain.toml");
const EDGE: &str = "[fixed]
start = [0.5, 0.5]
transition = [[0.95, 0.05], [0.05, 0.95]]
emission = [[0.995, 0.005], [0.005, 0.995]]";

/// Table 7.1.1: one sequence of each length, and 1,000 random starts on it.
fn starting_values() -> exact_hmm::Result<()> {
    const STARTS: usize = 1000;
    const SHOWN: [&str; 4] =
        ["transition[0,0]", "transition[1,0]", "emission[0,a]", "emission[1,a]"];
    println!("| steps | starts that reach the maximum | mode | mean |\n|---|---|---|---|");
    for length in [5500, 1000, 500, 250, 150, 75] {
        let data = truth(HMM)?.simulate(&[length], None, length as u64)?.data;
        let model = Model::new(&Spec::default(), &data)?;
        // By basin, every start is random and runs to its end.
        let search = Search { starts: STARTS, winner: Winner::Basin, ..Search::default() };
        let scattered = Fit::maximum(&model, &data, &Options { search, ..Options::default() })?;
        let best = scattered.summary()?.optima[0];
        let [mode, mean] = [Method::BaumWelch, Method::Auto]
            .map(|method| Fit::new(&model, &data, &Options::using(method)));
        let (mode, mean) = (mode?, mean?);
        assert!(
            (mode.summary()?.log_likelihood.unwrap_or_default() - best.log_likelihood).abs() < 1e-3
        );
        let [mode, mean] = [mode, mean].map(|fit| {
            SHOWN.map(|name| format!("{:.2}", fit.estimate(name).unwrap_or(f64::NAN))).join(", ")
        });
        println!("| {length} | {} | {mode} | {mean} |", best.starts);
    }
    Ok(())
}

fn truth(description: &str) -> exact_hmm::Result<Hmm> {
    Hmm::fixed(&Model::new(&Spec::from_toml(description)?, &Data::default())?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    // The double chain's posterior is sampled briefly, since its Monte Carlo error is small beside the errors studied.
    let (model, length, method, seconds) = match args.next().as_deref() {
        Some("7.1.1") => return Ok(starting_values()?),
        Some("7.1.2") | None => (HMM, 250, Method::Exact, 30.0),
        Some("7.1.3") => (HMM, 1000, Method::Auto, 30.0),
        Some("7.3.1") => (DOUBLE_CHAIN, 1000, Method::Sample, 0.25),
        Some("7.3.2") => (DOUBLE_CHAIN, 2500, Method::Sample, 0.25),
        Some("edge") => (EDGE, 250, Method::Exact, 30.0),
        Some(other) => return Err(format!("unknown study {other}").into()),
    };
    let replicates = 0..args.next().map_or(Ok(500), |replicates| replicates.parse())?;
    let design = Design {
        truth: Truth::Fixed(truth(model)?),
        lengths: vec![length],
        replicates,
        ..Design::default()
    };
    let search = Search { starts: 150, tolerance: 1e-6, ..Search::default() };
    let budget = Budget { seconds, ..Budget::default() };
    println!("{}", Study::run(&design, &Options { method, search, budget, ..Options::default() })?);
    Ok(())
}
