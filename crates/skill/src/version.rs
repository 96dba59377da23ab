//! Versions: `evolution.correction`, or semver. They are text and never floats: `2.9` < `2.10`.

use serde::Serialize;

/// How a skill changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// The same thing, better.
    Correction,
    /// Something else, or another way.
    Evolution,
}

impl Step {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Correction => "correction",
            Self::Evolution => "evolution",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    has_v: bool,
    numbers: Vec<u64>,
    is_prerelease: bool,
}

impl Version {
    pub const FIRST: &str = "1.0";

    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.trim().strip_prefix('v').unwrap_or(text.trim());
        let release = bare.split('+').next()?;
        let numbers: Vec<u64> = release
            .split('-')
            .next()?
            .split('.')
            .map(|it| it.parse().ok())
            .collect::<Option<_>>()?;
        // `2026-03-01` is a date, not a pre-release.
        let is_prerelease = release.contains('-');
        (numbers.len() <= 3 && (!is_prerelease || numbers.len() > 1)).then(|| Self {
            has_v: bare != text.trim(),
            numbers,
            is_prerelease,
        })
    }

    fn key(&self) -> ([u64; 3], bool) {
        (std::array::from_fn(|at| self.numbers.get(at).copied().unwrap_or(0)), !self.is_prerelease)
    }

    /// The kind of the step to a later version; `None` if `next` is not later.
    pub(crate) fn step_to(&self, next: &Self) -> Option<Step> {
        // In semver a new feature raises the second number, and is an evolution.
        let same = self.numbers.len().max(next.numbers.len()).max(2) - 1;
        let is_correction = self.key().0[..same] == next.key().0[..same];
        (next.key() > self.key()).then_some(if is_correction {
            Step::Correction
        } else {
            Step::Evolution
        })
    }

    /// The next version, written in the same style, unless its number would overflow.
    pub fn bumped(&self, step: Step) -> Option<String> {
        let [first, second, third] = self.key().0;
        let numbers = match (self.numbers.len(), step) {
            (3, Step::Evolution) => format!("{first}.{}.0", second.checked_add(1)?),
            (3, Step::Correction) => format!("{first}.{second}.{}", third.checked_add(1)?),
            (_, Step::Evolution) => format!("{}.0", first.checked_add(1)?),
            (_, Step::Correction) => format!("{first}.{}", second.checked_add(1)?),
        };
        Some(format!("{}{numbers}", if self.has_v { "v" } else { "" }))
    }
}

/// The kind of the step between two versions as written, if both read and the second is later.
pub fn step(from: Option<&str>, to: Option<&str>) -> Option<Step> {
    Version::parse(from?)?.step_to(&Version::parse(to?)?)
}

#[cfg(test)]
mod tests {
    use super::Step::{Correction, Evolution};
    use super::*;

    #[test]
    fn bumps_and_steps_agree() {
        for (from, kind, to) in [
            ("2.9", Correction, "2.10"),
            ("2.10", Evolution, "3.0"),
            ("v1", Correction, "v1.1"),
            ("4294967295.1", Evolution, "4294967296.0"),
            ("1.2.3", Evolution, "1.3.0"),
            ("1.2.3-rc.1", Correction, "1.2.4"),
        ] {
            assert_eq!(Version::parse(from).unwrap().bumped(kind).unwrap(), to);
            assert_eq!(
                (step(Some(from), Some(to)), step(Some(to), Some(from))),
                (Some(kind), None)
            );
        }
        assert_eq!(Version::parse("2026-03-01"), None);
        assert_eq!(Version::parse(&u64::MAX.to_string()).unwrap().bumped(Evolution), None);
    }
}
