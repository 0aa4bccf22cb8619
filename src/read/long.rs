//! Tables with one row for each step.

use super::table::{Table, id_of};
use super::{BlankLines, Input, column::Column, listed, quoted, steps::Steps};
use crate::advice::Advice;
use crate::data::Data;
use crate::error::{Error, Result};

pub(super) fn read(mut table: Table, input: &mut Input) -> Result<Data> {
    let options = input.options;
    let find = |name: Option<&String>| name.map(|name| table.column(name, input)).transpose();
    let ids = options.id.as_ref().map_or(Ok(Vec::new()), |list| table.columns(list, input))?;
    let times = find(options.time.as_ref())?;
    let sizes = find(options.trials.as_ref().or(options.exposure.as_ref()))?;
    let known = find(options.known.as_ref())?;
    let mut steps = Steps::of_table(&table, input)?;
    let further = Vec::from_iter(steps.placed().map(|column| column.place));
    let others: Vec<usize> = [times, sizes, known]
        .into_iter()
        .flatten()
        .chain(ids.clone())
        .chain(further.clone())
        .collect();
    let values = match find(options.column.as_ref())? {
        Some(column) => column,
        None => only_column(&table, &others, input)?,
    };
    let names = table.names.clone();
    if others.contains(&values) && known != Some(values) {
        let name = quoted(&names[values]);
        return Err(input.error(format!(
            "column {name} is named both for the observations and for something else"
        )));
    }

    let column = |at: usize| Column::named(&names[at]);
    if table.has_header || names.len() > 1 {
        steps.values = column(values);
    }
    (steps.times, steps.sizes, steps.known) =
        (times.map(column), sizes.map(column), known.map(column));
    let last = others.iter().copied().fold(values, usize::max);
    let one_column = names.iter().filter(|name| !name.is_empty()).count() == 1
        && table.sample.iter().all(|row| row.filled().count() <= 1);
    let can_repeat_header = table.has_header && !one_column;
    let name = names[values].as_str();
    let has_extras = times.or(sizes).or(known).is_some() || !further.is_empty();
    let (mut previous, mut skipped) = (table.top, 0);
    let has_only_row_order = ids.is_empty() && times.is_none();
    table.for_each_row(input, |row, input| {
        let error = |column: usize, problem| {
            let name = quoted(&names[column]);
            Error::input(format!("{}, column {name}, row {}", input.name, row.number), problem)
        };
        for blank in previous + 1..row.number {
            match options.blank_lines {
                Some(BlankLines::Gap) if has_only_row_order => {
                    steps.push("".into(), blank, input)?;
                    steps.sizes.iter_mut().chain(&mut steps.known).for_each(|c| c.push("".into()));
                    steps.push_further(None);
                }
                None if one_column => return Err(unclear_blank(blank, input)),
                _ => skipped += 1,
            }
        }
        previous = row.number;
        if row.len() <= last {
            return Err(error(last, "the row ends before this column; write NA if it is missing"));
        }
        let value = row.cell(values);
        if can_repeat_header && value == name && row.cells().eq(&names) {
            return Err(input.error_at(row.number, "the header is repeated here; remove this row"));
        }
        if !ids.is_empty() {
            steps.switch_to(&id_of(row, &ids, input)?);
        }
        let push = |at: Option<usize>, column: &mut Option<Column>| {
            if let (Some(at), Some(column)) = (at, column) {
                column.push(row.typed_cell(at));
            }
        };
        if has_extras {
            push(times, &mut steps.times);
            push(sizes, &mut steps.sizes);
            push(known, &mut steps.known);
            steps.push_further(Some(row));
        }
        steps.push(row.typed_cell(values), row.number, input)
    })?;
    if skipped > 0 {
        let note = format!("blank rows skipped: {skipped}");
        match has_only_row_order && options.blank_lines.is_none() {
            true => input.note_with(note, "`blank-lines=gap` keeps them"),
            false => input.note(note),
        }
    }
    steps.into_data(input)
}

fn unclear_blank(row: u32, input: &Input) -> Error {
    input
        .error_at(row, "a blank line could be a missing value or nothing")
        .advise("give `blank-lines=gap` or `blank-lines=skip`")
}

/// The one column that is left for the observations.
fn only_column(table: &Table, taken: &[usize], input: &mut Input) -> Result<usize> {
    let has_data = |at: usize| table.sample.iter().any(|row| !row.cell(at).is_empty());
    let free = (0..table.names.len()).filter(|at| !taken.contains(at));
    let (named, mut unnamed): (Vec<usize>, Vec<usize>) =
        free.partition(|&at| table.has_header && !table.names[at].is_empty());
    unnamed.retain(|&at| has_data(at) || table.names.len() == 1);
    let (names, options) = (listed(&table.names), input.options);
    match (&named[..], &unnamed[..]) {
        (&[only], []) | ([], &[only]) => Ok(only),
        (&[only], [0]) => {
            input.note("skipped the first column, which has no name");
            Ok(only)
        }
        ([], []) => Err(input.error(format!("no column is left for observations among {names}"))),
        _ => {
            let (problem, advice) = match table.has_header {
                true => (
                    "there are several columns",
                    "choose the observations with `column`; the columns are {}",
                ),
                false => {
                    ("there is no header", "choose the observations by position with `column`: {}")
                }
            };
            let could_be_wide = options.named_columns().count() == options.id.iter().count();
            let could_be_decimals = !table.has_header
                && table.names.len() == 2
                && input.can_take_separator()
                && options.decimal.is_none();
            Err(input
                .error(problem)
                .advise(Advice::with(advice, names))
                .advise_if(could_be_wide, "if each row is a sequence, give `wide`")
                .advise_if(could_be_decimals, "for decimal commas, give `decimal=comma`"))
        }
    }
}
