"""How often the site's search has the needed skill in its first five, against `savoir match`."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from measure import SAVOIR, Bench
from playwright.sync_api import sync_playwright

FIRST_FIVE = """(requests) => requests.map((request) => {
  const input = document.querySelector("input");
  input.value = request;
  input.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll(".cards h2")].slice(0, 5).map((it) => it.textContent);
})"""


def by_site(bench: Bench, savoir: Path, queries: list[str]) -> Any:
    bench.run([savoir, "site", bench.skills, "--out", "site"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((bench.work / "site/index.html").as_uri())
        return page.evaluate(FIRST_FIVE, queries)


def by_match(bench: Bench, savoir: Path, queries: list[str]) -> Any:
    lines = "".join(json.dumps({"query": it}) + "\n" for it in queries)
    command: list[str | Path] = [savoir, "match", "--batch", "--skills-dir", bench.skills]
    answers = subprocess.check_output(command, input=lines, env=bench.env, encoding="utf-8")
    return [[it["name"] for it in json.loads(line)["matches"][:5]] for line in answers.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of NAME/SKILL.md")
    parser.add_argument("requests", type=open, help="a line each: query, lang, expect")
    parser.add_argument("--savoir", type=Path, default=SAVOIR)
    args = parser.parse_args()
    requests = [it for it in map(json.loads, args.requests) if it["expect"]]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.skills.resolve(), args.skills, None)
        queries = [it["query"] for it in requests]
        columns = [ask(bench, args.savoir, queries) for ask in (by_site, by_match)]
    print("| In the first five | The site | `savoir match` |\n|---|---|---|")
    for language in sorted({it["lang"] for it in requests}):
        chosen = [(at, it["expect"]) for at, it in enumerate(requests) if it["lang"] == language]
        hits = [sum(bool({*column[at]} & {*names}) for at, names in chosen) for column in columns]
        print(f"| {language} |", *(f"{100 * it / len(chosen):.1f} |" for it in hits))


if __name__ == "__main__":
    main()
