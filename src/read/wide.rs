//! Tables with one row for each sequence.

use super::value::{id, is_missing, is_text, number};
use super::{Input, layout::fold, quoted, read_value, steps::Steps, table::Table};
use crate::{Data, Result};
use hashbrown::HashSet;

const ID_NAMES: [&str; 7] =
    ["id", "subject", "patient", "person", "participant", "name", "sequence"];

pub(super) fn read(mut table: Table, input: &mut Input) -> Result<Data> {
    let options = input.options;
    let ids = options.id.as_ref().map(|name| table.column(name, input)).transpose()?;
    if table.names.len() == 1 && options.separator.is_none() {
        return Err(input.error(
            "--wide finds only one value in each row; if each character is a value, \
             give --separator none",
        ));
    }
    if ids.is_none() && !options.no_id {
        look_for_ids(&table, input)?;
    }
    // Columns with no name before the first named one hold row numbers, or nothing.
    let unnamed = table.names.iter().take_while(|name| name.is_empty()).count();
    let start = if options.no_id { 0 } else { unnamed };
    if start > 0 && ids != Some(0) {
        input.note("skipped the first column, which has no name");
    }
    let observed = |at: &usize| Some(*at) != ids;
    let missing: Vec<_> = options.missing.iter().map(|text| read_value(text)).collect();
    let absent = |cell: &str| is_missing(cell) || missing.iter().any(|m| *m == read_value(cell));

    let (mut steps, mut empty_rows) = (Steps::default(), Vec::new());
    table.for_each_row(input, |row| {
        let columns = (start..row.len()).filter(observed);
        let Some(last) = columns.clone().rfind(|&at| !absent(row.cell(at))) else {
            empty_rows.push(row.number);
            return Ok(());
        };
        let id = ids.map(|at| id(row.cell(at)));
        if id == Some("") {
            return Err(input.error_at(row.number, "the id is empty; every row needs one"));
        }
        steps.begin(id.unwrap_or_default(), row.number, input)?;
        columns
            .take_while(|&at| at <= last)
            .try_for_each(|at| steps.push(row.cell(at), row.number, input))
    })?;
    if let [first, ..] = empty_rows[..] {
        let count = empty_rows.len();
        input.note(format!("rows skipped for having no observations: {count}, from row {first}"));
    }
    let mut data = steps.into_data(input)?;
    if table.has_header {
        let times = (start..table.names.len()).filter(observed).map(|at| table.names[at].clone());
        for sequence in &mut data.sequences {
            sequence.times = times.clone().take(sequence.values.len()).collect();
        }
    }
    Ok(data)
}

/// Refuses a column that is probably an id, and notes one that might be.
fn look_for_ids(table: &Table, input: &mut Input) -> Result<()> {
    let (names, rows) = (&table.names, &table.sample);
    let numbered = |name: &String| name.contains(char::is_numeric);
    let named_as_id = |name: &String| {
        ID_NAMES.contains(&fold(name).as_str())
            || name.to_lowercase().ends_with("_id")
            || !name.is_empty()
                && !numbered(name)
                && names.iter().filter(|other| !other.is_empty() && !numbered(other)).count() == 1
                && names.iter().any(numbered)
    };
    let cells = |at: usize| rows.iter().map(move |row| row.cell(at));
    let distinct = |at: usize| {
        !names[at].is_empty()
            && rows.len() > 1
            && cells(at)
                .all(|cell| !is_missing(cell) && number(cell).is_none_or(|n| n.fract() == 0.0))
            && cells(at).collect::<HashSet<_>>().len() == rows.len()
    };
    let like_ids = |at: usize| {
        let next = |(a, b)| number(a).is_some_and(|a| Some(a + 1.0) == number(b));
        let elsewhere =
            |cell| rows.iter().any(|row| row.cells().filter(|c| *c == cell).count() > 1);
        rows.len() > 2 && cells(at).zip(cells(at).skip(1)).all(next)
            || cells(at).all(|cell| is_text(cell) && !elsewhere(cell))
    };
    let ends = [0, names.len() - 1];
    let probable = names.iter().position(named_as_id);
    let advice = |at: usize| {
        let name = quoted(&names[at]);
        format!("give --id {name} if column {name} holds ids, or --no-id if it holds observations")
    };
    if let Some(at) = probable.or(ends.into_iter().find(|&at| distinct(at) && like_ids(at))) {
        return Err(input.error(format!("a column looks like ids; {}", advice(at))));
    }
    if let Some(at) = ends.into_iter().find(|&at| distinct(at)) {
        input.note(format!("read every column as observations; {}", advice(at)));
    }
    Ok(())
}
