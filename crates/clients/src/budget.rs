//! How much of each skill an agent's own list holds.

use std::collections::HashMap;

use savoir_runtime::Scope;
use savoir_runtime::internal::Origin;
use savoir_skill::text::tokens;

use crate::switches::{State, Switches};
use crate::view::View;

/// The tags around one skill in a list that is written as XML.
const XML_BYTES: usize = 98;
/// A description that is cut shorter no longer says what its skill is for.
const TELLING_BYTES: usize = 200;

/// What a list leaves out of a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// The agent never sends descriptions.
    NamesOnly,
    /// The end of the description.
    Shortened,
    /// The whole description.
    Description,
    /// The whole skill.
    Omitted,
}

#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// What the skills in its folders add to every conversation.
    pub(crate) tokens: usize,
    /// By [`Listed::key`].
    pub(crate) losses: HashMap<usize, Loss>,
    /// What is left of each description that is [`Loss::Shortened`], in bytes.
    pub(crate) shortened_to: usize,
}

impl Listing {
    /// Whether the model can tell what a listed skill is for.
    pub(crate) fn describes(&self, key: usize) -> bool {
        match self.losses.get(&key) {
            None => true,
            Some(Loss::Shortened) => self.shortened_to >= TELLING_BYTES,
            Some(Loss::NamesOnly | Loss::Description | Loss::Omitted) => false,
        }
    }
}

/// A skill that an agent would list if it had the room.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listed<'a> {
    /// Tells it from the others in a [`Listing`].
    pub(crate) key: usize,
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    pub(crate) scope: Scope,
    /// The lengths of the paths of its root and of its `SKILL.md`.
    pub(crate) root_bytes: usize,
    pub(crate) file_bytes: usize,
    /// Equal for the skills of one root.
    pub(crate) root_key: u64,
}

pub(crate) fn root_key(root: &std::path::Path) -> u64 {
    xxhash_rust::xxh3::xxh3_64(root.as_os_str().as_encoded_bytes())
}

/// Each has its position among the view's entries as its key.
pub(crate) fn listed(view: &View) -> Vec<Listed<'_>> {
    let entries = view.entries.iter().enumerate().filter(|(_, entry)| entry.state == State::On);
    entries
        .filter(|(_, entry)| entry.origin != Some(Origin::Subfolder))
        .filter_map(|(key, entry)| {
            let reading = entry.reading.as_ref().ok()?;
            Some(Listed {
                key,
                name: &reading.name,
                description: reading.description.as_deref()?,
                scope: entry.scope,
                root_key: root_key(&entry.root),
                root_bytes: entry.root.as_os_str().len(),
                file_bytes: entry.file.as_os_str().len(),
            })
        })
        .collect()
}

/// The list of an agent that has no budget, and gives each name, description and path as XML.
pub(crate) fn whole_xml_listing(skills: &[Listed<'_>], switches: &Switches) -> Listing {
    if switches.hides_list() {
        return Listing::default();
    }
    let bytes =
        skills.iter().map(|it| XML_BYTES + it.name.len() + it.description.len() + it.file_bytes);
    Listing { tokens: tokens(bytes.sum()), ..Listing::default() }
}
