//! The classical toolkit against Hoff's worked examples and published fits.

mod common;

use common::*;
use exact_hmm::compare::{Check, Design, HoldOut, Selection, Study, Truth};
use exact_hmm::{Data, Fit, Method, Options, Search, Spec, Winner};

const MACHINE: &str = "[fixed]\nstart = [0.8, 0.2]\ntransition = [[0.9, 0.1], [0, 1]]\nemission = [[0.99, 0.01], [0.96, 0.04]]";
const HOFF: &str = include_str!("../examples/models/hoff_hmm.toml");

#[test]
fn hoff_3_1_3() {
    let likelihood =
        |values: [u8; 3]| hmm(MACHINE).log_likelihood(&Data::from_values(values)).unwrap().exp();
    assert_printed(likelihood([0, 1, 0]), "0.0174");
    assert_printed(likelihood([0, 0, 0]), "0.9464");
}

#[test]
fn hoff_3_2_3() {
    let hmm = hmm("states = 3\nstart = 'uniform'\n[fixed]
        transition = [[0.8, 0.05, 0.15], [0.2, 0.6, 0.2], [0.2, 0.3, 0.5]]
        emission = [[0.1, 0.9], [0.8, 0.2], [0.3, 0.7]]");
    let data = Data::from_values([1, 0, 0]);
    let ((path, joint), total) = (hmm.viterbi(&data).unwrap(), hmm.log_likelihood(&data).unwrap());
    assert_eq!(path, [2, 1, 1]);
    assert_printed(joint.exp(), "0.0269");
    assert_printed(total.exp(), "0.0825");
    assert_printed((joint - total).exp(), "0.3259");
    let fit = Fit::given(&hmm, &data, &Options::default()).unwrap();
    assert!(fit.decode().unwrap().rows().map(|row| row.likeliest.unwrap()).eq([2, 1, 1]));
}

/// Zucchini and MacDonald's fits.
#[test]
fn earthquakes() {
    for method in [Method::BaumWelch, Method::Direct] {
        let fit = |more: &str| {
            fit(&format!("family = 'poisson'\n{more}"), &example("earthquakes"), method)
        };
        assert_printed(fit("").criteria().unwrap()[0], "-341.8787");
        assert_printed(fit("start = 'stationary'").criteria().unwrap()[0], "-342.3183");
        let (free, stationary) = (fit("states = 3"), fit("states = 3\nstart = 'stationary'"));
        let got = [
            &free.criteria().unwrap()[..],
            &stationary.criteria().unwrap(),
            &stationary.estimates()[12..],
        ]
        .concat();
        let published = [
            "-328.5275",
            "679.055",
            "708.456",
            "-329.4603",
            "676.921",
            "700.976",
            "13.146",
            "19.721",
            "29.714",
        ];
        got.into_iter().zip(published).for_each(|(got, published)| assert_printed(got, published));
    }
}

#[test]
fn standard_errors_match_closed_forms() {
    let error = |description, values: &[u8], name| {
        fit(description, &Data::from_values(values.to_vec()), Method::BaumWelch)
            .summary()
            .unwrap()
            .parameter(name)
            .unwrap()
            .sd
            .unwrap()
    };
    assert_close(
        error("states = 1", &[1, 0, 1, 1], "emission[0,1]"),
        (0.75 * 0.25 / 4.0f64).sqrt(),
        1e-7,
    );
    assert_close(
        error("states = 1\nfamily = 'poisson'", &[2, 4, 9], "rate[0]"),
        (5.0 / 3.0f64).sqrt(),
        1e-7,
    );
    assert_close(error("states = 1\nfamily = 'normal'", &[1, 3, 1, 3], "mean[0]"), 0.5, 1e-7);
    assert_close(
        error("states = 1\nfamily = 'normal'", &[1, 3, 1, 3], "sd[0]"),
        0.125f64.sqrt(),
        1e-7,
    );
}

#[test]
fn the_bootstrap_matches_the_binomial_error() {
    let data = flips(400, 1);
    let fit = Fit::new(
        &model("states = 1", &data),
        &data,
        &Options { bootstrap: 1000, ..Options::using(Method::BaumWelch) },
    )
    .unwrap();
    let row = fit.summary().unwrap().parameter("emission[0,1]").unwrap();
    assert!(
        (row.sd.unwrap() - (row.estimate * (1.0 - row.estimate) / 400.0).sqrt()).abs()
            < 4.0 * row.sd_mc_error.unwrap()
    );
}

#[test]
fn a_floor_holds_probabilities_up() {
    let (data, mut options) = (Data::from_values([0, 0, 0, 1]), Options::using(Method::BaumWelch));
    options.search.floor = 0.1;
    let fit = Fit::new(&model("states = 1\nsymbols = [0, 1, 2]", &data), &data, &options).unwrap();
    assert_all_close(&fit.estimates()[2..], &[0.675, 0.225, 0.1], 1e-12);
}

#[test]
fn the_basin_winner_has_the_most_starts() {
    let (data, search) = (flips(60, 3), Search { winner: Winner::Basin, ..Search::default() });
    let fit = Fit::new(
        &model("", &data),
        &data,
        &Options { search, ..Options::using(Method::BaumWelch) },
    )
    .unwrap();
    let summary = fit.summary().unwrap();
    assert!(
        summary.optima.len() > 1
            && summary.optima.iter().map(|peak| peak.starts).sum::<usize>() == 48
    );
    assert_eq!(
        summary.optima.iter().rev().max_by_key(|peak| peak.starts).map(|peak| peak.log_likelihood),
        summary.log_likelihood
    );
}

#[test]
fn nothing_underflows_at_ten_million_steps() {
    // Equal emissions make the likelihood a plain product.
    let hmm = hmm(
        "start = 'uniform'\n[fixed]\ntransition = [[0.9, 0.1], [0.3, 0.7]]\nemission = [[0.25, 0.75], [0.25, 0.75]]",
    );
    assert_close(
        hmm.log_likelihood(&Data::from_values(vec![0u8; 10_000_000])).unwrap(),
        1e7 * 0.25f64.ln(),
        1e-13,
    );
}

#[test]
fn a_path_that_underflows_can_still_win() {
    // State 0 falls to 10^-3000 of the other, and then only it can emit the last symbol.
    let hmm = hmm(
        "start = 'uniform'\n[fixed]\ntransition = [[1, 0], [0, 1]]\nemission = [[0.001, 0.999], [1, 0]]",
    );
    let data = Data::from_values((0..=1000).map(|t| t == 1000));
    assert_close(
        hmm.log_likelihood(&data).unwrap(),
        0.5f64.ln() + 1000.0 * 0.001f64.ln() + 0.999f64.ln(),
        1e-13,
    );
    assert_eq!(hmm.smoothed(&data).unwrap()[..2], [1.0, 0.0]);
}

/// Hoff gives the stationary distribution (1/3, 2/3) and the marginals (0.3, 0.7).
#[test]
fn long_run_behaviour() {
    let long_run = hmm(HOFF).long_run(3).unwrap();
    assert_all_close(
        &[long_run.states, long_run.probabilities].concat(),
        &[1.0 / 3.0, 2.0 / 3.0, 0.3, 0.7],
        1e-14,
    );
    // Two states give the variance between their means, times powers of the second eigenvalue.
    let expected = [1, 2, 3].map(|lag| 2.0 / 9.0 * 0.36 / 0.21 * 0.55f64.powi(lag));
    assert_all_close(&long_run.autocorrelation, &expected, 1e-13);
    let chain = hmm("states = 1\nmemory = 1\n[fixed]\nemission = [[0.9, 0.1], [0.3, 0.7]]")
        .long_run(2)
        .unwrap();
    assert_all_close(
        &[chain.probabilities, chain.autocorrelation].concat(),
        &[0.75, 0.25, 0.6, 0.36],
        1e-13,
    );
}

/// Against likelihoods with each value put in the observation's place.
#[test]
fn pseudo_residuals_follow_their_definition() {
    for description in [HOFF, include_str!("../examples/models/hoff_double_chain.toml")] {
        // Numerals are in the order of their values, and text in that of its frequencies.
        let hmm = hmm(&description.replace(r#"["a", "b"]"#, "[0, 1]"));
        let mut data = hmm.simulate(&[14], None, 5).unwrap().data;
        data.sequences[0].values[6] = NA;
        let check =
            Check::new(hmm.model(), &data, HoldOut::default(), &Options::default()).unwrap();
        for t in [1, 3, 9, 13] {
            let row = &check.mode.residuals[t];
            for (end, interval) in [(14, row.ordinary_interval), (t + 1, row.forecast_interval)] {
                let [first, second] = [0.0, 1.0].map(|value| {
                    let mut changed = data.clone();
                    changed.sequences[0].values[t] = value;
                    changed.sequences[0].values.truncate(end);
                    hmm.log_likelihood(&changed).unwrap().exp()
                });
                let z = interval.unwrap()[1 - data.sequences[0].values[t] as usize];
                assert_close(0.5 * libm::erfc(-z / 2f64.sqrt()), first / (first + second), 1e-12);
            }
        }
    }
}

/// The probabilities need not add up to exactly 1 in floats.
#[test]
fn the_last_symbol_reaches_the_top_of_the_normal_scale() {
    let data = Data::from_values([0, 2, 1, 0]);
    for row in [&[0.7, 0.2, 0.1][..], &[0.3, 0.6, 0.1, 0.0], &[0.06, 0.59, 0.35, 0.0]] {
        let fixed = model(
            &format!(
                "states = 1\nsymbols = {:?}\nfixed.emission = {row:?}",
                &[0, 1, 2, 3][..row.len()]
            ),
            &data,
        );
        let check = Check::new(&fixed, &data, HoldOut::default(), &Options::default()).unwrap();
        let [first, last] = [0, 1].map(|t| check.mode.residuals[t].forecast_interval.unwrap());
        assert_eq!(last[1], -first[0]);
    }
}

#[test]
fn scores_use_nothing_from_their_future() {
    let data = Data::from_values([2, 0, 1, 3, 1, 0, 2, 1, 40, 50]);
    let check = Check::new(
        &model("states = 1\nfamily = 'poisson'", &data),
        &data,
        HoldOut(0.2),
        &Options::default(),
    )
    .unwrap();
    let ln_factorials = libm::lgamma(41.0) + libm::lgamma(51.0);
    assert_close(
        check.mode.out_of_time.unwrap().log_score.unwrap(),
        90.0 * 1.25f64.ln() - 2.5 - ln_factorials,
        1e-12,
    );
    // The default prior is Gamma(1, 0.33), from the first eight counts alone, whose highest is 3.
    let predictive = libm::lgamma(101.0) - libm::lgamma(11.0) + 11.0 * 8.33f64.ln()
        - 101.0 * 10.33f64.ln()
        - ln_factorials;
    assert_close(
        check.posterior.unwrap().out_of_time.unwrap().log_score.unwrap(),
        predictive,
        1e-12,
    );
}

#[test]
fn selection_compares_the_same_observations() {
    let data = Data::from_values([0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1]);
    let selection =
        Selection::new(&model("", &data), &data, &[1, 2], &[0, 1], &Options::default()).unwrap();
    let own = |states, memory| {
        selection.models.iter().find(|own| (own.states, own.memory) == (states, memory)).unwrap()
    };
    assert_eq!((selection.observations, selection.models[0].model.as_str()), (11, "Markov chain"));
    // Six changes to 1 and five to 0, or six ones and five zeros: Beta integrals.
    assert_close(own(1, 1).log_evidence.unwrap(), -(42f64.ln()), 1e-13);
    assert_close(own(1, 0).log_evidence.unwrap(), -(5544f64.ln()), 1e-13);
    assert_close(
        own(1, 1).stronger_log_evidence.unwrap(),
        (6.0 / 72.0 * 6.0 / 56.0f64).ln(),
        1e-13,
    );
    assert_close(
        selection.models.iter().map(|own| own.weaker_probability.unwrap()).sum(),
        1.0,
        1e-13,
    );
    assert_close(
        own(1, 0).bic,
        11f64.ln() - 2.0 * (6.0 * (6.0 / 11f64).ln() + 5.0 * (5.0 / 11f64).ln()),
        1e-12,
    );
}

#[test]
fn any_range_of_replicates_gives_the_same_rows() {
    for truth in [Truth::Random, Truth::Fixed(hmm(HOFF))] {
        let design = |replicates| Design {
            truth: truth.clone(),
            fitted: Spec::default(),
            lengths: vec![15, 25],
            replicates,
            sequences: 1,
            size: None,
        };
        let run = |replicates| {
            Study::run(
                &design(replicates),
                &Options { search: Search::SLIDES, ..Options::default() },
            )
            .unwrap()
        };
        assert_eq!(
            Study::from_rows(&design(0..6), [run(4..6).rows, run(0..4).rows].concat()).unwrap(),
            run(0..6)
        );
    }
}
