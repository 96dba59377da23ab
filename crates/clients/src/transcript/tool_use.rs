//! What a model's use of a tool means, for the tools that every agent has.

use std::path::Path;

use savoir_skill::SKILL_FILE;
use serde_json::Value;

use super::{Activity, Query, Step};
use crate::registration::{self, ACTIVATE_TOOL, READ_TOOL, SEARCH_TOOL, SERVER};
use crate::shell;

/// The programs with which a model reads a file.
const READERS: [&str; 8] = ["cat", "sed", "head", "tail", "nl", "bat", "type", "Get-Content"];

/// It loaded a skill, given by its name or by its path.
pub(crate) fn load(reference: &str) -> Option<Step> {
    Some(Step::Did(Activity::Loaded(name_in(reference)?)))
}

/// Among namesakes, savoir too names a skill by its path.
pub(crate) fn name_in(reference: &str) -> Option<String> {
    let path = Path::new(reference);
    let folder = if path.ends_with(SKILL_FILE) { path.parent()? } else { path };
    Some(folder.file_name()?.to_str()?.into())
}

pub(crate) fn read(path: &str) -> Option<Step> {
    if Path::new(path).ends_with(SKILL_FILE) { load(path) } else { edit(path) }
}

pub(crate) fn edit(path: &str) -> Option<Step> {
    (!path.is_empty()).then(|| Step::Touched(path.into()))
}

/// It called an MCP tool. Each agent joins the server's name and the tool's in its own way.
pub(crate) fn mcp_call(name: &str, arguments: &Value) -> Option<Step> {
    let reads_instructions = name.ends_with(READ_TOOL) && arguments["path"] == SKILL_FILE;
    if !name.contains(SERVER) {
        None
    } else if name.ends_with(ACTIVATE_TOOL) || reads_instructions {
        load(arguments["name"].as_str()?)
    } else {
        name.ends_with(SEARCH_TOOL).then(|| search(arguments["query"].as_str().unwrap_or_default()))
    }
}

fn search(text: &str) -> Step {
    Step::Did(Activity::Searched(Query { text: text.into(), answer: None }))
}

/// It ran a shell line, which may search the skills or read some.
pub(crate) fn shell_line(line: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    if !line.contains(SKILL_FILE) && !line.contains("savoir") {
        return steps;
    }
    let words = shell::words(&line.replace([';', '\n'], " ; ")).unwrap_or_default();
    for command in words.split(|word| matches!(word.as_str(), ";" | "&&" | "||" | "|")) {
        match command {
            [program, find, arguments @ ..]
                if registration::is_savoir(program) && find == "find" =>
            {
                steps.extend(find_command(arguments));
            }
            [program, arguments @ ..] if READERS.contains(&program.as_str()) => {
                let inputs = arguments.iter().take_while(|word| !word.starts_with('>'));
                let files = inputs.filter(|word| word.ends_with(SKILL_FILE));
                steps.extend(files.filter_map(|file| read(file)));
            }
            _ => {}
        }
    }
    steps
}

fn find_command(arguments: &[String]) -> Option<Step> {
    let mut words = arguments.iter().flat_map(|word| word.splitn(2, '='));
    if words.clone().any(|word| word == "--file") {
        return None;
    }
    match words.find(|word| *word == "--load") {
        Some(_) => load(words.next()?),
        None => Some(search(&task_in(arguments))),
    }
}

/// The words that are neither a flag nor a redirection.
fn task_in(arguments: &[String]) -> String {
    let is_redirection = |word: &str| word.trim_start_matches(['1', '2', '&']).starts_with('>');
    let mut words = arguments.iter().map(String::as_str).take_while(|word| !is_redirection(word));
    let mut task = Vec::new();
    while let Some(word) = words.next() {
        if matches!(word, "--agent" | "-a") {
            words.next();
        } else if !word.starts_with('-') {
            task.push(word);
        }
    }
    task.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_line_is_read_for_searches_and_loads() {
        let pdf = || vec![Activity::Loaded("pdf".into())];
        let searched =
            |text: &str| vec![Activity::Searched(Query { text: text.into(), answer: None })];
        for (line, expected) in [
            ("savoir find --agent x \"merge files; fast\"", searched("merge files ;  fast")),
            ("savoir find merge files --json 2>&1 | head", searched("merge files")),
            ("cd app && '/my tools/savoir' find --load pdf | head", pdf()),
            ("savoir find --load=pdf", pdf()),
            ("pwd; sed -n 1,200p '/my skills/pdf/SKILL.md'", pdf()),
            ("savoir find --load pdf --file forms.md", vec![]),
            ("git add skills/pdf/SKILL.md", vec![]),
            ("cat draft > skills/pdf/SKILL.md", vec![]),
            ("echo savoir find 'unclosed", vec![]),
        ] {
            let expected: Vec<Step> = expected.into_iter().map(Step::Did).collect();
            assert_eq!(shell_line(line), expected, "{line}");
        }
    }
}
