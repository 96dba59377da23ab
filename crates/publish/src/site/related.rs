//! Which skills a skill's page points to.

use std::collections::HashMap;

use rayon::prelude::*;
use savoir_runtime::internal::{Holder, PortableIndex};
use savoir_skill::requires::Requirement;
use serde_json::{Value, json};

use crate::Collection;
use crate::collection::Listed;

const MOST_SIMILAR: usize = 4;
/// The share of a skill's own score from which another is about the same subject.
const SIMILAR_FROM: f32 = 0.2;
/// A term of more skills says little, and would cost the square of their number.
const MOST_HOLDERS: usize = 100;

/// Each list is by the name of a skill.
pub(super) struct Relations<'a> {
    collection: &'a Collection,
    required_by: HashMap<&'a str, Vec<&'a str>>,
    similar: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Relations<'a> {
    pub(super) fn of(collection: &'a Collection, index: &PortableIndex) -> Self {
        let skills = &collection.skills;
        let mut required_by: HashMap<&str, Vec<&str>> = HashMap::new();
        for skill in skills {
            for needed in skill.requirements.iter().filter_map(|it| here(collection, it)) {
                required_by.entry(&needed.name).or_default().push(&skill.name);
            }
        }
        let name = |number: usize| skills[number].name.as_str();
        let similar = similar(index, skills.len()).into_iter().enumerate();
        let similar =
            similar.map(|(it, others)| (name(it), others.into_iter().map(name).collect()));
        Self { collection, required_by, similar: similar.collect() }
    }

    /// `linked` are the skills that its pages link to.
    pub(super) fn of_skill(&self, skill: &Listed, linked: &[&str]) -> Value {
        let is_here = |it| here(self.collection, it).is_some();
        let requires = skill
            .requirements
            .iter()
            .map(|it| json!({"name": it.as_str(), "is_here": is_here(it)}));
        let required_by = self.required_by.get(&*skill.name).map_or(&[][..], Vec::as_slice);
        let mut related = Vec::new();
        for name in linked.iter().chain(&self.similar[&*skill.name]) {
            let is_required = skill.requirements.iter().any(|it| it.as_str() == *name);
            if !is_required && !required_by.contains(name) && !related.contains(name) {
                related.push(*name);
            }
        }
        let requires = Vec::from_iter(requires);
        json!({"requires": requires, "required_by": required_by, "related": related})
    }
}

fn here<'a>(collection: &'a Collection, requirement: &Requirement) -> Option<&'a Listed> {
    match requirement {
        Requirement::Sibling(name) => collection.named(name),
        Requirement::Source(_) => None,
    }
}

/// For each skill, those whose name and description have most of the same words, best first.
fn similar(index: &PortableIndex, count: usize) -> Vec<Vec<usize>> {
    let in_summaries = Vec::from_iter(index.terms.iter().map(|term| {
        (term.rarity, Vec::from_iter(term.skills.iter().copied().filter(|it| it.in_summary)))
    }));
    let mut terms_of: Vec<Vec<&(f32, Vec<Holder>)>> = vec![Vec::new(); count];
    for term in in_summaries.iter().filter(|(_, holders)| holders.len() <= MOST_HOLDERS) {
        term.1.iter().for_each(|holder| terms_of[holder.skill].push(term));
    }
    terms_of.par_iter().enumerate().map(|(skill, terms)| nearest(skill, terms)).collect()
}

fn nearest(skill: usize, terms: &[&(f32, Vec<Holder>)]) -> Vec<usize> {
    let mut scores: HashMap<usize, f32> = HashMap::new();
    for (rarity, holders) in terms {
        for holder in holders {
            *scores.entry(holder.skill).or_default() += rarity * f32::from(holder.impact);
        }
    }
    let own = scores.remove(&skill).unwrap_or_default();
    let mut others = Vec::from_iter(scores.into_iter().filter(|it| it.1 >= SIMILAR_FROM * own));
    others.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    others.into_iter().take(MOST_SIMILAR).map(|(other, _)| other).collect()
}
