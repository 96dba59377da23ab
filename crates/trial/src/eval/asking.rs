//! Asks a real model which skill it would load.

use std::cell::Cell;
use std::iter::repeat_n;

use futures_util::{StreamExt, stream};
use genai::chat::{ChatRequest, ToolCall};
use savoir_runtime::{Budget, Runtime};
use savoir_serve::tools::{self, Call};
use savoir_system::{Error, Result};

use super::judge::{Answers, Choice, Observed, Question};
use crate::model::{self, Model};

/// After this many, the server is taken to be down, and no more is asked.
const FAILURES_BEYOND_ONE_REQUEST: usize = 2;

pub struct Asking {
    pub model: Model,
    pub budget: Budget,
    /// For each request.
    pub runs: usize,
    /// Calls in flight.
    pub concurrency: usize,
    /// Gets the calls done, and their total.
    pub progress: Box<dyn Fn(usize, usize)>,
}

impl Asking {
    pub(super) fn answer(&self, runtime: &Runtime, questions: &[Question<'_>]) -> Answers {
        let (choices, failures) = self.model.block_on(self.ask_all(runtime, questions));
        let observed = questions.iter().zip(&choices);
        let observed = observed.map(|(it, runs)| Observed::of_runs(it.skill.name(), runs));
        Answers { observed: observed.collect(), failures }
    }

    /// The finished runs of each question, and the failures. A call is paid for, so no failure
    /// discards another's reply.
    async fn ask_all(
        &self,
        runtime: &Runtime,
        questions: &[Question<'_>],
    ) -> (Vec<Vec<Choice>>, Vec<Error>) {
        let failures_in_a_row = Cell::new(0);
        let calls = (0..questions.len()).flat_map(|number| repeat_n(number, self.runs));
        // One request that is always refused must not stop the others.
        let patience = self.runs + FAILURES_BEYOND_ONE_REQUEST;
        let mut replies = stream::iter(calls.take_while(|_| failures_in_a_row.get() < patience))
            .map(async |number| (number, self.ask(runtime, &questions[number].case.query).await))
            .buffer_unordered(self.concurrency);
        let (mut choices, mut failures) = (vec![Vec::new(); questions.len()], Vec::new());
        let mut done = 0;
        while let Some((number, reply)) = replies.next().await {
            failures_in_a_row.set(if reply.is_ok() { 0 } else { failures_in_a_row.get() + 1 });
            match reply {
                Ok(choice) => choices[number].push(choice),
                Err(failure) => failures.push(failure),
            }
            done += 1;
            (self.progress)(done, questions.len() * self.runs);
        }
        (choices, failures)
    }

    async fn ask(&self, runtime: &Runtime, query: &str) -> Result<Choice> {
        let catalog = runtime.context(query, self.budget).catalog.text;
        let specs = tools::specs(false).into_iter().filter(|spec| spec.name == tools::ACTIVATE);
        let request =
            ChatRequest::from_user(query).with_system(catalog).with_tools(specs.map(model::tool));
        let calls = self.model.reply(&request, |_| {}).await?.content.into_tool_calls();
        Ok(calls.into_iter().filter_map(|call| activated_by(runtime, call)).collect())
    }
}

fn activated_by(runtime: &Runtime, call: ToolCall) -> Option<String> {
    let Ok(Call::Activate { name }) = Call::parse(&call.fn_name, call.fn_arguments) else {
        return None;
    };
    Some(runtime.find(&name).map_or(name, |skill| skill.name().into()))
}
