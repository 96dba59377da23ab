"""The log tells what the real clients did with each offer, and routing learns it once."""

import clients
import pytest
from test_agents import REQUEST, connect
from test_search import Searcher, long_skill

FIRST = "Look after the cellar batch this morning"
SECOND = "Prune the espalier pear trees along the orchard wall"


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_search_a_load_and_an_ignored_offer(machine, agent):
    long_skill(machine)
    root = "~/.claude/skills" if agent == "claude-code" else "~/.agents/skills"
    machine.skill(f"{root}/espalier", "Prunes espalier pear trees along an orchard wall.")
    connect(machine, agent)
    # There, `find` cannot write to the log.
    flags = ["--sandbox", "read-only"] if agent == "codex" else []
    machine.model.reply = Searcher(agent)
    clients.ask(machine, agent, FIRST, flags=flags)
    clients.ask(machine, agent, SECOND, resume=True)
    clients.script(machine, clients.skill_call(agent, machine.path(f"{root}/espalier")))
    clients.ask(machine, agent, SECOND)
    # The start of the new conversation has settled the last turn of the first.
    assert machine.json("teach", "--list")["learned"] == [
        {"name": "espalier", "used": 0, "ignored": 1},
        {"name": "zymurgy", "used": 1, "ignored": 0},
    ]

    entries = machine.json("log")["entries"]
    assert [
        (it["prompt"], [(offer["name"], offer["outcome"]) for offer in it["offers"]], it["loaded"])
        for it in entries
    ] == [
        (FIRST, [], ["zymurgy"]),
        (REQUEST, [("zymurgy", "loaded")], ["zymurgy"]),
        (SECOND, [("espalier", "ignored")], []),
        (SECOND, [("espalier", "loaded")], ["espalier"]),
    ]
    assert {it["agent"] for it in entries} == {agent}
    assert machine.json("log")["entries"] == entries
    assert [it["used"] for it in machine.json("teach", "--list")["learned"]] == [1, 1]
    assert machine.json("teach", "espalier")["teachings"][0]["request"] == SECOND
