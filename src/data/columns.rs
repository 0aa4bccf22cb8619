//! Further columns: more responses at each step, and covariates.

use super::{Data, Sequence};
use crate::error::{Result, ensure};

impl Data {
    /// These data with a further column, whose sequences are as long as theirs.
    /// A [`Spec`](crate::Spec) can name it as a response or as a covariate.
    ///
    /// # Errors
    /// If the numbers or the lengths of the sequences differ.
    pub fn with_column(mut self, name: &str, column: Self) -> Result<Self> {
        let lengths = |data: &Self| {
            Vec::from_iter(data.sequences.iter().map(|sequence| sequence.values.len()))
        };
        ensure!(
            lengths(&self) == lengths(&column),
            self.error(format!(
                "the column {name:?} has sequences of other lengths than the first"
            ))
        );
        for (sequence, Sequence { values, sizes, .. }) in
            self.sequences.iter_mut().zip(column.sequences)
        {
            sequence.columns.insert(name.into(), Sequence { values, sizes, ..Sequence::default() });
        }
        self.column_labels.insert(name.into(), column.labels);
        Ok(self)
    }

    /// A further column as data of its own, with the ids and times of these.
    ///
    /// # Errors
    /// If a sequence lacks it, or has it at another length.
    pub fn column(&self, name: &str) -> Result<Self> {
        let of_sequence = |(index, sequence): (usize, &Sequence)| {
            let Sequence { id, times, rows, values, columns, frequency, position, .. } = sequence;
            match columns.get(name).cloned().unwrap_or_default() {
                column if column.values.len() == values.len() => Ok(Sequence {
                    id: id.clone(),
                    times: times.clone(),
                    rows: rows.clone(),
                    frequency: *frequency,
                    position: *position,
                    ..column
                }),
                _ if columns.is_empty() && index == 0 => {
                    Err(self.error(format!("the model needs the column {name:?} too")))
                }
                _ => Err(self.error(format!(
                    "sequence {} does not have the column {name:?} at each step",
                    self.id(index)
                ))),
            }
        };
        let file = self.place().rsplit_once(", column \"").map_or(self.place(), |(file, _)| file);
        Ok(Self {
            sequences: self.sequences.iter().enumerate().map(of_sequence).collect::<Result<_>>()?,
            labels: self.column_labels.get(name).cloned().unwrap_or_default(),
            source: format!("{file}, column {name:?}"),
            ..Self::default()
        })
    }

    /// The names of the further columns, which all sequences share.
    pub(super) fn column_names(&self) -> impl Iterator<Item = &String> {
        self.sequences.iter().take(1).flat_map(|sequence| sequence.columns.keys())
    }
}
