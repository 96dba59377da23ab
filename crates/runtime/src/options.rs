//! Which folders to search, and how.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use savoir_system::{Result, fs, git};

use crate::catalog::Guidance;
use crate::extra::Extra;
use crate::lessons::Lessons;
use crate::lessons::teachings::{self, Teacher};
use crate::settings::Settings;
use crate::settings::project::ProjectSwitches;
use crate::settings::rules::{self, Rule};
use crate::{Locations, Problem};

/// Where a skill comes from. Nearer scopes sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The project being worked on, which the user may not trust.
    Project,
    /// The user's home folder.
    User,
    /// The machine's administrator.
    Admin,
    /// A folder that only savoir reads.
    Library,
    /// Shipped inside savoir.
    Builtin,
}

impl Scope {
    /// The lower-case name used in `scope:name` and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::User => "user",
            Self::Admin => "admin",
            Self::Library => "library",
            Self::Builtin => "builtin",
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Root {
    pub(crate) path: PathBuf,
    pub(crate) scope: Scope,
    /// Somebody named this folder, so its absence is a problem.
    pub(crate) required: bool,
}

/// What [`Runtime::load`](crate::Runtime::load) searches.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) roots: Vec<Root>,
    pub(crate) extras: Vec<Arc<Extra>>,
    /// Identical copies in two scopes stay two skills.
    pub(crate) keeps_copies: bool,
    pub(crate) cache: Option<PathBuf>,
    /// Where the built-in skills are written, when they are wanted.
    pub(crate) builtins: Option<PathBuf>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) project_switches: Option<Arc<ProjectSwitches>>,
    pub(crate) lessons: Lessons,
    pub(crate) problems: Vec<Problem>,
    pub(crate) short_lived: bool,
    pub(crate) offer_from: Option<f32>,
    pub(crate) guidance: Guidance,
    pub(crate) sentence_model: Option<PathBuf>,
}

impl Options {
    /// No folder, no cache and no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folders, cache and settings that the `savoir` command uses. That includes its two
    /// built-in skills, which need the command and are written to the cache.
    ///
    /// # Errors
    ///
    /// Fails when savoir's own settings cannot be read. Codex's are only reported, in
    /// [`Runtime::problems`](crate::Runtime::problems).
    pub fn standard(locations: &Locations) -> Result<Self> {
        Ok(Self::with_settings(locations, &Settings::read(locations)?))
    }

    pub(crate) fn with_settings(locations: &Locations, settings: &Settings) -> Self {
        let mut options = Self::new().cache(&locations.cache);
        options.builtins = Some(locations.cache.join("builtin"));
        options.guidance.has_command = true;
        options.offer_from = settings.offer_from;
        options.rules = rules::read_codex(locations, &mut options.problems);
        options.rules.extend_from_slice(&settings.rules);
        options.problems.extend_from_slice(&settings.problems);
        options.project_switches = read_project_switches(locations, &mut options.problems);
        options.lessons.teachings = teachings::read_all(locations, &mut options.problems);

        for (path, scope) in standard_roots(locations) {
            options.roots.push(Root { path, scope, required: false });
        }
        settings.libraries.iter().fold(options, |all, path| all.root(path, Scope::Library))
    }

    /// Searches this folder too.
    pub fn root(mut self, path: impl Into<PathBuf>, scope: Scope) -> Self {
        let path = path.into();
        let path = std::path::absolute(&path).unwrap_or(path);
        self.roots.push(Root { path, scope, required: true });
        self.roots.sort_by_key(|root| root.scope);
        self
    }

    /// Leaves out the built-in skills of [`Options::standard`].
    pub fn without_builtins(self) -> Self {
        Self { builtins: None, ..self }
    }

    /// Forgets every folder so far, the built-in skills, and the project's teachings and switches.
    /// The cache and the user's settings stay.
    pub fn without_roots(mut self) -> Self {
        self.lessons.teachings.retain(|teaching| teaching.teacher == Teacher::User);
        self.project_switches = None;
        Self { roots: Vec::new(), extras: Vec::new(), ..self.without_builtins() }
    }

    /// Ranks by the skills' own text alone, without what was taught or learned from use. That is
    /// how a skill fares on somebody else's machine.
    pub fn untaught(self) -> Self {
        Self { lessons: Lessons::default(), ..self }
    }

    /// Maps the index instead of copying it. That loads faster, but another program that overwrote
    /// the cache in place would crash the process, so it suits a one-shot command.
    pub fn short_lived(self) -> Self {
        Self { short_lived: true, ..self }
    }

    /// The chance, from 0 to 1, that the best matches must have together to be offered unasked. A
    /// lower one reaches more of the skills that are needed, and a higher one is quieter.
    pub fn offer_from(self, chance: f32) -> Self {
        Self { offer_from: Some(chance), ..self }
    }

    /// Keeps the index in this folder. It changes the speed of loading and never the result, so one
    /// that cannot be written is no problem.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// Tells the model to load a skill by calling this tool with the skill's name. Catalogs then
    /// hold no paths. By default, the model is told to read the skill's file.
    pub fn load_tool(mut self, name: impl Into<String>) -> Self {
        self.guidance.load_tool = Some(name.into());
        self
    }

    /// A sentence that tells the model how to find the skills that a catalog omits, such as "Call
    /// search_skills to search them all." There is none by default.
    pub fn search_hint(mut self, sentence: impl Into<String>) -> Self {
        self.guidance.search_hint = format!(" {}", sentence.into());
        self
    }

    /// Whether the settings have a rule that switches a skill off. When they have none, every skill
    /// is enabled, and there is no need to load them to know it.
    pub fn may_disable_skills(&self) -> bool {
        self.project_switches.is_some() || self.rules.iter().any(|rule| !rule.enabled)
    }
}

/// A file that cannot be read must not silence the hook, so it is only reported.
fn read_project_switches(
    locations: &Locations,
    problems: &mut Vec<Problem>,
) -> Option<Arc<ProjectSwitches>> {
    let file = ProjectSwitches::file(locations)?;
    let switches = ProjectSwitches::read_file(file.clone()).inspect_err(|error| {
        let message = format!("its switches are not applied: {}", error.one_line());
        problems.push(Problem::new(file, message));
    });
    switches.ok()?.map(Arc::new)
}

/// The folders that most agents share, nearest first.
fn standard_roots(locations: &Locations) -> Vec<(PathBuf, Scope)> {
    let mut roots = Vec::new();
    let real_home = fs::canonicalize(&locations.home).unwrap_or_else(|_| locations.home.clone());
    for folder in git::up_to_root(&locations.cwd) {
        // The home is no project, even when it is the working folder or a repository of dotfiles.
        if folder != real_home && folder != locations.home {
            roots.push((folder.join(".agents").join("skills"), Scope::Project));
            roots.push((folder.join(".claude").join("skills"), Scope::Project));
        }
    }
    roots.push((locations.home.join(".agents").join("skills"), Scope::User));
    roots.push((locations.claude.join("skills"), Scope::User));
    roots.push((locations.library.clone(), Scope::Library));
    roots.extend(locations.admin.clone().map(|admin| (admin, Scope::Admin)));
    roots
}
