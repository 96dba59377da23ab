//! Decides each skill's next version.

use std::path::PathBuf;

use savoir_skill::version::{Step, Version};
use savoir_system::project::Confinement;
use savoir_system::{Error, Result, fs};
use serde::Serialize;

use super::Comparison;
use super::classify::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Change nothing, and tell which versions are stale.
    Check,
    /// Take the step that each change calls for.
    Judge,
    /// Take this step, whatever the change.
    Force(Step),
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub path: String,
    pub old_version: Option<String>,
    pub version: Option<String>,
    pub change: Option<Step>,
    pub reason: String,
    /// It changed, and its version did not.
    pub stale: bool,
}

/// Every question is settled and every file is prepared before the first is written.
#[derive(Debug)]
pub struct Plan {
    /// In the order of their paths.
    pub outcomes: Vec<Outcome>,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Plan {
    /// Compares the skills with the revision `since`, or with the last commit. `ask` settles a
    /// change that could be either step.
    pub fn new(
        folders: &[PathBuf],
        since: Option<&str>,
        mode: Mode,
        ask: impl Fn(&Outcome) -> Result<Step>,
    ) -> Result<Self> {
        let mut skills = super::compare(folders, since)?;
        if let Some(skill) = skills.iter().find(|skill| mode == Mode::Check && !skill.has_base) {
            let message = format!("`{}` has no commit to compare with", skill.file.display());
            return Err(Error::invalid(message).with_hint("commit the skills to git first"));
        }
        skills.sort_by(|a, b| a.file.cmp(&b.file));

        let mut outcomes = Vec::new();
        for skill in &skills {
            let mode = match mode {
                // Among several skills, a forced step is only for those that changed.
                Mode::Force(_) if skills.len() > 1 && skill.change.is_none() => Mode::Judge,
                mode => mode,
            };
            outcomes.push(decide(skill, mode, &ask)?);
        }
        let mut files = Vec::new();
        for (skill, outcome) in skills.iter().zip(&outcomes) {
            if let Some(version) = &outcome.version
                && outcome.version != skill.version
            {
                files.push((skill.file.clone(), skill.with_version(version)?));
            }
        }
        Ok(Self { outcomes, files })
    }

    /// How many versions it changes.
    pub fn changes(&self) -> usize {
        self.files.len()
    }

    pub fn apply(&self, confinement: &Confinement) -> Result<()> {
        self.files.iter().try_for_each(|(file, _)| confinement.check(file))?;
        self.files.iter().try_for_each(|(file, bytes)| fs::write_atomic(file, bytes))
    }
}

fn decide(
    skill: &Comparison,
    mode: Mode,
    ask: impl Fn(&Outcome) -> Result<Step>,
) -> Result<Outcome> {
    let as_is = as_is(skill);
    if mode == Mode::Check {
        return Ok(Outcome { stale: skill.change.is_some() && as_is.change.is_none(), ..as_is });
    }
    if skill.version.is_none() && skill.old_version.is_none() {
        let (version, reason) = (Some(Version::FIRST.into()), "its first version".into());
        return Ok(Outcome { version, reason, ..as_is });
    }
    // Its author has just given it a first version, which covers any change.
    if skill.existed && skill.old_version.is_none() {
        return Ok(as_is);
    }
    let verdict = skill.change.as_ref().map(|change| change.verdict);
    let step = match (mode, verdict, skill.step_taken()) {
        (Mode::Force(step), _, _) => step,
        // A correction that is already counted grows into an evolution, never the other way.
        (_, Some(Verdict::Evolution), None | Some(Step::Correction)) => Step::Evolution,
        (_, None, _) | (_, _, Some(_)) => return Ok(as_is),
        (_, Some(Verdict::Correction), None) => Step::Correction,
        (_, Some(Verdict::Either), None) => ask(&as_is)?,
    };
    let old_version = as_is.old_version.or(as_is.version);
    Ok(Outcome { old_version, version: Some(skill.next(step)?), change: Some(step), ..as_is })
}

/// The outcome of leaving the skill's version as it is.
fn as_is(skill: &Comparison) -> Outcome {
    let reason = match &skill.change {
        Some(change) => &change.reason,
        None if skill.existed => "nothing changed",
        None => "the skill is new",
    };
    Outcome {
        path: skill.file.parent().unwrap_or(&skill.file).to_string_lossy().into(),
        old_version: if skill.existed { skill.old_version.clone() } else { skill.version.clone() },
        version: skill.version.clone(),
        change: skill.step_taken(),
        reason: reason.into(),
        stale: false,
    }
}
