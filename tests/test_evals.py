"""`eval --outputs` and `eval --agent`: a bare model, each real client, and the page in Chromium."""

import json
import re
import shutil
import signal
import subprocess
import threading
import xml.etree.ElementTree as Xml
from pathlib import Path

import clients
import pytest
from clients import COPILOT, VIBE
from conftest import REPOSITORY, until
from mock_model import Call
from playwright.sync_api import sync_playwright

SKILL = "skills/minutes"
MARKUP = "<script>document.title='ran'</script></pre><img src=x onerror=\"document.title='ran'\">"
JUDGE = "You grade the work of an assistant"
ASSERTIONS = [
    {"type": "file_exists", "value": "out.md"},
    {"type": "regex", "value": "^# Décisions$", "file": "out.md"},
    {"type": "not_contains", "value": "SORRY", "ignore_case": True},
    {"type": "command", "value": 'sh "$SKILL_DIR/evals/check.sh"'},
    "The answer names the ANSWER-KEY",
]


def write_cases(machine, assertions, **more):
    case = {"id": 1, "prompt": "-- Write the minutes of notes.txt", "assertions": assertions}
    cases = [case | {"files": ["evals/files/notes.txt"]} | more]
    cases.append({"id": 2, "prompt": "What time is it?", "should_trigger": False})
    text = json.dumps({"evals": cases}, indent=2, ensure_ascii=False)
    machine.write(f"{SKILL}/evals/evals.json", "\ufeff" + text.replace("\n", "\r\n"))


def verdict(quote, passed=True):
    return json.dumps({"verdicts": [{"number": 1, "passed": passed, "quote": quote}]})


def follows_the_skill(request):
    """A model that does well only with today's skill."""
    if JUDGE in request:
        return verdict("Minutes written") if "Minutes written" in request else verdict("", False)
    if "Steps of minutes" not in request:
        return "Sorry, no."
    if '"role": "tool"' not in request:
        return Call("write_file", {"path": "out.md", "content": f"# Décisions\n{MARKUP}\n"})
    return f"Minutes written.\x1b[2J {MARKUP}"


@pytest.fixture(autouse=True)
def skill(machine):
    machine.skill(SKILL, "Writes the minutes of a meeting.")
    machine.write(f"{SKILL}/evals/files/notes.txt", "We ship on Friday.")
    machine.write(f"{SKILL}/evals/check.sh", "grep -q Minutes && touch $HOME/checked")
    write_cases(machine, ASSERTIONS)
    machine.model.reply = follows_the_skill


def by_model(machine, *flags):
    model = ["--model", "m", "--base-url", machine.model.url, "--api", "openai"]
    return ["eval", "skills", "--outputs", *model, *flags]


def figures(report, key):
    return [variant[key] for variant in report["skills"][0]["summary"]]


def test_a_case_runs_with_the_skill_without_it_and_as_it_was(machine):
    today = machine.path(f"{SKILL}/SKILL.md").read_text()
    machine.write(f"{SKILL}/SKILL.md", today.replace("Steps of", "Old steps of"))
    machine.commit(".")
    machine.write(f"{SKILL}/SKILL.md", today)
    flags = by_model(machine, "--against", "HEAD", "--runs", "2", "--junit", "junit.xml")

    assert "5 assertions" in machine.said("eval", "skills", codes=(0, 1))
    assert "6 runs of m (1 to 30 calls each), and 6 calls" in machine.said(*flags, "--dry-run")
    assert not machine.model.requests

    report = machine.json(*flags)
    assert report["passed"] and not machine.path("~/checked").exists()
    assert figures(report, "pass_rate") == [1, 0, 0]
    assert figures(report, "gain") == [None, 1, 1]
    assert figures(report, "unchecked") == [2, 2, 2]
    assert [tokens["mean"] for tokens in figures(report, "tokens")] == [22, 11, 11]
    assert not any("ANSWER-KEY" in it for it in machine.model.requests if JUDGE not in it)
    suite = Xml.parse(machine.path("junit.xml")).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["5", "0", "1"]

    assert figures(machine.json(*flags, "--allow-commands"), "passed") == [10, 0, 0]


def test_a_skill_that_passes_only_sometimes_shows_its_spread(machine):
    write_cases(machine, [{"type": "contains", "value": "yes"}])
    clients.script(machine, "yes", "no", "no", "no")
    said = machine.said(*by_model(machine, "--runs", "2", "--concurrency", "1"), codes=(1,))
    assert re.search(r"with the skill +1 of 2 +50% +0% to 100%", said), said
    assert "passes 1 of 2 with the skill, 0 of 2 without it" in said


def test_a_models_tools_reach_its_inputs_and_neither_the_answers_nor_a_shell(machine):
    write_cases(machine, [{"type": "not_file_exists", "value": "ran"}])
    clients.script(
        machine,
        Call("list_files", {"path": "."}),
        Call("read_file", {"path": str(machine.path(f"{SKILL}/evals/files/notes.txt"))}),
        Call("write_file", {"path": str(machine.path("written")), "content": ""}),
        Call("run_command", {"command": "touch ran"}),
    )
    flags = by_model(machine, "--runs", "1", "--concurrency", "1")
    assert machine.json(*flags)["passed"]
    messages = json.loads(machine.model.requests[4])["messages"]
    listed, *refused = [it["content"] for it in messages if it["role"] == "tool"]
    assert listed.split() == [".agents/skills/minutes/SKILL.md", "notes.txt"]
    assert [answer[:6] for answer in refused] == ["Error:"] * 3

    clients.script(machine, Call("run_command", {"command": "touch ran"}))
    assert figures(machine.json(*flags, "--allow-scripts"), "failed") == [1, 0]


def test_an_invented_quote_is_an_error_and_only_the_judge_is_asked_again(machine):
    machine.model.reply = lambda it: verdict("Never said") if JUDGE in it else follows_the_skill(it)
    flags = by_model(machine, "--runs", "1")
    said = machine.said(*flags, codes=(2,))
    assert "2 errors: the judge's quote is not in the output" in said

    machine.model.reply = follows_the_skill
    machine.model.requests.clear()
    assert machine.json(*flags)["passed"]
    assert [JUDGE in request for request in machine.model.requests] == [True, True]


def test_a_server_that_fails_gives_errors_and_no_failed_assertion(machine, web):
    flags = ["--model", "m", "--base-url", web.url, "--api", "openai", "--junit", "junit.xml"]
    done = machine.attempt("savoir", "eval", "skills", "--outputs", "--json", *flags)
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["errors"]) == (2, False, 6)
    assert figures(report, "failed") == [0, 0] and figures(report, "pass_rate") == [None, None]
    suite = Xml.parse(machine.path("junit.xml")).find("testsuite")
    assert (suite.get("errors"), suite.get("failures")) == ("6", "0")


def test_runs_go_in_parallel_and_resume_after_an_interruption(machine):
    write_cases(machine, [{"type": "contains", "value": "ok"}])
    released, first_two = threading.Event(), iter([True, True])
    machine.model.reply = lambda _: (next(first_two, False) or released.wait(60)) and "ok"
    flags = by_model(machine, "--concurrency", "3")
    with subprocess.Popen(["savoir", *flags], env=machine.env, cwd=machine.project) as running:
        until(lambda: len(machine.model.requests) == 5)
        running.send_signal(signal.SIGINT)
    released.set()
    assert running.returncode == 130

    def left():
        return machine.json(*flags, "--dry-run")["plan"]["runs"]

    assert left() == 4
    machine.write(f"{SKILL}/evals/files/notes.txt", "Changed.")
    assert left() == 6
    machine.write(f"{SKILL}/evals/files/notes.txt", "We ship on Friday.")
    assert figures(machine.json(*flags), "passed") == [3, 3]
    assert (len(machine.model.requests), left()) == (5 + 4, 6)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"files": ["evals"]}, "holds the answers"),
        ({"files": ["../../README.md"]}, "leads outside the skill"),
        ({"files": ["missing.csv"]}, "has no file `missing.csv`"),
        ({"prompt": " "}, "it has no `prompt`"),
        ({"expectations": [{"type": "regex", "value": "(?=a)"}]}, "the pattern `(?=a)` is invalid"),
        ({"expectations": [{"type": "similar", "value": "a"}]}, "is no assertion"),
    ],
)
def test_a_bad_case_is_refused_before_any_call(machine, case, message):
    write_cases(machine, [], **case)
    said = machine.said(*by_model(machine), codes=(2,))
    assert "evals.json`, case 1: " in said and message in said
    assert not machine.model.requests


def test_a_case_cannot_give_the_agent_its_settings(machine):
    machine.write(f"{SKILL}/evals/files/.claude/settings.json", "{}")
    write_cases(machine, [], files=["evals/files"])
    said = machine.said("eval", "skills", "--outputs", "--agent", "claude", codes=(1,))
    assert "would read `.claude/settings.json`" in said


def test_the_page_shows_the_outputs_side_by_side_as_text(machine):
    machine.said(*by_model(machine, "--html", "page.html"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        # Without its policy, to see that the page is safe by its escaping alone.
        html = machine.path("page.html").read_text()
        page.set_content(re.sub("<meta http-equiv.*>", "", html))
        assert page.title() == "Output evals" and not page.locator("script, img").count()
        with_skill, without = page.locator(".sides").first.locator("> div").all()
        assert with_skill.inner_text().count(MARKUP) == 2 and "Sorry, no." in without.inner_text()
        assert with_skill.bounding_box()["y"] == without.bounding_box()["y"]
        page.evaluate((REPOSITORY / "target/npm/node_modules/axe-core/axe.min.js").read_text())
        assert [it["id"] for it in page.evaluate("axe.run()")["violations"]] == []


def write_call(agent, file):
    return {
        "codex": clients.shell_call(agent, f"echo done > {file}"),
        "opencode": Call("write", {"filePath": str(file), "content": "done"}),
        COPILOT: Call("create", {"path": str(file), "file_text": "done"}),
        VIBE: Call("write_file", {"path": str(file), "content": "done"}),
        "gemini-cli": Call("write_file", {"file_path": str(file), "content": "done"}),
        "claude-code": Call("Write", {"file_path": str(file), "content": "done"}),
    }[agent]


@pytest.mark.parametrize("agent", [*clients.AGENTS, COPILOT, VIBE])
def test_a_real_client_has_neither_the_users_copy_nor_the_hook(machine, agent):
    clients.configure_copilot(machine)
    clients.configure_vibe(machine)
    machine.env["TMPDIR"] = str(machine.path("../tmp/x").parent)
    copy = f"~/{'.claude' if agent == 'claude-code' else '.agents'}/skills/minutes"
    machine.skill(copy, "Writes the minutes of a meeting, USERS-COPY.")
    machine.run("savoir", "connect", agent, "--mcp")
    write_cases(machine, [{"type": "contains", "value": "done", "file": "out.md"}])
    model = ["--model", "gemini-2.5-pro"] if agent == "gemini-cli" else []
    flags = ["eval", "skills", "--agent", agent, "--runs", "1", "--concurrency", "1", *model]
    if agent == COPILOT:
        assert "cannot leave out your own copy" in machine.said(*flags, "--outputs", codes=(1,))
        shutil.rmtree(machine.path(copy))

    def load(work):
        return clients.skill_call(agent, next(work.glob(".*/skills/minutes")))

    steps = [load, lambda work: write_call(agent, work / "out.md"), lambda _: "Written."]

    def reply(request):
        if not steps or not clients.has_tools(request):
            return "ok"
        return steps.pop(0)(next(Path(machine.env["TMPDIR"]).glob("*/work")))

    machine.model.reply = reply
    report = machine.json(*flags, "--outputs")
    with_skill, without = (run["output"] for run in report["skills"][0]["cases"][0]["runs"])
    assert figures(report, "pass_rate") == [1, 0]
    assert (with_skill["answer"], with_skill["loaded_skill"]) == ("Written.", True)
    assert [file["path"] for file in with_skill["files"]] == ["out.md"]
    assert with_skill["tokens"] > without["tokens"] >= 10
    requests = list(filter(clients.has_tools, machine.model.requests))
    assert "Steps of minutes" in requests[1] and "-- Write the minutes" in requests[-1]
    assert "minutes of a meeting" in requests[0] or agent == "codex"
    assert not re.search("minutes of a meeting|skills/minutes", requests[-1])
    assert not any("USERS-COPY" in it or str(machine.path(copy)) in it for it in requests)
    assert "savoir find" not in requests[0]
    assert agent == VIBE or "search_skills" not in requests[0]


@pytest.mark.parametrize("agent", [*clients.AGENTS, COPILOT, VIBE])
def test_a_real_client_is_asked_whether_it_loads_the_skill(machine, agent):
    clients.configure_copilot(machine)
    clients.configure_vibe(machine)
    machine.env["TMPDIR"] = str(machine.path("../tmp/x").parent)
    model = ["--model", "gemini-2.5-pro"] if agent == "gemini-cli" else []

    def reply(request):
        is_asked = clients.has_tools(request) and "-- Write the minutes" in request
        if not is_asked or "Steps of minutes" in request:
            return "ok"
        return clients.skill_call(
            agent, next(Path(machine.env["TMPDIR"]).glob("*/work/.*/*/minutes"))
        )

    machine.model.reply = reply
    flags = ["--agent", agent, "--runs", "1", "--concurrency", "1", *model]
    report = machine.json("eval", "skills", *flags)
    assert [case["triggered"] for case in report["skills"][0]["cases"]] == [True, False]
    assert (report["passed"], report["judge"]) == (True, "agent")
