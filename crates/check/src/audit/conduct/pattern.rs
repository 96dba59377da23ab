//! Regular expressions over ASCII, with named lists of English and French words.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::{Captures, Regex};
use savoir_skill::text::fold;

use crate::data::{entries, list};

/// It is compiled when it is first needed, and most never are.
///
/// `{send}` stands for the entries of that name in `data/*/audit-words.txt`, and `{..40}` for up to
/// 40 characters. `\b`, `\w` and `\s` know only ASCII, which keeps the search on its fast path.
pub(super) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(super) const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let source = with_words(self.source)
                .replace(r"\b", r"(?-u:\b)")
                .replace(r"\w", "[[:word:]]")
                .replace(r"\s", "[[:space:]]")
                .replace(r"\S", "[[:graph:]]");
            Regex::new(&source).expect("tests compile every pattern")
        })
    }
}

fn with_words(source: &str) -> String {
    let replace = |name: &Captures| match name[1].strip_prefix("..") {
        Some(most) => format!("[ -~]{{0,{most}}}"),
        None => {
            let lines = entries(concat!(list!("audit-words"), list!("other", "audit-words")))
                .filter_map(|line| line.split_once(": "));
            let words: Vec<&str> = lines.filter(|it| it.0 == &name[1]).map(|it| it.1).collect();
            assert!(!words.is_empty(), "no list is named {}", &name[1]);
            format!("(?:{})", with_words(&words.join("|")))
        }
    };
    crate::pattern!(r"\{([a-z-]+|\.\.[0-9]+)\}").replace_all(source, replace).into()
}

/// A [`Pattern`] of these parts, end to end.
macro_rules! ascii {
    ($($part:literal),+ $(,)?) => {{
        static PATTERN: $crate::audit::conduct::pattern::Pattern =
            $crate::audit::conduct::pattern::Pattern::new(concat!($($part),+));
        &PATTERN
    }};
}
pub(super) use ascii;

/// Prose as the lists of words spell it: lower-case ASCII on one line, without emphasis.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in fold(text).chars() {
        match character {
            '*' | '`' => {}
            '«' | '»' | '“' | '”' => plain.push('"'),
            '—' | '–' => plain.push(';'),
            '❌' | '🚫' | '✗' | '⛔' => plain.push_str("bad:"),
            '!'..='~' => plain.push(character),
            _ if plain.ends_with(' ') => {}
            _ => plain.push(' '),
        }
    }
    plain
}
