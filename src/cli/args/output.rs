//! The options that say what to write.

use super::choice::{choice, word};
use clap::Args;
use clap::builder::TypedValueParser;
use exact_hmm::plot::{Kind, Labels};
use std::path::PathBuf;

#[derive(Args)]
pub struct OutputArgs {
    /// Print JSON, at full precision
    #[arg(long, conflicts_with = "csv")]
    pub json: bool,
    /// Print tidy CSV, at full precision
    #[arg(long)]
    pub csv: bool,
    /// Draw the result in a file that ends in .svg, .png or .pdf (fit, compare, decode, forecast, check)
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Which figure to draw
    #[arg(long, requires = "plot", ignore_case = true, value_parser = figures())]
    pub figure: Option<Kind>,
    /// The title of the figure; "" leaves it out, as for the next three
    #[arg(long, value_name = "TEXT", requires = "plot")]
    pub title: Option<String>,
    /// The label of its horizontal axis
    #[arg(long, value_name = "TEXT", requires = "plot")]
    pub x_label: Option<String>,
    /// The label of its vertical axis
    #[arg(long, value_name = "TEXT", requires = "plot")]
    pub y_label: Option<String>,
    /// The notes below it
    #[arg(long, value_name = "TEXT", requires = "plot")]
    pub footer: Option<String>,
    /// Keep the fit (fit, decode, forecast, stream)
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

impl OutputArgs {
    pub fn labels(&self) -> Labels {
        let [title, x_label, y_label, footer] =
            [&self.title, &self.x_label, &self.y_label, &self.footer].map(Clone::clone);
        Labels { title, x_label, y_label, footer }
    }
}

fn figures() -> impl TypedValueParser<Value = Kind> {
    choice([
        (Kind::Parameters, word("parameters", "fit: each parameter (default)")),
        (Kind::Transitions, word("transitions", "fit: a diagram of the hidden chain")),
        (
            Kind::Distribution,
            word(
                "distribution",
                "fit: the data under the fitted distribution; forecast: that of some steps",
            ),
        ),
        (Kind::Effects, word("effects", "fit: what the covariates do")),
        (
            Kind::Series,
            word("series", "decode, forecast: sequences along time (default for up to 6)"),
        ),
        (Kind::Index, word("index", "decode: the paths of all sequences, and each state's share")),
        (Kind::Residuals, word("residuals", "check: pseudo-residuals (default)")),
        (Kind::Predictive, word("predictive", "check: the data against their replicates")),
    ])
}
