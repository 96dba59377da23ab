"""`context`, `match` and `validate`."""

import json
import shlex
import sys
from pathlib import Path

from measure import REQUEST, SAVOIR, Bench, Command, ratio, speedup

SKILLS_REF_LOOP = """
import pathlib, sys, skills_ref
for file in pathlib.Path(sys.argv[1]).rglob("SKILL.md"):
    skills_ref.validate(file.parent)
"""


def context(bench: Bench) -> None:
    def command(count: int) -> Command:
        return [SAVOIR, "context", "--skills-dir", bench.tree(count), REQUEST]

    floor = bench.floor(1168)
    cold = bench.seconds(command(1168), runs=7, prepare='rm -rf "$HOME/.cache/savoir/index"')
    ratio("`context`, no index, 1,168 skills", cold, "floor", floor, 150)
    ratio("`context`, 1,168 skills", bench.seconds(command(1168)), "floor", floor, 4)
    floor, warm = bench.floor(10_000), bench.seconds(command(10_000))
    ratio("`context`, 10,000 skills", warm, "floor", floor, 4)
    print(f"| the same, peak memory | {bench.megabytes(command(10_000)):.0f} MB | | | ≤ 60 MB |")
    edited = shlex.quote(str(min(bench.tree(10_000).iterdir()) / "SKILL.md"))
    changed = bench.seconds(command(10_000), prepare=f"echo more >> {edited}; sleep 0.05")
    ratio("the same, after one skill changed", changed, "warm run", warm, 2)


def batch(bench: Bench) -> None:
    listed = json.loads(bench.run([SAVOIR, "list", "--json", "--skills-dir", bench.skills]))
    requests = [json.dumps({"query": it["description"][:160]}) + "\n" for it in listed["skills"]]

    def seconds(count: int) -> float:
        Path(bench.work / "batch").write_text("".join(requests[:count]))
        line = 'exec "$0" match --batch --skills-dir "$1" < batch'
        return bench.seconds(["sh", "-c", line, SAVOIR, bench.tree(100_000)], runs=5)

    each = (seconds(len(requests)) - seconds(1)) / (len(requests) - 1)
    work = "one more request in `match --batch`, 100,000 skills"
    ratio(work, each, "floor at 10,000", bench.floor(10_000), 0.2)


def validate(bench: Bench) -> None:
    ours = bench.seconds([SAVOIR, "validate", bench.corpus], runs=15, worst_exit=1)
    peer = bench.seconds([sys.executable, "-c", SKILLS_REF_LOOP, bench.corpus], runs=3)
    speedup("`validate`, corpus", ours, "`skills-ref` in one process", peer, 30)
