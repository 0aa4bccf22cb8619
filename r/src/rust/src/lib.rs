//! The compiled part of the R package. R puts a [question](question::Question) as JSON, and waits for the answer.

mod answer;
mod question;
mod settings;
mod task;

use exact_hmm::plot;
use savvy::{OwnedIntegerSexp, Sexp, savvy};

/// The pixels of a figure, so many across, packed as R's `nativeRaster` has them.
#[savvy]
fn raster_of(svg: &str, width: i32) -> savvy::Result<Sexp> {
    let bytes = plot::pixels(svg, width.try_into()?)?;
    let pixels = bytes.as_chunks().0.iter().map(|&pixel| i32::from_le_bytes(pixel));
    let mut raster = OwnedIntegerSexp::try_from_iter(pixels)?;
    raster.set_dim(&[raster.len() / width as usize, width as usize])?;
    raster.set_class(["nativeRaster"])?;
    raster.into()
}
