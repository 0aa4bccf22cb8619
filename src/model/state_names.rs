//! What the states are called: by the user's names, or else by their numbers from 0.

use super::{Model, Spec, alphabet};
use crate::error::{Error, Result, ensure};

/// These mark the parts of a parameter's name.
const RESERVED: [char; 5] = [',', '[', ']', '|', ':'];

pub(super) fn numbers(states: usize) -> Vec<String> {
    (0..states).map(|state| state.to_string()).collect()
}

/// The place of a name in a list, whatever its letter case.
fn position(names: &[String], name: &str) -> Option<usize> {
    names.iter().position(|own| own.to_lowercase() == name.trim().to_lowercase())
}

impl Spec {
    /// The number of the state that has this name, or this number.
    ///
    /// # Errors
    /// If it is neither one of the names nor a whole number.
    pub fn state(&self, name: &str) -> Result<usize> {
        state_among(self.state_names.as_deref().unwrap_or_default(), name)
    }

    /// Settles the number of states, and checks their names.
    pub(super) fn settle_states(&mut self) -> Result<usize> {
        let Some(names) = &mut self.state_names else { return Ok(*self.states.get_or_insert(2)) };
        let states = *self.states.get_or_insert(names.len());
        ensure!(
            names.len() == states,
            Error::range(
                "the number of state names",
                format!("that of the states, {states}"),
                names.len()
            )
        );
        names.iter_mut().for_each(|name| *name = name.trim().into());
        for (state, name) in names.iter().enumerate() {
            let fault = |problem| Error::input(format!("the state name {name:?}"), problem);
            ensure!(!name.is_empty(), fault("it is empty"));
            ensure!(
                !name.contains(RESERVED),
                fault("it cannot hold a comma, a colon, a bar or a square bracket")
            );
            ensure!(
                alphabet::number(name).is_none(),
                fault("a number already stands for a state, counted from 0")
            );
            ensure!(position(names, name) == Some(state), fault("it is given twice"));
        }
        Ok(states)
    }
}

/// See [`Spec::state`].
pub(crate) fn state_among(names: &[String], name: &str) -> Result<usize> {
    let number = alphabet::number(name).filter(|&number| f64::from(number as u32) == number);
    position(names, name).or(number.map(|number| number as usize)).ok_or_else(|| match names {
        [] => Error::range("a state", "a whole number from 0", format!("{name:?}"))
            .advise("`state-names` gives the states names"),
        _ => Error::range(
            "a state",
            format!("one of {}", alphabet::listed(names)),
            format!("{name:?}"),
        ),
    })
}

impl Model {
    /// The name of each state, which is its number unless [`Spec::state_names`] gives another.
    pub fn state_names(&self) -> Vec<String> {
        self.spec.state_names.clone().unwrap_or_else(|| numbers(self.states))
    }

    /// The name that the user gave to a state, if any.
    pub fn given_name(&self, state: usize) -> Option<&str> {
        Some(&self.spec.state_names.as_ref()?[state])
    }
}
