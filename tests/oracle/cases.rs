//! Small random mixes of every feature.

use super::{Counts, float, whole};
use exact_hmm::{Data, FamilyName, Order, Sequence, Setting, Spec, Start};
use num_rational::BigRational as Q;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Symbols(usize),
    Poisson,
    Binomial,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub value: Option<usize>,
    pub size: f64,
    pub known: Option<usize>,
}

/// A row of probabilities with its Dirichlet weights, or a rate with its prior shape and rate.
#[derive(Debug, Clone)]
pub struct Row {
    pub names: Vec<String>,
    pub weights: Vec<f64>,
    pub fixed: Vec<Option<Q>>,
    pub is_rate: bool,
}

#[derive(Debug, Clone)]
pub struct Case {
    pub kind: Kind,
    pub states: usize,
    pub memory: usize,
    pub sequences: Vec<Vec<Step>>,
    /// The start, the transitions, then each state's emission rows.
    pub rows: Vec<Row>,
    /// The (row, entry) of each value that must ascend.
    pub ascending: Vec<(usize, usize)>,
    pub spec: Spec,
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let random = &mut exact_hmm::Random::seed_from_u64(seed);
        let kind =
            *[Kind::Symbols(2), Kind::Symbols(2), Kind::Symbols(3), Kind::Poisson, Kind::Binomial]
                .choose(random)
                .unwrap();
        let states = *[1, 2, 2, 2, 2, 2, 3, 3, 4].choose(random).unwrap();
        let memory = match kind {
            Kind::Symbols(2) if states < 3 => *[0, 0, 1, 1, 2].choose(random).unwrap(),
            Kind::Symbols(_) if states < 4 => usize::from(random.random_bool(0.25)),
            _ => 0,
        };
        let mut case = Self {
            kind,
            states,
            memory,
            sequences: Vec::new(),
            rows: Vec::new(),
            ascending: Vec::new(),
            spec: Spec::default(),
        };
        case.choose_data(random);
        case.choose_model(random);
        case
    }

    fn choose_data(&mut self, random: &mut exact_hmm::Random) {
        let [gaps, known, several] = [0.35, 0.2, 0.4].map(|p| random.random_bool(p));
        let mut paths = 1;
        for t in 0..random.random_range(1..=[6, 6, 4, 3][self.states - 1]) {
            let size = match self.kind {
                Kind::Symbols(_) => 1.0,
                Kind::Poisson => *[1.0, 1.0, 0.5, 2.0].choose(random).unwrap(),
                Kind::Binomial => f64::from(random.random_range(0..4)),
            };
            let most = if let Kind::Symbols(symbols) = self.kind {
                symbols - 1
            } else {
                3.min((size * 1.5) as usize).min(if self.kind == Kind::Binomial {
                    size as usize
                } else {
                    3
                })
            };
            let step = |random: &mut exact_hmm::Random| Step {
                value: Some(random.random_range(0..=most)),
                size,
                known: None,
            };
            if t == 0 || several && random.random_bool(0.35) {
                self.sequences.push((0..self.memory).map(|_| step(random)).collect());
            }
            let mut next = step(random);
            if t > 0 && gaps && paths < 4 && random.random_bool(0.3) {
                (next.value, paths) = (None, paths * self.fillings().len());
            }
            next.known =
                (known && random.random_bool(0.3)).then(|| random.random_range(0..self.states));
            self.sequences.last_mut().unwrap().push(next);
        }
    }

    fn choose_model(&mut self, random: &mut exact_hmm::Random) {
        let (k, contexts) = (self.states, self.contexts());
        let order = random.random_range(0..5);
        let (on_chain, on_emissions) = (k > 1 && order == 0, k > 1 && order > 1);
        let weight = |random: &mut exact_hmm::Random, ordered: bool| {
            *[1.0, 1.0, 2.0, 3.0, 0.5, 1.25][..if ordered { 4 } else { 6 }].choose(random).unwrap()
        };
        let [stay, switch, emission] =
            [on_chain, on_chain, on_emissions || self.kind == Kind::Poisson]
                .map(|ordered| weight(random, ordered));
        let mut add = |names: Vec<String>, weights: Vec<f64>| {
            self.rows.push(Row {
                is_rate: names[0].starts_with("rate"),
                names,
                fixed: vec![None; weights.len()],
                weights,
            })
        };
        add((0..k).map(|to| format!("start[{to}]")).collect(), vec![1.0; k]);
        for from in 0..k {
            add(
                (0..k).map(|to| format!("transition[{from},{to}]")).collect(),
                (0..k).map(|to| if to == from { stay } else { switch }).collect(),
            );
        }
        let mut spec = Spec {
            states: Some(k),
            prior_stay: Some(stay),
            prior_switch: Some(switch),
            prior_emission: Some(emission.into()),
            ..Spec::default()
        };
        let label = |window: usize, base: usize| {
            (0..=self.memory)
                .rev()
                .map(|digit| (window / base.pow(digit as u32) % base).to_string())
                .collect::<Vec<_>>()
                .join(",")
        };
        for (state, context) in
            (0..k).flat_map(|state| (0..contexts).map(move |context| (state, context)))
        {
            match self.kind {
                Kind::Symbols(base) => {
                    (spec.symbols, spec.memory) = (
                        Some((0..base).map(|symbol| symbol.to_string()).collect()),
                        Some(self.memory),
                    );
                    add(
                        (0..base)
                            .map(|symbol| {
                                format!(
                                    "emission[{state},{}]",
                                    label(context * base + symbol, base)
                                )
                            })
                            .collect(),
                        vec![emission; base],
                    );
                }
                Kind::Poisson => {
                    (spec.prior_emission, spec.prior_rate) = (None, Some([emission, 0.4]));
                    add(vec![format!("rate[{state}]")], vec![emission, 0.4]);
                }
                Kind::Binomial => {
                    spec.family = Some(FamilyName::Binomial);
                    add(vec![format!("probability[{state}]")], vec![emission; 2]);
                }
            }
        }
        spec.order = Some(if on_chain {
            Order::Persistence
        } else if on_emissions {
            Order::Emission
        } else {
            Order::None
        });
        let (context, mut entry) = (random.random_range(0..contexts), 0);
        if let (Kind::Symbols(base), true) = (self.kind, on_emissions) {
            entry = random.random_range(0..base);
            spec.order = Some(Order::EmissionOf(label(context * base + entry, base)));
        }
        self.ascending.extend((0..k).rev().map(|state| (1 + state, state)).filter(|_| on_chain));
        self.ascending.extend(
            (0..k)
                .map(|state| (1 + k + state * contexts + context, entry))
                .filter(|_| on_emissions),
        );
        if random.random_bool(0.2) {
            spec.start = Some(Start::Uniform);
            self.rows[0].fixed.fill(Some(whole(1) / whole(k)));
        }
        for _ in 0..[0, 0, 0, 1, 2, 3][random.random_range(0..6)] {
            self.add_knowledge(&mut spec, random);
        }
        self.spec = spec;
    }

    /// Gives one parameter a prior of its own, a fixed value or a structural zero.
    fn add_knowledge(&mut self, spec: &mut Spec, random: &mut exact_hmm::Random) {
        let index = random.random_range(0..self.rows.len());
        let (is_rate, ordered) = (
            self.rows[index].is_rate,
            self.ascending.iter().find(|(row, _)| *row == index).map(|(_, entry)| *entry),
        );
        let row = &mut self.rows[index];
        let (entry, free) = (
            random.random_range(0..row.names.len()),
            row.fixed.iter().filter(|fixed| fixed.is_none()).count(),
        );
        if row.fixed.iter().any(Option::is_some) || free < 2 {
            return;
        }
        if random.random_bool(0.4) {
            row.weights[entry] = f64::from(random.random_range(1..5));
            let numbers =
                if row.names.len() == 1 { &row.weights[..] } else { &row.weights[entry..=entry] };
            spec.prior.insert(
                row.names[entry].clone(),
                Setting::List(numbers.iter().map(|&weight| weight.into()).collect()),
            );
            return;
        }
        // An ordered probability in a partly fixed row has no exact integral.
        let only_zero = is_rate || ordered.is_some_and(|own| own != entry) && free > 2;
        let value =
            whole(if only_zero { 0 } else { *[0, 0, 1, 5, 9].choose(random).unwrap() }) / whole(10);
        spec.fixed.insert(row.names[entry].clone(), float(&value).into());
        row.fixed[entry] = Some(value);
    }

    fn contexts(&self) -> usize {
        if let Kind::Symbols(base) = self.kind { base.pow(self.memory as u32) } else { 1 }
    }

    pub fn next_context(&self, context: usize, value: usize) -> usize {
        if let Kind::Symbols(base) = self.kind {
            (context * base + value) % self.contexts()
        } else {
            0
        }
    }

    /// What a missing value can be: any symbol if memory needs it, and otherwise nothing.
    pub fn fillings(&self) -> Vec<Option<usize>> {
        match self.kind {
            Kind::Symbols(base) if self.memory > 0 => (0..base).map(Some).collect(),
            _ => vec![None],
        }
    }

    pub fn emit(&self, counts: &mut Counts, state: usize, context: usize, value: usize, size: f64) {
        let row = &mut counts[1 + self.states + state * self.contexts() + context];
        match self.kind {
            Kind::Symbols(_) => row[value] += 1,
            Kind::Poisson => (row[0], row[1]) = (row[0] + value, row[1] + (2.0 * size) as usize),
            Kind::Binomial => (row[0], row[1]) = (row[0] + value, row[1] + size as usize - value),
        }
    }

    pub fn data(&self) -> Data {
        let sequence = |steps: &Vec<Step>| Sequence {
            sizes: steps
                .iter()
                .map(|step| step.size)
                .filter(|_| !matches!(self.kind, Kind::Symbols(_)))
                .collect(),
            known: steps.iter().map(|step| step.known).collect(),
            ..Sequence::new(
                steps.iter().map(|step| step.value.map_or(f64::NAN, |value| value as f64)),
            )
        };
        Data::from_sequences(self.sequences.iter().map(sequence))
    }

    /// The (row, entry) of every reported parameter.
    pub fn parameters(&self) -> Vec<(usize, usize)> {
        self.rows
            .iter()
            .enumerate()
            .flat_map(|(index, row)| (0..row.names.len()).map(move |entry| (index, entry)))
            .collect()
    }
}
