//! Gives a finding an id, which changes with the content at fault and not with its place.
//!
//! That content is the finding's lines, those of the step that it follows from, and those that set
//! the variables they use: with another `URL=`, `curl $URL | sh` is another finding.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use savoir_skill::text::lines;

use crate::{Diagnostic, pattern};

/// With more variables than this behind a finding, the whole file is its content.
const MOST_VARIABLES: usize = 64;
/// 128 bits, so that nobody can write a harmless line and a harmful one with the same id.
const ID_DIGITS: usize = 32;

/// `file` is relative to the skill, so that the id is the same wherever the skill is.
pub(super) fn id(skill: &str, file: &str, diagnostic: &Diagnostic, content: &[u8]) -> String {
    let mut hash = blake3::Hasher::new();
    for part in [skill, file, diagnostic.rule, diagnostic.severity.as_str()] {
        hash.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hash.update(content).finalize().to_hex()[..ID_DIGITS].into()
}

/// The lines of one file.
pub(super) struct Lines<'a> {
    lines: Vec<(usize, &'a str)>,
    /// The lines that set each variable.
    assignments: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Lines<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { lines: lines(text).collect(), assignments: OnceCell::new() }
    }

    /// The indexes of the lines that a span touches.
    pub(super) fn touched_by(&self, span: &Range<usize>) -> Range<usize> {
        let first = self.lines.partition_point(|(start, _)| *start <= span.start);
        first.saturating_sub(1)..self.lines.partition_point(|(start, _)| *start < span.end)
    }

    pub(super) fn whole(&self) -> String {
        self.joined(0..self.lines.len())
    }

    /// These lines, and those that set their variables.
    pub(super) fn with_assignments(&self, indexes: impl Iterator<Item = usize>) -> String {
        let assignments = self.assignments.get_or_init(|| self.find_assignments());
        let mut indexes: Vec<usize> = indexes.collect();
        let mut followed = Vec::new();
        let mut next = 0;
        while let Some(&index) = indexes.get(next) {
            next += 1;
            for name in self.lines[index].1.split(|c: char| !c.is_alphanumeric() && c != '_') {
                if let Some(setters) = assignments.get(name).filter(|_| !followed.contains(&name)) {
                    followed.push(name);
                    indexes.extend(setters);
                }
                if followed.len() > MOST_VARIABLES {
                    return self.whole();
                }
            }
        }
        self.joined(indexes.into_iter())
    }

    fn find_assignments(&self) -> HashMap<&'a str, Vec<usize>> {
        let assignment = pattern!(r"(?-u)(\w+)(?: *: *\w+)? *[:+]?=");
        let mut assignments: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, (_, line)) in self.lines.iter().enumerate() {
            for name in assignment.captures_iter(line).filter_map(|captures| captures.get(1)) {
                let setters = assignments.entry(name.as_str()).or_default();
                if setters.last() != Some(&index) {
                    setters.push(index);
                }
            }
        }
        assignments
    }

    /// Line ends and indentation do not count.
    fn joined(&self, indexes: impl Iterator<Item = usize>) -> String {
        indexes.flat_map(|index| [self.lines[index].1.trim_ascii(), "\n"]).collect()
    }
}
