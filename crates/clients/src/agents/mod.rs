//! One module for each agent, with every fact about it. `tests/run` checks them against the real
//! programs.

mod claude_code;
mod codex;
mod gemini_cli;
mod github_copilot;
mod mistral_vibe;
mod opencode;

use crate::client::Client;

/// Every agent, in the order that they are shown in.
pub(crate) static REGISTRY: &[&dyn Client] = &[
    &codex::Codex,
    &claude_code::ClaudeCode,
    &gemini_cli::GeminiCli,
    &opencode::OpenCode,
    &github_copilot::GithubCopilot,
    &mistral_vibe::MistralVibe,
];

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use walkdir::WalkDir;

    use crate::{Agent, folders};

    /// The Rust files in the `src` of every crate, but for the agents' own.
    fn other_sources(this_crate: &Path) -> Vec<PathBuf> {
        let crates = this_crate.parent().unwrap();
        let files = WalkDir::new(crates).into_iter().map(|entry| entry.unwrap().into_path());
        files
            .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
            .filter(|file| file.strip_prefix(crates).unwrap().iter().nth(1).unwrap() == "src")
            .filter(|file| !file.starts_with(this_crate.join("src/agents")))
            .collect()
    }

    /// The agents' types are private to this module, so other code could pick one only by its id.
    /// Other crates may name an agent in prose, as lint rules do. This one may not.
    #[test]
    fn no_other_code_names_an_agent() {
        let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
        let sources = other_sources(this_crate);
        assert!(sources.contains(&this_crate.join("src/view.rs")));
        for file in sources {
            let text = std::fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]").next().unwrap();
            for agent in Agent::all() {
                let is_named = if file.starts_with(this_crate) {
                    code.to_lowercase().contains(agent.facts().program)
                } else {
                    code.contains(&format!("\"{}\"", agent.id()))
                };
                assert!(!is_named, "{file:?} names {agent}: move that fact to the agent's module");
            }
        }
    }

    #[test]
    fn each_agent_has_names_of_its_own_and_a_folder_to_install_into() {
        for agent in Agent::all() {
            assert_eq!(agent.id().parse(), Ok(agent));
            assert_eq!(agent.facts().program.to_uppercase().parse(), Ok(agent));
            assert_eq!(folders::of(agent.facts().program).unwrap().id, agent.id());
        }
    }
}
