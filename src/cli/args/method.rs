//! The options that say how to fit.

use super::choice::{choice, word};
use clap::Args;
use clap::builder::TypedValueParser;
use exact_hmm::{Method, Request, Winner};

#[derive(Args)]
pub struct MethodArgs {
    /// The way to estimate (default: auto)
    #[arg(long, ignore_case = true, value_parser = methods())]
    pub method: Option<Method>,
    /// With fit: give true fractions too; implies --method exact
    #[arg(long)]
    pub rational: bool,
    /// The probability within each central interval (default: 0.95)
    #[arg(long, value_name = "P")]
    pub level: Option<f64>,
    /// The seed of everything random (default: 1)
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The number of threads (default: all cores); it changes no result
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The most memory beyond the data, such as 500MB (default: 2GiB)
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_size::parse_size(text))]
    pub max_memory: Option<u64>,
    /// The predicted work above which auto samples (select does so sooner); a sampler may take twice it (default: 30)
    #[arg(long, value_name = "SECONDS")]
    pub max_seconds: Option<f64>,
    /// Maximum likelihood: the number of starts (default: 48, or 10 on random models)
    #[arg(long, value_name = "N", alias = "restarts")]
    pub starts: Option<usize>,
    /// Maximum likelihood: which optimum to report (default: likelihood, or basin on random models)
    #[arg(long, value_parser = winners())]
    pub winner: Option<Winner>,
    /// Maximum likelihood: the most iterations from one start (default: 10000)
    #[arg(long, value_name = "N")]
    pub max_iterations: Option<usize>,
    /// Maximum likelihood: the gain in log-likelihood at which to stop (default: 1e-8)
    #[arg(long, value_name = "GAIN")]
    pub tolerance: Option<f64>,
    /// Baum-Welch: the least transition or emission probability (default: 0)
    #[arg(long, value_name = "P")]
    pub floor: Option<f64>,
    /// Maximum likelihood: the least sd of a state (default: half the rounding step of the data)
    #[arg(long, value_name = "SD")]
    pub min_sd: Option<f64>,
    /// Maximum likelihood: intervals from so many parametric bootstrap replicates
    #[arg(long, value_name = "N")]
    pub bootstrap: Option<usize>,
}

impl From<&MethodArgs> for Request {
    fn from(args: &MethodArgs) -> Self {
        Self {
            method: args.method.unwrap_or_default(),
            rational: args.rational,
            level: args.level,
            seed: args.seed,
            max_memory: args.max_memory,
            max_seconds: args.max_seconds,
            starts: args.starts,
            winner: args.winner,
            max_iterations: args.max_iterations,
            tolerance: args.tolerance,
            floor: args.floor,
            min_sd: args.min_sd,
            bootstrap: args.bootstrap,
            ..Self::default()
        }
    }
}

fn methods() -> impl TypedValueParser<Value = Method> {
    choice([
        (
            Method::Auto,
            word(
                "auto",
                "Exact, or quadrature where that is three times quicker, and sampled past the budget; the mode if only options of maximum likelihood are given, and for the negative binomial, gamma and a stationary start",
            ),
        ),
        (Method::Exact, word("exact", "The exact posterior, however long it takes")),
        (
            Method::Quadrature,
            word("quadrature", "The posterior of two states by a Gauss rule, to nine digits"),
        ),
        (Method::Sample, word("sample", "The posterior by Markov chain Monte Carlo")),
        (
            Method::BaumWelch,
            word("baum-welch", "Maximum likelihood by expectation and maximisation"),
        ),
        (Method::Direct, word("direct", "Maximum likelihood by a quasi-Newton optimiser")),
    ])
}

fn winners() -> impl TypedValueParser<Value = Winner> {
    choice([
        (Winner::Likelihood, word("likelihood", "The one with the highest likelihood")),
        (Winner::Basin, word("basin", "The one that the most starts reach")),
    ])
}
