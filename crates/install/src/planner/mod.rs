//! Builds the plan for skills to arrive, change or leave.
//!
//! Each skill goes through three stages: its locations are read, [`decide`] says what happens at
//! each, and that is added to the plan. Only the first two can fail, so a skill that is refused
//! leaves nothing in the plan.

mod decide;
mod edited;

use std::path::PathBuf;
use std::sync::Arc;

use savoir_clients::Level;
use savoir_skill::tree::Tree;
use savoir_system::Result;
use savoir_system::fs::TextFile;
use tracing::debug;

pub(crate) use self::decide::OnEdit;
use self::decide::{Decider, Departure, Step};
use crate::consent::{self, Consent};
use crate::disk::{self, Found};
use crate::entry::Incoming;
use crate::fetch::Fetcher;
use crate::location::{self, Expected, Location};
use crate::lockfile::{self, Locked, Lockfile};
use crate::manifest::{self, Manifest};
use crate::patch::Patch;
use crate::source::Origin;
use crate::transaction::{Content, Old, Operation};
use crate::{Action, Change, Plan, Workspace, pinned};

pub(crate) struct Planner<'a> {
    /// Everything as it was before the command.
    pub(crate) workspace: &'a Workspace,
    fetcher: Option<&'a Fetcher>,
    /// This and the next three are the workspace's records as they will be.
    pub(crate) manifest: Manifest,
    lockfile: Lockfile,
    installed: Lockfile,
    consent: Consent,
    /// The packages in a skill's folder go with it only when the user asks to remove that skill.
    pub(crate) removes_packages: bool,
    plan: Plan,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(workspace: &'a Workspace, fetcher: Option<&'a Fetcher>) -> Self {
        Self {
            workspace,
            fetcher,
            manifest: workspace.manifest.clone(),
            lockfile: workspace.lockfile.clone(),
            installed: workspace.installed.clone(),
            consent: workspace.consent.clone(),
            removes_packages: false,
            plan: Plan::default(),
        }
    }

    /// What a name will stand for.
    pub(crate) fn entry(&self, name: &str) -> Option<&Locked> {
        self.lockfile.get(name).or(self.installed.get(name).filter(|it| it.placement.link))
    }

    /// Every [`entry`](Self::entry), with its name.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &Locked)> {
        self.lockfile.iter().chain(self.installed.iter().filter(|(_, it)| it.placement.link))
    }

    pub(crate) fn changes(&self) -> &[Change] {
        &self.plan.changes
    }

    pub(crate) fn changes_skill(&self, name: &str) -> bool {
        self.plan.changes.iter().any(|change| change.name == name)
    }

    pub(crate) fn note_needed_by(&mut self, name: &str, dependent: &str) {
        if let Some(change) = self.plan.changes.iter_mut().rfind(|change| change.name == name) {
            change.needed_by = Some(dependent.into());
        }
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.plan.warnings.push(warning);
    }

    /// For an origin that the user named.
    pub(crate) fn give_consent(&mut self, origin: &Origin) {
        if let Some(path) = self.workspace.outside_path(origin) {
            self.consent.give(path);
        }
    }

    /// Plans a link to `target` in place of the file that git checked out for it.
    pub(crate) fn make_link(&mut self, path: PathBuf, target: PathBuf) -> Result<()> {
        self.plan.warnings.push(format!(
            "git checked `{}` out as a file, since `core.symlinks` is off; it becomes a link again",
            path.display()
        ));
        let old = Old::DiscardIf(Found::at(&path)?.fingerprint());
        let content = Content::Link { target, copy: None };
        self.plan.operations.push(Operation { path, content, old });
        Ok(())
    }

    /// Plans for the skill `name` to be as `incoming` says.
    pub(crate) fn install(
        &mut self,
        name: &str,
        incoming: Incoming,
        on_edit: OnEdit,
    ) -> Result<()> {
        // What a teammate locked on another system was never checked for this one.
        if let Some(tree) = &incoming.tree {
            crate::usable::check_names_for_windows(name, tree)?;
        }
        let locations = location::read_all(self.workspace, name, &incoming.locked)?;
        let main = &locations[0];

        let decider = Decider::new(self.workspace, self.fetcher, name, on_edit);
        let mut steps = Vec::new();
        for location in &locations {
            if !location.is_up_to_date(&incoming.locked, decider.previous()) {
                steps.push((location, decider.arrival(location, &incoming)?));
            }
        }
        let left = self.locations_left(name, decider.previous(), &incoming.locked, &locations)?;
        let departure = decider.departure(left)?;

        let has_edits = steps.iter().any(|(_, step)| step.leaves_edits());
        let merged = steps
            .iter()
            .any(|it| matches!(it, (_, Step::Merge { patch, .. }) if !patch.is_empty()));
        self.record_installed(name, &incoming, main, &steps);

        let operations_before = self.plan.operations.len();
        for (location, step) in steps {
            self.add_step(location, step, &incoming);
        }
        if has_edits && locations.iter().any(|other| are_different_copies(main, other)) {
            self.plan.warnings.push(format!(
                "the copies of `{name}` differ, so they count as two skills: \
                 make the same edit in each"
            ));
        }
        self.add_departure(departure);

        let changes_disk = self.plan.operations.len() > operations_before;
        if let Some(action) = self.action(name, &incoming.locked, changes_disk) {
            let change = self.describe(name, action, &incoming, main);
            self.plan.changes.push(Change { merged, ..change });
        }
        self.store_and_lock(name, incoming);
        Ok(())
    }

    /// Edits that are kept still stand on the version that they were made to, which a later merge
    /// needs as its base.
    fn record_installed(
        &mut self,
        name: &str,
        incoming: &Incoming,
        main: &Location,
        steps: &[(&Location, Step)],
    ) {
        let entry = match steps.iter().find(|(location, _)| location.path == main.path) {
            Some((_, Step::KeepEdits { base: Some(base) })) => {
                self.store(&base.entry.hash, &base.tree);
                &base.entry
            }
            Some((_, Step::KeepEdits { base: None })) if self.installed.contains_key(name) => {
                return;
            }
            _ => &incoming.locked,
        };
        self.installed.insert(name.into(), entry.clone());
    }

    pub(crate) fn uninstall(&mut self, name: &str, on_edit: OnEdit) -> Result<()> {
        let decider = Decider::new(self.workspace, self.fetcher, name, on_edit);
        if let Some(previous) = decider.previous() {
            let locations = location::read_all(self.workspace, name, previous)?;
            let folder = locations[0].path.clone();
            self.add_departure(decider.departure(locations)?);
            self.plan.changes.push(Change {
                name: name.into(),
                action: Action::Remove,
                source: previous.source.clone(),
                folder,
                old_version: previous.version.clone(),
                new_version: None,
                old: None,
                new: None,
                merged: false,
                needed_by: None,
            });
        }
        self.forget(name);
        Ok(())
    }

    /// Takes a skill out of the three records.
    pub(crate) fn forget(&mut self, name: &str) {
        self.manifest.remove(name);
        self.lockfile.remove(name);
        self.installed.remove(name);
    }

    /// Completes the plan with the records that changed, so that one transaction holds it all.
    pub(crate) fn finish(mut self) -> Result<Plan> {
        let workspace = self.workspace;
        self.manifest.note_removals()?;
        let manifest = self.manifest.text();
        if manifest != workspace.manifest.text() {
            self.add_text(workspace.confined(&workspace.root.join(manifest::FILE))?, &manifest)?;
        }
        if self.lockfile != workspace.lockfile {
            let path = workspace.confined(&workspace.root.join(lockfile::FILE))?;
            self.add_text(path, &lockfile::render(&self.lockfile)?)?;
        }
        let must_record_consent = match &workspace.recorded_consent {
            Some(recorded) => *recorded != self.consent,
            // Without the record, a later command would take each installed source for allowed.
            None => self.installed != workspace.installed || self.consent != Consent::default(),
        };
        if must_record_consent {
            self.add_text(workspace.state.join(consent::FILE), &self.consent.render()?)?;
        }
        if self.installed != workspace.installed {
            let path = workspace.state.join(lockfile::INSTALLED_FILE);
            self.add_text(path, &lockfile::render(&self.installed)?)?;
        }
        let entries = self.installed.values().chain(self.lockfile.values());
        self.plan.bases = entries.map(|entry| entry.hash.clone()).collect();
        debug!(changes = self.plan.changes.len(), writes = self.plan.operations.len(), "planned");
        Ok(self.plan)
    }

    /// The locations that `previous` had and `next` has not, such as that of a dropped agent.
    fn locations_left(
        &self,
        name: &str,
        previous: Option<&Locked>,
        next: &Locked,
        next_locations: &[Location],
    ) -> Result<Vec<Location>> {
        let Some(previous) = previous.filter(|it| it.placement != next.placement) else {
            return Ok(Vec::new());
        };
        let mut left = location::read_all(self.workspace, name, previous)?;
        left.retain(|old| next_locations.iter().all(|new| new.path != old.path));
        Ok(left)
    }

    fn add_step(&mut self, location: &Location, step: Step, incoming: &Incoming) {
        let path = location.path.display();
        match step {
            Step::Write if disk::has_packages(&location.path) => {
                self.replace_with_backup(location, new_content(location, incoming));
            }
            Step::Write => self.put(location, new_content(location, incoming)),
            Step::BackUpAndWrite => self.replace_work(location, new_content(location, incoming)),
            Step::Patch(patch) => self.patch(location, patch),
            Step::BackUpAndPatch(patch) => self.replace_work(location, Content::Patched(patch)),
            Step::KeepEdits { .. } => {
                let global = if self.workspace.level == Level::User { " --global" } else { "" };
                self.plan.warnings.push(format!(
                    "`{path}` was edited, and is kept: `savoir update{global}` merges the edits, \
                     and `savoir sync{global} --force` undoes them, with a backup; to own the \
                     skill, delete its entry from savoir.toml"
                ));
            }
            Step::Merge { patch, warning } => {
                self.plan.warnings.extend(warning);
                self.patch(location, patch);
            }
        }
    }

    fn patch(&mut self, location: &Location, patch: Patch) {
        if !patch.is_empty() {
            self.put(location, Content::Patched(patch));
        }
    }

    fn replace_work(&mut self, location: &Location, content: Content) {
        let path = location.path.display();
        self.plan.warnings.push(format!("your work in `{path}` is replaced, with a backup"));
        self.replace_with_backup(location, content);
    }

    fn add_departure(&mut self, departure: Departure) {
        match departure {
            Departure::Remove { unedited, to_back_up } => {
                for location in unedited {
                    self.take_skill_from(&location);
                }
                for location in to_back_up {
                    self.replace_with_backup(&location, Content::Nothing);
                }
            }
            Departure::Stay { edited } => self.plan.warnings.push(format!(
                "`{}` is no longer wanted there, but was edited, and is kept as your own",
                edited.path.display()
            )),
        }
    }

    /// Plans that a location hold no skill. The packages that were installed in it stay.
    pub(crate) fn take_skill_from(&mut self, location: &Location) {
        match &location.found {
            Found::Folder { tree, .. }
                if !self.removes_packages && disk::has_packages(&location.path) =>
            {
                self.warn(format!("the packages in `{}` stay there", location.path.display()));
                self.patch(location, Patch::between(tree, &Tree::default()));
            }
            _ => self.clear(location),
        }
    }

    /// Plans that nothing be at a location.
    pub(crate) fn clear(&mut self, location: &Location) {
        self.put(location, Content::Nothing);
    }

    /// What is there is destroyed, unless it changes before the plan is applied.
    pub(crate) fn put(&mut self, location: &Location, content: Content) {
        let old = Old::DiscardIf(location.found.fingerprint());
        self.plan.operations.push(Operation { path: location.path.clone(), content, old });
    }

    pub(crate) fn replace_with_backup(&mut self, location: &Location, content: Content) {
        let path = location.path.clone();
        self.plan.operations.push(Operation { path, content, old: Old::BackUp });
    }

    fn add_text(&mut self, path: PathBuf, text: &str) -> Result<()> {
        let content = Content::Text(TextFile::read(&path)?.as_saved(text));
        let old = Old::DiscardIf(Found::at(&path)?.fingerprint());
        self.plan.operations.push(Operation { path, content, old });
        Ok(())
    }

    /// What the user is told happens to the skill, if anything does.
    fn action(&self, name: &str, next: &Locked, changes_disk: bool) -> Option<Action> {
        match self.workspace.current_entry(name) {
            None => Some(Action::Add),
            Some(current) if current != next => Some(Action::Update),
            Some(_) => changes_disk.then_some(Action::Restore),
        }
    }

    fn describe(&self, name: &str, action: Action, incoming: &Incoming, main: &Location) -> Change {
        let current = self.workspace.current_entry(name);
        // The old files are only shown, so an update goes on without them.
        let old = match (action, current, self.fetcher) {
            (Action::Update, Some(current), Some(fetcher)) => {
                pinned::tree(self.workspace, fetcher, name, current).ok()
            }
            _ => None,
        };
        Change {
            name: name.into(),
            action,
            source: incoming.locked.source.clone(),
            folder: main.path.clone(),
            old_version: current.and_then(|it| it.version.clone()),
            new_version: incoming.locked.version.clone(),
            old: old.map(Arc::new),
            new: incoming.tree.clone(),
            merged: false,
            needed_by: None,
        }
    }

    pub(crate) fn store(&mut self, hash: &str, tree: &Arc<Tree>) {
        if !self.workspace.store.has_base(hash) {
            self.plan.to_store.push((hash.into(), Arc::clone(tree)));
        }
    }

    /// The entries of a skill whose files arrive as they are.
    pub(crate) fn record(&mut self, name: &str, locked: Locked, installed: Locked) {
        self.installed.insert(name.into(), installed);
        self.store_and_lock(name, Incoming { locked, tree: None });
    }

    fn store_and_lock(&mut self, name: &str, Incoming { locked, tree }: Incoming) {
        if let Some(tree) = &tree {
            self.store(&locked.hash, tree);
        }
        // A personal link is in no manifest, and so stays out of the lockfile.
        if self.manifest.skills.contains_key(name) {
            self.lockfile.insert(name.into(), locked);
        }
    }
}

fn new_content(location: &Location, incoming: &Incoming) -> Content {
    match (&location.expected, incoming.tree.clone()) {
        (Expected::Link(target), copy) => Content::Link { target: target.clone(), copy },
        (Expected::Folder, tree) => tree.map_or(Content::Nothing, Content::Folder),
    }
}

fn are_different_copies(first: &Location, second: &Location) -> bool {
    match (&first.found, &second.found) {
        (Found::Folder { hash: first, .. }, Found::Folder { hash: second, .. }) => first != second,
        _ => false,
    }
}
