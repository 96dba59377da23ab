//! Zips that are the same on every run and machine.

use std::io::{Cursor, Write};

use savoir_skill::tree::{Kind, Tree};
use savoir_system::{Error, Result};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

/// The files, in order, each with `prefix` before its path.
pub(crate) fn zip(tree: &Tree, prefix: &str) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let options = options.last_modified_time(DateTime::default()).system(System::Unix);
    write(|zip| {
        tree.0.iter().try_for_each(|(path, file)| {
            let mode = if file.kind == Kind::Executable { 0o755 } else { 0o644 };
            zip.start_file(format!("{prefix}{path}"), options.unix_permissions(mode))?;
            Ok(zip.write_all(&file.bytes)?)
        })
    })
}

/// The zip of `tree` again, with no prefix and without compressing a second time.
pub(crate) fn unprefixed(zipped: &[u8], tree: &Tree) -> Result<Vec<u8>> {
    write(|zip| {
        let mut source = ZipArchive::new(Cursor::new(zipped))?;
        tree.0
            .keys()
            .enumerate()
            .try_for_each(|(at, path)| zip.raw_copy_file_rename(source.by_index_raw(at)?, path))
    })
}

fn write(fill: impl FnOnce(&mut ZipWriter<Cursor<Vec<u8>>>) -> ZipResult<()>) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let bytes = fill(&mut zip).and_then(|()| zip.finish());
    bytes
        .map(Cursor::into_inner)
        .map_err(|error| Error::invalid(format!("cannot make the zip: {error}")))
}
