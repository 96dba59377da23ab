"""The model's own search, in the real clients: the note arrives, the search runs, the skill loads.

No client has anyone to ask here, so whatever needs consent is refused.
"""

import json
import os
import re

import clients
import pytest
from conftest import BINARIES
from test_agents import REQUEST, connect

NOTE = "installed beyond those described to you"
BODY = "Float the hydrometer in the wort."
# Says too little for the hook to offer anything.
PROMPT = "Help me today"
every_agent = pytest.mark.parametrize("agent", clients.AGENTS)


def long_skill(machine):
    """Too long to come with the search's answer, so the model must load it."""
    machine.write(
        "~/.local/share/savoir/library/zymurgy/SKILL.md",
        "---\ndescription: Calibrates a zymurgy hydrometer for wort. Use when brewing.\n---\n"
        + f"{BODY}\n"
        + "Wait a little.\n" * 700,
    )


class Searcher:
    """A model that runs the very commands that the note, and then the answer, give it."""

    def __init__(self, agent):
        self.agent = agent
        self.patterns = [r"run `([^`]* find --agent [^`]*)`", r"run: (.{1,300}? --load zymurgy)"]

    def __call__(self, request):
        found = (
            self.patterns and clients.has_tools(request) and re.search(self.patterns[0], request)
        )
        if not found:
            return "ok"
        del self.patterns[0]
        return clients.shell_call(self.agent, json.loads(f'"{found[1]}"').replace("TASK", REQUEST))


def loads_by_searching(machine, agent, flags=()):
    machine.model.reply = Searcher(agent)
    request = clients.ask(machine, agent, PROMPT, flags=flags)
    assert request.count(NOTE) == 1
    return BODY in request


@every_agent
def test_by_command(machine, agent):
    long_skill(machine)
    connect(machine, agent)
    assert loads_by_searching(machine, agent)
    # The hook has seen that load in the transcript.
    assert "most likely; ignore" not in clients.ask(machine, agent, REQUEST, resume=True)


@every_agent
def test_where_savoir_is_not_on_the_path(machine, agent):
    long_skill(machine)
    program = machine.path("~/my tools/savoir")
    program.symlink_to(BINARIES / "savoir")
    machine.env["PATH"] = machine.env["PATH"].removeprefix(f"{BINARIES}{os.pathsep}")
    machine.run(program, "connect", agent)
    if agent == "codex":
        clients.trust_codex_hooks(machine)
    # Whatever its policy, Gemini CLI asks before it runs a path that a command has printed.
    assert loads_by_searching(machine, agent) == (agent != "gemini-cli")
    assert any("zymurgy [most likely]" in request for request in machine.model.requests)


@every_agent
def test_with_a_hook_at_both_levels(machine, agent):
    long_skill(machine)
    machine.run("savoir", "connect", agent, "--project")
    connect(machine, agent)
    assert loads_by_searching(machine, agent)


@every_agent
def test_through_mcp(machine, agent):
    long_skill(machine)
    connect(machine, agent, "--mcp")
    search = clients.mcp_call(agent, "search_skills", query=REQUEST)
    # Gemini CLI has an `activate_skill` of its own, and hides both when it cannot ask.
    tool = "read_skill_resource" if agent == "gemini-cli" else "activate_skill"
    file = {"path": "SKILL.md"} if agent == "gemini-cli" else {}
    clients.script(machine, search, clients.mcp_call(agent, tool, name="zymurgy", **file))
    request = clients.ask(machine, agent, PROMPT)
    assert "call the `search_skills` tool" in request
    assert "zymurgy [most likely]" in request and f"load it with {tool}" in request
    assert BODY in request
    assert "most likely; ignore" not in clients.ask(machine, agent, REQUEST, resume=True)


@pytest.mark.parametrize("agent", ["codex", "claude-code", "opencode"])
def test_in_a_subagent(machine, agent):
    long_skill(machine)
    connect(machine, agent)
    task = "See to the side job"
    calls, searcher = clients.subagent_calls(agent, task), Searcher(agent)

    def reply(request):
        if PROMPT not in request:
            return searcher(request)
        return calls.pop(0) if calls and clients.has_tools(request) else "ok"

    machine.model.reply = reply
    clients.ask(machine, agent, PROMPT)
    last = [request for request in machine.model.requests if PROMPT not in request][-1]
    assert task in last and last.count(NOTE) == 1
    assert BODY in last


@pytest.mark.parametrize("agent", ["claude-code", "gemini-cli"])
def test_the_permission_is_needed_and_covers_no_other_command(machine, agent):
    long_skill(machine)
    connect(machine, agent)
    lines = ["savoir new made", "savoir find x && savoir new made", "savoir find x > made"]
    clients.script(machine, *(clients.shell_call(agent, line) for line in lines))
    clients.ask(machine, agent, PROMPT)
    assert len(machine.model.requests) > len(lines)
    assert not list(machine.project.rglob("made"))

    machine.path("~/.gemini/policies/savoir.toml").unlink(missing_ok=True)
    settings = machine.path("~/.claude/settings.json")
    if settings.exists():
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"permissions": {}}))
    assert not loads_by_searching(machine, agent)


def test_in_the_read_only_sandbox_of_codex_with_a_stale_index(machine):
    long_skill(machine)
    connect(machine, "codex")
    searcher = Searcher("codex")
    probe = [clients.shell_call("codex", "touch ~/.cache/savoir/written")]

    def reply(request):
        # After the hook has run, so that only the search could bring the index up to date.
        long_skill(machine)
        return probe.pop() if probe else searcher(request)

    machine.model.reply = reply
    assert BODY in clients.ask(machine, "codex", PROMPT, flags=["--sandbox", "read-only"])
    assert not machine.path("~/.cache/savoir/written").exists()
