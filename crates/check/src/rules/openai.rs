//! Codex's `agents/openai.yaml`.

use std::ops::Range;

use savoir_skill::openai::{self, OpenAiYaml, Policy};
use savoir_skill::text::lines;
use savoir_skill::yaml::{Node, Value};
use savoir_skill::{Fault, QuirkKind, files};

use super::Example::File;
use super::Rule;
use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Severity, pattern};

pub(super) const MANUAL: &str = "policy:\n  allow_implicit_invocation: false\n";

pub(super) fn policy(skill: &Subject) -> Option<Result<OpenAiYaml, Fault>> {
    skill.listing().files.iter().find(|it| it.path == openai::FILE)?;
    Some(OpenAiYaml::parse(&skill.bytes_of(openai::FILE)?))
}

pub(super) const OPENAI_YAML: Rule = Rule {
    name: "openai-yaml",
    severity: Severity::Warning,
    about: "`agents/openai.yaml` is faulty. Codex drops a bad value alone; for broken YAML or a \
            wrong type it drops the whole file, and a manual skill then fires by itself.",
    bad: &[File(openai::FILE, "policy:\n  allow_implicit_invocation: \"false\"\n")],
    good: &[File(openai::FILE, MANUAL)],
    check: faults,
};

fn faults(skill: &Subject) -> Vec<Finding> {
    let findings = match policy(skill) {
        None => return misnamed_file(skill).into_iter().collect(),
        Some(Err(fault)) => vec![unreadable(skill, fault)],
        Some(Ok(file)) => {
            let mut findings = fatal_faults(&file);
            if findings.is_empty() {
                findings.extend(misplaced_policy(&file));
            }
            findings.extend(dropped_values(skill, &file));
            findings
        }
    };
    findings.into_iter().map(|finding| finding.in_file(openai::FILE)).collect()
}

fn misnamed_file(skill: &Subject) -> Option<Finding> {
    let file = skill.listing().files.iter().find(|file| file.path == "agents/openai.yml")?;
    Some(Finding::about(&file.path, "Codex does not read `.yml`").hint("rename it `openai.yaml`"))
}

fn unreadable(skill: &Subject, fault: Fault) -> Finding {
    let line = fault.position.and_then(|at| lines(skill.text_of(openai::FILE)?).nth(at.line - 1));
    let start = line.map_or(0, |(start, _)| start);
    Finding::at(start..start, fault.message).hint(fault.hint).severity(Severity::Error)
}

fn fatal(span: &Range<usize>, cause: &str) -> Finding {
    let message = format!("Codex drops the whole file: {cause}");
    Finding::at(span.clone(), message).severity(Severity::Error)
}

fn fatal_faults(file: &OpenAiYaml) -> Vec<Finding> {
    let mut findings = Vec::new();
    for quirk in file.quirks.iter().filter(|it| !matches!(it.kind, QuirkKind::Bom("UTF-8"))) {
        let hint = "indent with spaces, and quote values that hold punctuation";
        findings.push(fatal(&quirk.span, "this is not valid YAML").hint(hint));
    }
    // An empty span is a key with no value, which is no fault.
    for key in ["interface", "policy", "dependencies"] {
        if let Some(node) = file.root.get(key)
            && !node.span.is_empty()
            && !matches!(node.value, Value::Map(_))
        {
            let hint = "write indented `key: value` lines under it";
            findings.push(fatal(&node.span, &format!("`{key}` is not a map")).hint(hint));
        }
    }
    if let Some(node) = file.implicit_policy()
        && !node.span.is_empty()
        && !node.non_text().is_some_and(|value| value.is_boolean())
    {
        let finding = fatal(&node.span, "this is a text, not a switch")
            .hint("write `true` or `false`, without quotes");
        findings.push(match node.switch() {
            Some(meant) => finding.replace_with(meant.to_string()),
            None => finding,
        });
    }
    findings
}

/// A policy under another key than the one that Codex reads, or in another place.
fn misplaced_policy(file: &OpenAiYaml) -> Option<Finding> {
    if let Some((key, _)) = file.root.entry("allow_implicit_invocation") {
        let finding = Finding::at(key.span.clone(), "this has no effect here");
        return Some(finding.hint("put it under `policy:`"));
    }
    let fault = Policy::parse(file.text.as_bytes()).fault?;
    let (start, line) = lines(&file.text).find(|(_, line)| openai::seems_manual(line))?;
    let message = "Codex cannot read this policy, and starts the skill by itself";
    Some(Finding::at(start..start + line.trim_end().len(), message).hint(fault.hint))
}

fn dropped_values(skill: &Subject, file: &OpenAiYaml) -> Vec<Finding> {
    let interface = file.root.get("interface").map_or(&[][..], Node::entries);
    let mut findings: Vec<Finding> =
        interface.iter().filter_map(|(key, value)| unusable_value(skill, key, value)).collect();
    for tool in file.tools() {
        if tool.get("type").is_none() || tool.get("value").is_none() {
            let finding = Finding::at(tool.span.clone(), "Codex drops this tool");
            findings.push(finding.hint("give it both `type` and `value`"));
        }
    }
    findings
}

fn unusable_value(skill: &Subject, key: &Node, value: &Node) -> Option<Finding> {
    let (name, text) = (key.text()?, value.text()?);
    let wanted = match name {
        "display_name" if text.chars().count() > 64 => "at most 64 characters",
        "short_description" | "default_prompt" if text.chars().count() > 1024 => {
            "at most 1,024 characters"
        }
        "icon_small" | "icon_large" if !is_asset(skill, text) => "a file under `assets/`",
        "brand_color" if !pattern!("^#[0-9A-Fa-f]{6}$").is_match(text) => "\"#RRGGBB\", in quotes",
        _ => return None,
    };
    let finding = Finding::at(key.span.clone(), format!("Codex cannot use this `{name}`"));
    Some(finding.hint(format!("it must be {wanted}")))
}

fn is_asset(skill: &Subject, path: &str) -> bool {
    let path = path.trim_start_matches("./");
    path.starts_with("assets/")
        && files::stays_below(path.as_ref())
        && skill.folder.join(path).is_file()
}
