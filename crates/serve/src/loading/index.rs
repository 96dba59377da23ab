//! Brings the index and the vectors up to date, on demand or in the background.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use savoir_clients::Machine;
use savoir_runtime::{Options, Runtime, Watcher};
use savoir_system::{Error, Result, fs};

use super::ranker::{Choice, Progress, Ranker, build_vectors};

/// How long a failed or skipped build of the vectors waits for its next try.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// The part of the cache that holds the index and the vectors.
pub struct Index {
    pub folder: PathBuf,
    /// `None` when another process is updating it. That only wastes work: see [`Index::update`].
    lock: Option<fs::Lock>,
}

pub struct Updated {
    pub runtime: Runtime,
    /// `None` when the skills are ranked by their words alone.
    pub sentence_model: Option<PathBuf>,
    pub new_vectors: usize,
}

struct Silent;

impl Progress for Silent {}

impl Index {
    pub fn open(machine: &Machine) -> Self {
        let folder = machine.locations.cache.join("index");
        Self { lock: fs::Lock::try_acquire(&folder.with_extension("lock")), folder }
    }

    pub fn delete(&self) -> Result<()> {
        match std::fs::remove_dir_all(&self.folder) {
            Err(error) if !fs::is_absent(&error) => Err(Error::io("remove", &self.folder, error)),
            _ => Ok(()),
        }
    }

    /// Fetches the sentence model too, unless the ranker is lexical. It does not wait for another
    /// process, since each file of the cache is replaced whole.
    pub fn update(
        &self,
        options: Options,
        choice: &Choice,
        progress: &impl Progress,
    ) -> Result<Updated> {
        // Other commands do without a cache in silence; storing it is this one's whole job.
        fs::write_cache(&self.folder.join(".gitignore"), b"*\n")
            .map_err(|error| Error::io("write to", &self.folder, error))?;
        let sentence_model = match choice.ranker {
            Some(Ranker::Lexical) => None,
            Some(Ranker::Hybrid) => Some(choice.fetch_model(progress)?),
            // Nobody has asked for the model, so the index is still worth having without it.
            None => choice
                .fetch_model(progress)
                .inspect_err(|error| progress.warning(&error.one_line()))
                .ok(),
        };
        let mut runtime = match &sentence_model {
            Some(folder) => Runtime::load(&options.sentence_model(folder)),
            None => Runtime::load(&options),
        };
        let new_vectors = build_vectors(&mut runtime, progress)?;
        Ok(Updated { runtime, sentence_model, new_vectors })
    }

    /// Downloads nothing, and does nothing if another process is at it.
    pub fn update_in_background(&self, options: Options, choice: &Choice) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        // One core is left to the prompts that come meanwhile.
        let threads = thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        let mut runtime = Runtime::load(&choice.without_waiting(options)?);
        build_vectors(&mut runtime, &Silent).map(drop)
    }
}

/// Runs `builder` whenever a skill lacks its vector. It is another process, so that a server does
/// not keep the memory that building takes.
pub fn keep_vectors_built(watcher: Arc<Watcher>, mut builder: Command) {
    builder.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    thread::spawn(move || {
        loop {
            let runtime = watcher.current();
            if runtime.missing_vectors() > 0 {
                let _ = builder.status();
            }
            watcher.wait_for_change(&runtime, RETRY_AFTER);
        }
    });
}
