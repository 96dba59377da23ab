//! Applies every rule, with a project's settings, and fixes what can be fixed.

mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use savoir_skill::text::lines;
use savoir_system::{Result, fs, path};

use self::settings::Project;
use crate::finding::{Finding, Fix};
use crate::rules::{self, Rule};
use crate::subject::{Drafts, Subject};
use crate::{Report, pattern};

/// One fix can uncover another, as quoting a value does for the lines after it.
const PASSES: usize = 8;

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

/// Checks the skills in these folders. It writes nothing.
pub fn lint(folders: &[PathBuf], options: &Options) -> Result<(Vec<Report>, Vec<Fixed>)> {
    options
        .select
        .iter()
        .chain(&options.ignore)
        .try_for_each(|name| rules::named(name).map(drop))?;
    let projects = Mutex::default();
    let check = |folder: &PathBuf| {
        let real = &path::real(folder);
        // A skill may be a repository of its own.
        let start = real.parent().filter(|_| !real.join("savoir.toml").is_file()).unwrap_or(real);
        let project = &Project::shared(start, &projects)?;
        let ignored = project.ignored(real);
        let is_on = |rule: &&Rule| {
            let is_chosen = if options.select.is_empty() {
                !ignored.contains(&rule.name)
            } else {
                options.select.iter().any(|it| it == rule.name)
            };
            is_chosen && !options.ignore.iter().any(|it| it == rule.name)
        };
        Ok((!project.excludes(real)).then(|| {
            lint_one(folder, project, &rules::all().filter(is_on).collect::<Vec<_>>(), options.fix)
        }))
    };
    let checked: Vec<Option<(Report, Vec<Fixed>)>> =
        folders.par_iter().map(check).collect::<Result<_>>()?;
    let (reports, fixed): (_, Vec<_>) = checked.into_iter().flatten().unzip();
    Ok((reports, fixed.into_iter().flatten().collect()))
}

fn lint_one(folder: &Path, project: &Project, rules: &[&Rule], fix: bool) -> (Report, Vec<Fixed>) {
    let (mut drafts, mut fixed) = (Drafts::new(), BTreeMap::<String, Fixed>::new());
    let mut passes = if fix { PASSES } else { 0 };
    let mut diagnostics = loop {
        let mut skill = match Subject::read(folder, &drafts) {
            Ok(skill) => skill,
            Err(fault) => break vec![*fault],
        };
        skill.context = Some(&project.context);
        let found: Vec<Vec<Finding>> =
            rules.iter().map(|rule| findings(&skill, rule, project)).collect();
        let changes = if passes > 0 { fixes(&skill, found.iter().flatten()) } else { Vec::new() };
        if changes.is_empty() {
            break rules
                .iter()
                .zip(found)
                .flat_map(|(rule, findings)| rule.diagnose(&skill, findings))
                .collect();
        }
        for (file, change) in changes {
            drafts.insert(file.clone(), change.after.clone());
            let before = fixed.remove(&file).map_or(change.before, |earlier| earlier.before);
            fixed.insert(file, Fixed { before, ..change });
        }
        passes -= 1;
    };
    diagnostics.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    (Report { path: folder.into(), diagnostics }, fixed.into_values().collect())
}

fn findings(skill: &Subject, rule: &Rule, project: &Project) -> Vec<Finding> {
    let mut findings = (rule.check)(skill);
    if findings.is_empty() {
        return findings;
    }
    let mut silenced = BTreeMap::new();
    findings.retain(|finding| {
        let spans = silenced
            .entry(finding.file.clone())
            .or_insert_with(|| silenced_spans(skill, &finding.file, rule.name));
        !spans.iter().any(|it| it.contains(&finding.span.as_ref().map_or(0, |span| span.start)))
    });
    if let Some(first) = findings.first_mut().filter(|it| it.severity.is_none())
        && rules::STANDARD.iter().any(|it| it.name == rule.name)
        && let Some(consequence) = rules::consequence(skill, rule.name)
    {
        first.message += &format!(" ({consequence})");
    }
    findings.iter_mut().for_each(|it| it.severity = project.severity(rule.name).or(it.severity));
    findings
}

/// `savoir: ignore RULE` covers its own line and the next; `savoir: ignore-skill RULE`, in
/// `SKILL.md`, covers everything.
fn silenced_spans(skill: &Subject, file: &str, rule: &str) -> Vec<std::ops::Range<usize>> {
    let names = |list: &str| list.split([' ', ',']).any(|it| it == rule);
    let everywhere = pattern!(r"savoir: ignore-skill ([a-z, -]+)")
        .captures_iter(&skill.document.text)
        .any(|it| names(&it[1]));
    let text = skill.text_of(file).unwrap_or_default();
    let comments =
        pattern!(r"savoir: ignore ([a-z, -]+)").captures_iter(text).filter(|it| names(&it[1]));
    let spans = comments.map(|comment| {
        let start = text[..comment.get_match().start()].rfind('\n').map_or(0, |at| at + 1);
        // A block value, `description: >`, starts one line further.
        let covered = lines(&text[start..]).take(3).scan(true, |goes_on, (at, line)| {
            std::mem::replace(
                goes_on,
                at == 0
                    || line.trim_end().trim_end_matches('-').ends_with(['>', '|'])
                        && line.contains(": "),
            )
            .then_some(line.len())
        });
        start..start + covered.sum::<usize>()
    });
    spans.chain(everywhere.then_some(0..usize::MAX)).collect()
}

/// Each file with its fixes applied. One that overlaps another waits for the next pass.
fn fixes<'a>(skill: &Subject, findings: impl Iterator<Item = &'a Finding>) -> Vec<(String, Fixed)> {
    let mut by_file: BTreeMap<&str, Vec<&Fix>> = BTreeMap::new();
    findings.for_each(|it| {
        it.fix.iter().for_each(|fix| by_file.entry(&it.file).or_default().push(fix))
    });
    let apply = |(file, fixes): (&str, Vec<&Fix>)| {
        let before = skill.bytes_of(file)?;
        let fs::Decoded { text, bom, .. } = fs::decode(&before);
        let keeps_bom = bom.is_some() && !fixes.iter().any(|it| matches!(it, Fix::SaveAsPlainUtf8));
        let mut replacements: Vec<_> = fixes
            .iter()
            .filter_map(
                |it| if let Fix::Replace(span, new) = it { Some((span, new)) } else { None },
            )
            .collect();
        replacements.sort_by_key(|(span, _)| span.start);
        let (mut after, mut done) = (String::from(if keeps_bom { "\u{feff}" } else { "" }), 0);
        for (span, new) in replacements {
            if let Some(kept) = text.get(done..span.start) {
                after.extend([kept, new]);
                done = span.end;
            }
        }
        let after = (after + text.get(done..)?).into_bytes();
        let still_loads =
            file != savoir_skill::SKILL_FILE || savoir_skill::Document::parse(&after).is_ok();
        (after != before && still_loads)
            .then(|| (file.into(), Fixed { path: skill.path_of(file), before, after }))
    };
    by_file.into_iter().filter_map(apply).collect()
}
