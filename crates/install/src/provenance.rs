//! Which source each installed skill came from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use savoir_clients::Machine;
use savoir_system::path::real;
use savoir_system::{Error, Result};

use crate::inner_path::last_part;
use crate::source::Source;
use crate::{Access, Workspace};

#[derive(Debug, Default)]
pub struct Provenance {
    /// By the real path of the skill's folder, and of each of its copies.
    sources: HashMap<PathBuf, Source>,
    /// Why the records of a level could not be read.
    pub errors: Vec<Error>,
}

impl Provenance {
    /// Of the user's skills and of the project's.
    pub fn read(machine: &Machine) -> Self {
        let mut provenance = Self::default();
        let has_project = Workspace::project_root(machine).is_some();
        for global in [true, false].into_iter().filter(|global| *global || has_project) {
            match Workspace::open(machine, global, Access::Read) {
                Ok(workspace) => provenance.add(&workspace),
                Err(error) => provenance.errors.push(error),
            }
        }
        provenance
    }

    /// What savoir put on this disk comes last, and wins over what the lockfile says should be.
    fn add(&mut self, workspace: &Workspace) {
        for (name, entry) in workspace.lockfile.iter().chain(&workspace.installed) {
            let Ok(source) = workspace.parse_source(&entry.source) else { continue };
            let source = Source { path: entry.path.clone(), skill: Some(name.clone()), ..source };
            let mut folders = workspace.agent_folders(name, &entry.placement).unwrap_or_default();
            folders.extend(workspace.main_folder(name, &entry.placement));
            self.sources.extend(folders.iter().map(|folder| (real(folder), source.clone())));
        }
    }

    /// As a user would type it.
    pub fn source_of(&self, real_folder: &Path) -> Option<String> {
        Some(Source::whole(self.sources.get(real_folder)?.origin.clone()).short())
    }

    /// The real folders of the skills from a source that the user typed, at any revision.
    pub fn folders_from(&self, typed: &str, machine: &Machine) -> Result<HashSet<PathBuf>> {
        if let Some(error) = self.errors.first() {
            return Err(error.clone());
        }
        let wanted = Source::parse(typed, &machine.locations.cwd, &machine.locations.home)?;
        let found = self.sources.iter().filter(|(_, source)| is_within(source, &wanted));
        Ok(found.map(|(folder, _)| folder.clone()).collect())
    }
}

fn is_within(source: &Source, wanted: &Source) -> bool {
    let has_name =
        |name: &String| source.skill.as_ref() == Some(name) || last_part(&source.path) == name;
    // As text, since an address may have been typed with credentials.
    source.origin.to_string() == wanted.origin.to_string()
        && Path::new(&source.path).starts_with(&wanted.path)
        && wanted.skill.as_ref().is_none_or(has_name)
}
