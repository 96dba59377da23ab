//! A turn, read once: what is asked, and what the conversation and the project add to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::named::Naming;
use super::query::{self, Query};
use super::rarity;
use super::taught::Taught;
use crate::language::Term;
use crate::language::intent::{self, Intent};
use crate::language::prompt::Prompt;
use crate::language::words::{self, fold};
use crate::technology::Technologies;
use crate::turn::{Kind, Speaker};
use crate::{Project, Runtime, Skill, Turn};

/// A word of a dependency's name says less than a language or a framework does.
const DEPENDENCY_WEIGHT: f32 = 0.7;
/// Below this rarity, a word of a dependency's name says nothing: "client", "core", "test".
const TELLING_RARITY: f32 = 2.4;
/// Bytes read of the user's previous turn.
const PREVIOUS_BYTES: usize = 400;

pub(crate) struct Situation<'a> {
    pub(super) runtime: &'a Runtime,
    pub(crate) naming: Naming<'a>,
    /// The user wrote something. A pasted error alone, or a client's notification, is no request.
    pub(crate) is_request: bool,
    pub(super) intent: Intent,
    pub(super) agreement: Agreement,
    pub(super) has_paste: bool,
    pub(super) is_first_turn: bool,
    /// The request, with the assistant's proposal if the user agrees to one.
    pub(super) asked: Query<'a>,
    pub(super) asked_terms: FxHashSet<Term>,
    /// The teachings that are close to it, weakest first.
    pub(super) taught: Vec<Taught<'a>>,
    /// The last exchange.
    pub(super) recent: Query<'a>,
    pub(super) recent_terms: FxHashSet<Term>,
    /// The weight of each word that describes the project.
    pub(super) project_terms: FxHashMap<Term, f32>,
    pub(super) project_technologies: Technologies,
    /// Those that the request or the last exchange names.
    pub(super) said_technologies: Technologies,
    /// With a sentence model, in the pool's order.
    pub(super) closeness: Option<Vec<Option<f32>>>,
}

/// What a "yes" is said to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Agreement {
    /// The turn is no "yes".
    None,
    /// The assistant had offered to do something.
    ToProposal,
    /// It had only told something, which may imply work.
    ToStatement,
}

impl<'a> Situation<'a> {
    pub(crate) fn read(runtime: &'a Runtime, turn: &Turn<'_>) -> Self {
        let (mut prompt, intent) = match turn.kind {
            Kind::Request => {
                let prompt = Prompt::split(turn.request);
                let intent = Intent::read(&prompt.written);
                (prompt, intent)
            }
            Kind::Search | Kind::Opening => (Prompt::whole(turn.request), Intent::work()),
        };
        let is_request = !prompt.written.trim().is_empty();
        let naming = Naming::read(runtime, &prompt.written);
        drop_refusals(&mut prompt, &naming);
        let reply = turn.last(Speaker::Assistant).unwrap_or_default();
        let agreement = take_up_proposal(&mut prompt, intent, reply);

        let recent = last_exchange(turn);
        let said =
            [&prompt.written, &prompt.pasted, &recent.written].map(|it| Technologies::in_text(it));
        let asked = Query::new(runtime, &prompt).with_experience();
        let recent = Query::new(runtime, &recent);
        let meaning = runtime.meaning.as_ref().and_then(|meaning| meaning.as_ref().ok());
        let sentence = if is_request { &prompt.written } else { &prompt.pasted };
        Self {
            runtime,
            naming,
            is_request,
            intent,
            agreement,
            has_paste: !prompt.pasted.is_empty(),
            is_first_turn: turn.earlier.is_empty(),
            taught: Taught::about(runtime, &asked),
            asked_terms: terms_of(&asked),
            recent_terms: terms_of(&recent),
            project_terms: turn.project.map(project_terms).unwrap_or_default(),
            project_technologies: turn.project.map(|it| it.technologies).unwrap_or_default(),
            said_technologies: said
                .into_iter()
                .fold(Technologies::default(), Technologies::union)
                .with_implied(),
            closeness: meaning.and_then(|it| it.closeness(&runtime.pool.members, sentence)),
            asked,
            recent,
        }
    }

    pub(super) fn closeness_of(&self, skill: Skill<'_>) -> Option<f32> {
        *self.closeness.as_ref()?.get(self.runtime.pool.position(skill)?)?
    }

    /// How much each skill's name and description are about the project, in the pool's order.
    ///
    /// Words add up as the sides of a triangle do, so that the best one counts most: a real project
    /// has a hundred dependencies, and any long description names a few.
    pub(super) fn project_scores(&self) -> Vec<f32> {
        let mut squares = vec![0.0_f32; self.runtime.pool.members.len()];
        for (&term, &weight) in &self.project_terms {
            self.runtime.for_each_holder(term, |at, held| {
                squares[at] +=
                    if held.in_summary { query::value(weight, held).powi(2) } else { 0.0 };
            });
        }
        squares.into_iter().map(f32::sqrt).collect()
    }
}

/// "Not with the peer-review skill" is no request for a review.
fn drop_refusals(prompt: &mut Prompt, naming: &Naming<'_>) {
    for words in &naming.refusing_words {
        prompt.written = fold(&prompt.written).replacen(words, " ", 1);
    }
}

/// "Yes, do that" asks for what the assistant said last.
fn take_up_proposal(prompt: &mut Prompt, intent: Intent, reply: &str) -> Agreement {
    if !intent.is_assent || reply.is_empty() {
        return Agreement::None;
    }
    let own_words = intent::beside_assent(&prompt.written).join(" ");
    if let Some(proposal) = intent::proposal(reply) {
        prompt.written = format!("{own_words} {proposal}");
        Agreement::ToProposal
    } else if own_words.is_empty() {
        prompt.written = intent::closing(reply).pop().unwrap_or_default().into();
        Agreement::ToStatement
    } else {
        Agreement::None
    }
}

/// The end of the assistant's last message, and the start of the user's turn before it.
fn last_exchange(turn: &Turn<'_>) -> Prompt {
    let reply = intent::closing(turn.last(Speaker::Assistant).unwrap_or_default()).join(" ");
    let previous = Prompt::split(turn.last(Speaker::User).unwrap_or_default()).written;
    let previous = &previous[..previous.floor_char_boundary(PREVIOUS_BYTES)];
    Prompt::whole(&format!("{previous} {reply}"))
}

/// Every term that a word of the text can meet a skill's name by.
fn terms_of(query: &Query<'_>) -> FxHashSet<Term> {
    let words = query.request.words.iter().map(|it| &it.word);
    words.flat_map(|word| word.forms().chain(word.synonyms.clone()).chain(word.prefix)).collect()
}

fn project_terms(project: &Project) -> FxHashMap<Term, f32> {
    let mut terms = FxHashMap::default();
    for dependency in &project.dependencies {
        for word in words::split(dependency).into_iter().filter(|it| !words::is_stop_word(it)) {
            let term = Term::stem(&words::english_stem(word));
            let rarity = rarity::in_general(term);
            if rarity >= TELLING_RARITY || word == dependency {
                terms.insert(term, DEPENDENCY_WEIGHT * rarity);
            }
        }
    }
    for word in project.technologies.words() {
        let term = Term::stem(&words::english_stem(word));
        terms.insert(term, rarity::in_general(term));
    }
    terms
}
