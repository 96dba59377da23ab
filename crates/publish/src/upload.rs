//! What the services that take uploaded skills refuse. `docs/publishing.md` has the table.

use std::str::FromStr;

use savoir_check::{Diagnostic, Severity};
use savoir_skill::SKILL_FILE;

use crate::Package;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    id: &'static str,
    /// The most files in a skill.
    files: usize,
    /// A skill must weigh less.
    bytes: u64,
    /// The most that one file may weigh.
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

/// What the chosen services would refuse, and then what they might.
pub(crate) fn check(package: &Package, chosen: &[Destination]) -> Vec<Diagnostic> {
    let (name, tree) = (&package.name, &package.tree);
    let mut faults = vec![
        (SKILL_FILE, Fault::Name(name)),
        (SKILL_FILE, Fault::Files(tree.0.len())),
        (SKILL_FILE, Fault::Bytes(tree.size())),
    ];
    for (path, file) in &tree.0 {
        faults.push((path, Fault::FileBytes(file.bytes.len() as u64)));
        let file_name = path.rsplit('/').next().unwrap_or(path);
        if path != SKILL_FILE && file_name.eq_ignore_ascii_case(SKILL_FILE) {
            faults.push((path, Fault::SecondSkillFile));
        }
    }
    let refusals = faults.iter().filter_map(|(path, fault)| refusal(package, path, *fault, chosen));
    refusals.chain(tree.0.keys().flat_map(|path| undocumented_refusals(package, path))).collect()
}

/// Something about a package that a service may refuse.
#[derive(Clone, Copy)]
enum Fault<'a> {
    Name(&'a str),
    Files(usize),
    Bytes(u64),
    FileBytes(u64),
    SecondSkillFile,
}

impl Destination {
    fn refuses(&self, fault: Fault) -> bool {
        match fault {
            // The services that reserve words also want ASCII.
            Fault::Name(name) => {
                self.reserved.iter().any(|word| name.contains(word) || !name.is_ascii())
            }
            Fault::Files(count) => count > self.files,
            Fault::Bytes(size) => size >= self.bytes,
            Fault::FileBytes(size) => size > self.file_bytes,
            Fault::SecondSkillFile => true,
        }
    }
}

fn refusal(
    package: &Package,
    path: &str,
    fault: Fault,
    chosen: &[Destination],
) -> Option<Diagnostic> {
    const RENAME: &str = "use ASCII, without `claude` or `anthropic`, or pass `--for openai`";
    const SHRINK: &str = "remove what the skill does not need, or choose a service with `--for`";
    let services: Vec<&str> =
        or_all(chosen).iter().filter(|it| it.refuses(fault)).map(|it| it.id).collect();
    if services.is_empty() {
        return None;
    }
    let (rule, what, hint) = match fault {
        Fault::Name(name) => ("upload-name", format!("the name is `{name}`"), RENAME),
        Fault::Files(count) => ("upload-size", format!("the skill has {count} files"), SHRINK),
        Fault::Bytes(size) => {
            ("upload-size", format!("the skill weighs {} MB", size / MEGABYTE), SHRINK)
        }
        Fault::FileBytes(size) => {
            ("upload-size", format!("this file weighs {} MB", size / MEGABYTE), SHRINK)
        }
        Fault::SecondSkillFile => {
            ("upload-layout", "this is a second SKILL.md".into(), "rename it")
        }
    };
    let message = format!("{what}, which is refused by {}", services.join(", "));
    Some(Diagnostic::about(package.folder.join(path), rule, Severity::Error, message, hint))
}

/// Users report these refusals, and no service documents them.
fn undocumented_refusals(package: &Package, path: &str) -> impl Iterator<Item = Diagnostic> {
    let mut warnings = Vec::new();
    if !path.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c)) {
        let hint = "use only A-Z, a-z, 0-9, `.`, `_` and `-`";
        warnings.push(("claude.ai may refuse this path's characters", hint));
    }
    if [".zip", ".skill"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending)) {
        warnings.push(("claude.ai may refuse a zip inside a zip", "unpack it"));
    }
    warnings.into_iter().map(move |(message, hint)| {
        let file = package.folder.join(path);
        Diagnostic::about(file, "upload-layout", Severity::Warning, message.into(), hint)
    })
}
