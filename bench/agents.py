"""The prompt hook and the MCP server."""

import json
import math
import subprocess
from pathlib import Path

from measure import REQUEST, SAVOIR, Bench, ratio


def hook(bench: Bench) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "bench", "prompt": REQUEST}
    for ranker, target in (("lexical", 4), ("hybrid", 60)):
        bench.run([SAVOIR, "index", "--ranker", ranker, "--skills-dir", bench.tree(1168)])
        flags = ["--agent", "codex", "--skills-dir", str(bench.tree(1168)), "--ranker", ranker]
        seconds = first_prompt_seconds(bench, event, flags)
        ratio(f"`hook`, {ranker}, 1,168 skills", seconds, "floor", bench.floor(1168), target)

    # The skills are in the agent's own folder, so the hook works out which ones it describes too.
    own_root = Path(bench.env["HOME"], ".claude/skills")
    own_root.parent.mkdir(exist_ok=True)
    own_root.symlink_to(bench.tree(1168))
    transcript = bench.work / "transcript.jsonl"
    flags = ["--agent", "claude-code", "--ranker", "lexical"]
    for results, size in (("2 KB", 2000), ("5 MB", 5_000_000)):
        write_transcript(transcript, size)
        seconds = first_prompt_seconds(bench, {**event, "transcript_path": str(transcript)}, flags)
        work = f"`hook`, 1,168 skills, a transcript of 50 MB with tool results of {results}"
        ratio(work, seconds, "floor", bench.floor(1168), 4)
    own_root.unlink()


def first_prompt_seconds(bench: Bench, event: dict[str, str], flags: list[str]) -> float:
    """The costliest prompt of a session: all of its transcript is new, and it gets the note."""
    (bench.work / "event").write_text(json.dumps(event))
    command = ["sh", "-c", 'exec "$0" hook "$@" < event', str(SAVOIR), *flags]
    forget = 'rm -rf "$HOME/.local/state/savoir/sessions"'
    bench.run(["sh", "-c", forget])
    if "additionalContext" not in bench.run(command):
        raise SystemExit("the hook gave no answer to time")
    return bench.seconds(command, prepare=forget)


def write_transcript(path: Path, result_bytes: int) -> None:
    """50 MB in Claude Code's format, in turns that each read five files."""
    call = {"type": "tool_use", "id": "call", "name": "Read", "input": {"file_path": "src/form.ts"}}
    output = 'const label = "Email";\n' * (result_bytes // 26)
    result = {"type": "tool_result", "tool_use_id": "call", "content": output}
    reply = {"type": "text", "text": "The form has nine fields, and six are required. " * 20}
    messages: list[tuple[str, object]] = [("user", "Look at the signup form and its validation")]
    messages += [("assistant", [call]), ("user", [result])] * 5
    messages.append(("assistant", [reply]))
    rows = (
        {"isSidechain": False, "type": role, "message": {"role": role, "content": content}}
        for role, content in messages
    )
    turn = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    path.write_text(turn * math.ceil(50e6 / len(turn)))


def mcp(bench: Bench) -> None:
    """Memory over 100,000 requests, with an edit every 100. Linux only."""
    root = bench.tree(50)
    edited = min(root.iterdir()) / "SKILL.md"
    original, megabytes = edited.read_text(), []
    command = [str(SAVOIR), "mcp", "--skills-dir", str(root)]
    with subprocess.Popen(command, env=bench.env, text=True, stdin=-1, stdout=-1) as server:

        def send(**message: object) -> None:
            assert server.stdin and server.stdout
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert "result" in next(it for it in map(json.loads, server.stdout) if "id" in it)

        client = {"protocolVersion": "2025-06-18", "capabilities": {}}
        send(
            id=0,
            method="initialize",
            params={**client, "clientInfo": {"name": "b", "version": "1"}},
        )
        send(method="notifications/initialized")
        for number in range(1, 100_001):
            if number % 100 == 0:
                edited.write_text(f"{original}\nword{number}\n")
            search = {"name": "search_skills", "arguments": {"query": f"{REQUEST} {number}"}}
            send(id=number, method="tools/call", params=search)
            if number in (10_000, 100_000):
                megabytes.append(
                    int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * 4096 / 1e6
                )
    early, late = megabytes
    print(
        f"| `mcp`, memory after 100,000 requests | {late:.1f} MB | after 10,000, {early:.1f} MB ",
        end="",
    )
    print(f"| {late / early:.2f} × | flat |", flush=True)
