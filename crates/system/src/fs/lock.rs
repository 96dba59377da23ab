//! Locks between processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::{Error, Result, platform};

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

    /// Waits for the lock of a folder, and leaves no file in it.
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let file = platform::open_to_lock(folder).and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: file.map_err(|error| Error::io("lock", folder, error))? })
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
        // Windows cannot lock a file that is open only to append to.
        File::options().create(true).truncate(false).write(true).open(path)
    }
}
