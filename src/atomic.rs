//! Writing files without losing the earlier ones.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::Path;

/// Replaces a file in one step, so that after any failure it holds the old contents or the new.
///
/// # Errors
/// If the file cannot be written. An earlier file is then as it was.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        // A link is followed, so that it still points at the file afterwards.
        let path = path.canonicalize().unwrap_or(path.into());
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
            return Err(std::io::Error::other("it is not a writable file"));
        }
        let mut file = tempfile::Builder::new()
            .make_in(folder, |temporary| std::fs::File::create_new(temporary))?;
        existing.map(|old| file.as_file().set_permissions(old.permissions())).transpose()?;
        file.as_file_mut().write_all(contents.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::input(path.display(), format!("cannot write: {error}")))
}
