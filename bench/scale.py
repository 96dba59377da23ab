"""Each command that reads or writes skills, on 100,000 of them, within 4 GB and 10 minutes."""

import json
import shlex
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from measure import REQUEST, SAVOIR, Bench, repeat_skills

CAPS = ["prlimit", "--data=4000000000", "timeout", "600", "time", "-qf", "%M", "-o"]
CLIENT = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
MCP_MESSAGES: list[dict[str, object]] = [
    {"id": 0, "method": "initialize", "params": CLIENT},
    {"method": "notifications/initialized"},
    {"id": 1, "method": "tools/list"},
]
INPUTS = {
    "hook": json.dumps({"prompt": REQUEST}),
    "mcp": "".join(json.dumps({"jsonrpc": "2.0", **it}) + "\n" for it in MCP_MESSAGES),
}
# `completions` and `man` are left out: they read no skill.
COMMANDS = """
validate ../source
lint ../source
audit ../source
bump ../source --check
pack ../source --out ../zips
site ../source --out ../site
search {request}
add ../source --all --allow-high-risk
sync
outdated
update
index --ranker lexical
list
catalog
match {request}
context {request}
show {name}
read {name} SKILL.md
run scripted hello.sh
read-properties .agents/skills/{name}
to-prompt .agents/skills/{name}
new fresh -y
disable {name}
enable {name}
connect codex
hook --agent codex
mcp
doctor
disconnect codex
chat --prompt {request} --model any --api openai --base-url {model}
eval ../tested
overlap
remove --all
import ../skills-lock.json --allow-high-risk
"""


class Model(BaseHTTPRequestHandler):
    """Gives `chat` one word for an answer."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        reply = json.dumps({"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]})
        head = "HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
        self.wfile.write(f"{head}data: {reply}\n\ndata: [DONE]\n\n".encode())


def peer_lock(bench: Bench, repository: Path) -> str:
    """What npm `skills` would record for every skill of a repository."""
    folders = map(str.split, bench.run(["git", "ls-tree", "HEAD"], cwd=repository).splitlines())
    source = {"source": repository.as_uri(), "sourceType": "git"}
    skills = {
        name: {**source, "skillPath": f"{name}/SKILL.md", "skillFolderHash": tree}
        for *_, tree, name in folders
    }
    return json.dumps({"version": 3, "skills": skills})


def packable(bench: Bench) -> list[Path]:
    """The skills that every command accepts, even with a number after their name."""
    command = [str(SAVOIR), "pack", str(bench.skills), "--dry-run", "--json"]
    done = subprocess.run(command, env=bench.env, capture_output=True, check=False)
    clean = [Path(it["path"]) for it in json.loads(done.stdout)["skills"] if not it["diagnostics"]]
    return [it / "SKILL.md" for it in clean if len(it.name) < 60]


def scale(bench: Bench) -> None:
    large = Bench(bench.work / "large", bench.skills, bench.corpus, None)
    shutil.rmtree(large.work, ignore_errors=True)
    source, project, sources = large.work / "source", large.work / "project", packable(bench)
    repeat_skills(sources, 100_000, source)
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for step in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message=all"]):
        large.run([*git, *step], cwd=source)
    for path, text in {
        "home/.config/savoir/config.toml": 'catalogues = ["~/../source"]',
        "home/.agents/skills/scripted/SKILL.md": "---\ndescription: Greets.\n---\n",
        "home/.agents/skills/scripted/hello.sh": "echo hello",
        "project/savoir.toml": "version = 1",
        "skills-lock.json": peer_lock(large, source),
        "tested/SKILL.md": sources[0].read_text(),
        "tested/eval_queries.json": json.dumps([{"query": REQUEST, "should_trigger": False}]),
    }.items():
        (large.work / path).parent.mkdir(parents=True, exist_ok=True)
        (large.work / path).write_text(text)

    model = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{model.server_port}/v1"
    lines = COMMANDS.format(request=shlex.quote(REQUEST), name=sources[0].parent.name, model=url)
    for command in map(shlex.split, lines.strip().splitlines()):
        peak, start = large.work / "peak", time.perf_counter()
        done = subprocess.run(
            [*CAPS, peak, SAVOIR, *command],
            env=large.env,
            cwd=project,
            input=INPUTS.get(command[0], ""),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        seconds, megabytes = time.perf_counter() - start, int(peak.read_text() or 0) * 1024 / 1e6
        has_findings = done.returncode == 1 and command[0] in ("lint", "audit", "doctor")
        verdict = (
            "ends" if done.returncode == 0 or has_findings else f"fails: {done.stderr[-200:]!r}"
        )
        cost = f"{seconds:.1f} s, {megabytes:.0f} MB"
        print(f"| `{command[0]}`, 100,000 skills | {cost} | | {verdict} | ends |", flush=True)
    model.shutdown()
    shutil.rmtree(large.work)
