"""Each command that reads many skills, on 100,000 of them, within 4 GB and 10 minutes."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from measure import REQUEST, SAVOIR, Bench

CAPS = ["prlimit", "--data=4000000000", "timeout", "600", "time", "-qf", "%M", "-o"]


def scale(bench: Bench) -> None:
    project, tree = bench.work / "large", bench.tree(100_000)
    shutil.rmtree(project, ignore_errors=True)
    (project / ".agents").mkdir(parents=True)
    (project / ".agents/skills").symlink_to(tree)
    first = min(tree.iterdir()).name
    tested = project / "tested/evals/eval_queries.json"
    tested.parent.mkdir(parents=True)
    tested.write_text(json.dumps([{"query": REQUEST, "should_trigger": False}]))
    shutil.copy(tree / first / "SKILL.md", project / "tested")
    commands: list[list[str | Path]] = [
        ["index", "--ranker", "lexical", "--rebuild"],
        ["context", REQUEST],
        ["show", first],
        ["list"],
        ["doctor"],
        ["eval", "tested"],
        ["overlap"],
        ["validate", tree],
        ["lint", tree],
        ["audit", tree],
        ["bump", tree, "--dry-run"],
        ["pack", tree, "--dry-run"],
        ["site", tree, "--out", "site"],
        ["add", tree, "--all", "--global", "--dry-run", "--allow-high-risk"],
    ]
    for command in commands:
        peak, start = bench.work / "peak", time.perf_counter()
        code = subprocess.call(
            [*CAPS, peak, SAVOIR, *command],
            env=bench.env,
            cwd=project,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        cost = (
            f"{time.perf_counter() - start:.1f} s, {int(peak.read_text() or 0) * 1024 / 1e6:.0f} MB"
        )
        print(f"| `{command[0]}`, 100,000 skills | {cost} | | exit {code} | survives |", flush=True)
    shutil.rmtree(project)
