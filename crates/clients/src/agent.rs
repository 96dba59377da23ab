//! The table of agents. `tests/run` checks it against the real clients.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use savoir_skill::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Agent {
    Codex,
    Claude,
    Gemini,
    OpenCode,
}

/// Which of two skills with one name an agent keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namesakes {
    All,
    UserWins,
    ProjectWins,
    /// One of them, and not always the same.
    Either,
}

#[derive(Debug)]
pub struct Traits {
    pub id: &'static str,
    /// Its command, which is accepted for its id too.
    pub program: &'static str,
    pub title: &'static str,
    /// The version that these rules were checked against.
    pub version: &'static str,
    /// The roots in a project folder, strongest first. Each has a twin at user level.
    pub roots: &'static [&'static str],
    /// Whether the folders between the working one and the git root count too.
    pub climbs: bool,
    pub admin_root: Option<&'static str>,
    /// How many levels below a root a skill's folder may be.
    pub depth: RangeInclusive<usize>,
    /// The roots, by the end of their path, in which it searches hidden folders.
    pub hidden_folders_in: &'static [&'static str],
    pub reads_linked_file: bool,
    /// Skills past this many in one root are dropped without a word.
    pub root_capacity: usize,
    pub namesakes: Namesakes,
    /// The tool that loads a skill by name. Without one, the model reads the file.
    pub skill_tool: Option<&'static str>,
    /// The hook event for a prompt.
    pub prompt_event: &'static str,
    /// The hook events for a compacted or cleared conversation, each with its matcher.
    pub reset_events: &'static [(&'static str, &'static str)],
    /// The hook time limit that savoir registers: ten seconds, in the agent's unit.
    pub hook_timeout: u32,
}

const CODEX: Traits = Traits {
    id: "codex",
    program: "codex",
    title: "Codex",
    version: "0.177.3",
    roots: &[".agents/skills", ".codex/skills"],
    climbs: true,
    admin_root: Some("/etc/codex/skills"),
    depth: 0..=6,
    hidden_folders_in: &[],
    reads_linked_file: false,
    root_capacity: 1999,
    namesakes: Namesakes::All,
    skill_tool: None,
    prompt_event: "UserPromptSubmit",
    reset_events: &[("SessionStart", "clear|compact")],
    hook_timeout: 10,
};

const CLAUDE: Traits = Traits {
    id: "claude-code",
    program: "claude",
    title: "Claude Code",
    version: "2.1.358",
    roots: &[".claude/skills"],
    climbs: true,
    admin_root: Some("/etc/claude-code/.claude/skills"),
    depth: 1..=1,
    hidden_folders_in: &["skills"],
    reads_linked_file: true,
    root_capacity: usize::MAX,
    namesakes: Namesakes::UserWins,
    skill_tool: Some("Skill"),
    prompt_event: "UserPromptSubmit",
    reset_events: &[("SessionStart", "clear|compact")],
    hook_timeout: 10,
};

const GEMINI: Traits = Traits {
    id: "gemini-cli",
    program: "gemini",
    title: "Gemini CLI",
    version: "0.72.0",
    roots: &[".agents/skills", ".gemini/skills"],
    climbs: false,
    admin_root: None,
    depth: 0..=1,
    hidden_folders_in: &[],
    reads_linked_file: true,
    root_capacity: usize::MAX,
    namesakes: Namesakes::ProjectWins,
    skill_tool: Some("activate_skill"),
    prompt_event: "BeforeAgent",
    // An automatic `PreCompress` comes on every turn, before Gemini decides whether to compress.
    reset_events: &[("SessionStart", "clear"), ("PreCompress", "manual")],
    hook_timeout: 10_000,
};

const OPENCODE: Traits = Traits {
    id: "opencode",
    program: "opencode",
    title: "OpenCode",
    version: "1.19.5",
    roots: &[".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"],
    climbs: true,
    admin_root: None,
    depth: 0..=limits::FOLDER_DEPTH,
    hidden_folders_in: &[".agents/skills", ".claude/skills"],
    reads_linked_file: true,
    root_capacity: usize::MAX,
    namesakes: Namesakes::Either,
    skill_tool: Some("skill"),
    // OpenCode has no hooks: savoir's plugin sends this event.
    prompt_event: "UserPromptSubmit",
    reset_events: &[],
    hook_timeout: 10_000,
};

impl Agent {
    pub const ALL: [Self; 4] = [Self::Codex, Self::Claude, Self::Gemini, Self::OpenCode];

    pub fn traits(self) -> &'static Traits {
        match self {
            Self::Codex => &CODEX,
            Self::Claude => &CLAUDE,
            Self::Gemini => &GEMINI,
            Self::OpenCode => &OPENCODE,
        }
    }

    pub fn id(self) -> &'static str {
        self.traits().id
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.traits().title)
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_named = |it: &Self| {
            [it.id(), it.traits().program].iter().any(|name| name.eq_ignore_ascii_case(text))
        };
        let known = || format!("the agents are {}", Self::ALL.map(Self::id).join(", "));
        Self::ALL.into_iter().find(is_named).ok_or_else(known)
    }
}
