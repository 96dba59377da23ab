//! Keeps a runtime current in a process that lasts.
//!
//! It repeats the scan that validates the index rather than asking the system for events. That
//! also sees roots that appear later, linked folders and network disks, and has no limit on
//! watches.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use savoir_system::{Result, fs};
use xxhash_rust::xxh3::Xxh3Default;

use crate::discover::{Depth, Discovery};
use crate::options::Root;
use crate::{Options, Runtime};

/// A scan this quick is made for every caller.
const QUICK_SCAN: Duration = Duration::from_millis(20);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// While waiting, scans take one part in this many of a core.
const IDLE_SHARE: u32 = 50;
const SWITCH_FILE_BYTES: u64 = 16 << 20;

/// Reloads the skills when one is edited, added, removed or switched. It starts no thread.
pub struct Watcher {
    options: Box<dyn Fn() -> Result<Options> + Send + Sync>,
    switches: Switches,
    state: Mutex<State>,
}

/// An agent's own switches.
struct Switches {
    files: Vec<PathBuf>,
    apply: Box<dyn Fn(&mut Runtime) + Send + Sync>,
}

impl Switches {
    fn load(&self, options: &Options) -> Arc<Runtime> {
        let mut runtime = Runtime::load(options);
        (self.apply)(&mut runtime);
        Arc::new(runtime)
    }
}

struct State {
    runtime: Arc<Runtime>,
    options: Options,
    signature: u64,
    scanned: Instant,
    scan_time: Duration,
}

impl Watcher {
    /// Loads the skills. `options` is called at each look, so that it can read settings again;
    /// while it fails, what it last gave is used.
    ///
    /// # Errors
    ///
    /// Fails when the first call to `options` does.
    pub fn new(options: impl Fn() -> Result<Options> + Send + Sync + 'static) -> Result<Self> {
        Self::with_switches(options, Vec::new(), |_| {})
    }

    /// As [`Watcher::new`], for an agent with switches of its own. `apply` gets each runtime before
    /// anyone else, to call [`Runtime::withhold`] or [`Runtime::offer_only`]. A change to one of
    /// `files`, where the switches are kept, reloads the skills too.
    ///
    /// # Errors
    ///
    /// Fails when the first call to `options` does.
    pub fn with_switches(
        options: impl Fn() -> Result<Options> + Send + Sync + 'static,
        files: Vec<PathBuf>,
        apply: impl Fn(&mut Runtime) + Send + Sync + 'static,
    ) -> Result<Self> {
        let switches = Switches { files, apply: Box::new(apply) };
        let first = options()?;
        let signature = signature(&first, &[], &switches.files);
        let runtime = switches.load(&first);
        let state = State {
            runtime,
            options: first,
            signature,
            scanned: Instant::now(),
            scan_time: Duration::ZERO,
        };
        Ok(Self { options: Box::new(options), switches, state: Mutex::new(state) })
    }

    /// The skills as they are now. With many thousands, calls in quick succession share one scan.
    pub fn current(&self) -> Arc<Runtime> {
        let mut state = self.state();
        if state.scan_time < QUICK_SCAN || state.scanned.elapsed() > 2 * state.scan_time {
            let options = (self.options)().unwrap_or_else(|_| state.options.clone());
            let started = Instant::now();
            let signature = signature(&options, &state.runtime.broken, &self.switches.files);
            state.scan_time = started.elapsed();
            if signature != state.signature {
                (state.runtime, state.signature) = (self.switches.load(&options), signature);
            }
            (state.options, state.scanned) = (options, Instant::now());
        }
        Arc::clone(&state.runtime)
    }

    /// Blocks until the skills differ from `seen`, and returns them; `None` after `timeout`.
    pub fn wait_for_change(&self, seen: &Runtime, timeout: Duration) -> Option<Arc<Runtime>> {
        let started = Instant::now();
        loop {
            let left = timeout.checked_sub(started.elapsed())?;
            let pause = SHORTEST_PAUSE.max(self.state().scan_time * IDLE_SHARE);
            thread::sleep(pause.min(left));
            let current = self.current();
            if !std::ptr::eq(&*current, seen) {
                return Some(current);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn signature(options: &Options, broken: &[Root], switch_files: &[PathBuf]) -> u64 {
    let mut discovery = Discovery::of(options);
    broken.iter().for_each(|root| discovery.search(root.clone(), Depth::BelowRoot));
    let mut hasher = Xxh3Default::new();
    (&discovery.found, &discovery.problems, &options.rules, &options.problems).hash(&mut hasher);
    (&options.lessons, &options.project_switches).hash(&mut hasher);
    options.offer_from.map(f32::to_bits).hash(&mut hasher);
    for file in switch_files {
        fs::read_limited(file, SWITCH_FILE_BYTES).ok().hash(&mut hasher);
    }
    crate::meaning::stamp(options, &mut hasher);
    // A file written within the last clock tick can change again unseen.
    if discovery.found.iter().flat_map(|found| &found.candidates).any(|it| it.fingerprint.is_none())
    {
        Instant::now().hash(&mut hasher);
    }
    hasher.finish()
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").finish_non_exhaustive()
    }
}
