//! When each agent last called savoir's hook for a prompt, in each project.
//!
//! There is one small file for each agent and project. Its time of modification is the record, so
//! that a prompt neither writes data nor waits for a lock.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use savoir_system::{digest, fs, path};
use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::{Agent, Machine};

const VERSION: u32 = 1;
const FILE_BYTES: u64 = 64 << 10;
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Debug)]
pub struct Run {
    pub time: SystemTime,
    pub project: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    project: String,
}

/// Notes that the hook runs now. A failure only leaves `doctor` without the news.
pub fn record(agent: Agent, machine: &Machine) {
    let file = file(agent, machine);
    let existing = File::options().write(true).open(&file);
    if existing.and_then(|it| it.set_modified(SystemTime::now())).is_ok() {
        return;
    }
    remove_old(agent, machine);
    let record = Record { version: VERSION, project: machine.project().to_string_lossy().into() };
    if let Err(error) = fs::write_cache(&file, &serde_json::to_vec(&record).unwrap_or_default()) {
        debug!(?file, %error, "cannot record the run");
    }
}

/// The last run in this project.
pub(crate) fn here(agent: Agent, machine: &Machine) -> Option<Run> {
    let time = modified(&file(agent, machine))?;
    Some(Run { time, project: machine.project().into() })
}

/// The last run in any project.
pub(crate) fn anywhere(agent: Agent, machine: &Machine) -> Option<Run> {
    files(agent, machine).filter_map(|file| read(&file)).max_by_key(|run| run.time)
}

pub(crate) fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn folder(agent: Agent, machine: &Machine) -> PathBuf {
    machine.state.join("runs").join(agent.id())
}

fn file(agent: Agent, machine: &Machine) -> PathBuf {
    let project = path::real(machine.project());
    folder(agent, machine).join(digest::short(project.as_os_str().as_encoded_bytes(), 16))
}

fn files(agent: Agent, machine: &Machine) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder(agent, machine)).into_iter().flatten().flatten().map(|it| it.path())
}

fn read(file: &Path) -> Option<Run> {
    let record: Record = serde_json::from_slice(&fs::read_limited(file, FILE_BYTES).ok()?).ok()?;
    let run = Run { time: modified(file)?, project: record.project.into() };
    (record.version == VERSION).then_some(run)
}

/// Looks at a few files only, so that many projects never slow a prompt.
fn remove_old(agent: Agent, machine: &Machine) {
    for file in files(agent, machine).take(32) {
        if modified(&file).is_some_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = std::fs::remove_file(file);
        }
    }
}
