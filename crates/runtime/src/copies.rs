//! Settles which folders are one skill: identical copies, and old versions put aside.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use savoir_system::Result;

use crate::discover::Found;
use crate::extra::{Extra, extra_of};
use crate::{Options, Runtime, Scope, Skill};

impl Runtime {
    /// Where links are not wanted, an installer gives an agent's own folder a copy of what is in
    /// `.agents/skills` beside it. That is one skill.
    pub(crate) fn drop_copies(&mut self) {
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

    /// People put an old version aside as `.charts-old`. It yields to a namesake in any root.
    pub(crate) fn drop_hidden_backups(&mut self) {
        if !self.skills().any(is_hidden) {
            return;
        }
        let visible = self.skills().filter(|it| !is_hidden(*it) && it.scope() != Scope::Builtin);
        let names: FxHashSet<&str> = visible.map(Skill::name).collect();
        let backups = self.skills().map(|skill| is_hidden(skill) && names.contains(skill.name()));
        self.drop_marked(backups.collect());
    }

    /// The same skill in two scopes, or the same plugin in two agents, counts once, in the nearest
    /// place. A copy that a rule switches otherwise stays apart.
    pub(crate) fn merge_copies_across_scopes(&mut self) {
        let mut firsts = FxHashMap::default();
        firsts.reserve(self.entries.len());
        let mut originals = Vec::with_capacity(self.entries.len());
        let mut kept = 0;
        for skill in self.skills() {
            let key = (content(skill), skill.is_enabled());
            let (first, number) = *firsts.entry(key).or_insert((skill, kept));
            let is_copy = first != skill && may_be_copies(first, skill);
            originals.push(is_copy.then_some(number));
            kept += usize::from(!is_copy);
        }
        if kept == self.entries.len() {
            return;
        }
        for (entry, original) in std::mem::take(&mut self.entries).into_iter().zip(originals) {
            match original {
                Some(number) => self.copies.push((entry, number)),
                None => self.entries.push(entry),
            }
        }
    }

    /// Whether the skill, or a copy of it, is in the scope of this name.
    pub(crate) fn is_in_scope(&self, skill: Skill<'_>, scope: &str) -> bool {
        let mut copies = self.copies.iter().filter(|(_, original)| *original == skill.index);
        skill.scope().as_str() == scope
            || copies.any(|(copy, _)| self.found[copy.found].root.scope.as_str() == scope)
    }

    /// The skill that has a copy in this real folder.
    pub(crate) fn original_of(&self, real_folder: &Path) -> Option<Skill<'_>> {
        let (_, original) = self.copies.iter().find(|(copy, _)| {
            let found = &self.found[copy.found];
            found.candidates[copy.candidate].real_folder(&found.real_root) == real_folder
        })?;
        Some(Skill::new(self, *original))
    }
}

/// Keeps identical copies apart, for [`find_all_to_switch`].
pub fn keeping_copies(options: Options) -> Options {
    Options { keeps_copies: true, ..options }
}

/// As [`Runtime::find_to_switch`], with each copy that `reference` stands for: an agent would go on
/// loading one that was left on.
pub fn find_all_to_switch<'a>(
    runtime: &'a Runtime,
    reference: &str,
    enabled: bool,
) -> Result<Vec<Skill<'a>>> {
    let all = runtime.candidates(reference);
    match all.split_first() {
        Some((first, others)) if others.iter().all(|it| switch_together(*first, *it)) => Ok(all),
        _ => Ok(vec![runtime.find_to_switch(reference, enabled)?]),
    }
}

/// Two agents may have two versions of one plugin.
fn switch_together(first: Skill<'_>, second: Skill<'_>) -> bool {
    let is_one_plugin = extra_of(first).is_some_and(Extra::has_plugin_name)
        && extra_of(second).is_some_and(Extra::has_plugin_name)
        && first.name() == second.name();
    is_one_plugin || (content(first) == content(second) && may_be_copies(first, second))
}

/// Whether it stands for an identical copy in another scope too.
pub fn has_copy(skill: Skill<'_>) -> bool {
    skill.runtime.copies.iter().any(|(_, original)| *original == skill.index)
}

/// Within one scope, two folders were each put there or named for a reason.
fn may_be_copies(first: Skill<'_>, second: Skill<'_>) -> bool {
    first.scope() != second.scope() || extra_of(second).is_some()
}

/// What makes two skills identical.
fn content(skill: Skill<'_>) -> (u64, bool, &str) {
    (skill.record().text_hash.to_native(), skill.is_implicit(), skill.name())
}

/// What a copy beside `.agents/skills` shares with its original.
fn folder_and_text(skill: Skill<'_>) -> (&str, u64) {
    (&skill.candidate().folder, skill.record().text_hash.to_native())
}

fn is_hidden(skill: Skill<'_>) -> bool {
    match extra_of(skill) {
        Some(extra) => {
            extra.location().file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
        }
        None => skill.candidate().folder.split('/').any(|part| part.starts_with('.')),
    }
}
