//! Prints the signals of turns, for `bench/fit`: a line of JSON for each line that it reads.

use std::collections::HashSet;
use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use savoir_runtime::internal::{self, Measured};
use savoir_runtime::{Message, Options, Project, Runtime, Scope, Turn};
use serde::Deserialize;
use serde_json::{Value, json};

const USAGE: &str = "usage: signals SKILLS CACHE [MODEL_FOLDER] < TURNS.jsonl";

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Request,
    Search,
    Opening,
    /// A request, read as if no skill were in its language.
    Foreign,
}

#[derive(Deserialize)]
struct Input {
    kind: Kind,
    request: String,
    /// What the user and the assistant said, in turn.
    earlier: Vec<String>,
    project: Option<PathBuf>,
    /// The names of the skills that are installed; all of them by default.
    only: Option<HashSet<String>>,
    without: HashSet<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (root, cache) = arguments.next().zip(arguments.next()).ok_or(USAGE)?;
    let options = Options::new().root(root, Scope::User).cache(cache);
    let mut runtime = Runtime::load(&arguments.fold(options, Options::sentence_model));
    runtime.build_vectors(|_| {})?;
    let mut output = io::BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let input: Input = serde_json::from_str(&line?)?;
        runtime.offer_only(|skill| {
            !input.without.contains(skill.name())
                && input.only.as_ref().is_none_or(|only| only.contains(skill.name()))
        });
        writeln!(output, "{}", to_json(&measure(&runtime, &input)))?;
    }
    Ok(output.flush()?)
}

fn measure<'a>(runtime: &'a Runtime, input: &Input) -> Measured<'a> {
    let project = input.project.as_ref().map(Project::read).unwrap_or_default();
    let speakers = [Message::user, Message::assistant].into_iter().cycle();
    let earlier: Vec<Message> =
        speakers.zip(&input.earlier).map(|(said, text)| said(text.as_str())).collect();
    let turn = match input.kind {
        Kind::Request | Kind::Foreign => Turn::new(&input.request),
        Kind::Search => Turn::search(&input.request),
        Kind::Opening => Turn::opening(&project),
    };
    let turn = turn.after(&earlier).in_project(&project);
    internal::measure(runtime, &turn, matches!(input.kind, Kind::Foreign))
}

/// The names of the signals stand once, and each candidate has its values in that order.
fn to_json(measured: &Measured<'_>) -> Value {
    let first = measured.candidates.first().map_or(&[][..], |(_, signals)| signals);
    let values = measured.candidates.iter().map(|(_, signals)| {
        signals.iter().map(|(_, value)| (f64::from(*value) * 1e4).round() / 1e4).collect::<Value>()
    });
    json!({
        "is_request": measured.is_request,
        "turn": measured.turn.iter().copied().collect::<Value>(),
        "skills": measured.candidates.iter().map(|(skill, _)| skill.name()).collect::<Value>(),
        "signals": first.iter().map(|(name, _)| *name).collect::<Value>(),
        "values": values.collect::<Value>(),
    })
}
