//! An independent reference: every hidden path is enumerated, and integrated in fractions by
//! expanding polynomials. It shares no arithmetic with the library.

mod cases;
pub mod structured;

pub use cases::{Case, Kind};

use cases::Row;

use num_rational::BigRational as Q;
use num_traits::{One, ToPrimitive, Zero};
use std::cell::RefCell;
use std::collections::BTreeMap;

pub fn whole(n: usize) -> Q {
    Q::from_integer(n.into())
}

pub fn float(fraction: &Q) -> f64 {
    fraction.to_f64().unwrap()
}

/// The fraction that a number of at most three decimals spells.
fn exact(number: f64) -> Q {
    whole((number * 1000.0).round() as usize) / whole(1000)
}

fn rising(from: &Q, by: usize) -> Q {
    (0..by).map(|i| from + whole(i)).product()
}

fn factorial(n: usize) -> Q {
    rising(&Q::one(), n)
}

/// For each row of a case, the count of each entry. A rate has its events, and its exposure in halves.
pub type Counts = Vec<Vec<usize>>;

/// One way that the data can have come about.
pub struct Path {
    pub states: Vec<usize>,
    pub counts: Counts,
    /// The context after the last step.
    pub context: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Beta(usize, usize),
    Gamma(usize, Q),
    Fixed(Q),
}

pub struct Oracle<'a> {
    /// Every row of parameters, and the (row, entry) of each value that must ascend.
    parameters: &'a [Row],
    ascending: &'a [(usize, usize)],
    pub paths: Vec<Path>,
    chances: RefCell<BTreeMap<Vec<Variable>, Q>>,
    rows: RefCell<BTreeMap<(usize, Vec<usize>), Q>>,
}

impl<'a> Oracle<'a> {
    pub fn new(case: &'a Case) -> Self {
        let (k, zero) =
            (case.states, case.rows.iter().map(|row| vec![0; row.weights.len()]).collect());
        let mut paths = vec![Path { states: Vec::new(), counts: zero, context: 0 }];
        for sequence in &case.sequences {
            for (t, step) in sequence.iter().enumerate() {
                let values = step.value.map_or_else(|| case.fillings(), |value| vec![Some(value)]);
                let states: Vec<usize> =
                    (0..k).filter(|&state| step.known.is_none_or(|known| known == state)).collect();
                let mut longer = Vec::new();
                for (path, &value) in
                    paths.iter().flat_map(|path| values.iter().map(move |value| (path, value)))
                {
                    let context = case.next_context(path.context, value.unwrap_or(0));
                    if t < case.memory {
                        longer.push(Path {
                            states: path.states.clone(),
                            counts: path.counts.clone(),
                            context,
                        });
                        continue;
                    }
                    for &state in &states {
                        let mut counts = path.counts.clone();
                        counts[if t == case.memory {
                            0
                        } else {
                            1 + path.states[path.states.len() - 1]
                        }][state] += 1;
                        value.into_iter().for_each(|value| {
                            case.emit(&mut counts, state, path.context, value, step.size)
                        });
                        longer.push(Path {
                            states: [&path.states[..], &[state]].concat(),
                            counts,
                            context,
                        });
                    }
                }
                paths = longer;
            }
        }
        Self::of_paths(&case.rows, &case.ascending, paths)
    }

    fn of_paths(parameters: &'a [Row], ascending: &'a [(usize, usize)], paths: Vec<Path>) -> Self {
        Self { parameters, ascending, paths, chances: RefCell::default(), rows: RefCell::default() }
    }

    /// The prior expectation of one row's part of the likelihood.
    fn row(&self, index: usize, counts: &[usize]) -> Q {
        let row = &self.parameters[index];
        if row.is_rate {
            let (shape, rate) = (row.weights[0] as usize, exact(row.weights[1]));
            let after = &rate + whole(counts[1]) / whole(2);
            return match row.fixed[0] {
                Some(_) => whole(usize::from(counts[0] == 0)),
                None => {
                    rising(&whole(shape), counts[0]) * rate.pow(shape as i32)
                        / after.pow((shape + counts[0]) as i32)
                }
            };
        }
        let (mut value, mut left, mut weight, mut total) = (Q::one(), Q::one(), Q::zero(), 0);
        for (entry, &count) in counts.iter().enumerate() {
            if let Some(fixed) = &row.fixed[entry] {
                (value, left) = (value * fixed.pow(count as i32), left - fixed);
            } else {
                value *= rising(&exact(row.weights[entry]), count);
                (weight, total) = (weight + exact(row.weights[entry]), total + count);
            }
        }
        value * left.pow(total as i32) / rising(&weight, total)
    }

    /// The probability of the order, given some counts.
    fn chance(&self, counts: &Counts) -> Q {
        let variable = |&(index, entry): &(usize, usize)| {
            let (row, counts) = (&self.parameters[index], &counts[index]);
            let shape = |entry: usize| row.weights[entry] as usize + counts[entry];
            let others =
                (0..counts.len()).filter(|&other| other != entry && row.fixed[other].is_none());
            match (&row.fixed[entry], others.map(shape).sum()) {
                (Some(fixed), _) => Variable::Fixed(fixed.clone()),
                _ if row.is_rate => {
                    Variable::Gamma(shape(0), exact(row.weights[1]) + whole(counts[1]) / whole(2))
                }
                (None, 0) => Variable::Fixed(Q::one() - row.fixed.iter().flatten().sum::<Q>()),
                (None, rest) => Variable::Beta(shape(entry), rest),
            }
        };
        let variables: Vec<Variable> = self.ascending.iter().map(variable).collect();
        self.chances
            .borrow_mut()
            .entry(variables)
            .or_insert_with_key(|variables| ascending(variables))
            .clone()
    }

    /// The likelihood of some counts, integrated over the prior where the order holds.
    pub fn weight(&self, counts: &Counts) -> Q {
        let row = |(index, counts): (usize, &Vec<usize>)| {
            self.rows
                .borrow_mut()
                .entry((index, counts.clone()))
                .or_insert_with(|| self.row(index, counts))
                .clone()
        };
        // Reducing once, at the end, is many times quicker.
        let (top, bottom) = counts.iter().enumerate().map(row).chain([self.chance(counts)]).fold(
            (1.into(), 1.into()),
            |(top, bottom): (num_bigint::BigInt, num_bigint::BigInt), q| {
                (top * q.numer(), bottom * q.denom())
            },
        );
        Q::new(top, bottom)
    }

    /// The sum of the weights of all paths, each with these (row, entry) counts raised by one.
    pub fn total(&self, raised: &[(usize, usize)]) -> Q {
        let weight = |path: &Path| {
            let mut counts = path.counts.clone();
            raised.iter().for_each(|&(row, entry)| counts[row][entry] += 1);
            self.weight(&counts)
        };
        self.paths.iter().map(weight).sum()
    }

    /// The probability that the prior gives to the order.
    pub fn prior_chance(&self) -> Q {
        self.chance(&self.parameters.iter().map(|row| vec![0; row.weights.len()]).collect())
    }
}

fn ascending(variables: &[Variable]) -> Q {
    if variables.iter().any(|variable| matches!(variable, Variable::Gamma(..))) {
        return rates_ascending(variables);
    }
    // From the top down: the probability that the rest are in order above x, for x up to `ceiling`.
    let at = |polynomial: &[Q], x: &Q| {
        polynomial.iter().enumerate().map(|(power, c)| c * x.pow(power as i32)).sum::<Q>()
    };
    let (mut above, mut ceiling) = (vec![Q::one()], Q::one());
    for variable in variables.iter().rev() {
        match variable {
            Variable::Fixed(value) if *value > ceiling => return Q::zero(),
            Variable::Fixed(value) => (above, ceiling) = (vec![at(&above, value)], value.clone()),
            &Variable::Beta(a, b) => {
                for _ in 1..b {
                    let shifted = [Q::zero()].into_iter().chain(above.clone());
                    above = above
                        .iter()
                        .chain([&Q::zero()])
                        .zip(shifted)
                        .map(|(own, shifted)| own - shifted)
                        .collect();
                }
                let scale = factorial(a + b - 1) / factorial(a - 1) / factorial(b - 1);
                let terms =
                    above.iter().enumerate().map(|(power, c)| -c * &scale / whole(power + a));
                above = vec![Q::zero(); a].into_iter().chain(terms).collect();
                above[0] = -at(&above, &ceiling);
            }
            Variable::Gamma(..) => unreachable!(),
        }
    }
    above.swap_remove(0)
}

/// Integrates a polynomial times `e^(-decay x)` from the top down. Fixed rates are zero.
fn rates_ascending(variables: &[Variable]) -> Q {
    let (mut above, mut decay, mut at_zero) = (vec![Q::one()], Q::zero(), false);
    for variable in variables.iter().rev() {
        let Variable::Gamma(shape, rate) = variable else {
            at_zero = true;
            continue;
        };
        if at_zero {
            return Q::zero();
        }
        decay += rate;
        let mut next = vec![Q::zero(); above.len() + shape - 1];
        for (power, c) in (shape - 1..).zip(&above) {
            let scale = c * rate.pow(*shape as i32) / factorial(shape - 1) * factorial(power);
            (0..=power)
                .for_each(|j| next[j] += &scale / factorial(j) / decay.pow((power - j + 1) as i32));
        }
        above = next;
    }
    above.swap_remove(0)
}

impl Kind {
    /// The factor of an observation's probability that holds no parameter.
    pub fn constant(&self, value: usize, size: f64) -> Q {
        match self {
            Kind::Symbols(_) => Q::one(),
            Kind::Poisson => exact(size).pow(value as i32) / factorial(value),
            Kind::Binomial => {
                factorial(size as usize) / factorial(value) / factorial(size as usize - value)
            }
        }
    }
}
