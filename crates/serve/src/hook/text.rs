//! Lays out the note and the offers for the model, within the agent's limit.

use savoir_runtime::{Reason, Runtime};
use savoir_skill::text::{between_tags, shorten};

use super::offer::{Body, Offer};
use super::wording;
use crate::caller::Caller;

const NOTE_CHARACTERS: usize = 1500;
const SHORTLIST_CHARACTERS: usize = 2000;
/// Agents cut a hook's output past 10,000 bytes. This is measured as JSON, envelope aside.
const OUTPUT_BYTES: usize = 9800;
const NOTICE_CHARACTERS: usize = 400;
const NAME_CHARACTERS: usize = 100;
/// Tried in turn, until the lines fit.
const DESCRIPTION_CHARACTERS: [usize; 5] = [300, 240, 180, 120, 60];

/// What the hook adds to the conversation.
#[derive(Default)]
pub(super) struct Text(String);

/// Offers and the lines around them, between tags.
struct Block<'a> {
    first_line: Option<&'a str>,
    /// Left out when there is no offer.
    heading: &'a str,
    last_lines: &'a [String],
    characters: usize,
}

impl Text {
    /// Leaves in `offers` those that fit.
    pub(super) fn add_note(&mut self, note: &str, offers: &mut Vec<Offer<'_>>) {
        let block = Block {
            first_line: Some(note),
            heading: wording::FOR_PROJECT,
            last_lines: &[],
            characters: NOTE_CHARACTERS,
        };
        self.add_block(&block, offers);
    }

    /// Leaves in `offers` those that fit.
    pub(super) fn add_shortlist(
        &mut self,
        offers: &mut Vec<Offer<'_>>,
        notices: &[String],
        reminder: Option<String>,
    ) {
        let notice = (!notices.is_empty())
            .then(|| format!("Tell the user: {}", shorten(&notices.join(". "), NOTICE_CHARACTERS)));
        let block = Block {
            first_line: None,
            heading: wording::FOR_PROMPT,
            last_lines: &Vec::from_iter(notice.into_iter().chain(reminder)),
            characters: SHORTLIST_CHARACTERS,
        };
        self.add_block(&block, offers);
    }

    /// A body that does not fit is left for the model to load: part of one is worse than none.
    pub(super) fn add_bodies(
        &mut self,
        runtime: &Runtime,
        caller: &Caller,
        offers: &mut [Offer<'_>],
    ) {
        for offer in offers {
            if body_of(offer, runtime, caller).is_some_and(|body| self.try_add(&body)) {
                offer.body = Body::Added;
                // The model would otherwise load it a second time.
                let order = format!("({})\n", between_tags(&offer.how_to_load));
                self.0 = self.0.replacen(&order, "(its instructions are below)\n", 1);
            }
        }
    }

    pub(super) fn finish(self) -> Option<String> {
        Some(self.0).filter(|text| !text.is_empty())
    }

    /// Shortens the descriptions, and then drops the last offer, until the block fits.
    fn add_block(&mut self, block: &Block<'_>, offers: &mut Vec<Offer<'_>>) {
        loop {
            for cap in DESCRIPTION_CHARACTERS {
                let Some(text) = block.render(offers, cap) else { return };
                if text.chars().count() <= block.characters && self.try_add(&text) {
                    return;
                }
            }
            if offers.pop().is_none() {
                return;
            }
        }
    }

    fn try_add(&mut self, part: &str) -> bool {
        let longer = if self.0.is_empty() { part.into() } else { format!("{}\n{part}", self.0) };
        let fits = serde_json::Value::from(longer.as_str()).to_string().len() <= OUTPUT_BYTES;
        if fits {
            self.0 = longer;
        }
        fits
    }
}

impl Block<'_> {
    /// `None` when there is nothing to say.
    fn render(&self, offers: &[Offer<'_>], cap: usize) -> Option<String> {
        let shown: Vec<_> = offers.iter().filter(|offer| offer.body != Body::Injected).collect();
        let mut lines = Vec::from_iter(self.first_line.map(String::from));
        if !shown.is_empty() {
            lines.push(self.heading.into());
        }
        lines.extend(shown.into_iter().map(|offer| line(offer, cap)));
        lines.extend_from_slice(self.last_lines);
        let inside: String = lines.iter().map(|line| format!("{}\n", between_tags(line))).collect();
        (!lines.is_empty()).then(|| format!("<available_skills>\n{inside}</available_skills>"))
    }
}

/// The instructions of an offer, if they are to go in the prompt.
fn body_of(offer: &Offer<'_>, runtime: &Runtime, caller: &Caller) -> Option<String> {
    let foreword = match offer.body {
        Body::Allowed => "",
        Body::AllowedEscaped => wording::BEFORE_ESCAPED,
        Body::Left | Body::Added | Body::Injected => return None,
    };
    let activation = runtime.activate(offer.skill, offer.reason.trigger()?).ok()?;
    Some(format!("{foreword}{}", caller.with_way_to_files(activation).text))
}

fn line(offer: &Offer<'_>, cap: usize) -> String {
    let mark = match offer.reason {
        Reason::Requested => " [the user asked for it]",
        Reason::Likely => " [most likely; ignore it if it does not apply]",
        Reason::Files => " [for the files at hand]",
        _ => "",
    };
    let name = shorten(&offer.name, NAME_CHARACTERS);
    format!("- {name}{mark}: {} ({})", shorten(offer.skill.description(), cap), offer.how_to_load)
}
