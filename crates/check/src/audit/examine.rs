//! Runs the checks on one file.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use savoir_skill::files;
use savoir_system::fs;

use super::checks::{self, Check};
use super::conduct::{self, Step};
use super::identity::{Lines, id};
use super::{Capability, Kind, Role, Text, capabilities, hidden, quote, secrets};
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
const UTF_16_BOMS: [&[u8]; 2] = [&[0xff, 0xfe], &[0xfe, 0xff]];

/// One file of a skill.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) skill: &'a str,
    pub(super) folder: &'a Path,
    pub(super) path: &'a str,
}

/// A finding, before it is placed.
struct Found {
    check: Check,
    finding: Finding,
    /// The earlier step that it follows from.
    origin: Option<Range<usize>>,
}

pub(super) fn examine(place: Place, bytes: &[u8]) -> (Vec<Diagnostic>, Vec<Capability>) {
    let path = place.path;
    let role = role_of(path, bytes);
    // A stray byte must not exempt a script or a page.
    let may_be_binary = role != Role::Script && !is_markdown(path);
    if may_be_binary && bytes.contains(&0) && !UTF_16_BOMS.iter().any(|bom| bytes.starts_with(bom))
    {
        return examine_binary(place, bytes);
    }
    let text = fs::decode(bytes).text;
    let may_have_comment = is_markdown(path) && (text.contains("<!--") || text.contains("]: "));
    let page = may_have_comment.then(|| Markdown::parse(&text, 0));
    let file = Text { path, text: &text, role, page };
    let conduct = conduct::of(&file);
    let mut found: Vec<Found> = conduct.risks.into_iter().map(|it| of_step(&text, it)).collect();
    for (check, findings) in [
        (checks::HIDDEN_UNICODE, hidden::invisible_characters(&file)),
        (checks::HIDDEN_COMMENT, hidden::instructing_comments(&file)),
        (checks::ENCODED, hidden::encoded_texts(&file)),
        (checks::SECRET, secrets::embedded_secrets(&file)),
    ] {
        found.extend(findings.into_iter().map(|finding| Found { check, finding, origin: None }));
    }
    (diagnostics(place, &text, found), capabilities::find(&file, conduct.hosts))
}

fn of_step(text: &str, step: Step) -> Found {
    let origin = step.origin.filter(|it| it.end <= step.span.start || it.start >= step.span.end);
    let mut message = format!("{}: {}", step.what, quote(&text[step.span.clone()]));
    if let Some(origin) = origin.clone() {
        message += &format!(" (after: {})", quote(&text[origin]));
    }
    let finding = Finding::at(step.span, message).severity(step.severity);
    Found { check: step.check, finding, origin }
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

fn examine_binary(place: Place, bytes: &[u8]) -> (Vec<Diagnostic>, Vec<Capability>) {
    let path = place.path;
    // The content decides first, since a program may be named like a picture.
    if PROGRAM_STARTS.iter().any(|start| bytes.starts_with(start)) {
        let warning = place.warn(checks::COMPILED, "a compiled program cannot be reviewed", bytes);
        (vec![warning], vec![Capability::of_file(Kind::Binary, path)])
    } else if ends_with_any(path, MEDIA) {
        (Vec::new(), Vec::new())
    } else {
        (Vec::new(), vec![Capability::of_file(Kind::Binary, path)])
    }
}

impl Place<'_> {
    /// A warning about the whole file, whose content is `bytes`.
    pub(super) fn warn(self, check: Check, message: &str, bytes: &[u8]) -> Diagnostic {
        let file = self.folder.join(self.path);
        let warning =
            Diagnostic::about(file, check.name, Severity::Warning, message.into(), check.hint);
        self.identify(warning, bytes)
    }

    fn identify(self, diagnostic: Diagnostic, content: &[u8]) -> Diagnostic {
        Diagnostic { id: Some(id(self.skill, self.path, &diagnostic, content)), ..diagnostic }
    }
}

fn diagnostics(place: Place, text: &str, mut found: Vec<Found>) -> Vec<Diagnostic> {
    if found.is_empty() {
        return Vec::new();
    }
    // Gravest first, so that many warnings cannot push a high risk past the limit.
    found.sort_by_key(|it| (it.check.name, Reverse(it.finding.severity)));
    let lines = Lines::of(text);
    let touched = |span: &Option<_>| span.as_ref().map_or(0..0, |span| lines.touched_by(span));
    let mut diagnostics = Vec::new();
    let mut found = found.into_iter().peekable();
    while let Some(check) = found.peek().map(|first| first.check) {
        let (mut seen, mut kept) = (BTreeSet::new(), Vec::new());
        while let Some(it) = found.next_if(|it| it.check.name == check.name) {
            let (own, origin) = (touched(&it.finding.span), touched(&it.origin));
            if seen.insert((own.start, own.end, origin.start)) {
                kept.push((it.finding, own.chain(origin)));
            }
        }
        // Or else accepting those that are shown would accept whatever comes after them.
        let is_cut = kept.len() > MOST_FINDINGS;
        for (finding, indexes) in kept.into_iter().take(MOST_FINDINGS) {
            let is_whole = is_cut || finding.span.is_none();
            let content = if is_whole { lines.whole() } else { lines.with_assignments(indexes) };
            diagnostics
                .push(place.identify(placed(place, text, check, finding), content.as_bytes()));
        }
    }
    diagnostics.sort_by_key(|it| (it.line, it.column));
    diagnostics
}

fn placed(place: Place, text: &str, check: Check, finding: Finding) -> Diagnostic {
    let severity = finding.severity.unwrap_or(Severity::Warning);
    let path = place.folder.join(place.path);
    let mut diagnostic = finding.hint(check.hint).place(path, Some(text), check.name, severity);
    // A report may end up in a public log, so it never shows a line that holds a secret.
    diagnostic.excerpt.take_if(|excerpt| {
        check.name == checks::SECRET.name || secrets::redact(&excerpt.text) != excerpt.text
    });
    diagnostic
}
