//! The probabilities of the next hidden state, whether they are parameters or follow from a regression or a mixture.

use super::{ChainLayout, Coded, DesignRow, EventCounts, Model, Part};
use crate::numeric::stationary;
use std::borrow::Cow;

impl Model {
    /// Sets the distribution of the state after a past, or else of the first state, at a step's covariates.
    #[inline]
    pub(crate) fn set_next_states(
        &self,
        values: &[f64],
        row: DesignRow,
        past: Option<usize>,
        next: &mut [f64],
    ) {
        let context = || past?.checked_sub(self.pasts().opening());
        match self
            .layout
            .mixture()
            .and_then(|(mixture, places)| Some((mixture, places, context()?)))
        {
            None => self.chain_row(row.level, past).moved(values, row.x, next),
            Some((mixture, places, context)) => {
                for (state, probability) in next.iter_mut().enumerate() {
                    *probability = mixture.probability(&values[places.clone()], context, state);
                }
            }
        }
    }

    /// The start and the transitions for each row of their designs, laid out as [`Coded::layout`] says.
    pub(crate) fn chain_at<'a>(&self, values: &'a [f64], coded: &Coded) -> Cow<'a, [f64]> {
        if !self.regresses_chain() && self.layout.mixture().is_none() {
            return Cow::Borrowed(&values[..self.layout.len()]);
        }
        let layout = coded.layout(self);
        let mut chain = vec![0.0; layout.len()];
        let tables = [Part::Start, Part::Transition].map(|part| self.predictors(part).levels());
        for (level, past) in (ChainLayout { tables, ..layout }).rows() {
            let part = Part::leaving(past);
            if self.regresses(part) {
                self.each_design_row(coded.design(part), (level, past), values, |table, next| {
                    // A loop, since a call to copy so few numbers takes longer.
                    chain[layout.row(table, past)]
                        .iter_mut()
                        .zip(next)
                        .for_each(|(to, from)| *to = *from);
                });
            } else {
                let next = &mut chain[layout.row(level, past)];
                self.set_next_states(values, DesignRow { level, x: &[] }, past, next);
            }
        }
        Cow::Owned(chain)
    }

    /// The chain's part of a statistic. That of a mixture is shared out among the lags as the values expect.
    pub(crate) fn chain_counts<'a>(
        &self,
        events: &EventCounts,
        statistic: &'a [f64],
        values: &[f64],
    ) -> Cow<'a, [f64]> {
        let mut counts = Cow::from(&statistic[..self.layout.len()]);
        if let Some((mixture, places)) = self.layout.mixture() {
            let of_mixture = &mut counts.to_mut()[places.clone()];
            of_mixture.fill(0.0);
            for (at, &count) in events.chain[places.start..].iter().enumerate() {
                mixture.share_out(
                    &values[places.clone()],
                    at / self.states,
                    at % self.states,
                    count,
                    of_mixture,
                );
            }
        }
        counts
    }

    /// How often each state is followed by each in the long run, as a matrix of probabilities. It is a group's own matrix
    /// in a chain of order 1, and otherwise has the same stationary shares and mean spells as the chain.
    pub(crate) fn one_step_matrix(&self, values: &[f64], level: usize) -> Option<Vec<f64>> {
        let (k, pasts) = (self.states, self.pasts());
        let (opening, full) = (pasts.opening(), pasts.len() - pasts.opening());
        let mut rows = vec![0.0; full * k];
        for (past, row) in (opening..).zip(rows.chunks_exact_mut(k)) {
            self.set_next_states(values, DesignRow { level, x: &[] }, Some(past), row);
        }
        if pasts.order == 1 {
            return Some(rows);
        }
        let (mut between_pasts, mut matrix) = (vec![0.0; full * full], vec![0.0; k * k]);
        for (at, &probability) in rows.iter().enumerate() {
            between_pasts[at / k * full + at % full] = probability;
        }
        let shares = stationary(&between_pasts)?;
        for (at, probability) in rows.iter().enumerate() {
            let of_state: f64 = shares[at / k % k..].iter().step_by(k).sum();
            // A state that is never visited may have any row.
            matrix[at % (k * k)] += probability
                * if of_state > 0.0 { shares[at / k] / of_state } else { (k as f64) / full as f64 };
        }
        Some(matrix)
    }
}
