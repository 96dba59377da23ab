//! Keeps a prompt from waiting: the work runs on a thread that is given up after two seconds.

use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use savoir_system::process;
use serde_json::Value;

const DEADLINE: Duration = Duration::from_secs(2);

enum News {
    Indexing(Box<Command>),
    Indexed,
    Done(Option<Value>),
}

/// How the work tells of the index, which must be finished even if the work is given up.
pub(super) struct Progress(Sender<News>);

impl Progress {
    /// The skills are loading. `command` does the same with no deadline.
    pub(super) fn indexing(&self, command: Command) {
        self.tell(News::Indexing(command.into()));
    }

    /// The index and the vectors are complete.
    pub(super) fn indexed(&self) {
        self.tell(News::Indexed);
    }

    /// Nobody listens once the deadline has passed.
    fn tell(&self, news: News) {
        let _ = self.0.send(news);
    }
}

/// The reply of `work`, unless it is late or panics.
pub(super) fn reply_in_time(
    work: impl FnOnce(&Progress) -> Option<Value> + Send + 'static,
) -> Option<Value> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let progress = Progress(sender);
        progress.tell(News::Done(work(&progress)));
    });
    let mut unfinished = None;
    let reply = loop {
        match receiver.recv_timeout(DEADLINE.saturating_sub(started.elapsed())) {
            Ok(News::Indexing(command)) => unfinished = Some(*command),
            Ok(News::Indexed) => unfinished = None,
            Ok(News::Done(reply)) => break reply,
            Err(_) => break None,
        }
    };
    // Left to later hooks, a first index of very many skills would never be finished.
    let _ = unfinished.map(process::detach);
    reply
}
