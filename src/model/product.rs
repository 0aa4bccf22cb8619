//! Coding several columns: a pattern is a combination of their own patterns.

use super::Coded;
use super::coded::Pattern;
use hashbrown::HashMap;

impl Coded {
    /// Joins the codings of columns that have the same steps and no memory. The first has the
    /// known states.
    pub(super) fn product(columns: &[Self]) -> Self {
        let (mut numbers, mut combinations) = (HashMap::new(), Vec::<Vec<u32>>::new());
        let pattern_at = |step: usize| {
            let combination = columns.iter().map(|column| column.steps[step]).collect();
            *numbers.entry(combination).or_insert_with_key(|new: &Vec<u32>| {
                combinations.push(new.clone());
                combinations.len() as u32 - 1
            })
        };
        let steps = (0..columns[0].steps.len()).map(pattern_at).collect();
        let sequences = columns[0].sequences.clone();
        let mut product =
            Self { steps, sequences, windows: 1, final_context: Some(0), ..Self::default() };

        let mut is_observed = vec![false; combinations.len()];
        for (index, column) in columns.iter().enumerate() {
            product.column_starts.extend((index > 0).then_some(product.observations.len()));
            for (pattern, combination) in combinations.iter().enumerate() {
                let (part, first) =
                    (&column.patterns[combination[index] as usize], product.observations.len());
                for option in part.options() {
                    product.observations.push(column.observations[option]);
                    product.constants.push(column.constants[option]);
                    product.owners.push(pattern as u32);
                    is_observed[pattern] = true;
                }
                if index == 0 {
                    let options = first as u32..product.observations.len() as u32;
                    product.patterns.push(Pattern { options, known: part.known });
                }
            }
        }
        product.observed =
            product.steps.iter().filter(|&&pattern| is_observed[pattern as usize]).count();
        product
    }
}
