//! Floats against fractions, published values and independent quadrature, also at the edges.

mod common;

use common::*;
use exact_hmm::{Data, Fit, Method, Options, Sequence};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

fn ln(fraction: &BigRational) -> f64 {
    let shift = fraction.denom().bits() - fraction.numer().bits();
    (fraction * (BigInt::from(1) << shift)).to_f64().unwrap().ln()
        - shift as f64 * std::f64::consts::LN_2
}

fn assert_floats_equal_fractions(description: &str, data: &Data) {
    let fit = rational(description, data);
    let (fractions, bound) =
        (fit.fractions().unwrap(), fit.summary().unwrap().error_bound.unwrap().min(1e-11));
    let means: Vec<f64> = fractions.means.iter().map(|mean| mean.to_f64().unwrap()).collect();
    assert_all_close(&fit.estimates(), &means, bound);
    assert_close(fit.log_evidence().unwrap().value, ln(&fractions.evidence), bound);
}

/// The expected values are from Gauss-Legendre quadrature of the forward likelihood.
#[test]
fn old_faithful() {
    let fit = fit("", &example("geyser"), Method::Auto);
    let expected = [
        ("transition[0,0]", 0.012713373588129217, 0.012768902718428959),
        ("transition[1,1]", 0.18455174838289412, 0.057645877445100066),
        ("emission[0,1]", 0.22611819688172985, 0.045715868882516664),
        ("emission[1,1]", 0.9929107492751648, 0.0070529528959428255),
    ];
    for (name, mean, sd) in expected {
        let row = fit.summary().unwrap().parameter(name).unwrap();
        assert_all_close(&[row.estimate, row.sd.unwrap()], &[mean, sd], 1e-10);
    }
    assert_close(fit.log_evidence().unwrap().value, -140.3976173761635, 1e-12);
}

/// The expected values are from quadrature too.
#[test]
fn coal_mine_disasters() {
    let fit = fit("prior-rate = [2, 1]", &example("coal"), Method::Auto);
    assert_all_close(&fit.estimates()[6..], &[0.8936539796086727, 3.059889033661802], 1e-10);
    assert_close(fit.log_evidence().unwrap().value, -182.9320324429292, 1e-10);
}

#[test]
fn lin_sturmfels_and_xu() {
    let tosses = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
        .map(|heads| Sequence { sizes: vec![4.0], ..Sequence::new([heads]) });
    let published: BigRational = "66364720654753/59057383987217015339940000".parse().unwrap();
    assert_eq!(
        rational("family = 'binomial'", &Data::from_sequences(tosses))
            .fractions()
            .unwrap()
            .evidence,
        published * BigInt::from(9216)
    );
}

/// `LENGTH` sets how long the sequences are.
#[test]
fn floats_equal_fractions_on_awkward_data() {
    let length: usize = std::env::var("LENGTH").map_or(70, |length| length.parse().unwrap());
    let patterns: [fn(usize, usize) -> bool; 4] =
        [|_, _| false, |t, _| t % 2 == 0, |t, n| 2 * t >= n, |t, n| t == n / 3];
    for (pattern, order) in patterns
        .into_iter()
        .flat_map(|pattern| ["emission", "persistence"].map(|order| (pattern, order)))
    {
        assert_floats_equal_fractions(
            &format!("order = '{order}'"),
            &Data::from_values((0..length).map(|t| pattern(t, length))),
        );
    }
}

#[test]
fn floats_equal_fractions_under_extreme_priors() {
    let data = Data::from_values((0..40).map(|t| t % 11 > 4));
    for priors in [
        "prior-stay = 1e6",
        "prior-stay = 1e-6\nprior-switch = 1e6",
        "prior-stay = 1e-6\nprior-switch = 1e-6",
        "order = 'persistence'\nprior-emission = 1e-6",
        "order = 'persistence'\nprior-emission = 1e6",
    ] {
        assert_floats_equal_fractions(priors, &data);
    }
    assert_floats_equal_fractions("states = 3\nprior-emission = 300", &flips(5, 1));
}

/// Every probability is symmetric here, so the answer is known at the longest length accepted.
#[test]
fn the_longest_exact_sequence() {
    // With known equal emissions the data say nothing, so the posterior is the prior: the larger of
    // two uniform stay probabilities has mean 2/3.
    let fit = fit(
        "order = 'persistence'\n[fixed]\nemission = 0.5",
        &Data::from_values([0; 1701]),
        Method::Exact,
    );
    assert_all_close(
        &fit.estimates()[..6],
        &[0.5, 0.5, 2.0 / 3.0, 1.0 / 3.0, 2.0 / 3.0, 1.0 / 3.0],
        1e-12,
    );
    assert_close(fit.log_evidence().unwrap().value, -1701.0 * std::f64::consts::LN_2, 1e-14);
}

/// The expected values are from enumerating the paths in mpmath, at 22 digits or more.
#[test]
fn real_priors_and_huge_counts_match_high_precision() {
    type Means = &'static [(&'static str, f64)];
    let cases: [(&str, &[u32], Means, f64); 5] = [
        (
            "prior-emission = 0.5",
            &[0, 0, 1, 1, 0],
            &[
                ("transition[0,0]", 0.4902946167132389),
                ("emission[0,1]", 0.21222360075516897),
                ("emission[1,1]", 0.6669430659114977),
            ],
            -4.1588830833596715,
        ),
        (
            "states = 3\nprior-emission = 0.5",
            &[0, 1, 1],
            &[
                ("transition[0,0]", 0.29355538716263774),
                ("emission[0,1]", 0.21832764147308992),
                ("emission[2,1]", 0.8712863805014889),
            ],
            -2.2617630984737906,
        ),
        (
            "states = 3\nprior-emission = 1e-6",
            &[0, 1],
            &[
                ("transition[0,0]", 0.2708334374998246),
                ("emission[0,1]", 6.249990199354234e-07),
                ("emission[2,1]", 0.99999937500098),
            ],
            -1.791758469230555,
        ),
        (
            "order = 'emission'\n[prior]\nemission = [[0.3, 7.5], [2.2, 0.7]]",
            &[1, 0, 0, 1],
            &[
                ("transition[0,0]", 0.5247957663797759),
                ("emission[0,1]", 0.6651166149557488),
                ("emission[1,1]", 0.7565998905630945),
            ],
            -3.5899032243048308,
        ),
        (
            "prior-rate = [1.5, 1e-6]",
            &[1000000, 1001500, 1006000, 1007000],
            &[
                ("transition[0,0]", 0.49988190080025147),
                ("rate[0]", 1000709.3386279877),
                ("rate[1]", 1006639.440920371),
            ],
            -49.03724078330706,
        ),
    ];
    for (description, values, means, ln_evidence) in cases {
        let fit = fit(description, &Data::from_values(values.to_vec()), Method::Exact);
        let bound = fit.summary().unwrap().error_bound.unwrap();
        means
            .iter()
            .for_each(|&(name, mean)| assert_close(fit.estimate(name).unwrap(), mean, bound));
        assert_close(fit.log_evidence().unwrap().value, ln_evidence, bound);
    }
}

#[test]
fn the_forecasts_multiply_to_the_evidence() {
    for description in [
        "",
        "states = 3",
        "memory = 1\norder = 'emission:0,1'",
        "order = 'emission'\n[prior]\n'emission[0,1]' = 3",
    ] {
        let values = [0, 1, 1, 0, 0, 0, 1, 1, 1, 1, 0];
        let mut fit = fit(description, &Data::from_values(values[..2].to_vec()), Method::Exact);
        let mut sum = fit.log_evidence().unwrap().value;
        for &value in &values[2..] {
            sum += fit.forecast(1, &[]).unwrap().steps[0].probabilities[value as usize].1.ln();
            fit.push(&Data::from_values([value])).unwrap();
        }
        assert_close(
            sum,
            common::fit(description, &Data::from_values(values), Method::Exact)
                .log_evidence()
                .unwrap()
                .value,
            1e-13,
        );
    }
}

#[test]
fn densities_integrate_to_the_distribution_function() {
    let counts = Data::from_values([0, 1, 0, 4, 6, 3, 5]);
    for (description, data) in [
        ("", flips(30, 1)),
        ("states = 3\norder = 'persistence'", flips(8, 2)),
        ("prior-rate = [2, 1]", counts),
        ("symbols = [0, 1, 2]\nprior-emission = 2.5", flips(12, 4)),
        ("order = 'emission'\n[prior]\n'emission[0,1]' = 3", flips(20, 3)),
    ] {
        for distribution in fit(description, &data, Method::Exact).distributions().unwrap() {
            let [low, high] = [0.1, 0.8].map(|p| distribution.quantile(p));
            let at = |step: u32| {
                distribution
                    .density(low.value + (high.value - low.value) * f64::from(step) / 200.0)
                    .unwrap()
                    .value
            };
            let simpson = (0..100)
                .map(|pair| at(2 * pair) + 4.0 * at(2 * pair + 1) + at(2 * pair + 2))
                .sum::<f64>()
                * (high.value - low.value)
                / 600.0;
            assert_close(simpson, 0.7, 1e-8);
        }
    }
}

/// A mean is the integral of the upper tail, and the means come from another route.
#[test]
fn distributions_without_a_closed_form_have_the_exact_means() {
    let data = Data::from_values([0, 1, 2, 2, 0, 2, 2]);
    for description in [
        "family = 'categorical'",
        "states = 3\nsymbols = [0, 1, 2]\norder = 'persistence'",
        "symbols = [0, 1, 2]\norder = 'emission:2'\n[fixed]\n'emission[1,2]' = 0.5\n[prior]\n'emission[0,0]' = 2",
    ] {
        let fit = fit(description, &data, Method::Exact);
        for (distribution, mean) in fit
            .distributions()
            .unwrap()
            .iter()
            .zip(fit.estimates())
            .filter(|(_, mean)| *mean != 0.5)
        {
            // Boole's rule, whose pieces end at the fixed value.
            let tail = |step: usize| 1.0 - distribution.cdf(step as f64 / 200.0).value;
            let pieces =
                (0..50).flat_map(|piece| [7.0, 32.0, 12.0, 32.0, 7.0].into_iter().zip(4 * piece..));
            assert_close(
                pieces.map(|(weight, step)| weight * tail(step)).sum::<f64>() / 4500.0,
                mean,
                1e-6,
            );
        }
    }
}

/// An order only labels alike states, so the two states' distributions must average to the one
/// without an order, which has a closed form.
#[test]
fn quadrature_matches_the_unordered_closed_form() {
    let skewed = [vec![0; 30], vec![1, 0, 0, 2, 1, 1, 0, 1], vec![0; 12]].concat();
    for (weight, values) in
        [(1.0, vec![0, 1, 2]), (1.0, skewed.clone()), (0.01, skewed.clone()), (300.0, skewed)]
    {
        let data = Data::from_values(values);
        let [ordered, free] = ["emission:0", "none"].map(|order| {
            let description =
                format!("symbols = [0, 1, 2]\nprior-emission = {weight}\norder = '{order}'");
            fit(&description, &data, Method::Exact).distributions().unwrap().split_off(6)
        });
        for (symbol, p) in [(1, 0.001), (1, 0.3), (1, 0.9), (2, 0.5), (2, 0.999)] {
            let x = free[symbol].quantile(p).value;
            let [low, high] = [0, 3].map(|first| ordered[first + symbol].cdf(x));
            assert_eq!(low.mc_error, None);
            assert_close(0.5 * (low.value + high.value), free[symbol].cdf(x).value, 1e-10);
        }
    }
}

/// Almost all of the vague law lies above the other one. The answers are mpmath's quadrature.
#[test]
fn the_lowest_of_two_vague_rates_keeps_its_digits() {
    let fit = fit("prior-rate = [1e-6, 1e-6]", &Data::from_values([0]), Method::Exact);
    let row = fit.summary().unwrap().parameter("rate[0]").unwrap();
    assert_all_close(
        &[row.estimate / 1.481_538_534_852e-11, row.sd.unwrap() / 3.649_028_727_578e-6],
        &[1.0; 2],
        1e-8,
    );
}

fn repeated(sequences: &[([u8; 2], usize)]) -> Data {
    let copies = sequences.iter().flat_map(|&(values, times)| vec![values; times]);
    Data::from_sequences(copies.map(exact_hmm::Sequence::new))
}

/// The short sequence is scored from the draws, and the long, unlikely one by sampling again.
#[test]
fn a_sampled_score_matches_the_exact_one() {
    let data = example("geyser");
    let [exact, sampled] = [Method::Exact, Method::Sample].map(|method| fit("", &data, method));
    for new in [vec![1, 0, 1, 1], vec![0; 40]].map(Data::from_values) {
        let (got, expected) = (sampled.score(&new).unwrap(), exact.score(&new).unwrap().value);
        assert!(
            (got.value - expected).abs() < 4.5 * got.mc_error.unwrap(),
            "{got:?}, not {expected}"
        );
    }
}

#[test]
fn the_sampler_matches_the_exact_fit_on_real_data() {
    for (description, data) in [
        ("", example("geyser")),
        ("prior-rate = [1, 0.05]", example("earthquakes")),
        // So vague a prior gives a second peak, where one rate is nearly zero.
        ("prior-rate = [1e-6, 1e-6]", example("coal")),
        ("prior-rate = [1e-8, 1e-8]", example("coal")),
        // Equal sequences draw their paths together, one by one or from a binomial law.
        ("", repeated(&[([0, 0], 26), ([1, 0], 3), ([1, 1], 1)])),
    ] {
        let (exact, sampled) =
            (fit(description, &data, Method::Exact), fit(description, &data, Method::Sample));
        let summary = sampled.summary().unwrap();
        assert!(summary.sampler.unwrap().converged);
        for (got, expected) in summary.parameters.iter().zip(&exact.summary().unwrap().parameters) {
            assert!(
                (got.estimate - expected.estimate).abs() < 4.5 * got.mc_error.unwrap(),
                "{got:?}"
            );
            assert!(
                (got.upper.unwrap() - expected.upper.unwrap()).abs()
                    < 5.0 * got.upper_mc_error.unwrap(),
                "{got:?}"
            );
        }
        assert!(
            (summary.log_evidence.unwrap() - exact.log_evidence().unwrap().value).abs()
                < 4.5 * summary.log_evidence_mc_error.unwrap()
        );
        let [exact, sampled] = [&exact, &sampled].map(|fit| fit.decode().unwrap());
        assert_all_close(&sampled.probabilities, &exact.probabilities, 0.03);
    }
}

/// For one normal state the posterior is normal-inverse-gamma, so the answers are textbook.
#[test]
fn the_sampler_matches_the_conjugate_normal() {
    let fit = fit(
        "states = 1\nprior-normal = [0, 1, 2, 1]",
        &Data::from_values([1, 2, 3]),
        Method::Sample,
    );
    let row = fit.summary().unwrap().parameter("mean[0]").unwrap();
    assert!((row.estimate - 1.5).abs() < 4.0 * row.mc_error.unwrap());
    // Shape 3.5 and scale 3.5 after the data, and Γ(3.5) = 15 √π / 8.
    let evidence = 0.5 * 1.875 * std::f64::consts::PI.sqrt()
        / 3.5f64.powf(3.5)
        / std::f64::consts::TAU.powf(1.5);
    assert_close(fit.log_evidence().unwrap().value, evidence.ln(), 1e-9);
}

#[test]
fn a_sampler_that_gives_up_says_so() {
    let (data, mut options) = (flips(2000, 4), Options::default());
    options.budget.seconds = 0.001;
    let fit = Fit::new(&model("", &data), &data, &options).unwrap();
    assert!(!fit.summary().unwrap().sampler.unwrap().converged);
    for notes in [
        &fit.summary().unwrap().notes,
        &fit.forecast(1, &[]).unwrap().notes,
        &fit.decode().unwrap().notes,
    ] {
        assert_says(&notes.join(" "), "NOT CONVERGED");
    }
}

#[test]
fn irrational_results_are_named() {
    let options = Options { rational: true, ..Options::default() };
    assert_says(&refusal("prior-emission = 0.5", &flips(5, 1), &options), "irrational");
    assert_says(&refusal("prior-rate = [0.5, 1]", &flips(5, 1), &options), "irrational");
}
