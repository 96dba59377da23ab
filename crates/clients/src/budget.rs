//! How much of each skill an agent's own list holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_skill::text::tokens;

use crate::switches::State;
use crate::view::{Entry, View};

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
    /// By real folder.
    pub(crate) losses: HashMap<PathBuf, Loss>,
    /// What is left of each description that is [`Loss::Shortened`], in bytes.
    pub(crate) shortened_to: usize,
}

impl Listing {
    /// Whether the model can tell what a listed skill is for.
    pub(crate) fn describes(&self, real_folder: &Path) -> bool {
        match self.losses.get(real_folder) {
            None => true,
            Some(Loss::Shortened) => self.shortened_to >= TELLING_BYTES,
            Some(Loss::NamesOnly | Loss::Description | Loss::Omitted) => false,
        }
    }
}

/// A skill that an agent would list if it had the room.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listed<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
}

pub(crate) fn listed(view: &View) -> Vec<Listed<'_>> {
    view.loaded()
        .filter(|(entry, _)| entry.state == State::On)
        .filter_map(|(entry, reading)| {
            let description = reading.description.as_deref()?;
            Some(Listed { entry, name: &reading.name, description })
        })
        .collect()
}

/// The list of an agent that has no budget, and gives each name, description and path as XML.
pub(crate) fn whole_xml_listing(view: &View) -> Listing {
    if view.switches.hides_list() {
        return Listing::default();
    }
    let bytes = listed(view).into_iter().map(|skill| {
        XML_BYTES + skill.name.len() + skill.description.len() + skill.entry.file.as_os_str().len()
    });
    Listing { tokens: tokens(bytes.sum()), ..Listing::default() }
}
