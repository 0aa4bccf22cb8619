//! Maximising a smooth function by L-BFGS (Nocedal and Wright, *Numerical Optimization*, 7.2).

use super::dot;
use std::collections::VecDeque;

/// The latest steps that stand for the curvature. From 3 to 20 are usual.
const REMEMBERED_STEPS: usize = 10;

/// A step must gain this share of what the slope promises (the Armijo condition).
const SUFFICIENT_GAIN: f64 = 1e-4;

/// A step is too short while this share of the slope is left at its end (the Wolfe condition).
const REMAINING_SLOPE: f64 = 0.9;

/// Enough doublings or halvings of a step to span the precision of a float.
const MOST_TRIALS: usize = 50;

/// A function and its gradient at one place.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub place: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

/// A search in progress.
pub struct Lbfgs {
    pub best: Evaluation,
    /// Each remembered step `s`, with the fall `y` in the gradient over it.
    history: VecDeque<[Vec<f64>; 2]>,
}

/// `a + factor × b`.
fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}

impl Lbfgs {
    pub fn new(start: Evaluation) -> Self {
        Self { best: start, history: VecDeque::new() }
    }

    /// Takes one step and returns its gain, which is 0 if no step gains. `evaluate` gives `None`
    /// outside the domain of the function.
    pub fn step(&mut self, evaluate: impl Fn(Vec<f64>) -> Option<Evaluation>) -> f64 {
        let direction = self.direction();
        let Some(next) = self.line_search(&direction, evaluate) else { return 0.0 };
        let step = plus(&next.place, -1.0, &self.best.place);
        let fall = plus(&self.best.gradient, -1.0, &next.gradient);
        if dot(&step, &fall) > 0.0 {
            self.history.truncate(REMEMBERED_STEPS - 1);
            self.history.push_front([step, fall]);
        }
        next.value - std::mem::replace(&mut self.best, next).value
    }

    /// The inverse curvature times the gradient, by the two-loop recursion.
    fn direction(&self) -> Vec<f64> {
        let (mut direction, mut alphas) = (self.best.gradient.clone(), Vec::new());
        for [s, y] in &self.history {
            let alpha = dot(s, &direction) / dot(s, y);
            direction = plus(&direction, -alpha, y);
            alphas.push(alpha);
        }
        let scale = match self.history.front() {
            Some([s, y]) => dot(s, y) / dot(y, y),
            None => dot(&direction, &direction).sqrt().max(1.0).recip(),
        };
        direction.iter_mut().for_each(|part| *part *= scale);
        for ([s, y], alpha) in self.history.iter().zip(alphas).rev() {
            direction = plus(&direction, alpha - dot(y, &direction) / dot(s, y), s);
        }
        direction
    }

    /// Doubles or bisects the length of a step until it meets both conditions, or else the first.
    fn line_search(
        &self,
        direction: &[f64],
        evaluate: impl Fn(Vec<f64>) -> Option<Evaluation>,
    ) -> Option<Evaluation> {
        let Evaluation { place, value, gradient } = &self.best;
        let slope = dot(gradient, direction);
        let (mut too_short, mut too_long, mut length, mut found) = (0.0, f64::INFINITY, 1.0, None);
        for _ in 0..MOST_TRIALS {
            if length * slope <= f64::EPSILON * value.abs() {
                break;
            }
            let gains =
                |trial: &Evaluation| trial.value >= value + SUFFICIENT_GAIN * length * slope;
            match evaluate(plus(place, length, direction)).filter(gains) {
                Some(trial) if dot(&trial.gradient, direction) <= REMAINING_SLOPE * slope => {
                    return Some(trial);
                }
                Some(trial) => (too_short, found) = (length, Some(trial)),
                None => too_long = length,
            }
            length = f64::min(2.0 * length, too_short.midpoint(too_long));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley_to_its_end() {
        let evaluate = |place: Vec<f64>| {
            let (x, bend) = (place[0], place[1] - place[0] * place[0]);
            let gradient = vec![2.0 * (1.0 - x) + 400.0 * x * bend, -200.0 * bend];
            Some(Evaluation { place, value: -(1.0 - x).powi(2) - 100.0 * bend * bend, gradient })
        };
        let mut search = Lbfgs::new(evaluate(vec![-1.2, 1.0]).unwrap());
        assert!((0..60).any(|_| search.step(evaluate) < 1e-20));
        assert!(search.best.place.iter().all(|x| (x - 1.0).abs() < 1e-8), "{:?}", search.best);
    }
}
