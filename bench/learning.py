"""What three uses of a skill, or three teachings, do to its other requests and to other skills."""

import argparse
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import RELEASE, SAVOIR, Bench

EXAMPLES = 3
FEWEST_REQUESTS = 5
Request = dict[str, Any]
Example = tuple[str, str]


def piped(bench: Bench, command: list[str | Path], lines: list[Any]) -> str:
    text = "".join(json.dumps(it) + "\n" for it in lines)
    return subprocess.check_output(
        command, input=text, env=bench.env, cwd=bench.work, encoding="utf-8"
    )


def match(bench: Bench, requests: list[Request]) -> list[Any]:
    command: list[str | Path] = [SAVOIR, "match", "--batch", "--skills-dir", bench.skills]
    return [json.loads(line) for line in piped(bench, command, requests).splitlines()]


def use(bench: Bench, examples: list[Example]) -> Path:
    record = Path(bench.env["HOME"], ".local/state/savoir/learned.txt")
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(piped(bench, [RELEASE / "examples/learned"], examples), encoding="utf-8")
    return record


def teach(bench: Bench, examples: list[Example]) -> Path:
    file = Path(bench.env["HOME"], ".config/savoir/teachings.toml")
    file.parent.mkdir(parents=True, exist_ok=True)
    tables = (
        f"[[teachings]]\nskill = '{skill}'\nrequest = {json.dumps(text, ensure_ascii=False)}\n"
        for skill, text in examples
    )
    file.write_text("version = 1\n" + "".join(tables), encoding="utf-8")
    return file


def draw_examples(requests: list[Request], seed: int) -> list[Example]:
    """Three requests each, for half of the skills that have enough."""
    generator, by_skill = random.Random(seed), defaultdict(list)
    for request in requests:
        if len(request["expect"]) == 1:
            by_skill[request["expect"][0]].append(request["query"])
    skills = sorted(name for name, texts in by_skill.items() if len(texts) >= FEWEST_REQUESTS)
    return [
        (skill, text)
        for skill in generator.sample(skills, len(skills) // 2)
        for text in generator.sample(by_skill[skill], EXAMPLES)
    ]


def judge(request: Request, answer: Any, examples: list[Example]) -> tuple[str, bool] | None:
    """The row that a request counts in, and whether it is a hit there."""
    if any(text == request["query"] for _, text in examples):
        return None
    if request["expect"]:
        is_first = any(it["name"] in request["expect"] for it in answer["matches"][:1])
        has_examples = any(skill in request["expect"] for skill, _ in examples)
        return f"First pick, {'those' if has_examples else 'other'} skills", is_first
    offered = {it["name"] for it in answer["offers"]}
    if request["reject"] == ["*"]:
        return "An offer, where no skill is needed", bool(offered)
    if any(skill in request["reject"] for skill, _ in examples):
        return "Those skills offered for a near-miss", bool(offered & set(request["reject"]))
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of NAME/SKILL.md")
    parser.add_argument("requests", type=open, help="a line each: query, expect, reject")
    parser.add_argument("--draws", type=int, default=10)
    args = parser.parse_args()
    requests = [*map(json.loads, args.requests)]
    ways: dict[str, Callable[[Bench, list[Example]], Path]] = {"Used": use, "Taught": teach}
    hits: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.skills.resolve(), args.skills, None)
        answers = {"Before": match(bench, requests)}
        for seed in range(args.draws):
            examples = draw_examples(requests, seed)
            for way, give in ways.items():
                file = give(bench, examples)
                answers[way] = match(bench, requests)
                file.unlink()
            for way, column in answers.items():
                for request, answer in zip(requests, column, strict=True):
                    if verdict := judge(request, answer, examples):
                        hits[verdict[0]][way].append(verdict[1])
    print(f"| Percentages | {' | '.join(answers)} |\n{'|---' * (1 + len(answers))}|")
    for row, by_way in sorted(hits.items(), reverse=True):
        print(f"| {row} |", *(f"{100 * sum(it) / len(it):.1f} |" for it in by_way.values()))


if __name__ == "__main__":
    main()
