//! Versions of skills by their hash, one archive each.
//!
//! The cache has every version that was installed on this machine, for `--offline`. A workspace's
//! state has those that are installed in it now: each is the base of a later merge, and its source
//! may not keep it.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use savoir_skill::limits;
use savoir_skill::tree::{File, Tree};
use savoir_system::{Error, Result, fs};
use tracing::debug;

use crate::lockfile::Locked;

pub(crate) struct Store {
    bases: PathBuf,
    cache: PathBuf,
}

impl Store {
    /// `state` is the workspace's own folder.
    pub(crate) fn new(state: &Path, cache: &Path) -> Self {
        Self { bases: state.join("bases"), cache: cache.join("store") }
    }

    /// The archive in the state, then the one in the cache.
    fn files(&self, hash: &str) -> [PathBuf; 2] {
        let name = format!("{}.tar", hash.replace(':', "-"));
        [self.bases.join(&name), self.cache.join(name)]
    }

    pub(crate) fn has(&self, hash: &str) -> bool {
        self.files(hash).iter().any(|file| file.is_file())
    }

    /// Whether this version would outlast the cache.
    pub(crate) fn has_base(&self, hash: &str) -> bool {
        let [base, _] = self.files(hash);
        base.is_file()
    }

    /// `None` if it is missing or damaged.
    pub(crate) fn get(&self, locked: &Locked) -> Option<Tree> {
        self.files(&locked.hash).iter().find_map(|file| unpack(file, locked))
    }

    pub(crate) fn put(&self, hash: &str, tree: &Tree) -> Result<()> {
        let [base, cached] = self.files(hash);
        let failure = |error| Error::io("write", &base, error);
        let archive = pack(tree).map_err(failure)?;
        // A failure here costs only a later download.
        if let Err(error) = fs::write_cache(&cached, &archive) {
            debug!(hash, %error, "cannot cache a skill");
        }
        fs::write_cache(&base, &archive).map_err(failure)
    }

    /// Makes the bases those of the `installed` hashes. savoir 0.1.0 kept them only in the cache,
    /// so one that is missing is taken from there.
    pub(crate) fn keep_bases(&self, installed: &[String]) {
        let mut wanted = HashSet::new();
        for [base, cached] in installed.iter().map(|hash| self.files(hash)) {
            if !base.is_file()
                && let Ok(archive) = read(&cached)
                && let Err(error) = fs::write_cache(&base, &archive)
            {
                debug!(?base, %error, "cannot keep a base");
            }
            wanted.insert(base);
        }
        for entry in self.bases.read_dir().into_iter().flatten().flatten() {
            if !wanted.contains(&entry.path()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    fs::read_limited(file, 2 * limits::SKILL_BYTES)
}

fn pack(tree: &Tree) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, file) in &tree.0 {
        let mut header = tar::Header::new_gnu();
        header.set_size(file.bytes.len() as u64);
        archive.append_data(&mut header, path, &file.bytes[..])?;
    }
    archive.into_inner()
}

fn unpack(file: &Path, locked: &Locked) -> Option<Tree> {
    let bytes = read(file).ok()?;
    let mut tree = Tree::default();
    for entry in tar::Archive::new(&bytes[..]).entries().ok()? {
        let (mut entry, mut content) = (entry.ok()?, Vec::new());
        entry.read_to_end(&mut content).ok()?;
        let path = String::from_utf8(entry.path_bytes().into()).ok()?;
        tree.0.insert(path.clone(), File::new(content, locked.executable.contains(&path)));
    }
    (tree.hash() == locked.hash).then_some(tree)
}
