//! Reads the lists in `data/`, which has one folder a language. A line with `#` first is a comment.

/// The list of this name in one language, or in English and French together.
macro_rules! list {
    ($name:literal) => {
        concat!($crate::data::list!("en", $name), "\n", $crate::data::list!("fr", $name))
    };
    ($language:literal, $name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/", $language, "/", $name, ".txt"))
    };
}
pub(crate) use list;

pub(crate) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The words of a list that has several on a line.
pub(crate) fn words(list: &str) -> rustc_hash::FxHashSet<&str> {
    entries(list).flat_map(str::split_whitespace).collect()
}

/// A group that matches any line of a list of regular expressions. A space in them is literal.
pub(crate) fn any_of(list: &str) -> String {
    format!("(?-x:{})", entries(list).collect::<Vec<_>>().join("|"))
}
