//! The `stream` command.

use crate::args::Shared;
use crate::output::{Csv, Outcome, complain, fail, flag, note, print};
use crate::session::Uses;
use exact_hmm::read::{Value, escape, read_value};
use exact_hmm::text::{number, paragraph};
use exact_hmm::{Data, Error, Method, Model, Sizes, Stream, Update};
use std::io::BufRead;

/// One line as a step, with its trials or exposure where the family takes them.
fn step(line: &str, row: usize, model: &Model) -> exact_hmm::Result<Data> {
    let separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    let (value, size) = line
        .split_once(separator)
        .filter(|_| model.family().sizes() != Sizes::Unused)
        .map_or((line, None), |(value, size)| (value, Some(size)));
    let mut data = match read_value(value) {
        Value::Missing => Data::from_values([f64::NAN]),
        Value::Number(number) => Data::from_values([number]),
        Value::Text(label) => Data::from_labels([[Some(label)]]),
    };
    data.sequences[0].sizes = match size.map(|size| read_value(size.trim_start_matches(separator)))
    {
        Some(Value::Number(size)) => vec![size],
        Some(Value::Text(text)) => {
            return Err(Error::input(
                format!("standard input, row {row}"),
                format!("{text:?} is not a number of trials or an exposure"),
            ));
        }
        _ if size.is_some() || model.family().sizes() == Sizes::Required => vec![f64::NAN],
        _ => Vec::new(),
    };
    (data.source, data.sequences[0].rows) = ("standard input".into(), vec![row as u32]);
    Ok(data)
}

/// The numbers of an update by name, each with its Monte Carlo error. Absent ones are NaN.
fn numbers(update: &Update, model: &Model) -> Vec<(String, f64, Option<f64>)> {
    let (next, errors) =
        (update.next.as_ref(), update.next.as_ref().and_then(|next| next.mc_error.as_deref()));
    let named = |name: String, value: Option<f64>, error: Option<f64>| {
        (name, value.unwrap_or(f64::NAN), error)
    };
    let filtered = model.state_names().into_iter().enumerate().map(|(state, name)| {
        named(
            format!("filtered[{name}]"),
            update.filtered.get(state).copied(),
            update.filtered_mc_error.get(state).copied(),
        )
    });
    let symbols = model.symbols().iter().enumerate().map(|(at, symbol)| {
        named(
            format!("next[{symbol}]"),
            next.map(|next| next.probabilities[at].1),
            errors.map(|errors| errors.probabilities[at].1),
        )
    });
    let mean = model.symbols().is_empty().then(|| {
        named(
            "next[mean]".into(),
            next.and_then(|next| next.mean),
            errors.and_then(|errors| errors.mean),
        )
    });
    let estimates = model.names().into_iter().enumerate().map(|(at, name)| {
        let row = update.parameters.get(at);
        named(name.into(), row.map(|row| row.estimate), row.and_then(|row| row.mc_error))
    });
    filtered
        .chain(symbols)
        .chain(mean)
        .chain(estimates)
        .chain([named("log_evidence".into(), update.log_evidence, update.log_evidence_mc_error)])
        .collect()
}

fn show(update: &Update, model: &Model, shared: &Shared, csv: &mut Option<Csv>) -> Outcome {
    let (numbers, observed) = (numbers(update, model), update.observed.as_deref().unwrap_or("NA"));
    if shared.output.json {
        return print(format!("{}\n", serde_json::json!(update)));
    }

    if let Some(csv) = csv {
        let error = numbers.iter().filter_map(|entry| entry.2).reduce(f64::max);
        let values = numbers
            .iter()
            .map(|entry| entry.1)
            .chain([error.unwrap_or(f64::NAN)])
            .map(|value| if value.is_nan() { String::new() } else { format!("{value:?}") });
        let about = [
            update.step.to_string(),
            update.observed.as_deref().map_or("NA".into(), |label| escape(label).into()),
            update.order.as_ref().map_or(String::new(), ToString::to_string),
        ];
        csv.write(about.into_iter().chain(values))?;
        return csv.flush();
    }
    let shown = numbers.iter().filter(|entry| !entry.1.is_nan());
    let shown: Vec<String> = shown
        .map(|(name, value, error)| {
            format!(
                "{name}={}{}",
                number(*value),
                error.map_or(String::new(), |error| format!("±{error:.0e}"))
            )
        })
        .collect();
    let how = update
        .method
        .zip(update.order.as_ref())
        .map_or("nothing to fit yet".into(), |(method, order)| format!("{method}, order {order}"));
    print(format!(
        "{}\n",
        paragraph(&format!("step {}: {observed} ({how}) {}", update.step, shown.join(" ")))
    ))
}

/// The lines of standard input. To `save` what was read, an interrupt ends them as their end does.
fn lines(save: bool) -> Outcome<impl Iterator<Item = std::io::Result<Vec<u8>>>> {
    let (sender, receiver) = std::sync::mpsc::sync_channel(0);
    if save {
        let sender = sender.clone();
        ctrlc::set_handler(move || drop(sender.send(None))).or_else(fail)?;
    }
    let lines = || std::io::stdin().lock().split(b'\n').map(Some).chain([None]);
    std::thread::spawn(move || lines().try_for_each(|line| sender.send(line)));
    Ok(receiver.into_iter().map_while(|line| line))
}

pub fn run(shared: Shared) -> Outcome {
    shared.begin(Uses { save: true, saves_over_load: true, ..Uses::NONE }, None)?;
    let mut stream = match shared.loaded()? {
        Some(fit) => Stream::resume(fit),
        None => Stream::new(&shared.request()?.model, &shared.request()?.fit_options()?)?,
    };
    let model = stream.model().clone();
    if !model.response_names().is_empty()
        || !model.spec().covariate_names().is_empty()
        || model.shares_path()
    {
        return fail(
            "a stream takes one response on each line, with no covariates and no shared path",
        );
    }
    if !matches!(shared.request()?.fit_options()?.method, Method::BaumWelch | Method::Direct) {
        note(&format!("Priors: {}", model.describe_priors()));
    }
    let names = numbers(&Update::default(), &model).into_iter().map(|entry| entry.0);
    let header = ["step", "observed", "order"]
        .map(String::from)
        .into_iter()
        .chain(names)
        .chain(["largest_mc_error".into()]);
    let (mut csv, mut bad) = (shared.output.csv.then(|| Csv::new(header)).transpose()?, 0);
    let mut standing: Vec<String> = Vec::new();
    let read = (1..).zip(lines(shared.output.save.is_some())?).try_for_each(|(row, line)| {
        let line = line.or_else(|error| fail(format!("cannot read standard input: {error}")))?;
        let line = encoding_rs::UTF_8.decode(&line).0;
        if line.trim().is_empty() {
            note(&format!("Row {row} is blank and was skipped. Write NA for a missing value."));
            return Ok(());
        }
        match step(line.trim(), row, &model).and_then(|step| stream.push(&step)) {
            Ok(()) => {
                let update = stream.update()?;
                // A note is printed when it starts to hold, and not again at every step.
                let is_new = |text: &&String| !shared.output.json && !standing.contains(*text);
                update.notes.iter().filter(is_new).for_each(|text| note(text));
                standing.clone_from(&update.notes);
                show(&update, &model, &shared, &mut csv)
            }
            Err(why) if why.is_too_large() => {
                fail(format!("stopped before row {row}: {}", why.worded(flag)))
            }
            Err(error) => {
                complain(&format!("{}; the row was skipped", error.worded(flag)));
                bad += 1;
                Ok(())
            }
        }
    });
    match (stream.fit(), &shared.output.save) {
        (Some(fit), _) => note(&format!("Read {}", model.describe_data(fit.data()))),
        (None, Some(path)) => {
            return read.and(fail(format!(
                "there was no observation to fit, so {} was not written",
                path.display()
            )));
        }
        _ => {}
    }
    shared.finish(read, stream.fit(), |_| unreachable!("a stream takes no --plot"))?;
    if bad > 0 { fail(format!("{bad} rows were skipped")) } else { Ok(()) }
}
