//! What a user could change, in words that each interface finishes in its own way.
//!
//! The library names a setting as a model file or a [`Request`](crate::Request) does, such as
//! `max-memory`. A [`Spelling`] turns that into a command-line flag or a keyword argument.

/// Writes the name of a setting, with a value if there is one, as a user of some interface types it.
pub type Spelling = fn(name: &str, value: Option<&str>) -> String;

/// The library's own spelling, such as `` `method = sample` ``.
pub fn plain_spelling(name: &str, value: Option<&str>) -> String {
    value.map_or(format!("`{name}`"), |value| format!("`{name} = {value}`"))
}

/// Spells `name` or `name=value`.
pub(crate) fn spell(setting: &str, spelling: Spelling) -> String {
    match setting.split_once('=') {
        Some((name, value)) => spelling(name, Some(value)),
        None => spelling(setting, None),
    }
}

/// One thing to try.
#[derive(Debug, Clone, PartialEq)]
pub struct Advice {
    /// With each setting in backticks, and `{}` for the detail.
    text: &'static str,
    /// Kept apart, since it may be the user's own text.
    detail: String,
}

impl Advice {
    /// Advice whose `{}` stands for a detail, such as the name of a column.
    pub(crate) fn with(text: &'static str, detail: impl ToString) -> Self {
        Self { text, detail: detail.to_string() }
    }

    /// The advice in the terms of one interface.
    pub fn worded(&self, spelling: Spelling) -> String {
        let part = |(index, part): (usize, &str)| {
            let (part, is_setting) = (part.replace("{}", &self.detail), index % 2 == 1);
            if is_setting { spell(&part, spelling) } else { part }
        };
        self.text.split('`').enumerate().map(part).collect()
    }
}

impl From<&'static str> for Advice {
    fn from(text: &'static str) -> Self {
        Self::with(text, "")
    }
}

/// Something that a user should know, with what they could do about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    /// What happened.
    pub text: String,
    /// What to try.
    pub advice: Vec<Advice>,
}

impl Note {
    pub(crate) fn new(text: impl ToString) -> Self {
        Self { text: text.to_string(), advice: Vec::new() }
    }

    pub(crate) fn advise(mut self, advice: impl Into<Advice>) -> Self {
        self.advice.push(advice.into());
        self
    }

    /// The note in the terms of one interface.
    pub fn worded(&self, spelling: Spelling) -> String {
        self.advice
            .iter()
            .fold(self.text.clone(), |text, advice| text + "; " + &advice.worded(spelling))
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.worded(plain_spelling))
    }
}
