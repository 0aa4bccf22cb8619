//! The options that describe a model.

use super::choice::{choice, word};
use clap::Args;
use clap::builder::TypedValueParser;
use exact_hmm::{Covariance, EmissionPrior, FamilyName, Order, Spec, Start};

#[derive(Args, Clone)]
pub struct ModelArgs {
    /// The emission family, for all columns or once for each (default: categorical, for text or at most two
    /// distinct values)
    #[arg(long, ignore_case = true, value_parser = families())]
    pub family: Vec<FamilyName>,
    /// A name for each state, in the order of their numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub state_names: Option<Vec<String>>,
    /// The covariance of a multivariate normal state (default: full)
    #[arg(long, ignore_case = true, value_parser = covariances())]
    pub covariance_type: Option<Covariance>,
    /// Give gamma and Poisson emissions a further mass at zero
    #[arg(long)]
    pub zero_inflated: bool,
    /// Emission parameters that have one value for all states, such as sd
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub tie: Vec<String>,
    /// Mixture transitions wherever a memory exceeds 1: one matrix, and a weight for each lag; select tries both kinds
    #[arg(long)]
    pub mtd: bool,
    /// All sequences follow one hidden path, aligned by --time, or else by position
    #[arg(long)]
    pub shared_path: bool,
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
    /// The normal prior of the logarithm of a negative binomial or gamma mean (default: scaled to the data)
    #[arg(long, value_name = "MEAN,SD", value_parser = numbers::<2>, allow_hyphen_values = true)]
    pub prior_mean: Option<[f64; 2]>,
    /// The prior sd of a slope on a standardised covariate (default: 2.5)
    #[arg(long, value_name = "SD", allow_negative_numbers = true)]
    pub prior_slope: Option<f64>,
    /// A start for each level of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub start_by: Vec<String>,
    /// Transitions for each level of these columns, at the step that they lead into
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub transition_by: Vec<String>,
    /// Emissions for each level of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub emission_by: Vec<String>,
    /// Regress the start on these numeric columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub start_on: Vec<String>,
    /// Regress the transitions on these numeric columns, at the step that they lead into
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub transition_on: Vec<String>,
    /// Regress the emissions on these numeric columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub emission_on: Vec<String>,
}

impl From<ModelArgs> for Spec {
    fn from(args: ModelArgs) -> Self {
        let is_for_each = args.family.len() > 1;
        let response = |&family| Self { family: Some(family), ..Self::default() };
        Self {
            family: args.family.first().copied().filter(|_| !is_for_each),
            responses: args.family.iter().filter(|_| is_for_each).map(response).collect(),
            covariance_type: args.covariance_type,
            zero_inflated: args.zero_inflated.then_some(true),
            tie: args.tie,
            state_names: args.state_names,
            shared_path: args.shared_path.then_some(true),
            mtd: args.mtd.then_some(true),
            prior_mean: args.prior_mean,
            prior_slope: args.prior_slope,
            start_by: args.start_by,
            transition_by: args.transition_by,
            emission_by: args.emission_by,
            start_on: args.start_on,
            transition_on: args.transition_on,
            emission_on: args.emission_on,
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
            word("negative-binomial", "Overdispersed counts; maximum likelihood by default"),
        ),
        (FamilyName::Gamma, word("gamma", "Positive measurements; maximum likelihood by default")),
        (
            FamilyName::MultivariateNormal,
            word("multivariate-normal", "Correlated measurements in several columns"),
        ),
        (
            FamilyName::Multinomial,
            word("multinomial", "A total that is shared out among several columns"),
        ),
    ])
}

fn covariances() -> impl TypedValueParser<Value = Covariance> {
    choice([
        (Covariance::Full, word("full", "Standard deviations and correlations for each state")),
        (Covariance::Diagonal, word("diagonal", "No correlations").alias("diag")),
        (
            Covariance::Spherical,
            word("spherical", "No correlations, and one standard deviation for all columns"),
        ),
        (Covariance::Tied, word("tied", "One full matrix for all states")),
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
                "The stationary distribution of the transitions; maximum likelihood by default",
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
