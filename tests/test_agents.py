"""The table of agents and the hook, against the real clients."""

import clients
import pytest

pytestmark = pytest.mark.parametrize("agent", clients.AGENTS)

REQUEST = "Please calibrate the zymurgy hydrometer for this wort"
OFFER = "[most likely"


def needed_skill(machine, root):
    machine.skill(f"{root}/zymurgy", "Calibrates a zymurgy hydrometer for wort. Use when brewing.")


def connect(machine, agent, *flags):
    machine.run("savoir", "connect", agent, *flags)
    if agent == "codex":
        clients.trust_codex_hooks(machine)


def test_the_model_gets_a_skill_that_the_client_left_out(machine, agent):
    # Codex and Claude Code leave skills out of their list. The other two have no budget, and
    # leave out only what they cannot see.
    root = {"codex": "~/.agents/skills", "claude-code": "~/.claude/skills"}.get(agent, "~/library")
    machine.write("~/.config/savoir/config.toml", 'libraries = ["~/library"]')
    for number in range(1100):
        machine.skill(
            f"{root}/filler-{number}", f"Handles the topic{number} reports of a team, start to end."
        )
    needed_skill(machine, root)
    assert "Calibrates a zymurgy" not in clients.ask(machine, agent, REQUEST)

    connect(machine, agent)
    request = clients.ask(machine, agent, REQUEST)
    assert "Calibrates a zymurgy" in request
    assert ("Steps of zymurgy" in request) == (root == "~/library")
    assert clients.ask(machine, agent, REQUEST, resume=True).count(OFFER) == 1
    assert machine.json("doctor", "--agent", agent)["agents"][0]["connected"]


def test_with_the_list_hidden_savoir_routes_what_it_held(machine, agent):
    own = {
        "codex": "~/.codex",
        "claude-code": "~/.claude",
        "gemini-cli": "~/.gemini",
        "opencode": "~/.config/opencode",
    }[agent]
    needed_skill(machine, f"{own}/skills")
    machine.skill(f"{own}/skills/other", "Polishes brass doorknobs.")
    connect(machine, agent, "--hide-list", "--mcp")
    request = clients.ask(machine, agent, REQUEST)
    assert "Calibrates a zymurgy" in request
    assert "- other: (file" not in request
    # The MCP server's catalog is the only other place for that description.
    assert "search_skills" in request
    machine.run("savoir", "disconnect", agent)
    connect(machine, agent, "--hide-list")
    assert "doorknobs" not in clients.ask(machine, agent, REQUEST)


def test_list_agrees_with_the_client_and_disable_reaches_it(machine, agent):
    for at, root in enumerate(
        [
            ".agents",
            ".claude",
            ".codex",
            ".gemini",
            ".opencode",
            "~/.agents",
            "~/.claude",
            "~/.codex",
            "~/.gemini",
            "~/.config/opencode",
        ]
    ):
        for depth, above in enumerate(["", "group/", "a/b/c/d/e/f/", ".hidden/", f"zz{at}-0/"]):
            machine.skill(f"{root}/skills/{above}zz{at}-{depth}")
    for root in [".agents/skills", ".claude/skills"]:
        tag = root[1:4]
        machine.skill(f"{root}/zz-twin-{tag}")
        machine.skill(f"~/{root}/zz-twin-{tag}")
        machine.skill(f"away/zz-folder-{tag}")
        machine.path(f"{root}/zz-folder-{tag}").symlink_to(machine.path(f"away/zz-folder-{tag}"))
        machine.skill(f"away/zz-file-{tag}")
        machine.path(f"{root}/zz-file-{tag}/SKILL.md").symlink_to(
            machine.path(f"away/zz-file-{tag}/SKILL.md")
        )
        for name, header in {
            "tabs": "metadata:\n\ta: b\n",
            "twice": "a: b\na: c\n",
            "colon": "note: a: b\n",
            "lists": "hint: [a] [b]\n",
            "mixed": "hint: [a] b: c\n",
        }.items():
            machine.skill(f"{root}/zz-{name}-{tag}", header=header)
        machine.write(
            f"{root}/zz-bom-{tag}/SKILL.md",
            f"\ufeff---\nname: zz-bom-{tag}\ndescription: A.\n---\n",
        )
        machine.skill(f"~/{root}/zz-off-{tag}")
    machine.run("savoir", "disable", "zz-off-age", "zz-off-cla")

    real = sorted(name for name in clients.loaded(machine, agent) if name.startswith("zz"))
    listed = machine.json("list", "--agent", agent)["skills"]
    assert (
        sorted(it["name"] for it in listed if it["enabled"] and it["name"].startswith("zz")) == real
    )
    assert len(real) > 5 and not any("off" in name for name in real)
