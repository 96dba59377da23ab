"""`doctor` against the real clients: it finds a fault exactly when the offer does not arrive.

A few situations of each client are in the suite. `SAVOIR_ALL_FAULTS=1` runs them all.
"""

import json
import os
import shlex
import shutil
from dataclasses import dataclass, field

import clients
import pytest
from test_agents import OFFER, REQUEST, connect, needed_skill


@dataclass
class Situation:
    agent: str
    # A part of the cause that doctor gives. With none, the hook runs.
    cause: str | None
    # JSON keys to set, a text to put first, or an (old, new) replacement, by file.
    edits: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    in_project: bool = False
    folder: str = "."
    is_in_suite: bool = False


CLAUDE, SHARED, LOCAL = (
    "~/.claude/settings.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)
POLICY = "../etc/claude-code/managed-settings.json"
ADDITION = "../etc/claude-code/managed-settings.d/hooks.json"
OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
CODEX, HOOKS = "~/.codex/config.toml", "~/.codex/hooks.json"
REQUIREMENTS = "../etc/codex/requirements.toml"
NO_HOOKS = "features.hooks = false\n"
OTHER_GROUP = '[{"hooks": [{"type": "command", "command": "true"}]},'
GEMINI, NOT_ENABLED = "~/.gemini/settings.json", {"hooksConfig": {"enabled": False}}

SITUATIONS = [
    Situation("claude-code", None, is_in_suite=True),
    Situation("claude-code", "disableAllHooks", {CLAUDE: OFF}),
    Situation("claude-code", "disableAllHooks", {SHARED: OFF}),
    Situation("claude-code", "disableAllHooks", {LOCAL: OFF}),
    Situation("claude-code", "disableAllHooks", {CLAUDE: OFF, SHARED: ON}, is_in_suite=True),
    Situation("claude-code", None, {CLAUDE: OFF, LOCAL: ON}, is_in_suite=True),
    Situation("claude-code", None, {SHARED: OFF}, folder="sub"),
    Situation("claude-code", "managed-settings.json", {POLICY: OFF}),
    Situation("claude-code", "managed-settings.d", {ADDITION: OFF}, is_in_suite=True),
    Situation("claude-code", "allowManaged", {POLICY: {"allowManagedHooksOnly": True}}),
    Situation("claude-code", "strict", {POLICY: {"strictPluginOnlyCustomization": ["hooks"]}}),
    Situation("claude-code", "comment", {CLAUDE: "// mine\n"}),
    Situation("claude-code", "trailing comma", {CLAUDE: ("{", '{"a": [1,],')}),
    Situation("claude-code", "cleanup", {CLAUDE: {"cleanupPeriodDays": "x"}}, is_in_suite=True),
    Situation("claude-code", "CLAUDE_CODE_SIMPLE", env={"CLAUDE_CODE_SIMPLE": "1"}),
    Situation("claude-code", "CLAUDE_CODE_SAFE_MODE", env={"CLAUDE_CODE_SAFE_MODE": "1"}),
    Situation("claude-code", "subfolder", in_project=True, folder="sub", is_in_suite=True),
    Situation("codex", None, is_in_suite=True),
    Situation("codex", None, in_project=True, folder="sub", is_in_suite=True),
    Situation("codex", "features.hooks", {CODEX: NO_HOOKS}),
    Situation("codex", "features.hooks", {".codex/config.toml": NO_HOOKS}),
    Situation("codex", "features.codex_hooks", {CODEX: "features.codex_hooks = false\n"}),
    Situation("codex", None, {CODEX: NO_HOOKS, ".codex/config.toml": "features.hooks = true"}),
    Situation("codex", "enabled = false", {CODEX: ("trusted_hash", "enabled=false\ntrusted_hash")}),
    Situation("codex", "has changed", {HOOKS: (": 10", ": 20")}, is_in_suite=True),
    Situation("codex", "has moved", {HOOKS: ("[", OTHER_GROUP)}, is_in_suite=True),
    Situation("codex", "allow_managed", {REQUIREMENTS: "allow_managed_hooks_only = true"}),
    Situation("codex", "requirements.toml", {REQUIREMENTS: NO_HOOKS}, is_in_suite=True),
    Situation("codex", "comment", {HOOKS: "// mine\n"}),
    Situation("codex", "`version`", {HOOKS: {"version": 1}}),
    Situation("codex", "not trusted", {CODEX: ('"trusted"', '"untrusted"')}, in_project=True),
    Situation("gemini-cli", None, is_in_suite=True),
    Situation("gemini-cli", "hooksConfig.enabled", {GEMINI: NOT_ENABLED}),
    Situation("gemini-cli", "/etc/gemini-cli", {"../etc/gemini-cli/settings.json": NOT_ENABLED}),
    Situation(
        "gemini-cli",
        "hooksConfig.disabled",
        {GEMINI: {"hooksConfig": {"disabled": ["savoir hook --agent gemini-cli"]}}},
        in_project=True,
        is_in_suite=True,
    ),
    Situation("gemini-cli", "trusted", {"~/.gemini/trustedFolders.json": ("project", "other")}),
    Situation("gemini-cli", "subfolder", in_project=True, folder="sub"),
    Situation("opencode", None),
    Situation("opencode", "OPENCODE_PURE", env={"OPENCODE_PURE": "1"}, is_in_suite=True),
    Situation(
        "opencode", "PROJECT_CONFIG", env={"OPENCODE_DISABLE_PROJECT_CONFIG": "1"}, in_project=True
    ),
]


def edit(machine, file, change):
    path = machine.path(file)
    text = path.read_text() if path.exists() else ""
    if isinstance(change, dict):
        text = json.dumps(json.loads(text or "{}") | change)
    elif isinstance(change, tuple):
        assert change[0] in text
        text = text.replace(*change) if file == CODEX else text.replace(*change, 1)
    else:
        text = change + text
    path.write_text(text)


def start_commands_in(machine, folder):
    """From now on each command starts there, with `../etc` as its `/etc`. It may fail."""
    for name in ["passwd", "group", "hosts"]:
        shutil.copy(f"/etc/{name}", machine.path(f"../etc/{name}"))
    machine.write(f"{folder}/file", "")
    setup = f"mount --bind ../etc /etc && cd {folder} && exec "

    def run(*command, codes=()):
        return machine.attempt("unshare", "--mount", "sh", "-c", setup + shlex.join(command)).stdout

    machine.run = run


@pytest.mark.parametrize(
    "situation",
    [it for it in SITUATIONS if it.is_in_suite or os.environ.get("SAVOIR_ALL_FAULTS")],
    ids=lambda it: f"{it.agent}-{it.cause}",
)
def test_doctor_agrees_with_the_client(machine, situation):
    agent, runs = situation.agent, situation.cause is None
    needed_skill(machine, "~/.local/share/savoir/library")
    connect(machine, agent, *(["--project"] if situation.in_project else []))
    for file, change in situation.edits.items():
        edit(machine, file, change)
    machine.env |= situation.env
    start_commands_in(machine, situation.folder)

    request = clients.ask(machine, agent, REQUEST)
    # Gemini CLI does not even start in a folder that it does not trust.
    assert REQUEST in request or (agent, situation.cause) == ("gemini-cli", "trusted")
    assert (OFFER in request) == runs
    report = machine.json("doctor", "--agent", agent)["agents"][0]
    assert report["connected"] == (report["hook"] == "connected") == runs
    if runs:
        assert report["gaps"] == []
    else:
        assert situation.cause in report["gaps"][0]["cause"]
        assert report["last_run"] is None


@pytest.mark.parametrize("flag", ["--bare", "--safe-mode", "--setting-sources=project"])
def test_a_flag_leaves_the_hook_unconfirmed(machine, flag):
    needed_skill(machine, "~/.local/share/savoir/library")
    connect(machine, "claude-code")
    request = clients.ask(machine, "claude-code", REQUEST, flags=[flag])
    assert REQUEST in request and OFFER not in request
    said = machine.said("doctor", "--agent", "claude-code")
    assert "unconfirmed" in said and flag.split("=")[0] in said


def test_fix_makes_the_hook_run(machine):
    needed_skill(machine, "~/.local/share/savoir/library")
    connect(machine, "codex")
    edit(machine, HOOKS, ("{", '\ufeff{"description": "Mine",'))
    edit(machine, HOOKS, (": 10", ": 10,"))
    assert OFFER not in clients.ask(machine, "codex", REQUEST)
    machine.run("savoir", "doctor", "--agent", "codex", "--fix", "--yes")
    assert OFFER in clients.ask(machine, "codex", REQUEST)
