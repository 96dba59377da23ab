//! A skill's audit as its page shows it: each item leads to its line.

use std::collections::{BTreeSet, HashSet};

use savoir_check::audit::{Audit, Capability, Kind};
use savoir_skill::files::slashed;
use savoir_skill::text::one_line;
use serde_json::{Value, json};

use super::links::page_of;
use crate::Words;

/// The files that are shown with line numbers.
pub(super) type Sources<'a> = HashSet<&'a str>;

fn address(file: &str, line: usize, sources: &Sources<'_>) -> String {
    let anchor = if sources.contains(file) { format!("#L{line}") } else { String::new() };
    page_of(file) + &anchor
}

pub(super) fn findings(audit: &Audit, sources: &Sources<'_>, words: &Words) -> Vec<Value> {
    let findings = audit.report.diagnostics.iter().map(|finding| {
        let file = slashed(&finding.file);
        json!({
            "severity": finding.severity,
            "message": words.risk(finding),
            "place": format!("{}:{}", one_line(&file), finding.line),
            "page": address(&file, finding.line, sources),
        })
    });
    findings.collect()
}

/// In groups, each with the key of its title. `linked` are the hosts that its pages link to.
pub(super) fn capabilities(
    audit: &Audit,
    sources: &Sources<'_>,
    linked: &BTreeSet<String>,
) -> Vec<Value> {
    let scripts = audit.capabilities.iter().filter(|it| it.kind == Kind::Script);
    let scripts: HashSet<&str> = scripts.map(|script| script.file.as_str()).collect();
    let mut groups = Vec::new();
    let mut add = |title: Value, mut items: Vec<&Capability>| {
        items.dedup_by_key(|it| &it.detail);
        let item = |it: &Capability| {
            let page = address(&it.file, it.line, sources);
            json!({"text": it.detail, "page": page})
        };
        groups.push((title, Vec::from_iter(items.into_iter().map(item))));
    };
    for same in audit.capabilities.chunk_by(|a, b| a.kind == b.kind) {
        let is_in_a_page = |it: &&Capability| it.kind == Kind::Host && !scripts.contains(&*it.file);
        let (fetched, others) = same.iter().partition(is_in_a_page);
        add(json!(same[0].kind), others);
        add(json!("fetched"), fetched);
    }
    let is_contacted = |host: &String| {
        audit.capabilities.iter().any(|it| it.kind == Kind::Host && it.detail == *host)
    };
    let only_linked = linked.iter().filter(|host| !is_contacted(host));
    groups.push((json!("linked"), only_linked.map(|host| json!({"text": host})).collect()));
    groups.retain(|(_, items)| !items.is_empty());
    groups.into_iter().map(|(title, items)| json!({"title": title, "details": items})).collect()
}
