//! Whether the skills that a skill needs can be found.

use savoir_skill::SKILL_FILE;
use savoir_skill::requires::{Declared, Requirement};
use savoir_skill::text::shorten;
use savoir_system::path::real;

use super::Example::Header;
use super::Rule;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

pub(super) const MISSING_DEPENDENCY: Rule = Rule {
    name: "missing-dependency",
    severity: Severity::Warning,
    about: "`metadata.requires` names a skill that is neither beside this one nor in its \
            repository. `savoir add` cannot bring it. A skill of another source is not looked up.",
    bad: &[Header("metadata:\n  requires: \"vat-rates\"")],
    good: &[Header("metadata:\n  requires: \"example/skills@vat-rates\"")],
    check: missing_dependencies,
};

fn missing_dependencies(skill: &Subject) -> Vec<Finding> {
    let Declared { requirements, unreadable, span } = Declared::by(&skill.document);
    let mut findings = Vec::new();
    for requirement in &requirements {
        if let Requirement::Sibling(name) = requirement
            && !has_sibling(skill, name)
        {
            let message = format!("it needs the skill `{name}`, which is missing");
            let hint = format!("add that skill, or give its source: `owner/repo@{name}`");
            findings.push(Finding::at(span.clone(), message).hint(hint));
        }
    }
    for item in unreadable {
        let message = format!("`{}` is neither a skill's name nor a source", shorten(&item, 60));
        let hint = "put commas between the skills, and programs in `compatibility`";
        findings.push(Finding::at(span.clone(), message).hint(hint));
    }
    findings
}

/// An installed skill may be a link, whose siblings are at either end.
fn has_sibling(skill: &Subject, name: &str) -> bool {
    let folders = [skill.folder.clone(), real(&skill.folder)];
    folders.iter().any(|folder| folder.with_file_name(name).join(SKILL_FILE).is_file())
        || skill.project.is_some_and(|project| project.has_skill(name))
}
