//! Prints `crates/runtime/data/en/background.txt` for the skills below some folders.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use savoir_runtime::{Options, Runtime, Scope, internal};
use savoir_skill::Document;

/// Rarer stems would lengthen every start-up, and say little that a default does not.
const STEMS: usize = 3000;

fn main() -> io::Result<()> {
    let options =
        std::env::args_os().skip(1).fold(Options::new(), |all, it| all.root(it, Scope::User));
    let runtime = Runtime::load(&options);
    let (mut names, mut holders) = (HashSet::new(), BTreeMap::<String, usize>::new());
    for skill in runtime.skills().filter(|skill| names.insert(skill.name())) {
        for stem in Document::read(&skill.path()).iter().flat_map(internal::vocabulary) {
            *holders.entry(stem).or_default() += 1;
        }
    }
    let mut commonest: Vec<_> = holders.into_iter().collect();
    commonest.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut by_share = BTreeMap::<usize, Vec<String>>::new();
    for (stem, count) in commonest.into_iter().take(STEMS) {
        by_share.entry(count * 1000 / names.len()).or_default().push(stem);
    }
    by_share
        .iter()
        .rev()
        .try_for_each(|(share, stems)| writeln!(io::stdout(), "{share} {}", stems.join(" ")))
}
