//! Adds skills from a source.

use std::sync::Arc;

use savoir_clients::{Level, folders};
use savoir_skill::SKILL_FILE;
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};

use crate::entry::{installed_name, lock};
use crate::fetch::snapshot::join;
use crate::fetch::{Appetite, Fetched, Fetcher, Offer, Remote};
use crate::lockfile::{Locked, Placement};
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner};
use crate::source::{self, Origin, Source};
use crate::{Plan, Workspace, catalogue};

/// A source that has been opened, and the skills to choose from.
pub struct Shelf {
    pub source: Source,
    pub offers: Vec<Offer>,
    /// The user has named the skills, and `offers` holds those alone.
    pub is_chosen: bool,
    remote: Arc<Remote>,
}

#[derive(Debug, Default)]
pub struct Options {
    /// `None` leaves them to the manifest.
    pub agents: Option<Vec<String>>,
    pub rename: Option<String>,
    pub copy: bool,
    pub link: bool,
    pub library: bool,
    pub force: bool,
}

impl Shelf {
    /// With `all`, the source is downloaded whole, which is then quicker.
    pub fn open(
        workspace: &Workspace,
        fetcher: &Fetcher,
        typed: &str,
        names: &[String],
        all: bool,
    ) -> Result<Self> {
        let locations = &workspace.machine.locations;
        let is_own_folder = locations.cwd.join(typed).join(SKILL_FILE).exists();
        let mut source = match source::is_bare_name(typed) {
            _ if is_own_folder => Source::whole(Origin::Local(real(&locations.cwd.join(typed)))),
            true => catalogue::find(&workspace.machine, fetcher, typed)?,
            false => Source::parse(typed, &locations.cwd, &locations.home)?,
        };
        let names: Vec<String> = names.iter().cloned().chain(source.skill.clone()).collect();
        let appetite = if all && names.is_empty() && source.path.is_empty() {
            Appetite::All
        } else {
            Appetite::Some
        };
        let remote = fetcher.open_typed(&mut source, appetite)?;
        let mut offers = remote.offers(&source.path, &names)?;
        if let Some(missing) =
            names.iter().find(|name| !offers.iter().any(|offer| offer.is_named(name)))
        {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("`{}` has no skill named `{missing}`", source.origin),
            )
            .with_hint("`--list` shows its skills"));
        }
        offers.retain(|offer| {
            if names.is_empty() {
                !offer.is_internal
            } else {
                names.iter().any(|name| offer.is_named(name))
            }
        });
        offers.sort_by(|a, b| a.name.cmp(&b.name));
        if offers.is_empty() {
            let place = join(&source.origin.to_string(), &source.path);
            return Err(Error::new(ErrorKind::NotFound, format!("`{place}` holds no skill"))
                .with_hint(format!("a skill is a folder with a {SKILL_FILE}")));
        }
        Ok(Self { source, offers, is_chosen: !names.is_empty(), remote })
    }

    /// Plans to install every offer that is left on the shelf.
    pub fn plan(
        &self,
        workspace: &Workspace,
        fetcher: &Fetcher,
        options: &Options,
    ) -> Result<Plan> {
        if options.rename.is_some() && self.offers.len() > 1 {
            return Err(Error::invalid("`--as` names one skill, and several are chosen")
                .with_hint("choose one with `--skill`"));
        }
        let mut planner = Planner::new(workspace, Some(fetcher));
        let agents = options.agents.as_ref().map(|ids| agent_ids(ids)).transpose()?;
        let paths: Vec<&str> = self.offers.iter().map(|offer| offer.path.as_str()).collect();
        let fetched = if options.link {
            vec![None; paths.len()]
        } else {
            self.remote.skills(&paths)?.into_iter().map(Some).collect()
        };
        let (mut names, mut refused) = (std::collections::BTreeSet::new(), Vec::new());
        for (offer, fetched) in self.offers.iter().zip(fetched) {
            let name = installed_name(offer, options.rename.as_deref())?;
            if !names.insert(name.clone()) {
                return Err(Error::refused(format!("two of the skills would be named `{name}`"))
                    .with_hint("add one of them with `--as NAME`"));
            }
            let planned = fetched.transpose().and_then(|it| {
                self.plan_one(&mut planner, &name, offer, it, agents.clone(), options)
            });
            match planned {
                Err(error) if self.offers.len() > 1 && error.kind() == ErrorKind::Refused => {
                    refused.push((offer.name.as_str(), error));
                }
                other => other?,
            }
        }
        // All at once, so that nobody has to find them one download at a time.
        if let Some((_, first)) = refused.first() {
            let names: Vec<&str> = refused.iter().map(|(name, _)| *name).collect();
            return Err(first.clone().with_hint(format!(
                "pass `--exclude {}`; to have one all the same, add it alone with `--skill SKILL --as NAME`",
                names.join(",")
            )));
        }
        planner.finish()
    }

    fn plan_one(
        &self,
        planner: &mut Planner<'_>,
        name: &str,
        offer: &Offer,
        fetched: Option<Fetched>,
        agents: Option<Vec<String>>,
        options: &Options,
    ) -> Result<()> {
        let workspace = planner.workspace;
        let main = workspace
            .main_folder(name, &Placement { library: options.library, ..Placement::default() })?;
        let (origin, path) = match &self.source.origin {
            Origin::Local(folder) if folder.is_dir() => {
                let own = real(&folder.join(&offer.path));
                if main.starts_with(&own) && !options.link || main == own {
                    return Err(Error::refused(format!(
                        "`{}` would be installed inside itself",
                        own.display()
                    ))
                    .with_hint("add it with `--global`, or from another project"));
                }
                if options.link {
                    (Origin::Local(own), "")
                } else {
                    (self.source.origin.clone(), offer.path.as_str())
                }
            }
            _ if options.link => {
                return Err(Error::invalid("`--link` needs a folder on this machine")
                    .with_hint("clone the source, and link the clone"));
            }
            origin => (origin.clone(), offer.path.as_str()),
        };
        let source = workspace.written(&origin);
        let present = workspace
            .lockfile
            .get(name)
            .or(workspace.installed.get(name).filter(|it| it.placement.link));
        if let Some(other) = present.filter(|it| it.source != source || it.path != path) {
            return Err(Error::refused(format!(
                "`{name}` is already installed, from `{}`",
                join(&other.source, &other.path)
            ))
            .with_hint("install under another name with `--as NAME`, or remove the other first"));
        }

        let mut wanted = Wanted {
            source,
            path: Some(path.into()),
            reference: self.source.reference.clone(),
            ..workspace.manifest.skills.get(name).cloned().unwrap_or_default()
        };
        // Adding a skill again for one more agent keeps it for the others.
        wanted.agents = agents
            .map(|new| {
                sorted(
                    new.into_iter()
                        .chain(present.into_iter().flat_map(|it| it.placement.agents.clone())),
                )
            })
            .or(wanted.agents);
        (wanted.copy, wanted.link, wanted.library) = (
            options.copy.then_some(true).or(wanted.copy),
            options.link.then_some(true),
            options.library.then_some(true),
        );
        let is_personal = options.link
            && (workspace.level == Level::User
                || !matches!(&origin, Origin::Local(it) if it.starts_with(&workspace.root)));
        if wanted.agents.is_none() && planner.manifest.agents.is_none() && !options.library {
            let present = sorted(
                folders::all()
                    .filter(|it| it.is_present(&workspace.machine))
                    .map(|it| it.id.to_owned()),
            );
            match is_personal {
                true => wanted.agents = Some(present),
                false if present.is_empty() => {}
                false => planner.manifest.set_agents(present),
            }
        }
        let entry = Locked {
            source: wanted.source.clone(),
            path: path.into(),
            reference: wanted.reference.clone(),
            placement: planner.manifest.placement(&wanted),
            ..Locked::default()
        };
        if !is_personal {
            planner.manifest.set(name, wanted)?;
        }
        let (locked, tree) = match fetched {
            Some(fetched) => {
                lock(name, entry, fetched).map(|(locked, tree)| (locked, Some(Arc::new(tree))))?
            }
            None => (entry, None),
        };
        planner.install(
            name,
            locked,
            tree,
            if options.force { OnEdit::Backup } else { OnEdit::Merge },
        )
    }
}

fn sorted(ids: impl Iterator<Item = String>) -> Vec<String> {
    ids.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// `*` stands for every agent whose folder is a hidden one: `skills/` is often an author's own.
fn agent_ids(typed: &[String]) -> Result<Vec<String>> {
    if typed.iter().any(|id| id == "*") {
        return Ok(folders::all()
            .filter(|it| it.project.starts_with('.'))
            .map(|it| it.id.into())
            .collect());
    }
    typed.iter().map(|id| folders::of(id).map(|it| it.id.into())).collect()
}
