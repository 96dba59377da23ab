//! Runs the checks on one file.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use savoir_skill::files;
use savoir_skill::text::one_line;
use savoir_system::fs;

use super::{CHECKS, Capability, Check, Kind, Role, Text, capabilities, patterns, secrets};
use crate::finding::Finding;
use crate::markdown::{Markdown, is_markdown};
use crate::{Diagnostic, Severity};

/// Distinct findings that are kept of one check in one file, gravest first.
const MOST_FINDINGS: usize = 50;

const OTHER_SCRIPTS: &[&str] = &[".bat", ".cmd", ".zsh", "makefile"];
const DATA: &[&str] = &[".xsd", ".svg"];
const MEDIA: &[&str] =
    &[".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".ttf", ".otf", ".woff", ".woff2"];
/// How ELF, Windows, Mach-O, Java or universal Mach-O, and WebAssembly programs start.
const PROGRAM_STARTS: [&[u8]; 5] =
    [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm"];
const UTF_16_BOM: &[u8] = &[0xff, 0xfe];

pub(super) fn examine(
    folder: &Path,
    path: &str,
    bytes: &[u8],
) -> (Vec<Diagnostic>, Vec<Capability>) {
    let role = role_of(path, bytes);
    // A stray byte must not exempt a script or a page.
    let may_be_binary = role != Role::Script && !is_markdown(path);
    if may_be_binary && bytes.contains(&0) && !bytes.starts_with(UTF_16_BOM) {
        return examine_binary(folder, path, bytes);
    }
    let text = fs::decode(bytes).text;
    let may_have_comment = is_markdown(path) && (text.contains("<!--") || text.contains("]: "));
    let page = may_have_comment.then(|| Markdown::parse(&text, 0));
    let file = Text { path, text: &text, role, page };
    let diagnostics = CHECKS.iter().flat_map(|check| apply(check, folder, &file)).collect();
    (diagnostics, capabilities::find(&file))
}

fn ends_with_any(path: &str, endings: &[&str]) -> bool {
    let path = path.to_ascii_lowercase();
    endings.iter().any(|ending| path.ends_with(ending))
}

fn role_of(path: &str, bytes: &[u8]) -> Role {
    if files::is_script(path, bytes) || ends_with_any(path, OTHER_SCRIPTS) {
        Role::Script
    } else if ends_with_any(path, DATA) {
        Role::Data
    } else {
        Role::Page
    }
}

fn examine_binary(folder: &Path, path: &str, bytes: &[u8]) -> (Vec<Diagnostic>, Vec<Capability>) {
    // The content decides first, since a program may be named like a picture.
    if PROGRAM_STARTS.iter().any(|start| bytes.starts_with(start)) {
        let warning = Diagnostic::about(
            folder.join(path),
            "compiled-program",
            Severity::Warning,
            "a compiled program cannot be reviewed".into(),
            "ask for its source",
        );
        (vec![warning], vec![Capability::of_file(Kind::Binary, path)])
    } else if ends_with_any(path, MEDIA) {
        (Vec::new(), Vec::new())
    } else {
        (Vec::new(), vec![Capability::of_file(Kind::Binary, path)])
    }
}

fn apply(check: &Check, folder: &Path, file: &Text) -> Vec<Diagnostic> {
    let mut findings = (check.find)(file);
    // Gravest first, so that many warnings cannot push a high risk past the limit.
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut seen = BTreeSet::new();
    let mut diagnostics = Vec::new();
    for finding in findings {
        if diagnostics.len() == MOST_FINDINGS {
            break;
        }
        let evidence = evidence(file.text, &finding);
        if !seen.insert(evidence.clone()) {
            continue;
        }
        let severity = finding.severity.unwrap_or(Severity::Warning);
        let path = folder.join(file.path);
        let mut diagnostic =
            finding.hint(check.hint).place(path, Some(file.text), check.name, severity);
        // A report may end up in a public log, so it never shows a line that holds a secret.
        diagnostic.excerpt.take_if(|excerpt| {
            check.name == secrets::SECRET.name || secrets::redact(&excerpt.text) != excerpt.text
        });
        diagnostics.push(Diagnostic { evidence, ..diagnostic });
    }
    diagnostics
}

/// A finding with the rest of its line: the address of remote instructions is beside the match.
fn evidence(text: &str, finding: &Finding) -> String {
    let Some(span) = &finding.span else { return String::new() };
    let (before, after) = patterns::around(text, span.clone());
    one_line(&text[span.start - before.len()..span.end + after.len()])
}
