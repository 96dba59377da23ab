//! The flags that choose the skills, and loading them.

use std::path::PathBuf;
use std::sync::Arc;

use savoir_clients::{Agent, Machine};
use savoir_runtime::{Options, Runtime, Watcher};
use savoir_serve::caller::{Caller, Channel};
use savoir_serve::loading::{Selection, index};
use savoir_skill::text::count;
use savoir_system::Result;

use crate::ranker::{Bars, RankerArgs};
use crate::{commands, environment, ui};

/// Problems shown by a command whose job is not to list them.
const SHOWN: usize = 3;

#[derive(Clone, Default, clap::Args)]
pub(crate) struct SkillArgs {
    /// Use the skills in this folder instead of the usual ones; repeatable
    #[arg(long, value_name = "DIR")]
    pub(crate) skills_dir: Vec<PathBuf>,
}

impl SkillArgs {
    pub(crate) fn selection(&self) -> Selection {
        match self.skills_dir.is_empty() {
            true => Selection::Standard,
            false => Selection::Folders(self.skills_dir.clone()),
        }
    }

    pub(crate) fn options(&self, machine: &Machine) -> Result<Options> {
        self.options_for(None, machine)
    }

    pub(crate) fn options_for(&self, agent: Option<Agent>, machine: &Machine) -> Result<Options> {
        self.selection().options(agent, machine)
    }

    pub(crate) fn caller(
        &self,
        agent: Option<Agent>,
        channel: Channel,
        machine: &Machine,
    ) -> Caller {
        self.selection().caller(agent, channel, machine)
    }

    /// The runtime lasts as long as the process, which saves freeing it.
    pub(crate) fn load_quietly(&self, machine: &Machine) -> Result<&'static Runtime> {
        let options = self.options(machine)?.short_lived();
        Ok(Box::leak(Box::new(Runtime::load(&options))))
    }

    /// Loads the skills, and warns of the first few problems.
    pub(crate) fn load(&self, machine: &Machine) -> Result<&'static Runtime> {
        let runtime = self.load_quietly(machine)?;
        warn_of_some_problems(runtime);
        Ok(runtime)
    }

    /// As [`Self::load`], ready for the chosen ranker.
    pub(crate) fn load_for(
        &self,
        ranker: &RankerArgs,
        machine: &Machine,
    ) -> Result<&'static Runtime> {
        let runtime = ranker.choice(machine)?.load(self.options(machine)?.short_lived(), &Bars)?;
        warn_of_some_problems(&runtime);
        Ok(Box::leak(Box::new(runtime)))
    }

    /// As [`Self::load_for`], for a batch. A skill that is edited meanwhile has no vector.
    pub(crate) fn follow(&self, ranker: &RankerArgs, machine: &Machine) -> Result<Watcher> {
        let choice = ranker.choice(machine)?;
        if choice.is_hybrid() {
            choice.load(self.options(machine)?, &Bars)?;
        }
        let (selection, machine) = (self.selection(), machine.clone());
        let watcher = Watcher::new(move || {
            choice.without_waiting(selection.options(None, &machine.refreshed())?)
        })?;
        warn_of_some_problems(&watcher.current());
        Ok(watcher)
    }

    /// As [`Self::load_for`], for a server.
    pub(crate) fn watch(&self, ranker: &RankerArgs, caller: &Caller) -> Result<Arc<Watcher>> {
        let locations = &caller.machine.locations;
        let hub = environment::hub(locations);
        let watcher = Arc::new(self.selection().watch(ranker.flags(), hub, caller)?);
        warn_of_some_problems(&watcher.current());
        if ranker.choice(&caller.machine)?.is_hybrid()
            && let Some(builder) =
                commands::index::in_background(&locations.cwd, caller.agent, self, ranker)
        {
            index::keep_vectors_built(Arc::clone(&watcher), builder);
        }
        Ok(watcher)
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
