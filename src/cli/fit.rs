//! The `fit` command and its views.

use crate::args::{FitArgs, OutputArgs};
use crate::output::{Csv, Lazily, Outcome, fail, flag, note, print_json, widened};
use crate::results::{Rows, about, headed, parameter_rows};
use crate::session::Uses;
use exact_hmm::text::{Table, number};
use exact_hmm::{Fit, Measured, Method, Status, plot};
use serde_json::{Value, json};

/// The draws behind the quantiles of derived quantities.
const DERIVED_DRAWS: usize = 40_000;

pub fn run(args: FitArgs) -> Outcome {
    let (job, output) = (&args.job, &args.job.shared.output);
    job.begin(Uses { rational: true, ..Uses::FILES })?;
    if job.file.is_some() && job.shared.load.is_some() && !args.each && !args.cost {
        return fail(
            "fit takes a file or --load, not both. To use a kept fit on new data, see score, decode, forecast and stream",
        );
    } else if args.each {
        return each(&args);
    } else if args.cost {
        let (model, data, options) = job.problem()?;
        let cost = Fit::cost(&model, &data, &options)?;
        let row = json!({"table": cost.layout, "cells": cost.cells.ceil(), "bytes": cost.memory.ceil(), "seconds": cost.seconds});
        let [cells, mebibytes, seconds] =
            [cost.cells, cost.memory / 1048576.0, cost.seconds].map(number);
        return output.show(
            || {
                format!(
                    "{:?} table: at most {cells} cells and {mebibytes} MiB, about {seconds} s\n",
                    cost.layout
                )
            },
            &row,
            [&row],
            &[],
        );
    }
    let (fit, seed) = (job.fit()?.0, job.shared.options().seed);
    let printed = match (args.draws, args.density) {
        (Some(count), _) => draws(&fit, count, seed, output),
        (_, Some(points)) => density(&fit, points.into(), output),
        _ if args.derived => derived(&fit, seed, output),
        _ if args.covariance => covariance(&fit, output),
        _ => {
            let summary = fit.summary()?;
            output.show(|| summary, summary, parameter_rows(summary, json!({})), &summary.notes)
        }
    };
    job.shared.finish(printed, Some(&fit), || plot::fit(&fit))
}

fn each(args: &FitArgs) -> Outcome {
    let (model, data, options) = args.job.problem()?;
    let (mut fits, mut failed) = (Vec::new(), 0);
    for (index, outcome) in Fit::each(&model, &data, &options)?.into_iter().enumerate() {
        match outcome {
            Ok(summary) => fits.push((data.id(index), summary)),
            Err(error) => {
                note(&format!("Not fitted: {}", error.worded(flag)));
                failed += 1;
            }
        }
    }
    let text = || {
        let mut table =
            Table::new(2, ["sequence", "parameter", "estimate", "sd", "lower", "upper"]);
        let mut about = Table::new(4, ["sequence", "method", "order", "hidden states"]);
        for (id, summary) in &fits {
            let (stopped, support) =
                (summary.status == Some(Status::IterationLimit), summary.supports_states());
            let method = summary.method.to_string() + if stopped { ", NOT CONVERGED" } else { "" };
            let support = support
                .map_or("-", |supported| if supported { "supported" } else { "not supported" });
            about.push([id.clone(), method, summary.order.to_string(), support.into()]);
            for row in &summary.parameters {
                let numbers =
                    [row.is_estimable().then_some(row.estimate), row.sd, row.lower, row.upper]
                        .map(|value| value.map_or("-".into(), number));
                table.push([id.clone(), row.name.clone()].into_iter().chain(numbers));
            }
        }
        let priors = fits
            .first()
            .and_then(|(_, summary)| summary.priors.as_ref())
            .map(|priors| format!(" Priors: {priors}"));
        let heading = format!(
            "Each sequence by itself, with intervals at level {}.{}",
            options.level,
            priors.unwrap_or_default()
        );
        format!("{}\n\n{about}\n{table}", exact_hmm::text::paragraph(&heading))
    };
    let json: Vec<Value> = fits
        .iter()
        .map(|(id, summary)| widened(json!({"sequence": id}), summary, Value::Null))
        .collect();
    args.job.shared.output.show(
        text,
        &json!({"fits": json}),
        fits.iter().flat_map(|(id, summary)| parameter_rows(summary, json!({"sequence": id}))),
        &[],
    )?;
    if failed > 0 { fail(format!("{failed} of the sequences could not be fitted")) } else { Ok(()) }
}

#[derive(serde::Serialize)]
struct DrawRows<'a, D> {
    #[serde(flatten)]
    about: Value,
    draws: D,
    notes: &'a [String],
}

fn draws(fit: &Fit, count: usize, seed: u64, output: &OutputArgs) -> Outcome {
    let draws = fit.draws(count, seed)?;
    let (derived, notes) = (fit.derived(&draws), fit.caveats());
    let names: Vec<&str> = ["draw"]
        .into_iter()
        .chain(draws.names.iter().chain(&derived.names).map(String::as_str))
        .collect();
    let rows = || draws.rows().zip(derived.rows()).map(|(own, derived)| own.iter().chain(derived));
    if output.json {
        let about = json!({"method": fit.method(), "chains": draws.chains, "names": names[1..]});
        let draws = Lazily(|| rows().map(Vec::from_iter));
        return print_json(&DrawRows { about, draws, notes: &notes });
    }
    notes.iter().for_each(|text| note(text));
    // Independent draws have no status to report.
    let status = (fit.method() == Method::Sample)
        .then(|| about(fit)["status"].as_str().unwrap_or_default().to_owned());
    let mut csv = Csv::new(names.into_iter().chain(status.as_ref().map(|_| "status")))?;
    for (draw, row) in rows().enumerate() {
        csv.write(
            [draw.to_string()]
                .into_iter()
                .chain(row.map(|value| format!("{value:?}")))
                .chain(status.clone()),
        )?;
    }
    csv.flush()
}

/// Shows rows of names and numbers, some with Monte Carlo errors.
fn show_measured(
    fit: &Fit,
    output: &OutputArgs,
    labels: &[&str],
    columns: &[&str],
    rows: Vec<(Vec<&str>, Vec<Measured>)>,
) -> Outcome {
    let record = |(names, numbers): &(Vec<&str>, Vec<Measured>)| {
        let mut record: serde_json::Map<_, _> = labels
            .iter()
            .zip(names)
            .map(|(label, name)| (label.to_string(), json!(name)))
            .collect();
        record.extend(columns.iter().zip(numbers).map(|(column, own)| {
            (
                column.to_string(),
                if own.value.is_infinite() { json!("inf") } else { json!(own.value) },
            )
        }));
        record.extend(columns.iter().zip(numbers).filter_map(|(column, own)| {
            Some((format!("{column}_mc_error"), json!(own.mc_error?)))
        }));
        record
    };
    let (records, notes) = (|| rows.iter().map(record), fit.caveats());
    let text = || {
        let mut table = Table::new(labels.len(), labels.iter().chain(columns));
        let cell = |own: &Measured| {
            number(own.value)
                + &own.mc_error.filter(|&error| error > 0.0).map_or(String::new(), |error| {
                    format!(" ±{error:.0$}", (1.0 - error.log10().floor()).clamp(0.0, 9.0) as usize)
                })
        };
        rows.iter().for_each(|(names, numbers)| {
            table.push(names.iter().map(|name| name.to_string()).chain(numbers.iter().map(cell)))
        });
        headed(fit, table, &notes)
    };
    output.show(
        text,
        &Rows { about: about(fit), rows: Lazily(records), notes: &notes },
        records().map(|record| widened(Value::Null, &record, about(fit))),
        &notes,
    )
}

fn derived(fit: &Fit, seed: u64, output: &OutputArgs) -> Outcome {
    let derived = fit.derived(&fit.draws(fit.draws_available(DERIVED_DRAWS), seed)?);
    let rows = derived
        .names
        .iter()
        .zip(derived.quantiles(fit.options().level))
        .map(|(name, ends)| (vec![name.as_str()], ends.to_vec()));
    show_measured(fit, output, &["name"], &["median", "lower", "upper"], rows.collect())
}

fn covariance(fit: &Fit, output: &OutputArgs) -> Outcome {
    let (names, matrix) = (fit.model().names(), fit.covariance()?);
    let rows = names.iter().zip(matrix).flat_map(|(first, row)| {
        names.iter().zip(row).map(move |(second, own)| (vec![*first, *second], vec![own]))
    });
    show_measured(fit, output, &["first", "second"], &["covariance"], rows.collect())
}

fn density(fit: &Fit, points: usize, output: &OutputArgs) -> Outcome {
    let mut rows = Vec::new();
    for (name, distribution) in fit.model().names().into_iter().zip(fit.distributions()?) {
        let [low, high] = [0.001, 0.999].map(|p| distribution.quantile(p).value);
        for value in
            (0..points).map(|point| low + (high - low) * point as f64 / (points - 1) as f64)
        {
            let at = Measured { value, mc_error: None };
            rows.extend(
                distribution
                    .density(value)
                    .map(|density| (vec![name], vec![at, density, distribution.cdf(value)])),
            );
        }
    }
    show_measured(fit, output, &["name"], &["value", "density", "cdf"], rows)
}
