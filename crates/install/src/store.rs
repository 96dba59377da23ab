//! The cache of every version of a skill that was installed, by its hash: for `--offline`, and as
//! the base of a merge.

use std::io::Read;
use std::path::{Path, PathBuf};

use savoir_skill::limits;
use savoir_skill::tree::{File, Tree};
use savoir_system::fs;

use crate::lockfile::Locked;

pub(crate) struct Store(PathBuf);

impl Store {
    pub(crate) fn new(cache: &Path) -> Self {
        Self(cache.join("store"))
    }

    fn file(&self, hash: &str) -> PathBuf {
        self.0.join(format!("{}.tar", hash.replace(':', "-")))
    }

    pub(crate) fn has(&self, hash: &str) -> bool {
        self.file(hash).is_file()
    }

    /// `None` if it is missing or damaged.
    pub(crate) fn get(&self, locked: &Locked) -> Option<Tree> {
        let bytes = fs::read_limited(&self.file(&locked.hash), 2 * limits::SKILL_BYTES).ok()?;
        let mut tree = Tree::default();
        for entry in tar::Archive::new(&bytes[..]).entries().ok()? {
            let (mut entry, mut content) = (entry.ok()?, Vec::new());
            entry.read_to_end(&mut content).ok()?;
            let path = String::from_utf8(entry.path_bytes().into()).ok()?;
            tree.0.insert(path.clone(), File::new(content, locked.executable.contains(&path)));
        }
        (tree.hash() == locked.hash).then_some(tree)
    }

    /// A failure costs only a later download.
    pub(crate) fn put(&self, hash: &str, tree: &Tree) {
        let mut archive = tar::Builder::new(Vec::new());
        let packed = tree.0.iter().try_for_each(|(path, file)| {
            let mut header = tar::Header::new_gnu();
            header.set_size(file.bytes.len() as u64);
            archive.append_data(&mut header, path, &file.bytes[..])
        });
        let saved = packed.and_then(|()| fs::write_cache(&self.file(hash), &archive.into_inner()?));
        if let Err(error) = saved {
            tracing::debug!(hash, %error, "cannot cache a skill");
        }
    }
}
