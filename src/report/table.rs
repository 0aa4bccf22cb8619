//! Records as a flat table, with one plain value in each cell.

use serde_json::{Map, Value};

/// The cells of a record by column name.
pub type Cells = Vec<(String, Value)>;

/// Spreads the lists and maps of a record into `name[key]`.
pub fn cells(record: Value) -> Cells {
    fn spread(name: String, value: Value, cells: &mut Cells) {
        let within = |key: &dyn std::fmt::Display| {
            if name.is_empty() { key.to_string() } else { format!("{name}[{key}]") }
        };
        match value {
            Value::Array(list) => list
                .into_iter()
                .enumerate()
                .for_each(|(key, value)| spread(within(&key), value, cells)),
            Value::Object(map) => {
                map.into_iter().for_each(|(key, value)| spread(within(&key), value, cells))
            }
            plain => cells.push((name, plain)),
        }
    }
    let mut cells = Vec::new();
    spread(String::new(), record, &mut cells);
    cells
}

/// A column for everything that any of some rows has.
pub fn column_names(rows: &[Cells]) -> Vec<String> {
    let (mut widest_first, mut columns) = (Vec::from_iter(rows), Vec::<String>::new());
    crate::numeric::sort_by_key(&mut widest_first, |row| std::cmp::Reverse(row.len()));
    widest_first.dedup_by(|a, b| a.iter().map(|cell| &cell.0).eq(b.iter().map(|cell| &cell.0)));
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

/// The values of each column, by name.
pub fn by_column(records: impl Iterator<Item = Value>) -> Map<String, Value> {
    let rows = Vec::from_iter(records.map(cells));
    let names = column_names(&rows);
    let mut columns = vec![Vec::with_capacity(rows.len()); names.len()];
    for row in rows {
        columns
            .iter_mut()
            .zip(under(&names, &row))
            .for_each(|(column, value)| column.push(value.clone()));
    }
    names.into_iter().zip(columns.into_iter().map(Value::Array)).collect()
}
