//! What `doctor` says of the connection and of links, and what `--fix` changes.

mod causes;
mod fix;
mod gain;
mod links;
mod runs;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column};

const CLAUDE: &str = "~/.claude/settings.json";
const CODEX: &str = "~/.codex/config.toml";
const CODEX_HOOKS: &str = "~/.codex/hooks.json";
/// What Codex's `hooks/list` gives for `savoir hook --agent codex` with a timeout of 10, by event.
const CODEX_HASHES: [(&str, &str); 3] = [
    ("user_prompt_submit", "4d40b34822adc63f9c8918ccf1d8532ab103aab970ace1b4d54998368d09059f"),
    ("session_start", "969c1282ca7936969620522e2f21570a9c96345a2342e87e815c9127d100cf1c"),
    ("subagent_start", "5c1d751caea9db445e12ff1bc93f575dafd64c2e4fe49ff40f2d5f972312233d"),
];

/// One agent in a trusted git project, with savoir on the `PATH`.
struct Setup {
    sandbox: Sandbox,
    agent: &'static str,
    /// Where commands start.
    folder: &'static str,
    variables: Vec<(&'static str, String)>,
}

impl Setup {
    fn new(agent: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.install_savoir("../bin");
        sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
        sandbox.write("sub/file", "");
        let project = sandbox.project.display();
        sandbox
            .write("~/.gemini/trustedFolders.json", format!("{{\"{project}\": \"TRUST_FOLDER\"}}"));
        sandbox.write(CODEX, format!("[projects.\"{project}\"]\ntrust_level = \"trusted\"\n"));
        sandbox.write(CLAUDE, "{}");
        Self { sandbox, agent, folder: ".", variables: Vec::new() }
    }

    fn connected(agent: &'static str) -> Self {
        let setup = Self::new(agent);
        setup.run(&["connect", agent]).exits(0);
        if agent == "codex" {
            // The hash covers the command, which must not hold this sandbox's path.
            let hook =
                json!({"type": "command", "command": "savoir hook --agent codex", "timeout": 10});
            setup.set(CODEX_HOOKS, json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}));
            setup.trust_codex_hook(CODEX_HOOKS);
        }
        setup
    }

    fn connected_in_project(agent: &'static str) -> Self {
        let setup = Self::new(agent);
        setup.run(&["connect", agent, "--project"]).exits(0);
        setup.trust_codex_hook(".codex/hooks.json");
        setup
    }

    fn trust_codex_hook(&self, file: &str) {
        for (event, hash) in CODEX_HASHES {
            let key = format!("{}:{event}:0:0", self.sandbox.path(file).display());
            let state = format!("[hooks.state.\"{key}\"]\ntrusted_hash = \"sha256:{hash}\"\n");
            self.sandbox.write(CODEX, self.sandbox.read(CODEX) + &state);
        }
    }

    /// Sets keys at the top of a JSON file.
    fn set(&self, file: &str, keys: Value) {
        let text = std::fs::read_to_string(self.sandbox.path(file)).unwrap_or("{}".into());
        let mut content: Value = serde_json::from_str(&text).unwrap();
        content.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        self.sandbox.write(file, format!("{content:#}"));
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.sandbox.read(file);
        assert!(text.contains(old), "{text}");
        self.sandbox.write(file, text.replacen(old, new, 1));
    }

    fn prepend(&self, file: &str, text: &str) {
        self.replace(file, "", text);
    }

    fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    fn run_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.sandbox.command(arguments);
        command.env("PATH", self.sandbox.search_path()).envs(self.variables.clone());
        Ran::of(command.current_dir(self.sandbox.path(self.folder)), input)
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with_input(arguments, "")
    }

    fn doctor(&self, arguments: &[&str]) -> Ran {
        self.run(&[&["doctor", "--agent", self.agent], arguments].concat())
    }

    /// The agent's part of the JSON.
    fn report(&self) -> Value {
        self.doctor(&["--json"]).json()["agents"][0].take()
    }

    #[track_caller]
    fn is_quiet(&self) {
        let report = self.report();
        assert_eq!((&report["gaps"], &report["connected"]), (&json!([]), &json!(true)));
    }

    /// There is one fault, whose cause has all of these `words`.
    #[track_caller]
    fn names(&self, words: &[&str]) {
        let report = self.doctor(&["--json"]).exits(1).json()["agents"][0].take();
        let [cause] = column(&report["gaps"], "cause")[..] else { panic!("{report:#}") };
        assert!(words.iter().all(|word| cause.contains(word)), "{cause}");
        assert_eq!(report["connected"], false);
    }
}
