//! The tools that a model gets for skills.

use savoir_runtime::{Ending, Options, Runtime, ScriptOptions, Skill};
use savoir_skill::text::{between_tags, shorten};
use savoir_system::{Error, Result, fs};
use serde::Deserialize;
use serde_json::{Value, json};

const MOST_RESULTS: usize = 25;

pub(crate) const SEARCH: &str = "search_skills";
pub(crate) const ACTIVATE: &str = "activate_skill";
pub(crate) const RUN: &str = "run_skill_script";

/// Words catalogs for a model that has these tools, and no access to files.
pub fn for_tools(options: Options) -> Options {
    options.load_tool(ACTIVATE).search_hint(format!("Call {SEARCH} to search them all."))
}

pub(crate) struct Spec {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) schema: Value,
}

pub(crate) fn specs(with_scripts: bool) -> Vec<Spec> {
    let spec = |name, description, properties: Value, required: &[&str]| Spec {
        name,
        description,
        schema: json!({"type": "object", "properties": properties, "required": required}),
    };
    let text = |description| json!({"type": "string", "description": description});
    let (name, path) = (text("The skill's name"), text("Relative to the skill's folder"));
    let number = json!({"type": "integer", "minimum": 0});
    let mut specs = vec![
        spec(
            SEARCH,
            "Finds the skills for a task, best first.",
            json!({"query": text("The task, in words"), "limit": number}),
            &["query"],
        ),
        spec(ACTIVATE, "Loads a skill's instructions.", json!({"name": name}), &["name"]),
        spec(
            "read_skill_resource",
            "Reads one of a skill's files.",
            json!({"name": name, "path": path, "offset": number}),
            &["name", "path"],
        ),
    ];
    let properties =
        json!({"name": name, "path": path, "args": {"type": "array", "items": {"type": "string"}}});
    specs.extend(
        with_scripts
            .then(|| spec(RUN, "Runs one of a skill's scripts.", properties, &["name", "path"])),
    );
    specs
}

#[derive(Debug, Deserialize)]
#[serde(tag = "tool", content = "arguments")]
pub(crate) enum Call {
    #[serde(rename = "search_skills")]
    Search { query: String, limit: Option<usize> },
    #[serde(rename = "activate_skill")]
    Activate { name: String },
    #[serde(rename = "read_skill_resource")]
    Read {
        name: String,
        path: String,
        #[serde(default)]
        offset: usize,
    },
    #[serde(rename = "run_skill_script")]
    Run {
        name: String,
        path: String,
        #[serde(default)]
        args: Vec<String>,
    },
}

impl Call {
    pub(crate) fn parse(tool: &str, arguments: Value) -> Result<Self> {
        serde_json::from_value(json!({"tool": tool, "arguments": arguments}))
            .map_err(|error| Error::invalid(format!("bad call to `{tool}`: {error}")))
    }

    /// Without `scripts`, none runs.
    pub(crate) fn answer(
        &self,
        runtime: &Runtime,
        scripts: Option<&ScriptOptions>,
    ) -> Result<String> {
        match self {
            Self::Search { query, limit } => {
                Ok(search(runtime, query, limit.unwrap_or(8).min(MOST_RESULTS)))
            }
            Self::Activate { name } => runtime.find(name)?.instructions(),
            Self::Read { name, path, offset } => runtime.find(name)?.read_page(path, *offset),
            Self::Run { name, path, args } => {
                let options =
                    scripts.ok_or_else(|| Error::refused("running scripts is not allowed here"))?;
                let args: Vec<_> = args.iter().map(Into::into).collect();
                let output = runtime.find(name)?.run(path, &args, options)?;
                let ending = match output.ending {
                    Ending::Exited(code) => format!("exit code {code}"),
                    _ => "stopped before its end".into(),
                };
                let cut = if output.dropped > 0 { "; output cut" } else { "" };
                Ok(format!(
                    "{ending}{cut}\nstdout:\n{}\nstderr:\n{}",
                    fs::decode(&output.stdout).text,
                    fs::decode(&output.stderr).text
                ))
            }
        }
    }
}

fn search(runtime: &Runtime, query: &str, limit: usize) -> String {
    let ranking = runtime.rank(query, limit);
    let line = |skill: Skill<'_>| {
        let mark = if ranking.fired == Some(skill) { " [most likely]" } else { "" };
        between_tags(&format!("- {}{mark}: {}", skill.id(), shorten(skill.description(), 300)))
            .into_owned()
    };
    let lines: Vec<String> = ranking.matches.iter().map(|it| line(it.skill)).collect();
    if lines.is_empty() { "No skill matches.".into() } else { lines.join("\n") }
}
