//! Small random mixes of several responses, groups, ties, frequencies, shared paths and second-order chains.

use super::cases::Row;
use super::{Counts, Kind, Oracle, Path, factorial, whole};
use exact_hmm::{Data, Position, Random, Sequence};
use num_rational::BigRational as Q;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const LEVELS: [&str; 2] = ["dry", "wet"];
/// The prior weights of staying, and of each outcome of a response, and the prior rate.
const STAY: f64 = 2.0;
const WEIGHT: f64 = 1.0;
const RATE: f64 = 0.4;

#[derive(Debug, Clone)]
struct Step {
    level: usize,
    /// For each response, its value and its size.
    values: Vec<Option<(usize, usize)>>,
}

#[derive(Debug)]
pub struct Structured {
    pub states: usize,
    kinds: Vec<Kind>,
    /// Whether the responses are the counts of one multinomial.
    is_multinomial: bool,
    /// Whether the start, the transitions and the emissions are grouped.
    grouped: [bool; 3],
    /// Whether the last response is the same in all states.
    is_tied: bool,
    order: &'static str,
    /// How many earlier states the next depends on.
    state_memory: usize,
    /// If the path is shared, the time at which each sequence starts.
    starts: Option<Vec<usize>>,
    /// Each with its frequency.
    sequences: Vec<(Vec<Step>, usize)>,
    rows: Vec<Row>,
    ascending: Vec<(usize, usize)>,
}

impl Structured {
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let (states, responses) =
            (*[2, 2, 2, 3].choose(random).unwrap(), random.random_range(1..=3));
        let is_multinomial = responses > 1 && random.random_bool(0.2);
        let kinds = [Kind::Poisson, Kind::Symbols(2), Kind::Symbols(3), Kind::Binomial];
        let mut case = Self {
            states,
            kinds: (0..responses)
                .map(|_| *kinds[..if is_multinomial { 1 } else { 4 }].choose(random).unwrap())
                .collect(),
            is_multinomial,
            grouped: [(); 3].map(|()| random.random_bool(0.4)),
            is_tied: responses > 1 && !is_multinomial && random.random_bool(0.4),
            order: ["none", "persistence"].choose(random).unwrap(),
            state_memory: 1,
            starts: None,
            sequences: Vec::new(),
            rows: Vec::new(),
            ascending: Vec::new(),
        };
        let mut steps_left = if states == 2 { 7 } else { 4 };
        while steps_left > 0 {
            let length = random.random_range(1..=steps_left);
            let frequency = random.random_range(1..=steps_left / length);
            let steps = (0..length).map(|t| case.step(t > 0, random)).collect();
            case.sequences.push((steps, frequency));
            steps_left -= length * frequency;
        }
        if random.random_bool(0.3) {
            (case.state_memory, case.order) = (2, "none");
        }
        if random.random_bool(0.4) {
            case.share_path(random);
        }
        case.list_rows();
        case
    }

    /// Each sequence starts no later than the step after those before it. The season is that of the time.
    fn share_path(&mut self, random: &mut Random) {
        let (mut starts, mut end) = (Vec::new(), 0);
        for (steps, _) in &mut self.sequences {
            let start = random.random_range(0..=end);
            steps.iter_mut().zip(start..).for_each(|(step, time)| step.level = time / 2 % 2);
            end = end.max(start + steps.len());
            starts.push(start);
        }
        self.starts = Some(starts);
    }

    fn step(&self, may_miss: bool, random: &mut Random) -> Step {
        let is_gap = may_miss && random.random_bool(0.15);
        let value = |&kind: &Kind| {
            let size =
                if matches!(kind, Kind::Symbols(_)) { 1 } else { random.random_range(1..=3) };
            let most = if let Kind::Symbols(symbols) = kind { symbols - 1 } else { size };
            let is_missing = is_gap || may_miss && !self.is_multinomial && random.random_bool(0.2);
            (!is_missing).then(|| (random.random_range(0..=most), size))
        };
        Step { values: self.kinds.iter().map(value).collect(), level: random.random_range(0..2) }
    }

    /// The end of a name, in one of the three parts of the model.
    fn ending(&self, part: usize, level: usize) -> String {
        if self.grouped[part] { format!("|{}]", LEVELS[level]) } else { "]".into() }
    }

    /// The row that follows the states of a sequence so far.
    fn chain_names(&self, before: &[usize], level: usize) -> Vec<String> {
        let past = &before[before.len().saturating_sub(self.state_memory)..];
        let stem = if past.is_empty() {
            "start"
        } else if past.len() < self.state_memory {
            "opening"
        } else {
            "transition"
        };
        let (past, end) = (
            String::from_iter(past.iter().map(|state| format!("{state},"))),
            self.ending(past.len().min(1), level),
        );
        (0..self.states).map(|to| format!("{stem}[{past}{to}{end}")).collect()
    }

    fn emission_names(&self, response: usize, state: usize, level: usize) -> Vec<String> {
        let (prefix, end) = (
            if self.kinds.len() > 1 { format!("y{response}.") } else { String::new() },
            self.ending(2, level),
        );
        match self.kinds[response] {
            _ if self.is_multinomial => (0..self.kinds.len())
                .map(|column| format!("probability[{state},y{column}{end}"))
                .collect(),
            Kind::Symbols(symbols) => (0..symbols)
                .map(|symbol| format!("{prefix}emission[{state},{symbol}{end}"))
                .collect(),
            Kind::Poisson => vec![format!("{prefix}rate[{state}{end}")],
            Kind::Binomial => vec![format!("{prefix}probability[{state}{end}")],
        }
    }

    /// The state whose row a response uses.
    fn owner(&self, response: usize, state: usize) -> usize {
        if self.is_tied && response + 1 == self.kinds.len() { 0 } else { state }
    }

    fn list_rows(&mut self) {
        let mut rows = Vec::new();
        for level in 0..LEVELS.len() {
            let pairs = (0..self.states * self.states)
                .map(|pair| vec![pair / self.states, pair % self.states]);
            for past in
                [vec![]].into_iter().chain((0..self.states).map(|state| vec![state])).chain(pairs)
            {
                rows.push((
                    self.chain_names(&past, level),
                    Vec::from_iter(
                        (0..self.states)
                            .map(|to| if past.last() == Some(&to) { STAY } else { 1.0 }),
                    ),
                ));
            }
            for (response, state) in (0..self.kinds.len())
                .flat_map(|response| (0..self.states).map(move |state| (response, state)))
            {
                let names = self.emission_names(response, self.owner(response, state), level);
                let weights = if names[0].contains("rate") {
                    vec![WEIGHT, RATE]
                } else {
                    vec![WEIGHT; names.len().max(2)]
                };
                rows.push((names, weights));
            }
        }
        for (names, weights) in rows {
            if self.rows.iter().all(|row| row.names != names) {
                self.rows.push(Row {
                    is_rate: names[0].contains("rate"),
                    names,
                    fixed: vec![None; weights.len()],
                    weights,
                });
            }
        }
        let stay = |state: usize| (self.row(&self.chain_names(&[state], 0)), state);
        self.ascending =
            (0..self.states).rev().map(stay).filter(|_| self.order == "persistence").collect();
    }

    fn row(&self, names: &[String]) -> usize {
        self.rows.iter().position(|row| row.names == names).unwrap()
    }

    /// The (row, entry) of a parameter. A tied one has the row of state 0.
    pub fn parameter(&self, name: &str) -> (usize, usize) {
        let find = |name: &str| {
            self.rows.iter().enumerate().find_map(|(index, row)| {
                Some((index, row.names.iter().position(|own| own == name)?))
            })
        };
        let (stem, indexes) = name.split_once('[').unwrap();
        find(name).or_else(|| find(&format!("{stem}[0{}", &indexes[1..]))).unwrap()
    }

    pub fn description(&self) -> String {
        let mut text =
            format!("states = {}\nprior-stay = {STAY}\norder = '{}'\n", self.states, self.order);
        text += &format!(
            "state-memory = {}\nshared-path = {}\n",
            self.state_memory,
            self.starts.is_some()
        );
        for (part, _) in ["start", "transition", "emission"]
            .into_iter()
            .zip(self.grouped)
            .filter(|(_, is_grouped)| *is_grouped)
        {
            text += &format!("{part}-by = 'season'\n");
        }
        if self.is_tied {
            text += &format!(
                "tie = '{}'\n",
                self.emission_names(self.kinds.len() - 1, 0, 0)[0].split('[').next().unwrap()
            );
        }
        for (index, kind) in self.kinds.iter().enumerate() {
            let family = match kind {
                _ if self.is_multinomial => "family = 'multinomial'".into(),
                Kind::Symbols(symbols) => format!("symbols = {:?}", Vec::from_iter(0..*symbols)),
                Kind::Poisson => format!("prior-rate = [{WEIGHT}, {RATE}]"),
                Kind::Binomial => format!("family = 'binomial'\nprior-emission = {WEIGHT}"),
            };
            text += &format!("[[responses]]\ncolumn = 'y{index}'\n{family}\n");
        }
        text + &format!("[covariates.season]\nlevels = {LEVELS:?}")
    }

    pub fn data(&self) -> Data {
        let column = |response: usize| {
            let has_sizes =
                !matches!(self.kinds[response], Kind::Symbols(_)) && !self.is_multinomial;
            let sequence = |(steps, frequency): &(Vec<Step>, usize)| {
                let seen = steps.iter().map(|step| {
                    step.values[response]
                        .map_or([f64::NAN; 2], |(value, size)| [value as f64, size as f64])
                });
                let sizes = seen.clone().map(|[_, size]| size).filter(|_| has_sizes).collect();
                Sequence {
                    sizes,
                    frequency: Some(*frequency),
                    ..Sequence::new(seen.map(|[value, _]| value))
                }
            };
            Data::from_sequences(self.sequences.iter().map(sequence))
        };
        let seasons = self
            .sequences
            .iter()
            .map(|(steps, _)| steps.iter().map(|step| Some(LEVELS[step.level])));
        let mut first = column(0).with_column("season", Data::from_labels(seasons)).unwrap();
        for (sequence, &start) in first.sequences.iter_mut().zip(self.starts.iter().flatten()) {
            sequence.position = Some(Position { first: 1990.0 + start as f64, step: 1.0 });
        }
        (1..self.kinds.len()).fold(first, |data, response| {
            data.with_column(&format!("y{response}"), column(response)).unwrap()
        })
    }

    /// For each step of the hidden paths: the steps of the data there, each as often as it occurred, and how many states
    /// of its own path come before it.
    fn hidden_steps(&self) -> Vec<(Vec<&Step>, usize)> {
        let mut all: Vec<(Vec<&Step>, usize)> = Vec::new();
        for (index, (steps, frequency)) in self.sequences.iter().enumerate() {
            for (t, step) in (0..*frequency).flat_map(|_| steps.iter().enumerate()) {
                match self.starts.as_ref().map(|starts| starts[index] + t) {
                    Some(time) if time < all.len() => all[time].0.push(step),
                    time => all.push((vec![step], time.unwrap_or(t))),
                }
            }
        }
        all
    }

    /// For each step of the data, where it first stands in a path.
    pub fn places(&self) -> Vec<usize> {
        let mut end = 0;
        let places = |(index, (steps, frequency)): (usize, &(Vec<Step>, usize))| {
            let first = self.starts.as_ref().map_or(end, |starts| starts[index]);
            end += steps.len() * frequency;
            first..first + steps.len()
        };
        self.sequences.iter().enumerate().flat_map(places).collect()
    }

    fn emit(&self, counts: &mut Counts, step: &Step, state: usize) {
        for (response, (value, size)) in
            step.values.iter().enumerate().filter_map(|(response, seen)| Some((response, (*seen)?)))
        {
            let row = &mut counts
                [self.row(&self.emission_names(response, self.owner(response, state), step.level))];
            match self.kinds[response] {
                _ if self.is_multinomial => row[response] += value,
                Kind::Symbols(_) => row[value] += 1,
                Kind::Poisson => (row[0], row[1]) = (row[0] + value, row[1] + 2 * size),
                Kind::Binomial => (row[0], row[1]) = (row[0] + value, row[1] + size - value),
            }
        }
    }

    pub fn oracle(&self) -> Oracle<'_> {
        let zero = self.rows.iter().map(|row| vec![0; row.weights.len()]).collect();
        let mut paths = vec![Path { states: Vec::new(), counts: zero, context: 0 }];
        for (steps, earlier) in self.hidden_steps() {
            let longer = |path: &Path, state: usize| {
                let (mut counts, before) =
                    (path.counts.clone(), &path.states[path.states.len() - earlier..]);
                counts[self.row(&self.chain_names(before, steps[0].level))][state] += 1;
                steps.iter().for_each(|step| self.emit(&mut counts, step, state));
                Path { states: [&path.states[..], &[state]].concat(), counts, context: 0 }
            };
            paths = paths
                .iter()
                .flat_map(|path| (0..self.states).map(|state| longer(path, state)))
                .collect();
        }
        Oracle::of_paths(&self.rows, &self.ascending, paths)
    }

    /// The factor of the likelihood that holds no parameter.
    pub fn constant(&self) -> Q {
        let of_step = |step: &Step| -> Q {
            let seen = step
                .values
                .iter()
                .zip(&self.kinds)
                .filter_map(|(seen, kind)| Some(((*seen)?, kind)));
            if self.is_multinomial {
                let counts = seen.map(|((value, _), _)| value);
                return factorial(counts.clone().sum()) / counts.map(factorial).product::<Q>();
            }
            seen.fold(whole(1), |product, ((value, size), kind)| {
                product * kind.constant(value, size as f64)
            })
        };
        self.hidden_steps().into_iter().flat_map(|(steps, _)| steps).map(of_step).product()
    }
}
