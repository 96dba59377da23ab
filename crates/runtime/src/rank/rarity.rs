//! How much a term tells skills apart.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Runtime;
use crate::language::Term;

/// Each line is a share of public skills in thousandths, then the stems that so many hold.
static BACKGROUND: LazyLock<FxHashMap<Term, f32>> = LazyLock::new(|| {
    let mut shares = FxHashMap::with_capacity_and_hasher(4096, Default::default());
    for line in include_str!("../../data/en/background.txt").lines() {
        let mut words = line.split_ascii_whitespace();
        let share = words.next().and_then(|it| it.parse::<f32>().ok()).unwrap_or(0.0) / 1000.0;
        shares.extend(words.map(|stem| (Term::stem(stem), share)));
    }
    shares
});

/// The installed skills are counted along with this many typical ones. Among ten skills alone,
/// "file" could look as rare as "kubernetes".
const BACKGROUND_SKILLS: f32 = 400.0;
/// The share assumed for a term that the background does not list.
const UNLISTED_SHARE: f32 = 0.002;

/// Fewer holders than this are as quick to count again.
const REMEMBERED_FROM: usize = 256;

/// A softened inverse document frequency: near 0 for a term in every skill, about 5.5 at most.
pub(super) fn of(runtime: &Runtime, term: Term) -> f32 {
    among(term, holders(runtime, term), runtime.pool.members.len())
}

/// As [`of`], for a term that `holders` of so many `skills` have.
pub(crate) fn among(term: Term, holders: usize, skills: usize) -> f32 {
    let background = BACKGROUND.get(&term).copied().unwrap_or(UNLISTED_SHARE);
    let share = (holders as f32 + background * BACKGROUND_SKILLS)
        / (skills as f32 + BACKGROUND_SKILLS + 1.0);
    softened(share)
}

/// As [`of`], among public skills. "Azure" names one vendor, however many of its skills are here.
pub(crate) fn in_general(term: Term) -> f32 {
    softened(BACKGROUND.get(&term).copied().unwrap_or(UNLISTED_SHARE))
}

fn softened(share: f32) -> f32 {
    3.0 * (-share.max(UNLISTED_SHARE / 2.0).ln() / 3.0).powf(0.8)
}

/// How many skills of the pool hold a term.
fn holders(runtime: &Runtime, term: Term) -> usize {
    let counted = &runtime.pool.common_terms;
    if let Some(count) = counted.read().ok().and_then(|it| it.get(&term).copied()) {
        return count;
    }
    let mut count = 0;
    runtime.for_each_holder(term, |_, _| count += 1);
    if count >= REMEMBERED_FROM
        && let Ok(mut counted) = counted.write()
    {
        counted.insert(term, count);
    }
    count
}
