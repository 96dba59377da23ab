"""`chat` and `eval --model`: the protocol against a scripted model, the terminal in a real pty."""

import json
import os
import shutil
import subprocess
import urllib.request
from contextlib import suppress

import pexpect
import pytest
from conftest import BINARIES, REPOSITORY, until
from scripted_model import CUT, Call, ScriptedModel, call

KEY = "secret-key-42"
ZYMURGY = "Calibrates a zymurgy hydrometer for wort. Use when brewing."
TASK = "calibrate a zymurgy hydrometer for wort"
SCRIPT = call("run_skill_script", name="invoices", path="total.sh", args=["3"])


@pytest.fixture(params=["OPENAI", "ANTHROPIC"])
def model(machine, request):
    model = ScriptedModel()
    machine.env = {key: machine.env[key] for key in ("HOME", "PATH")} | {
        f"{request.param}_BASE_URL": model.url,
        f"{request.param}_API_KEY": KEY,
        "SAVOIR_MODEL": "m",
        "TERM": "xterm",
    }
    machine.skill(".agents/skills/invoices", "Drafts invoices. Use when a client is billed.")
    machine.write(".agents/skills/invoices/rates.md", "VAT is 20%")
    machine.write(".agents/skills/invoices/total.sh", 'touch ran; echo "total $1"')
    yield model
    model.shutdown()


def terminal(machine, *flags, timeout=20):
    chat = pexpect.spawn(
        str(BINARIES / "savoir"),
        ["chat", *flags],
        env=machine.env,
        cwd=machine.project,
        encoding="utf-8",
        timeout=timeout,
    )
    chat.expect("> ")
    return chat


def say(chat, keys, *expected):
    chat.send(keys)
    for text in expected:
        chat.expect_exact(text)


def test_the_model_goes_through_the_three_levels(machine, model):
    model.steps = [
        call("search_skills", query="bill a client"),
        call("activate_skill", name="invoices"),
        call("read_skill_resource", name="invoices", path="rates.md"),
        SCRIPT,
        "done \x1b[2J",
    ]
    said = machine.said("chat", "-p", "hello")
    assert "level 2: invoices (the model asked for it)" in said and "done" in said
    assert "\x1b" not in said and not machine.path("ran").exists()
    assert "Steps of invoices" not in model.requests[1]
    assert all(
        it in model.requests[-1] for it in ("Steps of invoices", "VAT is 20%", "did not allow")
    )
    model.steps = [SCRIPT, "done"]
    assert machine.json("chat", "-p", "hello", "--allow-scripts")["reply"] == "done"
    assert "total 3" in model.requests[-1]


def system_prompt(request):
    body = json.loads(request)
    return json.dumps(body.get("system") or body["messages"][0])


def test_the_model_is_told_to_search_only_for_skills_that_it_cannot_see(machine, model):
    machine.said("chat", "-p", "hello")
    assert "search_skills" not in system_prompt(model.requests[-1])
    machine.said("chat", "-p", "hello", "--budget", "200")
    assert "call search_skills with the task" in system_prompt(model.requests[-1])


def test_a_search_answers_as_find_does_and_its_instructions_count_as_loaded(machine, model):
    machine.skill("~/.agents/skills/zymurgy", ZYMURGY)
    search = call("search_skills", query=TASK)
    model.steps = [search, search, call("activate_skill", name="zymurgy"), "done"]
    events = machine.json("chat", "-p", "hello")["events"]
    assert [it["why"] for it in events if it["event"] == "loaded"] == [
        "the model's search found it",
        "the model's search found it; already loaded",
        "the model asked for it; already loaded",
    ]
    heading, skill = machine.run("savoir", "find", TASK).splitlines()[:2]
    assert f"{heading}\\n{skill}" in model.requests[1]
    assert "Steps of zymurgy" in model.requests[1]
    assert model.requests[-1].count("Steps of zymurgy") == 1


def test_a_follow_up_loads_a_skill_and_a_refusal_outlasts_its_turn(machine, model):
    machine.skill("~/.agents/skills/zymurgy", ZYMURGY)
    chat = terminal(machine, "--context-window", "2000")
    model.steps = [f"Shall I {TASK}?", "done"]
    say(chat, "hello\r", "Shall I", "> ")
    assert "Steps of zymurgy" not in model.requests[-1]
    say(chat, "yes, do that\r", "level 2: zymurgy (matches the conversation)", "done", "> ")
    model.steps = ["long " * 2000, "short"]
    say(chat, "don't use the zymurgy skill\r", "`zymurgy` was turned down", "long", "> ")
    say(chat, "thanks\r", "old turns were dropped", "short", "> ")

    model.steps = [call("search_skills", query=TASK), call("activate_skill", name="zymurgy"), "end"]
    say(chat, f"{TASK}\r", "the user has turned `zymurgy` down", "end", "> ")
    last = model.requests[-1]
    assert "No skill fits" in last and "Steps of zymurgy" not in last and "don't use" not in last
    say(chat, "$zymurgy after all\r", "level 2: zymurgy (named with $)", "end", "> ")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (429, "rate limit"),
        (401, "refused the key"),
        (CUT, "cut its reply short"),
        (Call("activate_skill", '{"name": '), "malformed tool call"),
        (call("no_such_tool"), "malformed tool call"),
        (call("search_skills", query="a"), "still calling tools"),
    ],
)
def test_each_failure_ends_in_a_clear_message(machine, model, step, message):
    model.steps = [step]
    said = machine.said("chat", "-p", "hello", codes=[2])
    assert message in said and KEY not in said


def test_no_endpoint_is_a_clear_message(machine, model):
    model.shutdown()
    model.server_close()
    assert "check that it is running" in machine.said("chat", "-p", "hello", codes=[2])
    machine.env = {key: machine.env[key] for key in ("HOME", "PATH")}
    assert "no model endpoint" in machine.said("chat", "-p", "hello", codes=[2])


def test_a_conversation_in_a_terminal(machine, model):
    chat = terminal(machine, "--context-window", "2000")
    say(chat, "/skills\r", "skill-creator")
    say(chat, "invoi\r", "$invoices ")
    say(chat, "first\r", "level 2: invoices (named with $)", "ok", "> ")
    model.steps = [400, "recovered"]
    say(chat, "$inv\t second\r", "already loaded", "the conversation is kept", "> ")
    say(chat, "/retry\r", "recovered", "> ")
    assert [model.requests[-1].count(it) for it in ("Steps of", "s first", "s second")] == [1, 1, 1]
    model.steps = [SCRIPT, "long " * 2000, "short"]
    say(chat, "total?\r", "Run invoices/total.sh")
    assert not machine.path("ran").exists()
    say(chat, "y", "level 3: ran invoices/total.sh", "> ")
    skill = machine.path(".agents/skills/invoices/SKILL.md")
    skill.write_text(skill.read_text().replace("Steps", "New steps"))
    say(chat, "third\r", "it was edited", "old turns were dropped", "short", "> ")
    assert "New steps" in model.requests[-1] and "s first" not in model.requests[-1]
    chat.sendeof()
    chat.expect(pexpect.EOF)
    assert chat.wait() == 0


def test_eval_asks_the_model_several_times(machine, model):
    cases = [
        {"query": "bill them", "should_trigger": True},
        {"query": "hi", "should_trigger": False},
    ]
    machine.write(".agents/skills/invoices/evals/eval_queries.json", json.dumps(cases))
    activate = call("activate_skill", name="invoices")
    model.steps = [activate, "no", activate, activate, "no"]
    result = machine.json("eval", "--model", "m", "--runs", "3", "--concurrency", "1")["skills"][0]
    assert [round(it["trigger_rate"], 2) for it in result["cases"]] == [0.67, 0.33]
    assert result["pass_rate"] == 1 and len(model.requests) == 6
    assert "Drafts invoices" in model.requests[0] and "Steps of" not in model.requests[0]


def test_eval_keeps_the_finished_calls_when_the_server_fails(machine, model):
    cases = [{"query": f"bill client {number}", "should_trigger": True} for number in range(20)]
    machine.write(".agents/skills/invoices/evals/eval_queries.json", json.dumps(cases))
    activate = call("activate_skill", name="invoices")
    model.steps = [activate, 401, activate, activate, 401]
    ran = machine.attempt("savoir", *"eval --model m --runs 2 --concurrency 1 --json".split())
    report = json.loads(ran.stdout)
    assert [it["trigger_rate"] for it in report["skills"][0]["cases"]] == [1, 1]
    assert len(report["skills"][0]["unanswered"]) == 18 and len(model.requests) == 8
    assert ran.returncode == 2 and not report["passed"]
    assert "5 calls failed" in ran.stderr and KEY not in ran.stderr


def test_new_and_add_ask_in_a_terminal(machine):
    def spawn(*arguments):
        return pexpect.spawn(
            str(BINARIES / "savoir"),
            [*arguments],
            env=machine.env,
            cwd=machine.project,
            encoding="utf-8",
        )

    new = spawn("new", "--path", "../source")
    for question, answer in [
        ("Name", "factures\r"),
        ("What does it do", "Rédige les factures pour un client.\r"),
        ("should trigger", "Facture ACME\r"),
        ("enter to go on", "\r"),
        ("should not trigger", "\r"),
        ("scripts", "n"),
    ]:
        say(new, "", question)
        new.send(answer)
    new.expect(pexpect.EOF)
    assert "## Étapes" in machine.path("../source/factures/SKILL.md").read_text()
    machine.skill("../source/other")
    add = spawn("add", "../source")
    say(add, "", "Which skills?", "other")
    say(add, " \r", "tokens", "Go on?")
    say(add, "y", "1 skill changed")
    assert [it["name"] for it in machine.json("list")["skills"] if it["scope"] == "project"] == [
        "factures"
    ]


@pytest.mark.skipif("SAVOIR_GGUF" not in os.environ, reason="needs a model: see CONTRIBUTING.md")
def test_the_explain_self_exercise_with_llama_cpp(machine):
    shutil.copytree(
        REPOSITORY / "examples/skills/explain-self", machine.path("~/.agents/skills/explain-self")
    )
    url, machine.env["TERM"] = "http://127.0.0.1:8080", "xterm"

    def is_ready():
        with suppress(OSError):
            return urllib.request.urlopen(f"{url}/health")

    command = [
        shutil.which("llama-server"),
        "--jinja",
        "-c",
        "4096",
        "-m",
        os.environ["SAVOIR_GGUF"],
    ]
    if template := os.environ.get("SAVOIR_GGUF_TEMPLATE"):
        command += ["--chat-template-file", template]
    with subprocess.Popen(command, env=machine.env, stderr=subprocess.DEVNULL) as server:
        try:
            until(is_ready)
            flags = ["--base-url", url, "--model", "local", "--max-tokens", "96"]
            chat = terminal(machine, *flags, timeout=600)
            say(chat, "/skills\r", "explain-self: Dit avec")
            say(chat, "\r", "$explain-self ")
            say(chat, "\x03", "> ")
            for request, why in [
                ("Que fait ce code : print(sum([1,2,3]) / len([1,2,3]))", "matches"),
                (
                    "$explain-self explique cette erreur : ZeroDivisionError: division by zero",
                    "named with $",
                ),
            ]:
                say(chat, f"{request}\r", f"level 2: explain-self ({why}", "tokens", "\x1b[?2004h")
                print(chat.before)
                assert len(chat.before.split()) > 3 and "conversation is kept" not in chat.before
        finally:
            server.terminate()
