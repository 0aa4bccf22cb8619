//! From SVG to PNG and PDF.

use crate::error::{Error, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

/// The width of a PNG, which gives 300 pixels to the inch on a page nine inches wide.
const PNG_WIDTH: u32 = 2700;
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

fn image(svg: &str, width: u32) -> Result<Pixmap> {
    let tree = parsed(svg)?;
    let (width, scale) = (width as f32, width as f32 / tree.size().width());
    let height = scale * tree.size().height();
    let image =
        (width * height <= MOST_PIXELS).then(|| Pixmap::new(width as u32, height as u32)).flatten();
    let mut image =
        image.ok_or_else(|| failure("it is too tall for PNG, though not for SVG or PDF"))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut image.as_mut());
    Ok(image)
}

/// The pixels of a figure's SVG, so many across, to show on a screen: red, green, blue and alpha row by row.
///
/// # Errors
/// If it cannot be drawn.
pub fn pixels(svg: &str, width: u32) -> Result<Vec<u8>> {
    image(svg, width).map(Pixmap::take)
}

pub fn png(svg: &str) -> Result<Vec<u8>> {
    image(svg, PNG_WIDTH)?.encode_png().map_err(failure)
}

pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    svg2pdf::to_pdf(&parsed(svg)?, ConversionOptions::default(), PageOptions { dpi: 100.0 })
        .map_err(failure)
}
