//! Records as a flat table, with one plain value in each cell.

use serde_json::{Map, Value};
use std::fmt::{Display, Write};

/// The cells of a record by column name.
pub type Cells = Vec<(String, Value)>;

/// Visits the plain values within one that has a name. Those of lists and maps are called `name[key]`.
fn spread(name: &mut String, value: Value, visit: &mut impl FnMut(&str, Value)) {
    let mut within = |name: &mut String, key: &dyn Display, value: Value| {
        let len = name.len();
        if len == 0 { write!(name, "{key}") } else { write!(name, "[{key}]") }
            .expect("a string takes any text");
        spread(name, value, visit);
        name.truncate(len);
    };
    match value {
        Value::Array(list) => {
            list.into_iter().enumerate().for_each(|(key, value)| within(name, &key, value))
        }
        Value::Object(map) => map.into_iter().for_each(|(key, value)| within(name, &key, value)),
        plain => visit(name, plain),
    }
}

/// Spreads the lists and maps of a record into `name[key]`.
pub fn cells(record: Value) -> Cells {
    let mut cells = Vec::new();
    spread(&mut String::new(), record, &mut |name, value| cells.push((name.into(), value)));
    cells
}

/// A column for everything that any of some rows has.
pub fn column_names(rows: &[Cells]) -> Vec<String> {
    let (mut widest_first, mut columns) = (Vec::from_iter(rows), Vec::<String>::new());
    crate::numeric::sort_by_key(&mut widest_first, |row| std::cmp::Reverse(row.len()));
    widest_first.dedup_by(|a, b| has_same_names(a, b));
    for (name, value) in widest_first.into_iter().flatten() {
        // A null in one row stands for a whole list in another.
        let spread = |column: &String| {
            value.is_null() && column.strip_prefix(name).is_some_and(|rest| rest.starts_with('['))
        };
        if !columns.iter().any(|column| column == name || spread(column)) {
            columns.push(name.clone());
        }
    }
    columns
}

/// What a row has under each of some columns.
pub fn under<'a>(columns: &'a [String], row: &'a Cells) -> impl Iterator<Item = &'a Value> {
    columns.iter().enumerate().map(move |(at, column)| {
        row.iter()
            .skip(at)
            .chain(row)
            .find(|cell| cell.0 == *column)
            .map_or(&Value::Null, |cell| &cell.1)
    })
}

/// Consecutive rows with the same names, which are kept only in the first.
struct Run {
    first: Cells,
    columns: Vec<Vec<Value>>,
    rows: usize,
}

/// The values of each column, by name.
pub fn by_column(records: impl Iterator<Item = Value>) -> Map<String, Value> {
    let mut runs: Vec<Run> = Vec::new();
    let (mut name, mut row) = (String::new(), Cells::new());
    for record in records {
        let mut len = 0;
        spread(&mut name, record, &mut |name, value| {
            row.resize_with(row.len().max(len + 1), Default::default);
            name.clone_into(&mut row[len].0);
            (row[len].1, len) = (value, len + 1);
        });
        row.truncate(len);
        if runs.last().is_none_or(|run| !has_same_names(&run.first, &row)) {
            runs.push(Run { first: row.clone(), columns: vec![Vec::new(); len], rows: 0 });
        }
        let Run { columns, rows, .. } = runs.last_mut().expect("there is a run");
        columns.iter_mut().zip(&mut row).for_each(|(column, cell)| column.push(cell.1.take()));
        *rows += 1;
    }
    let names = column_names(&Vec::from_iter(runs.iter().map(|run| run.first.clone())));
    let column = |name: String| {
        let mut values = Vec::new();
        for Run { first, columns, rows } in &mut runs {
            match first.iter().position(|cell| cell.0 == name) {
                Some(at) => values.append(&mut columns[at]),
                None => values.resize(values.len() + *rows, Value::Null),
            }
        }
        (name, Value::Array(values))
    };
    names.into_iter().map(column).collect()
}

fn has_same_names(a: &Cells, b: &Cells) -> bool {
    a.iter().map(|cell| &cell.0).eq(b.iter().map(|cell| &cell.0))
}
