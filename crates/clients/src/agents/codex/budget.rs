//! How Codex fits its list to a budget: it counts each line in whole tokens, omits the skills
//! whose bare lines do not fit, and shortens all descriptions alike to fill what is left.

use savoir_runtime::Scope;
use savoir_skill::limits;
use savoir_skill::text::{BYTES_PER_TOKEN, tokens};
use serde_json::Value;

use crate::budget::{Listed, Listing, Loss};
use crate::settings_file::AgentSettings;
use crate::switches::Switches;

/// 2% of a window of 272,000 tokens.
const DEFAULT_TOKENS: u64 = 5440;
const MAX_TOKENS: u64 = 10_000;
/// The order of the list, which loses its end first.
const SCOPES: [Scope; 4] = [Scope::Builtin, Scope::Admin, Scope::Project, Scope::User];

pub(super) fn listing(skills: &[Listed<'_>], switches: &Switches) -> Listing {
    let mut listing = Listing::default();
    if switches.hides_list() {
        return listing;
    }
    let settings = &switches.settings;
    let budget = budget_in_tokens(settings);
    let mut skills = skills.to_vec();
    skills.sort_by_key(|skill| (SCOPES.iter().position(|it| *it == skill.scope), skill.name));

    let mut fitting = 0;
    for line in skills.iter().map(bare_line_tokens) {
        if listing.tokens + line > budget {
            break;
        }
        listing.tokens += line;
        fitting += 1;
    }
    let (kept, omitted) = skills.split_at(fitting);

    let (cap, loss) = if sends_descriptions(settings) {
        (longest_cap(kept, (budget - listing.tokens) * BYTES_PER_TOKEN), Loss::Shortened)
    } else {
        (0, Loss::NamesOnly)
    };
    listing.shortened_to = cap;
    listing.tokens += tokens(description_bytes(kept, cap));
    for skill in kept.iter().filter(|skill| skill.description.len() > cap) {
        listing.losses.insert(skill.key, loss);
    }
    for skill in omitted {
        listing.losses.insert(skill.key, Loss::Omitted);
    }
    listing
}

fn budget_in_tokens(settings: &AgentSettings) -> usize {
    let setting = settings.get(&["skills", "max_context_tokens"]).and_then(Value::as_u64);
    setting.map_or(DEFAULT_TOKENS, |tokens| tokens.min(MAX_TOKENS)) as usize
}

/// By default it sends none.
fn sends_descriptions(settings: &AgentSettings) -> bool {
    settings.get(&["features", "omit_skill_descriptions"]) == Some(&Value::Bool(false))
}

/// A skill's line without its description. A short alias such as `r0` stands for the root.
fn bare_line_tokens(skill: &Listed<'_>) -> usize {
    let below_root = skill.file_bytes - skill.root_bytes;
    tokens("- : (file: r0)\n".len() + skill.name.len() + below_root)
}

/// The greatest length to cut each description to, so that together they fit in `room` bytes.
fn longest_cap(skills: &[Listed<'_>], room: usize) -> usize {
    (0..=limits::DESCRIPTION_CHARS)
        .rfind(|cap| description_bytes(skills, *cap) <= room)
        .unwrap_or(0)
}

fn description_bytes(skills: &[Listed<'_>], cap: usize) -> usize {
    skills.iter().map(|skill| skill.description.len().min(cap)).sum()
}
