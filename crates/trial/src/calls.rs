//! Makes many slow calls at once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use savoir_system::{Error, Result};

/// After this many failures with no success, the key, the address or the agent is at fault.
const HOPELESS: usize = 3;

pub struct Calls {
    /// How many may be in flight.
    pub concurrency: usize,
    /// Stops those in flight, and starts no other.
    pub cancel: Arc<AtomicBool>,
    /// Gets the calls done, and their total.
    pub progress: Box<dyn Fn(usize, usize) + Sync>,
}

impl Calls {
    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// One result for each item, in their order.
    pub(crate) fn make<I: Sync, T: Send>(
        &self,
        items: &[I],
        call: impl Fn(&I) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let next = AtomicUsize::new(0);
        let results = Mutex::new(Vec::<(usize, Result<T>)>::new());
        let done = || results.lock().unwrap_or_else(PoisonError::into_inner);
        let work = || loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return };
            let obstacle = self.obstacle(&done());
            let result = obstacle.map_or_else(|| call(item), Err);
            let mut done = done();
            done.push((at, result));
            (self.progress)(done.len(), items.len());
        };
        std::thread::scope(|scope| {
            for _ in 0..self.concurrency.min(items.len()) {
                scope.spawn(work);
            }
        });
        let mut results = std::mem::take(&mut *done());
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Why no further call should start.
    fn obstacle<T>(&self, done: &[(usize, Result<T>)]) -> Option<Error> {
        if self.is_cancelled() {
            return Some(interrupted());
        }
        let is_hopeless = done.len() >= HOPELESS && done.iter().all(|(_, it)| it.is_err());
        is_hopeless.then(|| Error::invalid("not started, since the first runs all failed"))
    }
}

pub(crate) fn interrupted() -> Error {
    Error::invalid("interrupted")
}
