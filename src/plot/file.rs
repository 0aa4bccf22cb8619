//! Figures as files.

use crate::atomic::write_atomically;
use crate::error::{Error, Result};
use std::path::Path;

/// The kinds of file that a figure can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Vectors, with text in the reader's own sans-serif font.
    Svg,
    /// Pixels, 2,700 across. Needs the feature `render`.
    #[cfg(feature = "render")]
    Png,
    /// Vectors, with the font embedded. Needs the feature `render`.
    #[cfg(feature = "render")]
    Pdf,
}

impl Format {
    /// The format that the name of a file asks for.
    ///
    /// # Errors
    /// If its ending is not that of a format.
    pub fn of(path: &Path) -> Result<Self> {
        let endings = if cfg!(feature = "render") { ".svg, .png or .pdf" } else { ".svg" };
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            #[cfg(feature = "render")]
            Some("png") => Ok(Self::Png),
            #[cfg(feature = "render")]
            Some("pdf") => Ok(Self::Pdf),
            _ => Err(Error::input(
                path.display(),
                format!("the file of a figure must end in {endings}"),
            )),
        }
    }

    /// The contents of a file, from the SVG of a figure.
    ///
    /// # Errors
    /// If that cannot be drawn.
    pub fn encode(self, svg: &str) -> Result<Vec<u8>> {
        match self {
            Self::Svg => Ok(svg.into()),
            #[cfg(feature = "render")]
            Self::Png => super::render::png(svg),
            #[cfg(feature = "render")]
            Self::Pdf => super::render::pdf(svg),
        }
    }
}

/// Writes the SVG of a figure to a file, in the format that its name asks for.
///
/// # Errors
/// As for [`Format::of`], [`Format::encode`] and [`write_atomically`].
pub fn save(svg: &str, path: impl AsRef<Path>) -> Result<()> {
    write_atomically(path.as_ref(), Format::of(path.as_ref())?.encode(svg)?)
}
