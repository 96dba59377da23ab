//! Works out what must happen on disk for one skill to arrive, change or leave, and refuses
//! whatever would lose somebody's work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use savoir_clients::Level;
use savoir_skill::tree::{File, Kind, Tree};
use savoir_system::fs::TextFile;
use savoir_system::{Error, ErrorKind, Result};

use crate::disk::Found;
use crate::fetch::Fetcher;
use crate::lockfile::{self, Locked, Lockfile};
use crate::manifest::{self, Manifest};
use crate::spot::Spot;
use crate::transaction::{Content, Operation};
use crate::{Action, Change, Plan, Workspace, merge, pinned};

/// What to do where a skill holds the user's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnEdit {
    Keep,
    /// Merge it with the new version, or refuse.
    Merge,
    /// Merge it, and settle each conflict for the user's side.
    Prefer,
    Backup,
}

pub(crate) struct Planner<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) fetcher: Option<&'a Fetcher>,
    pub(crate) manifest: Manifest,
    pub(crate) lockfile: Lockfile,
    pub(crate) installed: Lockfile,
    pub(crate) plan: Plan,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(workspace: &'a Workspace, fetcher: Option<&'a Fetcher>) -> Self {
        let (manifest, lockfile, installed) =
            (workspace.manifest.clone(), workspace.lockfile.clone(), workspace.installed.clone());
        Self { workspace, fetcher, manifest, lockfile, installed, plan: Plan::default() }
    }

    /// The entries that the skill on disk may have come from, likeliest first.
    pub(crate) fn known(&self, name: &str) -> Vec<&'a Locked> {
        [&self.workspace.installed, &self.workspace.lockfile]
            .into_iter()
            .filter_map(|skills| skills.get(name))
            .collect()
    }

    /// Plans for `name` to be as `locked` says. A linked skill has no `tree`.
    pub(crate) fn install(
        &mut self,
        name: &str,
        locked: Locked,
        tree: Option<Arc<Tree>>,
        on_edit: OnEdit,
    ) -> Result<()> {
        let (workspace, known) = (self.workspace, self.known(name));
        let spots = Spot::all(workspace, name, &locked)?;
        let operations_before = self.plan.operations.len();
        let was_copied = known.first().is_some_and(|it| it.placement.copy);
        let (mut merged, mut is_kept, mut has_edits) = (false, false, false);
        for (rank, spot) in
            spots.iter().enumerate().filter(|(_, spot)| !spot.is_right(&locked, was_copied))
        {
            let fresh = match (&spot.link, &tree) {
                (Some(target), copy) => {
                    Content::Link { target: target.clone(), copy: copy.clone() }
                }
                (None, tree) => tree.clone().map_or(Content::Nothing, Content::Folder),
            };
            let is_unedited = matches!(&spot.found, Found::Folder { hash, tree: found } if !known.is_empty()
                && (workspace.store.has(hash) || tree.as_ref().is_some_and(|it| merge::is_checkout_of(it, found))));
            let is_ours =
                is_unedited || spot.is_ours(&[&known[..], &[&locked]].concat(), workspace);
            has_edits |= !is_ours && on_edit != OnEdit::Backup;
            let (content, disposable) = match (on_edit, &spot.found, known.first(), &tree) {
                _ if is_ours => (fresh, spot.found.mark()),
                (OnEdit::Backup, ..) => {
                    self.plan.warnings.push(format!(
                        "your work in `{}` is replaced, with a backup",
                        spot.place.display()
                    ));
                    (fresh, String::new())
                }
                (OnEdit::Keep, ..) => {
                    is_kept |= rank == 0;
                    let fix = "`savoir update` merges the edits, and `savoir sync --force` undoes them, with a backup; to own the skill, delete its entry from savoir.toml";
                    self.plan
                        .warnings
                        .push(format!("`{}` was edited, and is kept: {fix}", spot.place.display()));
                    continue;
                }
                (
                    OnEdit::Merge | OnEdit::Prefer,
                    Found::Folder { tree: ours, hash },
                    Some(base),
                    Some(theirs),
                ) if self.was_placed(name, base, &spot.place) => {
                    let result = self.merge(name, base, [ours, theirs], on_edit)?;
                    if result == *ours {
                        continue;
                    }
                    merged = true;
                    (Content::Folder(result.into()), hash.clone())
                }
                (OnEdit::Merge | OnEdit::Prefer, ..) => {
                    return Err(Error::refused(format!(
                        "`{}` already exists, and savoir did not put it there",
                        spot.place.display()
                    ))
                    .with_hint("install under another name with `--as NAME`"));
                }
            };
            self.plan.operations.push(Operation { place: spot.place.clone(), content, disposable });
        }
        if has_edits && spots.iter().skip(1).any(|it| it.is_other_copy_than(&spots[0])) {
            self.plan.warnings.push(format!(
                "the copies of `{name}` differ, so they count as two skills: make the same edit in each"
            ));
        }
        if let Some(old) = known.first().filter(|old| old.placement != locked.placement) {
            let left = Spot::all(workspace, name, old)?
                .into_iter()
                .filter(|old| spots.iter().all(|it| it.place != old.place));
            self.clear(name, left.collect(), on_edit)?;
        }
        self.record(
            name,
            locked,
            tree,
            self.plan.operations.len() > operations_before,
            merged,
            is_kept,
        )
    }

    fn was_placed(&self, name: &str, base: &Locked, place: &Path) -> bool {
        let agents = self.workspace.agent_folders(name, &base.placement).unwrap_or_default();
        !base.placement.link
            && self
                .workspace
                .main_folder(name, &base.placement)
                .iter()
                .chain(&agents)
                .any(|it| it == place)
    }

    fn record(
        &mut self,
        name: &str,
        locked: Locked,
        tree: Option<Arc<Tree>>,
        is_written: bool,
        merged: bool,
        is_kept: bool,
    ) -> Result<()> {
        let before = self.workspace.lockfile.get(name).or(self
            .workspace
            .installed
            .get(name)
            .filter(|it| it.placement.link));
        let action = match before {
            None => Some(Action::Add),
            Some(before) if *before != locked => Some(Action::Update),
            Some(_) => is_written.then_some(Action::Restore),
        };
        if let Some(action) = action {
            let base = before
                .filter(|_| action == Action::Update)
                .and_then(|it| pinned::locked_tree(self.workspace, self.fetcher?, name, it).ok());
            self.plan.changes.push(Change {
                name: name.into(),
                action,
                source: locked.source.clone(),
                folder: self.workspace.main_folder(name, &locked.placement)?,
                old_version: before.and_then(|it| it.version.clone()),
                new_version: locked.version.clone(),
                old: base.map(Arc::new),
                new: tree.clone(),
                merged,
            });
        }
        self.plan.to_store.extend(
            tree.filter(|_| !self.workspace.store.has(&locked.hash))
                .map(|tree| (locked.hash.clone(), tree)),
        );
        // Edits that are kept still stand on the version that they were made to.
        if !is_kept || !self.installed.contains_key(name) {
            self.installed.insert(name.into(), locked.clone());
        }
        if self.manifest.skills.contains_key(name) {
            self.lockfile.insert(name.into(), locked);
        }
        Ok(())
    }

    fn merge(
        &mut self,
        name: &str,
        base: &Locked,
        [ours, theirs]: [&Tree; 2],
        on_edit: OnEdit,
    ) -> Result<Tree> {
        let refuse = |cause: String, other_way: &str| {
            Error::refused(format!("cannot update `{name}`: {cause}")).with_hint(format!(
                "nothing was changed. {other_way}`--force` takes the new version, with a backup of yours. Other skills can be updated by name"
            ))
        };
        let base = self
            .fetcher
            .and_then(|fetcher| pinned::locked_tree(self.workspace, fetcher, name, base).ok());
        let base = base.ok_or_else(|| {
            refuse(
                "it was edited, and the version that was edited is no longer to be had".into(),
                "",
            )
        })?;
        let mut ours = ours.clone();
        // A lost executable bit is no edit.
        for path in base.executables() {
            ours.0.entry(path).and_modify(|file: &mut File| {
                file.kind = if file.kind == Kind::Plain { Kind::Executable } else { file.kind }
            });
        }
        let conflicts = match merge::merge(&base, &ours, theirs, false) {
            Ok(merged) => return Ok(merged),
            Err(files) => {
                format!("your edits conflict with the new version in `{}`", files.join("`, `"))
            }
        };
        let Ok(settled) = merge::merge(&base, &ours, theirs, true) else {
            return Err(refuse(conflicts, ""));
        };
        if on_edit != OnEdit::Prefer {
            return Err(refuse(
                conflicts,
                "`--diff --dry-run --keep-mine` shows the new lines; `--keep-mine` takes all but those that conflict. ",
            ));
        }
        self.plan.warnings.push(format!("`{name}`: {conflicts}, and your side is kept"));
        Ok(settled)
    }

    /// Removes what savoir put in these spots, and nothing else.
    fn clear(&mut self, name: &str, spots: Vec<Spot>, on_edit: OnEdit) -> Result<bool> {
        let known = self.known(name);
        let (ours, others): (Vec<_>, Vec<_>) = spots
            .into_iter()
            .filter(|it| !matches!(it.found, Found::Nothing))
            .partition(|it| it.is_ours(&known, self.workspace));
        // Where savoir put a link, anything else is somebody's own folder.
        let edited: Vec<Spot> = others
            .into_iter()
            .filter(|it| it.link.is_none() && matches!(it.found, Found::Folder { .. }))
            .collect();
        match (edited.first(), on_edit) {
            (Some(spot), OnEdit::Merge | OnEdit::Prefer) => {
                return Err(Error::refused(format!(
                    "`{}` holds edits of yours",
                    spot.place.display()
                ))
                .with_hint("nothing was changed; add `--force` to go on and keep a backup"));
            }
            (Some(spot), OnEdit::Keep) => {
                self.plan.warnings.push(format!(
                    "`{}` is no longer wanted there, but was edited, and is kept as your own",
                    spot.place.display()
                ));
                return Ok(false);
            }
            _ => {}
        }
        let removals = ours
            .into_iter()
            .map(|spot| (spot.found.mark(), spot))
            .chain(edited.into_iter().map(|spot| (String::new(), spot)));
        self.plan.operations.extend(removals.map(|(disposable, spot)| Operation {
            place: spot.place,
            content: Content::Nothing,
            disposable,
        }));
        Ok(true)
    }

    pub(crate) fn uninstall(&mut self, name: &str, on_edit: OnEdit) -> Result<()> {
        if let Some(old) = self.known(name).first() {
            self.clear(name, Spot::all(self.workspace, name, old)?, on_edit)?;
            self.plan.changes.push(Change {
                name: name.into(),
                action: Action::Remove,
                source: old.source.clone(),
                folder: self.workspace.main_folder(name, &old.placement)?,
                old_version: old.version.clone(),
                new_version: None,
                old: None,
                new: None,
                merged: false,
            });
        }
        self.manifest.remove(name);
        self.lockfile.remove(name);
        self.installed.remove(name);
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Plan> {
        let workspace = self.workspace;
        let mut write = |path: PathBuf, text: String| -> Result<()> {
            let content = Content::Text(TextFile::read(&path)?.as_saved(&text));
            self.plan.operations.push(Operation {
                disposable: Found::at(&path)?.mark(),
                place: path,
                content,
            });
            Ok(())
        };
        if self.manifest.text() != workspace.manifest.text() {
            write(workspace.confined(&workspace.root.join(manifest::FILE))?, self.manifest.text())?;
        }
        if self.lockfile != workspace.lockfile {
            write(
                workspace.confined(&workspace.root.join("savoir.lock"))?,
                lockfile::render(&self.lockfile)?,
            )?;
        }
        if self.installed != workspace.installed {
            write(workspace.state.join("installed.lock"), lockfile::render(&self.installed)?)?;
        }
        Ok(self.plan)
    }
}

pub(crate) fn not_installed(workspace: &Workspace, name: &str) -> Error {
    let elsewhere = match workspace.level {
        Level::Project => "add `--global` for the user's skills",
        Level::User => "leave out `--global` for the project's skills",
    };
    Error::new(ErrorKind::NotFound, format!("savoir has installed no skill named `{name}` here"))
        .with_hint(format!("{elsewhere}; savoir leaves alone what it did not install"))
}
