//! The languages, frameworks and platforms of `data/technologies.txt`, and how to spot them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) const TABLE: &str = include_str!("../data/technologies.txt");
static INDEX: LazyLock<Index> = LazyLock::new(Index::read);

/// A set of technologies: one bit for each line of the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Technologies(pub(crate) u128);

impl Technologies {
    /// Those that a text names.
    pub(crate) fn in_text(text: &str) -> Self {
        look_up(&INDEX.by_word, tokens(&text.to_lowercase()))
    }

    /// Those in the name of a skill or of a dependency.
    pub(crate) fn in_name(name: &str) -> Self {
        let name = name.to_lowercase();
        let parts = name.split(|c: char| !c.is_alphanumeric());
        look_up(&INDEX.by_name, parts.clone()).union(look_up(&INDEX.by_word, parts))
    }

    pub(crate) fn of_dependency(name: &str) -> Self {
        let name = name.to_lowercase();
        let scope = name.trim_start_matches('@').split('/').next().unwrap_or_default();
        look_up(&INDEX.by_sign, [format!("dep:{scope}").as_str()]).union(Self::in_name(&name))
    }

    /// Those that a file or a folder of this name is a sign of.
    pub(crate) fn of_file(name: &str) -> Self {
        let name = name.to_lowercase();
        let pattern = name.rsplit_once('.').map(|(_, extension)| format!("*.{extension}"));
        look_up(&INDEX.by_sign, pattern.as_deref().into_iter().chain([name.as_str()]))
    }

    /// Django brings Python.
    pub(crate) fn with_implied(self) -> Self {
        let implied = self.rows().flat_map(|row| row.implies.split_whitespace());
        self.union(look_up(&INDEX.by_name, implied))
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        self.rows().map(|row| row.name)
    }

    /// Their names, and the other words for them that can be ranked.
    pub(crate) fn words(self) -> impl Iterator<Item = &'static str> {
        let words = self.rows().flat_map(|row| row.words.split_whitespace().chain([row.name]));
        words.filter(|word| word.chars().all(char::is_alphanumeric))
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn rows(self) -> impl Iterator<Item = &'static Row> {
        let rows = INDEX.rows.iter().enumerate();
        rows.filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, row)| row)
    }
}

struct Row {
    name: &'static str,
    words: &'static str,
    implies: &'static str,
}

type Lookup = FxHashMap<&'static str, Technologies>;

#[derive(Default)]
struct Index {
    rows: Vec<Row>,
    by_name: Lookup,
    by_word: Lookup,
    by_sign: Lookup,
}

impl Index {
    fn read() -> Self {
        let mut index = Self::default();
        for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let mut columns = line.split('|').map(str::trim);
            let [name, words, signs, implies] = [(); 4].map(|()| columns.next().unwrap_or(""));
            let only = Technologies(1 << index.rows.len());
            index.by_name.insert(name, only);
            index.by_word.extend(words.split_whitespace().map(|word| (word, only)));
            index.by_sign.extend(signs.split_whitespace().map(|sign| (sign, only)));
            index.rows.push(Row { name, words, implies });
        }
        index
    }
}

fn look_up<'a>(lookup: &Lookup, keys: impl IntoIterator<Item = &'a str>) -> Technologies {
    let found = keys.into_iter().filter_map(|key| lookup.get(key).copied());
    found.fold(Technologies::default(), Technologies::union)
}

/// Unlike the words that are ranked, these keep the signs of `.net`, `c#` and `c++`.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '#' | '+'))
        .map(|token| token.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_fits_its_bits_and_implies_only_what_it_holds() {
        assert!(INDEX.rows.len() <= u128::BITS as usize);
        for name in INDEX.rows.iter().flat_map(|row| row.implies.split_whitespace()) {
            assert!(INDEX.by_name.contains_key(name), "{name}");
        }
    }

    #[test]
    fn an_ordinary_word_names_a_technology_only_in_a_name() {
        let names = |found: Technologies| Vec::from_iter(found.names());
        assert_eq!(
            names(Technologies::in_text("Go on, port it to .NET and C++.")),
            ["dotnet", "cpp"]
        );
        assert_eq!(names(Technologies::in_name("go-testing")), ["go"]);
        let next = Technologies::of_dependency("next").with_implied();
        assert_eq!(names(next), ["javascript", "react", "nextjs"]);
    }
}
