//! Loads a runtime: finds the folders, indexes them, and settles which skills count.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use savoir_skill::{SKILL_FILE, openai};

use crate::discover::{self, Depth, Discovery, Found};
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

    /// Where links are not wanted, an installer gives an agent's own folder a copy of what is in
    /// `.agents/skills` beside it. That is one skill.
    fn drop_copies(&mut self) {
        let originals: Vec<Option<usize>> =
            self.found.iter().map(|found| self.shared_root_beside(found)).collect();
        if originals.iter().all(Option::is_none) {
            return;
        }
        let contents: FxHashSet<_> =
            self.skills().map(|skill| (skill.entry().found, folder_and_text(skill))).collect();
        let copies = self.skills().map(|skill| {
            let original = originals[skill.entry().found];
            original.is_some_and(|root| contents.contains(&(root, folder_and_text(skill))))
        });
        self.drop_marked(copies.collect());
    }

    /// `marks` has one value for each entry, in order.
    fn drop_marked(&mut self, marks: Vec<bool>) {
        let mut marks = marks.into_iter();
        self.entries.retain(|_| marks.next() == Some(false));
    }

    /// For a root such as `.claude/skills`, the number of the `.agents/skills` beside it.
    fn shared_root_beside(&self, found: &Found) -> Option<usize> {
        let root = &found.root.path;
        let shared = root.parent()?.with_file_name(".agents").join("skills");
        if found.candidates.is_empty() || !root.ends_with("skills") || *root == shared {
            return None;
        }
        self.found.iter().position(|other| other.root.path == shared)
    }

    /// People put an old version aside as `.charts-old`. It yields to its namesake in that root.
    fn drop_hidden_backups(&mut self) {
        if !self.skills().any(is_hidden) {
            return;
        }
        let visible = self.skills().filter(|skill| !is_hidden(*skill));
        let names: FxHashSet<_> = visible.map(|it| (it.entry().found, it.name())).collect();
        let backups = self
            .skills()
            .map(|skill| is_hidden(skill) && names.contains(&(skill.entry().found, skill.name())));
        self.drop_marked(backups.collect());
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

    /// Of the rules that cover a skill, by its name or by its folder, the last decides.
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
            self.entries[index].rule = last.copied();
        }
    }
}

/// What a copy shares with its original.
fn folder_and_text(skill: Skill<'_>) -> (&str, u64) {
    (&skill.candidate().folder, skill.record().text_hash.to_native())
}

fn is_hidden(skill: Skill<'_>) -> bool {
    skill.candidate().folder.split('/').any(|part| part.starts_with('.'))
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
        let mut loader = Self::default();
        for root in &options.roots {
            loader.discovery.search(root.clone(), Depth::Any);
        }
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
            if let Some(fault) = record.policy_fault.as_ref() {
                let folder = discover::join(&found.root.path, &record.folder);
                problems.push(Problem::new(folder.join(openai::FILE), fault.as_str()));
            }
            if let Some(fault) = record.fault.as_ref() {
                let folder = discover::join(&found.root.path, &record.folder);
                problems.push(Problem::new(folder.join(SKILL_FILE), fault.as_str()));
                broken.push(Root { path: folder, ..found.root.clone() });
            } else {
                self.entries.push(Entry { found: number, candidate, place, rule: None });
            }
        }
        broken
    }

    fn into_runtime(mut self, options: &Options) -> Runtime {
        let Discovery { found, mut problems, .. } = self.discovery;
        problems.extend_from_slice(&options.problems);
        self.entries.sort_by_key(|entry| found[entry.found].root.scope);
        Runtime {
            found,
            segments: self.segments,
            entries: self.entries,
            rules: options.rules.clone(),
            withheld: None,
            pool: Default::default(),
            offer_from: options.offer_from.unwrap_or(route::OFFER_FROM),
            guidance: options.guidance.clone(),
            meaning: None,
            broken: self.broken,
            problems,
            by_name: Default::default(),
        }
    }
}
