//! The server's view of the skills: as they are at each request, and news of their changes.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use savoir_runtime::{Runtime, Skill, Watcher};
use savoir_system::Result;
use tokio::sync::watch;

/// Whether neither savoir's rules nor the agent's switch a skill off.
pub(super) fn is_served(skill: Skill<'_>) -> bool {
    skill.is_enabled() && !skill.is_withheld()
}

#[derive(Clone)]
pub(super) struct Skills {
    loader: mpsc::Sender<mpsc::SyncSender<Arc<Runtime>>>,
    changes: watch::Receiver<()>,
}

impl Skills {
    pub(super) fn start(watcher: Arc<Watcher>) -> Self {
        let (news, changes) = watch::channel(());
        let (watching, mut seen) = (Arc::clone(&watcher), watcher.current());
        thread::spawn(move || {
            while !news.is_closed() {
                if let Some(runtime) = watching.wait_for_change(&seen, Duration::from_secs(3600)) {
                    seen = runtime;
                    news.send_replace(());
                }
            }
        });
        // Requests never reload on their own threads. The allocator has a heap for each thread, and
        // each would keep the peak of a reload.
        let (loader, waiting) = mpsc::channel::<mpsc::SyncSender<_>>();
        thread::spawn(move || waiting.iter().for_each(|reply| drop(reply.send(watcher.current()))));
        Self { loader, changes }
    }

    /// It blocks.
    pub(super) fn current(&self) -> Result<Arc<Runtime>> {
        let (reply, runtime) = mpsc::sync_channel(1);
        self.loader.send(reply).map_err(super::failure)?;
        runtime.recv().map_err(super::failure)
    }

    pub(super) fn changes_from_now(&self) -> watch::Receiver<()> {
        let mut changes = self.changes.clone();
        changes.mark_unchanged();
        changes
    }
}
