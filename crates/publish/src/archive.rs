//! Zips that are the same on every run and machine.

use std::collections::hash_map::{Entry, HashMap};
use std::io::{Cursor, Write};
use std::sync::Arc;

use savoir_skill::tree::{File, Kind, Tree};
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

/// Makes many zips of nearly the same files, and compresses each file once.
#[derive(Default)]
pub(crate) struct Zipper {
    /// A zip of that file alone, by its content and whether it is executable.
    compressed: HashMap<(Arc<[u8]>, bool), Vec<u8>>,
}

impl Zipper {
    /// As [`zip`].
    pub(crate) fn zip(&mut self, tree: &Tree, prefix: &str) -> Result<Vec<u8>> {
        let key = |file: &File| (Arc::clone(&file.bytes), file.kind == Kind::Executable);
        for file in tree.0.values() {
            if let Entry::Vacant(place) = self.compressed.entry(key(file)) {
                place.insert(zip(&Tree([("file".into(), file.clone())].into()), "")?);
            }
        }
        write(|zip| {
            tree.0.iter().try_for_each(|(path, file)| {
                let mut alone = ZipArchive::new(Cursor::new(&self.compressed[&key(file)]))?;
                zip.raw_copy_file_rename(alone.by_index_raw(0)?, format!("{prefix}{path}"))
            })
        })
    }
}

fn write(fill: impl FnOnce(&mut ZipWriter<Cursor<Vec<u8>>>) -> ZipResult<()>) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let bytes = fill(&mut zip).and_then(|()| zip.finish());
    bytes
        .map(Cursor::into_inner)
        .map_err(|error| Error::invalid(format!("cannot make the zip: {error}")))
}
