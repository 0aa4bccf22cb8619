//! Files as people save them give the right sequences, or an error that names the way out.

mod dialects;
mod other_programs;
mod panels;
mod properties;
mod times;

use exact_hmm::read::*;
use exact_hmm::{Data, Result};

/// Options from pairs such as `column=y id=id wide`.
fn options(pairs: &str) -> ReadOptions {
    let mut o = ReadOptions::default();
    for pair in pairs.split_whitespace() {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let text = Some(value.to_owned());
        match (name, value) {
            ("column", _) => o.column = text,
            ("id", _) => o.id = text,
            ("columns", _) => o.columns = text,
            ("quotes", "literal") => o.quotes = Some(Quotes::Literal),
            ("quotes", "multiline") => o.quotes = Some(Quotes::Multiline),
            ("time", _) => o.time = text,
            ("time-step", _) => o.time_step = text,
            ("trials", _) => o.trials = text,
            ("known", _) => o.known = text,
            ("sheet", _) => o.sheet = text,
            ("encoding", _) => o.encoding = text,
            ("missing", _) => o.missing.extend(text),
            ("skip", _) => o.skip = value.parse().ok(),
            ("wide", _) => o.wide = true,
            ("no-id", _) => o.no_id = true,
            ("header", "yes") => o.header = Some(Header::Yes),
            ("header", "no") => o.header = Some(Header::No),
            ("blank-lines", "gap") => o.blank_lines = Some(BlankLines::Gap),
            ("blank-lines", "skip") => o.blank_lines = Some(BlankLines::Skip),
            ("decimal", "point") => o.decimal = Some(Decimal::Point),
            ("decimal", "comma") => o.decimal = Some(Decimal::Comma),
            ("date-order", "dmy") => o.date_order = Some(DateOrder::Dmy),
            ("date-order", "ymd") => o.date_order = Some(DateOrder::Ymd),
            ("date-order", "mdy") => o.date_order = Some(DateOrder::Mdy),
            ("separator", "none") => o.separator = Some(Separator::None),
            ("separator", "comma") => o.separator = Some(Separator::Comma),
            _ => panic!("unknown option {pair}"),
        }
    }
    o
}

fn read(bytes: impl AsRef<[u8]>, pairs: &str) -> Result<Reading> {
    read_bytes(bytes.as_ref(), "f.csv", &options(pairs))
}

/// A setting as the command line spells it.
fn flag(name: &str, value: Option<&str>) -> String {
    value.map_or(format!("--{name}"), |value| format!("--{name} {value}"))
}

/// Sequences as `id: a b NA | id: c`.
fn show(data: &Data) -> String {
    let sequences = data.sequences.iter().map(|sequence| {
        let id = (!sequence.id.is_empty()).then(|| format!("{}:", sequence.id));
        let values = sequence.values.iter().map(|&v| data.label(v).unwrap_or("NA".into()));
        id.into_iter().chain(values).collect::<Vec<_>>().join(" ")
    });
    sequences.collect::<Vec<_>>().join(" | ")
}

/// Checks rows of file, options and sequences.
#[track_caller]
fn assert_read(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(text, pairs, expected)| {
        let found = read(text, pairs).map(|reading| show(&reading.data));
        (found.as_deref() != Ok(expected)).then(|| format!("{text:?} {pairs}: {found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// Checks rows of file, options and a part of the error.
#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(text, pairs, part)| match read(text, pairs) {
        Err(error) if error.worded(flag).contains(part) => None,
        found => Some(format!("{text:?} {pairs}: {:?}\n", found.map(|r| show(&r.data)))),
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
