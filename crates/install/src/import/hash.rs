//! The hashes that npm's `skills` records.

use std::sync::Arc;

use icu_collator::Collator;
use savoir_skill::tree::Kind;
use savoir_system::{Error, Result};
use sha2::{Digest, Sha256};

use crate::fetch::snapshot::Snapshot;

/// The recorded hash is a git tree's id, or else the other installer's own.
pub(super) fn matches(snapshot: &Snapshot, folder: &str, recorded: &str) -> Result<bool> {
    if recorded.len() == 40 && snapshot.repository.is_some() {
        return Ok(snapshot.tree_id(folder)? == Some(recorded));
    }
    let counted = || {
        snapshot.below(folder).filter(|(inner, _, entry)| {
            entry.kind != Kind::Link && !inner.split('/').any(|it| it == "node_modules")
        })
    };
    snapshot.prefetch(counted().map(|(_, path, _)| path))?;
    let files = counted()
        .map(|(inner, path, _)| Ok((inner, snapshot.read(path)?)))
        .collect::<Result<_>>()?;
    Ok(peer_hash(files)? == recorded)
}

/// SHA-256 over each path and content, in the order of JavaScript's `localeCompare`.
pub(super) fn peer_hash(mut files: Vec<(&str, Arc<[u8]>)>) -> Result<String> {
    let collator = Collator::try_new(Default::default(), Default::default())
        .map_err(|error| Error::invalid(error.to_string()))?;
    files.sort_by(|a, b| collator.compare(a.0, b.0));
    Ok(hex::encode(
        files
            .iter()
            .fold(Sha256::new(), |hash, (path, bytes)| hash.chain_update(path).chain_update(bytes))
            .finalize(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peer_hash_sorts_as_javascript_does() {
        let mut files: Vec<(&str, Arc<[u8]>)> =
            vec![("SKILL.md", b"---\nname: v\ndescription: d\n---\n"[..].into())];
        files.extend(["b", "a/b", "a.b", "a-b", "a_b"].map(|path| (path, b"x"[..].into())));
        assert_eq!(
            peer_hash(files).unwrap(),
            "f05787685cbf2ac936f3bc060d90fd51b3f81628c723548dfe2aec45ca98e42d"
        );
    }
}
