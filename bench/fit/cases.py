"""Turns labelled data into cases, and has the `signals` program measure each."""

import gzip
import json
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNALS = Path(__file__).resolve().parents[2] / "target/release/examples/signals"
# Conversations are few, so each is played among several draws of skills. 0 stands for all.
CONVERSATION_POOLS = (30, 30, 300, 300, 0, 0)
REQUEST_POOLS = (5, 25, 150)
# Most people have few skills, and none for most of their work.
UNRELATED_POOLS = (2, 5, 12, 25)
Floats = NDArray[np.float64]
Json = dict[str, Any]


@dataclass
class Case:
    """One turn among one pool of skills."""

    # request, absent (its skill is taken away), unrelated (among a few other skills), near-miss,
    # idle, foreign, turn, remark, search or opening.
    role: str
    # Cases of one group are never split between fitting and testing.
    group: str
    request: str
    need: list[str]
    data_set: str = ""
    language: str = "en"
    welcome: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    weight: float = 1.0
    earlier: list[str] = field(default_factory=list)
    project: str | None = None
    pool: list[str] | None = None
    without: list[str] = field(default_factory=list)
    # For a turn: the playing of the conversation that it belongs to, and whether it starts work.
    playing: int = 0
    starts_work: bool = False
    # What was measured.
    is_request: bool = True
    turn: dict[str, float] = field(default_factory=dict)
    skills: list[str] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)
    values: Floats = field(default_factory=lambda: np.zeros((0, 0)))


def read_lines(path: Path) -> list[Json]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def write(path: Path, text: str) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def draw(chance: random.Random, names: list[str], kept: list[str], size: int) -> list[str] | None:
    if not size:
        return None
    return sorted({*kept, *chance.sample(names, max(size - len(kept), 0))})


def request_cases(folder: Path, names: list[str], hybrid: bool) -> Iterator[Case]:
    chance = random.Random(1)
    requests = read_lines(folder / "queries.jsonl.gz")
    sizes = Counter(request["source"] for request in requests)
    for request in requests:
        need, rejected = request["expect"], request["reject"]
        role = "request" if need else "idle" if rejected == ["*"] else "near-miss"
        common = {
            # The requests that need nothing share one source, so they are spread over the folds.
            "group": request["query"] if role == "idle" else request["source"],
            "request": request["query"],
            "data_set": folder.name,
            "language": request["lang"],
            "rejected": rejected,
            # One author's many requests say less than as many authors' would.
            "weight": min(1, 150 / sizes[request["source"]]) ** 0.5,
        }
        pool = draw(chance, names, need + rejected, chance.choice(REQUEST_POOLS))
        yield Case(role, need=need, **common)
        yield Case(role, need=need, pool=pool, **common)
        if need:
            yield Case("absent", need=[], pool=pool, without=need, **common)
            few = draw(chance, names, [], chance.choice(UNRELATED_POOLS))
            yield Case("unrelated", need=[], pool=few, without=need, **common)
        if hybrid and role != "near-miss":
            yield Case("foreign", need=need, pool=chance.choice([pool, None]), **common)


def conversation_cases(folder: Path, names: list[str], work: Path) -> Iterator[Case]:
    chance = random.Random(2)
    remarks = (folder / "followups.txt").read_text(encoding="utf-8").splitlines()
    for conversation in read_lines(folder / "conversations.jsonl"):
        project = work / "projects" / conversation["id"]
        for path, text in conversation["files"].items():
            write(project / path, text)
        turns = conversation["turns"]
        wanted = sorted({name for turn in turns for name in turn["need"] + turn["ok"]})
        refused = [name for turn in turns for name in turn["refuse"]]
        for playing, size in enumerate(CONVERSATION_POOLS):
            common = {
                "group": conversation["id"],
                "project": str(project),
                "pool": draw(chance, names, wanted + refused, size),
                "playing": playing,
            }
            yield Case("opening", request="", need=[], welcome=wanted, **common)
            earlier: list[str] = []
            for turn in turns:
                labels = {"need": turn["need"], "welcome": turn["ok"], "rejected": turn["refuse"]}
                starts_work = turn["search"] is not None
                said = {"request": turn["user"], "earlier": earlier, "starts_work": starts_work}
                yield Case("turn", **said, **labels, **common)
                if starts_work and turn["need"]:
                    yield Case("search", request=turn["search"], **labels, **common)
                if starts_work:
                    few = draw(chance, names, [], chance.choice(UNRELATED_POOLS))
                    unrelated = Case("unrelated", **said, need=[], without=wanted, **common)
                    yield replace(unrelated, pool=few)
                earlier = [*earlier, turn["user"], turn["assistant"]]
            # A client may keep no transcript, and a remark then looks like a first turn.
            before = earlier if playing % 2 else []
            yield Case("remark", request=chance.choice(remarks), need=[], earlier=before, **common)


def measure(cases: list[Case], root: Path, work: Path, model: Path | None) -> None:
    lines = [
        json.dumps(
            {
                "kind": case.role if case.role in ("search", "opening", "foreign") else "request",
                "request": case.request,
                "earlier": case.earlier,
                "project": case.project,
                "only": case.pool,
                "without": case.without,
            }
        )
        for case in cases
    ]
    command = [SIGNALS, root, work / "cache", *([model] if model else [])]
    output = subprocess.check_output(command, input="\n".join(lines), encoding="utf-8")
    for case, line in zip(cases, output.splitlines(), strict=True):
        measured = json.loads(line)
        case.is_request, case.turn = measured["is_request"], measured["turn"]
        case.skills, case.signals = measured["skills"], measured["signals"]
        case.values = np.array(measured["values"])


def load(folder: Path, work: Path, model: Path | None) -> list[Case]:
    """The measured cases of one data set."""
    root, names = work / folder.name, []
    for skill in read_lines(folder / "skills.jsonl.gz"):
        write(root / skill["name"].replace("/", "-") / "SKILL.md", skill["text"])
        names.append(skill["name"])
    cases = list(request_cases(folder, names, model is not None))
    if (folder / "conversations.jsonl").exists():
        cases += conversation_cases(folder, names, work)
    measure(cases, root, work, model)
    return cases
