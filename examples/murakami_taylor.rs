//! Murakami and Taylor's Example 2: how far the two estimates fall from random true models.
//!
//!     cargo run --release --example murakami_taylor -- [MODELS]

use exact_hmm::compare::{Design, Study, Truth};
use exact_hmm::{Monitor, Options, Search, Spec};
use std::ops::ControlFlow;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let models = std::env::args().nth(1).map_or(Ok(200), |models| models.parse())?;
    let design = Design {
        truth: Truth::Random,
        fitted: Spec::default(),
        lengths: vec![100],
        replicates: 0..models,
        sequences: 1,
        size: None,
    };
    let (mut options, bar) = (
        Options { search: Search::SLIDES, ..Options::default() },
        indicatif::ProgressBar::new(100),
    );
    options.budget.monitor = Monitor::new(move |progress| {
        progress.into_iter().for_each(|(_, done)| bar.set_position((100.0 * done) as u64));
        ControlFlow::Continue(())
    });
    println!("{}", Study::run(&design, &options)?);
    Ok(())
}
