//! From arguments to data, a model, options and a fit.

use crate::args::{Job, Numbers, Shared};
use crate::output::{Failure, Outcome, fail, flag, note, progress};
use exact_hmm::{
    Data, Error, FamilyName, Fit, Method, Model, Options, Search, Spec, read, write_atomically,
};
use std::path::{Path, PathBuf};

/// Which of `--save`, `--plot` and `--rational` a command has a use for.
pub struct Uses {
    pub save: bool,
    pub plot: bool,
    pub rational: bool,
    /// Whether it may save over the fit that it loaded, as a stream does to carry on.
    pub saves_over_load: bool,
}

impl Uses {
    pub const FILES: Self =
        Self { save: true, plot: true, rational: false, saves_over_load: false };
    pub const NONE: Self =
        Self { save: false, plot: false, rational: false, saves_over_load: false };
}

impl Shared {
    /// Checks the files to be written before any long work, and starts the threads.
    pub fn begin(&self, uses: Uses, data: Option<&PathBuf>) -> Outcome {
        let (save, plot) = (&self.output.save, &self.output.plot);
        let given = [
            ("--save", save.is_some()),
            ("--plot", plot.is_some()),
            ("--rational", self.method.rational),
        ];
        for ((option, given), used) in given.into_iter().zip([uses.save, uses.plot, uses.rational])
        {
            if given && !used {
                return fail(format!("this command has no use for {option}"));
            }
        }
        let kept = self.load.as_ref().filter(|_| !uses.saves_over_load);
        for (path, others) in [
            (save, [data, self.model.as_ref(), kept, None]),
            (plot, [data, self.model.as_ref(), self.load.as_ref(), save.as_ref()]),
        ] {
            let Some(path) = path else { continue };
            let redirected = same_file::Handle::stdin().ok().is_some_and(|input| {
                path.is_file() && same_file::Handle::from_path(path).is_ok_and(|own| own == input)
            });
            if redirected
                || others.into_iter().flatten().any(|other| {
                    other == path || same_file::is_same_file(other, path).unwrap_or(false)
                })
            {
                return fail(format!(
                    "{}: this command already uses the file, and would overwrite it",
                    path.display()
                ));
            } else if path
                .parent()
                .is_some_and(|folder| folder != Path::new("") && !folder.is_dir())
            {
                return fail(format!(
                    "{}: cannot write, since the folder does not exist",
                    path.display()
                ));
            }
        }
        if plot.as_ref().is_some_and(|path| {
            !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"))
        }) {
            return fail("--plot writes SVG, so its file must end in .svg");
        }
        if let Some(threads) = self.method.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.into())
                .build_global()
                .or_else(fail)?;
        }
        Ok(())
    }

    /// The options, where `search` holds the defaults for a mode.
    pub fn options_from(&self, search: Search) -> Options {
        let (args, mut options) = (&self.method, Options::default());
        options.budget.memory = args.max_memory.unwrap_or(options.budget.memory);
        options.budget.seconds = args.max_seconds.unwrap_or(options.budget.seconds);
        options.budget.monitor = progress();
        Options {
            method: args.method.unwrap_or_default(),
            rational: args.rational,
            spelling: flag,
            level: args.level.unwrap_or(options.level),
            seed: args.seed.unwrap_or(options.seed),
            bootstrap: args.bootstrap.unwrap_or(0),
            search: Search {
                starts: args.starts.unwrap_or(search.starts),
                max_iterations: args.max_iterations.unwrap_or(search.max_iterations),
                tolerance: args.tolerance.unwrap_or(search.tolerance),
                floor: args.floor.unwrap_or(search.floor),
                min_sd: args.min_sd,
                winner: args.winner.unwrap_or(search.winner),
            },
            ..options
        }
    }

    pub fn options(&self) -> Options {
        self.options_from(Search::default())
    }

    /// The description in the options alone.
    pub fn typed_spec(&self) -> Outcome<Spec> {
        let one = |option: &str, numbers: &Option<Numbers>| match numbers
            .as_ref()
            .map(|numbers| &numbers.0[..])
        {
            Some([_, _, ..]) => {
                fail(format!("{option} takes one number here; select compares several"))
            }
            single => Ok(single.map(|single| single[0])),
        };
        Ok(Spec {
            states: one("--states", &self.states)?,
            memory: one("--memory", &self.memory)?,
            ..self.spec.clone()
        })
    }

    /// The description in the options, and then in the model file.
    pub fn spec(&self) -> Outcome<Spec> {
        Ok(self.typed_spec()?.or(self.file_spec()?))
    }

    pub fn file_spec(&self) -> Outcome<Spec> {
        let Some(path) = &self.model else { return Ok(Spec::default()) };
        let within = |error: &dyn std::fmt::Display| Error::input(path.display(), error);
        let bytes = std::fs::read(path).map_err(|error| within(&error))?;
        Ok(Spec::from_toml(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| within(&error))?)
    }

    /// The kept fit, if there is one.
    pub fn loaded(&self) -> Outcome<Option<Fit>> {
        let (Some(path), options) = (&self.load, self.options()) else { return Ok(None) };
        let refits = self.method.method.is_some()
            || self.method.max_seconds.is_some()
            || options.rational
            || options.bootstrap > 0
            || options.search != Search::default();
        if refits || self.spec()? != Spec::default() {
            return fail(
                "a kept fit brings its own model and method, so --load takes no options that change them",
            );
        }
        let mut fit = Fit::load(path, &options.budget)?;
        self.method.level.map(|level| fit.set_level(level)).transpose()?;
        note(&format!("Loaded {}: {}", path.display(), fit.model().describe_data(fit.data())));
        Ok(Some(fit))
    }

    /// Says which of the options given play no part in the method that ran.
    fn note_unused(&self, fit: &Fit) {
        let priors = self.spec.prior_stay.or(self.spec.prior_switch).is_some()
            || self.spec.has_emission_prior();
        match fit.method() {
            Method::Exact | Method::Sample if fit.options().search != Search::default() => {
                note(
                    "The options of maximum likelihood were not used, since this is a posterior. See --method baum-welch.",
                );
            }
            Method::BaumWelch | Method::Direct if priors => {
                note("The priors were not used, since this is maximum likelihood.")
            }
            _ => {}
        }
    }

    /// Writes the files asked for, even if printing the results failed.
    pub fn finish(
        &self,
        printed: Outcome,
        fit: Option<&Fit>,
        plot: impl FnOnce() -> exact_hmm::Result<String>,
    ) -> Outcome {
        self.output.save.as_ref().zip(fit).map(|(path, fit)| fit.save(path)).transpose()?;
        self.output.plot.as_ref().map(|path| write_atomically(path, &plot()?)).transpose()?;
        printed
    }
}

impl Job {
    pub fn begin(&self, uses: Uses) -> Outcome {
        self.shared.begin(uses, self.file.as_ref())
    }

    pub fn data(&self) -> Outcome<Data> {
        let path = self
            .file
            .as_ref()
            .ok_or(Failure::Message("no data: give a file, or - for standard input".into()))?;
        let reading = read::read_path(path, &self.read)?;
        reading.notes.iter().for_each(|own| note(&own.worded(flag)));
        Ok(reading.data)
    }

    /// What to fit and how. A kept fit brings its model and options, and its data unless there is a file.
    pub fn problem(&self) -> Outcome<(Model, Data, Options)> {
        let Some(kept) = self.shared.loaded()? else {
            let (model, data) = self.model()?;
            return Ok((model, data, self.shared.options()));
        };
        let mut data = kept.data().clone();
        if self.file.is_some() {
            data = self.data()?;
            announce(kept.model(), &data);
        }
        let seed = self.shared.method.seed.unwrap_or(kept.options().seed);
        Ok((kept.model().clone(), data, Options { seed, ..kept.options().clone() }))
    }

    /// The data and their model, with a note of what was read.
    fn model(&self) -> Outcome<(Model, Data)> {
        let (mut spec, data) = (self.shared.spec()?, self.data()?);
        for (option, column, family) in [
            ("--trials", &self.read.trials, FamilyName::Binomial),
            ("--exposure", &self.read.exposure, FamilyName::Poisson),
        ] {
            if column.is_some() && *spec.family.get_or_insert(family) != family {
                return fail(format!(
                    "{option} is for the {} family",
                    format!("{family:?}").to_lowercase()
                ));
            }
        }
        let model = Model::new(&spec, &data)?;
        announce(&model, &data);
        Ok((model, data))
    }

    /// The fit to work with, and how many of its first steps came from a kept fit rather than the
    /// file. With both, the file's sequences are new ones under the kept fit.
    pub fn fit(&self) -> Outcome<(Fit, usize)> {
        match self.shared.loaded()? {
            Some(kept) if self.file.is_none() => Ok((kept, 0)),
            Some(kept) => {
                let data = self.data()?;
                announce(kept.model(), &data);
                let fit = kept.applied_to(&data)?.unwrap_or(kept);
                let earlier = fit.data().steps() - data.steps();
                Ok((fit, earlier))
            }
            None => {
                let (model, data) = self.model()?;
                let fit = Fit::new(&model, &data, &self.shared.options())?;
                self.shared.note_unused(&fit);
                Ok((fit, 0))
            }
        }
    }
}

pub fn announce(model: &Model, data: &Data) {
    note(&format!("Read {}", model.describe_data(data)));
}
