//! What a headless agent printed, in terms that are the same for all agents.

use serde_json::Value;

use super::is_name_of;
use crate::transcript::{Activity, Step};

pub(crate) enum Happening {
    /// A message of the model's, whole.
    Said(String),
    /// The next piece of one.
    SaidMore(String),
    /// It called a tool, with what that means for skills.
    Called(Vec<Step>),
    /// To add to the run's count.
    Tokens(u64),
    /// It may yet recover.
    Failed(String),
    /// It ended its turn as it should.
    Finished,
}

#[derive(Debug, Default)]
pub struct Stream {
    /// The model's last message.
    pub answer: String,
    pub loaded_skill: bool,
    /// The names of all the skills that it loaded, in order.
    pub loaded: Vec<String>,
    pub tokens: Option<u64>,
    pub is_finished: bool,
    /// The last error that it told of.
    pub failure: Option<String>,
}

impl Happening {
    pub(crate) fn called(steps: impl IntoIterator<Item = Step>) -> Self {
        Self::Called(steps.into_iter().collect())
    }
}

impl Stream {
    pub(super) fn of(happenings: impl Iterator<Item = Happening>, skill: &str) -> Self {
        let mut stream = Self::default();
        let mut is_speaking = false;
        for happening in happenings {
            match happening {
                Happening::SaidMore(text) if is_speaking => stream.answer += &text,
                Happening::Said(text) if text.trim().is_empty() => {}
                Happening::Said(text) | Happening::SaidMore(text) => {
                    (stream.answer, is_speaking) = (text, true);
                }
                Happening::Called(steps) => {
                    stream.loaded.extend(steps.into_iter().filter_map(name_loaded));
                    is_speaking = false;
                }
                Happening::Tokens(more) => *stream.tokens.get_or_insert(0) += more,
                Happening::Failed(why) => (stream.failure, stream.is_finished) = (Some(why), false),
                Happening::Finished => stream.is_finished = true,
            }
        }
        stream.loaded_skill = stream.loaded.iter().any(|name| is_name_of(name, skill));
        stream
    }
}

fn name_loaded(step: Step) -> Option<String> {
    match step {
        Step::Did(Activity::Loaded(name)) => Some(name),
        _ => None,
    }
}

/// The tokens at those of these JSON pointers that `usage` has, if it has any.
pub(crate) fn sum_of(usage: &Value, pointers: &[&str]) -> Option<Happening> {
    let counts = pointers.iter().filter_map(|pointer| usage.pointer(pointer)?.as_u64());
    counts.reduce(u64::saturating_add).map(Happening::Tokens)
}
