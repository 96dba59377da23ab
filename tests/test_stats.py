"""`savoir stats` reads what the real clients wrote."""

import shutil

import clients
import pytest
from clients import COPILOT, VIBE
from conftest import BINARIES
from test_agents import REQUEST, connect, needed_skill

LIBRARY = "~/.local/share/savoir/library"
QUERY = "train a falcon to the lure"
# With no terminal, Gemini CLI and Copilot CLI expand no name.
BY_HAND = {
    "claude-code": ("/bread for tomorrow", ["--fork-session"]),
    "codex": ("$bread for tomorrow", []),
    "opencode": ("for tomorrow", ["--fork", "--command", "bread"]),
    VIBE: ("/bread for tomorrow", []),
}


def search_call(agent):
    if agent in (COPILOT, VIBE):
        return clients.mcp_call(agent, "search_skills", query=QUERY)
    call = clients.shell_call(agent, f'{BINARIES}/savoir find "{QUERY}"')
    if agent == "codex":
        return call
    call.arguments["command"] = f'savoir find "{QUERY}"'
    return call


def files_of_agents(machine):
    files = (it for it in machine.home.rglob("*") if it.is_file())
    own = machine.path("~/.cache/savoir")
    return {it: it.stat().st_mtime_ns for it in files if own not in it.parents}


@pytest.mark.parametrize("agent", [*clients.AGENTS, COPILOT, VIBE])
def test_loads_offers_and_searches_are_counted_once(machine, agent):
    clients.configure_copilot(machine)
    clients.configure_vibe(machine)
    root = "~/.claude/skills" if agent == "claude-code" else "~/.agents/skills"
    machine.skill(f"{root}/knots", "Ties sailing knots.")
    machine.skill(f"{root}/bread", "Bakes sourdough bread.")
    machine.skill(f"{LIBRARY}/falcon", "Trains a falcon to the lure.")
    needed_skill(machine, LIBRARY)
    connect(machine, agent)
    loads = [clients.skill_call(agent, machine.path(f"{root}/{it}")) for it in ("knots", "absent")]
    clients.script(machine, *loads, search_call(agent))
    clients.ask(machine, agent, REQUEST, flags=clients.skill_tool_flags(agent))
    expected = {"knots": (0, 1, 0), "falcon": (0, 1, 0)}
    if agent != VIBE:
        expected["zymurgy"] = (0, 0, 1)
    if agent in BY_HAND:
        machine.json("stats")
        prompt, flags = BY_HAND[agent]
        clients.ask(machine, agent, prompt, resume=True, flags=flags)
        expected["bread"] = (1, 0, 0)

    before = files_of_agents(machine)
    report = machine.json("stats")
    assert files_of_agents(machine) == before
    used = [skill for skill in report["skills"] if skill["loads"]]
    assert {it["name"]: (it["by_user"], it["by_model"], it["by_hook"]) for it in used} == expected
    assert all(skill["projects"] == [str(machine.project)] for skill in used)
    assert report["searches"] == {"count": 1, "followed": 1}
    assert report["replay"]["by_model"]["loads"] == 2
    assert report["replay"]["by_user"]["loads"] == (agent in BY_HAND)
    assert report["skipped"] == {"damaged": 0, "unknown": 0}

    shutil.rmtree(machine.path("~/.cache/savoir"))
    assert machine.json("stats") == report
