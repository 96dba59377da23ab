"""Run the speed benchmarks beside their floors and peers, and print a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import agents
import authoring
import installing
import runtime
import scale
import transcripts
from measure import Bench

BENCHMARKS = {
    it.__name__: it
    for it in (
        runtime.context,
        runtime.batch,
        runtime.validate,
        agents.hook,
        agents.mcp,
        transcripts.stats,
        installing.install,
        authoring.lint,
        authoring.audit,
        authoring.growth,
        authoring.overlap,
        authoring.site,
        scale.scale,
    )
}


def main() -> None:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--skills", type=folder, required=True, help="a folder of NAME/SKILL.md")
    parser.add_argument(
        "--corpus", type=folder, help="a tree of skills to check; --skills by default"
    )
    parser.add_argument("--repository", type=folder, help="a git repository of skills")
    parser.add_argument("--keep", type=folder, help="work in this folder, and reuse its trees")
    args = parser.parse_args()
    print("| Work | savoir | Against | Result | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        work = args.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for name in args.names or BENCHMARKS:
            BENCHMARKS[name](Bench(work, args.skills, args.corpus or args.skills, args.repository))


if __name__ == "__main__":
    main()
