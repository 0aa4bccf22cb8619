//! A family of the user's own works wherever a built-in one does.
#![cfg(feature = "report")]

mod common;
#[path = "../examples/geometric.rs"]
#[allow(dead_code, reason = "only the family is used")]
mod geometric;
#[path = "../examples/lognormal.rs"]
#[allow(dead_code, reason = "only the family is used")]
mod lognormal;

use common::*;
use exact_hmm::compare::{Check, Design, HoldOut, Selection, Study, Truth};
use exact_hmm::{
    Block, Budget, Data, Family, Fit, Hmm, Method, Model, Observation, Options, Random, Search,
    Spec, Stream,
};
use geometric::Geometric;
use lognormal::LogNormal;

fn chain() -> Spec {
    Spec::default().fix("start", [0.5, 0.5]).fix("transition", [[0.9, 0.1], [0.2, 0.8]])
}

fn options(method: Method) -> Options {
    Options { search: Search { starts: 6, ..Search::default() }, ..Options::using(method) }
}

fn fitted(family: impl Family + 'static, data: &Data, method: Method) -> Fit {
    Fit::new(&Model::with_family(&Spec::default(), family).unwrap(), data, &options(method))
        .unwrap()
}

fn durations(steps: usize) -> Data {
    let spec = chain().fix("meanlog", [0.0, 2.0]).fix("sdlog", [0.4, 0.7]);
    let truth = Hmm::fixed(&Model::with_family(&spec, LogNormal).unwrap()).unwrap();
    truth.simulate(&[steps], None, 5).unwrap().data
}

/// Compares estimates and standard errors with those of a built-in family.
fn assert_same_mode(custom: &Fit, built_in: &Fit) {
    for (found, expected) in
        custom.summary().unwrap().parameters.iter().zip(&built_in.summary().unwrap().parameters)
    {
        assert_eq!(found.sd.is_some(), expected.sd.is_some(), "{found:?}");
        let error = expected.sd.unwrap_or(1.0);
        assert!(
            (found.estimate - expected.estimate).abs() < 1e-3 * error,
            "{found:?} {expected:?}"
        );
        assert_close(found.sd.unwrap_or(1.0) / error, 1.0, 1e-3);
    }
}

#[test]
fn a_lognormal_fit_is_the_normal_fit_of_the_logarithms() {
    let data = durations(150);
    let logs = Data::from_values(data.observed().map(f64::ln));
    let normal =
        Fit::new(&model("family = 'normal'", &logs), &logs, &options(Method::BaumWelch)).unwrap();
    let jacobian: f64 = logs.observed().sum();
    for method in [Method::Auto, Method::Direct] {
        let fit = fitted(LogNormal, &data, method);
        assert_close(fit.criteria().unwrap()[0] + jacobian, normal.criteria().unwrap()[0], 1e-8);
        assert_same_mode(&fit, &normal);
        assert_eq!(fit.decode().unwrap().path, normal.decode().unwrap().path);
        let median = |fit: &Fit| fit.forecast(1, &[]).unwrap().steps[0].quantiles.unwrap().median;
        assert_close(median(&fit).ln(), median(&normal), 1e-4);
    }
}

/// Built-in families again, known only by their log densities.
#[derive(Debug)]
enum Plain {
    Normal,
    Bernoulli,
}

impl Family for Plain {
    fn name(&self) -> &str {
        "plain"
    }

    fn blocks(&self) -> Vec<Block> {
        match self {
            Self::Normal => vec![Block::real("mean"), Block::positive("sd")],
            Self::Bernoulli => vec![Block::probability("success")],
        }
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(match *parameters {
            [mean, sd] => {
                -0.5 * ((at.value - mean) / sd).powi(2) - (sd * std::f64::consts::TAU.sqrt()).ln()
            }
            _ => (if at.value == 1.0 { parameters[0] } else { 1.0 - parameters[0] }).ln(),
        })
    }

    fn draw(&self, _: &[f64], _: Observation, _: &mut Random) -> f64 {
        unreachable!("nothing is simulated")
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        match *parameters {
            [mean, sd] => (mean, sd * sd),
            _ => (parameters[0], parameters[0] * (1.0 - parameters[0])),
        }
    }

    fn is_discrete(&self) -> bool {
        matches!(self, Self::Bernoulli)
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let [mean, sd] = *parameters else { return None };
        Some(0.5 * libm::erfc((mean - at.value) / (sd * std::f64::consts::SQRT_2)))
    }
}

#[test]
fn the_unit_of_the_data_does_not_matter() {
    for (origin, unit) in [(0.0, 1e-7), (0.0, 1e7), (1e5, 1.0)] {
        let data = Data::from_values(durations(80).observed().map(|y| origin + unit * y.ln()));
        let normal =
            Fit::new(&model("family = 'normal'", &data), &data, &options(Method::BaumWelch))
                .unwrap();
        assert_same_mode(&fitted(Plain::Normal, &data, Method::Auto), &normal);
    }
}

#[test]
fn a_state_on_tied_values_stops_at_the_floor() {
    let data = Data::from_values([50, 50, 50, 50, 50, 50, 50, 50, 3, 7, 4, 9, 1, 6, 5, 2]);
    let fit = fitted(Plain::Normal, &data, Method::Auto);
    let sd = fit.summary().unwrap().parameter("sd[1]").unwrap();
    assert_close(sd.estimate, 0.5, 1e-9);
    assert_eq!(sd.boundary, Some(true));
}

#[test]
fn a_probability_is_a_proportion_or_on_the_boundary() {
    let model =
        Model::with_family(&Spec { states: Some(1), ..Spec::default() }, Plain::Bernoulli).unwrap();
    let success = |bits: [u8; 5]| {
        let fit = Fit::new(&model, &Data::from_values(bits), &Options::default()).unwrap();
        fit.summary().unwrap().parameter("success[0]").unwrap().clone()
    };
    let inner = success([1, 0, 0, 1, 0]);
    assert_all_close(
        &[inner.estimate, inner.sd.unwrap()],
        &[0.4, (0.4 * 0.6 / 5.0f64).sqrt()],
        1e-4,
    );
    let edge = success([1; 5]);
    assert!(edge.estimate > 0.999_999 && edge.boundary == Some(true), "{edge:?}");
}

#[test]
fn it_is_checked_selected_and_bootstrapped() {
    let (data, options) = (durations(80), options(Method::Auto));
    let model = Model::with_family(&Spec::from_toml("order = 'sd'").unwrap(), LogNormal).unwrap();
    assert_eq!(Selection::new(&model, &data, &[1, 2], &[], &options).unwrap().models[0].states, 2);
    let residuals = Check::new(&model, &data, HoldOut::default(), &options).unwrap().mode.forecast;
    assert!(residuals.mean.abs() < 0.3 && (residuals.sd - 1.0).abs() < 0.2, "{residuals:?}");
    let fit = Fit::new(&model, &data, &Options { bootstrap: 20, ..options }).unwrap();
    let row = fit.summary().unwrap().parameter("meanlog[1]").unwrap();
    assert!((row.estimate - 2.0).abs() < 3.0 * row.sd.unwrap(), "{row:?}");
}

#[test]
fn a_kept_fit_opens_with_its_family_and_only_with_that() {
    let (waits, budget) = (Data::from_values([0, 1, 0, 9, 14, 6]), Budget::default());
    for method in [Method::Exact, Method::Sample, Method::BaumWelch] {
        let fit = fitted(Geometric, &waits, method);
        let text = fit.to_json().unwrap();
        let kept = Fit::from_json_with_family(&text, "kept", Geometric, &budget).unwrap();
        assert_eq!(
            (kept.summary(), kept.decode().unwrap().path),
            (fit.summary(), fit.decode().unwrap().path)
        );
        for wrong in [
            Fit::from_json(&text, "kept", &budget),
            Fit::from_json_with_family(&text, "kept", LogNormal, &budget),
        ] {
            assert!(wrong.unwrap_err().to_string().contains("custom family geometric"));
        }
    }
    let fit = fitted(LogNormal, &durations(40), Method::Auto);
    let kept = Fit::from_json_with_family(&fit.to_json().unwrap(), "kept", LogNormal, &budget);
    assert_eq!(kept.unwrap().score(&durations(5)), fit.score(&durations(5)));
}

#[test]
fn it_is_streamed_and_studied() {
    let mut stream = Stream::of_model(
        Model::with_family(&Spec::default(), Geometric).unwrap(),
        &Options::default(),
    );
    for wait in [1, 2] {
        stream.push(&Data::from_values([wait])).unwrap();
    }
    // `examples/geometric.rs` derives this fraction.
    assert_close(stream.update().unwrap().log_evidence.unwrap(), (11.0f64 / 720.0).ln(), 1e-13);

    let truth = Model::with_family(&chain().fix("success", [0.2, 0.8]), Geometric).unwrap();
    let truth = Truth::Fixed(Hmm::fixed(&truth).unwrap());
    let design = Design {
        truth,
        fitted: Spec::default(),
        lengths: vec![20],
        replicates: 0..30,
        sequences: 1,
        size: None,
    };
    let study = Study::run(&design, &options(Method::Auto)).unwrap();
    assert_eq!(study.names[2..], ["success[0]", "success[1]"]);
    // The prior mean of the lower probability is 1/3, so the data must bring it nearer to 0.2.
    assert!(study.lengths[0].parameters[2].posterior_mean.bias.abs() < 0.1, "{study}");
}

/// Waiting times that need not be whole.
#[derive(Debug)]
struct Exponential;

impl Family for Exponential {
    fn name(&self) -> &str {
        "exponential"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::gamma("rate", 2.0, 1.0)]
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(0, 1.0);
        add(1, at.value);
    }

    fn draw(&self, rate: &[f64], _: Observation, random: &mut Random) -> f64 {
        rand::RngExt::sample::<f64, _>(random, rand_distr::Exp1) / rate[0]
    }

    fn moments(&self, rate: &[f64], _: Observation) -> (f64, f64) {
        (rate[0].recip(), rate[0].powi(-2))
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn cdf(&self, rate: &[f64], at: Observation) -> Option<f64> {
        Some(-(-rate[0] * at.value.max(0.0)).exp_m1())
    }
}

#[test]
fn a_conjugate_family_may_be_continuous_but_adds_nothing_negative() {
    let fit = |states, waits: &[f64], method| {
        let model =
            Model::with_family(&Spec { states: Some(states), ..Spec::default() }, Exponential)?;
        Fit::new(&model, &Data::from_values(waits.to_vec()), &options(method))
    };
    let waits = [0.5, 0.25, 4.0, 7.5, 0.75, 3.0];
    // One state has a Gamma(2 + 6, 1 + 16) posterior.
    assert_close(
        fit(1, &waits, Method::Exact).unwrap().estimate("rate[0]").unwrap(),
        8.0 / 17.0,
        1e-14,
    );
    let [counted, integrated] = [Method::Exact, Method::Quadrature]
        .map(|method| fit(2, &waits, method).unwrap().estimates());
    assert_all_close(&integrated, &counted, 1e-9);
    assert_says(
        &fit(2, &[0.5, -2.0], Method::Auto).unwrap_err().to_string(),
        "-2 adds a negative amount",
    );
}
