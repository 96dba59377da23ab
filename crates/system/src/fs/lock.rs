//! Locks between processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// An exclusive lock between processes, released on drop or when the process dies.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits for the lock.
    pub fn acquire(path: &Path) -> Result<Self> {
        tracing::debug!("taking the lock {}", path.display());
        let file = Self::open(path).and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: file.map_err(|error| Error::io("lock", path, error))? })
    }

    /// `None` while another process holds the lock.
    pub fn try_acquire(path: &Path) -> Option<Self> {
        Self::open(path)
            .ok()
            .filter(|file| file.try_lock().is_ok())
            .map(|file| Self { _file: file })
    }

    /// Waits no longer than `patience`.
    pub fn acquire_within(path: &Path, patience: Duration) -> Result<Self> {
        let failure = |error| Error::io("lock", path, error);
        let (file, started) = (Self::open(path).map_err(failure)?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Err(error) => return Err(failure(error.into())),
            }
        }
    }

    fn open(path: &Path) -> io::Result<File> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        File::options().create(true).append(true).open(path)
    }
}
