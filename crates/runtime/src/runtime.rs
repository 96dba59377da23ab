//! Loads the skills, and decides which of them an agent may be offered.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};
use savoir_skill::text::one_line;
use savoir_skill::{SKILL_FILE, openai};

use crate::catalog::Guidance;
use crate::discover::{self, Depth, Discovery, Found};
use crate::index::segment::Segment;
use crate::index::{self, Place};
use crate::language::Term;
use crate::meaning::Meaning;
use crate::options::Root;
use crate::settings::rules::{Rule, Target};
use crate::{Options, Scope, Skill, builtin};

/// A skill, folder or setting that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// The cause and the next step.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&format!("`{}`: {}", self.path.display(), self.message)))
    }
}

/// The skills, with the names and descriptions that they had when loaded. Bodies and other files
/// are read from disk when asked for. To see later edits, load again or use a [`Watcher`](crate::Watcher).
pub struct Runtime {
    pub(crate) found: Vec<Found>,
    pub(crate) segments: Vec<Segment>,
    /// Nearest scope first.
    pub(crate) entries: Vec<Entry>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) pool: Pool,
    pub(crate) guidance: Guidance,
    pub(crate) meaning: Option<savoir_system::Result<Meaning>>,
    /// The folders of skills that did not load, which were searched for others.
    pub(crate) broken: Vec<Root>,
    problems: Vec<Problem>,
    by_name: OnceLock<Vec<u32>>,
}

pub(crate) struct Entry {
    pub(crate) found: usize,
    pub(crate) candidate: usize,
    pub(crate) place: Place,
    /// The last rule that covers the skill.
    pub(crate) rule: Option<usize>,
}

/// The skills that compete for requests: enabled, and allowed to fire by themselves.
#[derive(Default)]
pub(crate) struct Pool {
    /// Their entries, in order.
    pub(crate) members: Vec<u32>,
    /// For each segment, each record's position in `members`, or `u32::MAX`.
    pub(crate) slots: Vec<Vec<u32>>,
    /// How many of them hold each common term that a request has used.
    pub(crate) common_terms: RwLock<FxHashMap<Term, usize>>,
}

impl Pool {
    /// Where a skill is in `members`, if it competes.
    pub(crate) fn position(&self, skill: Skill<'_>) -> Option<usize> {
        let place = skill.entry().place;
        Some(self.slots[place.segment][place.record] as usize).filter(|at| *at < self.members.len())
    }
}

impl Runtime {
    /// Finds and indexes the skills. What cannot load is listed in [`Runtime::problems`].
    pub fn load(options: &Options) -> Self {
        let mut discovery = Discovery::default();
        options.roots.iter().for_each(|root| discovery.search(root.clone(), Depth::Any));
        discovery.found.extend(options.builtins.as_deref().map(builtin::install));

        let (mut segments, mut entries, mut broken) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(found) = discovery.found.get(next) {
            let searched = broken.len();
            for (candidate, place) in
                index::load(found, options, &mut segments).into_iter().enumerate()
            {
                let record = &segments[place.segment].records()[place.record];
                let folder = || discover::join(&found.root.path, &record.folder);
                if let Some(fault) = record.policy_fault.as_ref() {
                    discovery
                        .problems
                        .push(Problem::new(folder().join(openai::FILE), fault.as_str()));
                }
                match record.fault.as_ref() {
                    None => entries.push(Entry { found: next, candidate, place, rule: None }),
                    Some(fault) => {
                        discovery
                            .problems
                            .push(Problem::new(folder().join(SKILL_FILE), fault.as_str()));
                        broken.push(Root { path: folder(), ..found.root.clone() });
                    }
                }
            }
            // A skill's subfolders are its resources, but a broken skill must hide no other.
            broken[searched..]
                .iter()
                .for_each(|root| discovery.search(root.clone(), Depth::BelowRoot));
            next += 1;
        }
        let Discovery { found, mut problems, .. } = discovery;
        entries.sort_by_key(|entry| found[entry.found].root.scope);
        problems.extend(options.problems.iter().cloned());
        problems.sort();
        problems.dedup();

        let (rules, guidance) = (options.rules.clone(), options.guidance.clone());
        let (pool, by_name) = Default::default();
        let mut runtime = Self {
            found,
            segments,
            entries,
            rules,
            pool,
            guidance,
            broken,
            problems,
            by_name,
            meaning: None,
        };
        runtime.drop_copies();
        runtime.drop_replaced_builtins();
        runtime.apply_rules();
        runtime.offer_only(|_| true);
        if let Some(folder) = &options.sentence_model {
            let meaning = Meaning::load(folder, options, &runtime);
            runtime
                .problems
                .extend(meaning.as_ref().err().map(|error| Problem::new(folder, error.one_line())));
            runtime.problems.sort();
            runtime.meaning = Some(meaning);
        }
        runtime
    }

    /// Every skill that loaded, disabled ones included, nearest scope first.
    pub fn skills(&self) -> impl ExactSizeIterator<Item = Skill<'_>> + Clone {
        (0..self.entries.len()).map(|index| Skill::new(self, index))
    }

    /// What could not be used, sorted by path.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Limits catalogs and ranking to the skills that `keep` accepts, replacing any earlier limit.
    /// The others can still be named with `$`, and found.
    pub fn offer_only(&mut self, mut keep: impl FnMut(Skill<'_>) -> bool) {
        let slots = self.segments.iter().map(|segment| vec![u32::MAX; segment.records().len()]);
        let mut pool = Pool { slots: slots.collect(), ..Pool::default() };
        for (skill, index) in self.skills().zip(0..) {
            if skill.is_enabled() && skill.is_implicit() && keep(skill) {
                let place = skill.entry().place;
                pool.slots[place.segment][place.record] = pool.members.len() as u32;
                pool.members.push(index);
            }
        }
        self.pool = pool;
    }

    /// The skills that catalogs list and requests are ranked against.
    pub(crate) fn offered(&self) -> impl ExactSizeIterator<Item = Skill<'_>> + Clone {
        self.pool.members.iter().map(|index| Skill::new(self, *index as usize))
    }

    /// The skills with this name, nearest scope first.
    pub(crate) fn named<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = Skill<'a>> + Clone + use<'a> {
        let skill = |index: &u32| Skill::new(self, *index as usize);
        let sorted = self.by_name.get_or_init(|| {
            let mut names: Vec<_> = self.skills().map(Skill::name).zip(0..).collect();
            names.sort();
            names.into_iter().map(|(_, index)| index).collect()
        });
        let from = sorted.partition_point(|index| skill(index).name() < name);
        let to = sorted.partition_point(|index| skill(index).name() <= name);
        sorted[from..to].iter().map(skill)
    }

    /// Where links are not wanted, an installer gives an agent's own folder a copy of what is in
    /// `.agents/skills` beside it. That is one skill.
    fn drop_copies(&mut self) {
        let shared_twin = |found: &Found| {
            let shared = found.root.path.parent()?.with_file_name(".agents").join("skills");
            self.found
                .iter()
                .position(|it| it.root.path == shared)
                .filter(|_| found.root.path != shared && found.root.path.ends_with("skills"))
        };
        let twins: Vec<Option<usize>> = self
            .found
            .iter()
            .map(|it| shared_twin(it).filter(|_| !it.candidates.is_empty()))
            .collect();
        if twins.iter().any(Option::is_some) {
            let key = |found: usize, it: Skill<'_>| {
                (found, it.candidate().folder.clone(), it.record().text_hash.to_native())
            };
            let all: FxHashSet<_> = self.skills().map(|it| key(it.entry().found, it)).collect();
            let is_copy = |it: Skill<'_>| {
                twins[it.entry().found].is_some_and(|twin| all.contains(&key(twin, it)))
            };
            let mut copies = self.skills().map(is_copy).collect::<Vec<_>>().into_iter();
            self.entries.retain(|_| copies.next() == Some(false));
        }
    }

    fn drop_replaced_builtins(&mut self) {
        let first = self.skills().position(|skill| skill.scope() == Scope::Builtin);
        for index in (first.unwrap_or(self.entries.len())..self.entries.len()).rev() {
            let name = Skill::new(self, index).name();
            if self.skills().take(index).any(|other| other.name() == name) {
                self.entries.remove(index);
            }
        }
    }

    fn apply_rules(&mut self) {
        let mut names: FxHashMap<&str, usize> = FxHashMap::default();
        let mut folders: FxHashMap<&Path, usize> = FxHashMap::default();
        for (index, rule) in self.rules.iter().enumerate() {
            match &rule.target {
                Target::Name(name) => names.insert(name, index),
                Target::Folder(folder) => folders.insert(folder, index),
            };
        }
        let last_rule = |skill: Skill<'_>| {
            let by_folder = (!folders.is_empty()).then(|| folders.get(&*skill.real_folder()));
            names.get(skill.name()).max(by_folder.flatten()).copied()
        };
        let rules: Vec<Option<usize>> = self.skills().map(last_rule).collect();
        self.entries.iter_mut().zip(rules).for_each(|(entry, rule)| entry.rule = rule);
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Runtime");
        debug.field("skills", &self.entries.len()).field("problems", &self.problems).finish()
    }
}
