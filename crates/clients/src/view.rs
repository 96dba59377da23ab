//! The skills that an agent really loads, and those that it drops.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_skill::openai::OpenAiYaml;
use savoir_skill::yaml::Node;
use savoir_skill::{SKILL_FILE, limits};
use savoir_system::{fs, path};
use walkdir::WalkDir;

use crate::agent::Namesakes;
use crate::reading::{self, Reading};
use crate::switches::{State, Switches};
use crate::{Agent, Gap, Machine};

/// A `SKILL.md` below one of an agent's roots.
#[derive(Clone, Debug)]
pub struct Entry {
    pub file: PathBuf,
    pub real_folder: PathBuf,
    pub root: PathBuf,
    pub scope: Scope,
    pub state: State,
    /// The error says why the agent drops it.
    pub reading: Result<Reading, Gap>,
}

#[derive(Debug)]
pub struct View {
    pub agent: Agent,
    /// Strongest first.
    pub roots: Vec<(PathBuf, Scope)>,
    pub entries: Vec<Entry>,
    pub switches: Switches,
}

impl View {
    pub fn of(agent: Agent, machine: &Machine) -> Self {
        Self::of_roots(agent, machine, machine.roots(agent))
    }

    pub fn of_roots(agent: Agent, machine: &Machine, roots: Vec<(PathBuf, Scope)>) -> Self {
        let switches = Switches::read(agent, machine);
        let mut entries = Vec::new();
        for (root, scope) in &roots {
            let mut found: Vec<_> = files_below(root)
                .into_par_iter()
                .map(|file| entry(agent, &switches, root, *scope, file))
                .collect();
            for entry in
                found.iter_mut().filter(|it| it.reading.is_ok()).skip(agent.traits().root_capacity)
            {
                let cause =
                    format!("it reads at most {} skills in one root", agent.traits().root_capacity);
                entry.reading =
                    Err(Gap::new("root-capacity", cause, "move some of them to a library folder"));
            }
            entries.extend(found);
        }
        // One folder reached by two paths is one skill, loaded if either path does.
        let loaded: HashSet<_> = entries
            .iter()
            .filter(|it| it.reading.is_ok())
            .map(|it| it.real_folder.clone())
            .collect();
        let mut seen = HashSet::new();
        entries.retain(|it| {
            it.reading.is_ok() == loaded.contains(&it.real_folder)
                && seen.insert(it.real_folder.clone())
        });
        drop_shadowed(agent, &mut entries);
        Self { agent, roots, entries, switches }
    }

    pub fn loaded(&self) -> impl Iterator<Item = (&Entry, &Reading)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.reading.as_ref().ok()?)))
    }
}

/// How `agent` has one skill, without searching its roots: a prompt is waiting.
pub fn look_up(
    agent: Agent,
    machine: &Machine,
    switches: &Switches,
    skill: Skill<'_>,
) -> Option<(State, Reading)> {
    let (folder, real) = (skill.folder(), skill.real_folder());
    for (root, scope) in machine.roots(agent) {
        let linked = root.join(folder.file_name()?);
        for place in [&folder, &linked].into_iter().filter(|place| place.starts_with(&root)) {
            let found = entry(agent, switches, &root, scope, place.join(SKILL_FILE));
            match found.reading {
                Ok(reading) if found.real_folder == real || is_copy(&found.real_folder, &real) => {
                    return Some((found.state, reading));
                }
                // The agent's tool would load this namesake instead.
                Ok(_) if agent.traits().namesakes != Namesakes::All => return None,
                _ => {}
            }
        }
    }
    None
}

/// Whether two folders are the copies of one skill that `add --copy` gives to two agents. The
/// runtime drops such copies from its own roots, by the hashes in its index.
pub(crate) fn is_copy(first: &Path, second: &Path) -> bool {
    let text =
        |folder: &Path| fs::read_limited(&folder.join(SKILL_FILE), limits::SKILL_FILE_BYTES).ok();
    first.ancestors().nth(3) == second.ancestors().nth(3)
        && text(first).is_some_and(|it| Some(it) == text(second))
}

/// savoir's own roots, and those that only this agent reads.
pub fn options_for(agent: Agent, machine: &Machine, standard: Options) -> Options {
    let own = machine
        .roots(agent)
        .into_iter()
        .filter(|(root, scope)| *scope != Scope::Builtin && root.is_dir());
    own.fold(standard, |options, (root, scope)| options.root(root, scope))
}

/// The real folders of a runtime's skills.
pub(crate) fn real_folders(runtime: &Runtime) -> HashSet<PathBuf> {
    runtime.skills().map(Skill::real_folder).collect()
}

pub(crate) fn files_below(root: &Path) -> Vec<PathBuf> {
    let walk =
        WalkDir::new(root).follow_links(true).max_depth(limits::FOLDER_DEPTH).sort_by_file_name();
    // Links that cross between folders would multiply the paths to each.
    let mut targets = HashSet::new();
    let entries = walk.into_iter().filter_entry(|it| {
        let is_linked_folder = it.path_is_symlink() && it.file_type().is_dir();
        it.file_name() != ".git"
            && (!is_linked_folder || targets.insert(fs::canonicalize(it.path()).ok()))
    });
    entries
        .flatten()
        .filter(|it| it.file_name().eq_ignore_ascii_case(SKILL_FILE))
        .map(|it| it.into_path())
        .collect()
}

fn entry(agent: Agent, switches: &Switches, root: &Path, scope: Scope, file: PathBuf) -> Entry {
    let folder = file.parent().unwrap_or(root);
    let real_folder = path::real(folder);
    let reading = match out_of_reach(agent, root, &file).or_else(|| switches.distrust(scope)) {
        Some(gap) => Err(gap),
        None => read(agent, folder, &file),
    };
    let state = match &reading {
        Ok(reading) => switches.state(&reading.name, &real_folder).max(if reading.manual {
            State::Manual
        } else {
            State::On
        }),
        Err(_) => State::Off,
    };
    Entry { real_folder, root: root.into(), scope, state, reading, file }
}

fn out_of_reach(agent: Agent, root: &Path, file: &Path) -> Option<Gap> {
    let traits = agent.traits();
    let below = file.parent()?.strip_prefix(root).ok()?;
    let reads_hidden = traits.hidden_folders_in.iter().any(|it| root.ends_with(it));
    let move_up = format!("move or link its folder directly under `{}`", root.display());
    if !file.ends_with(SKILL_FILE) {
        Some(Gap::new(
            "file-name",
            "its file is not named `SKILL.md` in capitals",
            "rename the file",
        ))
    } else if !traits.depth.contains(&below.iter().count()) {
        Some(Gap::new("depth", "it does not search at that depth of folders", move_up))
    } else if !reads_hidden && below.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
        Some(Gap::new("hidden-folder", "it does not search hidden folders", move_up))
    } else if !traits.reads_linked_file && file.is_symlink() {
        Some(Gap::new(
            "linked-file",
            "it skips a `SKILL.md` that is a link",
            "link the skill's folder instead of its file",
        ))
    } else {
        None
    }
}

fn read(agent: Agent, folder: &Path, file: &Path) -> Result<Reading, Gap> {
    let bytes = fs::read_limited(file, limits::SKILL_FILE_BYTES).map_err(|error| {
        Gap::new("unreadable", format!("cannot read it: {error}"), "check the file")
    })?;
    let mut reading =
        reading::read(agent, &folder.file_name().unwrap_or_default().to_string_lossy(), &bytes)?;
    // Codex discards the whole file for one fault, or one value of the wrong type.
    let policy = (agent == Agent::Codex).then(|| OpenAiYaml::read(folder).ok().flatten()).flatten();
    if let Some(policy) = policy.filter(|it| it.quirks.is_empty()) {
        reading.manual = policy.implicit_policy().and_then(Node::non_text) == Some(false.into());
        let products = policy
            .root
            .get("policy")
            .and_then(|it| it.get("products"))
            .map_or(&[][..], Node::items);
        if !products.is_empty()
            && !products.iter().filter_map(Node::text).any(|it| it.eq_ignore_ascii_case("codex"))
        {
            return Err(Gap::new(
                "products",
                "`policy.products` leaves Codex out",
                "add `codex` to it in `agents/openai.yaml`",
            ));
        }
    }
    Ok(reading)
}

fn drop_shadowed(agent: Agent, entries: &mut [Entry]) {
    let mut winners: HashMap<String, PathBuf> = HashMap::new();
    for entry in entries.iter_mut().filter(|_| agent.traits().namesakes != Namesakes::All) {
        let Ok(reading) = &entry.reading else { continue };
        let winner = winners.entry(reading.name.clone()).or_insert_with(|| entry.file.clone());
        if *winner != entry.file {
            let cause = match agent.traits().namesakes {
                Namesakes::Either => format!(
                    "it keeps this skill or `{}`, which has the same name, at random",
                    winner.display()
                ),
                _ => format!("it is shadowed by `{}`, which has the same name", winner.display()),
            };
            entry.reading = Err(Gap::new("shadowed", cause, "rename one of the two"));
        }
    }
}
