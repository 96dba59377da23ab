"""After a real client's rewind, the model is told again what it lost, and not what it kept."""

import json
import subprocess
import urllib.request

import clients
import pytest
from test_agents import REQUEST, connect, needed_skill

FIRST = "Please tune the harpsichord strings for this concert"


def rewind_claude_code(machine):
    transcript = next(machine.home.glob(".claude/projects/*/*.jsonl"))
    rows = map(json.loads, transcript.read_text().splitlines())
    reply = next(row["uuid"] for row in rows if row["type"] == "assistant")
    # The rewind shows only in the row of the next prompt.
    flags = ["--resume", transcript.stem, "--resume-session-at", reply]
    clients.ask(machine, "claude-code", "thanks", flags=flags)


def rewind_codex(machine):
    transcript = next(machine.home.glob(".codex/sessions/**/*.jsonl"))
    thread = json.loads(transcript.read_text().splitlines()[0])["payload"]["id"]
    with clients.codex_server(machine) as call:
        call("thread/resume", threadId=thread)
        last = call("thread/turns/list", threadId=thread)["data"][0]
        call("thread/revert", threadId=thread, beforeTurnId=last["id"])


def rewind_gemini_cli(machine):
    """Only its interactive mode rewinds, by adding this row."""
    transcript = next(machine.home.glob(".gemini/tmp/*/chats/session-*.jsonl"))
    rows = map(json.loads, transcript.read_text().splitlines())
    prompt = next(row for row in rows if row.get("type") == "user" and REQUEST in str(row))
    with transcript.open("a") as file:
        print(json.dumps({"$rewindTo": prompt["id"]}), file=file)


def rewind_opencode(machine):
    command = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(
        command, env=machine.env, cwd=machine.project, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(line for line in server.stdout if "listening on" in line).split()[-1]

            def call(path, body=None):
                data = body and json.dumps(body).encode()
                request = urllib.request.Request(
                    url + path, data, {"content-type": "application/json"}
                )
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return json.load(opener.open(request, timeout=120))

            session = f"/session/{call('/session')[0]['id']}"
            prompts = [it for it in call(f"{session}/message") if it["info"]["role"] == "user"]
            call(f"{session}/revert", {"messageID": prompts[-1]["info"]["id"]})
        finally:
            server.terminate()


REWINDS = {
    "claude-code": rewind_claude_code,
    "codex": rewind_codex,
    "gemini-cli": rewind_gemini_cli,
    "opencode": rewind_opencode,
}


@pytest.mark.parametrize("agent", REWINDS)
def test_only_what_was_rewound_comes_again(machine, agent):
    library = "~/.local/share/savoir/library"
    needed_skill(machine, library)
    machine.skill(f"{library}/harpsichord", "Tunes harpsichord strings. Use before a concert.")
    connect(machine, agent)
    clients.ask(machine, agent, FIRST)
    assert "Steps of zymurgy" in clients.ask(machine, agent, REQUEST, resume=True)

    REWINDS[agent](machine)
    request = clients.ask(machine, agent, REQUEST, resume=True)
    assert request.count(REQUEST) == 1
    assert request.count("Steps of zymurgy") == 1
    assert clients.ask(machine, agent, FIRST, resume=True).count("Steps of harpsichord") == 1
