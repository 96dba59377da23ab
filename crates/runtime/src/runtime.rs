//! The loaded skills, and what could not be loaded.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use savoir_skill::text::one_line;

use crate::Skill;
use crate::activate::Withheld;
use crate::catalog::Guidance;
use crate::discover::Found;
use crate::index::Place;
use crate::index::segment::Segment;
use crate::language::words::Word;
use crate::lessons::Lessons;
use crate::meaning::Meaning;
use crate::options::Root;
use crate::pool::Pool;
use crate::settings::project::ProjectSwitches;
use crate::settings::rules::Rule;

/// A skill, folder or setting that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// The cause and the next step.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&format!("`{}`: {}", self.path.display(), self.message)))
    }
}

/// The skills, with the names and descriptions that they had when loaded. Bodies and other
/// files are read from disk when asked for. To see later edits, load again or use a
/// [`Watcher`](crate::Watcher).
pub struct Runtime {
    pub(crate) found: Vec<Found>,
    pub(crate) segments: Vec<Segment>,
    /// Nearest scope first.
    pub(crate) entries: Vec<Entry>,
    /// The copies that are left out of `entries`, each with the number of its skill there.
    pub(crate) copies: Vec<(Entry, usize)>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) project_switches: Option<Arc<ProjectSwitches>>,
    pub(crate) lessons: Lessons,
    /// The words of each teaching, analysed for the first request.
    pub(crate) taught_words: OnceLock<Vec<Vec<Word>>>,
    pub(crate) withheld: Option<Withheld>,
    pub(crate) pool: Pool,
    pub(crate) offer_from: f32,
    pub(crate) guidance: Guidance,
    pub(crate) meaning: Option<savoir_system::Result<Meaning>>,
    /// The folders of skills that did not load, which were searched for others.
    pub(crate) broken: Vec<Root>,
    pub(crate) problems: Vec<Problem>,
    /// The numbers of the entries whose name has a plugin's or a folder's before it.
    pub(crate) prefixed: Vec<u32>,
    /// The numbers of the entries, sorted by name. Most prompts never need it.
    pub(crate) by_name: OnceLock<Vec<u32>>,
}

/// One skill, as numbers into the runtime's lists.
pub(crate) struct Entry {
    /// Its root.
    pub(crate) found: usize,
    /// Its folder in that root.
    pub(crate) candidate: usize,
    pub(crate) place: Place,
    /// The last rule that covers the skill.
    pub(crate) rule: Option<usize>,
    pub(crate) is_off_in_project: bool,
}

impl Runtime {
    /// Every skill that loaded, disabled ones included, nearest scope first.
    pub fn skills(&self) -> impl ExactSizeIterator<Item = Skill<'_>> + Clone {
        (0..self.entries.len()).map(|index| Skill::new(self, index))
    }

    /// What could not be used, sorted by path.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The skills with this name, nearest scope first.
    pub(crate) fn named<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = Skill<'a>> + Clone + use<'a> {
        let sorted = self.by_name.get_or_init(|| self.sort_by_name());
        let from = sorted.partition_point(|index| self.skill(*index).name() < name);
        let to = sorted.partition_point(|index| self.skill(*index).name() <= name);
        sorted[from..to].iter().map(|index| self.skill(*index))
    }

    fn sort_by_name(&self) -> Vec<u32> {
        let mut names: Vec<(&str, u32)> = self.skills().map(Skill::name).zip(0..).collect();
        names.sort_unstable();
        names.into_iter().map(|(_, index)| index).collect()
    }

    pub(crate) fn skill(&self, index: u32) -> Skill<'_> {
        Skill::new(self, index as usize)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Runtime");
        debug.field("skills", &self.entries.len()).field("problems", &self.problems).finish()
    }
}
