//! Finds the skills that need each other.

use std::collections::{BTreeMap, HashSet};

/// Cycles in `needs`, each from a skill back to itself. No two share a skill.
pub(super) fn all(needs: &BTreeMap<String, Vec<String>>) -> Vec<Vec<&str>> {
    let needs_of = |name: &str| needs.get(name).map_or(&[][..], Vec::as_slice).iter();
    let mut cycles = Vec::new();
    let mut seen = HashSet::new();
    for start in needs.keys().map(String::as_str) {
        if !seen.insert(start) {
            continue;
        }
        // A depth-first walk with a stack of its own, since a chain may be as long as a source.
        let mut path = vec![(start, needs_of(start))];
        let mut on_path = HashSet::from([start]);
        while let Some((name, rest)) = path.last_mut() {
            let Some(next) = rest.next().map(String::as_str) else {
                on_path.remove(*name);
                path.pop();
                continue;
            };
            if seen.insert(next) {
                on_path.insert(next);
                path.push((next, needs_of(next)));
            } else if on_path.contains(next) {
                let names = path.iter().map(|(name, _)| *name).skip_while(|name| *name != next);
                cycles.push(names.chain([next]).collect());
                on_path.clear();
            }
        }
    }
    cycles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_dependency_is_no_cycle() {
        let needs = [("a", "b c"), ("b", "d"), ("c", "d e"), ("e", "c"), ("f", "f")];
        let needs =
            needs.map(|(name, all)| (name.into(), all.split(' ').map(Into::into).collect()));
        assert_eq!(all(&needs.into()), [vec!["c", "e", "c"], vec!["f", "f"]]);
    }
}
