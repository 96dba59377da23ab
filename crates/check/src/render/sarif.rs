//! SARIF 2.1.0, with what GitHub's code scanning asks for.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use savoir_skill::files;
use savoir_system::{git, path};
use serde_json::{Value, json};

use super::with_hint;
use crate::{Diagnostic, Severity, audit, rules};

pub fn sarif<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Value {
    let working_folder = path::real(Path::new("."));
    let mut gravest: BTreeMap<&str, Severity> = BTreeMap::new();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let mut results = Vec::new();
    let mut is_audit = false;
    for diagnostic in diagnostics {
        // A lint rule and an audit check may share a name. Only an audit's findings have an id.
        is_audit |= diagnostic.id.is_some();
        let severity = gravest.entry(diagnostic.rule).or_insert(diagnostic.severity);
        *severity = diagnostic.severity.max(*severity);
        let artifact = artifact(&diagnostic.file, &working_folder);
        let hash = fingerprint(diagnostic, &artifact);
        let repeat = repeats.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
        let region = json!({"startLine": diagnostic.line, "startColumn": diagnostic.column});
        results.push(json!({
            "ruleId": diagnostic.rule,
            "level": diagnostic.severity,
            "message": {"text": literal(&with_hint(diagnostic))},
            "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
            "partialFingerprints": {"savoir/v1": format!("{hash}:{repeat}")},
        }));
    }
    let rules = gravest.into_iter().map(|(name, gravest)| rule(name, gravest, is_audit));
    let driver = json!({
        "name": "savoir",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.collect::<Value>(),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

/// In a message, `{0}` is a placeholder and `[a](b)` is a link.
fn literal(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    text.replace('{', "{{").replace('}', "}}")
}

/// GitHub reads a relative address from the root of the repository.
fn artifact(file: &Path, working_folder: &Path) -> Value {
    // The file itself may be a link, which is what the repository holds.
    let absolute = working_folder.join(file);
    let real = match absolute.parent().zip(absolute.file_name()) {
        Some((folder, name)) => path::real(folder).join(name),
        None => absolute,
    };
    let mut roots = git::root(working_folder).into_iter().chain(real.parent().and_then(git::root));
    if let Some(inner) = roots.find_map(|root| real.strip_prefix(root).ok()) {
        return json!({"uri": files::url_encoded(&files::slashed(inner)), "uriBaseId": "%SRCROOT%"});
    }
    let relative = || files::url_encoded(&files::slashed(file));
    json!({"uri": url::Url::from_file_path(file).map_or_else(|()| relative(), String::from)})
}

/// It leaves the line's number out, so that an edit above does not make a finding new.
fn fingerprint(diagnostic: &Diagnostic, artifact: &Value) -> String {
    let line = diagnostic.excerpt.as_ref().map(|excerpt| &excerpt.text);
    let content = diagnostic.id.as_ref().or(line).unwrap_or(&diagnostic.message);
    let identity = format!("{}\n{}\n{content}", diagnostic.rule, artifact["uri"]);
    blake3::hash(identity.as_bytes()).to_hex()[..16].into()
}

fn rule(name: &str, gravest: Severity, is_audit: bool) -> Value {
    let check = audit::check_named(name).filter(|_| is_audit);
    let (about, help) = match (rules::named(name), check) {
        (Ok(rule), None) => (rule.about, format!("`savoir lint --explain {name}` gives examples.")),
        (_, Some(check)) => (check.about, format!("To review it: {}.", check.hint)),
        (Err(_), None) => (name, "The finding's message says what to do.".into()),
    };
    let first_sentence = about.split_inclusive(". ").next().unwrap_or(about).trim();
    let mut rule = json!({
        "id": name,
        "shortDescription": {"text": literal(first_sentence)},
        "fullDescription": {"text": literal(about)},
        "help": {"text": literal(&help)},
    });
    if check.is_some() {
        // GitHub grades a rule and not a result: from 7.0 it is high, and from 4.0 medium.
        let score = if gravest == Severity::Error { "8.0" } else { "5.0" };
        rule["properties"] = json!({"tags": ["security"], "security-severity": score});
    }
    rule
}
