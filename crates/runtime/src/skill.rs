//! One loaded skill.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fmt, ptr};

use savoir_skill::text::tokens;
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::Result;

use crate::discover::{Candidate, Found};
use crate::extra::{self, Extra, extra_of};
use crate::index::segment::ArchivedRecord;
use crate::language::outline::ArchivedOutline;
use crate::runtime::Entry;
use crate::{Runtime, Scope, catalog, language};

/// A skill of a [`Runtime`]. Its body and resources are read only when asked for.
///
/// Skills of two runtimes are never equal: compare their [`Skill::real_folder`].
#[derive(Clone, Copy)]
pub struct Skill<'a> {
    pub(crate) runtime: &'a Runtime,
    pub(crate) index: usize,
}

/// What a skill costs at each level of disclosure, in tokens estimated at four bytes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Its whole line in a catalog.
    pub catalog: usize,
    /// Its instructions.
    pub body: usize,
    /// Its other files, if all of them were read.
    pub resources: usize,
}

impl<'a> Skill<'a> {
    pub(crate) fn new(runtime: &'a Runtime, index: usize) -> Self {
        Self { runtime, index }
    }

    /// The name in its frontmatter, or else its folder's. A plugin's skill or a command has the
    /// name that its agent gives it, such as `plugin:name`.
    pub fn name(self) -> &'a str {
        &self.record().name
    }

    /// The shortest text that picks this skill in [`Runtime::find`]: its name, `scope:name` when
    /// that is shared, or else its path.
    pub fn id(self) -> String {
        // A disabled namesake makes no doubt about an enabled skill, nor a command about a skill.
        let mut rivals = self
            .namesakes()
            .filter(|other| *other != self && (other.is_enabled() || !self.is_enabled()))
            .filter(|other| extra_of(*other).is_none() || extra_of(self).is_some())
            .peekable();
        if rivals.peek().is_none() {
            self.name().into()
        } else if rivals.all(|rival| rival.scope() != self.scope()) {
            format!("{}:{}", self.scope(), self.name())
        } else {
            self.path().to_string_lossy().into()
        }
    }

    /// Its description, on one line and without control characters.
    pub fn description(self) -> &'a str {
        &self.record().description
    }

    /// Its description without the sentences that rule a use out.
    pub fn purpose(self) -> String {
        language::claimed(self.description())
    }

    /// Every key of its frontmatter, as an ordinary YAML parser reads it. This reads its file.
    ///
    /// # Errors
    ///
    /// Fails when its `SKILL.md` no longer loads.
    pub fn frontmatter(self) -> Result<serde_json::Value> {
        Ok(self.document()?.frontmatter.to_typed_json())
    }

    /// Its `metadata.version`, or else its `version`, as written: `2.10` stays `2.10`.
    ///
    /// # Errors
    ///
    /// Fails when its `SKILL.md` no longer loads.
    pub fn version(self) -> Result<Option<String>> {
        Ok(self.document()?.version_text())
    }

    /// Where it comes from.
    pub fn scope(self) -> Scope {
        self.found().root.scope
    }

    /// Its folder, by the path that it was found at.
    pub fn folder(self) -> PathBuf {
        self.candidate().folder_in(&self.found().root.path)
    }

    /// Its folder with every link followed, which identifies it from one load to the next. For a
    /// command, which has no folder of its own, this is its file.
    pub fn real_folder(self) -> PathBuf {
        self.candidate().real_folder(&self.found().real_root)
    }

    /// Its `SKILL.md`, or a command's only file.
    pub fn path(self) -> PathBuf {
        self.candidate().file_in(&self.found().root.path)
    }

    /// False when a `[[skills.config]]` rule or the project switches it off.
    pub fn is_enabled(self) -> bool {
        self.disabled_by().is_none()
    }

    /// Whether it may load without the user naming it. False when its author allows only `$name`.
    pub fn is_implicit(self) -> bool {
        self.record().implicit
    }

    /// What it costs. This lists its folder.
    pub fn cost(self) -> Cost {
        let resources = self.listing().files.into_iter().map(|file| tokens(file.size as usize));
        Cost {
            catalog: tokens(catalog::whole_line(self).len()),
            body: tokens(self.record().body_bytes.to_native() as usize),
            resources: resources.sum(),
        }
    }

    /// Its name without the plugin's before it, as people say it.
    pub(crate) fn short_name(self) -> &'a str {
        if extra_of(self).is_some() { extra::short_name(self.name()) } else { self.name() }
    }

    /// Whether it is one file, whose neighbours are none of its own.
    pub(crate) fn is_command(self) -> bool {
        extra_of(self).is_some_and(Extra::is_command)
    }

    /// Its files other than `SKILL.md` and its author's tests, which hold their own answers.
    pub(crate) fn listing(self) -> files::Listing {
        if self.candidate().embedded.is_some() || self.is_command() {
            return files::Listing::default();
        }
        let mut listing = files::Listing::of(&self.folder());
        listing.files.retain(|file| file.path != SKILL_FILE && !file.path.starts_with("evals/"));
        listing
    }

    /// Its `SKILL.md` as it is now.
    pub(crate) fn document(self) -> Result<Document> {
        let document = self.candidate().document(&self.found().root.path);
        document.map_err(|fault| fault.in_file(self.path()))
    }

    /// The settings file whose rule switches it off.
    pub(crate) fn disabled_by(self) -> Option<&'a Path> {
        let project = self.runtime.project_switches.as_deref();
        let project = project.filter(|_| self.entry().is_off_in_project);
        self.disabled_by_user().or(project.map(|it| it.file.as_path()))
    }

    pub(crate) fn disabled_by_user(self) -> Option<&'a Path> {
        let rule = &self.runtime.rules[self.entry().rule?];
        (!rule.enabled).then_some(&rule.file)
    }

    /// Every skill with its name, itself included, nearest scope first.
    pub fn namesakes(self) -> impl Iterator<Item = Skill<'a>> + Clone {
        self.runtime.named(self.name())
    }

    /// Whether a model would see no difference between the two in a list.
    pub(crate) fn reads_like(self, other: Self) -> bool {
        self.name() == other.name() && self.description() == other.description()
    }

    pub(crate) fn entry(self) -> &'a Entry {
        &self.runtime.entries[self.index]
    }

    pub(crate) fn record(self) -> &'a ArchivedRecord {
        let place = self.entry().place;
        &self.runtime.segments[place.segment].records()[place.record]
    }

    pub(crate) fn outline(self) -> &'a ArchivedOutline {
        &self.record().outline
    }

    pub(crate) fn candidate(self) -> &'a Candidate {
        &self.found().candidates[self.entry().candidate]
    }

    fn found(self) -> &'a Found {
        &self.runtime.found[self.entry().found]
    }
}

impl PartialEq for Skill<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.runtime, other.runtime) && self.index == other.index
    }
}

impl Eq for Skill<'_> {}

impl Hash for Skill<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl fmt::Debug for Skill<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skill").field("name", &self.name()).field("path", &self.path()).finish()
    }
}
