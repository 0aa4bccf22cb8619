//! Whatever is saved opens again, whole.

mod common;

use common::{assert_all_close, assert_says, cases, example, fit, flips, model};
use exact_hmm::{Budget, Data, Fit, Method, Model, Options, Search, Sequence, Spec};
use proptest::prelude::*;
use serde_json::{Value, json};

fn reopened(fit: &Fit) -> Fit {
    Fit::from_json(&fit.to_json().unwrap(), "kept", &Budget::default()).unwrap()
}

/// A kept file with one change.
fn edited(fit: &Fit, edit: impl FnOnce(&mut Value)) -> Fit {
    let mut kept: Value = serde_json::from_str(&fit.to_json().unwrap()).unwrap();
    edit(&mut kept);
    Fit::from_json(&kept.to_string(), "kept", &Budget::default()).unwrap()
}

const FAMILIES: [&str; 8] = [
    "family = 'categorical'",
    "family = 'categorical'\nmemory = 1",
    "family = 'categorical'\nstart = 'stationary'\norder = 'persistence'",
    "family = 'poisson'",
    "family = 'binomial'",
    "family = 'normal'",
    "family = 'negative-binomial'",
    "family = 'gamma'",
];

fn data(family: &str, labels: &[String], ids: &[String], codes: &[Option<usize>]) -> Data {
    let halves = codes.chunks(codes.len().div_ceil(2));
    let mut data = match family.contains("categorical") {
        true => Data::from_labels(
            halves.map(|own| own.iter().map(|code| code.map(|code| &labels[code]))),
        ),
        false => Data::from_sequences(halves.map(|own| {
            Sequence::new(own.iter().map(|code| code.map_or(f64::NAN, |code| 1.0 + code as f64)))
        })),
    };
    for (sequence, id) in data.sequences.iter_mut().zip(ids) {
        (sequence.id, sequence.times) = (id.clone(), vec![id.clone(); sequence.values.len()]);
        sequence.sizes = vec![
            4.0;
            if family.contains("binomial'") && !family.contains("negative") {
                sequence.values.len()
            } else {
                0
            }
        ];
    }
    data
}

proptest! {
    #![proptest_config(cases(120))]

    #[test]
    fn whatever_is_saved_opens(
        family in prop::sample::select(FAMILIES.to_vec()),
        method in prop::sample::select(vec![Method::Auto, Method::Sample, Method::BaumWelch, Method::Direct]),
        labels in prop::collection::vec(r#"(a|B|b|é|1|1\.50|NA|free|\{\}|[ \n,\]\["=:]){1,3}"#, 3),
        ids in prop::collection::vec("\\PC{0,3}", 2),
        codes in prop::collection::vec(prop::option::weighted(0.9, 0..3usize), 6..12),
        edit in 0..4,
    ) {
        let data = data(family, &labels, &ids, &codes);
        let budget = Budget { seconds: 0.02, ..Budget::default() };
        let options = Options { budget, search: Search { starts: 2, max_iterations: 50, ..Search::default() }, ..Options::using(method) };
        let made = Model::new(&Spec::from_toml(family)?, &data).and_then(|model| Fit::new(&model, &data, &options));
        prop_assume!(made.is_ok());
        let mut fit = made?;
        match edit {
            0 => fit.set_level(0.8)?,
            1 => fit.push(&data)?,
            2 => fit = Fit::given(&fit.point()?, &data, &options)?,
            _ => {}
        }
        let again = reopened(&fit);
        prop_assert_eq!(json!(again.summary()?), json!(fit.summary()?));
        prop_assert_eq!(json!(again.data()), json!(fit.data()));
        prop_assert_eq!(again.caveats(), fit.caveats());
        let (before, after) = (fit.decode()?, again.decode()?);
        let noise = 5.0 * [&before, &after].iter().flat_map(|own| &own.mc_errors).fold(0.0, |most, &own| f64::max(most, own));
        assert_all_close(&after.probabilities, &before.probabilities, 1e-9 + noise);
    }
}

#[test]
fn results_need_no_table() {
    let fit = fit("", &example("geyser"), Method::Exact);
    let small = Budget { memory: 1 << 20, ..Budget::default() };
    let kept = Fit::from_json(&fit.to_json().unwrap(), "kept", &small).unwrap();
    assert_eq!(kept.summary().unwrap(), fit.summary().unwrap());
    assert_eq!(kept.point().unwrap().parameters(), fit.point().unwrap().parameters());
    assert_says(&kept.decode().unwrap_err().to_string(), "`max-memory");
}

#[test]
fn fractions_come_back() {
    let fit = common::rational("", &Data::from_values([0, 1, 1, 0, 0]));
    assert_eq!(reopened(&fit).fractions(), fit.fractions());
}

#[test]
fn draws_come_from_the_file_and_not_from_the_seed() {
    let fit = fit("family = 'normal'", &example("earthquakes"), Method::Sample);
    let other_seed = edited(&fit, |kept| kept["options"]["seed"] = 99.into());
    assert_eq!(other_seed.draws(4096, 1).unwrap(), reopened(&fit).draws(4096, 1).unwrap());
    assert_all_close(
        &other_seed.draws(4096, 1).unwrap().values,
        &fit.draws(4096, 1).unwrap().values,
        1e-6,
    );
    assert!(fit.to_json().unwrap().len() < 250_000);
}

#[test]
fn new_draws_that_contradict_a_version_one_file_are_reported() {
    let fit = fit("family = 'poisson'", &example("earthquakes"), Method::Sample);
    for (shift, is_reported) in [(0.0, false), (-20.0, true)] {
        let old = edited(&fit, |kept| {
            (kept["version"], kept["draws"], kept["options"]["seed"]) =
                (1.into(), Value::Null, 2.into());
            kept["results"]["log_evidence"] = (fit.log_evidence().unwrap().value + shift).into();
        });
        assert_eq!(old.decode().unwrap().notes.concat().contains("disagree"), is_reported);
    }
}

#[test]
fn a_version_one_file_keeps_its_order_and_its_spaced_labels() {
    let mut spaced = Fit::load("tests/faults/spaced_label_fit.json", &Budget::default()).unwrap();
    assert_eq!(spaced.decode().unwrap().path.len(), 4);
    spaced.push(&Data::from_labels([[Some("rain")]])).unwrap();

    let mut ordered =
        Fit::load("tests/fixtures/three-symbols-v1.json", &Budget::default()).unwrap();
    let order = ordered.order().clone();
    ordered.decode().unwrap();
    ordered.push(&Data::from_labels([[Some("a")]])).unwrap();
    assert_eq!(ordered.order(), &order);
}

#[test]
fn every_method_refuses_what_the_memory_cannot_hold() {
    let (data, budget) = (common::flips(30, 1), Budget { memory: 20 << 20, ..Budget::default() });
    let small = |method| Options { budget: budget.clone(), ..Options::using(method) };
    for method in [Method::Auto, Method::Sample, Method::BaumWelch, Method::Direct] {
        assert_says(&common::refusal("states = 256", &data, &small(method)), "`max-memory");
    }
    let fit = Fit::new(&model("", &data), &data, &small(Method::Exact)).unwrap();
    assert_says(&fit.draws(3_000_000, 1).unwrap_err().to_string(), "`max-memory");
    assert_says(&fit.paths(3_000_000, 1).unwrap_err().to_string(), "`max-memory");
}

#[test]
fn another_level_gives_what_a_fit_at_that_level_does() {
    let data = flips(30, 1);
    for method in [Method::Exact, Method::Sample, Method::BaumWelch] {
        let (first, options) =
            (fit("", &data, method), Options { level: 0.5, ..Options::using(method) });
        let wide = first.summary().unwrap().clone();
        let refitted = Fit::new(first.model(), &data, &options).unwrap();
        assert_eq!(first.at_level(0.5).unwrap().summary().unwrap(), refitted.summary().unwrap());
        assert_eq!(first.summary().unwrap(), &wide);
        assert!(first.at_level(1.0).is_err());
    }
}
