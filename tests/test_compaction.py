"""A skill is offered again once the client has compacted the conversation."""

import json

import clients
from test_agents import OFFER, REQUEST, connect, needed_skill


def offer_once(machine, agent):
    needed_skill(machine, "~/.agents/skills")
    connect(machine, agent)
    assert OFFER in clients.ask(machine, agent, REQUEST)


def test_claude_code(machine):
    offer_once(machine, "claude-code")
    clients.ask(machine, "claude-code", "/compact", resume=True)
    assert OFFER not in clients.ask(machine, "claude-code", "go on", resume=True)
    assert OFFER in clients.ask(machine, "claude-code", REQUEST, resume=True)


def test_codex(machine):
    settings = machine.path("~/.codex/config.toml")
    offer_once(machine, "codex")
    before = settings.read_text()
    settings.write_text("model_auto_compact_token_limit = 5\n" + before)
    clients.ask(machine, "codex", "go on", resume=True)
    settings.write_text(before)
    assert OFFER not in clients.ask(machine, "codex", "go on", resume=True)
    assert OFFER in clients.ask(machine, "codex", REQUEST, resume=True)


def test_gemini_cli(machine):
    offer_once(machine, "gemini-cli")
    settings = machine.path("~/.gemini/settings.json")
    before = settings.read_text()
    clients.ask(machine, "gemini-cli", "go on " * 4000, resume=True)
    settings.write_text(json.dumps(json.loads(before) | {"model": {"compressionThreshold": 0.001}}))
    machine.model.reply = lambda request: (
        "<state_snapshot>So far.</state_snapshot>" if "state_snapshot" in request else "ok"
    )
    clients.ask(machine, "gemini-cli", "go on", resume=True)
    assert OFFER not in machine.model.requests[-1]
    settings.write_text(before)
    machine.model.reply = lambda _: "ok"
    assert OFFER in clients.ask(machine, "gemini-cli", REQUEST, resume=True)
