//! From arguments to data, a model, options and a fit.

use crate::args::{Job, Numbers, Shared};
use crate::output::{Failure, Outcome, fail, flag, note, progress};
use exact_hmm::plot::{self, Figure, Format, Kind};
use exact_hmm::read::{self, ReadOptions};
use exact_hmm::report::Report;
use exact_hmm::{Data, Error, Fit, Model, Options, Request, Spec};
use std::path::{Path, PathBuf};

/// Which of `--save`, `--plot` and `--rational` a command has a use for.
pub struct Uses {
    pub save: bool,
    /// The figures to choose among, unless it draws none.
    pub plot: Option<&'static [Kind]>,
    pub rational: bool,
    /// Whether it may save over the fit that it loaded, as a stream does to carry on.
    pub saves_over_load: bool,
}

impl Uses {
    /// For a command that has a fit to keep, and these figures.
    pub const fn files(figures: &'static [Kind]) -> Self {
        Self { save: true, plot: Some(figures), ..Self::NONE }
    }
    pub const NONE: Self =
        Self { save: false, plot: None, rational: false, saves_over_load: false };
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
        for ((option, given), used) in
            given.into_iter().zip([uses.save, uses.plot.is_some(), uses.rational])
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
                path.is_file()
                    && same_file::Handle::from_path(path).is_ok_and(|handle| handle == input)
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
        plot.as_deref().map(Format::of).transpose()?;
        Kind::among(self.output.figure, uses.plot.unwrap_or_default())?;
        if let Some(threads) = self.method.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.into())
                .build_global()
                .or_else(fail)?;
        }
        Ok(())
    }

    /// All that the options and the model file ask for.
    pub fn request(&self) -> Outcome<Request> {
        self.request_for(&[])
    }

    /// The same for some columns of observations.
    fn request_for(&self, columns: &[String]) -> Outcome<Request> {
        let model = self.typed_spec()?.with_columns(columns)?.or(self.file_spec()?);
        Ok(Request {
            model,
            monitor: progress().announcing(note),
            spelling: Some(flag),
            ..(&self.method).into()
        })
    }

    /// The seed, which needs no model.
    pub fn seed(&self) -> Outcome<u64> {
        Ok(Request::from(&self.method).options()?.seed)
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
            state_memory: one("--state-memory", &self.state_memory)?,
            ..self.spec.clone().into()
        })
    }

    pub fn file_spec(&self) -> Outcome<Spec> {
        let Some(path) = &self.model else { return Ok(Spec::default()) };
        let within = |error: &dyn std::fmt::Display| Error::input(path.display(), error);
        let bytes = std::fs::read(path).map_err(|error| within(&error))?;
        Ok(Spec::from_toml(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| within(&error))?)
    }

    /// The kept fit, if there is one.
    pub fn loaded(&self) -> Outcome<Option<Fit>> {
        let Some(path) = &self.load else { return Ok(None) };
        let fit = self.request()?.load(path)?;
        note(&format!("Loaded {}: {}", path.display(), fit.model().describe_data(fit.data())));
        Ok(Some(fit))
    }

    /// Prints a result, and writes the files asked for.
    pub fn deliver(&self, report: &impl Report, fit: Option<&Fit>) -> Outcome {
        self.finish(self.output.show(report), fit, |kind| report.figure(kind))
    }

    /// Writes the files asked for, even if printing the results failed.
    pub fn finish(
        &self,
        printed: Outcome,
        fit: Option<&Fit>,
        plot: impl FnOnce(Option<Kind>) -> exact_hmm::Result<Figure>,
    ) -> Outcome {
        self.output.save.as_ref().zip(fit).map(|(path, fit)| fit.save(path)).transpose()?;
        self.output
            .plot
            .as_ref()
            .map(|path| {
                plot::save(&plot(self.output.figure)?.labelled(&self.output.labels()).svg(), path)
            })
            .transpose()?;
        printed
    }
}

impl Job {
    pub fn begin(&self, uses: Uses) -> Outcome {
        self.shared.begin(uses, self.file.as_ref())
    }

    /// The file, as new data for a kept model.
    pub fn data_for(&self, model: &Model) -> Outcome<Data> {
        let (mut spec, named) = (model.spec().clone(), model.response_names());
        if self.read.column.len() > usize::from(named.is_empty()) && self.read.column != named {
            return fail(format!(
                "the kept fit needs {}",
                if named.is_empty() {
                    "one column".into()
                } else {
                    format!("the columns {}", named.join(", "))
                }
            ));
        }
        let data = self.data(&mut spec)?;
        announce(model, &data);
        Ok(data)
    }

    /// The columns of the file that a description needs.
    fn data(&self, spec: &mut Spec) -> Outcome<Data> {
        let path = self
            .file
            .as_ref()
            .ok_or(Failure::Message("no data: give a file, or - for standard input".into()))?;
        let options = ReadOptions::from(self.read.clone()).for_model(
            spec,
            &self.read.trials,
            &self.read.exposure,
        )?;
        let reading = read::read_path(path, &options)?;
        reading.notes.iter().for_each(|remark| note(&remark.worded(flag)));
        Ok(reading.data)
    }

    /// What to fit and how. A kept fit brings its model and options, and its data unless there is a file.
    pub fn problem(
        &self,
        options: fn(&Request) -> exact_hmm::Result<Options>,
    ) -> Outcome<(Model, Data, Options)> {
        let Some(kept) = self.shared.loaded()? else {
            let (request, model, data) = self.model()?;
            return Ok((model, data, options(&request)?));
        };
        let data =
            if self.file.is_some() { self.data_for(kept.model())? } else { kept.data().clone() };
        let seed = self.shared.method.seed.unwrap_or(kept.options().seed);
        Ok((kept.model().clone(), data, Options { seed, ..kept.options().clone() }))
    }

    /// The request, the data and their model, with a note of what was read.
    fn model(&self) -> Outcome<(Request, Model, Data)> {
        let mut request = self.shared.request_for(&self.read.column)?;
        let data = self.data(&mut request.model)?;
        let model = Model::new(&request.model, &data)?;
        announce(&model, &data);
        Ok((request, model, data))
    }

    /// The fit to work with, and how many of its first sequences came from a kept fit rather than the
    /// file. With both, the file's sequences are new ones under the kept fit.
    pub fn fit(&self) -> Outcome<(Fit, usize)> {
        match self.shared.loaded()? {
            Some(kept) if self.file.is_none() => Ok((kept, 0)),
            Some(kept) => {
                let data = self.data_for(kept.model())?;
                let fit = kept.applied_to(&data)?.unwrap_or(kept);
                let earlier = fit.data().sequences.len() - data.sequences.len();
                Ok((fit, earlier))
            }
            None => {
                let (request, model, data) = self.model()?;
                let fit = Fit::new(&model, &data, &request.fit_options()?)?;
                if let Some(unused) = request.unused(fit.method()) {
                    note(&unused.worded(flag));
                }
                Ok((fit, 0))
            }
        }
    }
}

fn announce(model: &Model, data: &Data) {
    note(&format!("Read {}", model.describe_data(data)));
}
