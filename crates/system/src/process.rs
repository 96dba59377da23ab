//! Runs a command under a time limit and an output cap.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;

use crate::platform;

/// A command that prints this much past its cap is in a loop, and is stopped.
const RUNAWAY_BYTES: usize = 64 << 20;
/// How long a background process that inherited the pipes may delay the answer.
const PIPE_GRACE: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub type LineTest<'a> = &'a dyn Fn(&[u8]) -> bool;

/// How a script ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It exited with this code; 128 plus the signal's number if a signal ended it.
    Exited(i32),
    /// It was stopped at the time limit.
    TimedOut,
    /// It was stopped because it kept printing long past the output cap.
    Flooded,
    /// The caller stopped it.
    Cancelled,
}

/// What a script printed, and how it ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// Standard output, up to the cap.
    pub stdout: Vec<u8>,
    /// Standard error, up to the cap.
    pub stderr: Vec<u8>,
    /// The number of bytes printed past the cap.
    pub dropped: usize,
    /// How it ended.
    pub ending: Ending,
}

/// Runs `command` to its end. When it has to be stopped, so are the processes that it started.
pub fn run(
    command: Command,
    timeout: Duration,
    cap: usize,
    cancel: &AtomicBool,
) -> io::Result<Output> {
    run_until(command, timeout, cap, cancel, None)
}

/// As [`run`], and cancels the command once `is_last` accepts a line of its standard output.
pub fn run_until(
    command: Command,
    timeout: Duration,
    cap: usize,
    cancel: &AtomicBool,
    is_last: Option<LineTest<'_>>,
) -> io::Result<Output> {
    tracing::debug!("running {}", command.get_program().display());
    let mut command = CommandWrap::from(command);
    platform::group(&mut command);
    supervise(command, timeout, cap, cancel, is_last)
}

/// Runs `command` in this process's group, where it can ask for a password and gets Ctrl-C.
pub(crate) fn run_in_foreground(
    command: Command,
    timeout: Duration,
    cap: usize,
) -> io::Result<Output> {
    supervise(command.into(), timeout, cap, &AtomicBool::new(false), None)
}

fn supervise(
    mut command: CommandWrap,
    timeout: Duration,
    cap: usize,
    cancel: &AtomicBool,
    is_last: Option<LineTest<'_>>,
) -> io::Result<Output> {
    command.command_mut().stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let stdout = Capture::start(child.stdout().take(), cap);
    let stderr = Capture::start(child.stderr().take(), cap);

    let started = Instant::now();
    let mut seen = 0;
    let ending = loop {
        if let Some(status) = child.try_wait()? {
            break Ending::Exited(platform::exit_code(status));
        } else if cancel.load(Ordering::Relaxed)
            || is_last.is_some_and(|it| stdout.has_line(&mut seen, it))
        {
            break Ending::Cancelled;
        } else if started.elapsed() >= timeout {
            break Ending::TimedOut;
        } else if stdout.dropped() + stderr.dropped() > RUNAWAY_BYTES {
            break Ending::Flooded;
        }
        pause(started);
    };
    if !matches!(ending, Ending::Exited(_)) {
        // It may have exited since the last look, which is as good.
        let _ = child.kill();
    }
    let ended = Instant::now();
    while !(stdout.reader.is_finished() && stderr.reader.is_finished())
        && ended.elapsed() < PIPE_GRACE
    {
        pause(started);
    }
    let dropped = stdout.dropped() + stderr.dropped();
    Ok(Output { stdout: stdout.take(), stderr: stderr.take(), dropped, ending })
}

/// Sleeps for 1% of the time so far: a quick command is seen to end at once, at little cost.
fn pause(started: Instant) {
    thread::sleep((started.elapsed() / 100).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
}

/// Starts a command that goes on after this process and its group have ended.
pub fn detach(mut command: Command) -> io::Result<()> {
    tracing::debug!("starting {} in the background", command.get_program().display());
    platform::keep_outputs_private();
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut command = CommandWrap::from(command);
    platform::group(&mut command);
    command.spawn().map(drop)
}

/// A pipe drained on a thread, so that the command never blocks on it.
struct Capture {
    captured: Arc<Mutex<Captured>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Captured {
    kept: Vec<u8>,
    /// The number of bytes past the cap.
    dropped: usize,
}

fn lock(captured: &Mutex<Captured>) -> MutexGuard<'_, Captured> {
    captured.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>, cap: usize) -> Self {
        let captured = Arc::<Mutex<Captured>>::default();
        let shared = Arc::clone(&captured);
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let Captured { kept, dropped } = &mut *lock(&shared);
                let room = count.min(cap.saturating_sub(kept.len()));
                kept.extend_from_slice(&buffer[..room]);
                *dropped += count - room;
            }
        });
        Self { captured, reader }
    }

    /// Whether `wanted` accepts one of the whole lines past the first `seen` bytes, which grow.
    fn has_line(&self, seen: &mut usize, wanted: LineTest<'_>) -> bool {
        let captured = lock(&self.captured);
        let lines = captured.kept[*seen..].split_inclusive(|byte| *byte == b'\n');
        lines.filter(|line| line.ends_with(b"\n")).inspect(|line| *seen += line.len()).any(wanted)
    }

    fn dropped(&self) -> usize {
        lock(&self.captured).dropped
    }

    /// What was read so far. The reader is not joined, since another process may hold the pipe.
    fn take(self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.captured).kept)
    }
}
