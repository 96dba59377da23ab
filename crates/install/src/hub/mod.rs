//! Fetches a model from Hugging Face, into the cache that its own tools share.
//!
//! This does not use the `hf-hub` crate. Version 1.0.0 adds 59 crates to the build, starts an
//! interrupted file again from its first byte, and reads the environment by itself. Version 0.5.0
//! resumes, but brings a second HTTP client: ureq, or reqwest 0.12.

mod download;
mod name;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use savoir_system::fs::{self, Lock, TextFile};
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

pub use self::download::Progress;
use self::download::{Outcome, Server};
pub use self::name::ModelName;

pub const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

/// Hugging Face, and this machine's cache of it.
///
/// In a model's folder, `snapshots/COMMIT` holds the files, and `refs/REVISION` names a commit.
#[derive(Clone)]
pub struct Hub {
    /// The folder that holds `models--OWNER--NAME`.
    pub cache: PathBuf,
    /// Where an earlier savoir kept its models, if not in `cache`. It is only read.
    pub former_cache: Option<PathBuf>,
    pub endpoint: String,
    pub token: Option<String>,
    /// Where `hf auth login` saves a token. It counts when there is no `token`.
    pub token_file: PathBuf,
    /// The user forbids downloads.
    pub offline: bool,
    /// A model's files, each with whether it is needed. Every model has the first.
    pub files: &'static [(&'static str, bool)],
}

impl Hub {
    /// The model's folder, if it is already here.
    pub fn find(&self, name: &ModelName) -> Option<PathBuf> {
        let mut caches = [&self.cache].into_iter().chain(&self.former_cache);
        let folder = caches.find_map(|cache| self.find_in(cache, name));
        debug!(%name, cache = ?self.cache, ?folder, "looked for the sentence model");
        folder
    }

    fn find_in(&self, cache: &Path, name: &ModelName) -> Option<PathBuf> {
        let model = cache.join(name.folder());
        let commit = if name.is_commit() {
            name.revision.to_ascii_lowercase()
        } else {
            let bytes = fs::read_limited(&model.join("refs").join(&name.revision), 128).ok()?;
            fs::decode(&bytes).text.trim().to_owned()
        };
        let snapshot = model.join("snapshots").join(commit);
        let mut needed = self.files.iter().filter(|(_, is_needed)| *is_needed);
        needed.all(|(file, _)| snapshot.join(file).is_file()).then_some(snapshot)
    }

    /// Downloads what is missing of a model, and returns its folder.
    ///
    /// `watch` may wrap each file's stream, to show its progress.
    pub fn fetch(
        &self,
        name: &ModelName,
        watch: impl Fn(Progress<'_>, Box<dyn Read>) -> Box<dyn Read>,
    ) -> Result<PathBuf> {
        if self.offline {
            let message =
                format!("the sentence model `{name}` is not here, and HF_HUB_OFFLINE is set");
            return Err(Error::invalid(message).with_hint("unset it, or use `--ranker lexical`"));
        }
        let server = Server::new(&self.endpoint, &name.repository, self.token()?)
            .map_err(|cause| failure(name, None, cause))?;
        let commit = server
            .commit(&name.revision, self.files[0].0)
            .map_err(|cause| failure(name, None, cause))?;
        debug!(%name, commit, "fetching the sentence model");

        // Two processes must not append to one unfinished file.
        let _lock = Lock::acquire(&self.cache.join(".locks").join(name.folder()).join("savoir"))?;
        let model = self.cache.join(name.folder());
        let snapshot = model.join("snapshots").join(&commit);
        for &(file, is_needed) in self.files {
            let path = snapshot.join(file);
            if path.is_file() {
                continue;
            }
            // Named for the commit, so that a download never resumes with another version's bytes.
            let unfinished =
                model.join("blobs").join(format!("{commit}-{}.incomplete", file.replace('/', "-")));
            let saved = match server.download(&commit, file, &unfinished, &watch) {
                Ok(Outcome::Complete) => move_into_place(&unfinished, &path),
                Ok(Outcome::Absent) if is_needed => Err(io::Error::other("there is no such file")),
                Ok(Outcome::Absent) => Ok(()),
                Err(cause) => Err(cause),
            };
            saved.map_err(|cause| failure(name, Some(file), cause))?;
        }
        if !name.is_commit() {
            fs::write_atomic(&model.join("refs").join(&name.revision), commit.as_bytes())?;
        }
        Ok(snapshot)
    }

    fn token(&self) -> Result<Option<String>> {
        let token = match &self.token {
            Some(token) => token.clone(),
            None => TextFile::read(&self.token_file)?.text,
        };
        Ok(Some(token.trim().to_owned()).filter(|token| !token.is_empty()))
    }
}

fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    fs::rename(from, to)
}

fn failure(name: &ModelName, file: Option<&str>, cause: io::Error) -> Error {
    let file = file.map(|file| format!("{file}: ")).unwrap_or_default();
    Error::new(ErrorKind::Io, format!("cannot fetch the sentence model `{name}`: {file}{cause}"))
        .with_hint(
            "check its name and the network, name a local folder with `--sentence-model`, \
             or use `--ranker lexical`",
        )
        .with_cause(cause)
}
