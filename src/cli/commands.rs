//! The commands that are one call to the library.

use crate::args::{
    CheckArgs, CompareArgs, DecodeArgs, ForecastArgs, Job, SelectArgs, Shared, SimulateArgs,
};
use crate::output::{Outcome, fail, note, print_csv, print_json};
use crate::session::Uses;
use exact_hmm::compare::{Check, Choices, Comparison, Design, HoldOut, Selection, Truth};
use exact_hmm::plot::Kind;
use exact_hmm::report::{
    Lazily, Outlook, Paths, Report, Rows, Scores, Simulations, States, about, widened,
};
use exact_hmm::{Data, Fit, Hmm, Model, NewSteps, Request, text};
use serde_json::{Value, json};

pub fn compare(args: CompareArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses { plot: Some(&[]), ..Uses::NONE })?;
    if job.file.is_some() || shared.load.is_some() {
        let (model, data, options) = job.problem(Request::options)?;
        return shared.deliver(&Comparison::new(&model, &data, &options)?, None);
    }
    let truth = match shared.model {
        Some(_) => Truth::Fixed(Hmm::fixed(&Model::new(&shared.file_spec()?, &Data::default())?)?),
        None => Truth::Random,
    };
    let design = Design {
        truth,
        fitted: shared.typed_spec()?,
        lengths: args.length,
        sequences: args.sequences,
        replicates: args.first_replicate..args.first_replicate.saturating_add(args.models),
        size: args.size,
    };
    shared.deliver(&shared.request()?.study(&design)?, None)
}

pub fn decode(args: DecodeArgs) -> Outcome {
    let shared = &args.job.shared;
    args.job.begin(Uses::files(Kind::OF_DECODING))?;
    let (fit, earlier) = args.job.fit()?;
    let sequences = fit.data().places_of(&args.sequence, earlier)?;
    let Some(count) = args.draws else {
        return shared.deliver(&States::of_sequences(&fit, sequences)?, Some(&fit));
    };
    let paths = Paths::new(&fit, &sequences, count, shared.seed()?)?;
    deliver_draws(shared, &fit, || paths.rows())
}

/// Prints rows that were drawn from a fit, as JSON or else as CSV.
fn deliver_draws<I: Iterator<Item = Value>>(
    shared: &Shared,
    fit: &Fit,
    rows: impl Fn() -> I,
) -> Outcome {
    let notes = fit.caveats();
    notes.iter().for_each(|text| note(text));
    let printed = if shared.output.json {
        print_json(&Rows { about: about(fit), rows: Lazily(rows), notes: &notes })
    } else {
        print_csv(&mut rows().map(|row| widened(Value::Null, &row, about(fit))))
    };
    shared.finish(printed, Some(fit), |_| unreachable!("--draws takes no --plot"))
}

/// Prints another table of a result than its main one, as CSV.
fn deliver_table(shared: &Shared, report: &impl Report, fit: Option<&Fit>, name: &str) -> Outcome {
    report.notes().iter().for_each(|text| note(text));
    shared.finish(print_csv(&mut report.table(name).into_iter().flatten()), fit, |kind| {
        report.figure(kind)
    })
}

pub fn forecast(args: ForecastArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses::files(Kind::OF_FORECAST))?;
    if shared.load.is_some() && shared.method.seed.is_some() && args.draws.is_none() {
        return fail("a kept fit forecasts with its own seed");
    }
    let fit = match &args.sequence {
        None => job.fit()?.0,
        Some(id) if shared.load.is_some() => {
            let (fit, first) = job.fit()?;
            fit.ending_with(id, first)?
        }
        Some(id) => {
            let (model, data, options) = job.problem(Request::fit_options)?;
            Fit::new(&model, &data.ending_with(id, 0)?, &options)?
        }
    };
    let steps = args.steps.unwrap_or(args.scenario.len().max(1));
    let new = NewSteps {
        sizes: args.size,
        covariates: args.covariate.into_iter().collect(),
        scenario: args
            .scenario
            .iter()
            .map(|name| fit.model().spec().state(name))
            .collect::<Result<_, _>>()?,
        at_least: args.at_least,
    };
    if let Some(count) = args.draws {
        let replicates = &fit.future_paths(steps, &new, count, shared.seed()?)?;
        let paths = Simulations { model: fit.model(), replicates, numbered_by: Some("draw") };
        return deliver_draws(shared, &fit, || paths.rows());
    }
    let outlook = Outlook { fit: &fit, new: &new, forecast: &fit.forecast_with(steps, &new)? };
    match args.distribution {
        true if outlook.table("distribution").is_none_or(|rows| rows.is_empty()) => {
            fail("a measurement has no list of probabilities: use --at-least or --draws")
        }
        true => deliver_table(shared, &outlook, Some(&fit), "distribution"),
        false => shared.deliver(&outlook, Some(&fit)),
    }
}

pub fn select(SelectArgs { bic, mut job }: SelectArgs) -> Outcome {
    job.begin(Uses::NONE)?;
    let [states, memories, state_memories] =
        [job.shared.states.take(), job.shared.memory.take(), job.shared.state_memory.take()]
            .map(|numbers| numbers.map_or(Vec::new(), |numbers| numbers.0));
    // A memory tells the family, as it does elsewhere.
    let longest = memories.iter().max().filter(|_| job.shared.load.is_none());
    job.shared.memory = longest.map(|&longest| crate::args::Numbers(vec![longest]));
    let (model, data, options) = job.problem(Request::options)?;
    let selection = Selection::among(
        &model,
        &data,
        &Choices { states, memories, state_memories, bic },
        &options,
    )?;
    job.shared.deliver(&selection, None)
}

pub fn check(args: CheckArgs) -> Outcome {
    let shared = &args.job.shared;
    args.job.begin(Uses { plot: Some(Kind::OF_CHECK), ..Uses::NONE })?;
    let (model, data, options) = args.job.problem(Request::options)?;
    let check = Check::new(&model, &data, HoldOut(args.hold_out), &options)?;
    if args.predictive {
        return deliver_table(shared, &check, None, "predictive");
    }
    shared.deliver(&check, None)
}

pub fn score(job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let Some(fit) = job.shared.loaded()? else { return fail("score needs a kept fit: see --load") };
    let data = job.data_for(fit.model())?;
    job.shared.deliver(&Scores::new(&fit, &data)?, None)
}

pub fn simulate(args: SimulateArgs) -> Outcome {
    let (shared, lengths) = (&args.shared, vec![args.length; args.sequences as usize]);
    shared.begin(Uses::NONE, None)?;
    let seed = shared.seed()?;
    let new = NewSteps {
        sizes: Vec::from_iter(args.size),
        covariates: args.covariate.into_iter().collect(),
        ..NewSteps::default()
    };
    let count = args.replicates.unwrap_or(1);
    let (model, replicates, notes) = match shared.loaded()? {
        Some(fit) if args.like_data => {
            (fit.model().clone(), fit.replicates(count, seed)?, fit.caveats())
        }
        Some(fit) => {
            (fit.model().clone(), fit.simulations(&lengths, &new, count, seed)?, fit.caveats())
        }
        None => {
            let (model, replicates) = shared.request()?.simulate(&lengths, &new, count)?;
            (model, replicates, Vec::new())
        }
    };
    let all = Simulations {
        model: &model,
        replicates: &replicates,
        numbered_by: args.replicates.map(|_| "replicate"),
    };
    if shared.output.json {
        return print_json(&Rows {
            about: json!({"parameters": Lazily(|| all.parameters())}),
            rows: Lazily(|| all.rows()),
            notes: &notes,
        });
    }
    notes.iter().for_each(|text| note(text));
    let values = model
        .names()
        .into_iter()
        .zip(&replicates[0].parameters)
        .map(|(name, &value)| format!("{name}={}", text::number(value)));
    note(&match count {
        1 => format!("Simulated from {}", Vec::from_iter(values).join(", ")),
        _ => "--json lists the parameters of each replicate.".into(),
    });
    print_csv(&mut all.rows())
}
