"""The prompt hook and the MCP server."""

import json
import subprocess
from pathlib import Path

from measure import REQUEST, SAVOIR, Bench, ratio


def hook(bench: Bench) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "bench", "prompt": REQUEST}
    (bench.work / "event").write_text(json.dumps(event))
    line = 'exec "$0" hook --agent codex --skills-dir "$1" --ranker "$2" < event'
    forget = 'rm -rf "$HOME/.cache/savoir/sessions"'
    for ranker, target in (("lexical", 4), ("hybrid", 60)):
        bench.run([SAVOIR, "index", "--ranker", ranker, "--skills-dir", bench.tree(1168)])
        seconds = bench.seconds(
            ["sh", "-c", line, SAVOIR, bench.tree(1168), ranker], prepare=forget
        )
        ratio(f"`hook`, {ranker}, 1,168 skills", seconds, "floor", bench.floor(1168), target)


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
