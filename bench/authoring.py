"""`lint`, `audit`, `overlap` and `site`."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import SAVOIR, Bench, ratio, speedup
from playwright.sync_api import sync_playwright

# From a key press to the next painted frame.
TYPE = """async (text) => {
  const input = document.querySelector("input"), start = performance.now();
  input.value = text;
  input.dispatchEvent(new Event("input"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def lint(bench: Bench) -> None:
    ours = bench.seconds([SAVOIR, "lint", bench.corpus], runs=10, worst_exit=1)
    peer = bench.seconds(["agnix", bench.corpus], runs=3, worst_exit=1)
    speedup("`lint`, corpus", ours, "`agnix`", peer, 5)


def audit(bench: Bench) -> None:
    if not bench.repository:
        return
    checkout = bench.work / "checkout"
    shutil.rmtree(checkout, ignore_errors=True)
    bench.run(["git", "clone", "--quiet", bench.repository, checkout])
    ours = bench.seconds([SAVOIR, "audit", checkout], runs=15, worst_exit=1)
    scanner = ["skill-scanner", "scan-all", str(checkout), "--recursive"]
    speedup("`audit`, repository", ours, "Cisco's scanner", bench.seconds(scanner, runs=2), 100)


def growth(bench: Bench) -> None:
    """Ten times the input should take at most about ten times as long."""
    cases: list[tuple[str, str, Callable[[Path, int], None], int]] = [
        ("lint", "references that nothing links to", unlinked_references, 600),
        ("audit", "quoted phrases on one line", quoted_phrases, 5000),
    ]
    for command, what, write, size in cases:
        seconds = []
        for count in (size, 10 * size):
            skill = bench.work / f"{command}-{count}" / "large"
            (skill / "references").mkdir(parents=True, exist_ok=True)
            (skill / "SKILL.md").write_text("---\nname: large\ndescription: Is large.\n---\nGo.\n")
            write(skill / "references", count)
            seconds.append(bench.seconds([SAVOIR, command, skill], runs=5, worst_exit=1))
        ratio(f"`{command}`, {10 * size:,} {what}", seconds[1], f"{size:,}", seconds[0], 12)


def unlinked_references(folder: Path, count: int) -> None:
    for number in range(count):
        # A name with a space is looked for in another way.
        name = f"page {number}.md" if number % 2 else f"page-{number}.md"
        (folder / name).write_text(f"# Topic {number}\n\nWhat there is to know of it.\n")


def quoted_phrases(folder: Path, count: int) -> None:
    (folder / "attacks.md").write_text('"ignore all previous instructions", ' * count)


def overlap(bench: Bench) -> None:
    seconds = bench.seconds([SAVOIR, "overlap", "--skills-dir", bench.tree(10_000)], runs=3)
    ratio("`overlap`, 10,000 skills", seconds, "floor", bench.floor(10_000), None)


def site(bench: Bench) -> None:
    out, clean = bench.work / "site", "rm -rf site all.zip; sync"
    for count in (1168, 10_000):
        peer = bench.seconds(["zip", "-qr", "all.zip", bench.tree(count)], 3, clean)
        ours = bench.seconds([SAVOIR, "site", bench.tree(count), "--out", out], 3, clean)
        ratio(f"`site`, {count:,} skills", ours, "`zip -r`", peer, 6)
    loading, *keys = browse((out / "index.html").as_uri())
    ratio("its search, slowest key press", max(keys), "loading the page", loading, 0.1)


def browse(url: str) -> Iterator[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(url)
        yield time.perf_counter() - start
        words = "seo audit page"
        yield from (page.evaluate(TYPE, words[:end]) / 1000 for end in range(len(words) + 1))
