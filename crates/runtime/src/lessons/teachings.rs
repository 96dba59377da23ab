//! The files that `savoir teach` writes: the user's own, and one that a project shares.

use std::path::{Path, PathBuf};

use savoir_system::project::Project;
use savoir_system::{Error, Result, fs, git, path, toml};
use serde::{Deserialize, Serialize};

use crate::{Locations, Problem};

pub const VERSION: i64 = 1;
/// Every prompt reads these files, and a project's may be a stranger's.
pub const FILE_BYTES: u64 = 128 << 10;

/// That a skill is, or is not, the one for requests like this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Teaching {
    pub skill: String,
    pub request: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not: bool,
    #[serde(skip)]
    pub teacher: Teacher,
}

/// Whose file a teaching is in. The user's word outweighs the project's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Teacher {
    Project,
    #[default]
    User,
}

impl Teacher {
    pub const BOTH: [Self; 2] = [Self::Project, Self::User];

    /// `None` for a project when the working folder is in none.
    pub fn file(self, locations: &Locations) -> Option<PathBuf> {
        if self == Self::User {
            return Some(locations.config.join("teachings.toml"));
        }
        let top = git::root(&locations.cwd).unwrap_or(&locations.cwd);
        let can_be_project = locations.project_test();
        can_be_project(top).then(|| top.join("savoir-teachings.toml"))
    }

    /// A missing file holds none.
    pub fn read(self, locations: &Locations) -> Result<Vec<Teaching>> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            teachings: Vec<Teaching>,
        }
        let file = self.file(locations).filter(|file| file.symlink_metadata().is_ok());
        let Some(file) = file else { return Ok(Vec::new()) };
        self.check(&file)?;
        let File { teachings } =
            toml::parse_versioned(&fs::TextFile::read(&file)?.text, &file, VERSION)?;
        Ok(teachings.into_iter().map(|it| Teaching { teacher: self, ..it }).collect())
    }

    fn check(self, file: &Path) -> Result<()> {
        if self == Self::Project {
            let top = path::real(&file.with_file_name(""));
            Project::at(&top).resolve(&top.join(file.file_name().unwrap_or_default()))?;
        }
        if file.metadata().is_ok_and(|it| it.len() > FILE_BYTES) {
            let limit = fs::human_size(FILE_BYTES);
            return Err(Error::refused(format!("`{}` is larger than {limit}", file.display()))
                .with_hint("remove the teachings that no longer serve"));
        }
        Ok(())
    }
}

/// A file that cannot be read must not silence the hook, so it is only reported.
pub(crate) fn read_all(locations: &Locations, problems: &mut Vec<Problem>) -> Vec<Teaching> {
    let mut all = Vec::new();
    for teacher in Teacher::BOTH {
        match teacher.read(locations) {
            Ok(teachings) => all.extend(teachings),
            Err(error) => problems.push(Problem::new(
                teacher.file(locations).unwrap_or_default(),
                format!("its teachings are not applied: {}", error.one_line()),
            )),
        }
    }
    all
}
