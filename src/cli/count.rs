//! The `count` command.

use crate::args::Job;
use crate::output::{Csv, Outcome, stdout};
use crate::session::Uses;
use exact_hmm::{Model, PathCount, PathCounter};
use std::io::Write;

/// Longer tables are written as they come, unsorted, so that they take no memory.
const SORTED_ROWS: usize = 500_000;

/// Whether the slides' five numbers settle the statistic.
fn is_simplest(model: &Model, data: &exact_hmm::Data) -> bool {
    model.states() == 2
        && model.symbols().len() == 2
        && model.memory() == 0
        && data.sequences.len() == 1
        && data.observed().count() == data.steps()
}

fn headings(model: &Model, width: usize) -> Vec<String> {
    let (k, names) = (model.states(), model.names());
    let emitted = |at: usize| match model.symbols() {
        [] => format!("statistic[{},{}]", at / width, at % width),
        _ => names[k + k * k + at].to_owned(),
    };
    names[..k + k * k]
        .iter()
        .map(|name| name.to_string())
        .chain((0..k * width).map(emitted))
        .chain(["last".into()])
        .collect()
}

fn statistic(count: &PathCount, simplest: bool) -> Vec<f64> {
    if simplest {
        return vec![
            count.visits(1).into(),
            count.transitions[1][1].into(),
            count.emissions[1][1],
            count.starts[1].into(),
            count.last as f64,
        ];
    }
    let chain =
        count.starts.iter().chain(count.transitions.iter().flatten()).map(|&n| f64::from(n));
    chain.chain(count.emissions.iter().flatten().copied()).chain([count.last as f64]).collect()
}

pub fn run(job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let ((model, data), output) = (job.model()?, &job.shared.output);
    let (counter, simplest) = (
        PathCounter::new(&model, &data, &job.shared.options().budget)?,
        is_simplest(&model, &data),
    );
    let mut names = if simplest {
        ["k1", "k11", "l11", "x1", "xn"].map(String::from).into()
    } else {
        headings(&model, counter.emission_width())
    };
    names.push("count".into());
    let (mut csv, mut out, mut separator) =
        (output.csv.then(|| Csv::new(&names)).transpose()?, stdout(), "");
    let aligned = |cells: &[String]| {
        cells
            .iter()
            .zip(&names)
            .map(|(cell, name)| format!("{cell:>0$}", name.len().max(4)))
            .collect::<Vec<_>>()
            .join("  ")
    };
    match (output.json, output.csv) {
        (true, _) => write!(out, "{{\"rows\": [")?,
        (_, false) => writeln!(out, "{}", aligned(&names))?,
        _ => {}
    }
    let mut write = |(numbers, paths): (Vec<f64>, String)| -> Outcome {
        let cells: Vec<String> = numbers.iter().map(f64::to_string).chain([paths]).collect();
        match &mut csv {
            Some(csv) => csv.write(cells)?,
            // JSON numbers can have any length, but serde_json's cannot.
            None if output.json => {
                let fields: Vec<String> = names
                    .iter()
                    .zip(cells)
                    .map(|(name, cell)| format!("{}: {cell}", serde_json::json!(name)))
                    .collect();
                write!(
                    out,
                    "{}\n  {{{}}}",
                    std::mem::replace(&mut separator, ","),
                    fields.join(", ")
                )?;
            }
            None => writeln!(out, "{}", aligned(&cells))?,
        }
        Ok(())
    };
    let (mut held, mut seen, mut written) = (Vec::new(), 0, Ok(()));
    counter.for_each(|count| {
        seen += 1;
        if written.is_ok() {
            held.push((statistic(count, simplest), count.paths.to_string()));
            written =
                if seen > SORTED_ROWS { held.drain(..).try_for_each(&mut write) } else { Ok(()) };
        }
    })?;
    written?;
    held.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("finite numbers"));
    held.into_iter().try_for_each(write)?;
    if output.json {
        writeln!(out, "\n]}}")?;
    }
    csv.as_mut().map(Csv::flush).transpose()?;
    Ok(out.flush()?)
}
