//! Whether the body tells an agent something that it can act on.

use savoir_skill::SKILL_FILE;
use savoir_skill::text::{fold, lines};

use super::Example::Body;
use super::Rule;
use crate::data::{any_of, list};
use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Severity, pattern, wording};

/// A longer body says something, whatever phrases it uses.
const SHORT_BODY_BYTES: usize = 1500;
/// In a shorter body, even a list holds no real steps.
const TINY_BODY_BYTES: usize = 300;

const CONCRETE: &str = "Number each invoice `YEAR-NNN`, and add 20% VAT.";

pub(super) const TEMPLATE_TEXT: Rule = Rule {
    name: "template-text",
    severity: Severity::Warning,
    about: "Text from a template is still there. The agent takes it for an instruction.",
    bad: &[Body("[TODO: say what to do first]")],
    good: &[Body(CONCRETE)],
    check: template_text,
};

fn template_text(skill: &Subject) -> Vec<Finding> {
    let leftover = pattern!(concat!(
        r"(?m-u)\[(?:TODO|(?u:À|A) FAIRE) ?:",
        r"|^(?u:À|A) compl(?u:é|e)ter\.?\s*$",
        r"|^(?:description: *[[:punct:]]?|[-*] |\d\. |#+ )?TODO(?: ?:|\s*$)",
        r"|(?u:À|A) COMPL(?u:É|E)TER",
        // Sentences of well-known templates.
        r"|## Structuring This Skill",
        r"|Replace with description of the skill",
        r"|Insert instructions below",
        r"|This is a placeholder (?:script|for detailed)",
        r"|Lorem ipsum dolor",
        r"|A brief description of what this skill does",
    ));
    // Plain words are found far faster. Each match of `leftover` must hold one of them.
    let quick_test = pattern!(concat!(
        "TODO|FAIRE|COMPL| compl[ée]ter|Structuring This|Replace with desc|Insert instructions",
        "|placeholder |Lorem ipsum|A brief description",
    ));
    let mut findings = Vec::new();
    for path in skill.own_pages() {
        let text = skill.text_of(path).unwrap_or_default();
        if !quick_test.is_match(text) {
            continue;
        }
        for found in leftover.find_iter(text).filter(|it| !skill.page(path).is_code(it.start())) {
            let finding = Finding::at(found.range(), "template text is left").in_file(path);
            findings.push(finding.hint("write this part, or remove it"));
        }
    }
    findings
}

pub(super) const ABSTRACT_ADVICE: Rule = Rule {
    name: "abstract-advice",
    severity: Severity::Note,
    about: "The instructions appeal to best practices, with no step or example. The model already \
            knows that much; a skill is for what is particular to the task.",
    bad: &[Body("Suis les bonnes pratiques de GitFlow pour le projet.")],
    good: &[Body(CONCRETE)],
    check: abstract_advice,
};

fn abstract_advice(skill: &Subject) -> Vec<Finding> {
    let (document, body) = (&skill.document, skill.document.body());
    if body.len() > SHORT_BODY_BYTES {
        return Vec::new();
    }
    let page = skill.page(SKILL_FILE);
    let has_steps = page.has_structure && body.len() >= TINY_BODY_BYTES;
    let is_concrete = has_steps || !page.code.is_empty() || !page.links.is_empty();
    if is_concrete || wording::language(body).is_none() {
        return Vec::new();
    }
    let platitude = pattern!(&format!("(?-u){}", any_of(list!("platitudes"))));
    let first = lines(&document.text[document.body_start..])
        .find(|(_, line)| !line.starts_with('#') && platitude.is_match(&fold(line)));
    let Some((offset, line)) = first else { return Vec::new() };
    let message = "this advice comes with no step or example";
    vec![
        at_line(document.body_start + offset, line, message)
            .hint("write the steps, and show one result"),
    ]
}

fn at_line(start: usize, line: &str, message: &str) -> Finding {
    Finding::at(start..start + line.trim_end().len(), message)
}

pub(super) const EMPTY_BODY: Rule = Rule {
    name: "empty-body",
    severity: Severity::Warning,
    about: "The body is empty, or only has titles and comments. An agent that loads the skill \
            learns nothing.",
    bad: &[Body("# Invoices")],
    good: &[Body(CONCRETE)],
    check: empty_body,
};

fn empty_body(skill: &Subject) -> Vec<Finding> {
    let nothing = pattern!(r"\A(?:\s|#[^\r\n]*(?:[\r\n]|\z)|<!--(?:[^-]|-[^-])*-->)*\z");
    let body = skill.document.body();
    if body.len() > SHORT_BODY_BYTES || !nothing.is_match(body) {
        return Vec::new();
    }
    let finding = Finding::about(SKILL_FILE, "the skill has no instructions");
    vec![finding.hint("write the steps below the frontmatter")]
}
