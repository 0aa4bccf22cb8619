//! Which labels count as the same symbol, and in what order symbols stand.

use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::numeric::{sort_by, sort_by_key};
use hashbrown::HashMap;

/// The most symbols in an alphabet.
const MAX_SYMBOLS: usize = 10_000;

/// A message lists so many items, which fit on a line or two.
const MOST_LISTED: usize = 12;

/// The finite number that a label spells, if any.
pub fn number(label: &str) -> Option<f64> {
    label.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// The number that a value of the data stands for, unless it is missing or other text.
pub fn number_in(data: &Data, value: f64) -> Option<f64> {
    match data.labels.is_empty() {
        true => Some(value).filter(|value| !value.is_nan()),
        false => number(&data.label(value)?),
    }
}

/// From here on, different whole numbers can round to the same float.
pub const LARGEST_CODE: f64 = 9_007_199_254_740_992.0;

fn exact_number(label: &str) -> Option<f64> {
    number(label).filter(|number| number.abs() < LARGEST_CODE)
}

/// What is left of a label without its letter case and spaces, or its spelling as a whole number.
/// Other numerals stay as they are, since the codes 250.1 and 250.10 differ, as do 8 and 008.
fn plain(label: &str) -> String {
    let is_padded = matches!(label.trim().as_bytes(), [b'0', b'0'..=b'9', ..]);
    let whole = exact_number(label).filter(|number| number.fract() == 0.0 && !is_padded);
    whole.map_or_else(|| label.trim().to_lowercase(), |number| (number + 0.0).to_string())
}

/// The first items of a list, for a message.
pub fn listed(items: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = items.iter().take(MOST_LISTED).map(AsRef::as_ref).collect();
    shown.join(", ") + if items.len() > MOST_LISTED { ", ..." } else { "" }
}

/// The distinct symbols in the data, sorted, each in its commonest spelling.
/// Data of only 0 or only 1 have both. Stops early past the limit.
pub fn infer(data: &Data) -> Vec<String> {
    let mut counts = HashMap::<u64, usize>::new();
    for value in data.observed() {
        *counts.entry(value.to_bits()).or_default() += 1;
        if counts.len() > 2 * MAX_SYMBOLS {
            break;
        }
    }
    let spelling = |(bits, count)| Some((data.label(f64::from_bits(bits))?, count));
    let mut spellings: Vec<(String, usize)> = counts.into_iter().filter_map(spelling).collect();
    sort_by_key(&mut spellings, |(label, count)| (plain(label), usize::MAX - count, label.clone()));
    spellings.dedup_by_key(|(label, _)| plain(label));
    let mut symbols: Vec<String> = spellings
        .into_iter()
        .map(|(label, _)| label.trim().to_owned())
        .filter(|label| !label.is_empty())
        .collect();
    if symbols.iter().all(|symbol| number(symbol).is_some()) {
        sort_by(&mut symbols, |a, b| number(a).partial_cmp(&number(b)).expect("finite numbers"));
        symbols = symbols.iter().map(|symbol| plain(symbol)).collect();
        if symbols.iter().all(|symbol| symbol == "0" || symbol == "1") {
            symbols = vec!["0".into(), "1".into()];
        }
    }
    symbols
}

pub fn check_count(symbols: &[String]) -> Result<()> {
    ensure!(
        symbols.len() <= MAX_SYMBOLS,
        Error::range("the number of symbols", format!("at most {MAX_SYMBOLS}"), "more")
            .advise("if these are counts or measurements, choose their `family`")
    );
    ensure!(
        symbols.len() > 1,
        Error::input("the alphabet", format!("the only symbol is {:?}", listed(symbols)))
            .advise("declare the others with `symbols`")
    );
    Ok(())
}

/// Finds a label in an alphabet: as it is spelled, or else by its plain form.
#[derive(Debug, Default)]
pub struct Lookup {
    labels: HashMap<String, usize>,
    numbers: HashMap<u64, usize>,
}

impl Lookup {
    pub fn new(symbols: &[String]) -> Result<Self> {
        let plain = symbols.iter().map(|symbol| plain(symbol)).zip(0..);
        let mut lookup = Self {
            labels: plain.chain(symbols.iter().cloned().zip(0..)).collect(),
            numbers: HashMap::new(),
        };
        for (position, symbol) in symbols.iter().enumerate() {
            // A number is the symbol that spells it as numbers are printed, or else any that equals it.
            if let Some(number) = exact_number(symbol).map(|number| number + 0.0) {
                let printed = lookup.labels.get(&number.to_string());
                lookup.numbers.insert(number.to_bits(), printed.copied().unwrap_or(position));
            }
        }
        for (position, symbol) in symbols.iter().enumerate() {
            ensure!(!symbol.is_empty(), Error::input("the alphabet", "a declared symbol is empty"));
            ensure!(
                lookup.position(symbol) == Some(position),
                Error::input("the alphabet", format!("the symbol {symbol:?} is declared twice"))
            );
        }
        Ok(lookup)
    }

    /// The position of a number, without the cost of spelling it.
    pub fn of_number(&self, number: f64) -> Option<usize> {
        self.numbers.get(&number.to_bits()).copied()
    }

    pub fn position(&self, label: &str) -> Option<usize> {
        let spelled = self.labels.get(label).or_else(|| self.labels.get(&plain(label)));
        spelled.copied().or_else(|| self.of_number(exact_number(label)?))
    }
}
