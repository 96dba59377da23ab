//! The handle by which the rest of savoir refers to an agent.

use std::fmt;
use std::str::FromStr;

use savoir_runtime::Skill;
use savoir_runtime::internal::extra_of;

use crate::Machine;
use crate::agents::REGISTRY;
use crate::client::{Client, Facts};

/// One of the agents that savoir knows, as its place in the registry. It displays as its title.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent(usize);

impl Agent {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..REGISTRY.len()).map(Self)
    }

    /// Every id, for a help text: `a, b or c`.
    pub fn choices() -> String {
        let ids: Vec<&str> = Self::all().map(Self::id).collect();
        match ids.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => ids.concat(),
        }
    }

    /// Its name in arguments and in JSON.
    pub fn id(self) -> &'static str {
        self.facts().id
    }

    pub fn title(self) -> &'static str {
        self.facts().title
    }

    /// The version that savoir's rules for it were checked against.
    pub fn checked_version(self) -> &'static str {
        self.facts().checked_version
    }

    /// The tool that loads a skill by name. Without one, the model reads the file.
    pub fn skill_tool(self) -> Option<&'static str> {
        self.facts().skill_tool
    }

    /// How many levels below a root it searches.
    pub fn search_depth(self) -> usize {
        *self.facts().search.depth.end()
    }

    /// Whether `disable --project` takes a skill out of its own list.
    pub fn has_project_switch(self, machine: &Machine) -> bool {
        self.client().project_file(machine).is_some()
    }

    /// What it calls one of savoir's skills.
    pub(crate) fn name_of(self, skill: Skill<'_>) -> String {
        match extra_of(skill) {
            Some(extra) if !extra.needs_frontmatter() => skill.name().into(),
            _ => self.client().name_of(skill),
        }
    }

    pub(crate) fn client(self) -> &'static dyn Client {
        REGISTRY[self.0]
    }

    pub(crate) fn facts(self) -> &'static Facts {
        self.client().facts()
    }

    fn is_named(self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.id()) || name.eq_ignore_ascii_case(self.facts().program)
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.title())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|agent| agent.is_named(name)).ok_or_else(|| {
            let ids: Vec<&str> = Self::all().map(Self::id).collect();
            format!("the agents are {}", ids.join(", "))
        })
    }
}
