//! The hashes that npm's `skills` records.

use std::sync::Arc;

use icu_collator::Collator;
use savoir_skill::tree::Kind;
use savoir_system::{Error, Result, digest};
use sha2::{Digest, Sha256};

use super::record::Record;
use crate::fetch::Fetched;
use crate::fetch::snapshot::Snapshot;

/// Whether `folder` is the recorded version. The hash is a git tree's id, or else the other
/// installer's own.
pub(super) fn matches(snapshot: &Snapshot, folder: &str, record: &Record) -> Result<bool> {
    let recorded = record.computed_hash.as_str();
    if recorded.len() == 40 && snapshot.repository.is_some() {
        return Ok(snapshot.tree_id(folder)? == Some(recorded));
    }
    let counted: Vec<_> = snapshot
        .below(folder)
        .filter(|it| {
            it.kind != Kind::Link && !it.relative.split('/').any(|it| it == "node_modules")
        })
        .collect();
    snapshot.prefetch(counted.iter().map(|file| file.path))?;
    let files = counted.iter().map(|file| Ok((file.relative, snapshot.read(file.path)?)));
    Ok(content_hash(files.collect::<Result<_>>()?)? == recorded)
}

/// Whether a skill from a site is the recorded version.
pub(super) fn matches_download(fetched: &Fetched, record: &Record) -> Result<bool> {
    let files = fetched.tree.0.iter();
    // Version 0.1 of the index has no digest, so the other installer makes one up in this way.
    let digest = fetched.digest.clone().unwrap_or_else(|| {
        let parts =
            files.clone().flat_map(|(path, file)| [path.as_bytes(), b"\0", &file.bytes, b"\0"]);
        digest::sha256(&parts.collect::<Vec<_>>().concat())
    });
    let hash =
        content_hash(files.map(|(path, file)| (path.as_str(), file.bytes.clone())).collect())?;
    Ok(record.well_known_digest == Some(digest) || record.computed_hash == hash)
}

/// SHA-256 over each path and content, in the order of JavaScript's `localeCompare`.
fn content_hash(mut files: Vec<(&str, Arc<[u8]>)>) -> Result<String> {
    let collator = Collator::try_new(Default::default(), Default::default())
        .map_err(|error| Error::invalid(error.to_string()).with_cause(error))?;
    files.sort_by(|a, b| collator.compare(a.0, b.0));
    let mut hash = Sha256::new();
    for (path, bytes) in files {
        hash.update(path);
        hash.update(bytes);
    }
    Ok(hex::encode(hash.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_content_hash_sorts_as_javascript_does() {
        let mut files: Vec<(&str, Arc<[u8]>)> =
            vec![("SKILL.md", b"---\nname: v\ndescription: d\n---\n"[..].into())];
        files.extend(["b", "a/b", "a.b", "a-b", "a_b"].map(|path| (path, b"x"[..].into())));
        assert_eq!(
            content_hash(files).unwrap(),
            "f05787685cbf2ac936f3bc060d90fd51b3f81628c723548dfe2aec45ca98e42d"
        );
    }
}
