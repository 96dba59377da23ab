//! Applies every rule, with a project's settings, and fixes what can be fixed.

mod fix;
mod settings;
mod silence;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_system::{Result, path};

pub(crate) use self::settings::Project;
use self::settings::Projects;
use crate::finding::Finding;
use crate::rules::{self, Rule};
use crate::subject::{Drafts, Subject};
use crate::{Diagnostic, Report};

/// One fix can uncover another, as quoting a value does for the lines after it.
const FIX_PASSES: usize = 8;

#[derive(Debug, Default)]
pub struct Options {
    /// Only these rules, whatever the project ignores.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Work out the fixes, and report only what they would leave.
    pub fix: bool,
}

#[derive(Debug)]
pub struct Fixed {
    pub path: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl Options {
    fn applies(&self, rule: &Rule, ignored_by_project: &[&str]) -> bool {
        let is_chosen = if self.select.is_empty() {
            !ignored_by_project.contains(&rule.name)
        } else {
            self.select.iter().any(|name| name == rule.name)
        };
        is_chosen && !self.ignore.iter().any(|name| name == rule.name)
    }
}

/// Checks the skills in these folders. It writes nothing.
pub fn lint(folders: &[PathBuf], options: &Options) -> Result<(Vec<Report>, Vec<Fixed>)> {
    for name in options.select.iter().chain(&options.ignore) {
        rules::named(name)?;
    }
    let projects = Projects::default();
    let checked: Vec<(Report, Vec<Fixed>)> = folders
        .par_iter()
        .map(|folder| lint_skill(folder, &projects, options))
        .collect::<Result<_>>()?;
    let (reports, fixed): (_, Vec<_>) = checked.into_iter().unzip();
    Ok((reports, fixed.into_iter().flatten().collect()))
}

fn lint_skill(
    folder: &Path,
    projects: &Projects,
    options: &Options,
) -> Result<(Report, Vec<Fixed>)> {
    let real = path::real(folder);
    let project = projects.of_skill(&real)?;
    let ignored = project.ignored(&real);
    let rules: Vec<&Rule> = rules::all().filter(|rule| options.applies(rule, &ignored)).collect();
    let passes = if options.fix { FIX_PASSES } else { 0 };
    let mut fixed = BTreeMap::new();
    let mut diagnostics = check_and_fix(folder, &project, &rules, passes, &mut fixed);
    diagnostics.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    Ok((Report { path: folder.into(), diagnostics }, fixed.into_values().collect()))
}

/// Fixes the skill in memory until nothing changes or the passes run out. Returns what is left.
fn check_and_fix(
    folder: &Path,
    project: &Project,
    rules: &[&Rule],
    mut passes: usize,
    fixed: &mut BTreeMap<String, Fixed>,
) -> Vec<Diagnostic> {
    let mut drafts = Drafts::new();
    loop {
        let mut skill = match Subject::read(folder, &drafts) {
            Ok(skill) => skill,
            Err(fault) => return vec![*fault],
        };
        skill.project = Some(project);
        let found: Vec<Vec<Finding>> =
            rules.iter().map(|rule| findings(&skill, rule, project)).collect();
        let changes =
            if passes > 0 { fix::fixed_files(&skill, found.iter().flatten()) } else { Vec::new() };
        if changes.is_empty() {
            let by_rule = rules.iter().zip(found);
            return by_rule.flat_map(|(rule, findings)| rule.diagnose(&skill, findings)).collect();
        }
        for (file, change) in changes {
            drafts.insert(file.clone(), change.after.clone());
            // `before` stays what is on disk, however many passes change the file.
            let before = fixed.remove(&file).map_or(change.before, |earlier| earlier.before);
            fixed.insert(file, Fixed { before, ..change });
        }
        passes -= 1;
    }
}

/// What a rule finds and no comment silences, with the project's severity.
fn findings(skill: &Subject, rule: &Rule, project: &Project) -> Vec<Finding> {
    let mut findings = (rule.check)(skill);
    if findings.is_empty() {
        return findings;
    }
    silence::drop_silenced(skill, rule.name, &mut findings);
    // A finding with a severity of its own already says what follows from it.
    if let Some(first) = findings.first_mut().filter(|first| first.severity.is_none())
        && rules::STANDARD.iter().any(|standard| standard.name == rule.name)
        && let Some(consequence) = rules::consequence(skill, rule.name)
    {
        first.message += &format!(" ({consequence})");
    }
    for finding in &mut findings {
        finding.severity = project.severity(rule.name).or(finding.severity);
    }
    findings
}
