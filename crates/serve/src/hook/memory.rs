//! What each conversation has been offered. If it cannot be kept, offers may repeat.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use savoir_clients::hook::Event;
use savoir_clients::{Agent, Machine};
use savoir_system::fs::{self, Lock};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::offer::{Offer, Reason};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    offered: BTreeMap<PathBuf, Reason>,
    /// The bytes of the transcript that were searched for a summary.
    transcript_read: u64,
}

pub(super) struct Memory {
    file: Option<PathBuf>,
    stored: Stored,
    /// A client runs the user's hook and the project's at the same time.
    _lock: Option<Lock>,
}

fn file(machine: &Machine, session: &str) -> PathBuf {
    machine.locations.cache.join("sessions").join(format!("{:032x}", xxh3_128(session.as_bytes())))
}

pub(super) fn forget(machine: &Machine, session: &str) {
    let _ = std::fs::remove_file(file(machine, session));
}

impl Memory {
    /// An agent may compact without an event, so the transcript is searched too.
    pub(super) fn open(machine: &Machine, agent: Agent, event: &Event) -> Self {
        let file = event.session_id.as_deref().map(|session| file(machine, session));
        let lock = file
            .as_ref()
            .and_then(|_| Lock::acquire(&machine.locations.cache.join("sessions.lock")).ok());
        let bytes = file.as_ref().and_then(|file| fs::read_limited(file, 16 << 20).ok());
        if let Some(folder) = file.as_ref().and_then(|it| it.parent()).filter(|_| bytes.is_none()) {
            remove_old(folder);
        }
        let mut stored: Stored =
            bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        if let Some(scan) = agent.scan_transcript(event, stored.transcript_read) {
            if scan.context_emptied {
                stored.offered.clear();
            }
            stored.transcript_read = scan.end;
        }
        Self { file, stored, _lock: lock }
    }

    /// A skill comes again only for a stronger reason than before.
    pub(super) fn drop_repeats(&self, offers: &mut Vec<Offer<'_>>) {
        let is_repeat = |offer: &Offer<'_>| {
            self.stored.offered.get(&offer.skill.real_folder()) >= Some(&offer.reason)
        };
        // Once the model has the likely skill, the runners-up add nothing.
        if offers.first().is_some_and(|best| best.reason == Reason::Likely && is_repeat(best)) {
            offers.clear();
        }
        offers.retain(|offer| !is_repeat(offer));
    }

    pub(super) fn remember(mut self, offers: &[Offer<'_>]) {
        self.stored
            .offered
            .extend(offers.iter().map(|offer| (offer.skill.real_folder(), offer.reason)));
        if let (Some(file), Ok(json)) = (&self.file, serde_json::to_vec(&self.stored)) {
            let _ = fs::write_cache(file, &json);
        }
    }
}

/// Looks at a few files only, so that a long history never slows a prompt.
fn remove_old(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(32) {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
