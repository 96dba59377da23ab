//! Writes the index that `site/search.js` reads. Skills are numbered in the order of their cards.

use savoir_runtime::internal::{Holders, Meanings, PortableIndex, Texts};
use savoir_skill::{Document, SKILL_FILE};
use serde_json::json;

use crate::Collection;

/// An impact is written in so many steps, of this size.
const STEPS: usize = 16;
const STEP: usize = 14;

pub(super) fn index(collection: &Collection) -> PortableIndex {
    PortableIndex::new(collection.skills.len(), |number| {
        let skill = &collection.skills[number];
        let document = Document::read(&skill.folder.join(SKILL_FILE));
        let labels = [&skill.categories[..], &skill.tags].concat().join(" ");
        // As a heading, the labels weigh less than the description.
        let body = format!("# {labels}\n{}", document.as_ref().map_or("", Document::body));
        Texts { name: skill.name.clone(), summary: skill.description.clone(), body }
    })
}

/// A script and not JSON, since a page that is opened from a disk can fetch nothing.
pub(super) fn script(index: &PortableIndex) -> String {
    let data = json!({
        "stopWords": index.stop_words.map(|list| Vec::from_iter(list.split_whitespace())),
        "words": Vec::from_iter(index.words.keys()),
        "meanings": Vec::from_iter(index.words.values().map(meanings)),
        "rarities": Vec::from_iter(index.terms.iter().map(|it| (it.rarity * 10.0).round() as u8)),
        "holders": Vec::from_iter(index.terms.iter().map(holders)),
    });
    format!("const WORDS = {data};\n")
}

/// A term that the word only comes near to is written as `-1 - term`.
fn meanings(meanings: &Meanings) -> Vec<i64> {
    let near = meanings.near.iter().map(|term| -1 - *term as i64);
    meanings.own.iter().map(|term| *term as i64).chain(near).collect()
}

/// One number in hexadecimal for each skill: how far it is from the one before, whether its name or
/// its description has the term, and the impact.
fn holders(term: &Holders) -> String {
    let mut previous = 0;
    let numbers = term.skills.iter().map(|holder| {
        let gap = holder.skill - std::mem::replace(&mut previous, holder.skill);
        let impact = (usize::from(holder.impact) / STEP).min(STEPS - 1);
        format!("{:x}", (gap * 2 + usize::from(holder.in_summary)) * STEPS + impact)
    });
    Vec::from_iter(numbers).join(" ")
}
