//! Adds skills from a source: [`Selection::open`] finds those that the user asks for, and
//! [`Selection::plan`] plans their install.

mod plan;

use std::sync::Arc;

use savoir_clients::Machine;
use savoir_runtime::Runtime;
use savoir_skill::SKILL_FILE;
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

pub use self::plan::Options;
use crate::fetch::{Extent, Fetcher, Offer, Remote};
use crate::inner_path::join;
use crate::source::{self, Origin, Source};
use crate::{Plan, Workspace, catalogue};

/// Stands for every skill, or every agent.
const EVERY: &str = "*";

/// Which skills the user asks for.
pub struct Request<'a> {
    /// As it was typed.
    pub source: &'a str,
    /// Their names, or `*`.
    pub skills: &'a [String],
    pub excluded: &'a [String],
    pub if_unnamed: IfUnnamed,
}

/// What happens to the skills of a source when the user names none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfUnnamed {
    Ask,
    TakeAll,
    /// Nothing is installed, whatever is named.
    List,
}

/// A source that has been opened, and the skills to take from it.
pub struct Selection {
    source: Source,
    remote: Arc<Remote>,
    /// Sorted by name.
    offers: Vec<Offer>,
    /// The user has said which skills to take.
    is_settled: bool,
}

impl Request<'_> {
    fn takes_all(&self) -> bool {
        match self.if_unnamed {
            IfUnnamed::List => false,
            IfUnnamed::TakeAll if self.skills.is_empty() => true,
            _ => self.skills.iter().any(|name| name == EVERY),
        }
    }
}

impl Selection {
    pub fn open(workspace: &Workspace, fetcher: &Fetcher, request: &Request<'_>) -> Result<Self> {
        workspace.check_typed_source(request.source)?;
        let mut source = find_source(&workspace.machine, fetcher, request.source)?;
        let named = request.skills.iter().filter(|name| *name != EVERY);
        let names: Vec<String> = named.chain(&source.skill).cloned().collect();
        let extent = if request.takes_all() && names.is_empty() && source.path.is_empty() {
            Extent::Whole
        } else {
            Extent::OnDemand
        };
        let remote = fetcher.open_typed(&mut source, extent)?;
        let mut offers = remote.offers(&source.path, &names)?;
        debug!(origin = %source.origin, path = source.path, offers = offers.len(), "found skills");
        keep_named(&mut offers, &names, &source)?;
        exclude(&mut offers, request.excluded)?;
        offers.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { source, remote, offers, is_settled: request.takes_all() || !names.is_empty() })
    }

    pub fn origin(&self) -> &Origin {
        &self.source.origin
    }

    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// Whether the user must still [`choose`](Self::choose) among the offers.
    pub fn needs_choice(&self) -> bool {
        !self.is_settled && self.offers.len() > 1
    }

    /// Keeps the offers at these positions.
    pub fn choose(&mut self, positions: &[usize]) -> Result<()> {
        if positions.is_empty() {
            return Err(Error::refused("no skill was chosen"));
        }
        self.offers = positions.iter().filter_map(|at| self.offers.get(*at).cloned()).collect();
        self.is_settled = true;
        Ok(())
    }
}

fn find_source(machine: &Machine, fetcher: &Fetcher, typed: &str) -> Result<Source> {
    let locations = &machine.locations;
    // A skill's folder right here wins over a repository or a catalogue's skill of that name.
    let folder = locations.cwd.join(typed);
    if folder.join(SKILL_FILE).exists() {
        Ok(Source::whole(Origin::Local(real(&folder))))
    } else if source::is_bare_name(typed) {
        catalogue::find(machine, fetcher, typed)
    } else {
        Source::parse(typed, &locations.cwd, &locations.home)
    }
}

/// With no name, keeps all but the internal skills.
fn keep_named(offers: &mut Vec<Offer>, names: &[String], source: &Source) -> Result<()> {
    if let Some(missing) = names.iter().find(|name| !offers.iter().any(|it| it.is_named(name))) {
        let message = format!("`{}` has no skill named `{missing}`", source.origin);
        return Err(Error::new(ErrorKind::NotFound, message).with_hint("`--list` shows its skills"));
    }
    if names.is_empty() {
        offers.retain(|offer| !offer.is_internal);
    } else {
        offers.retain(|offer| names.iter().any(|name| offer.is_named(name)));
    }
    if offers.is_empty() {
        let place = join(&source.origin.to_string(), &source.path);
        return Err(Error::new(ErrorKind::NotFound, format!("`{place}` holds no skill"))
            .with_hint(format!("a skill is a folder with a {SKILL_FILE}")));
    }
    Ok(())
}

fn exclude(offers: &mut Vec<Offer>, names: &[String]) -> Result<()> {
    for name in names {
        if !offers.iter().any(|offer| offer.is_named(name)) {
            return Err(Error::invalid(format!("there is no skill named `{name}` to exclude"))
                .with_hint("`--list` shows the skills"));
        }
        offers.retain(|offer| !offer.is_named(name));
    }
    Ok(())
}

/// Why some of the skills of an applied plan are switched off: a rule outlives the removal of its
/// skill.
pub fn still_disabled(machine: &Machine, plan: &Plan) -> Result<Vec<Error>> {
    let options = machine.options()?;
    if !options.may_disable_skills() {
        return Ok(Vec::new());
    }
    let runtime = Runtime::load(&options);
    let errors = plan.changes.iter().filter_map(|change| runtime.find(&change.name).err());
    Ok(errors.filter(|error| error.kind() == ErrorKind::Disabled).collect())
}
