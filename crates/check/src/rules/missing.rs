//! Whether the files that the instructions name, outside any link, are in the skill.

use savoir_skill::SKILL_FILE;
use savoir_skill::text::fold;

use super::Example::{Body, File};
use super::Rule;
use super::resources::RESOURCE_FOLDERS;
use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Severity, pattern};

/// How much of the text before a path is read for its meaning.
const LEAD_BYTES: usize = 120;

pub(super) const MISSING_FILE: Rule = Rule {
    name: "missing-file",
    severity: Severity::Warning,
    about: "A path in backquotes names a file that is not in the skill's `scripts/`, \
            `references/` or `assets/`. Without such a folder, the path is taken for the user's.",
    bad: &[Body("Run `scripts/total.py`, then `scripts/send.py`."), File("scripts/send.py", "")],
    good: &[Body("Run `scripts/send.py`."), File("scripts/send.py", "")],
    check: missing_files,
};

fn missing_files(skill: &Subject) -> Vec<Finding> {
    let files = &skill.listing().files;
    let has_folder = |folder: &&str| files.iter().any(|file| file.path.starts_with(folder));
    let folders = Vec::from_iter(RESOURCE_FOLDERS.into_iter().filter(has_folder));
    if folders.is_empty() {
        return Vec::new();
    }
    let text = &skill.document.text;
    let named = pattern!(concat!(
        r#"(?-u)[`\s"'](?:\./|\$?\{\w*(?:SKILL_DIR|baseDir)\}/)?"#,
        r#"((?:scripts|references|assets)/[\w./-]*\.\w+)[`\s"']"#,
    ));
    let mut findings = Vec::new();
    for path in named.captures_iter(text).filter_map(|found| found.get(1)) {
        let lead =
            &text[text.ceil_char_boundary(path.start().saturating_sub(LEAD_BYTES))..path.start()];
        let is_missing = folders.iter().any(|folder| path.as_str().starts_with(folder))
            && !skill.folder.join(path.as_str()).exists();
        if is_missing
            && skill.page(SKILL_FILE).is_code(path.start())
            && !is_only_spoken_of(lead)
            && !is_of_another_folder(skill, path.as_str(), lead)
        {
            let message = format!("`{}` is not in the skill", path.as_str());
            findings.push(Finding::at(path.range(), message).hint("correct the path, or add it"));
        }
    }
    findings
}

/// The line gives the path as an example, or as a file to make.
fn is_only_spoken_of(lead: &str) -> bool {
    let line = fold(lead.rsplit(['\n', '\r']).next().unwrap_or_default());
    pattern!(concat!(
        r"(?-u)\b(?:e\.g|ex[ae]mple|such as|like|comme|creat|cree|generat|genere|writ|ecri|sav",
        r"|enregistr|output)|(?: -o|>) *$",
    ))
    .is_match(&line)
}

/// The repository has it at its top, or a skill beside this one has it and was just named.
fn is_of_another_folder(skill: &Subject, path: &str, lead: &str) -> bool {
    let repository = skill.project.and_then(|project| project.repository.as_ref());
    let mut names =
        lead.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|it| it.len() > 1);
    repository.is_some_and(|top| top.join(path).exists())
        || names.any(|name| skill.folder.join("..").join(name).join(path).exists())
}
