//! Brings the skills that others need. Each becomes an ordinary entry of the manifest and the
//! lockfile, so `sync` never has to resolve anything.

mod clash;
mod cycles;
mod locate;
pub(crate) mod unmet;

use std::collections::{BTreeMap, VecDeque};

use savoir_skill::requires::{Declared, Requirement};
use savoir_skill::tree::Tree;
use savoir_skill::{Document, SKILL_FILE, limits};
use savoir_system::{Error, Result};
use tracing::debug;

use self::locate::Located;
use crate::entry::{Incoming, installed_name};
use crate::fetch::Fetcher;
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner};
use crate::source::Origin;
use crate::{Workspace, pinned};

/// One skill's need of another.
#[derive(Clone)]
pub(crate) struct Need {
    pub(crate) dependent: String,
    pub(crate) requirement: Requirement,
}

impl Need {
    /// Those of the skill `name`, which is about to be installed.
    pub(crate) fn all_of(workspace: &Workspace, name: &str, incoming: &Incoming) -> Vec<Self> {
        let document = match &incoming.tree {
            Some(tree) => tree.document().ok(),
            None => linked_document(workspace, &incoming.locked),
        };
        document.map(|document| Self::declared(name, &document)).unwrap_or_default()
    }

    /// Those that `new` has and `old` had not. The user may have chosen to do without the others.
    pub(crate) fn added(name: &str, old: Option<&Tree>, new: &Tree) -> Vec<Self> {
        let of = |tree: &Tree| tree.document().map(|it| Self::declared(name, &it)).ok();
        let before = old.and_then(of).unwrap_or_default();
        let mut needs = of(new).unwrap_or_default();
        needs.retain(|need| before.iter().all(|it| it.requirement != need.requirement));
        needs
    }

    pub(crate) fn declared(name: &str, document: &Document) -> Vec<Self> {
        let requirements = Declared::by(document).requirements.into_iter();
        requirements.map(|requirement| Self { dependent: name.into(), requirement }).collect()
    }

    fn is_pinned(&self) -> bool {
        self.requirement.as_str().contains('#')
    }
}

fn linked_document(workspace: &Workspace, entry: &Locked) -> Option<Document> {
    let Origin::Local(folder) = workspace.parse_source(&entry.source).ok()?.origin else {
        return None;
    };
    Document::read(&folder.join(SKILL_FILE)).ok()
}

/// Plans what meets `needs`, and what that needs in turn, but for the skills named in `declined`.
/// Each failure comes with the name of the skill that the chain started from.
pub(crate) fn bring(
    planner: &mut Planner<'_>,
    fetcher: &Fetcher,
    needs: Vec<Need>,
    declined: &[String],
) -> BTreeMap<String, Error> {
    let mut bringer = Bringer {
        workspace: planner.workspace,
        planner,
        fetcher,
        declined,
        waiting: VecDeque::new(),
        met: BTreeMap::new(),
        brought: 0,
    };
    for need in needs {
        bringer.wait(need.dependent.clone(), need);
    }
    let mut failures = BTreeMap::new();
    while let Some((first, need)) = bringer.waiting.pop_front() {
        if failures.contains_key(&first) {
            continue;
        }
        match bringer.meet(&first, &need) {
            Ok(name) => {
                bringer.warn_if_renamed(&need, name.as_deref());
                bringer.met.entry(need.dependent).or_default().extend(name);
            }
            Err(error) => failures.extend([(first, error)]),
        }
    }
    for cycle in cycles::all(&bringer.met) {
        let cycle = cycle.join(" → ");
        planner.warn(format!("these skills need each other in a cycle, so keep them all: {cycle}"));
    }
    failures
}

struct Bringer<'p, 'a> {
    workspace: &'a Workspace,
    planner: &'p mut Planner<'a>,
    fetcher: &'p Fetcher,
    declined: &'p [String],
    /// Each need, after the skill that its chain started from.
    waiting: VecDeque<(String, Need)>,
    /// The installed names of the skills that meet each skill's needs.
    met: BTreeMap<String, Vec<String>>,
    brought: usize,
}

impl Bringer<'_, '_> {
    /// A need of one revision goes first, since a need of any is then met too.
    fn wait(&mut self, first: String, need: Need) {
        if need.is_pinned() {
            self.waiting.push_front((first, need));
        } else {
            self.waiting.push_back((first, need));
        }
    }

    /// The name of the skill that meets a need. `None` after a warning that none does.
    fn meet(&mut self, first: &str, need: &Need) -> Result<Option<String>> {
        let Some(dependent) = self.planner.entry(&need.dependent).cloned() else { return Ok(None) };
        debug!(need.dependent, requirement = need.requirement.as_str(), "meeting a need");
        if let Some(name) = self.already_met(need, &dependent) {
            self.share_placement(&name, &dependent)?;
            return Ok(Some(name));
        }
        if need.requirement.name().is_some_and(|name| self.declined.iter().any(|it| it == name)) {
            return Ok(self.do_without(need, "which is left out"));
        }
        let located = locate::find(self.workspace, self.fetcher, &need.requirement, &dependent);
        match located.map_err(|cause| cannot_bring(need, cause))? {
            Some(located) => self.install(first, need, &dependent, &located).map(Some),
            None => Ok(self.do_without(need, "which its source does not have")),
        }
    }

    /// A model, `lint` and `doctor` look a dependency up by its name.
    fn warn_if_renamed(&mut self, need: &Need, installed: Option<&str>) {
        if let Some((needed, installed)) = need.requirement.name().zip(installed)
            && needed != installed
        {
            self.planner.warn(format!(
                "`{}` needs `{needed}`, which is installed as `{installed}`: a model will not find \
                 it under the name that it is given",
                need.dependent
            ));
        }
    }

    /// The skill that is here, or planned, from the source and the revision that a need names.
    fn already_met(&self, need: &Need, dependent: &Locked) -> Option<String> {
        let source = locate::source(self.workspace, &need.requirement, dependent).ok()?;
        let written = self.workspace.written(&source.origin);
        let pin = source.reference.as_ref().filter(|_| need.is_pinned());
        let mut entries = self.planner.entries().filter(|(_, entry)| {
            entry.source == written && pin.is_none_or(|pin| entry.reference.as_ref() == Some(pin))
        });
        let found = entries.find(|(name, entry)| locate::is_meant(&source, name, entry));
        found.map(|(name, _)| name.clone())
    }

    /// A skill of that name, from anywhere, is better than none.
    fn do_without(&mut self, need: &Need, reason: &str) -> Option<String> {
        let name = need.requirement.name()?;
        if self.planner.entry(name).is_some() || unmet::has_folder(self.workspace, name) {
            return Some(name.into());
        }
        self.planner.warn(format!("`{}` needs `{name}`, {reason}", need.dependent));
        None
    }

    fn install(
        &mut self,
        first: &str,
        need: &Need,
        dependent: &Locked,
        located: &Located,
    ) -> Result<String> {
        let failure = |cause| cannot_bring(need, cause);
        let name = installed_name(&located.offer, None).map_err(failure)?;
        let incoming = self.fetch(&name, dependent, located).map_err(failure)?;
        if let Some(here) = self.planner.entry(&name) {
            if here.placement.link || here.hash == incoming.locked.hash {
                return Ok(name);
            }
            let others = self.dependents_of(&name);
            return Err(clash::explain(need, &name, &incoming.locked, here, &others));
        }
        if unmet::has_folder(self.workspace, &name) {
            let dependent = &need.dependent;
            self.planner.warn(format!("`{dependent}` needs `{name}`, and gets your own skill"));
            return Ok(name);
        }
        self.brought += 1;
        if self.brought > limits::DEPENDENCIES {
            let message = format!("one command brings at most {} skills", limits::DEPENDENCIES);
            return Err(failure(Error::refused(message)));
        }

        for next in Need::all_of(self.workspace, &name, &incoming) {
            self.wait(first.into(), next);
        }
        let like = self.planner.manifest.skills.get(&need.dependent).cloned();
        if !self.workspace.is_personal_link(&incoming.locked) {
            let wanted = Wanted::of(&incoming.locked, like.as_ref());
            self.planner.manifest.set(&name, wanted)?;
            self.planner.give_consent(&located.source.origin);
        }
        self.planner.install(&name, incoming, OnEdit::Merge).map_err(failure)?;
        self.planner.note_needed_by(&name, &need.dependent);
        Ok(name)
    }

    /// It goes where its dependent goes, and is linked if both are in a working folder.
    fn fetch(&self, name: &str, dependent: &Locked, located: &Located) -> Result<Incoming> {
        let Located { source, .. } = located;
        let mut placement = dependent.placement.clone();
        placement.link &= matches!(source.origin, Origin::Local(_)) && source.path.is_empty();
        let fetched = if placement.link {
            None
        } else {
            Some(self.fetcher.skills(std::slice::from_ref(source)).remove(0)?)
        };
        Incoming::new(name, self.workspace.new_entry(source, placement), fetched)
    }

    /// Gives a skill that is already here to the agents of its new dependent too.
    fn share_placement(&mut self, name: &str, dependent: &Locked) -> Result<()> {
        let wanted = self.planner.manifest.skills.get(name).cloned();
        let Some((wanted, entry)) = wanted.zip(self.workspace.lockfile.get(name)) else {
            return Ok(());
        };
        let placement = entry.placement.with_readers_of(&dependent.placement);
        if placement == entry.placement || self.planner.changes_skill(name) {
            return Ok(());
        }
        let locked = Locked { placement, ..entry.clone() };
        let tree = if locked.placement.link {
            None
        } else {
            Some(pinned::tree(self.workspace, self.fetcher, name, entry)?.into())
        };
        let (agents, dirs) = (locked.placement.agents.clone(), locked.placement.dirs.clone());
        self.planner.manifest.set(name, Wanted { agents: Some(agents), dirs, ..wanted })?;
        self.planner.install(name, Incoming { locked, tree }, OnEdit::Keep)
    }

    fn dependents_of(&self, name: &str) -> Vec<String> {
        let planned = self.met.iter().filter(|(_, met)| met.iter().any(|it| it == name));
        let mut dependents: Vec<String> = planned.map(|(it, _)| it.clone()).collect();
        dependents.extend(unmet::dependents_of(self.workspace, name));
        dependents.sort();
        dependents.dedup();
        dependents
    }
}

fn cannot_bring(need: &Need, cause: Error) -> Error {
    let Need { dependent, requirement } = need;
    let message = format!("`{dependent}` needs `{}`: {cause}", requirement.as_str());
    let first = cause.hint().unwrap_or("add that skill yourself first");
    let hint = format!("{first}; or add `{dependent}` with `--no-deps`");
    Error::new(cause.kind(), message).with_hint(hint)
}
