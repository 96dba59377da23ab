//! Asks a real model which skill it would load.

use futures_util::{StreamExt, TryStreamExt, stream};
use genai::chat::ChatRequest;
use savoir_runtime::{Budget, Runtime};
use savoir_system::Result;

use super::{Observed, Results, Suite};
use crate::model::Model;
use crate::tools::{self, Call};

pub struct Asking {
    pub model: Model,
    pub budget: Budget,
    /// For each request.
    pub runs: usize,
    /// Calls in flight.
    pub concurrency: usize,
}

impl Asking {
    /// `progress` gets the calls done, and their total.
    pub fn run(
        &self,
        runtime: &Runtime,
        suites: &[Suite],
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<Results>> {
        let subjects = super::subjects(runtime, suites);
        let cases =
            subjects.iter().filter(|(_, skill)| skill.is_ok()).flat_map(|(suite, _)| &suite.cases);
        let total = cases.clone().count() * self.runs;
        let calls = cases.flat_map(|case| std::iter::repeat_n(&case.query, self.runs)).enumerate();
        let asked = stream::iter(calls)
            .map(async |(number, query)| self.choices(runtime, query).await.map(|it| (number, it)));
        let done = asked.buffer_unordered(self.concurrency).enumerate().map(|(done, choice)| {
            progress(done + 1, total);
            choice
        });
        let mut choices: Vec<(usize, Vec<String>)> = self.model.block_on(done.try_collect())?;
        choices.sort();
        let mut by_case = choices.chunks(self.runs);
        let results = |(suite, skill): (&Suite, _)| {
            let observe = |runs: &[(usize, Vec<String>)]| {
                let times =
                    |name: &String| runs.iter().filter(|(_, chosen)| chosen.contains(name)).count();
                let winner = runs
                    .iter()
                    .flat_map(|(_, chosen)| chosen)
                    .max_by_key(|name| times(name))
                    .cloned();
                Observed {
                    trigger_rate: times(&suite.name) as f64 / self.runs as f64,
                    winner_loaded: winner.is_some(),
                    winner,
                    confidence: None,
                }
            };
            super::results(runtime, suite, skill, by_case.by_ref().map(observe))
        };
        Ok(subjects.into_iter().map(results).collect())
    }

    /// The skills that the model activates in its first reply.
    async fn choices(&self, runtime: &Runtime, query: &str) -> Result<Vec<String>> {
        let catalog = runtime.context(query, self.budget).catalog.text;
        let tool = tools::specs(false).into_iter().filter(|it| it.name == tools::ACTIVATE);
        let request = ChatRequest::from_user(query).with_system(catalog).with_tools(tool);
        let calls = self.model.reply(&request, |_| {}).await?.content.into_tool_calls();
        let name = |call: genai::chat::ToolCall| match Call::parse(&call.fn_name, call.fn_arguments)
        {
            Ok(Call::Activate { name }) => {
                Some(runtime.find(&name).map_or(name, |it| it.name().into()))
            }
            _ => None,
        };
        Ok(calls.into_iter().filter_map(name).collect())
    }
}
