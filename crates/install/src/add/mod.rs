//! Adds skills from a source: [`Selection::open`] finds those that the user asks for, and
//! [`Selection::plan`] plans their install.

mod left_out;
mod plan;

use std::sync::Arc;

use savoir_clients::Machine;
use savoir_runtime::Runtime;
use savoir_skill::SKILL_FILE;
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

pub use self::left_out::LeftOut;
pub use self::plan::{Options, Refusal};
use crate::entry::default_name;
use crate::fetch::{Extent, Fetcher, Offer, Remote, offers};
use crate::inner_path::{self, join, last_part};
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
    left_out: LeftOut,
    /// When the source is taken whole: the names of the skills that the user does without.
    whole_except: Option<Vec<String>>,
    /// The names of the skills that are excluded or skipped, which no other brings back.
    declined: Vec<String>,
    /// The user has said which skills to take.
    is_settled: bool,
}

impl Request<'_> {
    /// The skills that are named, here or in the source.
    fn names(&self, source: &Source) -> Vec<String> {
        self.skills.iter().filter(|name| *name != EVERY).chain(&source.skill).cloned().collect()
    }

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
        let is_whole = |source: &Source| request.takes_all() && request.names(source).is_empty();
        let extent = if is_whole(&source) && source.path.is_empty() {
            Extent::Whole
        } else {
            Extent::OnDemand
        };
        let remote = fetcher.open_typed(&mut source, extent)?;
        // Only now, since opening may find that what follows an `@` is part of a tag.
        let names = request.names(&source);
        let held = remote.offers(&source.path, &names)?;
        debug!(origin = %source.origin, path = source.path, held = held.len(), "found skills");
        check_excluded(&held, request.excluded)?;

        let submodules = remote.submodules(&source.path);
        let (mut offers, left_out) = if names.is_empty() {
            take_offered(held, &submodules, &source)?
        } else {
            take_named(held, &names, &submodules, &source)?
        };
        let is_one_skill = matches!(&offers[..], [only] if only.path == source.path);
        let whole_except = (is_whole(&source) && !is_one_skill).then(|| request.excluded.to_vec());
        offers.retain(|offer| !request.excluded.iter().any(|name| offer.is_named(name)));
        offers.sort_by(|a, b| a.name.cmp(&b.name));
        let is_settled = request.takes_all() || !names.is_empty();
        let declined = request.excluded.to_vec();
        Ok(Self { source, remote, offers, left_out, whole_except, declined, is_settled })
    }

    pub fn origin(&self) -> &Origin {
        &self.source.origin
    }

    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    pub fn left_out(&self) -> &LeftOut {
        &self.left_out
    }

    /// The offer that a plan installs under this name.
    pub fn offer_of(&self, name: &str) -> Option<&Offer> {
        self.offers.iter().find(|it| it.fault.is_none() && default_name(&it.name) == name)
    }

    /// Goes on without these skills.
    pub fn skip(&mut self, refusals: &[Refusal]) {
        self.offers.retain(|offer| refusals.iter().all(|it| it.offer.path != offer.path));
        self.declined.extend(refusals.iter().map(|it| it.offer.name.clone()));
        if let Some(except) = &mut self.whole_except {
            except.extend(refusals.iter().map(|it| it.offer.name.clone()));
        }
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
        // The user was told of them with the choice.
        self.left_out = LeftOut::default();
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

fn take_offered(
    held: Vec<Offer>,
    submodules: &[&str],
    source: &Source,
) -> Result<(Vec<Offer>, LeftOut)> {
    let (offers, skills): (Vec<_>, _) = held.into_iter().partition(|it| it.left_out.is_none());
    // One that is part of a skill has that skill refused.
    let apart = submodules
        .iter()
        .filter(|path| !offers.iter().any(|offer| inner_path::is_within(path, &offer.path)));
    let left_out = LeftOut { skills, submodules: apart.map(|path| path.to_string()).collect() };
    if !offers.is_empty() {
        return Ok((offers, left_out));
    }
    let place = join(&source.origin.to_string(), &source.path);
    let (fault, hint) = match left_out.notes() {
        notes if notes.is_empty() => ("holds", format!("a skill is a folder with a {SKILL_FILE}")),
        notes => ("offers", notes.join("\n")),
    };
    Err(Error::new(ErrorKind::NotFound, format!("`{place}` {fault} no skill")).with_hint(hint))
}

/// Of the other skills, only those that a name could also mean count as left out.
fn take_named(
    mut held: Vec<Offer>,
    names: &[String],
    submodules: &[&str],
    source: &Source,
) -> Result<(Vec<Offer>, LeftOut)> {
    let mut paths = Vec::new();
    for name in names {
        let offer = offers::named(&held, name).ok_or_else(|| no_skill(name, submodules, source))?;
        paths.push(offer.path.clone());
    }
    held.retain(|offer| names.iter().any(|name| offer.is_named(name)));
    let (offers, mut skills): (_, Vec<_>) =
        held.into_iter().partition(|it| paths.contains(&it.path));
    for skill in &mut skills {
        skill.left_out.get_or_insert(offers::NAMESAKE);
    }
    Ok((offers, LeftOut { skills, submodules: Vec::new() }))
}

fn no_skill(name: &str, submodules: &[&str], source: &Source) -> Error {
    let hint = match submodules.iter().find(|path| **path == name || last_part(path) == name) {
        Some(path) => format!("`{path}` is a git submodule: add its own repository"),
        None => "`--list` shows its skills".into(),
    };
    let message = format!("`{}` has no skill named `{name}`", source.origin);
    Error::new(ErrorKind::NotFound, message).with_hint(hint)
}

fn check_excluded(held: &[Offer], names: &[String]) -> Result<()> {
    match names.iter().find(|name| offers::named(held, name).is_none()) {
        Some(name) => Err(Error::invalid(format!("there is no skill named `{name}` to exclude"))
            .with_hint("`--list` shows the skills")),
        None => Ok(()),
    }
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
