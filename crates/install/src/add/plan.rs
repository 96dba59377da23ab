//! Gives each selected skill its entry in the manifest, and hands it to the planner.

use std::collections::BTreeMap;
use std::path::PathBuf;

use savoir_clients::folders;
use savoir_skill::text::some_of;
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

use super::{EVERY, Selection};
use crate::dependencies::{self, Need, unmet};
use crate::entry::{Incoming, installed_name};
use crate::fetch::{Fetched, Fetcher, Offer, Remote};
use crate::inner_path::join;
use crate::lockfile::{Locked, Placement, sorted};
use crate::manifest::{Wanted, Whole};
use crate::neighbours::Neighbours;
use crate::planner::{OnEdit, Planner};
use crate::source::{Origin, Source};
use crate::{Action, Plan, Workspace};

/// How the skills are installed.
#[derive(Debug, Default)]
pub struct Options {
    /// `None` leaves them to the manifest.
    pub agents: Option<Vec<String>>,
    /// The absolute folders of agents that savoir does not know.
    pub dirs: Vec<PathBuf>,
    pub rename: Option<String>,
    /// Agents get copies instead of links.
    pub copy: bool,
    /// The skill itself is a link to its source folder.
    pub link: bool,
    pub library: bool,
    /// Somebody's work that is in the way is replaced, with a backup.
    pub force: bool,
    /// The skills that these need are not brought.
    pub without_dependencies: bool,
}

/// Why one of several skills cannot be installed.
pub struct Refusal {
    pub offer: Offer,
    pub reason: String,
}

impl Selection {
    /// Plans to install the selected skills. All the refusals come at once, so that nobody has to
    /// find them one download at a time. A plan that comes with any is only to be shown:
    /// [`skip`](Self::skip) them, and plan again.
    pub fn plan(
        &self,
        workspace: &Workspace,
        fetcher: &Fetcher,
        options: &Options,
    ) -> Result<(Plan, Vec<Refusal>)> {
        let is_several = self.offers.len() > 1;
        if options.rename.is_some() && is_several {
            return Err(Error::invalid("`--as` names one skill, and several are chosen")
                .with_hint("choose one with `--skill`"));
        }
        let mut adder = Adder {
            workspace,
            planner: Planner::new(workspace, Some(fetcher)),
            source: &self.source,
            options,
            agents: options.agents.as_deref().map(agent_ids).transpose()?,
            paths: BTreeMap::new(),
            needs: Vec::new(),
        };
        let mut refusals = Vec::new();
        for (offer, fetched) in self.offers.iter().zip(self.fetch(options)?) {
            match adder.add(offer, fetched) {
                Err(error) if is_several && error.kind() == ErrorKind::Refused => {
                    refusals.push(Refusal { offer: offer.clone(), reason: error.to_string() });
                }
                added => added?,
            }
        }
        for (name, error) in adder.meet_needs(fetcher, &self.declined) {
            let Some(offer) = self.offer_of(&name).filter(|_| is_several) else {
                return Err(error);
            };
            refusals.push(Refusal { offer: offer.clone(), reason: error.to_string() });
        }
        let Adder { mut planner, paths, .. } = adder;
        if let Some(except) = self.whole_except.clone().filter(|_| !options.link) {
            let path = Some(self.source.path.clone()).filter(|path| !path.is_empty());
            let source = workspace.written(&self.source.origin);
            planner.manifest.set_whole(Whole { source, path, except })?;
        }
        let mut plan = planner.finish()?;
        if let Remote::Files(snapshot) = &*self.remote {
            let neighbours = Neighbours::after(&plan.changes);
            let changes = plan.changes.iter();
            plan.warnings.extend(
                changes.filter_map(|it| neighbours.warning(it, snapshot, paths.get(&it.name)?)),
            );
        }
        plan.warnings.extend(unmet::unreadable(&plan.changes));
        plan.warnings.extend(self.left_out.notes());
        Ok((plan, refusals))
    }

    /// The files of each offer, in one request. A link needs none.
    fn fetch(&self, options: &Options) -> Result<Vec<Result<Option<Fetched>>>> {
        if options.link {
            return Ok(vec![Ok(None); self.offers.len()]);
        }
        let paths: Vec<&str> = self.offers.iter().map(|offer| offer.path.as_str()).collect();
        Ok(self.remote.skills(&paths)?.into_iter().map(|skill| skill.map(Some)).collect())
    }
}

struct Adder<'a> {
    workspace: &'a Workspace,
    planner: Planner<'a>,
    source: &'a Source,
    options: &'a Options,
    /// The ids of the agents that the user named.
    agents: Option<Vec<String>>,
    /// The folder in the source of each skill so far, by its installed name.
    paths: BTreeMap<String, String>,
    needs: Vec<Need>,
}

impl Adder<'_> {
    fn add(&mut self, offer: &Offer, fetched: Result<Option<Fetched>>) -> Result<()> {
        let name = &installed_name(offer, self.options.rename.as_deref())?;
        if let Some(other) = self.paths.get(name) {
            let message = format!("`{other}` and `{}` would both be named `{name}`", offer.path);
            return Err(Error::refused(message).with_hint("add one of them with `--as NAME`"));
        }
        self.paths.insert(name.clone(), offer.path.clone());
        let fetched = fetched?;
        if let Some(Fetched { ignored, .. }) = fetched.as_ref().filter(|it| !it.ignored.is_empty())
        {
            let files = some_of(&Vec::from_iter(ignored.keys().map(String::as_str)));
            self.planner.warn(format!(
                "`{name}` comes without what git ignores: {files}; `--link` copies nothing"
            ));
        }
        let source = self.source_of(name, offer)?;
        let mut wanted = self.manifest_entry(name, &source)?;
        let link = Placement { link: self.options.link, ..Placement::default() };
        let is_personal = self.workspace.is_personal_link(&self.workspace.new_entry(&source, link));

        // When nothing says which agents get the skill, those on this machine do.
        let manifest = &mut self.planner.manifest;
        let has_readers = wanted.agents.is_some() || !wanted.dirs.is_empty();
        if !has_readers && manifest.agents.is_none() && !self.options.library {
            let present = self.workspace.agents_on_machine();
            debug!(agents = ?present, "no agent is named, so those on this machine count");
            if is_personal {
                wanted.agents = Some(present);
            } else if !present.is_empty() {
                manifest.set_agents(present);
            }
        }
        let entry = self.workspace.new_entry(&source, manifest.placement(&wanted));
        if !is_personal {
            manifest.set(name, wanted)?;
            self.planner.give_consent(&source.origin);
        }
        let on_edit = if self.options.force { OnEdit::BackUp } else { OnEdit::Merge };
        let incoming = Incoming::new(name, entry, fetched)?;
        let needs = Need::all_of(self.workspace, name, &incoming);
        self.planner.install(name, incoming, on_edit)?;
        self.needs.extend(needs);
        Ok(())
    }

    /// Returns the failure of each skill whose needs cannot be met.
    fn meet_needs(&mut self, fetcher: &Fetcher, declined: &[String]) -> BTreeMap<String, Error> {
        let updated = self.planner.changes().iter().filter(|it| it.action == Action::Update);
        let updated = updated.filter_map(|it| Some((&*it.name, self.planner.entry(&it.name)?)));
        let mut warnings = unmet::after_repinning(self.workspace, &updated.collect::<Vec<_>>());
        let mut needs = std::mem::take(&mut self.needs);
        if self.options.without_dependencies {
            let arriving: Vec<&str> = self.paths.keys().map(String::as_str).collect();
            warnings.extend(unmet::after_arriving(self.workspace, &needs, &arriving));
            needs.clear();
        }
        warnings.into_iter().for_each(|warning| self.planner.warn(warning));
        dependencies::bring(&mut self.planner, fetcher, needs, declined)
    }

    /// The source to record for one offer. That of a link is the skill's own folder.
    fn source_of(&self, name: &str, offer: &Offer) -> Result<Source> {
        let Options { link, library, .. } = *self.options;
        let main =
            self.workspace.main_folder(name, &Placement { library, ..Default::default() })?;
        match &self.source.origin {
            Origin::Local(folder) if folder.is_dir() => {
                let own = real(&folder.join(&offer.path));
                // In a folder of the user's choice, the source would pass for savoir's copy.
                let is_in_chosen_folder =
                    self.options.dirs.iter().any(|dir| real(dir).join(name).starts_with(&own));
                if main == own || (main.starts_with(&own) && !link) || is_in_chosen_folder {
                    let message = format!("`{}` would be installed inside itself", own.display());
                    return Err(Error::refused(message)
                        .with_hint("add it with `--global`, or from another project"));
                }
                if link {
                    return Ok(Source::whole(Origin::Local(own)));
                }
            }
            _ if link => {
                return Err(Error::invalid("`--link` needs a folder on this machine")
                    .with_hint("clone the source, and link the clone"));
            }
            _ => {}
        }
        Ok(Source { path: offer.path.clone(), ..self.source.clone() })
    }

    /// What the options leave unsaid of `agents` and `copy` stays as the manifest has it.
    fn manifest_entry(&self, name: &str, source: &Source) -> Result<Wanted> {
        let written = self.workspace.written(&source.origin);
        let current = self.workspace.current_entry(name);
        if let Some(other) = current.filter(|it| it.source != written || it.path != source.path) {
            let other = join(&other.source, &other.path);
            return Err(Error::refused(format!("`{name}` is already installed, from `{other}`"))
                .with_hint(
                    "install under another name with `--as NAME`, or remove the other first",
                ));
        }
        let before = self.workspace.manifest.skills.get(name).cloned().unwrap_or_default();
        let dirs = self.options.dirs.iter().map(|dir| self.workspace.written_folder(dir));
        let earlier_dirs = current.filter(|_| !self.options.library).map(|it| &it.placement.dirs);
        Ok(Wanted {
            source: written,
            path: Some(source.path.clone()),
            reference: source.reference.clone(),
            agents: self.named_agents_and_those_of(current).or(before.agents),
            copy: self.options.copy.then_some(true).or(before.copy),
            link: self.options.link.then_some(true),
            library: self.options.library.then_some(true),
            dirs: sorted(dirs.chain(earlier_dirs.into_iter().flatten().cloned())),
        })
    }

    /// Adding a skill again for one more agent keeps it for the others.
    fn named_agents_and_those_of(&self, current: Option<&Locked>) -> Option<Vec<String>> {
        let earlier = current.iter().flat_map(|entry| &entry.placement.agents);
        Some(sorted(self.agents.as_ref()?.iter().chain(earlier)))
    }
}

/// `*` stands for every agent whose folder is a hidden one.
fn agent_ids(typed: &[String]) -> Result<Vec<String>> {
    if typed.iter().any(|id| id == EVERY) {
        let hidden = folders::all().filter(|it| it.is_hidden());
        return Ok(hidden.map(|it| it.id.into()).collect());
    }
    typed.iter().map(|id| folders::of(id).map(|it| it.id.into())).collect()
}
