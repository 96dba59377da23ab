"""What `disable --project` writes, against each real client that has such a switch."""

import re

import clients
import pytest


@pytest.mark.parametrize("agent", ["claude-code", "gemini-cli", "opencode", clients.VIBE])
def test_a_projects_switch_adds_to_the_users(machine, agent):
    clients.configure_vibe(machine)
    root = "~/.claude" if agent == "claude-code" else "~/.agents"
    for name in ("zz-nowhere", "zz-elsewhere", "zz-kept"):
        machine.skill(f"{root}/skills/{name}")
    machine.said("disable", "zz-nowhere")
    machine.said("enable", "--project", "--only", "zz-kept", "zz-nowhere")
    # Gemini CLI reads only the settings of the folder that it starts in.
    if agent != "gemini-cli":
        machine.project = machine.path("src/main.c").parent

    request = clients.ask(machine, agent, "hello", flags=clients.skill_tool_flags(agent))
    assert set(re.findall(r"zz-\w+", request)) == {"zz-kept"}
    listed = machine.json("list", "--agent", agent, "zz-*")["skills"]
    assert [skill["name"] for skill in listed if skill["enabled"]] == ["zz-kept"]
