"""Compare savoir's vectors with those of sentence-transformers, which must be installed."""

import argparse
import json
import subprocess
import sys

import numpy as np
from measure import RELEASE
from sentence_transformers import SentenceTransformer

SAMPLES = [
    "Draft an invoice for ACME, due in 30 days.",
    "Où est l’œuvre de  Zoé ?\tÀ côté… ﬁn ①",
    "確定申告を作成して。请帮我写报告 🦀🦀",
    "",
    "A long request, cut at the limit. " * 20,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a sentence-transformers folder")
    parser.add_argument("requests", nargs="?", type=open, help='one {"query": TEXT} a line')
    args = parser.parse_args()
    texts = SAMPLES + [json.loads(line)["query"] for line in args.requests or []]
    reference = SentenceTransformer(args.model)
    reference.max_seq_length = 128
    expected = reference.encode(texts, normalize_embeddings=True)
    lines = "\n".join(map(json.dumps, texts))
    output = subprocess.check_output(
        [RELEASE / "examples/vectors", args.model], input=lines, text=True
    )
    ours = np.array([json.loads(line) for line in output.splitlines()])
    print(
        f"{len(texts)} texts, greatest difference {abs(ours - expected).max():.1e}", file=sys.stderr
    )
    # The content of tests/reference_vectors.json.
    starts = [[round(float(x), 6) for x in it[:6]] for it in expected]
    print(json.dumps(dict(zip(SAMPLES, starts, strict=False)), ensure_ascii=False, indent=1))


if __name__ == "__main__":
    main()
