//! Hoff's simulation studies of Baum-Welch and Viterbi, with the posterior mean alongside.
//!
//!     cargo run --release --example hoff -- 7.1.2|7.1.3|7.3.1|edge [REPLICATES]
//!
//! Each also gives the Viterbi accuracies of his sections 7.2 and 7.4. `edge` is not his: it has a
//! truth near 0 and 1, where the mean loses.

use exact_hmm::compare::{Design, Study, Truth};
use exact_hmm::{Budget, Data, Hmm, Method, Model, Options, Search, Spec};

const HMM: &str = include_str!("models/hoff_hmm.toml");
const DOUBLE_CHAIN: &str = include_str!("models/hoff_double_chain.toml");
const EDGE: &str = "[fixed]
start = [0.5, 0.5]
transition = [[0.95, 0.05], [0.05, 0.95]]
emission = [[0.995, 0.005], [0.005, 0.995]]";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (model, length, method) = match args.next().as_deref() {
        Some("7.1.2") | None => (HMM, 250, Method::Exact),
        Some("7.1.3") => (HMM, 1000, Method::Sample),
        Some("7.3.1") => (DOUBLE_CHAIN, 1000, Method::Sample),
        Some("edge") => (EDGE, 250, Method::Exact),
        Some(other) => return Err(format!("unknown study {other}").into()),
    };
    let replicates = args.next().map_or(Ok(500), |replicates| replicates.parse())?;
    let truth = Hmm::fixed(&Model::new(&Spec::from_toml(model)?, &Data::default())?)?;
    let design = Design {
        truth: Truth::Fixed(truth),
        fitted: Spec::default(),
        lengths: vec![length],
        replicates: 0..replicates,
        sequences: 1,
        size: None,
    };
    let search = Search { starts: 150, tolerance: 1e-6, ..Search::default() };
    let budget = Budget { seconds: 5.0, ..Budget::default() };
    println!("{}", Study::run(&design, &Options { method, search, budget, ..Options::default() })?);
    Ok(())
}
