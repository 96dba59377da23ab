//! The cache folder of one root: a file for each tier, and one that names the root.

use std::path::{Path, PathBuf};

use savoir_system::fs;
use xxhash_rust::xxh3::xxh3_64;

use super::segment::Segment;

const ROOT_FILE: &str = "root";
const LONGEST_PATH: u64 = 1 << 16;

pub(super) struct Store<'a> {
    folder: PathBuf,
    real_root: &'a Path,
}

impl<'a> Store<'a> {
    pub(super) fn new(cache: &Path, real_root: &'a Path) -> Self {
        let name = format!("{:016x}", xxh3_64(real_root.as_os_str().as_encoded_bytes()));
        Self { folder: cache.join("index").join(name), real_root }
    }

    pub(super) fn read(&self, tier: usize, is_mapped: bool) -> Option<Segment> {
        Segment::open(&self.file(tier), is_mapped)
    }

    /// Replaces this tier and the smaller ones. After a failure, the next load builds it again.
    pub(super) fn write(&self, tier: usize, segment: &Segment) {
        let root_file = self.folder.join(ROOT_FILE);
        if !root_file.exists() {
            // A new root is rare, which makes it a cheap moment to tidy up.
            forget_vanished_roots(self.folder.parent().unwrap_or(&self.folder));
            let _ = fs::write_cache(&root_file, self.real_root.to_string_lossy().as_bytes());
        }
        if let Err(error) = fs::write_cache(&self.file(tier), segment.bytes()) {
            return tracing::debug!(folder = ?self.folder, %error, "cannot store the index");
        }
        for smaller in 0..tier {
            let _ = std::fs::remove_file(self.file(smaller));
        }
    }

    fn file(&self, tier: usize) -> PathBuf {
        self.folder.join(tier.to_string())
    }
}

fn forget_vanished_roots(indexes: &Path) {
    for index in std::fs::read_dir(indexes).into_iter().flatten().flatten() {
        let root = fs::read_limited(&index.path().join(ROOT_FILE), LONGEST_PATH);
        if root.is_ok_and(|root| !Path::new(&fs::decode(&root).text).exists()) {
            let _ = std::fs::remove_dir_all(index.path());
        }
    }
}
