//! Keeps a project's survey for as long as the folders and the files that it read are unchanged.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::time::SystemTime;

use savoir_system::platform::Folder;
use savoir_system::{fs, sealed};
use serde::{Deserialize, Serialize};
use xxhash_rust::const_xxh3::xxh3_64 as const_hash;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::survey::Survey;
use crate::technology;

/// Changes with anything that shapes a survey, which retires the older ones.
const SEED: u64 = const_hash(include_bytes!("survey.rs"))
    ^ const_hash(include_bytes!("manifest.rs"))
    ^ const_hash(include_bytes!("../technology.rs"))
    ^ const_hash(technology::TABLE.as_bytes());
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    fingerprint: u64,
    survey: Survey,
}

pub(super) fn survey(folder: &Path, cache: &Path) -> Survey {
    let name = format!("{:016x}", xxh3_64(folder.as_os_str().as_encoded_bytes()));
    let file = cache.join("projects").join(name);
    let started = SystemTime::now();
    if let Some(stored) = read(&file)
        && fingerprint(folder, &stored.survey, started) == Some(stored.fingerprint)
    {
        return stored.survey;
    }
    let survey = Survey::run(folder);
    let Some(fingerprint) = fingerprint(folder, &survey, started) else { return survey };
    let stored = Stored { fingerprint, survey };
    if let Ok(mut bytes) = serde_json::to_vec(&stored) {
        bytes.extend(sealed::seal(&bytes, SEED));
        let _ = fs::write_cache(&file, &bytes);
    }
    stored.survey
}

fn read(file: &Path) -> Option<Stored> {
    let bytes = fs::read_limited(file, LARGEST_FILE).ok()?;
    serde_json::from_slice(sealed::unseal(&bytes, SEED)?).ok()
}

/// `None` when a source is gone, or so fresh that it could change again unseen.
fn fingerprint(folder: &Path, survey: &Survey, started: SystemTime) -> Option<u64> {
    let handle = Folder::open(folder).ok()?;
    let mut hasher = Xxh3Default::new();
    savoir_system::git::root(folder).hash(&mut hasher);
    for source in &survey.sources {
        handle.stamp(source).ok().filter(|stamp| stamp.is_settled(started))?.hash(&mut hasher);
    }
    Some(hasher.finish())
}
