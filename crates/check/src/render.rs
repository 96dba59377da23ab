//! Shows diagnostics to a person, to GitHub Actions, or as SARIF.

use std::collections::BTreeSet;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use savoir_skill::files;
use savoir_skill::text::one_line;
use serde_json::{Value, json};

use crate::rules::{Example, Rule};

use crate::{Diagnostic, Severity};

/// The diagnostic with its line of source, in colour.
pub fn text(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let path = one_line(&diagnostic.file.to_string_lossy());
    let title = level.primary_title(one_line(&diagnostic.message)).id(diagnostic.rule);
    let group = match &diagnostic.excerpt {
        Some(excerpt) => {
            let mark = AnnotationKind::Primary.span(excerpt.marked.clone());
            title.element(
                Snippet::source(&excerpt.text)
                    .path(path)
                    .line_start(diagnostic.line)
                    .annotation(mark),
            )
        }
        None => {
            title.element(Origin::path(path).line(diagnostic.line).char_column(diagnostic.column))
        }
    };
    let hint =
        diagnostic.hint.iter().map(|hint| Level::HELP.with_name("hint").message(one_line(hint)));
    Renderer::styled().term_width(120).render(&[group.elements(hint)])
}

/// A command that makes GitHub Actions annotate the line.
pub fn github(diagnostic: &Diagnostic) -> String {
    let escape = |text: &str| one_line(text).replace('%', "%25");
    let level =
        if diagnostic.severity == Severity::Note { "notice" } else { diagnostic.severity.as_str() };
    let file = escape(&diagnostic.file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
    let Diagnostic { line, column, rule, .. } = diagnostic;
    format!(
        "::{level} file={file},line={line},col={column},title={rule}::{}",
        escape(&with_hint(diagnostic))
    )
}

fn with_hint(diagnostic: &Diagnostic) -> String {
    diagnostic
        .hint
        .iter()
        .fold(diagnostic.message.clone(), |message, hint| format!("{message}; {hint}"))
}

/// A SARIF 2.1.0 log.
pub fn sarif<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Value {
    let mut rules = BTreeSet::new();
    let result = |it: &Diagnostic| {
        rules.insert(it.rule);
        let path = it.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let uri = format!(
            "{}{}",
            if path.starts_with('/') { "file://" } else { "" },
            files::url_encoded(&path)
        );
        let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": it.line, "startColumn": it.column}});
        json!({"ruleId": it.rule, "level": it.severity, "message": {"text": with_hint(it)}, "locations": [{"physicalLocation": place}]})
    };
    let results: Value = diagnostics.map(result).collect();
    let about = |name: &str| {
        crate::rules::named(name)
            .map(|it| it.about)
            .ok()
            .or(crate::audit::CHECKS.iter().find(|it| it.name == name).map(|it| it.about))
    };
    let rules: Value = rules
        .iter()
        .map(|name| json!({"id": name, "shortDescription": {"text": about(name).unwrap_or(name)}}))
        .collect();
    let driver = json!({"name": "savoir", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

/// A rule's reason and examples, in Markdown.
pub fn explanation(rule: &Rule) -> String {
    let example = |it: &Example| match it {
        Example::Header(lines) => format!("```yaml\n{lines}\n```\n"),
        Example::Body(text) => format!("```markdown\n{text}\n```\n"),
        Example::Lines(count) => format!("A body of {count} lines.\n"),
        Example::File(path, text) => {
            format!("`{path}`:\n```\n{}\n```\n", text.trim_end().replace('\u{feff}', "<BOM>"))
        }
    };
    let [bad, good] =
        [rule.bad, rule.good].map(|parts| parts.iter().map(example).collect::<Vec<_>>().join("\n"));
    format!(
        "## {}\n\nSeverity: {}. {}\n\nFound in:\n\n{bad}\nInstead:\n\n{good}",
        rule.name,
        rule.severity.as_str(),
        rule.about
    )
}
