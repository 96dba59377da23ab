"""Timing, scratch homes and trees of skills, shared by the benchmarks."""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

RELEASE = Path(__file__).resolve().parent.parent / "target/release"
SAVOIR = RELEASE / "savoir"
NPM = RELEASE.parent / "npm/node_modules/.bin"
REQUEST = "Our signup page converts badly: plan an A/B test of a shorter form"
Command = Sequence[str | Path]


@dataclass
class Bench:
    """The inputs of one run, and its scratch folder."""

    work: Path
    skills: Path
    corpus: Path
    repository: Path | None

    @property
    def env(self) -> dict[str, str]:
        """Everything runs with a scratch home, and with telemetry off."""
        (self.work / "home").mkdir(exist_ok=True)
        models = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        quiet = {"DO_NOT_TRACK": "1", "DISABLE_TELEMETRY": "1", "AGNIX_TELEMETRY": "0"}
        return {
            "HOME": str(self.work / "home"),
            "PATH": os.environ["PATH"],
            "HF_HOME": models,
            **quiet,
        }

    def run(self, command: Command, cwd: Path | None = None) -> str:
        return subprocess.check_output(
            command, env=self.env, cwd=cwd or self.work, encoding="utf-8"
        )

    def seconds(
        self,
        command: Command,
        runs: int = 30,
        prepare: str = "",
        cwd: Path | None = None,
        worst_exit: int = 0,
    ) -> float:
        """The median wall time of a whole process. `prepare` is a shell line, not timed."""
        export = self.work / "times.json"
        flags = ["--prepare", shlex.join(["sh", "-c", prepare])] if prepare else []
        warmup = "2" if runs > 3 else "0"
        timer = [
            "hyperfine",
            "-N",
            "-i",
            "--style",
            "none",
            "--warmup",
            warmup,
            "--runs",
            str(runs),
        ]
        subprocess.run(
            [*timer, *flags, "--export-json", export, shlex.join(map(str, command))],
            env=self.env,
            cwd=cwd or self.work,
            check=True,
            stderr=subprocess.DEVNULL,
        )
        result = json.loads(export.read_text())["results"][0]
        if not all(code in range(worst_exit + 1) for code in result["exit_codes"]):
            raise SystemExit(f"{command} exited with {result['exit_codes']}")
        return float(statistics.median(result["times"]))

    def megabytes(self, command: Command) -> float:
        """The peak resident memory of a process."""
        timed = [shutil.which("time") or "time", "-f", "%M", "-o", self.work / "peak", *command]
        self.run(timed)
        return int((self.work / "peak").read_text()) * 1024 / 1e6

    def tree(self, count: int) -> Path:
        """A root of `count` skills: those of --skills, repeated under new names."""
        root = self.work / f"skills-{count}"
        if not root.exists():
            repeat_skills(sorted(self.skills.glob("*/SKILL.md")), count, root)
        return root

    def floor(self, count: int) -> float:
        return self.seconds([RELEASE / "examples/floor", self.tree(count)], runs=60)


def repeat_skills(files: Sequence[Path], count: int, root: Path) -> None:
    sources = [(it.parent.name, it.read_bytes()) for it in files]
    for number in range(count):
        copy, index = divmod(number, len(sources))
        name, text = sources[index]
        if copy:
            name = f"{name}-{copy}"
            text = re.sub(rb"(?m)^name:.*$", f"name: {name}".encode(), text, count=1)
        (root / name).mkdir(parents=True)
        (root / name / "SKILL.md").write_bytes(text)
    os.sync()


def ratio(work: str, seconds: float, base_name: str, base: float, target: float | None) -> None:
    """Print a table row for a time that should be at most `target` times another."""
    times = f"{1000 * seconds:.1f} ms | {base_name}, {1000 * base:.1f} ms"
    goal = f"≤ {target:g} ×" if target else ""
    print(f"| {work} | {times} | {seconds / base:.2f} × | {goal} |", flush=True)


def speedup(work: str, seconds: float, peer_name: str, peer: float, target: float) -> None:
    """Print a table row for a time that should be `target` times shorter than a peer's."""
    times = f"{1000 * seconds:.1f} ms | {peer_name}, {1000 * peer:.0f} ms"
    print(f"| {work} | {times} | {peer / seconds:.1f} × faster | ≥ {target:g} × |", flush=True)
