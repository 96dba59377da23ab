//! The skills that ship inside savoir.

use std::path::Path;

use savoir_skill::SKILL_FILE;
use savoir_system::fs;
use xxhash_rust::xxh3::xxh3_64;

use crate::Scope;
use crate::discover::{Candidate, Found};
use crate::options::Root;

/// Sorted by name.
const SKILLS: [(&str, &str); 2] = [
    ("skill-creator", include_str!("../builtin/skill-creator/SKILL.md")),
    ("skill-installer", include_str!("../builtin/skill-installer/SKILL.md")),
];

/// Lists the built-in skills, and writes them below `folder` for agents that read by path.
/// savoir itself reads them from memory, so a folder that cannot be written changes nothing.
pub(crate) fn install(folder: &Path) -> Found {
    let candidates = SKILLS.map(|(name, text)| {
        let file = folder.join(name).join(SKILL_FILE);
        if !fs::read_limited(&file, text.len() as u64).is_ok_and(|bytes| bytes == text.as_bytes()) {
            let _ = fs::write_cache(&file, text.as_bytes());
        }
        let hash = xxh3_64(text.as_bytes());
        Candidate {
            folder: name.into(),
            linked: None,
            fingerprint: Some(hash),
            identity: hash,
            embedded: Some(text),
            extra: None,
        }
    });
    Found {
        root: Root { path: folder.into(), scope: Scope::Builtin, required: false },
        real_root: fs::canonicalize(folder).unwrap_or_else(|_| folder.into()),
        candidates: candidates.into(),
    }
}
