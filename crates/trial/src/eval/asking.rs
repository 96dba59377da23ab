//! Asks a real model which skill it would load.

use futures_util::{StreamExt, TryStreamExt, stream};
use genai::chat::{ChatRequest, ToolCall};
use savoir_runtime::{Budget, Runtime};
use savoir_serve::tools::{self, Call};
use savoir_system::Result;

use super::{Observed, Results, Subject};
use crate::model::{self, Model};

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

/// The names of the skills that the model activated in one reply.
type Choice = Vec<String>;

impl Asking {
    pub(super) fn run(&self, runtime: &Runtime, subjects: &[Subject<'_>]) -> Result<Vec<Results>> {
        let cases = subjects.iter().flat_map(Subject::cases);
        let queries: Vec<&str> =
            cases.flat_map(|case| std::iter::repeat_n(case.query.as_str(), self.runs)).collect();
        let choices = self.model.block_on(self.ask_all(runtime, &queries))?;

        // Each subject takes its own cases off the front.
        let mut by_case = choices.chunks(self.runs);
        let results = subjects.iter().map(|subject| {
            let observed = by_case.by_ref().map(|runs| observe(&subject.suite.name, runs));
            subject.results(runtime, observed)
        });
        Ok(results.collect())
    }

    /// In the order of `queries`, whichever reply comes first.
    async fn ask_all(&self, runtime: &Runtime, queries: &[&str]) -> Result<Vec<Choice>> {
        let mut replies = stream::iter(queries.iter().enumerate())
            .map(async |(number, query)| self.ask(runtime, query).await.map(|it| (number, it)))
            .buffer_unordered(self.concurrency);
        let mut choices = vec![Choice::new(); queries.len()];
        let mut done = 0;
        while let Some((number, choice)) = replies.try_next().await? {
            choices[number] = choice;
            done += 1;
            (self.progress)(done, queries.len());
        }
        Ok(choices)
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

/// What the runs of one request say of the skill with this name.
fn observe(name: &str, runs: &[Choice]) -> Observed {
    let winner = runs.iter().flatten().max_by_key(|name| times_chosen(name, runs)).cloned();
    Observed {
        trigger_rate: times_chosen(name, runs) as f64 / runs.len() as f64,
        winner_loaded: winner.is_some(),
        winner,
        confidence: None,
    }
}

fn times_chosen(name: &str, runs: &[Choice]) -> usize {
    runs.iter().filter(|choice| choice.iter().any(|chosen| chosen == name)).count()
}
