//! Panels that share one hidden path, and the averaged modes of separate sequences.

mod common;

use common::*;
use exact_hmm::compare::{Check, Comparison, Design, HoldOut, Study, Truth};
use exact_hmm::{Budget, Data, Fit, Method, Options, Position, Sequence};

const MIGRATIONS: &str = "symbols = [0, 1]\nmemory = 1\nshared-path = true";

fn from(first: f64, values: &[f64]) -> Sequence {
    Sequence { position: Some(Position { first, step: 1.0 }), ..Sequence::new(values.to_vec()) }
}

fn evidence(description: &str, sequences: &[Sequence]) -> f64 {
    fit(description, &Data::from_sequences(sequences.to_vec()), Method::Exact)
        .log_evidence()
        .unwrap()
        .value
}

/// The expected value comes from enumerating every path in fractions.
#[test]
fn three_double_chains_have_their_enumerated_evidence() {
    let panel =
        [0b001101010, 0b111110000, 0b011010010].map(|number| Sequence::new(bits(number, 9)));
    assert_close(evidence(MIGRATIONS, &panel), -18.569757872720874, 1e-13);
}

#[test]
fn a_gap_in_migrations_parts_a_sequence_and_is_noted() {
    let other = from(0.0, &[0.0, 0.0, 1.0, 1.0, 0.0, 1.0]);
    let whole = [other.clone(), from(0.0, &[0.0, 1.0, NA, 1.0, 1.0, 0.0])];
    assert_close(
        evidence(MIGRATIONS, &whole),
        evidence(MIGRATIONS, &[other, from(0.0, &[0.0, 1.0]), from(3.0, &[1.0, 1.0, 0.0])]),
        1e-13,
    );
    let fit = fit(MIGRATIONS, &Data::from_sequences(whole), Method::Auto);
    assert_says(&fit.summary().unwrap().notes.join(" "), "1 of the observations, just after a gap");
}

#[test]
fn sequences_that_take_turns_are_one_sequence() {
    let parts = [from(1994.0, &[7.0, 1.0]), from(1990.0, &[0.0, 1.0, 6.0])];
    let whole = Data::from_values([0.0, 1.0, 6.0, NA, 7.0, 1.0]);
    for method in [Method::Exact, Method::BaumWelch] {
        let shared = fit(
            "family = 'poisson'\nshared-path = true",
            &Data::from_sequences(parts.clone()),
            method,
        );
        let (kept, alone) = (
            Fit::from_json(&shared.to_json().unwrap(), "kept", &Budget::default()).unwrap(),
            fit("family = 'poisson'", &whole, method),
        );
        assert_all_close(&shared.estimates(), &alone.estimates(), 1e-6);
        let expected = alone.decode().unwrap().probabilities;
        assert_all_close(
            &kept.decode().unwrap().probabilities,
            &[&expected[8..], &expected[..6]].concat(),
            1e-6,
        );
        assert_says(
            &shared.forecast(1, &[]).unwrap_err().to_string(),
            "sequence 1 is not observed at the end",
        );
    }
}

#[test]
fn many_firms_show_the_cycle_and_never_leave_default() {
    let absorbing = "symbols = ['good', 'poor', 'default']\nmemory = 1\nshared-path = true\norder = 'emission:good,poor'\n[fixed]\n'emission[0,default]' = [0, 0, 1]\n'emission[1,default]' = [0, 0, 1]";
    let values = "start = [1, 0]\ntransition = [[0.7, 0.3], [0.4, 0.6]]\n'emission[0,good]' = [0.95, 0.049, 0.001]\n'emission[0,poor]' = [0.2, 0.79, 0.01]\n'emission[1,good]' = [0.8, 0.19, 0.01]\n'emission[1,poor]' = [0.05, 0.87, 0.08]";
    let truth = hmm(&format!("{absorbing}\n{values}"));
    let simulation = truth.simulate(&[30; 2000], None, 1).unwrap();
    assert!(simulation.states.iter().all(|path| *path == simulation.states[0]));
    let fit = fit(absorbing, &simulation.data, Method::Auto);
    assert!(fit.decode().unwrap().path[..29].iter().eq(simulation.states[0].iter().flatten()));
    for (row, expected) in fit
        .summary()
        .unwrap()
        .parameters
        .iter()
        .zip(truth.parameters())
        .filter(|(row, _)| !row.fixed)
    {
        assert!((row.estimate - expected).abs() < 4.0 * row.sd.unwrap(), "{row:?}");
    }
}

#[test]
fn what_cannot_be_shared_is_refused_by_its_place() {
    let refused = |description: &str, data: Data| {
        refusal(&format!("shared-path = true\n{description}"), &data, &Options::default())
    };
    let pair = |second: Sequence| {
        Data::from_sequences([
            Sequence { known: vec![Some(0), None], ..from(0.0, &[0.0, 1.0]) },
            second,
        ])
    };
    assert_says(
        &refused("", pair(from(0.5, &[0.0, 1.0]))),
        "sequence 1, step 0: this falls between the steps",
    );
    assert_says(
        &refused("", pair(Sequence { known: vec![Some(1)], ..from(0.0, &[0.0]) })),
        "another known state",
    );
    let seasons = Data::from_sequences([Sequence::new([0, 1]), Sequence::new([0, 0])]);
    assert_says(
        &refused(
            "transition-by = 'season'",
            pair(from(0.0, &[0.0, 1.0])).with_column("season", seasons).unwrap(),
        ),
        "sequence 1, step 1: another sequence has another value of \"season\"",
    );
}

#[test]
fn new_and_held_out_sequences_are_scored_on_the_same_path() {
    let (description, options) =
        ("family = 'poisson'\nprior-rate = [1, 0.3]\nshared-path = true", Options::default());
    let [early, late] = [from(0.0, &[0.0, 6.0, 7.0, 1.0]), from(2.0, &[5.0, 0.0])];
    let alone = |sequence: &Sequence| Data::from_sequences([sequence.clone()]);
    let refused = fit(description, &alone(&late), Method::Exact).score(&alone(&early)).unwrap_err();
    assert_says(&refused.to_string(), "starts before the shared path");

    let both = Data::from_sequences([early.clone(), late.clone()]);
    let scores = [early, from(0.0, &[NA, NA, 5.0, 0.0])]
        .map(|kept| evidence(description, &both.sequences) - evidence(description, &[kept]));
    for seed in 0..4 {
        let check = Check::new(
            &model(description, &both),
            &both,
            HoldOut(0.5),
            &Options { seed, ..options.clone() },
        )
        .unwrap();
        let score = check.posterior.unwrap().out_of_sample.unwrap();
        assert_close(score.log_score.unwrap(), scores[usize::from(score.observations == 4)], 1e-12);
    }
}

#[test]
fn averaged_modes_do_not_depend_on_the_order_of_the_sequences() {
    let mut data = Data::from_sequences(
        [0b000000, 0b111111, 0b000111, 0b010101, 0b111110, 0b001100, 0b000001, 0b111000]
            .map(|number| Sequence::new(bits(number, 6))),
    );
    let averaged = |data: &Data| {
        Comparison::new(&model("states = 1\nmemory = 1", data), data, &Options::default())
            .unwrap()
            .averaged
            .unwrap()
    };
    let forwards = averaged(&data);
    data.sequences.reverse();
    assert_all_close(&averaged(&data).trimmed, &forwards.trimmed, 1e-9);
}

#[test]
fn averaged_modes_of_one_state_are_means_of_shares() {
    let data = Data::from_sequences(
        [&[1, 0][..], &[1, 0, 0, 0], &[1, 1, 0, 0, 0], &[1; 3]]
            .map(|values| Sequence::new(values.to_vec())),
    );
    let averaged = Comparison::new(&model("states = 1", &data), &data, &Options::default())
        .unwrap()
        .averaged
        .unwrap();
    assert_close(averaged.unit[3], (0.5 + 0.25 + 0.4 + 1.0) / 4.0, 1e-9);
    // The last sequence's mode calls the others impossible.
    assert_close(averaged.trimmed[3], (0.5 + 0.25 + 0.4) / 3.0, 1e-9);
}

#[test]
fn a_study_of_panels_finds_equal_lengths_averaged_as_they_are_pooled() {
    let truth = Truth::Fixed(hmm("states = 1\nfamily = 'poisson'\nfixed.rate = 3"));
    let study = Study::run(
        &Design { truth, lengths: vec![5], sequences: 4, replicates: 0..10, ..Design::default() },
        &Options::default(),
    )
    .unwrap();
    let cell = &study.lengths[0];
    assert_close(cell.averaged.as_ref().unwrap().unit.summed_mse, cell.summed_mse.baum_welch, 1e-9);
}
