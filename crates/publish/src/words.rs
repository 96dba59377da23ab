//! The site's own words, in English and French.

use std::collections::BTreeMap;

use serde::Serialize;

/// Each line is `key | English | French`.
const TABLE: &str = include_str!("../site/words.txt");

#[derive(Debug, Serialize)]
pub struct Words(BTreeMap<&'static str, &'static str>);

impl Words {
    pub fn of(language: &str) -> Self {
        let column = 1 + usize::from(language == "fr");
        Self(
            TABLE
                .lines()
                .filter_map(|line| line.split(" | ").next().zip(line.split(" | ").nth(column)))
                .collect(),
        )
    }

    pub(crate) fn get(&self, key: &'static str) -> &'static str {
        self.0.get(key).copied().unwrap_or(key)
    }
}
