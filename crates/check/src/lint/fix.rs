//! Applies the fixes of findings to a skill's files, in memory.

use std::collections::BTreeMap;

use savoir_skill::{Document, SKILL_FILE};
use savoir_system::fs;

use super::Fixed;
use crate::finding::{Finding, Fix};
use crate::subject::Subject;

/// Each file that the fixes change, by its path in the skill.
pub(super) fn fixed_files<'a>(
    skill: &Subject,
    findings: impl Iterator<Item = &'a Finding>,
) -> Vec<(String, Fixed)> {
    let mut by_file: BTreeMap<&str, Vec<&Fix>> = BTreeMap::new();
    for finding in findings {
        if let Some(fix) = &finding.fix {
            by_file.entry(&finding.file).or_default().push(fix);
        }
    }
    by_file
        .into_iter()
        .filter_map(|(file, fixes)| Some((file.into(), fixed_file(skill, file, &fixes)?)))
        .collect()
}

fn fixed_file(skill: &Subject, file: &str, fixes: &[&Fix]) -> Option<Fixed> {
    let before = skill.bytes_of(file)?;
    let after = apply(&before, fixes)?.into_bytes();
    // A fix must never turn a skill that loads into one that does not.
    let still_loads = file != SKILL_FILE || Document::parse(&after).is_ok();
    (after != before && still_loads).then(|| Fixed { path: skill.path_of(file), before, after })
}

fn apply(bytes: &[u8], fixes: &[&Fix]) -> Option<String> {
    let fs::Decoded { text, bom, .. } = fs::decode(bytes);
    let mut keeps_bom = bom.is_some();
    let mut replacements = Vec::new();
    for fix in fixes {
        match fix {
            Fix::Replace(span, new) => replacements.push((span, new.as_str())),
            Fix::SaveAsPlainUtf8 => keeps_bom = false,
        }
    }
    replacements.sort_by_key(|(span, _)| span.start);

    let mut fixed = String::from(if keeps_bom { "\u{feff}" } else { "" });
    let mut copied_up_to = 0;
    for (span, new) in replacements {
        // One that overlaps the last has no text before it, and waits for the next pass.
        if let Some(kept) = text.get(copied_up_to..span.start) {
            fixed.extend([kept, new]);
            copied_up_to = span.end;
        }
    }
    Some(fixed + text.get(copied_up_to..)?)
}
