"""Fit the ranker's weights, and report figures cross-validated by repository and by conversation.

A data set is a folder with skills.jsonl.gz and queries.jsonl.gz, and perhaps conversations.jsonl
and followups.txt; docs/benchmarks.md gives their formats. Build the `signals` example first.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
import report
from cases import Case, load
from models import Model, Weights, columns, fit_logistic
from scipy.special import expit

FOLDS = 5
# An opening has no request, and the conversations are too few for more signals than these.
OPENING = ["project", "name-in-project", "name-unsaid", "name-technology-foreign"]
OPENING_TURN = ["constant", "pool-size"]
# A request in another language shares no word with any skill.
FOREIGN = ["meaning", "meaning-lag"]


def opening_rows(case: Case) -> np.ndarray:
    turn = np.tile([case.turn[name] for name in OPENING_TURN], (len(case.skills), 1))
    return np.column_stack([columns(case, OPENING), turn])


def fit_opening(cases: list[Case]) -> Weights:
    openings = [case for case in cases if case.role == "opening" and case.skills]
    labels = np.array([skill in case.welcome for case in openings for skill in case.skills])
    rows = np.concatenate([opening_rows(case) for case in openings])
    return fit_logistic(OPENING + OPENING_TURN, rows, labels, np.ones(len(labels)))


def judge_opening(weights: Weights, case: Case) -> list[tuple[str, float]]:
    chances = expit(opening_rows(case) @ list(weights.values())) if case.skills else []
    return sorted(zip(case.skills, chances, strict=True), key=lambda it: -it[1])


def fit_new_work(cases: list[Case]) -> Weights:
    turns = [it for it in cases if it.role in ("turn", "remark") and it.is_request]
    names = [name for name in turns[0].turn if name not in ("pool-size", "few-skills")]
    rows = np.array([[case.turn[name] for name in names] for case in turns])
    labels = np.array([case.starts_work for case in turns])
    # Each turn is here once for each of its playings.
    return fit_logistic(names, rows, labels, np.full(len(turns), 1 / 3))


def fit(cases: list[Case]) -> Model:
    sample = max(cases, key=lambda case: len(case.signals))
    return Model.learn(cases, sample.signals, list(sample.turn))


def folds(cases: list[Case]) -> dict[str, int]:
    """Deals the groups of requests out, then the conversations."""
    dealt: dict[str, int] = {}
    for is_conversation in (False, True):
        groups = sorted({it.group for it in cases if (it.project is not None) == is_conversation})
        random.Random(1).shuffle(groups)
        dealt |= {group: number % FOLDS for number, group in enumerate(groups)}
    return dealt


def cross_validate(cases: list[Case]) -> report.Judged:
    fold_of = folds(cases)
    fitted = []
    for fold in range(FOLDS):
        others = [case for case in cases if fold_of[case.group] != fold]
        fitted.append((fit(others), fit_opening(others)))
    judged = []
    for case in cases:
        model, opening = fitted[fold_of[case.group]]
        is_opening = case.role == "opening"
        judged.append((case, judge_opening(opening, case) if is_opening else model.judge(case)))
    return judged


def write_table(path: Path, table: dict[str, Weights]) -> None:
    names = dict.fromkeys(name for weights in table.values() for name in weights)
    lines = [f"{'signal':26}" + "".join(f"{title:>9}" for title in table)]
    for name in names:
        row = (round(weights.get(name, 0), 3) + 0.0 for weights in table.values())
        lines.append(f"{name:26}" + "".join(f"{weight:9.3f}" for weight in row))
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python bench/fit", description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="the data sets")
    parser.add_argument("--out", type=Path, required=True, help="crates/runtime/data/weights")
    parser.add_argument("--model", type=Path, help="a sentence model's folder: fits the hybrid")
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse its vectors")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.keep or Path(scratch)).resolve()
        everything = [case for folder in args.sets for case in load(folder, work, args.model)]
    cases = [case for case in everything if case.role != "foreign"]

    judged = cross_validate(cases)
    report.first_picks(judged)
    for folder in args.sets:
        report.firing(judged, folder.name)
    report.unrelated(judged)
    report.calibration(judged)
    report.conversations(judged)

    table = fit(cases).table()
    if args.model is None:
        table |= {"opening": fit_opening(cases), "new-work": fit_new_work(cases)}
        write_table(args.out / "lexical.txt", table)
        return
    write_table(args.out / "hybrid.txt", table)
    foreign = Model.learn([it for it in everything if it.role == "foreign"], FOREIGN, ["constant"])
    write_table(args.out / "meaning.txt", foreign.table())


if __name__ == "__main__":
    main()
