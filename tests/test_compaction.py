"""What the model is told again once the client has compacted the conversation."""

import clients
import pytest
from test_agents import OFFER, REQUEST, connect, needed_skill
from test_search import BODY, NOTE, Searcher, long_skill

pytestmark = pytest.mark.parametrize("agent", clients.AGENTS)


def test_the_note_and_a_loaded_skill_come_again_and_a_declined_one_does_not(machine, agent):
    needed_skill(machine, "~/.local/share/savoir/library")
    machine.skill("~/.local/share/savoir/library/doorknobs", "Polishes brass doorknobs.")
    connect(machine, agent)
    assert "Steps of zymurgy" in clients.ask(machine, agent, REQUEST)
    clients.ask(machine, agent, "don't use the doorknobs skill", resume=True)

    request = clients.compact(machine, agent)
    assert OFFER not in request
    # Gemini CLI has no event for this, so the note waits for the next prompt.
    assert request.count(NOTE) == (0 if agent == "gemini-cli" else 1)
    request = clients.ask(machine, agent, REQUEST, resume=True)
    assert request.count(NOTE) == request.count("Steps of zymurgy") == 1
    request = clients.ask(machine, agent, "Polish the brass doorknobs", resume=True)
    assert "Polishes brass" not in request


def test_the_model_still_searches(machine, agent):
    long_skill(machine)
    connect(machine, agent)
    clients.ask(machine, agent, "hello")
    clients.compact(machine, agent)
    machine.model.reply = Searcher(agent)
    assert BODY in clients.ask(machine, agent, "Help me today", resume=True)
