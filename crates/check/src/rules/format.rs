//! The file itself: its name, its encoding and its YAML.

use savoir_skill::text::yaml_quoted;
use savoir_skill::{Quirk, QuirkKind, SKILL_FILE};

use super::Example::{File, Header};
use super::Rule;
use crate::Severity;
use crate::finding::{Finding, Fix};
use crate::subject::Subject;

const CLEAN: &str = "---\nname: invoices\ndescription: Drafts invoices.\n---\n";

pub(super) const FILE_NAME: Rule = Rule {
    name: "file-name",
    severity: Severity::Warning,
    about: "The file is not named `SKILL.md` in capitals. No agent reads any other spelling.",
    bad: &[File("skill.md", CLEAN)],
    good: &[File("SKILL.md", CLEAN)],
    check: |skill| {
        let finding = Finding::about(SKILL_FILE, "agents read only a file named `SKILL.md`")
            .hint("rename it");
        Vec::from_iter((!skill.file.ends_with(SKILL_FILE)).then_some(finding))
    },
};

pub(super) const ENCODING: Rule = Rule {
    name: "encoding",
    severity: Severity::Error,
    about: "The file is not plain UTF-8. A UTF-8 byte order mark, which some Windows editors add \
            unseen, is only a warning, but Codex drops a skill that has one.",
    bad: &[File("SKILL.md", "\u{feff}---\nname: invoices\ndescription: Drafts invoices.\n---\n")],
    good: &[File("SKILL.md", CLEAN)],
    check: byte_order_marks,
};

fn byte_order_marks(skill: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for quirk in &skill.document.quirks {
        let finding = match quirk.kind {
            QuirkKind::Bom("UTF-8") => {
                let message = "the file starts with a byte order mark, so Codex drops the skill";
                Finding::at(0..0, message).severity(Severity::Warning)
            }
            QuirkKind::Bom(encoding) => Finding::at(0..0, format!("the file is in {encoding}")),
            _ => continue,
        };
        findings.push(finding.hint("save it as UTF-8 without BOM").fix(Fix::SaveAsPlainUtf8));
    }
    findings
}

pub(super) const FRONTMATTER: Rule = Rule {
    name: "frontmatter",
    severity: Severity::Error,
    about: "The file does not start with keys between two `---` lines. With even a blank line or a \
            comment before them, Codex, Gemini CLI and OpenCode drop the skill.",
    bad: &[File("SKILL.md", "\n---\nname: invoices\ndescription: Drafts invoices.\n---\n")],
    good: &[File("SKILL.md", CLEAN)],
    check: text_before_frontmatter,
};

fn text_before_frontmatter(skill: &Subject) -> Vec<Finding> {
    let quirks = &skill.document.quirks;
    let Some(preamble) = quirks.iter().find(|quirk| quirk.kind == QuirkKind::Preamble) else {
        return Vec::new();
    };
    let finding = Finding::at(preamble.span.clone(), "the file must start with `---`");
    if skill.document.text[preamble.span.clone()].contains("<!--") {
        vec![finding.hint("move the comment below the frontmatter")]
    } else {
        vec![finding.hint("remove the blank space before it").replace_with("")]
    }
}

pub(super) const YAML: Rule = Rule {
    name: "yaml",
    severity: Severity::Error,
    about: "The frontmatter is not valid YAML. savoir reads what was meant, but each agent \
            forgives \
            different faults, and drops the skill for the others.",
    bad: &[Header("description: Drafts invoices. Use when: a client is billed.")],
    good: &[Header("description: \"Drafts invoices. Use when: a client is billed.\"")],
    check: |skill| {
        skill.document.quirks.iter().filter_map(|quirk| invalid_yaml(skill, quirk)).collect()
    },
};

fn invalid_yaml(skill: &Subject, quirk: &Quirk) -> Option<Finding> {
    let (text, span) = (&skill.document.text, quirk.span.clone());
    Some(match &quirk.kind {
        QuirkKind::TabIndent => Finding::at(span.clone(), "YAML cannot be indented with tabs")
            .hint("indent with spaces")
            .replace_with(text[span].replace('\t', "  ")),
        QuirkKind::Unquoted { key, cause, meant } => {
            let finding = Finding::at(
                span.clone(),
                format!("the value of `{key}` is not valid YAML: {cause}"),
            )
            .hint("put the value in double quotes, after a space");
            let space = if text[..span.start].ends_with(':') { " " } else { "" };
            // A broken list or map on several lines was not meant as one text.
            match key == "description" || !text[span].contains(['\n', '\r']) {
                true => finding.replace_with(format!("{space}{}", yaml_quoted(meant))),
                false => finding,
            }
        }
        QuirkKind::RepeatedKey(key) => {
            Finding::at(span, format!("the key `{key}` is given twice")).hint("keep one of the two")
        }
        QuirkKind::Bom(_) | QuirkKind::Preamble => return None,
    })
}
