//! Keeps a skill switched off when its folder moves, since a rule often names it by its path.

use std::path::{Path, PathBuf};

use savoir_runtime::internal::Target;
use savoir_skill::SKILL_FILE;
use savoir_system::fs::{Edit, TextFile};
use savoir_system::path::real;
use savoir_system::{Result, toml};
use toml_edit::value;

use super::{RulesFile, SwitchStyle};
use crate::Machine;

/// The edits that point the rules at the new folders. `moves` holds each real folder, which must
/// still be there, and the one that it becomes.
pub fn follow_moves(machine: &Machine, moves: &[(PathBuf, PathBuf)]) -> Result<Vec<Edit>> {
    let mut files = vec![RulesFile::own(machine)];
    for agent in machine.present() {
        if let SwitchStyle::Rules(file) = agent.client().switch_style(machine) {
            files.push(file);
        }
    }
    files.into_iter().filter_map(|file| follow_in(machine, file, moves).transpose()).collect()
}

fn follow_in(
    machine: &Machine,
    file: RulesFile,
    moves: &[(PathBuf, PathBuf)],
) -> Result<Option<Edit>> {
    let before = TextFile::read(&file.path)?;
    let new_folder = |old: &Path| moves.iter().find(|it| it.0 == real(old)).map(|it| &it.1);
    let mut document = toml::document(&before.text, &file.path)?;
    let mut is_changed = false;
    for rule in file.owner.rules_in(&before.text, &machine.locations)? {
        if let Target::Folder(old) = &rule.target
            && let Some(new) = new_folder(old)
        {
            document["skills"]["config"][rule.position]["path"] =
                value(new.join(SKILL_FILE).to_string_lossy().as_ref());
            is_changed = true;
        }
    }
    Ok(is_changed.then(|| Edit { path: file.path, before, after: Some(document.to_string()) }))
}
