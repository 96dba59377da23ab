//! The flags that choose the skills, and loading them.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use savoir_clients::{Agent, Machine, view};
use savoir_runtime::{Locations, Options, Runtime, Scope, Watcher, internal};
use savoir_skill::text::count;
use savoir_system::{Error, Result};

use crate::commands::index;
use crate::ranker::RankerArgs;
use crate::{environment, ui};

/// Problems shown by a command whose job is not to list them.
const SHOWN: usize = 3;

#[derive(Clone, clap::Args)]
pub(crate) struct SkillArgs {
    /// Use the skills in this folder instead of the usual ones; repeatable
    #[arg(long, value_name = "DIR")]
    pub(crate) skills_dir: Vec<PathBuf>,
}

impl SkillArgs {
    pub(crate) fn options(&self, locations: &Locations) -> Result<Options> {
        let mut options = Options::standard(locations)?
            .search_hint("Search all skills with: savoir match \"WORDS\"");
        if !self.skills_dir.is_empty() {
            options = internal::without_roots(options);
        }
        for folder in &self.skills_dir {
            std::fs::read_dir(folder).map_err(|error| Error::io("open", folder, error))?;
            options = options.root(folder, Scope::Project);
        }
        Ok(options)
    }

    /// With the roots that only `agent` reads, too.
    pub(crate) fn options_for(&self, agent: Option<Agent>, machine: &Machine) -> Result<Options> {
        let options = self.options(&machine.locations)?;
        Ok(match agent.filter(|_| self.skills_dir.is_empty()) {
            Some(agent) => view::options_for(agent, machine, options),
            None => options,
        })
    }

    /// The runtime lasts as long as the process, which saves freeing it.
    pub(crate) fn load_quietly(&self) -> Result<&'static Runtime> {
        let options = internal::short_lived(self.options(&environment::locations()?)?);
        Ok(Box::leak(Box::new(Runtime::load(&options))))
    }

    /// As [`Self::load`], ready for the chosen ranker.
    pub(crate) fn load_for(&self, ranker: &RankerArgs) -> Result<&'static Runtime> {
        let locations = environment::locations()?;
        let runtime = Box::leak(Box::new(
            ranker.choice(&locations)?.load(internal::short_lived(self.options(&locations)?))?,
        ));
        warn_of_problems(runtime, SHOWN);
        Ok(runtime)
    }

    /// For a process that lasts, and whose model has tools. Vectors are built by another process.
    pub(crate) fn watch(self, ranker: RankerArgs) -> Result<Arc<Watcher>> {
        let locations = environment::locations()?;
        let is_hybrid = ranker.choice(&locations)?.is_hybrid();
        let index =
            index::in_background(&locations.cwd, None, &self, &ranker).filter(|_| is_hybrid);
        let watcher = Arc::new(Watcher::new(move || {
            ranker
                .choice(&locations)?
                .without_waiting(savoir_agent::for_tools(self.options(&locations)?))
        })?);
        warn_of_problems(&watcher.current(), SHOWN);
        if let Some(mut index) = index {
            let watcher = Arc::clone(&watcher);
            index.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            std::thread::spawn(move || {
                loop {
                    let runtime = watcher.current();
                    let _ = (runtime.missing_vectors() > 0).then(|| index.status());
                    watcher.wait_for_change(&runtime, Duration::from_secs(60));
                }
            });
        }
        Ok(watcher)
    }

    /// Loads the skills, and warns of the first few problems.
    pub(crate) fn load(&self) -> Result<&'static Runtime> {
        let runtime = self.load_quietly()?;
        warn_of_problems(runtime, SHOWN);
        Ok(runtime)
    }
}

pub(crate) fn warn_of_problems(runtime: &Runtime, shown: usize) {
    for problem in runtime.problems().iter().take(shown) {
        ui::warning(problem);
    }
    if let more @ 1.. = runtime.problems().len().saturating_sub(shown) {
        ui::warning(format!("and {}, which `savoir list` shows", count(more, "more problem")));
    }
}
