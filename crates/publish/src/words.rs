//! The site's own words, in English and French.

use std::collections::BTreeMap;

use savoir_check::Diagnostic;
use savoir_system::fs;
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

    /// `1.5 KiB`, or `1,5 Kio`.
    pub(crate) fn size(&self, bytes: usize) -> String {
        let size = fs::human_size(bytes as u64);
        size.replace('.', self.get("decimal_mark")).replace('B', self.get("byte"))
    }

    /// The audit words its messages in English. In French, its check's title takes their place,
    /// before the text that they quote.
    pub(crate) fn risk(&self, finding: &Diagnostic) -> String {
        if self.get("lang") == "en" {
            return finding.message.clone();
        }
        let quoted = [": ", " spell "].iter().find_map(|mark| finding.message.split_once(mark));
        let quoted = quoted.map(|(_, text)| text.replace("(after: ", "(après\u{a0}: "));
        let title = self.get(finding.rule);
        quoted.map_or(title.into(), |quoted| format!("{title}\u{a0}: {quoted}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn french_has_every_check_and_its_own_units() {
        let french = Words::of("fr");
        for check in savoir_check::audit::CHECKS {
            assert_ne!(french.get(check.name), check.name);
        }
        assert_eq!([french.size(80), french.size(1536)], ["80 o", "1,5 Kio"]);
        assert_eq!(Words::of("en").size(1536), "1.5 KiB");
    }
}
