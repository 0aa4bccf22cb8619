//! Priors, fixed values and starting values, given by parameter name.

use super::{Block, MeanSpread, Model, Prior};
use crate::error::{Error, Result, ensure};
use crate::numeric::sort_by_key;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;

/// Numbers for the parameters that a name selects: one for all, or one each in nested lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, \"free\" or a list of them")]
pub enum Setting {
    /// A number.
    Number(f64),
    /// The word `free`, which leaves a parameter as it is.
    Word(String),
    /// Settings in the order of the parameters. The nesting is only for the eye.
    List(Vec<Setting>),
}

impl From<f64> for Setting {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Setting>, const N: usize> From<[T; N]> for Setting {
    fn from(list: [T; N]) -> Self {
        Self::List(list.map(Into::into).into())
    }
}

impl Setting {
    fn flatten(&self, name: &str, out: &mut Vec<Option<f64>>) -> Result<()> {
        match self {
            Self::Number(number) => out.push(Some(*number)),
            Self::Word(word) => {
                ensure!(
                    word.eq_ignore_ascii_case("free"),
                    Error::parameter(name, format!("takes a number or \"free\", not {word:?}"))
                );
                out.push(None);
            }
            Self::List(list) => list.iter().try_for_each(|item| item.flatten(name, out))?,
        }
        Ok(())
    }
}

/// Reads symbols that are written as text or as numbers.
pub(super) fn labels<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    let label = |setting| match setting {
        Setting::Number(number) => Ok(number.to_string()),
        Setting::Word(word) => Ok(word),
        Setting::List(_) => Err(serde::de::Error::custom("a symbol cannot be a list")),
    };
    let list = Option::<Vec<Setting>>::deserialize(input)?;
    list.map(|list| list.into_iter().map(label).collect()).transpose()
}

/// Reads one name, or a list of them.
pub(super) fn names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a name, or a list of names")]
    enum Names {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Option::deserialize(input)? {
        Some(Names::One(name)) => vec![name],
        Some(Names::Many(names)) => names,
        None => Vec::new(),
    })
}

/// Whether `key` is a whole name, or its start up to a bracket or a comma. After that it may keep to one
/// group, as `transition[0|treated]` does.
fn selects(key: &str, name: &str) -> bool {
    let begins = |stem: &str| {
        name.strip_prefix(stem).is_some_and(|rest| rest.starts_with(['[', ',', '|']) || rest == "]")
    };
    let key = key.strip_suffix(']').unwrap_or(key);
    let is_in_group = |(stem, level): (&str, &str)| {
        begins(stem.trim_end_matches('[')) && name.ends_with(&format!("|{level}]"))
    };
    begins(key) || key.rsplit_once('|').is_some_and(is_in_group)
}

impl Model {
    /// The `width` numbers given to each parameter. A name with more parts overrides one with fewer.
    fn assignments(
        &self,
        section: &str,
        settings: &BTreeMap<String, Setting>,
        aliases: &[Block],
        width: impl Fn(usize) -> usize,
    ) -> Result<Vec<(usize, Vec<f64>)>> {
        let mut settings: Vec<_> = settings.iter().collect();
        sort_by_key(&mut settings, |(key, _)| (key.matches(['[', ',', '|']).count(), key.len()));
        let mut assignments = Vec::new();
        for (key, setting) in settings {
            let (tidy, name) = (key.replace(", ", ","), format!("[{section}] {key}"));
            let among = |blocks| {
                Vec::from_iter(
                    super::named(blocks).filter(|(_, name)| selects(&tidy, name)).map(|(at, _)| at),
                )
            };
            let mut chosen = Some(among(&self.blocks))
                .filter(|chosen| !chosen.is_empty())
                .unwrap_or_else(|| among(aliases));
            ensure!(
                !chosen.is_empty(),
                Error::parameter(
                    name,
                    format!(
                        "names no parameter; this model has {}",
                        super::alphabet::listed(&self.names())
                    )
                )
            );
            let mut numbers = Vec::new();
            setting.flatten(&name, &mut numbers)?;
            let (each, found) = (width(chosen[0]), numbers.len());
            let in_first_group = chosen.iter().filter(|&&at| self.level_of(at) == 0).count();
            if found == each * in_first_group {
                // Every group takes the same settings.
                sort_by_key(&mut chosen, |&at| self.level_of(at));
            }
            ensure!(
                [1, in_first_group.max(1), chosen.len()].iter().any(|count| found == each * count),
                Error::parameter(
                    name,
                    format!(
                        "has {found} values, but takes {each} for each of {} parameters, or {each} for all",
                        chosen.len()
                    )
                )
            );
            let given = numbers
                .chunks(each)
                .cycle()
                .map(|numbers| numbers.iter().copied().collect::<Option<_>>());
            assignments.extend(
                chosen.into_iter().zip(given).filter_map(|(at, numbers)| Some((at, numbers?))),
            );
        }
        Ok(assignments)
    }

    /// Applies the `prior`, `fixed` and `initial` tables of the description. Where the states have names, `aliases` are the
    /// same blocks with their numbers, which a table may use too.
    pub(super) fn apply_settings(&mut self, aliases: &[Block]) -> Result<()> {
        let width = |parameter| match self.block_of(parameter) {
            (block, _) if block.is_row() => 1 + usize::from(block.names.contains(&None)),
            (Block { prior: Prior::Slopes(_), .. }, _) => 1,
            _ => 2,
        };
        let priors = self.assignments("prior", &self.spec.prior, aliases, width)?;
        let fixed = self.assignments("fixed", &self.spec.fixed, aliases, |_| 1)?;
        for (parameter, numbers) in priors {
            let (block, entry) = self.block_mut(parameter);
            match &mut block.prior {
                Prior::Dirichlet(weights) => {
                    weights[entry..][..numbers.len()].copy_from_slice(&numbers)
                }
                Prior::Normal(prior) if entry == 0 => {
                    (prior.centre, prior.mean_spread) = (numbers[0], MeanSpread::Weight(numbers[1]))
                }
                Prior::Normal(prior) => prior.set_variance_prior(numbers[0], numbers[1]),
                Prior::Gamma { shape, rate } => (*shape, *rate) = (numbers[0], numbers[1]),
                Prior::Slopes(sd) => *sd = numbers[0],
                Prior::Linked(_, normals) => normals[entry] = [numbers[0], numbers[1]],
                &mut Prior::Absent(domain) => {
                    block.prior = Prior::Linked(domain, vec![[numbers[0], numbers[1]]])
                }
                Prior::Wishart(_) => {
                    let name = block.names[entry].clone().unwrap_or_default();
                    return Err(Error::parameter(name, "takes no prior by name")
                        .advise("give each response its `prior-normal`"));
                }
            }
        }
        for (parameter, numbers) in fixed {
            let (block, entry) = self.block_mut(parameter);
            block.fixed[entry] = Some(numbers[0]);
        }
        self.blocks.iter_mut().try_for_each(Block::settle)?;
        self.settle_slopes()?;
        self.apply_ties()?;
        for (parameter, numbers) in
            self.assignments("initial", &self.spec.initial, aliases, |_| 1)?
        {
            let (block, entry) = self.block_of(parameter);
            let name = block.names[entry].as_deref().unwrap_or_default();
            ensure!(
                block.admits(entry, numbers[0]),
                Error::parameter(name, format!("cannot start at {}", numbers[0]))
            );
            self.initial[parameter] = Some(numbers[0]);
        }
        Ok(())
    }
}
