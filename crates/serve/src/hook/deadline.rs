//! Keeps a prompt from waiting: the work runs on a thread that is given up after two seconds.

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use savoir_system::process;
use serde_json::Value;

const DEADLINE: Duration = Duration::from_secs(2);

enum News {
    Indexing(Box<Command>),
    Indexed,
    IfLate(Box<dyn FnOnce() + Send>),
    Reply(Option<Value>),
}

/// How the work gives its reply, and tells what must be done even if it is given up.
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

    /// `action` runs if the deadline passes with no reply.
    pub(super) fn if_late(&self, action: impl FnOnce() + Send + 'static) {
        self.tell(News::IfLate(Box::new(action)));
    }

    /// Nothing that the work does after this can cost the reply.
    pub(super) fn reply(&self, reply: Option<Value>) {
        self.tell(News::Reply(reply));
    }

    /// Nobody listens once the deadline has passed.
    fn tell(&self, news: News) {
        let _ = self.0.send(news);
    }
}

/// The reply of `work`, unless it is late or panics.
pub(super) fn reply_in_time(work: impl FnOnce(&Progress) + Send + 'static) -> Option<Value> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || work(&Progress(sender)));
    let (mut unfinished, mut if_late, mut reply) = (None, None, None);
    loop {
        match receiver.recv_timeout(DEADLINE.saturating_sub(started.elapsed())) {
            Ok(News::Indexing(command)) => unfinished = Some(*command),
            Ok(News::Indexed) => unfinished = None,
            Ok(News::IfLate(action)) => if_late = Some(action),
            Ok(News::Reply(given)) => (reply, if_late) = (given, None),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                if_late.into_iter().for_each(|action| action());
                break;
            }
        }
    }
    // Left to later hooks, a first index of very many skills would never be finished.
    let _ = unfinished.map(process::detach);
    reply
}
