//! The commands and their options.

mod choice;
mod method;
mod model;
mod output;
mod reading;

use choice::{choice, word};
use clap::builder::TypedValueParser;
use clap::{Args, Parser, Subcommand};
use exact_hmm::compare::{Design, HoldOut, SampleSize};
use method::MethodArgs;
use model::ModelArgs;
pub use output::OutputArgs;
use reading::ReadArgs;
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "exact-hmm", version, max_term_width = 100)]
#[command(about = "Exact Bayesian estimates for hidden Markov models on short sequences")]
#[command(after_help = "Examples:
  exact-hmm fit geyser.csv --column long
  exact-hmm decode earthquakes.csv --column count --family poisson --time year
  echo 0110100111 | exact-hmm fit - --rational")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Estimates, uncertainty and evidence for one model
    #[command(after_help = "Examples:
  exact-hmm fit geyser.csv --column long --plot fit.svg
  exact-hmm fit earthquakes.csv --column count --family poisson --states 3
  exact-hmm fit panel.csv --column symptoms --id patient --time visit --save fit.json")]
    Fit(FitArgs),
    /// The posterior mean beside the mode; without a file, a simulation study of the two
    #[command(after_help = "Examples:
  exact-hmm compare geyser.csv --column long
  exact-hmm compare --models 200 --length 100 --plot study.svg
  exact-hmm compare --model truth.toml --length 50,100,250 --replicates 500")]
    Compare(CompareArgs),
    /// The number of hidden paths for each sufficient statistic
    #[command(after_help = "Example:\n  echo 0110 | exact-hmm count -")]
    Count(Job),
    /// Hidden-state probabilities and a best path
    #[command(after_help = "Examples:
  exact-hmm decode geyser.csv --column long --plot states.svg
  exact-hmm decode new.csv --column long --load fit.json")]
    Decode(DecodeArgs),
    /// Future states and observations
    #[command(
        after_help = "Example:\n  exact-hmm forecast coal.csv --column count --family poisson --steps 10"
    )]
    Forecast(ForecastArgs),
    /// Candidate models ranked by evidence, with AIC and BIC
    #[command(
        after_help = "Example:\n  exact-hmm select geyser.csv --column long --states 1-3 --memory 0-2"
    )]
    Select(SelectArgs),
    /// Predictive checks, pseudo-residuals and hold-out scores
    #[command(
        after_help = "Example:\n  exact-hmm check earthquakes.csv --column count --family poisson --plot check.svg"
    )]
    Check(CheckArgs),
    /// The log probability of new sequences under a kept fit
    #[command(after_help = "Example:\n  exact-hmm score new.csv --column long --load fit.json")]
    Score(Job),
    /// The posterior after each line of standard input
    #[command(
        after_help = "A line is an observation, NA, or a count with its trials or exposure after a comma.

Example:
  tail -f log.txt | exact-hmm stream --symbols ok,fail --save fit.json"
    )]
    Stream(Shared),
    /// Sequences from a model file, a kept fit or the prior, as CSV
    #[command(after_help = "Examples:
  exact-hmm simulate --model truth.toml --length 100
  exact-hmm simulate --load fit.json --length 50 --sequences 10")]
    Simulate(SimulateArgs),
    /// A completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Data, and what to do with it.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Job {
    /// The data: CSV, TSV, xlsx, FASTA or bare text; - for standard input
    pub file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Reading")]
    pub read: ReadArgs,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Shared {
    /// The number of hidden states (default: 2); for select, a list or range (default: 1-3)
    #[arg(long, value_name = "K", value_parser = numbers, help_heading = "Model")]
    pub states: Option<Numbers>,
    /// How many earlier symbols an emission depends on (default: 0); for select, a list or range
    /// (default: 0-1)
    #[arg(long, value_name = "F", value_parser = numbers, help_heading = "Model")]
    pub memory: Option<Numbers>,
    /// How many earlier states the next state depends on (default: 1); for select, a list or range
    #[arg(long, value_name = "G", value_parser = numbers, help_heading = "Model")]
    pub state_memory: Option<Numbers>,
    /// A TOML model, with priors by state, fixed values and structural zeros
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub model: Option<PathBuf>,
    /// A kept fit: its model and method, and its data unless there is a file
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub load: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Model")]
    pub spec: ModelArgs,
    #[command(flatten, next_help_heading = "Method")]
    pub method: MethodArgs,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct FitArgs {
    /// Fit every sequence by itself, into one table
    #[arg(long, group = "view", conflicts_with_all = ["save", "plot"])]
    pub each: bool,
    /// Print so many posterior draws as CSV, with the quantities derived from them
    #[arg(long, value_name = "N", group = "view")]
    pub draws: Option<usize>,
    /// Print medians and intervals of stationary shares, spell lengths and differences
    #[arg(long, group = "view")]
    pub derived: bool,
    /// Print the covariance matrix
    #[arg(long, group = "view")]
    pub covariance: bool,
    /// Print each parameter's density and distribution function at so many points
    #[arg(long, value_name = "POINTS", group = "view", value_parser = clap::value_parser!(u16).range(2..))]
    pub density: Option<u16>,
    /// Print the estimates and the evidence with the prior weights multiplied by these (default: 0.5,2)
    #[arg(long, value_name = "F,F", group = "view", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    pub sensitivity: Option<Vec<f64>>,
    /// Print what an exact fit would take, without doing it
    #[arg(long, group = "view", conflicts_with_all = ["save", "plot"])]
    pub cost: bool,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct CompareArgs {
    /// The number of random models, or of replicates of the true --model
    #[arg(long, value_name = "N", default_value_t = Design::REPLICATES, visible_alias = "replicates", conflicts_with_all = ["file", "load"])]
    pub models: usize,
    /// The lengths of the simulated sequences
    #[arg(long, default_values_t = [Design::LENGTH],
        value_name = "N,N",
        value_delimiter = ',',
        alias = "lengths",
        conflicts_with_all = ["file", "load"]
    )]
    pub length: Vec<usize>,
    /// The number of sequences in each replicate; with several, their averaged modes are compared too
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with_all = ["file", "load"])]
    pub sequences: usize,
    /// The number of the first replicate; any range gives the rows that it has in a longer run
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with_all = ["file", "load"])]
    pub first_replicate: usize,
    /// The trials or exposure at every simulated step
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "load"])]
    pub size: Option<f64>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct DecodeArgs {
    /// Print so many whole paths, drawn given the data, as CSV
    #[arg(long, value_name = "N", conflicts_with = "plot")]
    pub draws: Option<usize>,
    /// Show only this sequence; repeat it for several
    #[arg(long, value_name = "ID")]
    pub sequence: Vec<String>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct SelectArgs {
    /// Rank by BIC, with this as the size of the sample (default: by evidence if there is a prior)
    #[arg(long, value_name = "SIZE", ignore_case = true, value_parser = sample_sizes())]
    pub bic: Option<SampleSize>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct ForecastArgs {
    /// How many steps ahead (default: 1, or those of the scenario)
    #[arg(long, value_name = "H")]
    pub steps: Option<usize>,
    /// The trials or exposures ahead: one for all steps, or one each
    #[arg(long, value_name = "N,N", value_delimiter = ',', visible_aliases = ["future-trials", "future-exposure"])]
    pub size: Vec<f64>,
    /// The values of a covariate ahead: one for all steps, or one each (default: the one value that the sequence has)
    #[arg(long, value_name = "NAME=X,X", value_parser = covariate, allow_hyphen_values = true)]
    pub covariate: Vec<(String, Vec<String>)>,
    /// Also forecast with the hidden state held on this path: one state for all steps, or one each
    #[arg(long, value_name = "STATE,STATE", value_delimiter = ',')]
    pub scenario: Vec<String>,
    /// Also give the probability of each of these values or more
    #[arg(long, value_name = "X,X", value_delimiter = ',', allow_hyphen_values = true)]
    pub at_least: Vec<f64>,
    /// Print the probability of each count or symbol at each step, as CSV
    #[arg(long, conflicts_with_all = ["json", "draws"])]
    pub distribution: bool,
    /// Print so many future paths of states and observations, as CSV
    #[arg(long, value_name = "N", conflicts_with_all = ["plot", "at_least"])]
    pub draws: Option<usize>,
    /// The sequence to carry on (default: the last)
    #[arg(long, value_name = "ID")]
    pub sequence: Option<String>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct CheckArgs {
    /// The share of steps, and of sequences, that the scores hold out
    #[arg(long, value_name = "SHARE", default_value_t = HoldOut::default().0, alias = "holdout")]
    pub hold_out: f64,
    /// Print the predictive checks as CSV, in place of the residuals
    #[arg(long, conflicts_with = "json")]
    pub predictive: bool,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct SimulateArgs {
    /// The steps in each sequence
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub length: usize,
    /// The number of sequences; they share one draw of any parameters that are not fixed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    pub sequences: u32,
    /// Repeat it all so many times, each from its own draw of the parameters
    #[arg(long, value_name = "N")]
    pub replicates: Option<usize>,
    /// Keep the lengths, gaps, sizes and covariates of the kept fit's data
    #[arg(long, requires = "load", conflicts_with_all = ["length", "sequences", "size", "covariate"])]
    pub like_data: bool,
    /// The trials or exposure at every step
    #[arg(long, value_name = "N", visible_aliases = ["trials", "exposure"])]
    pub size: Option<f64>,
    /// The values of a covariate: one for all, one for each step, or one for each sequence
    #[arg(long, value_name = "NAME=X,X", value_parser = covariate, allow_hyphen_values = true)]
    pub covariate: Vec<(String, Vec<String>)>,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Clone)]
pub struct Numbers(pub Vec<usize>);

/// Reads `2`, `1,3`, `1-3` or `1..3`.
fn numbers(text: &str) -> Result<Numbers, &'static str> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').or(part.split_once("..")).unwrap_or((part, part));
        let [first, last] =
            [first, last].map(|end| end.trim().parse::<u16>().ok().map(usize::from));
        Some(first?..=last?).filter(|range| !range.is_empty())
    };
    let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
    Ok(Numbers(
        ranges
            .ok_or("expected a whole number, a list such as 1,2 or a range such as 1-3")?
            .into_iter()
            .flatten()
            .collect(),
    ))
}

fn covariate(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (name, values) =
        text.split_once('=').ok_or("expected a name and its values, as in dose=1,2,3")?;
    Ok((name.trim().into(), values.split(',').map(|value| value.trim().into()).collect()))
}

fn sample_sizes() -> impl TypedValueParser<Value = SampleSize> {
    choice([
        (SampleSize::Observations, word("observations", "The modelled observations")),
        (SampleSize::Sequences, word("sequences", "The sequences of a panel")),
    ])
}
