//! Finds what a request stands for. All is found first, so that a slip in one name changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use savoir_runtime::internal::names::{composed, is_pattern};
use savoir_runtime::internal::{self, extra_of};
use savoir_runtime::{Runtime, Skill};
use savoir_system::{ErrorKind, Result};

use super::{Progress, Request};
use crate::picking::{Candidate, Pick};
use crate::{Agent, Level};

pub(super) enum Subject<'a> {
    /// Skills of one name that are switched together, such as one and its copies.
    Skill(Vec<Skill<'a>>),
    /// A skill that was disabled and then removed, and left its switches behind.
    Gone(String),
}

impl<'a> Subject<'a> {
    pub(super) fn id(&self) -> String {
        match self {
            Self::Skill(copies) if copies.len() == 1 => copies[0].id(),
            Self::Skill(copies) => copies[0].name().into(),
            Self::Gone(name) => name.clone(),
        }
    }

    pub(super) fn skills(&self) -> &[Skill<'a>] {
        match self {
            Self::Skill(copies) => copies,
            Self::Gone(_) => &[],
        }
    }

    /// How a list of names holds it: with its scope, when a namesake is not meant.
    fn entries(&self) -> Vec<String> {
        let Self::Skill(skills) = self else { return vec![self.id()] };
        if skills[0].namesakes().all(|it| skills.contains(&it)) {
            return vec![skills[0].name().into()];
        }
        skills.iter().map(|skill| format!("{}:{}", skill.scope(), skill.name())).collect()
    }
}

#[derive(Default)]
pub(super) struct Found<'a> {
    pub(super) subjects: Vec<Subject<'a>>,
    /// The request as names and patterns, for a project's file or a set.
    pub(super) entries: Vec<String>,
}

/// `left` holds the names that have a switch, whether their skill is still there or not.
pub(super) fn find<'a>(
    runtime: &'a Runtime,
    request: &Request<'_>,
    left: &BTreeSet<String>,
    tell: &mut impl FnMut(Progress<'_>),
) -> Result<Found<'a>> {
    let mut found = Found::default();
    for pick in request.picks {
        let subjects = subjects_of(runtime, pick, request, left)?;
        if subjects.is_empty() {
            if !pick.is_of_set() {
                return Err(pick.not_found());
            }
            tell(Progress::Warning(&pick.not_found().to_string()));
        }
        match pick {
            // A pattern is kept, to cover the skills to come and those of colleagues.
            Pick::Matching { text, .. } => found.entries.push(text.clone()),
            _ => found.entries.extend(subjects.iter().flat_map(Subject::entries)),
        }
        found.subjects.extend(subjects);
    }
    let mut ids = BTreeSet::new();
    found.subjects.retain(|subject| ids.insert(subject.id()));
    let mut entries = BTreeSet::new();
    found.entries.retain(|entry| entries.insert(entry.clone()));
    Ok(found)
}

fn subjects_of<'a>(
    runtime: &'a Runtime,
    pick: &Pick,
    request: &Request<'_>,
    left: &BTreeSet<String>,
) -> Result<Vec<Subject<'a>>> {
    if let Pick::Name(name) = pick {
        return Ok(vec![named(runtime, name, request, left)?]);
    }
    let mut by_name: BTreeMap<&str, Vec<Skill<'a>>> = BTreeMap::new();
    for skill in runtime.skills().filter(|skill| pick.covers(&Candidate::of_skill(*skill))) {
        by_name.entry(skill.name()).or_default().push(skill);
    }
    let present = BTreeSet::from_iter(runtime.skills().map(Skill::name));
    // A project's pattern counts as gone once it matches nothing.
    let is_gone = |name: &&String| {
        let is_needed = !is_pattern(name) || by_name.is_empty();
        is_needed && pick.covers_gone(name) && !present.contains(name.as_str())
    };
    let gone = Vec::from_iter(left.iter().filter(is_gone).cloned().map(Subject::Gone));
    Ok(by_name.into_values().map(Subject::Skill).chain(gone).collect())
}

fn named<'a>(
    runtime: &'a Runtime,
    name: &str,
    request: &Request<'_>,
    left: &BTreeSet<String>,
) -> Result<Subject<'a>> {
    let composed = composed(name);
    // A project's switch goes by name, so there is no doubt between namesakes.
    if request.level == Level::Project
        && let Some(skill) = runtime.skills().find(|skill| skill.name() == composed)
    {
        return Ok(Subject::Skill(skill.namesakes().collect()));
    }
    match internal::find_all_to_switch(runtime, name, request.enables()) {
        Ok(copies) => Ok(Subject::Skill(copies)),
        Err(error) if error.kind() == ErrorKind::NotFound && left.contains(&composed) => {
            Ok(Subject::Gone(composed))
        }
        Err(error) => Err(error),
    }
}

/// False for another agent's plugin or command.
pub(super) fn is_for(agent: Agent, skill: Skill<'_>) -> bool {
    extra_of(skill).is_none_or(|extra| extra.agent == agent.id())
}
