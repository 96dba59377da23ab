//! Which of savoir's skills an agent describes to its model.
//!
//! A prompt is waiting, so the agent's list is worked out from savoir's index, with no skill read
//! and no text copied. That does not show when the agent drops a file that it cannot parse.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use savoir_runtime::internal::{Extra, Origin, extra_of};
use savoir_runtime::{Runtime, Scope, Skill};
use savoir_skill::SKILL_FILE;
use tracing::debug;

use crate::budget::{Listed, Loss};
use crate::switches::{State, Switches};
use crate::{Agent, Machine, Root, view};

/// Works out nothing until it is asked.
pub struct Described<'a> {
    agent: Agent,
    machine: &'a Machine,
    switches: &'a Switches,
    runtime: &'a Runtime,
    skills: OnceLock<HashSet<Skill<'a>>>,
}

impl<'a> Described<'a> {
    pub fn new(
        agent: Agent,
        machine: &'a Machine,
        switches: &'a Switches,
        runtime: &'a Runtime,
    ) -> Self {
        Self { agent, machine, switches, runtime, skills: OnceLock::new() }
    }

    /// This reads the skill's file as the agent does, so ask about a few only.
    pub fn includes(&self, skill: Skill<'_>) -> bool {
        view::look_up(self.agent, self.machine, self.switches, skill).is_some()
            && self.skills().contains(&skill)
    }

    /// As [`Self::includes`] with no file read, so wrong for a skill that the agent cannot parse.
    pub fn probably_includes(&self, skill: Skill<'_>) -> bool {
        self.skills().contains(&skill)
    }

    /// How many of the skills on offer it does not describe, savoir's own aside.
    pub fn count_others(&self) -> usize {
        let installed = self.runtime.offered().filter(|skill| skill.scope() != Scope::Builtin);
        installed.filter(|skill| !self.skills().contains(skill)).count()
    }

    /// Each skill that it would list, with the tokens of what its list really holds of that skill.
    pub fn costs(&self) -> Vec<(Skill<'a>, usize)> {
        let all: Vec<Skill<'a>> = self.runtime.skills().collect();
        let (client, listed) = (self.agent.client(), self.listed(&all));
        let listing = client.listing(&listed, self.switches);
        let cost = |skill: &Listed<'_>| {
            let kept = match listing.losses.get(&skill.key) {
                None => skill.description.len(),
                Some(Loss::Shortened) => {
                    skill.description.floor_char_boundary(listing.shortened_to)
                }
                Some(Loss::NamesOnly | Loss::Description) => 0,
                Some(Loss::Omitted) => return 0,
            };
            let alone = Listed { description: &skill.description[..kept], ..*skill };
            client.listing(&[alone], self.switches).tokens
        };
        listed.iter().map(|skill| (all[skill.key], cost(skill))).collect()
    }

    /// What its list would cost without the skills whose name `is_gone` accepts.
    pub fn tokens_without(&self, is_gone: impl Fn(&str) -> bool) -> usize {
        let mut listed = self.listed(&Vec::from_iter(self.runtime.skills()));
        listed.retain(|skill| !is_gone(skill.name));
        self.agent.client().listing(&listed, self.switches).tokens
    }

    #[allow(clippy::mutable_key_type, reason = "a skill is hashed by its number alone")]
    fn skills(&self) -> &HashSet<Skill<'a>> {
        self.skills.get_or_init(|| {
            if self.switches.hides_list() {
                return HashSet::new();
            }
            let all: Vec<Skill<'a>> = self.runtime.skills().collect();
            let listed = self.listed(&all);
            let listing = self.agent.client().listing(&listed, self.switches);
            let keys = listed.iter().map(|it| it.key).filter(|key| listing.describes(*key));
            let skills: HashSet<Skill<'a>> = keys.map(|key| all[key]).collect();
            debug!(agent = ?self.agent, skills = skills.len(), "worked out what it describes");
            skills
        })
    }

    /// What the agent would list, in the order of its roots. A key is a position in `skills`.
    fn listed(&self, skills: &[Skill<'a>]) -> Vec<Listed<'a>> {
        let mut roots = self.agent.client().roots(self.machine);
        roots.retain(|it| it.path.is_dir() && view::check_trust(self.switches, it.scope).is_ok());
        let mut lists: Vec<RootList<'a>> = roots.into_iter().map(RootList::new).collect();
        let mut extras = Vec::new();
        for (key, skill) in skills.iter().copied().enumerate() {
            let is_on = skill.is_implicit() && self.switches.state_of(skill) == State::On;
            if !is_on || skill.scope() == Scope::Builtin {
                continue;
            }
            if let Some(extra) = extra_of(skill) {
                extras.extend(self.listed_extra(key, skill, extra));
                continue;
            }
            let folder = skill.folder();
            for list in &mut lists {
                if let Some(below) = list.place_of(self.agent, &folder) {
                    list.add(key, skill, below);
                    break;
                }
            }
        }
        lists.into_iter().flat_map(|list| list.skills).chain(extras).collect()
    }

    fn listed_extra(&self, key: usize, skill: Skill<'a>, extra: &Extra) -> Option<Listed<'a>> {
        (extra.agent == self.agent.id() && extra.origin != Origin::Subfolder).then(|| Listed {
            key,
            name: skill.name(),
            description: skill.description(),
            scope: extra.scope,
            root_key: crate::budget::root_key(&extra.group),
            root_bytes: extra.group.as_os_str().len(),
            file_bytes: extra.file.as_os_str().len(),
        })
    }
}

/// The skills that an agent finds in one root.
struct RootList<'a> {
    root: Root,
    root_key: u64,
    names_at_top: OnceCell<HashSet<OsString>>,
    skills: Vec<Listed<'a>>,
}

impl<'a> RootList<'a> {
    fn new(root: Root) -> Self {
        let root_key = crate::budget::root_key(&root.path);
        Self { root, root_key, names_at_top: OnceCell::new(), skills: Vec::new() }
    }

    /// Where below the root the agent finds the skill that savoir found in `folder`: in that very
    /// place, or linked or copied at the top.
    fn place_of<'f>(&self, agent: Agent, folder: &'f Path) -> Option<&'f Path> {
        let root = &self.root.path;
        if let Ok(below) = folder.strip_prefix(root)
            && view::check_folder(&agent.facts().search, root, below).is_ok()
        {
            return Some(below);
        }
        let names = self.names_at_top.get_or_init(|| {
            let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name()).collect()
        });
        folder.file_name().filter(|name| names.contains(*name)).map(Path::new)
    }

    fn add(&mut self, key: usize, skill: Skill<'a>, below: &Path) {
        let root_bytes = self.root.path.as_os_str().len();
        self.skills.push(Listed {
            key,
            name: skill.name(),
            description: skill.description(),
            scope: self.root.scope,
            root_key: self.root_key,
            root_bytes,
            file_bytes: root_bytes + below.as_os_str().len() + "//".len() + SKILL_FILE.len(),
        });
    }
}
