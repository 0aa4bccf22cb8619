//! The observations above the probabilities of the hidden states.

use super::draw::{Axis, Figure, Panel};
use super::estimator::note_method;
use super::timeline::{Columns, MOST_RESPONSES, observations, time_axis};
use crate::data::Time;
use crate::error::Result;
use crate::fit::Decoding;

const MOST_SEQUENCES: usize = 6;

/// The observations of each sequence above the probability of each state.
///
/// The first 6 sequences are shown, and a long one is drawn in blocks of steps.
pub fn decode(decoding: &Decoding) -> Result<String> {
    let fit = decoding.fit();
    let (data, k) = (fit.data(), fit.model().states());
    let mut figure = Figure::new("Observations and hidden states");
    note_method(&mut figure, fit.method(), Some(fit.status()));
    if !decoding.mc_errors.is_empty() {
        figure.note("The state probabilities are averaged over draws.");
    }
    let mut sequences: Vec<usize> =
        (0..data.sequences.len()).filter(|&at| !data.sequences[at].values.is_empty()).collect();
    figure.keep_first(MOST_SEQUENCES, &mut sequences, "sequences");
    let all = fit.model().columns_of(data)?;
    let mut responses = Vec::from_iter(fit.model().margins().iter().zip(&all));
    figure.keep_first(MOST_RESPONSES, &mut responses, "responses");
    let names: Vec<String> = (0..k).map(|state| format!("state {state}")).collect();
    for sequence in sequences {
        let (steps, modelled) = (&data.sequences[sequence], &fit.coded.data_sequences()[sequence]);
        let (length, skipped) = (steps.values.len(), steps.values.len() - modelled.len());
        let probabilities = |step: usize| {
            let t = modelled.start + step.checked_sub(skipped)?;
            decoding.probabilities.get(t * k..(t + 1) * k)
        };
        // Counting from the step that would be numbered zero puts the ticks on round years.
        let anchor = match Time::of(data, sequence, 0) {
            Time::Number(first) => first.saturating_neg(),
            Time::Label(_) => 0,
        };
        let (columns, x) = (Columns::new(0..length), time_axis(fit, sequence, 0..length, anchor));
        let unlabelled = Axis { label: String::new(), ..x.clone() };
        let mut above = Vec::from_iter(responses.iter().map(|&(margin, data)| {
            observations(&mut figure, (margin, data), sequence, &columns, unlabelled.clone())
        }));
        if data.sequences.len() > 1 || !steps.id.is_empty() {
            above[0].title = format!("sequence {}", data.id(sequence));
        }
        if columns.width() > 1 {
            figure.note("State probabilities are averaged within a block.");
        }
        if skipped > 0 {
            figure.note("The first steps, which the model conditions on, have no state.");
        }
        let below = Panel {
            title: String::new(),
            x,
            y: Axis::over("probability", [0.0, 1.0]),
            marks: columns.stacked(&names, probabilities),
            height: if data.sequences.len() > 1 { 80.0 } else { 130.0 },
        };
        figure.grid(1, above.into_iter().chain([below]));
    }
    Ok(figure.svg())
}
