//! The record of the requests for which a skill was loaded, or offered and ignored.
//!
//! After a header, each line is `OUTCOME<tab>SKILL<tab>STEMS`, oldest first. The stems are sorted,
//! so no sentence can be read back. Routing scans the text as it is, which spares every prompt a
//! parse.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use savoir_system::fs::TextFile;
use savoir_system::{Error, Result};

use crate::Options;
use crate::language::cues::IN_REQUESTS;
use crate::language::prompt::Prompt;
use crate::language::words::{content_words, english_stem};

const HEADER: &str = "savoir learned, version 1";
/// The examples kept of one outcome of one skill, and of all. The oldest give way, so that routing
/// follows a change of habit.
const EXAMPLES_A_SKILL: usize = 8;
const EXAMPLES: usize = 500;
/// People open with what they want.
const WORDS_AN_EXAMPLE: usize = 24;
/// A longer run of letters is no word that will come again, and may be a secret.
const LONGEST_WORD: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The user or the model loaded the skill.
    Used,
    /// It was offered, and the model went on without it.
    Ignored,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Used => "used",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Example<'a> {
    pub outcome: Outcome,
    pub skill: &'a str,
    /// With spaces between them.
    pub stems: &'a str,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Experience(Arc<str>);

impl Experience {
    /// A missing file holds none.
    pub fn read(file: &Path) -> Result<Self> {
        let text = TextFile::read(file)?.text;
        if text.lines().find(|line| !line.trim().is_empty()).is_some_and(|first| first != HEADER) {
            let message = format!("`{}` is damaged, or from a newer savoir", file.display());
            return Err(Error::invalid(message).with_hint("upgrade savoir, or delete that file"));
        }
        Ok(Self(text.into()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Oldest first. A line that is none is passed over.
    pub fn examples(&self) -> impl DoubleEndedIterator<Item = Example<'_>> {
        self.0.lines().filter_map(|line| {
            let (outcome, rest) = line.split_once('\t')?;
            let (skill, stems) = rest.split_once('\t')?;
            let mut outcomes = [Outcome::Used, Outcome::Ignored].into_iter();
            Some(Example { outcome: outcomes.find(|it| it.as_str() == outcome)?, skill, stems })
        })
    }

    /// With one more example. A request with hardly a word, such as "go on", teaches nothing.
    #[must_use]
    pub fn with(&self, outcome: Outcome, skill: &str, request: &str) -> Self {
        let stems = stems_of(request);
        if stems.len() < 2 || skill.contains(char::is_control) {
            return self.clone();
        }
        let stems = Vec::from_iter(stems).join(" ");
        let mut newest_first = vec![Example { outcome, skill, stems: &stems }];
        let mut alike = 1;
        for example in self.examples().rev() {
            let is_alike = (example.outcome, example.skill) == (outcome, skill);
            alike += usize::from(is_alike);
            if !is_alike || alike <= EXAMPLES_A_SKILL {
                newest_first.push(example);
            }
        }
        Self::of(newest_first.into_iter().take(EXAMPLES).rev())
    }

    #[must_use]
    pub fn without(&self, skill: &str) -> Self {
        Self::of(self.examples().filter(|example| example.skill != skill))
    }

    fn of<'a>(examples: impl Iterator<Item = Example<'a>>) -> Self {
        let lines =
            examples.map(|it| format!("{}\t{}\t{}\n", it.outcome.as_str(), it.skill, it.stems));
        Self(format!("{HEADER}\n{}", lines.collect::<String>()).into())
    }

    /// `options`, with this to rank by.
    pub fn given_to(self, mut options: Options) -> Options {
        options.lessons.experience = self;
        options
    }
}

/// Of what the user wrote, and not of what they pasted.
fn stems_of(request: &str) -> BTreeSet<String> {
    let words = content_words(&Prompt::split(request).written).into_iter().filter(|word| {
        word.chars().count() <= LONGEST_WORD
            && word.chars().filter(char::is_ascii_digit).count() <= 1
            && !IN_REQUESTS.chatter.has(word)
    });
    words.take(WORDS_AN_EXAMPLE).map(|word| english_stem(&word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_keeps_the_newest_examples_and_no_sentence() {
        let mut record =
            Experience::default().with(Outcome::Used, "pdf", "Merge the invoices 4471");
        record = record.with(Outcome::Used, "pdf", "ok");
        assert_eq!(record.text(), format!("{HEADER}\nused\tpdf\tinvoic merg\n"));
        for _ in 0..20 {
            record = record.with(Outcome::Ignored, "pdf", "split the contract");
        }
        assert_eq!(record.examples().count(), 1 + EXAMPLES_A_SKILL);
        for number in 0..EXAMPLES {
            record = record.with(Outcome::Used, &format!("skill-{number}"), "split the contract");
        }
        assert_eq!(record.examples().count(), EXAMPLES);
        assert_eq!(record.examples().next().unwrap().skill, "skill-0");
    }
}
