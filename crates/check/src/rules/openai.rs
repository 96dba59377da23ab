//! Codex's `agents/openai.yaml`.

use savoir_skill::openai::{self, OpenAiYaml};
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
    about: "`agents/openai.yaml` is faulty. Codex drops a bad value alone; for broken YAML or a wrong type it drops the whole file, and a manual skill then fires by itself.",
    bad: &[File(openai::FILE, "policy:\n  allow_implicit_invocation: \"false\"\n")],
    good: &[File(openai::FILE, MANUAL)],
    check: |skill| {
        let findings = match policy(skill) {
            None if skill.listing().files.iter().any(|it| it.path == "agents/openai.yml") => {
                return vec![
                    Finding::about("agents/openai.yml", "Codex does not read `.yml`")
                        .hint("rename it `openai.yaml`"),
                ];
            }
            None => Vec::new(),
            Some(Err(fault)) => {
                let line = fault
                    .position
                    .and_then(|at| lines(skill.text_of(openai::FILE)?).nth(at.line - 1));
                vec![
                    Finding::at(line.map_or(0..0, |(at, _)| at..at), fault.message)
                        .hint(fault.hint)
                        .severity(Severity::Error),
                ]
            }
            Some(Ok(file)) => fatal_faults(&file)
                .into_iter()
                .map(|it| it.severity(Severity::Error))
                .chain(dropped_values(skill, &file))
                .collect(),
        };
        findings.into_iter().map(|it| it.in_file(openai::FILE)).collect()
    },
};

fn fatal_faults(file: &OpenAiYaml) -> Vec<Finding> {
    let fatal = |span: &std::ops::Range<usize>, cause: &str| {
        Finding::at(span.clone(), format!("Codex drops the whole file: {cause}"))
    };
    let quirks = file.quirks.iter().filter(|it| !matches!(it.kind, QuirkKind::Bom("UTF-8")));
    let mut findings: Vec<Finding> = quirks
        .map(|it| {
            fatal(&it.span, "this is not valid YAML")
                .hint("indent with spaces, and quote values that hold punctuation")
        })
        .collect();
    for key in ["interface", "policy", "dependencies"] {
        let wrong = file
            .root
            .get(key)
            .filter(|it| !matches!(it.value, Value::Map(_)) && !it.span.is_empty());
        findings.extend(wrong.map(|it| {
            fatal(&it.span, &format!("`{key}` is not a map"))
                .hint("write indented `key: value` lines under it")
        }));
    }
    if let Some(node) = file
        .implicit_policy()
        .filter(|it| !it.span.is_empty() && !it.non_text().is_some_and(|it| it.is_boolean()))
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

fn dropped_values(skill: &Subject, file: &OpenAiYaml) -> Vec<Finding> {
    let fault = |(key, value): &(Node, Node)| {
        let (name, text) = (key.text()?, value.text()?);
        let is_icon = |path: &str| {
            path.starts_with("assets/")
                && files::stays_below(path.as_ref())
                && skill.folder.join(path).is_file()
        };
        let wanted = match name {
            "display_name" if text.chars().count() > 64 => "at most 64 characters",
            "short_description" | "default_prompt" if text.chars().count() > 1024 => {
                "at most 1,024 characters"
            }
            "icon_small" | "icon_large" if !is_icon(text.trim_start_matches("./")) => {
                "a file under `assets/`"
            }
            "brand_color" if !pattern!("^#[0-9A-Fa-f]{6}$").is_match(text) => {
                "\"#RRGGBB\", in quotes"
            }
            _ => return None,
        };
        Some(
            Finding::at(key.span.clone(), format!("Codex cannot use this `{name}`"))
                .hint(format!("it must be {wanted}")),
        )
    };
    let interface =
        file.root.get("interface").map_or(&[][..], Node::entries).iter().filter_map(fault);
    let incomplete = file
        .tools()
        .iter()
        .filter(|tool| tool.get("type").is_none() || tool.get("value").is_none());
    let tools = incomplete.map(|it| {
        Finding::at(it.span.clone(), "Codex drops this tool")
            .hint("give it both `type` and `value`")
    });
    let misplaced = file.root.entry("allow_implicit_invocation").map(|(key, _)| {
        Finding::at(key.span.clone(), "this has no effect here").hint("put it under `policy:`")
    });
    interface.chain(tools).chain(misplaced).collect()
}
