//! Gives each selected skill its entry in the manifest, and hands it to the planner.

use std::collections::BTreeSet;

use savoir_clients::{Level, folders};
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

use super::{EVERY, Selection};
use crate::entry::{Incoming, installed_name};
use crate::fetch::{Fetched, Fetcher, Offer};
use crate::inner_path::join;
use crate::lockfile::{Locked, Placement};
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner};
use crate::source::{Origin, Source};
use crate::{Plan, Workspace};

/// How the skills are installed.
#[derive(Debug, Default)]
pub struct Options {
    /// `None` leaves them to the manifest.
    pub agents: Option<Vec<String>>,
    pub rename: Option<String>,
    /// Agents get copies instead of links.
    pub copy: bool,
    /// The skill itself is a link to its source folder.
    pub link: bool,
    pub library: bool,
    /// Somebody's work that is in the way is replaced, with a backup.
    pub force: bool,
}

impl Selection {
    /// Plans to install every selected skill, or none.
    pub fn plan(
        &self,
        workspace: &Workspace,
        fetcher: &Fetcher,
        options: &Options,
    ) -> Result<Plan> {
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
        };
        let mut names = BTreeSet::new();
        let mut refused = Vec::new();
        for (offer, fetched) in self.offers.iter().zip(self.fetch(options)?) {
            let name = installed_name(offer, options.rename.as_deref())?;
            if !names.insert(name.clone()) {
                return Err(Error::refused(format!("two of the skills would be named `{name}`"))
                    .with_hint("add one of them with `--as NAME`"));
            }
            match fetched.and_then(|fetched| adder.add(&name, offer, fetched)) {
                Ok(()) => {}
                // Told all at once, so that nobody has to find them one download at a time.
                Err(error) if is_several && error.kind() == ErrorKind::Refused => {
                    debug!(name, %error, "refused");
                    refused.push((offer.name.as_str(), error));
                }
                Err(error) => return Err(error),
            }
        }
        if let Some((_, first)) = refused.first() {
            let names: Vec<&str> = refused.iter().map(|(name, _)| *name).collect();
            return Err(first.clone().with_hint(format!(
                "pass `--exclude {}`; to have one all the same, add it alone with \
                 `--skill SKILL --as NAME`",
                names.join(",")
            )));
        }
        adder.planner.finish()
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
}

impl Adder<'_> {
    fn add(&mut self, name: &str, offer: &Offer, fetched: Option<Fetched>) -> Result<()> {
        let source = self.source_of(name, offer)?;
        let mut wanted = self.manifest_entry(name, &source)?;
        let is_personal = self.is_personal_link(&source.origin);

        // When nothing says which agents get the skill, those on this machine do.
        let manifest = &mut self.planner.manifest;
        if wanted.agents.is_none() && manifest.agents.is_none() && !self.options.library {
            let present = agents_on_machine(self.workspace);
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
        self.planner.install(name, Incoming::new(name, entry, fetched)?, on_edit)
    }

    /// The source to record for one offer. That of a link is the skill's own folder.
    fn source_of(&self, name: &str, offer: &Offer) -> Result<Source> {
        let Options { link, library, .. } = *self.options;
        let main =
            self.workspace.main_folder(name, &Placement { library, ..Default::default() })?;
        match &self.source.origin {
            Origin::Local(folder) if folder.is_dir() => {
                let own = real(&folder.join(&offer.path));
                if main == own || (main.starts_with(&own) && !link) {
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
        Ok(Wanted {
            source: written,
            path: Some(source.path.clone()),
            reference: source.reference.clone(),
            agents: self.named_agents_and_those_of(current).or(before.agents),
            copy: self.options.copy.then_some(true).or(before.copy),
            link: self.options.link.then_some(true),
            library: self.options.library.then_some(true),
        })
    }

    /// Adding a skill again for one more agent keeps it for the others.
    fn named_agents_and_those_of(&self, current: Option<&Locked>) -> Option<Vec<String>> {
        let earlier = current.iter().flat_map(|entry| &entry.placement.agents);
        Some(sorted(self.agents.as_ref()?.iter().chain(earlier).cloned()))
    }

    /// Whether this is a link that would mean nothing on another machine. Such a link stays out of
    /// the manifest and the lockfile.
    fn is_personal_link(&self, origin: &Origin) -> bool {
        let is_in_project = self.workspace.level == Level::Project
            && matches!(origin, Origin::Local(folder) if folder.starts_with(&self.workspace.root));
        self.options.link && !is_in_project
    }
}

fn agents_on_machine(workspace: &Workspace) -> Vec<String> {
    let present = folders::all().filter(|it| it.is_present(&workspace.machine));
    sorted(present.map(|it| it.id.to_owned()))
}

fn sorted(ids: impl Iterator<Item = String>) -> Vec<String> {
    ids.collect::<BTreeSet<_>>().into_iter().collect()
}

/// `*` stands for every agent whose folder is a hidden one: `skills/` is often an author's own.
fn agent_ids(typed: &[String]) -> Result<Vec<String>> {
    if typed.iter().any(|id| id == EVERY) {
        let hidden = folders::all().filter(|it| it.project.starts_with('.'));
        return Ok(hidden.map(|it| it.id.into()).collect());
    }
    typed.iter().map(|id| folders::of(id).map(|it| it.id.into())).collect()
}
