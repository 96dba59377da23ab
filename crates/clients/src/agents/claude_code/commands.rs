//! Claude Code's commands: Markdown files that it lists and loads like skills.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::{Extra, ExtraName, Origin};
use savoir_skill::{SKILL_FILE, files};

use super::FACTS;
use crate::Root;
use crate::extras::{self, Group};

/// Those of the `commands` folder beside each root.
pub(super) fn beside(roots: &[Root]) -> Vec<Extra> {
    let mut commands = Vec::new();
    for root in roots {
        let folder = root.path.with_file_name("commands");
        let group = Group { agent: FACTS.id, origin: Origin::Command, scope: root.scope, folder };
        for (file, name) in below(&group.folder) {
            commands.push(group.skill(file, ExtraName::Given(name)));
        }
    }
    commands
}

/// Each file with its name: `a/b.md` is `a:b`. A folder with a `SKILL.md` is one command.
pub(super) fn below(top: &Path) -> Vec<(PathBuf, String)> {
    let mut commands = Vec::new();
    let mut waiting = VecDeque::from([(top.to_owned(), String::new())]);
    for _ in 0..extras::FOLDERS_LISTED {
        let Some((folder, prefix)) = waiting.pop_front() else { break };
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(name)) = (entry.path(), entry.file_name().into_string()) else {
                continue;
            };
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file()) || path.is_file();
            if is_file {
                commands.extend(name.strip_suffix(".md").map(|it| (path, format!("{prefix}{it}"))));
            } else if extras::is_skill(&path) {
                commands.push((path.join(SKILL_FILE), format!("{prefix}{name}")));
            } else if !files::is_litter(&name) {
                waiting.push_back((path, format!("{prefix}{name}:")));
            }
        }
    }
    commands.sort_unstable_by(|(_, a), (_, b)| a.cmp(b));
    commands
}
