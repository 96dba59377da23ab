//! Copilot CLI's list: whole entries while they fit, then names while they fit, then a count.

use std::collections::HashMap;

use savoir_runtime::Scope;
use savoir_skill::text::tokens;

use crate::budget::{Listed, Listing, Loss};

pub(super) const HOW_TO_SHORTEN: &str = "start Copilot CLI with `SKILL_CHAR_BUDGET=1` to drop \
    the descriptions from its list: it has no setting that hides the list";

const ENTRIES_CHARACTERS: usize = 15_000;
const NAMES_CHARACTERS: usize = 5000;
/// The tags around one entry.
const XML_CHARACTERS: usize = 87;
const NAMES_HEADING: &str = "Additional skills available (invoke by name): ";

pub(super) fn listing(skills: &[Listed<'_>]) -> Listing {
    let mut skills = skills.to_vec();
    for in_one_root in skills.chunk_by_mut(|a, b| a.root_key == b.root_key) {
        in_one_root.sort_by_key(|skill| skill.name);
    }
    let (described, entries) = fitting(skills.iter().map(entry_size), ENTRIES_CHARACTERS);
    let others = &skills[described..];
    let name_sizes = others.iter().map(|skill| skill.name.len() + ", ".len());
    let (named, names) = fitting(name_sizes, NAMES_CHARACTERS - NAMES_HEADING.len());

    let mut losses = HashMap::new();
    losses.extend(others[..named].iter().map(|skill| (skill.key, Loss::Description)));
    losses.extend(others[named..].iter().map(|skill| (skill.key, Loss::Omitted)));
    Listing { tokens: tokens(entries + names), losses, ..Listing::default() }
}

fn entry_size(skill: &Listed<'_>) -> usize {
    let location = if skill.scope == Scope::Project { "project" } else { "user" };
    XML_CHARACTERS + skill.name.len() + skill.description.chars().count() + location.len()
}

/// How many come before the first that passes the budget, and their total size.
fn fitting(sizes: impl Iterator<Item = usize>, budget: usize) -> (usize, usize) {
    let (mut count, mut total) = (0, 0);
    for size in sizes {
        if total + size > budget {
            break;
        }
        count += 1;
        total += size;
    }
    (count, total)
}
