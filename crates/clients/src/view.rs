//! The skills that an agent really loads, and those that it drops.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_runtime::internal::{Extra, Origin, extra_of};
use savoir_runtime::{Options, Scope, Skill};
use savoir_skill::{Document, SKILL_FILE, limits};
use savoir_system::{fs, path};
use tracing::debug;
use walkdir::WalkDir;

use crate::client::{Namesakes, Search};
use crate::reading::{self, Reading};
use crate::switches::{State, Switches};
use crate::{Agent, Machine, Problem, Root, extras};

/// A `SKILL.md` below one of an agent's roots, or a skill that it has outside them.
#[derive(Clone, Debug)]
pub struct Entry {
    pub file: PathBuf,
    pub real_folder: PathBuf,
    pub root: PathBuf,
    pub scope: Scope,
    /// `None` in a root.
    pub origin: Option<Origin>,
    pub plugin: Option<String>,
    pub state: State,
    /// The error says why the agent drops it.
    pub reading: Result<Reading, Problem>,
}

#[derive(Debug)]
pub struct View {
    pub agent: Agent,
    /// Strongest first.
    pub roots: Vec<Root>,
    /// In the order of their roots.
    pub(crate) entries: Vec<Entry>,
    pub(crate) switches: Switches,
}

impl View {
    /// What the agent finds in its own roots, and outside them.
    pub fn of(agent: Agent, machine: &Machine) -> Self {
        let switches = Switches::read(agent, machine);
        let extras = agent.client().extra_skills(machine, &|| switches.settings.clone());
        Self::new(agent, switches, agent.client().roots(machine), &extras)
    }

    /// What it would find if these folders were the user's roots. With none, as [`Self::of`].
    pub fn of_folders(agent: Agent, machine: &Machine, folders: &[PathBuf]) -> Self {
        if folders.is_empty() {
            return Self::of(agent, machine);
        }
        let cwd = &machine.locations.cwd;
        let roots = folders.iter().map(|folder| Root::new(cwd.join(folder), Scope::User));
        Self::new(agent, Switches::read(agent, machine), roots.collect(), &[])
    }

    fn new(agent: Agent, switches: Switches, roots: Vec<Root>, extras: &[Extra]) -> Self {
        let search = &agent.facts().search;
        let mut entries = Vec::new();
        for root in &roots {
            let mut found: Vec<Entry> = files_below(&root.path)
                .into_par_iter()
                .map(|file| Entry::read(agent, &switches, root, file))
                .collect();
            debug!(?agent, root = ?root.path, files = found.len(), "searched the agent's root");
            if let Some(capacity) = search.root_capacity {
                drop_past_capacity(&mut found, capacity);
            }
            entries.extend(found);
        }
        entries.par_extend(extras.par_iter().map(|it| Entry::of_extra(agent, &switches, it)));
        keep_one_path_to_each_folder(&mut entries);
        drop_shadowed(&mut entries, search.namesakes);
        forget_backups(&mut entries);
        let view = Self { agent, roots, entries, switches };
        for (entry, problem) in view.dropped() {
            debug!(?agent, file = ?entry.file, cause = problem.cause, "the agent drops a skill");
        }
        view
    }

    pub fn retain(&mut self, keep: impl FnMut(&Entry) -> bool) {
        self.entries.retain(keep);
    }

    pub fn loaded(&self) -> impl Iterator<Item = (&Entry, &Reading)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.reading.as_ref().ok()?)))
    }

    pub fn dropped(&self) -> impl Iterator<Item = (&Entry, &Problem)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.reading.as_ref().err()?)))
    }
}

impl Entry {
    fn read(agent: Agent, switches: &Switches, root: &Root, file: PathBuf) -> Self {
        let folder = file.parent().unwrap_or(&root.path);
        let real_folder = path::real(folder);
        let reading = check_reach(&agent.facts().search, &root.path, &file)
            .and_then(|()| check_not_nested(agent, &root.path, folder))
            .and_then(|()| check_trust(switches, root.scope))
            .and_then(|()| reading::read(agent, folder, &file));
        let state = state_of(&reading, switches, &real_folder);
        let (root, scope) = (root.path.clone(), root.scope);
        Self { file, real_folder, root, scope, origin: None, plugin: None, state, reading }
    }

    fn of_extra(agent: Agent, switches: &Switches, extra: &Extra) -> Self {
        let real_folder = path::real(extra.location());
        let reading = reading::read_extra(agent, extra);
        Self {
            file: extra.file.clone(),
            root: extra.group.clone(),
            scope: extra.scope,
            origin: Some(extra.origin),
            plugin: extra.plugin().map(String::from),
            state: state_of(&reading, switches, &real_folder),
            real_folder,
            reading,
        }
    }

    /// Whether it is an old version of one of these skills, put aside in a hidden folder.
    pub(crate) fn is_backup_of(&self, names: &HashSet<&str>) -> bool {
        let below = self.file.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let is_hidden = below.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let has_such_name = |it: Document| it.field("name").is_some_and(|it| names.contains(&*it));
        is_hidden && self.origin.is_none() && Document::read(&self.file).is_ok_and(has_such_name)
    }
}

fn state_of(reading: &Result<Reading, Problem>, switches: &Switches, real_folder: &Path) -> State {
    let Ok(reading) = reading else { return State::Off };
    let by_author = if reading.manual { State::Manual } else { State::On };
    switches.state(&reading.name, real_folder).max(by_author)
}

/// How `agent` has one skill, without searching its roots: a prompt is waiting.
pub fn look_up(
    agent: Agent,
    machine: &Machine,
    switches: &Switches,
    skill: Skill<'_>,
) -> Option<(State, Reading)> {
    if let Some(extra) = extra_of(skill) {
        // Until it has read a file in a subfolder, the agent knows none of the skills there.
        let is_known = extra.agent == agent.id() && extra.origin != Origin::Subfolder;
        let entry = is_known.then(|| Entry::of_extra(agent, switches, extra))?;
        return Some((entry.state, entry.reading.ok()?));
    }
    let folder = skill.folder();
    let real_folder = skill.real_folder();
    for root in agent.client().roots(machine) {
        // The skill may be where savoir found it, or be linked or copied at the top of a root.
        let at_top = root.path.join(folder.file_name()?);
        for place in [&folder, &at_top].into_iter().filter(|it| it.starts_with(&root.path)) {
            let entry = Entry::read(agent, switches, &root, place.join(SKILL_FILE));
            let Ok(reading) = entry.reading else { continue };
            if entry.real_folder == real_folder || is_copy(&entry.real_folder, &real_folder) {
                debug!(?agent, file = ?entry.file, state = ?entry.state, "the agent has the skill");
                return Some((entry.state, reading));
            }
            if agent.facts().search.namesakes != Namesakes::All {
                debug!(?agent, file = ?entry.file, "the agent would load this namesake instead");
                return None;
            }
        }
    }
    debug!(?agent, skill = skill.name(), "the agent does not see the skill");
    None
}

/// Whether two folders are copies of one skill. The runtime keeps only one of them, by the hashes
/// in its index.
pub(crate) fn is_copy(first: &Path, second: &Path) -> bool {
    skill_file_bytes(first).is_some_and(|it| Some(it) == skill_file_bytes(second))
}

/// A command's file stands where a skill's folder does.
fn skill_file_bytes(location: &Path) -> Option<Vec<u8>> {
    let file = if location.is_file() { location.into() } else { location.join(SKILL_FILE) };
    fs::read_limited(&file, limits::SKILL_FILE_BYTES).ok()
}

/// savoir's own skills, and those that only this agent has.
pub fn options_for(agent: Agent, machine: &Machine, standard: Options) -> Options {
    extras::add_to(with_roots_of([agent], machine, standard), [agent], machine)
}

/// Searches the roots of these agents too.
pub(crate) fn with_roots_of(
    agents: impl IntoIterator<Item = Agent>,
    machine: &Machine,
    mut options: Options,
) -> Options {
    for root in agents.into_iter().flat_map(|agent| agent.client().roots(machine)) {
        if root.scope != Scope::Builtin && root.path.is_dir() {
            options = options.root(root.path, root.scope);
        }
    }
    options
}

/// Every file that its author may have meant as a skill, whether an agent finds it or not.
pub(crate) fn files_below(root: &Path) -> Vec<PathBuf> {
    // A link's target is entered once: links that cross would multiply the paths to each folder.
    let mut targets = HashSet::new();
    WalkDir::new(root)
        .follow_links(true)
        .max_depth(limits::FOLDER_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|it| {
            let is_linked_folder = it.path_is_symlink() && it.file_type().is_dir();
            it.file_name() != ".git"
                && (!is_linked_folder || targets.insert(fs::canonicalize(it.path()).ok()))
        })
        .flatten()
        .filter(|it| it.file_name().eq_ignore_ascii_case(SKILL_FILE))
        .map(|it| it.into_path())
        .collect()
}

/// Fails for a file that the agent's search of `root` does not come to.
fn check_reach(search: &Search, root: &Path, file: &Path) -> Result<(), Problem> {
    let Some(below) = file.parent().and_then(|folder| folder.strip_prefix(root).ok()) else {
        return Ok(());
    };
    if !file.ends_with(SKILL_FILE) {
        let cause = "its file is not named `SKILL.md` in capitals";
        return Err(Problem::new("file-name", cause, "rename the file"));
    }
    check_folder(search, root, below)?;
    if !search.reads_linked_file && file.is_symlink() {
        return Err(Problem::new(
            Problem::LINKED_FILE,
            "it skips a `SKILL.md` that is a link",
            "link the skill's folder instead of its file",
        ));
    }
    Ok(())
}

/// Fails for a folder inside another skill, where the agent's search stops at that one.
fn check_not_nested(agent: Agent, root: &Path, folder: &Path) -> Result<(), Problem> {
    let mut above = folder.ancestors().skip(1).take_while(|it| it.starts_with(root));
    if agent.client().searches_inside_skills() || !above.any(|it| it.join(SKILL_FILE).is_file()) {
        return Ok(());
    }
    let cause = "it does not search below a folder that has a `SKILL.md`";
    Err(Problem::new("nested", cause, "move one of the two skills"))
}

/// Fails for a folder, given from `root`, that the agent's search does not enter.
pub(crate) fn check_folder(search: &Search, root: &Path, below: &Path) -> Result<(), Problem> {
    let is_hidden = below.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    let (kind, cause) = if !search.depth.contains(&below.iter().count()) {
        ("depth", "it does not search at that depth of folders")
    } else if is_hidden && !search.hidden_folders_in.iter().any(|end| root.ends_with(end)) {
        ("hidden-folder", "it does not search hidden folders")
    } else {
        return Ok(());
    };
    let fix = format!("move or link its folder directly under `{}`", root.display());
    Err(Problem::new(kind, cause, fix))
}

pub(crate) fn check_trust(switches: &Switches, scope: Scope) -> Result<(), Problem> {
    match &switches.project_distrust {
        Some(problem) if scope == Scope::Project => Err(problem.clone()),
        _ => Ok(()),
    }
}

fn drop_past_capacity(in_one_root: &mut [Entry], capacity: usize) {
    for entry in in_one_root.iter_mut().filter(|entry| entry.reading.is_ok()).skip(capacity) {
        entry.reading = Err(Problem::new(
            "root-capacity",
            format!("it reads at most {capacity} skills in one root"),
            "move some of them to a library folder",
        ));
    }
}

/// One folder reached by two paths is one skill, which loads if either path does.
fn keep_one_path_to_each_folder(entries: &mut Vec<Entry>) {
    let loaded: HashSet<PathBuf> = entries
        .iter()
        .filter(|entry| entry.reading.is_ok())
        .map(|entry| entry.real_folder.clone())
        .collect();
    entries.retain(|entry| entry.reading.is_ok() || !loaded.contains(&entry.real_folder));
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.real_folder.clone()));
}

/// An old version that the agent does not load, beside the one that it does, is as it should be.
fn forget_backups(entries: &mut Vec<Entry>) {
    let readings = entries.iter().filter_map(|entry| entry.reading.as_ref().ok());
    let names: HashSet<&str> = readings.map(|reading| reading.name.as_str()).collect();
    let backups = entries.iter().filter(|it| it.reading.is_err() && it.is_backup_of(&names));
    let backups: HashSet<PathBuf> = backups.map(|entry| entry.file.clone()).collect();
    entries.retain(|entry| !backups.contains(&entry.file));
}

/// The first skill of each name stays, since `entries` are strongest first. An identical copy
/// that loses to it is no loss, and goes without a word.
fn drop_shadowed(entries: &mut Vec<Entry>, namesakes: Namesakes) {
    if namesakes == Namesakes::All {
        return;
    }
    let mut first_by_name: HashMap<String, (PathBuf, PathBuf)> = HashMap::new();
    entries.retain_mut(|entry| {
        let Ok(reading) = &entry.reading else { return true };
        let Some((first, first_folder)) = first_by_name.get(&reading.name) else {
            let places = (entry.file.clone(), entry.real_folder.clone());
            first_by_name.insert(reading.name.clone(), places);
            return true;
        };
        let first = first.display();
        let cause = if namesakes == Namesakes::Random {
            format!("it keeps this skill or `{first}`, which has the same name, at random")
        } else {
            format!("it is shadowed by `{first}`, which has the same name")
        };
        entry.reading = Err(Problem::new("shadowed", cause, "rename one of the two"));
        !is_copy(first_folder, &entry.real_folder)
    });
}
