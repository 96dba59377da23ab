//! Finds the skill that a name, a `scope:name` or a path stands for.

use std::path::Path;

use savoir_skill::SKILL_FILE;
use savoir_skill::text::some_of;
use savoir_system::{Error, ErrorKind, Result, fs};
use unicode_normalization::UnicodeNormalization;

use crate::extra::extra_of;
use crate::{Runtime, Skill};

impl Runtime {
    /// The enabled skill that a name, a `scope:name` or a path stands for.
    ///
    /// It finds manual-only skills too: [`Runtime::activate`] keeps them from a model that asks.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotFound`] with a near spelling, [`ErrorKind::Disabled`] with the file that
    /// disables it, or [`ErrorKind::Ambiguous`] with the candidates.
    pub fn find(&self, reference: &str) -> Result<Skill<'_>> {
        let skill = self.find_to_switch(reference, false)?;
        skill.check_enabled(reference)?;
        Ok(skill)
    }

    /// As [`Runtime::find`], for a command that is about to make a skill `enabled` or not. It finds
    /// disabled skills too. Among namesakes, those that the switch would change count first.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotFound`] with a near spelling, or [`ErrorKind::Ambiguous`].
    pub fn find_to_switch(&self, reference: &str, enabled: bool) -> Result<Skill<'_>> {
        let all = self.candidates(reference);
        let Some(&nearest) = all.first() else { return Err(self.not_found(reference)) };
        let changing: Vec<_> = all.into_iter().filter(|it| it.is_enabled() != enabled).collect();
        match changing[..] {
            [] => Ok(nearest),
            [skill] => Ok(skill),
            _ => Err(ambiguous(reference, &changing)),
        }
    }

    /// Every skill that `reference` could stand for. A plugin's skill answers to its name alone
    /// too, when no other has that name.
    pub(crate) fn candidates(&self, reference: &str) -> Vec<Skill<'_>> {
        let composed: String = reference.nfc().collect();
        let mut found: Vec<_> = self.named(&composed).collect();
        // A command that wraps a skill often has its name.
        if found.iter().any(|skill| extra_of(*skill).is_none() && skill.is_enabled()) {
            found.retain(|skill| extra_of(*skill).is_none());
        }
        if let Some((scope, name)) = composed.split_once(':').filter(|_| found.is_empty()) {
            found.extend(self.named(name).filter(|skill| self.is_in_scope(*skill, scope)));
        }
        if found.is_empty() {
            found.extend(self.with_short_name(&composed));
        }
        if found.is_empty() && (reference.contains(std::path::is_separator) || reference == ".") {
            let path = Path::new(reference);
            let folder =
                if path.ends_with(SKILL_FILE) { path.parent().unwrap_or(path) } else { path };
            let real = fs::canonicalize(folder).unwrap_or_else(|_| folder.into());
            found.extend(self.skills().filter(|skill| skill.real_folder() == real));
            found.extend(self.original_of(&real));
        }
        found
    }

    /// The plugins' skills and the commands that have this name after their prefix.
    pub(crate) fn with_short_name(&self, name: &str) -> impl Iterator<Item = Skill<'_>> {
        let prefixed = self.prefixed.iter().map(|index| self.skill(*index));
        prefixed.filter(move |skill| skill.short_name() == name)
    }

    /// The skill whose name is nearest to a name that none has, if any is near.
    pub(crate) fn nearest(&self, reference: &str) -> Option<Skill<'_>> {
        let wanted = crate::extra::short_name(reference).to_lowercase();
        let allowed = (wanted.chars().count() / 3).clamp(1, 3);
        let near = self.skills().filter_map(|skill| {
            // A folder's name is what people see, when the skill inside has another.
            let is_its_folder = skill.candidate().folder.rsplit('/').next() == Some(reference);
            let name = skill.short_name();
            let edits = if is_its_folder { 0 } else { distance(name, &wanted, allowed)? };
            Some((edits, skill))
        });
        near.min_by_key(|(edits, _)| *edits).map(|(_, skill)| skill)
    }

    fn not_found(&self, reference: &str) -> Error {
        let broken = self.problems().iter().find(|problem| {
            problem.path.ends_with(reference)
                || problem.path.parent().is_some_and(|at| at.ends_with(reference))
        });
        if let Some(problem) = broken.filter(|_| !reference.is_empty()) {
            let message = format!("`{reference}` did not load: `{}`", problem.path.display());
            return Error::new(ErrorKind::NotFound, message).with_hint(&problem.message);
        }
        let hint = match self.nearest(reference) {
            Some(skill) => format!("did you mean `{}`?", skill.id()),
            None if self.guidance.has_command => "run `savoir list` to see the skills".into(),
            None => "use the name of a listed skill".into(),
        };
        Error::new(ErrorKind::NotFound, format!("no skill is named `{reference}`")).with_hint(hint)
    }
}

fn ambiguous(reference: &str, skills: &[Skill<'_>]) -> Error {
    let ids: Vec<_> = skills.iter().map(|skill| format!("`{}`", skill.id())).collect();
    let message = format!("{} skills are named `{reference}`", skills.len());
    Error::new(ErrorKind::Ambiguous, message).with_hint(format!("pick one: {}", some_of(&ids)))
}

/// The edits from a name to what was typed, up to `allowed`. A name's start counts as one more.
fn distance(name: &str, typed: &str, allowed: usize) -> Option<usize> {
    let is_comparable = name.len().abs_diff(typed.len()) <= allowed + 2 && name.len() < 256;
    let edits = is_comparable.then(|| strsim::osa_distance(&name.to_lowercase(), typed));
    let is_start = typed.len() >= 4 && name.starts_with(typed);
    edits.filter(|edits| *edits <= allowed).or(is_start.then_some(allowed + 1))
}

impl Skill<'_> {
    /// `reference` is what the user called it.
    pub(crate) fn check_enabled(self, reference: &str) -> Result<()> {
        let Some(file) = self.disabled_by() else { return Ok(()) };
        let message = format!("`{reference}` is disabled in `{}`", file.display());
        let id = self.id();
        let flag = if self.disabled_by_user().is_none() { " --project" } else { "" };
        let id = shlex::try_quote(&id).unwrap_or_default();
        let hint = format!("run `savoir enable{flag} {id}`");
        Err(Error::new(ErrorKind::Disabled, message).with_hint(hint))
    }
}
