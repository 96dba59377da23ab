//! Reads skills and builds a segment from them.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use savoir_skill::openai::Policy;
use savoir_skill::text::{one_line, shorten};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, Fault};
use unicode_normalization::UnicodeNormalization;

use super::segment::{Contents, Posting, Record, Segment};
use crate::discover::Candidate;
use crate::extra::{self, Extra, Origin};
use crate::language::Term;
use crate::language::profile::{Lexicon, Strength, profile};

/// Skills analysed between two merges, which bounds the memory held outside the index.
const BATCH: usize = 4096;
/// Below this, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 32;

/// The patterns read of a skill's `paths`, and the longest.
const PATTERNS: usize = 20;
const PATTERN_BYTES: usize = 200;

/// What is kept of a first line that stands as the description.
const FIRST_LINE_CHARACTERS: usize = 300;

type Analysed = (Record, Vec<(Term, Strength)>);

pub(super) fn build(root: &Path, candidates: &[&Candidate]) -> Segment {
    let mut contents = Contents::default();
    let mut holders: FxHashMap<Term, Vec<Posting>> = FxHashMap::default();
    for batch in candidates.chunks(BATCH) {
        for (record, terms) in analyse_batch(root, batch) {
            let number = contents.records.len();
            for (term, strength) in terms {
                holders.entry(term).or_default().push(Posting::new(number, strength));
            }
            contents.records.push(record);
        }
    }
    let mut holders: Vec<_> = holders.into_iter().collect();
    holders.sort_unstable_by_key(|(term, _)| *term);
    contents.postings.reserve_exact(holders.iter().map(|(_, postings)| postings.len()).sum());
    for (term, postings) in holders {
        contents.postings.extend(postings);
        contents.terms.push(term.0);
        contents.ends.push(contents.postings.len() as u32);
    }
    Segment::new(&contents)
}

/// Each thread takes one long run of skills, so that its lexicon pays off.
fn analyse_batch(root: &Path, batch: &[&Candidate]) -> Vec<Analysed> {
    if batch.len() < PARALLEL_FROM {
        return analyse_run(root, batch);
    }
    let runs = batch.par_chunks(batch.len().div_ceil(rayon::current_num_threads()));
    runs.flat_map_iter(|run| analyse_run(root, run)).collect()
}

fn analyse_run(root: &Path, run: &[&Candidate]) -> Vec<Analysed> {
    let mut lexicon = Lexicon::default();
    run.iter().map(|candidate| analyse(root, candidate, &mut lexicon)).collect()
}

fn analyse(root: &Path, candidate: &Candidate, lexicon: &mut Lexicon) -> Analysed {
    let mut record = Record {
        folder: candidate.folder.clone(),
        fingerprint: candidate.fingerprint,
        ..Record::default()
    };
    let terms = fill(&mut record, root, candidate, lexicon);
    let terms = terms.unwrap_or_else(|fault| {
        record.fault = Some(note(&mut record, &fault));
        Vec::new()
    });
    (record, terms)
}

fn fill(
    record: &mut Record,
    root: &Path,
    candidate: &Candidate,
    lexicon: &mut Lexicon,
) -> Result<Vec<(Term, Strength)>, Fault> {
    let (folder, extra) = (candidate.folder_in(root), candidate.extra.as_deref());
    let document = candidate.document(root)?;
    record.implicit = !document.is_manual();
    let description = match extra {
        Some(extra) if !extra.needs_frontmatter() && document.field("description").is_none() => {
            // A plugin's file with no description is shown to no model.
            record.implicit &= extra.origin != Origin::Plugin;
            shorten(extra::first_line(&document), FIRST_LINE_CHARACTERS)
        }
        _ => document.description()?,
    };
    let folder_name = || folder.file_name().unwrap_or_default().to_string_lossy();
    let own_name = document.field("name").unwrap_or_else(folder_name);
    let name = extra.map_or_else(|| own_name.to_string(), |extra| extra.full_name(&own_name));
    record.name = one_line(&name).nfc().collect();
    record.description = one_line(&description);
    record.body_bytes = document.body().len() as u32;
    record.text_hash = xxhash_rust::xxh3::xxh3_64(document.text.as_bytes());
    if candidate.embedded.is_none() && !extra.is_some_and(Extra::is_command) {
        let policy = Policy::read(&folder);
        record.implicit &= !policy.is_manual;
        record.policy_fault = policy.fault.map(|fault| note(record, &fault));
    }
    // Claude Code shows `when_to_use` as part of the description.
    let summary = format!("{description}.\n{}", document.field("when_to_use").unwrap_or_default());
    // A request names a plugin's skill without the plugin, so that is no part of the name's words.
    let name = if extra.is_some() { extra::short_name(&record.name) } else { &record.name };
    let profile = profile(name, &summary, document.body(), lexicon);
    record.outline = profile.outline;
    record.paths = paths(&document);
    Ok(profile.terms)
}

/// `paths` is a list, or one text with commas between the patterns.
fn paths(document: &Document) -> Vec<String> {
    let Some(node) = document.frontmatter.get("paths") else { return Vec::new() };
    let texts = node.text().into_iter().chain(node.items().iter().filter_map(Node::text));
    let patterns = texts.flat_map(split_outside_braces).map(str::trim);
    let patterns = patterns.filter(|pattern| (1..=PATTERN_BYTES).contains(&pattern.len()));
    patterns.take(PATTERNS).map(String::from).collect()
}

/// The comma of `*.{ts,tsx}` parts nothing.
fn split_outside_braces(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    text.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    })
}

/// A fault that may pass, such as a full table of open files, is not kept for the next load.
fn note(record: &mut Record, fault: &Fault) -> String {
    if fault.transient {
        record.fingerprint = None;
    }
    one_line(&fault.to_string())
}
