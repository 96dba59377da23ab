//! Where one session is kept, and how much of it must be read again.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use savoir_system::{Error, Result, fs};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::lines::{self, Bookmark, Format};
use super::recorder::{Recorder, hash};
use super::{Said, Session, Time, time_of};
use crate::Agent;

/// An error stands for sessions that exist, and cannot be read.
pub(crate) type Sources = Vec<Result<Source>>;

pub(crate) struct Source {
    pub(crate) path: PathBuf,
    /// The working folder, where the rows do not give it.
    pub(crate) cwd: Option<PathBuf>,
    /// Its rows are a subagent's, whatever they say.
    pub(crate) is_subagent: bool,
    /// Tells it from every other session.
    pub(super) key: u64,
    /// Stands in for the time of a row that has none.
    pub(super) modified: Time,
    /// Changes whenever the session does.
    version: u64,
    reader: Reader,
}

enum Reader {
    Lines(&'static Format),
    Whole(Box<ReadWhole>),
}

/// Returns how many bytes it read.
type ReadWhole = dyn Fn(&mut Recorder) -> io::Result<u64> + Send + Sync;

/// What is known of a source. The cache keeps it.
#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    version: u64,
    recorder: Recorder,
    bookmark: Bookmark,
    #[serde(skip)]
    pub(super) bytes_read: u64,
    #[serde(skip)]
    pub(super) is_new: bool,
}

impl Source {
    /// The files of JSON lines that are at most `depth` levels below `folder`.
    pub(crate) fn files(folder: &Path, depth: usize, format: &'static Format) -> Sources {
        let mut sources = Sources::new();
        for entry in WalkDir::new(folder).max_depth(depth).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) => sources.extend(Self::file(entry.path(), format)),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let cause = error.into_io_error().filter(|cause| !fs::is_absent(cause));
                    sources.extend(cause.map(|cause| Err(Error::io("list", &path, cause))));
                }
            }
        }
        sources
    }

    /// `None` for anything but a transcript.
    pub(crate) fn file(path: &Path, format: &'static Format) -> Option<Result<Self>> {
        let name = path.file_name()?.to_string_lossy();
        if name.ends_with(".jsonl.zst") {
            let message = format!("cannot read `{}`: it is compressed", path.display());
            return Some(Err(Error::invalid(message)));
        }
        let metadata = name.ends_with(".jsonl").then(|| path.metadata().ok())??;
        let version = hash((metadata.len(), metadata.modified().ok()));
        metadata.is_file().then(|| Ok(Self::new(path, "", version, Reader::Lines(format))))
    }

    /// A session that `read` goes through from its start, each time that its `version` changes.
    /// `id` tells it from the others at its `path`.
    pub(crate) fn whole(
        path: &Path,
        id: &str,
        version: impl std::hash::Hash,
        read: impl Fn(&mut Recorder) -> io::Result<u64> + Send + Sync + 'static,
    ) -> Self {
        Self::new(path, id, hash(version), Reader::Whole(Box::new(read)))
    }

    fn new(path: &Path, id: &str, version: u64, reader: Reader) -> Self {
        let modified = path.metadata().as_ref().ok().map(Metadata::modified);
        let modified = modified.and_then(io::Result::ok).map_or(0, time_of);
        let key = hash((path, id));
        Self { path: path.into(), cwd: None, is_subagent: false, key, modified, version, reader }
    }

    pub(super) fn read(&self, known: Option<Reading>) -> io::Result<Reading> {
        let known = match known {
            Some(known) if known.version == self.version => return Ok(known),
            known => known,
        };
        let mut recorder = Recorder::new(self.key, self.is_subagent);
        let mut bookmark = Bookmark::default();
        let bytes_read = match &self.reader {
            Reader::Whole(read) => {
                let bytes = read(&mut recorder)?;
                recorder.forget_turn();
                bytes
            }
            Reader::Lines(format) => {
                let (mut file, size) = fs::open_regular(&self.path)?;
                if let Some(known) = known.filter(|it| it.bookmark.still_holds(&mut file, size)) {
                    (recorder, bookmark) = (known.recorder, known.bookmark);
                }
                bookmark.read_on(&mut file, format, &mut recorder)?
            }
        };
        Ok(Reading { version: self.version, recorder, bookmark, bytes_read, is_new: true })
    }

    pub(super) fn text_of(&self, said: &Said) -> Option<String> {
        match (said, &self.reader) {
            (Said::Text(text), _) => Some(text.clone()),
            (Said::Row(place), Reader::Lines(format)) => lines::message(&self.path, place, format),
            (Said::Row(_), Reader::Whole(_)) => None,
        }
    }
}

impl Reading {
    pub(super) fn into_session(self, agent: Agent, source: Source) -> Session {
        let mut found = self.recorder.found;
        found.skipped.damaged += usize::from(self.bookmark.is_before_cut_row);
        let undated = source.modified..source.modified;
        Session {
            agent,
            cwd: source.cwd.clone().or(found.cwd).filter(|cwd| cwd.is_absolute()),
            span: found.has_prompt.then(|| found.span.unwrap_or(undated)),
            events: found.events,
            skipped: found.skipped,
            source,
        }
    }
}
