//! Merges one text file, line by line.
//!
//! `similar`'s own merge has no limit on its time, and takes quadratic time on many changes.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::{Conflicts, changed_side};

/// After this, what is left to compare counts as one change. That can give a conflict where there
/// was none, and never loses a line.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// `None` for a conflict that is to be reported.
pub(super) fn merge_lines(
    base: &str,
    ours: &str,
    theirs: &str,
    conflicts: Conflicts,
) -> Option<String> {
    let sides = [base, ours, theirs].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let [base, ours, theirs] = &sides;
    // The lines that neither side changed cut the file into parts, which merge one by one.
    let kept = positions(base, ours).into_iter().zip(positions(base, theirs)).enumerate();
    let cuts = kept.filter_map(|(line, (ours, theirs))| Some([line, ours?, theirs?]));

    let mut merged = String::new();
    let mut start = [0; 3];
    for end in cuts.chain([sides.each_ref().map(Vec::len)]) {
        let [old, mine, new] = [0, 1, 2].map(|side| &sides[side][start[side]..end[side]]);
        let part =
            changed_side(old, mine, new).or((conflicts == Conflicts::KeepOurs).then_some(mine))?;
        merged.extend(part.iter().chain(base.get(end[0])).copied());
        start = end.map(|line| line + 1);
    }
    Some(merged)
}

/// Where each line of `base` is in `side`, if it is still there.
fn positions(base: &[&str], side: &[&str]) -> Vec<Option<usize>> {
    let mut positions = vec![None; base.len()];
    let deadline = Some(Instant::now() + DIFF_TIME);
    for operation in capture_diff_slices_deadline(Algorithm::Myers, base, side, deadline) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            for offset in 0..len {
                positions[old_index + offset] = Some(new_index + offset);
            }
        }
    }
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "a\nb\nc\nd\ne";

    #[test]
    fn edits_that_are_apart_merge_and_those_that_touch_conflict() {
        let ours = "A\nb\nc\nd\ne";
        let merged = merge_lines(BASE, ours, "a\nb\nd\nE", Conflicts::Report);
        assert_eq!(merged.as_deref(), Some("A\nb\nd\nE"));
        assert_eq!(merge_lines(BASE, ours, "a\nB\nc\nd\ne", Conflicts::Report), None);
    }

    #[test]
    fn keeping_ours_still_takes_the_rest_of_theirs() {
        let merged = merge_lines(BASE, "a\nb\nc\nd\nmine", "A\nb\nc\nd\nE", Conflicts::KeepOurs);
        assert_eq!(merged.as_deref(), Some("A\nb\nc\nd\nmine"));
    }

    #[test]
    fn one_change_made_on_both_sides_is_taken_once() {
        let merged = merge_lines(BASE, "a\nb\nX\nc\nd\ne", "a\nb\nX\nc\nd\nE", Conflicts::Report);
        assert_eq!(merged.as_deref(), Some("a\nb\nX\nc\nd\nE"));
    }

    proptest::proptest! {
        #[test]
        fn a_side_that_did_not_change_gives_the_other(
            base in "[ab\n]{0,30}",
            other in "[abc\n]{0,30}",
        ) {
            for (ours, theirs) in [(&base, &other), (&other, &base), (&other, &other)] {
                let merged = merge_lines(&base, ours, theirs, Conflicts::Report);
                assert_eq!(merged.as_ref(), Some(&other));
            }
        }
    }
}
