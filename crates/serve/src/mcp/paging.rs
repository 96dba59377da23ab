//! Pages of a list that may change between two requests.

use savoir_runtime::Skill;
use savoir_system::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

/// A skill's place in the list, which no change to another skill moves.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    name: &'a str,
    /// Orders namesakes.
    path_hash: u64,
}

impl<'a> Place<'a> {
    fn of(skill: Skill<'a>) -> Self {
        let path_hash = xxh3_64(skill.path().as_os_str().as_encoded_bytes());
        Self { name: skill.name(), path_hash }
    }

    fn to_cursor(&self) -> String {
        format!("{:x}:{}", self.path_hash, self.name)
    }

    fn from_cursor(cursor: &'a str) -> Result<Self> {
        let place = cursor.split_once(':').and_then(|(hash, name)| {
            Some(Self { name, path_hash: u64::from_str_radix(hash, 16).ok()? })
        });
        place.ok_or_else(|| Error::invalid("the cursor is not one that this server gave"))
    }
}

/// The `size` skills that come after `cursor`, and the cursor of the next page.
pub(super) fn page<'a>(
    skills: impl Iterator<Item = Skill<'a>>,
    cursor: Option<&str>,
    size: usize,
) -> Result<(Vec<Skill<'a>>, Option<String>)> {
    let last_seen = cursor.map(Place::from_cursor).transpose()?;
    let is_new = |skill: &Skill<'a>| last_seen.as_ref().is_none_or(|it| Place::of(*skill) > *it);
    let mut skills: Vec<Skill<'a>> = skills.filter(is_new).collect();
    skills.sort_by_cached_key(|skill| Place::of(*skill));
    let has_more = skills.len() > size;
    skills.truncate(size);
    let next = skills.last().filter(|_| has_more).map(|last| Place::of(*last).to_cursor());
    Ok((skills, next))
}
