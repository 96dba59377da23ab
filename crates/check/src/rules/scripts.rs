//! Whether the skill's scripts start.

use std::path::Path;

use savoir_skill::files;
use savoir_system::platform;

use super::Example::{Body, File};
use super::Rule;
use crate::finding::{Finding, Fix};
use crate::subject::Subject;
use crate::{Severity, pattern};

pub(super) const UNRUNNABLE: Rule = Rule {
    name: "unrunnable-script",
    severity: Severity::Warning,
    about: "A script would not start. Its `#!` line ends with a carriage return, or the \
            instructions run it by its path alone and it lacks a `#!` line or the executable bit.",
    bad: &[Body("Run `./scripts/total.sh 3`."), File("scripts/total.sh", "echo total\n")],
    good: &[Body("Run `bash scripts/total.sh 3`."), File("scripts/total.sh", "echo total\n")],
    check: |skill| skill.listing().files.iter().filter_map(|file| fault(skill, file)).collect(),
};

fn fault(skill: &Subject, file: &files::SkillFile) -> Option<Finding> {
    let path = file.path.as_str();
    let text = skill.texts().get(path).filter(|it| !it.is_empty())?;
    let first = text.split_inclusive('\n').next()?;
    let has_shebang = first.starts_with("#!");
    let is_script =
        has_shebang || files::interpreter(Path::new(path)).is_some() || !path.contains('.');
    let first_line = 0..first.trim_end().len();
    // An interpreter that is named reads CRLF well enough; a shell does not.
    if has_shebang && first.ends_with("\r\n") && (file.executable || first.contains("sh")) {
        let message = format!("`{path}` has Windows line ends, so it does not start");
        let fix = Fix::Replace(0..text.len(), text.replace("\r\n", "\n"));
        let finding = Finding::at(first_line, message).in_file(path);
        return Some(finding.hint("save it with LF line ends").fix(fix));
    }
    if !is_script || path.ends_with(".ps1") || !is_run_directly(skill, path) {
        return None;
    }
    let lacks = if !has_shebang {
        "has no `#!` line"
    } else if platform::HAS_MODES && !file.executable {
        "is not executable"
    } else {
        return None;
    };
    let message = format!("`{path}` is run by its path, but {lacks}");
    let hint = "give it a `#!` line and `chmod +x` it, or name its interpreter in the instructions";
    Some(Finding::at(first_line, message).in_file(path).hint(hint))
}

/// `./scripts/a.sh`, or `scripts/a.sh ARGUMENT`, at the start of some code.
fn is_run_directly(skill: &Subject, path: &str) -> bool {
    let code = skill
        .page(savoir_skill::SKILL_FILE)
        .code
        .iter()
        .flat_map(|span| skill.document.text[span.clone()].lines());
    code.map(|line| line.trim().trim_matches('`').trim_start_matches("$ ")).any(|line| {
        line.strip_prefix("./").is_some_and(|it| it.split(' ').next() == Some(path))
            || line
                .strip_prefix(path)
                .is_some_and(|rest| pattern!(r#"(?-u)^ (?:--?\w|[\w"<$./])"#).is_match(rest))
    })
}
