//! The flags that choose the skills, and loading them.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use savoir_clients::{Agent, Machine, view};
use savoir_runtime::{Options, Runtime, Scope, Watcher};
use savoir_serve::caller::{Caller, Channel};
use savoir_skill::text::count;
use savoir_system::{Error, Result};

use crate::commands::index;
use crate::ranker::RankerArgs;
use crate::ui;

/// Problems shown by a command whose job is not to list them.
const SHOWN: usize = 3;

#[derive(Clone, Default, clap::Args)]
pub(crate) struct SkillArgs {
    /// Use the skills in this folder instead of the usual ones; repeatable
    #[arg(long, value_name = "DIR")]
    pub(crate) skills_dir: Vec<PathBuf>,
}

impl SkillArgs {
    pub(crate) fn options(&self, machine: &Machine) -> Result<Options> {
        let mut options =
            machine.options()?.search_hint("Search all skills with: savoir match \"WORDS\"");
        if !self.skills_dir.is_empty() {
            options = options.without_roots();
        }
        for folder in &self.skills_dir {
            std::fs::read_dir(folder).map_err(|error| Error::io("open", folder, error))?;
            options = options.root(folder, Scope::Project);
        }
        Ok(options)
    }

    /// With the roots that only `agent` reads, too.
    pub(crate) fn options_for(&self, agent: Option<Agent>, machine: &Machine) -> Result<Options> {
        let options = self.options(machine)?;
        Ok(match agent.filter(|_| self.skills_dir.is_empty()) {
            Some(agent) => view::options_for(agent, machine, options),
            None => options,
        })
    }

    /// A model that gets these skills. Folders that the user names have no project around them.
    pub(crate) fn caller(
        &self,
        agent: Option<Agent>,
        channel: Channel,
        machine: &Machine,
    ) -> Caller {
        let is_in_project = self.skills_dir.is_empty();
        Caller { machine: machine.clone(), agent, channel, is_in_project }
    }

    /// The runtime lasts as long as the process, which saves freeing it.
    pub(crate) fn load_quietly(&self, machine: &Machine) -> Result<&'static Runtime> {
        let options = self.options(machine)?.short_lived();
        Ok(Box::leak(Box::new(Runtime::load(&options))))
    }

    /// As [`Self::load`], ready for the chosen ranker.
    pub(crate) fn load_for(
        &self,
        ranker: &RankerArgs,
        machine: &Machine,
    ) -> Result<&'static Runtime> {
        let runtime = Box::leak(Box::new(
            ranker.choice(machine)?.load(self.options(machine)?.short_lived())?,
        ));
        warn_of_some_problems(runtime);
        Ok(runtime)
    }

    /// For a process that lasts, and whose model has tools. Vectors are built by another process.
    pub(crate) fn watch(self, ranker: RankerArgs, caller: &Caller) -> Result<Arc<Watcher>> {
        let (machine, agent) = (&caller.machine, caller.agent);
        let is_hybrid = ranker.choice(machine)?.is_hybrid();
        let index = index::in_background(&machine.locations.cwd, agent, &self, &ranker)
            .filter(|_| is_hybrid);
        let machine = machine.clone();
        let watcher = Arc::new(caller.watch(move || {
            let machine = &machine.refreshed();
            ranker
                .choice(machine)?
                .without_waiting(savoir_serve::tools::for_tools(self.options_for(agent, machine)?))
        })?);
        warn_of_some_problems(&watcher.current());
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
    pub(crate) fn load(&self, machine: &Machine) -> Result<&'static Runtime> {
        let runtime = self.load_quietly(machine)?;
        warn_of_some_problems(runtime);
        Ok(runtime)
    }
}

pub(crate) fn warn_of_some_problems(runtime: &Runtime) {
    warn_of_problems(runtime, SHOWN);
}

pub(crate) fn warn_of_problems(runtime: &Runtime, shown: usize) {
    for problem in runtime.problems().iter().take(shown) {
        ui::warning(problem);
    }
    if let more @ 1.. = runtime.problems().len().saturating_sub(shown) {
        ui::warning(format!("and {}, which `savoir list` shows", count(more, "more problem")));
    }
}
