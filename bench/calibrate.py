"""Fit the ranker's confidence weights, and report figures cross-validated by source.

Prints the weights on stdout, in the format of crates/runtime/data/weights/*.txt.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.model_selection import GroupKFold

SIGNALS = Path(__file__).parent.parent / "target/release/examples/signals"
Floats = NDArray[np.float64]
PENALTY = 1.0
# Evidence for a skill may never count against it, whatever a small data set suggests.
BOUNDS: dict[str, tuple[float | None, float | None]] = {
    "constant": (None, None),
    "length": (None, None),
    "pool-size": (None, None),
    "french": (None, None),
    "excluded": (None, 0),
    "body-size": (None, 0),
    "description-size": (None, 0),
}


@dataclass
class Case:
    """One request ranked in one pool of skills."""

    request: dict[str, Any]
    whole: bool
    present: bool
    best: list[str]
    signals: list[tuple[str, float]] | None

    @property
    def kind(self) -> str:
        if self.request["expect"]:
            return "needs" if self.present else "absent"
        return "idle" if self.request["reject"] == ["*"] else "near"

    def fire_label(self) -> tuple[bool, float]:
        """Whether the best match should fire, and how much the case counts."""
        if self.kind == "needs":
            return self.best[0] in self.request["expect"], 3 if self.whole else 0.5
        if self.kind == "near":
            # A skill other than the rejected one may well be right.
            return False, (3 if self.whole else 0.1) * (self.best[0] in self.request["reject"])
        return False, 3 if self.kind == "idle" else 0.15

    def relevance_label(self) -> tuple[bool, float]:
        """Whether a shortlist is worth its tokens, and how much the case counts."""
        if self.kind == "needs":
            return True, float(bool(set(self.best) & set(self.request["expect"])))
        return False, {"idle": 10, "near": 0, "absent": 0 if self.whole else 0.1}[self.kind]


def fit(cases: list[Case], features: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """The weights from all cases, and each case's chance from the other sources alone."""

    def weights(rows: Any) -> Floats:
        x, (y, counts) = features[rows], labels[rows].T

        def loss(w: Floats) -> tuple[float, Floats]:
            odds = x @ w
            value = counts @ (np.logaddexp(0, odds) - y * odds) + PENALTY * w[1:] @ w[1:]
            return value, x.T @ (counts * (expit(odds) - y)) + 2 * PENALTY * np.r_[0, w[1:]]

        bounds = [BOUNDS.get(name, (0, None)) for name, _ in cases[0].signals or []]
        return np.array(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x)

    folds, chances = np.zeros(len(cases)), np.zeros(len(cases))
    sources = [case.request["source"] for case in cases]
    for fold, (_, rows) in enumerate(GroupKFold(5).split(features, groups=sources)):
        folds[rows] = fold
    # Requests that need nothing share one source, so they are spread over the folds.
    for row, case in enumerate(cases):
        if case.kind == "idle":
            folds[row] = len(case.request["query"]) % 5
    for fold in range(5):
        chances[folds == fold] = expit(features[folds == fold] @ weights(folds != fold))
    return weights(slice(None)), chances


def report(title: str, everything: list[Case], chances: dict[int, float], depth: int) -> None:
    for whole in (True, False):
        print(f"{title}, {'all skills' if whole else 'samples'}", file=sys.stderr)
        for threshold in (0.5, 0.7, 0.74, 0.75, 0.78, 0.8, 0.85, 0.86):
            shares: dict[str, list[bool]] = {}
            for case in (c for c in everything if c.whole == whole):
                passes = chances.get(id(case), 0) >= threshold
                name = case.kind
                if name == "needs":
                    name = case.request["lang"]
                    if passes:
                        right = set(case.best[:depth]) & set(case.request["expect"])
                        shares.setdefault(f"{name} right", []).append(bool(right))
                elif name == "near":
                    passes = passes and case.best[0] in case.request["reject"]
                shares.setdefault(name, []).append(passes)
            figures = (f"{name} {100 * np.mean(it):.1f}" for name, it in sorted(shares.items()))
            print(f"  from {threshold:<4}:", ", ".join(figures), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requests", type=Path, help="a line each: query, source, lang, expect, reject"
    )
    parser.add_argument("signals", nargs="+", help="the arguments of the signals program")
    args = parser.parse_args()
    text = args.requests.read_text(encoding="utf-8")
    requests = [json.loads(line) for line in text.split("\n") if line]
    output = subprocess.check_output([SIGNALS, *args.signals], input=text, encoding="utf-8")
    rows = map(json.loads, output.splitlines())
    everything = [Case(**{**row, "request": requests[row["request"]]}) for row in rows]
    cases = [case for case in everything if case.signals]
    features = np.array([[value for _, value in case.signals or []] for case in cases])

    fire, chances = fit(cases, features, np.array([case.fire_label() for case in cases]))
    report("fires", everything, dict(zip(map(id, cases), chances, strict=True)), 1)
    relevance, chances = fit(cases, features, np.array([case.relevance_label() for case in cases]))
    report("shortlists", everything, dict(zip(map(id, cases), chances, strict=True)), 5)
    print(f"{'signal':18} {'fire':>9} {'relevance':>9}")
    for (name, _), *weights in zip(cases[0].signals or [], fire, relevance, strict=True):
        print(f"{name:18}", *(f"{weight:9.3f}" for weight in weights))


if __name__ == "__main__":
    main()
