//! What holds for any text.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_dialect_gives_the_values_that_were_written(
        halves in prop::collection::vec(prop::option::weighted(0.8, 0..40u8), 0..20),
        separator in prop::sample::select(vec![",", ";", "\t", "|", ", "]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        quote in prop::sample::select(vec!["", "\""]),
        (title, decimal_comma) in any::<(bool, bool)>(),
    ) {
        let values: Vec<_> = [Some(1)].iter().chain(&halves).map(|h| h.map(|h| f64::from(h) / 2.0)).collect();
        let mark = if decimal_comma && !separator.contains(',') { "," } else { "." };
        let line = |t: &str, y: &str| format!("{quote}{t}{quote}{separator}{quote}{y}{quote}{end}");
        let mut text = if title { format!("A title{end}{end}") } else { String::new() };
        text += &line("t", "y");
        for (t, value) in values.iter().enumerate() {
            let cell = value.map(|value| value.to_string().replace('.', mark));
            text += &line(&t.to_string(), &cell.unwrap_or_default());
        }
        let sequence = read(&text, "time=t")?.data.sequences.remove(0);
        let found: Vec<_> = sequence.values.iter().map(|&v| (!v.is_nan()).then_some(v)).collect();
        prop_assert_eq!(found, values);
        prop_assert_eq!(sequence.rows[0], if title { 4 } else { 2 });
    }

    #[test]
fn an_escaped_label_is_read_back(label in r#"(a|NA|#REF!|1\.50|[-+=@'",]){1,4}"#) {
    let cell = format!("\"{}\"", escape(&label).replace('"', "\"\""));
    let data = read(format!("id,y\n{cell},{cell}\n{cell},other\n"), "id=id column=y")?.data;
    prop_assert_eq!(show(&data), format!("{label}: {label} other"));
}

#[test]
fn no_text_causes_a_panic(
        text in "(t,y\n)?(0|1|é|y|NA|1e308|-1e308|2024-01|Q|:|>|# |total|\"|,|,|;| |\r|\n|\n){0,24}",
        pairs in prop::sample::select(vec![
            "", "wide", "time=t", "id=t", "wide id=t", "header=yes", "header=no time=1 column=2",
            "skip=1", "separator=none wide", "known=t blank-lines=gap",
        ]),
    ) {
        if let Ok(reading) = read(&text, pairs) {
            for sequence in &reading.data.sequences {
                prop_assert_eq!(sequence.rows.len(), sequence.values.len());
            }
        }
    }
}
