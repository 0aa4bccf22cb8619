//! Tables with one row for each sequence.

use super::table::{Table, id_of};
use super::value::{Missing, is_missing, is_text, number};
use super::{Input, header::fold, quoted, steps::Steps};
use crate::advice::Advice;
use crate::data::Data;
use crate::error::Result;
use hashbrown::{HashMap, HashSet};

pub(super) const ID_NAMES: [&str; 7] =
    ["id", "subject", "patient", "person", "participant", "name", "sequence"];

pub(super) fn read(mut table: Table, input: &mut Input) -> Result<Data> {
    let options = input.options;
    let find =
        |list: &Option<String>| list.as_ref().map(|list| table.columns(list, input)).transpose();
    let (ids, chosen) = (find(&options.id)?.unwrap_or_default(), find(&options.columns)?);
    let mut steps = Steps::of_table(&table, input)?;
    let taken = Vec::from_iter(steps.placed().map(|column| column.place).chain(ids.clone()));
    if let Some(&both) = chosen.iter().flatten().find(|column| taken.contains(column)) {
        return Err(input
            .error(format!("column {} is named twice", quoted(&table.names[both])))
            .advise("keep `columns` to the observations"));
    }
    let first =
        if chosen.is_none() { first_observed_column(&table, &ids, &taken, input)? } else { 0 };
    let observed = |width: usize| {
        chosen.clone().unwrap_or_else(|| (first..width).filter(|at| !taken.contains(at)).collect())
    };
    let missing = Missing::new(&options.missing);
    let mut empty_rows = Vec::new();
    table.for_each_row(input, |row, input| {
        let columns: Vec<usize> = observed(row.len());
        let is_present = |&at: &usize| !is_missing(row.cell(at)) && !missing.contains(row.cell(at));
        let Some(last) = columns.iter().rposition(is_present) else {
            empty_rows.push(row.number);
            return Ok(());
        };
        steps.begin(&id_of(row, &ids, input)?, row.number, input)?;
        columns[..=last].iter().try_for_each(|&at| {
            steps.push_further(Some(row));
            steps.push(row.typed_cell(at), row.number, input)
        })
    })?;
    if let [first, ..] = empty_rows[..] {
        let count = empty_rows.len();
        input.note(format!("rows skipped for having no observations: {count}, from row {first}"));
    }
    let mut data = steps.into_data(input)?;
    if table.has_header {
        let times = observed(table.names.len()).into_iter().map(|at| table.names[at].clone());
        for sequence in &mut data.sequences {
            sequence.times = times.clone().take(sequence.values.len()).collect();
        }
    }
    Ok(data)
}

/// Where the observations start, if the user has not chosen their columns.
fn first_observed_column(
    table: &Table,
    ids: &[usize],
    taken: &[usize],
    input: &mut Input,
) -> Result<usize> {
    let options = input.options;
    if table.names.len() == 1 && options.separator.is_none() {
        let error = input.error("a wide file has only one value in each row");
        return Err(error
            .advise_if(!input.is_workbook, "if each character is a value, give `separator=none`"));
    }
    if options.no_id {
        return Ok(0);
    } else if ids.is_empty() {
        look_for_ids(table, taken, input)?;
    } else {
        refuse_other_columns(table, taken, input)?;
    }
    // Columns with no name before the first named one hold row numbers, or nothing.
    let unnamed = table.names.iter().take_while(|name| name.is_empty()).count();
    if unnamed > 0 && !ids.contains(&0) {
        input.note("skipped the first column, which has no name");
    }
    Ok(unnamed)
}

/// Refuses a column such as `sex` among the steps: the only kind that is not numbered like `t1`
/// and `t2`, or the only one whose text occurs in no other.
fn refuse_other_columns(table: &Table, taken: &[usize], input: &Input) -> Result<()> {
    let (names, rows) = (&table.names, &table.sample);
    let named: Vec<usize> =
        (0..names.len()).filter(|at| !taken.contains(at) && !names[*at].is_empty()).collect();
    let is_numbered = |&at: &usize| names[at].contains(char::is_numeric);
    let has_numbered_steps = named.iter().filter(|at| is_numbered(at)).count() > 1;
    let mut column_of = HashMap::<&str, Option<usize>>::new();
    for (at, cell) in named.iter().flat_map(|&at| rows.iter().map(move |row| (at, row.cell(at)))) {
        column_of
            .entry(cell)
            .and_modify(|only| *only = only.filter(|&only| only == at))
            .or_insert(Some(at));
    }
    let stands_apart = |&at: &usize| {
        rows.iter().all(|row| is_text(row.cell(at)) && column_of[row.cell(at)] == Some(at))
    };
    let is_alone_apart = rows.len() > 2
        && named.len() > 2
        && named.iter().filter(|at| stands_apart(at)).count() == 1;
    let is_other = |at: &usize| {
        if has_numbered_steps { !is_numbered(at) } else { is_alone_apart && stands_apart(at) }
    };
    let (others, steps): (Vec<usize>, Vec<usize>) = named.iter().copied().partition(is_other);
    let Some(&other) = others.first() else { return Ok(()) };
    let range = |run: &[usize]| format!("{}:{}", names[run[0]], names[run[run.len() - 1]]);
    let ranges: Vec<String> = steps.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    Err(input.error(format!("column {} is not like the steps", quoted(&names[other]))).advise(
        Advice::with(
            "choose the observations, such as with `columns={}`",
            quoted(&ranges.join(",")),
        ),
    ))
}

/// Refuses a column that is probably an id, and notes one that might be.
fn look_for_ids(table: &Table, taken: &[usize], input: &mut Input) -> Result<()> {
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
        !taken.contains(&at)
            && !names[at].is_empty()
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
    let probable = (0..names.len()).find(|at| !taken.contains(at) && named_as_id(&names[*at]));
    let advice = |at: usize| {
        Advice::with(
            "give `id={}` if column {} holds ids, `no-id` if it holds observations, or `columns` to leave it out",
            quoted(&names[at]),
        )
    };
    if let Some(at) = probable.or(ends.into_iter().find(|&at| distinct(at) && like_ids(at))) {
        return Err(input.error("a column looks like ids").advise(advice(at)));
    }
    if let Some(at) = ends.into_iter().find(|&at| distinct(at)) {
        input.note_with("read every column as observations", advice(at));
    }
    Ok(())
}
