"""How often the skill that a request needs reaches the model, with savoir and with Codex alone.

Run it in a network namespace of its own (`unshare --net`), since it starts the real Codex.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from measure import NPM, SAVOIR, Bench

SIZES = (10, 30, 100, 300, 600)
SKILLS_SAMPLED = 600
MOST_POOLS = 10
STYLES = {
    "savoir context, with its description": ("#0b6b5d", "-"),
    "savoir hook, among at most 3": ("#3aa58f", "--"),
    "Codex alone, name only or better": ("#9a9a9a", "--"),
    "Codex alone, with its description": ("#b4531a", "-"),
}
Request = dict[str, Any]


def letters(text: str) -> str:
    return re.sub(r"\W", "", re.sub(r"&[lg]t;", "", text))


def savoir(bench: Bench, *arguments: str, lines: list[Any]) -> list[Any]:
    text = "".join(json.dumps(it) + "\n" for it in lines)
    output = subprocess.check_output(
        [SAVOIR, *arguments], input=text.encode(), env=bench.env, cwd=bench.work
    )
    return [json.loads(line) for line in output.splitlines()]


def hook(bench: Bench, prompt: str) -> str:
    answers = savoir(bench, "hook", "--agent", "codex", lines=[{"prompt": prompt}])
    return "".join(it["hookSpecificOutput"]["additionalContext"] for it in answers)


def measure(bench: Bench, pool: list[Path], requests: list[Request]) -> list[list[bool]]:
    """For each request whose skill is in the pool, whether it got there by each way in STYLES."""
    root = Path(bench.env["HOME"], ".agents/skills")
    shutil.rmtree(root, ignore_errors=True)
    for folder in pool:
        shutil.copytree(folder, root / folder.name)
    listed = json.loads(bench.run([SAVOIR, "list", "--json"]))["skills"]
    opening = {
        it["name"]: letters(it["description"])[:50] for it in listed if it["scope"] == "user"
    }
    prompt = json.loads(bench.run([NPM / "codex", "debug", "prompt-input", "hello"]))
    codex = "\n".join(part.get("text", "") for item in prompt for part in item.get("content", []))
    codex_letters = letters(codex)
    requests = [it for it in requests if opening.keys() & set(it["expect"])]
    rows = []
    for request, context in zip(
        requests, savoir(bench, "context", "--batch", lines=requests), strict=True
    ):
        needed, offered = opening.keys() & set(request["expect"]), hook(bench, request["query"])
        catalog = letters(context["catalog"])
        rows.append(
            [
                any(letters(it) + opening[it] in catalog for it in needed),
                any(re.search(rf"(?m)^- {re.escape(it)}[: ]", offered) for it in needed),
                any(f"\n- {it}:" in codex for it in needed),
                any(letters(it) + opening[it] in codex_letters for it in needed),
            ]
        )
    return rows


def draw(shares: dict[str, list[float]], sizes: list[int], file: Path) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "savoir", "font.size": 11}
    figure, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
    for label, (colour, dashes) in STYLES.items():
        axes.plot(sizes, shares[label], dashes, color=colour, marker="o", label=label)
    axes.set(xscale="log", xlabel="Skills installed", ylabel="% of requests", ylim=(-3, 103))
    axes.set_title("The needed skill reaches the model", loc="left", weight="bold")
    axes.set_xticks(sizes, [f"{it:,}" for it in sizes])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of NAME/SKILL.md")
    parser.add_argument("requests", type=open, help="a line each: query, lang, expect, reject")
    parser.add_argument("remarks", type=open, help="a line each: a prompt that needs no skill")
    parser.add_argument("chart", type=Path, help="the SVG to write")
    args = parser.parse_args()
    requests, skills = [*map(json.loads, args.requests)], sorted(args.skills.iterdir())
    english, sizes = [it for it in requests if it["lang"] == "en"], [*SIZES, len(skills)]
    shares, generator = defaultdict(list), random.Random(1)
    print(f"| Skills | Requests | {' | '.join(STYLES)} |\n{'|---' * (2 + len(STYLES))}|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.skills, args.skills, None)
        for size in sizes:
            pool_count = min(MOST_POOLS, SKILLS_SAMPLED // size or 1)
            pools = (generator.sample(skills, size) for _ in range(pool_count))
            rows = [row for pool in pools for row in measure(bench, pool, english)]
            for label, column in zip(STYLES, zip(*rows, strict=True), strict=True):
                shares[label].append(100 * sum(column) / len(column))
            print(
                f"| {size:,} | {len(rows):,} |",
                *(f"{it[-1]:.1f} |" for it in shares.values()),
                flush=True,
            )
        idle = [it["query"] for it in requests if it["reject"] == ["*"]]
        for name, prompts in (
            ("idle requests", idle),
            ("remarks", [*filter(str.strip, args.remarks)]),
        ):
            silent = sum(not hook(bench, it) for it in prompts)
            print(f"The hook is silent on {silent} of {len(prompts)} {name}.")
    draw(shares, sizes, args.chart)


if __name__ == "__main__":
    main()
