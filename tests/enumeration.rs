//! Random mixes of family, states, memory, priors, order, gaps, sequences, known states and fixed
//! values, against the enumeration of every path. `CASES=10000` runs the full stress test.

mod oracle;

use exact_hmm::{Budget, Data, Fit, Method, Model, Options, Order, Spec, Summary};
use num_traits::Zero;
use oracle::structured::Structured;
use oracle::{Case, Kind, Oracle, float};
use rayon::prelude::*;

/// Whether a case could be compared with the oracle.
#[derive(PartialEq)]
enum Verdict {
    Checked,
    Skipped,
}

/// At most one case in this many may be skipped.
const CASES_FOR_EACH_SKIP: usize = 20;

/// The seeds of the cases: `CASES` of them, or else `quick`, from `FIRST_CASE` on.
fn seeds(quick: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("FIRST_CASE", 0);
    first..first + setting("CASES", quick)
}

/// Runs a check on seeded cases, names those that fail, and caps those that show nothing.
fn for_cases(quick: u64, check: impl Fn(&Case, &Oracle, &Model, &Data) -> Verdict + Sync) {
    let judge = |seed: u64| {
        let case = Case::new(seed);
        let (oracle, data) = (Oracle::new(&case), case.data());
        let run = || {
            let model = Model::new(&case.spec, &data).unwrap();
            let fit = Fit::new(&model, &data, &Options::using(Method::Exact));
            if oracle.total(&[]).is_zero() {
                assert!(fit.is_err());
                return Verdict::Checked;
            }
            // An order that the fixed values all but rule out may be refused, and must not panic.
            if float(&oracle.prior_chance()) < 1e-3 {
                assert!(
                    fit.and_then(|fit| fit.summary().map(drop))
                        .err()
                        .is_none_or(|error| error.to_string().contains("order"))
                );
                return Verdict::Skipped;
            }
            // Two fixed values may tie, and then no order can tell their states apart.
            match fit.is_err_and(|error| error.to_string().contains("fixed and equal")) {
                true if case.spec.fixed.len() > 1 => Verdict::Skipped,
                _ => check(&case, &oracle, &model, &data),
            }
        };
        (seed, std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).ok())
    };
    let verdicts: Vec<_> = seeds(quick).into_par_iter().map(judge).collect();
    let seeds_with = |wanted| {
        Vec::from_iter(
            verdicts.iter().filter(|(_, verdict)| *verdict == wanted).map(|(seed, _)| *seed),
        )
    };
    let (failed, skipped) = (seeds_with(None), seeds_with(Some(Verdict::Skipped)));
    if let Some(first) = failed.first().map(|&seed| Case::new(seed)) {
        panic!("cases {failed:?} fail, the first with {:?}\n{:?}", first.spec, first.sequences);
    }
    assert!(skipped.len() * CASES_FOR_EACH_SKIP <= verdicts.len(), "cases {skipped:?} are skipped");
}

#[track_caller]
fn assert_close(what: &str, got: f64, expected: f64, tolerance: f64) {
    assert!(
        (got - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{what}: {got}, not {expected}"
    );
}

fn exact(model: &Model, data: &Data) -> Fit {
    Fit::new(model, data, &Options::using(Method::Exact)).unwrap()
}

#[test]
fn fractions_and_moments_match() {
    for_cases(150, |case, oracle, model, data| {
        let fit = Fit::new(model, data, &Options { rational: true, ..Options::default() }).unwrap();
        let (total, fractions, summary) =
            (oracle.total(&[]), fit.fractions().unwrap(), fit.summary().unwrap());
        let steps = case
            .sequences
            .iter()
            .flatten()
            .filter_map(|step| Some(case.kind.constant(step.value?, step.size)));
        let evidence =
            steps.fold(&total / oracle.prior_chance(), |product, constant| product * constant);
        assert_eq!(fractions.evidence, evidence);
        let bound = summary.error_bound.unwrap();
        assert_close(
            "log evidence",
            summary.log_evidence.unwrap(),
            float(&evidence).ln(),
            bound.min(1e-11),
        );
        let (parameters, covariance) = (case.parameters(), fit.covariance().unwrap());
        let means: Vec<_> = parameters.iter().map(|&own| oracle.total(&[own]) / &total).collect();
        assert_eq!(fractions.means, means);
        for (i, row) in summary.parameters.iter().enumerate() {
            assert_close(&row.name, row.estimate, float(&means[i]), bound.min(1e-11));
            let ends = [row.lower, row.median, row.upper];
            assert!(
                ends.is_sorted() && ends.iter().flatten().all(|end| end.is_finite()),
                "{row:?}"
            );
            for j in [i, (7 * i + case.sequences[0].len()) % parameters.len()] {
                let expected =
                    oracle.total(&[parameters[i], parameters[j]]) / &total - &means[i] * &means[j];
                assert_close(
                    &format!("covariance {i} {j}"),
                    covariance[i][j].value,
                    float(&expected),
                    1e-11,
                );
            }
        }
        Verdict::Checked
    });
}

#[test]
fn states_and_forecasts_match() {
    for_cases(300, |case, oracle, model, data| {
        let (fit, k, total) = (exact(model, data), case.states, float(&oracle.total(&[])));
        let weights: Vec<f64> =
            oracle.paths.iter().map(|path| float(&oracle.weight(&path.counts)) / total).collect();
        for (at, &got) in fit.decode().unwrap().probabilities.iter().enumerate() {
            let through =
                oracle.paths.iter().zip(&weights).filter(|(path, _)| path.states[at / k] == at % k);
            assert_close("state probability", got, through.map(|(_, weight)| weight).sum(), 1e-11);
        }
        let size = if case.kind == Kind::Poisson { 1.5 } else { 3.0 };
        let next = |state: usize, value: Option<usize>| {
            let weight = |path: &oracle::Path| {
                let mut counts = path.counts.clone();
                counts[1 + path.states[path.states.len() - 1]][state] += 1;
                value
                    .into_iter()
                    .for_each(|value| case.emit(&mut counts, state, path.context, value, size));
                float(&oracle.weight(&counts))
                    * value.map_or(1.0, |value| float(&case.kind.constant(value, size)))
            };
            oracle.paths.iter().map(weight).sum::<f64>() / total
        };
        let probability = |value: usize| (0..k).map(|state| next(state, Some(value))).sum::<f64>();
        let step =
            &fit.forecast(1, &[size][..usize::from(model.symbols().is_empty())]).unwrap().steps[0];
        assert!(step.mc_error.is_none());
        (0..k).for_each(|state| {
            assert_close("next state", step.states[state], next(state, None), 1e-11)
        });
        for (at, (label, got)) in step.probabilities.iter().enumerate() {
            // The oracle takes too long over large counts.
            let small_count = label.parse().ok().filter(|&count| count < 4);
            if let Some(value) = if model.symbols().is_empty() { small_count } else { Some(at) } {
                assert_close("next value", *got, probability(value), 1e-11);
            }
        }
        if case.kind == Kind::Binomial {
            assert_close(
                "next mean",
                step.mean.unwrap(),
                (0..=3).map(|value| value as f64 * probability(value)).sum(),
                1e-11,
            );
        }
        if let Some(median) =
            step.quantiles.map(|quantiles| quantiles.median as usize).filter(|&median| median < 4)
        {
            let below: f64 = (0..median).map(probability).sum();
            assert!(below < 0.5 + 1e-9 && below + probability(median) > 0.5 - 1e-9);
        }
        Verdict::Checked
    });
}

#[test]
fn pushing_step_by_step_matches() {
    for_cases(300, |case, oracle, model, data| {
        let part = |sequence: usize, steps: std::ops::Range<usize>| {
            Case { sequences: vec![case.sequences[sequence][steps].to_vec()], ..case.clone() }
                .data()
        };
        let mut fit = None::<Fit>;
        for (index, sequence) in case.sequences.iter().enumerate() {
            let first = part(index, 0..case.memory + 1);
            let mut longer = match fit {
                None => exact(model, &first),
                Some(mut fit) => {
                    fit.push(&Data::from_sequences([
                        Default::default(),
                        first.sequences[0].clone(),
                    ]))
                    .unwrap();
                    fit
                }
            };
            (case.memory + 1..sequence.len())
                .for_each(|t| longer.push(&part(index, t..t + 1)).unwrap());
            fit = Some(longer);
        }
        let (fit, total, own) = (fit.unwrap(), oracle.total(&[]), case.parameters().pop().unwrap());
        assert_close(
            "last mean",
            fit.estimates().pop().unwrap(),
            float(&(oracle.total(&[own]) / total)),
            1e-11,
        );
        assert_close(
            "evidence",
            fit.log_evidence().unwrap().value,
            exact(model, data).log_evidence().unwrap().value,
            1e-12,
        );
        Verdict::Checked
    });
}

#[test]
fn draws_follow_the_exact_distributions() {
    for_cases(100, |_, _, model, data| {
        let fit = exact(model, data);
        let Ok(draws) = fit.draws(4000, 7) else { return Verdict::Skipped };
        for (at, (row, distribution)) in
            fit.summary().unwrap().parameters.iter().zip(fit.distributions().unwrap()).enumerate()
        {
            let mean = draws.rows().map(|draw| draw[at]).sum::<f64>() / 4000.0;
            assert!(
                (mean - row.estimate).abs() <= 5.5 * row.sd.unwrap() / 4000f64.sqrt() + 1e-12,
                "{row:?}: {mean}"
            );
            for (p, end) in [(0.025, row.lower), (0.5, row.median), (0.975, row.upper)]
                .into_iter()
                .filter(|_| !row.fixed)
            {
                let share =
                    draws.rows().filter(|draw| draw[at] <= end.unwrap()).count() as f64 / 4000.0;
                assert!(
                    (share - p).abs() < 6.0 * (p * (1.0 - p) / 4000.0f64).sqrt(),
                    "{row:?}: {share} below {p}"
                );
                let cdf = distribution.cdf(end.unwrap());
                assert_close(
                    "cdf of a quantile",
                    cdf.value,
                    p,
                    if cdf.mc_error.is_none() { 1e-10 } else { 1e-4 },
                );
            }
        }
        Verdict::Checked
    });
}

#[test]
fn the_sampler_agrees_within_its_errors() {
    for_cases(60, |case, oracle, model, data| {
        let options = Options {
            budget: Budget { seconds: 0.5, ..Budget::default() },
            ..Options::using(Method::Sample)
        };
        let (exact, sampled) = (exact(model, data), Fit::new(model, data, &options).unwrap());
        let summary = sampled.summary().unwrap();
        if !summary.sampler.unwrap().converged {
            return Verdict::Skipped;
        }
        for (row, expected) in summary.parameters.iter().zip(exact.estimates()) {
            assert!(
                (row.estimate - expected).abs() <= 5.5 * row.mc_error.unwrap() + 1e-12,
                "{row:?}, not {expected}"
            );
        }
        let expected = exact.log_evidence().unwrap().value;
        let Some(got) = sampled.log_evidence() else {
            // All the bridge's points can miss an order that the data nearly rule out.
            let free = Spec { order: Some(Order::None), ..case.spec.clone() };
            let free = self::exact(&Model::new(&free, data).unwrap(), data);
            let gain = (expected - free.log_evidence().unwrap().value).exp();
            assert!(gain * float(&oracle.prior_chance()) < 1e-3);
            assert!(summary.notes.concat().contains("the order is so unlikely"));
            return Verdict::Skipped;
        };
        assert!(
            (got.value - expected).abs() <= 5.5 * got.mc_error.unwrap() + 1e-9,
            "{got:?}, not {expected}"
        );
        Verdict::Checked
    });
}

/// Runs a check on seeded cases with several responses, groups, ties, frequencies, shared paths and second-order chains.
fn for_structured_cases(quick: u64, check: impl Fn(&Structured, &Model, &Data) + Sync) {
    let fails = |&seed: &u64| {
        let case = Structured::new(seed);
        let (spec, data) = (Spec::from_toml(&case.description()).unwrap(), case.data());
        let run = || check(&case, &Model::new(&spec, &data).unwrap(), &data);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err()
    };
    let failed: Vec<u64> = seeds(quick).into_par_iter().filter(fails).collect();
    assert!(
        failed.is_empty(),
        "cases {failed:?} fail, the first with {}",
        Structured::new(failed[0]).description()
    );
}

#[test]
fn structured_models_match() {
    for_structured_cases(150, |case, model, data| {
        let fit = Fit::new(model, data, &Options { rational: true, ..Options::default() }).unwrap();
        let (oracle, fractions) = (case.oracle(), fit.fractions().unwrap());
        let (total, covariance) = (oracle.total(&[]), fit.covariance().unwrap());
        assert_eq!(fractions.evidence, &total / oracle.prior_chance() * case.constant());
        assert_close(
            "log evidence",
            fit.log_evidence().unwrap().value,
            float(&fractions.evidence).ln(),
            1e-11,
        );
        let parameters = Vec::from_iter(model.names().into_iter().map(|name| case.parameter(name)));
        for i in (0..parameters.len()).rev().step_by(3) {
            assert_eq!(fractions.means[i], oracle.total(&[parameters[i]]) / &total);
            assert_close("mean", fit.estimates()[i], float(&fractions.means[i]), 1e-11);
            let j = (i + parameters.len() * 2 / 3) % parameters.len();
            let expected = oracle.total(&[parameters[i], parameters[j]]) / &total
                - &fractions.means[i] * &fractions.means[j];
            assert_close("covariance", covariance[i][j].value, float(&expected), 1e-11);
        }
        let weights = Vec::from_iter(
            oracle.paths.iter().map(|path| float(&(oracle.weight(&path.counts) / &total))),
        );
        let (k, places) = (case.states, case.places());
        for (at, &got) in fit.decode().unwrap().probabilities.iter().enumerate() {
            let through = oracle
                .paths
                .iter()
                .zip(&weights)
                .filter(|(path, _)| path.states[places[at / k]] == at % k);
            assert_close("state probability", got, through.map(|(_, weight)| weight).sum(), 1e-11);
        }
    });
}

#[test]
fn the_sampler_agrees_on_structured_models() {
    for_structured_cases(16, |_, model, data| {
        let (exact, sampled) =
            (exact(model, data), Fit::new(model, data, &Options::using(Method::Sample)).unwrap());
        let (expected, found) = (exact.summary().unwrap(), sampled.summary().unwrap());
        let rows =
            |summary: &Summary| [summary.parameters.clone(), summary.differences.clone()].concat();
        for (row, expected) in rows(found).iter().zip(rows(expected)) {
            assert!(
                (row.estimate - expected.estimate).abs() <= 5.5 * row.mc_error.unwrap(),
                "{row:?}, not {expected:?}"
            );
        }
        let got = sampled.log_evidence().unwrap();
        assert!(
            (got.value - expected.log_evidence.unwrap()).abs()
                <= 5.5 * got.mc_error.unwrap() + 1e-9,
            "{got:?}"
        );
    });
}

/// The evidence is an average of the likelihood, so it cannot exceed the maximum.
#[test]
fn structured_models_have_a_mode_above_their_evidence() {
    for_structured_cases(60, |_, model, data| {
        let mode = Fit::maximum(model, data, &Options::default()).unwrap();
        let evidence = exact(model, data).log_evidence().unwrap().value;
        assert!(mode.summary().unwrap().log_likelihood.unwrap() > evidence - 1e-6);
    });
}
