//! How much of each skill an agent's own list holds, on its default model.

use std::collections::HashMap;
use std::path::PathBuf;

use savoir_runtime::Scope;
use savoir_skill::limits;
use savoir_skill::text::{BYTES_PER_TOKEN, tokens};
use serde_json::Value;

use crate::Agent;
use crate::reading::Reading;
use crate::switches::State;
use crate::view::{Entry, View};

/// 2% of a window of 272,000 tokens.
const CODEX_TOKENS: u64 = 5440;
const CODEX_MAX_TOKENS: u64 = 10_000;
const CLAUDE_CHARACTERS: f64 = 30_000.0;
const CLAUDE_DEFAULT_FRACTION: f64 = 0.01;
const CLAUDE_BUNDLED_CHARACTERS: usize = 6500;
/// The tags around one skill in the lists of Gemini CLI and OpenCode.
const XML_BYTES: usize = 98;

/// What a list leaves out of a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The agent never sends descriptions.
    NamesOnly,
    Shortened,
    Description,
    Omitted,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// What the skills in its folders add to every conversation.
    pub tokens: usize,
    /// By real folder.
    pub losses: HashMap<PathBuf, Loss>,
}

type Listed<'a> = (&'a Entry, &'a str, &'a str);

impl Listing {
    pub fn of(view: &View) -> Self {
        fn listed<'a>((entry, reading): (&'a Entry, &'a Reading)) -> Option<Listed<'a>> {
            Some((
                entry,
                &reading.name,
                reading.description.as_deref().filter(|_| entry.state == State::On)?,
            ))
        }
        let skills: Vec<_> = view.loaded().filter_map(listed).collect();
        match view.agent {
            Agent::Claude => claude(view, &skills),
            _ if view.switches.hides_list() => Self::default(),
            Agent::Codex => codex(view, skills),
            Agent::Gemini | Agent::OpenCode => {
                let size = |(entry, name, description): &Listed<'_>| {
                    XML_BYTES + name.len() + description.len() + entry.file.as_os_str().len()
                };
                Self { tokens: tokens(skills.iter().map(size).sum()), ..Self::default() }
            }
        }
    }
}

/// Codex counts each line in whole tokens, shortens all descriptions alike, then omits the tail.
fn codex(view: &View, mut skills: Vec<Listed<'_>>) -> Listing {
    let order = [Scope::Builtin, Scope::Admin, Scope::Project, Scope::User];
    skills.sort_by_key(|(entry, name, _)| (order.iter().position(|it| *it == entry.scope), *name));
    let setting = view.switches.setting(&["skills", "max_context_tokens"]).and_then(Value::as_u64);
    let budget = setting.map_or(CODEX_TOKENS, |it| it.min(CODEX_MAX_TOKENS)) as usize;
    let describes = view.switches.setting(&["features", "omit_skill_descriptions"])
        == Some(&Value::Bool(false));

    let bare = |(entry, name, _): &Listed<'_>| {
        let path = entry.file.as_os_str().len() - entry.root.as_os_str().len();
        tokens("- : (file: r0)\n".len() + name.len() + path)
    };
    let mut listing = Listing::default();
    let fitting = skills.iter().take_while(|skill| {
        let fits = listing.tokens + bare(skill) <= budget;
        listing.tokens += if fits { bare(skill) } else { 0 };
        fits
    });
    let (kept, omitted) = skills.split_at(fitting.count());
    let room = (budget - listing.tokens) * BYTES_PER_TOKEN;
    let size = |cap: usize| {
        kept.iter().map(|(_, _, description)| description.len().min(cap)).sum::<usize>()
    };
    let cap = (0..=limits::DESCRIPTION_CHARS)
        .rfind(|cap| size(*cap) <= room)
        .filter(|_| describes)
        .unwrap_or(0);
    listing.tokens += tokens(size(cap));
    let shortened = kept.iter().filter(|(_, _, description)| description.len() > cap);
    let loss = if describes { Loss::Shortened } else { Loss::NamesOnly };
    let losses = shortened.map(|it| (it, loss)).chain(omitted.iter().map(|it| (it, Loss::Omitted)));
    listing.losses = losses.map(|((entry, ..), loss)| (entry.real_folder.clone(), loss)).collect();
    listing
}

/// Claude Code keeps every name, and whole descriptions while they fit.
fn claude(view: &View, skills: &[Listed<'_>]) -> Listing {
    let fraction = view.switches.setting(&["skillListingBudgetFraction"]).and_then(Value::as_f64);
    let budget =
        (CLAUDE_CHARACTERS * fraction.map_or(1.0, |it| it / CLAUDE_DEFAULT_FRACTION)) as usize;
    let mut used: usize = skills.iter().map(|(_, name, _)| "- \n".len() + name.len()).sum();
    let mut losses = HashMap::new();
    for (entry, _, description) in skills {
        let size = ": ".len() + description.chars().count();
        if CLAUDE_BUNDLED_CHARACTERS + used + size <= budget {
            used += size;
        } else if !view.switches.hides_list() {
            losses.insert(entry.real_folder.clone(), Loss::Description);
        }
    }
    Listing { tokens: tokens(used), losses }
}
