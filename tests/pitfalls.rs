//! Faults that users meet in other HMM packages, each with the right behaviour.

mod common;

use common::*;
use exact_hmm::{Data, Fit, Method, Options, Sequence, Status};

fn evidence(data: &Data) -> num_rational::BigRational {
    rational("", data).fractions().unwrap().evidence.clone()
}

fn text(letters: &str) -> Data {
    Data::from_labels([letters.split(',').map(Some)])
}

fn notes(fit: &Fit) -> String {
    fit.summary().unwrap().notes.join(" ")
}

#[test]
fn a_value_that_is_no_label_is_placed() {
    let hmm = hmm("states = 1\nsymbols = ['a', 'b']\n[fixed]\nemission = 0.5");
    for stray in [2.0, -1.0, 0.5, f64::INFINITY] {
        let mut data = text("a,b,a,b");
        data.sequences[0].values[2] = stray;
        let built = refusal("", &data, &Options::default());
        for error in [built, hmm.log_likelihood(&data).unwrap_err().to_string()] {
            assert_says(&error, "step 2: the value is not the index of a label");
        }
    }
}

#[test]
fn two_numbers_are_two_labels() {
    assert_eq!(
        rational("", &Data::from_values([3, 7, 7, 3])).fractions(),
        rational("", &Data::from_values([0, 1, 1, 0])).fractions()
    );
}

#[test]
fn one_state_is_the_beta_posterior() {
    let fit = rational("states = 1", &Data::from_values([1, 0, 1]));
    let fractions = fit.fractions().unwrap();
    assert_eq!(
        [&fractions.evidence, &fractions.means[3]].map(ToString::to_string),
        ["1/12", "3/5"]
    );
}

#[test]
fn time_advances_over_a_gap() {
    let [gap, zero, one] =
        [NA, 0.0, 1.0].map(|middle| evidence(&Data::from_values([1.0, middle, 0.0])));
    assert_eq!(gap, zero + one);
}

#[test]
fn sequences_are_neither_joined_nor_ordered() {
    let (short, long) = (Sequence::new([0, 1]), Sequence::new([0, 1, 1, 1]));
    let (forwards, backwards) =
        (Data::from_sequences([short.clone(), long.clone()]), Data::from_sequences([long, short]));
    assert_eq!(rational("", &forwards).fractions(), rational("", &backwards).fractions());
    assert_ne!(evidence(&forwards), evidence(&Data::from_values([0, 1, 0, 1, 1, 1])));
    assert_eq!(fit("", &forwards, Method::Auto).decode().unwrap().path.len(), 6);
}

#[test]
fn a_single_step_says_nothing_of_transitions() {
    let known = |values: &[u8]| Sequence {
        known: vec![Some(0); values.len()],
        ..Sequence::new(values.to_vec())
    };
    let fit = rational("", &Data::from_sequences([known(&[0, 0]), known(&[1])]));
    assert_eq!(
        [0, 2, 7].map(|at| fit.fractions().unwrap().means[at].to_string()),
        ["3/4", "2/3", "2/5"]
    );
}

#[test]
fn an_unseen_symbol_scores_if_declared_and_is_named_if_not() {
    let score = |description| fit(description, &text("a,c,a"), Method::Auto).score(&text("a,b"));
    assert!(score("symbols = ['a', 'b', 'c']").unwrap().value.is_finite());
    assert_says(&score("").unwrap_err().to_string(), "step 1: unknown symbol \"b\"");
}

#[test]
fn an_unseen_symbol_keeps_a_probability_or_a_flag() {
    let fit = |method| fit("symbols = ['good', 'bad']", &text("good,good,good,good,good"), method);
    assert!(fit(Method::Auto).estimate("emission[0,bad]").unwrap() > 0.05);
    let row =
        fit(Method::BaumWelch).summary().unwrap().parameter("emission[0,bad]").unwrap().clone();
    assert_eq!((row.estimate, row.boundary, row.sd), (0.0, Some(true), None));
}

#[test]
fn coin_flips_do_not_support_hidden_states() {
    assert_says(&notes(&fit("", &flips(100, 1), Method::Auto)), "do not support hidden states");
    assert_eq!(notes(&fit("", &Data::from_values((0..40).map(|t| t < 20)), Method::Auto)), "");
}

#[test]
fn impossible_data_name_their_step() {
    let (hmm, data) = (
        hmm(
            "start = 'uniform'\n[fixed]\ntransition = [[1, 0], [0, 1]]\nemission = [[1, 0], [0, 1]]",
        ),
        Data::from_values([0, 1]),
    );
    assert_eq!(hmm.log_likelihood(&data).unwrap(), f64::NEG_INFINITY);
    assert_says(&hmm.viterbi(&data).unwrap_err().to_string(), "step 1: this step is impossible");
    assert_says(&hmm.smoothed(&data).unwrap_err().to_string(), "step 1: this step is impossible");
}

#[test]
fn the_iteration_cap_is_not_convergence() {
    for mut options in [Method::BaumWelch, Method::Direct].map(Options::using) {
        let data = example("earthquakes");
        options.search.max_iterations = 2;
        let fit = Fit::new(&model("family = 'poisson'", &data), &data, &options).unwrap();
        assert_eq!(fit.summary().unwrap().status, Some(Status::IterationLimit));
    }
}

#[test]
fn an_empty_state_is_named_and_valid() {
    let fit =
        fit("[fixed]\nstart = [1, 0]\n'transition[0,1]' = 0", &flips(20, 1), Method::BaumWelch);
    assert!(fit.estimate("emission[1,1]").unwrap().is_nan());
    assert_eq!(fit.summary().unwrap().free_parameters, 1);
    fit.point()
        .unwrap()
        .parameters()
        .chunks(2)
        .for_each(|row| assert_close(row[0] + row[1], 1.0, 1e-12));
    assert_says(&notes(&fit), "Never visited: state 1");
}

#[test]
fn a_seed_gives_the_same_output_on_any_number_of_threads() {
    for method in [Method::Sample, Method::BaumWelch, Method::Direct] {
        let run = || fit("family = 'poisson'", &example("coal"), method).summary().unwrap().clone();
        assert_eq!(on_threads(1, run), on_threads(8, run));
    }
}

#[test]
fn fixed_and_starting_values_are_honoured() {
    let (data, mut options) = (flips(30, 2), Options::using(Method::BaumWelch));
    let held = fit("[fixed]\n'emission[0,1]' = 0.2", &data, Method::BaumWelch);
    let [ln_likelihood, aic, _] = held.criteria().unwrap();
    assert_eq!((held.estimate("emission[0,1]"), aic), (Some(0.2), 8.0 - 2.0 * ln_likelihood));
    (options.search.starts, options.search.max_iterations) = (1, 0);
    let started = Fit::new(
        &model("order = 'none'\n[initial]\n'transition[0,0]' = 0.35", &data),
        &data,
        &options,
    )
    .unwrap();
    assert_all_close(&started.estimates()[2..4], &[0.35, 0.65], 1e-15);
}

#[test]
fn a_variance_does_not_collapse() {
    let fit = fit("family = 'normal'", &Data::from_values([2, 2, 2, 5, 7]), Method::BaumWelch);
    // The values are whole numbers, so the floor is half of 1.
    assert_close(fit.estimate("sd[0]").unwrap(), 0.5, 1e-12);
    assert_says(&notes(&fit), "held at its floor");
}

#[test]
fn the_likelier_emission_may_be_impossible() {
    let hmm =
        hmm("family = 'normal'\n[fixed]\nstart = [1, 0]\ntransition = 0.5\nmean = [0, 50]\nsd = 1");
    assert_printed(hmm.log_likelihood(&Data::from_values([50])).unwrap(), "-1250.919");
}

#[test]
fn no_trials_say_nothing_and_too_few_are_an_error() {
    let data = |middle: f64, trials| {
        Data::from_sequences([Sequence {
            sizes: vec![4.0, trials, 5.0],
            ..Sequence::new([1.0, middle, 4.0])
        }])
    };
    assert_eq!(
        rational("family = 'binomial'", &data(0.0, 0.0)).fractions(),
        rational("family = 'binomial'", &data(NA, NA)).fractions()
    );
    assert_eq!(
        refusal("family = 'binomial'", &data(5.0, 3.0), &Options::default()),
        "step 1: 5 successes in only 3 trials"
    );
}

#[test]
fn filtering_does_not_look_ahead() {
    let hmm = hmm(
        "start = 'uniform'\n[fixed]\ntransition = [[0.9, 0.1], [0.2, 0.8]]\nemission = [[0.8, 0.2], [0.3, 0.7]]",
    );
    let (short, long) = (Data::from_values([0, 0, 1]), Data::from_values([0, 0, 1, 1, 1, 1]));
    assert_eq!(hmm.filtered(&short).unwrap(), hmm.filtered(&long).unwrap()[..6]);
    assert_ne!(hmm.smoothed(&short).unwrap(), hmm.smoothed(&long).unwrap()[..6]);
}

#[test]
fn a_spell_has_a_median() {
    // One observation leaves the transitions uniform, so the median spell is 1 / (1 - 1/2).
    let fit = fit("", &Data::from_values([1]), Method::Auto);
    let derived = fit.derived(&fit.draws(20_000, 1).unwrap());
    let [median, ..] =
        derived.quantiles(0.95)[derived.names.iter().position(|name| name == "spell[0]").unwrap()];
    assert!((median.value - 2.0).abs() < 4.0 * median.mc_error.unwrap());
}

#[test]
fn bad_input_gets_a_clear_error() {
    let (binary, options) = (Data::from_values([0, 1]), Options::default());
    assert_says(&refusal("", &Data::default(), &options), "there are no observations");
    assert_says(&refusal("", &Data::from_values([NA, NA]), &options), "there are no observations");
    assert_says(
        &refusal("symbols = ['a', 'b']", &text("a,x"), &options),
        "step 1: unknown symbol \"x\": the symbols are a, b",
    );
    assert_says(&refusal("", &Data::from_values([0, 1, 2]), &options), "`family");
    assert_says(&refusal("", &text("0,1,O,1"), &options), "step 2: \"O\" stands among numbers");
    assert_says(
        &refusal("family = 'poisson'", &Data::from_values([1.5]), &options),
        "1.5 is not a count",
    );
    assert_says(&refusal("[fixed]\n'transition[0]' = [0.5, 0.6]", &binary, &options), "sum to 1.1");
    assert_says(&refusal("[fixed]\nrate = 1", &binary, &options), "rate names no parameter");
    for (prior, weight) in ["prior-stay", "prior-switch", "prior-emission"]
        .into_iter()
        .flat_map(|prior| ["0", "-1", "nan", "inf"].map(|weight| (prior, weight)))
    {
        assert_says(
            &refusal(&format!("{prior} = {weight}"), &binary, &options),
            "must be positive",
        );
    }
}

#[test]
fn states_far_apart_keep_their_narrow_spread() {
    let truth = hmm(
        "family = 'normal'\nstart = 'uniform'\n[fixed]\ntransition = 0.5\nmean = [0, 1000]\nsd = 1",
    );
    let fit =
        fit("family = 'normal'", &truth.simulate(&[100], None, 1).unwrap().data, Method::Auto);
    ["sd[0]", "sd[1]"]
        .into_iter()
        .for_each(|name| assert_close(fit.estimate(name).unwrap(), 1.0, 0.3));
}

#[test]
fn a_missing_exposure_is_not_taken_for_one() {
    let data =
        Data::from_sequences([Sequence { sizes: vec![500.0, 800.0], ..Sequence::new([3, 9]) }]);
    for method in [Method::Auto, Method::BaumWelch] {
        let fit = fit("family = 'poisson'", &data, method);
        assert_says(&fit.forecast(1, &[]).unwrap_err().to_string(), "need them too");
        assert_says(&fit.score(&Data::from_values([4])).unwrap_err().to_string(), "need them too");
        assert_says(
            &fit.continued(&Data::from_values([4])).unwrap_err().to_string(),
            "no trials or exposure",
        );
    }
}

#[test]
fn the_bayes_factor_keeps_a_prior_that_the_states_share() {
    let factor = |description| {
        fit(description, &Data::from_values([3, 9, 1]), Method::Auto)
            .summary()
            .unwrap()
            .log_bayes_factor
    };
    assert_eq!(
        factor("family = 'poisson'\n[prior]\nrate = [50, 1]"),
        factor("prior-rate = [50, 1]")
    );
}

#[test]
fn an_order_that_is_too_unlikely_to_draw_under_still_decodes() {
    // State 0 must emit ones the less often, but is known to have emitted them all.
    let sequence = Sequence {
        known: [[Some(0); 12], [Some(1); 12]].concat(),
        ..Sequence::new([[1; 12], [0; 12]].concat())
    };
    let fit = fit("order = 'emission'", &Data::from_sequences([sequence]), Method::Exact);
    assert!(fit.draws(1000, 1).is_err());
    let decoding = fit.decode().unwrap();
    assert_eq!(decoding.path, [[0; 12], [1; 12]].concat());
    assert!(
        decoding.filtered.is_empty()
            && decoding.notes.concat().contains("no filtered probabilities")
    );
    assert!(decoding.rows().all(|step| step.probabilities.is_some() && step.filtered.is_none()));
}

#[test]
fn states_that_always_emit_alike_add_nothing_to_a_sampled_evidence() {
    let data = Data::from_values([1, 0, 1]);
    let two_of_three =
        "states = 3\n[fixed]\n'emission[0]' = [0.5, 0.5]\n'emission[1]' = [0.5, 0.5]";
    for alike in ["[fixed]\nemission = 0.5", two_of_three] {
        let [counted, sampled] = [Method::Exact, Method::Sample]
            .map(|method| fit(alike, &data, method).log_evidence().unwrap());
        assert!(
            (sampled.value - counted.value).abs() < 4.0 * sampled.mc_error.unwrap(),
            "{alike}: {sampled:?}"
        );
    }
}
