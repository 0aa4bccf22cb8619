//! The commands that are one call to the library.

use crate::args::{CheckArgs, CompareArgs, DecodeArgs, ForecastArgs, Job, SimulateArgs};
use crate::output::{Outcome, fail, note, print_csv, print_json};
use crate::session::Uses;
use exact_hmm::compare::{Check, Choices, Comparison, Design, HoldOut, Selection, Truth};
use exact_hmm::report::{Lazily, Outlook, Rows, Scores, States, about, simulated_rows, widened};
use exact_hmm::{Data, Fit, Hmm, Model, NewSteps, Request, Time, text};
use serde_json::{Value, json};

pub fn compare(args: CompareArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses { plot: true, ..Uses::NONE })?;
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
    args.job.begin(Uses::FILES)?;
    let (fit, earlier) = args.job.fit()?;
    if let Some(count) = args.draws {
        let (paths, steps, data, notes) =
            (fit.paths(count, shared.seed()?)?, fit.input_order(), fit.data(), fit.caveats());
        let row = |draw: usize, &(sequence, step, t): &(usize, usize, Option<usize>)| json!({"draw": draw, "sequence": data.id(sequence), "time": Time::of(data, sequence, step), "state": t.map(|t| paths[draw][t])});
        let rows =
            || (0..count).flat_map(|draw| steps[earlier..].iter().map(move |step| row(draw, step)));
        notes.iter().for_each(|text| note(text));
        let printed = if shared.output.json {
            print_json(&Rows { about: about(&fit), rows: Lazily(rows), notes: &notes })
        } else {
            print_csv(&mut rows().map(|row| widened(Value::Null, &row, about(&fit))))
        };
        return shared.finish(printed, Some(&fit), || unreachable!("--draws takes no --plot"));
    }
    shared.deliver(&States::new(&fit, earlier)?, Some(&fit))
}

pub fn forecast(args: ForecastArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses::FILES)?;
    if shared.load.is_some() && shared.method.seed.is_some() {
        return fail("a kept fit forecasts with its own seed");
    }
    let fit = match &args.sequence {
        None => job.fit()?.0,
        Some(id) => {
            let (model, data, options) = job.problem(Request::fit_options)?;
            Fit::new(&model, &data.ending_with(id)?, &options)?
        }
    };
    let forecast = fit.forecast_with(
        args.steps.unwrap_or(args.scenario.len().max(1)),
        &NewSteps {
            sizes: args.size,
            covariates: args.covariate.into_iter().collect(),
            scenario: args.scenario,
        },
    )?;
    shared.deliver(&Outlook { fit: &fit, forecast: &forecast }, Some(&fit))
}

pub fn select(mut job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let [states, memories, state_memories] =
        [job.shared.states.take(), job.shared.memory.take(), job.shared.state_memory.take()]
            .map(|numbers| numbers.map_or(Vec::new(), |numbers| numbers.0));
    // A memory tells the family, as it does elsewhere.
    let longest = memories.iter().max().filter(|_| job.shared.load.is_none());
    job.shared.memory = longest.map(|&longest| crate::args::Numbers(vec![longest]));
    let (model, data, options) = job.problem(Request::options)?;
    let selection =
        Selection::among(&model, &data, &Choices { states, memories, state_memories }, &options)?;
    job.shared.deliver(&selection, None)
}

pub fn check(args: CheckArgs) -> Outcome {
    let shared = &args.job.shared;
    args.job.begin(Uses { plot: true, ..Uses::NONE })?;
    let (model, data, options) = args.job.problem(Request::options)?;
    let check = Check::new(&model, &data, HoldOut(args.hold_out), &options)?;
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
    let (model, simulation, notes) = match shared.loaded()? {
        Some(fit) => (fit.model().clone(), fit.simulate_with(&lengths, &new, seed)?, fit.caveats()),
        None => {
            let (model, simulation) = shared.request()?.simulate(&lengths, &new)?;
            (model, simulation, Vec::new())
        }
    };
    let named = || model.names().into_iter().zip(&simulation.parameters);
    let rows = || simulated_rows(&model, &simulation);
    if shared.output.json {
        let parameters: Vec<Value> =
            named().map(|(name, value)| json!({"name": name, "value": value})).collect();
        return print_json(&Rows {
            about: json!({"parameters": parameters}),
            rows: Lazily(rows),
            notes: &notes,
        });
    }
    notes.iter().for_each(|text| note(text));
    note(&format!(
        "Simulated from {}",
        named()
            .map(|(name, &value)| format!("{name}={}", text::number(value)))
            .collect::<Vec<_>>()
            .join(", ")
    ));
    print_csv(&mut rows())
}
