"""Each command that reads or writes skills, on 100,000 of them, within 4 GB and 10 minutes."""

import json
import shlex
import shutil
import subprocess
import time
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
# `chat` is left out: it loads skills as `mcp` does, and needs a model.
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
disable {name}
connect codex
hook --agent codex
mcp
doctor
eval ../tested
overlap
remove --all
"""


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
        "project/savoir.toml": "version = 1",
        "tested/SKILL.md": sources[0].read_text(),
        "tested/eval_queries.json": json.dumps([{"query": REQUEST, "should_trigger": False}]),
    }.items():
        (large.work / path).parent.mkdir(parents=True, exist_ok=True)
        (large.work / path).write_text(text)

    lines = COMMANDS.format(request=shlex.quote(REQUEST), name=sources[0].parent.name)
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
    shutil.rmtree(large.work)
