//! Loads a runtime: finds the folders, indexes them, and settles which skills count.

use std::path::Path;

use rustc_hash::FxHashMap;
use savoir_skill::openai;

use crate::discover::{Depth, Discovery};
use crate::index::{self, segment::Segment};
use crate::meaning::Meaning;
use crate::options::Root;
use crate::runtime::Entry;
use crate::settings::rules::Target;
use crate::{Options, Problem, Runtime, Scope, Skill, builtin, route};

impl Runtime {
    /// Finds and indexes the skills. What cannot load is listed in [`Runtime::problems`].
    pub fn load(options: &Options) -> Self {
        let mut runtime = Loader::run(options).into_runtime(options);
        runtime.drop_copies();
        runtime.drop_hidden_backups();
        runtime.drop_replaced_builtins();
        runtime.apply_rules();
        if !options.keeps_copies {
            runtime.merge_copies_across_scopes();
        }
        let numbered = runtime.skills().zip(0..);
        let prefixed = numbered.filter(|(skill, _)| skill.short_name().len() < skill.name().len());
        runtime.prefixed = prefixed.map(|(_, index)| index).collect();
        runtime.offer_only(|_| true);
        if let Some(folder) = &options.sentence_model {
            let meaning = Meaning::load(folder, options, &runtime);
            if let Err(error) = &meaning {
                runtime.problems.push(Problem::new(folder, error.one_line()));
            }
            runtime.meaning = Some(meaning);
        }
        runtime.problems.sort();
        runtime.problems.dedup();
        tracing::debug!(
            skills = runtime.entries.len(),
            offered = runtime.offered().len(),
            problems = runtime.problems.len(),
            "loaded the skills"
        );
        runtime
    }

    /// A built-in skill yields to any namesake. Built-in skills are the last entries.
    fn drop_replaced_builtins(&mut self) {
        let first = self.skills().position(|skill| skill.scope() == Scope::Builtin);
        for index in (first.unwrap_or(self.entries.len())..self.entries.len()).rev() {
            let name = Skill::new(self, index).name();
            if self.skills().take(index).any(|other| other.name() == name) {
                self.entries.remove(index);
            }
        }
    }

    /// Of the rules that cover a skill, by its name or by its folder, the last decides. A project
    /// can only switch off more.
    fn apply_rules(&mut self) {
        let mut by_name: FxHashMap<&str, usize> = FxHashMap::default();
        let mut by_folder: FxHashMap<&Path, usize> = FxHashMap::default();
        for (number, rule) in self.rules.iter().enumerate() {
            match &rule.target {
                Target::Name(name) => by_name.insert(name, number),
                Target::Folder(folder) => by_folder.insert(folder, number),
            };
        }
        for index in 0..self.entries.len() {
            let skill = Skill::new(self, index);
            let mut last = by_name.get(skill.name());
            // Building the path of every skill would show in the time of a prompt.
            if !by_folder.is_empty() {
                last = last.max(by_folder.get(&*skill.real_folder()));
            }
            let is_off = self.project_switches.as_ref().is_some_and(|it| it.is_off(skill));
            self.entries[index].rule = last.copied();
            self.entries[index].is_off_in_project = is_off;
        }
    }
}

/// The roots found and indexed so far.
#[derive(Default)]
struct Loader {
    discovery: Discovery,
    segments: Vec<Segment>,
    entries: Vec<Entry>,
    broken: Vec<Root>,
}

impl Loader {
    fn run(options: &Options) -> Self {
        let mut loader = Self { discovery: Discovery::of(options), ..Self::default() };
        loader.discovery.found.extend(options.builtins.as_deref().map(builtin::install));

        // A skill's subfolders are its resources, but a broken skill must hide no other. So its
        // folder becomes one more root, and the list grows while it is walked.
        let mut next = 0;
        while next < loader.discovery.found.len() {
            for root in loader.index_root(next, options) {
                loader.discovery.search(root.clone(), Depth::BelowRoot);
                loader.broken.push(root);
            }
            next += 1;
        }
        loader
    }

    /// Adds the skills of one root, and returns the folders of those that do not load.
    fn index_root(&mut self, number: usize, options: &Options) -> Vec<Root> {
        let Discovery { found, problems, .. } = &mut self.discovery;
        let found = &found[number];
        tracing::debug!(root = ?found.root.path, skills = found.candidates.len(), "listed a root");
        let places = index::load(found, options, &mut self.segments);
        let mut broken = Vec::new();
        for (candidate, place) in places.into_iter().enumerate() {
            let record = &self.segments[place.segment].records()[place.record];
            let (root, skill) = (&found.root.path, &found.candidates[candidate]);
            if let Some(fault) = record.policy_fault.as_ref() {
                let file = skill.folder_in(root).join(openai::FILE);
                problems.push(Problem::new(file, fault.as_str()));
            }
            if let Some(fault) = record.fault.as_ref() {
                problems.push(Problem::new(skill.file_in(root), fault.as_str()));
                if skill.extra.is_none() {
                    broken.push(Root { path: skill.folder_in(root), ..found.root.clone() });
                }
            } else {
                self.entries.push(Entry {
                    found: number,
                    candidate,
                    place,
                    rule: None,
                    is_off_in_project: false,
                });
            }
        }
        broken
    }

    fn into_runtime(mut self, options: &Options) -> Runtime {
        let Discovery { found, mut problems, .. } = self.discovery;
        problems.extend_from_slice(&options.problems);
        self.entries.sort_by_key(|entry| {
            let found = &found[entry.found];
            (found.root.scope, found.has_extras())
        });
        Runtime {
            found,
            segments: self.segments,
            entries: self.entries,
            copies: Vec::new(),
            rules: options.rules.clone(),
            project_switches: options.project_switches.clone(),
            lessons: options.lessons.clone(),
            taught_words: Default::default(),
            withheld: None,
            pool: Default::default(),
            offer_from: options.offer_from.unwrap_or(route::OFFER_FROM),
            guidance: options.guidance.clone(),
            meaning: None,
            broken: self.broken,
            problems,
            prefixed: Vec::new(),
            by_name: Default::default(),
        }
    }
}
