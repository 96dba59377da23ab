//! Shows a diagnostic to a person.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use savoir_skill::text::one_line;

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
