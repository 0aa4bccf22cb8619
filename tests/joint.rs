//! Joint families, ties and a mass at zero, against closed forms and simpler models that are the same.

mod common;

use common::*;
use exact_hmm::{Data, Fit, Method, Sequence};
use std::f64::consts::PI;

const A: [f64; 8] = [1.2, 0.4, 2.9, 1.7, 3.3, 0.1, 2.2, 1.1];
const B: [f64; 8] = [2.0, 1.1, 2.6, 2.9, 4.1, 0.3, 1.9, 2.4];
const COLUMNS: &str = "responses = [{column = 'a'}, {column = 'b'}]";

fn pair(a: &[f64], b: &[f64]) -> Data {
    Data::from_values(a.to_vec()).with_column("b", Data::from_values(b.to_vec())).unwrap()
}

fn mean(list: &[f64]) -> f64 {
    list.iter().sum::<f64>() / list.len() as f64
}

fn covariance(a: &[f64], b: &[f64]) -> f64 {
    mean(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| a * b))) - mean(a) * mean(b)
}

fn log_likelihood(fit: &Fit) -> f64 {
    fit.summary().unwrap().log_likelihood.unwrap()
}

/// The evidence as a product of bivariate t densities, each of a step given those before it.
#[test]
fn one_multivariate_normal_state_has_the_evidence_of_its_conjugate_prior() {
    let (mut centre, mut weight, mut freedom, mut scatter) =
        ([1.0, 1.0], 0.5, 7.0, [4.0, 0.0, 4.0]);
    let mut expected = 0.0;
    for (a, b) in A.into_iter().zip(B) {
        let (u, v, share) = (a - centre[0], b - centre[1], weight / (weight + 1.0));
        let determinant = |[aa, ab, bb]: [f64; 3]| aa * bb - ab * ab;
        let next =
            [scatter[0] + share * u * u, scatter[1] + share * u * v, scatter[2] + share * v * v];
        expected += (share * (freedom - 1.0) / (2.0 * PI)).ln()
            + 0.5 * freedom * determinant(scatter).ln()
            - 0.5 * (freedom + 1.0) * determinant(next).ln();
        (weight, freedom, scatter) = (weight + 1.0, freedom + 1.0, next);
        centre = [centre[0] + u / weight, centre[1] + v / weight];
    }
    let description = format!(
        "states = 1\nfamily = 'multivariate-normal'\nprior-normal = [1, 0.5, 3, 2]\n{COLUMNS}"
    );
    for form in ["full", "tied"] {
        let fit =
            fit(&format!("{description}\ncovariance-type = '{form}'"), &pair(&A, &B), Method::Auto);
        let (found, row) =
            (fit.log_evidence().unwrap(), fit.summary().unwrap().parameter("b.mean[0]").unwrap());
        assert!(
            (found.value - expected).abs() < 1e-10 + 4.0 * found.mc_error.unwrap_or(0.0),
            "{found:?}, not {expected}"
        );
        assert!((row.estimate - centre[1]).abs() < 4.0 * row.mc_error.unwrap(), "{row:?}");
    }
}

/// Anderson (1957): the regression on the complete pairs, carried to the mean of all.
#[test]
fn a_gap_in_one_correlated_column_is_filled_from_the_other() {
    let gaps = [&B[..5], &[NA; 3]].concat();
    let slope = covariance(&A[..5], &B[..5]) / covariance(&A[..5], &A[..5]);
    for method in [Method::BaumWelch, Method::Direct] {
        let fit = fit(
            &format!("states = 1\nfamily = 'multivariate-normal'\n{COLUMNS}"),
            &pair(&A, &gaps),
            method,
        );
        assert_close(
            fit.estimate("b.mean[0]").unwrap(),
            mean(&B[..5]) + slope * (mean(&A) - mean(&A[..5])),
            1e-4,
        );
    }
}

#[test]
fn each_form_of_covariance_has_its_closed_form_given_the_states() {
    let mut data = pair(&A, &B);
    data.sequences[0].known = [0, 0, 0, 0, 1, 1, 1, 1].map(Some).to_vec();
    let mode = |form: &str, name: &str| {
        let description =
            format!("family = 'multivariate-normal'\ncovariance-type = '{form}'\n{COLUMNS}");
        fit(&description, &data, Method::BaumWelch).estimate(name).unwrap()
    };
    let [[aa, ab, bb], [other_aa, ..]] = [0..4, 4..8].map(|steps| {
        let (a, b) = (&A[steps.clone()], &B[steps]);
        [covariance(a, a), covariance(a, b), covariance(b, b)]
    });
    assert_close(mode("full", "correlation[0,a,b]"), ab / (aa * bb).sqrt(), 1e-9);
    assert_close(mode("diagonal", "b.sd[0]"), bb.sqrt(), 1e-9);
    assert_close(mode("spherical", "b.sd[0]"), aa.midpoint(bb).sqrt(), 1e-9);
    assert_close(mode("tied", "a.sd[1]"), aa.midpoint(other_aa).sqrt(), 1e-9);
}

#[test]
fn a_multinomial_of_two_columns_is_a_binomial() {
    let (failures, successes) = ([4.0, 5.0, 1.0, 0.0, 2.0, 6.0], [1.0, 0.0, 4.0, 3.0, 5.0, 1.0]);
    let sizes =
        failures.iter().zip(successes).map(|(failures, successes)| failures + successes).collect();
    let binomial = fit(
        "family = 'binomial'",
        &Data::from_sequences([Sequence { sizes, ..Sequence::new(successes) }]),
        Method::Exact,
    );
    let multinomial = fit(
        &format!("family = 'multinomial'\n{COLUMNS}"),
        &pair(&successes, &failures),
        Method::Exact,
    );
    assert_close(
        multinomial.log_evidence().unwrap().value,
        binomial.log_evidence().unwrap().value,
        1e-12,
    );
    assert_close(
        multinomial.estimate("probability[1,a]").unwrap(),
        binomial.estimate("probability[1]").unwrap(),
        1e-12,
    );
}

#[test]
fn zeros_take_their_share_and_leave_the_gamma_to_the_rest() {
    let plain = fit("states = 1\nfamily = 'gamma'", &Data::from_values(A), Method::Auto);
    let inflated = fit(
        "states = 1\nfamily = 'gamma'\nzero-inflated = true",
        &Data::from_values([&A[..], &[0.0; 2]].concat()),
        Method::Auto,
    );
    assert_close(inflated.estimate("zero[0]").unwrap(), 0.2, 1e-6);
    assert_close(
        log_likelihood(&inflated),
        log_likelihood(&plain) + 2.0 * 0.2f64.ln() + 8.0 * 0.8f64.ln(),
        1e-8,
    );
}

/// At the mode the share of zeros and the mean are those of the data.
#[test]
fn a_zero_inflated_poisson_meets_its_likelihood_equations() {
    let counts = [0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 2.0, 4.0, 1.0];
    let fit = fit(
        "states = 1\nfamily = 'poisson'\nzero-inflated = true",
        &Data::from_values(counts),
        Method::BaumWelch,
    );
    let [zero, rate] = ["zero[0]", "rate[0]"].map(|name| fit.estimate(name).unwrap());
    assert_close(zero + (1.0 - zero) * (-rate).exp(), 0.4, 1e-4);
    assert_close((1.0 - zero) * rate, mean(&counts), 1e-4);
}
