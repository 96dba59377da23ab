//! What became of one request, and why.

use savoir_runtime::{Evidence, EvidenceKind, Runtime, Skill};
use savoir_skill::text::one_line;
use serde::Serialize;

use super::Case;
use super::judge::{Observed, Question};
use crate::words::{SHOWN, words_for};

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub case: Case,
    pub passed: bool,
    pub triggered: bool,
    /// The skill came before all others.
    pub first_pick: bool,
    /// The share of runs that triggered the skill; 0 or 1 for the ranker.
    pub trigger_rate: f64,
    /// The ranker's best match, or the skill that the model chose most.
    pub winner: Option<String>,
    /// False when the best match was no sure choice.
    pub winner_loaded: bool,
    /// The ranker's confidence in its best match.
    pub confidence: Option<f64>,
    /// Words of the request that the skill's name and description lack.
    pub missing_words: Vec<String>,
    /// Words that drew a request that it should leave, or that it rules out in one to take.
    pub blamed_words: Vec<String>,
}

impl Outcome {
    pub(super) fn new(runtime: &Runtime, question: Question<'_>, seen: Observed) -> Self {
        let Question { skill, case } = question;
        let triggered = seen.trigger_rate >= 0.5;
        let mut outcome = Self {
            case: case.clone(),
            passed: triggered == case.should_trigger,
            triggered,
            first_pick: seen.winner.as_deref() == Some(skill.name()),
            trigger_rate: seen.trigger_rate,
            winner: seen.winner,
            winner_loaded: seen.winner_loaded,
            confidence: seen.confidence,
            missing_words: Vec::new(),
            blamed_words: Vec::new(),
        };
        if outcome.passed || case.held_out {
            return outcome;
        }
        if triggered {
            outcome.blamed_words = words_for(runtime, &case.query, skill);
        } else {
            outcome.explain_miss(runtime, skill);
        }
        outcome
    }

    fn explain_miss(&mut self, runtime: &Runtime, skill: Skill<'_>) {
        let evidence = runtime.explain(&self.case.query, skill);
        self.blamed_words = words_of(&evidence, EvidenceKind::Excluded);
        self.blamed_words.truncate(SHOWN);
        let held = words_of(&evidence, EvidenceKind::Summary);
        self.missing_words = runtime.key_words(&self.case.query);
        self.missing_words.retain(|word| !held.contains(word) && !self.blamed_words.contains(word));
        self.missing_words.truncate(SHOWN);
    }

    pub fn fault(&self) -> &'static str {
        if self.triggered { "over-triggering" } else { "under-triggering" }
    }

    /// Who won, and which words were missing or to blame.
    pub fn reason(&self) -> String {
        if self.case.held_out {
            return "held out, and so not explained".into();
        }
        let mut reason = match (self.winner.as_deref(), self.confidence) {
            (None, Some(_)) => "no skill matches".to_owned(),
            (None, None) => "the model loaded no skill".into(),
            (Some(winner), None) => {
                format!("`{winner}` won; trigger rate {:.0}%", 100.0 * self.trigger_rate)
            }
            (Some(winner), Some(it)) if self.first_pick && !self.triggered => {
                format!("`{winner}` ranks first, but too weakly (confidence {it:.2})")
            }
            (Some(winner), Some(it)) if !self.winner_loaded => {
                format!("`{winner}` ranks first (confidence {it:.2})")
            }
            (Some(winner), Some(it)) => format!("`{winner}` won (confidence {it:.2})"),
        };
        let blame = if self.triggered { "to blame" } else { "its description rules out" };
        for (title, words) in [("missing", &self.missing_words), (blame, &self.blamed_words)] {
            if !words.is_empty() {
                reason += &format!("; {title}: {}", words.join(", "));
            }
        }
        one_line(&reason)
    }
}

fn words_of(evidence: &[Evidence], kind: EvidenceKind) -> Vec<String> {
    evidence.iter().filter(|it| it.kind == kind).map(|it| it.words.clone()).collect()
}
