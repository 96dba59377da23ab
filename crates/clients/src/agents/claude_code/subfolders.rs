//! The skills in the subfolders of a repository, such as `apps/web/.claude/skills`. Claude Code
//! takes them in once it has read a file of that folder.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use savoir_runtime::Scope;
use savoir_runtime::internal::{Extra, ExtraName, Origin};
use savoir_skill::{SKILL_FILE, files};
use savoir_system::project::Project;

use super::FACTS;
use crate::extras::{self, Group};
use crate::{Machine, Root};

// This runs on every prompt, so the search goes level by level and stops early.
const FOLDERS_LISTED: usize = 32;
const FOLDERS_TRIED: usize = 300;
/// Folders of what was built or fetched.
const SKIPPED: [&str; 5] = ["target", "dist", "build", "vendor", "venv"];

pub(super) fn skills(machine: &Machine, roots: &[Root]) -> Vec<Extra> {
    let cwd = &machine.locations.cwd;
    if Project::repository_of(cwd, &machine.locations.home).is_none() {
        return Vec::new();
    }
    let mut places = places_below(cwd);
    places.retain(|place| !is_ignored(machine.project(), place));
    let found: Vec<(&PathBuf, Vec<PathBuf>)> =
        places.iter().map(|it| (it, extras::skills_at(&it.join(".claude/skills")))).collect();
    let names: Vec<String> =
        found.iter().flat_map(|(_, folders)| folders).map(|it| extras::folder_name(it)).collect();

    let mut skills = Vec::new();
    for (place, folders) in &found {
        let folder = place.join(".claude");
        let group =
            Group { agent: FACTS.id, origin: Origin::Subfolder, scope: Scope::Project, folder };
        for folder in folders {
            let mut name = extras::folder_name(folder);
            let clashes = names.iter().filter(|other| **other == name).count() > 1
                || roots.iter().any(|root| extras::is_skill(&root.path.join(&name)));
            if clashes {
                name =
                    format!("{}:{name}", files::slashed(place.strip_prefix(cwd).unwrap_or(place)));
            }
            skills.push(group.skill(folder.join(SKILL_FILE), ExtraName::Given(name)));
        }
    }
    skills
}

/// The folders that have a `.claude/skills`, nearest first.
fn places_below(cwd: &Path) -> Vec<PathBuf> {
    let mut places = Vec::new();
    let mut waiting = VecDeque::from([cwd.to_owned()]);
    let mut tries_left = FOLDERS_TRIED;
    for _ in 0..FOLDERS_LISTED {
        let Some(parent) = waiting.pop_front().filter(|_| tries_left > 0) else { break };
        let folders = extras::subfolders(&parent).into_iter().filter(|it| is_own_work(it));
        for folder in folders.take(tries_left) {
            tries_left -= 1;
            if folder.join(".claude/skills").is_dir() {
                places.push(folder.clone());
            }
            waiting.push_back(folder);
        }
    }
    places
}

fn is_own_work(folder: &Path) -> bool {
    let name = extras::folder_name(folder);
    !extras::is_hidden(folder) && !files::is_litter(&name) && !SKIPPED.contains(&name.as_str())
}

/// Whether a `.gitignore` between the project and `place` leaves it out. The nearest decides.
fn is_ignored(project: &Path, place: &Path) -> bool {
    let above = place.ancestors().skip(1).take_while(|folder| folder.starts_with(project));
    above
        .map(|folder| folder.join(".gitignore"))
        .filter(|file| file.is_file())
        .find_map(|file| {
            let (rules, _) = Gitignore::new(file);
            let found = rules.matched_path_or_any_parents(place, true);
            (!found.is_none()).then(|| found.is_ignore())
        })
        .unwrap_or(false)
}
