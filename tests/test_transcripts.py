"""The hook reads the transcripts that the real clients write."""

import clients
import pytest
from test_agents import OFFER, REQUEST, connect, needed_skill

pytestmark = pytest.mark.parametrize("agent", clients.AGENTS)


def root_of(agent):
    return "~/.claude/skills" if agent == "claude-code" else "~/.agents/skills"


def test_a_yes_takes_its_subject_from_the_last_reply(machine, agent):
    needed_skill(machine, "~/.local/share/savoir/library")
    connect(machine, agent)
    clients.script(machine, "Shall I calibrate the zymurgy hydrometer for this wort?")
    assert "- zymurgy" not in clients.ask(machine, agent, "What is left to do?")
    assert "- zymurgy" in clients.ask(machine, agent, "yes, do that", resume=True)


def test_a_skill_that_the_client_loaded_is_not_offered(machine, agent):
    needed_skill(machine, root_of(agent))
    connect(machine, agent)
    clients.script(machine, clients.skill_call(agent, machine.path(f"{root_of(agent)}/zymurgy")))
    flags = clients.skill_tool_flags(agent)
    assert "Steps of zymurgy" in clients.ask(machine, agent, "hello", flags=flags)
    assert OFFER not in clients.ask(machine, agent, REQUEST, resume=True)
    assert OFFER in clients.ask(machine, agent, REQUEST)


def test_a_file_that_was_read_calls_for_its_skill(machine, agent):
    header = 'paths: ["db/*.sql"]\n'
    machine.skill("~/.local/share/savoir/library/migrations", "House rules.", header)
    machine.write("db/one.sql", "select 1;\n")
    connect(machine, agent)
    clients.script(machine, clients.read_call(agent, machine.path("db/one.sql")))
    assert "- migrations" not in clients.ask(machine, agent, "hello")
    assert "- migrations [for" in clients.ask(machine, agent, "now add a column", resume=True)
