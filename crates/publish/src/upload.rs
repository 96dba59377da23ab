//! What the services that take uploaded skills refuse. `docs/publishing.md` has the table.

use std::str::FromStr;

use savoir_check::{Diagnostic, Severity};
use savoir_skill::SKILL_FILE;

use crate::Package;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    id: &'static str,
    files: usize,
    bytes: u64,
    file_bytes: u64,
    /// Words that a name may not hold.
    reserved: &'static [&'static str],
    refuses_tags: bool,
}

const MEGABYTE: u64 = 1_000_000;

const ALL: [Destination; 3] = [
    Destination {
        id: "claude-ai",
        files: 200,
        bytes: 30 * MEGABYTE,
        file_bytes: u64::MAX,
        reserved: &["claude"],
        refuses_tags: true,
    },
    Destination {
        id: "claude-api",
        files: usize::MAX,
        bytes: 30 * MEGABYTE,
        file_bytes: u64::MAX,
        reserved: &["claude", "anthropic"],
        refuses_tags: true,
    },
    Destination {
        id: "openai",
        files: 500,
        bytes: 50 * MEGABYTE,
        file_bytes: 25 * MEGABYTE,
        reserved: &[],
        refuses_tags: false,
    },
];

impl FromStr for Destination {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        ALL.into_iter()
            .find(|it| it.id == id)
            .ok_or_else(|| format!("the services are {}", ALL.map(|it| it.id).join(", ")))
    }
}

fn or_all(chosen: &[Destination]) -> &[Destination] {
    if chosen.is_empty() { &ALL } else { chosen }
}

pub(crate) fn refuses_tags(chosen: &[Destination]) -> bool {
    or_all(chosen).iter().any(|it| it.refuses_tags)
}

pub(crate) fn check(package: &Package, chosen: &[Destination]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut refuse =
        |file: &str, rule, fault: &str, hint: &str, refuses: &dyn Fn(&Destination) -> bool| {
            let by: Vec<&str> =
                or_all(chosen).iter().filter(|it| refuses(it)).map(|it| it.id).collect();
            if !by.is_empty() {
                let message = format!("{fault}, which is refused by {}", by.join(", "));
                found.push(Diagnostic::about(
                    package.folder.join(file),
                    rule,
                    Severity::Error,
                    message,
                    hint,
                ));
            }
        };
    let (name, tree) = (&package.name, &package.tree);
    let slim = "remove what the skill does not need, or choose a service with `--for`";
    refuse(
        SKILL_FILE,
        "upload-name",
        &format!("the name is `{name}`"),
        "use ASCII, without `claude` or `anthropic`, or pass `--for openai`",
        &|it| it.reserved.iter().any(|word| name.contains(word) || !name.is_ascii()),
    );
    refuse(
        SKILL_FILE,
        "upload-size",
        &format!("the skill has {} files", tree.0.len()),
        slim,
        &|it| tree.0.len() > it.files,
    );
    refuse(
        SKILL_FILE,
        "upload-size",
        &format!("the skill weighs {} MB", tree.size() / MEGABYTE),
        slim,
        &|it| tree.size() >= it.bytes,
    );
    for (path, file) in &tree.0 {
        let size = file.bytes.len() as u64;
        refuse(
            path,
            "upload-size",
            &format!("this file weighs {} MB", size / MEGABYTE),
            slim,
            &|it| size > it.file_bytes,
        );
        let is_second = path != SKILL_FILE
            && path.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(SKILL_FILE));
        refuse(path, "upload-layout", "this is a second SKILL.md", "rename it", &|_| is_second);
    }
    // Users report these refusals, and no service documents them.
    for path in tree.0.keys() {
        let warn = |message: &str, hint| {
            Diagnostic::about(
                package.folder.join(path),
                "upload-layout",
                Severity::Warning,
                message.into(),
                hint,
            )
        };
        let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
        found.extend((!is_plain).then(|| {
            warn(
                "claude.ai may refuse this path's characters",
                "use only A-Z, a-z, 0-9, `.`, `_` and `-`",
            )
        }));
        let is_zip = [".zip", ".skill"].iter().any(|it| path.to_ascii_lowercase().ends_with(it));
        found.extend(is_zip.then(|| warn("claude.ai may refuse a zip inside a zip", "unpack it")));
    }
    found
}
