//! The `fit` command and its views.

use crate::args::{FitArgs, OutputArgs};
use crate::output::{Csv, Outcome, fail, flag, note, print_json};
use crate::session::Uses;
use exact_hmm::plot::{self, Kind};
use exact_hmm::report::{Estimates, Lazily, Measures, SeparateFits, about};
use exact_hmm::{Fit, Method, Request};
use serde_json::{Value, json};

pub fn run(args: FitArgs) -> Outcome {
    let (job, shared) = (&args.job, &args.job.shared);
    job.begin(Uses {
        rational: true,
        ..Uses::files(if args.sensitivity.is_some() { &[] } else { Kind::OF_FIT })
    })?;
    if job.file.is_some() && job.shared.load.is_some() && !args.each && !args.cost {
        return fail(
            "fit takes a file or --load, not both. To use a kept fit on new data, see score, decode, forecast and stream",
        );
    } else if args.each {
        return each(&args);
    } else if args.cost {
        let (model, data, options) = job.problem(Request::options)?;
        return shared.deliver(&Fit::cost(&model, &data, &options)?, None);
    }
    let (fit, seed) = (job.fit()?.0, shared.seed()?);
    if let Some(strengths) = &args.sensitivity {
        return shared.deliver(&fit.sensitivity(strengths)?, Some(&fit));
    }
    let print = || match (args.draws, args.density) {
        (Some(count), _) => draws(&fit, count, seed, &shared.output),
        (_, Some(points)) => shared.output.show(&Measures::density(&fit, points.into())?),
        _ if args.derived => shared.output.show(&Measures::derived(&fit, seed)?),
        _ if args.covariance => shared.output.show(&Measures::covariance(&fit)?),
        _ => shared.output.show(&Estimates::new(&fit)?),
    };
    shared.finish(print(), Some(&fit), |kind| plot::of_fit(&fit, kind))
}

fn each(args: &FitArgs) -> Outcome {
    let (model, data, options) = args.job.problem(Request::fit_options)?;
    let fits = SeparateFits::new(&model, &data, &options)?;
    fits.failures.iter().for_each(|error| note(&format!("Not fitted: {}", error.worded(flag))));
    args.job.shared.deliver(&fits, None)?;
    match fits.failures.len() {
        0 => Ok(()),
        failed => fail(format!("{failed} of the sequences could not be fitted")),
    }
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
    let rows =
        || draws.rows().zip(derived.rows()).map(|(drawn, derived)| drawn.iter().chain(derived));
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
