//! What differs between operating systems. Each platform's file offers the same items.

use std::io;
use std::time::{Duration, SystemTime};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;

/// What a file's metadata says about its identity and its last change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// The same for two paths to one file. Different files rarely share it.
    pub identity: u64,
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i128,
    /// The last change of content or metadata, which tools cannot set back. On Windows it is
    /// `modified`, which they can.
    pub changed: i128,
}

impl Stamp {
    /// Whether another edit is sure to give another stamp.
    ///
    /// File times advance in ticks, so a file written during the current tick can change again
    /// unseen. Whole hundredths betray a coarse file system, whose tick is up to two seconds.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let coarse = self.changed % 10_000_000 == 0;
        let tick = Duration::from_millis(if coarse { 2100 } else { 20 });
        (nanoseconds(now) - self.changed).unsigned_abs() > tick.as_nanos()
    }
}

pub(crate) fn not_regular() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")
}

fn nanoseconds(time: SystemTime) -> i128 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i128)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarse_clock_takes_longer_to_settle() {
        let stamp = |changed| Stamp { identity: 0, size: 0, modified: changed, changed };
        let at = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        assert!(!stamp(5_000_000_123).is_settled(at(5_004)));
        assert!(stamp(5_000_000_123).is_settled(at(5_100)));
        assert!(!stamp(5_000_000_000).is_settled(at(6_900)));
        assert!(stamp(5_000_000_000).is_settled(at(7_200)));
    }
}
