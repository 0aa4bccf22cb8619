//! From SVG to PNG and PDF.

use crate::error::{Error, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

/// The pixels of a PNG for each of the SVG, which gives 300 to the inch on a page nine inches wide.
const MAGNIFICATION: f32 = 3.0;
/// A taller image would take a gigabyte.
const MOST_PIXELS: f32 = 2.5e8;

fn failure(why: impl std::fmt::Display) -> Error {
    Error::unavailable("draw the figure", why)
}

/// The text is in DejaVu Sans on every machine. The system's fonts supply the characters that it lacks.
fn parsed(svg: &str) -> Result<Tree> {
    let mut options = Options::default();
    let fonts = options.fontdb_mut();
    fonts.load_font_data(dejavu::sans::regular().into());
    fonts.load_system_fonts();
    // This comes last, since the system has its own idea of it.
    fonts.set_sans_serif_family("DejaVu Sans");
    Tree::from_str(svg, &options).map_err(failure)
}

fn image(svg: &str) -> Result<Pixmap> {
    let tree = parsed(svg)?;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| side * MAGNIFICATION);
    let image =
        (width * height <= MOST_PIXELS).then(|| Pixmap::new(width as u32, height as u32)).flatten();
    let mut image =
        image.ok_or_else(|| failure("it is too tall for PNG, though not for SVG or PDF"))?;
    resvg::render(&tree, Transform::from_scale(MAGNIFICATION, MAGNIFICATION), &mut image.as_mut());
    Ok(image)
}

/// The pixels of a figure's SVG, to show on a screen: the width, and red, green, blue and alpha row by row.
///
/// # Errors
/// If it cannot be drawn.
pub fn pixels(svg: &str) -> Result<(u32, Vec<u8>)> {
    image(svg).map(|image| (image.width(), image.take()))
}

pub fn png(svg: &str) -> Result<Vec<u8>> {
    image(svg)?.encode_png().map_err(failure)
}

pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    svg2pdf::to_pdf(&parsed(svg)?, ConversionOptions::default(), PageOptions { dpi: 100.0 })
        .map_err(failure)
}
