"""How often `eval` passes a skill with its own text, with another's, and with its hints pasted."""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from measure import SAVOIR, Bench

FEWEST_REQUESTS = 5
FEWEST_PASSING = 0.85
MOST_PASSING_WHEN_SWAPPED = 0.10
Cases = list[dict[str, Any]]


def cases_by_skill(requests: list[Any]) -> dict[str, Cases]:
    counts = Counter(name for request in requests for name in request["expect"])
    return {
        name: [
            {"query": it["query"], "should_trigger": name in it["expect"]}
            for it in requests
            if name in it["expect"] + it["reject"]
        ]
        for name in sorted(counts)
        if counts[name] >= FEWEST_REQUESTS
    }


def swapped(texts: dict[str, str], seed: int) -> dict[str, str]:
    """Each skill keeps its name, and gets the rest from another."""
    names = random.Random(seed).sample(sorted(texts), len(texts))
    return {
        name: re.sub(r"(?m)^name:.*", f"name: {name}", texts[other], count=1)
        for name, other in zip(names, names[1:] + names[:1], strict=True)
    }


def pasted(texts: dict[str, str], report: Any) -> dict[str, str]:
    """The skills with misses, each with the words that its misses lack in its description."""
    edited = {}
    for skill in report["skills"]:
        words = " ".join(word for case in skill["cases"] for word in case["missing_words"])
        words = re.sub(r"[^\w ]", " ", words)
        # After the opening of a block or a quote, if the description has one.
        opening = r"""(?m)^description:\s*(?:[>|][+-]?\s+|["'])?"""
        if words:
            text = texts[skill["name"]]
            edited[skill["name"]] = re.sub(opening, rf"\g<0>{words}. ", text, count=1)
    return edited


def evaluate(args: Any, texts: dict[str, str], cases: dict[str, Cases], *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        skills = Path(scratch, "skills")
        for name, text in texts.items():
            (skills / name / "evals").mkdir(parents=True)
            (skills / name / "SKILL.md").write_text(text, encoding="utf-8")
            (skills / name / "evals/eval_queries.json").write_text(json.dumps(cases[name]))
        env = Bench(Path(scratch), skills, skills, None).env
        command = [args.savoir, "eval", skills, "--skills-dir", skills, "--json", *flags]
        report = json.loads(subprocess.run(command, env=env, capture_output=True).stdout)
    assert not any(skill["skipped"] or skill["error"] for skill in report["skills"])
    return report


def passing(report: Any) -> float:
    return 1 - len(report["failing"]) / len(report["skills"])


def tally(report: Any, key: str, names: dict[str, str]) -> str:
    tallies = [skill[key] for skill in report["skills"] if skill["name"] in names]
    return f"{sum(it['passed'] for it in tallies) / sum(it['total'] for it in tallies):.1%}"


def warned(report: Any, names: dict[str, str]) -> str:
    count = sum(it["copied"] > 0 for it in report["skills"] if it["name"] in names)
    return f"{count} of {len(names)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of NAME/SKILL.md")
    parser.add_argument("requests", type=open, help="a line each: query, expect, reject")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--savoir", type=Path, default=SAVOIR)
    args = parser.parse_args()
    cases = cases_by_skill([*map(json.loads, args.requests)])
    texts = {name: (args.skills / name / "SKILL.md").read_text("utf-8") for name in cases}
    own = evaluate(args, texts, cases)
    worst = max(passing(evaluate(args, swapped(texts, seed), cases)) for seed in range(args.draws))
    edited = pasted(texts, own)
    after = evaluate(args, texts | edited, cases)
    rows = {
        f"Pass (target: at least {FEWEST_PASSING:.0%})": f"{passing(own):.1%}",
        f"Pass with another's text (target: at most {MOST_PASSING_WHEN_SWAPPED:.0%})": (
            f"{worst:.1%}"
        ),
        "Pass with `--unasked`": f"{passing(evaluate(args, texts, cases, '--unasked')):.1%}",
        "Requests that trigger their skill": tally(own, "positives", texts),
        "Requests whose skill is the first pick": tally(own, "first_picks", texts),
        "Warned of copying": warned(own, texts),
        "Warned of copying, once the missing words are pasted": warned(after, edited),
    }
    for key, title in (("shown", "shown"), ("held_out", "held-out")):
        figures = f"{tally(own, key, edited)}, then {tally(after, key, edited)}"
        rows[f"Their {title} requests that pass, before and after"] = figures
    print(f"| {len(texts)} skills | Result |\n|---|---|")
    for title, figure in rows.items():
        print(f"| {title} | {figure} |")
    raise SystemExit(passing(own) < FEWEST_PASSING or worst > MOST_PASSING_WHEN_SWAPPED)


if __name__ == "__main__":
    main()
