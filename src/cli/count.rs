//! The `count` command.

use crate::args::Job;
use crate::output::{Csv, Outcome, stdout};
use crate::session::Uses;
use exact_hmm::Model;
use exact_hmm::Request;
use exact_hmm::count::{PathCount, PathCounter, Statistic};
use serde_json::json;
use std::io::Write;

/// Longer tables are written as they come, unsorted, so that they take no memory.
const SORTED_ROWS: usize = 500_000;

/// Whether the slides' five numbers settle the statistic.
fn is_simplest(model: &Model, data: &exact_hmm::Data) -> bool {
    model.states() == 2
        && model.symbols().len() == 2
        && (model.memory(), model.state_memory()) == (0, 1)
        && model.spec().covariate_names().is_empty()
        && data.sequences.len() == 1
        && data.sequences[0].frequency.is_none_or(|times| times == 1)
        && model.response_names().is_empty()
        && data.observed().count() == data.steps()
}

fn statistic(count: &PathCount, simplest: bool) -> Vec<f64> {
    if simplest {
        let Statistic { k1, k11, l11, x1, xn } = count.into();
        return [k1, k11, l11, x1, xn].map(f64::from).into();
    }
    count.statistic()
}

pub fn run(job: Job) -> Outcome {
    job.begin(Uses::NONE)?;
    let ((model, data, options), output) = (job.problem(Request::options)?, &job.shared.output);
    let (counter, simplest) =
        (PathCounter::new(&model, &data, &options.budget)?, is_simplest(&model, &data));
    let mut names = if simplest {
        ["k1", "k11", "l11", "x1", "xn"].map(String::from).into()
    } else {
        [counter.names(), vec!["last".into()]].concat()
    };
    names.push("count".into());
    let mut out = stdout();
    // What stands before each number, and the least room that it takes.
    let column = |(at, name): (usize, &String)| match (output.json, output.csv, at == 0) {
        (true, _, true) => (format!("\n  {{{}: ", json!(name)), 0),
        (true, ..) => (format!(", {}: ", json!(name)), 0),
        (_, true, first) => ((if first { "" } else { "," }).into(), 0),
        (.., first) => ((if first { "" } else { "  " }).into(), name.len().max(4)),
    };
    let columns: Vec<(String, usize)> = names.iter().enumerate().map(column).collect();
    match (output.json, output.csv) {
        (true, _) => write!(out, "{{\"rows\": [")?,
        (_, true) => Csv::new(&names)?.flush()?,
        _ => {
            let mut each = names.iter().zip(&columns);
            each.try_for_each(|(name, (before, room))| write!(out, "{before}{name:>room$}"))?;
            writeln!(out)?;
        }
    }
    // Rows are written by hand, since they hold only numbers and serde_json's cannot be this long.
    let (mut separator, (last, columns)) =
        ("", columns.split_last().expect("the count has a column"));
    let mut write = |(numbers, paths): (Vec<f64>, String)| -> Outcome {
        out.write_all(
            std::mem::replace(&mut separator, if output.json { "," } else { "" }).as_bytes(),
        )?;
        for (&number, (before, room)) in numbers.iter().zip(columns) {
            out.write_all(before.as_bytes())?;
            // Whole numbers print several times faster as integers.
            match number as u32 {
                whole if f64::from(whole) == number => write!(out, "{whole:room$}")?,
                _ => write!(out, "{number:room$}")?,
            }
        }
        Ok(write!(out, "{}{paths:>2$}{}", last.0, if output.json { "}" } else { "\n" }, last.1)?)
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
    Ok(out.flush()?)
}
