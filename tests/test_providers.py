"""The model client, against a server that enforces each provider's documented rules."""

import json

import pytest
from strict_model import INPUT_TOKENS, OUTPUT_TOKENS, Refusal, StrictModel
from test_chat import say, terminal

COMPLETIONS, RESPONSES = "/v1/chat/completions", "/v1/responses"
USAGE = {"input": 3 * INPUT_TOKENS, "output": 3 * OUTPUT_TOKENS}


@pytest.fixture
def model(machine):
    model = StrictModel()
    machine.env = {key: machine.env[key] for key in ("HOME", "PATH")} | {"TERM": "xterm"}
    machine.skill(".agents/skills/invoices", "Drafts invoices. Use when a client is billed.")
    machine.skill(".agents/skills/quotes", "Drafts quotes. Use when a price is asked for.")
    machine.write(".agents/skills/invoices/rates.md", "VAT is 20%")
    yield model
    model.shutdown()


def flags(model, name):
    api = "anthropic" if name.startswith("claude") else "openai"
    return ["--base-url", model.url, "--api", api, "--model", name]


def turn(machine, model, name):
    answer = machine.json("chat", "-p", "hello", *flags(model, name))
    assert answer["reply"].endswith("done")
    return answer


def paths(model):
    return [path for path, _ in model.requests]


@pytest.mark.parametrize(
    "name", ["claude", "gpt-6-astra", "deepseek", "gemini", "openrouter", "magistral"]
)
def test_reasoning_goes_back_unchanged_and_tokens_are_counted(machine, model, name):
    assert turn(machine, model, name)["usage"] == USAGE
    assert len(model.requests) == 3
    last = json.dumps(model.requests[-1])
    assert [last.count(it) for it in ("Steps of invoices", "Steps of quotes", "VAT")] == [1, 1, 1]


def test_thinking_lasts_until_the_system_prompt_changes(machine, model):
    chat = terminal(machine, *flags(model, "claude"))
    thinking = []
    for _ in range(3):
        say(chat, "hello\r", "done", "> ")
        first_of_turn = json.dumps(model.requests[-3])
        thinking.append(first_of_turn.count('"signature"'))
    # The second turn has the skills in its system prompt, and the third has the same one.
    assert thinking == [0, 0, 3]
    assert "Steps of invoices" in json.dumps(model.requests[-1][1]["system"])
    assert json.dumps(model.requests[-1]).count("Steps of invoices") == 1


@pytest.mark.parametrize(
    "name", ["mistral-medium", "gpt-5.1-codex-max", "team::qwen3-max", "gpt-6-high", "claude-x-low"]
)
def test_a_name_goes_out_as_typed(machine, model, name):
    turn(machine, model, name)
    body = model.requests[0][1]
    assert body["model"] == name
    assert not {"reasoning_effort", "reasoning", "thinking", "output_config"} & set(body)


def test_a_server_that_asks_for_responses_gets_them_from_then_on(machine, model):
    turn(machine, model, "deployment")
    assert paths(model) == [COMPLETIONS, *[RESPONSES] * 3]


def test_a_gateway_without_responses_gets_completions_and_keeps_its_cache(machine, model):
    del model.protocols[RESPONSES]
    turn(machine, model, "gpt-5.6")
    assert paths(model) == [RESPONSES, *[COMPLETIONS] * 3]
    assert "cache" not in " ".join(key for _, body in model.requests for key in body)


def test_two_refusals_do_not_send_savoir_in_circles(machine, model):
    del model.protocols[RESPONSES]
    assert "404" in machine.said("chat", "-p", "hello", *flags(model, "deployment"), codes=[2])
    assert paths(model) == [COMPLETIONS, RESPONSES]


def test_a_server_that_refuses_to_count_still_answers(machine, model):
    assert turn(machine, model, "strict")["usage"] is None
    assert len(model.requests) == 4


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502])
def test_a_passing_failure_is_tried_again(machine, model, status):
    waits = [{"retry-after-ms": "10", "retry-after": "600"}, {"retry-after": "0.01"}]
    model.refusals = [Refusal("later", status, it) for it in waits]
    assert turn(machine, model, "m")["usage"] == USAGE


def test_a_long_wait_is_announced_and_a_longer_one_refused(machine, model):
    model.refusals = [Refusal("later", 429, {"retry-after": it}) for it in ("600", "90")]
    chat = terminal(machine, *flags(model, "m"))
    say(chat, "hello\r", "try again in 600 s", "> ")
    say(chat, "/retry\r", "asking again in 90 s")
    say(chat, "\x03", "interrupted", "> ")
