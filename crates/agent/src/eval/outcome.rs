//! What became of one request, and why.

use super::Case;
use savoir_runtime::{EvidenceKind, Runtime, Skill, internal};
use savoir_skill::text::one_line;
use serde::Serialize;

/// Words named for one miss.
const WORDS: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub case: Case,
    pub passed: bool,
    pub triggered: bool,
    /// The share of runs that triggered the skill; 0 or 1 for the ranker.
    pub trigger_rate: f64,
    /// The ranker's best match, or the skill that the model chose most.
    pub winner: Option<String>,
    /// False when the best match was too weak to fire.
    pub winner_loaded: bool,
    /// The ranker's confidence in its best match.
    pub confidence: Option<f64>,
    /// Words of the request that the skill's name and description lack.
    pub missing_words: Vec<String>,
    /// Words that drew a request that it should leave, or that it rules out in one that it should take.
    pub blamed_words: Vec<String>,
}

impl Outcome {
    pub fn fault(&self) -> &'static str {
        if self.triggered { "over-triggering" } else { "under-triggering" }
    }

    /// Who won, and which words were missing or to blame.
    pub fn reason(&self) -> String {
        let verdict = match (self.winner.as_deref(), self.confidence) {
            (None, Some(_)) => "no skill matches".into(),
            (None, None) => "the model loaded no skill".into(),
            (Some(winner), None) => {
                format!("`{winner}` won; trigger rate {:.0}%", 100.0 * self.trigger_rate)
            }
            (Some(winner), Some(it)) if !self.winner_loaded => {
                format!("`{winner}` ranks first, but too weakly to fire (confidence {it:.2})")
            }
            (Some(winner), Some(it)) => format!("`{winner}` won (confidence {it:.2})"),
        };
        let blame = if self.triggered { "to blame" } else { "its description rules out" };
        let lists = [("missing", &self.missing_words), (blame, &self.blamed_words)]
            .into_iter()
            .filter(|(_, words)| !words.is_empty());
        one_line(
            &lists.fold(verdict, |text, (title, words)| {
                format!("{text}; {title}: {}", words.join(", "))
            }),
        )
    }
}

/// What was observed for one request.
pub(super) struct Observed {
    pub(super) trigger_rate: f64,
    pub(super) winner: Option<String>,
    pub(super) winner_loaded: bool,
    pub(super) confidence: Option<f64>,
}

pub(super) fn judge(
    runtime: &Runtime,
    skill: Skill<'_>,
    case: &Case,
    observed: Observed,
) -> Outcome {
    let Observed { trigger_rate, winner, winner_loaded, confidence } = observed;
    let triggered = trigger_rate >= 0.5;
    let (mut missing_words, mut blamed_words) = (Vec::new(), Vec::new());
    if triggered && !case.should_trigger {
        blamed_words = words_for(runtime, &case.query, skill);
    } else if !triggered && case.should_trigger {
        let evidence = runtime.explain(&case.query, skill);
        let of_kind =
            |kind| evidence.iter().filter(move |it| it.kind == kind).map(|it| it.words.clone());
        blamed_words = of_kind(EvidenceKind::Excluded).take(WORDS).collect();
        let held: Vec<String> =
            of_kind(EvidenceKind::Summary).chain(blamed_words.clone()).collect();
        missing_words = internal::telling_words(runtime, &case.query)
            .into_iter()
            .filter(|it| !held.contains(it))
            .take(WORDS)
            .collect();
    }
    Outcome {
        case: case.clone(),
        passed: triggered == case.should_trigger,
        triggered,
        trigger_rate,
        winner,
        winner_loaded,
        confidence,
        missing_words,
        blamed_words,
    }
}

/// The words of a request that count most for a skill.
pub(crate) fn words_for(runtime: &Runtime, request: &str, skill: Skill<'_>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let counts =
        |kind| !matches!(kind, EvidenceKind::Pair | EvidenceKind::Excluded | EvidenceKind::Named);
    for it in
        runtime.explain(request, skill).into_iter().filter(|it| counts(it.kind) && it.score > 0.0)
    {
        if words.len() < WORDS && !words.contains(&it.words) {
            words.push(it.words);
        }
    }
    words
}
