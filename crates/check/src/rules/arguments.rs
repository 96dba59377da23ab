//! Code that Claude Code would take for a place to put the skill's arguments.

use savoir_skill::SKILL_FILE;

use super::Example::Body;
use super::Rule;
use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Severity, pattern};

pub(super) const DOLLAR_DIGIT: Rule = Rule {
    name: "dollar-digit",
    severity: Severity::Warning,
    about: "A snippet has a `$1` of its own, as awk, a shell function or SQL do. When the skill is \
            called with arguments, Claude Code puts one of them there.",
    bad: &[Body("Run `awk '{ sum += $2 } END { print sum }' invoices.tsv`.")],
    good: &[Body("Run `awk '{ sum += $(2) } END { print sum }' invoices.tsv`.")],
    check: dollar_digits,
};

fn dollar_digits(skill: &Subject) -> Vec<Finding> {
    // Not a price: `$5.00`, `$10`.
    let parameter = pattern!(r"(?:^|[^\\$])(\$[0-9])(?:[^A-Za-z0-9_.,]|[.,][^0-9]|$)");
    let text = &skill.document.text;
    if !parameter.is_match(skill.document.body()) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for span in &skill.page(SKILL_FILE).code {
        let snippet = &text[span.clone()];
        let Some(found) = parameter.captures(snippet).and_then(|it| it.get(1)) else { continue };
        if has_parameters_of_its_own(snippet) {
            let at = span.start + found.start()..span.start + found.end();
            let message = format!("Claude Code replaces `{}` with an argument", found.as_str());
            let hint = "write `${1}` in a shell and `$(1)` in awk, or move the code to `scripts/`";
            findings.push(Finding::at(at, message).hint(hint));
        }
    }
    findings
}

/// In any other snippet, such as `gh issue view $0`, the author may well mean the argument.
fn has_parameters_of_its_own(snippet: &str) -> bool {
    pattern!(concat!(
        r"(?-u)\b(?:g?awk|perl)\b|(?m:^\s*#!/)|\w\s*\(\)\s*\{|\.replace(?:All)?\(",
        r"|\b(?:WHERE|VALUES)\b"
    ))
    .is_match(snippet)
}
