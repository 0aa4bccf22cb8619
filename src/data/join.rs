//! Adding more sequences, or more steps, to data.

use super::{Data, Sequence};
use crate::error::Result;

impl Data {
    /// These sequences, followed by those of `more`.
    pub(crate) fn joined(&self, more: &Self) -> Result<Self> {
        let mut joined = self.first_columns_joined(more);
        for name in self.column_names().chain(more.column_names()) {
            let column = self.column(name)?.first_columns_joined(&more.column(name)?);
            joined = joined.with_column(name, column)?;
        }
        Ok(joined)
    }

    fn first_columns_joined(&self, more: &Self) -> Self {
        let mut joined = self.clone();
        joined.sequences.extend(more.sequences.iter().cloned());
        if self.labels == more.labels {
            return joined;
        }
        // The two number their labels differently, so all are spelled out and numbered anew.
        let parts = [self, more]
            .into_iter()
            .flat_map(|data| data.sequences.iter().map(move |sequence| (data, sequence)));
        let text = Self::from_labels(
            parts.map(|(data, sequence)| sequence.values.iter().map(|&value| data.label(value))),
        );
        for (sequence, relabelled) in joined.sequences.iter_mut().zip(text.sequences) {
            sequence.values = relabelled.values;
        }
        Self { labels: text.labels, ..joined }
    }

    /// These sequences, with the first of `more` carrying on the last of them.
    pub(crate) fn continued(&self, more: &Self) -> Result<Self> {
        more.validate()?;
        let (mut joined, first_new) = (self.joined(more)?, self.sequences.len());
        if first_new > 0 && !more.sequences.is_empty() {
            let next = joined.sequences.remove(first_new);
            // Of several equal sequences, one carries on.
            let last = &mut joined.sequences[first_new - 1];
            let others = (last.copies() > 1)
                .then(|| Sequence { frequency: Some(last.copies() - 1), ..last.clone() });
            last.frequency = None;
            last.append(next);
            joined.sequences.splice(first_new - 1..first_new - 1, others);
        }
        Ok(joined)
    }
}

impl Sequence {
    fn append(&mut self, next: Self) {
        fn append<T: Clone>(list: &mut Vec<T>, more: Vec<T>, lengths: [usize; 2], filler: T) {
            if !list.is_empty() || !more.is_empty() {
                list.resize(lengths[0], filler.clone());
                list.extend(more);
                list.resize(lengths[0] + lengths[1], filler);
            }
        }
        let lengths = [self.values.len(), next.values.len()];
        self.values.extend(next.values);
        // Earlier steps without a size had a size of 1. Later ones must say theirs.
        if !next.sizes.is_empty() {
            self.sizes.resize(lengths[0], 1.0);
        }
        append(&mut self.sizes, next.sizes, lengths, f64::NAN);
        append(&mut self.known, next.known, lengths, None);
        append(&mut self.times, next.times, lengths, String::new());
        append(&mut self.rows, next.rows, lengths, 0);
        for (name, column) in next.columns {
            self.columns.entry(name).or_default().append(column);
        }
    }
}
