//! Options that take one of a few words.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// A parser of these words, which `--help` and completion scripts list.
pub fn choice<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(T, PossibleValue); N],
) -> impl TypedValueParser<Value = T> {
    let words = PossibleValuesParser::new(choices.clone().map(|(_, word)| word));
    words.map(move |typed| {
        let chosen = choices.iter().find(|(_, word)| word.matches(&typed, true));
        chosen.expect("the parser accepts only these words").0
    })
}

pub fn word(name: &'static str, help: &'static str) -> PossibleValue {
    PossibleValue::new(name).help(help)
}
