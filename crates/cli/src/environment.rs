//! The one place that reads environment variables.

use std::env;
use std::path::{Path, PathBuf};

use savoir_clients::Machine;
use savoir_install::hub::{self, Hub};
use savoir_runtime::Locations;
use savoir_system::platform::HOME_VARIABLE;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result, fs, path};

/// What a command knows of the machine: its folders, its variables and savoir's settings.
///
/// `main` builds it once. A missing home or working folder stops only the commands that ask for it.
#[derive(Clone)]
pub(crate) struct Environment {
    machine: Result<Machine>,
}

impl Environment {
    pub(crate) fn read() -> Self {
        Self { machine: machine() }
    }

    pub(crate) fn machine(&self) -> Result<&Machine> {
        self.machine.as_ref().map_err(Clone::clone)
    }

    /// For a command that works on these `folders`. It needs no home.
    pub(crate) fn confinement(&self, folders: &[PathBuf]) -> Result<Confinement> {
        let confinement = match &self.machine {
            Ok(machine) => machine.confinement(),
            Err(_) => Confinement::new(&working_folder()?, Path::new("/")),
        };
        Ok(confinement.with_folders(folders))
    }
}

/// The folder that a variable names. An empty one counts as unset.
pub(crate) fn folder(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

fn working_folder() -> Result<PathBuf> {
    env::current_dir().map_err(|error| Error::io("open", Path::new("."), error))
}

fn locations() -> Result<Locations> {
    let cwd = working_folder()?;
    let home = folder(HOME_VARIABLE).or_else(env::home_dir);
    let home = home.ok_or_else(|| {
        Error::invalid("there is no home folder").with_hint(format!("set {HOME_VARIABLE}"))
    })?;
    let mut locations = Locations::new(cwd, home);
    locations.config = folder("XDG_CONFIG_HOME").map_or(locations.config, |at| at.join("savoir"));
    locations.cache = folder("XDG_CACHE_HOME").map_or(locations.cache, |at| at.join("savoir"));
    locations.library =
        folder("XDG_DATA_HOME").map_or(locations.library, |at| at.join("savoir").join("library"));
    locations.codex = folder("CODEX_HOME").unwrap_or(locations.codex);
    locations.claude = folder("CLAUDE_CONFIG_DIR").unwrap_or(locations.claude);
    Ok(locations)
}

/// The value of a variable, unless it is empty.
pub(crate) fn text(variable: &str) -> Option<String> {
    env::var(variable).ok().filter(|value| !value.is_empty())
}

fn machine() -> Result<Machine> {
    let machine = Machine::new(locations()?, |name| env::var_os(name));
    Ok(machine.started_as(env::args_os().next().unwrap_or_default()))
}

/// The path of this program that an upgrade keeps. Package managers keep a link on the `PATH`,
/// and put each version in a folder of its own.
pub(crate) fn lasting_command(machine: &Machine) -> Result<String> {
    let running = env::current_exe()
        .and_then(fs::canonicalize)
        .map_err(|error| Error::io("find", "savoir".as_ref(), error))?;
    let invoked = env::args().next().and_then(|program| machine.find_program(&program));
    let mut links = machine.find_program("savoir").into_iter().chain(invoked);
    let path =
        links.find(|link| fs::canonicalize(link).is_ok_and(|it| it == running)).unwrap_or(running);
    if path.iter().any(|part| part == "archive-v0") {
        return Err(Error::refused("this savoir runs from uv's cache, which does not last")
            .with_hint("install it with `uv tool install`, then connect"));
    }
    Ok(path.to_string_lossy().into())
}

/// Hugging Face, by the variables that its own tools read.
pub(crate) fn hub(locations: &Locations) -> Hub {
    let expanded = |variable| Some(path::expand(text(variable)?, &locations.cwd, &locations.home));
    let caches = folder("XDG_CACHE_HOME").unwrap_or_else(|| locations.home.join(".cache"));
    let home = expanded("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
    let (cache, former_cache) = match (expanded("HF_HUB_CACHE"), expanded("HUGGINGFACE_HUB_CACHE"))
    {
        (Some(cache), _) => (cache, None),
        // savoir 0.1.0 does not know this older name, and downloads to the default folder.
        (None, Some(cache)) => (cache, Some(home.join("hub"))),
        (None, None) => (home.join("hub"), None),
    };
    Hub {
        cache,
        former_cache,
        endpoint: text("HF_ENDPOINT").unwrap_or(hub::DEFAULT_ENDPOINT.into()),
        token: text("HF_TOKEN"),
        token_file: expanded("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token")),
        offline: text("HF_HUB_OFFLINE")
            .is_some_and(|it| matches!(it.to_lowercase().as_str(), "1" | "on" | "yes" | "true")),
        files: &savoir_model::FILES,
    }
}
