//! The comments that silence a rule.
//!
//! `savoir: ignore RULE` covers its own line and the next. `savoir: ignore-skill RULE`, in
//! `SKILL.md`, covers every file.

use std::collections::BTreeMap;
use std::ops::Range;

use savoir_skill::text::lines;

use crate::finding::Finding;
use crate::pattern;
use crate::subject::Subject;

pub(super) fn drop_silenced(skill: &Subject, rule: &str, findings: &mut Vec<Finding>) {
    let is_silenced_everywhere = pattern!(r"savoir: ignore-skill ([a-z, -]+)")
        .captures_iter(&skill.document.text)
        .any(|comment| lists(&comment[1], rule));
    if is_silenced_everywhere {
        return findings.clear();
    }
    let mut spans_by_file = BTreeMap::new();
    findings.retain(|finding| {
        let spans = spans_by_file.entry(finding.file.clone()).or_insert_with(|| {
            silenced_spans(skill.text_of(&finding.file).unwrap_or_default(), rule)
        });
        let start = finding.span.as_ref().map_or(0, |span| span.start);
        !spans.iter().any(|span| span.contains(&start))
    });
}

fn lists(rules: &str, rule: &str) -> bool {
    rules.split([' ', ',']).any(|name| name == rule)
}

fn silenced_spans(text: &str, rule: &str) -> Vec<Range<usize>> {
    pattern!(r"savoir: ignore ([a-z, -]+)")
        .captures_iter(text)
        .filter(|comment| lists(&comment[1], rule))
        .map(|comment| covered_lines(text, comment.get_match().start()))
        .collect()
}

fn covered_lines(text: &str, comment: usize) -> Range<usize> {
    let start = text[..comment].rfind('\n').map_or(0, |at| at + 1);
    let mut lines = lines(&text[start..]).map(|(_, line)| line);
    let [own, next, third] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    let block_value = if opens_block_value(next) { third } else { "" };
    start..start + own.len() + next.len() + block_value.len()
}

/// The value of `description: >` starts one line further.
fn opens_block_value(line: &str) -> bool {
    line.trim_end().trim_end_matches('-').ends_with(['>', '|']) && line.contains(": ")
}
