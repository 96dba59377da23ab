//! The arguments that pick some of the skills.

use savoir_clients::picking::{Candidate, Pick};
use savoir_clients::{Level, Machine, sets};
use savoir_install::provenance::Provenance;
use savoir_system::Result;

#[derive(clap::Args)]
#[group(id = "picks", multiple = true)]
pub(crate) struct PickArgs {
    /// The skills: each a name, `scope:name`, a path, or a quoted pattern with `*` and `?`
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The skills that savoir installed from this source; repeatable
    #[arg(long, value_name = "SOURCE")]
    source: Vec<String>,
    /// The skills of this plugin or extension; repeatable
    #[arg(long, value_name = "NAME")]
    plugin: Vec<String>,
    /// The skills of this named set; repeatable
    #[arg(long, value_name = "NAME")]
    set: Vec<String>,
}

impl PickArgs {
    /// `level` says whether the project's own sets count.
    pub(crate) fn picks(&self, machine: &Machine, level: Level) -> Result<Vec<Pick>> {
        let mut picks = Vec::from_iter(self.names.iter().map(|name| Pick::typed(name)));
        picks.extend(self.plugin.iter().map(|name| Pick::plugin(name)));
        for text in &self.source {
            let folders = Provenance::read(machine).folders_from(text, machine)?;
            picks.push(Pick::Source { text: text.clone(), folders });
        }
        for name in &self.set {
            picks.extend(sets::members(machine, name, level)?);
        }
        Ok(picks)
    }

    pub(crate) fn filter(&self, machine: &Machine) -> Result<Filter> {
        let lists = [&self.names, &self.source, &self.plugin, &self.set];
        let takes_all = lists.iter().all(|list| list.is_empty());
        Ok(Filter { picks: self.picks(machine, Level::Project)?, takes_all })
    }
}

/// The skills that a listing shows.
pub(crate) struct Filter {
    picks: Vec<Pick>,
    takes_all: bool,
}

impl Filter {
    pub(crate) fn takes(&self, skill: &Candidate<'_>) -> bool {
        self.takes_all || self.picks.iter().any(|pick| pick.covers(skill))
    }
}
