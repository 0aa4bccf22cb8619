//! The options that describe a model.

use super::choice::{choice, word};
use clap::Args;
use clap::builder::TypedValueParser;
use exact_hmm::{EmissionPrior, FamilyName, Order, Spec, Start};

#[derive(Args, Clone)]
pub struct ModelArgs {
    /// The emission family (default: categorical, for text or at most two distinct values)
    #[arg(long, ignore_case = true, value_parser = families())]
    pub family: Option<FamilyName>,
    /// The alphabet, in order (default: the values seen, sorted)
    #[arg(long, value_delimiter = ',', value_name = "A,B,C", allow_hyphen_values = true)]
    pub symbols: Option<Vec<String>>,
    /// Condition on so many first symbols of each sequence (default: the memory)
    #[arg(long, value_name = "STEPS")]
    pub condition_on: Option<usize>,
    /// The distribution of the first state (default: estimated)
    #[arg(long, ignore_case = true, value_parser = starts())]
    pub start: Option<Start>,
    /// What labels the states: matched, emission, emission:SYMBOL, emission:PREVIOUS,SYMBOL, sd,
    /// persistence or none (default: emission for one emission parameter a state, matched for more,
    /// and none where the model or the data tell the states apart)
    #[arg(long)]
    pub order: Option<Order>,
    /// The Dirichlet weight on the diagonal of the transitions (default: 1)
    #[arg(long, value_name = "A", allow_negative_numbers = true)]
    pub prior_stay: Option<f64>,
    /// The Dirichlet weight off the diagonal (default: 1)
    #[arg(long, value_name = "B", allow_negative_numbers = true)]
    pub prior_switch: Option<f64>,
    /// The Dirichlet weight of emission probabilities, or Beta(A, B) for a success or the last of
    /// two symbols (default: 1, or scaled to rare binomial proportions)
    #[arg(long, value_name = "A[,B]", value_parser = emission_prior, allow_hyphen_values = true)]
    pub prior_emission: Option<EmissionPrior>,
    /// The Gamma prior of Poisson rates (default: shape 1, with the highest rate in the data as its mean)
    #[arg(long, value_name = "SHAPE,RATE", value_parser = numbers::<2>, allow_hyphen_values = true)]
    pub prior_rate: Option<[f64; 2]>,
    /// The prior of normal emissions: the centre and spread of the means, and the range of a
    /// log-uniform standard deviation (default: scaled to the data)
    #[arg(long, value_name = "CENTRE,SPREAD,LEAST,MOST", value_parser = numbers::<4>, allow_hyphen_values = true)]
    pub prior_range: Option<[f64; 4]>,
    /// A normal-inverse-gamma prior of normal emissions, in place of that
    #[arg(long, value_name = "MEAN,WEIGHT,SHAPE,SCALE", value_parser = numbers::<4>, allow_hyphen_values = true)]
    pub prior_normal: Option<[f64; 4]>,
}

impl From<ModelArgs> for Spec {
    fn from(args: ModelArgs) -> Self {
        Self {
            family: args.family,
            symbols: args.symbols,
            condition_on: args.condition_on,
            start: args.start,
            order: args.order,
            prior_stay: args.prior_stay,
            prior_switch: args.prior_switch,
            prior_emission: args.prior_emission,
            prior_rate: args.prior_rate,
            prior_range: args.prior_range,
            prior_normal: args.prior_normal,
            ..Self::default()
        }
    }
}

fn families() -> impl TypedValueParser<Value = FamilyName> {
    choice([
        (FamilyName::Categorical, word("categorical", "Symbols from an alphabet")),
        (FamilyName::Poisson, word("poisson", "Counts, with an optional exposure")),
        (FamilyName::Binomial, word("binomial", "Successes in a number of trials")),
        (FamilyName::Normal, word("normal", "Measurements; sampled or by maximum likelihood")),
        (
            FamilyName::NegativeBinomial,
            word("negative-binomial", "Overdispersed counts; maximum likelihood only"),
        ),
        (FamilyName::Gamma, word("gamma", "Positive measurements; maximum likelihood only")),
    ])
}

fn starts() -> impl TypedValueParser<Value = Start> {
    choice([
        (Start::Estimated, word("estimated", "A parameter, with a uniform prior")),
        (Start::Uniform, word("uniform", "Equal probabilities")),
        (
            Start::Stationary,
            word(
                "stationary",
                "The stationary distribution of the transitions; maximum likelihood only",
            ),
        ),
    ])
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    let numbers = numbers.ok().and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or(format!("expected {N} numbers with commas between"))
}

fn emission_prior(text: &str) -> Result<EmissionPrior, &'static str> {
    let symmetric = numbers(text).map(|[weight]| EmissionPrior::Symmetric(weight));
    symmetric
        .or(numbers(text).map(EmissionPrior::Beta))
        .or(Err("expected one number, or two with a comma between"))
}
