//! Shows diagnostics to a person, to GitHub Actions, or as SARIF.

mod sarif;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use savoir_skill::text::one_line;

pub use self::sarif::sarif;
use crate::rules::{Example, Rule};
use crate::{Diagnostic, Severity, audit};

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
    let id =
        diagnostic.id.iter().map(|id| Level::NOTE.with_name("id").message(&id[..audit::SHORT_ID]));
    Renderer::styled().term_width(120).render(&[group.elements(hint).elements(id)])
}

/// A command that makes GitHub Actions annotate the line.
pub fn github(diagnostic: &Diagnostic) -> String {
    let level =
        if diagnostic.severity == Severity::Note { "notice" } else { diagnostic.severity.as_str() };
    // `:` and `,` would end the property.
    let file =
        github_escaped(&diagnostic.file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
    let message = github_escaped(&with_hint(diagnostic));
    let Diagnostic { line, column, rule, .. } = diagnostic;
    format!("::{level} file={file},line={line},col={column},title={rule}::{message}")
}

/// On one line, so that a skill's text cannot start a command of its own.
fn github_escaped(text: &str) -> String {
    one_line(text).replace('%', "%25")
}

fn with_hint(diagnostic: &Diagnostic) -> String {
    match &diagnostic.hint {
        Some(hint) => format!("{}; {hint}", diagnostic.message),
        None => diagnostic.message.clone(),
    }
}

/// A rule's reason and examples, in Markdown.
pub fn explanation(rule: &Rule) -> String {
    if rule.bad.is_empty() {
        return format!("## {}\n\n{}", rule.name, rule.about);
    }
    let [bad, good] =
        [rule.bad, rule.good].map(|parts| parts.iter().map(example).collect::<Vec<_>>().join("\n"));
    format!(
        "## {}\n\nSeverity: {}. {}\n\nFound in:\n\n{bad}\nInstead:\n\n{good}",
        rule.name,
        rule.severity.as_str(),
        rule.about
    )
}

fn example(part: &Example) -> String {
    match part {
        Example::Header(lines) => format!("```yaml\n{lines}\n```\n"),
        Example::Body(text) => format!("```markdown\n{text}\n```\n"),
        Example::Lines(count) => format!("A body of {count} lines.\n"),
        Example::File(path, text) => {
            format!("`{path}`:\n```\n{}\n```\n", text.trim_end().replace('\u{feff}', "<BOM>"))
        }
    }
}
