//! Reads a zip, a tar or a lone `SKILL.md` into memory.

use std::io::{self, Cursor, Read};
use std::path::Path;

use savoir_skill::tree::Kind;
use savoir_skill::{SKILL_FILE, limits};
use savoir_system::{Error, Result, digest, fs};

use super::snapshot::{Content, Entry, Snapshot};
use crate::inner_path;

pub(super) fn read_file(path: &Path) -> Result<Snapshot> {
    let bytes = fs::read_limited(path, limits::ARCHIVE_BYTES)
        .map_err(|error| Error::io("read", path, error))?;
    read(&path.to_string_lossy(), &bytes)
}

/// The first bytes tell the format. `name` is for messages, and marks a lone Markdown file.
pub(super) fn read(name: &str, bytes: &[u8]) -> Result<Snapshot> {
    let snapshot =
        Snapshot { name: name.into(), digest: Some(digest::sha256(bytes)), ..Snapshot::default() };
    let mut unpacker = Unpacker { snapshot, room: limits::ARCHIVE_BYTES };
    let unpacked = match bytes {
        [b'P', b'K', ..] => unpacker.zip(bytes),
        // Headers count too: a tar can be a bomb of long names.
        [0x1f, 0x8b, ..] => {
            unpacker.tar(flate2::read::GzDecoder::new(bytes).take(2 * limits::ARCHIVE_BYTES))
        }
        _ if name.split('?').next().is_some_and(|it| it.ends_with(".md")) => {
            unpacker.add(SKILL_FILE, Kind::Plain, bytes.len() as u64, bytes)
        }
        _ => unpacker.tar(bytes),
    };
    // A refusal comes wrapped in an I/O error. Any other error is the archive's own.
    unpacked.map(|()| unpacker.snapshot).map_err(|error| {
        error.downcast::<Error>().unwrap_or_else(|cause| {
            Error::invalid(format!("`{name}` is not a sound zip or tar archive: {cause}"))
                .with_hint("download or pack it again")
                .with_cause(cause)
        })
    })
}

struct Unpacker {
    snapshot: Snapshot,
    /// The bytes that it may still expand to.
    room: u64,
}

impl Unpacker {
    fn zip(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let file = archive.by_index(index)?;
            // Old Windows tools write backslashes.
            let path = file.name()?.replace('\\', "/");
            let kind =
                if file.is_symlink() { Kind::Link } else { kind_of(file.unix_mode().unwrap_or(0)) };
            if path.ends_with('/') {
                self.checked(&path)?;
            } else {
                self.add(&path, kind, file.size(), file)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, bytes: impl Read) -> io::Result<()> {
        use tar::EntryType::{Directory, Link, Regular, Symlink, XGlobalHeader};
        for file in tar::Archive::new(bytes).entries()? {
            let file = file?;
            let path = fs::decode(&file.path_bytes()).text;
            let target = fs::decode(&file.link_name_bytes().unwrap_or_default()).text;
            match file.header().entry_type() {
                Regular => self.add(&path, kind_of(file.header().mode()?), file.size(), file)?,
                Symlink => self.add(&path, Kind::Link, 0, target.as_bytes())?,
                // A hard link's target starts at the top of the archive, not beside the link.
                Link => {
                    let up = "../".repeat(self.checked(&path)?.matches('/').count());
                    let target = format!("{up}{}", self.checked(&target)?);
                    self.add(&path, Kind::Link, 0, target.as_bytes())?;
                }
                Directory | XGlobalHeader => {
                    self.checked(&path)?;
                }
                _ => return Err(self.refuse(&path, "is neither a file, a folder nor a link")),
            }
        }
        Ok(())
    }

    /// `path` without its `.` parts, if it stays inside the archive.
    fn checked(&self, path: &str) -> io::Result<String> {
        let parts = path.trim_end_matches('/').split('/').filter(|part| *part != ".");
        let tidy = parts.collect::<Vec<_>>().join("/");
        if path.starts_with('/') || !inner_path::is_safe(&tidy) {
            return Err(self.refuse(path, "is a path that leads outside the archive"));
        }
        Ok(tidy)
    }

    fn add(
        &mut self,
        path: &str,
        kind: Kind,
        declared_size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let tidy = self.checked(path)?;
        // The declared size may be a lie, so the read has its own limit.
        let mut bytes = Vec::new();
        if declared_size <= self.room {
            content.take(self.room + 1).read_to_end(&mut bytes)?;
        }
        let size = declared_size.max(bytes.len() as u64);
        if size > self.room || self.snapshot.entries.len() >= limits::SOURCE_FILES {
            let reason = format!(
                "expands the archive past the limit of {} or {} files",
                fs::human_size(limits::ARCHIVE_BYTES),
                limits::SOURCE_FILES
            );
            return Err(self.refuse(path, &reason));
        }
        self.room -= size;
        self.snapshot.entries.insert(tidy, Entry { kind, content: Content::Bytes(bytes.into()) });
        Ok(())
    }

    fn refuse(&self, path: &str, cause: &str) -> io::Error {
        io::Error::other(self.snapshot.refuse(path, cause))
    }
}

fn kind_of(mode: u32) -> Kind {
    if mode & 0o100 == 0 { Kind::Plain } else { Kind::Executable }
}
