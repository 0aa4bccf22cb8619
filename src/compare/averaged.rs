//! The average of the modes of separate sequences (Hoff, 4.1.3).

use crate::data::Sequence;
use crate::error::{ErrorKind, Result};
use crate::fit::{Fit, Options};
use crate::inference::Given;
use crate::mle::Search;
use crate::numeric::sort_by;
use serde::{Deserialize, Serialize};

/// Trimming drops this share of the fits. Hoff leaves the share open.
const TRIMMED_SHARE: f64 = 0.25;
/// Log-likelihoods this close are equal but for rounding.
const TIE: f64 = 1e-9;
/// Each fit is ranked on all the data, so the work grows as the square of the sequences.
const MOST_SEQUENCES: usize = 5000;
/// One sequence of a panel is short, and has few peaks.
const MOST_STARTS: usize = 16;

/// Something under each way to weigh the fits of separate sequences.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Weighted<T> {
    /// All count alike.
    pub unit: T,
    /// The same, without the quarter under which the whole panel is least likely.
    pub trimmed: T,
}

impl<T> Weighted<T> {
    pub(crate) fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Weighted<U> {
        Weighted { unit: change(&self.unit), trimmed: change(&self.trimmed) }
    }
}

/// The mode of one sequence.
struct Separate {
    /// NaN where the sequence has no estimate.
    estimates: Vec<f64>,
    /// How many sequences of the panel it calls impossible, as the mode of a short one often does.
    impossible: usize,
    /// That of the others.
    ln_likelihood: f64,
    copies: f64,
}

/// The averages for each of [`Model::names`](crate::Model::names), with the states labelled as in the pooled mode.
/// One is NaN if no sequence estimates it. `None` unless there are several sequences that can each be fitted alone.
pub(super) fn averaged(pooled: &Fit) -> Result<Option<Weighted<Vec<f64>>>> {
    let (model, data) = (pooled.model(), pooled.data());
    if !(2..=MOST_SEQUENCES).contains(&data.sequences.len())
        || model.has_covariates()
        || model.shares_path()
    {
        return Ok(None);
    }
    // Without an order, each fit would have labels of its own.
    let (matched, panel) = (model.matched(&pooled.coded), pooled.coded.distinct_sequences());
    let restriction = if pooled.restriction().is_none() { &matched } else { pooled.restriction() };
    let (model, inner) =
        (model.labelled_like(restriction, &pooled.point()?.values), pooled.options().inner());
    let options = Options {
        search: Search { starts: inner.search.starts.min(MOST_STARTS), ..inner.search },
        bootstrap: 0,
        ..inner
    };
    let fit_alone = |index: usize| {
        let sequence = &data.sequences[index];
        match Fit::maximum(
            &model,
            &data.with_sequences([Sequence { frequency: None, ..sequence.clone() }]),
            &options,
        ) {
            Err(error) if *error.kind() == ErrorKind::Interrupted => Err(error),
            // A sequence with nothing observed has no mode.
            Err(_) => Ok(None),
            Ok(fit) => {
                let given = Given::new(&model, &pooled.coded, &fit.point()?.values);
                let (mut impossible, mut ln_likelihood) = (0, 0.0);
                for &(steps, times) in &panel {
                    match given.ln_likelihood(&[(steps, times)]) {
                        f64::NEG_INFINITY => impossible += times,
                        log => ln_likelihood += log,
                    }
                }
                Ok(Some(Separate {
                    estimates: fit.estimates(),
                    impossible,
                    ln_likelihood,
                    copies: sequence.copies() as f64,
                }))
            }
        }
    };
    let fits = pooled.options().budget.share(
        "fitting sequences",
        &vec![0.0; data.sequences.len()],
        fit_alone,
    )?;
    let mut fits = Vec::from_iter(fits.into_iter().flatten());
    sort_by(&mut fits, |a, b| {
        a.impossible.cmp(&b.impossible).then(b.ln_likelihood.total_cmp(&a.ln_likelihood))
    });
    let total: f64 = fits.iter().map(|fit| fit.copies).sum();
    let kept = Weighted { unit: total, trimmed: total - (TRIMMED_SHARE * total).floor() };
    Ok((total > 1.0).then(|| {
        kept.map(|&kept| {
            (0..model.names().len()).map(|parameter| average(&fits, kept, parameter)).collect()
        })
    }))
}

/// The mean estimate of a parameter, among so many of the first sequences. Fits of equal rank share what is left.
fn average(fits: &[Separate], mut kept: f64, parameter: usize) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for tied in fits
        .chunk_by(|a, b| a.impossible == b.impossible && a.ln_likelihood - b.ln_likelihood < TIE)
    {
        let copies: f64 = tied.iter().map(|fit| fit.copies).sum();
        let share = (kept / copies).clamp(0.0, 1.0);
        kept -= copies;
        for fit in tied.iter().filter(|fit| !fit.estimates[parameter].is_nan()) {
            sum += share * fit.copies * fit.estimates[parameter];
            count += share * fit.copies;
        }
    }
    sum / count
}
