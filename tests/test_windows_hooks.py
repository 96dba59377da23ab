"""The form that a hook has on Windows, against the real clients on Linux."""

import json

import clients
import pytest
from conftest import BINARIES


@pytest.mark.parametrize("agent", ["claude-code", "codex", clients.COPILOT])
def test_each_client_reads_the_keys_that_its_hook_has_on_windows(machine, agent):
    clients.configure_copilot(machine)
    machine.skill("~/.local/share/savoir/library/zymurgy", "Calibrates a hydrometer for brewing.")
    machine.run("savoir", "connect", agent)
    program, arguments = str(BINARIES / "savoir"), ["hook", "--agent", agent]
    line = " ".join([program, *arguments])
    file, keys = {
        "claude-code": ("~/.claude/settings.json", {"command": program, "args": arguments}),
        "codex": ("~/.codex/hooks.json", {"command": line, "commandWindows": line}),
        clients.COPILOT: ("~/.copilot/hooks/zz-savoir.json", {"bash": line, "powershell": line}),
    }[agent]
    settings = json.loads(machine.path(file).read_text())
    settings["hooks"]["UserPromptSubmit"][0]["hooks"] = [{"type": "command", "timeout": 10, **keys}]
    machine.write(file, json.dumps(settings))
    if agent == "codex":
        clients.trust_codex_hooks(machine)
    assert "Steps of zymurgy" in clients.ask(machine, agent, "Calibrate my brewing hydrometer")
