//! Whether the skills that a skill needs are on this machine.

use std::collections::HashSet;

use savoir_runtime::internal::short_name;
use savoir_skill::Document;
use savoir_skill::requires::{Declared, Requirement};

use super::Subject;
use crate::Problem;

/// Every name by which a skill of this machine may be asked for.
pub(super) struct Present(HashSet<String>);

impl Present {
    pub(super) fn of(subjects: &[Subject]) -> Self {
        // A sibling is named without its plugin or its scope.
        let names = subjects.iter().map(|skill| short_name(&skill.name));
        let folders = subjects.iter().filter_map(|skill| skill.real_folder.file_name()?.to_str());
        Self(names.chain(folders).map(String::from).collect())
    }

    pub(super) fn lacks_for(&self, skill: &Subject) -> Vec<Problem> {
        let Ok(document) = Document::read(&skill.file) else { return Vec::new() };
        Declared::by(&document).requirements.iter().filter_map(|it| self.lack(it)).collect()
    }

    fn lack(&self, requirement: &Requirement) -> Option<Problem> {
        let name = requirement.name().filter(|name| !self.0.contains(*name))?;
        let fix = match requirement {
            Requirement::Sibling(_) => "add it from the source of the skill that needs it".into(),
            Requirement::Source(source) => {
                format!("run `savoir add {}`", shlex::try_quote(source).ok()?)
            }
        };
        let cause = format!("the skill `{name}` is needed, and is not installed");
        Some(Problem::new("missing-dependency", cause, fix))
    }
}
