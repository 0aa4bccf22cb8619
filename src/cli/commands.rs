//! The commands that are one call to the library.

use crate::args::{CheckArgs, CompareArgs, DecodeArgs, ForecastArgs, Job, SimulateArgs};
use crate::output::{Failure, Lazily, Outcome, fail, note, print_csv, print_json, widened};
use crate::results::{Rows, about, headed, parameter_rows};
use crate::session::{Uses, announce};
use exact_hmm::compare::{Check, Comparison, Design, HoldOut, Selection, Study, Truth};
use exact_hmm::text::{self, Table};
use exact_hmm::{Data, Fit, Hmm, Measured, Model, Search, Time, plot};
use serde_json::{Value, json};

pub fn compare(args: CompareArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses { plot: true, ..Uses::NONE })?;
    if job.file.is_some() || shared.load.is_some() {
        let (model, data, options) = job.problem()?;
        let both = Comparison::new(&model, &data, &options)?;
        let rows = [&both.posterior, &both.mode]
            .into_iter()
            .flat_map(|summary| parameter_rows(summary, Value::Null));
        let printed = shared.output.show(
            || &both,
            &both,
            rows,
            &[both.posterior.notes.clone(), both.mode.notes.clone()].concat(),
        );
        return shared.finish(printed, None, || plot::comparison(&both));
    }
    let (truth, search) = match shared.model {
        Some(_) => (
            Truth::Fixed(Hmm::fixed(&Model::new(&shared.file_spec()?, &Data::default())?)?),
            Search::default(),
        ),
        None => (Truth::Random, Search::SLIDES),
    };
    let lengths = if args.length.is_empty() { vec![100] } else { args.length };
    let replicates =
        args.first_replicate..args.first_replicate.saturating_add(args.models.unwrap_or(200));
    let study = Study::run(
        &Design { truth, fitted: shared.typed_spec()?, lengths, replicates, size: args.size },
        &shared.options_from(search),
    )?;
    let named = |values: &[f64]| {
        Value::Object(
            study.names.iter().cloned().zip(values.iter().map(|&value| value.into())).collect(),
        )
    };
    let rows = study.rows.iter().map(|row| {
        let estimates = json!({"posterior_mean": named(&row.estimates.posterior_mean), "baum_welch": named(&row.estimates.baum_welch)});
        widened(Value::Null, row, json!({"truth": named(&row.truth), "estimates": estimates}))
    });
    shared.finish(shared.output.show(|| &study, &study, rows, &[]), None, || plot::study(&study))
}

pub fn decode(args: DecodeArgs) -> Outcome {
    let shared = &args.job.shared;
    args.job.begin(Uses::FILES)?;
    let (fit, earlier) = args.job.fit()?;
    if let Some(count) = args.draws {
        let (paths, steps, data, notes) = (
            fit.paths(count, shared.options().seed)?,
            fit.input_order(),
            fit.data(),
            fit.caveats(),
        );
        let row = |draw: usize, &(sequence, step, t): &(usize, usize, Option<usize>)| json!({"draw": draw, "sequence": data.id(sequence), "time": Time::of(data, sequence, step), "state": t.map(|t| paths[draw][t])});
        let rows =
            || (0..count).flat_map(|draw| steps[earlier..].iter().map(move |step| row(draw, step)));
        notes.iter().for_each(|text| note(text));
        let printed = if shared.output.json {
            print_json(&Rows { about: about(&fit), rows: Lazily(rows), notes: &notes })
        } else {
            print_csv(rows().map(|row| widened(Value::Null, &row, about(&fit))))
        };
        return shared.finish(printed, Some(&fit), || unreachable!("--draws takes no --plot"));
    }
    let decoding = fit.decode()?;
    let (rows, notes) = (|| decoding.rows().skip(earlier), &decoding.notes);
    let table = || {
        headed(
            &fit,
            text::decoded(rows(), fit.model().states(), !decoding.filtered.is_empty()),
            notes,
        )
    };
    let printed = shared.output.show(
        table,
        &Rows { about: about(&fit), rows: Lazily(rows), notes },
        rows().map(|row| widened(Value::Null, &row, about(&fit))),
        notes,
    );
    shared.finish(printed, Some(&fit), || plot::decode(&decoding))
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
            let (model, mut data, options) = job.problem()?;
            (0..data.sequences.len()).for_each(|index| data.sequences[index].id = data.id(index));
            let index = (0..data.sequences.len()).find(|&index| data.id(index) == *id);
            data.sequences
                [index.ok_or(Failure::Message(format!("no sequence has the id {id:?}")))?..]
                .rotate_left(1);
            Fit::new(&model, &data, &options)?
        }
    };
    let forecast = fit.forecast(args.steps, &args.size)?;
    let from = format!("After sequence {}, time {}:\n\n", forecast.sequence, forecast.after);
    let rows = forecast.steps.iter().map(|step| {
        widened(json!({"sequence": forecast.sequence, "after": forecast.after}), step, about(&fit))
    });
    let printed = shared.output.show(
        || headed(&fit, from + &forecast.to_string(), &[]),
        &widened(about(&fit), &forecast, Value::Null),
        rows,
        &forecast.notes,
    );
    shared.finish(printed, Some(&fit), || plot::forecast(&fit, &forecast))
}

pub fn select(mut job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let [states, memories] = [job.shared.states.take(), job.shared.memory.take()]
        .map(|numbers| numbers.map_or(Vec::new(), |numbers| numbers.0));
    // A memory tells the family, as it does elsewhere.
    let longest = memories.iter().max().filter(|_| job.shared.load.is_none());
    job.shared.memory = longest.map(|&longest| crate::args::Numbers(vec![longest]));
    let (model, data, options) = job.problem()?;
    let selection = Selection::new(&model, &data, &states, &memories, &options)?;
    job.shared.output.show(|| &selection, &selection, &selection.models, &[])
}

pub fn check(args: CheckArgs) -> Outcome {
    let shared = &args.job.shared;
    args.job.begin(Uses { plot: true, ..Uses::NONE })?;
    let (model, data, options) = args.job.problem()?;
    let check = Check::new(&model, &data, HoldOut(args.hold_out), &options)?;
    let fits = || check.posterior.iter().chain([&check.mode]);
    let rows = fits().flat_map(|own| {
        own.residuals.iter().map(|row| widened(json!({"method": own.method}), row, Value::Null))
    });
    let notes: Vec<String> = fits().flat_map(|own| own.notes.clone()).collect();
    shared.finish(shared.output.show(|| &check, &check, rows, &notes), None, || plot::check(&check))
}

pub fn score(job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let Some(fit) = job.shared.loaded()? else { return fail("score needs a kept fit: see --load") };
    let data = job.data()?;
    announce(fit.model(), &data);
    let own = |sequence: &exact_hmm::Sequence| fit.score(&data.with_sequences([sequence.clone()]));
    let each: Vec<Measured> = data.sequences.iter().map(own).collect::<Result<_, _>>()?;
    let all = if let [only] = each[..] { only } else { fit.score(&data)? };
    let notes = fit.caveats();
    let record = |score: Measured| json!({"log_score": score.value, "mc_error": score.mc_error});
    let rows: Vec<Value> = each
        .iter()
        .enumerate()
        .map(|(index, &score)| {
            widened(json!({"sequence": data.id(index)}), &record(score), Value::Null)
        })
        .collect();
    let text = || {
        let mut table = Table::new(1, ["sequence", "log score"]);
        let names = (0..each.len()).map(|index| data.id(index)).chain(["all together".into()]);
        names.zip(each.iter().chain([&all])).for_each(|(name, score)| {
            table.push([name, text::logarithm(score.value, score.mc_error)])
        });
        headed(&fit, table, &notes)
    };
    job.shared.output.show(
        text,
        &Rows {
            about: widened(about(&fit), &record(all), Value::Null),
            rows: &rows,
            notes: &notes,
        },
        &rows,
        &notes,
    )
}

pub fn simulate(args: SimulateArgs) -> Outcome {
    let (shared, lengths) = (&args.shared, vec![args.length; args.sequences as usize]);
    shared.begin(Uses::NONE, None)?;
    let seed = shared.options().seed;
    let (model, simulation, notes) = match shared.loaded()? {
        Some(fit) => (fit.model().clone(), fit.simulate(&lengths, args.size, seed)?, fit.caveats()),
        None => {
            let hmm = Hmm::from_prior(&Model::new(&shared.spec()?, &Data::default())?, seed)?;
            (hmm.model().clone(), hmm.simulate(&lengths, args.size, seed)?, Vec::new())
        }
    };
    let (data, named) =
        (&simulation.data, || model.names().into_iter().zip(&simulation.parameters));
    let row = |sequence: usize, time: usize| {
        let value = data.sequences[sequence].values[time];
        let observed = if data.labels.is_empty() && !model.family().is_discrete() {
            json!(value)
        } else if data.labels.is_empty() {
            json!(value as u64)
        } else {
            json!(data.label(value))
        };
        let size = args.size.map_or(Value::Null, |size| json!({"size": size}));
        widened(
            json!({"sequence": sequence, "time": time, "state": simulation.states[sequence][time]}),
            &json!({"observed": observed}),
            size,
        )
    };
    let rows = || {
        (0..lengths.len())
            .flat_map(|sequence| (0..args.length).map(move |time| row(sequence, time)))
    };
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
    print_csv(rows())
}
