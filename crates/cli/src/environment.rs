//! The one place that reads environment variables.

use std::env;
use std::path::{Path, PathBuf};

use savoir_runtime::Locations;
use savoir_system::{Error, Result};

/// The folder that a variable names. An empty one counts as unset.
pub(crate) fn folder(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

pub(crate) fn locations() -> Result<Locations> {
    let cwd = env::current_dir().map_err(|error| Error::io("open", Path::new("."), error))?;
    let home = folder("HOME").or_else(env::home_dir);
    let home =
        home.ok_or_else(|| Error::invalid("there is no home folder").with_hint("set HOME"))?;
    let mut locations = Locations::new(cwd, home);
    locations.config = folder("XDG_CONFIG_HOME").map_or(locations.config, |at| at.join("savoir"));
    locations.cache = folder("XDG_CACHE_HOME").map_or(locations.cache, |at| at.join("savoir"));
    locations.codex = folder("CODEX_HOME").unwrap_or(locations.codex);
    locations.claude = folder("CLAUDE_CONFIG_DIR").unwrap_or(locations.claude);
    Ok(locations)
}
