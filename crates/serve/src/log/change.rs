//! Gathers what to add to the log, and what routing learns from that.
//!
//! A lesson comes only with the line that first records its fact, so none is learned twice.

use savoir_clients::Machine;
use savoir_runtime::Reason;
use savoir_system::Result;

use super::entry::{Entry, Fate, Outcome};
use super::store::{Record, Writer};
use crate::learning;

#[derive(Default)]
pub(super) struct Change {
    records: Vec<Record>,
    lessons: Vec<Lesson>,
}

struct Lesson {
    request: String,
    outcomes: Vec<(learning::Outcome, String)>,
}

impl Change {
    pub(super) fn add(&mut self, entry: Entry) {
        self.records.push(Record::Entry(entry.into()));
    }

    pub(super) fn update(&mut self, entry: &Entry, outcome: Outcome) {
        if outcome != entry.outcome {
            self.records.push(Record::Update { id: entry.id.clone(), outcome });
        }
    }

    /// Learns what `after` says of `entry` and `before` did not.
    pub(super) fn learn(&mut self, entry: &Entry, before: &Outcome, after: &Outcome) {
        let used = after.chosen.iter().chain(&after.loaded).filter(|name| !before.has(name));
        let mut outcomes = Vec::from_iter(used.map(|it| (learning::Outcome::Used, it.clone())));
        for offer in &entry.offers {
            // The files at hand, and not the request, called for such an offer.
            let is_for_files = offer.reason.as_deref() == Some(Reason::Files.as_str());
            let fates = [before, after].map(|outcome| outcome.fate_of(&offer.name));
            if fates == [Fate::Unknown, Fate::Ignored] && !is_for_files {
                outcomes.push((learning::Outcome::Ignored, offer.name.clone()));
            }
        }
        self.lessons.push(Lesson { request: entry.text.clone(), outcomes });
    }

    pub(super) fn commit(self, writer: Writer<'_>, machine: &Machine) -> Result<()> {
        writer.append(self.records)?;
        for Lesson { request, outcomes } in &self.lessons {
            let outcomes = outcomes.iter().map(|(outcome, skill)| (*outcome, skill.as_str()));
            learning::record(machine, request, &Vec::from_iter(outcomes))?;
        }
        Ok(())
    }

    /// Applies it to entries in memory, where the log cannot be written.
    pub(super) fn apply_to(self, entries: &mut Vec<Entry>) {
        self.records.into_iter().for_each(|record| record.apply_to(entries));
        entries.sort_by_key(|entry| entry.time);
    }
}
