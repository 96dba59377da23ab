"""`lint`, `audit`, `overlap` and `site`."""

import shutil
import time
from collections.abc import Iterator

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
    ratio("its search, slowest key press", max(keys), "loading the page", loading, None)


def browse(url: str) -> Iterator[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(url)
        yield time.perf_counter() - start
        words = "seo audit page"
        yield from (page.evaluate(TYPE, words[:end]) / 1000 for end in range(len(words) + 1))
