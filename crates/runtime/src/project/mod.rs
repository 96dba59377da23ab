//! What a project is made of, which tells a skill for pytest from one for Jest.

mod cache;
mod manifest;
mod survey;

use std::path::{Path, PathBuf};

use savoir_system::git;

use self::survey::Survey;
use crate::Locations;
use crate::technology::Technologies;

/// The languages, frameworks and dependencies of a project. The default is no project.
///
/// Only names are kept, so a project that is not trusted can steer among skills and say nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    /// The top of its repository, which a skill's `paths` start from.
    pub(crate) root: PathBuf,
    pub(crate) technologies: Technologies,
    /// Sorted.
    pub(crate) dependencies: Vec<String>,
}

impl Project {
    /// Looks at the names of the files near the top of `folder`, and at its manifests. The work is
    /// bounded, whatever the project's size, and what cannot be read is left out.
    pub fn read(folder: impl AsRef<Path>) -> Self {
        Self::new(folder.as_ref(), Survey::run(folder.as_ref()))
    }

    /// As [`Project::read`] for the working folder, through the cache. The home is no project.
    pub fn standard(locations: &Locations) -> Self {
        let Locations { cwd, cache, .. } = locations;
        let can_be_project = locations.project_test();
        if !can_be_project(cwd) {
            return Self::default();
        }
        Self::new(cwd, cache::survey(cwd, cache))
    }

    fn new(folder: &Path, survey: Survey) -> Self {
        let project = Self {
            root: git::root(folder).unwrap_or(folder).into(),
            technologies: Technologies(survey.technologies).with_implied(),
            dependencies: survey.dependencies.into_iter().collect(),
        };
        tracing::debug!(
            ?folder,
            technologies = ?Vec::from_iter(project.technologies.names()),
            dependencies = project.dependencies.len(),
            "read the project"
        );
        project
    }
}
