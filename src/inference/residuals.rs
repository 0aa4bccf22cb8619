//! Where each observation falls in its conditional distribution (Hoff, 5.1.2).

use super::Given;
use super::trellis::window;
use crate::model::{Coded, Emissions, Model, Observation, Part};

/// The probabilities of less than an observation, and of at most it.
pub type Bracket = [f64; 2];

/// For each modelled step, its bracket given all other observations and given the earlier ones.
/// It is that of one margin, and the other columns of the same step are left out.
/// There is none where the step is missing, or where memory links it to a missing symbol.
pub fn brackets(
    model: &Model,
    coded: &Coded,
    values: &[f64],
    margin: usize,
) -> Vec<[Option<Bracket>; 2]> {
    let (k, windows, design) = (model.states(), coded.windows, coded.design(Part::Emission));
    let by_row = Vec::from_iter(
        (0..design.len()).map(|row| Emissions::of(model, values, margin, design.row(row))),
    );
    let emissions = |pattern: u32| &by_row[coded.table(pattern, Part::Emission)];
    let (chain, layout) = (model.chain_at(values, coded), coded.layout(model));
    let into = |t: usize, from: Option<usize>| {
        &chain[layout.row(coded.table(coded.steps[t], Part::leaving(from)), from)]
    };
    let [filtered, later] = Given::both_ways(model, coded, values);
    let seen = |pattern: u32| {
        coded
            .seen(pattern, margin)
            .filter(|_| coded.options(pattern).len() <= 1)
            .map(|index| coded.observations[index])
    };
    let sure = |t: usize| seen(coded.steps[t]);
    let allowed = |t: usize, state: usize| {
        f64::from(coded.patterns[coded.steps[t] as usize].states(k).contains(&state))
    };
    let moved = |row: &[f64], t: usize| -> Vec<f64> {
        (0..k).map(|to| (0..k).map(|from| row[from] * into(t, Some(from))[to]).sum()).collect()
    };
    let later_at = |t: usize, at: Observation, state: usize| {
        later[(t * k + state) * windows + window(model, windows, at)]
    };
    let own_brackets = |pattern: u32| {
        seen(pattern).map_or(Vec::new(), |at| {
            (0..k).map(|state| emissions(pattern).bracket(state, at)).collect()
        })
    };
    let by_state: Vec<Vec<Bracket>> = (0..coded.patterns.len() as u32).map(own_brackets).collect();
    let mut brackets = Vec::with_capacity(coded.steps.len());
    for (range, t) in
        coded.sequences.iter().flat_map(|range| range.clone().map(move |t| (range, t)))
    {
        let Some(at) = sure(t) else {
            brackets.push([None; 2]);
            continue;
        };
        let mut predicted = match t == range.start {
            true => into(t, None).to_vec(),
            false => moved(
                &filtered[(t - 1) * k * windows..]
                    .chunks(windows)
                    .take(k)
                    .map(|by_window| by_window.iter().sum())
                    .collect::<Vec<f64>>(),
                t,
            ),
        };
        predicted.iter_mut().enumerate().for_each(|(state, p)| *p *= allowed(t, state));
        let by_window = &by_state[coded.steps[t] as usize];
        let mix = |weight: &dyn Fn(usize) -> f64| {
            [0, 1].map(|end| {
                (0..k).map(|state| weight(state) * by_window[state][end]).sum::<f64>()
                    / (0..k).map(weight).sum::<f64>()
            })
        };
        // With memory, another symbol here would change the contexts of the next steps too.
        let with_symbol = |symbol: usize| {
            let (mut row, mut at, mut now) =
                (predicted.clone(), Observation { value: symbol as f64, ..at }, t);
            loop {
                row.iter_mut().enumerate().for_each(|(state, p)| {
                    *p *= emissions(coded.steps[now]).density(state, at) * allowed(now, state)
                });
                if now == t + model.memory() || now + 1 == range.end {
                    let actual = sure(now)?;
                    return Some(
                        (0..k).map(|state| row[state] * later_at(now, actual, state)).sum::<f64>(),
                    );
                }
                (row, now) = (moved(&row, now + 1), now + 1);
                at = Observation { context: model.next_context(at), ..sure(now)? };
            }
        };
        let ordinary = match model.memory() {
            0 => Some(mix(&|state| predicted[state] * later_at(t, at, state))),
            _ => (0..model.symbols().len()).map(with_symbol).collect::<Option<Vec<f64>>>().map(
                |weights| {
                    [0, 1].map(|end| {
                        weights[..at.value as usize + end].iter().sum::<f64>()
                            / weights.iter().sum::<f64>()
                    })
                },
            ),
        };
        brackets.push(
            [ordinary, Some(mix(&|state| predicted[state]))]
                .map(|bracket| bracket.filter(|b| b[1].is_finite())),
        );
    }
    brackets
}
